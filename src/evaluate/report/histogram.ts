/** The histogram of a numeric column, in bins with round edges that each hold many real rows or none. */

import { clamp, sum } from "../../base/arrays.js";
import { percentage } from "../../ml/statistics.js";
import { sharedEnds } from "../../pii/rare.js";
import { mapCells } from "../../table/column.js";
import type { TypedColumn } from "../../table/typed.js";
import { axisOf } from "./axis.js";
import { FEWEST_ROWS, isCommon, mergeSmallBins } from "./disclosure.js";
import type { Formatter } from "./format.js";

const MOST_BINS = 30;
/** The share of the rows at either end that is ignored in choosing the axis. */
const TAIL = 0.01;
/** The axis extends at most this many interquartile ranges beyond the quartiles, so no long tail fills it. */
const REACH = 4;
/** A value with this share of the rows would flatten every other bar, so it is stated separately. */
const SPIKE = 0.25;

/** In percent of the rows. */
interface Shares {
  real: number;
  synthetic: number;
}

export interface Histogram {
  /** From `from` up to but not including `to`. The first bin starts at −Infinity, and the last ends at Infinity. */
  bins: (Shares & { from: number; to: number })[];
  /** The width of a bin that was not joined to a neighbour. */
  step: number;
  /** Whether the real values are whole numbers. */
  whole: boolean;
  /** Formats an edge as a number or a date. */
  spell: Formatter;
  /** A very common value, which is in no bin. */
  spike?: Shares & { value: number };
}

/** The first of 1, 2 or 5 times a power of ten that reaches `least`. */
export function roundStep(least: number): number {
  const power = Math.floor(Math.log10(least));
  return [1, 2, 5].map((digit) => Number(`${digit}e${power}`)).find((step) => step >= least) ?? 10 ** (power + 1);
}

/** `count * step`, without floating-point error in the last digits. */
export function multiple(count: number, step: number): number {
  return Number((count * step).toPrecision(14));
}

function findSpike(sorted: Float64Array, allRows: number): number | undefined {
  let [value, most] = [0, 0];
  for (let start = 0, end = 1; start < sorted.length; end++) {
    if (sorted[end] === sorted[start]) continue;
    if (end - start > most) [value, most] = [sorted[start], end - start];
    start = end;
  }
  return most >= SPIKE * sorted.length && isCommon(most, allRows) ? value : undefined;
}

/** A range that leaves out at least `FEWEST_ROWS` values at either end, so that it reveals no extreme. */
function robustRange(sorted: Float64Array): [number, number] {
  const inward = (share: number): [number, number] => {
    const rank = Math.max(FEWEST_ROWS, Math.floor(share * sorted.length));
    return [sorted[rank], sorted[sorted.length - 1 - rank]];
  };
  const [[low, high], [lower, upper]] = [inward(TAIL), inward(0.25)];
  const reach = REACH * (upper - lower) || Infinity;
  return [Math.max(low, lower - reach), Math.min(high, upper + reach)];
}

/** Undefined if the real values are too few, or too alike, to be drawn without disclosing one. */
export function findHistogram(realColumn: TypedColumn, syntheticColumn: TypedColumn): Histogram | undefined {
  const [realRows, syntheticRows] = [realColumn.codes.length, syntheticColumn.codes.length];
  const { read, spell } = axisOf(realColumn);
  const numbersOf = (column: TypedColumn): Float64Array => mapCells(column, read).filter(Number.isFinite);
  const [allReal, allSynthetic] = [numbersOf(realColumn).sort(), numbersOf(syntheticColumn)];
  const whole = allReal.every(Number.isInteger);
  let spike = findSpike(allReal, realRows);
  if (spike !== undefined && whole && allReal.length > 3 * FEWEST_ROWS) {
    // In a column of small integers, a frequent value is an ordinary bar.
    const [low, high] = robustRange(allReal);
    if (high > low + 2 && high - low < MOST_BINS) spike = undefined;
  }
  const [real, synthetic] = [allReal, allSynthetic].map((values) => values.filter((value) => value !== spike));
  if (real.length < 3 * FEWEST_ROWS) return undefined;

  // One person may have many rows.
  const [least, most] = realColumn.privacy?.holders ? sharedEnds(realColumn).map((cell) => read(cell ?? null)) : [];
  const [low, high] = robustRange(real).map((end) => (least <= most ? clamp(end, least, most) : end));
  const wanted = Math.min(MOST_BINS, real.length / (2 * FEWEST_ROWS));
  const size = Math.max(Math.abs(low), Math.abs(high));
  const step = roundStep(Math.max(high / wanted - low / wanted || size / 10 || 1, size * 1e-9, whole ? 1 : 0));
  if (!Number.isFinite(size + 4 * step)) return undefined;
  const stepsTo = (value: number): number => Math.floor(value / step + 1e-6);
  // Bin 0 and the last bin take whatever lies beyond the range.
  const origin = stepsTo(low) - 1;
  const binCount = stepsTo(high) - origin + 2;
  const [realCounts, syntheticCounts] = [real, synthetic].map((values) => {
    const counts = new Uint32Array(binCount);
    for (const value of values) counts[clamp(stepsTo(value) - origin, 0, binCount - 1)]++;
    return counts;
  });
  const bins = mergeSmallBins(realCounts).map(({ start, end }) => ({
    from: start === 0 ? -Infinity : multiple(origin + start, step),
    to: end === binCount ? Infinity : multiple(origin + end, step),
    real: percentage(sum(realCounts.subarray(start, end)), realRows),
    synthetic: percentage(sum(syntheticCounts.subarray(start, end)), syntheticRows),
  }));
  if (bins.length < 2) return undefined;
  if (spike === undefined) return { bins, step, whole, spell };
  const shares = {
    real: percentage(allReal.length - real.length, realRows),
    synthetic: percentage(allSynthetic.length - synthetic.length, syntheticRows),
  };
  return { bins, step, whole, spell, spike: { value: spike, ...shares } };
}
