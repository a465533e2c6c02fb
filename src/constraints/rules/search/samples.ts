/** Small matrices without missing values, in which regression can find formulas. */

import type { Search } from "./search.js";

/** A value for each row, which is NaN where it has none. */
export interface Feature {
  at(row: number): number;
}

/** Some features' values in some rows, less their means. None of them is constant there. */
export interface CentredSample<F> {
  readonly features: readonly F[];
  readonly columns: readonly Float64Array[];
  readonly means: readonly number[];
  readonly rowCount: number;
}

/** Complete rows are looked for among this many. */
const POOL = 4000;
const MOST_ROWS = 400;
/** A sample has at least this many rows more than features. */
const SPARE_ROWS = 12;
/** So many sets of features are tried for those that are often missing. */
const MOST_SPARSE_SETS = 12;
/** If 1% of the rows are exceptions, one of so many small samples is likely to have none. */
const SMALL_SAMPLES = 3;
const WIDEST = 100;
const WINDOW_COST = 4;

export function innerProduct(a: Float64Array, b: Float64Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** Overlapping runs of neighbours, as wide as the budget and the number of rows allow. */
export function* windowsOf<T>(search: Search, items: readonly T[]): Generator<readonly T[]> {
  const most = Math.min(
    WIDEST,
    search.reach(items.length, WINDOW_COST, MOST_ROWS),
    (search.rows.length - SPARE_ROWS) >> 1,
  );
  const half = Math.max(2, most);
  for (let first = 0; first === 0 || first + half < items.length; first += half)
    yield items.slice(first, first + 2 * half);
}

function centre<F extends Feature>(features: readonly F[], rows: readonly number[]): CentredSample<F> {
  const sample = { features: [] as F[], columns: [] as Float64Array[], means: [] as number[], rowCount: rows.length };
  for (const feature of features) {
    const column = new Float64Array(rows.length);
    let [total, varies] = [0, false];
    for (let i = 0; i < rows.length; i++) {
      total += column[i] = feature.at(rows[i]);
      varies ||= column[i] !== column[0];
    }
    if (!varies || !Number.isFinite(total)) continue;
    for (let i = 0; i < rows.length; i++) column[i] -= total / rows.length;
    sample.features.push(feature);
    sample.columns.push(column);
    sample.means.push(total / rows.length);
  }
  return sample;
}

/**
 * Sets of features with rows in which they all have values: first those that are seldom missing, then each other one
 * with whatever goes with it. `columnCount` is how many of the features are independent at most. Every set gives a
 * large sample, which has the `notable` rows, and small ones.
 */
export function* samplesOf<F extends Feature>(
  search: Search,
  features: readonly F[],
  columnCount: number,
  notable: readonly number[] = [],
): Generator<CentredSample<F>> {
  const pool = [...new Set([...search.rows.subarray(0, POOL), ...notable])];
  const isNotable = new Set(notable);
  const present = features.map((feature) => new Uint8Array(pool.map((row) => Number(!Number.isNaN(feature.at(row))))));
  const counts = present.map((flags) => flags.reduce((total, flag) => total + flag, 0));
  const fullestFirst = [...features.keys()].sort((a, b) => counts[b] - counts[a]);
  const covered = new Set<number>();
  for (let sets = 0; sets <= MOST_SPARSE_SETS; sets++) {
    const anchor = fullestFirst.find((i) => !covered.has(i));
    if (anchor === undefined) return;
    let places = [...pool.keys()].filter((place) => present[anchor][place]);
    const least = Math.min(places.length, Math.max(2 * columnCount + SPARE_ROWS, sets === 0 ? places.length / 2 : 0));
    const members = new Set([anchor]);
    const nearestFirst = [...features.keys()].sort((a, b) => Math.abs(a - anchor) - Math.abs(b - anchor));
    for (const i of sets === 0 ? fullestFirst : nearestFirst) {
      const left = counts[i] === pool.length ? places : places.filter((place) => present[i][place]);
      if (left.length < least) continue;
      places = left;
      members.add(i);
    }
    for (const i of members) covered.add(i);
    const own = features.filter((_, i) => members.has(i));
    const rows = places.map((place) => pool[place]);
    if (own.length < 2 || rows.length < SPARE_ROWS) continue;
    const size = Math.min(own.length, columnCount) + 2 * SPARE_ROWS;
    yield centre(
      own,
      rows.filter((row, i) => i < Math.max(MOST_ROWS, 2 * size) || isNotable.has(row)),
    );
    for (let i = 0; i < SMALL_SAMPLES && search.mostBroken > 0 && (i + 1) * size <= rows.length; i++)
      yield centre(own, rows.slice(i * size, (i + 1) * size));
  }
}
