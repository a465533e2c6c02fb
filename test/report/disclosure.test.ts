import fc from "fast-check";
import { expect, test } from "vitest";
import { sum } from "../../src/base/arrays.js";
import { Random } from "../../src/base/random.js";
import { FEWEST_ROWS, mergeSmallBins } from "../../src/evaluate/report/disclosure.js";
import { findHistogram } from "../../src/evaluate/report/histogram.js";
import { findLevels } from "../../src/evaluate/report/levels.js";
import { applySchema } from "../../src/pii/profile.js";
import { type TypedColumn, withSchemas } from "../../src/table/typed.js";
import { times } from "../statistics.js";
import { textTable } from "../tables.js";

type Values = readonly (string | number | null)[];

function columns(real: Values, synthetic: Values = real): [TypedColumn, TypedColumn] {
  const table = (values: Values) => textTable({ x: values.map((value) => (value === null ? null : String(value))) });
  const [column] = applySchema(table(real)).columns;
  return [column, withSchemas(table(synthetic), [column.schema]).columns[0]];
}

const repeat = (counts: Record<string, number>): string[] =>
  Object.entries(counts).flatMap(([value, count]) => times(count, () => value));

function normals(count: number): number[] {
  const random = new Random("normals");
  return times(count, () => 50 + 10 * random.normal());
}

test("merged bins cover every bin once, and each holds many rows or none", () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.constant(0), fc.nat(25)), { minLength: 1, maxLength: 40 }), (counts) => {
      const spans = mergeSmallBins(counts);
      expect([...spans.map(({ start }) => start), counts.length]).toEqual([0, ...spans.map(({ end }) => end)]);
      for (const { start, end } of spans.length > 1 ? spans : []) {
        const rows = sum(counts.slice(start, end));
        expect(rows === 0 || rows >= FEWEST_ROWS).toBe(true);
      }
    }),
  );
});

test("a gap between full bins stays, and one beside a few rows does not", () => {
  const ends = (counts: number[]): number[] => mergeSmallBins(counts).map(({ end }) => end);
  expect(ends([20, 0, 0, 20])).toEqual([1, 3, 4]);
  expect(ends([20, 20, 0, 0, 1])).toEqual([1, 5]);
});

test("for any numbers, a histogram's shares are right and none stands for a few real rows", () => {
  const number = fc.oneof(
    fc.constant(0),
    fc.integer({ min: -50, max: 50 }),
    fc.double({ noNaN: true, noDefaultInfinity: true }),
  );
  let drawn = 0;
  fc.assert(
    fc.property(fc.array(number, { minLength: 1, maxLength: 300, size: "max" }), (values) => {
      const histogram = findHistogram(...columns(values));
      if (!histogram) return;
      drawn++;
      const shares = [...histogram.bins, ...(histogram.spike ? [histogram.spike] : [])];
      expect(sum(shares.map(({ real }) => real))).toBeCloseTo(100);
      for (const { real, synthetic } of shares) {
        expect(synthetic).toBe(real);
        expect(real === 0 || Math.round((real * values.length) / 100) >= FEWEST_ROWS).toBe(true);
      }
    }),
  );
  expect(drawn).toBeGreaterThan(30);
});

test("each bin holds the rows between its edges", () => {
  const [real, synthetic] = [normals(1000).map((value) => Math.round(value) / 10), times(200, (i) => i / 10)];
  const bins = findHistogram(...columns(real, synthetic))?.bins ?? [];
  expect(bins.length).toBeGreaterThan(10);
  for (const bin of bins) {
    const inside = (value: number): boolean => value >= bin.from && value < bin.to;
    expect(bin.real).toBeCloseTo(real.filter(inside).length / 10);
    expect(bin.synthetic).toBeCloseTo(synthetic.filter(inside).length / 2);
  }
});

test("a histogram is the same however far out the extremes lie", () => {
  const [near, far] = [1e3, 1e12].map((extreme) => findHistogram(...columns([...normals(500), extreme, -extreme])));
  expect(near?.bins.length).toBeGreaterThan(5);
  expect(far).toEqual(near);
});

test("a value in most rows is stated separately, so that the rest keeps its shape", () => {
  const histogram = findHistogram(...columns([...normals(200), ...times(800, () => 0)], [0, 50]));
  expect(histogram?.spike).toEqual({ value: 0, real: 80, synthetic: 50 });
  expect(histogram?.bins[0].to).toBeGreaterThan(20);
});

test("a handful of numbers gets neither a histogram nor levels", () => {
  expect(findHistogram(...columns(normals(25)))).toBeUndefined();
  expect(findLevels(...columns(normals(25)))).toEqual([]);
});

test("values of few real rows are pooled, however common they are among the synthetic rows", () => {
  const real = [...repeat({ a: 60, b: 10, c: 9, d: 9 }), ...times(12, () => null)];
  expect(findLevels(...columns(real, repeat({ a: 1, c: 2, e: 1 })))).toEqual([
    { label: "a", real: 60, synthetic: 25 },
    { label: "b", real: 10, synthetic: 0 },
    { label: "other", pooled: true, real: 18, synthetic: 75 },
    { label: "missing", pooled: true, real: 12, synthetic: 0 },
  ]);
});

test("a pool of few real rows has no share", () => {
  expect(findLevels(...columns(repeat({ no: 99, yes: 1 })))[1]).toEqual({ label: "other", pooled: true, synthetic: 1 });
});

test("in a long table, a value of many rows but a tiny share is pooled", () => {
  const levels = findLevels(...columns(repeat({ shop: 5000, "Ada Lovelace": 40 })));
  expect(levels.map(({ label }) => label)).toEqual(["shop", "other"]);
});

test("numbers come in their order, and their spellings count as one", () => {
  expect(findLevels(...columns(repeat({ "10": 30, "2": 10, "2.0": 10 }), ["2.00"]))).toEqual([
    { label: "2", real: 40, synthetic: 100 },
    { label: "10", real: 60, synthetic: 0 },
  ]);
});

test("a code keeps its leading zero", () => {
  expect(findLevels(...columns(repeat({ "05": 30, "10": 20 }))).map(({ label }) => label)).toEqual(["05", "10"]);
});
