/**
 * Discriminator rejection sampling (Azadi et al., 2019) keeps a sampled row with a probability that grows with the
 * density ratio of real rows to the model's. That ratio holds under any condition, and rows stay independent.
 */
import { z } from "zod";
import type { Encoded } from "../codec/codec.js";
import type { Layout } from "../diffusion/layout.js";
import type { BinnedColumn, Tree } from "../ml/tree.js";

const byte = z.int().min(0).max(255);
const term = z.number().min(-1000).max(1000);

/** A leaf, or `[part, low, high, other]`: rows whose bin lies from `low` to `high` go to the next node, the rest to `other`. */
const nodeShape = z.union([term, z.tuple([z.int().min(0), byte, byte, z.int()])]);
type Node = z.infer<typeof nodeShape>;

const isTree = (nodes: readonly Node[]): boolean =>
  nodes.every((node, i) => typeof node === "number" || (i < node[3] && node[3] < nodes.length));

/** The log of a row's probability to be kept is the sum of `base`, a leaf of each tree and an offset for each part. */
export const discriminatorShape = z.strictObject({
  base: term,
  trees: z.array(z.array(nodeShape).min(1).refine(isTree, "expected a tree")),
  /** For each part, one offset per band. A band is a level, or a run of bins of a rank. */
  offsets: z.array(z.array(term)),
});
export type Discriminator = z.infer<typeof discriminatorShape>;

/** Ranks fill the bins below this. The last bin is for those that mean nothing, as that of a null. */
const RANK_BINS = 248;
const BINS_PER_BAND = 8;

export function bandOf({ ordered }: Pick<BinnedColumn, "ordered">, bin: number): number {
  return ordered ? Math.floor(bin / BINS_PER_BAND) : bin;
}

export function countBands(column: Omit<BinnedColumn, "bins">): number {
  return bandOf(column, column.count - 1) + 1;
}

function kindsOf({ slots }: Layout): Omit<BinnedColumn, "bins">[] {
  return slots.map((slot) =>
    slot.kind === "rank" ? { ordered: true, count: 256 } : { ordered: false, count: Math.min(256, slot.prior.length) },
  );
}

/** The share of sampled rows that are kept. The offsets were fitted so that `base` is its log. */
export function shareKept(discriminator: Discriminator | undefined): number {
  return Math.exp(Math.min(0, discriminator?.base ?? 0));
}

export function fitsLayout({ trees, offsets }: Discriminator, layout: Layout): boolean {
  const kinds = kindsOf(layout);
  return (
    kinds.length > 0 &&
    offsets.length === kinds.length &&
    offsets.every(({ length }, part) => length === countBands(kinds[part])) &&
    trees.every((nodes) => nodes.every((node) => typeof node === "number" || node[0] < kinds.length))
  );
}

/** Some encoded rows, with a column for each part. */
export function binParts(layout: Layout, parts: readonly Encoded[], rows: Uint32Array): BinnedColumn[] {
  return kindsOf(layout).map((kind, position) => {
    const part = parts[position];
    const bins = new Uint8Array(rows.length);
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i];
      if (part.kind === "code") bins[i] = Math.min(kind.count - 1, Math.max(0, part.codes[row]));
      else bins[i] = part.high[row] - part.low[row] < 1 ? (RANK_BINS * (part.low[row] + part.high[row])) / 2 : 255;
    }
    return { ...kind, bins };
  });
}

/** Flattens a tree into its stored form. `valueAt` turns a leaf's mean into its value. */
export function listNodes({ means, branch }: Tree, valueAt: (mean: number) => number, nodes: Node[] = []): Node[] {
  if (!branch) {
    nodes.push(valueAt(means[0]));
    return nodes;
  }
  const node: Node = [branch.column, branch.low, branch.high, 0];
  nodes.push(node);
  node[3] = listNodes(branch.left, valueAt, nodes).length;
  return listNodes(branch.right, valueAt, nodes);
}

/** A tree in typed arrays: four numbers for each branch, with -1 as the part of a leaf, and the leaves' values. */
const packedTrees = new WeakMap<readonly Node[], { branches: Int32Array; leaves: Float64Array }>();

function addLeaves(nodes: readonly Node[], bins: Uint8Array, sums: Float64Array): void {
  const { branches, leaves } = packedTrees.get(nodes) ?? {
    branches: Int32Array.from(nodes.flatMap((node) => (typeof node === "number" ? [-1, 0, 0, 0] : node))),
    leaves: Float64Array.from(nodes, (node) => (typeof node === "number" ? node : 0)),
  };
  packedTrees.set(nodes, { branches, leaves });
  const rows = sums.length;
  for (let row = 0; row < rows; row++) {
    let at = 0;
    for (let part = branches[0]; part >= 0; part = branches[4 * at]) {
      const bin = bins[part * rows + row];
      // All bits are set outside the range. A processor cannot predict this choice, so it is made without a jump.
      const isOutside = ((bin - branches[4 * at + 1]) | (branches[4 * at + 2] - bin)) >> 31;
      at = (branches[4 * at + 3] & isOutside) | ((at + 1) & ~isOutside);
    }
    sums[row] += leaves[at];
  }
}

/** The log of each row's chance to be kept. Above 0 it is certain. */
export function logChances({ base, trees, offsets }: Discriminator, columns: readonly BinnedColumn[]): Float64Array {
  const sums = new Float64Array(columns[0].bins.length).fill(base);
  const bins = new Uint8Array(columns.length * sums.length);
  for (const [part, column] of columns.entries()) bins.set(column.bins, part * sums.length);
  for (const nodes of trees) addLeaves(nodes, bins, sums);
  for (const [part, own] of offsets.entries()) {
    const column = columns[part];
    for (let row = 0; row < sums.length; row++) sums[row] += own[bandOf(column, column.bins[row])];
  }
  return sums;
}

export interface DiscriminatorSettings {
  /** How many rows to sample for the trees, and again for the offsets, given the denoiser's training steps. */
  rows(steps: number): number;
  /** The share of drawn rows that pass, given the share of the baseline log-loss that the trees remove. */
  kept(gain: number): number;
  readonly rounds: number;
  readonly rate: number;
  /** Rejection slows sampling, so it is used only if the trees remove this share of the baseline log-loss. */
  readonly leastGain: number;
  /** The share of `--max-time` that is set aside for it. */
  readonly timeShare: number;
}
