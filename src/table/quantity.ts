/** Reads the cells of a column of numbers, dates or times (a "quantity") as numbers, whatever their format. */

import { MS_PER_DAY } from "./calendar.js";
import type { Cell } from "./column.js";
import type { ColumnSchema, ColumnType } from "./column-schema.js";
import { millisecondsOf, parseDatePattern, readMoment } from "./date-pattern.js";
import { parseNotation, stripNotation } from "./notation.js";
import { nullTest, parseNumber } from "./spelling.js";

export function isNumeric(type: ColumnType): type is "number" | "integer" {
  return type === "number" || type === "integer";
}

export function isTemporal(type: ColumnType): type is "date" | "datetime" | "time" {
  return type === "date" || type === "datetime" || type === "time";
}

/** Whether a type is numeric or temporal. */
export function isQuantity(type: ColumnType): boolean {
  return isNumeric(type) || isTemporal(type);
}

/** A column's `format`, or ISO 8601 where it has none. */
export function dateFormatOf({ type, format }: ColumnSchema): string {
  return format ?? (type === "time" ? "HH:mm:ss" : type === "date" ? "YYYY-MM-DD" : "YYYY-MM-DDTHH:mm:ss");
}

/** Gives a column's numbers in plain notation, digit for digit: `-1234.50` for `(1.234,50 €)`. Other cells stay. */
export function plainReader({ type, format }: ColumnSchema): (cell: Cell) => Cell {
  const notation = isNumeric(type) && format !== undefined ? parseNotation(format) : undefined;
  return (cell) => stripNotation(cell, notation);
}

/**
 * Gives a number as it is written (12 for `12%`), a date or timestamp as milliseconds since 1970-01-01 UTC, and a
 * time as milliseconds since midnight. A null, and a cell that spells no quantity, is NaN.
 */
export function quantityReader(schema: ColumnSchema): (cell: Cell) => number {
  const isNull = nullTest(schema);
  const pattern = isTemporal(schema.type) ? parseDatePattern(dateFormatOf(schema)) : undefined;
  const plain = plainReader(schema);
  return (cell) => {
    if (isNull(cell)) return Number.NaN;
    if (!pattern) return parseNumber(plain(cell));
    const moment = readMoment(cell, pattern);
    return moment ? millisecondsOf(moment) : Number.NaN;
  };
}

/** Gives the start of the day that a date or timestamp is written with, whatever its zone, in milliseconds. */
export function dayReader(schema: ColumnSchema): (cell: Cell) => number {
  const isNull = nullTest(schema);
  const pattern = parseDatePattern(dateFormatOf(schema));
  return (cell) => MS_PER_DAY * ((pattern && !isNull(cell) ? readMoment(cell, pattern)?.day : undefined) ?? Number.NaN);
}
