/** How the cells of a column are ordered, as far as some of them show. */

import { spread } from "../../base/arrays.js";
import { RelddpmError } from "../../base/error.js";
import type { Measure } from "../../table/coded-batch.js";
import { buildCells, type Cell, type Column } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { inferColumn } from "../../table/inference/infer.js";
import { dateFormatOf, isNumeric, isQuantity, quantityReader } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";

const EXAMINED_CELLS = 1024;

function counterIn(cells: readonly Cell[]): Measure | undefined {
  const shape = /^(\D*)(\d+)(\D*)$/;
  const [, prefix, , suffix] = shape.exec(String(cells[0])) ?? [];
  const read = (cell: Cell): number => {
    const match = shape.exec(String(cell));
    return match && match[1] === prefix && match[3] === suffix ? Number(match[2]) : Number.NaN;
  };
  if (cells.length === 0 || cells.some((cell) => Number.isNaN(read(cell)))) return undefined;
  return { isQuantity: false, read, plain: suffix === "" ? [...prefix].length : undefined };
}

function plainFormOf(schema: ColumnSchema): Measure["plain"] {
  if (isNumeric(schema.type)) return schema.format === undefined ? 0 : undefined;
  return /^YYYY-MM-DD(?:$|[T ]HH:mm)/.test(dateFormatOf(schema)) ? "moment" : undefined;
}

/** Takes distinct cells. */
export function measureOf(
  { name, storage, origin, cells: all }: Omit<Column, "codes">,
  declared: Partial<ColumnSchema> = {},
): Measure | undefined {
  const some = spread(all, EXAMINED_CELLS);
  let schema: ColumnSchema;
  try {
    const column = { name, storage, origin, ...buildCells(some.length, (i) => some[i]) };
    ({ schema } = inferColumn(column, undefined, declared));
  } catch (error) {
    // A declaration that does not fit is reported when the types are settled.
    if (error instanceof RelddpmError) return undefined;
    throw error;
  }
  const isNull = nullTest(schema);
  if (!isQuantity(schema.type)) return counterIn(some.filter((cell) => !isNull(cell)));
  const hasNumberForNull = schema.nulls.some((spelling) => /\d/.test(spelling));
  return { isQuantity: true, read: quantityReader(schema), plain: hasNumberForNull ? undefined : plainFormOf(schema) };
}
