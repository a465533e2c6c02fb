/** The tests of whether filling and completing help. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import type { CompleteSummary } from "../../src/api/complete.js";
import type { ImputeSummary } from "../../src/api/impute.js";
import { Random } from "../../src/base/random.js";
import { applySchema } from "../../src/pii/profile.js";
import { buildCells } from "../../src/table/column.js";
import { tryCompleting } from "../../src/ui/child/trial/complete.js";
import { tryImputing } from "../../src/ui/child/trial/impute.js";
import { scoreColumn } from "../../src/ui/child/trial/score.js";
import { times } from "../statistics.js";
import { scratchFolder } from "../support.js";
import { textTable, toCsv } from "../tables.js";

const QUICK = { steps: 5, preset: "fast", seed: 1, threads: 1 };
const random = new Random("trial test");

test.each([
  ["numbers", ["0.5", "0.5", "0.5", "4.5"], "1.5", { error: Math.sqrt(3), plainError: 2, verdict: "none" }],
  ["categories", ["a", "a", "a", "b"], "b", { error: 0.75, plainError: 0.25, verdict: "loss" }],
])("a best guess of %s is scored beside the usual value", (_, cycle, guess, { error, plainError, verdict }) => {
  const [column] = applySchema(textTable({ x: times(200, (row) => cycle[row % 4]) })).columns;
  const filled = buildCells(200, () => guess);
  expect(scoreColumn(column, filled, new Set(times(40, (row) => row)), true, random)).toMatchObject({
    cells: 40,
    error: expect.closeTo(error),
    plainError: expect.closeTo(plainError),
    verdict,
  });
});

test("hidden cells are restored if a rule gives them, and not if they are noise", async () => {
  const path = join(scratchFolder(), "rows.csv");
  const rows = times(200, () => random.below(50)).map((a) => ({ a, twice: 2 * a, noise: random.below(1000) }));
  writeFileSync(path, toCsv(rows));
  const summary = { seed: 1, columns: ["twice", "noise"].map((name) => ({ name, filled: 1 })) } as ImputeSummary;
  const [twice, noise] = await tryImputing(path, { ...QUICK, rule: ["twice = 2 * a"] }, summary, {});
  expect(twice).toMatchObject({ name: "twice", cells: 40, error: 0, verdict: "gain" });
  expect(noise.error).toBeGreaterThan(noise.plainError / 2);
});

test("a hidden row is compared with a new one of the same parent", async () => {
  const folder = scratchFolder();
  const clients = times(100, (i) => ({ client_id: i + 1, rate: random.below(50) }));
  const orders = clients.map(({ client_id, rate }, i) => ({ order_id: i, client_id, rate, noise: random.below(1000) }));
  writeFileSync(join(folder, "clients.csv"), toCsv(clients));
  writeFileSync(join(folder, "orders.csv"), toCsv(orders));
  const summary = {
    seed: 1,
    findings: [{ key: "orders.client_id", expectedCount: 1 }],
    tables: [{ name: "orders", newRows: 1 }],
  } as CompleteSummary;
  const [rate, noise] = await tryCompleting(folder, { ...QUICK, expect: ["orders.client_id=1"] }, summary, {});
  expect(rate).toMatchObject({ name: "orders.rate", cells: 20, error: 0, verdict: "gain" });
  expect(noise.error).toBeGreaterThan(noise.plainError / 2);
});
