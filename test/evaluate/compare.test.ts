import { expect, test } from "vitest";
import { describeOutcome, holdOut } from "../../src/api/compare.js";
import { fit, type OversampleOptions, type OversampleSummary, oversample, Table } from "../../src/index.js";
import { applySchema } from "../../src/pii/profile.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";
import { people } from "./support.js";

const BRIEF = { label: "left", steps: 5, seed: 1, threads: 1 };

test("the comparison scores four methods with a model of its own, and leaves the output as it is", async () => {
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
  expect(comparison).toMatchObject({ trainingRows: 61, heldOutRows: 19, repeats: 3 });
  const methods = comparison?.methods ?? [];
  expect(methods.map(({ method }) => method)).toEqual(["none", "duplication", "smote", "relddpm"]);
  expect(new Set(methods.map(({ f1 }) => f1)).size).toBe(4);
  expect(methods.every(({ spread, auc }) => spread > 0 && auc > 0.6)).toBe(true);
  expect(methods.find(({ method }) => method === comparison?.best)?.f1).toBe(Math.max(...methods.map(({ f1 }) => f1)));
});

test("a quarter of each class is held out, and no row is on both sides", () => {
  const rows = times(52, (id) => ({ id, y: id < 40 ? "a" : id < 49 ? "b" : id < 51 ? "c" : null }));
  const { training, heldOut } = holdOut(applySchema(Table.fromObjects(rows)), 1, [1]);
  expect(
    heldOut
      .toObjects()
      .map(({ y }) => y)
      .join(""),
  ).toBe("aaaaaaaaaabb");
  expect([...training.toObjects(), ...heldOut.toObjects()].sort((a, b) => Number(a.id) - Number(b.id))).toEqual(rows);
});

test("a class too small to hold rows out of is explained", async () => {
  const rows = times(20, (x) => ({ x, left: x < 3 }));
  await expect(oversample(rows, { ...BRIEF, compare: true })).rejects.toMatchObject(
    failure("invalid_data", /need 4 rows or more/),
  );
});

test.each([
  [0.7, "relddpm is the best here: its F1 is 0.100 above that of SMOTE-NC."],
  [0.61, "relddpm is the best here: its F1 is 0.010 above that of SMOTE-NC, which is within the spread."],
  [0.55, "relddpm is not the best here: its F1 is 0.050 below that of SMOTE-NC."],
])("an F1 of %f is put in words", (f1, words) => {
  const others = [
    { method: "none", f1: 0.5, spread: 0 },
    { method: "smote", f1: 0.6, spread: 0.01 },
  ] as const;
  expect(describeOutcome([...others, { method: "relddpm", f1, spread: 0.01 }])).toBe(words);
});
