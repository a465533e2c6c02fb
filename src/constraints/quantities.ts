/** Reading a column's numbers and dates as quantities, and writing computed ones in its spelling. */

import { z } from "zod";
import { subsample } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import { fitNumberFormat, formatNumber, numberFormatShape } from "../codec/number-format.js";
import { dateOf, LAST_INSTANT } from "../table/calendar.js";
import { type Cell, mapCells } from "../table/column.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { millisecondsOf, parseDatePattern, readMoment, writeMoment } from "../table/date-pattern.js";
import { applyNotation, parseNotation } from "../table/notation.js";
import { dateFormatOf, isTemporal, plainReader, quantityReader } from "../table/quantity.js";
import { parseNumber } from "../table/spelling.js";
import { presentCells, type TypedColumn } from "../table/typed.js";

export const DAY = 86_400_000;
const MOST_DECIMALS = 10;
const EXAMINED_CELLS = 5000;

/** The day since 1970, the date and the milliseconds since midnight of an instant in milliseconds. */
export const dayIn = (time: number): number => Math.floor(time / DAY);
export const dateIn = (time: number): ReturnType<typeof dateOf> => dateOf(dayIn(time));
export const clockIn = (time: number): number => time - dayIn(time) * DAY;

const QUANTITIES = new WeakMap<TypedColumn, Float64Array>();

/** Each row's number, or date in milliseconds, and NaN where it has none. The result is shared, and must not be changed. */
export function quantitiesOf(column: TypedColumn): Float64Array {
  const values = QUANTITIES.get(column) ?? mapCells(column, quantityReader(column.schema));
  QUANTITIES.set(column, values);
  return values;
}

export const numberSpellingShape = z.strictObject({
  format: numberFormatShape,
  decimals: z.int().min(0).max(MOST_DECIMALS),
});
export type NumberSpelling = z.infer<typeof numberSpellingShape>;

export function fitNumberSpelling(column: TypedColumn): NumberSpelling {
  const cells = subsample(presentCells(column), EXAMINED_CELLS)
    .map(plainReader(column.schema))
    .filter((cell) => !Number.isNaN(parseNumber(cell)));
  const values = cells.map(parseNumber);
  const isRound = (value: number, decimals: number): boolean =>
    Math.abs(Number(value.toFixed(decimals)) - value) <= 1e-13 * Math.abs(value);
  let decimals = 0;
  while (decimals < MOST_DECIMALS && !values.every((value) => isRound(value, decimals))) decimals++;
  return { format: fitNumberFormat(cells.length > 0 ? cells : [0]), decimals };
}

export function numberWriter(schema: ColumnSchema, { format, decimals }: NumberSpelling): (value: number) => Cell {
  const notation = schema.format === undefined ? undefined : parseNotation(schema.format);
  return (value) => applyNotation(formatNumber(Number(value.toFixed(decimals)), format), notation);
}

/** Moves a cell to another instant, in milliseconds, up to the year 9999. It keeps its zone and its type. */
export function dateWriter(schema: ColumnSchema): (instant: number, cell: Cell) => Cell {
  const pattern = parseDatePattern(dateFormatOf(schema));
  return (instant, cell) => {
    const moment = pattern && readMoment(cell, pattern);
    if (!moment) return cell;
    const offset = millisecondsOf({ ...moment, zone: "" }) - millisecondsOf(moment);
    const local = Math.min(instant + offset, LAST_INSTANT);
    const day = Math.floor(local / DAY);
    const text = writeMoment({ day, time: Math.round((local - day * DAY) * 1e3) * 1e3, zone: moment.zone }, pattern);
    return typeof cell === "number" ? Number(text) : text;
  };
}

/** The finest step of some instants: a day, a minute, a second or a millisecond. */
export function resolutionOf(instants: Float64Array): number {
  return [DAY, 60_000, 1000].find((unit) => instants.every((instant) => !(Math.abs(instant % unit) > 0))) ?? 1;
}

/** The smallest difference between two values of a column of numbers or dates, and a writer of values like its own. */
export function gridOf(column: TypedColumn): { step: number; write(value: number, like: Cell): Cell } {
  if (isTemporal(column.schema.type))
    return { step: resolutionOf(quantitiesOf(column)), write: dateWriter(column.schema) };
  const spelling = fitNumberSpelling(column);
  return { step: 10 ** -spelling.decimals, write: numberWriter(column.schema, spelling) };
}

/** After so many proposals a shrinking gap is next to nothing. */
const GAP_ATTEMPTS = 40;

/** Gives the gap of a random row, shrunk a little more at each attempt so that a narrow window is hit at last. */
export function borrowGap(gaps: ArrayLike<number>, attempt: number, random: Random): number | undefined {
  return attempt < GAP_ATTEMPTS ? (gaps[random.below(gaps.length)] || 0) * 0.7 ** attempt : undefined;
}
