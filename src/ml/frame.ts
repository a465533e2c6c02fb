/** Tables as numbers, which is how learners and metrics read them. */
import { cumulativeSums } from "../base/arrays.js";

/** One column. Null is NaN. */
export interface Field {
  readonly name: string;
  readonly kind: "number" | "category";
  /** The number of a category's levels, which are coded from 0 with the most frequent first. 0 for a number. */
  readonly levels: number;
  readonly values: Float64Array;
}

export interface Frame {
  readonly fields: readonly Field[];
  readonly rows: number;
}

export function numberField(name: string, values: Float64Array): Field {
  return { name, kind: "number", levels: 0, values };
}

export function takeField(field: Field, rows: ArrayLike<number>): Field {
  const values = new Float64Array(rows.length);
  for (let i = 0; i < values.length; i++) values[i] = field.values[rows[i]];
  return { ...field, values };
}

export function takeFrame(frame: Frame, rows: ArrayLike<number>): Frame {
  return { fields: frame.fields.map((field) => takeField(field, rows)), rows: rows.length };
}

/** Stacks the rows of frames that have the same columns and levels. */
export function concatFrames(frames: readonly Frame[]): Frame {
  const starts = [0, ...cumulativeSums(frames.map(({ rows }) => rows))];
  const rows = starts[frames.length];
  const fields = frames[0].fields.map((field, position) => {
    const values = new Float64Array(rows);
    for (const [i, frame] of frames.entries()) values.set(frame.fields[position].values, starts[i]);
    return { ...field, values };
  });
  return { fields, rows };
}

/** Counts the rows of each level, and last those that are null. */
export function countLevels({ values, levels }: Field): Uint32Array {
  const counts = new Uint32Array(levels + 1);
  for (const value of values) counts[Number.isNaN(value) ? levels : value]++;
  return counts;
}
