import { sum } from "../base/arrays.js";
import type { Run } from "../base/run.js";
import type { Service } from "../base/workers.js";
import { addPredictions, type BinnedColumn, growTree, type Limits, type Tree } from "./tree.js";

interface Boosting extends Pick<Limits, "leaves" | "leafWeight"> {
  readonly rounds: number;
  readonly rate: number;
  /** Each row's weight. Default: 1. */
  readonly weights?: Float64Array;
  /** Whether a row takes part in a round. Default: all do. */
  takesPart?(row: number): boolean;
  /** Called with every row's log-odds after each round. Returning true stops the boosting. */
  isDone?(logOdds: Float64Array): boolean;
}

/**
 * Gradient boosting (Friedman, 2001) for two classes. The sum of the trees times `rate` is the log-likelihood ratio.
 */
export async function boostTrees(
  columns: readonly BinnedColumn[],
  classes: Uint8Array,
  settings: Boosting,
  run: Run,
): Promise<Tree[]> {
  const { rounds, rate, takesPart, isDone } = settings;
  const rows = classes.length;
  const [logOdds, values, weights] = [1, 2, 3].map(() => new Float64Array(rows));
  const rowWeights = settings.weights ?? new Float64Array(rows).fill(1);
  const share = sum(rowWeights.filter((_, row) => classes[row])) / sum(rowWeights);
  logOdds.fill(Math.log(share / (1 - share)));
  const targets = { outputs: 1, slots: new Uint32Array(rows), values, weights };
  const trees: Tree[] = [];
  while (trees.length < rounds) {
    for (let row = 0; row < rows; row++) {
      const chance = 1 / (1 + Math.exp(-logOdds[row]));
      const curvature = Math.max(chance * (1 - chance), 1e-6);
      weights[row] = takesPart?.(row) === false ? 0 : rowWeights[row] * curvature;
      values[row] = (classes[row] - chance) / curvature;
    }
    const tree = await growTree(columns, targets, settings, run);
    addPredictions(tree, columns, rate, logOdds);
    trees.push(tree);
    if (!tree.branch || isDone?.(logOdds)) break;
  }
  return trees;
}

type Examples = { readonly columns: readonly BinnedColumn[]; readonly classes: Uint8Array };

/** Runs here or on a worker. */
export function serveBoosting(settings: Omit<Boosting, "takesPart" | "isDone">, run: Run): Service<Examples, Tree[]> {
  return { call: ({ columns, classes }) => boostTrees(columns, classes, settings, run) };
}

export const BOOSTER = { module: import.meta.url, open: serveBoosting };
