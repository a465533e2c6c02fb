/** Samples the cells of rows whose parents are chosen, and enforces their table's constraints. */

import type { RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import type { Constraint, Violation } from "../../constraints/constraint.js";
import type { SamplingPlan } from "../../synthesizer/block.js";
import { generate, type Request } from "../../synthesizer/generate.js";
import { GivenCells, revealAll } from "../../synthesizer/given.js";
import { PRESETS } from "../../synthesizer/presets.js";
import { enforceWithModel } from "../../synthesizer/redraw.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import type { WherePlan } from "../../synthesizer/where.js";
import { buildCells, type Cells } from "../../table/column.js";
import { collect } from "../../table/stream.js";
import { followGuide, type Guided, type RowGuide } from "../guide.js";
import { blockOfTables, isFresh } from "./constraints.js";
import { contextOf } from "./context.js";
import type { TableRows, Tables } from "./rows.js";
import { isDrawn } from "./rules.js";

export interface Drawing extends Pick<Request, "first" | "fakeKey" | "phase"> {
  readonly model: TableModel;
  readonly guide?: RowGuide;
  readonly constraints: readonly Constraint[];
  /** Default: the preset's. */
  readonly guidance?: number;
  readonly where?: WherePlan["request"];
  readonly key: RandomKey;
}

/** What all samples of a table's rows have in common: each row's guidance by its parents, and the condition. */
function planOf(
  tables: Tables,
  rows: TableRows,
  { model, guide, guidance = PRESETS[model.spec.preset].matchGuidance, where, key }: Drawing,
): Omit<SamplingPlan, "count"> {
  const guided: Guided = guide && guidance > 0 ? followGuide(model, guide, contextOf(tables, rows), guidance) : {};
  return {
    ...where,
    key,
    caseOf: (row) => (guided.steering ? row : 0),
    steering: [...(guided.steering ?? []), ...(where?.steering ?? [])],
    excusesGiven: true,
    // A condition may ask for what the parent would rule out.
    reveal: where ? where.reveal : guided.reveal,
  };
}

/** Sets all columns but the keys. The model is told the cells that the user gave, and those that are copied from parents. */
export async function sampleCells(tables: Tables, rows: TableRows, drawing: Drawing, run: Run): Promise<void> {
  const { spec } = rows;
  const { model, constraints, first, fakeKey, phase } = drawing;
  const known = rows.columns.map((column, at): Cells | undefined =>
    rows.given.has(at) && !spec.filled.includes(at) ? column : undefined,
  );
  const copied = new Set<number>();
  for (const { kind, target, compute } of constraints) {
    if (kind !== "copy" || !compute || target === undefined || known[target] || !isDrawn(spec, target)) continue;
    const cellOf = compute(blockOfTables(tables));
    known[target] = buildCells(rows.count, (row) => cellOf(row) ?? null);
    copied.add(target);
  }
  const request: Request = { ...planOf(tables, rows, drawing), count: rows.count, first, fakeKey, phase };
  const given = known.some(Boolean) ? new GivenCells(model, known, { open: copied }) : undefined;
  const revealed = given && {
    caseOf: (row: number) => row,
    reveal: revealAll([request.reveal, given.reveal]),
  };
  const drawn = await collect(generate(model, { ...request, ...revealed }, run));
  for (const [position, column] of drawn.columns.entries()) {
    if (!spec.filled.includes(position) && !rows.given.has(position)) rows.setCells(position, column);
  }
}

/**
 * Enforces a table's constraints, and returns the violations that are left. The first pass comes before the table has
 * children or late keys, and leaves out what depends on those. In later passes children refer to its primary key.
 */
export async function enforceOn(
  tables: Tables,
  rows: TableRows,
  drawing: Drawing,
  { pass, rejected }: { pass: number; rejected?: readonly number[] },
  run: Run,
): Promise<Violation[]> {
  const { spec, index } = rows;
  const early = rows.earlyLinks.flatMap((link) => spec.links[link].columns);
  const late = spec.links.flatMap(({ parent, columns }) => (parent < index ? [] : columns));
  const isPending = (position: number): boolean =>
    late.includes(position) && spec.filled.includes(position) && !early.includes(position);
  const constraints = drawing.constraints.filter(({ kind, columns }) => {
    // Keys hold by the way that they are written, and the order's `accept` stands for the condition.
    if (kind === "foreign key" || kind === "condition") return false;
    if (kind === "unique" && columns.length === 1 && isFresh(spec, columns[0])) return false;
    return pass > 0 || (kind !== "total" && !columns.some(isPending));
  });
  const plan = { ...planOf(tables, rows, drawing), key: [...drawing.key, "enforce", pass] };
  const fixed = pass > 0 ? spec.primaryKey : [];
  const task = {
    table: spec.name,
    constraints,
    block: blockOfTables(tables),
    isFirstPass: pass === 0,
    fixed,
    rejected,
  };
  const { rows: table, unmet } = await enforceWithModel(drawing.model, plan, task, run);
  if (table !== rows.table) rows.replace(table);
  return unmet;
}
