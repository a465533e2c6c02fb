import { type Cell, cellAt, mapCells } from "./column.js";
import type { Table } from "./table.js";

/** Some consecutive rows, in a form that can be counted without making a JavaScript value of every cell. */
export interface CodedBatch {
  readonly rowCount: number;
  /**
   * Two integers for each row: a hash of its cell, which is the same in every stretch of the table, and zeros for a
   * null. Rows that have one of the `numbers` need none.
   */
  keys(position: number, numbers?: Float64Array): Int32Array;
  /** Each row's number. One that is not finite says nothing, and the cell must be read. */
  numbers(position: number, measure: Measure): Float64Array;
  /** May be kept. */
  cell(position: number, row: number): Cell;
}

/** A quick way through a large table. */
export interface FastScan {
  /** Its first rows. */
  readonly head: Table;
  readonly expectedRows: number;
  /** Takes the measures that are likely to be asked for. It throws "invalid_data" at anything that it cannot be sure of. */
  stretches(measures: readonly (Measure | undefined)[]): AsyncIterable<CodedBatch>;
}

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

export interface Measure {
  /** False for the counter within an identifier. */
  readonly isQuantity: boolean;
  /** NaN for a cell that has no place in the order. */
  read(cell: Cell): number;
  /** Set if any program can read it: an ISO 8601 moment, or a plain number after this many characters. */
  readonly plain?: "moment" | number;
}
