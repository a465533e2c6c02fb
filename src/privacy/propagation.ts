/** Exact inference in a Markov random field, by passing messages up and down its junction tree. */
import type { Random } from "../base/random.js";
import { type Clique, cellsOf, JunctionTree } from "./junction-tree.js";

/** A weight counts as at most this far below its table's greatest, so that products of many stay above 0. */
const LOG_RANGE = 40;
/** Multiples of the golden ratio, modulo 1, are spread evenly however many there are. */
const GOLDEN = (Math.sqrt(5) - 1) / 2;

/** A table that is multiplied into a node: a clique's potential, or a child's message. The node's column runs fastest. */
interface Factor {
  readonly values: Float64Array;
  /** The probability of each cell, after the pass down. */
  readonly shares: Float64Array;
  /** For each cell of the node's separator, where its run of the node's column starts in `values`. */
  readonly starts: Int32Array;
  /** The known columns with their strides. They run slowest, and so select a slice of `values`. */
  readonly known: readonly (readonly [column: number, stride: number])[];
}

interface Node {
  readonly column: number;
  readonly separator: Clique;
  readonly factors: Factor[];
  /** After the pass up, the column's distribution for each cell of the separator. */
  readonly table: Float64Array;
  readonly message: Float64Array;
  /** The probability of each cell of the separator. */
  readonly shares: Float64Array;
}

/** For each cell of a table over `columns`, the cell of a table over `target` that agrees with it, with 0 for other codes. */
function project(sizes: readonly number[], columns: Clique, target: Clique): Int32Array {
  const cells = new Int32Array(cellsOf(sizes, columns));
  let filled = 1;
  for (const column of columns) {
    const at = target.indexOf(column);
    const stride = at < 0 ? 0 : cellsOf(sizes, target.slice(0, at));
    for (let i = filled; i < filled * sizes[column]; i++) cells[i] = cells[i - filled] + stride;
    filled *= sizes[column];
  }
  return cells;
}

export class Propagation {
  readonly tree: JunctionTree;
  /** The known columns on which the others depend. */
  readonly evidence: number[];
  readonly #nodes: Node[];
  /** For each clique that has an unknown column: its factor, and the clique's own cell for each cell of that. */
  readonly #potentials: ({ factor: Factor; cells: Int32Array } | undefined)[];

  constructor(
    private readonly sizes: readonly number[],
    cliques: readonly Clique[],
    known: ReadonlySet<number> = new Set(),
  ) {
    const tree = new JunctionTree(sizes, cliques, known);
    this.tree = tree;
    this.#nodes = tree.buckets.map(({ column, separator, cells }) => ({
      column,
      separator,
      factors: [],
      table: new Float64Array(cells),
      message: new Float64Array(cells / sizes[column]),
      shares: new Float64Array(cells / sizes[column]).fill(1),
    }));
    const attach = (columns: Clique, values: Float64Array, shares: Float64Array): Factor => {
      const home = this.#nodes[tree.rank[columns[0]]];
      const strides = columns.map((column, i) => [column, cellsOf(sizes, columns.slice(0, i))] as const);
      const starts = project(sizes, home.separator, columns);
      const factor = { values, shares, starts, known: strides.filter(([column]) => known.has(column)) };
      home.factors.push(factor);
      return factor;
    };
    for (const node of this.#nodes) if (node.separator.length > 0) attach(node.separator, node.message, node.shares);
    this.#potentials = cliques.map((clique) => {
      const columns = tree.inOrder(clique);
      if (known.has(columns[0])) return undefined;
      const cells = project(sizes, columns, clique);
      return { cells, factor: attach(columns, new Float64Array(cells.length), new Float64Array(cells.length)) };
    });
    const used = this.#nodes.flatMap(({ factors }) => factors.flatMap((factor) => factor.known));
    this.evidence = [...new Set(used.map(([column]) => column))];
  }

  /** Sets the logarithm of each clique's potential. */
  weigh(weights: readonly Float64Array[]): void {
    this.#potentials.forEach((potential, clique) => {
      if (!potential) return;
      const { cells, factor } = potential;
      const logs = weights[clique];
      let top = -Infinity;
      for (let i = 0; i < logs.length; i++) if (logs[i] > top) top = logs[i];
      for (let i = 0; i < cells.length; i++) factor.values[i] = Math.exp(Math.max(logs[cells[i]] - top, -LOG_RANGE));
    });
  }

  /** Writes the probabilities of each clique's cells. No column may be known. */
  marginals(into: readonly Float64Array[]): void {
    this.#passUp([], 0);
    for (const { column, factors, table, shares } of this.#nodes.toReversed()) {
      const size = this.sizes[column];
      for (let s = 0, i = 0; s < shares.length; s++) for (let x = 0; x < size; x++) table[i++] *= shares[s];
      for (const { shares: sums, starts } of factors) {
        sums.fill(0);
        for (let s = 0, i = 0; s < starts.length; s++)
          for (let at = starts[s], end = at + size; at < end; at++) sums[at] += table[i++];
      }
    }
    this.#potentials.forEach((potential, clique) => {
      if (!potential) return;
      const { cells, factor } = potential;
      for (let i = 0; i < cells.length; i++) into[clique][cells[i]] = factor.shares[i];
    });
  }

  /**
   * Fills in the unknown codes of `rows`, which agree on the `evidence`. Rows that share a node's separator get evenly
   * spread draws in random order, which leaves little sampling noise.
   */
  draw(codes: readonly Int32Array[], rows: Uint32Array, random: Random): void {
    this.#passUp(codes, rows[0]);
    for (let n = this.#nodes.length - 1; n >= 0; n--) {
      // The messages have been passed, so their array is free to hold the last draw for each cell.
      const { column, separator, table, message: draws } = this.#nodes[n];
      const size = this.sizes[column];
      draws.fill(-1);
      random.shuffle(rows);
      for (let i = 0; i < rows.length; i++) {
        const row = rows[i];
        let s = 0;
        for (let j = separator.length - 1; j >= 0; j--) s = s * this.sizes[separator[j]] + codes[separator[j]][row];
        let rest = draws[s] < 0 ? random.uniform() : draws[s] + GOLDEN;
        if (rest >= 1) rest -= 1;
        draws[s] = rest;
        let code = 0;
        for (let at = s * size; code < size - 1 && rest >= table[at]; code++) rest -= table[at++];
        codes[column][row] = code;
      }
    }
  }

  #passUp(codes: readonly Int32Array[], row: number): void {
    for (const { column, factors, table, message } of this.#nodes) {
      const size = this.sizes[column];
      table.fill(1);
      for (const { values, starts, known } of factors) {
        let slice = 0;
        for (const [other, stride] of known) slice += stride * codes[other][row];
        for (let s = 0, i = 0; s < starts.length; s++)
          for (let at = slice + starts[s], end = at + size; at < end; at++) table[i++] *= values[at];
      }
      let top = 0;
      for (let s = 0; s < message.length; s++) {
        const end = (s + 1) * size;
        let total = 0;
        for (let i = s * size; i < end; i++) total += table[i];
        if (total < 1e-290) table.fill(1 / size, s * size, end);
        else for (let i = s * size, scale = 1 / total; i < end; i++) table[i] *= scale;
        message[s] = Math.max(total, 1e-290);
        top = Math.max(top, message[s]);
      }
      for (let s = 0; s < message.length; s++) message[s] /= top;
    }
  }
}
