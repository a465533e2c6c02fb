/** The contract of the learners that usefulness is measured with. */
import type { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import type { BinnedColumn } from "../../ml/tree.js";
import type { Field, Frame } from "../frame.js";

/** Rows without their label, as numbers and as bins. */
export interface Inputs extends Frame {
  readonly binned: readonly BinnedColumn[];
}

export interface Lesson {
  readonly training: Inputs;
  /** Of each training row, and never null: a class, or a number in standard scores. */
  readonly label: Field;
  /** The rows to predict. */
  readonly test: Inputs;
}

/** Returns a row of outputs for each test row: a share of belief for each class, or the one number. */
export type Learner = (lesson: Lesson, random: Random, run: Run) => Promise<Float64Array>;

export function outputsFor(label: Field): number {
  return label.kind === "number" ? 1 : label.levels;
}

/** The position of the largest value from `start` on, counted from there. The first wins a tie. */
export function largestOf(values: ArrayLike<number>, start: number, length: number): number {
  let best = 0;
  for (let k = 1; k < length; k++) if (values[start + k] > values[start + best]) best = k;
  return best;
}
