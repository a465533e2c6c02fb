import { describe, expect, test } from "vitest";
import { sum } from "../../src/base/arrays.js";
import { Random } from "../../src/base/random.js";
import type { Part } from "../../src/codec/codec.js";
import { type CodeSlot, Layout } from "../../src/diffusion/layout.js";
import { Levels } from "../../src/diffusion/levels.js";
import { mul, total } from "../../src/tensor/ops.js";
import { expectAllNear, times } from "../statistics.js";
import { expectGradients, runOnce } from "../tensor/support.js";

const SIGMAS = [0.5, 1, 6];

describe.each([
  ["one block", [2, 3, 5]],
  ["several blocks", [3, 100, 60, 2, 130]],
])("codes in %s", (_, sizes) => {
  const random = new Random(...sizes);
  const parts = sizes.map((size): Part[] => [
    { kind: "code", counts: times(size, () => 1 + random.below(9)), nulls: [] },
  ]);
  const layout = new Layout(parts, -1);
  const slots = layout.slots as CodeSlot[];
  const levels = new Levels(layout);
  const rows = SIGMAS.length;
  const perCode = (make: (slot: CodeSlot, row: number, part: number) => number[]): Float32Array =>
    Float32Array.from(times(rows, (row) => slots.flatMap((slot, part) => make(slot, row, part))).flat());
  const truth = times(rows, () => sizes.map((size) => random.below(size)));
  const sign = (code: number, place: number): number => 2 * (Math.floor(code / 2 ** place) % 2) - 1;

  const byLevel = [rows, layout.levels];
  const shapes = { bits: [rows, layout.width], sigma: [rows, 1], allowed: byLevel, logits: byLevel, target: byLevel };
  const arrays = {
    bits: perCode((slot, row, part) =>
      times(slot.bits, (place) => sign(truth[row][part], place) + SIGMAS[row] * random.normal()),
    ),
    sigma: Float32Array.from(SIGMAS),
    allowed: perCode((slot, row, part) =>
      slot.prior.map((_, code) => Number(code === truth[row][part] || random.uniform() < 0.8)),
    ),
    logits: perCode((slot) => slot.prior.map(() => random.normal())),
    target: perCode((slot, row, part) => slot.prior.map((_, code) => Number(code === truth[row][part]))),
  };

  /** Bayes' rule for one code, with the network's logits times `trust`. */
  function exact(slot: CodeSlot, row: number, trust: number): number[] {
    const weights = slot.prior.map((prior, code) => {
      const at = row * layout.levels + slot.firstLevel + code;
      const distance = sum(
        times(slot.bits, (place) => (arrays.bits[row * layout.width + slot.start + place] - sign(code, place)) ** 2),
      );
      return prior * arrays.allowed[at] * Math.exp(trust * arrays.logits[at] - distance / (2 * SIGMAS[row] ** 2));
    });
    return weights.map((weight) => weight / sum(weights));
  }

  test("belief, posterior, expected bits and loss follow Bayes' rule", async () => {
    const found = await runOnce(shapes, arrays, ({ bits, sigma, allowed, logits, target }) => {
      const belief = levels.belief(bits, sigma, allowed);
      const posterior = levels.posterior(belief, logits);
      return { belief, posterior, bits: levels.expectedBits(posterior), loss: levels.loss(belief, logits, target) };
    });
    expectAllNear(
      found.belief,
      perCode((slot, row) => exact(slot, row, 0)),
      1e-5,
      "belief",
    );
    expectAllNear(
      found.posterior,
      perCode((slot, row) => exact(slot, row, 1)),
      1e-5,
      "posterior",
    );
    const bits = perCode((slot, row) =>
      times(slot.bits, (place) => sum(exact(slot, row, 1).map((p, code) => p * sign(code, place)))),
    );
    expectAllNear(found.bits, bits, 1e-5, "bits");
    const loss = sum(perCode((slot, row, part) => [-Math.log(exact(slot, row, 1)[truth[row][part]])]));
    expectAllNear(found.loss, [loss], 1e-4, "loss");
  });

  test("the loss has the gradient of finite differences at the logits", async () => {
    await expectGradients(
      shapes,
      arrays,
      ({ bits, sigma, allowed, logits, target }) =>
        mul(levels.loss(levels.belief(bits, sigma, allowed), logits, target), 0.5),
      { varied: ["logits"] },
    );
  });

  test("the belief has the gradient of finite differences at the bits, which guidance follows", async () => {
    await expectGradients(
      shapes,
      arrays,
      ({ bits, sigma, allowed, logits }) => total(mul(levels.belief(bits, sigma, allowed), logits)),
      { varied: ["bits"], tolerance: 5e-3 },
    );
  });

  test("a known code stays certain against bits and logits that deny it", async () => {
    const denial = {
      ...arrays,
      bits: perCode((slot, row, part) => times(slot.bits, (place) => -sign(truth[row][part], place))),
      sigma: new Float32Array(rows).fill(0.002),
      logits: arrays.target.map((isTrue) => (isTrue ? -500 : 500)),
    };
    const { posterior } = await runOnce(shapes, denial, ({ bits, sigma, logits, target }) => ({
      posterior: levels.posterior(levels.belief(bits, sigma, target), logits),
    }));
    expect(posterior).toEqual(arrays.target);
  });
});
