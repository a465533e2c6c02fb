/** A number that counts a parent's children in the order of their times. It is computed. */

import { z } from "zod";
import { indices } from "../../base/arrays.js";
import { countShape, positionShape } from "../../base/validate.js";
import { cellAt } from "../../table/column.js";
import { presentCells, type TypedColumn } from "../../table/typed.js";
import type { Block, Constraint, FactEvidence, FactSubject } from "../constraint.js";
import { computedColumn, tableIn, weighChances } from "../constraint.js";
import { fitNumberSpelling, numberSpellingShape, numberWriter, quantitiesOf } from "../quantities.js";
import type { ForeignKey } from "./foreign-key.js";

const MOST_DIGITS = 15;
const CODE = new RegExp(`^(\\D+)(\\d{1,${MOST_DIGITS}})$`);
/** At least this share of the numbers come straight after the one before. */
const LEAST_CONSECUTIVE = 0.6;

export const serialShape = z.strictObject({
  /** The column of times. */
  order: positionShape,
  /** Absent if each parent has a first number of its own. */
  start: z.int().optional(),
  step: countShape,
  spelling: numberSpellingShape,
  /** The text before the digits, and their least number, as in `INV-007`. */
  code: z.strictObject({ prefix: z.string(), width: z.int().min(0).max(MOST_DIGITS) }).optional(),
  /** Whether real rows skip some numbers, so that only their order is a fact. Generated rows skip none. */
  hasGaps: z.literal(true).optional(),
});
export type SerialSpec = z.infer<typeof serialShape>;

/** The spelling that all of a column's cells share, if they are one prefix and then digits. */
function codeOf(column: TypedColumn): SerialSpec["code"] {
  const cells = column.schema.type === "integer" ? [] : presentCells(column).map(String);
  const prefix = CODE.exec(cells[0] ?? "")?.[1];
  if (prefix === undefined || !cells.every((cell) => CODE.exec(cell)?.[1] === prefix)) return undefined;
  const padded = cells.find((cell) => cell[prefix.length] === "0");
  return { prefix, width: padded ? padded.length - prefix.length : 0 };
}

/** A serial number may be typed as an id or a category. */
function asInteger(column: TypedColumn, code: SerialSpec["code"]): TypedColumn {
  if (column.schema.type === "integer") return column;
  const cells = code ? column.cells.map((cell) => CODE.exec(String(cell))?.[2] ?? cell) : column.cells;
  return { ...column, cells, schema: { type: "integer", nulls: column.schema.nulls } };
}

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

/** Whether numbers never fall as time goes on, whatever their parents. */
function followsTimeAlone(numbers: Float64Array, times: Float64Array): boolean {
  const rows = sortRows(new Int32Array(numbers.length), times, numbers);
  return rows.every((row, i) => i === 0 || numbers[row] >= numbers[rows[i - 1]]);
}

/** The first of some columns of `times` that a column counts by within each parent, if it is such a count. */
export function findSerial(
  column: TypedColumn,
  times: readonly TypedColumn[],
  parentOf: Int32Array,
): (Omit<SerialSpec, "order"> & { time: TypedColumn; evidence: FactEvidence }) | undefined {
  if (times.length === 0) return undefined;
  const code = codeOf(column);
  const integers = asInteger(column, code);
  const numbers = quantitiesOf(integers);
  // A number that never repeats is an id of the whole table.
  if (!numbers.every(Number.isSafeInteger) || new Set(numbers).size === numbers.length) return undefined;
  const rows = sortRows(parentOf, numbers);
  const later = indices(rows.length).filter((i) => i > 0 && parentOf[rows[i]] === parentOf[rows[i - 1]]);
  const rise = (values: Float64Array, i: number): number => values[rows[i]] - values[rows[i - 1]];
  const step = later.reduce((least, i) => Math.min(least, rise(numbers, i)), rise(numbers, later[0]));
  const consecutive = later.filter((i) => rise(numbers, i) === step).length;
  const hasGaps = consecutive < later.length;
  if (!(step > 0) || (hasGaps && (step > 1 || consecutive < LEAST_CONSECUTIVE * later.length))) return undefined;
  const time = times.find((each) => later.every((i) => rise(quantitiesOf(each), i) >= 0));
  if (!time) return undefined;
  const firsts = rows.filter((row, i) => parentOf[row] !== parentOf[rows[i - 1]]);
  const least = firsts.reduce((low, row) => Math.min(low, numbers[row]), Number.POSITIVE_INFINITY);
  const fromLeast = firsts.filter((row) => numbers[row] === least).length / firsts.length;
  // Two siblings with different times are in order by chance half the time.
  const chances = Float64Array.from(later, (i) => (rise(quantitiesOf(time), i) > 0 ? 0.5 : 1));
  const start = fromLeast >= (hasGaps ? LEAST_CONSECUTIVE : 1) ? least : undefined;
  // A number that skips values and has no common start is an age or the like. One that the time decides is a part of it.
  if (hasGaps && (start === undefined || followsTimeAlone(numbers, quantitiesOf(time)))) return undefined;
  return {
    time,
    start,
    step,
    spelling: fitNumberSpelling(integers),
    ...(code && { code }),
    ...(hasGaps && { hasGaps }),
    evidence: { ...weighChances(chances), rows: rows.length },
  };
}

export function serialConstraint(
  subject: FactSubject,
  key: ForeignKey,
  { order, start, step, spelling, code, hasGaps }: SerialSpec,
): Constraint {
  const read = (block: Block) => {
    const { columns } = tableIn(block, subject.table);
    const [column, parentOf] = [columns[subject.target], key.parentsIn(block)];
    const integers = asInteger(column, code);
    const numbers = quantitiesOf(integers);
    const rows = sortRows(parentOf, quantitiesOf(columns[order]), numbers);
    const isFirst = (i: number): boolean => i === 0 || parentOf[rows[i]] !== parentOf[rows[i - 1]];
    return { column, schema: integers.schema, numbers, rows, isFirst };
  };
  const constraint = computedColumn("serial", subject, (block) => {
    const { column, schema, numbers, rows, isFirst } = read(block);
    const wanted = new Float64Array(numbers.length).fill(Number.NaN);
    for (const [i, row] of rows.entries())
      wanted[row] = isFirst(i) ? (start ?? (Math.round(numbers[row]) || 0)) : wanted[rows[i - 1]] + step;
    const write = code
      ? (number: number) => code.prefix + String(number).padStart(code.width, "0")
      : numberWriter(schema, spelling);
    return (row) => {
      if (Number.isNaN(wanted[row])) return undefined;
      return wanted[row] === numbers[row] ? cellAt(column, row) : write(wanted[row]);
    };
  });
  const outOfOrder = async (block: Block): Promise<number[]> => {
    const { numbers, rows, isFirst } = read(block);
    return [...rows.filter((row, i) => !isFirst(i) && !(numbers[row] > numbers[rows[i - 1]])).sort()];
  };
  return hasGaps ? { ...constraint, violations: outOfOrder } : constraint;
}
