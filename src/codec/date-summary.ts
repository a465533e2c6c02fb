/** Fits the spec of the date codec: the summary of a column of dates or times that a model stores. */

import { z } from "zod";
import { clamp, countBy, sum } from "../base/arrays.js";
import { countShape, positionShape } from "../base/validate.js";
import { DAYS_PER_YEAR, dateOf, dayOf, NANOS_PER_DAY, NANOS_PER_HOUR } from "../table/calendar.js";
import { type Cell, commonestFirst, tally, totalCount } from "../table/column.js";
import { knownPattern, type Moment, parseDatePattern, readMoment, ZONE } from "../table/date-pattern.js";
import { namesBirth } from "../table/inference/column-name.js";
import { dateFormatOf } from "../table/quantity.js";
import { nullTest } from "../table/spelling.js";
import { type FitInput, levelOf, levelShape } from "./codec.js";
import { CYCLES, type Cycle, phaseOf, UNUSUAL, usualDates } from "./cycles.js";
import { type Bin, binsShape, FREQUENT, fitBins } from "./quantiles.js";
import { FEW_VALUES, isPointMass, patternShape, splitCells } from "./quantity.js";

/** A column of fewer dates than this is summarised coarsely, since a single date could identify someone. */
const SMALL_TABLE = 1000;
/** With fewer rows, the weekdays and months of birth would narrow a period down to a day. */
const FEWEST_BIRTHS = 50;
/** A coarse summary counts rows in periods of one of these lengths: the longest that gives `PERIODS` of them. */
const PERIOD_DAYS = [3, 7, 14, 30, 90];
const BIRTH_PERIOD_DAYS = [30, 90];
const PERIODS = 100;
/** A range that would keep fewer days than this is too short to be trimmed. */
const FORTNIGHT = 14;
/** The month is modelled only over a longer range than this. Within it, a day's rank gives its season. */
const SEASONAL_DAYS = 1.25 * DAYS_PER_YEAR;
/** A 1 January or a 30 or 31 December this far from all other dates is a sentinel for "open" or "unknown". */
const SENTINEL_GAP = 5 * DAYS_PER_YEAR;
/** Times of day are summarised from this many rows at most, evenly spaced in their order. */
const MOST_TIMES = 50_000;

const [FIRST_DAY, LAST_DAY] = [dayOf(0, 1, 1), dayOf(9999, 12, 31)];
const boundShape = z.tuple([z.int().min(FIRST_DAY).max(LAST_DAY), z.int().min(0).lt(NANOS_PER_DAY)]);
const scaleShape = z.strictObject({
  bins: binsShape.refine(
    (bins) => bins.every(([low, high]) => Math.max(-low, high) < NANOS_PER_DAY),
    "expected days or times",
  ),
  step: z.int().min(0),
});
const levelsOf = <T extends z.ZodType>(cell: T) => z.array(z.strictObject({ cell, count: countShape }));
const phasesShape = levelsOf(z.int().min(0).max(31)).min(1).max(32);
const cycleShape = z.strictObject({ cycle: z.enum(CYCLES), levels: phasesShape, drawn: z.boolean() });

export const dateShape = z
  .strictObject({
    kind: z.literal("date"),
    column: positionShape,
    format: patternShape(parseDatePattern, "dates"),
    /** Whether cells are strings rather than JavaScript numbers. */
    text: z.boolean(),
    /** The special values: nulls, words, sentinels and point masses. The other fields describe the ordinary values. */
    states: z.array(levelShape),
    /** The earliest and the latest day and time that may be generated. */
    range: z.tuple([boundShape, boundShape]),
    days: scaleShape,
    /** The weekdays, months and days of the month that occur. If not `drawn` by the model, they only limit the days. */
    cycles: z.array(cycleShape).max(CYCLES.length),
    /** The hours that occur. `times` are nanoseconds with all other hours cut out, as `packTime` gives them. */
    hours: z.array(z.int().min(0).max(23)).max(24),
    times: scaleShape,
    zones: levelsOf(z.string().regex(new RegExp(`^(?:${ZONE})?$`, "i"))),
  })
  .refine(({ states, days, times, hours, zones }) => {
    const ordinary = [days.bins, times.bins, hours, zones].filter((list) => list.length > 0).length;
    return ordinary === 4 || (ordinary === 0 && states.length > 0);
  }, "expected states, or days with times and zones");
export type DateSpec = z.infer<typeof dateShape>;

/** A time of day with all but the given hours cut out, so that no bin spans a night or a lunch break. */
export function packTime(time: number, hours: readonly number[]): number {
  const place = hours.findLastIndex((hour) => hour * NANOS_PER_HOUR <= time);
  return Math.max(0, place) * NANOS_PER_HOUR + (time % NANOS_PER_HOUR);
}

export function unpackTime(packed: number, hours: readonly number[]): number {
  const time = clamp(Math.round(packed), 0, hours.length * NANOS_PER_HOUR - 1);
  return hours[Math.floor(time / NANOS_PER_HOUR)] * NANOS_PER_HOUR + (time % NANOS_PER_HOUR);
}

interface Entry extends Moment {
  readonly cell: Cell;
  readonly count: number;
}

const ascending = (counts: Map<number, number>): [number, number][] => [...counts].sort((a, b) => a[0] - b[0]);

/** Finds days such as 9999-12-31 and 1900-01-01 at either end of the ascending days, given with their counts. */
function findSentinels(days: [number, number][], fewestRows: number): Set<number> {
  const sentinels = new Set<number>();
  for (const inward of [days, days.toReversed()]) {
    for (const [i, [day, rows]] of inward.slice(0, -1).entries()) {
      const { year, month, date } = dateOf(day);
      const isNewYear = month === 1 ? date === 1 : month === 12 && date >= 30;
      const isFar = Math.abs(inward[i + 1][0] - day) > SENTINEL_GAP;
      const isOutlier = isFar && (rows >= fewestRows || year < 1901);
      if (i > 2 || !(year === 9999 || (isNewYear && isOutlier))) break;
      sentinels.add(day);
    }
  }
  return sentinels;
}

function fitCycles(days: Map<number, number>, span: number): DateSpec["cycles"] {
  const usual = usualDates(days);
  return CYCLES.map((cycle: Cycle) => {
    const phases = ascending(countBy(days, ([day, rows]) => [phaseOf(cycle, day, usual), rows]));
    // A given day of a given month has no choice of weekday.
    const drawn = cycle === "month" ? span > SEASONAL_DAYS : cycle === "date" || usual.size === 0;
    return { cycle, levels: phases.map(([cell, count]) => ({ cell, count })), drawn: drawn && phases.length > 1 };
  });
}

/** Bins whose edges are those of fixed periods, not real days. They lie within the real range, unless that is short. */
function fitCoarseDays(days: Map<number, number>, [first, last]: number[], isBirth: boolean) {
  const lengths = isBirth ? BIRTH_PERIOD_DAYS : PERIOD_DAYS;
  const length = lengths.findLast((period) => period * PERIODS <= last - first) ?? lengths[0];
  const [low, high] = [Math.floor(first / length), Math.floor(last / length)];
  const trim = Number((high - low - 1) * length >= FORTNIGHT);
  if (!trim && !isBirth) return undefined;
  const periods = countBy(days, ([day, rows]) => [clamp(Math.floor(day / length), low + trim, high - trim), rows]);
  const { bins } = fitBins(ascending(periods));
  return bins.map(([from, to, rows, bend]): Bin => [from * length, (to + 1) * length - 1, rows, bend, 0]);
}

const boundOf = ({ day, time } = { day: 0, time: 0 }): [number, number] => [day, time];

function fitOrdinary(entries: Entry[], isBirth: boolean): Pick<DateSpec, "range" | "days" | "cycles"> {
  if (entries.length === 0) return { range: [boundOf(), boundOf()], days: { bins: [], step: 0 }, cycles: [] };
  const days = countBy(entries, ({ day, count }) => [day, count]);
  const rows = totalCount(days);
  const order = (a: Moment, b: Moment): number => a.day - b.day || a.time - b.time;
  const first = entries.reduce((a, b) => (order(a, b) <= 0 ? a : b));
  const last = entries.reduce((a, b) => (order(a, b) >= 0 ? a : b));
  const all = fitCycles(days, last.day - first.day);
  const isMonthly = all.some(({ cycle, levels }) => cycle === "date" && levels.every(({ cell }) => cell !== UNUSUAL));
  const isFirstOfMonth = ({ cycle, levels }: (typeof all)[number]): boolean =>
    cycle === "date" && levels.every(({ cell }) => cell === 1);
  const cycles = isBirth && rows < FEWEST_BIRTHS ? all.filter(isFirstOfMonth) : all;
  const isCoarse = isBirth || (rows < SMALL_TABLE && !isMonthly);
  const coarse = isCoarse ? fitCoarseDays(days, [first.day, last.day], isBirth) : undefined;
  if (!coarse) return { range: [boundOf(first), boundOf(last)], days: fitBins(ascending(days)), cycles };
  const from = { day: clamp(coarse[0][0], FIRST_DAY, LAST_DAY), time: 0 };
  const to = { day: clamp(coarse[coarse.length - 1][1], FIRST_DAY, LAST_DAY), time: NANOS_PER_DAY - 1 };
  return { range: [boundOf(from), boundOf(to)], days: { bins: coarse, step: 1 }, cycles };
}

function fitTimes(entries: readonly Entry[], hours: readonly number[]): DateSpec["times"] {
  const times = countBy(entries, ({ time, count }) => [packTime(time, hours), count]);
  const stride = Math.ceil(totalCount(times) / MOST_TIMES);
  const thinned: [number, number][] = [];
  let below = 0;
  for (const time of Float64Array.from(times.keys()).sort()) {
    const before = Math.ceil(below / stride);
    below += times.get(time) ?? 0;
    if (Math.ceil(below / stride) > before) thinned.push([time, Math.ceil(below / stride) - before]);
  }
  return fitBins(thinned);
}

export function fitDate({ columns, position, weights }: FitInput): DateSpec {
  const column = columns[position];
  const format = dateFormatOf(column.schema);
  const pattern = knownPattern(format);
  const isNull = nullTest(column.schema);
  const isBirth = pattern.type !== "time" && namesBirth(column.name);
  const entries: Entry[] = [];
  const special = splitCells(column, tally(column, weights), (cell, count) => {
    const moment = readMoment(cell, pattern);
    if (moment) entries.push({ day: moment.day, time: moment.time, zone: moment.zone, cell, count });
    return moment !== undefined;
  });
  const rows = sum(entries.map(({ count }) => count));
  const days = ascending(countBy(entries, ({ day, count }) => [day, count]));
  const sentinels = findSentinels(days, isBirth ? FREQUENT : 1);
  const areFrequent = entries.length === 1 || entries.every(({ count }) => count >= FREQUENT);
  const isFew = entries.length <= FEW_VALUES && areFrequent;
  const ordinary: Entry[] = [];
  for (const entry of entries) {
    // Rows that share a date of birth may all be one person's.
    const isMass = !isBirth && (isFew || isPointMass(entry.count, rows));
    if (isMass || sentinels.has(entry.day)) special.push([entry.cell, entry.count]);
    else ordinary.push(entry);
  }

  const hours = [...new Set(ordinary.map(({ time }) => Math.floor(time / NANOS_PER_HOUR)))].sort((a, b) => a - b);
  const zones = commonestFirst(countBy(ordinary, ({ zone, count }) => [zone, count]));
  return {
    kind: "date",
    column: position,
    format,
    text: !entries.some(({ cell }) => typeof cell === "number"),
    states: commonestFirst(new Map(special)).map(([cell, count]) => levelOf(cell, count, isNull)),
    ...fitOrdinary(ordinary, isBirth),
    hours,
    times: fitTimes(ordinary, hours),
    zones: zones.map(([cell, count]) => ({ cell: String(cell), count })),
  };
}
