import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { inspect } from "../../src/api/inspect.js";
import { oversample } from "../../src/api/oversample.js";
import { escapeFormula } from "../../src/io/files/csv/formula.js";
import { resolveColumns } from "../../src/pii/profile.js";
import { Table } from "../../src/table/table.js";
import { failure, scratchFile } from "../support.js";
import { bytesOf, load, QUICK } from "./tables.js";

const ROWS = [
  ["id", "city", "price", "note"],
  ["1", "Zürich", "12.5", "5 €"],
  ["2", "Köln", null, "ok"],
  ["3", "Köln", "7", "ok"],
];
const spell = (separator: string, field = (cell: string): string => cell, end = "\n"): string =>
  ROWS.map((row) => row.map((cell) => field(cell ?? "")).join(separator) + end).join("");
const CLEAN = spell(",");
const [HEADER, ...LINES] = CLEAN.split(/(?<=\n)/);
const BODY = LINES.join("");

describe("a file gives the clean file's table, and comes back byte for byte", () => {
  test.each(
    Object.entries({
      "semicolons and CR LF": spell(";", undefined, "\r\n"),
      "a line that names the separator": `sep=:\n${spell(":")}`,
      "UTF-16": Buffer.from(`\ufeff${spell("\t")}`, "utf16le"),
      "UTF-16, big-endian": Buffer.from(`\ufeff${CLEAN}`, "utf16le").swap16(),
      "UTF-16 without a mark": Buffer.from(CLEAN, "utf16le"),
      "Windows-1252": Buffer.from(CLEAN.replace("€", "\x80"), "latin1"),
      "every field in quotes": spell(",", (cell) => `"${cell}"`),
      "text in quotes": spell(",", (cell) => (/^[\d.]*$/.test(cell) ? cell : `"${cell}"`)),
      "a space after each separator": spell(", "),
      "spaces around each separator": spell(" | "),
      "columns aligned on the left": spell("|", (cell) => cell.padEnd(8)),
      "a separator after each line": spell(",", undefined, ",\n"),
      "a separator after each row": HEADER + BODY.replaceAll("\n", ",\n"),
    }),
  )("%s", async (_, content) => {
    const { table, rows } = await load(content);
    expect(rows).toEqual(ROWS);
    expect((await bytesOf(table, "out.csv")).toString("latin1")).toBe(Buffer.from(content).toString("latin1"));
  });

  test("gzip", async () => {
    const { table, rows } = await load(gzipSync(spell("\t")), "table.tsv.gz");
    expect(rows).toEqual(ROWS);
    expect(gunzipSync(await bytesOf(table, "out.csv.gz")).toString()).toBe(CLEAN);
  });
});

test.each([
  [`Sales, by city\n\n${CLEAN}`, /starts on line 3.*--skip-rows/],
  [`Sales,,,\n,,,\n${CLEAN}`, /starts on line 3/],
  [`# Exported: today\n# By: someone\n${spell(";")}`, /starts on line 3/],
  [`Place,,Sale,\n${CLEAN}`, /starts on line 2/],
  [`${HEADER},,,\n${BODY},,,\n`, /2 rows with no value.*--keep-empty-rows/],
  [`${CLEAN}Total,,19.5,\n`, /line 5 is left out as a row of totals; --skip-footer 0/],
  [`\n${HEADER}  \n${BODY}\n\n`, /^$/],
])("what surrounds the table in %j is left out, and told unless it is blank lines", async (content, warning) => {
  expect(await load(content)).toMatchObject({ rows: ROWS, warnings: expect.stringMatching(warning) });
});

test("notes below the table are told, and can be left out", async () => {
  const content = `${CLEAN},,,\nSource: us,,,\nDraft,,,\n`;
  expect((await load(content)).warnings).toMatch(/--skip-footer 2 leaves out/);
  expect((await load(content, "table.csv", { skipFooter: 2 })).rows).toEqual(ROWS);
});

test("categories that differ only invisibly are told", async () => {
  const warnings: string[] = [];
  const path = scratchFile(`city,n\n${"Köln,1\nParis,2\n".repeat(6)} Paris ,2\n`);
  await inspect(path, { onWarning: (text) => warnings.push(text) });
  expect(warnings.join()).toMatch(/"city" has both "Paris" and " Paris "/);
});

test("a file without a header keeps its first row, and gets none", async () => {
  const content = BODY.replaceAll(",", ", ");
  const { table, rows, warnings } = await load(content, "people.data");
  expect(rows).toEqual([["column1", "column2", "column3", "column4"], ...ROWS.slice(1)]);
  expect(warnings).toMatch(/no header.*--header/);
  expect(String(await bytesOf(table, "out.data"))).toBe(content);
});

test.each([
  "Ann Ash,ann@example.org,n/a,\nBob Beck,bob1@example.org,41,2\nCy Cole,cy@example.org,9,4\n",
  "Ann,ann@example.org,unknown\nBob,bob@example.org,41\nCy,cy@example.org,9\n",
  "Ann,AB-1234\nBob,CD-77812\nCy,E-456\n",
  "Ann,14 Mar 2016\nBob,2 May 2017\n",
  "Ann,2019,2020\nBob,2001,2005\nCy,1998,2011\n",
])("the first line of %j is a row", async (content) => {
  const { rows, warnings } = await load(content);
  expect([rows[0][0], rows[1][1]]).toEqual(["column1", content.split(/[,\n]/)[1]]);
  expect(warnings).toMatch(/no header.*--header/);
});

test.each(["Ann,red\nBob,blue\nCy,red\n", "land,2019,2020,2021\nUS,1858,2538,1508\nDE,2060,2194,1892\n"])(
  "the first line of %j is a doubtful header",
  async (content) => {
    const { rows, warnings } = await load(content);
    expect(rows[0].join()).toBe(content.split("\n")[0]);
    expect(warnings).toMatch(/--no-header/);
  },
);

test.each([
  [HEADER, BODY.repeat(4), HEADER],
  [HEADER, BODY.repeat(4), `\ufeff"id"${HEADER.slice(2)}`],
  ["name,mail\n", "Ann,ann@example.org\n".repeat(12), "name,mail\n"],
])("the header %j is left out where it repeats, and told", async (header, body, again) => {
  const { rows, warnings } = await load(header + body + again + body);
  expect(rows).toEqual((await load(header + body + body)).rows);
  expect(warnings).toMatch(/repeats its header in 1 row, first on line 14/);
});

test("figures below a year are no ids, even if they all differ", async () => {
  const body = Array.from({ length: 30 }, (_, i) => `US,${3000 + 7 * i},${4000 - 9 * i}\n`).join("");
  const { table } = await load(`land,2019,2020\n${body}`);
  expect(resolveColumns(table).map(({ schema }) => schema.type)).toEqual(["category", "integer", "integer"]);
});

test("a value that is the name of the only column stays", async () => {
  expect((await load("fruit\npear\nfruit\n")).rows).toEqual([["fruit"], ["pear"], ["fruit"]]);
});

test.each(["land,2023,2024\nA,1.5,2\nB,3,4\n", "0,1,2\n5,6,7\n8,9,3\n", ",name\nx,Ann\ny,Bob\n", "a,b\nx,y\n"])(
  "the first line of %j is its header",
  async (content) => {
    expect((await load(content)).rows[0].join()).toBe(content.split("\n")[0]);
  },
);

test.each([
  [
    "x,y\nz,w\n",
    { header: false },
    [
      ["column1", "column2"],
      ["x", "y"],
      ["z", "w"],
    ],
  ],
  [
    "1,2\n3,4\n",
    { header: true },
    [
      ["1", "2"],
      ["3", "4"],
    ],
  ],
  [
    "a,b:c\n1,2:3\n",
    { separator: ":" },
    [
      ["a,b", "c"],
      ["1,2", "3"],
    ],
  ],
  [
    '"5 rows, it says\nx,y\na,b\n1,2\n(1 row)\n',
    { skipRows: 2, skipFooter: 1 },
    [
      ["a", "b"],
      ["1", "2"],
    ],
  ],
  [
    "a,b\n,\n",
    { keepEmptyRows: true },
    [
      ["a", "b"],
      [null, null],
    ],
  ],
  [
    "a,b\nx,1\ny,2\nTotal,3\n",
    { skipFooter: 0 },
    [
      ["a", "b"],
      ["x", "1"],
      ["y", "2"],
      ["Total", "3"],
    ],
  ],
])("options overrule what is detected in %j: %j", async (content, options, rows) => {
  expect(await load(content, "table.csv", options)).toMatchObject({ rows, warnings: "" });
});

test("another encoding is not taken for Windows-1252, and can be named", async () => {
  const bytes = Buffer.from("city\n\xcc\xee\xf1\xea\xe2\xe0\n", "latin1");
  await expect(load(bytes)).rejects.toMatchObject(failure("invalid_data", /--encoding/));
  expect((await load(bytes, "table.csv", { encoding: "windows-1251" })).rows[1]).toEqual(["Москва"]);
});

test.each(["caf\xe9", "\xa312", "21\xb0C", "\xb13", "\xc4\xd6\xdc", "ZACH\xc9 MOREL", "Porto No\xe8 lido"])(
  "a table whose only accent is in %j is read as Windows-1252",
  async (cell) => {
    const { rows, warnings } = await load(Buffer.from(`name,n\n${cell},1\nSmith,2\n`, "latin1"));
    expect(rows[1]).toEqual([cell, "1"]);
    expect(warnings).toMatch(/is read as Windows-1252/);
  },
);

test("UTF-16 without a mark is recognised even if it holds only numbers", async () => {
  const bytes = Buffer.from("a,b\n0,0.25\n1,6.25\n", "utf16le");
  for (const content of [bytes, Buffer.from(bytes).swap16()])
    expect((await load(content)).rows[2]).toEqual(["1", "6.25"]);
});

test("a UTF-8 file with a late byte of another encoding is refused", async () => {
  const bytes = Buffer.concat([
    Buffer.from(`a,b\nKöln,1\n${"Bonn,2\n".repeat(100_000)}`),
    Buffer.from("K\xf6ln,3\n", "latin1"),
  ]);
  await expect(load(bytes)).rejects.toMatchObject(failure("invalid_data", /neither UTF-8 nor Windows-1252/));
});

test("a character that Windows-1252 lacks is named, and not replaced", async () => {
  const { dialect } = (await load(Buffer.from("a,b\ncaf\xe9,1\n", "latin1"))).table;
  const table = new Table((await load("a,b\nŁódź,1\n")).table.columns, dialect);
  await expect(bytesOf(table, "out.csv")).rejects.toMatchObject(failure("cannot_write", /Windows-1252 has no "Ł"/));
});

describe("formulas", () => {
  test.each(["=1+1", "+A1", "-2+3+cmd|' /C calc'!A0", "@SUM(A1)", "\t=A1", " =A1", "-1*SUM(1)", "＝A1"])(
    "%j is defused",
    (text) => expect(escapeFormula(text)).toBe(`'${text}`),
  );

  test.each([
    "-5",
    "-",
    "+44 20 7946",
    "A+",
    "-1.5e-3",
    "-$1,200.50",
    "-12,5 %",
    "+1 (555) 010-1234 x12",
    "-inf",
    "a=b",
  ])("%j is harmless", (text) => expect(escapeFormula(text)).toBe(text));

  test("real rows keep theirs, and generated rows have none", async () => {
    const content = `label,cell\n${"a,=A1\n".repeat(9)}${"b,=A1\n".repeat(6)}`;
    const table = await oversample(scratchFile(content), { ...QUICK, label: "label" });
    expect(String(await bytesOf(table, "out.csv"))).toBe(content + "b,'=A1\n".repeat(3));
    expect(String(await bytesOf(table, "out.jsonl"))).not.toContain("'");
  });
});
