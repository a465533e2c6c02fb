/**
 * Evaluates comparisons, tests for null and their logic without DuckDB, with the same results. Most rules are no more than
 * that, and on a few rows a query takes a hundred times as long.
 */

import type { Term, View } from "./bind.js";
import type { Literal } from "./expression.js";

/** Numbers, and instants in microseconds, are exact. */
export type Comparable = number | string | boolean | null;

/** A column's value in each row. Undefined if a double cannot tell its values apart. */
export type ColumnReader = (position: number, view: View) => ((row: number) => Comparable) | undefined;

interface Compiled {
  readonly kind: "text" | "number" | "boolean" | "instant";
  /** Set for a constant, which is never null. */
  readonly isLiteral?: boolean;
  at(row: number): Comparable;
}

type Present = Exclude<Comparable, null>;

const TESTS: Readonly<Record<string, (a: Present, b: Present) => boolean>> = {
  "=": (a, b) => a === b,
  "<>": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
};
const KINDS = { text: "text", number: "number", boolean: "boolean", date: "instant", datetime: "instant" } as const;

/** A decimal of at most 15 digits, which a double tells from any other. */
export function shortDecimal(text: string): number | undefined {
  return /^[+-]?\d+(?:\.\d{0,9})?$/.test(text) && text.replace(/\D/g, "").length <= 15 ? Number(text) : undefined;
}

/** Undefined for an instant too far from 1970 to be counted in a double. */
export function microsecondsOf(milliseconds: number): number | undefined {
  const whole = Math.floor(milliseconds);
  const micros = 1000 * whole + Math.min(999, Math.round(1000 * (milliseconds - whole)));
  return Number.isSafeInteger(micros) ? micros : undefined;
}

function compileLiteral({ type, text }: Literal): Compiled | undefined {
  if (type === "null" || type === "time") return undefined;
  const value = { text, boolean: text === "true", number: shortDecimal(text), datetime: microsecondsOf(Number(text)) }[
    type
  ];
  return value === undefined ? undefined : { kind: KINDS[type], isLiteral: true, at: () => value };
}

/** SQL's OR if `decisive` is true, and its AND if that is false. */
function connect(decisive: boolean, tests: readonly Compiled["at"][]): Compiled["at"] {
  return (row) => {
    let result: boolean | null = !decisive;
    for (let i = 0; i < tests.length; i++) {
      const value = tests[i](row);
      if (value === decisive) return decisive;
      if (value === null) result = null;
    }
    return result;
  };
}

function compileCall(name: string, args: readonly Compiled[]): Compiled["at"] | undefined {
  const [first, second] = args;
  if (name === "is null" || name === "is not null") return (row) => (first.at(row) === null) === (name === "is null");
  if (args.some(({ kind }) => kind !== first.kind)) return undefined;
  if (name === "is" || name === "is not") return (row) => (first.at(row) === second.at(row)) === (name === "is");
  if (name === "in" && args.slice(1).every(({ isLiteral }) => isLiteral)) {
    const listed = new Set(args.slice(1).map(({ at }) => at(0)));
    return (row) => {
      const value = first.at(row);
      return value === null ? null : listed.has(value);
    };
  }
  if (name === "in")
    return connect(
      true,
      args.slice(1).map((each) => compileCall("=", [first, each]) as Compiled["at"]),
    );
  if (Object.hasOwn(TESTS, name)) {
    // DuckDB orders text by its bytes, and JavaScript by UTF-16 code units.
    if (first.kind === "text" && name !== "=" && name !== "<>") return undefined;
    const test = TESTS[name];
    return (row) => {
      const a = first.at(row);
      const b = second.at(row);
      return a === null || b === null ? null : test(a, b);
    };
  }
  if (first.kind !== "boolean") return undefined;
  if (name === "not") {
    return (row) => {
      const value = first.at(row);
      return value === null ? null : !value;
    };
  }
  return connect(
    name === "or",
    args.map(({ at }) => at),
  );
}

const CALLS = new Set([...Object.keys(TESTS), "is null", "is not null", "is", "is not", "in", "and", "or", "not"]);

function compileTerm(term: Term, read: ColumnReader): Compiled | undefined {
  if (term.kind === "literal") return compileLiteral(term);
  if (term.kind === "column") {
    const at = term.view === "time" ? undefined : read(term.position, term.view);
    return at && term.view !== "time" ? { kind: KINDS[term.view], at } : undefined;
  }
  const args = term.args.map((arg) => compileTerm(arg, read));
  const at = args.every((arg) => arg !== undefined) ? compileCall(term.name, args) : undefined;
  return at && { kind: "boolean", at };
}

const isComparison = (term: Term): boolean =>
  term.kind !== "call" || (CALLS.has(term.name) && term.args.every(isComparison));

/** A term's truth in each row, or undefined if it takes DuckDB. */
export function compileComparison(term: Term, read: ColumnReader): Compiled["at"] | undefined {
  return term.kind === "call" && isComparison(term) ? compileTerm(term, read)?.at : undefined;
}
