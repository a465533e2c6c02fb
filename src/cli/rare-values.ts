import { counted, quote, quoteAll } from "../base/text.js";
import type { RareValues } from "../pii/rare.js";
import { present } from "./columns.js";

const MOST_LINES = 12;

const nameOf = ({ table, column }: RareValues): string => quote(table === undefined ? column : `${table}.${column}`);

function lineOf(rare: RareValues): string {
  const { categories, examples = [], extremes } = rare;
  const parts = present(
    !!categories && counted(categories, "category", "categories"),
    examples.length > 0 && `${examples.length < (categories ?? 0) ? "such as " : ""}${quoteAll(examples)}`,
    extremes && `the ${extremes.length > 1 ? "extremes" : "extreme"} ${quoteAll(extremes)}`,
  );
  return `  ${nameOf(rare)}: ${parts.join(", ")}`;
}

/** What a model holds of few people, and what `--hide-rare` has hidden. */
export function describeRareValues(all: readonly RareValues[] = []): string[] {
  const held = all.filter(({ categories, extremes }) => categories || extremes);
  const hidden = all.flatMap((rare) => (rare.hidden ? `${nameOf(rare)} (${rare.hidden.toLocaleString("en-US")})` : []));
  const more = (count: number): string => `and ${counted(count - MOST_LINES, "more column")}, which --json lists`;
  return present(
    hidden.length > 0 &&
      `Rare values are hidden in ${present(hidden.slice(0, MOST_LINES), hidden.length > MOST_LINES && more(hidden.length)).join(", ")}.`,
    held.length > 0 && "The model holds these values of fewer than 5 people (--hide-rare 5 removes them):",
    held.slice(0, MOST_LINES).map(lineOf),
    held.length > MOST_LINES && `  ${more(held.length)}`,
  );
}
