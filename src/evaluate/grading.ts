/** Grades metrics as pass, warn or fail. Only the part of an error that sampling noise cannot explain counts. */

import { sum } from "../base/arrays.js";
import type { Check, CheckName, Figure, Status, Topic } from "./evaluation.js";
import { samplingScale } from "./shapes.js";

export type Limit = readonly [warnAbove: number, failAbove: number];

export const LIMITS = {
  /** Points of shape or trend error: on average, and in the worst column or pair. */
  meanError: [2.5, 6],
  worstError: [7, 15],
  /** The distance of the AUC from 0.5, either way. */
  auc: [0.15, 0.3],
  /** Percentage points above the holdout's. */
  copies: [0.2, 1],
  nearCopies: [1, 5],
  dcrShare: [5, 10],
  /** Short text, where fake values match real ones by chance more often than holdout values do. */
  reusedText: [5, Number.POSITIVE_INFINITY],
  /** The lower end of the interval of an attack's risk. */
  risk: [0.05, 0.1],
  /** F1 or R² that is lost. */
  usefulness: [0.05, 0.15],
  orphans: [0, 1],
  queryError: [0.1, 0.25],
  /** The share of the incomplete database's error that is left. */
  errorLeft: [0.9, 1.1],
} satisfies Record<string, Limit>;

/** From best to worst. */
export const STATUSES: readonly Status[] = ["pass", "warn", "fail"];

export function worstOf(statuses: readonly Status[]): Status {
  return STATUSES.findLast((status) => statuses.includes(status)) ?? "pass";
}

export function grade(value: number, [warn, fail]: Limit): Status {
  return value > fail ? "fail" : value > warn ? "warn" : "pass";
}

export type CheckResult = Pick<Check, "status" | "message">;

export const inPercent = (value: number): string => `${value.toFixed(value < 10 ? 2 : 1)}%`;
export const asScore = (value: number): string => value.toFixed(3);

export function beside({ synthetic, holdout }: Figure, format: (value: number) => string): string {
  return format(synthetic) + (holdout === undefined ? "" : ` (holdout ${format(holdout)})`);
}

/** Grades how far a percentage exceeds the baseline `usual`. Less than three standard errors always passes. */
export function gradeShare(share: number, usual: number, [rows, usualRows]: readonly number[], limit: Limit): Status {
  const rate = Math.max(usual / 100, 1 / (usualRows + 1));
  const error = 100 * Math.sqrt(rate * (1 - rate)) * samplingScale(rows, usualRows);
  return share - usual > 3 * error ? grade(share - usual, limit) : "pass";
}

/** With fewer rows than this, a check can warn or fail but not pass. */
export const LEAST_JUDGED_ROWS = 10;

/** The error of one column or pair, its expected sampling noise, and what messages call it. */
export interface NoisyError {
  readonly error: Figure;
  readonly noise: number;
  readonly place: string;
}

/** How far an error exceeds both the holdout's error and `slack` times its sampling noise. */
export function excess({ error, noise }: Omit<NoisyError, "place">, slack = 4): number {
  return error.synthetic - Math.max(slack * noise, error.holdout ?? 0);
}

/** Grades the mean of some errors, and the worst one. The fewer are averaged, the more noise is allowed for. */
export function gradeErrors(errors: readonly NoisyError[], average: Figure, what: string): CheckResult | undefined {
  if (errors.length === 0) return undefined;
  // An error that is mostly noise, like that of a nearly empty column, gets almost no weight.
  const weights = errors.map(({ noise }) => 1 / Math.max(noise, LIMITS.meanError[0]) ** 2);
  const slack = 1 + (3 * Math.sqrt(sum(weights.map((weight) => weight ** 2)))) / sum(weights);
  const worst = errors.reduce((a, b) => (excess(b) > excess(a) ? b : a));
  const status = worstOf([
    grade(sum(errors.map((each, i) => weights[i] * excess(each, slack))) / sum(weights), LIMITS.meanError),
    grade(excess(worst), LIMITS.worstError),
  ]);
  const isNamed = status !== "pass" && worst.error.synthetic >= average.synthetic;
  const where = isNamed ? `, and by ${inPercent(worst.error.synthetic)} in ${worst.place}` : "";
  return { status, message: `${what} by ${beside(average, inPercent)} on average${where}.` };
}

export function asChecks(topic: Topic, results: Partial<Record<CheckName, CheckResult>>, subject?: string): Check[] {
  const present = Object.entries(results).filter(([, result]) => result);
  return present.map(([name, result]) => ({ name: name as CheckName, topic, subject, ...result }));
}
