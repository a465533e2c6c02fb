/** Enforcing constraints on rows that a model has sampled, with that model redrawing the cells that have to change. */

import { indices, rowsWhere } from "../base/arrays.js";
import { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Block, Constraint } from "../constraints/constraint.js";
import { tableIn } from "../constraints/constraint.js";
import type { Enforcement, RedrawRequest } from "../constraints/enforce.js";
import { enforce } from "../constraints/enforce.js";
import { neverRepeats } from "../constraints/kinds/unique.js";
import { concealCodes, fromSerials, toSerials } from "../constraints/rules/codes.js";
import { conditionsOf } from "../diffusion/context.js";
import { cellAt } from "../table/column.js";
import { nullTest } from "../table/spelling.js";
import { collect } from "../table/stream.js";
import { Table, takeRows } from "../table/table.js";
import { type TypedColumn, type TypedTable, withSchemas } from "../table/typed.js";
import type { SamplingPlan } from "./block.js";
import { fillBlocks } from "./block.js";
import { GivenCells, revealAll } from "./given.js";
import type { TableModel } from "./table-model.js";

/** Samples the open cells of some rows anew. They meet the model's rules, the plan and the `others`, unless tries run out. */
async function redraw(
  model: TableModel,
  plan: Omit<SamplingPlan, "count">,
  { others, block }: { others: readonly Constraint[]; block: Block },
  { table, rows, isOpen, keepsNulls, tries, key }: RedrawRequest,
  run: Run,
): Promise<Table> {
  const caseOf = (place: number): number => plan.caseOf?.(rows[place]) ?? 0;
  // Null passes most rules, so each redraw would add nulls. Only a rule about nulls is a reason to change them.
  const aboutNulls = [
    ...(await model.ruleSet).rules.flatMap(({ seesNulls, positions }) => (seesNulls ? positions : [])),
    ...others.flatMap(({ columns }) => columns),
  ];
  const { columns } = takeRows(table, rows);
  const held = new Set(keepsNulls ? [...columns.keys()].filter((position) => !aboutNulls.includes(position)) : []);
  const nullTests = table.columns.map(({ schema }) => nullTest(schema));
  const staysNull = (place: number, position: number): boolean =>
    held.has(position) && nullTests[position](cellAt(columns[position], place));
  const given = new GivenCells(model, columns, {
    open: held,
    mustFill: true,
    isKept: () => true,
    isOpen: (place, position) => isOpen(rows[place], position) && !staysNull(place, position),
  });
  const again: SamplingPlan = {
    count: rows.length,
    key,
    caseOf: (place) => place,
    schedule: plan.schedule,
    context: plan.context && conditionsOf(plan.context, caseOf),
    guidance: plan.guidance,
    sampler: plan.sampler,
    excusesGiven: true,
    mostTries: tries,
    steering: plan.steering?.map((guide) => ({
      ...guide,
      describe: (place, condition) => guide.describe(caseOf(place), condition),
    })),
    reveal: revealAll([
      (place, ...rest) => plan.reveal?.(caseOf(place), ...rest),
      (place, ...rest) => given.reveal(place, ...rest),
    ]),
    async accept(candidates, random) {
      const cases = candidates.cases.map(caseOf);
      const accepted = (await plan.accept?.({ ...candidates, cases }, random)) ?? new Uint8Array(cases.length).fill(1);
      // The model does not know the types of keys.
      const typed = withSchemas(
        candidates.rows,
        table.columns.map(({ schema }) => schema),
      );
      for (const rule of others) {
        const tables = new Map([...block.tables, [rule.table, typed]]);
        for (const row of await rule.violations({ tables })) accepted[row] = 0;
      }
      return accepted;
    },
  };
  return collect(fillBlocks(model, again, run));
}

/** What a plan's `accept` demands, as a constraint. It may be a program's own function, whose columns are not known. */
function demandOf({ accept, demand, caseOf }: Omit<SamplingPlan, "count">, table: string, width: number): Constraint[] {
  if (!accept) return [];
  const constraint: Constraint = {
    kind: "condition",
    table,
    text: demand?.(0) ?? "",
    found: false,
    columns: [...indices(width)],
    isPerRow: true,
    async violations(block) {
      const rows = tableIn(block, table);
      const cases = indices(rows.rowCount).map((row) => caseOf?.(block.rowNumbers?.[row] ?? row) ?? 0);
      // With an infinite weight no row is thinned out, so only the demand itself can fail.
      const logWeights = new Float32Array(rows.rowCount).fill(Number.POSITIVE_INFINITY);
      const accepted = await accept({ rows, cases, logWeights }, new Random("demand"));
      return [...rowsWhere(rows.rowCount, (row) => !accepted[row])];
    },
  };
  return [constraint];
}

/**
 * Runs `enforce` on rows that were sampled for a plan. Columns that the model does not sample stay as they are. Codes
 * are spelt out last, since the cells that they spell may move.
 */
export async function enforceWithModel(
  model: TableModel,
  plan: Omit<SamplingPlan, "count">,
  task: Omit<Enforcement, "redraw" | "key" | "fixed"> & { readonly fixed?: readonly number[] },
  run: Run,
): ReturnType<typeof enforce> {
  const { columns, rules = [] } = model.spec;
  const unsampled = [...columns.keys()].filter((at) => !model.codecOf(at) || neverRepeats(columns[at].schema));
  const others = task.constraints.filter(
    ({ kind, text, isPerRow }) => kind === "rule" && isPerRow && !rules.some(({ sql }) => sql === text),
  );
  const { block, table } = task;
  const sampled = tableIn(block, table);
  const isGenerated = (row: number, position: number): boolean => !block.sourceOf?.(table, row, position);
  const all = indices(sampled.rowCount);
  const codes = (await model.ruleSet).codes.filter(
    ({ position }) => !task.fixed?.includes(position) && all.every((row) => isGenerated(row, position)),
  );
  const withColumns = (own: TypedColumn[]) => new Table(own, sampled.dialect, sampled.rowCount) as TypedTable;
  const constraints = task.constraints.filter(({ text }) => !codes.some(({ sql }) => sql === text));
  const serials = codes.length > 0 ? withColumns(await toSerials(codes, sampled.columns)) : sampled;
  const withoutSerials = (rows: TypedTable): TypedTable =>
    codes.length > 0 ? withColumns(concealCodes(codes, rows.columns)) : rows;
  const { rows, unmet } = await enforce(
    {
      ...task,
      block: { ...block, tables: new Map([...block.tables, [table, serials]]) },
      constraints: [...constraints, ...demandOf(plan, table, columns.length)],
      fixed: [...(task.fixed ?? []), ...unsampled],
      redraw: (request) =>
        redraw(model, plan, { others, block }, { ...request, table: withoutSerials(request.table) }, run),
      categoriesOf: (position) => (columns[position].schema.type === "category" ? model.cellsOf(position) : []),
      key: plan.key,
    },
    run,
  );
  return { rows: codes.length > 0 ? withColumns(await fromSerials(codes, rows.columns, () => true)) : rows, unmet };
}
