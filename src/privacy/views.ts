/** Marginals at several resolutions. Noise is paid for by the cell, so a small budget sees more in a few wide cells. */
import type { Clique } from "./junction-tree.js";

/** The numbers of groups into which a column's codes are merged, from coarse to fine. */
export const RESOLUTIONS = [4, 10, Infinity];

/** A partition of a column's codes, or of a clique's cells. */
export interface Partition {
  /** The group of each code or cell. */
  readonly groups: Int32Array;
  readonly size: number;
}

/**
 * About `wanted` groups of like probability. An ordered column merges neighbours, and any other its rare codes.
 * `shares` must not come from real counts.
 */
export function mergeCodes(shares: Float64Array, wanted: number, ordered: boolean): Partition {
  const groups = Int32Array.from(shares.keys());
  if (shares.length <= wanted) return { groups, size: shares.length };
  if (!ordered) {
    const common = [...groups].sort((a, b) => shares[b] - shares[a]).slice(0, wanted - 1);
    const kept = common.filter((code, rank) => rank === 0 || shares[code] * wanted ** 2 > 1);
    return { groups: groups.map((code) => kept.indexOf(code) + 1), size: kept.length + 1 };
  }
  // The two lightest neighbours are merged, until few enough are left.
  const runs = [...shares].map((share) => ({ share, codes: 1 }));
  while (runs.length > wanted) {
    const pair = (i: number): number => runs[i].share + runs[i + 1].share;
    let lightest = 0;
    for (let i = 1; i < runs.length - 1; i++) if (pair(i) < pair(lightest)) lightest = i;
    runs.splice(lightest, 2, { share: pair(lightest), codes: runs[lightest].codes + runs[lightest + 1].codes });
  }
  return { groups: Int32Array.from(runs.flatMap(({ codes }, group) => new Array(codes).fill(group))), size: wanted };
}

/** A clique with a partition of each of its columns. */
export interface MarginalView {
  readonly clique: Clique;
  readonly columns: readonly Partition[];
  readonly cells: number;
}

/** The partition of a view's cells that those of its columns imply. */
export function partitionOf({ columns }: MarginalView): Partition {
  const groups = new Int32Array(columns.reduce((cells, column) => cells * column.groups.length, 1));
  let [filled, size] = [1, 1];
  for (const column of columns) {
    for (let code = column.groups.length - 1; code >= 0; code--)
      for (let i = 0; i < filled; i++) groups[code * filled + i] = groups[i] + size * column.groups[code];
    filled *= column.groups.length;
    size *= column.size;
  }
  return { groups, size };
}
