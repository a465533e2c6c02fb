/** How well pairs of columns keep their joint distribution. */
import { mean, sum } from "../base/arrays.js";
import type { Run } from "../base/run.js";
import { correlate } from "./correlations.js";
import type { Figure, PairEvaluation } from "./evaluation.js";
import {
  type Bins,
  type Field,
  type Frame,
  intervalBins,
  isConstant,
  levelBins,
  mapSides,
  type Sides,
} from "./frame.js";
import { MEAN_DEVIATION, totalVariation } from "./shapes.js";

const BANDS = 10;

/** The inner edges of equal bands over a number's range. */
function equalBands({ values }: Field): number[] {
  let [low, high] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return low < high ? Array.from({ length: BANDS - 1 }, (_, i) => low + (i + 1) * ((high - low) / BANDS)) : [];
}

function crossCounts(a: Bins, b: Bins): Uint32Array {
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
  const edges = fields.map((field) => (field.kind === "number" ? equalBands(field) : undefined));
  const binned = mapSides(frames, (frame) =>
    frame.fields.map((field, i) => (edges[i] ? intervalBins(field, edges[i]) : levelBins(field))),
  );
  const correlations = {
    real: await correlate(frames.real, run),
    synthetic: await correlate(frames.synthetic, run),
    holdout: frames.holdout && (await correlate(frames.holdout, run)),
  };

  const ofNumbers = (a: number, b: number): Omit<PairEvaluation, "columns"> => {
    const { real, synthetic, holdout } = mapSides(correlations, (between) => between(a, b));
    const gap = (value: number): number => 50 * Math.abs(value - real.value);
    return {
      trendError: { synthetic: gap(synthetic.value), holdout: holdout && gap(holdout.value) },
      noise: 50 * MEAN_DEVIATION * Math.hypot(real.standardError, synthetic.standardError),
      association: { measure: "correlation", real: real.value, synthetic: synthetic.value },
    };
  };
  const ofBins = (a: number, b: number): Omit<PairEvaluation, "columns"> => {
    const { real, synthetic, holdout } = mapSides(binned, (columns) => crossCounts(columns[a], columns[b]));
    const { error, noise } = totalVariation(real, synthetic);
    const width = binned.real[b].count;
    return {
      trendError: { synthetic: error, holdout: holdout && totalVariation(real, holdout).error },
      noise,
      association: { measure: "cramersV", real: cramersV(real, width), synthetic: cramersV(synthetic, width) },
    };
  };

  const constants = fields.map((field, i) => isConstant(field, frames.synthetic.fields[i]));
  const compared: PairEvaluation[] = [];
  for (const [a, b] of pairs) {
    compared.push({
      columns: [fields[a].name, fields[b].name],
      ...(edges[a] && edges[b] ? ofNumbers : ofBins)(a, b),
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
