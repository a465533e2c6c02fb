/**
 * Attribute inference. The attacker knows all cells of a record but one, and takes that one from the synthetic record
 * that is nearest in the others.
 */

import { indices, mean } from "../../base/arrays.js";
import type { Run } from "../../base/run.js";
import { MISMATCH } from "../../ml/kd-tree.js";
import type { Successes } from "./risk.js";
import { type Sample, successesOf, type Target } from "./target.js";

/** The columns that are guessed for each record. They take turns. */
const GUESSES = 3;
/** A guess of a number is right within a tenth of a standard deviation. Levels are a whole mismatch apart. */
const TOLERANCE = MISMATCH / 20;

export interface Guesses {
  readonly all: Successes;
  readonly byColumn: readonly Successes[];
}

export async function inferCells(target: Target, sample: Sample, run: Run): Promise<Guesses> {
  const { coordinates, width } = target.points;
  const each = Math.min(GUESSES, width);
  const guesses = indices(sample.rows.length * each);
  const queries = guesses.map((guess) => sample.rows[Math.floor(guess / each)]);
  const hidden = guesses.map((guess) => guess % width);
  const { found } = await target.synthetic.search(queries, 1, run, { hidden });
  const right = Float64Array.from(queries, (row, i) =>
    Number(Math.abs(coordinates[row * width + hidden[i]] - coordinates[found[i] * width + hidden[i]]) <= TOLERANCE),
  );
  const byColumn = target.names.map((_, column): Successes => {
    const [own, people] = [[] as number[], new Set<number>()];
    for (let guess = column; guess < right.length; guess += width) {
      own.push(right[guess]);
      people.add(target.personOf[queries[guess]]);
    }
    return { rate: mean(own), people: people.size };
  });
  return { all: successesOf({ rows: queries, ends: sample.ends.map((end) => end * each) }, right), byColumn };
}
