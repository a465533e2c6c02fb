/** Reads the real, synthetic and holdout versions of a column as numbers on one scale. */

import { addCount, countBy } from "../base/arrays.js";
import { holdsWholeNumbers, wholeSpelling } from "../constraints/keys.js";
import type { Field } from "../ml/frame.js";
import { keptCells } from "../pii/kept.js";
import { type Cell, mapCells, tally } from "../table/column.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { isQuantity, quantityReader } from "../table/quantity.js";
import { nullTest, parseBoolean } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";

/** One value for each of the data sets ("sides") that are compared. */
export interface Sides<T> {
  readonly real: T;
  readonly synthetic: T;
  readonly holdout?: T;
}

export type Side = keyof Sides<unknown>;

export function mapSides<T, U>(sides: Sides<T>, map: (value: T, side: Side) => U): Sides<U> {
  const { real, synthetic, holdout } = sides;
  return {
    real: map(real, "real"),
    synthetic: map(synthetic, "synthetic"),
    holdout: holdout === undefined ? undefined : map(holdout, "holdout"),
  };
}

export function listSides<T>({ real, synthetic, holdout }: Sides<T>): T[] {
  return holdout === undefined ? [real, synthetic] : [real, synthetic, holdout];
}

/** Parses a number or date in the real column's format, or else in the plain one that another program may have used. */
export function numberReader(schema: ColumnSchema): (cell: Cell) => number {
  const [asReal, plainly] = [schema, { ...schema, format: undefined }].map(quantityReader);
  return (cell) => {
    const value = asReal(cell);
    return Number.isNaN(value) && schema.format ? plainly(cell) : value;
  };
}

/** The values of a text column that are frequent enough to be modelled. The others are replaced by fake values. */
export function keptText(real: TypedColumn): Set<string> {
  return new Set(keptCells(real).map(String));
}

/** Normalises cells, so that `1` and `1.0`, or `true` and `TRUE`, are one value. All rare text becomes `false`. */
export function normaliserFor(real: TypedColumn): (cell: Cell) => Cell {
  if (isQuantity(real.schema.type)) {
    const read = numberReader(real.schema);
    return (cell) => (Number.isNaN(read(cell)) ? String(cell) : read(cell));
  }
  if (real.schema.type === "text") {
    const kept = keptText(real);
    return (cell) => kept.has(String(cell)) && String(cell);
  }
  if (real.schema.type === "boolean") return (cell) => parseBoolean(cell) ?? String(cell);
  return holdsWholeNumbers(real) ? (cell) => wholeSpelling(cell) ?? String(cell) : String;
}

/** Counts the rows of each normalised value, and of null. */
export function countValues(column: TypedColumn, normalise: (cell: Cell) => Cell): Map<Cell, number> {
  const isNull = nullTest(column.schema);
  return countBy(tally(column), ([cell, rows]) => [isNull(cell) ? null : normalise(cell), rows]);
}

/** Reads one column of every side on one scale. A cell that is not a number, in a numeric column, counts as null. */
export function readFields(columns: Sides<TypedColumn>, kind: Field["kind"]): Sides<Field> {
  const { name, schema } = columns.real;
  const isNull = nullTest(schema);
  const read = (levels: number, toNumber: (cell: Cell) => number): Sides<Field> =>
    mapSides(columns, (column) => {
      return { name, kind, levels, values: mapCells(column, (cell) => (isNull(cell) ? Number.NaN : toNumber(cell))) };
    });
  if (kind === "number") return read(0, numberReader(schema));

  const normalise = normaliserFor(columns.real);
  // A level that no real row has comes last.
  const counts = countValues(columns.real, normalise);
  for (const column of listSides(columns).slice(1))
    for (const value of countValues(column, normalise).keys()) addCount(counts, value, 0);
  counts.delete(null);
  const levels = new Map([...counts].sort((a, b) => b[1] - a[1]).map(([value], level) => [value, level]));
  return read(levels.size, (cell) => levels.get(normalise(cell)) ?? Number.NaN);
}

/** Whether two versions of a column hold one and the same value, or null, in every row. */
export function isConstant(real: Field, other: Field): boolean {
  return [real, other].every(({ values }) => values.every((value) => Object.is(value, real.values[0])));
}
