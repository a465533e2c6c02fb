/** Converts cells to typed values, for formats that have types: JSON, Parquet, Excel and SQL. */

import type { Cell, Column } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { type DatePattern, type Moment, parseDatePattern, readMoment, writeMoment } from "../../table/date-pattern.js";
import { type FormatHints, formatHintsOf } from "../../table/inference/format-hints.js";
import { inferColumn } from "../../table/inference/infer.js";
import type { Kind } from "../../table/origin.js";
import { dateFormatOf, isNumeric, isTemporal, plainReader } from "../../table/quantity.js";
import { nullTest, parseBoolean, significantDigits } from "../../table/spelling.js";
import type { Table } from "../../table/table.js";

export interface TypedValue {
  readonly kind: Kind;
  /** A number as JSON spells it, or NaN or an infinity; a date or time as in `2024-01-31 10:00:00.123+01:00`. */
  readonly text: string;
}

const NUMBER = /^(?:\+|(-))?(?=\.?\d)(\d*)(?:\.(\d*))?(e[-+]?\d+)?$/i;
/** Most numbers are spelt as JSON does it already. */
const PLAIN_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/;
const NOT_FINITE = /^(?:nan|[-+]?inf(?:inity)?)$/i;
const ISO_DATE = parseDatePattern("YYYY-MM-DD") as DatePattern;
const ISO_TIME = parseDatePattern("HH:mm:ss") as DatePattern;

export const isFiniteNumber = (text: string): boolean => !NOT_FINITE.test(text);

/** Whether a finite number survives conversion to a double without losing digits. */
export function fitsDouble(text: string): boolean {
  const value = Number(text);
  return Number.isFinite(value) && (significantDigits(text) <= 15 || (/[.e]/i.test(text) && `${value}` === text));
}

function asNumber(cell: Cell): TypedValue | undefined {
  const text = String(cell).trim();
  if (PLAIN_NUMBER.test(text)) return { kind: "number", text };
  const [match, sign = "", whole, fraction, exponent = ""] = NUMBER.exec(text) ?? [];
  if (match === undefined) return NOT_FINITE.test(text) ? { kind: "number", text } : undefined;
  return {
    kind: "number",
    text: `${sign}${whole.replace(/^0+/, "") || "0"}${fraction ? `.${fraction}` : ""}${exponent}`,
  };
}

function asBoolean(cell: Cell): TypedValue | undefined {
  const value = parseBoolean(cell);
  return value === undefined ? undefined : { kind: "boolean", text: String(value) };
}

/** Undefined for a zone that is given by its name, and for a time of day with any zone. */
export function momentValue(moment: Moment | undefined, type: DatePattern["type"]): TypedValue | undefined {
  if (moment === undefined) return undefined;
  const date = writeMoment(moment, ISO_DATE);
  if (type === "date" && moment.time === 0) return { kind: "date", text: date };
  const fraction = `.${String(moment.time % 1e9).padStart(9, "0")}`.replace(/\.?(?:000)+$/, "");
  const time = writeMoment(moment, ISO_TIME) + fraction;
  if (type === "time") return moment.zone === "" ? { kind: "time", text: time } : undefined;
  if (moment.zone === "") return { kind: "timestamp", text: `${date} ${time}` };
  const [match, hours = "+00", minutes = "00"] = /^(?:Z|UTC|GMT)?(?:([-+]\d\d):?(\d\d)?)?$/i.exec(moment.zone) ?? [];
  return match ? { kind: "timestamptz", text: `${date} ${time}${hours}:${minutes}` } : undefined;
}

function asJson(cell: Cell): TypedValue | undefined {
  try {
    JSON.parse(String(cell));
    return { kind: "json", text: String(cell) };
  } catch {
    return undefined;
  }
}

/** Parses a cell as a value of the given kind. Undefined if it is not one. */
export function asKind(cell: Cell, kind: Kind): TypedValue | undefined {
  if (kind === "text") return { kind, text: String(cell) };
  if (kind === "number") return asNumber(cell);
  if (kind === "boolean") return asBoolean(cell);
  if (kind === "json") return asJson(cell);
  if (kind === "time") return momentValue(readMoment(cell, ISO_TIME), kind);
  return momentValue(readMoment(cell, ISO_DATE), kind === "date" ? kind : "datetime");
}

type Reader = (cell: Cell) => TypedValue | null | undefined;

function spellingReader(cells: readonly Cell[], schema: ColumnSchema): Reader {
  const { type } = schema;
  if (type === "boolean") return asBoolean;
  const pattern = isTemporal(type) ? parseDatePattern(dateFormatOf(schema)) : undefined;
  // These formats have no type for a year or a month alone.
  if (pattern?.type === "time" || pattern?.tokens.some(({ field }) => field === "date" || field === "ordinal")) {
    return (cell) => momentValue(readMoment(cell, pattern), pattern.type);
  }
  const isNull = nullTest(schema);
  const isCounter = type === "id" && cells.every((cell) => isNull(cell) || /^(?:0|[1-9]\d*)$/.test(String(cell)));
  if (!isNumeric(type) && !isCounter) return () => undefined;
  const plain = plainReader(schema);
  return (cell) => asNumber(plain(cell));
}

function readerOf(column: Column, hints: FormatHints | undefined): Reader {
  const { origin, storage, cells } = column;
  if (origin && origin.kind !== "mixed") return (cell) => asKind(cell, origin.kind as Kind);
  if (storage === "bigint") return asNumber;
  if (storage === "date") return (cell) => asKind(cell, "timestamptz");
  if (storage === "value") {
    const hasNumbers = cells.some((cell) => typeof cell === "number");
    return (cell) => {
      if (typeof cell === "boolean") return asBoolean(cell);
      return typeof cell === "number" || (hasNumbers && /^-?Infinity$/.test(`${cell}`)) ? asNumber(cell) : undefined;
    };
  }
  const schema = column.schema ?? inferColumn(column, hints).schema;
  const isNull = nullTest(schema);
  const read = spellingReader(cells, schema);
  return (cell) => (isNull(cell) ? null : read(cell));
}

/**
 * For each column, a function from a row to its formatted value. `spell` runs once per distinct cell. A column keeps its
 * source's type, and one from a text file takes that of its schema. A cell that does not fit is text.
 */
export function valueFormatters<Spelt extends string | null>(
  { columns, dialect }: Pick<Table, "columns" | "dialect">,
  spell: (value: TypedValue | null, position: number) => Spelt,
): ((row: number) => Spelt)[] {
  const hints = columns.every(({ schema }) => schema) ? undefined : formatHintsOf(columns, dialect);
  return columns.map((column, position) => {
    const read = readerOf(column, hints);
    const spelt = new Array<Spelt | undefined>(column.cells.length);
    return (row) => {
      const code = column.codes[row];
      if (spelt[code] === undefined) {
        const cell = column.cells[code];
        const value = cell === null ? null : read(cell);
        spelt[code] = spell(value === undefined ? { kind: "text", text: String(cell) } : value, position);
      }
      return spelt[code] as Spelt;
    };
  });
}
