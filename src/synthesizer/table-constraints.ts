/** The constraints of a table on its own, and keeping its unique keys from block to block. */

import type { Run } from "../base/run.js";
import type { Block, Constraint } from "../constraints/constraint.js";
import { blockOf } from "../constraints/constraint.js";
import { readFormula, readRules, ruleConstraints } from "../constraints/kinds/rule.js";
import { neverRepeats, Unique } from "../constraints/kinds/unique.js";
import { refuseViolatingValues, withValueConstraints } from "../constraints/kinds/value.js";
import { giveUp } from "../constraints/verify.js";
import type { Heading } from "../expression/bind.js";
import type { Cells } from "../table/column.js";
import { Table } from "../table/table.js";
import type { SamplingPlan } from "./block.js";
import { fixedValuesOf } from "./fixed-values.js";
import { enforceWithModel } from "./redraw.js";
import type { TableModel } from "./table-model.js";

/** A model's rules, fixed values and unique keys, and a condition. `columns` are those of the output, where they differ from the model's. */
export async function tableConstraints(
  model: TableModel,
  {
    where,
    columns = model.spec.columns,
    positions,
  }: { where?: string; columns?: readonly Heading[]; positions?: readonly number[] },
): Promise<Constraint[]> {
  const { name, rules = [], unique = [] } = model.spec;
  const condition = where === undefined ? [] : [await readFormula(where, "the condition", columns, name)];
  const keys = unique.map((key) => ({ ...key, columns: key.columns.map((at) => positions?.[at] ?? at) }));
  const values = [...fixedValuesOf(model.spec.columns, model)].map(
    ([at, cell]) => [positions?.[at] ?? at, cell] as const,
  );
  await refuseViolatingValues((await model.ruleSet).rules, model.spec.columns);
  const others = [
    ...ruleConstraints(name, await readRules(rules, columns, name), columns),
    ...ruleConstraints(name, condition, columns, "condition"),
    ...(await Promise.all(keys.map((key) => Unique.of(name, key, columns)))),
  ];
  return withValueConstraints(others, name, columns, new Map(values));
}

/** The unique keys that no fake value keeps unique, which remember the keys of some real rows. Those are read only if need be. */
export async function uniqueKeysOf(
  { spec }: TableModel,
  real: AsyncIterable<readonly Cells[]> | Iterable<readonly Cells[]>,
): Promise<Constraint[]> {
  const open = (spec.unique ?? []).filter(
    ({ columns }) => !columns.some((at) => neverRepeats(spec.columns[at].schema)),
  );
  if (open.length === 0) return [];
  const keys = await Promise.all(open.map((key) => Unique.of(spec.name, key, spec.columns)));
  for await (const cells of real) {
    const table = new Table(spec.columns.map((column, position) => ({ ...column, ...cells[position] })));
    for (const key of keys) await key.remember(blockOf(spec.name, table));
  }
  return keys;
}

/** Moves the cells of a block that repeat a unique key, and has the keys remember the result. */
export async function keepUnique(
  model: TableModel,
  request: Omit<SamplingPlan, "count">,
  unique: readonly Constraint[],
  { table, first }: { table: Table; first: number },
  run: Run,
): Promise<Table> {
  if (unique.length === 0) return table;
  const { name } = model.spec;
  const constraints = [...(await tableConstraints(model, {})).filter(({ kind }) => kind !== "unique"), ...unique];
  const caseOf = (row: number): number => request.caseOf?.(first + row) ?? 0;
  const sourceOf: Block["sourceOf"] = (_, row, position) =>
    request.isGiven?.(caseOf(row), position) ? "given" : undefined;
  const block = { ...blockOf(name, table), sourceOf };
  const plan = { ...request, caseOf, key: [...request.key, "unique", first] };
  const { rows, unmet } = await enforceWithModel(
    model,
    plan,
    { table: name, constraints, block, isFirstPass: true },
    run,
  );
  for (const violation of unmet) giveUp(violation, run);
  for (const constraint of unique) await constraint.remember?.(blockOf(name, rows));
  return rows;
}
