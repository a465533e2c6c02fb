/** The index of the first of the ascending values that exceeds `target`, or the last index if none does. */
export function firstAbove(ascending: ArrayLike<number>, target: number): number {
  let low = 0;
  let high = ascending.length - 1;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (ascending[middle] > target) high = middle;
    else low = middle + 1;
  }
  return low;
}

export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

export function cumulativeSums(values: ArrayLike<number>): Float64Array {
  const sums = Float64Array.from(values);
  for (let i = 1; i < sums.length; i++) sums[i] += sums[i - 1];
  return sums;
}

/** 0 if there are no values. */
export function mean(values: ArrayLike<number>): number {
  return values.length === 0 ? 0 : sum(values) / values.length;
}

/** 0, 1, …, `count - 1`. */
export function indices(count: number): Uint32Array {
  const all = new Uint32Array(count);
  for (let i = 0; i < all.length; i++) all[i] = i;
  return all;
}

/** How often each code from 0 to `size - 1` occurs. Negative codes are not counted. */
export function countCodes(codes: ArrayLike<number>, size: number): Uint32Array {
  const counts = new Uint32Array(size);
  for (let i = 0; i < codes.length; i++) if (codes[i] >= 0) counts[codes[i]]++;
  return counts;
}

/** The total weight of each code from 0 to `size - 1`. Negative codes are not counted. */
export function weighCodes(codes: ArrayLike<number>, size: number, weights: ArrayLike<number>): Float64Array {
  const totals = new Float64Array(size);
  for (let i = 0; i < codes.length; i++) if (codes[i] >= 0) totals[codes[i]] += weights[i];
  return totals;
}

export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}

const GOLDEN_RATIO = 0.6180339887498949;

/** Term `index` of a low-discrepancy sequence: any run of its terms covers [0, 1) evenly. */
export function evenlySpread(index: number): number {
  return (index * GOLDEN_RATIO) % 1;
}

/** A systematic sample of at most `most` values. Its steps are uneven, so that a periodic list is not aliased. */
export function subsample<T>(values: readonly T[], most: number): readonly T[] {
  if (values.length <= most) return values;
  const start = (i: number): number => Math.floor((i * values.length) / most);
  const offset = (i: number): number => Math.floor(((i * Math.SQRT2) % 1) * (start(i + 1) - start(i)));
  return Array.from({ length: most }, (_, i) => values[start(i) + offset(i)]);
}

/** The value under a key, which is made and stored first if there is none. */
export function getOrInsert<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!map.has(key)) map.set(key, make());
  return map.get(key) as Value;
}

/** Adds a value to the list under a key, which need not have one yet. */
export function pushTo<Key, Value>(lists: Map<Key, Value[]>, key: Key, value: Value): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

export function addCount<Key>(counts: Map<Key, number>, key: Key, count = 1): void {
  counts.set(key, (counts.get(key) ?? 0) + count);
}

/** The total count under each key, where every item gives a key and a count. */
export function countBy<T, Key>(items: Iterable<T>, entryOf: (item: T) => readonly [Key, number]): Map<Key, number> {
  const counts = new Map<Key, number>();
  for (const item of items) addCount(counts, ...entryOf(item));
  return counts;
}

/** Changes the sign of every value, in place. */
export function negate(values: Float32Array): void {
  for (let i = 0; i < values.length; i++) values[i] = -values[i];
}

/** The rows below `count` that pass a test. */
export function rowsWhere(count: number, accepts: (row: number) => boolean): Uint32Array {
  const rows = new Uint32Array(count);
  let found = 0;
  for (let row = 0; row < count; row++) if (accepts(row)) rows[found++] = row;
  return rows.subarray(0, found);
}
