/** A piecewise quantile function of bounded size, which maps values to ranks and back. */

import { z } from "zod";
import { clamp, cumulativeSums, firstAbove, sum } from "../base/arrays.js";
import { decimalsOf, gridStep, roundTo, usualDecimals } from "./precision.js";

/**
 * `[low, high, count, exponent, decimals]`: `count` rows lie from `low` to `high`, spread as `u ** exponent` for a
 * uniform `u`. The exponent reproduces their mean, which matters in a long tail. A frequent value has its own bin.
 */
export type Bin = [number, number, number, number, number];

export const binsShape = z
  .array(z.tuple([z.number(), z.number(), z.int().min(1), z.number().min(0.01).max(100), z.int().min(-308).max(340)]))
  .refine(
    (bins) => bins.every(([low, high], i) => low <= high && (i === 0 || bins[i - 1][1] < low)),
    "expected ascending bins",
  );

/** A value needs this many rows to get a bin of its own. */
export const FREQUENT = 5;
/** Bin edges are real values. Apart from frequent ones, the model stores at most one for this many rows. */
const ROWS_PER_KNOT = 10;
const MOST_BINS = 1000;

export type Counted = readonly (readonly [value: number, count: number])[];
/** Whether enough people have a value for it to count as frequent, however many rows it fills. */
type SharedTest = (value: number) => boolean;

function summarise(run: Counted, step: number): Bin {
  const [low, high] = [run[0][0], run[run.length - 1][0]];
  const count = sum(run.map(([, rows]) => rows));
  if (low === high) return [low, high, count, 1, decimalsOf(low)];
  const mean = sum(run.map(([value, rows]) => ((value / 2 - low / 2) / (high / 2 - low / 2)) * rows)) / count;
  const exponent = Number(clamp(1 / mean - 1 || 1, 0.01, 100).toPrecision(2));
  const values = run.map(([value]) => value);
  return [low, high, count, exponent, usualDecimals(values, step)];
}

/** A repeated extreme is often a sentinel for "unknown": it is off the grid, and must not share a bin. */
function mayBeSentinel(values: Counted, i: number): boolean {
  return values[i][1] > 1 && (i === 0 || i === values.length - 1);
}

function cut(
  values: Counted,
  masses: Counted,
  step: number,
  binRows: number,
  frequent: number,
  isShared: SharedTest,
  breaks: ReadonlySet<number>,
): Bin[] {
  const bins: Bin[] = [];
  let start = 0;
  let rows = 0;
  const close = (end: number): void => {
    if (end > start) bins.push(summarise(values.slice(start, end), step));
    [start, rows] = [end, 0];
  };
  const barriers = masses.filter(([, held]) => held >= frequent).map(([mass]) => mass);
  for (let i = 0; i < values.length; i++) {
    const [value, count] = values[i];
    const alone = (count >= frequent && isShared(value)) || mayBeSentinel(values, i);
    const passesMass = barriers.some((mass) => values[start][0] < mass && mass < value);
    if (alone || passesMass || breaks.has(i)) close(i);
    rows += count;
    if (alone || rows >= binRows) close(i + 1);
  }
  close(values.length);
  return bins;
}

/** A bin for each value, so that no other value is ever generated. */
export function exactBins(values: Counted): { bins: Bin[]; step: number } {
  return { bins: values.map((value) => summarise([value], 0)), step: 0 };
}

/**
 * Takes distinct values in ascending order. No bin may span one of the point `masses`, which are modelled separately,
 * or it would fill the gaps beside it. A bin also starts at each of the positions `breaks`.
 * Returns the bins, and the spacing of the values' grid or 0.
 */
export function fitBins(
  values: Counted,
  masses: Counted = [],
  isShared: SharedTest = () => true,
  breaks: ReadonlySet<number> = new Set(),
): { bins: Bin[]; step: number } {
  const step = gridStep(values.filter((_, i) => !mayBeSentinel(values, i)).map(([value]) => value));
  const rows = sum(values.map(([, count]) => count));
  for (let coarseness = 1; ; coarseness *= 1.25) {
    const binRows = coarseness * Math.max(2 * ROWS_PER_KNOT, rows / MOST_BINS);
    const frequent = coarseness * Math.max(FREQUENT, rows / MOST_BINS / 4);
    const bins = cut(values, masses, step, binRows, frequent, isShared, breaks);
    const knots = sum(bins.map(([low, high, count]) => (low < high ? 2 : Number(count < FREQUENT))));
    if (knots <= Math.max(4, rows / ROWS_PER_KNOT) + 2 * breaks.size) return { bins, step };
  }
}

/** With a `step`, values lie on the grid of that spacing. Differences are halved, so that none overflows. */
export function quantiles(bins: readonly Bin[], step: number) {
  const total = sum(bins.map((bin) => bin[2]));
  const ends = cumulativeSums(bins.map((bin) => bin[2])).map((below) => below / total);
  const [lows, highs] = [0, 1].map((end) => Float64Array.from(bins, (bin) => bin[end]));
  const nextLows = bins.map((_, i) => bins[i + 1]?.[0] ?? Number.POSITIVE_INFINITY);
  return {
    /** The interval of ranks that a value stands for. */
    ranksOf(value: number): [number, number] {
      const i = firstAbove(nextLows, value);
      const [low, high, count, exponent] = bins[i];
      const [start, share] = [ends[i] - count / total, count / total];
      if (low / 2 === high / 2) return [start, ends[i]];
      const offset = clamp(value, low, high) / 2 - low / 2;
      const rankAt = (at: number): number => start + share * (at / (high / 2 - low / 2 + step / 2)) ** (1 / exponent);
      // Each end of a bin spans the ranks of one row. As points, the extremes would get the largest normal scores.
      return [Math.min(rankAt(offset), ends[i] - 1 / total), Math.max(rankAt(offset + step / 2), start + 1 / total)];
    },
    /** A value on the grid, with the decimals that are usual around it. */
    round(value: number): number {
      const [low, , , , decimals] = bins[firstAbove(nextLows, value)];
      return step > 0
        ? roundTo(low + step * Math.round((value - low) / step), Math.max(decimalsOf(step), decimalsOf(low)))
        : roundTo(value, decimals);
    },
    valueAt(rank: number): number {
      const i = firstAbove(ends, rank);
      const low = lows[i];
      if (low === highs[i]) return low;
      const { 1: high, 2: count, 3: exponent, 4: decimals } = bins[i];
      const within = clamp(1 - ((ends[i] - rank) * total) / count, 0, 1) ** exponent;
      const offset = within * (high / 2 - low / 2 + step / 2);
      const value = step > 0 ? low + step * Math.floor((2 * offset) / step) : low + offset + offset;
      return clamp(roundTo(value, decimals), low, high);
    },
  };
}
