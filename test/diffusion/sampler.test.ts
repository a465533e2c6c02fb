import { describe, expect, test } from "vitest";
import { normalRank } from "../../src/base/normal.js";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import type { Part } from "../../src/codec/codec.js";
import { buildDiffusion } from "../../src/diffusion/architectures.js";
import type { NoisyRows } from "../../src/diffusion/diffusion.js";
import { KnownCells } from "../../src/diffusion/known.js";
import { Layout } from "../../src/diffusion/layout.js";
import { Sampler, type SamplerSetup } from "../../src/diffusion/sampler.js";
import {
  ancestralSchedule,
  cosineLevels,
  karrasLevels,
  multistepSchedule,
  type Schedule,
} from "../../src/diffusion/schedule.js";
import { PRESETS } from "../../src/synthesizer/presets.js";
import { constant, type Tensor } from "../../src/tensor/graph.js";
import { frozen, initialWeights } from "../../src/tensor/layers.js";
import { add, div, exp, logSoftmax, mul, reduceSum, square, sub } from "../../src/tensor/ops.js";
import { deviation, distanceFrom, expectMean, expectNear, mean, share, times } from "../statistics.js";
import { smallPreset } from "../tables.js";

const ROWS = 8000;

async function draw(
  setup: SamplerSetup,
  conditions: Float32Array[] = [],
  known = new KnownCells(setup.layout, ROWS),
): Promise<Float32Array> {
  const sampler = new Sampler(setup, new Run({ threads: 1 }));
  try {
    return (await sampler.draw(ROWS, { known: known.arrays, conditions }, new Random("sampler"))).rows;
  } finally {
    await sampler.release();
  }
}

// The components overlap, so that too much guidance shows as clearly as too little.
const CENTRES = [-0.8, 0.9];
const SHARES = [0.75, 0.25];
const SPREAD = 0.6;
const component = (which: number) => (x: number) => normalRank((x - CENTRES[which]) / SPREAD);

function logResponsibilities({ x, sigma }: NoisyRows): Tensor {
  const variance = add(square(sigma), SPREAD ** 2);
  return logSoftmax(sub(constant(SHARES.map(Math.log)), div(square(sub(x, constant(CENTRES))), mul(variance, 2))));
}

/** The exact denoiser of a normal. */
function shrink({ x, sigma }: NoisyRows, centre: Tensor | number): Tensor {
  return add(centre, div(mul(sub(x, centre), SPREAD ** 2), add(square(sigma), SPREAD ** 2)));
}

const denoiseMixture = (rows: NoisyRows): Tensor =>
  shrink(rows, reduceSum(mul(exp(logResponsibilities(rows)), constant(CENTRES)), [1]));

describe.each([
  ["multistep", multistepSchedule(karrasLevels(64, 30, 0.004))],
  ["ancestral", ancestralSchedule(cosineLevels(300))],
])("the %s sampler, with an exact denoiser", (_, schedule) => {
  const setup = { layout: new Layout([[{ kind: "rank" }]], -1), schedule, denoise: denoiseMixture, guides: [] };
  const controller = {
    conditionWidth: 2,
    score: (rows: NoisyRows, wanted: Tensor) => mul(logResponsibilities(rows), wanted),
  };
  const alternating = Float32Array.from(times(ROWS / 2, () => [1, 0, 0, 1]).flat());

  test("weighs rows so as to undo a proposal, however wrong that is", async () => {
    const sampler = new Sampler(
      { ...setup, guides: [{ controller, weight: 0.6, isProposal: true }] },
      new Run({ threads: 1 }),
    );
    // The weights have a heavy tail. With this many rows, the weighted mean has a standard error of about 0.025.
    const count = 8 * ROWS;
    const conditions = [Float32Array.from(times(count, () => [0, 1]).flat())];
    const { rows, logWeights } = await sampler.draw(count, { known: {}, conditions }, new Random("aid"));
    await sampler.release();
    const unaided = CENTRES[0] * SHARES[0] + CENTRES[1] * SHARES[1];
    expect(mean(rows)).toBeGreaterThan(unaided + 0.5);
    const weights = logWeights.map(Math.exp);
    const weighted = rows.map((x, row) => x * weights[row]);
    expectMean(weights, 1);
    expectMean(weighted, unaided);
  });

  test("draws a normal", async () => {
    const values = await draw({ ...setup, denoise: (rows) => shrink(rows, 0.5) });
    expectNear(mean(values), 0.5, 0.025);
    expectNear(deviation(values), SPREAD, 0.025);
  });

  test("draws a mixture", async () => {
    const exact = (x: number): number => SHARES[0] * component(0)(x) + SHARES[1] * component(1)(x);
    expect(distanceFrom(await draw(setup), exact)).toBeLessThan(0.025);
  });

  test.each([[[1]], [[0.25, 0.75]]])("draws each row's posterior under guides of the weights %j", async (weights) => {
    const guides = weights.map((weight) => ({ controller, weight }));
    const values = await draw(
      { ...setup, guides },
      weights.map(() => alternating),
    );
    for (const which of [0, 1]) {
      expect(
        distanceFrom(
          values.filter((_, row) => row % 2 === which),
          component(which),
        ),
      ).toBeLessThan(0.035);
    }
  });
});

/** A schedule is linear on standard normal data, so the variance that it ends with can be worked out. */
function finalVariance(schedule: Schedule): number {
  let [variance, covariance, recalled] = [1 + schedule[0].sigma ** 2, 0, 0];
  for (const { sigma, keep, gain, recall, noise } of schedule) {
    const gradient = 1 / (1 + sigma ** 2);
    const factor = keep + gain * gradient;
    [variance, covariance, recalled] = [
      factor ** 2 * variance + 2 * factor * recall * covariance + recall ** 2 * recalled + noise ** 2,
      gradient * (factor * variance + recall * covariance),
      gradient ** 2 * variance,
    ];
  }
  return variance;
}

test.each([
  ["multistep", 2, (steps: number) => multistepSchedule(karrasLevels(steps, 30, 0.001))],
  ["ancestral", 1, (steps: number) => ancestralSchedule(cosineLevels(steps))],
])("the error of the %s schedule is of order %i", (_, order, scheduleOf) => {
  const [coarse, fine] = [200, 400].map((steps) => Math.abs(finalVariance(scheduleOf(steps)) - 1));
  expectNear(Math.log2(coarse / fine), order, 0.25);
});

test("the default preset's few steps give a normal about its width", () => {
  const { schedule } = buildDiffusion(PRESETS.default.architecture, [[{ kind: "rank" }]]);
  expectNear(Math.sqrt(finalVariance(schedule)), 1, 0.08);
});

describe("the default denoiser before any training", () => {
  const counts = [[70, 30], [50, 2, 18, 25, 5], times(40, (code) => 1 + (code % 4))];
  const parts: Part[] = [{ kind: "rank" }, ...counts.map((own): Part => ({ kind: "code", counts: own, nulls: [0] }))];
  const { layout, schedule, denoiser } = buildDiffusion(
    smallPreset(8).architecture,
    parts.map((part) => [part]),
  );
  const weights = frozen(denoiser.parameters, initialWeights(denoiser.parameters, new Random(1)));
  const setup = { layout, schedule, guides: [], denoise: (rows: NoisyRows) => denoiser.apply(weights, rows) };

  function expectShares(codes: Float32Array, expected: readonly number[]): void {
    const total = expected.reduce((a, b) => a + b);
    const errors = expected.map((count, code) => Math.abs(share(codes, (found) => found === code) - count / total));
    expect(Math.max(...errors)).toBeLessThan(0.025);
    expect(codes.every((code) => expected[code] > 0)).toBe(true);
  }

  test("gives every marginal, and no invalid code", async () => {
    const [ranks, ...codes] = layout.read(await draw(setup), ROWS);
    expect(distanceFrom(ranks, (rank) => rank)).toBeLessThan(0.03);
    for (const [part, own] of counts.entries()) expectShares(codes[part], own);
  });

  test("keeps known cells, and draws no null that is ruled out", async () => {
    const known = new KnownCells(layout, ROWS);
    for (let row = 0; row < ROWS; row++) {
      known.fix(row, 0, 1.25);
      known.ruleOutNull(row, 2);
      known.fix(row, 3, row % 40);
    }
    const [ranks, free, present, fixed] = layout.read(await draw(setup, [], known), ROWS);
    expect(new Set(ranks)).toEqual(new Set([Math.fround(normalRank(1.25))]));
    expect([...fixed]).toEqual(times(ROWS, (row) => row % 40));
    expectShares(free, counts[0]);
    expectShares(present, counts[1].with(0, 0));
  });
});
