/** A number that counts a parent's children in the order of their times, without gaps. It is computed. */

import { z } from "zod";
import { indices } from "../../base/arrays.js";
import { countShape, positionShape } from "../../base/validate.js";
import { cellAt } from "../../table/column.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Constraint, FactEvidence, FactSubject } from "../constraint.js";
import { computedColumn, tableIn, weighChances } from "../constraint.js";
import { fitNumberSpelling, numberSpellingShape, numberWriter, quantitiesOf } from "../quantities.js";
import type { ForeignKey } from "./foreign-key.js";

export const serialShape = z.strictObject({
  /** The column of times. */
  order: positionShape,
  /** Absent if each parent has a first number of its own. */
  start: z.int().optional(),
  step: countShape,
  spelling: numberSpellingShape,
});
export type SerialSpec = z.infer<typeof serialShape>;

/** A serial number may be typed as an id. */
const asInteger = (column: TypedColumn): TypedColumn =>
  column.schema.type === "integer" ? column : { ...column, schema: { type: "integer", nulls: column.schema.nulls } };

/** The rows that have a parent, by parent and then by some values. Nulls come last. */
function sortRows(parentOf: Int32Array, ...by: readonly Float64Array[]): Uint32Array {
  const compare = (values: Float64Array, a: number, b: number): number =>
    values[a] - values[b] || Number(Number.isNaN(values[a])) - Number(Number.isNaN(values[b]));
  return indices(parentOf.length)
    .filter((row) => parentOf[row] >= 0)
    .sort(
      (a, b) => parentOf[a] - parentOf[b] || by.reduce((sign, values) => sign || compare(values, a, b), 0) || a - b,
    );
}

/** The first of some columns of `times` that a column counts by within each parent, if it is such a count. */
export function findSerial(
  column: TypedColumn,
  times: readonly TypedColumn[],
  parentOf: Int32Array,
): (Omit<SerialSpec, "order"> & { time: TypedColumn; evidence: FactEvidence }) | undefined {
  const numbers = quantitiesOf(asInteger(column));
  // A number that never repeats is an id of the whole table.
  if (times.length === 0 || !numbers.every(Number.isSafeInteger) || new Set(numbers).size === numbers.length)
    return undefined;
  const rows = sortRows(parentOf, numbers);
  const later = indices(rows.length).filter((i) => i > 0 && parentOf[rows[i]] === parentOf[rows[i - 1]]);
  const rise = (values: Float64Array, i: number): number => values[rows[i]] - values[rows[i - 1]];
  const step = rise(numbers, later[0]);
  if (!(step > 0) || later.some((i) => rise(numbers, i) !== step)) return undefined;
  const time = times.find((each) => later.every((i) => rise(quantitiesOf(each), i) >= 0));
  if (!time) return undefined;
  const starts = new Set(
    Array.from(rows, (row, i) => (parentOf[row] === parentOf[rows[i - 1]] ? [] : numbers[row])).flat(),
  );
  // Two siblings with different times are in order by chance half the time.
  const chances = Float64Array.from(later, (i) => (rise(quantitiesOf(time), i) > 0 ? 0.5 : 1));
  const start = starts.size === 1 ? numbers[rows[0]] : undefined;
  return {
    time,
    start,
    step,
    spelling: fitNumberSpelling(asInteger(column)),
    evidence: { ...weighChances(chances), rows: rows.length },
  };
}

export function serialConstraint(
  subject: FactSubject,
  key: ForeignKey,
  { order, start, step, spelling }: SerialSpec,
): Constraint {
  return computedColumn("serial", subject, (block) => {
    const { columns } = tableIn(block, subject.table);
    const [column, parentOf] = [asInteger(columns[subject.target]), key.parentsIn(block)];
    const numbers = quantitiesOf(column);
    const rows = sortRows(parentOf, quantitiesOf(columns[order]), numbers);
    const wanted = new Float64Array(numbers.length).fill(Number.NaN);
    for (const [i, row] of rows.entries()) {
      const isFirst = i === 0 || parentOf[row] !== parentOf[rows[i - 1]];
      wanted[row] = isFirst ? (start ?? (Math.round(numbers[row]) || 0)) : wanted[rows[i - 1]] + step;
    }
    const write = numberWriter(column.schema, spelling);
    return (row) => {
      if (Number.isNaN(wanted[row])) return undefined;
      return wanted[row] === numbers[row] ? cellAt(column, row) : write(wanted[row]);
    };
  });
}
