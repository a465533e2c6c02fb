/** Finds comparisons that are probably mistakes: with a category that does not exist, or with null. */
import { nearestNames, quote } from "../base/text.js";
import type { Cell } from "../table/column.js";
import { isPlaceholder, nullTest } from "../table/spelling.js";
import { isFaked } from "../table/typed.js";
import { type Formula, type Heading, positionsIn, type Term } from "./bind.js";
import { nodesOf } from "./expression.js";

type ValuesOf = (position: number) => readonly Cell[];

/** The comparisons by one of the `operators` within a term that involve a column, each with its literals. */
function comparisonsIn(term: Term, operators: readonly string[]) {
  return nodesOf(term).flatMap((node) => {
    const args = node.kind === "call" && operators.includes(node.name) ? node.args : [];
    const column = args.find((arg) => arg.kind === "column");
    return column ? [{ ...column, literals: args.filter((arg) => arg.kind === "literal") }] : [];
  });
}

/** Reports the first string literal that is not a category of the column it is compared with. */
export function findUnknownCategory(term: Term, columns: readonly Heading[], valuesOf: ValuesOf): string | undefined {
  for (const { position, view, literals } of comparisonsIn(term, ["=", "<>", "in", "is", "is not"])) {
    if (view !== "text") continue;
    const values = valuesOf(position).flatMap((cell) => (cell === null || isPlaceholder(cell) ? [] : [String(cell)]));
    const unknown = literals.find(({ type, text }) => type === "text" && !values.includes(text))?.text;
    if (unknown === undefined) continue;
    return `${quote(columns[position].name)} has no value ${quote(unknown)}, and ${nearestNames(unknown, values)}`;
  }
  return undefined;
}

/** The warning for a rule that names an unknown category. Columns with fake values may be compared with anything. */
export function findUnknownCategoryInRule({ sql, term }: Formula, columns: readonly Heading[], valuesOf: ValuesOf) {
  const isModelled = ({ schema }: Heading): boolean => !isFaked(schema) && schema.type !== "ignore";
  const unknown = nodesOf(term)
    .filter((node) => positionsIn(node).every((position) => isModelled(columns[position])))
    .reduce<string | undefined>((found, node) => found ?? findUnknownCategory(node, columns, valuesOf), undefined);
  return unknown && `the rule ${quote(sql, 200)} names an unknown value: ${unknown}`;
}

/** Reports the first comparison with null, or with one of the column's spellings of null. It can never be true. */
export function findNullComparison(term: Term, columns: readonly Heading[]): string | undefined {
  for (const { position, literals } of comparisonsIn(term, ["=", "<>", "in"])) {
    const { name, schema } = columns[position];
    const value = literals.find(({ type, text }) => type === "null" || nullTest(schema)(text));
    if (!value) continue;
    const spelt = value.type === "null" ? "null" : `${quote(value.text)}, which stands for null there`;
    return `compares ${quote(name)} with ${spelt}; write IS NULL or IS NOT NULL`;
  }
  return undefined;
}
