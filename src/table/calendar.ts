/** The Gregorian calendar as arithmetic on days since 1970-01-01, which no time zone or clock affects. */

export const NANOS_PER_SECOND = 1e9;
export const NANOS_PER_HOUR = 3600 * NANOS_PER_SECOND;
export const NANOS_PER_DAY = 24 * NANOS_PER_HOUR;
export const MS_PER_DAY = NANOS_PER_DAY / 1e6;
export const DAYS_PER_YEAR = 365.2425;
/** The last millisecond of the year 9999. No later date can be read. */
export const LAST_INSTANT = 253_402_300_799_999;

const MONTH_STARTS = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const leapYearsThrough = (year: number): number =>
  Math.floor(year / 4) - Math.floor(year / 100) + Math.floor(year / 400);

/** Month 13 is January of the next year. */
export function dayOf(year: number, month: number, date: number): number {
  const leapDays = leapYearsThrough(month > 2 ? year : year - 1) - leapYearsThrough(1969);
  return 365 * (year - 1970) + leapDays + MONTH_STARTS[month - 1] + date - 1;
}

export function daysInMonth(year: number, month: number): number {
  return dayOf(year, month + 1, 1) - dayOf(year, month, 1);
}

/** The month and the `date` within it count from 1. */
export function dateOf(day: number): { year: number; month: number; date: number } {
  let year = 1971 + Math.floor(day / DAYS_PER_YEAR);
  while (dayOf(year, 1, 1) > day) year--;
  let month = Math.min(12, 2 + Math.floor((day - dayOf(year, 1, 1)) / 31));
  while (dayOf(year, month, 1) > day) month--;
  return { year, month, date: day - dayOf(year, month, 1) + 1 };
}

/** 0 is Sunday. */
export function weekdayOf(day: number): number {
  return (((day + 4) % 7) + 7) % 7;
}
