/** The loop that every job generates with: sample a block, fill in fake values, and keep its keys unique. */

import { clamp, indices } from "../base/arrays.js";
import { unsatisfiable } from "../base/error.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { ItemRange } from "../base/shard.js";
import { quote } from "../base/text.js";
import { withJson } from "../codec/json/write.js";
import type { Constraint } from "../constraints/constraint.js";
import { awaitsFake, findViolations } from "../constraints/kinds/rule.js";
import { fromSerials, toSerials } from "../constraints/rules/codes.js";
import type { RuleSet } from "../constraints/rules/rule-set.js";
import { inChosenLocale, placeholderFiller } from "../pii/fill.js";
import type { FakeColumn, FakeMaker } from "../pii/placeholders.js";
import type { ReservedValues } from "../pii/reserved-values.js";
import { buildCells, type Cells, cellAt } from "../table/column.js";
import { isPlaceholder } from "../table/spelling.js";
import { Table, takeRows } from "../table/table.js";
import type { TypedTable } from "../table/typed.js";
import { fillBlocks, type SamplingPlan } from "./block.js";
import { keepUnique, uniqueKeysOf } from "./table-constraints.js";
import type { TableModel } from "./table-model.js";

type FakeFiller = (block: Table, firstRow: number) => Promise<Table>;

export interface Request extends SamplingPlan {
  /** Real columns, by their position in the model, whose identifiers new rows must not repeat. */
  readonly beside?: readonly Cells[];
  /** The same for a table that is too large to hold. Not for shards, since values then depend on those before. */
  readonly reserved?: ReservedValues;
  /** The number of the first row among all that are made under `fakeKey`. Fake values depend on it. */
  readonly first?: number;
  /** The random key of the fake values. Default: `key`. */
  readonly fakeKey?: RandomKey;
  /** The name of the phase in progress reports. */
  readonly phase?: string;
  /** Only these rows are yielded. The blocks at their ends are drawn whole, as for the rows beside them. */
  readonly span?: ItemRange;
  /** A `fakeFiller` that the caller keeps for many small spans. */
  readonly fill?: FakeFiller;
  /** The model's unique keys, if they are to remember more rows than `beside`. */
  readonly unique?: readonly Constraint[];
}

const MOST_REFILLS = 100;

/** Replaces placeholders by fake values. One that violates a rule is faked again, unless it has to be unique. */
export async function fakeFiller(
  model: TableModel,
  { rules, codes }: RuleSet,
  { beside, reserved, key, fakeKey = key }: Request,
  run: Run,
): Promise<FakeFiller> {
  const headings = inChosenLocale(model.spec.columns, run);
  const real =
    beside &&
    (await toSerials(
      codes,
      headings.map((heading, at) => ({ ...heading, ...beside[at] })),
    ));
  const extend = ({ column, repeats }: FakeColumn, key: RandomKey, make: FakeMaker): FakeMaker => {
    const [layout, options] = [model.json.get(column), { key, real: real?.[column].cells, repeats: Boolean(repeats) }];
    return layout ? withJson(make, layout, { ...headings[column], ...options }, run) : make;
  };
  const fillerWith = (key: RandomKey, mayRepeat = false) =>
    placeholderFiller(model.spec, { real, reserved, key, extend, mayRepeat }, run);
  const fillers = [fillerWith(fakeKey)];
  const checked = rules.filter(({ fakes }) => fakes.length > 0);
  return async (block, firstRow) => {
    const isNew = (row: number, position: number): boolean => isPlaceholder(cellAt(block.columns[position], row));
    const spelt = await fromSerials(codes, (fillers[0](block, firstRow) as TypedTable).columns, isNew);
    let filled = new Table(spelt, block.dialect, block.rowCount);
    for (let attempt = 1; ; attempt++) {
      const faults = (await findViolations(checked, filled)).flatMap((violating, i) => {
        const rows = new Set(violating.filter((row) => awaitsFake(checked[i], block, row)));
        return rows.size > 0 ? { rule: checked[i], rows } : [];
      });
      if (faults.length === 0) return filled;
      if (attempt > MOST_REFILLS) {
        const { sql, fakes } = faults[0].rule;
        throw unsatisfiable(
          `the rule ${quote(sql, 200)} is not met by the fake values of ${quote(block.columns[fakes[0]].name)}, ` +
            'which is not modelled; declare that column a "category" or another kind of fake, or leave the rule out',
        );
      }
      fillers[attempt] ??= fillerWith([...fakeKey, "again", attempt], true);
      const other = fillers[attempt](block, firstRow);
      const columns = filled.columns.map((column, position) => {
        const own = faults.filter(({ rule }) => rule.fakes.includes(position));
        if (own.length === 0 || column.schema?.type === "id" || column.schema?.unique) return column;
        const source = (row: number): Cells =>
          own.some(({ rows }) => rows.has(row)) ? other.columns[position] : column;
        return { ...column, ...buildCells(block.rowCount, (row) => cellAt(source(row), row)) };
      });
      filled = new Table(columns, block.dialect, block.rowCount);
    }
  };
}

/** Yields the requested rows block by block, and at least one batch. */
export async function* generate(model: TableModel, request: Request, run: Run): AsyncGenerator<Table> {
  const { count, phase = "sampling", beside } = request;
  const { blockSize } = model.diffusion;
  const { start, end } = request.span ?? { start: 0, end: count };
  const fill = request.fill ?? (await fakeFiller(model, await model.ruleSet, request, run));
  const unique = request.unique ?? (await uniqueKeysOf(model, beside ? [beside] : []));

  // A row's unique key depends on all rows before it, so a shard then has to make those too.
  let first = unique.length > 0 ? 0 : start - (start % blockSize);
  const onProgress = (row: number): void => run.report(phase, clamp(Math.floor(row), start, end) - start, end - start);
  for await (const block of fillBlocks(model, request, run, { origin: first, end, onProgress })) {
    const faked = await fill(block, (request.first ?? 0) + first);
    const table = await keepUnique(model, request, unique, { table: faked, first }, run);
    const own = indices(block.rowCount).subarray(Math.max(0, start - first), end - first);
    if (first + blockSize > start) yield own.length === block.rowCount ? table : takeRows(table, own);
    first += blockSize;
  }
}
