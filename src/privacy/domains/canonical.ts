/**
 * A reader settles some things for a whole column, which one row can sway: the spaces that count as padding, the decimals
 * of times and, in JSON, workbooks and SQLite, the column's type. This undoes them, so that a cell depends on its row alone.
 */

import { type Cell, type Column, replaceCells } from "../../table/column.js";
import type { Dialect } from "../../table/dialect.js";
import { parseNumber, survivesAsDouble } from "../../table/spelling.js";

const hasInferredType = ({ origin }: Column): boolean => origin !== undefined && !origin.sqlType && !origin.parquet;

/**
 * What is public of a column. One whose type the reader inferred is treated like one of a text file, unless a vote found
 * JSON. The categories that its file lists are real values, so the declared `values` take their place.
 */
export function publicHeading(
  column: Column,
  values: readonly Cell[] = [],
  isJson = false,
): Pick<Column, "name" | "storage" | "origin"> {
  const { name, storage, origin } = column;
  if (!origin) return { name, storage };
  if (hasInferredType(column))
    return isJson ? { name, storage: "value", origin: { kind: "json" } } : { name, storage: "text" };
  const { kind, sqlType, parquet } = origin;
  const categories = origin.categories && values.filter((value) => typeof value === "string");
  return { name, storage, origin: { kind, sqlType, parquet, categories } };
}

function shortestTime(text: string): string {
  return text
    .replace(/(?<=\d\d:\d\d:\d\d)\.\d+/, (fraction) => fraction.replace(/\.?0+$/, ""))
    .replace(/(?<=^\d{4}-\d\d-\d\d) 00:00:00$/, "");
}

export function canonicalCells(column: Column): Pick<Column, "cells" | "codes"> {
  const { origin } = column;
  const isInferred = hasInferredType(column);
  return replaceCells(column, (cell): Cell => {
    if (typeof cell !== "string") return isInferred && cell !== null ? String(cell) : cell;
    const text = cell.trim();
    if (!origin) return text === "" && column.storage === "text" ? null : text;
    const isNumber =
      isInferred && origin.kind === "number" && survivesAsDouble(text) && !Number.isNaN(parseNumber(text));
    return isNumber ? String(Number(text)) : shortestTime(text);
  });
}

/** A dialect without what is read off the rows: the quotes and padding of cells, and an encoding that one byte may decide. */
export function publicDialect(dialect: Dialect | undefined): Dialect | undefined {
  if (!dialect) return undefined;
  const { separator, lineEnd, byteOrderMark, encoding, headerless, separatorLine, rowsKey, sheet, table } = dialect;
  const isMarked = encoding?.startsWith("utf-16");
  const types = { table, arrow: dialect.arrow, pandas: dialect.pandas };
  const optional = Object.entries({
    encoding: isMarked && encoding,
    headerless,
    separatorLine,
    rowsKey,
    sheet,
    ...types,
  });
  return { separator, lineEnd, byteOrderMark, ...Object.fromEntries(optional.filter(([, value]) => value)) };
}
