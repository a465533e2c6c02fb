import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { mean } from "../../src/base/arrays.js";
import { Random } from "../../src/base/random.js";
import { fit, impute, inspect, loadModel, type Model, oversample, type Table } from "../../src/index.js";
import { relddpm } from "../cli/support.js";
import { sharedFolder } from "../support.js";

const random = new Random("accounts");
const pick = (...choices: string[]): string => choices[random.below(choices.length)];
const ROWS = Array.from({ length: 400 }, (_, row) => {
  const plan = row % 4 === 0 ? "pro" : "free";
  const billing = plan === "pro" ? { billing: { email: `real${row}@mail.test` } } : {};
  const settings = JSON.stringify({ seats: plan === "pro" ? 20 + random.below(30) : 1 + random.below(5), ...billing });
  const verdict = plan === "pro" ? pick("is quick", "is worth it") : pick("is slow", "needs an upgrade");
  const comment = `The ${pick("export", "search", "editor")} ${verdict} after ${100 + row} uses.`;
  return { plan, settings: row % 10 === 9 ? null : settings, comment: row % 10 === 8 ? null : comment };
});
const options = { seed: 1, threads: 1 };
const folder = sharedFolder();
let model: Model;

beforeAll(async () => {
  const path = join(folder, "accounts.relddpm");
  await (await fit(ROWS, { ...options, preset: "fast", steps: 150 })).save(path);
  model = await loadModel(path);
});

/** The share of cells that go with their row's plan. */
function agreement(rows: ReturnType<Table["toObjects"]>): number[] {
  const settings = rows.flatMap(({ plan, settings }) => {
    const own = JSON.parse(String(settings));
    return own ? Number(own.seats > 10 === (plan === "pro") && "billing" in own === (plan === "pro")) : [];
  });
  const comments = rows.flatMap(({ plan, comment }) =>
    comment ? Number(/quick|worth/.test(`${comment}`) === (plan === "pro")) : [],
  );
  expect(JSON.stringify(rows)).not.toMatch(/\ufdd0|mail\.test/);
  return [mean(settings), mean(comments)];
}

test("fields and words go with the row in a sample, which is the start of a longer one", async () => {
  const [short, long] = [await model.sample({ ...options, rows: 20 }), await model.sample({ ...options, rows: 400 })];
  expect(Math.min(...agreement(long.toObjects()))).toBeGreaterThan(0.8);
  expect(long.toObjects().slice(0, 20)).toEqual(short.toObjects());
});

test("inspect lists the fields, and a condition on the column leaves them with their row", async () => {
  const { columns } = (await inspect(ROWS)).tables[0];
  expect(columns[1].fields).toEqual([
    { path: "$.seats", type: "integer" },
    { path: "$.billing.email", type: "text", fake: "email" },
  ]);
  writeFileSync(join(folder, "accounts.json"), JSON.stringify(ROWS));
  const printed = await relddpm(folder, "inspect accounts.json");
  expect(printed.stdout).toMatch(/\$\.billing\.email +text \(email\)/);
  const rows = await model.sample({ ...options, rows: 200, where: "settings IS NOT NULL AND plan = 'pro'" });
  expect(Math.min(...agreement(rows.toObjects()))).toBeGreaterThan(0.8);
});

test("fields and words go with the class that is oversampled", async () => {
  const rows = (await oversample(ROWS, { ...options, model, label: "plan", onlyNew: true })).toObjects();
  expect(Math.min(...agreement(rows))).toBeGreaterThan(0.8);
});

test("impute fills JSON and text, and reads the fields of the JSON that it is given", async () => {
  const filled = (await impute(ROWS, { ...options, model, columns: ["settings", "comment"] })).toObjects();
  expect(filled.filter(({ settings, comment }) => !settings || !comment)).toEqual([]);
  const made = filled.map((row, at) => ({
    ...row,
    settings: ROWS[at].settings ? null : row.settings,
    comment: ROWS[at].comment ? null : row.comment,
  }));
  expect(Math.min(...agreement(made))).toBeGreaterThan(0.8);
  const guessed = (
    await impute(
      ROWS.map((row, at) => ({ ...row, plan: at % 10 < 8 ? null : row.plan })),
      { ...options, model, columns: ["plan"] },
    )
  ).toObjects();
  expect(mean(guessed.map(({ plan }, at) => Number(plan === ROWS[at].plan)))).toBeGreaterThan(0.9);
});
