/** Studies the times of real histories: their steps, their season, and the days and hours at which rows occur. */

import { clamp, countBy, indices, mean, pushTo, subsample, sum } from "../../base/arrays.js";
import { type Meaning, type Meanings, numberIn } from "../../constraints/history/facts.js";
import type { RealHistories } from "../../constraints/history/find.js";
import { gridOf, quantitiesOf } from "../../constraints/quantities.js";
import { DAYS_PER_YEAR, dateOf, weekdayOf } from "../../table/calendar.js";
import { holdsDates } from "../../table/histories/order.js";
import { capped } from "../../table/privacy.js";
import { Clock, dateWithin, type Moments } from "./clock.js";
import { type DaysSpec, SEASONS, type Season, type Step, type Timing } from "./spec.js";

/** A real row with a time, and those that a step to it might start from. `last` is NaN for a first row. */
export interface Arrival {
  readonly tick: number;
  readonly moments: Moments;
  readonly meanings: Meanings;
}

/** A step is kept if it explains this share of the rows, and so many, beside the steps that were kept before it. */
const LEAST_STEP = { share: 0.015, rows: 5 };
const FREQUENT_GAPS = 10;
const EXAMINED = 20_000;
/** A weekday, an hour or a day is closed if it has no row where so many would be expected. */
const LEAST_EXPECTED = 12;
/** A season counts if so many of the rows come exactly one after an earlier row. */
const LEAST_RECURRING = 0.15;
/** The days of fewer rows say too little, and a day with fewer than `PEAK_ROWS` is not stored. */
const FEWEST_ROWS = 50;
const PEAK_ROWS = 3;
/** A column depends on the weekday if this share of all rows would have to move to another for it not to. */
const LEAST_MISPLACED = 0.02;
/** Single days are looked at in periods up to this long. */
const MOST_DAYS = 100_000;

const quantileOf = (ascending: ArrayLike<number>, share: number): number =>
  ascending[Math.floor(share * (ascending.length - 1))] ?? 0;

export function spreadOf(values: readonly number[]): number {
  const ascending = Float64Array.from(values.filter(Number.isFinite)).sort();
  return quantileOf(ascending, 0.9) - quantileOf(ascending, 0.1);
}

/** Whether counts differ from those expected by far more than chance, by a chi-squared test. */
function isUneven(counts: readonly number[], expected: readonly number[]): boolean {
  const statistic = sum(counts.map((count, i) => (expected[i] > 0 ? (count - expected[i]) ** 2 / expected[i] : 0)));
  return statistic > counts.length + 5 * Math.sqrt(2 * counts.length);
}

function tallyPhases(values: Iterable<number>, size: number, phaseOf: (value: number) => number): number[] {
  const counts = new Array<number>(size).fill(0);
  for (const value of values) counts[phaseOf(value)]++;
  return counts;
}

function daysFrom(first: number, last: number): number[] {
  return Array.from(indices(Math.min(MOST_DAYS, last - first + 1)), (day) => first + day);
}

function closedTimes(clock: Clock, histories: readonly number[][]): NonNullable<Timing["calendar"]> {
  // Rows of one history on one day are no independent evidence about that day.
  const days = histories.flatMap((ticks) => [...new Set(ticks.map((tick) => clock.dayOf(tick)))]);
  const hourOf = (tick: number): number => Math.floor(clock.hourOf(tick));
  const hours = histories.flatMap((ticks) => ticks.map(hourOf).filter((hour, i, all) => hour !== all[i - 1]));
  const emptyAmong = (counts: number[]): number[] =>
    sum(counts) / counts.filter(Boolean).length >= LEAST_EXPECTED
      ? [...counts.keys()].filter((phase) => counts[phase] === 0)
      : [];
  const [first, last] = clock.timing.period.map((tick) => clock.dayOf(tick));
  // A cycle must have come round twice.
  const emptyPhases = (length: number, size: number, phaseOf: (day: number) => number): number[] =>
    last - first < 2 * length ? [] : emptyAmong(tallyPhases(days, size, phaseOf));
  const weekdays = emptyPhases(7, 7, weekdayOf);
  // Closed weekdays leave days of the month empty by chance, in a short period.
  const dates = emptyPhases(weekdays.length > 0 ? DAYS_PER_YEAR : 31, 31, dateWithin);
  const months = emptyPhases(DAYS_PER_YEAR, 13, (day) => dateOf(day).month).filter(Boolean);
  const rowsOn = countBy(days, (day) => [day, 1]);
  const isBusy = (day: number): boolean => (rowsOn.get(day) ?? 0) >= LEAST_EXPECTED;
  const holidays = daysFrom(first, last).filter((day) => !rowsOn.has(day) && isBusy(day - 7) && isBusy(day + 7));
  const byHour = tallyPhases(hours, 24, (hour) => hour);
  const hasHours = clock.perDay > 1 && isUneven(byHour, new Array(24).fill(hours.length / 24));
  return {
    closed: { weekdays, dates, months, hours: hasHours && last - first > 1 ? emptyAmong(byHour) : [], days: holidays },
    hasHours,
    hasWeekdays: false,
    days: [],
  };
}

/** The shortest season of several usual gaps for a regular step, and else the one after which most rows recur. */
function findSeason(clock: Clock, histories: readonly number[][], isEven: boolean): Season | undefined {
  const [, gap] = clock.timing.gaps;
  const [first] = clock.timing.period;
  const fitting = SEASONS.filter((season) => clock.recur(first, 1, season) - first >= 2 * Math.max(1, gap));
  const shares = fitting.map((season) => {
    const recurring = subsample(histories, EXAMINED / 10).flatMap((ticks) => {
      const later = new Set(ticks.map((tick) => clock.recur(tick, 1, season)));
      return ticks.slice(1).map((tick) => Number(later.has(tick)));
    });
    return mean(recurring);
  });
  const best = isEven ? shares.findIndex((share) => share >= LEAST_RECURRING) : shares.indexOf(Math.max(...shares));
  return shares[best] >= LEAST_RECURRING ? fitting[best] : undefined;
}

/** All of a timing that the times alone tell. Undefined if no row has one. */
export function roughTiming(real: RealHistories, column: number, hidden: Timing["hidden"]): Timing | undefined {
  const own = real.table.columns[column];
  const times = real.histories.map((rows) => rows.map((row) => numberIn(row[column])).filter(Number.isFinite));
  const largest = times.flat().reduce((most, time) => Math.max(most, Math.abs(time)), 0);
  const unit = Math.max(gridOf(own).step, 10 ** Math.ceil(Math.log10(largest / 2 ** 51)));
  const histories = times.map((rows) => rows.map((time) => Math.round(time / unit)));
  const ticks = Float64Array.from(histories.flat()).sort();
  if (ticks.length === 0) return undefined;
  const gaps = Float64Array.from(histories.flatMap((own) => own.slice(1).map((tick, i) => tick - own[i]))).sort();
  const positive = gaps.filter((gap) => gap > 0);
  // The model stores the period, which with `hideRare` must not end at one person's time.
  const shown = quantitiesOf(capped(own)).filter(Number.isFinite).sort();
  const ends = own.privacy?.substitutes && shown.length > 0 ? shown.map((time) => Math.round(time / unit)) : ticks;
  const timing: Timing = {
    column,
    unit,
    period: [ends[0], ends[ends.length - 1]],
    span: Math.round(sum(histories.map((own) => own.length * ((own.at(-1) ?? 0) - (own[0] ?? 0)))) / ticks.length),
    gaps: [quantileOf(gaps, 0), quantileOf(positive, 0.5)],
    steps: [],
    isExpected: false,
    isRegular: false,
    hidden,
  };
  if (!holdsDates(own)) return timing;
  const clock = new Clock(timing);
  const isEven = quantileOf(positive, 0.6) <= 1.2 * quantileOf(positive, 0.1);
  return { ...timing, calendar: { ...closedTimes(clock, histories), season: findSeason(clock, histories, isEven) } };
}

function candidateSteps({ timing }: Clock, arrivals: readonly Arrival[]): Step[] {
  const counts = countBy(arrivals, ({ tick, moments }) => [tick - moments.last, 1]);
  const isSpike = ([gap, count]: [number, number]): boolean =>
    gap === 0 || 10 * count > arrivals.length || count > (counts.get(gap - 1) ?? 0) + (counts.get(gap + 1) ?? 0);
  const frequent = [...counts]
    .filter((each) => each[0] >= 0 && isSpike(each))
    .sort((a, b) => b[1] - a[1] || a[0] - b[0]);
  const gaps = frequent.slice(0, FREQUENT_GAPS).map(([ticks]): Step & { kind: "gap" } => ({ kind: "gap", ticks }));
  if (!timing.calendar) return gaps;
  return [
    ...gaps,
    ...gaps.slice(0, 2).flatMap((step): Step[] => (step.ticks > 0 ? [{ ...step, skips: true }] : [])),
    ...[1, 2, 3, 6, 12].map((months): Step => ({ kind: "months", months })),
    ...[1, 3, 12].map((months): Step => ({ kind: "month end", months })),
    { kind: "alike" },
    { kind: "due" },
  ];
}

/** Greedy set cover: the step that explains most rows, then the one that explains most of the rest, and so on. */
function chooseSteps(clock: Clock, arrivals: readonly Arrival[]): Step[] {
  let open = subsample(arrivals, EXAMINED);
  const least = Math.min(open.length, Math.max(LEAST_STEP.rows, LEAST_STEP.share * open.length));
  const candidates = candidateSteps(clock, open).map((step) => ({
    step,
    explained: new Set(open.filter(({ tick, moments }) => clock.take(step, moments) === tick)),
  }));
  const steps: Step[] = [];
  while (open.length > 0) {
    const counts = candidates.map(({ explained }) => open.filter((arrival) => explained.has(arrival)).length);
    if (Math.max(0, ...counts) < least) break;
    const { step, explained } = candidates[counts.indexOf(Math.max(...counts))];
    steps.push(step);
    open = open.filter((arrival) => !explained.has(arrival));
  }
  return steps;
}

/** Undefined if the rows are spread over their days as evenly as chance would have them. */
function weighDays(clock: Clock, arrivals: readonly Arrival[]): DaysSpec | undefined {
  if (arrivals.length < FEWEST_ROWS) return undefined;
  const days = Array.from(Float64Array.from(arrivals, ({ tick }) => clock.dayOf(tick)).sort());
  const rowsOn = countBy(days, (day) => [day, 1]);
  const span = daysFrom(days[0] - 1, days[days.length - 1] + 1);
  const pairs = span.map((day) => [rowsOn.get(day) ?? 0, rowsOn.get(day + 1) ?? 0]);
  // For Poisson counts with a smooth rate, the squared difference of neighbours is about their sum.
  const isRough = sum(pairs.map(([a, b]) => (a - b) ** 2)) > 1.5 * sum(pairs.flat());
  const peaks = isRough ? [...rowsOn].filter(([, rows]) => rows >= PEAK_ROWS) : [];
  const factorsOf = (size: number, phaseOf: (day: number) => number): number[] => {
    const counts = tallyPhases(days, size, phaseOf);
    const expected = tallyPhases(span, size, phaseOf).map((count) => (count * days.length) / span.length);
    const factors = counts.map((count, phase) => Number(((count + 1e-6) / (expected[phase] + 1e-6)).toPrecision(3)));
    return isUneven(counts, expected) ? factors : factors.fill(1);
  };
  const [weekdays, dates] = [factorsOf(7, weekdayOf), factorsOf(32, dateWithin)];
  if (peaks.length === 0 && [...weekdays, ...dates].every((factor) => factor === 1)) return undefined;
  const usual = (days.length - sum(peaks.map(([, rows]) => rows)) + 0.01) / (span.length - peaks.length + 1);
  const gaps = arrivals.map(({ tick, moments }) => (tick - moments.last) / clock.perDay);
  const reach = Number(clamp(spreadOf(gaps) / 10, 1, 15).toFixed(1));
  return { reach, usual: Number(usual.toPrecision(3)), weekdays, dates, peaks };
}

/** The category that has most mutual information with the size of a row's gap, if any has much. */
export function findKind(arrivals: readonly Arrival[], categories: readonly number[]): number | undefined {
  const later = subsample(
    arrivals.filter(({ moments }) => !Number.isNaN(moments.last)),
    EXAMINED,
  );
  const gaps = Float64Array.from(later, ({ tick, moments }) => tick - moments.last);
  const ascending = gaps.toSorted();
  const edges = [0.15, 0.3, 0.45, 0.6, 0.75, 0.9].map((share) => quantileOf(ascending, share));
  const bands = Array.from(gaps, (gap) => edges.filter((edge) => gap > edge).length);
  // Each level costs the bias that it adds to the estimate.
  const entropyOf = (keyOf: (i: number) => Meaning): number => {
    const counts = [...countBy(later.keys(), (i) => [keyOf(i), 1]).values()];
    return sum(counts.map((count) => 1 - count * Math.log(count / later.length))) / later.length;
  };
  const gains = categories.map(
    (column) =>
      entropyOf((i) => bands[i]) +
      entropyOf((i) => later[i].meanings[column]) -
      entropyOf((i) => `${bands[i]} ${later[i].meanings[column]}`),
  );
  return categories[gains.findIndex((gain) => gain > 0.03 && gain === Math.max(...gains))];
}

/** Whether some column's levels, or its values above the median, fall on other weekdays than the rest. */
function dependsOnWeekday(clock: Clock, arrivals: readonly Arrival[], columns: readonly number[]): boolean {
  const some = subsample(arrivals, EXAMINED);
  const weekdayAt = ({ tick }: Arrival): number => weekdayOf(clock.dayOf(tick));
  const all = tallyPhases(some.map(weekdayAt), 7, (weekday) => weekday);
  return columns.some((column) => {
    const median = quantileOf(
      Float64Array.from(some, ({ meanings }) => numberIn(meanings[column]))
        .filter(Number.isFinite)
        .sort(),
      0.5,
    );
    const groups = new Map<Meaning | boolean, number[]>();
    for (const arrival of some) {
      const meaning = arrival.meanings[column];
      pushTo(groups, typeof meaning === "number" ? meaning > median : meaning, weekdayAt(arrival));
    }
    return [...groups.values()].some((weekdays) => {
      const expected = all.map((count) => (count * weekdays.length) / some.length);
      const counts = tallyPhases(weekdays, 7, (weekday) => weekday);
      const misplaced = sum(counts.map((count, weekday) => Math.abs(count - expected[weekday]))) / 2;
      return isUneven(counts, expected) && misplaced > LEAST_MISPLACED * some.length;
    });
  });
}

/** Completes a rough timing by its steps, and by the days of the rows that take none. */
export function refineTiming(
  rough: Timing,
  arrivals: readonly Arrival[],
  kind: number | undefined,
  columns: readonly number[],
): Timing {
  const clock = new Clock(rough);
  const later = arrivals.filter(({ moments }) => !Number.isNaN(moments.last));
  const steps = chooseSteps(clock, later);
  const takes = (step: Step, { tick, moments }: Arrival): boolean => clock.take(step, moments) === tick;
  const isPlain = steps.length > 0 && !["alike", "due"].includes(steps[0].kind) && rough.after === undefined;
  const share = isPlain ? later.filter((arrival) => takes(steps[0], arrival)).length / later.length : 0;
  const timing = { ...rough, steps, isExpected: share >= 0.6, isRegular: share === 1 };
  if (!rough.calendar) return timing;
  const drawn = later.filter((arrival) => !steps.some((step) => takes(step, arrival)));
  const byKind = new Map<Meaning, Arrival[]>();
  if (kind !== undefined) for (const arrival of drawn) pushTo(byKind, arrival.meanings[kind], arrival);
  const groups: [Pick<DaysSpec, "first" | "level">, readonly Arrival[]][] = [
    [{ first: true }, rough.anchor?.isOrigin ? [] : arrivals.filter(({ moments }) => Number.isNaN(moments.last))],
    ...[...byKind].map(([level, own]): (typeof groups)[number] => [{ level }, own]),
    [{}, kind === undefined ? drawn : []],
  ];
  const days = groups.flatMap(([which, own]) => {
    const weights = weighDays(clock, own);
    return weights ? { ...which, ...weights } : [];
  });
  // Busy days say more than their weekdays.
  const hasWeekdays =
    !days.some(
      ({ first, peaks }) =>
        !first && sum(peaks.map(([, rows]) => rows)) > LEAST_MISPLACED * drawn.length && kind !== undefined,
    ) && dependsOnWeekday(clock, drawn, columns);
  // Monthly rows that keep to the days that every month has do so by design, however few they are.
  const avoidsEnds = steps[0]?.kind === "months" && arrivals.every(({ tick }) => dateOf(clock.dayOf(tick)).date <= 28);
  const { closed } = rough.calendar;
  const dates = avoidsEnds ? [...new Set([...closed.dates, 0, 29, 30])] : closed.dates;
  return { ...timing, calendar: { ...rough.calendar, closed: { ...closed, dates }, hasWeekdays, days } };
}
