/**
 * Histogram-based regression trees, fitted by weighted least squares. With one output per class that is the Gini
 * criterion, and with gradients weighted by their Hessians it is a Newton step of boosting.
 */
import { rowsWhere } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";

/** A column as bin numbers below `count`, one byte per row. */
export interface BinnedColumn {
  readonly bins: Uint8Array;
  readonly count: number;
  /** Whether neighbouring bins hold neighbouring values. */
  readonly ordered: boolean;
}

/** Sparse targets: row `i` has `values[i]` for the output `slots[i]`, and 0 for the others. */
export interface Targets {
  readonly outputs: number;
  readonly slots: Uint32Array;
  readonly values: Float64Array;
  /** Rows of weight 0 take no part. */
  readonly weights: Float64Array;
}

export interface Limits {
  readonly depth?: number;
  /** The most leaves. With this limit, the splits that gain most are made first. */
  readonly leaves?: number;
  /** The least total weight of a leaf's rows. */
  readonly leafWeight?: number;
  /** Makes each node choose among a random subset of the features (the square root of their number), as forests do. */
  readonly random?: Random;
}

/** Rows whose bin in `column` lies from `low` to `high` go left. */
interface Split {
  readonly column: number;
  readonly low: number;
  readonly high: number;
  readonly gain: number;
}

export interface Tree {
  /** The mean of each output. */
  readonly means: Float64Array;
  branch?: Split & { readonly left: Tree; readonly right: Tree };
}

/** A leaf that could be split. Its rows are `order[start]` to `order[end - 1]`. */
interface OpenLeaf {
  readonly tree: Tree;
  readonly start: number;
  readonly end: number;
  readonly depth: number;
  readonly split: Split;
}

/** A feature to split on: a number at any threshold, or a category at one level or at any. */
interface Feature {
  readonly column: number;
  readonly level?: number;
}

/** A gain below this share of a node's sum of squares is rounding error. */
const LEAST_GAIN = 1e-10;
const CELLS_BETWEEN_PAUSES = 5e6;

/** Finds the best split of one node after another, reusing its buffers. As a closure it takes a fifth longer. */
class Splitter {
  /** For a node, and for each bin of the histogram: the weight, then the weighted sum of each output. */
  readonly #totals: Float64Array;
  readonly #left: Float64Array;
  readonly #histogram: Float64Array;
  /** The targets of the node's rows, side by side. */
  readonly #slots: Uint32Array;
  readonly #sums: Float64Array;
  readonly #weights: Float64Array;
  readonly #features: Feature[];
  #rows: Uint32Array = new Uint32Array(0);
  #squares = 0;

  constructor(
    private readonly columns: readonly BinnedColumn[],
    private readonly targets: Targets,
    private readonly limits: Limits,
    rows: number,
  ) {
    this.#totals = new Float64Array(targets.outputs + 1);
    this.#left = new Float64Array(targets.outputs + 1);
    this.#histogram = new Float64Array(256 * (targets.outputs + 1));
    this.#slots = new Uint32Array(rows);
    this.#sums = new Float64Array(rows);
    this.#weights = new Float64Array(rows);
    this.#features = columns.flatMap(({ ordered, count }, column): Feature[] =>
      ordered || !limits.random
        ? [{ column }]
        : Array.from({ length: count - 1 }, (_, i) => ({ column, level: i + 1 })),
    );
  }

  /** Makes the node with these rows the current one, and returns its means. */
  visit(rows: Uint32Array): Float64Array {
    const { slots, values, weights } = this.targets;
    const totals = this.#totals.fill(0);
    let squares = 0;
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i];
      const weighted = weights[row] * values[row];
      this.#slots[i] = slots[row] + 1;
      this.#sums[i] = weighted;
      this.#weights[i] = weights[row];
      totals[0] += weights[row];
      totals[slots[row] + 1] += weighted;
      squares += weighted * values[row];
    }
    this.#rows = rows;
    this.#squares = squares;
    return totals.slice(1).map((total) => total / totals[0]);
  }

  bestSplit(): Split | undefined {
    const totals = this.#totals;
    let explained = 0;
    for (let k = 1; k < totals.length; k++) explained += totals[k] ** 2 / totals[0];
    const least = LEAST_GAIN * this.#squares;
    if (this.#squares - explained <= least) return undefined;

    const features = this.#features;
    const { random } = this.limits;
    const tries = random ? Math.floor(Math.sqrt(features.length)) : features.length;
    let best: Split | undefined;
    for (let i = 0; i < features.length && (i < tries || !best); i++) {
      const drawn = random ? i + random.below(features.length - i) : i;
      const feature = features[drawn];
      features[drawn] = features[i];
      features[i] = feature;
      this.#count(this.columns[feature.column].bins);
      best = this.#scan(feature, explained, best?.gain ?? least) ?? best;
    }
    return best;
  }

  #count(bins: Uint8Array): void {
    const rows = this.#rows;
    const histogram = this.#histogram;
    const slots = this.#slots;
    const sums = this.#sums;
    const weights = this.#weights;
    const stride = this.#totals.length;
    for (let i = 0; i < rows.length; i++) {
      const at = bins[rows[i]] * stride;
      histogram[at] += weights[i];
      histogram[at + slots[i]] += sums[i];
    }
  }

  /** The feature's best split, if it gains more than `toBeat`. Leaves the histogram empty. */
  #scan({ column, level }: Feature, explained: number, toBeat: number): Split | undefined {
    const { ordered, count } = this.columns[column];
    const histogram = this.#histogram;
    const totals = this.#totals;
    const left = this.#left.fill(0);
    const stride = totals.length;
    const leastWeight = this.limits.leafWeight ?? LEAST_GAIN * totals[0];
    let gain = toBeat;
    let chosen = -1;
    let next = -1;
    for (let bin = 0; bin < count; bin++) {
      const at = bin * stride;
      if (histogram[at] === 0) continue;
      if (next < 0) next = bin;
      for (let k = 0; k < stride; k++) {
        left[k] = ordered ? left[k] + histogram[at + k] : histogram[at + k];
        histogram[at + k] = 0;
      }
      const rightWeight = totals[0] - left[0];
      if ((level !== undefined && bin !== level) || left[0] < leastWeight || rightWeight < leastWeight) continue;
      let leftSquares = 0;
      let rightSquares = 0;
      for (let k = 1; k < stride; k++) {
        leftSquares += left[k] * left[k];
        rightSquares += (totals[k] - left[k]) * (totals[k] - left[k]);
      }
      const found = leftSquares / left[0] + rightSquares / rightWeight - explained;
      if (found <= gain) continue;
      gain = found;
      chosen = bin;
      next = -1;
    }
    if (chosen < 0) return undefined;
    // The threshold lies midway across the empty bins, which generalises best to unseen rows.
    return ordered
      ? { column, low: 0, high: (chosen + next - 1) >> 1, gain }
      : { column, low: chosen, high: chosen, gain };
  }
}

/** Moves the rows that go left to the front, keeping the order on both sides, and returns their number. */
function partition(rows: Uint32Array, bins: Uint8Array, { low, high }: Split, spare: Uint32Array): number {
  let left = 0;
  let right = 0;
  for (let i = 0; i < rows.length; i++) {
    const row = rows[i];
    if (bins[row] >= low && bins[row] <= high) rows[left++] = row;
    else spare[right++] = row;
  }
  rows.set(spare.subarray(0, right), left);
  return left;
}

export async function growTree(
  columns: readonly BinnedColumn[],
  targets: Targets,
  limits: Limits,
  run: Run,
): Promise<Tree> {
  const order = rowsWhere(targets.weights.length, (row) => targets.weights[row] > 0);
  const spare = new Uint32Array(order.length);
  const splitter = new Splitter(columns, targets, limits, order.length);
  const openLeaves: OpenLeaf[] = [];
  const leaf = (start: number, end: number, depth: number): Tree => {
    const tree = { means: splitter.visit(order.subarray(start, end)) };
    const split = depth === limits.depth ? undefined : splitter.bestSplit();
    if (split) openLeaves.push({ tree, start, end, depth, split });
    return tree;
  };

  const root = leaf(0, order.length, 0);
  let cells = 0;
  for (let leaves = 1; leaves !== limits.leaves && openLeaves.length > 0; leaves++) {
    if (limits.leaves) openLeaves.sort((a, b) => a.split.gain - b.split.gain);
    const { tree, start, end, depth, split } = openLeaves.pop() as OpenLeaf;
    const middle = start + partition(order.subarray(start, end), columns[split.column].bins, split, spare);
    const [left, right] = [leaf(start, middle, depth + 1), leaf(middle, end, depth + 1)];
    // Spreading the split makes a forest take twice as long.
    tree.branch = { column: split.column, low: split.low, high: split.high, gain: split.gain, left, right };
    cells += (end - start + 256) * columns.length;
    if (cells < CELLS_BETWEEN_PAUSES) continue;
    cells = 0;
    await run.pause();
  }
  await run.pause();
  return root;
}

/** The means of the leaf that a row falls in. */
export function predictRow(root: Tree, columns: readonly BinnedColumn[], row: number): Float64Array {
  let tree = root;
  for (let branch = tree.branch; branch; branch = tree.branch) {
    const bin = columns[branch.column].bins[row];
    tree = bin >= branch.low && bin <= branch.high ? branch.left : branch.right;
  }
  return tree.means;
}

/** The sum of some trees' outputs times `factor`, as one row of outputs after another. */
export function predictTrees(trees: readonly Tree[], columns: readonly BinnedColumn[], factor = 1): Float64Array {
  const scores = new Float64Array(columns[0].bins.length * trees[0].means.length);
  for (const tree of trees) addPredictions(tree, columns, factor, scores);
  return scores;
}

/** Adds a multiple of a tree's outputs for every row to `scores`, which has one row of outputs after another. */
export function addPredictions(
  tree: Tree,
  columns: readonly BinnedColumn[],
  factor: number,
  scores: Float64Array,
): void {
  const outputs = tree.means.length;
  for (let row = 0; row * outputs < scores.length; row++) {
    const means = predictRow(tree, columns, row);
    for (let k = 0; k < outputs; k++) scores[row * outputs + k] += factor * means[k];
  }
}
