/** The interface of the classifiers and regressors. */
import type { Random, RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Field, Frame } from "./frame.js";
import type { BinnedColumn } from "./tree.js";

/** Rows without their label, as numbers and as bins. */
interface Inputs extends Frame {
  readonly binned: readonly BinnedColumn[];
}

interface LearningTask {
  readonly training: Inputs;
  /** Each training row's label, which is never null: a class, or a standardised number. */
  readonly label: Field;
  /** The rows to predict. */
  readonly test: Inputs;
}

/** Trains, and returns outputs for each test row: the probability of each class, or the one predicted number. */
export type Learner = (lesson: LearningTask, random: Random, run: Run) => Promise<Float64Array>;

export function outputsFor(label: Field): number {
  return label.kind === "number" ? 1 : label.levels;
}

/** The position of the largest value from `start` on, counted from there. The first wins a tie. */
export function argmax(values: ArrayLike<number>, start: number, length: number): number {
  let best = 0;
  for (let k = 1; k < length; k++) if (values[start + k] > values[start + best]) best = k;
  return best;
}

/** Names a training run's random streams and checkpoint entry (`key`), and its progress (`phase`). */
export interface TrainingContext {
  readonly key: RandomKey;
  readonly phase: string;
  readonly run: Run;
}
