/** The histories of a real child table, as the planner of a database and `inspect` need them. */

import type { Run } from "../../base/run.js";
import type { Fact } from "../../constraints/constraint.js";
import type { HistoryFact } from "../../constraints/history/facts.js";
import { historiesUnder, sortByColumns } from "../../constraints/history/order.js";
import { besidePrevious, withPrevious } from "../../constraints/history/previous.js";
import { readRules } from "../../constraints/kinds/rule.js";
import { reportViolations } from "../../constraints/rules/choose.js";
import { computedColumns } from "../../constraints/rules/shapes.js";
import { conceal } from "../../pii/placeholders.js";
import { Table } from "../../table/table.js";
import { isFaked, type TypedColumn, type TypedTable } from "../../table/typed.js";
import type { Link } from "../relation.js";
import { realParents } from "../synthesis/link-study.js";
import { placesAmong } from "../synthesis/rows.js";
import { orderColumns } from "./spec.js";
import { type HistoryStudy, type StudiedHistory, studyHistory } from "./study.js";

type HistoryPlanning = Pick<HistoryStudy, "order" | "counter" | "skipped" | "rules" | "ignoreFacts">;

/** `columns` are the shown ones of the child table, and then those that are hidden so far. */
export async function planHistory(
  link: Link,
  columns: readonly TypedColumn[],
  planning: HistoryPlanning,
  run: Run,
): Promise<StudiedHistory & { places: Uint32Array }> {
  const { name, real } = link.child;
  // The model must hold no extreme that is to be hidden. Fake values stay, to show which of them repeat.
  const capped = conceal(new Table(columns) as TypedTable).columns;
  const table = new Table(columns.map((column, at) => (isFaked(column.schema) ? column : capped[at]))) as TypedTable;
  const parentOf = realParents(link);
  const orders = orderColumns(planning.order, planning.counter).map((position) => columns[position]);
  const ordered = sortByColumns(real.rowCount, orders);
  const sequences = historiesUnder(parentOf, ordered);
  const both = withPrevious(real.columns);
  const specs = planning.rules.map((sql) => ({ sql }));
  const rules = await readRules(specs, both, name);
  if (rules.length > 0) await reportViolations(rules, besidePrevious(real, sequences), run);
  const computed = [...computedColumns(rules, both)];
  const study = { ...planning, table, parent: link.parent.real, parentOf, sequences, computed };
  return { ...(await studyHistory(study, run)), places: placesAmong(parentOf, ordered) };
}

export function describeHistoryFact(table: string, names: readonly string[], fact: HistoryFact): Fact {
  const { column, text, rows, byChance } = fact;
  return { kind: "history", table, column: names[column], text, rows, byChance };
}
