/** The shares of a column's common values, with the rare ones pooled. */

import { countBy } from "../../base/arrays.js";
import { percentage } from "../../ml/statistics.js";
import { mentionIn } from "../../pii/mentions.js";
import { DEFAULT_MIN_COUNT } from "../../pii/sensitive.js";
import { type Cell, tally } from "../../table/column.js";
import type { Entities } from "../../table/histories/rows.js";
import { namesSecret } from "../../table/inference/column-name.js";
import { peopleCounter } from "../../table/privacy.js";
import { isTemporal } from "../../table/quantity.js";
import type { TypedColumn } from "../../table/typed.js";
import { countValues, normaliserFor } from "../sides.js";
import { FEWEST_ROWS, isCommon } from "./disclosure.js";

/** The most values that are named. A column of numbers with no more than this is shown value by value. */
export const MOST_NAMED_VALUES = 10;

/** A value's share of the rows, in percent. */
export interface ValueShare {
  label: string;
  /** Whether the label names a pool, such as "other", rather than a value. */
  pooled?: boolean;
  /** Absent if too few real rows have it to be shown. */
  real?: number;
  synthetic: number;
}

/** A value's most frequent spelling, so that a code such as "05" keeps its zero, though it is compared as "5". */
function commonestSpelling(value: Cell, column: TypedColumn, normalise: (cell: Cell) => Cell): string {
  const spellings = [...tally(column)].filter(([cell]) => normalise(cell) === value);
  return String(spellings.reduce((a, b) => (b[1] > a[1] ? b : a))[0]);
}

/** Whether enough entities have a value for it to be named. One with a long history may fill many rows on its own. */
export function isWidespread(hasValue: (row: number) => boolean, { groupOf, size }: Entities): boolean {
  return new Set(groupOf.filter((_, row) => hasValue(row))).size >= Math.min(FEWEST_ROWS, size);
}

/** Numbers in their order, or else the commonest first; then "other" and "missing". Empty if no value is common. */
export function findLevels(realColumn: TypedColumn, syntheticColumn: TypedColumn, entities?: Entities): ValueShare[] {
  const normalise = normaliserFor(realColumn);
  const [real, synthetic] = [realColumn, syntheticColumn].map((column) => countValues(column, normalise));
  const [realRows, syntheticRows] = [realColumn.codes.length, syntheticColumn.codes.length];
  const values = entities ? realColumn.cells.map(normalise) : [];
  const peopleWith = peopleCounter(realColumn);
  const people = countBy(tally(realColumn), ([cell, rows]) => [normalise(cell), peopleWith(cell, rows)]);
  const isShowable = (value: Cell): boolean =>
    (people.get(value) ?? 0) >= DEFAULT_MIN_COUNT && !mentionIn(value) && namesSecret(realColumn.name) !== "surely";
  const named = [...real]
    .filter(([value, rows]) => value !== null && isCommon(rows, realRows) && isShowable(value))
    .filter(([value]) => !entities || isWidespread((row) => values[realColumn.codes[row]] === value, entities))
    .sort((a, b) => b[1] - a[1])
    .slice(0, MOST_NAMED_VALUES)
    .map(([value]) => value);
  if (named.length === 0) return [];
  if (named.every((value) => typeof value === "number")) named.sort((a, b) => Number(a) - Number(b));

  const level = (label: string, rowsIn: (counts: Map<Cell, number>, allRows: number) => number): ValueShare => {
    const rows = rowsIn(real, realRows);
    return {
      label,
      real: rows > 0 && rows < FEWEST_ROWS ? undefined : percentage(rows, realRows),
      synthetic: percentage(rowsIn(synthetic, syntheticRows), syntheticRows),
    };
  };
  const rest = [
    level("other", (counts, rows) => [...named, null].reduce<number>((left, v) => left - (counts.get(v) ?? 0), rows)),
    level("missing", (counts) => counts.get(null) ?? 0),
  ];
  const isSpelt = (value: Cell): boolean => typeof value === "string" || isTemporal(realColumn.schema.type);
  const labelOf = (value: Cell): string =>
    isSpelt(value) ? commonestSpelling(value, realColumn, normalise) : String(value);
  return [
    ...named.map((value) => level(labelOf(value), (counts) => counts.get(value) ?? 0)),
    ...rest.filter((pool) => pool.real !== 0 || pool.synthetic > 0).map((pool) => ({ ...pool, pooled: true })),
  ];
}
