/** The search for the facts that hold within each real row. Every fact is a SQL expression, as a declared rule is. */

import { RelddpmError } from "../../base/error.js";
import { Run } from "../../base/run.js";
import { quote } from "../../base/text.js";
import { presentCells, type TypedTable } from "../../table/typed.js";
import { type Evidence, isIgnored, NEAR_SHARE } from "../evidence.js";
import { findViolations, type Rule, readRules } from "../kinds/rule.js";
import { findBands } from "./search/bands.js";
import { findCodes } from "./search/codes.js";
import { findCombinations } from "./search/combinations.js";
import { findDateParts } from "./search/date-parts.js";
import { findOrderings } from "./search/orderings.js";
import { findProducts } from "./search/products.js";
import { asMeasure, type Candidate, type Finder, type Measure, namedColumns, Search } from "./search/search.js";
import { findSums } from "./search/sums.js";
import { findDistances } from "./search/times.js";

export interface SuggestedRule extends Evidence {
  sql: string;
  /** Whether it is kept by default: no real row breaks it, and its columns seem to measure the same thing. */
  kept: boolean;
  /** Present if a schema's `ignoreFacts` names it. */
  ignored?: true;
}

export interface SearchSettings {
  /** The positions of columns about which nothing is to be found, but for what a unique id spells out. */
  readonly hidden?: readonly number[];
  /** The facts that a schema switches off. */
  readonly ignoreFacts?: readonly string[];
  /** The pairs of columns that declared rules put in order, the lower first. */
  readonly orderings?: readonly (readonly [number, number])[];
}

/** Of each kind, so many facts are kept at most, and so many near or doubtful ones are listed. */
const MOST_KEPT = 100;
const MOST_LISTED = 12;
/** A near fact is listed if chance would break it so many times as often as the real rows do. */
const TELLING = 10;
const CHECKED_TOGETHER = 16;
const MILLISECONDS_BETWEEN_PAUSES = 50;

/** Runs a finder to its end, and lets the job be interrupted on the way. */
async function drain(finder: Finder, run: Run): Promise<Candidate[]> {
  const [kept, listed] = [[] as Candidate[], [] as Candidate[]];
  const seen = new Set<string>();
  let paused = performance.now();
  for (const candidate of finder) {
    if (candidate && !seen.has(candidate.spellings[0])) {
      seen.add(candidate.spellings[0]);
      (candidate.brokenBy || candidate.isDoubtful ? listed : kept).push(candidate);
    }
    if (performance.now() - paused < MILLISECONDS_BETWEEN_PAUSES) continue;
    await run.pause();
    paused = performance.now();
  }
  if (kept.length > MOST_KEPT) {
    const message = `only ${MOST_KEPT} of ${kept.length} facts like ${quote(kept[MOST_KEPT].spellings[0], 100)} are kept; declare others with --rule`;
    run.warn({ code: "too_many_facts", message });
  }
  const telling = listed.filter(
    ({ brokenBy, byChance, isDoubtful }) => !brokenBy || (!isDoubtful && byChance >= TELLING * brokenBy),
  );
  return [...kept.slice(0, MOST_KEPT), ...telling.sort((a, b) => b.byChance - a.byChance).slice(0, MOST_LISTED)];
}

/** The search works on doubles. What counts is that a fact holds as SQL reads it, in one of its spellings. */
async function confirm(
  candidates: readonly Candidate[],
  table: TypedTable,
): Promise<((Evidence & { sql: string }) | undefined)[]> {
  const read = (sql: string): Promise<Rule[]> =>
    readRules([{ sql }], table.columns).catch((error: unknown) => {
      if (error instanceof RelddpmError) return [];
      throw error;
    });
  const spelt: { candidate: Candidate; rule: Rule }[] = [];
  for (const candidate of candidates)
    for (const sql of candidate.spellings) for (const rule of await read(sql)) spelt.push({ candidate, rule });
  const violations = await findViolations(
    spelt.map(({ rule }) => rule),
    table,
  );
  return candidates.map((candidate) => {
    const { rows, byChance } = candidate;
    const [best] = spelt
      .flatMap((each, i) =>
        each.candidate === candidate ? { sql: each.rule.sql, brokenBy: violations[i].length } : [],
      )
      .sort((a, b) => a.brokenBy - b.brokenBy);
    if (!best || best.brokenBy > NEAR_SHARE * rows) return undefined;
    return {
      sql: best.sql,
      rows,
      byChance: Math.round(byChance),
      ...(best.brokenBy > 0 && { brokenBy: best.brokenBy }),
    };
  });
}

/** Formulas come first, then orderings, then combinations. */
export async function suggestRules(
  table: TypedTable,
  { hidden = [], ignoreFacts, orderings = [] }: SearchSettings = {},
  run = new Run(),
): Promise<SuggestedRule[]> {
  await run.pause();
  const search = new Search(table.rowCount);
  const subjects = namedColumns(table.columns, hidden);
  // A table's own key is faked as any id is, and may be a code too. A key to another table repeats its values.
  const ownKeys = namedColumns(table.columns, []).filter(
    ({ position, column }) =>
      hidden.includes(position) && column.schema.type === "id" && presentCells(column).length === table.rowCount,
  );
  const measures: Measure[] = [];
  for (const subject of subjects) {
    const measure = asMeasure(subject);
    if (measure) measures.push(measure);
    await run.pause();
  }
  const ofKinds = (...kinds: Measure["kind"][]): Measure[] => measures.filter(({ kind }) => kinds.includes(kind));
  const [numbers, times] = [ofKinds("number"), ofKinds("date", "datetime", "time")];
  // A finder that has no choice of the column that it computes comes before one that has.
  const finders = [
    findDateParts(search, times, subjects, numbers),
    findDistances(search, times, numbers),
    findProducts(search, numbers),
    findSums(search, ofKinds("number", "boolean")),
    findBands(search, subjects, numbers),
    findCodes(search, subjects, [...subjects, ...ownKeys]),
    findOrderings(search, times, orderings),
    findOrderings(search, numbers, orderings),
    findCombinations(search, subjects),
  ];
  const candidates: Candidate[] = [];
  for (const finder of finders) candidates.push(...(await drain(finder, run)));

  const rules: SuggestedRule[] = [];
  for (let first = 0; first < candidates.length; first += CHECKED_TOGETHER) {
    const some = candidates.slice(first, first + CHECKED_TOGETHER);
    for (const [i, fact] of (await confirm(some, table)).entries()) {
      if (!fact) continue;
      const ignored = isIgnored(fact.sql, ignoreFacts);
      rules.push({ ...fact, kept: !some[i].isDoubtful && !fact.brokenBy && !ignored, ...(ignored && { ignored }) });
    }
    await run.pause();
  }
  return rules;
}
