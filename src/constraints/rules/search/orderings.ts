/** Finding the pairs of numbers or times that are in the same order in every row. */

import { getOrInsert } from "../../../base/arrays.js";
import { momentsOf } from "../../../ml/statistics.js";
import { mapCells } from "../../../table/column.js";
import { anyWord, wordsOf } from "../../../table/inference/column-name.js";
import { dayReader } from "../../../table/quantity.js";
import { isSignificant, leastEvidence, NEAR_SHARE } from "../../evidence.js";
import type { Candidate, Finder, Measure, Search } from "./search.js";
import { areComparable } from "./times.js";

/** Correlation alone often orders two numbers in a few rows, so they need this many that chance would break. */
const AMPLE = 30;
/** Two numbers have a like spread if their deviations are within this factor. */
const LIKE_SPREAD = 3;
/** A row comes close to its bound within this share of the value, and so many of the rows must. */
const CLOSE = 0.1;
const CLOSE_ROWS = 5;
const CLOSE_SHARE = 0.01;
/** An order that the names of two times announce was not searched for, and needs only so many rows that keep it. */
const EXPECTED_ROWS = 10;
/** The evidence is taken from at most this many rows. */
const RANKED_ROWS = 5000;

interface Ordering extends Candidate {
  readonly isSignificant: boolean;
}

/** Whether two ordered numbers seem to be in one unit. Minutes that stay below miles are not. */
function areAlike(below: Float64Array, above: Float64Array): boolean {
  const spreads = [below, above].map((values) => momentsOf(values).spread);
  if (Math.max(...spreads) <= LIKE_SPREAD * Math.min(...spreads)) return true;
  // Zero is the same in every unit, so it tells nothing.
  const close = below.filter((value, i) => above[i] - value < CLOSE * Math.abs(value)).length;
  return close >= Math.max(CLOSE_ROWS, CLOSE_SHARE * below.length);
}

/**
 * An exact permutation test. Each upper value, from the least, takes one of the lower values that are left, and
 * `surprise` is minus the logarithm of the probability that all of those fit. `share` is that of the pairs that do not.
 */
function chanceOfOrder(below: Float64Array, above: Float64Array): { share: number; surprise: number } {
  const [lows, highs, count] = [below.toSorted(), above.toSorted(), below.length];
  let [fitting, misfits, surprise] = [0, 0, 0];
  for (let i = 0; i < count; i++) {
    while (fitting < count && lows[fitting] <= highs[i]) fitting++;
    misfits += count - fitting;
    surprise += Math.log((count - i) / Math.max(1, fitting - i));
  }
  return { share: misfits / count ** 2, surprise };
}

const OPENING = anyWord(
  "created creation inserted start started starts begin began opened born birth dob first from since",
);
const CLOSING = anyWord(
  "updated modified changed edited deleted removed end ended ends finished completed closed last until to",
);

/** Whether two times are named as a first and a later one are, such as `created_at` and `updated_at`. */
function areNamedInOrder(low: Measure, high: Measure): boolean {
  const [first, second] = [low, high]
    .map(({ column }) => wordsOf(column.name))
    .map((words) => Number(CLOSING.test(words)) - Number(OPENING.test(words)));
  return low.kind !== "number" && first < second;
}

const DAYS = new WeakMap<Measure, Float64Array>();

/** A timestamp's days, which are read once however many dates it is compared with. */
function daysOf(measure: Measure): Float64Array {
  const days = DAYS.get(measure) ?? mapCells(measure.column, dayReader(measure.column.schema));
  DAYS.set(measure, days);
  return days;
}

function weighOrdering(search: Search, low: Measure, high: Measure, candidates: number): Ordering | undefined {
  // Against a date, a timestamp counts as its day.
  const [lows, highs] = [low, high].map((measure) =>
    measure.kind === "datetime" && low.kind !== high.kind ? daysOf(measure) : measure.values,
  );
  let [rows, brokenBy, hasTie] = [0, 0, false];
  for (const row of search.rows) {
    const gap = highs[row] - lows[row];
    if (Number.isNaN(gap)) continue;
    rows++;
    hasTie ||= gap === 0;
    if (gap < 0 && search.isHopeless(++brokenBy, rows)) return undefined;
  }
  if (rows === 0 || brokenBy > NEAR_SHARE * rows) return undefined;
  const ranked = search.rows.filter((row) => !Number.isNaN(lows[row] + highs[row])).subarray(0, RANKED_ROWS);
  const [below, above] = [lows, highs].map((values) => new Float64Array(ranked).map((row) => values[row]));
  const { share, surprise } = chanceOfOrder(below, above);
  const isExpected = rows >= EXPECTED_ROWS && areNamedInOrder(low, high);
  const evidence = { rows, byChance: share * rows, ...(brokenBy > 0 && { brokenBy }) };
  return {
    ...evidence,
    spellings: [`${low.name} ${hasTie ? "<=" : "<"} ${high.name}`],
    isSignificant:
      isSignificant(evidence, candidates) || (brokenBy === 0 && (surprise >= leastEvidence(candidates) || isExpected)),
    isDoubtful: low.kind === "number" && (evidence.byChance < AMPLE || !areAlike(below, above)),
  };
}

/**
 * A chain of orderings, found or `declared`, says nothing about its ends where a column between them is null. The
 * ends are then ordered by a fact of their own, which needs no other evidence. Any other implied ordering is left out.
 */
export function* findOrderings(
  search: Search,
  measures: readonly Measure[],
  declared: readonly (readonly [number, number])[],
): Finder {
  const candidates = measures.length ** 2;
  const holding = new Map<Measure, Map<Measure, Ordering>>();
  for (const [a, b] of search.pairs(measures)) {
    if (!areComparable(a, b) || (a.kind === "number" && search.areLinked(a, b))) continue;
    const both = [
      [a, b],
      [b, a],
    ].flatMap(([low, high]) => {
      const ordering = low.high > high.low && weighOrdering(search, low, high, candidates);
      return ordering ? { low, high, ordering } : [];
    });
    // Columns that are ordered both ways are equal, which a formula says.
    if (both.length === 1) getOrInsert(holding, both[0].low, () => new Map()).set(both[0].high, both[0].ordering);
    yield undefined;
  }
  const isDeclared = (low: Measure, high: Measure): boolean =>
    declared.some(([from, to]) => from === low.position && to === high.position);
  const keptAbove = new Map<Measure, Measure[]>();
  for (const [low, highs] of holding) {
    const isKept = ([high, { isSignificant, isDoubtful, brokenBy }]: [Measure, Ordering]): boolean =>
      (isSignificant && !isDoubtful && !brokenBy) || isDeclared(low, high);
    keptAbove.set(
      low,
      [...highs].filter(isKept).map(([high]) => high),
    );
  }
  for (const [low, highs] of holding) {
    const chained = new Set(keptAbove.get(low));
    for (const middle of chained) for (const high of keptAbove.get(middle) ?? []) chained.add(high);
    for (const [high, { isSignificant, ...ordering }] of highs) {
      if (!isSignificant && !chained.has(high)) continue;
      const isKept = chained.has(high) && !ordering.brokenBy;
      const impliesIt = (middle: Measure): boolean => {
        const [first, second] = [highs.get(middle), holding.get(middle)?.get(high)];
        if (!first || !second || first.brokenBy || second.brokenBy) return false;
        const isAsGood = isKept
          ? chained.has(middle) && keptAbove.get(middle)?.includes(high)
          : first.isSignificant && second.isSignificant;
        const isGap = (row: number): boolean =>
          Number.isNaN(middle.values[row]) && !Number.isNaN(low.values[row] + high.values[row]);
        return isAsGood === true && (middle.missing === 0 || !search.rows.some(isGap));
      };
      if (![...highs.keys()].some(impliesIt)) yield { ...ordering, isDoubtful: !isKept && ordering.isDoubtful };
    }
    yield undefined;
  }
}
