import { RelddpmError } from "../../base/error.js";
import { SEPARATORS, type Separator } from "../../table/dialect.js";
import { Scanner } from "./scanner.js";

const QUOTED_CELL = new RegExp(`(?<=^|[${SEPARATORS.join("")}]) ?(?:"[^"]*")+`, "g");

/** The line on which the bytes stop being a table with this separator. */
function reach(head: Uint8Array, separator: Separator): number {
  const scanner = new Scanner("", separator);
  try {
    scanner.push(head);
    return Number.MAX_SAFE_INTEGER;
  } catch (error) {
    if (!(error instanceof RelddpmError)) throw error;
    return scanner.line;
  }
}

/**
 * Of the separators in the header, the one under which most of a file's first bytes form a table, and then the one
 * that gives most columns. `usual` serves a header that has none.
 */
export function detectSeparator(head: Buffer, usual: Separator): Separator {
  const [header] = head
    .toString("latin1")
    .replace(/^[\r\n]+/, "")
    .replace(QUOTED_CELL, "")
    .split(/[\r\n]/, 1);
  const candidates = SEPARATORS.filter((separator) => header.includes(separator));
  if (candidates.length <= 1) return candidates[0] ?? usual;
  const [best] = candidates
    .map((separator) => ({ separator, reach: reach(head, separator), width: header.split(separator).length }))
    // A comma loses a tie, because it is the likeliest to stand inside names and numbers.
    .sort(
      (a, b) => b.reach - a.reach || b.width - a.width || Number(a.separator === ",") - Number(b.separator === ","),
    );
  return best.separator;
}
