/**
 * Clusters the levels of a large category into groups whose rows resemble each other. A network cannot learn 10,000
 * levels one by one, but it can learn a hundred groups, and they then carry the dependence on other columns.
 */
import { countCodes, mean, pushTo, sum } from "../base/arrays.js";
import { normalScore } from "../base/normal.js";
import { Random } from "../base/random.js";
import type { Cell } from "../table/column.js";
import type { Encoded } from "./codec.js";

/** Other columns are projected to this many numbers. */
const DIMENSIONS = 24;
const POWER_ITERATIONS = 8;
/** A level that fills this share of the rows is a group of its own. */
const HEAVY_SHARE = 1 / 100;
const MOST_KINDS = 100;

interface LevelStatistics {
  /** Each row's level. */
  readonly levelOf: Uint32Array;
  /** Rows at each level. Levels are numbered from the commonest. */
  readonly counts: readonly number[];
  /** For each column that the category determines, its cell at each level. */
  readonly dependents: readonly (readonly Cell[])[];
  readonly isNull: readonly boolean[];
}

/** Each level's mean row, under a fixed random projection. */
function profiles({ levelOf, counts }: LevelStatistics, others: readonly Encoded[]): Float32Array[] {
  const sums = counts.map(() => new Float32Array(DIMENSIONS));
  for (const [position, part] of others.entries()) {
    const directions: Float32Array[] = [];
    for (let row = 0; row < levelOf.length; row++) {
      const code = part.kind === "code" ? part.codes[row] : 0;
      directions[code] ??= new Random("profile", position, code).fillNormal(new Float32Array(DIMENSIONS));
      const direction = directions[code];
      const weight = part.kind === "rank" ? normalScore((part.low[row] + part.high[row]) / 2) : 1;
      const profile = sums[levelOf[row]];
      for (let i = 0; i < DIMENSIONS; i++) profile[i] += weight * direction[i];
    }
  }
  const rows = countCodes(levelOf, counts.length);
  return sums.map((profile, level) => profile.map((value) => value / rows[level]));
}

function dot(a: Float32Array, b: Float32Array): number {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[i];
  return total;
}

/** Sorts levels along the first principal component of their mean rows, found by power iteration. */
function alongMainAxis(levels: readonly number[], points: readonly Float32Array[]): number[] {
  const centre = new Float32Array(DIMENSIONS).map((_, i) => mean(levels.map((level) => points[level][i])));
  let axis = new Random("axis").fillNormal(new Float32Array(DIMENSIONS));
  for (let round = 0; round < POWER_ITERATIONS; round++) {
    const next = new Float32Array(DIMENSIONS);
    const middle = dot(centre, axis);
    for (const level of levels) {
      const along = dot(points[level], axis) - middle;
      for (let i = 0; i < DIMENSIONS; i++) next[i] += along * (points[level][i] - centre[i]);
    }
    const length = Math.hypot(...next) || 1;
    axis = next.map((value) => value / length);
  }
  const places = new Map(levels.map((level) => [level, dot(points[level], axis)]));
  return levels.toSorted((a, b) => (places.get(a) ?? 0) - (places.get(b) ?? 0));
}

/** Halves a set of levels again and again, into groups of nearly equal size. */
function divide(levels: readonly number[], groups: number, points: readonly Float32Array[]): number[][] {
  // Within a group the commonest level comes first, so that all groups have much the same shares of members.
  if (groups <= 1) return [levels.toSorted((a, b) => a - b)];
  const sorted = alongMainAxis(levels, points);
  const left = Math.floor(groups / 2);
  const cut = Math.round((levels.length * left) / groups);
  return [...divide(sorted.slice(0, cut), left, points), ...divide(sorted.slice(cut), groups - left, points)];
}

/** About √K groups of about √K levels. `others` are the parts of the table's other columns. */
export function groupLevels(statistics: LevelStatistics, others: readonly Encoded[]): number[][] {
  const { counts, dependents, isNull } = statistics;
  const rows = sum(counts);
  // Levels that differ in being null or in a determined column, such as cities of two countries, go into different
  // groups, as long as that gives at most `MOST_KINDS` kinds.
  let kinds = isNull.map(String);
  for (const cells of dependents.toSorted((a, b) => new Set(a).size - new Set(b).size)) {
    const finer = kinds.map((kind, level) => kind + JSON.stringify([cells[level]]));
    if (new Set(finer).size <= MOST_KINDS) kinds = finer;
  }
  const blocks = new Map<string, number[]>();
  for (const [level, count] of counts.entries())
    pushTo(blocks, count >= HEAVY_SHARE * rows ? `${level}` : kinds[level], level);
  const points = profiles(statistics, others);
  const size = Math.ceil(Math.sqrt(counts.length));
  return [...blocks.values()].flatMap((levels) => divide(levels, Math.ceil(levels.length / size), points));
}
