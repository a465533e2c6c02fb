import { expect } from "vitest";

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

export function mean(values: Iterable<number>): number {
  const all = [...values];
  return all.reduce((total, value) => total + value, 0) / all.length;
}

export function deviation(values: Iterable<number>): number {
  const centre = mean(values);
  return Math.sqrt(mean([...values].map((value) => (value - centre) ** 2)));
}

export function correlation(a: readonly number[], b: readonly number[]): number {
  return (mean(a.map((value, i) => value * b[i])) - mean(a) * mean(b)) / (deviation(a) * deviation(b));
}

/** NaN if there are no values, which fails every comparison. */
export function share<T>(values: Iterable<T>, holds: (value: T) => boolean): number {
  return mean([...values].map((value) => Number(holds(value))));
}

/** The Kolmogorov-Smirnov distance of a sample from a continuous distribution function. */
export function distanceFrom(values: Iterable<number>, distribution: (value: number) => number): number {
  const ascending = [...values].sort((a, b) => a - b);
  return ascending.reduce((most, value, i) => {
    const exact = distribution(value);
    return Math.max(most, exact - i / ascending.length, (i + 1) / ascending.length - exact);
  }, 0);
}

/** The Kolmogorov-Smirnov distance of two samples, which may have ties. */
export function distanceBetween(a: readonly number[], b: readonly number[]): number {
  const steps = [...a.map((value) => [value, 1 / a.length]), ...b.map((value) => [value, -1 / b.length])];
  steps.sort(([x], [y]) => x - y);
  let [gap, most] = [0, 0];
  for (const [i, [value, step]] of steps.entries()) {
    gap += step;
    if (steps[i + 1]?.[0] !== value) most = Math.max(most, Math.abs(gap));
  }
  return most;
}

export function expectNear(actual: number, expected: number, tolerance: number, what = "value"): void {
  expect(Math.abs(actual - expected), `${what}: ${actual} for ${expected}`).toBeLessThanOrEqual(tolerance);
}

/** Expects the mean of independent draws within four standard errors of the truth. */
export function expectMean(values: ArrayLike<number>, expected: number, what = "mean"): void {
  const all = Array.from(values);
  expectNear(mean(all), expected, (4 * deviation(all)) / Math.sqrt(all.length), what);
}

/** The tolerance is absolute up to a magnitude of 1, and relative beyond. */
export function expectAllNear(
  actual: ArrayLike<number>,
  expected: ArrayLike<number>,
  tolerance: number,
  what = "value",
): void {
  expect(actual.length, `length of ${what}`).toBe(expected.length);
  const misses = Array.from(expected, (wanted, index) => ({ index, wanted, found: actual[index] })).filter(
    ({ wanted, found }) => !(Math.abs(found - wanted) <= tolerance * Math.max(1, Math.abs(wanted))),
  );
  expect(misses.slice(0, 3), what).toEqual([]);
}
