import { afterEach, expect, test, vi } from "vitest";
import { Random } from "../../src/base/random.js";
import { buildCodec, codecShape, fitCodecs } from "../../src/codec/codecs.js";
import type { DateSpec } from "../../src/codec/date-summary.js";
import { applySchema } from "../../src/pii/profile.js";
import type { Cell } from "../../src/table/column.js";
import { quantityReader } from "../../src/table/quantity.js";
import { Table } from "../../src/table/table.js";
import { distanceBetween, expectNear, share, times } from "../statistics.js";
import { textTable } from "../tables.js";
import { decodeAnything, fitColumn, listCells, redraw, regenerate } from "./support.js";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const iso = (time: number): string => new Date(time).toISOString();
const isoDay = (time: number): string => iso(time).slice(0, 10);
const dateIn = (cell: Cell): Date => new Date(String(cell));

/** Takes each row's midnight, from `from` on. Where `make` gives undefined, another day is drawn. */
function column(
  count: number,
  days: number,
  make: (day: number, random: Random) => Cell | undefined = isoDay,
  from = "2019-03-07",
): Cell[] {
  const random = new Random("dates");
  return times(count, () => {
    for (;;) {
      const cell = make(Date.parse(from) + DAY * random.below(days), random);
      if (cell !== undefined) return cell;
    }
  });
}

const anything = (cells: readonly Cell[]): Cell[] => decodeAnything(fitColumn(cells).codec, 1500);

afterEach(() => void vi.unstubAllEnvs());

test.each<[string, (day: number, random: Random) => Cell, RegExp]>([
  ["ISO dates", isoDay, /^\d{4}-\d\d-\d\d$/],
  ["the day first", (day) => isoDay(day).split("-").reverse().join("/"), /^\d\d\/\d\d\/\d{4}$/],
  [
    "unpadded dates",
    (day) => new Date(day).toLocaleDateString("en-US", { timeZone: "UTC" }),
    /^[1-9]\d?\/[1-9]\d?\/\d{4}$/,
  ],
  ["eight digits", (day) => isoDay(day).replaceAll("-", ""), /^\d{8}$/],
  ["months", (day) => iso(day).slice(0, 7), /^\d{4}-\d\d$/],
  ["milliseconds", (day, random) => iso(day + random.below(DAY)), /^[\d-]{10}T[\d:]{8}\.\d{3}Z$/],
  [
    "quarters of an hour",
    (day, random) => iso(day + (HOUR / 4) * random.below(96)).slice(0, 19),
    /T\d\d:(?:00|15|30|45):00$/,
  ],
  [
    "offsets",
    (day, random) => `${iso(day + random.below(DAY)).slice(0, 19)}+0${1 + random.below(2)}:00`,
    /:\d\d\+0[12]:00$/,
  ],
  ["times", (_, random) => iso(random.below(DAY)).slice(11, 16), /^\d\d:\d\d$/],
])("%s keep their form, range and distribution, before 1970 too", (_, make, form) => {
  for (const count of [300, 1200]) {
    const real = column(count, 1500, make, "1968-03-07");
    const read = quantityReader(fitColumn(real).column.schema);
    const [low, high] = [Math.min(...real.map(read)) - HOUR, Math.max(...real.map(read)) + HOUR];
    const generated = regenerate(real, {}, 2400);
    const isWrong = (cell: Cell): boolean => !(form.test(String(cell)) && read(cell) >= low && read(cell) <= high);
    expect([...generated, ...anything(real)].filter(isWrong)).toEqual([]);
    // Drawing ranks independently of the months costs about 0.04, and the noise of 2,400 rows is below 2 / √2400 = 0.04.
    expect(distanceBetween(generated.map(read), real.map(read))).toBeLessThan(0.09);
  }
});

test("dates that are numbers stay numbers, and six digits are dates when declared", () => {
  const real = column(200, 900, (day) => Number(isoDay(day).slice(2).replaceAll("-", "")), "1993-01-01");
  const isReal = (cell: Cell): boolean => {
    const text = `19${cell}`.replace(/(\d\d)(\d\d)$/, "-$1-$2");
    return typeof cell === "number" && isoDay(Date.parse(text)) === text;
  };
  expect(decodeAnything(fitColumn(real, { type: "date" }).codec).filter((cell) => !isReal(cell))).toEqual([]);
});

test.each([
  [12, 400],
  [40, 12],
  [300, 30],
  [300, 4000],
  [3000, 700],
])("%i working days out of %i give no weekend", (count, days) => {
  const isWeekend = (cell: Cell): boolean => dateIn(cell).getUTCDay() % 6 === 0;
  const real = column(count, days, (day) => (isWeekend(isoDay(day)) ? undefined : isoDay(day)));
  expect(anything(real).filter(isWeekend)).toEqual([]);
});

test("busy weekdays and seasons keep their shares, whatever the rank", () => {
  const tests = [(cell: Cell) => dateIn(cell).getUTCDay() === 6, (cell: Cell) => dateIn(cell).getUTCMonth() === 11];
  const real = column(900, 3650, (day, random) =>
    tests.some((is) => is(isoDay(day))) || random.below(5) === 0 ? isoDay(day) : undefined,
  );
  for (const is of tests) expectNear(share(regenerate(real), is), share(real, is), 0.01);
});

test.each<[string, (day: number) => boolean]>([
  ["the first of the month", (day) => new Date(day).getUTCDate() === 1],
  ["the last of the month", (day) => new Date(day + DAY).getUTCDate() === 1],
  ["the 1st and the 15th", (day) => [1, 15].includes(new Date(day).getUTCDate())],
  ["the ends of quarters", (day) => /(?:01|04|07|10)-01$/.test(isoDay(day + DAY))],
  ["summers", (day) => /-0[678]-/.test(isoDay(day))],
])("%s stay so", (_, holds) => {
  for (const days of [700, 5000]) {
    const real = column(80, days, (day) => (holds(day) ? isoDay(day) : undefined));
    expect(anything(real).filter((cell) => !holds(dateIn(cell).getTime()))).toEqual([]);
  }
});

test.each([[[9, 10, 11, 13, 14, 15, 16]], [[22, 23, 0, 1, 2]]])("the hours %j stay the only ones", (hours) => {
  const real = column(200, 90, (day, random) =>
    iso(day + HOUR * hours[random.below(hours.length)] + random.below(HOUR)),
  );
  expect(new Set(anything(real).map((cell) => dateIn(cell).getUTCHours()))).toEqual(new Set(hours));
});

test("a log of one night stays within it", () => {
  const real = column(200, 1, (day, random) => iso(day + 20 * HOUR + random.below(9 * HOUR))).sort() as string[];
  expect(anything(real).filter((cell) => String(cell) < real[0] || String(cell) > real[199])).toEqual([]);
});

test.each([
  ["9999-12-31", 1],
  ["9999-12-31", 120],
  ["1900-01-01", 3],
])("%s in %i rows is a point mass and does not stretch the range", (sentinel, rows) => {
  const real = [...column(400, 900), ...times(rows, () => sentinel), null];
  expect(regenerate(real).filter((cell) => cell === sentinel)).toHaveLength(rows);
  expect(
    anything(real).filter((cell) => cell !== sentinel && cell !== null && !/^20(?:19|20|21)/.test(String(cell))),
  ).toEqual([]);
});

test.each<[string, Cell[]]>([
  ["a column that is empty throughout", [null, "", null]],
  ["a constant with nulls", ["2024-03-04", null, "2024-03-04"]],
  ["a few snapshots", times(30, (row) => ["2024-01-05", "2024-03-04", "2024-09-17"][row % 3])],
])("%s comes back exactly", (_, real) => {
  expect(regenerate(real, { type: "date" })).toEqual(real);
});

test("a row's own parts decode to a day near its own, on its weekday and in its month", () => {
  const real = column(3000, 3000);
  const { codec, column: typed } = fitColumn(real);
  const back = listCells(codec.decode(redraw(codec.encode([typed]), new Random(1)), real.length)[0]);
  const phases = (cell: Cell): number[] => [dateIn(cell).getUTCDay(), dateIn(cell).getUTCMonth()];
  expect(back.map(phases)).toEqual(real.map(phases));
  expect(
    share(
      times(real.length, (row) => back[row] === real[row]),
      Boolean,
    ),
  ).toBeGreaterThan(0.95);
});

/** The days that a spec names, in any of its fields. */
function daysIn({ range, days, states }: DateSpec): string[] {
  const named = [...range.map(([day]) => day), ...days.bins.flatMap((bin) => bin.slice(0, 2))];
  return [...named.map((day) => isoDay(day * DAY)), ...states.map(({ cell }) => String(cell))];
}

test.each([
  ["visit", 8],
  ["visit", 600],
  ["DateOfBirth", 2],
  ["dob", 5000],
])("the spec of %s in %i rows does not tell a date from its neighbour", (name, count) => {
  const specOf = (cells: Cell[]): DateSpec =>
    fitCodecs(applySchema(textTable({ [name]: cells as string[] }))).next().value as DateSpec;
  const real = column(count, 20_000, isoDay, "1941-03-07").sort();
  const named = daysIn(specOf(real));
  expect(named.filter((day) => day === real[0] || day === real[count - 1])).toEqual([]);
  // Periods of 30 or 90 days start at multiples of 30, so that this moves every date within its period.
  const mirrored = real
    .map((cell) => dateIn(cell).getTime() / DAY)
    .map((day) => isoDay(DAY * (60 * Math.floor(day / 30) + 29 - day)));
  expect(daysIn(specOf(mirrored))).toEqual(named);
});

test("Date objects come back as Date objects", () => {
  const table = applySchema(
    Table.fromObjects(
      column(50, 900, (day, random) => iso(day + random.below(DAY))).map((cell) => ({ at: dateIn(cell) })),
    ),
  );
  const [cells] = buildCodec(fitCodecs(table).next().value).decode(
    times(5, () => Float32Array.of(0)),
    1,
  );
  const [{ at }] = new Table([{ ...table.columns[0], ...cells }]).toObjects();
  expect(at).toBeInstanceOf(Date);
  expect(at).toEqual(dateIn(cells.cells[0]));
  expect(cells.cells[0]).toMatch(/^20(?:19|20|21)-.{14}\.\d{3}Z$/);
});

test("the machine's time zone changes nothing", () => {
  const real = column(200, 900, (day, random) =>
    iso(day + random.below(DAY))
      .slice(0, 16)
      .replace("T", " "),
  );
  const results = ["UTC", "America/Los_Angeles", "Pacific/Kiritimati", "Asia/Kathmandu"].map((zone) => {
    vi.stubEnv("TZ", zone);
    const cells = regenerate(real);
    return {
      offset: new Date(0).getTimezoneOffset(),
      cells,
      values: cells.map(quantityReader(fitColumn(real).column.schema)),
    };
  });
  expect(new Set(results.map(({ offset }) => offset)).size).toBe(4);
  for (const result of results) expect(result).toEqual({ ...results[0], offset: result.offset });
});

test.each<[string, Partial<DateSpec>]>([
  ["a format that is no pattern", { format: "soon" }],
  [
    "a day beyond the year 9999",
    {
      range: [
        [0, 0],
        [1e9, 0],
      ],
    },
  ],
  ["days without hours", { hours: [] }],
  ["a zone that is other text", { zones: [{ cell: "=1+1", count: 1 }] }],
])("a spec with %s is refused", (_, change) => {
  expect(codecShape.safeParse({ ...fitColumn(column(50, 900)).spec, ...change }).success).toBe(false);
});
