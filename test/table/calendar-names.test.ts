import { expect, test } from "vitest";
import { MS_PER_DAY } from "../../src/table/calendar.js";
import { knownPattern, parseDatePattern, readMoment, writeMoment } from "../../src/table/date-pattern.js";
import { inferColumn } from "../../src/table/inference/infer.js";
import { times } from "../statistics.js";
import { textTable } from "../tables.js";

const DAYS = times(120, (i) => 18_700 + 11 * i);
const infer = (cells: string[]) => inferColumn(textTable({ x: cells }).columns[0]);
const spelt = (tag: string, options: Intl.DateTimeFormatOptions): string[] => {
  const format = new Intl.DateTimeFormat(tag, {
    timeZone: "UTC",
    calendar: "gregory",
    numberingSystem: "latn",
    ...options,
  });
  return DAYS.map((day) => format.format(day * MS_PER_DAY));
};

function expectRoundTrip(cells: string[], days = DAYS, written = cells): void {
  const { schema, warning } = infer(cells);
  expect([schema.type, warning], cells[0]).toEqual([expect.stringMatching(/^date/), undefined]);
  const pattern = knownPattern(schema.format as string);
  const moments = cells.map((cell) => readMoment(cell, pattern));
  expect(moments.map((moment) => moment?.day)).toEqual(days);
  expect(moments.map((moment) => moment && writeMoment(moment, pattern))).toEqual(written);
}

const TAGS = "de de-AT fr es pt-BR it nl pl cs ru uk el tr fi hu lt lv ca sv da ro id sw hi he ar th vi zh ja ko";

test.each(TAGS.split(" "))("long, short and full dates in %s are read and written back", (tag) => {
  expectRoundTrip(spelt(tag, { day: "numeric", month: "long", year: "numeric" }));
  if (!/^(?:pt-BR|cs|fi|lt)$/.test(tag))
    expectRoundTrip(spelt(tag, { day: "numeric", month: "short", year: "numeric" }));
  expectRoundTrip(spelt(tag, { dateStyle: "full" }));
});

const GERMAN = "Jan Feb Mrz Apr Mai Jun Jul Aug Sep Okt Nov Dez".split(" ");
const SPANISH = "ENE FEB MAR ABR MAY JUN JUL AGO SEP OCT NOV DIC".split(" ");
const FRENCH = "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre".split(" ");
const by = (spell: (date: number, month: number, year: number) => string): string[] =>
  DAYS.map((day) => new Date(day * MS_PER_DAY)).map((at) =>
    spell(at.getUTCDate(), at.getUTCMonth(), at.getUTCFullYear()),
  );

test("the cells' own spelling is kept, whatever Intl writes", () => {
  expectRoundTrip(by((date, month, year) => `${date}-${GERMAN[month]}-${year}`));
  expectRoundTrip(by((date, month, year) => `${date}/${SPANISH[month]}/${year} 14:30`));
  const plain = by((date, month, year) => `${date} ${FRENCH[month]} ${year}`);
  expectRoundTrip(
    plain.map((text) => text.replace(/^1 /, "1er ")),
    DAYS,
    plain,
  );
  expectRoundTrip(spelt("es", { weekday: "short", day: "numeric", month: "short", year: "numeric" }));
  expectRoundTrip(spelt("de", { dateStyle: "long", timeStyle: "short" }));
  expectRoundTrip(spelt("de", { weekday: "long", day: "2-digit", month: "2-digit", year: "numeric" }));
});

test("a month that no cell has is written in the same language and case", () => {
  const { format } = infer(["3 марта 2021", "5 апреля 2021", "9 мая 2021"]).schema;
  expect(writeMoment({ day: 0, time: 0, zone: "" }, knownPattern(format as string))).toBe("1 января 1970");
  expect(infer(["März 2021", "Mai 2021", "Oktober 2022"]).schema.format).toMatch(/^MMMM YYYY with Januar\|/);
});

test("mixed languages in one layout are all read, and written in the commonest", () => {
  const [french, italian] = ["fr", "it"].map((tag) => spelt(tag, { dateStyle: "long" }));
  expectRoundTrip(
    french.map((text, i) => (i % 5 === 0 ? italian[i] : text)),
    DAYS,
    french,
  );
});

test("other words beside numbers are no dates, and a list of names must be whole", () => {
  for (const words of [
    ["Corolla", "Camry", "Prius", "Yaris"],
    ["Mars", "Venus", "Saturn", "Pluto"],
  ])
    for (const spell of [(i: number) => `${words[i % 4]} ${2000 + i}`, (i: number) => `${1 + i} ${words[i % 4]} 2020`])
      expect(infer(times(28, spell)).schema.type).toBe("category");
  expect(parseDatePattern("D MMMM YYYY with a|b|c")).toBeUndefined();
  expect(parseDatePattern("D MMMM YYYY with a|b|c|d|e|f|g|h|i|j|k|")).toBeUndefined();
});
