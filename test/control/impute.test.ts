import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import type { Random } from "../../src/base/random.js";
import { type ImputeSummary, impute, type Model, oversample } from "../../src/index.js";
import { applySchema } from "../../src/pii/profile.js";
import { findClasses } from "../../src/schema/classes.js";
import { shortfalls } from "../../src/synthesizer/shares.js";
import { deviation, expectNear, mean, share } from "../statistics.js";
import { failure, grid, scratchFile, scratchFolder } from "../support.js";
import { cellsOf, numbersOf, smallPreset, textTable } from "../tables.js";
import { fitModel, madeTable } from "./support.js";

const CITIES = ["Lyon", "Nice", "Bonn", "Kiel"];
function holedRow(random: Random, row: number) {
  const [x, city] = [random.normal(), random.below(4)];
  return {
    x: x.toFixed(3),
    y: row % 4 === 0 ? "n/a" : (0.8 * x + 0.6 * random.normal()).toFixed(3),
    side: row % 5 === 0 ? null : x > 0 ? "right" : "left",
    city: row % 7 === 0 ? null : CITIES[city],
    country: city < 2 ? "FR" : "DE",
    never: null,
  };
}
const holed = madeTable(3000, holedRow);
const options = { seed: 1, threads: 1 };

describe("impute", () => {
  let model: Model;
  beforeAll(async () => {
    // Even with this much data and training, the small model draws the conditional a little wide: about 0.65.
    ({ model } = await fitModel(madeTable(12_000, holedRow), 2000, { preset: smallPreset() }));
  });
  const residuals = (table: typeof holed): number[] => {
    const xs = numbersOf(table, "x");
    return numbersOf(table, "y")
      .map((y, row) => y - 0.8 * xs[row])
      .filter((_, row) => row % 4 === 0);
  };

  test("draws from the conditional distribution, and changes nothing else", async () => {
    let summary!: ImputeSummary;
    const filled = await impute(holed, { ...options, model, onSummary: (own) => (summary = own) });
    const [before, after] = [grid(holed), grid(filled)];
    expect(
      after.map((cells, row) =>
        cells.map((cell, at) => ([null, "n/a"].includes(before[row][at] as never) ? before[row][at] : cell)),
      ),
    ).toEqual(before);
    expect(after.flatMap((cells) => cells.slice(0, 5)).filter((cell) => cell === null || cell === "n/a")).toEqual([]);
    expectNear(mean(residuals(filled)), 0, 0.1);
    expectNear(deviation(residuals(filled)), 0.6, 0.1);
    expect(
      share(filled.toObjects(), ({ city, country }) => CITIES.indexOf(String(city)) < 2 === (country === "FR")),
    ).toBeGreaterThan(0.99);
    expect(summary.columns).toEqual([
      { name: "y", filled: 750 },
      { name: "side", filled: 600 },
      { name: "city", filled: 429 },
    ]);
    expect(summary.warnings).toEqual([expect.stringMatching(/no value to learn from in "never"/)]);
  });

  test.each(["a model", "its own training"])("gives a best guess near the conditional mean, from %s", async (from) => {
    const filled = await impute(holed, {
      ...options,
      ...(from === "a model" ? { model } : { steps: 300 }),
      bestGuess: true,
    });
    expect(Math.hypot(mean(residuals(filled)), deviation(residuals(filled)))).toBeLessThan(0.2);
    expect(
      share(
        filled.toObjects().filter((_, row) => row % 5 === 0),
        ({ x, side }) => Number(x) > 0 === (side === "right"),
      ),
    ).toBeGreaterThan(0.95);
  });

  test("guesses a skewed number above its median", async () => {
    const skewed = madeTable(1000, (random, row) => ({
      x: random.normal().toFixed(3),
      y: row % 2 === 0 ? null : Math.exp(1.5 * random.normal()).toFixed(3),
    }));
    const filled = await impute(skewed, { ...options, steps: 60, bestGuess: true });
    // The median is 1, and the mean 3.1. The draws are narrower than the data, so their mean lies between.
    const guess = mean(numbersOf(filled, "y").filter((_, row) => row % 2 === 0));
    expect(guess).toBeGreaterThan(1.1);
    expect(guess).toBeLessThan(3.1);
  });

  test("solves a found rule for a missing cell, in spite of a rounding error", async () => {
    // The rows without a price have a total of 9.95, and 9.95 / 5 is not quite 1.99.
    const sales = madeTable(420, (_, row) => {
      const [price, quantity] = [[1.99, 4.5, 30.25][row % 3], 1 + (row % 7)];
      const total = (price * quantity).toFixed(2);
      return { price: row % 42 === 18 ? null : String(price), quantity, total };
    });
    const filled = await impute(sales, { ...options, steps: 1, bestGuess: true });
    const prices = numbersOf(filled, "price").filter((_, row) => row % 42 === 18);
    expect(prices).toEqual(Array(10).fill(1.99));
  });

  test("guesses a draw that meets the found rules, although other draws give up on them", async () => {
    // Their windows are so narrow that about one draw in ten never finds its own.
    const holes = [...Array(80).keys()].filter((row) => Math.abs(((row * 37) % 1000) - 700) < 150);
    const spans = madeTable(400, (_, row) => {
      const [start, length] = [(row * 37) % 1000, (row * 11) % 500];
      if (holes.includes(row)) return { start, middle: null, end: start + 4 };
      return { start, middle: start + ((row * 7) % (length + 1)), end: start + length };
    });
    const warnings = [];
    const onWarning = (message) => warnings.push(message);
    const filled = await impute(spans, { ...options, steps: 1, bestGuess: true, onWarning });
    expect(warnings.filter((message) => message.includes("could not be met"))).toEqual([]);
    const [starts, middles] = ["start", "middle"].map((name) => numbersOf(filled, name));
    for (const row of holes) expect([0, 1, 2, 3, 4]).toContain(middles[row] - starts[row]);
  });

  test("says so if best guesses break a found rule, however many must", async () => {
    const spans = madeTable(400, (_, row) => {
      const [start, length] = [(row * 37) % 1000, (row * 11) % 500];
      if (row % 20 === 0) return { start, middle: null, end: start - 100 };
      return { start, middle: start + ((row * 7) % (length + 1)), end: start + length };
    });
    const warnings = [];
    await impute(spans, { ...options, steps: 1, bestGuess: true, onWarning: (message) => warnings.push(message) });
    expect(warnings).toContainEqual(expect.stringMatching(/middle.*could not be met in every row/));
  });

  test("does not take two cells that are unknown together for a rare structural null", async () => {
    const jobs = madeTable(2000, (random, row) => ({
      age: 20 + random.below(40),
      employer: row % 10 === 0 ? null : row % 100 === 1 ? "none" : ["firm", "state"][random.below(2)],
      role: row % 10 === 0 || row % 100 === 1 ? null : ["clerk", "driver"][random.below(2)],
    }));
    const warnings: string[] = [];
    const filled = await impute(jobs, { ...options, steps: 60, onWarning: (message) => warnings.push(message) });
    const employers = cellsOf(filled, "employer").filter((_, row) => row % 10 === 0);
    expect(share(employers, (employer) => employer === "none")).toBeLessThan(0.2);
    expect(warnings).toEqual([expect.stringMatching(/filling all nulls in "role" contradicts/)]);
  });

  test("gives several imputations of the columns that are named, and marks the rows", async () => {
    const filled = await impute(holed, { ...options, model, draws: 2, columns: "y", mark: "filled" });
    const ys = cellsOf(filled, "y");
    expect(cellsOf(filled, "imputation")).toEqual([...Array(3000).fill(1), ...Array(3000).fill(2)]);
    expect(cellsOf(filled, "side").slice(3000)).toEqual(cellsOf(holed, "side"));
    expect(cellsOf(filled, "filled")).toEqual(ys.map((_, row) => row % 4 === 0));
    expectNear(
      share([...ys.keys()].slice(3000), (row) => ys[row] !== ys[row - 3000]),
      0.25,
      0.01,
    );
  });

  test("keeps a file's spelling, and its rows that are empty throughout", async () => {
    const lines = Array.from({ length: 40 }, (_, row) => (row === 5 ? ";" : `${row},50;"k${row % 2}"`));
    const output = join(scratchFolder(), "out.csv");
    await impute(scratchFile(`size;kind\r\n${lines.join("\r\n")}\r\n`), { ...options, steps: 2, output });
    expect(readFileSync(output, "utf8").split("\r\n").slice(1, -1)).toEqual(
      lines.with(5, expect.stringMatching(/^\d+,50;"k[01]"$/)),
    );
  });

  test("refuses clashing options, unknown columns and the paper's preset, and needs no model without nulls", async () => {
    await expect(impute(holed, { bestGuess: true, draws: 2 })).rejects.toMatchObject(
      failure("invalid_option", /cannot be combined/),
    );
    await expect(impute(holed, { columns: "y,sid" })).rejects.toMatchObject(
      failure("invalid_option", /nearest are "side"/),
    );
    await expect(impute(holed, { preset: "paper" })).rejects.toMatchObject(failure("invalid_option", /known cells/));
    expect(grid(await impute(holed, { columns: ["x"] }))).toEqual(grid(holed));
  });
});

describe("shares of classes", () => {
  const wanted = (counts: number[], shares: string[], unlabelled = 0): number[] => {
    const cells = [...counts.flatMap((count, i) => Array(count).fill(`c${i}`)), ...Array(unlabelled).fill(null)];
    const [label] = applySchema(textTable({ label: cells })).columns;
    const classes = findClasses(label);
    const rows = shortfalls(label, classes, shares);
    return counts.map((_, i) => rows[classes.cells.indexOf(`c${i}`)]);
  };

  test("take the fewest new rows", () => {
    expect(wanted([70, 10], ["c1=0.3"])).toEqual([0, 20]);
    expect(wanted([60, 30, 10], ["c2=0.05"])).toEqual([67, 33, 0]);
    expect(wanted([60, 10], ["c1=0.3"], 10)).toEqual([0, 20]);
    expect(wanted([60, 10], ["c0=0.25", "label=c1=75%"])).toEqual([0, 170]);
  });

  test("are met to the nearest row, and drop none", () => {
    const counts = fc.array(fc.integer({ min: 2, max: 200 }), { minLength: 3, maxLength: 5 });
    fc.assert(
      fc.property(counts, fc.integer({ min: 1, max: 49 }), fc.integer({ min: 1, max: 49 }), (real, a, b) => {
        const added = wanted(real, [`c0=${a}%`, `c1=${b}%`]);
        const total = [...real, ...added].reduce((x, y) => x + y);
        expect(Math.min(...added)).toBeGreaterThanOrEqual(0);
        for (const [i, percent] of [a, b].entries())
          expect(Math.abs(real[i] + added[i] - (percent * total) / 100)).toBeLessThan(1);
      }),
      { seed: 1, numRuns: 100 },
    );
  });

  test.each([
    [["c1=1"], /leaves no room for 70 real rows/],
    [["c1=0"], /never dropped/],
    [["c0=0.2", "c1=0.2"], /add up to 1/],
    [["c3=0.5"], /unknown class "c3"/],
  ])("refuse %s", (shares, message) => {
    expect(() => wanted([70, 10], shares)).toThrow(message);
  });

  test("are what oversample writes, with a label of any type, unlabelled rows and ten classes", async () => {
    const rows = Array.from({ length: 130 }, (_, row) => ({
      n: row * 1.5,
      flag: row % 13 === 0,
      digit: row < 10 ? null : Math.max(0, (row % 30) - 20),
    }));
    const flagged = (await oversample(rows, { ...options, steps: 2, label: "flag", share: "true=0.25" })).toObjects();
    expect([flagged.length, flagged.filter(({ flag }) => flag === true).length]).toEqual([160, 40]);
    const warnings: string[] = [];
    const digits = cellsOf(
      await oversample(rows, { ...options, steps: 2, label: "digit", onWarning: (text) => warnings.push(text) }),
      "digit",
    );
    expect([null, 0, 9].map((value) => digits.filter((digit) => digit === value).length)).toEqual([10, 84, 84]);
    expect(warnings).toContainEqual(expect.stringMatching(/missing in 10 rows/));
  });
});
