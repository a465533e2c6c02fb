import { RelddpmError } from "../base/error.js";
import { counted, quote, quoteAll } from "../base/text.js";
import { type Cell, type Column, tally } from "./column.js";
import type { ColumnSchema, ColumnType } from "./schema.js";
import { nullTest, parseBoolean, parseNumber } from "./spelling.js";

/** Spellings that mean "missing" in any column. */
const ALWAYS_NULL = /^(?:|\?|n\/a|#n\/a|nan|<na>|\\n)$/i;
/** Spellings that mean "missing" among numbers, but may be a category of their own. */
const NULL_AMONG_NUMBERS = /^(?:na|null|none|nil|missing|unknown|-+|\.)$/i;
/** A column of many numbers may hold this many different words, such as "inf" or "trace", and stay a number. */
const MOST_WORDS = 3;
const MANY_NUMBERS = 20;

export interface Inference {
  schema: ColumnSchema;
  /** Why the column has this type, in words for people. */
  reason: string;
  /** Set if the type is a doubtful guess: what was assumed, and how to say otherwise. */
  doubt?: string;
}

const text = (cell: Cell): string => String(cell).trim();

/** The spellings of null that occur among the cells of a column of the given type. */
export function inferNulls(cells: readonly Cell[], type: ColumnType): string[] {
  // "NA" is Namibia or North America where the other values are two capitals as well.
  const others = cells.filter((cell) => cell !== null && text(cell) !== "NA" && !ALWAYS_NULL.test(text(cell)));
  const amongCodes = others.filter((cell) => /^[A-Z]{2}$/.test(text(cell))).length > others.length / 2;
  const isNull = (spelling: string): boolean =>
    ALWAYS_NULL.test(spelling) ||
    (type === "category"
      ? spelling === "NULL" || (spelling === "NA" && !amongCodes)
      : NULL_AMONG_NUMBERS.test(spelling));
  return cells.filter((cell): cell is string => typeof cell === "string" && isNull(cell.trim())).sort();
}

function inferType(cells: readonly Cell[]): { type: ColumnType; reason: string } {
  const nulls = new Set<Cell>([null, ...inferNulls(cells, "number")]);
  const present = cells.filter((cell) => !nulls.has(cell));
  if (present.length === 0) return { type: "category", reason: "no values" };
  if (present.every((cell) => /^(?:true|false)$/i.test(text(cell)))) {
    return { type: "boolean", reason: "true or false" };
  }
  const numbers = present.filter((cell) => !Number.isNaN(parseNumber(cell)));
  const words = present.filter((cell) => Number.isNaN(parseNumber(cell)));
  if (words.length > (numbers.length >= MANY_NUMBERS ? MOST_WORDS : 0)) {
    return { type: "category", reason: counted(present.length, "different value") };
  }
  const code = numbers.find((cell) => /^0\d/.test(text(cell)));
  if (code !== undefined) return { type: "category", reason: `codes with leading zeros, such as ${quote(code)}` };
  const whole = numbers.every((cell) => Number.isInteger(parseNumber(cell)));
  const beside = words.length > 0 ? `, beside ${quoteAll(words)}` : "";
  return { type: whole ? "integer" : "number", reason: `${whole ? "whole numbers" : "numbers"}${beside}` };
}

/** Works out a column's type and its spellings of null from its cells. */
export function inferColumn(column: Column): Inference {
  const cells = [...tally(column).keys()];
  const { type, reason } = inferType(cells);
  return { schema: { type, nulls: inferNulls(cells, type) }, reason };
}

const ACCEPTS: Partial<Record<ColumnType, (cell: string | number | boolean) => boolean>> = {
  number: (cell) => !Number.isNaN(parseNumber(cell)),
  integer: (cell) => Number.isInteger(parseNumber(cell)),
  boolean: (cell) => parseBoolean(cell) !== undefined,
};

/** A column's type by its values, within what a schema declares. `owner` names its table in messages. */
export function inferValues(column: Column, declared: Partial<ColumnSchema>, owner: string): Inference {
  const hidden = nullTest({ nulls: declared.nulls ?? [] });
  const inferred = inferColumn({ ...column, cells: column.cells.map((cell) => (hidden(cell) ? null : cell)) });
  const type = declared.type ?? inferred.schema.type;
  const schema = { type, nulls: declared.nulls ?? inferNulls([...tally(column).keys()], type) };
  if (type === inferred.schema.type) return { schema, reason: inferred.reason };
  if (type === "number" && inferred.schema.type === "integer") return { schema, reason: "declared in the schema" };

  const isNull = nullTest(schema);
  const misfits = column.cells.map((cell) => cell !== null && !isNull(cell) && ACCEPTS[type]?.(cell) === false);
  const row = column.codes.findIndex((code) => misfits[code]);
  if (row >= 0) {
    throw new RelddpmError(
      "invalid_schema",
      `column ${quote(column.name)}${owner} is declared as ${type}, but row ${row + 1} holds ` +
        `${quote(column.cells[column.codes[row]])}; declare another type, list the value under "nulls" or clean it`,
    );
  }
  return { schema, reason: "declared in the schema" };
}
