/**
 * Approximate nearest neighbours in n log n time: a k-d tree, searched best bin first (Beis and Lowe, 1997). A search
 * looks at a fixed number of rows. It always finds a row that equals the query, and nearly always one that is very near.
 */

import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import { Nearest } from "./neighbours.js";

/** The most that one coordinate adds to a distance. */
export const MISMATCH = 2 ** 16;

/** Rows of whole numbers, one after another. Their distance is the sum of the differences, each capped at `MISMATCH`. */
export interface Points {
  readonly coordinates: Int32Array;
  readonly width: number;
}

const LEAF_ROWS = 8;
const ROWS_SEARCHED = 96;
/** A node is split by the coordinate in which so many pairs of its rows differ most. */
const PAIRS = 12;
const QUERIES_PER_PAUSE = 4096;

/** Without a branch, which the processor would mispredict half the time. */
function capped(difference: number): number {
  const sign = difference >> 31;
  const excess = (difference ^ sign) - sign - MISMATCH;
  return MISMATCH + (excess & (excess >> 31));
}

export function distanceBetween({ coordinates, width }: Points, a: number, b: number): number {
  let distance = 0;
  for (let i = 0; i < width; i++) distance += capped(coordinates[a * width + i] - coordinates[b * width + i]);
  return distance;
}

/** A binary heap of nodes, the one of the least bound first. */
class NodeQueue {
  size = 0;
  /** That of the node last taken. */
  bound = 0;
  readonly #nodes: number[] = [];
  readonly #bounds: number[] = [];

  add(node: number, bound: number): void {
    let at = this.size++;
    for (; at > 0 && this.#bounds[(at - 1) >> 1] > bound; at = (at - 1) >> 1) this.#move((at - 1) >> 1, at);
    this.#nodes[at] = node;
    this.#bounds[at] = bound;
  }

  take(): number {
    const first = this.#nodes[0];
    const bounds = this.#bounds;
    const last = --this.size;
    this.bound = bounds[0];
    let at = 0;
    for (let child = 1; child < last; at = child, child = 2 * at + 1) {
      if (child + 1 < last && bounds[child + 1] < bounds[child]) child++;
      if (bounds[child] >= bounds[last]) break;
      this.#move(child, at);
    }
    this.#move(last, at);
    return first;
  }

  #move(from: number, to: number): void {
    this.#nodes[to] = this.#nodes[from];
    this.#bounds[to] = this.#bounds[from];
  }
}

interface SearchOptions {
  /** For each query, a coordinate that the search does not look at. */
  readonly hidden?: Uint32Array;
  /** Each point's group. A query finds no row of its own group. */
  readonly groupOf?: Int32Array;
  /** For each query, the point whose group counts as its own. Default: the query. */
  readonly owners?: Uint32Array;
}

/** A node's entries: its coordinate or −1 for a leaf, its right child, and the left's largest and right's least value. */
const NODE = 4;

export class KdTree {
  readonly #points: Points;
  /** In the order of the leaves, as `#packed` has their coordinates. */
  readonly #rows: Uint32Array;
  readonly #packed: Int32Array;
  /** A left child follows its parent. A leaf has its first row and its end in place of the two values. */
  readonly #nodes: Int32Array;

  constructor(points: Points, rows: Uint32Array, random: Random) {
    const { coordinates, width } = points;
    this.#points = points;
    // In random order, so that the order of a file decides no tie.
    this.#rows = random.shuffle(rows.slice());
    const nodes: number[] = [];
    const [values, spreads] = [new Int32Array(rows.length), new Float64Array(width)];
    const pending = [{ start: 0, end: rows.length, parent: -1 }];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const { start, end, parent } = next;
      if (parent >= 0) nodes[parent + 1] = nodes.length;
      const column = end - start > LEAF_ROWS ? this.#widest(start, end, spreads, random) : -1;
      if (column < 0) {
        nodes.push(-1, 0, start, end);
        continue;
      }
      const { middle, below, above } = this.#split(start, end, column, values, random);
      pending.push({ start: middle, end, parent: nodes.length }, { start, end: middle, parent: -1 });
      nodes.push(column, 0, below, above);
    }
    this.#nodes = Int32Array.from(nodes);
    this.#packed = new Int32Array(rows.length * width);
    for (let i = 0; i < rows.length; i++)
      for (let j = 0; j < width; j++) this.#packed[i * width + j] = coordinates[this.#rows[i] * width + j];
  }

  /** −1 if the rows are all equal. */
  #widest(start: number, end: number, spreads: Float64Array, random: Random): number {
    const { coordinates, width } = this.#points;
    spreads.fill(0);
    let widest = -1;
    for (let pair = 0; pair < PAIRS || (widest < 0 && pair < PAIRS + end - start); pair++) {
      // If no random pair differs, every row is compared with the first.
      const a = this.#rows[pair < PAIRS ? start + random.below(end - start) : start] * width;
      const b = this.#rows[start + (pair % (end - start))] * width;
      for (let i = 0; i < width; i++) {
        spreads[i] += capped(coordinates[a + i] - coordinates[b + i]);
        if (spreads[i] > (widest < 0 ? 0 : spreads[widest])) widest = i;
      }
    }
    return widest;
  }

  /** Divides the rows near their median, with equal values on one side. */
  #split(start: number, end: number, column: number, values: Int32Array, random: Random) {
    const { coordinates, width } = this.#points;
    const rows = this.#rows;
    for (let i = start; i < end; i++) values[i] = coordinates[rows[i] * width + column];
    const [a, b, c] = [0, 1, 2].map(() => values[start + random.below(end - start)]);
    const pivot = Math.max(Math.min(a, b), Math.min(Math.max(a, b), c));
    let [fewer, more] = [0, 0];
    for (let i = start; i < end; i++) {
      if (values[i] < pivot) fewer++;
      if (values[i] > pivot) more++;
    }
    const limit = fewer > more ? pivot : pivot + 1;
    let [middle, below, above] = [start, -(2 ** 31), 2 ** 31 - 1];
    for (let i = start; i < end; i++) {
      if (values[i] >= limit) above = Math.min(above, values[i]);
      else {
        below = Math.max(below, values[i]);
        const row = rows[i];
        rows[i] = rows[middle];
        rows[middle++] = row;
      }
    }
    return { middle, below, above };
  }

  /** The `count` nearest rows of the tree that are found for each query, which is a row of the same points. */
  async search(queries: Uint32Array, count: number, run: Run, options: SearchOptions = {}): Promise<Nearest> {
    const nearest = new Nearest(queries.length, count);
    const queue = new NodeQueue();
    for (let i = 0; i < queries.length; i++) {
      this.#searchOne(queries[i], i, nearest, queue, options);
      if (i % QUERIES_PER_PAUSE === 0) await run.pause();
    }
    return nearest;
  }

  #searchOne(query: number, slot: number, nearest: Nearest, queue: NodeQueue, options: SearchOptions): void {
    const { groupOf, owners } = options;
    const hidden = options.hidden ? options.hidden[slot] : -1;
    const group = groupOf ? groupOf[owners ? owners[slot] : query] : 0;
    const { coordinates, width } = this.#points;
    const nodes = this.#nodes;
    const rows = this.#rows;
    const packed = this.#packed;
    const at = query * width;
    const worst = (slot + 1) * nearest.count - 1;
    queue.size = 0;
    queue.add(0, 0);
    // Rows of the query's own group count a quarter, so that a search gets past a few hundred of them.
    for (let left = 4 * ROWS_SEARCHED; left > 0 && queue.size > 0 && nearest.distances[worst] > 0; ) {
      let node = queue.take();
      for (let column = nodes[node]; column >= 0; column = nodes[node]) {
        const toLeft = column === hidden ? 0 : Math.max(0, coordinates[at + column] - nodes[node + 2]);
        const toRight = column === hidden ? 0 : Math.max(0, nodes[node + 3] - coordinates[at + column]);
        const isLeft = toLeft <= toRight;
        queue.add(isLeft ? nodes[node + 1] : node + NODE, queue.bound + capped(isLeft ? toRight : toLeft));
        node = isLeft ? node + NODE : nodes[node + 1];
      }
      for (let i = nodes[node + 2]; i < nodes[node + 3] && left > 0; i++) {
        const isOwn = groupOf !== undefined && groupOf[rows[i]] === group;
        left -= isOwn ? 1 : 4;
        if (isOwn) continue;
        const other = i * width;
        let distance = hidden < 0 ? 0 : -capped(coordinates[at + hidden] - packed[other + hidden]);
        for (let j = 0; j < width; j++) distance += capped(coordinates[at + j] - packed[other + j]);
        nearest.offer(slot, rows[i], distance);
      }
    }
  }
}
