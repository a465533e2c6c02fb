import { nearestNames, quote } from "../../base/text.js";
import type { Cell } from "../column.js";
import { isPlaceholder } from "../spelling.js";
import type { Heading, Term } from "./bind.js";
import { nodesOf } from "./expression.js";

/** Explains the first text that a term compares a column with, and that is none of the column's values. */
export function findStranger(
  term: Term,
  columns: readonly Heading[],
  valuesOf: (position: number) => readonly Cell[],
): string | undefined {
  for (const node of nodesOf(term)) {
    if (node.kind !== "call" || !["=", "<>", "in", "is", "is not"].includes(node.name)) continue;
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
