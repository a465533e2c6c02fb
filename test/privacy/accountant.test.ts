import { describe, expect, test } from "vitest";
import { sum } from "../../src/base/arrays.js";
import { Accountant, deltaOfRho, rhoOfEpsilon } from "../../src/privacy/accountant.js";
import { Noise } from "../../src/privacy/noise.js";
import { seededNoise } from "./support.js";

/** How many standard deviations Pearson's statistic lies above its mean. Cells that expect under 5 draws are pooled. */
function misfit(weights: number[], draws: number, draw: () => number): number {
  const expected = weights.map((weight) => (draws * weight) / sum(weights));
  const seen = weights.map(() => 0);
  for (let i = 0; i < draws; i++) seen[draw()]++;
  const pool = (values: number[]): number[] => [
    ...values.filter((_, i) => expected[i] >= 5),
    sum(values.filter((_, i) => expected[i] < 5)),
  ];
  const [wanted, got] = [pool(expected), pool(seen)];
  const statistic = sum(wanted.map((count, i) => (got[i] - count) ** 2 / Math.max(count, 1)));
  return (statistic - wanted.length) / Math.sqrt(2 * wanted.length);
}

describe("noise", () => {
  const bell = (variance: number): number[] =>
    Array.from({ length: 401 }, (_, i) => Math.exp(-((i - 200) ** 2) / (2 * variance)));

  test.each([0.3, 2, 170.5])("the discrete Gaussian of variance %d has its exact probabilities", (variance) => {
    const noise = seededNoise(1);
    const draw = (): number => 200 + noise.gaussian(variance);
    expect(misfit(bell(variance), 15_000, draw)).toBeLessThan(4);
    expect(misfit(bell(1.3 * variance), 8_000, draw)).toBeGreaterThan(4);
  });

  test("the system's generator gives other noise each time, of the right size", () => {
    const [a, b] = [new Noise(), new Noise()].map((noise) => Array.from({ length: 2000 }, () => noise.gaussian(1e18)));
    expect(a).not.toEqual(b);
    expect(Math.abs(sum(a.map((x) => x * x)) / 2000 / 1e18 - 1)).toBeLessThan(0.25);
  });
});

describe("the accountant", () => {
  test("converts as published", () => {
    // The 2020 US census: ρ = 2.56 is ε = 17.14 at δ = 1e-10.
    expect(rhoOfEpsilon(17.14, 1e-10)).toBeCloseTo(2.56, 1);
    for (const epsilon of [0.01, 0.3, 1, 10, 100]) {
      const rho = rhoOfEpsilon(epsilon, 1e-6);
      expect(deltaOfRho(rho, epsilon) / 1e-6).toBeCloseTo(1, 4);
      // Bun and Steinke's ε = ρ + 2 √(ρ log(1/δ)) is looser.
      expect(rho + 2 * Math.sqrt(rho * Math.log(1e6))).toBeGreaterThan(epsilon);
    }
  });

  test("claims no less than the exact δ of a Gaussian mechanism (Balle and Wang, 2018)", () => {
    // The privacy loss is normal with mean ρ and variance 2ρ, and δ is the mean of (1 - exp(ε - loss))₊.
    for (const epsilon of [0.3, 1, 4]) {
      const rho = rhoOfEpsilon(epsilon, 1e-6);
      let exact = 0;
      for (let z = 0; z < 10; z += 1e-3)
        exact += Math.max(0, 1 - Math.exp(epsilon - rho - z * Math.sqrt(2 * rho))) * Math.exp((-z * z) / 2) * 3.989e-4;
      expect(exact).toBeLessThan(1e-6);
      expect(exact).toBeGreaterThan(1e-7);
    }
  });

  test("spends all of the budget and no more, and keeps a ledger", () => {
    const accountant = new Accountant(1, 1e-6);
    const meter = accountant.meter(1, "visits");
    for (let i = 0; i < 7; i++) meter.count("marginals", [5], accountant.rho / 10);
    meter.countKeys("categories", new Map(), accountant.rho / 10, accountant.deltaLeft);
    expect(() => meter.count("marginals", [5], 1.001 * accountant.rhoLeft)).toThrow("is left");
    for (const rho of [0, -1, Number.NaN]) expect(() => meter.choose("choices", [1], rho)).toThrow("is left");
    meter.choose("choices", [1, 2], accountant.rhoLeft);
    expect(accountant.rhoLeft).toBe(0);
    expect(() => meter.count("marginals", [5], 1e-12)).toThrow("is left");
    expect(accountant.ledger).toMatchObject([
      { purpose: "marginals", table: "visits", measurements: 7, delta: 0 },
      { purpose: "categories", measurements: 1, delta: 5e-7 },
      { purpose: "choices", measurements: 1 },
    ]);
    const spent = sum(accountant.ledger.map(({ rho }) => rho));
    expect(deltaOfRho(spent, 1) + 5e-7).toBeLessThanOrEqual(1e-6);
  });

  test("scales the noise by the rows of a unit, and refuses fractions", () => {
    const meter = new Accountant(10, 1e-6, seededNoise(2)).meter(3);
    const { counts, deviation } = meter.count("marginals", new Array(5000).fill(0), 0.02);
    expect(deviation).toBeCloseTo(15);
    expect(Math.sqrt(sum(counts.map((x) => x * x)) / 5000) / 15).toBeCloseTo(1, 1);
    expect(() => meter.count("marginals", [0.5], 0.02)).toThrow("no integer");
  });

  test("chooses with the probabilities of the exponential mechanism", () => {
    const meter = new Accountant(1000, 1e-6, seededNoise(3)).meter(2);
    const scores = [-40, 0, 10, 25, 26];
    // ρ = 0.02 is ε = 0.4, and two rows move a score by 2.
    const weights = scores.map((score) => Math.exp((0.4 * score) / 4));
    expect(misfit(weights, 8000, () => meter.choose("choices", scores, 0.02))).toBeLessThan(4);
  });

  test("releases the key of one unit less often than its δ, and common keys in sorted order", () => {
    const accountant = new Accountant(10, 0.1, seededNoise(4));
    const own = Array.from({ length: 5000 }, (_, i) => [`own ${i}`, 1] as const);
    const { counts } = accountant.meter().countKeys("categories", new Map([["z", 99], ["a", 99], ...own]), 0.01, 0.05);
    expect([...counts.keys()].filter((key) => key.length === 1)).toEqual(["a", "z"]);
    expect((counts.size - 2) / 5000).toBeLessThan(0.05);
    expect((counts.size - 2) / 5000).toBeGreaterThan(0.01);
  });
});
