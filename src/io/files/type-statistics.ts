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

/** What `TypeStatistics` has counted, as plain data. */
export interface TypeCounts {
  readonly kinds: Set<Kind>;
  wholeDigits: number;
  longest: number;
  decimals: number;
  arePlain: boolean;
  fitDouble: boolean;
  hasNanoseconds: boolean;
}

/** Statistics of a column's values, from which follow the DuckDB types that hold them all unchanged. */
export class TypeStatistics {
  readonly counts: TypeCounts = {
    kinds: new Set(),
    wholeDigits: 1,
    longest: 0,
    decimals: 0,
    arePlain: true,
    fitDouble: true,
    hasNanoseconds: false,
  };

  get isEmpty(): boolean {
    return this.counts.kinds.size === 0;
  }

  /** The most digits before a point. */
  get wholeDigits(): number {
    return this.counts.wholeDigits;
  }

  /** The most characters in a value. */
  get longest(): number {
    return this.counts.longest;
  }

  add({ kind, text }: TypedValue): void {
    const { counts } = this;
    if (text.length > counts.longest) counts.longest = Math.max(counts.longest, [...text].length);
    counts.kinds.add(kind);
    if (kind !== "number") {
      if (kind.startsWith("time")) counts.hasNanoseconds ||= /\.\d{7}/.test(text);
      return;
    }
    const isPlain = /^-?\d+(?:\.\d+)?$/.test(text);
    counts.arePlain &&= isPlain;
    if (counts.fitDouble && !(isPlain && text.length <= DOUBLE_DIGITS)) {
      // Programs print doubles with up to 17 digits, and 18 only for decimals.
      const isPrintedDouble = /[.e]/i.test(text) && text.replace(/e.*|\D/gi, "").replace(/^0+/, "").length <= 17;
      counts.fitDouble = !isFiniteNumber(text) || isPrintedDouble || fitsDouble(text);
    }
    if (!isPlain) return;
    const point = text.indexOf(".");
    counts.wholeDigits = Math.max(counts.wholeDigits, (point < 0 ? text.length : point) - Number(text[0] === "-"));
    if (point >= 0) counts.decimals = Math.max(counts.decimals, text.length - point - 1);
  }

  /** Adds the values that another has counted. */
  merge(other: TypeCounts): void {
    const { counts } = this;
    for (const kind of other.kinds) counts.kinds.add(kind);
    for (const name of ["wholeDigits", "longest", "decimals"] as const)
      counts[name] = Math.max(counts[name], other[name]);
    counts.arePlain &&= other.arePlain;
    counts.fitDouble &&= other.fitDouble;
    counts.hasNanoseconds ||= other.hasNanoseconds;
  }

  /** The possible types, best first. Empty if only VARCHAR will do. */
  candidates(): string[] {
    const { kinds, wholeDigits, decimals, arePlain, fitDouble, hasNanoseconds } = this.counts;
    const [kind = "text"] = kinds;
    if (kinds.size > 1) return [];
    if (kind !== "number") return [(hasNanoseconds && PLAIN_TYPES[kind][1]) || PLAIN_TYPES[kind][0]];
    const isDecimal = arePlain && wholeDigits + decimals <= MOST_DIGITS;
    const decimal = isDecimal ? [`DECIMAL(${MOST_DIGITS},${decimals})`] : [];
    if (arePlain && decimals === 0) return ["BIGINT", "UBIGINT", ...decimal];
    return fitDouble ? ["DOUBLE"] : decimal;
  }
}
