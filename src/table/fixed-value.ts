/** A column that has one value in every generated row: a schema's `value`, or `--set`. */

import { invalidOption } from "../base/error.js";
import { counted, quote } from "../base/text.js";
import type { Cell } from "./column.js";
import type { ColumnSchema } from "./column-schema.js";
import { dateFormatOf, isNumeric, isQuantity, isTemporal, quantityReader } from "./quantity.js";
import { nullTest, parseBoolean, survivesAsDouble } from "./spelling.js";
import type { TypedColumn } from "./typed.js";

/** What a column is to its table, and what messages call it. */
export interface ColumnRole {
  readonly subject: string;
  readonly isKey: boolean;
  readonly isUnique: boolean;
}

function faultOf(schema: ColumnSchema, value: Cell, { isKey, isUnique }: ColumnRole): string | undefined {
  const { type, maxLength = Number.POSITIVE_INFINITY } = schema;
  if (isKey) return "it is a key, or orders a history; choose rows with --where or --given instead";
  if (nullTest(schema)(value)) return undefined;
  if (isUnique) return "no two rows may share a value of it; leave it to be generated";
  if ([...String(value)].length > maxLength) return `it takes at most ${counted(maxLength, "character")}; shorten it`;
  if (type === "boolean" && parseBoolean(value) === undefined) return "it holds booleans; write true or false";
  const quantity = isQuantity(type) ? quantityReader(schema)(value) : 0;
  if (!Number.isNaN(quantity) && (type !== "integer" || Number.isInteger(quantity))) return undefined;
  if (isTemporal(type)) return `it holds values of the form ${quote(dateFormatOf(schema))}; write it like that`;
  return `it holds ${type === "integer" ? "whole " : ""}numbers; give one`;
}

/** A column's schema with a fixed value. Refuses one that the column cannot have in every row. */
export function withFixedValue(schema: ColumnSchema, value: Cell | undefined, role: ColumnRole): ColumnSchema {
  if (value === undefined) return schema;
  const fault = faultOf(schema, value, role);
  if (fault)
    throw invalidOption(`${role.subject} cannot be set to ${value === null ? "null" : quote(value)}: ${fault}`);
  return { ...schema, value };
}

/** A column's fixed value as the column stores it. It takes the spelling of the one of `levels` that means the same. */
export function fixedCell(
  { schema, storage, origin }: Omit<TypedColumn, "cells" | "codes">,
  levels: () => readonly Cell[],
): Cell | undefined {
  const { type, value } = schema;
  if (value === undefined || value === null) return value;
  const read = isQuantity(type) ? quantityReader(schema) : type === "boolean" ? parseBoolean : String;
  const meaning = read(value);
  const same = levels().find((level) => level !== null && read(level) === meaning);
  if (same !== undefined) return same;
  if (storage !== "value") return String(value);
  const isNumber = isNumeric(type) && !schema.format && origin?.kind !== "text" && survivesAsDouble(value);
  return (type === "boolean" || isNumber) && meaning !== undefined && !Number.isNaN(meaning) ? meaning : value;
}
