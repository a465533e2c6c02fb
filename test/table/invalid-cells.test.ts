import { expect, test } from "vitest";
import { fitCodecs } from "../../src/codec/codecs.js";
import { applySchema, resolveColumns } from "../../src/pii/profile.js";
import type { Cell } from "../../src/table/column.js";
import { decodeAnything, fitColumn } from "../codec/support.js";
import { times } from "../statistics.js";
import { textTable } from "../tables.js";
import { infer } from "./values.js";

const day = (i: number): string => new Date(Date.UTC(1960, 0, 1 + 37 * i)).toISOString().slice(0, 10);
const DAYS = times(400, day);
const AMOUNTS = times(400, (i) => (1 + 1.37 * i).toFixed(2));
const TYPOS = ["2023-02-30", "12.5O", "see note", "October 29", "ASAP"];
const modelOf = (columns: Record<string, string[]>): string =>
  JSON.stringify([...fitCodecs(applySchema(textTable(columns)))]);

test.each<[string, string[], string | undefined, RegExp]>([
  ["date", DAYS, "YYYY-MM-DD", /^\d{4}-\d\d-\d\d$/],
  ["number", AMOUNTS, undefined, /^\d+\.\d\d$/],
  ["number", AMOUNTS.map((cell) => `$${cell}`), "$0.00", /^\$\d+\.\d\d$/],
])(
  "a %s column keeps its type beside rare invalid cells, which are reported and never generated",
  (type, valid, format, form) => {
    const cells: Cell[] = [...TYPOS, ...valid, ...times(40, () => "open")];
    const { schema, doubt } = infer(cells);
    expect(schema).toEqual({ type, nulls: [], format });
    expect(doubt).toMatch(/5 cells .*"2023-02-30".* valid .*"open"/);
    expect(infer(cells, schema)).toMatchObject({ schema, doubt });
    const { codec, spec } = fitColumn(cells);
    expect(spec).toMatchObject({ states: [{ cell: "open", count: 40 }] });
    expect(new Set(decodeAnything(codec).filter((cell) => !form.test(String(cell))))).toEqual(new Set(["open"]));
  },
);

test("bare years keep their rate, but not among births", () => {
  const cells = [...DAYS, ...times(60, (i) => `${1931 + (i % 6)}`)];
  expect(modelOf({ opened: cells })).toContain('"1931"');
  expect(modelOf({ date_of_birth: cells })).toMatch(/^(?!.*"193\d").*"kind":"date"/);
});

test("a rare invalid cell does not reach the model by way of a column that determines it", () => {
  const item = times(2000, (i) => `item ${i % 40}`);
  expect(modelOf({ item, price: item.map((_, i) => (i === 500 ? "ask Ann" : AMOUNTS[i % 40])) })).not.toContain("Ann");
});

test("a row that fits only one order settles it among invalid cells", () => {
  const cells = [...times(2000, (i) => `0${1 + (i % 9)}/04/${1700 + (i % 301)}`), "04/25/2024", ...TYPOS];
  expect(infer(cells, {}, { separator: ";" }).schema.format).toBe("MM/DD/YYYY");
});

test("whole numbers among many codes are codes", () => {
  expect(infer(times(400, (i) => (i % 4 ? `${1000 + i}` : `PC ${i}`))).schema.type).toBe("category");
});

test.each([
  [
    times(400, (i) => `${1 + (i % 28)}. ${["Nivôse", "Floréal", "Brumaire"][i % 3]} ${1990 + (i % 31)}`),
    /like dates.*one spelling/,
  ],
  [AMOUNTS.map((cell, i) => "$€£"[i % 3] + cell), /like amounts.*one notation/],
])("dates and amounts that fit no format get a warning", (cells, doubt) => {
  const [inference] = resolveColumns(textTable({ x: [...cells, cells[0]] }));
  expect(inference).toMatchObject({ schema: { type: "text" }, warning: { message: expect.stringMatching(doubt) } });
});

test.each<[string[], string | undefined]>([
  [["454 kg", "12 kg"], "0 kg"],
  [["1,5cm", "12cm"], "0,0cm"],
  [["-3 °C", "12 °C"], "0 °C"],
  [["454 kg", "12 lb"], undefined],
  [["1", "2", "3 more"], undefined],
  [["12B", "14B"], undefined],
  [["931107 00:00:00", "981229 00:00:00"], "YYMMDD HH:mm:ss"],
])("%j has the format %s", (cells, format) => {
  expect(infer(cells).schema.format).toBe(format);
});
