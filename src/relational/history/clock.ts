/** The arithmetic of a history's times: steps, seasons, and the days and hours at which rows occur. */

import { clamp } from "../../base/arrays.js";
import { type Random, WeightedChoice } from "../../base/random.js";
import { type Meaning, numberIn } from "../../constraints/history/facts.js";
import { DAY } from "../../constraints/quantities.js";
import { dateOf, dayOf, daysInMonth, weekdayOf } from "../../table/calendar.js";
import type { DaysSpec, Season, Step, Timing } from "./spec.js";

/** The times from which a step may lead on. Any is NaN if there is no such row. */
export interface Moments {
  readonly first: number;
  readonly last: number;
  /** That of the last row with the same categories, and of the row that is next due to recur. */
  readonly alike: number;
  readonly due: number;
}

/** A step that skips closed times gives up after so many, which is a week of minutes. */
const MOST_SKIPS = 10_080;
/** A drawn time is moved by about this share of its gap, and looks this many days around it at least. */
const BLUR = 0.08;
const LEAST_WINDOW = 16;
/** The kernel's width in days at which a time all but stays, and the factor for the weekday that was drawn. */
const LEAST_WIDTH = 0.1;
const SAME_WEEKDAY = 500;

/** How a drawn time may be moved. */
export interface Settling {
  readonly gap: number;
  readonly limits: readonly [number, number];
  readonly days?: DaysSpec;
  /** The weekday that the row's other cells were drawn for, if they depend on it. */
  readonly weekday?: number;
}

/** The day of the month, or 0 for its last. */
export function dateWithin(day: number): number {
  const { year, month, date } = dateOf(day);
  return date === daysInMonth(year, month) ? 0 : date;
}

/** The day with some `date`, or else the last, in the month that is so many after that of `day`. */
function addMonths(day: number, months: number, date = dateOf(day).date): number {
  const { year, month } = dateOf(day);
  const [years, within] = [Math.floor((month - 1 + months) / 12), ((month - 1 + months) % 12) + 1];
  return dayOf(year + years, within, Math.min(date, daysInMonth(year + years, within)));
}

export class Clock {
  /** Ticks in a day. It means nothing without a calendar. */
  readonly perDay: number;
  readonly #closedDays: ReadonlySet<number>;
  readonly #weights = new Map<DaysSpec, Map<number, number>>();

  constructor(readonly timing: Timing) {
    this.perDay = DAY / timing.unit;
    this.#closedDays = new Set(timing.calendar?.closed.days);
  }

  tickOf(meaning: Meaning | undefined): number {
    return Math.round(numberIn(meaning) / this.timing.unit);
  }

  dayOf(tick: number): number {
    return Math.floor(tick / this.perDay);
  }

  hourOf(tick: number): number {
    return (24 * (tick - this.dayOf(tick) * this.perDay)) / this.perDay;
  }

  /** The same time of day on another day. */
  onDay(tick: number, day: number): number {
    return tick + (day - this.dayOf(tick)) * this.perDay;
  }

  #isOpenDay(day: number): boolean {
    const { weekdays = [], dates = [], months = [] } = this.timing.calendar?.closed ?? {};
    if (weekdays.includes(weekdayOf(day)) || this.#closedDays.has(day)) return false;
    if (dates.length + months.length === 0) return true;
    const { month, date } = dateOf(day);
    // The 28th of February may be a month's last day, and is a 28th all the same.
    return !months.includes(month) && (!dates.includes(dateWithin(day)) || (date === 28 && !dates.includes(28)));
  }

  /** The next time at which rows occur, from `tick` on or back, by whole days or hours. `tick` itself if there is none. */
  opening(tick: number, sign: 1 | -1): number {
    let other = tick;
    for (let skips = 0; skips < MOST_SKIPS && !this.isOpen(other); skips++)
      other += sign * (this.#isOpenDay(this.dayOf(other)) ? Math.ceil(this.perDay / 24) : this.perDay);
    return this.isOpen(other) ? other : tick;
  }

  isOpen(tick: number): boolean {
    const closed = this.timing.calendar?.closed;
    return !closed || (this.#isOpenDay(this.dayOf(tick)) && !closed.hours.includes(Math.floor(this.hourOf(tick))));
  }

  /** The time so many seasons later, or NaN. */
  recur(tick: number, seasons = 1, season: Season | undefined = this.timing.calendar?.season): number {
    if (!season || Number.isNaN(tick)) return Number.NaN;
    if (season === "day" || season === "week") return tick + seasons * (season === "day" ? 1 : 7) * this.perDay;
    const day = this.dayOf(tick);
    return this.onDay(tick, addMonths(day, seasons * (season === "month" ? 1 : 12), dateWithin(day) || 31));
  }

  /** Where a step leads, or NaN. */
  take(step: Step, { first, last, alike, due }: Moments): number {
    if (Number.isNaN(last)) return last;
    const day = this.dayOf(last);
    switch (step.kind) {
      case "gap": {
        let tick = last + step.ticks;
        for (let skips = 0; step.skips && skips < MOST_SKIPS && !this.isOpen(tick); skips++) tick += step.ticks;
        return tick;
      }
      case "months": {
        // After the end of a short month, a history returns to the day on which it began.
        const date = dateWithin(day) || Math.max(dateOf(day).date, dateOf(this.dayOf(first)).date);
        return this.onDay(last, addMonths(day, step.months, date));
      }
      case "month end":
        return this.onDay(last, addMonths(day + 1, step.months - 1, 31));
      default:
        return this.recur(step.kind === "alike" ? alike : due);
    }
  }

  /** The time at which a history ends at the earliest, if so many rows follow one at `tick`. */
  earliestEnd(tick: number, rows: number): number {
    const { isRegular, steps, gaps } = this.timing;
    const [step] = steps;
    if (!isRegular || (step.kind === "gap" && !step.skips)) return tick + rows * gaps[0];
    let last = tick;
    for (let row = 0; row < rows; row++) last = this.take(step, { first: tick, last, alike: last, due: last });
    return last;
  }

  #weightOf(days: DaysSpec, day: number): number {
    const weights = this.#weights.get(days) ?? new Map(days.peaks);
    this.#weights.set(days, weights);
    if (!weights.has(day)) weights.set(day, days.usual * days.weekdays[weekdayOf(day)] * days.dates[dateWithin(day)]);
    return weights.get(day) as number;
  }

  /**
   * A time within `limits` on a day near that of `tick`. A gap is drawn too roughly to hit a busy day or to miss a
   * weekend, so each day counts by its real rows, times a heavy-tailed kernel whose width grows with the `gap`.
   */
  settle(tick: number, { gap, limits, days, weekday }: Settling, random: Random): number {
    const centre = this.dayOf(tick);
    if (!days && this.#isOpenDay(centre) && (weekday ?? weekdayOf(centre)) === weekdayOf(centre)) return tick;
    const least = weekday === undefined ? LEAST_WIDTH : LEAST_WIDTH * 7;
    const width = clamp((BLUR * gap) / this.perDay, least, Math.max(least, days?.reach ?? 0));
    const window = Math.max(LEAST_WINDOW, Math.ceil(4 * width));
    const weights = new Float64Array(2 * window + 1);
    for (let shift = -window; shift <= window; shift++) {
      const moved = this.onDay(tick, centre + shift);
      if (moved < limits[0] || moved > limits[1] || !this.#isOpenDay(centre + shift)) continue;
      const preference = weekday === weekdayOf(centre + shift) ? SAME_WEEKDAY : 1;
      weights[window + shift] =
        (preference * (days ? this.#weightOf(days, centre + shift) : 1)) / (1 + (shift / width) ** 2) ** 2;
    }
    if (!weights.some((weight) => weight > 0)) return tick;
    return this.onDay(tick, centre + new WeightedChoice(weights).draw(random) - window);
  }
}
