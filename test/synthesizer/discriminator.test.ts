import { beforeAll, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { decodeModel, encodeModel } from "../../src/io/model-file.js";
import { applySchema } from "../../src/pii/profile.js";
import { discriminatorShape } from "../../src/synthesizer/discriminator.js";
import { fitTable } from "../../src/synthesizer/fit.js";
import { generate } from "../../src/synthesizer/generate.js";
import { GivenCells } from "../../src/synthesizer/given.js";
import { TableModel } from "../../src/synthesizer/table-model.js";
import { buildCells } from "../../src/table/column.js";
import { collect } from "../../src/table/stream.js";
import { Table } from "../../src/table/table.js";
import { countOpenPrograms } from "../../src/tensor/program.js";
import { correlation, distanceBetween, expectNear, mean, share, times } from "../statistics.js";
import { failure, grid } from "../support.js";
import { cellsOf, fitSmall, numbersOf, smallPreset } from "../tables.js";

const discriminator = { rows: () => 12_000, kept: () => 0.25, rounds: 60, rate: 0.3, leastGain: 0.02, timeShare: 0 };
const draw = (model, request, threads = 1) => collect(generate(model, { key: [1], ...request }, new Run({ threads })));
const withDiscriminator = (model, changed) => new TableModel({ ...model.spec, sieve: changed }, model.weights);

function tableWith(slope) {
  const random = new Random("sieve");
  return Table.fromObjects(
    times(4000, (row) => {
      const x = random.normal();
      const y = slope * x + Math.sqrt(1 - slope ** 2) * random.normal();
      return { x, y, kind: row % 5 === 0 ? "rare" : "common" };
    }),
  );
}

// After one step a denoiser knows the marginals alone, so whatever the rows show of the dependence is the discriminator's work.
const real = tableWith(0.7);
let model: TableModel;
beforeAll(async () => {
  model = await fitSmall(real, 1, { ...smallPreset(16), discriminator });
});

test("a discriminator restores most of a dependence that the denoiser lacks, and keeps the marginals", async () => {
  const [plain, selected] = [
    await draw(withDiscriminator(model, undefined), { count: 4000 }),
    await draw(model, { count: 4000 }),
  ];
  expectNear(correlation(numbersOf(plain, "x"), numbersOf(plain, "y")), 0, 0.06);
  // It restores most of the 0.7, not all: over seeds the mean is 0.58 and the deviation 0.035.
  expectNear(correlation(numbersOf(selected, "x"), numbersOf(selected, "y")), 0.58, 4 * 0.035);
  expect(distanceBetween(numbersOf(selected, "y"), numbersOf(real, "y"))).toBeLessThan(0.035);
  const rare = share(cellsOf(selected, "kind"), (kind) => kind === "rare");
  expectNear(rare, 0.2, 0.025);
});

test("it holds under a given cell", async () => {
  const given = new GivenCells(model, [buildCells(1, () => 1), undefined, undefined]);
  const drawn = await draw(model, { count: 1000, reveal: (...args) => given.reveal(...args) });
  expectNear(mean(numbersOf(drawn, "y")), 0.7, 0.15);
});

test("it keeps the rate of nulls, which pass a rule that other draws break", async () => {
  const random = new Random("nulls");
  const rows = times(3000, (row) => {
    const a = random.below(1000);
    return { a, b: row % 5 < 2 ? null : random.below(1000 - a) };
  });
  const settings = { name: "data", steps: 1, key: [1], rules: ["a + b <= 1000"], findRules: false };
  const preset = { ...smallPreset(16), discriminator: { ...discriminator, leastGain: 0 } };
  const fitted = await fitTable(applySchema(Table.fromObjects(rows)), { ...settings, preset }, new Run({ threads: 1 }));
  expect(fitted.training.sieveKeeps).toBe(0.25);
  const nulls = share(cellsOf(await draw(fitted.model, { count: 3000 }), "b"), (cell) => cell === null);
  expectNear(nulls, 0.4, 0.04);
});

test("there is none where the trees find too little", async () => {
  expect((await fitSmall(tableWith(0), 1, { ...smallPreset(16), discriminator })).spec.sieve).toBeUndefined();
});

test("one that rejects every row is overruled", async () => {
  expect((await draw(withDiscriminator(model, { ...model.spec.sieve, base: -1000 }), { count: 5 })).rowCount).toBe(5);
});

test("threads, shards and a model file leave the rows as they are", async () => {
  const whole = grid(await draw(model, { count: 2500 }));
  const [loaded] = decodeModel(encodeModel({ tables: [model] }), "it").tables;
  expect(grid(await draw(loaded, { count: 2500 }, 3))).toEqual(whole);
  expect(grid(await draw(model, { count: 2500, span: { start: 1250, end: 2500 } }, 2)).slice(1)).toEqual(
    whole.slice(1251),
  );
});

test("blocks that are under way on other threads end when the reader leaves", async () => {
  for await (const block of generate(model, { key: [1], count: 100_000 }, new Run({ threads: 2 }))) {
    expect(block.rowCount).toBe(1024);
    break;
  }
  await new Promise((resolve) => setTimeout(resolve, 100));
  expect(countOpenPrograms()).toBe(0);
});

test("a stored tree can neither loop nor lead nowhere", () => {
  const isValid = (other) =>
    discriminatorShape.safeParse({ base: 0, offsets: [], trees: [[[0, 0, 9, other], 1, 2]] }).success;
  expect([-1, 0, 2, 3].map(isValid)).toEqual([false, false, true, false]);
});

test.each([
  ["a column that is not there", { trees: [[[3, 0, 9, 2], 1, 1]] }],
  ["too few offsets", { offsets: [[0], [0], [0]] }],
])("a file whose discriminator has %s is refused", (_, change) => {
  const bytes = encodeModel({ tables: [withDiscriminator(model, { ...model.spec.sieve, ...change })] });
  expect(() => decodeModel(bytes, "it")).toThrow(
    expect.objectContaining(failure("invalid_model", /damaged.*discriminator/)),
  );
});
