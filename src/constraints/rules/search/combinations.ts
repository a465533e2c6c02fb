/**
 * Finding the combinations that never occur: columns that are null together, a null that a category decides, and
 * pairs of categories. Each is a set of empty cells in the contingency table of two variables.
 */

import { getOrInsert, indices, pushTo, sum } from "../../../base/arrays.js";
import { FEW_VALUES } from "../../../codec/quantity.js";
import { isNumeric } from "../../../table/quantity.js";
import { isSignificant, leastEvidence, NEAR_SHARE } from "../../evidence.js";
import { marginsOf } from "../../grouping.js";
import { amongSql, asLevels, asPresence, type Variable } from "./levels.js";
import type { Candidate, Finder, Measure, NamedColumn, Search } from "./search.js";
import { findSums } from "./sums.js";

const MOST_LEVELS = 100;
const PAIR_COST = 4;
const LONGEST_TEXT = 10_000;
/** A fact names no level with fewer rows or people, since that would tell of single ones. */
const FEWEST_HOLDERS = 5;
/** A cell with no more rows than this is rare. Without rare cells, an empty one needs only `LEAST_EXPECTED` rows. */
const RARE = 2;
const LEAST_EXPECTED = 3;
/** The greatest share of new rows that may be expected in the empty cells, by the estimate of Good and Turing. */
const UNSEEN_SHARE = 1e-4;
/** The cells of a near fact hold at most this share of the rows that chance would give them. */
const DEPLETED = 0.05;

/** Pairs of levels of `a` and `b` that (nearly) never occur. */
interface Zeros extends Omit<Candidate, "spellings"> {
  readonly a: Variable;
  readonly b: Variable;
  /** For each level of `a`, the levels of `b` that it excludes. */
  readonly excluded: readonly (readonly number[])[];
  /** Where `a` decides if `b` is null: whether the levels with a null, and those with a value, may be named. */
  readonly isCommon?: readonly [boolean, boolean];
}

/** Minus the logarithm of the probability that `some` of `rows` rows miss all of `others` (Fisher's exact test). */
function surpriseOfNone(some: number, others: number, rows: number, enough: number): number {
  let surprise = 0;
  for (let i = 0; i < Math.min(some, others) && surprise < enough; i++)
    surprise += Math.log((rows - i) / Math.max(1, rows - Math.max(some, others) - i));
  return surprise;
}

/** Fills a contingency table of so many columns. It runs for every pair of variables, and is much quicker on its own. */
function countPairs(first: Int32Array, second: Int32Array, width: number, counts: Float64Array): Float64Array {
  for (let row = 0; row < first.length; row++) {
    const line = first[row];
    const column = second[row];
    if ((line | column) >= 0) counts[line * width + column]++;
  }
  return counts;
}

/** The empty cells that are a fact, and the nearly empty ones that are a near fact. */
function findZeros(a: Variable, b: Variable, pairCount: number): Zeros[] {
  const counts = countPairs(a.codes, b.codes, b.size, new Float64Array(a.size * b.size));
  // Most tables have no cell that is nearly empty.
  if (counts.every((count) => count > NEAR_SHARE * a.codes.length)) return [];
  const [lines, columns] = marginsOf(counts, b.size);
  const rows = sum(lines);
  const marginsAt = (cell: number): [number, number] => [lines[Math.floor(cell / b.size)], columns[cell % b.size]];
  const expected = counts.map((_, cell) => (lines[Math.floor(cell / b.size)] * columns[cell % b.size]) / rows);
  if (counts.every((count, cell) => count > DEPLETED * expected[cell])) return [];
  const mayName = ({ people }: Variable, margins: ArrayLike<number>, level: number): boolean =>
    Math.min(margins[level], people?.[level] ?? FEWEST_HOLDERS) >= FEWEST_HOLDERS;
  const cells = indices(counts.length).filter(
    (cell) => mayName(a, lines, Math.floor(cell / b.size)) && mayName(b, columns, cell % b.size),
  );
  const candidates = pairCount * counts.length;
  const enough = leastEvidence(candidates);
  const zerosOf = (some: ArrayLike<number> & Iterable<number>): Zeros => {
    const excluded = Array.from(lines, (): number[] => []);
    for (const cell of some) excluded[Math.floor(cell / b.size)].push(cell % b.size);
    const [byChance, brokenBy] = [expected, counts].map((values) => sum(Array.from(some, (cell) => values[cell])));
    return { a, b, excluded, rows, byChance, ...(brokenBy > 0 && { brokenBy }) };
  };
  const together = leastEvidence(pairCount) + cells.length * Math.LN2;

  // If every level says whether `b` is null, each is part of one fact, however few rows it has.
  const split = zerosOf(indices(b.literals ? 0 : counts.length).filter((cell) => counts[cell] === 0));
  const isCommon = (state: number): boolean =>
    split.excluded.every(([own], at) => own !== state || mayName(a, lines, at));
  if (
    decidesNull(split) &&
    surpriseOfNone(columns[0], columns[1], rows, together) >= together &&
    (isCommon(0) || isCommon(1))
  )
    return [{ ...split, isCommon: [isCommon(1), isCommon(0)] }];

  // Where every pair that occurs is common, the empty cells are tested together, as one of all sets of cells.
  const empty = cells.filter((cell) => counts[cell] === 0 && expected[cell] >= LEAST_EXPECTED);
  const isDense = cells.every((cell) => counts[cell] === 0 || counts[cell] > RARE);
  // Pairs that one row has, where chance would give many, show that the missing ones may be merely rare.
  const singles = cells.filter((cell) => counts[cell] === 1 && expected[cell] >= enough / 2);
  const sure =
    isDense && sum(Array.from(empty, (cell) => expected[cell])) >= together
      ? empty
      : b.literals && singles.length > UNSEEN_SHARE * rows
        ? []
        : empty.filter((cell) => surpriseOfNone(...marginsAt(cell), rows, enough) >= enough);

  const isDepleted = (cell: number): boolean =>
    counts[cell] <= DEPLETED * expected[cell] &&
    isSignificant({ byChance: expected[cell], brokenBy: counts[cell] }, candidates);
  const near = zerosOf(cells.filter(isDepleted));
  return [
    ...(sure.length > 0 ? [zerosOf(sure)] : []),
    ...(near.brokenBy && near.brokenBy <= NEAR_SHARE * rows ? [near] : []),
  ];
}

/** Whether each level of `a` says if `b` is null. */
const decidesNull = ({ b, excluded }: Zeros): boolean => !b.literals && excluded.every(({ length }) => length === 1);

function zerosSql(zeros: Zeros): string {
  const { a, b, excluded, isCommon = [true, true] } = zeros;
  if (decidesNull(zeros)) {
    const levelsThatExclude = (level: number): number[] =>
      [...excluded.keys()].filter((at) => excluded[at][0] === level);
    const [filled, empty] = [levelsThatExclude(0), levelsThatExclude(1)];
    if (!a.literals) return `(${a.name} IS NULL) ${empty[0] === 0 ? "=" : "<>"} (${b.name} IS NULL)`;
    const [state, levels] = isCommon[1] && (!isCommon[0] || filled.length <= empty.length) ? [1, filled] : [0, empty];
    return `(${amongSql(b, [state])}) = (${amongSql(a, levels)})`;
  }
  const alike = new Map<string, number[]>();
  for (const [level, others] of excluded.entries()) if (others.length > 0) pushTo(alike, String(others), level);
  const clauses = [...alike.values()].map((levels) => `${amongSql(a, levels)} AND ${amongSql(b, excluded[levels[0]])}`);
  return `NOT (${clauses.join(" OR ")})`;
}

function candidateOf(zeros: Zeros): Candidate | undefined {
  const { a, b, excluded, isCommon, ...evidence } = zeros;
  const turned = Array.from({ length: b.size }, (_, level) =>
    [...excluded.keys()].filter((at) => excluded[at].includes(level)),
  );
  const texts = [zerosSql(zeros), ...(b.literals ? [zerosSql({ ...zeros, a: b, b: a, excluded: turned })] : [])];
  const sql = texts.reduce((first, second) => (second.length < first.length ? second : first));
  return sql.length <= LONGEST_TEXT ? { ...evidence, spellings: [sql] } : undefined;
}

/** Whether a column has a value, as a number for `findSums`. */
function asIndicator({ codes, name, ...subject }: Variable): Measure {
  const [values, share] = [Float64Array.from(codes), sum(codes) / codes.length];
  const numbers = { low: 0, high: 1, spread: Math.sqrt(share * (1 - share)), missing: 0, decimals: 0 };
  // A formula defines no column here, so the position is one that no column has.
  return {
    ...subject,
    ...numbers,
    position: -1 - subject.position,
    name: `(${name} IS NOT NULL)::INT`,
    kind: "boolean",
    values,
  };
}

/** The pairs of levels that some facts exclude. */
class Exclusions {
  readonly #tests = new Map<Variable, Map<Variable, (own: number, other: number) => boolean>>();

  add({ a, b, excluded }: Zeros): void {
    getOrInsert(this.#tests, a, () => new Map()).set(b, (x: number, y: number) => excluded[x].includes(y));
    getOrInsert(this.#tests, b, () => new Map()).set(a, (y: number, x: number) => excluded[x].includes(y));
  }

  /** Whether, for each of some pairs, a third variable has no level that could stand beside both. */
  imply({ a, b, excluded }: Zeros): boolean {
    return [...(this.#tests.get(a) ?? [])].some(([third, besideA]) => {
      const besideB = this.#tests.get(b)?.get(third);
      const isRuledOut = (x: number, y: number): boolean =>
        indices(third.size).every((level) => besideA(x, level) || besideB?.(y, level));
      return besideB && excluded.every((own, x) => own.every((y) => isRuledOut(x, y))) && !third.codes.includes(-1);
    });
  }
}

export function* findCombinations(search: Search, subjects: readonly NamedColumn[]): Finder {
  const [presences, categories] = [[] as Variable[], [] as Variable[]];
  for (const subject of subjects) {
    const { type } = subject.column.schema;
    const presence = asPresence(subject);
    const levels = type !== "number" && asLevels(subject, isNumeric(type) ? FEW_VALUES : MOST_LEVELS);
    if (presence) presences.push(presence);
    if (levels) categories.push(levels);
    yield undefined;
  }
  const pairCount = (presences.length + categories.length) ** 2 / 2;

  // The nulls that one fact decides take part in no other.
  const decided = new Set<Variable>();
  const partial: Zeros[] = [];
  function* weigh(a: Variable, b: Variable): Finder {
    for (const zeros of decided.has(a) || decided.has(b) ? [] : findZeros(a, b, pairCount)) {
      if (zeros.isCommon && zeros.rows === a.codes.length) {
        decided.add(b);
        yield candidateOf(zeros);
      } else partial.push(zeros);
    }
    yield undefined;
  }
  for (const presence of presences) {
    const near = search.around(categories, presence, 2 * search.reach(presences.length, PAIR_COST));
    for (const category of near.sort((a, b) => a.size - b.size)) yield* weigh(category, presence);
  }
  for (const [a, b] of search.pairs(presences, PAIR_COST)) yield* weigh(a, b);
  const open = presences.filter((presence) => !decided.has(presence));
  const indicators = new Map(open.map((presence) => [presence, asIndicator(presence)]));
  yield* findSums(search, [...indicators.values()]);
  for (const [a, b] of search.pairs(categories, PAIR_COST))
    if (!search.areLinked(a, b) && !(search.isDefined(a) && search.isDefined(b))) yield* weigh(a, b);

  const kept = new Exclusions();
  for (const zeros of partial.sort((x, y) => Math.round(y.byChance) - Math.round(x.byChance))) {
    const { a, b, brokenBy } = zeros;
    const [first, second] = [indicators.get(a), indicators.get(b)];
    const isImplied = decided.has(a) || decided.has(b) || (first && second && search.areLinked(first, second));
    const candidate = isImplied || kept.imply(zeros) ? undefined : candidateOf(zeros);
    if (candidate && !brokenBy) kept.add(zeros);
    yield candidate;
  }
}
