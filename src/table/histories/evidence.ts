/** Signs that the rows of an entity belong together. Each compares them with rows that were grouped by chance. */

import { addCount, countCodes, indices, sum } from "../../base/arrays.js";
import { Random } from "../../base/random.js";
import { quote } from "../../base/text.js";
import { isNumeric } from "../quantity.js";
import type { TypedColumn } from "../typed.js";
import { exactEvidence } from "./exact.js";
import { type Entities, eachStep, gatherRows, isConstantWithin, type Sequences, sortByTime, timesOf } from "./rows.js";

/** So many exceptions must be expected by chance, for their absence to be a sign. */
const LEAST_EXPECTED = 15;
const LEAST_STEPS = 30;
/** A difference must be so many standard errors. */
const LEAST_SCORE = 4;
const MOST_LEVELS = 64;
/** Dependence is measured on the first histories, up to about this many rows. */
const EXAMINED_ROWS = 20_000;

/** The chance that two different rows have the same code. */
function chanceToAgree(codes: ArrayLike<number>, size: number): number {
  const pairs = sum(Float64Array.from(countCodes(codes, size), (count) => count * (count - 1)));
  return pairs / (codes.length * (codes.length - 1));
}

/** Whether a column is constant for each entity, though by chance it would not be. */
export function belongsToEntity(entities: Entities, column: TypedColumn): boolean {
  if (!isConstantWithin(entities, column)) return false;
  const repeats = entities.groupOf.length - entities.size;
  return repeats * (1 - chanceToAgree(column.codes, column.cells.length)) >= LEAST_EXPECTED;
}

/** Whether nearly all rows of an entity stand together in the table. */
export function areAdjacent({ groupOf, size }: Entities): boolean {
  const repeats = groupOf.length - size;
  const adjacent = groupOf.reduce((count, entity, row) => count + Number(entity === groupOf[row - 1]), 0);
  return adjacent >= 0.95 * repeats && repeats * (1 - chanceToAgree(groupOf, size)) >= LEAST_EXPECTED;
}

/** A column that may order histories, with all rows in that order. */
export interface Timeline {
  readonly column: TypedColumn;
  readonly times: Float64Array;
  readonly byTime: Uint32Array;
}

function gapsOf(sequences: Sequences, times: Float64Array): Float64Array {
  const gaps: number[] = [];
  eachStep(sequences, (before, row) => {
    if (times[row] >= times[before]) gaps.push(times[row] - times[before]);
  });
  return Float64Array.from(gaps).sort();
}

const quantileOf = (ascending: Float64Array, share: number): number => ascending[Math.floor(share * ascending.length)];
const tiesIn = (gaps: Float64Array): number => gaps.filter((gap) => gap === 0).length;

/** The ratio of the gaps' outer quartiles, which is about 5 for events at random times. */
const spreadOf = (gaps: Float64Array): number => quantileOf(gaps, 0.75) / quantileOf(gaps, 0.25);

/** As many groups of the same sizes, of rows that are picked at random. */
function regrouped(entities: Entities): Entities {
  return { ...entities, groupOf: new Random("histories").shuffle(entities.groupOf.slice()) };
}

/** The gaps within entities, and within as many groups of rows that are picked at random. */
function gapsBesideChance(entities: Entities, times: Float64Array, byTime = sortByTime(times)): Float64Array[] {
  return [entities, regrouped(entities)].map((each) => gapsOf(gatherRows(each, byTime), times));
}

const withoutTies = (gaps: Float64Array): Float64Array => gaps.subarray(tiesIn(gaps));
const areClose = ([real, chance]: Float64Array[]): boolean =>
  quantileOf(withoutTies(real), 0.5) <= 0.2 * quantileOf(withoutTies(chance), 0.5);

/**
 * How the times of an entity's rows differ from as many times that are picked at random. `origins` are dates of each
 * entity. Rows that are close only because they all follow such a date show no history.
 */
export function timingEvidence(
  entities: Entities,
  { times, byTime }: Timeline,
  origins: readonly Float64Array[] = [],
): string[] {
  const [real, chance] = gapsBesideChance(entities, times, byTime);
  if (real.length < LEAST_STEPS) return [];
  const [steps, chanceSteps] = [real, chance].map(withoutTies);
  const explains = (origin: Float64Array): boolean => {
    const gaps = gapsBesideChance(
      entities,
      times.map((time, row) => time - origin[entities.groupOf[row]]),
    );
    return gaps[0].length >= real.length / 2 && !areClose(gaps);
  };
  const signs: string[] = [];
  if (tiesIn(chance) >= LEAST_EXPECTED && tiesIn(real) <= 0.05 * tiesIn(chance))
    signs.push("an entity hardly ever has a time twice");
  if (steps.length < LEAST_STEPS) return signs;
  if (spreadOf(steps) <= 1.8 && spreadOf(steps) <= 0.6 * spreadOf(chanceSteps))
    signs.push("its rows come at regular steps");
  else if (areClose([real, chance]) && !origins.some(explains)) signs.push("its rows are close in time");
  return signs;
}

/** How badly each row of some sequences is predicted by the one before it: a total, and its variance. */
type Loss = (sequences: Sequences) => [total: number, variance: number];

/** The distance between ranks, which no outlier dominates. */
function rankLoss(column: TypedColumn): Loss {
  const values = timesOf(column).map((value) => (Number.isNaN(value) ? Number.MAX_VALUE : value));
  const ranks = new Map(Array.from(values.toSorted(), (value, rank) => [value, rank]));
  const rankOf = values.map((value) => ranks.get(value) as number);
  return (sequences) => {
    let [total, variance] = [0, 0];
    eachStep(sequences, (before, row) => {
      total += Math.abs(rankOf[row] - rankOf[before]);
      variance += (rankOf[row] - rankOf[before]) ** 2;
    });
    return [total, variance];
  };
}

/** The Gini impurity of a category, given the one before it. */
function transitionLoss({ cells, codes }: TypedColumn): Loss {
  return (sequences) => {
    const [pairs, totals] = [new Map<number, number>(), new Float64Array(cells.length)];
    eachStep(sequences, (before, row) => {
      addCount(pairs, codes[before] * cells.length + codes[row]);
      totals[codes[before]]++;
    });
    let total = 0;
    for (const [pair, count] of pairs) total += count * (1 - count / totals[Math.floor(pair / cells.length)]);
    return [total, total];
  };
}

function lossOf(column: TypedColumn): Loss | undefined {
  const { type } = column.schema;
  if (isNumeric(type)) return rankLoss(column);
  return (type === "category" || type === "boolean") && column.cells.length <= MOST_LEVELS
    ? transitionLoss(column)
    : undefined;
}

/**
 * Names the first column that the row before predicts better than another row of the entity does, and better than the
 * row of any entity that is just before it in time. Its loss must be at most the share `most` of theirs. Failing that,
 * names an exact tie between the two rows.
 */
export function serialEvidence(
  entities: Entities,
  { byTime, column: order }: Timeline,
  columns: readonly TypedColumn[],
  most: number,
): string[] {
  const all = gatherRows(entities, byTime);
  const starts = all.starts.filter((_, entity) => entity === 0 || all.starts[entity - 1] < EXAMINED_ROWS);
  const real = { rows: all.rows, starts };
  const shuffled = gatherRows(entities, new Random("histories").shuffle(indices(byTime.length)));
  const baselines = [shuffled.rows, byTime].map((rows) => ({ rows, starts }));
  const dependent = columns.find((column) => {
    const loss = lossOf(column);
    if (!loss) return false;
    const [own, ownVariance] = loss(real);
    return baselines.every((baseline) => {
      const [other, variance] = loss(baseline);
      return own <= most * other && other - own > LEAST_SCORE * Math.sqrt(variance + ownVariance);
    });
  });
  if (dependent) return [`${quote(dependent.name)} depends on the row before`];
  const chance = { rows: gatherRows(regrouped(entities), byTime).rows, starts };
  return exactEvidence({ real, chance }, order, columns, LEAST_EXPECTED);
}
