/** The `--share` option: exact shares of an output for some values, or for the classes of oversampling. */

import { cumulativeSums, firstAbove, indices, sum } from "../base/arrays.js";
import { invalidOption, type RelddpmError } from "../base/error.js";
import { MOST_PERMUTED, permutation } from "../base/permutation.js";
import type { RandomKey } from "../base/random.js";
import { counted, nearestNames, quote } from "../base/text.js";
import { type Classes, meaningOf } from "../schema/classes.js";
import { plainName, sqlString } from "../table/sql-quoting.js";
import { findColumn } from "../table/table.js";
import type { TypedColumn } from "../table/typed.js";
import { DRAWS_PER_ROW } from "./block.js";
import type { Steering } from "./row-sampler.js";
import type { WherePlan } from "./where.js";

const TOLERANCE = 1e-9;
const MOST_CASES = 256;
const MOST_ROWS = 1e12;

const invalid = (message: string): RelddpmError => invalidOption(`--share ${message}`);

/** Splits at the last `=`. `form` is the expected syntax, for the error message. */
function parseShare(text: string, form: string): { subject: string; share: number } {
  const [, subject, amount, percent] = /^(.*)=\s*(\d+\.?\d*|\.\d+)\s*(%?)$/s.exec(text) ?? [];
  const share = Number(amount) / (percent ? 100 : 1);
  if (!(share <= 1)) throw invalid(`must be ${form} with a share from 0 to 1, as in 0.25, not ${quote(text)}`);
  return { subject, share };
}

/** The share that is left for all other values. */
function restOf(shares: readonly number[], column: string): number {
  const rest = 1 - sum(shares);
  if (rest < -TOLERANCE) throw invalid(`gives the values of ${quote(column)} more than 1 in all; lower a share`);
  return rest < TOLERANCE ? 0 : rest;
}

/** Whole numbers in proportion to some weights that add up to `total`, by the largest remainders. */
function apportion(weights: readonly number[], total: number): number[] {
  const exact = weights.map((weight) => (weight / sum(weights)) * total);
  const counts = exact.map((amount) => Math.floor(amount + TOLERANCE));
  const byRemainder = indices(exact.length).sort((a, b) => exact[b] - counts[b] - (exact[a] - counts[a]) || a - b);
  for (const i of byRemainder.subarray(0, total - sum(counts))) counts[i]++;
  return counts;
}

/** The conditions between which one column's rows are divided. */
export type Division = readonly {
  readonly sql: string;
  readonly share: number;
  /** The column's name, if these are the rows that no share names. */
  readonly restOf?: string;
}[];

/** Takes texts of the form `COLUMN=VALUE=SHARE`. An empty value stands for null. */
export function divide(texts: readonly string[], names: readonly string[]): Division[] {
  const byColumn = new Map<string, Map<string, number>>();
  for (const text of texts) {
    const { subject, share } = parseShare(text, "COLUMN=VALUE=SHARE");
    if (!subject.includes("=")) throw invalid(`must be COLUMN=VALUE=SHARE, not ${quote(text)}; name the column too`);
    const [longest] = names.filter((name) => subject.startsWith(`${name}=`)).sort((a, b) => b.length - a.length);
    const name = names[findColumn(names, longest ?? subject.split("=")[0], "--share")];
    const [shares, value] = [byColumn.get(name) ?? new Map<string, number>(), subject.slice(name.length + 1)];
    if (shares.has(value)) throw invalid(`names ${quote(subject)} twice; leave one out`);
    byColumn.set(name, shares.set(value, share));
  }
  return [...byColumn].map(([name, shares]) => {
    const column = plainName(name);
    const values = [...shares.keys()].filter((value) => value !== "").map(sqlString);
    const other = values.length > 0 ? `${column} NOT IN (${values.join(", ")})` : `${column} IS NOT NULL`;
    return [
      ...[...shares].map(([value, share]) => ({
        sql: value === "" ? `${column} IS NULL` : `${column} = ${sqlString(value)}`,
        share,
      })),
      {
        sql: shares.has("") ? other : `(${column} IS NULL OR ${other})`,
        share: restOf([...shares.values()], name),
        restOf: name,
      },
    ].filter(({ share }) => share > 0);
  });
}

/** Refuses shares that leave rows to other values, where a column has none. `check` refuses an impossible condition. */
export async function refuseEmptyRests(
  divisions: readonly Division[],
  check: (sql: string) => Promise<unknown>,
): Promise<void> {
  for (const { sql, restOf: column } of divisions.flat()) {
    await check(sql).catch((error: RelddpmError) => {
      if (column === undefined || error.code !== "unsatisfiable") throw error;
      throw invalid(
        `names every value of ${quote(column)}, but not the whole output; make the shares add up to 1, or leave a value out`,
      );
    });
  }
}

/** Every combination of the divisions' conditions, with its expected share. The first division changes fastest. */
export function combine(divisions: readonly Division[]): Division {
  if (divisions.reduce((cases, { length }) => cases * length, 1) > MOST_CASES)
    throw invalid(`asks for more than ${MOST_CASES} combinations of values; name fewer`);
  return divisions.reduce((sofar, division) =>
    division.flatMap((own) =>
      sofar.map(({ sql, share }) => ({ sql: `${sql} AND ${own.sql}`, share: share * own.share })),
    ),
  );
}

/** Each row's combination. Every division gets its exact counts, in a random order of its own. */
export function allocateCases(divisions: readonly Division[], count: number, key: RandomKey): (row: number) => number {
  if (count > MOST_PERMUTED) throw invalid("cannot divide so many rows; ask for fewer");
  const allocations = divisions.map((division, i) => {
    const shares = division.map(({ share }) => share);
    const shuffle = permutation(Math.max(1, count), [...key, "shares", i]);
    return { ends: cumulativeSums(apportion(shares, count)), shuffle };
  });
  return (row) =>
    allocations.reduceRight((which, { ends, shuffle }) => which * ends.length + firstAbove(ends, shuffle(row)), 0);
}

/** One plan that applies `plans[which]` to the rows of each case. */
export function byCase(plans: readonly WherePlan["request"][]): WherePlan["request"] {
  return {
    reveal: (which, known, row, random) => plans[which].reveal?.(0, known, row, random),
    steering: plans.flatMap(({ steering = [] }, own) =>
      steering.map((guide) => {
        const describe: Steering["describe"] = (which, values) => which === own && guide.describe(0, values);
        return { ...guide, describe };
      }),
    ),
    async accept(candidates, random) {
      const accepted = new Uint8Array(candidates.cases.length);
      for (const which of new Set(candidates.cases)) {
        const own = await plans[which].accept?.(candidates, random);
        for (const [row, each] of candidates.cases.entries()) if (each === which) accepted[row] = own?.[row] ?? 1;
      }
      return accepted;
    },
    demand: (which) => plans[which].demand?.(0) ?? "",
    drawsPerRow: Math.max(...plans.map(({ drawsPerRow = DRAWS_PER_ROW }) => drawsPerRow)),
  };
}

/** Each class's share, or undefined where none is named. */
function readShares(texts: readonly string[], label: TypedColumn, { cells }: Classes): (number | undefined)[] {
  const meaning = meaningOf(label.schema);
  const shares = cells.map((): number | undefined => undefined);
  for (const text of texts) {
    const { subject, share } = parseShare(text, "VALUE=SHARE");
    const find = (value: string): number => cells.findIndex((cell) => String(meaning(cell)) === String(meaning(value)));
    const isPrefixed = find(subject) < 0 && subject.startsWith(`${label.name}=`);
    const which = find(isPrefixed ? subject.slice(label.name.length + 1) : subject);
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

  const needed = counts.map((count, i) => (named[i] > 0 ? count / named[i] : 0));
  const least = Math.max(...needed, rest > 0 ? restRows / rest : 0);
  if (least > MOST_ROWS)
    throw invalid(`would take more than ${counted(MOST_ROWS, "row")}; choose a less extreme share`);
  for (let total = Math.max(classes.rowCount, Math.round(least)); ; total++) {
    const allocated = apportion([...named, rest], total);
    const spare = allocated[counts.length] - restRows;
    if (spare < 0 || counts.some((count, i) => named[i] > 0 && allocated[i] < count)) continue;
    const added = spare > 0 ? apportion(others, spare) : others.map(() => 0);
    return counts.map((count, i) => (named[i] > 0 ? allocated[i] - count : added[i]));
  }
}
