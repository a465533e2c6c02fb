import { expect, test } from "vitest";
import { indices } from "../../src/base/arrays.js";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { detect } from "../../src/evaluate/detector.js";
import { checkPrivacy } from "../../src/evaluate/privacy.js";
import { kolmogorovSmirnov, shapeDistance } from "../../src/evaluate/shapes.js";
import { comparePairs } from "../../src/evaluate/trends.js";
import { correlate } from "../../src/ml/correlations.js";
import { findNearest, rankSpace } from "../../src/ml/neighbours.js";
import { areaUnderCurve } from "../../src/ml/statistics.js";
import { correlation, expectAllNear, expectNear, mean, times } from "../statistics.js";
import { category, frameOf, numbers, run } from "./support.js";

const NULL = Number.NaN;

test.each([
  ["numbers with ties", numbers([1, 1, 2, 3]), numbers([1, 3, 3, 3]), 50],
  ["numbers without their nulls", numbers([1, 2, NULL, NULL]), numbers([2, 1]), 0],
  ["numbers and nothing but nulls", numbers([1, 2]), numbers([NULL]), 100],
  ["categories", category([0, 0, 0, 1], 3), category([0, 1, 2, 2], 3), 50],
  ["categories with their nulls", category([0, 0, NULL, NULL], 1), category([0, 0, 0, NULL], 1), 25],
])("the shape error of %s", (_, real, other, error) => {
  expect(shapeDistance(real, other).error).toBeCloseTo(error);
});

test("noise is the error of two samples from one distribution", () => {
  const random = new Random("noise");
  const draws = {
    numbers: (rows: number) => numbers(times(rows, () => random.normal())),
    categories: (rows: number) =>
      category(
        times(rows, () => Math.floor(6 * random.uniform() ** 2)),
        6,
      ),
  };
  for (const [name, draw] of Object.entries(draws)) {
    const found = times(200, () => shapeDistance(draw(800), draw(200)));
    expectNear(mean(found.map(({ error }) => error)) / mean(found.map(({ noise }) => noise)), 1, 0.1, name);
  }
  expect(kolmogorovSmirnov(new Float64Array(0), new Float64Array(0))).toEqual({ error: 0, noise: 0 });
});

test("correlations use the rows where both numbers are present, at any scale", async () => {
  const random = new Random("correlation");
  const a = times(2500, () => random.normal());
  const b = a.map((value) => (value > 1 ? NULL : value + random.normal()));
  const both = [...a.keys()].filter((row) => !Number.isNaN(b[row]));
  const frame = frameOf(
    numbers(a.map((value) => 1e300 * value)),
    category([0]),
    numbers(b.map((value) => 1e9 + value)),
    numbers(a.map(() => 7)),
  );
  const between = await correlate(frame, run);
  expectNear(
    between(0, 2).value,
    correlation(
      both.map((row) => a[row]),
      both.map((row) => b[row]),
    ),
    1e-4,
  );
  expectNear(between(0, 2).standardError, (1 - between(0, 2).value ** 2) / Math.sqrt(both.length), 0.002);
  expect(between(0, 3).value).toBe(0);
});

test("trend errors are half the gap in correlation, or the distance of the joint counts", async () => {
  const real = frameOf(numbers([0, 1, 9, 10]), numbers([0, 1, 9, 10]), category([0, 0, 1, 1]));
  const synthetic = frameOf(numbers([0, 1, 9, 10]), numbers([10, 9, 1, 0]), category([0, 1, 1, 1]));
  const [ofNumbers, mixed] = await comparePairs(
    { real, synthetic, holdout: real },
    [
      [0, 1],
      [0, 2],
    ],
    run,
  );
  expectAllNear(
    [ofNumbers.trendError.synthetic, ofNumbers.association.real, ofNumbers.association.synthetic],
    [100, 1, -1],
    1e-4,
  );
  expect(mixed).toMatchObject({
    trendError: { synthetic: 25, holdout: 0 },
    association: { measure: "cramersV", real: 1 },
  });
});

test("the AUC counts a tie as a half", () => {
  expect(areaUnderCurve(Float64Array.of(1, 2, 2, 3), (row) => row >= 2)).toBeCloseTo(3.5 / 4);
});

test("the neighbours are those of an exhaustive search, across blocks and chunks", async () => {
  const random = new Random("neighbours");
  const rows = 1700;
  const draw = () => numbers(times(rows, () => (random.uniform() < 0.1 ? NULL : random.normal())));
  const space = rankSpace(frameOf(draw(), draw(), category(times(rows, () => random.below(4))), draw()), 0.3);
  const [queries, candidates] = [indices(rows).subarray(0, 600), indices(rows).subarray(600)];
  const { distances } = await findNearest(space, queries, candidates, 3, run);
  const exact = [...queries].flatMap((query) => [...space.squaredDistances(query, candidates).sort().subarray(0, 3)]);
  expectAllNear(distances, exact.map(Math.sqrt), 1e-4);
});

test("copies are equal in every column, nulls and signed zeros included", async () => {
  const real = frameOf(numbers([0, NULL, 5, 5]), category([0, 1, 0, 0]));
  const synthetic = frameOf(numbers([-0, NULL, 0, 5.0000001, 6]), category([0, 1, 1, 0, 0]));
  expect(await checkPrivacy({ real, synthetic }, [1], run)).toMatchObject({
    exactCopies: { synthetic: 40, real: 50 },
  });
});

test("unseen rows have a DCR share of 50, however small the holdout", async () => {
  const random = new Random("shares");
  const draw = (rows: number) => frameOf(...times(3, () => numbers(times(rows, () => random.normal()))));
  const { dcrShare } = await checkPrivacy({ real: draw(4000), synthetic: draw(4000), holdout: draw(800) }, [1], run);
  expectNear(dcrShare?.synthetic ?? 0, 50, 3);
});

test("a detector whose folds are trained on three workers gives the same result", async () => {
  const random = new Random("sides");
  const side = (shift: number) =>
    frameOf(
      ...times(50, (column) =>
        category(
          times(500, () => Number(random.uniform() < 0.5 + (column ? 0 : shift))),
          2,
        ),
      ),
    );
  const frames = { real: side(0), synthetic: side(0.4) };
  const here = await detect(frames, [1], run);
  expectNear(here.auc.synthetic, 0.7, 0.07);
  expect(await detect(frames, [1], new Run({ threads: 3 }))).toEqual(here);
});
