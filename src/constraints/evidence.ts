/** When something that holds in the real rows counts as a fact, and how a schema switches one off. */

import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";

/** What the real rows say about a candidate fact. */
export interface Evidence {
  /** The rows that could have broken it: those with a value in each of its columns. */
  rows: number;
  /** How many of them would break it if its columns were independent. */
  byChance: number;
  /** Present for a near fact: the real rows that break it. */
  brokenBy?: number;
}

/** The accepted probability that one search finds anything in independent columns. */
const SIGNIFICANCE = 1e-4;
/** A near fact is broken by at most this share of its rows. */
export const NEAR_SHARE = 0.01;

/**
 * The violations that chance must be expected to cause, for their absence to be significant after a Bonferroni
 * correction for all `candidates` that a search tried. If `n` are expected, the probability of none is below e^-n.
 */
export function leastEvidence(candidates: number): number {
  return Math.log(Math.max(1, candidates) / SIGNIFICANCE);
}

/** Whether so few rows break one of some `candidates` that chance is ruled out, by Chernoff's bound. */
export function isSignificant({ byChance, brokenBy = 0 }: Omit<Evidence, "rows">, candidates: number): boolean {
  const surprise = byChance - brokenBy + (brokenBy > 0 ? brokenBy * Math.log(brokenBy / byChance) : 0);
  return brokenBy < byChance && surprise >= leastEvidence(candidates);
}

/** Whether a table's `ignoreFacts` names a fact. Spaces and the case of letters outside single quotes do not count. */
export function isIgnored(text: string, ignoreFacts: readonly string[] = []): boolean {
  const plain = (sql: string): string =>
    sql.replace(/'[^']*'|[^']+/g, (part) => (part[0] === "'" ? part : part.replace(/[\s"]/g, "").toLowerCase()));
  return ignoreFacts.some((other) => plain(other) === plain(text));
}

/** Warns of each entry of a table's `ignoreFacts` that names none of the facts found, and so has no effect. */
export function warnOfUnknownFacts(
  table: string,
  found: readonly string[],
  ignoreFacts: readonly string[],
  run: Run,
): void {
  for (const text of ignoreFacts.filter((each) => !isIgnored(each, found))) {
    const message = `the schema's ignoreFacts names ${quote(text, 200)}, which is no fact of table ${quote(table)}; copy the text from "relddpm inspect"`;
    run.warn({ code: "unknown_fact", message, table });
  }
}
