/** The structure on which a Markov random field's marginals can be computed exactly. */

/** Columns, by position. In a table over them, the first column's code changes fastest. */
export type Clique = readonly number[];

export const cellsOf = (sizes: readonly number[], clique: Clique): number =>
  clique.reduce((cells, column) => cells * sizes[column], 1);

/** A column, and the later columns that it depends on once the earlier ones are summed out. */
export interface Bucket {
  readonly column: number;
  /** In the order of elimination, so the first is the parent's column. */
  readonly separator: Clique;
  readonly cells: number;
}

/** A junction tree with a node for each column (bucket elimination; Dechter, 1999), in which every clique fits a node. */
export class JunctionTree {
  /** In the order of elimination: children before parents. */
  readonly buckets: Bucket[];
  /** The size of all the nodes' tables, which time and memory follow. */
  readonly cells: number;
  /** For each column, the position of its bucket. Known columns have none, and rank last. */
  readonly rank: number[];

  /** The `known` columns are held fixed, and so are in no node. */
  constructor(
    private readonly sizes: readonly number[],
    cliques: readonly Clique[],
    known: ReadonlySet<number> = new Set(),
  ) {
    const near = sizes.map(() => new Set<number>());
    const join = (columns: Clique): void => {
      for (const a of columns) for (const b of columns) if (a !== b) near[a].add(b);
    };
    for (const clique of cliques) join(clique.filter((column) => !known.has(column)));
    const cellsAround = (column: number): number => sizes[column] * cellsOf(sizes, [...near[column]]);
    const cells = sizes.map((_, column) => cellsAround(column));
    const waiting = new Set([...sizes.keys()].filter((column) => !known.has(column)));
    const order: number[] = [];
    this.rank = sizes.map((_, column) => sizes.length + column);
    while (waiting.size > 0) {
      let next = -1;
      for (const column of waiting) if (next < 0 || cells[column] < cells[next]) next = column;
      waiting.delete(next);
      this.rank[next] = order.push(next) - 1;
      join([...near[next]]);
      for (const other of near[next]) {
        near[other].delete(next);
        cells[other] = cellsAround(other);
      }
    }
    this.buckets = order.map((column) => ({
      column,
      separator: this.inOrder([...near[column]]),
      cells: cells[column],
    }));
    this.cells = this.buckets.reduce((total, bucket) => total + bucket.cells, 0);
  }

  inOrder(columns: Clique): Clique {
    return columns.toSorted((a, b) => this.rank[a] - this.rank[b]);
  }

  /** About how many cells the tree would gain with this clique: far quicker than building that tree. */
  growth(clique: Clique): number {
    let cells = cellsOf(this.sizes, clique);
    for (let i = 0; i < clique.length; i++) for (let j = 0; j < i; j++) cells += this.#bridge(clique[i], clique[j]);
    return cells;
  }

  /** To bring two columns together, one of them joins the nodes on the path between them. */
  #bridge(a: number, b: number): number {
    let [low, high] = [this.rank[a], this.rank[b]];
    let between = 0;
    let last = Infinity;
    for (;;) {
      if (low > high) [low, high] = [high, low];
      const { column, separator, cells } = this.buckets[low];
      const hasA = column === a || separator.includes(a);
      const hasB = column === b || separator.includes(b);
      if (hasA && hasB) return 0;
      if (hasA || hasB) last = Math.min(last, cells * this.sizes[hasA ? b : a]);
      else between += cells;
      if (low === high) return last + between * Math.min(this.sizes[a], this.sizes[b]);
      // Columns of separate trees need no bridge.
      if (separator.length === 0) return 0;
      low = this.rank[separator[0]];
    }
  }
}
