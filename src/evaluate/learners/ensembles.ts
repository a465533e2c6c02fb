/** Learners made of trees. */
import { sum } from "../../base/arrays.js";
import { addPredictions, type BinnedColumn, growTree, predictRow, type Targets } from "../../ml/tree.js";
import type { Field } from "../frame.js";
import { type Learner, largestOf, outputsFor } from "./learner.js";

function targetsOf(label: Field): Targets {
  const ones = (): Float64Array => new Float64Array(label.values.length).fill(1);
  return label.kind === "number"
    ? { outputs: 1, slots: new Uint32Array(label.values.length), values: label.values, weights: ones() }
    : { outputs: label.levels, slots: Uint32Array.from(label.values), values: ones(), weights: ones() };
}

export function decisionTree(depth: number): Learner {
  return async ({ training, label, test }, _, run) => {
    const scores = new Float64Array(test.rows * outputsFor(label));
    addPredictions(await growTree(training.binned, targetsOf(label), { depth }, run), test.binned, 1, scores);
    return scores;
  };
}

/** Breiman (2001). */
export function randomForest(trees: number, depth: number): Learner {
  return async ({ training, label, test }, random, run) => {
    const scores = new Float64Array(test.rows * outputsFor(label));
    const targets = targetsOf(label);
    // As he advises, only classification chooses among a few columns.
    const limits = label.kind === "number" ? { depth } : { depth, random };
    for (let i = 0; i < trees; i++) {
      targets.weights.fill(0);
      for (let draw = 0; draw < training.rows; draw++) targets.weights[random.below(training.rows)]++;
      addPredictions(await growTree(training.binned, targets, limits, run), test.binned, 1 / trees, scores);
    }
    return scores;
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
        largestOf(predictRow(stump, columns, row), 0, outputs);
      const missed = weights.map((weight, row) => (vote(training.binned, row) === slots[row] ? 0 : weight));
      const total = sum(weights);
      const error = sum(missed) / total;
      const odds = ((outputs - 1) * (1 - error)) / error;
      const isLast = error === 0 || odds <= 1;
      const say = isLast ? Number(round === 0) : Math.log(odds);
      for (let row = 0; row < test.rows; row++) votes[row * outputs + vote(test.binned, row)] += say;
      if (isLast) break;
      for (let row = 0; row < weights.length; row++) weights[row] = (weights[row] + (odds - 1) * missed[row]) / total;
    }
    const allVotes = sum(votes.subarray(0, outputs));
    return votes.map((count) => count / allVotes);
  };
}
