/** Rules out the parents under which no child could meet the declared rules and the condition. */

import { rowsWhere } from "../../base/arrays.js";
import { unsatisfiable } from "../../base/error.js";
import { quote } from "../../base/text.js";
import type { Constraint } from "../../constraints/constraint.js";
import { byIdentity } from "../../constraints/grouping.js";
import { quantitiesOf } from "../../constraints/quantities.js";
import { describeConstraint } from "../../constraints/verify.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import type { Cell } from "../../table/column.js";
import { nullTest } from "../../table/spelling.js";
import { blockOfTables } from "./constraints.js";
import { writeKey } from "./linking.js";
import type { Tables } from "./rows.js";
import { TableRows } from "./rows.js";

type Wanted = { readonly model?: TableModel; readonly constraints: readonly Constraint[] };

const isDeclared = ({ kind, found, isLate }: Constraint): boolean =>
  (kind === "rule" || kind === "condition") && !found && !isLate;

/** The latest date of a column that meets the constraints on it alone. Undefined if they set no upper bound, or allow null. */
async function latestAllowed(
  { spec, index }: TableRows,
  { model, constraints }: Wanted,
  position: number,
): Promise<Cell | undefined> {
  const own = constraints.filter(
    (each) => isDeclared(each) && !each.inputs && String(each.columns) === String(position),
  );
  if (own.length === 0 || !model) return undefined;
  const cells = model.cellsOf(position);
  const trial = TableRows.blank(spec, index, cells.length);
  trial.fill(position, (row) => cells[row]);
  const refused = new Set<number>();
  for (const constraint of own) for (const row of await constraint.violations(blockOfTables([trial]))) refused.add(row);
  const dates = quantitiesOf(trial.columns[position]);
  if (dates.some((date, row) => Number.isNaN(date) && !refused.has(row))) return undefined;
  const latestFirst = rowsWhere(dates.length, (row) => !Number.isNaN(dates[row])).sort((a, b) => dates[b] - dates[a]);
  const latest = latestFirst.find((row) => !refused.has(row));
  return latest === undefined || latest === latestFirst[0] ? undefined : cells[latest];
}

/**
 * 1 for each parent that a key may name, or undefined if it may name any. Each parent gets a trial child that holds
 * only what the parent decides: the key, the columns copied through it, and the latest allowed dates.
 */
export async function eligibleParents(
  tables: Tables,
  rows: TableRows,
  link: number,
  wanted: Wanted,
): Promise<Uint8Array | undefined> {
  const { spec, index } = rows;
  const { parent, columns, parentKey = [] } = spec.links[link];
  const { count } = tables[parent];
  const eligible = new Uint8Array(count).fill(1);
  // Unlike a primary key, another unique key may be null, and no child can name that row.
  for (const { cells, codes, schema } of parentKey.map((position) => tables[parent].columns[position])) {
    const isNull = nullTest(schema);
    for (const row of rowsWhere(count, (each) => isNull(cells[codes[each]]))) eligible[row] = 0;
  }
  if (!wanted.constraints.some(isDeclared) || count === 0) return eligible.includes(0) ? eligible : undefined;
  const trial = TableRows.blank(spec, index, count);
  trial.parents[link] = byIdentity(count).groupOf;
  writeKey(tables, trial, link);
  const copied = spec.copies.filter(({ source }) => source.path[0] === link).map(({ column }) => column);
  for (const { target, compute } of wanted.constraints) {
    const cellOf =
      target !== undefined && copied.includes(target) && (await compute?.(blockOfTables(tables.with(index, trial))));
    if (cellOf) trial.fill(target, (row) => cellOf(row) ?? null);
  }
  const dates: (number | undefined)[] = [];
  for (const { column, uppers = [] } of parent < index ? spec.gaps : []) {
    const latest = uppers.length > 0 ? undefined : await latestAllowed(rows, wanted, column);
    if (latest === undefined || copied.includes(column)) continue;
    trial.fill(column, () => latest);
    dates.push(column);
  }
  const known = [...columns, ...copied];
  for (const constraint of wanted.constraints) {
    const isDecided = isDeclared(constraint) && constraint.columns.every((position) => known.includes(position));
    if (!isDecided && !(constraint.kind === "follows" && dates.includes(constraint.target))) continue;
    for (const row of await constraint.violations(blockOfTables(tables.with(index, trial)))) eligible[row] = 0;
    if (eligible.includes(1) || spec.links[link].nulls > 0) continue;
    const cause = isDecided
      ? constraint
      : (wanted.constraints.find(
          (each) => isDeclared(each) && String(each.columns) === String(constraint.target),
        ) as Constraint);
    throw unsatisfiable(
      `${describeConstraint(cause)} leaves the rows of table ${quote(spec.name)} no parent in table ` +
        `${quote(tables[parent].spec.name)}, and nothing was written; loosen it`,
    );
  }
  return eligible.includes(0) ? eligible : undefined;
}
