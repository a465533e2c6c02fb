import type { ColumnSchema } from "./column-schema.js";
import type { Table } from "./table.js";

/** How the rows sampled from a large table relate to the whole. The weights have an entry per sampled row. */
export interface TrainingSample {
  /** The number of rows in the whole table. */
  readonly rowCount: number;
  /** Each row's index in the whole table. */
  readonly rowNumbers: Float64Array;
  /** Sampling weights: how many rows of the whole table each row stands for. */
  readonly weights: Float32Array;
  /** For each column, integer weights that add up to the exact count of each category and null. */
  readonly counts: readonly Float64Array[];
  /** The rows that form a uniform random sample, and so need no weights. */
  readonly evenRows: Uint32Array;
}

export interface TrainingSampleOptions {
  /** The size of the uniform random sample. A table of up to twice as many rows is kept whole. */
  readonly rows?: number;
  /** A column of classes, each of which gets extra rows. */
  readonly label?: string;
  readonly minCount?: number;
  readonly hideRare?: number;
  readonly columns?: ReadonlyMap<string, Partial<ColumnSchema>>;
}

export interface LoadedRows {
  readonly table: Table;
  /** Absent if the table is whole. */
  readonly trainingSample?: TrainingSample;
}
