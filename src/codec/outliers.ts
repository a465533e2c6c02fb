/** Keeps the empty stretches between a column's numbers empty, where interpolation within a bin would fill them. */
import { addCount } from "../base/arrays.js";
import { type Bin, type Counted, FREQUENT, fitBins } from "./quantiles.js";

/** A gap is wide if it is so many times the span of the `NEIGHBOURS` values on one side of it. */
const WIDE_GAP = 20;
const NEIGHBOURS = 10;
const MOST_GAPS = 8;
const VALUES_PER_GAP = 50;
/** A value that is this many times the range of the others away from them is an error, and not a measurement. */
const ABSURD_GAP = 1e6;

/** Leaves out the few values at either end that lie absurdly far from the others, unless they repeat as sentinels do. */
function withoutAbsurd(values: Counted): Counted {
  if (values.length < 2 * NEIGHBOURS) return values;
  const few = FREQUENT - 1;
  const at = (i: number): number => values[i][0] / 2;
  const last = values.length - 1;
  const limit = ABSURD_GAP * (at(last - few) - at(few));
  let [start, end] = [few, last - few];
  while (start > 0 && at(start) - at(start - 1) <= limit) start--;
  while (end < last && at(end + 1) - at(end) <= limit) end++;
  const repeats = ([, count]: Counted[number]): boolean => count > 1;
  const [below, above] = [values.slice(0, start), values.slice(end + 1)];
  return values.slice(below.some(repeats) ? 0 : start, above.some(repeats) ? undefined : end + 1);
}

/** How many of a column's numbers `fitBinsAroundGaps` leaves out. Only the ends matter, so the rest is not listed. */
export function countAbsurd(numbers: Float64Array): number {
  const ascending = numbers.filter(Number.isFinite).sort();
  const counts = new Map<number, number>();
  const addEnd = (from: number, step: number): void => {
    const end = new Map<number, number>();
    for (let at = from; at in ascending && end.size <= NEIGHBOURS; at += step) addCount(end, ascending[at], 1);
    for (const [value, count] of [...end].slice(0, NEIGHBOURS)) counts.set(value, count);
  };
  addEnd(0, 1);
  addEnd(ascending.length - 1, -1);
  return counts.size - withoutAbsurd([...counts].sort((a, b) => a[0] - b[0])).length;
}

/** The positions of the values that follow the widest gaps. Differences are halved, so that none overflows. */
function findGaps(values: Counted): number[] {
  const span = (from: number, to: number): number =>
    from < 0 || to >= values.length ? Infinity : values[to][0] / 2 - values[from][0] / 2;
  const gaps: { at: number; width: number }[] = [];
  for (let at = 1; at < values.length; at++) {
    const beside = Math.min(span(at - 1 - NEIGHBOURS, at - 1), span(at, at + NEIGHBOURS));
    if (span(at - 1, at) > WIDE_GAP * beside) gaps.push({ at, width: span(at - 1, at) });
  }
  const most = Math.min(MOST_GAPS, 2 + Math.floor(values.length / VALUES_PER_GAP));
  return gaps
    .sort((a, b) => b.width - a.width)
    .slice(0, most)
    .map(({ at }) => at);
}

/** Spreads a bin of one row over the nearer half of the gap to its neighbour, so that the row's value is not repeated. */
function blurred([value, , count]: Bin, neighbour: Bin, step: number): Bin {
  const half = (value > neighbour[1] ? neighbour[1] : neighbour[0]) / 2 - value / 2;
  const edge = value + (step > 0 ? step * Math.trunc(half / step) : half);
  return [Math.min(value, edge), Math.max(value, edge), count, 1, neighbour[4]];
}

/** Like `fitBins`, but no bin spans a wide gap, so that outliers are generated as often as they occur. */
export function fitBinsAroundGaps(
  all: Counted,
  masses: Counted,
  isShared: (value: number) => boolean,
): ReturnType<typeof fitBins> {
  const values = withoutAbsurd(all);
  const gaps = new Set(findGaps(values));
  const { bins, step } = fitBins(values, masses, isShared, gaps);
  const last = bins.length - 1;
  if (gaps.has(1) && bins[0][2] === 1) bins[0] = blurred(bins[0], bins[1], step);
  if (gaps.has(values.length - 1) && bins[last][2] === 1) bins[last] = blurred(bins[last], bins[last - 1], step);
  // The rows of the values that are left out count as the nearest ones.
  for (const [value] of all) {
    if (value < bins[0][0]) bins[0][2]++;
    if (value > bins[last][1]) bins[last][2]++;
  }
  return { bins, step };
}
