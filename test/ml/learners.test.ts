import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { binnerFor } from "../../src/ml/binning.js";
import { adaBoost, decisionTree, randomForest } from "../../src/ml/ensembles.js";
import { countLevels, type Field, type Frame } from "../../src/ml/frame.js";
import type { Learner } from "../../src/ml/learner.js";
import { linearModel, perceptron } from "../../src/ml/networks.js";
import { duplicateRows, smoteRows } from "../../src/ml/resampling.js";
import { classScores, regressionScores } from "../../src/ml/scores.js";
import { countOpenPrograms } from "../../src/tensor/program.js";
import { category, frameOf, numbers, run } from "../evaluate/support.js";
import { expectAllNear, times } from "../statistics.js";

function predict(learner: Learner, training: Frame, label: Field, test: Frame): Promise<Float64Array> {
  const bin = binnerFor(training);
  const lesson = { training: { ...training, binned: bin(training) }, label, test: { ...test, binned: bin(test) } };
  return learner(lesson, new Random("learner"), run);
}

/** A number, a category and noise; the label is a function of the first two. */
function task(key: string, rule: (x: number, level: number) => number): { inputs: Frame; truth: number[] } {
  const random = new Random(key);
  const [x, noise] = times(2, () => times(500, () => random.normal()));
  const levels = times(500, () => random.below(3));
  return {
    inputs: frameOf(numbers(x), category(levels), numbers(noise)),
    truth: x.map((value, row) => rule(value, levels[row])),
  };
}

const LEARNERS = Object.entries({
  tree: decisionTree(10),
  forest: randomForest(10, 10),
  linearModel: linearModel(1),
  perceptron,
});

test.each([...LEARNERS, ["adaBoost", adaBoost(50)] as const])("%s learns three classes", async (_, learner) => {
  const [seen, unseen] = ["seen", "unseen"].map((key) => task(key, (x, level) => (level === 1 ? 2 : Number(x > 0.3))));
  const scores = classScores(
    category(unseen.truth),
    await predict(learner, seen.inputs, category(seen.truth), unseen.inputs),
  );
  expect(scores.f1).toBeGreaterThan(0.92);
  expect(scores.auc).toBeGreaterThan(0.95);
  expect(countOpenPrograms()).toBe(0);
});

test.each(LEARNERS)("%s learns a number", async (_, learner) => {
  const [seen, unseen] = ["seen", "unseen"].map((key) => task(key, (x, level) => 0.7 * x + (level === 1 ? 1 : -0.5)));
  const outputs = await predict(learner, seen.inputs, numbers(seen.truth), unseen.inputs);
  expect(regressionScores(numbers(unseen.truth), outputs).r2).toBeGreaterThan(0.9);
});

test("logistic regression finds the true probabilities", async () => {
  const levels = times(4000, (row) => row % 2);
  const label = times(4000, (row) => Number(row % 20 < (row % 2 === 0 ? 4 : 14)));
  const outputs = await predict(linearModel(1), frameOf(category(levels)), category(label), frameOf(category([0, 1])));
  expectAllNear(outputs, [0.8, 0.2, 0.3, 0.7], 0.01);
});

test("a stump takes the best split, and sets null apart", async () => {
  const x = numbers([1, 2, 3, 4, Number.NaN, Number.NaN]);
  const unseen = frameOf(numbers([0, 3.4, 3.6, Number.NaN]));
  expectAllNear(await predict(decisionTree(1), frameOf(x), numbers([1, 2, 3, 20, 2, 2]), unseen), [2, 2, 20, 2], 1e-12);
  expectAllNear(await predict(decisionTree(1), frameOf(x), numbers([1, 1, 1, 1, 9, 9]), unseen), [1, 1, 1, 9], 1e-12);
});

test("two classes are scored by the second, and more by their mean", () => {
  const oneHot = (guesses: number[], levels: number) =>
    Float64Array.from(guesses.flatMap((guess) => times(levels, (k) => Number(k === guess))));
  const two = classScores(category([0, 0, 0, 1, 1]), oneHot([0, 1, 1, 1, 0], 2));
  expectAllNear([two.precision, two.recall, two.f1, two.auc], [1 / 3, 1 / 2, 0.4, 5 / 12], 1e-12);
  expect(classScores(category([0, 1, 2, 2]), oneHot([0, 2, 2, 2], 3)).f1).toBeCloseTo((1 + 0 + 0.8) / 3);
  expect(regressionScores(numbers([0, 4]), Float64Array.of(1, 3), 10)).toEqual({ rmse: 10, mae: 10, r2: 0.75 });
});

test("duplication repeats rows, and SMOTE-NC draws between neighbours of one class", async () => {
  // The small class has two distant clusters, each on a line and with a level of its own. The smallest has one row.
  const small = times(20, (i) => (i < 10 ? i : 1000 + i));
  const x = [...times(100, () => 500), ...small, -7];
  const label = category(x.map((_, row) => (row < 100 ? 0 : row < 120 ? 1 : 2)));
  const examples = frameOf(
    label,
    numbers(x),
    numbers(x.map((value) => 2 * value)),
    ...times(3, () => category(x.map((value) => Number(value > 600)))),
  );
  const [copied, drawn] = [await duplicateRows(examples, new Random(1)), await smoteRows(examples, new Random(1), run)];
  for (const { fields } of [copied, drawn]) expect([...countLevels(fields[0])]).toEqual([100, 100, 100, 0]);
  expect(new Set(copied.fields[1].values)).toEqual(new Set(x));

  const [, first, second, level] = drawn.fields.map(({ values }) => [...values.subarray(121, 201)]);
  expect(first.filter((value) => Number.isInteger(value) || (value > 9 && value < 1010))).toEqual([]);
  expectAllNear(
    second,
    first.map((value) => 2 * value),
    1e-9,
  );
  expect(level).toEqual(first.map((value) => Number(value > 600)));
});
