/** Nearest neighbours. A matrix product finds the blocks of candidates that hold them, for an exact search. */

import type { Run } from "../base/run.js";
import type { Named, Tensor } from "../tensor/graph.js";
import { matmul, minimum, reshape, transpose } from "../tensor/ops.js";
import { withProgram } from "../tensor/program.js";
import { DesignMatrix } from "./design-matrix.js";
import type { Frame } from "./frame.js";
import { midRanks } from "./statistics.js";

/** For each query row, the `count` smallest distances in ascending order, and the candidates at those distances. */
export class Nearest {
  /** Infinite where there are too few candidates. */
  readonly distances: Float64Array;
  readonly found: Uint32Array;

  constructor(
    rows: number,
    readonly count: number,
  ) {
    this.distances = new Float64Array(rows * count).fill(Number.POSITIVE_INFINITY);
    this.found = new Uint32Array(rows * count);
  }

  offer(row: number, candidate: number, distance: number): void {
    const { distances, found, count } = this;
    let at = (row + 1) * count - 1;
    if (distance >= distances[at]) return;
    for (; at > row * count && distances[at - 1] > distance; at--) {
      distances[at] = distances[at - 1];
      found[at] = found[at - 1];
    }
    distances[at] = distance;
    found[at] = candidate;
  }

  of(row: number): Uint32Array {
    const start = row * this.count;
    return this.found.subarray(start, start + this.count).filter((_, i) => Number.isFinite(this.distances[start + i]));
  }
}

/** Embeds rows for distances. A number is its rank from 0 to 1, or −0.5 for null. Levels are `mismatch` apart. */
export function rankSpace(frame: Frame, mismatch: number): DesignMatrix {
  // Centring changes no distance, and halves the rounding error.
  const scale = (rank: number): number => (Number.isNaN(rank) ? -1 : rank - 0.5);
  return new DesignMatrix(frame, ({ values }) => midRanks(values).map(scale), mismatch / Math.SQRT2);
}

const BLOCK_ROWS = 64;
const MOST_BLOCKS = 16;
const MOST_QUERIES = 512;
/** The distance to the padding after the last row. */
const FAR = 1e30;

/** Writes rows as `(−2c, |c|²)`. Their product with `(q, 1)` is the squared distance minus the constant `|q|²`. */
function fillCandidates(target: Float32Array, space: DesignMatrix, rows: Uint32Array): void {
  const { width } = space;
  space.fill(target, rows, width + 1);
  for (let i = 0, at = 0; at < target.length; i++, at++) {
    let square = 0;
    for (const end = at + width; at < end; at++) {
      square += target[at] * target[at];
      target[at] *= -2;
    }
    target[at] = i < rows.length ? square : FAR;
  }
}

/** The `count` nearest candidates of each query. Both are rows of the space, and neither list is empty. */
export async function findNearest(
  space: DesignMatrix,
  queries: Uint32Array,
  candidates: Uint32Array,
  count: number,
  run: Run,
): Promise<Nearest> {
  const stride = space.width + 1;
  const height = Math.min(MOST_QUERIES, queries.length);
  const blocks = Math.min(MOST_BLOCKS, Math.ceil(candidates.length / BLOCK_ROWS));
  const chunks = Array.from({ length: Math.ceil(queries.length / height) }, (_, i) => {
    const points = new Float32Array(height * stride);
    space.fill(points, queries.subarray(i * height, (i + 1) * height), stride);
    for (let row = 1; row <= height; row++) points[row * stride - 1] = 1;
    return points;
  });
  const others = new Float32Array(blocks * BLOCK_ROWS * stride);
  const trace = (inputs: Named<Tensor>): Named<Tensor> => ({
    least: minimum(reshape(matmul(inputs.points, transpose(inputs.others)), [height * blocks, BLOCK_ROWS])),
  });
  const shapes = { points: [height, stride], others: [blocks * BLOCK_ROWS, stride] };
  const nearestBlocks = new Nearest(queries.length, count);
  await withProgram(shapes, trace, run, async (program) => {
    for (let first = 0; first * BLOCK_ROWS < candidates.length; first += blocks) {
      fillCandidates(others, space, candidates.subarray(first * BLOCK_ROWS, (first + blocks) * BLOCK_ROWS));
      for (const [chunk, points] of chunks.entries()) {
        const { least } = await program.run({ points, others });
        for (let i = 0; i < height && chunk * height + i < queries.length; i++) {
          for (let j = 0; j < blocks; j++) nearestBlocks.offer(chunk * height + i, first + j, least[i * blocks + j]);
        }
        await run.pause();
      }
    }
  });

  const nearest = new Nearest(queries.length, count);
  for (const [i, query] of queries.entries()) {
    for (const block of nearestBlocks.of(i)) {
      const rows = candidates.subarray(block * BLOCK_ROWS, (block + 1) * BLOCK_ROWS);
      const squares = space.squaredDistances(query, rows);
      for (let j = 0; j < rows.length; j++) nearest.offer(i, rows[j], Math.sqrt(squares[j]));
    }
    if (i % MOST_QUERIES === 0) await run.pause();
  }
  return nearest;
}
