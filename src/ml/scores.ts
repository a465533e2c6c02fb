/** Metrics of classification and regression. */
import { indices, mean } from "../base/arrays.js";
import { countLevels, type Field } from "./frame.js";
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

/** Each row's probability of one class. */
export function probabilitiesOf({ values, levels }: Field, outputs: Float64Array, level: number): Float64Array {
  return values.map((_, row) => outputs[row * levels + level]);
}

/** The score of the second of two classes, or its mean over the classes that occur. */
function meanOverClasses(label: Field, score: (level: number) => number): number {
  const counts = countLevels(label).subarray(0, -1);
  return label.levels === 2 ? score(1) : mean([...counts.keys()].filter((level) => counts[level] > 0).map(score));
}

/** With two classes, the scores of the second. With more, the macro average over those that occur or are predicted. */
export function classScores(label: Field, outputs: Float64Array): ClassScores {
  const { values: truth, levels } = label;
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
  const aucOf = (level: number): number =>
    areaUnderCurve(probabilitiesOf(label, outputs, level), (row) => truth[row] === level);
  return {
    f1: meanRatio((level) => (predicted[level] + actual[level]) / 2),
    precision: meanRatio((level) => predicted[level]),
    recall: meanRatio((level) => actual[level]),
    auc: meanOverClasses(label, aucOf),
  };
}

/** For each distinct probability of a class, from the highest: the scores of predicting the class from there up. */
export function precisionCurve(
  label: Field,
  outputs: Float64Array,
  level: number,
): { threshold: number; precision: number; recall: number }[] {
  const chances = probabilitiesOf(label, outputs, level);
  const order = indices(chances.length).sort((a, b) => chances[b] - chances[a]);
  const members = countLevels(label)[level];
  const curve = [];
  let hits = 0;
  for (const [i, row] of order.entries()) {
    if (label.values[row] === level) hits++;
    if (chances[order[i + 1]] === chances[row]) continue;
    curve.push({ threshold: chances[row], precision: hits / (i + 1), recall: hits / members || 0 });
  }
  return curve;
}

/** The area under the precision-recall curve, without interpolation. */
export function meanAveragePrecision(label: Field, outputs: Float64Array): number {
  return meanOverClasses(label, (level) =>
    precisionCurve(label, outputs, level).reduce(
      (area, { precision, recall }, i, curve) => area + precision * (recall - (curve[i - 1]?.recall ?? 0)),
      0,
    ),
  );
}

const CALIBRATION_BINS = 10;

/** The mean gap between a class's probability and its frequency, in bins of equal width (Naeini and others, 2015). */
export function calibrationError(label: Field, outputs: Float64Array): number {
  return meanOverClasses(label, (level) => {
    const gaps = new Float64Array(CALIBRATION_BINS);
    for (const [row, chance] of probabilitiesOf(label, outputs, level).entries()) {
      const bin = Math.min(CALIBRATION_BINS - 1, Math.floor(chance * CALIBRATION_BINS));
      gaps[bin] += chance - Number(label.values[row] === level);
    }
    return gaps.reduce((total, gap) => total + Math.abs(gap), 0) / label.values.length;
  });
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
