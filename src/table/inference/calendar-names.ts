/** Finds the names of months and weekdays in a column of dates, in the languages that `Intl` knows. */

import { countBy, getOrInsert } from "../../base/arrays.js";
import type { Cell } from "../column.js";

/** These are tried first, and alone where a column shows too few words to be worth loading all languages. */
const COMMON = "en de fr es pt it nl pl ru sv tr zh ja".split(" ");
/** Regions and scripts with names of their own, and languages without a code of two letters. */
const VARIANTS = `de-AT fr-CA pt-PT es-PE es-MX ar-SY ar-DZ ar-MA fa-AF sr-Latn bs-Cyrl uz-Cyrl az-Cyrl zh-TW
  fil ceb ckb gsw haw hsb dsb ast kok mai yue chr fur kab sah smn`;
const MANY_WORDS = 5;
/** Twelve months and seven weekdays in a few spellings, and the words between them. */
const MOST_WORDS = 80;
const MOST_LANGUAGES = 4;
const LONGEST_TEXT = 70;

const LETTERS = String.raw`\p{L}[\p{L}\p{M}.'’॰׳ ,/-]{0,30}`;
const [DAY, YEAR] = [String.raw`(?<!\d)[0-3]?\d(?!\d)`, String.raw`(?<!\d)(?:1[89]|20)\d\d(?!\d)`];
const GAP = "[ ./,-]{0,3}";
const NUMERIC = String.raw`(?:\d\d?\D{1,9}\d\d?\D{1,9}${YEAR}|${YEAR}\D{1,2}\d\d?[^\d:]{1,2}\d\d?)`;
/** Vietnamese numbers its months, after a word. */
const NUMBERED_MONTH = /\d (?:tháng|thg) \d/;
/** A date with a word for its month, or a date of numbers beside a word for its weekday. */
const WORDED_DATE = new RegExp(
  [
    String.raw`^\D{0,25}${DAY}${GAP}${LETTERS}(?:${YEAR}|\d\d(?:$| \d\d?:))`,
    `^${LETTERS}${DAY}[.,]{0,2} ${YEAR}`,
    String.raw`^(?:\p{L}{2,20},? )?${YEAR}${GAP}${LETTERS}${DAY}`,
    String.raw`^\p{L}[\p{L}\p{M}. -]{1,20},? ${NUMERIC}`,
    String.raw`^${NUMERIC}\D{0,3}\p{L}{2}`,
    NUMBERED_MONTH.source,
  ].join("|"),
  "u",
);
const MONTH_OF_YEAR = new RegExp(`^${LETTERS}${YEAR}\\D{0,5}$|^${YEAR}${GAP}${LETTERS}$`, "u");

/** The names of one language for the 12 months, or for the 7 weekdays from Sunday on. */
interface NameSet {
  /** Long and short names, as they stand in a date and on their own. */
  readonly styles: readonly (readonly string[])[];
  /** The name that a text has, if any: its number from 0, and its spelling there. */
  find(text: string): { number: number; spelling: string; start: number } | undefined;
}
type Language = Record<"months" | "weekdays", NameSet>;

const bare = (name: string): string => name.toLowerCase().replace(/\.$/, "");
const unaccented = (name: string): string =>
  name
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize();

function nameSet(styles: readonly string[][], which: "first" | "last"): NameSet {
  const usable = styles.filter((names) => names.every((name) => name.length > 1 && !/\d/.test(name)));
  const [exact, shortened] = [new Map<string, number>(), new Map<string, number>()];
  for (const names of usable) {
    for (const [number, name] of names.map(bare).entries()) {
      for (const spelling of [name, unaccented(name), name.replace("ä", "ae"), name.replace("märz", "mrz")]) {
        exact.set(spelling, number);
        for (const start of /^\p{LC}+$/u.test(spelling) ? [spelling.slice(0, 3), spelling.slice(0, 4)] : [])
          shortened.set(start, (shortened.get(start) ?? number) === number ? number : -1);
      }
    }
  }
  const numbers = new Map([...[...shortened].filter(([, number]) => number >= 0), ...exact]);
  const choices = [...numbers.keys()].sort((a, b) => b.length - a.length).map((name) => name.replace(/[.()]/g, "\\$&"));
  const search = new RegExp(`(?<!\\p{LC})(?:${choices.join("|") || "(?!)"})(?![\\p{LC}\\p{M}])\\.?`, "giu");
  return {
    styles: usable,
    find(text) {
      const match = [...text.matchAll(search)].at(which === "first" ? 0 : -1);
      const number = match && numbers.get(bare(match[0]));
      return match && number !== undefined ? { number, spelling: match[0], start: match.index } : undefined;
    },
  };
}

const loaded = new Map<string, Language>();

function languageOf(tag: string): Language {
  const names = (field: "month" | "weekday", days: readonly number[]): string[][] =>
    (["long", "short"] as const).flatMap((width) =>
      [{ day: "numeric", month: "long" } as const, {}].map((beside) => {
        const format = new Intl.DateTimeFormat(tag, {
          ...beside,
          [field]: width,
          calendar: "gregory",
          timeZone: "UTC",
        });
        return days.map((day) => format.formatToParts(day).find(({ type }) => type === field)?.value ?? "");
      }),
    );
  const days = (length: number, of: (i: number) => number): number[] => Array.from({ length }, (_, i) => of(i));
  // A weekday comes before the month, which settles the "mar" of Spanish and Italian.
  return getOrInsert(loaded, tag, () => ({
    months: nameSet(
      names(
        "month",
        days(12, (i) => Date.UTC(2023, i, 15)),
      ),
      "last",
    ),
    weekdays: nameSet(
      names(
        "weekday",
        days(7, (i) => Date.UTC(2023, 0, 1 + i)),
      ),
      "first",
    ),
  }));
}

function allTags(): string[] {
  const letters = [..."abcdefghijklmnopqrstuvwxyz"];
  const pairs = letters.flatMap((first) => letters.map((second) => first + second));
  return Intl.DateTimeFormat.supportedLocalesOf([...COMMON, ...VARIANTS.split(/\s+/), ...pairs]);
}

/** The fewest of some languages whose names are in nearly all of some texts, the one with most of them first. */
function cover(texts: readonly string[], tags: readonly string[], kind: keyof Language, spare: number): NameSet[] {
  const chosen: NameSet[] = [];
  let open = texts;
  while (open.length > spare && chosen.length < MOST_LANGUAGES) {
    let best: { names: NameSet; left: readonly string[] } | undefined;
    for (const tag of tags) {
      const names = languageOf(tag)[kind];
      const left = open.filter((text) => !names.find(text));
      if (left.length < (best?.left ?? open).length) best = { names, left };
      if (left.length === 0) break;
    }
    if (!best) break;
    chosen.push(best.names);
    open = best.left;
  }
  return open.length > spare ? [] : chosen;
}

/** Every spelling that the texts have for each name, the one to write first. A name that none has is spelt like the others. */
function spellingsIn(texts: readonly string[], sets: readonly NameSet[]): string[][] {
  const found = sets.map((names, i) =>
    texts.flatMap((text) => (sets.slice(0, i).some((earlier) => earlier.find(text)) ? [] : (names.find(text) ?? []))),
  );
  const seen = found[0].map(({ spelling }) => spelling);
  const fit = (names: readonly string[]): number =>
    found[0].filter(({ number, spelling }) => bare(names[number]) === bare(spelling)).length;
  const style = sets[0].styles.reduce((a, b) => (fit(b) > fit(a) ? b : a));
  const spell = (name: string): string => {
    const dotted = seen.some((each) => each.endsWith(".")) ? name : name.replace(/\.$/, "");
    if (seen.every((each) => each === each.toLowerCase())) return dotted.toLowerCase();
    if (seen.every((each) => each === each.toUpperCase())) return dotted.toUpperCase();
    return dotted[0].toUpperCase() + dotted.slice(1);
  };
  return style.map((name, number) => {
    const [own, ...others] = found.map((all) => {
      const counts = countBy(all, (each) => [each.spelling, Number(each.number === number)]);
      return [...counts]
        .flatMap(([spelling, count]) => (count > 0 ? { spelling, count } : []))
        .sort((a, b) => b.count - a.count);
    });
    const written = own[0]?.spelling ?? spell(name);
    return [...new Set([written, ...[own, ...others].flat().map(({ spelling }) => spelling)])];
  });
}

export interface CalendarNames {
  /** What follows a pattern to list the names: ` with Januar|Februar|…`. */
  readonly suffix: string;
  /** A date with its month as "March" and its weekday as "Monday", and any other word in brackets. */
  translate(text: string): string;
}

/** The names in some distinct dates, of which `mostInvalid` may have none. */
export function findCalendarNames(cells: readonly Cell[], mostInvalid: number): CalendarNames | undefined {
  let [misfits, hasDays] = [0, false];
  /** One text for each combination of words. */
  const examples = new Map<string, string>();
  const words = new Set<string>();
  for (const cell of cells) {
    const text = String(cell).trim().slice(0, LONGEST_TEXT);
    const hasDay = WORDED_DATE.test(text);
    hasDays ||= hasDay;
    if (hasDay || MONTH_OF_YEAR.test(text)) {
      const own = text.match(/[\p{L}\p{M}]+\.?/gu) ?? [];
      for (const word of own) words.add(word);
      examples.set(own.join(" "), text);
    } else misfits++;
    if (misfits > mostInvalid || words.size > MOST_WORDS) return undefined;
  }
  const dates = [...examples.values()];
  // One word is too little where the rest may be "18 to 24" or "Model 2020".
  if (dates.length < (hasDays && dates.some((text) => /\d{4}/.test(text)) ? 1 : 3)) return undefined;
  const spare = Math.min(mostInvalid - misfits, Math.floor(dates.length / 4));
  const without = (text: string, sets: readonly NameSet[], word = ""): string => {
    const found = sets.map((names) => names.find(text)).find((each) => each !== undefined);
    return found ? text.slice(0, found.start) + word + text.slice(found.start + found.spelling.length) : text;
  };
  const hasMonths = dates.filter((text) => !new RegExp(NUMERIC).test(text)).length > spare;
  const search = (among: readonly string[], kind: keyof Language, isNeeded: boolean): NameSet[] => {
    const mayBeRare = isNeeded && hasDays && examples.size >= MANY_WORDS;
    const common = cover(among, COMMON, kind, mayBeRare ? 0 : spare);
    return common.length === 1 || !mayBeRare ? common : cover(among, allTags(), kind, spare);
  };
  const months = hasMonths ? search(dates, "months", true) : [];
  if (hasMonths && months.length === 0) return undefined;
  const rests = dates.map((text) => without(text, months));
  const varies = new Set(rests.map((text) => text.replace(/\P{L}/gu, ""))).size > 2;
  const weekdays = !hasDays || (!varies && dates.length >= MANY_WORDS) ? [] : search(rests, "weekdays", varies);
  const lists = [
    ...(months.length > 0 ? [spellingsIn(dates, months)] : []),
    ...(weekdays.length > 0 ? [spellingsIn(rests, weekdays)] : []),
  ];
  if (lists.length === 0 && !NUMBERED_MONTH.test(dates[0])) return undefined;
  return {
    suffix: lists.map((names) => ` with ${names.map((spellings) => spellings.join("/")).join("|")}`).join(""),
    translate: (text) =>
      without(without(text.replace(/(?<=\b1)(?:er|º|°)/, ""), months, "\0"), weekdays, "\x01")
        .replace(/[A-Za-z]+/g, (word) => (/^(?:[AP]M|[ap]m|UTC|[A-Z]{2,3}T)$/.test(word) ? word : `[${word}]`))
        .replace("\0", "March")
        .replace("\x01", "Monday"),
  };
}
