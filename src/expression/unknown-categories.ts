import { nearestNames, quote } from "../base/text.js";
import type { Cell } from "../table/column.js";
import { isPlaceholder, nullTest } from "../table/spelling.js";
import { isMadeUp } from "../table/typed.js";
import { type Formula, type Heading, positionsIn, type Term } from "./bind.js";
import { nodesOf } from "./expression.js";

const EQUALITIES = ["=", "<>", "in", "is", "is not"];

/** Explains the first text that a term compares a column with, and that is none of the column's values. */
export function findUnknownCategory(
  term: Term,
  columns: readonly Heading[],
  valuesOf: (position: number) => readonly Cell[],
): string | undefined {
  for (const node of nodesOf(term)) {
    if (node.kind !== "call" || !EQUALITIES.includes(node.name)) continue;
    const subject = node.args.find((arg) => arg.kind === "column");
    if (subject?.view !== "text") continue;
    const values = valuesOf(subject.position).flatMap((cell) =>
      cell === null || isPlaceholder(cell) ? [] : [String(cell)],
    );
    const stranger = node.args.find(
      (arg) => arg.kind === "literal" && arg.type === "text" && !values.includes(arg.text),
    );
    if (stranger?.kind !== "literal") continue;
    return `${quote(columns[subject.position].name)} has no value ${quote(stranger.text)}, and ${nearestNames(stranger.text, values)}`;
  }
  return undefined;
}

/** The same for a rule, which may well compare made-up text with anything. */
export function doubtRule(
  { sql, term }: Formula,
  columns: readonly Heading[],
  valuesOf: (position: number) => readonly Cell[],
): string | undefined {
  const isModelled = ({ schema }: Heading): boolean => !isMadeUp(schema) && schema.type !== "ignore";
  const stranger = nodesOf(term)
    .filter((node) => positionsIn(node).every((position) => isModelled(columns[position])))
    .reduce<string | undefined>((found, node) => found ?? findUnknownCategory(node, columns, valuesOf), undefined);
  return stranger && `the rule ${quote(sql, 200)} names an unknown value: ${stranger}`;
}

/** Explains the first comparison with null, or with a column's spelling of null. No value meets one. */
export function findNullComparison(term: Term, columns: readonly Heading[]): string | undefined {
  for (const node of nodesOf(term)) {
    if (node.kind !== "call" || !["=", "<>", "in"].includes(node.name)) continue;
    const subject = node.args.find((arg) => arg.kind === "column");
    if (!subject) continue;
    const { name, schema } = columns[subject.position];
    const value = node.args.find(
      (arg) => arg.kind === "literal" && (arg.type === "null" || nullTest(schema)(arg.text)),
    );
    if (value?.kind !== "literal") continue;
    const spelt = value.type === "null" ? "null" : `${quote(value.text)}, which stands for null there`;
    return `compares ${quote(name)} with ${spelt}; write IS NULL or IS NOT NULL`;
  }
  return undefined;
}
