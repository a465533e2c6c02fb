/**
 * Patterns such as `DD/MM/YYYY HH:mm`, by which dates and times are read and written. Names are English, unless the
 * pattern lists others: `D. MMMM YYYY with Januar|Februar|März/Mrz|…`. It then means the same on every machine.
 */
import { dateOf, dayOf, daysInMonth, MS_PER_DAY, NANOS_PER_SECOND, weekdayOf } from "./calendar.js";
import type { Cell } from "./column.js";

/** A local date and time, with its zone. */
export interface Moment {
  /** Days since 1970-01-01, or 0 for a time alone. */
  readonly day: number;
  /** Nanoseconds since midnight. */
  readonly time: number;
  /** The offset or zone as it is spelt, or "". */
  readonly zone: string;
}

export const MONTHS = "January February March April May June July August September October November December".split(
  " ",
);
export const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
export const ZONE = "Z|(?:UTC|GMT)?[+-](?:[01]\\d|2[0-3])(?::?[0-5]\\d)?|UTC|[A-Z]{2,3}T";
/** Two-digit years count from this year, unless a pattern ends in another, as in `DD/MM/YY from 1920`. */
const FIRST_YEAR = 1950;

const namesSource = (names: readonly string[]): string =>
  names.map((name) => `${name.slice(0, 3)}(?:${name.slice(3)})?`).join("|");
const MONTH_SOURCE = `${namesSource(MONTHS)}|Sept`;

type Parts = Moment & Record<"year" | "month" | "date" | "hour" | "seconds", number>;
type Writer = (symbol: string, parts: Parts) => string;

const padded = (value: number, symbol: string): string => String(value).padStart(symbol.length, "0");

function spellName(name: string, symbol: string): string {
  const sized = symbol.length === 3 ? name.slice(0, 3) : name;
  return symbol.startsWith("MON") ? sized.toUpperCase() : symbol === "mon" ? sized.toLowerCase() : sized;
}

const ordinal: Writer = (_, { date }) =>
  date + (["st", "nd", "rd"][date > 10 && date < 14 ? -1 : (date % 10) - 1] ?? "th");

const fraction: Writer = (symbol, { time }) => {
  const digits = padded(Math.floor((time % NANOS_PER_SECOND) / 10 ** (9 - symbol.length)), symbol);
  return symbol[0] === "F" ? digits.replace(/0+$/, "") : digits;
};

/** For each field: its symbols in a pattern, the regular expression of its text in a cell, and how that is written. */
const FIELDS = {
  year: [/^YYYY$/, "\\d{4}", (symbol, { year }) => padded(year, symbol)],
  shortYear: [/^YY$/, "\\d\\d", (symbol, { year }) => padded(year % 100, symbol)],
  month: [/^MM?$/, "\\d\\d?", (symbol, { month }) => padded(month, symbol)],
  monthName: [/^(?:MMMM?|MONTH|MON|mon)$/, MONTH_SOURCE, (symbol, { month }) => spellName(MONTHS[month - 1], symbol)],
  date: [/^DD?$/, "\\d\\d?", (symbol, { date }) => padded(date, symbol)],
  ordinal: [/^Do$/, "\\d\\d?(?:st|nd|rd|th)", ordinal],
  weekday: [/^dddd?$/, namesSource(WEEKDAYS), (symbol, { day }) => spellName(WEEKDAYS[weekdayOf(day)], symbol)],
  hour: [/^(?:HH?|hh?)$/, "\\d\\d?", (symbol, { hour }) => padded(symbol[0] === "h" ? hour % 12 || 12 : hour, symbol)],
  minute: [/^mm$/, "\\d\\d", (symbol, { seconds }) => padded(Math.floor(seconds / 60) % 60, symbol)],
  second: [/^ss$/, "\\d\\d", (symbol, { seconds }) => padded(seconds % 60, symbol)],
  fraction: [/^(?:S{1,9}|F{1,9})$/, "\\d{1,9}", fraction],
  meridiem: [/^[Aa]$/, "[AP]M", (symbol, { hour }) => (symbol === "A" ? ["AM", "PM"] : ["am", "pm"])[+(hour >= 12)]],
  zone: [/^Z$/, ZONE, (_, { zone }) => zone],
} satisfies Record<string, readonly [RegExp, string, Writer]>;
type Field = keyof typeof FIELDS;
const FIELD_NAMES = Object.keys(FIELDS) as Field[];
const DATE_FIELDS: readonly Field[] = ["year", "shortYear", "month", "monthName", "date", "ordinal", "weekday"];
const DIGIT_FIELDS: readonly Field[] = ["year", "shortYear", "month", "date", "hour", "minute", "second"];
/** A cell may lack these, along with the text before them. */
const OPTIONAL_FIELDS: readonly Field[] = ["second", "fraction", "zone"];

export interface DateToken {
  readonly field: Field;
  readonly symbol: string;
  readonly write: Writer;
  /** The text between the previous token and this one. */
  readonly before: string;
  /** Whether a single digit gets a space in front. A pattern asks for that with ` _D`, ` _H` or ` _h`. */
  readonly isAligned: boolean;
  /** The spellings of each month or weekday, if the pattern lists them. The first is written. */
  readonly names?: readonly (readonly string[])[];
}

export interface DatePattern {
  readonly type: "date" | "datetime" | "time";
  readonly tokens: readonly DateToken[];
  /** The text after the last token. */
  readonly after: string;
  readonly firstYear: number;
  /** The number of each listed month, by its spellings in lower case. */
  readonly months?: ReadonlyMap<string, number>;
  /** Group `i + 1` is the text of token `i`. */
  readonly matcher: RegExp;
  /** Each field's capture group in `matcher`, or -1. */
  readonly groups: Readonly<Record<Field, number>>;
}

const literalSource = (text: string): string =>
  text.replace(/[^\w\s]/g, (mark) => (mark < "\x7f" ? `\\${mark}` : mark)).replace(/\s+/g, "\\s{1,2}");

function buildMatcher(tokens: readonly DateToken[], after: string): RegExp {
  const touches = (i: number): boolean =>
    tokens[i]?.before === "" && DIGIT_FIELDS.includes(tokens[i].field) && DIGIT_FIELDS.includes(tokens[i - 1]?.field);
  const hasNames = tokens.some(({ names }) => names);
  const pieces = tokens.map(({ field, before, names }, i) => {
    const digits = touches(i) || touches(i + 1) ? FIELDS[field][1].replace("\\d\\d?", "\\d\\d") : FIELDS[field][1];
    const source = names?.flat().map(literalSource).join("|") ?? digits;
    // Romance languages mark the first of a month.
    const first = hasNames && field === "date" ? "(?:er|º|°)?" : "";
    const piece = `${before === "T" ? "[T ]" : literalSource(before)}(${source})${first}`;
    return OPTIONAL_FIELDS.includes(field) ? `(?:${piece})?` : piece;
  });
  // Many programs leave out a time of midnight.
  const clock = tokens.findLastIndex(({ field }) => DATE_FIELDS.includes(field)) + 1 || tokens.length;
  return new RegExp(
    `^${pieces.slice(0, clock).join("")}(?:${pieces.slice(clock).join("")})?${literalSource(after)}$`,
    "i",
  );
}

/** Every reader of a column's dates asks for its pattern. */
const patterns = new Map<string, DatePattern | undefined>();
const MOST_PATTERNS = 1000;

/** Undefined unless the text is a pattern of a year, a month of a year, a date, a time, or a date and a time. */
export function parseDatePattern(format: string): DatePattern | undefined {
  if (patterns.size >= MOST_PATTERNS) patterns.clear();
  if (!patterns.has(format)) patterns.set(format, compilePattern(format));
  return patterns.get(format);
}

function compilePattern(format: string): DatePattern | undefined {
  const [head, ...lists] = format.split(/ with (?=[^|\]]+\|)/);
  const [, body = head, firstYear = FIRST_YEAR] = /^(.*) from ([1-8]\d{3})$/.exec(head) ?? [];
  const listed = lists.map((list) => list.split("|").map((name) => name.split("/")));
  const [months, weekdays] = [12, 7].map((length) => listed.find((names) => names.length === length));
  if (listed.some((names) => (names !== months && names !== weekdays) || names.flat().includes(""))) return undefined;
  const tokens: DateToken[] = [];
  let before = "";
  for (const [piece] of body.matchAll(/\[[^\]]*\]|MONTH|MON|mon|Do|([A-Za-z])\1*|./gs)) {
    const field = FIELD_NAMES.find((name) => FIELDS[name][0].test(piece));
    if (field) {
      const isAligned = /^[DHh]$/.test(piece) && before.endsWith(" _");
      if (isAligned) before = before.slice(0, -1);
      const names = field === "monthName" ? months : field === "weekday" ? weekdays : undefined;
      const write: Writer = names
        ? (_, { month, day }) => names[field === "weekday" ? weekdayOf(day) : month - 1][0]
        : FIELDS[field][2];
      tokens.push({ field, symbol: piece, write, before, isAligned, ...(names && { names }) });
      before = "";
    } else if (/^(?!T$)[A-Za-z]/.test(piece)) return undefined;
    else before += piece.length > 1 ? piece.slice(1, -1) : piece;
  }
  const count = (...fields: Field[]): number => tokens.filter(({ field }) => fields.includes(field)).length;
  const calendar = [
    count("year", "shortYear"),
    count("month", "monthName"),
    count("date", "ordinal"),
    count("weekday"),
  ];
  const clock = [count("hour"), count("minute"), count("second"), count("fraction")];
  // No field stands twice, or without the coarser ones.
  const isNested = (counts: number[]): boolean => counts.every((own, i) => own <= (counts[i - 1] ?? 1));
  const twelveHours = Number(tokens.some(({ symbol }) => symbol[0] === "h"));
  const isWhole = calendar[0] === 0 ? clock[0] === 1 : clock[0] <= calendar[2];
  if (!(isWhole && isNested(calendar) && isNested(clock))) return undefined;
  if (count("meridiem") !== twelveHours || count("zone") > clock[0]) return undefined;
  const groups = FIELD_NAMES.map((name) => [name, tokens.findIndex(({ field }) => field === name) + 1 || -1]);
  return {
    type: calendar[0] === 0 ? "time" : clock[0] === 0 ? "date" : "datetime",
    tokens,
    after: before,
    firstYear: Number(firstYear),
    ...(months && { months: new Map(months.flatMap((all, i) => all.map((name) => [name.toLowerCase(), i + 1]))) }),
    matcher: buildMatcher(tokens, before),
    groups: Object.fromEntries(groups),
  };
}

const MONTH_NUMBERS = new Map(MONTHS.map((name, i) => [name.slice(0, 3).toLowerCase(), i + 1]));

/** Undefined unless the matched fields are a real day and time. */
export function momentOf(match: RegExpExecArray, { groups, firstYear, type, months }: DatePattern): Moment | undefined {
  const textOf = (group: number): string | undefined => (group < 0 ? undefined : match[group]);
  let day = 0;
  if (type !== "time") {
    const name = textOf(groups.monthName)?.toLowerCase();
    const year = Number(
      textOf(groups.year) ?? firstYear + ((Number(match[groups.shortYear]) + 10_000 - firstYear) % 100),
    );
    const month = name
      ? ((months ? months.get(name) : MONTH_NUMBERS.get(name.slice(0, 3))) ?? 0)
      : Number(textOf(groups.month) ?? 1);
    const date = Number(textOf(groups.date) ?? textOf(groups.ordinal)?.slice(0, -2) ?? 1);
    if (month < 1 || month > 12 || date < 1 || (date > 28 && date > daysInMonth(year, month))) return undefined;
    day = dayOf(year, month, date);
  }
  let hour = Number(textOf(groups.hour) ?? 0);
  const meridiem = textOf(groups.meridiem);
  if (meridiem) hour = hour > 12 ? 24 : (hour % 12) + (/p/i.test(meridiem) ? 12 : 0);
  const minute = Number(textOf(groups.minute) ?? 0);
  const second = Number(textOf(groups.second) ?? 0);
  if (hour > 23 || minute > 59 || second > 59) return undefined;
  const fraction = textOf(groups.fraction);
  const nanos = fraction ? Number(fraction) * 10 ** (9 - fraction.length) : 0;
  const time = (3600 * hour + 60 * minute + second) * NANOS_PER_SECOND + nanos;
  return { day, time, zone: textOf(groups.zone) ?? "" };
}

export function matchPattern(cell: Cell, { matcher, tokens }: DatePattern): RegExpExecArray | null {
  const text = String(cell).trim();
  // A date that was stored as a number has lost its leading zero.
  return (
    matcher.exec(text) ?? (tokens.length === 3 && /^(?:\d{5}|\d{7})$/.test(text) ? matcher.exec(`0${text}`) : null)
  );
}

/** Parses a pattern that is known to be valid. */
export const knownPattern = (format: string): DatePattern => parseDatePattern(format) as DatePattern;

const ISO_DATE = knownPattern("YYYY-MM-DDTHH:mm:ss.SZ");
const ISO_TIME = knownPattern("HH:mm:ss.SZ");

/** Reads a cell by a pattern, or else as ISO 8601, which is how typed files and `Date` objects hold the same values. */
export function readMoment(cell: Cell, pattern: DatePattern): Moment | undefined {
  for (const own of [pattern, pattern.type === "time" ? ISO_TIME : ISO_DATE]) {
    const match = matchPattern(cell, own);
    if (match) return momentOf(match, own);
  }
  return undefined;
}

/** Milliseconds since 1970-01-01 UTC. A moment without an offset counts as UTC. */
export function millisecondsOf({ day, time, zone }: Moment): number {
  const offset = zone.length > 1 ? /([+-])(\d\d):?(\d\d)?/.exec(zone) : null;
  const minutes = offset ? Number(`${offset[1]}1`) * (60 * Number(offset[2]) + Number(offset[3] ?? 0)) : 0;
  return day * MS_PER_DAY - 60_000 * minutes + time / 1e6;
}

export function writeMoment({ day, time, zone }: Moment, { tokens, after }: DatePattern): string {
  const { year, month, date } = dateOf(day);
  const seconds = Math.floor(time / NANOS_PER_SECOND);
  const parts = { day, time, zone, year, month, date, seconds, hour: Math.floor(seconds / 3600) };
  let text = "";
  for (const { write, symbol, before, isAligned } of tokens) {
    const spelt = write(symbol, parts);
    if (spelt) text += before + (isAligned ? spelt.padStart(2) : spelt);
  }
  return text + after;
}
