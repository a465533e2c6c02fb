/**
 * One record for each person, which sums up their rows. A history can give a person away although each of its rows is
 * like many others.
 */

import { clamp, countCodes, indices } from "../../base/arrays.js";
import type { Grouping } from "../../constraints/grouping.js";
import { type Field, type Frame, numberField, takeField } from "../../ml/frame.js";

/** The summary holds about this many cells of a person's first rows. */
const FIRST_CELLS = 16;
const MOST_FIRST_ROWS = 12;
/** It holds the shares of so many of a category's commonest levels. */
const LEVELS = 3;

/**
 * The number of rows, the means of numbers, the shares of levels, and the first rows in the `order` of a field or of the
 * table. People are numbered from 0, and each has a row.
 */
export function summarisePeople({ fields, rows }: Frame, { groupOf, size }: Grouping, order?: Field): Frame {
  const meanOf = ({ name, values }: Field, read: (value: number) => number): Field => {
    const [sums, counts] = [new Float64Array(size), new Float64Array(size)];
    for (let row = 0; row < rows; row++) {
      if (Number.isNaN(values[row])) continue;
      sums[groupOf[row]] += read(values[row]);
      counts[groupOf[row]]++;
    }
    return numberField(
      name,
      sums.map((total, person) => total / counts[person]),
    );
  };
  const means = fields.flatMap((field) =>
    field.kind === "number"
      ? [meanOf(field, (value) => value)]
      : [...indices(clamp(field.levels - 1, 0, LEVELS))].map((level) =>
          meanOf(field, (value) => Number(value === level)),
        ),
  );
  const length = clamp(Math.floor(FIRST_CELLS / fields.length), 1, MOST_FIRST_ROWS);
  // A row number beyond the table reads as null.
  const firsts = Array.from({ length }, () => new Uint32Array(size).fill(rows));
  const seen = new Uint32Array(size);
  const timeOf = (row: number): number => (order && !Number.isNaN(order.values[row]) ? order.values[row] : Infinity);
  for (const row of indices(rows).sort((a, b) => timeOf(a) - timeOf(b) || a - b)) {
    const place = seen[groupOf[row]]++;
    if (place < length) firsts[place][groupOf[row]] = row;
  }
  const count = numberField("rows", Float64Array.from(countCodes(groupOf, size)));
  return {
    fields: [count, ...means, ...firsts.flatMap((each) => fields.map((field) => takeField(field, each)))],
    rows: size,
  };
}
