/** Arithmetic on a column of dates or times. */
import { NANOS_PER_DAY, NANOS_PER_HOUR } from "../table/calendar.js";
import type { Cell } from "../table/column.js";
import { type DatePattern, type Moment, millisecondsOf, readMoment, writeMoment } from "../table/date-pattern.js";
import type { Scale } from "./codec.js";
import { phaseOf } from "./cycles.js";
import type { DateSpec } from "./date-summary.js";

const MS_PER_DAY = NANOS_PER_DAY / 1e6;
/** The years 1 to 9999. */
const [EARLIEST, LATEST] = [-62_135_596_800_000, 253_402_300_799_999];

/** What the clock of a zone shows, to the nearest multiple of `step` nanoseconds. */
export function momentAt(milliseconds: number, zone: string, step = 1000): Moment {
  const wall = Math.min(LATEST, Math.max(EARLIEST, milliseconds - millisecondsOf({ day: 0, time: 0, zone })));
  const day = Math.floor(wall / MS_PER_DAY);
  const time = step * Math.round(((wall - day * MS_PER_DAY) * 1e6) / step);
  return time >= NANOS_PER_DAY ? { day: day + 1, time: 0, zone } : { day, time, zone };
}

export function dateScale(spec: DateSpec, pattern: DatePattern, isState: (cell: Cell) => boolean): Scale {
  const { zones, hours, times, cycles } = spec;
  const [first, last] = spec.range.map(([day, time]) => millisecondsOf({ day, time, zone: "" }));
  const phases = cycles.map(({ cycle, levels }) => ({ cycle, seen: new Set<unknown>(levels.map(({ cell }) => cell)) }));
  const usual = phases.find(({ cycle }) => cycle === "date")?.seen ?? new Set();
  const zoneOf = (like: Cell | undefined): string => readMoment(like ?? null, pattern)?.zone ?? zones[0]?.cell ?? "";
  const write = (moment: Moment): Cell => {
    const text = writeMoment(moment, pattern);
    return spec.text ? text : Number(text);
  };
  const step = pattern.type === "date" ? NANOS_PER_DAY : Math.max(1000, times.step);
  return {
    range: zones.length > 0 ? [first, last] : undefined,
    ordinary(cell) {
      const moment = isState(cell) ? undefined : readMoment(cell, pattern);
      return moment ? millisecondsOf(moment) : Number.NaN;
    },
    spell: (quantity, like) => write(momentAt(quantity, zoneOf(like))),
    settle(quantity, like) {
      const moment = momentAt(quantity, zoneOf(like), step);
      const wall = millisecondsOf({ ...moment, zone: "" });
      const occurs =
        wall >= first &&
        wall <= last &&
        hours.includes(Math.floor(moment.time / NANOS_PER_HOUR)) &&
        phases.every(({ cycle, seen }) => seen.has(phaseOf(cycle, moment.day, usual)));
      return occurs ? write(moment) : undefined;
    },
  };
}
