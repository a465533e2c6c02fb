/** Infers the pattern of a column of dates or times from its cells. */

import { dateOf } from "../calendar.js";
import type { Cell } from "../column.js";
import { LONGEST_FORMAT } from "../column-schema.js";
import {
  type DatePattern,
  type DateToken,
  MONTHS,
  matchPattern,
  momentOf,
  parseDatePattern,
  readMoment,
  WEEKDAYS,
  ZONE,
} from "../date-pattern.js";
import { type CalendarNames, findCalendarNames } from "./calendar-names.js";
import { bestFitting } from "./invalid-cells.js";

const LONGEST_DATE = 70;
const CLOCK = new RegExp(
  `(?<!\\d)\\d\\d?(?:(:\\d\\d)(:\\d\\d([.,])?\\d*)?|(?=\\s?[AP]M))(\\s?[AP]M)?(?:(\\s?)(${ZONE})\\b)?`,
  "i",
);

/** Patterns of digits alone, by their length. All but the first of 8 and 14 are tried only in a declared column. */
const COMPACT: Readonly<Record<number, readonly string[]>> = {
  4: ["YYYY", "HHmm"],
  6: ["YYMMDD", "YYYYMM", "DDMMYY", "MMDDYY", "HHmmss"],
  8: ["YYYYMMDD", "DDMMYYYY", "MMDDYYYY"],
  12: ["YYYYMMDDHHmm"],
  14: ["YYYYMMDDHHmmss"],
};

/** The possible fields of a date, by the shape of its parts: 4 is four digits, 2 is fewer, and M is a month's name. */
const ORDERS: Readonly<Record<string, readonly string[]>> = {
  "": [""],
  "422": ["YYYY MM DD"],
  "224": ["DD MM YYYY", "MM DD YYYY"],
  "222": ["DD MM YY", "MM DD YY", "YY MM DD"],
  "42": ["YYYY MM"],
  "24": ["MM YYYY"],
  "2M4": ["DD YYYY"],
  "2M2": ["DD YY", "YY DD"],
  M24: ["DD YYYY"],
  M22: ["DD YY"],
  "4M2": ["YYYY DD"],
  "42M": ["YYYY DD"],
  M4: ["YYYY"],
  "4M": ["YYYY"],
  M2: ["YY"],
};

const isAmong = (names: readonly string[], word: string): boolean =>
  word.length >= 3 && names.some((name) => name.toLowerCase().startsWith(word.toLowerCase()));

/** The patterns that one cell could be in, before padding and the spelling of names are known. */
function draftPatterns(text: string, isDeclared: boolean): string[] {
  if (text.length > LONGEST_DATE) return [];
  if (/^\d+$/.test(text)) {
    const patterns = COMPACT[text.length + (isDeclared ? text.length % 2 : 0)] ?? [];
    return isDeclared ? [...patterns] : patterns.slice(0, Number(/^(?:19|20|99)(?:\d{6}|\d{12})$/.test(text)));
  }
  if (/^\d{8}T\d{6}/.test(text)) return [text.length > 15 ? "YYYYMMDDTHHmmssZ" : "YYYYMMDDTHHmmss"];
  // These are versions more often than dates.
  if (!isDeclared && /^(?:\d\.\d+|\d\d\.\d)\.\d\d?$/.test(text)) return [];

  let clock = "";
  const rest = text.replace(CLOCK, (_, minute, second, point, meridiem, gap, zone) => {
    clock = (meridiem ? "hh" : "HH") + (minute ? ":mm" : "") + (second ? ":ss" : "") + (point ? `${point}S` : "");
    clock += (meridiem ? `${meridiem.slice(0, -2)}A` : "") + (zone ? `${gap}Z` : "");
    return "@";
  });
  let shape = "";
  const template = rest.replace(
    /(\d+)(st|nd|rd|th)?|\[[a-z]+\]|[a-z]+/gi,
    (word, digits?: string, ordinal?: string) => {
      if (digits) {
        shape += Math.max(2, digits.length);
        return ordinal ? "#o" : "#";
      }
      if (word[0] === "[") return word;
      if (isAmong(WEEKDAYS, word)) return "ddd";
      if (/^(?:T|at|of)$/.test(word)) return word === "T" ? word : `[${word}]`;
      shape += isAmong(MONTHS, word) ? "M" : "?";
      return "MMM";
    },
  );
  // Beside a time of day, a run of digits can only be a date.
  const compact = clock && /^[68]$/.test(shape) && COMPACT[Number(shape)].filter((order) => order.includes("DD"));
  return (compact || (ORDERS[shape] ?? [])).map((order) => {
    const symbols = order.split(" ");
    return template
      .replace(/#/g, () => symbols.shift() ?? "")
      .replace("DDo", "Do")
      .replace("@", clock);
  });
}

/** The symbol that reproduces a field's padding and case, given the distinct texts that the cells have there. */
function refine({ field, symbol, names }: DateToken, texts: readonly string[], fallback: string): string {
  if (names) return field === "weekday" ? "dddd" : "MMMM";
  switch (field) {
    case "month":
    case "date":
    case "hour":
      if (texts.some((text) => text.length === 1)) return symbol[0];
      return texts.some((text) => text[0] === "0") ? symbol : fallback;
    case "weekday":
      return texts.some((text) => text.length > 3) ? "dddd" : "ddd";
    case "monthName": {
      const isLong = texts.some((text) => text.length > 3 && !/^sept$/i.test(text));
      if (texts.every((text) => text === text.toUpperCase())) return isLong ? "MONTH" : "MON";
      return isLong ? "MMMM" : texts.every((text) => text === text.toLowerCase()) ? "mon" : "MMM";
    }
    case "fraction": {
      const digits = Math.max(1, ...texts.map((text) => text.length));
      const isTrimmed = texts.some((text) => text.length < digits) && !texts.some((text) => text.endsWith("0"));
      return (isTrimmed ? "F" : "S").repeat(digits);
    }
    case "meridiem":
      return texts.some((text) => text.endsWith("M")) ? "A" : "a";
    default:
      return symbol;
  }
}

/** Where two-digit years span 1950, as birth years do, their century starts after the longest gap between them. */
function centurySuffix(years: readonly number[]): string {
  if (!(years.some((year) => year >= 40 && year < 50) && years.some((year) => year >= 50 && year < 70))) return "";
  const ascending = years.toSorted((a, b) => a - b);
  const gaps = ascending.map((year, i) => (year > 50 ? 0 : year - (ascending[i - 1] ?? Math.max(...years) - 100)));
  return ` from ${1900 + 10 * Math.floor(ascending[gaps.indexOf(Math.max(...gaps))] / 10)}`;
}

export interface DateCandidate {
  readonly format: string;
  readonly type: DatePattern["type"];
  /** The cells that do not fit. */
  readonly invalid: readonly Cell[];
  /** Whether all dates are the first of a month. */
  readonly isMonthly: boolean;
}

/** For each token that follows two spaces, records the length of its text. That reveals padding with spaces. */
function noteSpaces([whole, ...texts]: RegExpExecArray, lengths: readonly Set<number>[]): void {
  let end = 0;
  for (const [i, text] of texts.entries()) {
    if (!text) continue;
    const start = whole.indexOf(text, end);
    if (whole.endsWith("  ", start)) lengths[i].add(text.length);
    end = start + text.length;
  }
}

/** Puts brackets around the words of a pattern's literal text. */
const escaped = (text: string): string => (text === "T" ? text : text.replace(/[A-Za-z]+/g, "[$&]"));

function tryPattern(draft: string, cells: readonly Cell[], mostInvalid: number, isDeclared: boolean, names = "") {
  const pattern = parseDatePattern(draft + names);
  if (!pattern) return undefined;
  const { tokens } = pattern;
  const seen = tokens.map(() => new Set<string>());
  /** The lengths of the texts that have two spaces before them. */
  const spaced = tokens.map(() => new Set<number>());
  const invalid: Cell[] = [];
  // Any eight digits with a small fifth and seventh are a date of some year.
  const isPlausible = (year: number): boolean => (year >= 1900 && year < 2100) || year === 9999;
  const needsPlausibleYear = /^YYYYMM/.test(draft) ? !isDeclared : draft === "YYYY-MM";
  for (const cell of cells) {
    const match = matchPattern(cell, pattern);
    const moment = match ? momentOf(match, pattern) : readMoment(cell, pattern);
    if (!moment || (needsPlausibleYear && !isPlausible(dateOf(moment.day).year))) {
      if (invalid.push(cell) > mostInvalid) return undefined;
    } else if (match) {
      if (match[0].includes("  ")) noteSpaces(match, spaced);
      for (let i = 0; i < tokens.length; i++) {
        const { field } = tokens[i];
        const text = match[i + 1];
        if (field === "fraction") seen[i].add(text ? text.slice(-1).padStart(text.length, "1") : "");
        else if (text && field !== "minute" && field !== "second") seen[i].add(text);
      }
    }
  }
  if (seen[0].size === 0) return undefined;
  const textsOf = (...fields: string[]): string[] =>
    tokens.flatMap(({ field }, i) => (fields.includes(field) ? [...seen[i]] : []));
  // A field that is never below 10 is padded like its neighbours.
  const isUnpadded = textsOf("month", "date").some((text) => text.length === 1);
  const symbols = tokens.map((token, i) => {
    const fallback = isUnpadded || token.symbol === "hh" ? token.symbol[0] : token.symbol;
    const isAligned = (token.field === "date" || token.field === "hour") && spaced[i].has(1) && !spaced[i].has(2);
    const before = escaped(token.before);
    return (isAligned ? before.replace(/ +$/, " _") : before) + refine(token, [...seen[i]], fallback);
  });
  return {
    format: symbols.join("") + escaped(pattern.after) + centurySuffix(textsOf("shortYear").map(Number)) + names,
    type: pattern.type,
    invalid,
    isMonthly: textsOf("date").every((text) => Number(text) === 1),
  };
}

function formatsWith(
  names: CalendarNames | undefined,
  cells: readonly Cell[],
  mostInvalid: number,
  declared?: DatePattern["type"],
): DateCandidate[] {
  // The longest cell shows all optional fields. If it turns out to be invalid, shorter ones are tried.
  const draftLists: string[][] = [];
  let [longest, failures] = [0, 0];
  for (const cell of cells) {
    const text = String(cell).trim();
    if (text.length <= longest) continue;
    const drafts = draftPatterns(names?.translate(text) ?? text, declared !== undefined).filter(
      (draft) => !declared || draft.includes("Y") === (declared !== "time"),
    );
    if (drafts.length > 0) {
      draftLists.unshift(drafts);
      longest = text.length;
    } else if (++failures > mostInvalid) return [];
  }
  for (const drafts of draftLists) {
    const best = bestFitting(
      drafts.map((draft) => tryPattern(draft, cells, mostInvalid, declared !== undefined, names?.suffix)),
    );
    if (best.length > 0) return best;
  }
  return [];
}

/**
 * The patterns that fit the most of some distinct cells, with at most `mostInvalid` left over. Day-first comes before
 * month-first. If the type is `declared`, more patterns of digits alone are tried.
 */
export function findDateFormats(
  cells: readonly Cell[],
  mostInvalid: number,
  declared?: DatePattern["type"],
): DateCandidate[] {
  const english = formatsWith(undefined, cells, mostInvalid, declared);
  // Many languages share most short names with English, so cells that are left over may be in one of those.
  if (english.length > 0 && !(english[0].invalid.length > 0 && /MMM|MON|ddd/i.test(english[0].format))) return english;
  const names = findCalendarNames(cells, mostInvalid);
  const others = names ? formatsWith(names, cells, mostInvalid, declared) : [];
  const fitsMore = others[0]?.invalid.length < (english[0]?.invalid.length ?? Infinity);
  return fitsMore && others[0].format.length <= LONGEST_FORMAT ? others : english;
}
