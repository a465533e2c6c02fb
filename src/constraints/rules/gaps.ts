/**
 * Where one column closely follows another, as a delivery does its order, noise would blur the difference between them.
 * That difference is then learned as a hidden column, and the one column is computed from the other.
 */

import { z } from "zod";
import { indices, mean, subsample } from "../../base/arrays.js";
import { positionShape } from "../../base/validate.js";
import type { Codec, Scale } from "../../codec/codec.js";
import { fitNumber, numberShape } from "../../codec/number.js";
import { isPointMass } from "../../codec/quantity.js";
import { hideLike } from "../../pii/rare.js";
import { buildCells, type Cells, cellAt, mapCells, tally } from "../../table/column.js";
import { capped } from "../../table/privacy.js";
import type { TrainingSample } from "../../table/training-sample.js";
import type { TypedTable } from "../../table/typed.js";

export const gapShape = z.strictObject({
  /** The hidden column is `derived - base`, in milliseconds for dates and times. */
  base: positionShape,
  derived: positionShape,
  codec: numberShape,
  /** Set if it only says whether two numbers are equal, or differ by at most this in normal scores: see `equalities.ts`. */
  within: z.number().min(0).max(1).optional(),
  /** Set while a request contradicts the ordering. The gap is then drawn, and nothing is computed from it. */
  unused: z.literal(true).optional(),
});
export type Gap = z.infer<typeof gapShape>;

/** Columns are close if the interquartile range of their differences is below this share of the derived column's. */
const CLOSE = 0.25;
const FEWEST_ROWS = 20;
const PROBES = 1000;
/** A sum must land on a value that the derived column can have at least this often. */
const LEAST_FIT = 0.25;

export function scaleOf(codecs: readonly Codec[], position: number): Scale | undefined {
  return codecs.find(({ columns }) => columns[0] === position)?.scale;
}

/** Null where either cell is no ordinary value. */
export function gapCells(
  codecs: readonly Codec[],
  gap: Omit<Gap, "codec">,
  columns: readonly (Cells | undefined)[],
): Cells {
  const [base, derived] = [gap.base, gap.derived].map((position) =>
    mapCells(columns[position] as Cells, (cell) => scaleOf(codecs, position)?.ordinary(cell) ?? Number.NaN),
  );
  return buildCells(base.length, (row) => {
    // Digits beyond those of the two values are the noise of the subtraction.
    const unit = 10 ** Math.ceil(Math.log10(Math.max(Math.abs(base[row]), Math.abs(derived[row]), 1e-280)) - 14);
    const difference = Number((Math.round((derived[row] - base[row]) / unit) * unit).toPrecision(15));
    return Number.isFinite(difference) ? difference + 0 : null;
  });
}

function interquartileRange(values: readonly number[]): number {
  const ascending = Float64Array.from(values).sort();
  return ascending[Math.floor(0.75 * values.length)] - ascending[Math.floor(0.25 * values.length)];
}

/** How often the base of one row and the gap of another give a possible value, or 0 if the columns are not close. */
function fitOf(table: TypedTable, codecs: readonly Codec[], base: number, derived: number): number {
  const [from, to] = [scaleOf(codecs, base), scaleOf(codecs, derived)];
  if (!from || !to) return 0;
  const cell = (position: number, row: number) => cellAt(table.columns[position], row);
  const pairs = subsample([...indices(table.rowCount)], PROBES)
    .map((row) => ({ start: from.ordinary(cell(base, row)), end: to.ordinary(cell(derived, row)), row }))
    .filter(({ start, end }) => Number.isFinite(end - start));
  const gaps = pairs.map(({ start, end }) => end - start);
  const ends = pairs.map(({ end }) => end);
  // Two columns that are drawn one by one would never be equal, however often the real ones are.
  const isOftenTied =
    isPointMass(gaps.filter((gap) => gap === 0).length, gaps.length) && new Set(ends).size > ends.length / 2;
  if (pairs.length < FEWEST_ROWS || !(isOftenTied || interquartileRange(gaps) < CLOSE * interquartileRange(ends)))
    return 0;
  const fits = pairs.map(({ start, row }, i): number => {
    const wanted = start + gaps[(i + (gaps.length >> 1)) % gaps.length];
    const landed = to.settle(wanted, cell(derived, row));
    if (landed === undefined) return 0;
    // A sum that has to be rounded loses some of the gap, so the finer column is the better one to derive.
    return Math.abs(to.ordinary(landed) - wanted) <= 1e-9 * Math.abs(wanted) ? 1 : 0.5;
  });
  return mean(fits);
}

/** The codec of the hidden column at `position`. */
export function fitGapCodec(
  table: TypedTable,
  cells: Cells,
  position: number,
  weights?: ArrayLike<number>,
): Gap["codec"] {
  const column = { name: "gap", storage: "value" as const, schema: { type: "number" as const, nulls: [] }, ...cells };
  const learned = capped(hideLike(column, table.columns));
  return fitNumber(learned, position, tally(learned, weights));
}

/** Keeps the pairs of columns that get a gap from forming a loop. */
export class Forest {
  readonly #parents = new Map<number, number>();

  #rootOf(position: number): number {
    const parent = this.#parents.get(position);
    return parent === undefined ? position : this.#rootOf(parent);
  }

  connects(a: number, b: number): boolean {
    return this.#rootOf(a) === this.#rootOf(b);
  }

  /** False if the columns were connected already. */
  join(a: number, b: number): boolean {
    if (this.connects(a, b)) return false;
    this.#parents.set(this.#rootOf(a), this.#rootOf(b));
    return true;
  }
}

/** Takes pairs of columns that are ordered, the lower first. Gaps never form a loop, and none derives a `computed` column. */
export function fitGaps(
  table: TypedTable,
  codecs: readonly Codec[],
  orderings: readonly (readonly [number, number])[],
  computed: ReadonlySet<number>,
  counts?: TrainingSample["counts"],
): Gap[] {
  const gaps: Gap[] = [];
  const forest = new Forest();
  for (const [low, high] of orderings) {
    if (forest.connects(low, high) || computed.has(low) || computed.has(high)) continue;
    const [forward, backward] = [fitOf(table, codecs, low, high), fitOf(table, codecs, high, low)];
    if (Math.max(forward, backward) < LEAST_FIT) continue;
    forest.join(low, high);
    const pair = backward > 1.2 * forward ? { base: high, derived: low } : { base: low, derived: high };
    const cells = gapCells(codecs, pair, table.columns);
    gaps.push({
      ...pair,
      codec: fitGapCodec(table, cells, table.columns.length + gaps.length, counts?.[pair.derived]),
    });
  }
  return gaps;
}
