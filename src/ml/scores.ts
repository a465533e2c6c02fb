/** Metrics of classification and regression. */
import { mean } from "../base/arrays.js";
import type { Field } from "./frame.js";
import { argmax } from "./learner.js";
import { areaUnderCurve, momentsOf } from "./statistics.js";

/** From 0 to 1: of the smaller of two classes, or the mean over more classes. */
export interface ClassScores {
  f1: number;
  precision: number;
  recall: number;
  auc: number;
}

export interface RegressionScores {
  /** The root of the mean squared error, and the mean absolute error, in the label's unit. */
  rmse: number;
  mae: number;
  /** The share of the label's variance that is explained: 1 at best, and 0 for always guessing the mean. */
  r2: number;
}

/** With two classes, the scores of the second. With more, the macro average over those that occur or are predicted. */
export function classScores({ values: truth, levels }: Field, outputs: Float64Array): ClassScores {
  const [hits, predicted, actual] = [1, 2, 3].map(() => new Uint32Array(levels));
  for (let row = 0; row < truth.length; row++) {
    const guess = argmax(outputs, row * levels, levels);
    predicted[guess]++;
    actual[truth[row]]++;
    if (guess === truth[row]) hits[guess]++;
  }
  const scored = levels === 2 ? [1] : [...hits.keys()].filter((level) => predicted[level] + actual[level] > 0);
  const meanRatio = (whole: (level: number) => number): number =>
    mean(scored.map((level) => hits[level] / whole(level) || 0));
  const aucOf = (level: number): number => {
    const chances = truth.map((_, row) => outputs[row * levels + level]);
    return areaUnderCurve(chances, (row) => truth[row] === level);
  };
  return {
    f1: meanRatio((level) => (predicted[level] + actual[level]) / 2),
    precision: meanRatio((level) => predicted[level]),
    recall: meanRatio((level) => actual[level]),
    auc: mean(scored.filter((level) => levels === 2 || actual[level] > 0).map(aucOf)),
  };
}

/** The errors are multiplied by `unit`, which undoes a standardisation of the label. */
export function regressionScores({ values: truth }: Field, outputs: Float64Array, unit = 1): RegressionScores {
  const errors = truth.map((value, row) => Math.abs(value - outputs[row]));
  const squared = mean(errors.map((error) => error * error));
  const variance = momentsOf(truth).spread ** 2;
  return { rmse: unit * Math.sqrt(squared), mae: unit * mean(errors), r2: variance > 0 ? 1 - squared / variance : 0 };
}

/** The mean of each score. */
export function meanScores<Scores extends object>(all: readonly Scores[]): Scores {
  const names = Object.keys(all[0]) as (keyof Scores)[];
  return Object.fromEntries(names.map((name) => [name, mean(all.map((scores) => Number(scores[name])))])) as Scores;
}
