/** The interface of the classifiers and regressors. */
import type { Random, RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { workersFor } from "../base/workers.js";
import { binnerFor } from "./binning.js";
import type { Field, Frame } from "./frame.js";
import type { BinnedColumn } from "./tree.js";

/** Rows without their label, as numbers and as bins. */
interface Inputs extends Frame {
  readonly binned: readonly BinnedColumn[];
}

export interface LearningTask {
  readonly training: Inputs;
  /** Each training row's label, which is never null: a class, or a standardised number. */
  readonly label: Field;
  /** The rows to predict. */
  readonly test: Inputs;
  /** Each training row's weight, with a mean of 1. Only boosting and the networks heed it, and only for classes. */
  readonly weights?: Float64Array;
}

/** The first field of both frames is the label. */
export function learningTask(examples: Frame, unseen: Frame): LearningTask {
  const frames = [examples, unseen].map(({ fields, rows }) => ({ fields: fields.slice(1), rows }));
  const bin = binnerFor(frames[0]);
  const [training, test] = frames.map((frame) => ({ ...frame, binned: bin(frame) }));
  return { training, label: examples.fields[0], test };
}

/** A learner of fewer cells is trained before a worker has started. */
const CELLS_WORTH_A_WORKER = 50_000;
const BYTES_PER_CELL = 40;

/** The workers for training so many learners, each on about these rows. */
export function workersToLearn({ rows, fields }: Frame, learners: number, run: Run): number {
  const cells = rows * fields.length;
  return cells < CELLS_WORTH_A_WORKER || run.device !== "cpu" ? 0 : workersFor(run, learners, BYTES_PER_CELL * cells);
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
