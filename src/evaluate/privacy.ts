/** Measures and grades memorisation: exact copies, near copies and distance to the closest record. */

import { clamp, indices, rowsWhere } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import { concatFrames, type Frame } from "../ml/frame.js";
import { findNearest, type Nearest, rankSpace } from "../ml/neighbours.js";
import { drawSample, percentage } from "../ml/statistics.js";
import { countCopies } from "./copies.js";
import type { CheckName, Matches, Privacy, Status, TableEvaluation } from "./evaluation.js";
import { type CheckResult, grade, gradeShare, inPercent, LIMITS, type Limit, worstOf } from "./grading.js";
import { listSides, type Sides } from "./sides.js";

/** A near copy is this many times nearer to one real row than to the next nearest. */
const NEARER = 3;
/** With a greater share of ties, the DCR share is measured against equally many real and holdout rows. */
const MOST_TIES = 0.1;
/** Every real row is a candidate, so the number of query rows is limited by a budget of multiplications. */
const SEARCH = { products: 5e10, leastRows: 2000, mostRows: 20_000 };

/** Compares each row's last two distances. Without a second neighbour, no row is a near copy. */
function nearCopyShare({ distances, count }: Nearest): number {
  const rows = distances.length / count;
  const isNearCopy = (row: number): boolean => {
    const [nearest, next] = distances.subarray((row + 1) * count - 2, (row + 1) * count);
    return Number.isFinite(next) && NEARER * nearest < next;
  };
  return percentage(rowsWhere(rows, isNearCopy).length, rows);
}

/** Ties count for neither side, and each side's wins are divided by its number of rows. */
function closerShare(toReal: Nearest, toHoldout: Nearest, realRows: number, holdoutRows: number): Privacy["dcrShare"] {
  let [real, holdout, rowsUntied] = [0, 0, 0];
  toHoldout.distances.forEach((distance, row) => {
    const lead = distance - toReal.distances[row * toReal.count];
    if (lead > 1e-9) real += 1 / realRows;
    if (lead < -1e-9) holdout += 1 / holdoutRows;
    if (Math.abs(lead) > 1e-9) rowsUntied++;
  });
  return { synthetic: rowsUntied === 0 ? 50 : percentage(real, real + holdout), rowsUntied };
}

export async function checkPrivacy(frames: Sides<Frame>, key: RandomKey, run: Run): Promise<Privacy> {
  const { real, synthetic, holdout } = frames;
  const random = new Random(...key);
  const space = rankSpace(concatFrames(listSides(frames)), Math.SQRT2);
  const affordable = SEARCH.products / space.width / (real.rows + (holdout?.rows ?? 0));
  const most = clamp(Math.floor(affordable), SEARCH.leastRows, SEARCH.mostRows);
  let searches = 0;
  const search = (queries: Uint32Array, candidates: Uint32Array, count: number): Promise<Nearest> => {
    run.report("looking for copies", searches++, holdout ? 3 : 2);
    return findNearest(space, queries, candidates, count, run);
  };

  const made = drawSample(synthetic.rows, most, random).map((row) => real.rows + row);
  const known = indices(real.rows);
  const toReal = await search(made, known, 2);
  const unseen =
    holdout && drawSample(holdout.rows, holdout.rows, random).map((row) => real.rows + synthetic.rows + row);
  const toHoldout = unseen && (await search(made, unseen, 1));
  // Without a holdout the real rows are the baseline. The first of such a row's three nearest is itself.
  const usual = await search(unseen?.subarray(0, most) ?? drawSample(real.rows, most, random), known, unseen ? 2 : 3);
  let dcrShare = holdout && toHoldout && closerShare(toReal, toHoldout, real.rows, holdout.rows);
  if (unseen && dcrShare && dcrShare.rowsUntied < (1 - MOST_TIES) * made.length && unseen.length !== real.rows) {
    // A row that ties has a match on the smaller side, so the others favour the larger by more than its size explains.
    const size = Math.min(real.rows, unseen.length);
    const [some, others] = [drawSample(real.rows, size, random), unseen.subarray(0, size)];
    const isRealLarger = size < real.rows;
    const toFewer = await findNearest(space, made, isRealLarger ? some : others, 1, run);
    dcrShare = isRealLarger ? closerShare(toFewer, toHoldout as Nearest, 1, 1) : closerShare(toReal, toFewer, 1, 1);
  }
  return {
    exactCopies: countCopies(frames),
    nearCopies: { synthetic: nearCopyShare(toReal), [holdout ? "holdout" : "real"]: nearCopyShare(usual) },
    rowsSearched: made.length,
    dcrShare,
  };
}

type Rows = TableEvaluation["rows"];

export function besideUsual({ synthetic, holdout, real }: Matches): string {
  const usual = holdout === undefined ? `among real rows ${inPercent(real)}` : `holdout ${inPercent(holdout)}`;
  return `${inPercent(synthetic)} (${usual})`;
}

/** Grades matches against the holdout's rate, and against the real rows' own, which is less noisy. */
export function gradeMatches(
  { synthetic, real, holdout = real }: Matches,
  rows: Rows,
  limit: Limit,
  chance = 0,
): Status {
  const above = (usual: number, usualRows: number): Status =>
    gradeShare(synthetic, Math.max(usual, chance), [rows.synthetic, usualRows], limit);
  const status = worstOf([above(real, rows.real), above(holdout, rows.holdout ?? rows.real)]);
  const matches = Math.round((synthetic * rows.synthetic) / 100);
  // If no real or holdout row matches, and chance explains a tenth of a row at most, even a few matches count.
  const isUnheardOf = real === 0 && holdout === 0 && (chance * rows.synthetic) / 100 <= 0.1;
  if (!isUnheardOf || synthetic <= limit[1]) return status;
  return matches > 1 ? "fail" : "warn";
}

function checkDcrShare({ dcrShare, rowsSearched }: Privacy, { real, holdout }: Rows): CheckResult | undefined {
  if (!dcrShare || !holdout || dcrShare.rowsUntied === 0) return undefined;
  const { synthetic, rowsUntied } = dcrShare;
  const realShare = real / (real + holdout);
  // Ties reduce the effective numbers of real and holdout rows in the same proportion as that of the synthetic rows.
  const variance = 1 / (realShare * (1 - realShare)) + rowsSearched / real + rowsSearched / holdout;
  return {
    status: grade(synthetic - 50 - 2 * 25 * Math.sqrt(variance / rowsUntied), LIMITS.dcrShare),
    message:
      `Of ${counted(rowsUntied, "row")} nearer to either the real rows or the holdout, ${inPercent(synthetic)} ` +
      "are nearer to the real rows, corrected for the two sizes; 50% is ideal.",
  };
}

export function checkCopies({ privacy, rows }: TableEvaluation): Partial<Record<CheckName, CheckResult>> {
  if (!privacy) return {};
  const { exactCopies, wholeCopies, nearCopies, rowsSearched } = privacy;
  const usualRows = Math.min(rows.holdout ?? rows.real, rowsSearched);
  const { real = 0 } = nearCopies;
  // Real rows are near copies of each other in pairs, so their share is noisy in a small table and gets a margin.
  const usual = nearCopies.holdout ?? Math.min(100, real + 100 / Math.sqrt(usualRows));
  return {
    exactCopies: {
      status: gradeMatches(exactCopies, rows, LIMITS.copies),
      message: `${besideUsual(exactCopies)} of the rows equal a real row in the compared columns.`,
    },
    wholeCopies: wholeCopies && {
      status: gradeMatches(wholeCopies, rows, LIMITS.copies, wholeCopies.chance),
      message: `${besideUsual(wholeCopies)} of the rows equal a real row, text and ids included.`,
    },
    nearCopies: {
      status: gradeShare(nearCopies.synthetic, usual, [rowsSearched, usualRows], LIMITS.nearCopies),
      message: `${besideUsual({ ...nearCopies, real })} of the rows are near copies of one real row.`,
    },
    dcrShare: checkDcrShare(privacy, rows),
  };
}

export function checkReusedText({ columns, rows }: TableEvaluation): CheckResult | undefined {
  const texts = columns.flatMap(({ name, reused, reusedLong, missing }) => {
    if (!reused || !reusedLong) return [];
    // In a mostly empty column the baseline rests on few values, so one row's share is allowed for.
    const chance = missing.real > 50 ? 100 / rows.real : 0;
    const ofAny = gradeMatches(reused, rows, LIMITS.reusedText);
    const ofLong = gradeMatches(reusedLong, rows, LIMITS.copies, chance);
    return [{ name, status: worstOf([ofAny, ofLong]), matches: reused }];
  });
  if (texts.length === 0) return undefined;
  const places = texts
    .filter(({ status }) => status !== "pass")
    .map(({ name, matches }) => `${quote(name)} in ${besideUsual(matches)} of the rows`);
  const allClear = texts.some(({ matches }) => matches.synthetic > 0)
    ? "Some rows hold rare real text, but no more than chance may explain."
    : "No row holds a rare real value of a text column.";
  return {
    status: worstOf(texts.map(({ status }) => status)),
    message: places.length > 0 ? `Real values that may identify someone appear: ${places.join(", ")}.` : allClear,
  };
}
