/** Samples the cells of rows whose parents are chosen, and enforces their table's constraints. */

import { rowsWhere } from "../../base/arrays.js";
import { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { counted, quote } from "../../base/text.js";
import type { Constraint, Violation } from "../../constraints/constraint.js";
import { describeConstraint, giveUp } from "../../constraints/verify.js";
import { windowOf } from "../../constraints/window.js";
import type { Term } from "../../expression/bind.js";
import type { SamplingPlan } from "../../synthesizer/block.js";
import { generate, type Request } from "../../synthesizer/generate.js";
import { GivenCells, revealAll } from "../../synthesizer/given.js";
import { PRESETS } from "../../synthesizer/presets.js";
import { enforceWithModel } from "../../synthesizer/redraw.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import type { WherePlan } from "../../synthesizer/where.js";
import { buildCells, type Cells } from "../../table/column.js";
import { collect } from "../../table/stream.js";
import type { Table } from "../../table/table.js";
import { followGuide, type Guided } from "../guide.js";
import { walkHistories } from "../history/draw.js";
import { hiddenColumns, linkedColumns } from "../history/spec.js";
import { shiftIntoBounds } from "../history/within-bounds.js";
import { boundingColumns } from "./compatible-parents.js";
import { blockOfTables, isFresh } from "./constraints.js";
import { contextOf } from "./context.js";
import type { TableRows, Tables } from "./rows.js";
import { isDrawn } from "./rules.js";
import type { LearnedTable } from "./spec.js";

/** A learned table, with what is asked of it. */
export interface WantedTable extends LearnedTable {
  readonly given?: Table;
  /** A condition: as a test for a kept table, and as a request for another. */
  readonly filter?: Term;
  readonly where?: WherePlan["request"];
  /** Whether its rows were asked for, or descend from such rows. Their children then follow from them, in any number. */
  readonly isAsked: boolean;
  readonly constraints: readonly Constraint[];
}

export interface TableSampling extends WantedTable, Pick<Request, "key" | "first" | "fakeKey" | "phase"> {
  readonly model: TableModel;
  /** Default: the preset's. */
  readonly guidance?: number;
}

/** What all samples of a table's rows have in common: each row's guidance by its parents, and the condition. */
function planOf(
  tables: Tables,
  rows: TableRows,
  { model, guide, guidance = PRESETS[model.spec.preset].matchGuidance, where, key }: TableSampling,
): Omit<SamplingPlan, "count"> {
  const guided: Guided = guide && guidance > 0 ? followGuide(model, guide, contextOf(tables, rows), guidance) : {};
  return {
    ...where,
    ...guided,
    key,
    caseOf: (row) => (guided.steering || guided.context ? row : 0),
    steering: [...(guided.steering ?? []), ...(where?.steering ?? [])],
    excusesGiven: true,
    // A condition may ask for what the parent would rule out.
    reveal: where ? where.reveal : guided.reveal,
  };
}

/** Sets all columns but the keys. The model is told the cells that the user gave, and those that are copied from parents. */
export async function sampleCells(tables: Tables, rows: TableRows, sampling: TableSampling, run: Run): Promise<void> {
  const { spec } = rows;
  const { model, constraints, first, fakeKey, phase } = sampling;
  const known = rows.columns.map((column, at): Cells | undefined =>
    rows.given.has(at) && !spec.filled.includes(at) ? column : undefined,
  );
  const copied = new Set<number>();
  for (const { kind, target, compute } of constraints) {
    if (kind !== "copy" || !compute || target === undefined || known[target] || !isDrawn(spec, target)) continue;
    const cellOf = await compute(blockOfTables(tables));
    known[target] = buildCells(rows.count, (row) => cellOf(row) ?? null);
    copied.add(target);
  }
  const request = { ...planOf(tables, rows, sampling), count: rows.count, first, fakeKey, phase };
  if (known.some(Boolean)) {
    request.caseOf = (row) => row;
    request.reveal = revealAll([request.reveal, new GivenCells(model, known, { open: copied }).reveal]);
  }
  const drawn = spec.history
    ? await walkHistories(tables, rows, model, { ...request, constraints, block: blockOfTables(tables) }, run)
    : await collect(generate(model, request, run));
  for (const [position, column] of drawn.columns.entries()) {
    if (!spec.filled.includes(position) && !rows.given.has(position)) rows.setCells(position, column);
  }
}

const GUIDED_PASSES = 3;

/**
 * Enforces a table's constraints, and returns the violations that are left. The first pass comes before the table has
 * children or late keys, and leaves out what depends on those. In later passes children refer to its keys.
 */
export async function enforceOn(
  tables: Tables,
  rows: TableRows,
  sampling: TableSampling,
  { pass, rejected }: { pass: number; rejected?: readonly number[] },
  run: Run,
): Promise<Violation[]> {
  const { spec, index } = rows;
  const early = spec.links.flatMap(({ parent, columns, type }) => (parent < index && !type ? columns : []));
  const late = spec.links.flatMap(({ parent, columns }) => (parent < index ? [] : columns));
  const isPending = (position: number): boolean =>
    late.includes(position) && spec.filled.includes(position) && !early.includes(position);
  const isFirstPass = pass === 0;
  const secondKeys = tables.flatMap((each) =>
    each.spec.links.flatMap((link) => (link.parent === index && link.parentKey) || []),
  );
  const referred = [...spec.primaryKey, ...secondKeys];
  const isCopy = (position?: number): boolean => spec.copies.some(({ column }) => column === position);
  const constraints = sampling.constraints.flatMap((constraint) => {
    const { kind, columns, target, isLate, inputs } = constraint;
    // Keys hold by the way that they are written, and the plan's `accept` stands for the condition.
    if (kind === "foreign key" || kind === "condition") return [];
    if (kind === "unique" && columns.length === 1 && isFresh(spec, columns[0])) return [];
    if (isFirstPass) return isLate || columns.some(isPending) || (inputs && isCopy(target)) ? [] : constraint;
    return constraint.compute && referred.includes(target ?? -1) ? { ...constraint, compute: undefined } : constraint;
  });
  // A parent may steer its children to a total that its rules forbid, so in the end they are redrawn unguided.
  const guidance = rejected && pass > GUIDED_PASSES ? 0 : sampling.guidance;
  const plan = { ...planOf(tables, rows, { ...sampling, guidance }), key: [...sampling.key, "enforce", pass] };
  const { history } = spec;
  const time = history?.timing?.column;
  const window = time === undefined ? undefined : windowOf(constraints, time);
  if (window) await shiftIntoBounds(rows, window, blockOfTables(tables), new Random(...plan.key, "shift"));
  // A row that is redrawn on its own would no longer follow from the one before it.
  const linked = history ? [...linkedColumns(history), ...hiddenColumns(history)] : [];
  const relied = [...(isFirstPass ? [] : boundingColumns(tables, index)), ...linked];
  const ruled = constraints.flatMap(({ kind, columns }) => (kind === "history" ? columns : []));
  const fixed = [...(isFirstPass ? [] : referred), ...(time === undefined ? [] : [time]), ...ruled];
  const block = blockOfTables(tables);
  const task = { table: spec.name, constraints, block, isFirstPass: isFirstPass && !history, fixed, relied, rejected };
  const { rows: table, unmet } = await enforceWithModel(sampling.model, plan, task, run);
  if (table !== rows.table) rows.replace(table);
  return unmet;
}

/** Whether a unique key is violated that has no number or date to move, and so only a limited number of values. */
export const isKeyExhausted = ({ constraint }: Violation): boolean =>
  constraint.kind === "unique" && constraint.target === undefined;

/** The rows that are left once those of some violations are dropped. Any other violation is given up on. */
export function rowsToKeep(
  count: number,
  unmet: Violation[],
  isDroppable: typeof isKeyExhausted,
  run: Run,
): Uint32Array {
  // Dropping a row of a history would only put the next one at fault.
  const mayDrop = (violation: Violation): boolean => violation.constraint.kind !== "history" && isDroppable(violation);
  for (const violation of unmet) {
    const { constraint, rows } = violation;
    if (!mayDrop(violation)) giveUp(violation, run);
    else if (!isKeyExhausted(violation)) {
      const { table } = constraint;
      const message = `table ${quote(table)} lacks ${counted(rows.length, "row")} that could not meet ${describeConstraint(constraint)}`;
      run.warn({ code: "fewer_rows", table, message });
    }
  }
  const dropped = new Set(unmet.filter(mayDrop).flatMap(({ rows }) => rows));
  return rowsWhere(count, (row) => !dropped.has(row));
}
