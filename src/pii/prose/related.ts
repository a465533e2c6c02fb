/** Finds the columns that the words of a text go with, as those of a review go with its rating, and divides them into levels. */

import { z } from "zod";
import { countCodes, indices, pushTo, rowsWhere } from "../../base/arrays.js";
import { positionShape } from "../../base/validate.js";
import { type Cell, cellAt, mapCells } from "../../table/column.js";
import { type ColumnSchema, cellShape } from "../../table/column-schema.js";
import { isQuantity, quantityReader } from "../../table/quantity.js";
import type { TypedColumn } from "../../table/typed.js";

export const MOST_RELATED = 3;
export const MOST_TEXT_LEVELS = 12;
const MOST_COLUMNS = 60;
const BINS = 5;
/** A column counts if its test statistic is this many standard deviations above chance, and this share of the best one's. */
const LEAST = { deviations: 5, share: 0.05 };

export const relatedShape = z.strictObject({
  column: positionShape,
  /** A category has a level for each of these, and a quantity one up to each of those and one beyond. */
  cells: z.array(cellShape).optional(),
  ends: z.array(z.number()).optional(),
  /** The level of all other cells. */
  rest: positionShape,
});
type Related = z.infer<typeof relatedShape>;

export function levelReader({ cells = [], ends, rest }: Related, schema: ColumnSchema): (cell: Cell) => number {
  if (!ends) {
    const levels = new Map(cells.map((cell, level) => [String(cell), level]));
    return (cell) => levels.get(String(cell)) ?? rest;
  }
  const read = quantityReader(schema);
  return (cell) => {
    const value = read(cell);
    return Number.isNaN(value) ? rest : ends.filter((end) => value > end).length;
  };
}

/** Texts as numbers below `vocabulary`, with their rows. `areEnough` tells whether some of them have enough authors for a level. */
interface Sample {
  readonly texts: readonly Int32Array[];
  readonly vocabulary: number;
  readonly rows: readonly number[];
  areEnough(texts: readonly number[]): boolean;
}

/** The commonest categories, the values of a short scale, or else quantiles. What has too few authors joins another level. */
function divide(column: TypedColumn, position: number, { rows, areEnough }: Sample): Related | undefined {
  const { type } = column.schema;
  if (type !== "category" && type !== "boolean" && !isQuantity(type)) return undefined;
  const values = isQuantity(type) ? mapCells(column, quantityReader(column.schema)) : undefined;
  const byValue = new Map<Cell, number[]>();
  for (const [i, row] of rows.entries()) pushTo(byValue, values?.[row] ?? cellAt(column, row), i);
  if (!values) {
    const cells = [...byValue]
      .filter(([, texts]) => areEnough(texts))
      .sort((a, b) => b[1].length - a[1].length || (String(a[0]) < String(b[0]) ? -1 : 1))
      .slice(0, MOST_TEXT_LEVELS - 1)
      .map(([cell]) => cell);
    const others = [...byValue].flatMap(([cell, texts]) => (cells.includes(cell) ? [] : texts));
    return { column: position, cells, rest: areEnough(others) ? cells.length : 0 };
  }
  const ascending = Float64Array.from(byValue.keys() as Iterable<number>)
    .filter(Number.isFinite)
    .sort();
  const fewest = ascending.length < MOST_TEXT_LEVELS ? 0 : Math.floor(rows.length / BINS) - 1;
  const ends: number[] = [];
  let open: number[] = [];
  for (const value of ascending) {
    open.push(...(byValue.get(value) as number[]));
    if (open.length < fewest || !areEnough(open)) continue;
    ends.push(value);
    open = [];
  }
  const kept = ends.slice(0, areEnough(open) ? undefined : -1).slice(0, MOST_TEXT_LEVELS - 2);
  return { column: position, ends: kept, rest: areEnough(byValue.get(Number.NaN) ?? []) ? kept.length + 1 : 0 };
}

/** Pearson's chi-squared for the texts that have each token, less its expectation. 0 if chance explains it. */
function strengthOf(levels: Int32Array, size: number, texts: readonly Int32Array[], vocabulary: number): number {
  const [counts, sizes] = [new Float64Array(vocabulary * size), countCodes(levels, size)];
  for (const [i, tokens] of texts.entries()) for (const token of tokens) counts[token * size + levels[i]]++;
  let statistic = 0;
  for (const token of indices(vocabulary)) {
    const own = counts.subarray(token * size, (token + 1) * size);
    const share = own.reduce((a, b) => a + b) / texts.length;
    for (let level = 0; level < size && share > 0 && share < 1; level++)
      statistic += (own[level] - share * sizes[level]) ** 2 / (share * (1 - share) * sizes[level]);
  }
  const freedom = vocabulary * (size - 1);
  return statistic - freedom > LEAST.deviations * Math.sqrt(2 * freedom) ? statistic - freedom : 0;
}

/** The related columns, each with the level of each text. Those that tell most for their number of levels come first. */
export function findRelated(
  columns: readonly TypedColumn[],
  sample: Sample,
): { related: Related; levels: Int32Array }[] {
  const sets = sample.texts.map((tokens) => Int32Array.from(new Set(tokens)));
  const scored = columns.slice(0, MOST_COLUMNS).flatMap((column, position) => {
    const related = divide(column, position, sample);
    if (!related) return [];
    const all = mapCells(column, levelReader(related, column.schema));
    const levels = Int32Array.from(sample.rows, (row) => all[row]);
    const size = new Set(levels).size;
    const areShared = indices(size).every((level) =>
      sample.areEnough([...rowsWhere(levels.length, (i) => levels[i] === level)]),
    );
    return size > 1 && areShared
      ? { related, levels, size, strength: strengthOf(levels, size, sets, sample.vocabulary) }
      : [];
  });
  const best = Math.max(0, ...scored.map(({ strength }) => strength));
  return scored
    .filter(({ strength }) => strength > LEAST.share * best)
    .sort((a, b) => b.strength / b.size - a.strength / a.size)
    .slice(0, MOST_RELATED);
}
