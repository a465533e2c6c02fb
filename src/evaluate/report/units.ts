/** The units in which values are binned, and round numbers of them. A browser can load this file. */

import { amount, type Formatter } from "./format.js";

/** Dates are counted in whole units since 1970, and formatted as their ISO text up to the index `end`. */
interface TimeScale {
  count(milliseconds: number): number;
  start(count: number): number;
  end: number;
}

const fixed = (length: number, end: number): TimeScale => ({
  count: (milliseconds) => Math.floor(milliseconds / length),
  start: (count) => count * length,
  end,
});
const yearOf = (milliseconds: number): number => new Date(milliseconds).getUTCFullYear();

export const TIME_SCALES = {
  year: { count: yearOf, start: (year) => new Date(0).setUTCFullYear(year), end: 4 },
  month: {
    count: (milliseconds) => 12 * (yearOf(milliseconds) - 1970) + new Date(milliseconds).getUTCMonth(),
    start: (months) => Date.UTC(1970, months),
    end: 7,
  },
  day: fixed(86_400_000, 10),
  hour: fixed(3_600_000, 16),
  minute: fixed(60_000, 16),
  second: fixed(1000, 19),
} satisfies Record<string, TimeScale>;

/** What the numbers on an axis of dates or times count. */
export interface TimeAxis {
  type: "date" | "datetime" | "time";
  unit: keyof typeof TIME_SCALES;
}

/** Formats a number on an axis, which is one of plain numbers without `time`. */
export function axisFormatter(time: TimeAxis | undefined): Formatter {
  if (!time) return amount;
  const { start, end } = TIME_SCALES[time.unit];
  const from = time.type === "time" ? 11 : end > TIME_SCALES.day.end ? 5 : 0;
  return (count) => new Date(start(count)).toJSON()?.slice(from, end).replace("T", " ") ?? "";
}

/** The first of 1, 2 or 5 times a power of ten that reaches `least`. */
export function roundStep(least: number): number {
  const power = Math.floor(Math.log10(least));
  return [1, 2, 5].map((digit) => Number(`${digit}e${power}`)).find((step) => step >= least) ?? 10 ** (power + 1);
}

/** `count * step`, without floating-point error in the last digits. */
export function multiple(count: number, step: number): number {
  return Number((count * step).toPrecision(14));
}
