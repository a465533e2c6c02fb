/** The unit in which a column's values are binned. */

import type { Cell } from "../../table/column.js";
import { isTemporal } from "../../table/quantity.js";
import type { TypedColumn } from "../../table/typed.js";
import { numberReader } from "../sides.js";
import { TIME_SCALES, type TimeAxis } from "./units.js";

interface Axis {
  /** NaN for a null or an invalid cell. */
  read(cell: Cell): number;
  time?: TimeAxis;
}

const CALENDAR_UNITS = ["year", "month", "day"] as const;
const CLOCK_UNITS = ["hour", "minute", "second"] as const;
/** The unit is the coarsest in which the interquartile range of the distinct values is at least this long. */
const FEWEST_UNITS = 4;

export function axisOf({ schema, cells }: TypedColumn): Axis {
  const read = numberReader(schema);
  const { type } = schema;
  if (!isTemporal(type)) return { read };
  const sorted = Float64Array.from(cells, read).filter(Number.isFinite).sort();
  const [lower, upper] = [0.25, 0.75].map((share) => sorted[Math.floor(share * sorted.length)]);
  const units = [...(type === "time" ? [] : CALENDAR_UNITS), ...(type === "date" ? [] : CLOCK_UNITS)];
  const spread = ({ count }: (typeof TIME_SCALES)[TimeAxis["unit"]]): number => count(upper) - count(lower);
  const unit = units.find((each) => spread(TIME_SCALES[each]) >= FEWEST_UNITS) ?? units[units.length - 1];
  return { read: (cell) => TIME_SCALES[unit].count(read(cell)), time: { type, unit } };
}
