/** Algebra on expression trees: splitting conjunctions and solving equations. */
import type { Term } from "./bind.js";
import { call, nodesOf } from "./expression.js";
import { NUMERIC } from "./functions.js";

/** Splits a term at its top-level ANDs. */
export function conjunctsOf(term: Term): Term[] {
  return term.kind === "call" && term.name === "and" ? term.args.flatMap(conjunctsOf) : [term];
}

export function allOf(terms: readonly Term[]): Term {
  if (terms.length === 0) return { kind: "literal", type: "boolean", text: "true" };
  return terms.length === 1 ? terms[0] : call("and", ...terms);
}

/** Whether a term has only numeric columns, literals and functions. */
export function isArithmetic(term: Term): boolean {
  return nodesOf(term).every((node) =>
    node.kind === "call" ? NUMERIC.has(node.name) : (node.kind === "column" ? node.view : node.type) === "number",
  );
}

/** The columns of a term, but for those that are only tested for null. */
export function valuesIn(term: Term): number[] {
  if (term.kind === "column") return [term.position];
  if (term.kind === "literal" || (term.name.endsWith(" null") && term.args[0].kind === "column")) return [];
  return term.args.flatMap(valuesIn);
}

function mentions(term: Term, position: number): number {
  return nodesOf(term).filter((node) => node.kind === "column" && node.position === position).length;
}

const INVERSES: Readonly<Record<string, string>> = { "+": "-", "-": "+", "*": "/", "/": "*" };

const number = (value: number): Term => ({ kind: "literal", type: "number", text: String(value) });
const SPANS = new Set(["date_diff", "datediff", "date_sub", "datesub"]);
const SPAN_UNITS = new Set(["year", "month", "week", "day", "hour", "minute", "second"]);

/** Whether a term is a number of units between two times, or a time as a number of seconds. */
export function measuresTime(term: Term): term is Term & { kind: "call" } {
  return term.kind === "call" && (SPANS.has(term.name) || term.name === "epoch");
}

/** The value that argument `place` of a call needs for the call to give `wanted`, if the call has such an inverse. */
function invert(side: Term & { kind: "call" }, place: number, wanted: Term): Term | undefined {
  const { name, args } = side;
  const [own, other] = [args[place], args[1 - place]];
  if (Object.hasOwn(INVERSES, name) && args.length === 2)
    return place === 0 || name === "+" || name === "*"
      ? call(INVERSES[name], wanted, other)
      : call(name, other, wanted);
  // Many values give the same result here. The argument moves by what the result lacks, and so keeps its fraction.
  const lack = call("-", wanted, side);
  if (SPANS.has(name)) {
    const unit = args[0].kind === "literal" ? args[0].text.toLowerCase().replace(/s$/, "") : "";
    const shift = call(`to_${unit}s`, { ...call("cast", lack), type: "integer" });
    return SPAN_UNITS.has(unit) ? call(place === 1 ? "-" : "+", own, shift) : undefined;
  }
  if (place > 0) return undefined;
  if (name === "epoch") return call("+", own, call("to_seconds", lack));
  if (name === "floor" || name === "ceil" || name === "round")
    return name !== "round" || nodesOf(own).some(measuresTime) ? call("+", own, lack) : wanted;
  if (name === "^") return call("^", wanted, call("/", number(1), other));
  return name === "sqrt" ? call("*", wanted, wanted) : name === "nullif" ? wanted : undefined;
}

/**
 * Solves `left = right` for a column that occurs once, under nothing but arithmetic, rounding and distances in time.
 * The solution may name the column itself, and then stands for a move from its present value.
 */
export function isolate(left: Term, right: Term, position: number): Term | undefined {
  if (mentions(left, position) + mentions(right, position) !== 1) return undefined;
  let [side, other]: [Term, Term | undefined] = mentions(left, position) > 0 ? [left, right] : [right, left];
  while (other && side.kind === "call") {
    const place = side.args.findIndex((arg) => mentions(arg, position) > 0);
    [side, other] = [side.args[place], invert(side, place, other)];
  }
  return other;
}
