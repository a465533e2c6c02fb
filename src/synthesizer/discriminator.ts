/**
 * A sieve keeps each drawn row by a chance that grows with how much likelier it is among real rows than among the
 * model's own (Azadi et al., 2019). That ratio holds under any condition, and rows stay independent of each other.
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

const leadsOn = (nodes: readonly Node[]): boolean =>
  nodes.every((node, i) => typeof node === "number" || (i < node[3] && node[3] < nodes.length));

/** The log of a row's chance is the sum of `base`, a leaf of each tree, and an offset for each part, or 0 if that is less. */
export const discriminatorShape = z.strictObject({
  base: term,
  trees: z.array(z.array(nodeShape).min(1).refine(leadsOn, "expected a tree")),
  /** For each part, by the bands of its bins. */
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

/** The offsets were fitted so that `base` is the log of this share. */
export function shareKept(sieve: Discriminator | undefined): number {
  return Math.exp(Math.min(0, sieve?.base ?? 0));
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

/** A tree as a sieve stores it. `valueAt` takes a leaf's mean. */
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

/** The log of each row's chance to be kept. Above 0 it is certain. */
export function logChances({ base, trees, offsets }: Discriminator, columns: readonly BinnedColumn[]): Float64Array {
  const sums = new Float64Array(columns[0].bins.length).fill(base);
  for (const nodes of trees) {
    for (let row = 0; row < sums.length; row++) {
      let at = 0;
      for (let node = nodes[0]; typeof node !== "number"; node = nodes[at]) {
        const bin = columns[node[0]].bins[row];
        at = bin >= node[1] && bin <= node[2] ? at + 1 : node[3];
      }
      sums[row] += nodes[at] as number;
    }
  }
  for (const [part, own] of offsets.entries()) {
    const column = columns[part];
    for (let row = 0; row < sums.length; row++) sums[row] += own[bandOf(column, column.bins[row])];
  }
  return sums;
}

export interface DiscriminatorSettings {
  /** The rows that are drawn for its trees, and again for its offsets, beside a denoiser that was trained for so many steps. */
  rows(steps: number): number;
  /** The share of drawn rows that pass. */
  readonly kept: number;
  readonly rounds: number;
  readonly rate: number;
  /** A sieve slows sampling, so there is none unless its trees remove this share of the log-loss of a guess. */
  readonly leastGain: number;
  /** Its part of a cap on time. */
  readonly timeShare: number;
}
