/** The shares of a column's common values, with the rare ones pooled. */

import { mentionIn } from "../../pii/mentions.js";
import { type Cell, tally } from "../../table/column.js";
import { isTemporal } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import type { TypedColumn } from "../../table/typed.js";
import { meaningIn } from "../frame.js";
import { FEWEST_ROWS, isCommon } from "./disclosure.js";

/** The most values that are named. A column of numbers with no more than this is shown value by value. */
export const MOST_LEVELS = 10;

/** In percent of the rows. */
export interface Level {
  label: string;
  /** Whether the label is the page's own word, such as "other", rather than a value. */
  pooled?: boolean;
  /** Absent where it is too few rows to show. */
  real?: number;
  synthetic: number;
}

/** The rows that hold each value. Spellings of one `meaning` count together. */
function countValues(column: TypedColumn, meaning: (cell: Cell) => Cell): Map<Cell, number> {
  const isNull = nullTest(column.schema);
  const counts = new Map<Cell, number>();
  for (const [cell, rows] of tally(column)) {
    const value = isNull(cell) ? null : meaning(cell);
    counts.set(value, (counts.get(value) ?? 0) + rows);
  }
  return counts;
}

/** A code such as "05" keeps its zero, though it is compared as "5". */
function commonestSpelling(value: Cell, column: TypedColumn, meaning: (cell: Cell) => Cell): string {
  const spellings = [...tally(column)].filter(([cell]) => meaning(cell) === value);
  return String(spellings.reduce((a, b) => (b[1] > a[1] ? b : a))[0]);
}

/** Numbers in their order, or else the commonest first; then "other" and "missing". Empty if no value is common. */
export function findLevels(realColumn: TypedColumn, syntheticColumn: TypedColumn): Level[] {
  const meaning = meaningIn(realColumn);
  const [real, synthetic] = [realColumn, syntheticColumn].map((column) => countValues(column, meaning));
  const [realRows, syntheticRows] = [realColumn.codes.length, syntheticColumn.codes.length];
  const named = [...real]
    .filter(([value, rows]) => value !== null && isCommon(rows, realRows) && !mentionIn(value))
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_LEVELS)
    .map(([value]) => value);
  if (named.length === 0) return [];
  if (named.every((value) => typeof value === "number")) named.sort((a, b) => Number(a) - Number(b));

  const level = (label: string, rowsIn: (counts: Map<Cell, number>, allRows: number) => number): Level => {
    const rows = rowsIn(real, realRows);
    return {
      label,
      real: rows > 0 && rows < FEWEST_ROWS ? undefined : (100 * rows) / realRows,
      synthetic: (100 * rowsIn(synthetic, syntheticRows)) / Math.max(1, syntheticRows),
    };
  };
  const rest = [
    level("other", (counts, rows) => [...named, null].reduce<number>((left, v) => left - (counts.get(v) ?? 0), rows)),
    level("missing", (counts) => counts.get(null) ?? 0),
  ];
  return [
    ...named.map((value) =>
      level(
        typeof value === "string" || isTemporal(realColumn.schema.type)
          ? commonestSpelling(value, realColumn, meaning)
          : String(value),
        (counts) => counts.get(value) ?? 0,
      ),
    ),
    ...rest.filter((pool) => pool.real !== 0 || pool.synthetic > 0).map((pool) => ({ ...pool, pooled: true })),
  ];
}
