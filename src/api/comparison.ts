/** The result of `oversample --compare`, and the verdict that follows from it. */

import { mean } from "../base/arrays.js";
import type { LearnerName } from "../evaluate/evaluation.js";
import type { ClassScores } from "../ml/scores.js";
import { foldInterval, type MeanInterval } from "../ml/statistics.js";
import type { TunedClassifier, TunedScores } from "../ml/tuning.js";

export const METHOD_TITLES = {
  none: "no oversampling",
  weights: "class weights",
  duplication: "random duplication",
  smote: "SMOTE-NC",
  relddpm: "relddpm",
} as const;

const CLASSIFIER_TITLES: Readonly<Record<TunedClassifier, string>> = {
  boosting: "boosted trees",
  linear: "logistic regression",
};

/** The ways to add rows. */
export type Method = Exclude<keyof typeof METHOD_TITLES, "weights">;

/** The scores of the RelDDPM paper's seven classifiers, which are not tuned and predict the likeliest class. */
export interface MethodScores extends ClassScores {
  method: Method;
  /** The method in words for people. */
  title: string;
  /** The standard deviation of `f1` over the folds. */
  spread: number;
  /** Each classifier's F1. */
  learners: Record<LearnerName, number>;
}

export interface Contender {
  classifier: TunedClassifier;
  /** Class weights take the place of duplication, which does the same at random. */
  method: Exclude<keyof typeof METHOD_TITLES, "duplication">;
}

type Measure = "prAuc" | "f1";

export interface ContenderScores extends Contender, TunedScores {
  /** The classifier and the method in words for people. */
  title: string;
  /** The same classifier's scores with relddpm, minus these. Absent for relddpm itself. */
  gains?: Record<Measure, MeanInterval>;
}

/** The best score with relddpm, minus the best without it. */
interface BestGain extends MeanInterval {
  classifier: TunedClassifier;
  rival: Contender;
}

export interface Comparison {
  /** The rows that train, tune and score in a fold, on average. */
  trainingRows: number;
  tuningRows: number;
  heldOutRows: number;
  /** The number of folds. */
  repeats: number;
  /** The share of the smallest class, which a calibrated classifier's `meanProbability` equals. */
  rareShare: number;
  /** Scores of tuned classifiers on the held-out rows, as means over the folds. */
  tuned: ContenderScores[];
  gains: Record<Measure, BestGain>;
  /** `gain` or `loss` if an interval of `gains` lies on that side of 0, and neither lies on the other. */
  verdict: "gain" | "none" | "loss";
  /** The answer in plain words. */
  summary: string;
  /** Scores of untuned classifiers on the held-out rows, as means over the classifiers and the folds. */
  methods: MethodScores[];
  /** The one of `methods` with the highest F1. */
  best: Method;
}

export interface ContenderFolds extends Contender {
  readonly folds: readonly TunedScores[];
}

const titleOf = ({ classifier, method }: Contender): string =>
  `${CLASSIFIER_TITLES[classifier]}, ${METHOD_TITLES[method]}`;

const signed = (value: number): string => `${value < 0 ? "-" : "+"}${Math.abs(value).toFixed(3)}`;

export function describeGain({ mean, low, high }: MeanInterval): string {
  return `${signed(mean)} (${signed(low)} to ${signed(high)})`;
}

const VERDICTS: Readonly<Record<Comparison["verdict"], string>> = {
  gain: "Oversampling helps here.",
  none: "No real gain: oversampling is not clearly better than a tuned classifier without it.",
  loss: "Oversampling does harm here: tune a classifier without it.",
};

/** `heldOutRatio` is a fold's held-out rows over its training rows. */
export function judgeContenders(
  all: readonly ContenderFolds[],
  heldOutRatio: number,
): Pick<Comparison, "tuned" | "gains" | "verdict" | "summary"> {
  const average = ({ folds }: ContenderFolds, read: (scores: TunedScores) => number): number => mean(folds.map(read));
  const gainOf = (own: ContenderFolds, rival: ContenderFolds, measure: Measure): MeanInterval =>
    foldInterval(
      own.folds.map((scores, fold) => scores[measure] - rival.folds[fold][measure]),
      heldOutRatio,
    );
  const [ours, rivals] = [true, false].map((isOurs) => all.filter(({ method }) => (method === "relddpm") === isOurs));

  const tuned = all.map((each): ContenderScores => {
    const [own] = ours.filter(({ classifier }) => classifier === each.classifier);
    return {
      classifier: each.classifier,
      method: each.method,
      title: titleOf(each),
      prAuc: average(each, ({ prAuc }) => prAuc),
      f1: average(each, ({ f1 }) => f1),
      calibrationError: average(each, ({ calibrationError }) => calibrationError),
      meanProbability: average(each, ({ meanProbability }) => meanProbability),
      corrected: {
        calibrationError: average(each, ({ corrected }) => corrected.calibrationError),
        meanProbability: average(each, ({ corrected }) => corrected.meanProbability),
      },
      gains: own === each ? undefined : { prAuc: gainOf(own, each, "prAuc"), f1: gainOf(own, each, "f1") },
    };
  });

  const [prAuc, f1] = (["prAuc", "f1"] as const).map((measure): BestGain => {
    const score = (each: ContenderFolds): number => average(each, (scores) => scores[measure]);
    const [own, rival] = [ours, rivals].map((side) => side.reduce((a, b) => (score(b) > score(a) ? b : a)));
    const { classifier, method } = rival;
    return { ...gainOf(own, rival, measure), classifier: own.classifier, rival: { classifier, method } };
  });
  const [isAbove, isBelow] = [prAuc.low > 0 || f1.low > 0, prAuc.high < 0 || f1.high < 0];
  const verdict = isAbove === isBelow ? "none" : isAbove ? "gain" : "loss";
  const against = (gain: BestGain): string => `${describeGain(gain)} against ${titleOf(gain.rival)}`;
  const summary = `${VERDICTS[verdict]} At best, relddpm changes PR-AUC by ${against(prAuc)}; and F1 by ${against(f1)}.`;
  return { tuned, gains: { prAuc, f1 }, verdict, summary };
}
