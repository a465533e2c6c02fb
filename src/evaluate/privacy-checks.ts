/** Grades the privacy metrics. */
import { counted, quote } from "../base/text.js";
import type { CheckName, Matches, Privacy, Status, TableEvaluation } from "./evaluation.js";
import { type CheckResult, grade, gradeShare, inPercent, LIMITS, type Limit, worstOf } from "./grading.js";

type Rows = TableEvaluation["rows"];

function besideUsual({ synthetic, holdout, real }: Matches): string {
  const usual = holdout === undefined ? `among real rows ${inPercent(real)}` : `holdout ${inPercent(holdout)}`;
  return `${inPercent(synthetic)} (${usual})`;
}

/** Grades matches against the holdout's rate, and against the real rows' own, which is less noisy. */
function gradeMatches({ synthetic, real, holdout = real }: Matches, rows: Rows, limit: Limit, chance = 0): Status {
  const above = (usual: number, usualRows: number): Status =>
    gradeShare(synthetic, Math.max(usual, chance), [rows.synthetic, usualRows], limit);
  const status = worstOf([above(real, rows.real), above(holdout, rows.holdout ?? rows.real)]);
  const matches = Math.round((synthetic * rows.synthetic) / 100);
  // If no real or holdout row matches, and chance explains a tenth of a row at most, even a small table's matches
  // count.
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
    const statuses = [
      gradeMatches(reused, rows, LIMITS.reusedText),
      gradeMatches(reusedLong, rows, LIMITS.copies, chance),
    ];
    return [{ name, status: worstOf(statuses), matches: reused }];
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
