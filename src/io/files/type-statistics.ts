import type { Kind } from "../../table/origin.js";
import { fitsDouble, isFiniteNumber, type TypedValue } from "./typed-value.js";

const MOST_DIGITS = 38;
/** A double holds every whole number of this many digits. */
export const DOUBLE_DIGITS = 15;
const PLAIN_TYPES: Readonly<Record<Exclude<Kind, "number">, readonly [micro: string, nano?: string]>> = {
  text: ["VARCHAR"],
  json: ["JSON"],
  boolean: ["BOOLEAN"],
  date: ["DATE"],
  time: ["TIME", "TIME_NS"],
  timestamp: ["TIMESTAMP", "TIMESTAMP_NS"],
  timestamptz: ["TIMESTAMPTZ", "TIMESTAMPTZ_NS"],
};

/** Statistics of a column's values, from which follow the DuckDB types that hold them all unchanged. */
export class TypeStatistics {
  readonly #kinds = new Set<Kind>();
  /** The most digits before a point, and the most characters in a value. */
  wholeDigits = 1;
  longest = 0;
  #decimals = 0;
  #arePlain = true;
  #fitDouble = true;
  #hasNanoseconds = false;

  get isEmpty(): boolean {
    return this.#kinds.size === 0;
  }

  add({ kind, text }: TypedValue): void {
    if (text.length > this.longest) this.longest = Math.max(this.longest, [...text].length);
    this.#kinds.add(kind);
    if (kind.startsWith("time")) this.#hasNanoseconds ||= /\.\d{7}/.test(text);
    if (kind !== "number") return;
    const [plain, whole = "", fraction = ""] = /^-?(\d+)(?:\.(\d+))?$/.exec(text) ?? [];
    this.#arePlain &&= plain !== undefined;
    // Programs print doubles with up to 17 digits, and 18 only for decimals.
    const isPrintedDouble = /[.e]/i.test(text) && text.replace(/e.*|\D/gi, "").replace(/^0+/, "").length <= 17;
    this.#fitDouble &&= !isFiniteNumber(text) || isPrintedDouble || fitsDouble(text);
    this.wholeDigits = Math.max(this.wholeDigits, whole.length);
    this.#decimals = Math.max(this.#decimals, fraction.length);
  }

  /** The possible types, best first. Empty if only VARCHAR will do. */
  candidates(): string[] {
    const [kind = "text"] = this.#kinds;
    if (this.#kinds.size > 1) return [];
    if (kind !== "number") return [(this.#hasNanoseconds && PLAIN_TYPES[kind][1]) || PLAIN_TYPES[kind][0]];
    const isDecimal = this.#arePlain && this.wholeDigits + this.#decimals <= MOST_DIGITS;
    const decimal = isDecimal ? [`DECIMAL(${MOST_DIGITS},${this.#decimals})`] : [];
    if (this.#arePlain && this.#decimals === 0) return ["BIGINT", "UBIGINT", ...decimal];
    return this.#fitDouble ? ["DOUBLE"] : decimal;
  }
}
