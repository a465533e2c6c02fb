/** Finding the columns that a part of a date decides: its year, the name of its weekday, whether it is a weekend. */

import { pushTo } from "../../../base/arrays.js";
import { dayOf, MS_PER_DAY, weekdayOf } from "../../../table/calendar.js";
import { MONTHS, WEEKDAYS } from "../../../table/date-pattern.js";
import { sqlString } from "../../../table/sql-quoting.js";
import { clockIn, dateIn, dayIn } from "../../quantities.js";
import { firstExact } from "./formula.js";
import { asLevels, type Variable } from "./levels.js";
import type { Candidate, Finder, Measure, NamedColumn, Search } from "./search.js";

const MOST_LEVELS = 400;
const MOST_TARGETS = 64;
const PAIR_COST = 16;

/** A function of a date or time, given in milliseconds, and how SQL writes it. */
export interface DatePart<Value> {
  sql(name: string): string;
  of(time: number): Value;
  /** Whether it is a part of the time of day. */
  readonly isOfClock?: boolean;
}

const isoWeekday = (time: number): number => weekdayOf(dayIn(time)) || 7;
const dayOfYear = (time: number): number => dayIn(time) - dayOf(dateIn(time).year, 1, 1) + 1;
const padded = (value: number, width = 2): string => String(value).padStart(width, "0");

function named<Value>(name: string, of: (time: number) => Value, isOfClock = false): DatePart<Value> {
  return { sql: (column) => `${name}(${column})`, of, isOfClock };
}

const YEAR = named("year", (time) => dateIn(time).year);
const MONTH = named("month", (time) => dateIn(time).month);
const QUARTER = named("quarter", (time) => Math.ceil(dateIn(time).month / 3));
const WEEKDAY = named("isodow", isoWeekday);
const HOUR = named("hour", (time) => Math.floor(clockIn(time) / 3_600_000), true);
const DAY = named("day", (time) => dateIn(time).date);

const NUMBERS: readonly DatePart<number>[] = [
  ...[YEAR, MONTH, QUARTER, DAY, WEEKDAY, HOUR],
  named("dayofweek", (time) => weekdayOf(dayIn(time))),
  named("dayofyear", dayOfYear),
  // An ISO week belongs to the year of its Thursday.
  named("week", (time) => Math.ceil(dayOfYear(time + (4 - isoWeekday(time)) * MS_PER_DAY) / 7)),
  named("minute", (time) => Math.floor(clockIn(time) / 60_000) % 60, true),
  { sql: (name) => `100 * year(${name}) + month(${name})`, of: (time) => 100 * YEAR.of(time) + MONTH.of(time) },
];

const FIELDS: Readonly<Record<string, (time: number) => string>> = {
  Y: (time) => padded(YEAR.of(time), 4),
  y: (time) => padded(YEAR.of(time) % 100),
  m: (time) => padded(MONTH.of(time)),
  d: (time) => padded(DAY.of(time)),
  B: (time) => MONTHS[MONTH.of(time) - 1],
  b: (time) => MONTHS[MONTH.of(time) - 1].slice(0, 3),
  A: (time) => WEEKDAYS[weekdayOf(dayIn(time))],
  a: (time) => WEEKDAYS[weekdayOf(dayIn(time))].slice(0, 3),
};

/** A date as text, in a format of `strftime`. */
export function formattedAs(format: string): DatePart<string> {
  return {
    sql: (name) => `strftime(${name}, '${format}')`,
    of: (time) => format.replace(/%(.)/g, (_, field: string) => FIELDS[field](time)),
  };
}

const TEXTS: readonly DatePart<string>[] = [
  named("dayname", FIELDS.A),
  named("monthname", FIELDS.B),
  ...["%a", "%b", "%Y", "%m", "%d", "%Y-%m", "%Y/%m", "%Y%m", "%b %Y", "%B %Y"].map(formattedAs),
  ...["-Q", "Q", " Q"].map((sign) => ({
    sql: (name: string) => `year(${name}) || '${sign}' || quarter(${name})`,
    of: (time: number) => `${YEAR.of(time)}${sign}${QUARTER.of(time)}`,
  })),
];

/** The parts that come round again, so that a list of their values is complete. */
const CYCLES = [WEEKDAY, QUARTER, MONTH, HOUR, DAY];

function partsOf<Value>(parts: readonly DatePart<Value>[], { kind }: Measure): DatePart<Value>[] {
  return parts.filter(({ isOfClock }) => (isOfClock ? kind !== "date" : kind !== "time"));
}

function* asNumber(search: Search, target: Measure, time: Measure, candidates: number) {
  for (const { sql, of } of partsOf(NUMBERS, time)) {
    for (const offset of [0, -1, 1]) {
      const holds = (values: Float64Array): boolean => values[0] === of(values[1]) + offset;
      const evidence = search.weigh([target.values, time.values], holds, candidates);
      const shift = offset === 0 ? "" : offset < 0 ? " - 1" : " + 1";
      if (evidence) yield { candidate: { ...evidence, spellings: [`${target.name} = ${sql(time.name)}${shift}`] } };
    }
  }
}

function* asCategory(search: Search, target: Required<Variable>, time: Measure, candidates: number) {
  const { name, literals, codes } = target;
  const columns = [new Float64Array(codes).map((code) => (code < 0 ? Number.NaN : code)), time.values];
  for (const { sql, of } of target.column.schema.type === "category" ? partsOf(TEXTS, time) : []) {
    const evidence = search.weigh(columns, (values) => literals[values[0]] === sqlString(of(values[1])), candidates);
    if (evidence) yield { candidate: { ...evidence, spellings: [`${name} = ${sql(time.name)}`] } };
  }
  for (const { sql, of } of partsOf(CYCLES, time)) {
    // Each value of the part takes the level of its first row, and those rows are no evidence.
    const levelOf = new Map<number, number>();
    const holds = (values: Float64Array): boolean => {
      const part = of(values[1]);
      if (!levelOf.has(part)) levelOf.set(part, values[0]);
      return levelOf.get(part) === values[0];
    };
    const evidence = search.weigh(columns, holds, candidates);
    if (!evidence || evidence.byChance < 3 * levelOf.size) continue;
    const parts = new Map<number, number[]>();
    for (const [part, level] of [...levelOf].sort((a, b) => a[0] - b[0])) pushTo(parts, level, part);
    const branches = [...parts].map(
      ([level, own]) => `WHEN ${sql(time.name)} IN (${own.join(", ")}) THEN ${literals[level]}`,
    );
    yield { candidate: { ...evidence, spellings: [`${name} = CASE ${branches.join(" ")} END`] } };
  }
}

export function* findDateParts(
  search: Search,
  times: readonly Measure[],
  subjects: readonly NamedColumn[],
  numbers: readonly Measure[],
): Finder {
  const candidates = times.length * subjects.length * (3 * NUMBERS.length + TEXTS.length + CYCLES.length);
  const wholes = new Map(numbers.filter(({ decimals }) => decimals === 0).map((each) => [each.position, each]));
  const variables = new Map<NamedColumn, Required<Variable> | undefined>();
  for (const time of times) {
    for (const target of search.around(subjects, time, Math.min(MOST_TARGETS, search.reach(times.length, PAIR_COST)))) {
      if (!search.canDefine(target, [time])) continue;
      function* found(): Generator<{ candidate: Candidate }> {
        if (!variables.has(target)) variables.set(target, asLevels(target, MOST_LEVELS));
        const [number, levels] = [wholes.get(target.position), variables.get(target)];
        if (number) yield* asNumber(search, number, time, candidates);
        if (levels) yield* asCategory(search, levels, time, candidates);
      }
      const best = firstExact(found());
      yield best && search.define({ ...best, target, sources: [time] });
    }
  }
}
