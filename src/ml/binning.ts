/** Bins columns to one byte per cell, for trees and contingency tables. Bin 0 is null. */
import { firstAbove } from "../base/arrays.js";
import type { Field, Frame } from "./frame.js";
import { sortedPresent } from "./statistics.js";
import type { BinnedColumn } from "./tree.js";

const MOST_EDGES = 254;
/** A category's levels beyond this many share one bin. */
const MOST_LEVELS = 100;

export function levelBins({ values, levels }: Field): BinnedColumn {
  const bins = new Uint8Array(values.length);
  for (let row = 0; row < bins.length; row++) bins[row] = Math.min(values[row] + 1, MOST_LEVELS + 1);
  return { bins, count: Math.min(levels, MOST_LEVELS + 1) + 1, ordered: false };
}

/** The edges ascend, and a value that equals one falls in the bin above it. */
function intervalBins({ values }: Field, edges: readonly number[]): BinnedColumn {
  const ends = Float64Array.from([...edges, Number.POSITIVE_INFINITY]);
  const bins = new Uint8Array(values.length);
  for (let row = 0; row < bins.length; row++) {
    if (!Number.isNaN(values[row])) bins[row] = 1 + firstAbove(ends, values[row]);
  }
  return { bins, count: edges.length + 2, ordered: true };
}

/** Quantile edges, placed between distinct values. A frequent value takes just one bin. */
function quantileEdges({ values }: Field): number[] {
  const sorted = sortedPresent(values);
  let gapsLeft = 0;
  for (let i = 1; i < sorted.length; i++) if (sorted[i] > sorted[i - 1]) gapsLeft++;
  const edges: number[] = [];
  for (let i = 1, start = 0; i < sorted.length && edges.length < MOST_EDGES; i++) {
    if (sorted[i] === sorted[i - 1]) continue;
    const edgesLeft = MOST_EDGES - edges.length;
    if (gapsLeft-- > edgesLeft && i - start < (sorted.length - start) / (edgesLeft + 1)) continue;
    edges.push(sorted[i - 1] / 2 + sorted[i] / 2);
    start = i;
  }
  return edges;
}

/** Fits bin edges to the numbers of one frame, and returns a function that bins any frame by them. */
export function binnerFor(training: Frame, edgesOf = quantileEdges): (frame: Frame) => BinnedColumn[] {
  const edges = training.fields.map((field) => (field.kind === "number" ? edgesOf(field) : undefined));
  return (frame) => frame.fields.map((field, i) => (edges[i] ? intervalBins(field, edges[i]) : levelBins(field)));
}
