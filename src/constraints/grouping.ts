import { indices } from "../base/arrays.js";
import { buildCells, type Cell } from "../table/column.js";

/** A way to sort rows into groups: each row's group, which is below `size`, or a negative number for none. */
export interface Grouping {
  readonly groupOf: Int32Array;
  readonly size: number;
}

export function byIdentity(rowCount: number): Grouping {
  return { groupOf: Int32Array.from(indices(rowCount)), size: rowCount };
}

/** Groups rows by the group of the row that each refers to, such as its parent. */
export function follow({ groupOf, size }: Grouping, rows: Int32Array): Grouping {
  return { groupOf: rows.map((row) => groupOf[row] ?? -1), size };
}

export function oneGroup(rowCount: number): Grouping {
  return { groupOf: new Int32Array(rowCount), size: 1 };
}

/** Groups the rows that have the same key. */
export function groupBy(rowCount: number, keyOf: (row: number) => Cell): Grouping {
  const { cells, codes } = buildCells(rowCount, keyOf);
  return { groupOf: Int32Array.from(codes), size: cells.length };
}

/** The contingency table of two groupings, line by line. A row without a group in `a` is not counted. */
export function crossCounts(a: Grouping, b: Grouping, rows?: Uint32Array): Float64Array {
  const counts = new Float64Array(a.size * b.size);
  for (let i = 0; i < (rows ?? b.groupOf).length; i++) {
    const row = rows ? rows[i] : i;
    if (a.groupOf[row] >= 0) counts[a.groupOf[row] * b.size + b.groupOf[row]]++;
  }
  return counts;
}

/** The sums of each line and of each column of a contingency table. */
export function marginsOf(counts: Float64Array, width: number): [Float64Array, Float64Array] {
  const [lines, columns] = [new Float64Array(counts.length / width), new Float64Array(width)];
  for (let cell = 0; cell < counts.length; cell++) {
    lines[Math.floor(cell / width)] += counts[cell];
    columns[cell % width] += counts[cell];
  }
  return [lines, columns];
}
