/** Infers from some cells how to read a column as numbers, so that its extremes can be found in one pass. */

import { subsample } from "../../base/arrays.js";
import { RelddpmError } from "../../base/error.js";
import type { Ordering } from "../../table/coded-batch.js";
import { buildCells, type Cell, type Column } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { inferColumn } from "../../table/inference/infer.js";
import { dateFormatOf, isNumeric, isQuantity, quantityReader } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";

const EXAMINED_CELLS = 1024;

/** The ordering of ids such as "INV-0042", if all cells have the same prefix and suffix. */
function counterIn(cells: readonly Cell[]): Ordering | undefined {
  const shape = /^(\D*)(\d+)(\D*)$/;
  const [, prefix, , suffix] = shape.exec(String(cells[0])) ?? [];
  const read = (cell: Cell): number => {
    const match = shape.exec(String(cell));
    return match && match[1] === prefix && match[3] === suffix ? Number(match[2]) : Number.NaN;
  };
  if (cells.length === 0 || cells.some((cell) => Number.isNaN(read(cell)))) return undefined;
  return { isQuantity: false, read, plain: suffix === "" ? [...prefix].length : undefined };
}

function plainFormOf(schema: ColumnSchema): Ordering["plain"] {
  if (isNumeric(schema.type)) return schema.format === undefined ? 0 : undefined;
  return /^YYYY-MM-DD(?:$|[T ]HH:mm)/.test(dateFormatOf(schema)) ? "moment" : undefined;
}

/** Takes a column's distinct cells. Undefined if they are neither quantities nor numbered ids. */
export function orderingOf(
  { name, storage, origin, cells: all }: Omit<Column, "codes">,
  declared: Partial<ColumnSchema> = {},
): Ordering | undefined {
  const some = subsample(all, EXAMINED_CELLS);
  let schema: ColumnSchema;
  try {
    const column = { name, storage, origin, ...buildCells(some.length, (i) => some[i]) };
    ({ schema } = inferColumn(column, undefined, declared));
  } catch (error) {
    // A declaration that does not fit the cells is reported later, when the sample is profiled.
    if (error instanceof RelddpmError) return undefined;
    throw error;
  }
  const isNull = nullTest(schema);
  if (!isQuantity(schema.type)) return counterIn(some.filter((cell) => !isNull(cell)));
  const hasNumberForNull = schema.nulls.some((spelling) => /\d/.test(spelling));
  return { isQuantity: true, read: quantityReader(schema), plain: hasNumberForNull ? undefined : plainFormOf(schema) };
}
