/** How many rows each class needs. */

import { sum } from "../base/arrays.js";
import type { RelddpmError } from "../base/error.js";
import { invalidOption } from "../base/error.js";
import { counted, nearestNames, quote } from "../base/text.js";
import { type Classes, meaningOf } from "../schema/classes.js";
import type { TypedColumn } from "../table/typed.js";
import { apportion, parseShare, restOf } from "./shares.js";

const MOST_ROWS = 1e12;

const invalid = (message: string): RelddpmError => invalidOption(`--share ${message}`);

/** Each class's share, or undefined where none is named. */
function readShares(texts: readonly string[], label: TypedColumn, { cells }: Classes): (number | undefined)[] {
  const meaning = meaningOf(label.schema);
  const shares = cells.map((): number | undefined => undefined);
  for (const text of texts) {
    const { subject, share } = parseShare(text, "VALUE=SHARE");
    const find = (value: string): number => cells.findIndex((cell) => String(meaning(cell)) === String(meaning(value)));
    const which =
      find(subject) < 0 && subject.startsWith(`${label.name}=`)
        ? find(subject.slice(label.name.length + 1))
        : find(subject);
    if (which < 0)
      throw invalid(`names the unknown class ${quote(subject)}; ${nearestNames(subject, cells.map(String))}`);
    if (shares[which] !== undefined) throw invalid(`names the class ${quote(cells[which])} twice; leave one out`);
    if (share === 0) throw invalid(`gives ${quote(subject)} no rows, but real rows are never dropped; raise its share`);
    shares[which] = share;
  }
  return shares;
}

/**
 * Without shares, what each class lacks to be as large as the largest. With them, the fewest rows that meet them to the
 * nearest row. The classes that are not named keep their proportions.
 */
export function shortfalls(label: TypedColumn, classes: Classes, texts: readonly string[] = []): number[] {
  const counts = [...classes.counts];
  if (texts.length === 0) return counts.map((count) => counts.reduce((a, b) => Math.max(a, b)) - count);
  const shares = readShares(texts, label, classes);
  const named = shares.map((share) => share ?? 0);
  const rest = restOf(named, label.name);
  const others = counts.map((count, i) => (shares[i] === undefined ? count : 0));
  const restRows = sum(others) + classes.rowCount - sum(counts);
  if (rest === 0 && restRows > 0)
    throw invalid(`leaves no room for ${counted(restRows, "real row")} of another class or of none; lower a share`);
  if (rest > 0 && sum(others) === 0)
    throw invalid("names every class, but not the whole output; make the shares add up to 1, or leave a class out");

  const least = Math.max(
    ...counts.map((count, i) => (named[i] > 0 ? count / named[i] : 0)),
    rest > 0 ? restRows / rest : 0,
  );
  if (least > MOST_ROWS)
    throw invalid(`would take more than ${counted(MOST_ROWS, "row")}; choose a less extreme share`);
  for (let total = Math.max(classes.rowCount, Math.round(least)); ; total++) {
    const dealt = apportion([...named, rest], total);
    const spare = dealt[counts.length] - restRows;
    if (spare < 0 || counts.some((count, i) => named[i] > 0 && dealt[i] < count)) continue;
    const added = spare > 0 ? apportion(others, spare) : others.map(() => 0);
    return counts.map((count, i) => (named[i] > 0 ? dealt[i] - count : added[i]));
  }
}
