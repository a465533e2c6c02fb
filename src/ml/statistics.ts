/** Basic statistics of arrays in which NaN means null. Empty or constant input gives a number too, not NaN. */
import { clamp, cumulativeSums, firstAbove, indices, mean } from "../base/arrays.js";
import type { Random } from "../base/random.js";

/** `part` as a percentage of `whole`. */
export function percentage(part: number, whole: number): number {
  return whole === 0 ? 0 : (100 * part) / whole;
}

/** A sample without replacement of up to `most` of the indices below `count`, in random order. */
export function drawSample(count: number, most: number, random: Random): Uint32Array {
  return random.shuffle(indices(count)).subarray(0, most);
}

/** The values that are not null, ascending. */
export function sortedPresent(values: Float64Array): Float64Array {
  const sorted = values.slice().sort();
  let end = sorted.length;
  while (end > 0 && Number.isNaN(sorted[end - 1])) end--;
  return sorted.subarray(0, end);
}

/** Each value's share of the smaller values plus half that of the equal ones. Null stays NaN. */
export function midRanks(values: Float64Array): Float64Array {
  const sorted = sortedPresent(values);
  const distinct: number[] = [];
  const ranks: number[] = [];
  for (let start = 0, end = 0; start < sorted.length; start = end) {
    while (sorted[end] === sorted[start]) end++;
    distinct.push(sorted[start]);
    ranks.push((start + end) / 2 / sorted.length);
  }
  const ends = Float64Array.from([...distinct.slice(1), Number.POSITIVE_INFINITY]);
  return values.map((value) => (Number.isNaN(value) ? value : ranks[firstAbove(ends, value)]));
}

/** The mean and standard deviation of some values. */
interface Moments {
  readonly centre: number;
  readonly spread: number;
}

export function momentsOf(values: Float64Array): Moments {
  // Sums are taken in units of the largest value, so that neither huge nor tiny numbers leave the range of a double.
  let unit = 0;
  for (const value of values) if (Math.abs(value) > unit) unit = Math.abs(value);
  if (unit === 0) return { centre: 0, spread: 0 };
  let [count, centre, squares] = [0, 0, 0];
  for (const value of values) {
    if (Number.isNaN(value)) continue;
    const gap = value / unit - centre;
    centre += gap / ++count;
    squares += gap * (value / unit - centre);
  }
  return { centre: unit * centre, spread: unit * Math.sqrt(squares / count) };
}

/** The standard deviation with Bessel's correction. */
export function sampleDeviation(values: readonly number[]): number {
  return momentsOf(Float64Array.from(values)).spread * Math.sqrt(values.length / Math.max(1, values.length - 1));
}

/** The bound that 95% of Student's t lie within. With `t = √degrees · tan θ`, the density of θ is a power of its cosine. */
function studentBound(degrees: number): number {
  const step = Math.PI / 2 / 20_000;
  const angleAt = (i: number): number => (i + 0.5) * step;
  const areas = cumulativeSums(new Float64Array(20_000).map((_, i) => Math.cos(angleAt(i)) ** (degrees - 1)));
  return Math.sqrt(degrees) * Math.tan(angleAt(firstAbove(areas, 0.95 * areas[areas.length - 1])));
}

/** A mean with its 95% confidence interval. */
export interface MeanInterval {
  mean: number;
  low: number;
  high: number;
}

/**
 * The mean of a score over the folds of a cross-validation. Folds share training rows, so the variance is corrected by
 * `heldOutRatio`, the held-out rows over the training rows (Nadeau and Bengio, 2003).
 */
export function foldInterval(scores: readonly number[], heldOutRatio: number): MeanInterval {
  const margin =
    studentBound(scores.length - 1) * sampleDeviation(scores) * Math.sqrt(1 / scores.length + heldOutRatio);
  return { mean: mean(scores), low: mean(scores) - margin, high: mean(scores) + margin };
}

/** No value in a sample of a billion is this many deviations from its mean, and its square fits in single precision. */
const FARTHEST = 1e5;

/** Z-scores. Nulls, and all values of a constant column, become 0. */
export function standardScores(values: Float64Array, { centre, spread }: Moments = momentsOf(values)): Float64Array {
  const scores = new Float64Array(values.length);
  for (let row = 0; spread > 0 && row < scores.length; row++) {
    scores[row] = clamp(values[row] / spread - centre / spread, -FARTHEST, FARTHEST) || 0;
  }
  return scores;
}

/** The area under the ROC curve: the chance that a positive row scores above a negative one. */
export function areaUnderCurve(scores: Float64Array, isPositive: (row: number) => boolean): number {
  const ranks = midRanks(scores);
  let [positives, total] = [0, 0];
  for (let row = 0; row < ranks.length; row++) {
    if (!isPositive(row)) continue;
    positives++;
    total += ranks[row] * ranks.length;
  }
  const negatives = ranks.length - positives;
  return positives === 0 || negatives === 0 ? 0.5 : (total - positives ** 2 / 2) / (positives * negatives);
}
