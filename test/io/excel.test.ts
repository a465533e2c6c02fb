import { join } from "node:path";
import { strFromU8, unzipSync } from "fflate";
import { expect, test } from "vitest";
import { fit } from "../../src/api/fit.js";
import { loadModel } from "../../src/api/model.js";
import { oversample } from "../../src/api/oversample.js";
import { read, write } from "../../src/api/read-write.js";
import { failure, grid, scratchFile, scratchFolder } from "../support.js";
import { bytesOf, load, QUICK, saved } from "./tables.js";
import { STYLE, workbook } from "./workbook.js";

const styled = (style: number, value: number): string => ` s="${style}"><v>${value}</v>`;
const { date, stamp, time, money } = STYLE;

const SALES = workbook({
  Sales: [
    ["Sales &amp; more"],
    [],
    [null, "day", "at", null, "clock", "price ", "twice", "code"],
    [
      null,
      styled(date, 45322),
      styled(stamp, 45322.5),
      null,
      styled(time, 0.25),
      styled(money, 1.1),
      " ><f>F4*2</f><v>2.2000000000000002</v>",
      "007",
    ],
    [
      null,
      styled(date, 20000),
      styled(date, 45323),
      null,
      styled(time, 0.75),
      "n/a",
      ' t="e"><f>F5*2</f><v>#VALUE!</v>',
      "&#128512;",
    ],
    [null, styled(date, 45324), null, null, null, styled(money, 3), " ><f>F6*2</f><v>6</v>", "12"],
  ],
});
const TABLE = [
  ["a", "b"],
  [1, 2],
  [3, 4],
];

test("a sheet with a title, blank columns, dates and formulas gives its table, which is written back alike", async () => {
  const { table, rows, warnings } = await load(SALES, "sales.xlsx");
  expect(rows).toEqual([
    ["day", "at", "clock", "price", "twice", "code"],
    ["2024-01-31", "2024-01-31 12:00:00", "06:00:00", "1.1", "2.2", "007"],
    ["1954-10-03", "2024-02-01 00:00:00", "18:00:00", "n/a", "#VALUE!", "😀"],
    ["2024-02-02", null, null, "3", "6", "12"],
  ]);
  expect(warnings).toMatch(/"Sales & more" above it is left out/);
  const back = await read(await saved(table, "out.xlsx"));
  expect([grid(back), back.dialect]).toEqual([rows, table.dialect]);
});

test("types, formats and the sheet's name last through a saved model", async () => {
  const rows = Array.from({ length: 30 }, (_, i) => [
    styled(date, 45000 + i * i),
    styled(money, i * 1.25),
    `${100 + (i % 2)}`,
  ]);
  const input = scratchFile(workbook({ Sales: [["day", "price", "code"], ...rows] }), "in.xlsx");
  const [model, output] = ["model.relddpm", "out.xlsx"].map((name) => join(scratchFolder(), name));
  await fit(input, { ...QUICK, output: model });
  await (await loadModel(model)).sample({ output, threads: 1, seed: 1 });
  const { columns, dialect } = await read(output);
  expect(columns.map(({ origin }) => origin)).toEqual([
    { kind: "date", numberFormat: 14 },
    { kind: "number", numberFormat: '0.00 "dollars"' },
    { kind: "text" },
  ]);
  expect(dialect?.sheet).toBe("Sales");
});

test("dates may count from 1904", async () => {
  const bytes = workbook({ A: [["day"], [styled(date, 43860)]] }, 'date1904="1"');
  expect((await load(bytes, "a.xlsx")).rows[1]).toEqual(["2024-01-31"]);
});

test("a formula without a saved result is told", async () => {
  const bytes = workbook({
    A: [
      ["a", "b"],
      [1, " ><f>A2</f><v/>"],
    ],
  });
  expect((await load(bytes, "a.xlsx")).warnings).toMatch(/in B2 have no saved result/);
});

test("the only sheet with a table is read, and several need a choice", async () => {
  const one = await load(workbook({ Notes: [["Read me"], ["Thanks"]], Empty: [], Data: TABLE }), "a.xlsx");
  expect(one).toMatchObject({
    rows: [
      ["a", "b"],
      ["1", "2"],
      ["3", "4"],
    ],
    warnings: expect.stringMatching(/only the sheet "Data"/),
  });
  const two = workbook({ First: TABLE, Second: [["c", "d"], ...TABLE.slice(1)] });
  await expect(oversample(scratchFile(two, "a.xlsx"), { label: "a" })).rejects.toMatchObject(
    failure("invalid_data", /"First", "Second"; .*--sheet/),
  );
  expect((await load(two, "a.xlsx", { sheet: "second" })).rows[0]).toEqual(["c", "d"]);
  await expect(load(two, "a.xlsx", { sheet: "Frist" })).rejects.toMatchObject(failure("invalid_option", /"First"/));
});

test("text that looks like a formula is written as a string", async () => {
  const parts = unzipSync(await bytesOf([{ a: "=1+1" }], "out.xlsx"));
  expect(strFromU8(parts["xl/worksheets/sheet1.xml"])).toMatch(/<c r="A2"[^>]* t="inlineStr"><is><t[^>]*>=1\+1<\/t>/);
});

test("a cell that Excel would cut is refused", async () => {
  await expect(write([{ a: "x".repeat(40_000) }], join(scratchFolder(), "out.xlsx"))).rejects.toMatchObject(
    failure("cannot_write", /32,767 characters.*"a"/),
  );
});
