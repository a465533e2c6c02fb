/**
 * A date that is never before some dates of the row's parents and grandparents. It is transformed: the model learns
 * its gap from the latest of those as a hidden column.
 */

import { rowsWhere } from "../../base/arrays.js";
import { cellAt } from "../../table/column.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Block, Constraint, FactSubject } from "../constraint.js";
import { LEAST_FACT_EVIDENCE, tableIn } from "../constraint.js";
import { borrowGap, DAY, dateWriter, quantitiesOf, resolutionOf } from "../quantities.js";
import type { AncestorColumn, Joined } from "./foreign-key.js";
import { joinAncestor } from "./foreign-key.js";

/** A date after this stands for "never", and lies at no distance from another. */
const FAR_FUTURE = Date.UTC(2200, 0);
/** The latest of so many sampled dates is about the latest real one. */
const ENOUGH_DATES = 100;
/** A gap always sets its date if its spread is below this share of the date's own. */
const TIGHT = 0.5;

export const isDated = ({ schema }: TypedColumn): boolean => schema.type === "date" || schema.type === "datetime";

/** Each row's latest date among some columns, rounded to a multiple of `unit`, or NaN if it has none. */
function latestOf(sources: readonly Joined[], unit: number, round = Math.floor): Float64Array {
  const latest = new Float64Array(sources[0].rowOf.length).fill(Number.NaN);
  for (const { rowOf, column } of sources) {
    const dates = quantitiesOf(column);
    for (let row = 0; row < latest.length; row++) {
      const date = round(dates[rowOf[row]] / unit) * unit;
      if (date > latest[row] || Number.isNaN(latest[row])) latest[row] = date;
    }
  }
  return latest;
}

/** Whether no real date is before the joined one, though by chance some would be. A day follows any time of that day. */
export function alwaysFollows(own: TypedColumn, source: Joined): boolean {
  if (!isDated(own) || !isDated(source.column)) return false;
  const dates = quantitiesOf(own);
  const starts = latestOf([source], resolutionOf(dates));
  if (dates.some((date, row) => date < starts[row])) return false;
  const [later, earlier] = [dates, starts].map((side) =>
    side.filter((_, row) => !Number.isNaN(dates[row] + starts[row])).sort(),
  );
  let [byChance, passed] = [0, 0];
  for (const date of later) {
    while (passed < earlier.length && earlier[passed] <= date) passed++;
    byChance += 1 - passed / earlier.length;
  }
  return byChance >= LEAST_FACT_EVIDENCE / 2;
}

function spreadOf(values: Float64Array): number {
  const known = values.filter((value) => value < FAR_FUTURE).sort();
  return known[Math.floor(0.9 * known.length)] - known[Math.floor(0.1 * known.length)];
}

export interface DateGap {
  /** The milliseconds that gaps are counted in. */
  readonly unit: number;
  /** Whether the gap always sets the date. Otherwise it only replaces a date that is sampled too early. */
  readonly tight: boolean;
}

/** The real rows' gaps in units, NaN where there is none. `others` are the table's other dates that follow a parent's. */
export function fitDateGap(
  own: TypedColumn,
  sources: readonly Joined[],
  others: readonly TypedColumn[],
): DateGap & { gaps: Float64Array } {
  const dates = quantitiesOf(own);
  const unit = resolutionOf(dates);
  const starts = latestOf(sources, unit);
  const gaps = dates.map((date, row) => (date < FAR_FUTURE ? date - starts[row] : Number.NaN));
  // A date that always comes after one of the others is a gap from that one, by a rule of its table.
  const isSecond = others
    .map(quantitiesOf)
    .some(
      (theirs) =>
        dates.every((date, row) => Number.isNaN(date) || date >= theirs[row]) &&
        dates.some((date, row) => date > theirs[row]),
    );
  const tight = !isSecond && spreadOf(gaps) < TIGHT * spreadOf(dates);
  return { unit, tight, gaps: gaps.map((milliseconds) => Math.round(milliseconds / unit)) };
}

/** `gap` is the position of the hidden column, which only `transform` reads. */
export function followsConstraint(
  subject: FactSubject,
  sources: readonly AncestorColumn[],
  { gap, unit, tight }: DateGap & { gap: number },
): Constraint {
  const { table, target } = subject;
  const datesIn = (block: Block): { dates: Float64Array; starts: Float64Array } => ({
    dates: quantitiesOf(tableIn(block, table).columns[target]),
    starts: latestOf(
      sources.map((source) => joinAncestor(block, source)),
      unit,
      unit === DAY ? Math.floor : Math.ceil,
    ),
  });
  return {
    ...subject,
    kind: "follows",
    found: true,
    columns: [target],
    isPerRow: true,
    async violations(block) {
      const { dates, starts } = datesIn(block);
      return [...rowsWhere(dates.length, (row) => dates[row] < starts[row])];
    },
    async transform(draft) {
      const { dates, starts } = datesIn(draft.block);
      const { columns } = tableIn(draft.block, table);
      const gaps = quantitiesOf(columns[gap]);
      const isEarly = (row: number): boolean => dates[row] < starts[row];
      const isSet = (row: number): boolean =>
        tight && draft.isFirstRound && dates[row] < FAR_FUTURE && starts[row] < FAR_FUTURE && gaps[row] >= 0;
      const known = dates.filter((date) => date < FAR_FUTURE);
      const end = known.length < ENOUGH_DATES ? FAR_FUTURE : known.reduce((a, b) => Math.max(a, b));
      const write = dateWriter(columns[target].schema);
      const rows = rowsWhere(dates.length, (row) => isEarly(row) || isSet(row));
      await draft.move(target, [...rows], (row, attempt) => {
        // If another constraint refuses the row's own gap, a sampled date that is late enough stays.
        if (attempt > 0 && !isEarly(row)) return undefined;
        const length = attempt === 0 ? gaps[row] || 0 : borrowGap(gaps, attempt, draft.random);
        if (length === undefined) return undefined;
        // A gap that would pass the last date wraps around.
        const room = Math.max(0, Math.floor((end - starts[row]) / unit)) + 1 + attempt;
        return write(starts[row] + unit * (Math.round(Math.max(0, length)) % room), cellAt(columns[target], row));
      });
    },
  };
}
