/** Carries real histories on, past their last rows and past the observed period. */

import { indices } from "../../base/arrays.js";
import type { RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { counted, quote } from "../../base/text.js";
import { historiesUnder, sortByColumns } from "../../constraints/history/order.js";
import { giveUp, waive } from "../../constraints/verify.js";
import { GivenCells } from "../../synthesizer/given.js";
import { cellAt } from "../../table/column.js";
import { timesOf } from "../../table/histories/rows.js";
import { Table, takeRows } from "../../table/table.js";
import { keySpeller } from "../key-spelling.js";
import { blockOfTables, databaseConstraints } from "../synthesis/constraints.js";
import { placesAmong, TableRows, type Tables } from "../synthesis/rows.js";
import type { DatabaseModel, LearnedTable } from "../synthesis/spec.js";
import { walkHistories } from "./draw.js";
import { orderColumns } from "./spec.js";

export interface Continuation {
  /** How many rows each history gets. */
  readonly ahead: number;
  readonly key: RandomKey;
  readonly guidance?: number;
}

/** A history that is carried on has no end, so its last new row may have any level. */
function openEnded({ spec, ...learned }: LearnedTable): LearnedTable {
  const facts = spec.history?.facts.map((fact) =>
    fact.kind === "steps" ? { ...fact, last: "1".repeat(fact.last.length) } : fact,
  );
  return { ...learned, spec: { ...spec, history: spec.history && facts && { ...spec.history, facts } } };
}

/**
 * The new rows of table `index`, for one parent after another, with their shown columns. `real` holds the real rows of
 * that table and those before it, with their parents set. Keys and copies are those of a history's last row.
 */
export async function continueHistories(
  database: DatabaseModel,
  real: Tables,
  index: number,
  { ahead, key, guidance }: Continuation,
  run: Run,
): Promise<{ table: Table; parentOf: Int32Array }> {
  const { spec, model } = database.tables[index];
  if (!spec.history || !model) throw new Error(`table ${index} has no model of histories`);
  const past = real[index];
  const { counter } = spec.links[0];
  const orders = orderColumns(spec.history.order, counter?.column).map((position) => past.columns[position]);
  const sorted = sortByColumns(past.count, orders);
  // A history goes on from its latest time, so here the rows without one come first.
  const undated = orders.length > 0 ? timesOf(orders[0]).filter(Number.isNaN).length : 0;
  const rotated = sorted.map((_, i) => sorted[(i + past.count - undated) % past.count]);
  const { rows: ordered, starts } = historiesUnder(past.parents[0], rotated);
  const lasts = starts.subarray(1).filter((end, entity) => end > starts[entity]);
  const sources = new Uint32Array(past.count + ahead * lasts.length);
  sources.set(ordered);
  for (const [i, end] of lasts.entries())
    sources.fill(ordered[end - 1], past.count + i * ahead, past.count + (i + 1) * ahead);
  const rows = new TableRows(spec, index, takeRows(past.table, sources));
  rows.parents = past.parents.map((parentOf) => Int32Array.from(sources, (row) => parentOf[row]));
  rows.places = placesAmong(rows.parents[0]);
  if (counter) {
    const [column, spell] = [rows.columns[counter.column], keySpeller(counter.spelling)];
    const stepsOn = (row: number): number => 1 + ((row - past.count) % ahead);
    rows.fill(counter.column, (row) =>
      row < past.count ? cellAt(column, row) : spell(Number(cellAt(column, row)) + counter.step * stepsOn(row)),
    );
  }

  const tables = real.with(index, rows);
  const constraints = (await databaseConstraints({ ...database, tables: database.tables.map(openEnded) }))[index];
  const isCopy = (position: number): boolean =>
    !spec.filled.includes(position) && spec.copies.some(({ column }) => column === position);
  const known = rows.columns.map((column, position) => (isCopy(position) ? column : undefined));
  const request = {
    key,
    guidance,
    reveal: known.some(Boolean) ? new GivenCells(model, known).reveal : undefined,
    constraints,
    block: blockOfTables(tables),
    realRows: past.count,
    beside: past.columns,
    phase: `continuing ${spec.name}`,
  };
  rows.replace(await walkHistories(tables, rows, model, request, run));
  for (const constraint of constraints.filter(({ kind }) => ["history", "rule", "unique", "value"].includes(kind))) {
    const broken = (await constraint.violations(blockOfTables(tables))).filter((row) => row >= past.count);
    if (broken.length === 0) continue;
    if (spec.history.facts.some(({ kind, text }) => kind === "steps" && text === constraint.text)) {
      const message =
        `${counted(broken.length, "new row")} of table ${quote(spec.name)} break the fact ${quote(constraint.text, 200)}, ` +
        "since every history gets --ahead rows; leave out those that have ended, or lower --ahead";
      waive(constraint, run, message);
    } else giveUp({ constraint, rows: broken }, run);
  }
  const shown = new Table(rows.columns.slice(0, spec.shown), spec.dialect, rows.count);
  return {
    table: takeRows(shown, indices(rows.count).subarray(past.count)),
    parentOf: rows.parents[0].slice(past.count),
  };
}
