/** How single cells spell numbers, booleans and nulls. */
import type { Cell } from "./column.js";
import type { ColumnSchema } from "./column-schema.js";

const NUMBER = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?$/;

/** The finite number that a cell spells in plain notation, or NaN. A column's cells are read by `quantityReader`. */
export function parseNumber(cell: Cell): number {
  if (typeof cell === "number") return cell;
  if (typeof cell !== "string" || !NUMBER.test(cell.trim())) return Number.NaN;
  const value = Number(cell);
  return Number.isFinite(value) ? value : Number.NaN;
}

/** The digits of a number's spelling from its first to its last that is not zero. */
export function significantDigits(text: string): number {
  const digits = text.split(/e/i)[0].replace(/\D/g, "");
  const first = digits.search(/[1-9]/);
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return first < 0 ? 0 : end - first;
}

/** False for a number whose digits would change on the way through a double. */
export function survivesAsDouble(cell: Cell): boolean {
  const value = parseNumber(cell);
  if (typeof cell !== "string" || Number.isNaN(value)) return true;
  return /[.e]/i.test(cell) ? significantDigits(cell) <= 17 : Number.isSafeInteger(value);
}

/** Rounds off the error of binary arithmetic: 0.30000000000000004 gives 0.3. Undefined if over 12 digits remain. */
export function withoutFloatError(value: number): number | undefined {
  if (Math.abs(value) < 1e6 && Math.round(value * 1e6) / 1e6 === value) return value + 0;
  const rounded = Number(value.toPrecision(15));
  return Number.isFinite(rounded) && rounded === Number(rounded.toPrecision(12)) ? rounded : undefined;
}

/** The usual words for true and false, in any case. */
export const BOOLEAN_WORDS: readonly (readonly [string, string])[] = [
  ["true", "false"],
  ["t", "f"],
  ["yes", "no"],
  ["y", "n"],
  ["wahr", "falsch"],
  ["vrai", "faux"],
  ["verdadero", "falso"],
];
const BOOLEANS = new Map([...BOOLEAN_WORDS, ["1", "0"]].flatMap((pair) => pair.map((word, i) => [word, i === 0])));

export function parseBoolean(cell: Cell): boolean | undefined {
  return BOOLEANS.get(String(cell).trim().toLowerCase());
}

/** Tells whether a cell of a column stands for a missing value. */
export function nullTest(schema: Pick<ColumnSchema, "nulls">): (cell: Cell) => boolean {
  const spellings = new Set(schema.nulls);
  // A column has many cells and few spellings, and looking up a string takes its hash.
  const lengths = [...new Set(Array.from(spellings, ({ length }) => length))];
  return (cell) => {
    if (cell === null || lengths.length === 0) return cell === null;
    const text = String(cell);
    return lengths.includes(text.length) && spellings.has(text);
  };
}

/**
 * What the model sees in place of a value that will be faked. It starts with a Unicode noncharacter, and the title of a
 * name ("mr") may follow it. Model files hold this text, so it must not change.
 */
export const PLACEHOLDER = "\ufdd0made up";

export function isPlaceholder(cell: Cell): cell is string {
  return typeof cell === "string" && cell.startsWith(PLACEHOLDER);
}
