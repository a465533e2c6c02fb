import { type Cell, cellAt, mapCells } from "./column.js";
import type { Table } from "./table.js";

/** Consecutive rows as typed arrays, so that they can be counted without a JavaScript value for every cell. */
export interface CodedBatch {
  readonly rowCount: number;
  /**
   * A 64-bit hash of each row's cell, as two integers: the same in every batch, and zeros for a null. Rows with a
   * finite entry in `numbers` may be skipped.
   */
  keys(position: number, numbers?: Float64Array): Int32Array;
  /** Each row's cell as a number. Where that is not finite, the caller must read the cell itself. */
  numbers(position: number, measure: Ordering): Float64Array;
  /** A copy of a cell, which holds no memory of the batch. */
  cell(position: number, row: number): Cell;
}

/** A pass over a large file that DuckDB parses, which is far quicker than reading it cell by cell. */
export interface FastScan {
  /** Its first rows. */
  readonly head: Table;
  readonly expectedRows: number;
  /**
   * Takes the ordering that each column is likely to be read by. Throws "invalid_data" at anything that it cannot parse
   * with certainty, and the caller then falls back on the ordinary reader.
   */
  batches(orderings: readonly (Ordering | undefined)[]): AsyncIterable<CodedBatch>;
}

/** Writes a cell's 64-bit hash to `keys[at]` and `keys[at + 1]`. A null leaves them as they are. */
export function hashInto(keys: Int32Array, at: number, cell: Cell): void {
  if (cell === null) return;
  const text = String(cell);
  let [low, high] = [typeof cell === "string" ? 0x811c9dc5 : 1, text.length];
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    low = Math.imul(low ^ code, 0x01000193);
    high = Math.imul(high + code, 0x85ebca6b);
    high ^= high >>> 13;
  }
  keys[at] = low;
  keys[at + 1] = high;
}

/** V8 keeps a longer piece of a string as a view, which would hold a whole chunk of the file in memory. */
const LONGEST_COPY = 12;

export function codedBatchOf(table: Table): CodedBatch {
  const { columns, rowCount } = table;
  return {
    rowCount,
    keys(position) {
      const { cells, codes } = columns[position];
      const [own, keys] = [new Int32Array(2 * cells.length), new Int32Array(2 * rowCount)];
      for (let code = 0; code < cells.length; code++) hashInto(own, 2 * code, cells[code]);
      for (let row = 0; row < rowCount; row++) {
        keys[2 * row] = own[2 * codes[row]];
        keys[2 * row + 1] = own[2 * codes[row] + 1];
      }
      return keys;
    },
    numbers: (position, { read }) => mapCells(columns[position], read),
    cell(position, row) {
      const cell = cellAt(columns[position], row);
      return typeof cell === "string" && cell.length > LONGEST_COPY ? ` ${cell}`.slice(1) : cell;
    },
  };
}

/** How to read a column's cells as numbers, in order to find the lowest and the highest. */
export interface Ordering {
  /** True for numbers and dates, and false for the counter within an identifier. */
  readonly isQuantity: boolean;
  /** NaN for a cell that has no place in the order. */
  read(cell: Cell): number;
  /** Set if SQL can read the cells too: as ISO 8601 timestamps, or as plain numbers after this many characters. */
  readonly plain?: "moment" | number;
}
