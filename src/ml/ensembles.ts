/** Learners made of trees. */

import { sum } from "../base/arrays.js";
import type { Field } from "./frame.js";
import { argmax, type Learner } from "./learner.js";
import { type BinnedColumn, growTree, predictRow, predictTrees, type Targets, type Tree } from "./tree.js";

function targetsOf(label: Field): Targets {
  const ones = (): Float64Array => new Float64Array(label.values.length).fill(1);
  return label.kind === "number"
    ? { outputs: 1, slots: new Uint32Array(label.values.length), values: label.values, weights: ones() }
    : { outputs: label.levels, slots: Uint32Array.from(label.values), values: ones(), weights: ones() };
}

export function decisionTree(depth: number): Learner {
  return async ({ training, label, test }, _, run) =>
    predictTrees([await growTree(training.binned, targetsOf(label), { depth }, run)], test.binned);
}

/** Breiman (2001). */
export function randomForest(size: number, depth: number): Learner {
  return async ({ training, label, test }, random, run) => {
    const trees: Tree[] = [];
    const targets = targetsOf(label);
    // As Breiman advises, only classification samples the features at each split.
    const limits = label.kind === "number" ? { depth } : { depth, random };
    while (trees.length < size) {
      targets.weights.fill(0);
      for (let draw = 0; draw < training.rows; draw++) targets.weights[random.below(training.rows)]++;
      trees.push(await growTree(training.binned, targets, limits, run));
    }
    return predictTrees(trees, test.binned, 1 / size);
  };
}

/** SAMME (Zhu and others, 2009) on stumps, for classes only. */
export function adaBoost(rounds: number): Learner {
  return async ({ training, label, test }, _, run) => {
    const targets = targetsOf(label);
    const { outputs, slots, weights } = targets;
    const votes = new Float64Array(test.rows * outputs);
    for (let round = 0; round < rounds; round++) {
      const stump = await growTree(training.binned, targets, { depth: 1 }, run);
      const vote = (columns: readonly BinnedColumn[], row: number): number =>
        argmax(predictRow(stump, columns, row), 0, outputs);
      const missed = weights.map((weight, row) => (vote(training.binned, row) === slots[row] ? 0 : weight));
      const total = sum(weights);
      const error = sum(missed) / total;
      const odds = ((outputs - 1) * (1 - error)) / error;
      const isLast = error === 0 || odds <= 1;
      const alpha = isLast ? Number(round === 0) : Math.log(odds);
      for (let row = 0; row < test.rows; row++) votes[row * outputs + vote(test.binned, row)] += alpha;
      if (isLast) break;
      for (let row = 0; row < weights.length; row++) weights[row] = (weights[row] + (odds - 1) * missed[row]) / total;
    }
    const allVotes = sum(votes.subarray(0, outputs));
    return votes.map((count) => count / allVotes);
  };
}
