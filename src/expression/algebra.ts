/** Algebra on expression trees: splitting conjunctions, solving equations and quoting column names. */
import { sqlName } from "../table/duckdb.js";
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

function mentions(term: Term, position: number): number {
  return nodesOf(term).filter((node) => node.kind === "column" && node.position === position).length;
}

const INVERSES: Readonly<Record<string, string>> = { "+": "-", "-": "+", "*": "/", "/": "*" };

/** Solves `left = right` for a column that occurs once, under nothing but `+ - * /` and `round`. */
export function isolate(left: Term, right: Term, position: number): Term | undefined {
  if (mentions(left, position) + mentions(right, position) !== 1) return undefined;
  let [side, other] = mentions(left, position) > 0 ? [left, right] : [right, left];
  while (side.kind === "call") {
    const { name, args } = side;
    const isFirst = mentions(args[0], position) > 0;
    if (name === "round" && isFirst) side = args[0];
    else if (!Object.hasOwn(INVERSES, name) || args.length !== 2) return undefined;
    else if (isFirst) [side, other] = [args[0], call(INVERSES[name], other, args[1])];
    else if (name === "+" || name === "*") [side, other] = [args[1], call(INVERSES[name], other, args[0])];
    else [side, other] = [args[1], call(name, args[0], other)];
  }
  return other;
}

/** SQL keywords, which need quotes as column names. */
const RESERVED = new Set(
  `all analyse analyze and anti any array as asc asof asymmetric at authorization between binary both by case cast check
  collate collation column concurrently constraint create cross default deferrable desc describe distinct do else end
  except false fetch for foreign freeze from full glob grant group having ilike in initially inner intersect interval into
  is isnull join lambda lateral leading left like limit natural not notnull null offset on only or order outer overlaps
  pivot pivot_longer pivot_wider placing positional primary qualify references returning right select semi show similar
  some summarize symmetric table tablesample then to trailing true union unique unpack unpivot using variadic verbose when
  where window with`.split(/\s+/),
);

/** A column's name as a person would write it in an expression. */
export function plainName(name: string): string {
  return /^[a-z_]\w*$/i.test(name) && !RESERVED.has(name.toLowerCase()) ? name : sqlName(name);
}
