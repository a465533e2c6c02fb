/** The real values of a text column that enough people have for them to be kept and modelled. */

import { type Cell, commonestFirst } from "../table/column.js";
import { peopleCounter } from "../table/privacy.js";
import { presentCounts, type TypedColumn } from "../table/typed.js";
import { mayKeep } from "./mentions.js";
import { holdsJson } from "./nested.js";

/** The most values of a text column that are kept, which leaves room within a category's limit. */
export const MOST_KEPT = 50_000;

/** JSON is never kept whole, since its fields are modelled. */
export function keptCells(column: TypedColumn): Cell[] {
  const { minCount, fake } = column.schema;
  if (minCount === undefined) return [];
  const peopleWith = peopleCounter(column);
  const frequent = presentCounts(column).filter(
    ([cell, rows]) =>
      peopleWith(cell, rows) >= minCount && mayKeep(cell, fake, column.name) && (fake || !holdsJson(cell)),
  );
  const kept = commonestFirst(new Map(frequent)).slice(0, MOST_KEPT);
  return kept.map(([cell]) => cell);
}
