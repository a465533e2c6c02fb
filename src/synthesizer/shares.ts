/** Giving values exact shares of an output. */

import { firstAbove, indices, sum } from "../base/arrays.js";
import type { RelddpmError } from "../base/error.js";
import { invalidOption } from "../base/error.js";
import { MOST_PERMUTED, permutation } from "../base/permutation.js";
import type { RandomKey } from "../base/random.js";
import { quote } from "../base/text.js";
import { plainName } from "../expression/algebra.js";
import { sqlString } from "../table/duckdb.js";
import { findColumn } from "../table/table.js";
import { DRAWS_PER_ROW, type SamplingPlan } from "./block.js";

const TOLERANCE = 1e-9;
const MOST_CASES = 256;

const invalid = (message: string): RelddpmError => invalidOption(`--share ${message}`);

/** Splits at the last `=`. `form` is what a message asks for. */
export function parseShare(text: string, form: string): { subject: string; share: number } {
  const [, subject, amount, percent] = /^(.*)=\s*(\d+\.?\d*|\.\d+)\s*(%?)$/s.exec(text) ?? [];
  const share = Number(amount) / (percent ? 100 : 1);
  if (!(share <= 1)) throw invalid(`must be ${form} with a share from 0 to 1, as in 0.25, not ${quote(text)}`);
  return { subject, share };
}

/** The share that is left for all other values. */
export function restOf(shares: readonly number[], column: string): number {
  const rest = 1 - sum(shares);
  if (rest < -TOLERANCE) throw invalid(`gives the values of ${quote(column)} more than 1 in all; lower a share`);
  return rest < TOLERANCE ? 0 : rest;
}

/** Whole numbers in proportion to some weights that add up to `total`, by the largest remainders. */
export function apportion(weights: readonly number[], total: number): number[] {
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

/** Each row's combination. Every division is dealt exactly, in a random order of its own. */
export function allocateCases(divisions: readonly Division[], count: number, key: RandomKey): (row: number) => number {
  if (count > MOST_PERMUTED) throw invalid("cannot divide so many rows; ask for fewer");
  const dealers = divisions.map((division, i) => {
    const counts = apportion(
      division.map(({ share }) => share),
      count,
    );
    return {
      ends: counts.map((_, j) => sum(counts.slice(0, j + 1))),
      shuffle: permutation(Math.max(1, count), [...key, "shares", i]),
    };
  });
  return (row) =>
    dealers.reduceRight((which, { ends, shuffle }) => which * ends.length + firstAbove(ends, shuffle(row)), 0);
}

type Plan = Pick<SamplingPlan, "reveal" | "steering" | "accept" | "demand" | "drawsPerRow">;

/** One plan that follows each case's own. */
export function byCase(plans: readonly Plan[]): Plan {
  return {
    reveal: (which, known, row, random) => plans[which].reveal?.(0, known, row, random),
    steering: plans.flatMap(({ steering = [] }, own) =>
      steering.map((guide) => ({
        ...guide,
        describe: (which: number, condition: Float32Array) =>
          which === own ? guide.describe(0, condition) : undefined,
      })),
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
