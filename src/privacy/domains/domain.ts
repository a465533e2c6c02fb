/** A column's domain: the few codes that stand for its cells while marginals are measured. */

import { countCodes } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Cell, Cells, Column } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Meter, NoisyCounts } from "../accountant.js";

/** The precision of a number or date: on this grid its values are whole numbers. */
export interface Grid {
  /** The nearest point of the grid, by its number. */
  indexOf(value: number): number;
  valueAt(index: number): number;
  spell(value: number): Cell;
  /** The edges of a histogram that covers every likely value, as points of the grid. */
  readonly edges: readonly number[];
  readonly isWhole: boolean;
}

/** All of it follows from noisy counts and from what is public. */
export interface Domain {
  readonly size: number;
  /** The codes below this are the bins of a number or date, in ascending order. */
  readonly bins: number;
  /** The precision of a number or date, unless its values are listed. */
  readonly grid?: Grid;
  /** The rows of each code, if finding the domain has measured them already. */
  readonly measured?: NoisyCounts;
  /** A row's code depends on its own cell alone. */
  encode(column: Column): Int32Array;
  decode(codes: Int32Array, random: Random): TypedColumn;
}

/** Whether neighbouring codes are alike, but for a null or two at the end. */
export const isOrderedDomain = ({ size, bins }: Domain): boolean => bins > 0 && size - bins <= 2;

/** A domain without the name and storage of its column. */
export interface Coding extends Pick<Domain, "size" | "bins" | "grid" | "measured"> {
  readonly schema: ColumnSchema;
  readonly isJson?: boolean;
  codeOf(cell: Cell): number;
  cellsOf(codes: Int32Array, random: Random): Cells;
}

/** A column gets a warning if more than this share of its values is outside of its domain. */
export const NOTABLE_SHARE = 0.1;

/** One real column, and the means to measure it. */
export interface Survey {
  readonly name: string;
  readonly cells: Cells;
  readonly meter: Meter;
  /** The noisy number of rows. */
  readonly rows: number;
  /** What is left of the column's ρ. */
  readonly rho: number;
  /** Takes this share of that. */
  spend(share: number): number;
  /** The δ of one threshold. A column has at most three. */
  readonly delta: number;
  /** `text` follows the column's name. */
  warn(code: string, text: string): void;
}

export function warnOfBudget(survey: Survey, outcome: string): void {
  const remedy = 'declare its "values", "range" or "type" in a schema, ignore other columns, or raise --epsilon';
  survey.warn(
    "budget_too_small",
    `${outcome}, since too few people share its values for this privacy budget; ${remedy}`,
  );
}

/** A histogram of `size` cells. A row whose cell has a negative index is not counted. */
export function histogramOf({ cells, codes }: Cells, size: number, indexOf: (cell: Cell) => number): Float64Array {
  const counts = new Float64Array(size);
  countCodes(codes, cells.length).forEach((rows, code) => {
    const index = rows > 0 ? indexOf(cells[code]) : -1;
    if (index >= 0) counts[index] += rows;
  });
  return counts;
}

/** The keys that enough rows have, with their noisy counts, commonest first. A row has one key or none. */
export function frequentKeys(
  { meter, delta, cells: all }: Survey,
  purpose: string,
  rho: number,
  keyOf: (cell: Cell) => string | undefined,
  { cells, codes }: Cells = all,
): { keys: [key: string, count: number][]; deviation: number } {
  const exact = new Map<string, number>();
  countCodes(codes, cells.length).forEach((rows, code) => {
    const key = rows > 0 ? keyOf(cells[code]) : undefined;
    if (key !== undefined) exact.set(key, (exact.get(key) ?? 0) + rows);
  });
  // Leaving out each key's first row adds no sensitivity, and spares drawing noise for the many keys that have no other.
  const repeats = new Map<string, number>();
  for (const [key, rows] of exact) if (rows > 1) repeats.set(key, rows - 1);
  const { counts, deviation } = meter.countKeys(purpose, repeats, rho, delta);
  const keys = [...counts].map(([key, rows]): [string, number] => [key, rows + 1]);
  return { keys: keys.sort((a, b) => b[1] - a[1]), deviation };
}

/** The ρ that brings the noise down to `deviation`, or the share `most` of what the column has left if that is less. */
export function rhoForDeviation(survey: Survey, deviation: number, most: number): number {
  const needed = (survey.meter.deviation(1) / deviation) ** 2;
  return survey.spend(Math.min(most, Math.max(needed / survey.rho, 0.001)));
}
