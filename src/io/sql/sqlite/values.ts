/** Values on their way to and from the driver, which ends a text at its first NUL character. */
import type { JSValue } from "node-sqlite3-wasm";
import type { TypedValue } from "../../files/typed-value.js";
import type { RawValue } from "../engine.js";
import type { SqlType } from "../types.js";

/** Marks a text that is passed in hexadecimal. Texts that start with it are all passed so. */
const MARK = "\u0001";

/** The SQL that selects a column for `fromSelected`. */
export function selectWhole(column: string): string {
  return `CASE WHEN typeof(${column}) = 'text' AND (instr(${column}, char(0)) OR unicode(${column}) = 1)
    THEN char(1) || hex(${column}) ELSE ${column} END`;
}

export function fromSelected(raw: RawValue, encoding = "utf-8"): RawValue {
  if (typeof raw !== "string" || !raw.startsWith(MARK)) return raw;
  return new TextDecoder(encoding, { ignoreBOM: true }).decode(Buffer.from(raw.slice(1), "hex"));
}

/** A parameter of an INSERT for each value, and what is bound to them. A text with a NUL is bound as bytes. */
export function parametersFor(values: readonly JSValue[]): { sql: string; bound: JSValue[] } {
  const isCut = (value: JSValue): value is string => typeof value === "string" && value.includes("\0");
  return {
    sql: values.map((value) => (isCut(value) ? "CAST(? AS TEXT)" : "?")).join(),
    bound: values.map((value) => (isCut(value) ? Buffer.from(value) : value)),
  };
}

export function boundValue({ kind, text }: TypedValue, type: SqlType): JSValue {
  if (kind === "boolean") return text === "true";
  if (kind !== "number") return type.base === "bytes" ? Buffer.from(text, "hex") : text;
  if (!/^-?\d+$/.test(text)) return Number(text.replace(/inf$/i, "Infinity").replace(/infinity/i, "Infinity"));
  return BigInt.asIntN(64, BigInt(text)) === BigInt(text) ? BigInt(text) : text;
}
