/** Columns as the tree learner reads them: one byte per cell. */
import type { BinnedColumn } from "../../ml/tree.js";
import { type Field, type Frame, intervalBins, levelBins } from "../frame.js";
import { sortedPresent } from "../statistics.js";

const MOST_EDGES = 254;

/** Edges between distinct values, such that bins hold about equally many rows. A frequent value takes just one bin. */
function evenEdges({ values }: Field): number[] {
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

/** Returns a function that bins any frame as suits this one. */
export function binnerFor(training: Frame): (frame: Frame) => BinnedColumn[] {
  const edges = training.fields.map((field) => (field.kind === "number" ? evenEdges(field) : undefined));
  return (frame) =>
    frame.fields.map((field, i) =>
      edges[i] ? { ...intervalBins(field, edges[i]), ordered: true } : { ...levelBins(field), ordered: false },
    );
}
