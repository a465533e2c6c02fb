/** Distances between the distributions of two samples, in percent. */

import { sum } from "../base/arrays.js";
import { countLevels, type Field } from "../ml/frame.js";
import { sortedPresent } from "../ml/statistics.js";
import type { Figure } from "./evaluation.js";
import type { Sides } from "./sides.js";

interface Distance {
  readonly error: number;
  /** The expected error of two samples of these sizes from the real distribution. */
  readonly noise: number;
}

/** The mean absolute value of a standard normal variable, and the mean of Kolmogorov's distribution. */
export const MEAN_DEVIATION = Math.sqrt(2 / Math.PI);
const MEAN_KOLMOGOROV = Math.sqrt(Math.PI / 2) * Math.LN2;

/** The standard error of the difference of two samples' means, in standard deviations of one row. */
export function samplingScale(rows: number, otherRows: number): number {
  return rows === 0 || otherRows === 0 ? 0 : Math.sqrt(1 / rows + 1 / otherRows);
}

/** The distance if a sample is empty: 100% unless both are. The noise allows for a few values absent by chance. */
function againstNothing(rows: number, otherRows: number): Distance {
  return rows === otherRows ? { error: 0, noise: 0 } : { error: 100, noise: 100 / (rows + otherRows) };
}

/** The Kolmogorov-Smirnov distance: the widest gap between two cumulative distributions. Nulls are left out. */
export function kolmogorovSmirnov(real: Float64Array, other: Float64Array): Distance {
  const [a, b] = [sortedPresent(real), sortedPresent(other)];
  if (a.length === 0 || b.length === 0) return againstNothing(a.length, b.length);
  let widest = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const value = Math.min(a[i], b[j]);
    while (i < a.length && a[i] === value) i++;
    while (j < b.length && b[j] === value) j++;
    widest = Math.max(widest, Math.abs(i / a.length - j / b.length));
  }
  return { error: 100 * widest, noise: 100 * MEAN_KOLMOGOROV * samplingScale(a.length, b.length) };
}

/** The total variation distance of two sets of counts: the share of rows that would have to move. */
export function totalVariation(real: Uint32Array, other: Uint32Array): Distance {
  const [rows, otherRows] = [sum(real), sum(other)];
  if (rows === 0 || otherRows === 0) return againstNothing(rows, otherRows);
  let [gaps, deviations] = [0, 0];
  for (let cell = 0; cell < real.length; cell++) {
    const share = real[cell] / rows;
    gaps += Math.abs(share - other[cell] / otherRows);
    deviations += Math.sqrt(share * (1 - share));
  }
  return { error: 50 * gaps, noise: 50 * MEAN_DEVIATION * deviations * samplingScale(rows, otherRows) };
}

/** The distances of the synthetic and the holdout side from the real one. */
export function compareSides<T>(
  { real, synthetic, holdout }: Sides<T>,
  distance: (real: T, other: T) => Distance,
): { error: Figure; noise: number } {
  const { error, noise } = distance(real, synthetic);
  return { error: { synthetic: error, holdout: holdout && distance(real, holdout).error }, noise };
}

export function shapeDistance(real: Field, other: Field): Distance {
  return real.kind === "number"
    ? kolmogorovSmirnov(real.values, other.values)
    : totalVariation(countLevels(real), countLevels(other));
}
