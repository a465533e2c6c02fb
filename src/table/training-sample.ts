import type { ColumnSchema } from "./column-schema.js";
import type { Table } from "./table.js";

/** How the rows of an excerpt relate to the whole table. Every list has an entry per row of the excerpt. */
export interface TrainingSample {
  /** Of the whole table. */
  readonly rowCount: number;
  /** Where the rows stand in it, from 0. */
  readonly rowNumbers: Float64Array;
  /** How many of its rows each stands for. */
  readonly weights: Float32Array;
  /** The same for each column alone, in whole numbers that add up to the exact count of each level and null. */
  readonly counts: readonly Float64Array[];
  /** The rows that chance alone chose, which need no weights. */
  readonly evenRows: Uint32Array;
}

export interface TrainingSampleOptions {
  /** About this many rows are chosen by chance, from a table of more than twice as many. */
  readonly rows?: number;
  /** A column of classes, which gets more rows for each. */
  readonly label?: string;
  readonly minCount?: number;
  readonly columns?: ReadonlyMap<string, Partial<ColumnSchema>>;
}

export interface LoadedRows {
  readonly table: Table;
  /** Absent if the table is whole. */
  readonly excerpt?: TrainingSample;
}
