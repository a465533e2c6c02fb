import { describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { Accountant } from "../../src/privacy/accountant.js";
import { measureDomains } from "../../src/privacy/domains/measure.js";
import { parseDeclarations } from "../../src/schema/parse.js";
import type { DeclaredColumn } from "../../src/schema/schema.js";
import { buildCells, type Cell, type Column, cellAt } from "../../src/table/column.js";
import { quantityReader } from "../../src/table/quantity.js";
import { Table } from "../../src/table/table.js";
import { times } from "../statistics.js";
import { seededNoise } from "./support.js";

const ROWS = 3000;

interface Setup {
  readonly name?: string;
  readonly declared?: DeclaredColumn;
  readonly epsilon?: number;
  readonly rows?: number;
}

/** Measures one column's domain, and passes its cells through it. */
async function roundTrip(make: (random: Random, row: number) => Cell, setup: Setup = {}) {
  const { name = "x", declared = {}, epsilon = 1, rows = ROWS } = setup;
  const random = new Random("cells");
  const real = times(rows, (row) => make(random, row));
  const column: Column = { name, storage: "text", ...buildCells(rows, (row) => real[row]) };
  const [accountant, run] = [new Accountant(epsilon, 1e-6, seededNoise(1)), new Run()];
  const budget = { meter: accountant.meter(), rho: accountant.rho, delta: accountant.deltaLeft, rows };
  const declaration = parseDeclarations({ columns: { [name]: declared } }).get("") ?? {};
  const [domain] = await measureDomains(new Table([column]), declaration, budget, run);
  const decoded = domain.decode(domain.encode(column), random);
  const cells = times(rows, (row) => cellAt(decoded, row));
  const read = quantityReader(decoded.schema);
  const spent = 1 - accountant.rhoLeft / accountant.rho;
  const sorted = (some: Cell[]): Float64Array => Float64Array.from(some.map(read).filter(Number.isFinite)).sort();
  return { real, cells, ...decoded.schema, domain, spent, codes: run.warningDetails.map(({ code }) => code), sorted };
}

/** The Kolmogorov-Smirnov distance of two ascending samples. */
function distance(a: Float64Array, b: Float64Array): number {
  const share = (values: Float64Array, bound: number): number =>
    (values.findLastIndex((value) => value <= bound) + 1) / values.length;
  return Math.max(
    ...times(50, (i) => a[Math.floor((i * a.length) / 50)]).map((at) => Math.abs(share(a, at) - share(b, at))),
  );
}

const count = (cells: Cell[], wanted: Cell): number => cells.filter((cell) => cell === wanted).length;
const day = (offset: number): string => new Date(Date.UTC(2023, 0, 2 + offset)).toISOString().slice(0, 10);

describe("a number or date keeps its distribution and spelling", () => {
  test.each<[string, (random: Random) => Cell, string, RegExp]>([
    ["ages", (random) => String(18 + random.below(70)), "integer", /^\d+$/],
    ["prices", (random) => Math.exp(3 + random.normal()).toFixed(2), "number", /^\d+\.\d\d$/],
    ["thousands", (random) => String(1000 * (1 + random.below(400))), "integer", /^\d+000$/],
    [
      "latitudes",
      (random) => String(Number((-33.9 + 0.02 * random.normal()).toFixed(5))),
      "number",
      /^-3[34](\.\d{1,5})?$/,
    ],
    ["euros", (random) => `${(500 * random.uniform()).toFixed(2).replace(".", ",")} €`, "number", /^\d+,\d\d €$/],
    ["days", (random) => day(random.below(400)).split("-").reverse().join("/"), "date", /^\d\d\/\d\d\/202\d$/],
    ["months", (random) => `${day(random.below(2000)).slice(0, 7)}-01`, "date", /-01$/],
    [
      "moments",
      (random) => `${day(random.below(60))} 1${random.below(8)}:${random.below(6)}5:00`,
      "datetime",
      / 1\d:\d\d:00$/,
    ],
    ["times", (random) => `1${random.below(8)}:${random.below(6)}${random.below(10)}`, "time", /^\d\d:\d\d$/],
  ])("%s", async (_, make, expected, spelling) => {
    const { real, cells, type, sorted, domain } = await roundTrip(make);
    expect(type).toBe(expected);
    expect(cells.filter((cell) => !spelling.test(String(cell)))).toEqual([]);
    expect(distance(sorted(real), sorted(cells))).toBeLessThan(0.06);
    expect(new Set(cells).size).toBeGreaterThan(2 * domain.size);
  });
});

test("point masses, nulls and frequent words keep their rows, and an outlier and a rare word leave no trace", async () => {
  const kinds = ["0", "9.99", "NA", "trace"];
  const planted = ["987654.321", "secret"];
  const { real, cells, sorted } = await roundTrip(
    (random, row) => planted[row] ?? kinds[row % 8] ?? (50 * random.uniform() + 10).toFixed(2),
  );
  for (const kind of kinds) expect(Math.abs(count(cells, kind) - count(real, kind))).toBeLessThanOrEqual(2);
  expect(sorted(cells).at(-1)).toBeLessThan(200);
  expect(cells).not.toContain("secret");
  expect(cells.filter((cell) => /\.\d{3}/.test(String(cell)))).toEqual([]);
});

test("weekends stay empty", async () => {
  const { cells } = await roundTrip((random) => day(7 * random.below(100) + random.below(5)));
  expect(cells.filter((cell) => new Date(String(cell)).getUTCDay() % 6 === 0)).toEqual([]);
});

test("rare categories give way to frequent ones, with a warning if they are many", async () => {
  const { cells, codes } = await roundTrip((_, row) => (row % 5 === 0 ? `rare ${row}` : "abcd"[row % 4]));
  expect(new Set(cells)).toEqual(new Set("abcd"));
  expect(codes).toEqual(["budget_too_small"]);
});

test("listed values and a range are kept to, and cost less", async () => {
  const ward = (_: Random, row: number): Cell => ["rare", "unlisted"][row] ?? "AB"[row % 2];
  const listed = await roundTrip(ward, { declared: { values: ["A", "B", "rare"] } });
  expect(new Set(listed.cells)).toEqual(new Set(["A", "B", "rare"]));
  expect(listed.spent).toBeLessThan(0.2 * (await roundTrip(ward)).spent);

  const age = (random: Random): Cell => String(random.below(130));
  const ranged = await roundTrip(age, { declared: { range: [10, 110] } });
  const ages = ranged.sorted(ranged.cells);
  expect([ages[0], ages.at(-1)]).toEqual([10, 110]);
  expect(ranged.spent).toBeLessThan(0.7 * (await roundTrip(age)).spent);
});

test("listed values match by meaning, and many cells outside of them get a warning", async () => {
  const flag = (_: Random, row: number): Cell => (row % 4 ? "No" : "Yes");
  const flags = await roundTrip(flag, { declared: { values: [true, false] } });
  expect([count(flags.cells, "true"), flags.codes]).toEqual([ROWS / 4, []]);
  expect((await roundTrip(flag, { declared: { values: ["No", "yes"] } })).codes).toEqual(["unlisted_values"]);
});

test("dates that fit two orders get a warning", async () => {
  const { format, codes } = await roundTrip((random) => `0${1 + random.below(9)}/0${1 + random.below(9)}/2024`);
  expect([format, codes]).toEqual(["MM/DD/YYYY", ["ambiguous_date_order"]]);
});

test("a column that the budget is too small for is empty, or flat over its range", async () => {
  const setup = { epsilon: 0.01, rows: 200 };
  const empty = await roundTrip((random) => String(random.below(50)), setup);
  expect([new Set(empty.cells), empty.codes]).toEqual([new Set([null]), ["budget_too_small"]]);
  const flat = await roundTrip(() => "7", { ...setup, declared: { type: "integer", range: [1, 50] } });
  expect(flat.codes).toEqual(["budget_too_small"]);
  expect(flat.cells.every((cell) => Number(cell) >= 1 && Number(cell) <= 50)).toBe(true);
  expect(count(flat.cells, "7")).toBeLessThan(60);
});

test.each<[string, (random: Random, row: number) => Cell, RegExp]>([
  ["patient_id", (_, row) => `XQ-${70_000 + row}`, /^\d{1,4}$/],
  ["contact", (_, row) => `j${row}@clinic-xq.de`, /@example\./],
  ["first_name", (_, row) => ["Xqanna", "Xqbert"][row % 2], /^\p{Lu}/u],
  ["password", (_, row) => `xq.${row}.secret`, /^\w{32}$/],
  ["seen_from", (_, row) => `10.1.${row >> 8}.${row % 256}`, /^\d+(\.\d+){3}$/],
  ["settings", (_, row) => `{"xq":${row}}`, /^\{\}$/],
  ["remark", (_, row) => `seen in ward xq on day ${row}`, /^[a-z ]+$/i],
])("%s is made up by its kind alone, with its nulls", async (name, make, form) => {
  const { cells } = await roundTrip((random, row) => (row % 4 === 0 ? null : make(random, row)), { name, rows: 1200 });
  expect(count(cells, null)).toBe(300);
  expect(
    cells.filter((cell) => cell !== null && (!form.test(String(cell)) || /\bxq\b|xqanna|xqbert/i.test(String(cell)))),
  ).toEqual([]);
});
