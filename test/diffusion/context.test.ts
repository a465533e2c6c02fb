import { beforeAll, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import type { Conditions } from "../../src/diffusion/context.js";
import { denoisingObjective } from "../../src/diffusion/denoising.js";
import { decodeModel, encodeModel } from "../../src/io/model-file.js";
import { applySchema } from "../../src/pii/profile.js";
import { fillBlocks, type SamplingPlan } from "../../src/synthesizer/block.js";
import { fitTable } from "../../src/synthesizer/fit.js";
import { GivenCells } from "../../src/synthesizer/given.js";
import { RowSampler } from "../../src/synthesizer/row-sampler.js";
import type { TableModel } from "../../src/synthesizer/table-model.js";
import { repeatCell } from "../../src/table/column.js";
import { collect } from "../../src/table/stream.js";
import { Table } from "../../src/table/table.js";
import { countOpenPrograms } from "../../src/tensor/program.js";
import { correlation, distanceBetween, expectNear, mean, share, times } from "../statistics.js";
import { cellsOf, numbersOf, smallPreset } from "../tables.js";

const random = new Random("context");
const causes = times(4000, () => random.normal());
const rows = causes.map((cause) => {
  const isHigh = random.uniform() < (cause > 0 ? 0.8 : 0.2);
  return { x: 0.6 * cause + 0.8 * random.normal(), kind: isHigh ? "high" : "low" };
});
/** The features need not be standardised. */
const context: Conditions = { width: 2, describe: (row, into) => into.set([1000 + 50 * causes[row], 7]) };
const run = new Run({ threads: 1 });
let model: TableModel;

beforeAll(async () => {
  // Only a part of the rows is trained on, and each has to keep its own context.
  const settings = { name: "data", preset: smallPreset(), steps: 700, trainRows: 1900, key: [1], findRules: false };
  const fitted = await fitTable(applySchema(Table.fromObjects(rows)), { ...settings, context }, run);
  [model] = decodeModel(encodeModel({ tables: [fitted.model] }), "the model").tables;
});

const draw = (plan: Partial<SamplingPlan>, on = run): Promise<Table> =>
  collect(fillBlocks(model, { count: 4000, key: [2], caseOf: (row) => row, context, ...plan }, on));
const agreement = (drawn: Table): number =>
  mean(cellsOf(drawn, "kind").map((kind, row) => Number((kind === "high") === causes[row] > 0)));

test("rows follow their context as real ones do, and more closely with more guidance", async () => {
  const [plain, strong] = [await draw({}), await draw({ guidance: 3 })];
  expectNear(correlation(numbersOf(plain, "x"), causes), 0.6, 0.08);
  expectNear(agreement(plain), 0.8, 0.06);
  expect(correlation(numbersOf(strong, "x"), causes)).toBeGreaterThan(0.75);
  expect(agreement(strong)).toBeGreaterThan(0.88);
});

test("without a context, the model is the unconditional one", async () => {
  const drawn = await draw({ context: undefined });
  expect(numbersOf(await draw({ guidance: 0 }), "x")).toEqual(numbersOf(drawn, "x"));
  expect(distanceBetween(numbersOf(drawn, "x"), numbersOf(Table.fromObjects(rows), "x"))).toBeLessThan(0.08);
  expectNear(
    share(cellsOf(drawn, "kind"), (kind) => kind === "high"),
    0.5,
    0.08,
  );
});

test("known cells hold beside a context", async () => {
  const drawn = await draw({ reveal: new GivenCells(model, [undefined, repeatCell("high", 4000)], {}).reveal });
  expect(new Set(cellsOf(drawn, "kind"))).toEqual(new Set(["high"]));
  expectNear(correlation(numbersOf(drawn, "x"), causes), 0.6, 0.1);
});

test("a kept sampler compiles once, and gives the rows that a new one gives on any number of threads", async () => {
  const before = countOpenPrograms();
  const sampler = new RowSampler(model, { context }, run);
  for (const first of [0, 50, 100]) {
    const plan = {
      count: 50,
      key: [first],
      context: { ...context, describe: (row: number, into: Float32Array) => context.describe(first + row, into) },
    };
    expect(numbersOf(await draw({ ...plan, sampler }), "x")).toEqual(numbersOf(await draw(plan), "x"));
  }
  expect(countOpenPrograms() - before).toBeLessThanOrEqual(2);
  await sampler.release();
  expect(numbersOf(await draw({}, new Run({ threads: 2 })), "x")).toEqual(numbersOf(await draw({}), "x"));
});

test("validation holds out whole entities", () => {
  const seen = new Set<number>();
  const data = {
    count: 4000,
    parts: model.encode(Table.fromObjects(rows).columns),
    context: { width: 2, describe: (row: number) => void seen.add(row % 200) },
    entities: Int32Array.from(causes, (_, row) => row % 200),
  };
  const objective = denoisingObjective(model.diffusion, data, 128, [3]);
  const held = [...seen];
  seen.clear();
  for (let step = 0; step < 50; step++) objective.batch(new Random(step), false);
  expect([held.length, seen.size, held.filter((entity) => seen.has(entity))]).toEqual([20, 180, []]);
});
