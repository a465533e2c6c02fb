import fc from "fast-check";
import { expect, test } from "vitest";
import { indices } from "../../src/base/arrays.js";
import { normalRank } from "../../src/base/normal.js";
import { Random, type RandomKey, WeightedChoice } from "../../src/base/random.js";
import { correlation, deviation, distanceFrom, expectNear, mean, share, times } from "../statistics.js";

function opening(...key: RandomKey): number[] {
  const random = new Random(...key);
  return times(4, () => random.bits());
}

test("a stream depends on its key alone, whatever other streams do meanwhile", () => {
  const keys = fc.array(fc.oneof(fc.string(), fc.nat()));
  fc.assert(
    fc.property(keys, (key) => {
      const [random, twin] = [new Random(...key), new Random(...key)];
      const interleaved = times(4, () => {
        twin.normal();
        return random.bits();
      });
      expect(interleaved).toEqual(opening(...key));
    }),
    { seed: 1 },
  );
});

test("keys that are spelt alike name different streams", () => {
  const keys = [[], [""], [1], ["1"], [1, 2], [2, 1], [12], ["1,2"], ["a", "b"], ["ab"], [2 ** 32 + 1], [1, 0]];
  expect(new Set(keys.map((key) => opening(...key).join())).size).toBe(keys.length);
});

test("the streams of neighbouring keys are unrelated", () => {
  const firsts = times(5001, (step) => new Random(7, "step", step).uniform());
  expect(distanceFrom(firsts, (value) => value)).toBeLessThan(0.03);
  expectNear(correlation(firsts.slice(1), firsts.slice(0, -1)), 0, 0.05);
});

test("uniform numbers are uniform and independent", () => {
  const random = new Random("uniform");
  const values = times(100_000, () => random.uniform());
  expect(distanceFrom(values, (value) => value)).toBeLessThan(0.007);
  expectNear(correlation(values.slice(1), values.slice(0, -1)), 0, 0.015);
});

test("normal numbers have the normal's moments, shape and tails", () => {
  const values = [...new Random("normal").fillNormal(new Float32Array(1_000_000))];
  for (const [power, moment, tolerance] of [
    [1, 0, 0.004],
    [2, 1, 0.006],
    [3, 0, 0.016],
    [4, 3, 0.04],
  ]) {
    expectNear(mean(values.map((value) => value ** power)), moment, tolerance, `moment ${power}`);
  }
  expect(distanceFrom(values.slice(0, 100_000), normalRank)).toBeLessThan(0.007);
  // Beyond 3.44 the ziggurat has a method of its own.
  for (const [bound, area] of [
    [2, 0.02275],
    [3, 0.00135],
    [3.5, 2.326e-4],
    [4, 3.167e-5],
  ]) {
    for (const sign of [1, -1]) {
      const count = values.filter((value) => sign * value > bound).length;
      expectNear(count, area * values.length, 4 * Math.sqrt(area * values.length), `beyond ${sign * bound}`);
    }
  }
});

test("fillNormal gives the numbers of normal, and leaves the stream where that would", () => {
  const [filled, single] = [new Random("both"), new Random("both")];
  expect(filled.fillNormal(new Float32Array(5000))).toEqual(Float32Array.from(times(5000, () => single.normal())));
  expect(filled.bits()).toBe(single.bits());
});

test("fillNormal takes a deviation", () => {
  expectNear(deviation(new Random(1).fillNormal(new Float32Array(10_000), 3)), 3, 0.1);
});

test("below gives every number equally often", () => {
  const random = new Random("below");
  const draws = times(14_000, () => random.below(7));
  expect(new Set(draws)).toEqual(new Set(indices(7)));
  for (const value of indices(7))
    expectNear(
      share(draws, (draw) => draw === value),
      1 / 7,
      0.012,
    );
});

test("shuffle gives every order equally often", () => {
  const random = new Random("shuffle");
  const orders = times(30_000, () => random.shuffle(["a", "b", "c"]).join(""));
  for (const order of ["abc", "acb", "bac", "bca", "cab", "cba"]) {
    expectNear(
      share(orders, (found) => found === order),
      1 / 6,
      0.01,
      order,
    );
  }
});

test("a weighted choice draws by weight, and never what has none", () => {
  const [random, choice] = [new Random("lottery"), new WeightedChoice([0, 1, 0, 3, 0])];
  const draws = times(10_000, () => choice.draw(random));
  expect(new Set(draws)).toEqual(new Set([1, 3]));
  expectNear(
    share(draws, (draw) => draw === 3),
    0.75,
    0.02,
  );
});
