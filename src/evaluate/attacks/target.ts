/** What the attacks share: the records as points, whose they are, and a sample of people to attack. */

import { clamp, indices, mean, pushTo } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Grouping } from "../../constraints/grouping.js";
import { concatFrames, type Field, type Frame } from "../../ml/frame.js";
import { KdTree, MISMATCH, type Points } from "../../ml/kd-tree.js";
import { momentsOf, sortedPresent } from "../../ml/statistics.js";
import type { Sides } from "../sides.js";
import { type Arms, mapArms, type Successes } from "./risk.js";

/** The records of the three sides, and the person of each real and holdout record. */
export interface Records {
  readonly frames: Required<Sides<Frame>>;
  readonly people: Arms<Grouping>;
}

/** Some people's records, person by person. */
export interface Sample {
  readonly rows: Uint32Array;
  /** Where each person's records end. */
  readonly ends: Uint32Array;
}

/** A number counts as wholly different from another at this many standard deviations. */
const DEVIATIONS = 2;
/** In mismatches from 0: where numbers end, and where null lies. */
const FARTHEST = 1000;
const NULL = -2 * FARTHEST * MISMATCH;
/** So that the coordinates fit in 32 bits, levels this far apart share one. */
const MOST_LEVELS = 2 ** 14;
const MOST_ROWS_EACH = 16;
/** More people of the holdout would take time, and hardly narrow an interval. */
const MOST_HELD = 8000;

/**
 * Puts numbers on a scale that is linear near the median and logarithmic in the tails. Ranks would not do: a little
 * noise spreads a frequent value, such as 0, over all the ranks around it. Only the first `known` values set the scale.
 */
function scaled({ kind, values }: Field, known: number): Float64Array {
  if (kind === "category") return values.map((level) => level % MOST_LEVELS);
  const sorted = sortedPresent(values.subarray(0, known));
  const median = sorted[sorted.length >> 1] ?? 0;
  const unit = mean(sorted.map((value) => Math.abs(value / 2 - median / 2))) || 1;
  const squashed = values.map((value) => Math.asinh((value / 2 - median / 2) / unit));
  const spread = DEVIATIONS * momentsOf(squashed.subarray(0, known)).spread || 1;
  return squashed.map((value) => clamp(value / spread, -FARTHEST, FARTHEST));
}

/** Draws people, and up to `each` records of each, until there are `most` records. `first` is added to their rows. */
function drawPeople({ groupOf }: Grouping, first: number, each: number, most: number, random: Random): Sample {
  const rowsOf = new Map<number, number[]>();
  for (const row of random.shuffle(indices(groupOf.length))) pushTo(rowsOf, groupOf[row], first + row);
  const [rows, ends]: number[][] = [[], []];
  for (const own of random.shuffle([...rowsOf.values()])) {
    if (rows.length >= most || (first > 0 && ends.length >= MOST_HELD)) break;
    for (let i = 0; i < Math.min(each, own.length); i++) rows.push(own[i]);
    ends.push(rows.length);
  }
  return { rows: Uint32Array.from(rows), ends: Uint32Array.from(ends) };
}

/**
 * The points are the real records, then the holdout's, then the synthetic ones. Nothing here treats the real records
 * otherwise than the holdout's, so an attack does better on them only through the synthetic data.
 */
export class Target {
  readonly names: readonly string[];
  readonly points: Points;
  /** Each point's person. A synthetic record is one of its own. */
  readonly personOf: Int32Array;
  readonly syntheticRows: Uint32Array;
  readonly synthetic: KdTree;
  /** The real and the holdout records together. */
  readonly population: KdTree;
  readonly #people: Arms<Grouping>;

  constructor(
    { frames: { real, holdout, synthetic }, people }: Records,
    readonly random: Random,
  ) {
    const { fields, rows } = concatFrames([real, holdout, synthetic]);
    const [known, width] = [real.rows + holdout.rows, fields.length];
    const coordinates = new Int32Array(rows * width);
    for (const [position, field] of fields.entries()) {
      const values = scaled(field, known);
      for (let row = 0; row < rows; row++)
        coordinates[row * width + position] = Number.isNaN(values[row]) ? NULL : Math.round(values[row] * MISMATCH);
    }
    this.names = fields.map(({ name }) => name);
    this.points = { coordinates, width };
    this.#people = people;
    this.personOf = new Int32Array(rows).map((_, row) => -1 - row);
    this.personOf.set(people.real.groupOf);
    this.personOf.set(
      people.holdout.groupOf.map((person) => people.real.size + person),
      real.rows,
    );
    this.syntheticRows = indices(rows).subarray(known);
    this.synthetic = new KdTree(this.points, this.syntheticRows, random);
    this.population = new KdTree(this.points, indices(known), random);
  }

  /** About `most` records of each arm. By default they are of as many people as can be, who are the independent units. */
  draw(most: number, each?: number): Arms<Sample> {
    const { real, holdout } = this.#people;
    const rowsEach = each ?? clamp(Math.floor(most / Math.max(real.size, holdout.size)), 1, MOST_ROWS_EACH);
    return mapArms(this.#people, (people, arm) =>
      drawPeople(people, arm === "real" ? 0 : real.groupOf.length, rowsEach, most, this.random),
    );
  }
}

/** One number for each person of a sample, from those of their records. */
export function byPerson({ ends }: Sample, values: Float64Array, combine: (own: Float64Array) => number): Float64Array {
  return Float64Array.from(ends, (end, person) => combine(values.subarray(ends[person - 1] ?? 0, end)));
}

/** Takes each record's success from 0 to 1. Every person weighs the same, however many records they have. */
export function successesOf(sample: Sample, successes: Float64Array): Successes {
  return { rate: mean(byPerson(sample, successes, mean)), people: sample.ends.length };
}
