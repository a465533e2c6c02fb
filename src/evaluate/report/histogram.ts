/** The histogram of a numeric column, in bins with round edges that each hold many real rows or none. */

import { clamp, sum } from "../../base/arrays.js";
import { percentage } from "../../ml/statistics.js";
import { sharedEnds } from "../../pii/rare.js";
import { type Cells, mapCells } from "../../table/column.js";
import type { TypedColumn } from "../../table/typed.js";
import { axisOf } from "./axis.js";
import { FEWEST_ROWS, isCommon, mergeSmallBins } from "./disclosure.js";
import type { Histogram } from "./histogram-plot.js";
import { multiple, roundStep } from "./units.js";

const MOST_BINS = 30;
/** The share of the rows at either end that is ignored in choosing the axis. */
const TAIL = 0.01;
/** The axis extends at most this many interquartile ranges beyond the quartiles, so no long tail fills it. */
const REACH = 4;
/** A value with this share of the rows would flatten every other bar, so it is stated separately. */
const SPIKE = 0.25;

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

/**
 * Chooses the bins from the real values alone, and gives a function that counts synthetic ones into them. Undefined if
 * the real values are too few, or too alike, to be drawn without disclosing one.
 */
export function findBins(realColumn: TypedColumn): ((synthetic: Cells) => Histogram) | undefined {
  const realRows = realColumn.codes.length;
  const { read, time } = axisOf(realColumn);
  const numbersOf = (column: Cells): Float64Array => mapCells(column, read).filter(Number.isFinite);
  const allReal = numbersOf(realColumn).sort();
  const whole = allReal.every(Number.isInteger);
  let spike = findSpike(allReal, realRows);
  if (spike !== undefined && whole && allReal.length > 3 * FEWEST_ROWS) {
    // In a column of small integers, a frequent value is an ordinary bar.
    const [low, high] = robustRange(allReal);
    if (high > low + 2 && high - low < MOST_BINS) spike = undefined;
  }
  const real = allReal.filter((value) => value !== spike);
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
  const countsOf = (values: Float64Array): Uint32Array => {
    const counts = new Uint32Array(binCount);
    for (const value of values) counts[clamp(stepsTo(value) - origin, 0, binCount - 1)]++;
    return counts;
  };
  const realCounts = countsOf(real);
  const spans = mergeSmallBins(realCounts);
  if (spans.length < 2) return undefined;
  const realSpike = percentage(allReal.length - real.length, realRows);

  return (syntheticColumn) => {
    const syntheticRows = syntheticColumn.codes.length;
    const allSynthetic = numbersOf(syntheticColumn);
    const synthetic = allSynthetic.filter((value) => value !== spike);
    const syntheticCounts = countsOf(synthetic);
    const bins = spans.map(({ start, end }) => ({
      from: start === 0 ? -Infinity : multiple(origin + start, step),
      to: end === binCount ? Infinity : multiple(origin + end, step),
      real: percentage(sum(realCounts.subarray(start, end)), realRows),
      synthetic: percentage(sum(syntheticCounts.subarray(start, end)), syntheticRows),
    }));
    if (spike === undefined) return { bins, step, whole, time };
    const syntheticSpike = percentage(allSynthetic.length - synthetic.length, syntheticRows);
    return { bins, step, whole, time, spike: { value: spike, real: realSpike, synthetic: syntheticSpike } };
  };
}

export function findHistogram(real: TypedColumn, synthetic: Cells): Histogram | undefined {
  return findBins(real)?.(synthetic);
}
