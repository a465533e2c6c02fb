/** The unit in which a column's values are binned, and how a value in that unit is formatted. */

import type { Cell } from "../../table/column.js";
import { isTemporal } from "../../table/quantity.js";
import type { TypedColumn } from "../../table/typed.js";
import { numberReader } from "../sides.js";
import { amount, type Formatter } from "./format.js";

interface Axis {
  /** NaN for a null or an invalid cell. */
  read(cell: Cell): number;
  spell: Formatter;
}

/** Dates are counted in whole units since 1970, and formatted as their ISO text up to the index `end`. */
interface TimeUnit {
  count(milliseconds: number): number;
  start(count: number): number;
  end: number;
}

const fixed = (length: number, end: number): TimeUnit => ({
  count: (milliseconds) => Math.floor(milliseconds / length),
  start: (count) => count * length,
  end,
});
const yearOf = (milliseconds: number): number => new Date(milliseconds).getUTCFullYear();

const CALENDAR_UNITS: readonly TimeUnit[] = [
  { count: yearOf, start: (year) => new Date(0).setUTCFullYear(year), end: 4 },
  {
    count: (milliseconds) => 12 * (yearOf(milliseconds) - 1970) + new Date(milliseconds).getUTCMonth(),
    start: (months) => Date.UTC(1970, months),
    end: 7,
  },
  fixed(86_400_000, 10),
];
const CLOCK_UNITS: readonly TimeUnit[] = [fixed(3_600_000, 16), fixed(60_000, 16), fixed(1000, 19)];
/** The unit is the coarsest in which the interquartile range of the distinct values is at least this long. */
const FEWEST_UNITS = 4;

export function axisOf({ schema, cells }: TypedColumn): Axis {
  const read = numberReader(schema);
  const { type } = schema;
  if (!isTemporal(type)) return { read, spell: amount };
  const sorted = Float64Array.from(cells, read).filter(Number.isFinite).sort();
  const [lower, upper] = [0.25, 0.75].map((share) => sorted[Math.floor(share * sorted.length)]);
  const units = [...(type === "time" ? [] : CALENDAR_UNITS), ...(type === "date" ? [] : CLOCK_UNITS)];
  const unit = units.find(({ count }) => count(upper) - count(lower) >= FEWEST_UNITS) ?? units[units.length - 1];
  const from = type === "time" ? 11 : CLOCK_UNITS.includes(unit) ? 5 : 0;
  return {
    read: (cell) => unit.count(read(cell)),
    spell: (count) => new Date(unit.start(count)).toJSON()?.slice(from, unit.end).replace("T", " ") ?? "",
  };
}
