/** Classifiers as a careful user trains them: their regularisation and decision thresholds are tuned on rows apart. */

import { indices, mean, sum } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Service } from "../base/workers.js";
import { boostTrees } from "./boosting.js";
import { concatFrames, countLevels, type Field, type Frame } from "./frame.js";
import { type LearningTask, learningTask } from "./learner.js";
import { linearModel } from "./networks.js";
import { calibrationError, classScores, meanAveragePrecision, precisionCurve, probabilitiesOf } from "./scores.js";
import { addPredictions } from "./tree.js";

const BOOSTING = { rate: 0.1, leaves: 8, leafWeight: 1 };
const ROUNDS = [25, 50, 100, 200];
const PENALTIES = [1, 30, 1000];
const LINEAR_STEPS = 150;

/** Multiplies the probabilities of each class by its factor, and rescales each row's to add up to 1. */
function reweigh(outputs: Float64Array, factors: ArrayLike<number>): Float64Array {
  const levels = factors.length;
  const scaled = outputs.map((chance, i) => chance * factors[i % levels]);
  for (let first = 0; first < scaled.length; first += levels) {
    const total = sum(scaled.subarray(first, first + levels));
    for (let level = 0; level < levels; level++) scaled[first + level] /= total;
  }
  return scaled;
}

/** With more than two classes, each has its own trees against the rest. */
async function boostedOutputs({ training, label, test, weights }: LearningTask, run: Run): Promise<Float64Array[]> {
  const { levels, values } = label;
  const stages = ROUNDS.map(() => new Float64Array(test.rows * levels));
  for (let level = levels === 2 ? 1 : 0; level < levels; level++) {
    const isMember = Uint8Array.from(values, (value) => Number(value === level));
    const settings = { ...BOOSTING, rounds: Math.max(...ROUNDS), weights };
    const trees = await boostTrees(training.binned, isMember, settings, run);
    const share = weights ? sum(weights.filter((_, row) => isMember[row])) / sum(weights) : mean(isMember);
    const logOdds = new Float64Array(test.rows).fill(Math.log(share / (1 - share)));
    for (const [i, outputs] of stages.entries()) {
      for (const tree of trees.slice(ROUNDS[i - 1] ?? 0, ROUNDS[i]))
        addPredictions(tree, test.binned, BOOSTING.rate, logOdds);
      for (let row = 0; row < test.rows; row++) {
        outputs[row * levels + level] = 1 / (1 + Math.exp(-logOdds[row]));
        if (levels === 2) outputs[row * levels] = 1 / (1 + Math.exp(logOdds[row]));
      }
    }
  }
  return stages.map((outputs) => reweigh(outputs, new Float64Array(levels).fill(1)));
}

/** Each gives the probabilities of the test rows for every setting that is tried. */
const CANDIDATES = {
  boosting: (task: LearningTask, _: RandomKey, run: Run) => boostedOutputs(task, run),
  async linear(task: LearningTask, key: RandomKey, run: Run) {
    const all: Float64Array[] = [];
    for (const penalty of PENALTIES) all.push(await linearModel(penalty, LINEAR_STEPS)(task, new Random(...key), run));
    return all;
  },
};

export type TunedClassifier = keyof typeof CANDIDATES;
export const TUNED_CLASSIFIERS = Object.keys(CANDIDATES) as TunedClassifier[];

/** The threshold on a class's probability that gives it the highest F1, midway between two rows. */
function bestCut(truth: Field, outputs: Float64Array, level: number): number {
  const curve = precisionCurve(truth, outputs, level);
  const f1 = ({ precision, recall }: (typeof curve)[number]): number =>
    (precision * recall) / (precision + recall) || 0;
  const best = curve.reduce((at, point, i) => (f1(point) > f1(curve[at]) ? i : at), 0);
  return f1(curve[best]) === 0 ? 1 : (curve[best].threshold + (curve[best + 1]?.threshold ?? 0)) / 2;
}

interface Calibration {
  /** The expected calibration error: how far the probabilities are from the frequencies, on average. */
  calibrationError: number;
  /** The mean probability that is given to the smallest class. */
  meanProbability: number;
}

/** Of the smaller of two classes, or the mean over more classes. */
export interface TunedScores extends Calibration {
  /** The area under the precision-recall curve, as average precision. */
  prAuc: number;
  /** At the tuned threshold. */
  f1: number;
  /** After the probabilities are corrected from the class shares of training to the real ones. */
  corrected: Calibration;
}

/** In each frame the first field is the class, coded with the largest first. */
interface TuningTask {
  /** The real rows of `training`. */
  readonly real: Frame;
  readonly training: Frame;
  /** Whether rows are weighted so that all classes weigh the same. */
  readonly isBalanced: boolean;
  readonly tuning: Frame;
  readonly heldOut: Frame;
}

/** Trains on `training`, chooses the setting by PR-AUC and the thresholds by F1 on `tuning`, and scores `heldOut`. */
export async function scoreTuned(
  classifier: TunedClassifier,
  { real, training, isBalanced, tuning, heldOut }: TuningTask,
  key: RandomKey,
  run: Run,
): Promise<TunedScores> {
  const [label, known, truth] = [training, tuning, heldOut].map(({ fields }) => fields[0]);
  const { levels } = label;
  const [realCounts, counts] = [real.fields[0], label].map(countLevels);
  const weightOf = (level: number): number => (isBalanced ? training.rows / levels / counts[level] : 1);
  const task = { ...learningTask(training, concatFrames([tuning, heldOut])), weights: label.values.map(weightOf) };

  const candidates = (await CANDIDATES[classifier](task, key, run)).map((all) => {
    const tuned = all.subarray(0, tuning.rows * levels);
    return { tuned, outputs: all.subarray(tuned.length), score: meanAveragePrecision(known, tuned) };
  });
  const { tuned, outputs } = candidates.reduce((a, b) => (b.score > a.score ? b : a));
  const cuts = Array.from(indices(levels), (level) => bestCut(known, tuned, level));
  if (levels === 2) cuts[0] = 1 - cuts[1];
  // The class that exceeds its threshold by the largest factor is predicted.
  const margins = outputs.map((chance, i) => chance / Math.max(cuts[i % levels], Number.EPSILON));

  const calibration = (chances: Float64Array): Calibration => ({
    calibrationError: calibrationError(truth, chances),
    meanProbability: mean(probabilitiesOf(truth, chances, levels - 1)),
  });
  const factors = Array.from(indices(levels), (level) => realCounts[level] / (counts[level] * weightOf(level)));
  return {
    prAuc: meanAveragePrecision(truth, outputs),
    f1: classScores(truth, margins).f1,
    ...calibration(outputs),
    corrected: calibration(reweigh(outputs, factors)),
  };
}

/** Runs here or on a worker. */
export function serveTuning(
  key: RandomKey,
  run: Run,
): Service<TuningTask & { classifier: TunedClassifier }, TunedScores> {
  return { call: (task) => scoreTuned(task.classifier, task, key, run) };
}

export const TUNER = { module: import.meta.url, open: serveTuning };
