import { expect, test } from "vitest";
import { foldsOf } from "../../src/api/compare.js";
import { type ContenderFolds, judgeContenders } from "../../src/api/comparison.js";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { fit, type OversampleOptions, type OversampleSummary, oversample, Table } from "../../src/index.js";
import type { Field, Frame } from "../../src/ml/frame.js";
import { calibrationError, meanAveragePrecision } from "../../src/ml/scores.js";
import { foldInterval } from "../../src/ml/statistics.js";
import { scoreTuned, TUNED_CLASSIFIERS } from "../../src/ml/tuning.js";
import { applySchema } from "../../src/pii/profile.js";
import { expectNear, times } from "../statistics.js";
import { failure } from "../support.js";
import { people } from "./support.js";

const BRIEF = { label: "left", steps: 5, seed: 1, threads: 1 };

test("the comparison scores four methods with models of its own, and leaves the output as it is", async () => {
  const rows = people(80, "compare");
  const model = await fit(rows, { preset: "fast", steps: 5, seed: 1, threads: 1 });
  const summaries: OversampleSummary[] = [];
  const options: OversampleOptions = { ...BRIEF, model, onSummary: (summary) => summaries.push(summary) };
  const phases = new Set<string>();
  const compared = await oversample(rows, { ...options, compare: true, onProgress: ({ phase }) => phases.add(phase) });
  expect(compared.toObjects()).toEqual((await oversample(rows, options)).toObjects());
  expect(compared.toObjects().slice(0, rows.length)).toEqual(rows);
  expect(phases).toContain("training");

  const [{ comparison, warnings }, plain] = summaries;
  expect(plain.comparison).toBeUndefined();
  expect(warnings.join()).toMatch(/--model may have seen every row/);
  expect(comparison).toMatchObject({ trainingRows: 48, tuningRows: 16, heldOutRows: 16, repeats: 5 });
  expect(comparison?.tuned.map(({ method }) => method).join()).toBe(
    "none,weights,smote,relddpm,none,weights,smote,relddpm",
  );
  // A model of five steps has learned next to nothing.
  expect(comparison?.verdict).not.toBe("gain");
  const [common, rare] = plain.classes;
  expect([common.probabilityFactor, rare.probabilityFactor]).toEqual([1, rare.realRows / common.realRows]);
  const methods = comparison?.methods ?? [];
  expect(methods.map(({ method }) => method)).toEqual(["none", "duplication", "smote", "relddpm"]);
  expect(new Set(methods.map(({ f1 }) => f1)).size).toBe(4);
  expect(methods.every(({ spread, auc }) => spread > 0 && auc > 0.6)).toBe(true);
  expect(methods.find(({ method }) => method === comparison?.best)?.f1).toBe(Math.max(...methods.map(({ f1 }) => f1)));
});

test.each([
  [10, 5, "aaaaaaaabb"],
  [4, 4, "aaaaaaaaaab"],
])("with %i rare rows, each row is held out in one of %i folds, and has one role in each", (rare, count, classes) => {
  const rows = times(42 + rare, (id) => ({ id, y: id < 40 ? "a" : id < 40 + rare ? "b" : null }));
  const folds = foldsOf(applySchema(Table.fromObjects(rows)), 1, 5, [1]);
  const rowsOf = (tables: Table[]) =>
    tables.flatMap((table) => table.toObjects()).sort((a, b) => Number(a.id) - Number(b.id));
  expect(
    folds.map(({ heldOut }) =>
      rowsOf([heldOut])
        .map(({ y }) => y)
        .join(""),
    ),
  ).toEqual(times(count, () => classes));
  expect(rowsOf(folds.map(({ heldOut }) => heldOut))).toEqual(rows);
  for (const fold of folds) expect(rowsOf(Object.values(fold))).toEqual(rows);
});

test("a class too small to hold rows out of is explained", async () => {
  const rows = times(20, (x) => ({ x, left: x < 3 }));
  await expect(oversample(rows, { ...BRIEF, compare: true })).rejects.toMatchObject(
    failure("invalid_data", /need 4 rows or more/),
  );
});

const classField = (values: number[]): Field => ({
  name: "y",
  kind: "category",
  levels: 2,
  values: Float64Array.from(values),
});

test("PR-AUC and the calibration error have their known values, with ties", () => {
  const outputs = Float64Array.from([0.95, 0.75, 0.75, 0.35, 0.15].flatMap((chance) => [1 - chance, chance]));
  const label = classField([1, 1, 0, 1, 0]);
  expect(meanAveragePrecision(label, outputs)).toBeCloseTo((1 + 2 / 3 + 3 / 4) / 3, 12);
  expect(calibrationError(label, outputs)).toBeCloseTo((0.05 + 0.5 + 0.65 + 0.15) / 5, 12);
});

test("an interval over folds is Student's, widened for the rows that they share", () => {
  expect(foldInterval([1, 2, 3, 4, 5], 0).high).toBeCloseTo(3 + 2.776 * Math.sqrt(2.5 / 5), 2);
  expect(foldInterval([1, 2, 3, 4, 5], 1 / 3).low).toBeCloseTo(3 - 2.776 * Math.sqrt(2.5 * (1 / 5 + 1 / 3)), 2);
});

test.each(TUNED_CLASSIFIERS)(
  "%s reaches the best F1 of two normals, and the factors undo its weights",
  async (classifier) => {
    const random = new Random("normals");
    const [real, tuning, heldOut] = times(3, (): Frame => {
      const label = classField(times(4000, (row) => Number(row % 5 === 0)));
      const values = label.values.map((rare) => random.normal() + 1.5 * rare);
      return { fields: [label, { name: "x", kind: "number", levels: 0, values }], rows: 4000 };
    });
    const task = { real, training: real, tuning, heldOut, isBalanced: true };
    const scores = await scoreTuned(classifier, task, [1], new Run({ threads: 1 }));
    // The best F1 is 0.60, with a standard error of 0.014 in these rows.
    expectNear(scores.f1, 0.6, 0.04);
    expect(scores.meanProbability).toBeGreaterThan(0.35);
    expect(scores.calibrationError).toBeGreaterThan(0.15);
    expectNear(scores.corrected.meanProbability, 0.2, 0.015);
    expect(scores.corrected.calibrationError).toBeLessThan(0.05);
  },
);

test.each([
  [
    0.1,
    "gain",
    /^Oversampling helps here. .* PR-AUC by \+0.100 \(\+0.068 to \+0.132\) against logistic regression, class w/,
  ],
  [0.02, "none", /^No real gain/],
  [-0.05, "loss", /^Oversampling does harm/],
])("a lead of %f over the best rival is judged as %s", (lead, verdict, words) => {
  const calibration = { calibrationError: 0, meanProbability: 0 };
  const folds = (base: number, noise = 0): ContenderFolds["folds"] =>
    times(5, (fold) => {
      const score = base + 0.05 * fold + noise * (fold - 2);
      return { prAuc: score, f1: score, ...calibration, corrected: calibration };
    });
  const judged = judgeContenders(
    [
      { classifier: "boosting", method: "none", folds: folds(0.2) },
      { classifier: "boosting", method: "relddpm", folds: folds(0.5 + lead, 0.01) },
      { classifier: "linear", method: "weights", folds: folds(0.5) },
      { classifier: "linear", method: "relddpm", folds: folds(0.3) },
    ],
    1 / 3,
  );
  expect(judged).toMatchObject({ verdict, summary: expect.stringMatching(words) });
  expect(judged.tuned[0].gains?.f1.mean).toBeCloseTo(0.3 + lead);
});
