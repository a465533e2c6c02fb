/** Calendar cycles (weekday, day of the month, month), and finding a day with given phases in them. */
import { clamp } from "../base/arrays.js";
import { DAYS_PER_YEAR, dateOf, daysInMonth, weekdayOf } from "../table/calendar.js";

export const CYCLES = ["weekday", "date", "month"] as const;
export type Cycle = (typeof CYCLES)[number];

/** Two special phases of the day of the month: the last day, and any day that is not a usual one. */
const LAST = 31;
export const UNUSUAL = 0;
/** A day of the month is usual if it has this share of the rows, in this many months. */
const USUAL_SHARE = 0.2;
const USUAL_MONTHS = 3;

/** A day's phase: its weekday, its month, or its day of the month if that is among the `usual` ones. */
export function phaseOf(cycle: Cycle, day: number, usual: ReadonlySet<unknown>): number {
  if (cycle === "weekday") return weekdayOf(day);
  const { year, month, date } = dateOf(day);
  if (cycle === "month") return month;
  if (usual.has(LAST) && date === daysInMonth(year, month)) return LAST;
  return usual.has(date) ? date : UNUSUAL;
}

/** The days of the month on which many rows fall, such as the first or the last. Takes each day's rows. */
export function usualDates(days: ReadonlyMap<number, number>): Set<number> {
  const totals = Array.from({ length: LAST + 1 }, () => ({ rows: 0, months: 0 }));
  let allRows = 0;
  for (const [day, rows] of days) {
    const { year, month, date } = dateOf(day);
    for (const phase of new Set([date, date === daysInMonth(year, month) ? LAST : date])) {
      totals[phase].rows += rows;
      totals[phase].months++;
    }
    allRows += rows;
  }
  const isUsual = ({ rows, months }: (typeof totals)[number]): boolean =>
    rows >= USUAL_SHARE * allRows && months >= clamp(days.size, 2, USUAL_MONTHS);
  return new Set(totals.flatMap((total, date) => (isUsual(total) ? [date] : [])));
}

/** The phases of each cycle that a day may have. */
export type AllowedPhases = Partial<Record<Cycle, ReadonlySet<unknown>>>;

const REACH = 400;
const DAYS_PER_MONTH = DAYS_PER_YEAR / 12;

function nearest(start: number, step: number, reach: number, fits: (day: number) => boolean): number | undefined {
  for (let distance = 0; distance <= reach; distance++) {
    const offset = Math.round(distance * step);
    if (fits(start - offset)) return start - offset;
    if (fits(start + offset)) return start + offset;
  }
  return undefined;
}

export function hasPhases(day: number, allowed: AllowedPhases, usual: ReadonlySet<unknown>): boolean {
  return CYCLES.every((cycle) => allowed[cycle]?.has(phaseOf(cycle, day, usual)) ?? true);
}

/** A day from `first` to `last` that is near `target` and has allowed phases, if there is one within about a year. */
export function nearestDayWith(
  target: number,
  [first, last]: readonly [number, number],
  allowed: AllowedPhases,
  usual: ReadonlySet<unknown>,
): number | undefined {
  const months = { month: allowed.month };
  const isWithin = (day: number): boolean => day >= first && day <= last;
  // Moving by whole months keeps the day of the month, where the nearest days would all be a first or a last one.
  const start = nearest(target, DAYS_PER_MONTH, 12, (day) => isWithin(day) && hasPhases(day, months, usual)) ?? target;
  return nearest(start, 1, REACH, (day) => isWithin(day) && hasPhases(day, allowed, usual));
}
