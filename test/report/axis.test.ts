import { expect, test } from "vitest";
import { findHistogram } from "../../src/evaluate/report/histogram.js";
import { findLevels } from "../../src/evaluate/report/levels.js";
import { axisFormatter } from "../../src/evaluate/report/units.js";
import { applySchema } from "../../src/pii/profile.js";
import type { TypedColumn } from "../../src/table/typed.js";
import { times } from "../statistics.js";
import { textTable } from "../tables.js";

const columnOf = (cell: (row: number) => string): TypedColumn =>
  applySchema(textTable({ x: times(600, cell) })).columns[0];
const after = (hours: number): string => new Date(Date.UTC(2001, 0, 1) + hours * 3_600_000).toISOString();

test.each<[string, (row: number) => string, RegExp]>([
  ["decades", (row) => after(300 * row).slice(0, 10), /^20[0-2]\d$/],
  ["two years, and a sentinel", (row) => (row % 9 ? after(24 * row).slice(0, 10) : "9999-12-31"), /^200[123]-\d\d$/],
  ["a month", (row) => after(row), /^2001-01-\d\d$/],
  ["a day", (row) => after(row / 30), /^01-01 \d\d:00$/],
  ["times", (row) => after(row / 30).slice(11, 16), /^\d\d:00$/],
  ["decimal commas", (row) => `${row},50 €`, /^\d+0$/],
])("the edges of a histogram of %s are formatted in their unit", (_, cell, form) => {
  const { bins, time } = findHistogram(columnOf(cell), columnOf(cell)) ?? expect.fail();
  expect(bins.length).toBeGreaterThan(8);
  expect(
    bins
      .slice(2, -1)
      .map(({ from }) => axisFormatter(time)(from))
      .filter((label) => !form.test(label)),
  ).toEqual([]);
});

test("a few dates are named as they are written, in their order", () => {
  const column = columnOf((row) => ["01/02/2024", "25/01/2024"][row % 2]);
  expect(findLevels(column, column).map(({ label }) => label)).toEqual(["25/01/2024", "01/02/2024"]);
});
