import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { RelddpmError } from "../../src/base/error.js";
import { dateOf, dayOf, weekdayOf } from "../../src/table/calendar.js";
import type { Cell } from "../../src/table/column.js";
import { type DatePattern, parseDatePattern, readMoment, writeMoment } from "../../src/table/date-pattern.js";
import { quantityReader } from "../../src/table/quantity.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";
import { textTable } from "../tables.js";
import { infer } from "./values.js";

test("the calendar agrees with JavaScript's in every year", () => {
  fc.assert(
    fc.property(fc.integer({ min: dayOf(0, 1, 1), max: dayOf(9999, 12, 31) }), (day) => {
      const known = new Date(day * 86_400_000);
      const { year, month, date } = dateOf(day);
      expect([year, month - 1, date, weekdayOf(day)]).toEqual([
        known.getUTCFullYear(),
        known.getUTCMonth(),
        known.getUTCDate(),
        known.getUTCDay(),
      ]);
      expect(dayOf(year, month, date)).toBe(day);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

/** A format, cells in it, and the first of them in ISO 8601. */
const SPELLINGS: [string, Cell[], string][] = [
  ["YYYY-MM-DD", ["1961-04-12", "2024-02-29"], "1961-04-12"],
  ["YYYY/M/D", ["2024/3/4", "2024/11/25"], "2024-03-04"],
  ["DD/MM/YYYY", ["03/04/2024", "25/04/2024"], "2024-04-03"],
  ["MM/DD/YYYY", ["03/04/2024", "04/25/2024"], "2024-03-04"],
  ["M/D/YY", ["3/14/99", "12/25/03"], "1999-03-14"],
  ["DD.MM.YY", ["24.12.23", "01.02.24"], "2023-12-24"],
  ["D. M. YYYY", ["4. 3. 2024", "25. 11. 2024"], "2024-03-04"],
  ["DD-MM-YYYY", ["31-01-2024"], "2024-01-31"],
  ["YY-MM-DD", ["98-01-31", "97-12-05"], "1998-01-31"],
  ["DD/MM/YY from 1930", ["25/01/38", "13/02/47", "01/03/55", "01/03/80", "09/09/01"], "1938-01-25"],
  ["D MMM, YY", ["14 Mar, 16", "2 May, 17"], "2016-03-14"],
  ["DD-MON-YY", ["14-MAR-16", "02-MAY-17"], "2016-03-14"],
  ["DDmonYYYY", ["01jan1960", "15sep2001"], "1960-01-01"],
  ["MMMM D, YYYY", ["May 5, 2020", "June 21, 2020"], "2020-05-05"],
  ["dddd, MMMM Do YYYY", ["Monday, March 11th 2024", "Friday, March 22nd 2024"], "2024-03-11"],
  ["YYYY-MM", ["2024-03", "2023-12"], "2024-03-01"],
  ["MM/YYYY", ["03/2024"], "2024-03-01"],
  ["MMM-YY", ["Dec-11", "Jan-85"], "2011-12-01"],
  ["YYYYMMDD", ["20240131", "19991231", "99991231"], "2024-01-31"],
  ["YYYYMMDD", [20240131, 20240201, 20240229], "2024-01-31"],
  ["YYYYMMDDTHHmmssZ", ["20240131T101500Z"], "2024-01-31T10:15Z"],
  ["YYYY-MM-DD HH:mm:ss", ["2024-03-31 02:30:00"], "2024-03-31T02:30Z"],
  ["YYYY-MM-DDTHH:mm:ss.SSSZ", ["2024-03-04T05:06:07.080Z"], "2024-03-04T05:06:07.080Z"],
  ["YYYY-MM-DDTHH:mm:ssZ", ["2024-03-04T05:06:07+05:30", "2024-07-04T05:06:07-0800"], "2024-03-03T23:36:07Z"],
  [
    "YYYY-MM-DD HH:mm:ss.FFFFFFZ",
    ["2024-03-04 05:06:07.5+01", "2024-03-04 05:06:07+01", "2024-03-04 05:06:07.123456+02"],
    "2024-03-04T04:06:07.5Z",
  ],
  [
    "YYYY-MM-DD HH:mm:ss.SSSSSSSSS Z",
    ["2024-03-04 05:06:07.000000000 UTC", "2024-03-04 23:59:59.999999999 UTC"],
    "2024-03-04T05:06:07Z",
  ],
  ["M/D/YYYY h:mm A", ["3/14/2024 12:05 AM", "3/4/2024 1:05 PM"], "2024-03-14T00:05Z"],
  ["M/D/YYYY H:mm", ["12/1/2010 8:26", "1/13/2011 17:00"], "2010-12-01T08:26Z"],
  ["MMM D, YYYY [at] h:mma", ["Mar 4, 2024 at 12:30pm"], "2024-03-04T12:30Z"],
  ["ddd, DD MMM YYYY HH:mm:ss Z", ["Mon, 04 Mar 2024 05:06:07 GMT"], "2024-03-04T05:06:07Z"],
  ["DD/MMM/YYYY:HH:mm:ss Z", ["04/Mar/2024:05:06:07 -0700"], "2024-03-04T12:06:07Z"],
  ["ddd MMM _D HH:mm:ss YYYY", ["Sat Jan  1 09:16:44 2022", "Thu Dec 29 10:00:01 2022"], "2022-01-01T09:16:44Z"],
  ["MMM _D YYYY _h:mmA", ["Dec 29 2022 11:05AM", "Jan  1 2022  3:04PM"], "2022-12-29T11:05Z"],
  ["M/D/YYYY  h:mm A", ["3/14/2024  11:05 AM", "3/4/2024  1:05 PM"], "2024-03-14T11:05Z"],
  ["HH:mm", ["09:30", "17:00"], "1970-01-01T09:30Z"],
  ["h:mm:ss A", ["9:30:01 PM"], "1970-01-01T21:30:01Z"],
];

describe.each(SPELLINGS)("%s", (format, cells, iso) => {
  const pattern = parseDatePattern(format) as DatePattern;

  test("is recognised, read and written back", () => {
    const { schema, doubt } = infer([...cells, null]);
    expect([schema, doubt]).toEqual([{ type: pattern.type, nulls: [], format }, undefined]);
    expect(quantityReader(schema)(cells[0])).toBe(Date.parse(iso));
    expect(cells.map((cell) => writeMoment(readMoment(cell, pattern) ?? expect.fail(), pattern))).toEqual(
      cells.map(String),
    );
    expect(infer(cells, schema).schema).toEqual(schema);
  });

  test("reads whatever it writes", () => {
    const moment = fc.record({
      day: fc.nat(20_000),
      time: fc.nat(86_399).map((second) => second * 1e9 + 125e6),
      zone: fc.constant("Z"),
    });
    fc.assert(
      fc.property(moment, (given) => {
        const text = writeMoment(given, pattern);
        expect(writeMoment(readMoment(text, pattern) ?? expect.fail(text), pattern)).toBe(text);
      }),
      { seed: 1, numRuns: 50 },
    );
  });
});

test("where no row settles day or month, the warning names the assumption and the format that settles it", () => {
  const cells = ["03/04/2024", "05/06/2024"];
  expect(infer(cells)).toMatchObject({
    schema: { format: "MM/DD/YYYY" },
    doubt: expect.stringMatching(/"03\/04\/2024".*month first.*"format" to "DD\/MM\/YYYY"/),
  });
  const settled = infer(cells, { format: "DD/MM/YYYY" });
  expect([settled.schema, settled.doubt]).toEqual([{ type: "date", nulls: [], format: "DD/MM/YYYY" }, undefined]);
});

test.each<[string, Parameters<typeof infer>]>([
  ["points", [["03.04.2024", "05.06.2024"]]],
  ["semicolons in the file", [["03/04/2024", "05/06/2024"], {}, { separator: ";" }]],
  ["another column", [["03/04/2024", "05/06/2024"], {}, { beside: ["25/04/2024", "01/01/2024"] }]],
  ["a first number that is always 1", [["01/04/2024", "01/05/2024"]]],
])("%s make the day first the better guess", (_, given) => {
  expect(infer(...given)).toMatchObject({
    schema: { format: expect.stringMatching(/^DD/) },
    doubt: expect.stringMatching(/day first/),
  });
});

test("one row among many settles the order", () => {
  const cells = [...times(100, (i) => `0${1 + (i % 9)}/04/${1920 + i}`), "25/04/2024"];
  expect(infer(cells)).toEqual({
    schema: { type: "date", nulls: [], format: "DD/MM/YYYY" },
    reason: "dates as DD/MM/YYYY",
  });
});

test("nulls, a word, and a midnight that is left out do not hide timestamps", () => {
  const cells = ["open", "NaT", "0000-00-00", "2024-01-01", ...times(30, (i) => `2024-01-02 10:${10 + i}`)];
  expect(infer(cells).schema).toEqual({ type: "datetime", nulls: ["0000-00-00", "NaT"], format: "YYYY-MM-DD HH:mm" });
});

test.each<[Cell[], string]>([
  [["930101", "971229"], "YYMMDD"],
  [[991231, 50131], "YYMMDD"],
  [["202401", "202312"], "YYYYMM"],
  [["31012024"], "DDMMYYYY"],
])("%j are dates when declared", (cells, format) => {
  expect(infer(cells, { type: "date" }).schema.format).toBe(format);
});

test.each<[string, Parameters<typeof infer>, RegExp]>([
  ["a day that does not exist", [["2023-02-28", "2023-02-29"], { type: "date" }], /row 2 holds "2023-02-29"/],
  ["the wrong order", [["03/04/2024", "25/04/2024"], { format: "MM/DD/YYYY" }], /"MM\/DD\/YYYY", but row 2 holds/],
  ["a format that no cell has", [["2024-03-04"], { format: "DD/MM/YYYY" }], /row 1 holds/],
  ["another language's pattern", [["2024-03-04"], { format: "%Y-%m-%d" }], /not a pattern.*"DD\/MM\/YYYY"/],
  ["months for minutes", [["10:30"], { format: "HH:MM" }], /not a pattern/],
  ["a format of another type", [["1"], { type: "number", format: "YYYY" }], /does not suit the type number/],
])("%s is refused", (_, given, message) => {
  expect(() => infer(...given)).toThrow(expect.objectContaining(failure("invalid_schema", message)));
});

test("dates from a text file stay strings in objects", () => {
  expect(textTable({ day: ["25/04/2024", "NA"], compact: ["20240131", "20240201"] }).toObjects()).toEqual([
    { day: "25/04/2024", compact: "20240131" },
    { day: null, compact: "20240201" },
  ]);
});

test("any cells and any format give a schema that can be declared, or an error of ours", () => {
  const joined = (pieces: string): fc.Arbitrary<string> =>
    fc.array(fc.constantFrom(...pieces.split("|")), { maxLength: 7 }).map((list) => list.join(""));
  const mutated = fc
    .tuple(
      fc.constantFrom(...SPELLINGS.map(([, [cell]]) => String(cell))),
      fc.nat(30),
      fc.nat(2),
      fc.string({ maxLength: 2 }),
    )
    .map(([cell, at, cut, text]) => cell.slice(0, at) + text + cell.slice(at + cut));
  const cell = fc.oneof(mutated, joined("1|03|25|2024|000|-|/|.|,|:| |T|Z|Mar|PM|$|%|(|)|[|]|#|@|e"));
  const format = fc.option(joined("YYYY|YY|MM|MMM|DD|Do|HH|h|mm|ss|S|A|Z|-|/|[|]|(|\\|#,##0|0|,00|;|€"), {
    nil: undefined,
    freq: 2,
  });
  fc.assert(
    fc.property(fc.array(cell, { minLength: 1, maxLength: 2 }), format, (cells, declared) => {
      let found: ReturnType<typeof infer>;
      try {
        found = infer(cells, { format: declared });
      } catch (error) {
        if (declared !== undefined && error instanceof RelddpmError) return;
        throw error;
      }
      expect(infer(cells, found.schema).schema).toEqual(found.schema);
      if (!found.schema.format) return;
      const present = cells.filter((own) => !found.schema.nulls.includes(own));
      expect(present.map(quantityReader(found.schema))).not.toContain(Number.NaN);
    }),
    { seed: 1, numRuns: 5000 },
  );
});
