/**
 * Membership inference. Every record gets a score, and the attacker takes the people of the highest scores for members.
 * The threshold is the one that accuses a given share of the holdout, which is the rate of false positives.
 */

import { firstAbove, indices, mean } from "../../base/arrays.js";
import type { Run } from "../../base/run.js";
import { MISMATCH } from "../../ml/kd-tree.js";
import type { RowAtRisk } from "../evaluation.js";
import type { Arms } from "./risk.js";
import type { Sample, Target } from "./target.js";

const REFERENCE_NEIGHBOURS = 5;
/** Added to distances, so that the exact copy of an outlier scores higher than that of a common record. */
const SMOOTHING = MISMATCH / 10_000;
const ROWS_LISTED = 10;

/**
 * The ratio of the synthetic density to that of other real people at each record, as a logarithm. Both are estimated
 * from distances to neighbours.
 */
export async function densityRatios(target: Target, { rows }: Sample, run: Run): Promise<Float64Array> {
  const synthetic = await target.synthetic.search(rows, 1, run);
  const reference = await target.population.search(rows, REFERENCE_NEIGHBOURS, run, { groupOf: target.personOf });
  const farthest = target.points.width * MISMATCH;
  return synthetic.distances.map((distance, i) => {
    const usual = mean(reference.distances.subarray(i * REFERENCE_NEIGHBOURS, (i + 1) * REFERENCE_NEIGHBOURS));
    return Math.log((Math.min(usual, farthest) + SMOOTHING) / (distance + SMOOTHING));
  });
}

/** A point of the ROC curve. People who tie with the threshold are accused in the share that gives that rate exactly. */
export function truePositiveRate({ real, holdout }: Arms<Float64Array>, falsePositiveRate: number): number {
  const threshold = holdout.toSorted()[holdout.length - 1 - Math.floor(falsePositiveRate * holdout.length)];
  const [members, others] = [real, holdout].map((scores) => ({
    above: scores.filter((score) => score > threshold).length / scores.length,
    tied: scores.filter((score) => score === threshold).length / scores.length,
  }));
  return Math.min(1, members.above + (members.tied * (falsePositiveRate - others.above)) / others.tied);
}

/** The real records of the highest scores, one for each person. */
export function highestScoring({ personOf }: Target, { rows }: Sample, scores: Arms<Float64Array>): RowAtRisk[] {
  const control = Float64Array.from([...scores.holdout.map((score) => -score).sort(), Number.POSITIVE_INFINITY]);
  const listed = new Map<number, RowAtRisk>();
  for (const i of indices(rows.length).sort((a, b) => scores.real[b] - scores.real[a] || rows[a] - rows[b])) {
    if (listed.size === ROWS_LISTED) break;
    if (listed.has(personOf[rows[i]])) continue;
    const falsePositiveRate = firstAbove(control, -scores.real[i]) / scores.holdout.length;
    listed.set(personOf[rows[i]], { row: rows[i] + 1, falsePositiveRate });
  }
  return [...listed.values()];
}
