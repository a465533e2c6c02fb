import fc from "fast-check";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { Batcher } from "../../src/diffusion/batch.js";
import { calibrate, rankCorrector } from "../../src/diffusion/calibration.js";
import { generate } from "../../src/synthesizer/generate.js";
import { TableModel } from "../../src/synthesizer/table-model.js";
import { collect } from "../../src/table/stream.js";
import { Table } from "../../src/table/table.js";
import { distanceBetween, share, times } from "../statistics.js";
import { cellsOf, fitSmall, numbersOf } from "../tables.js";

const random = new Random("calibration");
const real = Table.fromObjects(times(4000, (row) => ({ x: random.normal(), kind: row % 5 === 0 ? "rare" : "common" })));
const run = new Run({ threads: 1 });

test("calibration undoes a bias in levels and in ranks", async () => {
  const { spec, weights, diffusion } = await fitSmall(real, 1);
  const skewed = { ...weights, "denoiser.out.bias": Float32Array.of(0.15, 0, 0.6) };
  const errorsOf = async (model: TableModel): Promise<number[]> => {
    const drawn = await collect(generate(model, { count: 8192, key: [1] }, run));
    const rare = share(cellsOf(drawn, "kind"), (kind) => kind === "rare");
    return [distanceBetween(numbersOf(drawn, "x"), numbersOf(real, "x")), Math.abs(rare - 0.2)];
  };
  expect(Math.min(...(await errorsOf(new TableModel(spec, skewed))))).toBeGreaterThan(0.07);
  const calibrated = await calibrate(diffusion, skewed, 30_000, { key: [2], run });
  const mended = new TableModel({ ...spec, rankMaps: calibrated.rankMaps }, calibrated.weights);
  expect(Math.max(...(await errorsOf(mended)))).toBeLessThan(0.02);
});

test("a corrected rank keeps its order and its range", () => {
  const unit = fc.double({ min: 0, max: 1, noNaN: true });
  fc.assert(
    fc.property(fc.array(unit, { minLength: 13, maxLength: 13 }), unit, unit, (knots, a, b) => {
      const [low, high] = [Math.min(a, b), Math.max(a, b)].map(rankCorrector(knots.sort((x, y) => x - y)));
      expect(low >= 0 && low <= high + 1e-9 && high <= 1 + 1e-9).toBe(true);
    }),
    { seed: 1 },
  );
});

test("a batch of fewer rows has antithetic copies of those of the lowest noise, and still covers the levels evenly", async () => {
  const model = await fitSmall(real, 1);
  const { diffusion } = model;
  const batcher = new Batcher(diffusion, { count: 4000, parts: model.encode(real.columns) }, 8, "denoiser");
  const { clean, noise, sigma } = batcher.fill(Uint32Array.of(0, 1, 2, 3, 4, 5), new Random(1));
  expect([clean.slice(12), noise.slice(12), sigma.slice(6)]).toEqual([
    clean.slice(0, 4),
    noise.slice(0, 4).map((value) => -value),
    sigma.slice(0, 2),
  ]);
  expect([...sigma].filter((level) => level < diffusion.noiseLevel(0.5, "denoiser"))).toHaveLength(4);
});
