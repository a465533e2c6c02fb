/** Recognising the rules that can be met by computing, rather than by drawing again. */

import { conjunctsOf, isolate } from "../../expression/algebra.js";
import { type Formula, type Heading, positionsIn, type Term } from "../../expression/bind.js";
import { nodesOf } from "../../expression/expression.js";
import { ORDERINGS } from "../../expression/functions.js";
import { isQuantity } from "../../table/quantity.js";

/** The pairs of columns that a rule orders, the lower first. */
export function orderingsIn(rule: Term, columns: readonly Heading[]): [number, number][] {
  return conjunctsOf(rule).flatMap((term): [number, number][] => {
    if (term.kind !== "call" || !ORDERINGS.has(term.name)) return [];
    const [left, right] = term.args.map((side) => positionsIn(side));
    if (left.length !== 1 || right.length !== 1 || left[0] === right[0]) return [];
    if (![...left, ...right].every((position) => isQuantity(columns[position].schema.type))) return [];
    return [term.name.startsWith("<") ? [left[0], right[0]] : [right[0], left[0]]];
  });
}

function isColumn(term: Term, position: number): term is Term & { kind: "column" } {
  return term.kind === "column" && term.position === position;
}

/** One way to meet an equation: by giving a column the value of a term. */
export interface Solution {
  readonly target: number;
  readonly value: Term;
  /** Whether the column stands alone on one side. Otherwise the value must be one that the column can have. */
  readonly isDefinition: boolean;
}

/** The equations of a rule, each with its solutions, the best first. */
export function equationsIn(rule: Term, columns: readonly Heading[]): { positions: number[]; solutions: Solution[] }[] {
  return conjunctsOf(rule).flatMap((term) => {
    if (term.kind !== "call" || term.name !== "=") return [];
    const [left, right] = term.args;
    const positions = positionsIn(term);
    const stands = (target: number): number =>
      [left, right].findIndex((side) => side.kind === "column" && side.position === target);
    // A whole number seldom solves an equation, so it comes last.
    const order = (target: number): number =>
      stands(target) >= 0 ? stands(target) : columns[target].schema.type === "integer" ? 3 : 2;
    const solutions = positions
      .toReversed()
      .sort((a, b) => order(a) - order(b))
      .flatMap((target): Solution[] => {
        const { type } = columns[target].schema;
        const value = isolate(left, right, target);
        const isDefinition = stands(target) >= 0;
        // A day does not say what time a timestamp has.
        if (type === "datetime" && nodesOf(term).some((node) => isColumn(node, target) && node.view === "date"))
          return [];
        const isSettable = isQuantity(type) || (isDefinition && (type === "category" || type === "boolean"));
        return value && isSettable ? [{ target, value, isDefinition }] : [];
      });
    return positions.length > 1 && solutions.length > 0 ? [{ positions, solutions }] : [];
  });
}

/** The columns that some rules compute from others. */
export function computedColumns(rules: readonly Formula[], columns: readonly Heading[]): Set<number> {
  return new Set(rules.flatMap(({ term }) => equationsIn(term, columns)).map(({ solutions }) => solutions[0].target));
}

/** A term with each column that some rules define replaced by its definition, or undefined if it names no such column. */
export function expandDefinitions(
  term: Term,
  rules: readonly Formula[],
  columns: readonly Heading[],
): Term | undefined {
  const definitions = rules.flatMap((rule) => equationsIn(rule.term, columns)).map(({ solutions }) => solutions[0]);
  const expand = (node: Term, unused: readonly Solution[]): Term => {
    if (node.kind === "call") return { ...node, args: node.args.map((arg) => expand(arg, unused)) };
    const own = unused.find(
      ({ target, isDefinition }) => isDefinition && node.kind === "column" && target === node.position,
    );
    return own
      ? expand(
          own.value,
          unused.filter((other) => other !== own),
        )
      : node;
  };
  const isDefined = definitions.some(({ target, isDefinition }) => isDefinition && positionsIn(term).includes(target));
  return isDefined ? expand(term, definitions) : undefined;
}
