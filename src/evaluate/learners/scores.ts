/** How good a learner's outputs are. */
import { mean, sum } from "../../base/arrays.js";
import type { ClassScores, RegressionScores } from "../evaluation.js";
import type { Field } from "../frame.js";
import { areaUnderCurve, momentsOf } from "../statistics.js";
import { largestOf } from "./learner.js";

/** Of two classes, the scores of the second. Of more, the means over those that occur or are predicted. */
export function classScores({ values: truth, levels }: Field, outputs: Float64Array): ClassScores {
  const [hits, claimed, actual] = [1, 2, 3].map(() => new Uint32Array(levels));
  for (let row = 0; row < truth.length; row++) {
    const guess = largestOf(outputs, row * levels, levels);
    claimed[guess]++;
    actual[truth[row]]++;
    if (guess === truth[row]) hits[guess]++;
  }
  const scored = levels === 2 ? [1] : [...hits.keys()].filter((level) => claimed[level] + actual[level] > 0);
  const meanRatio = (whole: (level: number) => number): number =>
    mean(scored.map((level) => hits[level] / whole(level) || 0));
  const areas = scored
    .filter((level) => levels === 2 || actual[level] > 0)
    .map((level) =>
      areaUnderCurve(
        truth.map((_, row) => outputs[row * levels + level]),
        (row) => truth[row] === level,
      ),
    );
  return {
    f1: meanRatio((level) => (claimed[level] + actual[level]) / 2),
    precision: meanRatio((level) => claimed[level]),
    recall: meanRatio((level) => actual[level]),
    auc: mean(areas),
  };
}

/** `unit` is what 1 in the truth and the outputs stands for. */
export function regressionScores({ values: truth }: Field, outputs: Float64Array, unit = 1): RegressionScores {
  const misses = truth.map((value, row) => Math.abs(value - outputs[row]));
  const squared = sum(misses.map((miss) => miss * miss)) / truth.length;
  const variance = momentsOf(truth).spread ** 2;
  return { rmse: unit * Math.sqrt(squared), mae: unit * mean(misses), r2: variance > 0 ? 1 - squared / variance : 0 };
}

/** The mean of each score. */
export function meanScores<Scores extends object>(all: readonly Scores[]): Scores {
  const names = Object.keys(all[0]) as (keyof Scores)[];
  return Object.fromEntries(names.map((name) => [name, mean(all.map((scores) => Number(scores[name])))])) as Scores;
}
