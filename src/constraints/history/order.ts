/** The order of the rows of a child table's histories. */

import { indices } from "../../base/arrays.js";
import { gatherRows, type Sequences, sortByTime, timesOf } from "../../table/histories/rows.js";
import type { TypedColumn } from "../../table/typed.js";

/** Each parent's rows, as they come in `ordered`. A row without a parent is a history of its own. */
export function historiesUnder(parentOf: Int32Array, ordered: Uint32Array): Sequences {
  let size = parentOf.reduce((most, parent) => Math.max(most, parent + 1), 0);
  const groupOf = parentOf.map((parent) => (parent < 0 ? size++ : parent));
  return gatherRows({ groupOf, size }, ordered);
}

/** All rows by some columns, the most significant first, with nulls last. Ties keep the table's order. */
export function sortByColumns(rowCount: number, columns: readonly TypedColumn[]): Uint32Array {
  return columns.reduceRight<Uint32Array>((rows, column) => sortByTime(timesOf(column), rows), indices(rowCount));
}

/** Each parent's rows in the order of their places. */
export function historiesByPlace(parentOf: Int32Array, places: Uint32Array): Sequences {
  const ordered = indices(parentOf.length).sort((a, b) => places[a] - places[b] || a - b);
  return historiesUnder(parentOf, ordered);
}
