import { indices } from "../base/arrays.js";

/** A way to sort rows into groups: each row's group, which is below `size`, or a negative number for none. */
export interface Grouping {
  readonly groupOf: Int32Array;
  readonly size: number;
}

export function byIdentity(rowCount: number): Grouping {
  return { groupOf: Int32Array.from(indices(rowCount)), size: rowCount };
}

/** The grouping of the rows that `rows` leads to. */
export function follow({ groupOf, size }: Grouping, rows: Int32Array): Grouping {
  return { groupOf: rows.map((row) => groupOf[row] ?? -1), size };
}
