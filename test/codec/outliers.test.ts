import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { times } from "../statistics.js";
import { fitColumn, regenerate } from "./support.js";

const random = new Random("outliers");
const USUAL = times(196, () => (50 * random.uniform()).toFixed(2));
const generated = (cells: string[]): number[] => regenerate(cells, { type: "number" }, 10_000).map(Number);

test.each(["1e308", "-1e308", "4e12"])("a lone %s is left out, and stretches no other value", (absurd) => {
  expect(generated([...USUAL, absurd]).filter((value) => !(value >= 0 && value <= 50))).toEqual([]);
});

test("outliers keep their rate, and a lone one is not repeated", () => {
  const values = generated([...USUAL, "98765.43", "-30000.5", "-20000.5", "-10000.5"]);
  const [above, below] = [values.filter((value) => value > 50), values.filter((value) => value < 0)];
  expect(above.length / values.length).toBeCloseTo(1 / 200, 2.5);
  expect(below.length / values.length).toBeCloseTo(3 / 200, 2);
  expect(Math.min(...above)).toBeGreaterThan(49_000);
  expect(above.filter((value) => value === 98765.43).length).toBeLessThan(2);
});

test("the gap between two clusters stays empty", () => {
  const values = generated([
    ...USUAL.slice(0, 110),
    ...USUAL.slice(110).map((cell) => `10000${cell.padStart(5, "0")}`),
  ]);
  expect(values.filter((value) => value > 50 && value < 1e6)).toEqual([]);
});

test.each([
  ["differ in the last digit", times(5, (i) => `123456789012345678${i}`)],
  ["end at the largest integer", times(3, (i) => `922337203685477580${7 - i}`)],
])("long codes that %s stay the same codes", (_, codes) => {
  const cells = times(6 * codes.length, (row) => codes[row % codes.length]);
  expect(new Set(regenerate(cells))).toEqual(new Set(codes));
});

test("long measurements stay numbers", () => {
  expect(fitColumn(times(100, () => (1 + random.uniform()).toFixed(20))).column.schema.type).toBe("number");
});
