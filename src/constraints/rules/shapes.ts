/** Recognising the rules that can be met by computing, rather than by drawing again. */

import { conjunctsOf, isolate, measuresTime } from "../../expression/algebra.js";
import { type Formula, type Heading, positionsIn, type Term } from "../../expression/bind.js";
import { call, nodesOf } from "../../expression/expression.js";
import { ORDERINGS } from "../../expression/functions.js";
import { isQuantity, isTemporal } from "../../table/quantity.js";
import { presentCells, type TypedTable } from "../../table/typed.js";

const SECONDS_PER_YEAR = 365 * 86_400;
/** A tolerance up to this is for floating-point error, and one up to `ROUNDING` for each column is for their rounding. */
const TINY = 1e-4;
const ROUNDING = 0.5;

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

/** The sides of `a = b`, or of `abs(a - b) <= tolerance`, which is met by making them equal. */
function sidesOf(term: Term): [Term, Term] | undefined {
  if (term.kind !== "call") return undefined;
  const [first, second] = term.args;
  if (term.name === "=") return [first, second];
  const [difference] = term.name === "<=" && first.kind === "call" && first.name === "abs" ? first.args : [];
  if (difference?.kind !== "call" || difference.name !== "-" || second.kind !== "literal") return undefined;
  const [left, right] = difference.args;
  if (!right || second.type !== "number") return undefined;
  // Just over half a unit of a decimal place says that `a` is rounded to that place. Any other tolerance leaves room
  // that the rows may use, unless it is tiny or no more than the rounding of a sum's parts.
  const [tolerance, half] = [Number(second.text), /^0\.(0*)51$/.exec(second.text)];
  if (half) return [left, call("round", right, { ...second, text: String(half[1].length) })];
  const count = positionsIn(difference).length;
  return tolerance <= TINY || (count > 2 && tolerance <= ROUNDING * count) ? [left, right] : undefined;
}

/**
 * Of two times whose distance an equation gives, the one to move. Then the distance is learned, and not blurred by the
 * noise of both times. It is the later one, but for a distance in years, which is an age: there the birth date moves.
 */
function timeToMove(term: Term, columns: readonly Heading[]): number | undefined {
  const nodes = nodesOf(term);
  const calls = nodes.filter(measuresTime);
  const times = calls.flatMap(({ args }) => args.flatMap(positionsIn));
  if (times.length !== 2 || positionsIn(term).length !== 3 || !times.every((at) => isTemporal(columns[at].schema.type)))
    return undefined;
  const [start, end] = calls.length === 1 ? times : times.toReversed();
  const isAge = nodes.some(
    (node) => node.kind === "literal" && (/^years?$/i.test(node.text) || Number(node.text) >= SECONDS_PER_YEAR),
  );
  return isAge ? start : end;
}

/** The equations of a rule, each with its solutions, the best first. */
export function equationsIn(rule: Term, columns: readonly Heading[]): { positions: number[]; solutions: Solution[] }[] {
  return conjunctsOf(rule).flatMap((term) => {
    const sides = sidesOf(term);
    if (!sides) return [];
    const [positions, moved] = [positionsIn(term), timeToMove(term, columns)];
    const stands = (target: number): number => sides.findIndex((side) => isColumn(side, target));
    // A whole number seldom solves an equation, so it comes last.
    const order = (target: number): number =>
      target === moved ? -1 : stands(target) >= 0 ? stands(target) : columns[target].schema.type === "integer" ? 3 : 2;
    const solutions = positions
      .toReversed()
      .sort((a, b) => order(a) - order(b))
      .flatMap((target): Solution[] => {
        const { type } = columns[target].schema;
        const value = isolate(...sides, target);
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

/** The sets of columns of 0 and 1 that a rule gives a fixed sum, as the indicators of one category have. */
export function indicatorSets(rules: readonly Formula[], { columns }: TypedTable): number[][] {
  const isPart = (node: Term): boolean =>
    node.kind === "call"
      ? node.name === "+"
      : node.kind === "column" && presentCells(columns[node.position]).length === 2;
  return rules
    .flatMap(({ term }) => conjunctsOf(term))
    .flatMap((term) => {
      const [parts, total] = term.kind === "call" && term.name === "=" ? term.args : [];
      return total?.kind === "literal" && parts.kind === "call" && nodesOf(parts).every(isPart)
        ? [positionsIn(parts)]
        : [];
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
  const definitions = rules
    .flatMap((rule) => equationsIn(rule.term, columns))
    .map(({ solutions }) => solutions.find(({ isDefinition }) => isDefinition) ?? solutions[0]);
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
