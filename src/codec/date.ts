/**
 * The codec of dates, timestamps and times. An ordinary value has ranks for the day and the time of day, and codes for
 * the zone, the weekday, the day of the month and the month. The rank places a day, and the codes move it to the
 * nearest day that matches them.
 */

import { clamp, sum } from "../base/arrays.js";
import { LAST_INSTANT, MS_PER_DAY, NANOS_PER_DAY, NANOS_PER_HOUR } from "../table/calendar.js";
import type { Cell } from "../table/column.js";
import { knownPattern, type Moment, millisecondsOf, readMoment, writeMoment } from "../table/date-pattern.js";
import { type Codec, choiceOf, type Level, levelFinder, type Scale } from "./codec.js";
import { type AllowedPhases, hasPhases, nearestDayWith, phaseOf } from "./cycles.js";
import { type DateSpec, packTime, unpackTime } from "./date-summary.js";
import { quantiles } from "./quantiles.js";
import { type Component, quantityCodec, rankComponent } from "./quantity.js";

/** The start of the year 1, in milliseconds. */
const FIRST_INSTANT = -62_135_596_800_000;

/** The local time in a zone, to the nearest multiple of `step` nanoseconds. */
function momentAt(milliseconds: number, zone: string, step = 1000): Moment {
  const local = clamp(milliseconds - millisecondsOf({ day: 0, time: 0, zone }), FIRST_INSTANT, LAST_INSTANT);
  const day = Math.floor(local / MS_PER_DAY);
  const time = step * Math.round(((local - day * MS_PER_DAY) * 1e6) / step);
  return time >= NANOS_PER_DAY ? { day: day + 1, time: 0, zone } : { day, time, zone };
}

/** This and `codeField` give one field of an ordinary value. It has no component if it is the same in all rows. */
function rankField({ bins, step }: DateSpec["days"], valueIn: (moment: Moment) => number) {
  const { ranksOf, valueAt } = quantiles(bins, step);
  const ranksIn = (moment: Moment): [number, number] => ranksOf(valueIn(moment));
  const varies = bins.length > 1 || bins.some(([low, high]) => low < high);
  return { component: varies ? rankComponent(ranksIn) : undefined, decode: valueAt, ranksIn };
}

/** Rows with a special value have a level of their own, the last. */
function codeField(levels: readonly Level[], specialRows: number, cellIn: (at: Moment) => Cell, followsRank = false) {
  const find = levelFinder(levels);
  const [part] = choiceOf(specialRows > 0 ? [...levels, { count: specialRows }] : levels);
  const encode: Component<Moment>["encode"] = (moments, codes) => {
    const found = moments.map((moment) => (moment ? find(cellIn(moment)) : moment === null ? levels.length : -1));
    return { kind: "code", codes: Int32Array.from(codes, (code) => found[code]) };
  };
  return {
    component: levels.length > 1 ? { part, encode, followsRank } : undefined,
    /** Undefined where the draw leaves the field open. */
    decode: (draw: number): Cell | undefined => levels[draw]?.cell,
  };
}

export function dateCodec(spec: DateSpec): Codec {
  const { states, hours, zones } = spec;
  const [[firstDay, firstTime], [lastDay, lastTime]] = spec.range;
  const pattern = knownPattern(spec.format);
  const read = (cell: Cell): Moment | undefined => readMoment(cell, pattern);
  const write = (moment: Moment): Cell =>
    spec.text ? writeMoment(moment, pattern) : Number(writeMoment(moment, pattern));
  const specialRows = sum(states.map(({ count }) => count));
  const allowed: AllowedPhases = Object.fromEntries(
    spec.cycles.map(({ cycle, levels }) => [cycle, new Set(levels.map(({ cell }) => cell))]),
  );
  const usual = allowed.date ?? new Set();
  const drawn = spec.cycles.filter((cycle) => cycle.drawn);
  const days = rankField(spec.days, ({ day }) => day);
  const times = rankField(spec.times, ({ time }) => packTime(time, hours));
  // A day's rank implies its month. A month that is drawn independently would move the day by up to half a year.
  const cycles = drawn.map(({ cycle, levels }) =>
    codeField(levels, specialRows, ({ day }) => phaseOf(cycle, day, usual), cycle === "month"),
  );
  const fields = [days, times, codeField(zones, specialRows, ({ zone }) => zone), ...cycles];
  const components = fields.flatMap(({ component }) => component ?? []);

  /** Takes the decoded `fields`. Phases are given up one by one where no day within the range has them all. */
  const compose = ([rawDay, packed, zone = zones[0].cell, ...phases]: (Cell | undefined)[]): Moment => {
    const time = unpackTime(Number(packed), hours);
    const limits = [firstDay + Number(time < firstTime), lastDay - Number(time > lastTime)] as const;
    if (limits[0] > limits[1]) return { day: lastDay, time: lastTime, zone: String(zone) };
    const target = clamp(Math.round(Number(rawDay)), ...limits);
    const wanted = { ...allowed };
    for (const [i, { cycle }] of drawn.entries()) if (phases[i] !== undefined) wanted[cycle] = new Set([phases[i]]);
    const near = (some: AllowedPhases): number | undefined => nearestDayWith(target, limits, some, usual);
    const day = near(wanted) ?? near(allowed) ?? near({ ...allowed, month: undefined }) ?? near({ date: allowed.date });
    return { day: day ?? target, time, zone: String(zone) };
  };

  const findState = levelFinder(states);
  const [first, last] = spec.range.map(([day, time]) => millisecondsOf({ day, time, zone: "" }));
  const zoneOf = (like: Cell = null): string => read(like)?.zone ?? zones[0]?.cell ?? "";
  const step = pattern.type === "date" ? NANOS_PER_DAY : Math.max(1000, spec.times.step);
  const scale: Scale = {
    range: zones.length > 0 ? [first, last] : undefined,
    ordinary(cell) {
      const moment = findState(cell) < 0 && read(cell);
      return moment ? millisecondsOf(moment) : Number.NaN;
    },
    spell: (quantity, like) => write(momentAt(quantity, zoneOf(like))),
    settle(quantity, like) {
      const moment = momentAt(quantity, zoneOf(like), step);
      const local = millisecondsOf({ ...moment, zone: "" });
      const hasHour = hours.includes(Math.floor(moment.time / NANOS_PER_HOUR));
      const occurs = local >= first && local <= last && hasHour && hasPhases(moment.day, allowed, usual);
      return occurs ? write(moment) : undefined;
    },
  };

  const keyOf = (moment: Moment | undefined): string | undefined => moment && `${moment.day} ${moment.time}`;
  const masses = new Map(states.map(({ cell }, state) => [keyOf(read(cell)), state]));
  return quantityCodec(spec.column, states, {
    rows: sum(zones.map(({ count }) => count)),
    components,
    scale,
    read,
    stateOf: (moment) => (zones.length > 0 ? undefined : masses.get(keyOf(moment))),
    ranksOf: (quantity) => (days.component ? days : times).ranksIn(momentAt(quantity, "")),
    decoder(draws) {
      const own = fields.map(({ component }) => component && draws[components.indexOf(component)]);
      return (row) => write(compose(fields.map(({ decode }, i) => decode(own[i]?.[row] ?? 0))));
    },
  });
}
