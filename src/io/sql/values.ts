/** Converts values to the types that an engine enforces. A fake value may not be a valid UUID, address or JSON. */
import { createHash } from "node:crypto";
import { isIP } from "node:net";
import { asKind, type TypedValue } from "../files/typed-value.js";
import { isInteger, type SqlType } from "./types.js";

/** Bytes as text, as they are read from Parquet: `\x00\xFF`. */
export function spellBytes(hex: string): string {
  return hex.toUpperCase().replace(/../g, "\\x$&");
}

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/** Converts any text to hexadecimal bytes. A fake value in the pattern of `spellBytes` keeps its length. */
function hexOf(text: string): string {
  if (/^\\x(?:[\da-f]{2})*$/i.test(text)) return text.slice(2);
  return text.replace(/\\x([\da-f]{2})|\\([^\\]{3})|[^\\]+|\\/gi, (whole, hex?: string, other?: string) =>
    other ? digest(other).toString("hex", 0, 1) : (hex ?? Buffer.from(whole).toString("hex")),
  );
}

/** Replaces text that is invalid for the type. Equal texts get equal substitutes, so keys still match. */
function substitute(text: string, { base }: SqlType): string {
  if (base === "uuid" && !/^\{?[\da-f]{8}(?:-?[\da-f]{4}){3}-?[\da-f]{12}\}?$/i.test(text)) {
    return digest(text)
      .toString("hex", 0, 15)
      .replace(/(.{8})(.{4})(.{3})(.{3})/, "$1-$2-4$3-8$4-");
  }
  if (base === "address" && !isIP(text.replace(/\/(?:[12]?\d|3[0-2])$|(?<=:.*)\/(?:1[01]\d|12[0-8]|\d\d)$/, ""))) {
    return `10.${digest(text).subarray(0, 3).join(".")}`;
  }
  return base === "json" && !asKind(text, "json") ? JSON.stringify(text) : text;
}

const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/gs;

/** Rewrites the strings of a JSON list and the text between them, without parsing its numbers. */
export function respellList(json: string, string: (text: string) => string, rest = (text: string) => text): string {
  const strings = json.match(JSON_STRING) ?? [];
  return json
    .split(JSON_STRING)
    .map((between, i) => rest(between) + (i < strings.length ? string(JSON.parse(strings[i])) : ""))
    .join("");
}

export const isJsonList = (text: string): boolean => text.startsWith("[") && asKind(text, "json") !== undefined;

/** Converts a value for a column type. With `substitutes`, a value that the type would refuse gets a substitute. */
export function fitValue(value: TypedValue | null, type: SqlType, substitutes: boolean): TypedValue | null {
  if (value === null) return null;
  const { kind, text } = value;
  if (type.list) {
    // A list may also be in its engine's own spelling.
    if (!substitutes || text.startsWith("{")) return value;
    if (!isJsonList(text)) return { kind, text: "[]" };
    if (type.base === "json") return value;
    return { kind, text: respellList(text, (item) => JSON.stringify(substitute(item, type))) };
  }
  if (type.base === "bytes") return kind === "number" ? value : { kind, text: hexOf(text) };
  if (isInteger(type) && kind === "boolean") return { kind: "number", text: text === "true" ? "1" : "0" };
  if (isInteger(type) && kind === "number") return { kind, text: text.replace(/\.0+$/, "") };
  return substitutes && kind !== "json" ? { kind, text: substitute(text, type) } : value;
}
