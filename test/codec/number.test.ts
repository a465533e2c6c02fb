import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { decimalsOf, roundTo } from "../../src/codec/precision.js";
import type { Cell } from "../../src/table/column.js";
import { distanceBetween, expectNear, mean, share, times } from "../statistics.js";
import { decodeAnything, fitColumn, regenerate } from "./support.js";

function column<T extends Cell>(make: (random: Random, row: number) => T, count = 2000): T[] {
  const random = new Random("column");
  return times(count, (row) => make(random, row));
}

const digits = (random: Random, count: number): string =>
  times(count, (i) => (i === 0 ? 1 + random.below(8) : random.below(10))).join("");
const anything = (cells: readonly Cell[]): Cell[] => decodeAnything(fitColumn(cells).codec, 5000);

test.each<[string, (random: Random, row: number) => string, RegExp]>([
  ["whole numbers", (random) => String(random.below(5000) - 100), /^(?:0|-?[1-9]\d*)$/],
  ["whole numbers with a point", (random) => `${random.below(5000)}.0`, /^\d+\.0$/],
  ["two decimals", (random) => random.normal().toFixed(2).replace("-0.00", "0.00"), /^(?!-0\.00)-?\d\.\d\d$/],
  // Without a whole number among them, the cells would look padded to one decimal.
  [
    "up to three decimals",
    (random, row) => (row ? String(random.below(1e5) / 1000) : "40"),
    /^\d+(?:\.\d{0,2}[1-9])?$/,
  ],
  ["multiples of 0.05", (random) => (random.below(3000) * 0.05).toFixed(2), /^\d+\.\d[05]$/],
  ["multiples of 1,000", (random) => String(1000 * (1 + random.below(3000))), /^\d+000$/],
  ["prices that end in .99", (random) => `${random.below(3000)}.99`, /^\d+\.99$/],
  ["signed changes", (random) => `${random.below(2) ? "+" : "-"}${1 + random.below(900)}`, /^(?:[+-]\d+|0)$/],
  ["values near 1e-12", (random) => ((1 + 8 * random.uniform()) * 1e-12).toExponential(3), /^[1-9]\.\d{3}e-12$/],
  ["small values spelt out", (random) => `0.00000000000${digits(random, 4)}`, /^0\.0{11}[1-9]\d{3}$/],
  ["values near 1e18", (random) => `${(1 + 8 * random.uniform()).toFixed(4)}E+18`, /^[1-9]\.\d{4}E\+18$/],
  ["exponents of two digits", (random) => `${(1 + 8 * random.uniform()).toFixed(3)}e-05`, /^[1-9]\.\d{3}e-05$/],
  ["integers above 2^53", (random) => digits(random, 19), /^[1-9]\d{18}$/],
  ["decimals with 18 digits", (random) => `0.${digits(random, 18)}`, /^0\.\d{18}$/],
])("%s keep their form and distribution", (_, make, form) => {
  const real = column(make);
  const generated = regenerate(real);
  expect([...generated, ...anything(real)].filter((cell) => !form.test(String(cell)))).toEqual([]);
  expect(distanceBetween(generated.map(Number), real.map(Number))).toBeLessThan(0.05);
  expect(new Set(generated).size).toBeGreaterThan(0.8 * new Set(real).size);
});

test.each([1e-300, 1e-12, 1e18, 1e300])("JavaScript numbers near %d keep their magnitude", (scale) => {
  const generated = regenerate(column((random) => scale * (1 + random.uniform()))) as number[];
  expect(generated.filter((value) => !(typeof value === "number" && value >= scale && value <= 2 * scale))).toEqual([]);
  expectNear(mean(generated.map((value) => value / scale)), 1.5, 0.03);
});

test("the extremes of a small column stand for their share of the ranks, and so are no outliers", () => {
  const { codec, column: typed } = fitColumn(times(20, (row) => Math.sqrt(row + 2)));
  expect(codec.encode([typed])).toMatchObject([
    { low: { 0: 0, 19: expect.closeTo(0.95, 5) }, high: { 0: expect.closeTo(0.05, 5), 19: 1 } },
  ]);
});

test("a long tail keeps its mean", () => {
  const real = column((random) => Math.exp(2 * random.normal()));
  const { codec } = fitColumn(real);
  const [{ cells, codes }] = codec.decode([Float32Array.from(times(50_000, (i) => (i + 0.5) / 50_000))], 50_000);
  expectNear(mean(Array.from(codes, (code) => Number(cells[code]))) / mean(real), 1, 0.03);
});

test.each<[string, string, number, (random: Random) => number]>([
  ["an amount that is mostly zero", "0", 0.9, (random) => 500 + random.below(4000)],
  ["zero between gains and losses", "0", 0.5, (random) => (random.below(2) ? 1 : -1) * (500 + random.below(4000))],
  ["-1 for unknown", "-1", 0.03, (random) => 18 + random.below(70)],
  ["999 for unknown", "999", 0.01, (random) => 18 + random.below(70)],
  ["the largest 64-bit integer for unknown", "9223372036854775807", 0.03, (random) => random.below(1e6)],
])("%s keeps its share, with nothing in the gap beside it", (_, special, rate, make) => {
  const real = column((random) => (random.uniform() < rate ? special : String(make(random))));
  const isSpecial = (cell: Cell): boolean => cell === special;
  expectNear(share(regenerate(real), isSpecial), share(real, isSpecial), 4 * Math.sqrt(rate / real.length));
  const others = real.filter((cell) => !isSpecial(cell)).map(Number);
  const below = Math.max(...others.filter((value) => value < Number(special)));
  const above = Math.min(...others.filter((value) => value > Number(special)));
  expect(anything(real).filter((cell) => !isSpecial(cell) && Number(cell) > below && Number(cell) < above)).toEqual([]);
});

test.each(["-1", "999999"])("the code %s does not take the other values off their grid", (code) => {
  const real = column((random, row) => (row % 40 === 0 ? code : String(250 * random.below(3000))));
  expect(anything(real).filter((cell) => cell !== code && Number(cell) % 250 !== 0)).toEqual([]);
});

test("the noise of binary arithmetic in a few values does not lengthen the rest", () => {
  const generated = regenerate(column((random) => random.below(2000) / 10 + 0.1));
  expect(share(generated, (cell) => String(cell).length <= 5)).toBeGreaterThan(0.95);
});

test("blanks, ? and n/a stay nulls in their spelling and at their rate", () => {
  const real = column((random, row) => (row % 50 < 4 ? [null, "?", "?", "n/a"][row % 50] : String(random.below(900))));
  const generated = regenerate(real);
  expect([null, "?", "n/a"].map((spelling) => generated.filter((cell) => cell === spelling).length)).toEqual([
    40, 80, 40,
  ]);
});

test("any number of declared spellings of null fit in a model", () => {
  const nulls = times(300, (i) => `error ${i}`);
  const real = [...nulls, ...column((random) => String(random.below(900)), 100)];
  expect(regenerate(real, { nulls }).slice(0, 300)).toEqual(nulls);
});

test.each<[string, Cell[]]>([
  ["a constant", ["7.50", "7.50", "7.50"]],
  ["a constant with nulls", ["7.50", null, "7.50"]],
  ["a column that is empty throughout", [null, null]],
  ["a few ratings", times(40, (row) => [1, 2, 5, 10][row % 4])],
])("%s comes back exactly", (_, real) => {
  expect(regenerate(real, { type: "number" })).toEqual(real);
  expect(new Set(anything(real))).toEqual(new Set(real));
});

test.each([50, 200, 891, 5000])("of %i rows, the spec holds at most one value in ten beside frequent ones", (count) => {
  // Frequent values lie among the rare ones, and so cut their runs short.
  const real = column(
    (random) => (random.uniform() < 0.5 ? 100.5 + random.below(count / 20) : 100 + (count / 20) * random.uniform()),
    count,
  );
  const kept = new Set(
    JSON.stringify(fitColumn(real).spec)
      .match(/\d+(?:\.\d+)?/g)
      ?.map(Number),
  );
  const exposed = new Set(real.filter((value) => kept.has(value)));
  const rare = [...exposed].filter((value) => real.filter((other) => other === value).length < 5);
  expect(rare.length).toBeGreaterThan(0);
  expect(rare.length).toBeLessThanOrEqual(count / 10);
});

test.each<[string, Intl.NumberFormatOptions]>([
  ["de-DE", { style: "currency", currency: "EUR" }],
  ["en-US", { style: "currency", currency: "USD", currencySign: "accounting" }],
  ["fr-FR", { minimumFractionDigits: 2 }],
  ["de-CH", { minimumFractionDigits: 2 }],
  ["sv-SE", { minimumFractionDigits: 2 }],
  ["en-IN", { minimumFractionDigits: 2 }],
  ["en-GB", { style: "unit", unit: "percent", minimumFractionDigits: 2 }],
])("numbers as %s spells them give the rows of a clean column, in that spelling", (locale, options) => {
  const { format } = new Intl.NumberFormat(locale, options);
  const clean = column((random) => (random.below(5) ? (random.below(1e8) - 2e7) / 100 : 0).toFixed(2), 300);
  const spell = (cell: Cell): string => format(Number(cell));
  expect(regenerate(clean.map(spell))).toEqual(regenerate(clean).map(spell));
});

test.each<[string, number, (random: Random) => number]>([
  ["40 scattered codes", 300, (random) => 100 + ((random.below(40) ** 2 * 37) % 9001)],
  ["600 scattered codes", 3000, (random) => 10_000 + ((random.below(600) ** 2 * 37) % 80_021)],
  [
    "types of which some are rare or unused",
    2000,
    (random) => [1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 13, 16, 17, 20, 23, 24][Math.floor(16 * random.uniform() ** 0.3)],
  ],
  ["ratings in halves", 100, (random) => [1, 2, 3, 4, 5, 5.5, 6, 6.5, 7, 7.5, 8, 8.5, 9, 10][random.below(14)]],
])("%s keep their set of values", (_, count, make) => {
  const real = column((random) => String(make(random)), count);
  expect(anything(real).filter((cell) => !real.includes(cell as string))).toEqual([]);
  expect(distanceBetween(regenerate(real).map(Number), real.map(Number))).toBeLessThan(0.15);
});

test("rounding and counting decimals go by a double's exact digits, also at ties", () => {
  expect([roundTo(1.005, 2), roundTo(0.125, 2), roundTo(-0.125, 2), roundTo(0.001, 2)]).toEqual([1, 0.13, -0.13, 0]);
  expect([5000, 7, 0.25, 0.1 + 0.2, 1e-7].map(decimalsOf)).toEqual([-3, 0, 2, 17, 7]);
  const values = column((random) => Number((1000 * random.normal()).toFixed(3)));
  expect(values.map((value) => roundTo(value, 2))).toEqual(values.map((value) => Number(value.toFixed(2))));
});
