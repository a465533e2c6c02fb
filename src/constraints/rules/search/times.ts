/** Finding the numbers that are distances between two times, and the times that are a fixed distance from another. */

import { dayOf, MS_PER_DAY } from "../../../table/calendar.js";
import { clockIn, dateIn, dayIn } from "../../quantities.js";
import { firstExact, numberSql, unitOf, weighFormula } from "./formula.js";
import type { Candidate, Derivation, Finder, Measure, Search } from "./search.js";

const UNITS = { week: 7 * MS_PER_DAY, day: MS_PER_DAY, hour: 3_600_000, minute: 60_000, second: 1000, millisecond: 1 };
const YEAR = 365.25 * MS_PER_DAY;
const PROBES = 9;
const MOST_NUMBERS = 64;
const PAIR_COST = 16;

const isoDate = (day: number): string => new Date(day * MS_PER_DAY).toISOString().slice(0, 10);

/** How many times a month begins between two instants. */
function monthsCrossed(from: number, to: number): number {
  const [start, end] = [dateIn(from), dateIn(to)];
  return 12 * (end.year - start.year) + end.month - start.month;
}

/** The whole months between two instants. The last day of a month completes one that began on a later date. */
function monthsElapsed(from: number, to: number): number {
  if (to < from) return -monthsElapsed(to, from);
  const [start, end] = [dateIn(from).date, dateIn(to).date];
  const due = dateIn(to + MS_PER_DAY).date === 1 ? Math.min(start, end) : start;
  return monthsCrossed(from, to) - Number(end * MS_PER_DAY + clockIn(to) < due * MS_PER_DAY + clockIn(from));
}

/** The same day and time some months later. As in SQL, a day that the month lacks becomes its last. */
function addMonths(time: number, months: number): number {
  const { year, month, date } = dateIn(time);
  const firstOf = (count: number): number => dayOf(Math.floor(count / 12), (count % 12) + 1, 1);
  const count = 12 * year + month - 1 + months;
  return time + (Math.min(firstOf(count) + date - 1, firstOf(count + 1) - 1) - dayIn(time)) * MS_PER_DAY;
}

/** A way to measure the time between two instants, in units of about `length` milliseconds. */
interface Span {
  readonly length: number;
  sql(from: string, to: string): string;
  of(from: number, to: number): number;
  /** Whether it has fractions, which a column may have rounded. */
  readonly isContinuous?: boolean;
}

function counting(name: string, unit: string, length: number, of: Span["of"]): Span {
  return { length, of, sql: (from, to) => `${name}('${unit}', ${from}, ${to})` };
}

function dividing(length: number): Span {
  const scaled = length < 1000 ? " * 1000" : length === 1000 ? "" : ` / ${length / 1000}`;
  const sql: Span["sql"] = (from, to) =>
    scaled ? `(epoch(${to}) - epoch(${from}))${scaled}` : `epoch(${to}) - epoch(${from})`;
  return { length, sql, of: (from, to) => (to - from) / length, isContinuous: true };
}

const DAYS = counting("date_diff", "day", MS_PER_DAY, (from, to) => dayIn(to) - dayIn(from));
const AGE = counting("date_sub", "year", YEAR, (from, to) => Math.trunc(monthsElapsed(from, to) / 12));
const CALENDAR_SPANS = [
  DAYS,
  counting("date_diff", "month", YEAR / 12, monthsCrossed),
  counting("date_sub", "month", YEAR / 12, monthsElapsed),
  counting("date_diff", "year", YEAR, (from, to) => dateIn(to).year - dateIn(from).year),
  AGE,
];
const CLOCK_SPANS = Object.values(UNITS).map(dividing);
/** These differ from whole months and years in a few rows only, so the calendar is tried first. */
const ROUGH_SPANS = [30 * MS_PER_DAY, 365 * MS_PER_DAY, YEAR].map(dividing);
const SPANS = CLOCK_SPANS.length + ROUGH_SPANS.length + 2 * CALENDAR_SPANS.length;

function firstComplete(search: Search, measures: readonly Measure[]): number[] {
  const rows: number[] = [];
  for (const row of search.rows) {
    if (measures.every(({ values }) => !Number.isNaN(values[row]))) rows.push(row);
    if (rows.length === PROBES) break;
  }
  return rows;
}

/** The facts that `count` is the distance from `start` to `end`. A count of days may include both of them. */
function* distances(search: Search, count: Measure, start: Measure, end: Measure, candidates: number) {
  const sources = [start, end];
  const probes = firstComplete(search, [count, ...sources]);
  // In any unit, the count grows with the distance.
  const gaps = probes
    .map((row) => [end.values[row] - start.values[row], count.values[row]])
    .sort((a, b) => a[0] - b[0]);
  if (gaps.filter(([, value], i) => i > 0 && value < gaps[i - 1][1]).length > 2) return;
  const isDated = start.kind !== "time";
  const hasClock = start.kind !== "date" || end.kind !== "date";
  // Between timestamps, an exact distance says more than one in calendar days.
  const spans = !isDated
    ? CLOCK_SPANS
    : hasClock
      ? [...CLOCK_SPANS, ...CALENDAR_SPANS, ...ROUGH_SPANS]
      : [...CALENDAR_SPANS, ...CLOCK_SPANS, ...ROUGH_SPANS];
  for (const span of spans) {
    const isClose = (row: number): boolean => {
      const expected = (end.values[row] - start.values[row]) / span.length;
      return Math.abs(count.values[row] - expected) <= 2 + 0.01 * Math.abs(expected);
    };
    if (probes.filter(isClose).length <= probes.length / 2 || (!span.isContinuous && unitOf(count) < 1)) continue;
    for (const extra of span.isContinuous ? [0] : [0, 1]) {
      const sql = span.sql(start.name, end.name) + (extra ? " + 1" : "");
      const compute = (values: Float64Array): number => span.of(values[0], values[1]) + extra;
      const candidate = weighFormula(search, count, { sql, sources, compute }, candidates);
      if (candidate) yield { candidate, span };
    }
  }
}

/** The fact that a whole number counts the years or days from a date to a day that no column holds. */
function distanceToFixedDay(search: Search, count: Measure, start: Measure, candidates: number): Candidate | undefined {
  const probes = firstComplete(search, [count, start]);
  for (const span of [AGE, DAYS]) {
    const ends = probes.map((row) => start.values[row] + count.values[row] * span.length);
    if (!(Math.max(...ends) - Math.min(...ends) <= 1.01 * span.length) || count.spread < 2) continue;
    let latest = Number.NEGATIVE_INFINITY;
    for (const row of search.rows) {
      const end = start.values[row] + count.values[row] * span.length;
      if (end > latest) latest = end;
    }
    for (const day of [0, 1, -1, 2].map((shift) => dayIn(latest) + shift)) {
      if (!(Math.abs(day) < 2e6)) continue;
      const sql = span.sql(start.name, `DATE '${isoDate(day)}'`);
      const compute = (values: Float64Array): number => span.of(values[0], day * MS_PER_DAY);
      const candidate = weighFormula(search, count, { sql, sources: [start], compute }, 400 * candidates);
      if (candidate && !candidate.brokenBy) return candidate;
    }
  }
  return undefined;
}

/** The fact that `target` equals `source`, or is a fixed time from it. A date is compared with a timestamp's day. */
function fixedDistance(search: Search, target: Measure, source: Measure, candidates: number): Candidate | undefined {
  const read = target.kind === source.kind ? (time: number) => time : (time: number) => dayIn(time) * MS_PER_DAY;
  const gaps = firstComplete(search, [target, source]).map((row) => target.values[row] - read(source.values[row]));
  const gap = gaps.sort((a, b) => a - b)[gaps.length >> 1];
  const columns = [target.values, source.values];
  const evidence = search.weigh(columns, (values) => values[0] === read(values[1]) + gap, candidates);
  if (!evidence || (gap !== 0 && target.kind !== source.kind)) return undefined;
  const [unit, length] = Object.entries(UNITS).find(([name, each]) => name !== "week" && gap % each === 0) ?? [
    "millisecond",
    1,
  ];
  const amount = numberSql(Math.abs(gap) / length);
  const shift = ` ${gap < 0 ? "-" : "+"} ${target.kind === "date" ? amount : `to_${unit}s(${amount})`}`;
  return { ...evidence, spellings: [`${target.name} = ${source.name}${gap === 0 ? "" : shift}`] };
}

/**
 * The fact that `end` is whole months or years after `start`, or the day before that, as a contract's last day is.
 * Their number is a `count`, or else fixed.
 */
function calendarTerm(search: Search, start: Measure, end: Measure, candidates: number, count?: Measure) {
  if (start.kind !== end.kind || end.kind === "time" || (count && unitOf(count) < 1)) return undefined;
  const sources = count ? [start, count] : [start];
  const terms = firstComplete(search, [end, ...sources]).map(
    (row) => (end.values[row] - start.values[row]) / (count?.values[row] ?? 1) / (YEAR / 12),
  );
  const months = Math.round(terms.sort((a, b) => a - b)[terms.length >> 1]);
  if (!(count ? months === 1 || months === 12 : months > 0)) return undefined;
  const [unit, amount] = months % 12 === 0 ? ["years", months / 12] : ["months", months];
  const columns = [end, ...sources].map(({ values }) => values);
  for (const early of end.kind === "date" ? [0, 1] : [0]) {
    const holds = (values: Float64Array): boolean =>
      values[0] === addMonths(values[1], months * (count ? values[2] : 1)) - early * MS_PER_DAY;
    const evidence = search.weigh(columns, holds, candidates);
    const sql = `${end.name} = ${start.name} + to_${unit}(${count ? `${count.name}::INT` : amount})`;
    if (evidence)
      return { candidate: { ...evidence, spellings: [early ? `${sql} - to_days(1)` : sql] }, target: end, sources };
  }
  return undefined;
}

export const areComparable = (a: Measure, b: Measure): boolean =>
  a.kind === b.kind || [a, b].every(({ kind }) => kind === "date" || kind === "datetime");

export function* findDistances(search: Search, times: readonly Measure[], numbers: readonly Measure[]): Finder {
  const candidates = times.length ** 2 * (1 + numbers.length) * SPANS;
  const pairs = [...search.pairs(times, PAIR_COST)].filter(([a, b]) => areComparable(a, b));
  const termOf = (a: Measure, b: Measure, count?: Measure): Derivation | undefined => {
    const term = calendarTerm(search, a, b, candidates, count) ?? calendarTerm(search, b, a, candidates, count);
    return term && search.canDefine(term.target, term.sources) ? term : undefined;
  };
  for (const [a, b] of pairs) {
    // A year is 365 days in most rows, so a term comes before a fixed distance.
    const term = termOf(a, b);
    if (term && !term.candidate.brokenBy) {
      yield search.define(term);
      continue;
    }
    // The coarser or the emptier column is computed from the other.
    const isFirst = a.kind === b.kind ? a.missing > b.missing : a.kind === "date";
    const [target, source] = isFirst ? [a, b] : [b, a];
    const candidate = search.canDefine(target, [source]) && fixedDistance(search, target, source, times.length ** 2);
    const best = candidate ? { candidate, target, sources: [source] } : term;
    yield best && search.define(best);
  }
  const counted = new Set<Measure>();
  const most = Math.min(MOST_NUMBERS, search.reach(pairs.length, 1, PROBES));
  for (const [a, b] of pairs) {
    for (const count of search.around(numbers, b, most)) {
      const term = counted.has(count) ? undefined : termOf(a, b, count);
      if (term && !term.candidate.brokenBy) {
        counted.add(count);
        yield search.define(term);
      }
      for (const [start, end] of [
        [a, b],
        [b, a],
      ]) {
        const best = counted.has(count) ? undefined : firstExact(distances(search, count, start, end, candidates));
        if (!best) continue;
        // The number is learned, and a time is moved to fit it, unless another formula gives that time.
        const order = best.span.length >= 365 * MS_PER_DAY ? [start, end, count] : [end, start, count];
        const without = (own: Measure): Measure[] => order.filter((other) => other !== own);
        const target = order.find((own) => search.canDefine(own, without(own)));
        if (!target) continue;
        counted.add(count);
        yield search.define({ ...best, target, sources: without(target) });
      }
    }
    yield undefined;
  }
  for (const start of times.filter(({ kind }) => kind !== "time")) {
    for (const count of search.around(numbers, start, most)) {
      const isOpen = !counted.has(count) && unitOf(count) === 1 && search.canDefine(count, [start]);
      const candidate = isOpen && distanceToFixedDay(search, count, start, candidates);
      if (candidate) yield search.define({ candidate, target: count, sources: [start] });
    }
    yield undefined;
  }
}
