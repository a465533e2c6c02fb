/** Tables as numbers, which is how every metric and learner reads them. */
import { firstAbove } from "../base/arrays.js";
import { mayKeep } from "../pii/mentions.js";
import { holdsWholeNumbers, wholeSpelling } from "../relational/keys.js";
import { type Cell, mapCells, tally } from "../table/column.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { isQuantity, quantityReader } from "../table/quantity.js";
import { nullTest, parseBoolean } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";

/** One column. Null is NaN. */
export interface Field {
  readonly name: string;
  readonly kind: "number" | "category";
  /** A category's values count from 0, the commonest in the real table. A number has no levels. */
  readonly levels: number;
  readonly values: Float64Array;
}

export interface Frame {
  readonly fields: readonly Field[];
  readonly rows: number;
}

/** The same thing for each of the data sets that are compared. */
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

/** Reads a quantity as the real column spells it, or else plainly, as another program may have written it. */
export function numberReader(schema: ColumnSchema): (cell: Cell) => number {
  const [asReal, plainly] = [schema, { ...schema, format: undefined }].map(quantityReader);
  return (cell) => {
    const value = asReal(cell);
    return Number.isNaN(value) && schema.format ? plainly(cell) : value;
  };
}

/** The values of a text column that are frequent enough to be modelled. The others are made up. */
export function keptText(real: TypedColumn): Set<string> {
  const { minCount = Number.POSITIVE_INFINITY } = real.schema;
  const isNull = nullTest(real.schema);
  return new Set(
    [...tally(real)].flatMap(([cell, count]) =>
      count >= minCount && !isNull(cell) && mayKeep(cell, real.schema.fake) ? String(cell) : [],
    ),
  );
}

/** What a cell means, so that `1` and `1.0`, or `true` and `TRUE`, are one value, and so is all rare text. */
export function meaningIn(real: TypedColumn): (cell: Cell) => Cell {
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

/** Reads one column of every side on one scale. A word among numbers counts as null. */
export function readFields(columns: Sides<TypedColumn>, kind: Field["kind"]): Sides<Field> {
  const { name, schema } = columns.real;
  const isNull = nullTest(schema);
  const read = (levels: number, toNumber: (cell: Cell) => number): Sides<Field> =>
    mapSides(columns, (column) => {
      return { name, kind, levels, values: mapCells(column, (cell) => (isNull(cell) ? Number.NaN : toNumber(cell))) };
    });
  if (kind === "number") return read(0, numberReader(schema));

  const meaning = meaningIn(columns.real);
  const counts = new Map<Cell, number>();
  for (const [side, column] of listSides(columns).entries()) {
    for (const [cell, count] of tally(column)) {
      if (!isNull(cell)) counts.set(meaning(cell), (counts.get(meaning(cell)) ?? 0) + (side === 0 ? count : 0));
    }
  }
  const levels = new Map([...counts].sort((a, b) => b[1] - a[1]).map(([value], level) => [value, level]));
  return read(levels.size, (cell) => levels.get(meaning(cell)) ?? Number.NaN);
}

/** Whether two versions of a column hold one and the same value, or null, in every row. */
export function isConstant(real: Field, other: Field): boolean {
  return [real, other].every(({ values }) => values.every((value) => Object.is(value, real.values[0])));
}

export function takeField(field: Field, rows: ArrayLike<number>): Field {
  const values = new Float64Array(rows.length);
  for (let i = 0; i < values.length; i++) values[i] = field.values[rows[i]];
  return { ...field, values };
}

export function takeFrame(frame: Frame, rows: ArrayLike<number>): Frame {
  return { fields: frame.fields.map((field) => takeField(field, rows)), rows: rows.length };
}

/** Stacks frames that were read on one scale. */
export function concatFrames(frames: readonly Frame[]): Frame {
  const rows = frames.reduce((total, frame) => total + frame.rows, 0);
  const fields = frames[0].fields.map((field, position) => {
    const values = new Float64Array(rows);
    let start = 0;
    for (const frame of frames) {
      values.set(frame.fields[position].values, start);
      start += frame.rows;
    }
    return { ...field, values };
  });
  return { fields, rows };
}

/** A column as small whole numbers below `count`. */
export interface Bins {
  readonly bins: Uint8Array;
  readonly count: number;
}

/** Beyond this many, the rarer levels of a category are pooled wherever cost would grow with their number. */
const MOST_LEVELS = 100;

/** A category's levels, counted from 1, with null as 0. */
export function levelBins({ values, levels }: Field): Bins {
  const bins = new Uint8Array(values.length);
  for (let row = 0; row < bins.length; row++) bins[row] = Math.min(values[row] + 1, MOST_LEVELS + 1);
  return { bins, count: Math.min(levels, MOST_LEVELS + 1) + 1 };
}

/** A number's interval among some ascending edges, counted from 1, with null as 0. An edge opens its interval. */
export function intervalBins({ values }: Field, edges: readonly number[]): Bins {
  const ends = Float64Array.from([...edges, Number.POSITIVE_INFINITY]);
  const bins = new Uint8Array(values.length);
  for (let row = 0; row < bins.length; row++) {
    if (!Number.isNaN(values[row])) bins[row] = 1 + firstAbove(ends, values[row]);
  }
  return { bins, count: edges.length + 2 };
}
