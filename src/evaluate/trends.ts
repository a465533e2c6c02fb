/** Compares the joint distribution of pairs of columns. */

import { mean, sum } from "../base/arrays.js";
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { binnerFor } from "../ml/binning.js";
import { correlate } from "../ml/correlations.js";
import type { Field, Frame } from "../ml/frame.js";
import type { BinnedColumn } from "../ml/tree.js";
import type { Figure, PairEvaluation, TableEvaluation } from "./evaluation.js";
import { type CheckResult, gradeErrors } from "./grading.js";
import { compareSides, MEAN_DEVIATION, totalVariation } from "./shapes.js";
import { isConstant, mapSides, type Sides } from "./sides.js";

const BANDS = 10;

/** The inner edges of equal-width bins over a number's range. */
function equalWidthEdges({ values }: Field): number[] {
  let [low, high] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return low < high ? Array.from({ length: BANDS - 1 }, (_, i) => low + (i + 1) * ((high - low) / BANDS)) : [];
}

function crossCounts(a: BinnedColumn, b: BinnedColumn): Uint32Array {
  const counts = new Uint32Array(a.count * b.count);
  for (let row = 0; row < a.bins.length; row++) counts[a.bins[row] * b.count + b.bins[row]]++;
  return counts;
}

/** Cramér's V of a table of counts with `width` columns. */
function cramersV(counts: Uint32Array, width: number): number {
  const down = new Float64Array(width);
  const across = new Float64Array(counts.length / width);
  counts.forEach((count, cell) => {
    down[cell % width] += count;
    across[Math.floor(cell / width)] += count;
  });
  const freedom = Math.min(...[down, across].map((totals) => sum(totals.map(Math.sign)))) - 1;
  let ratios = 0;
  counts.forEach((count, cell) => {
    if (count > 0) ratios += count ** 2 / (down[cell % width] * across[Math.floor(cell / width)]);
  });
  return freedom > 0 ? Math.sqrt(Math.max(0, ratios - 1) / freedom) : 0;
}

/** Compares the pairs of fields at the given positions. */
export async function comparePairs(
  frames: Sides<Frame>,
  pairs: readonly (readonly [number, number])[],
  run: Run,
): Promise<PairEvaluation[]> {
  const { fields } = frames.real;
  const binned = mapSides(frames, binnerFor(frames.real, equalWidthEdges));
  const correlations = {
    real: await correlate(frames.real, run),
    synthetic: await correlate(frames.synthetic, run),
    holdout: frames.holdout && (await correlate(frames.holdout, run)),
  };

  const ofNumbers = (a: number, b: number): Omit<PairEvaluation, "columns"> => {
    const found = mapSides(correlations, (between) => between(a, b));
    const { error, noise } = compareSides(found, (real, other) => ({
      error: 50 * Math.abs(other.value - real.value),
      noise: 50 * MEAN_DEVIATION * Math.hypot(real.standardError, other.standardError),
    }));
    const { real, synthetic } = mapSides(found, ({ value }) => value);
    return { trendError: error, noise, association: { measure: "correlation", real, synthetic } };
  };
  const ofBins = (a: number, b: number): Omit<PairEvaluation, "columns"> => {
    const counts = mapSides(binned, (columns) => crossCounts(columns[a], columns[b]));
    const { error, noise } = compareSides(counts, totalVariation);
    const [real, synthetic] = [counts.real, counts.synthetic].map((own) => cramersV(own, binned.real[b].count));
    return { trendError: error, noise, association: { measure: "cramersV", real, synthetic } };
  };

  const constants = fields.map((field, i) => isConstant(field, frames.synthetic.fields[i]));
  const compared: PairEvaluation[] = [];
  for (const [a, b] of pairs) {
    compared.push({
      columns: [fields[a].name, fields[b].name],
      ...(fields[a].kind === "number" && fields[b].kind === "number" ? ofNumbers : ofBins)(a, b),
      constant: constants[a] || constants[b] || undefined,
    });
    await run.pause();
  }
  return compared;
}

export function meanFigure(figures: readonly Figure[]): Figure | undefined {
  if (figures.length === 0) return undefined;
  const holdouts = figures.flatMap(({ holdout }) => holdout ?? []);
  return {
    synthetic: mean(figures.map(({ synthetic }) => synthetic)),
    holdout: holdouts.length > 0 ? mean(holdouts) : undefined,
  };
}

export function checkTrends(
  { pairs, trendError }: Pick<TableEvaluation, "pairs" | "trendError">,
  between: string,
): CheckResult | undefined {
  const errors = pairs.flatMap(({ columns: [a, b], trendError: error, noise, constant }) =>
    constant ? [] : { error, noise, place: `${quote(a)} with ${quote(b)}` },
  );
  return trendError && gradeErrors(errors, trendError, `Trends between ${between} differ`);
}
