import { countCodes, sum, weighCodes } from "../base/arrays.js";
import type { ColumnSchema } from "./column-schema.js";
import type { Origin } from "./origin.js";

/** A cell exactly as its source holds it. A text file yields strings, and null where a field is empty. */
export type Cell = string | number | boolean | null;

/**
 * How a column's cells are stored: as the strings of a text file, as the JavaScript values that were given, as the
 * digits of bigints, or as the ISO text of `Date` objects.
 */
export const STORAGES = ["text", "value", "bigint", "date"] as const;
export type Storage = (typeof STORAGES)[number];

/** A dictionary-encoded column: row `i` holds `cells[codes[i]]`. Cells are distinct; some may be unused. */
export interface Column {
  readonly name: string;
  readonly storage: Storage;
  readonly cells: readonly Cell[];
  readonly codes: Uint32Array;
  /** The type that it had in a file that has types. */
  readonly origin?: Origin;
  /** Its type, once that is declared or inferred. */
  readonly schema?: ColumnSchema;
  /** Set with the type, for a column of real rows. It goes by cells, and so stays true of any part of those rows. */
  readonly privacy?: ColumnPrivacy;
}

/** What decides which of a column's real cells a model may hold. */
export interface ColumnPrivacy {
  /** If a person may have several rows: all real rows, each with its person, whose number is below `size`. */
  readonly holders?: Pick<Column, "cells" | "codes"> & { readonly personOf: Int32Array; readonly size: number };
  /** Cells that hold a value of a replaced column, and so are never kept. */
  readonly withheld?: ReadonlySet<Cell>;
  /** For text, whose words or fields are learned: whether some hold a value of a replaced column, or are a word of a name there. */
  readonly replaced?: {
    areIn(text: string): boolean;
    isName(lowerCase: string): boolean;
    /** Whether two words are names of one person. */
    isFullName(lowerCase: string, other: string): boolean;
  };
  /** Whether the user asked for its real values, by declaring it a category or naming it as the label. */
  readonly isShown?: boolean;
  /** With `hideRare`, for numbers and dates: its number of people. */
  readonly least?: number;
  /** With `hideRare`: the number or date that the codecs see in place of one that too few people have. */
  readonly substitutes?: ReadonlyMap<Cell, Cell>;
  /** With `hideRare`: how many of its values are hidden. */
  readonly hidden?: number;
}

/** Numbers cells in the order of their first appearance. */
export class Dictionary {
  readonly cells: Cell[] = [];
  readonly #codes = new Map<Cell, number>();

  codeOf(cell: Cell): number {
    let code = this.#codes.get(cell);
    if (code === undefined) {
      code = this.cells.push(cell) - 1;
      this.#codes.set(cell, code);
    }
    return code;
  }
}

/** The values of a column, without its name and type. */
export type Cells = Pick<Column, "cells" | "codes">;

export function buildCells(length: number, cellAt: (row: number) => Cell): Cells {
  const dictionary = new Dictionary();
  const codes = new Uint32Array(length);
  for (let row = 0; row < length; row++) codes[row] = dictionary.codeOf(cellAt(row));
  return { cells: dictionary.cells, codes };
}

export function repeatCell(cell: Cell, length: number): Cells {
  return { cells: [cell], codes: new Uint32Array(length) };
}

export function cellAt(column: Cells, row: number): Cell {
  return column.cells[column.codes[row]];
}

export function takeCells(column: Cells, rows: ArrayLike<number>): Cells {
  const codes = new Uint32Array(rows.length);
  for (let i = 0; i < codes.length; i++) codes[i] = column.codes[rows[i]];
  return { cells: column.cells, codes };
}

/** Maps each distinct cell to another, and merges those that become equal. */
export function replaceCells({ cells, codes }: Cells, replace: (cell: Cell) => Cell): Cells {
  const dictionary = buildCells(cells.length, (code) => replace(cells[code]));
  return { cells: dictionary.cells, codes: codes.map((code) => dictionary.codes[code]) };
}

export function concatCells(pieces: readonly Cells[]): Cells {
  const dictionary = new Dictionary();
  const codes = new Uint32Array(pieces.reduce((length, piece) => length + piece.codes.length, 0));
  let row = 0;
  for (const piece of pieces) {
    const renumbered = new Int32Array(piece.cells.length).fill(-1);
    for (const code of piece.codes) {
      if (renumbered[code] < 0) renumbered[code] = dictionary.codeOf(piece.cells[code]);
      codes[row++] = renumbered[code];
    }
  }
  return { cells: dictionary.cells, codes };
}

/** Each cell that occurs, with its number of rows. Tallies of batches merge by adding their counts. */
export type Tally = ReadonlyMap<Cell, number>;

/** With `weights`, each row counts that many times. */
export function tally({ cells, codes }: Cells, weights?: ArrayLike<number>): Tally {
  const counts = new Map<Cell, number>();
  const byCode = weights ? weighCodes(codes, cells.length, weights) : countCodes(codes, cells.length);
  byCode.forEach((count, code) => {
    if (count > 0) counts.set(cells[code], count);
  });
  return counts;
}

/** One number per row, computed once per distinct cell. */
export function mapCells(column: Cells, toNumber: (cell: Cell) => number): Float64Array {
  const numbers = new Float64Array(column.cells.length);
  for (let code = 0; code < numbers.length; code++) numbers[code] = toNumber(column.cells[code]);
  const mapped = new Float64Array(column.codes.length);
  for (let row = 0; row < mapped.length; row++) mapped[row] = numbers[column.codes[row]];
  return mapped;
}

function compareCells(a: Cell, b: Cell): number {
  if (typeof a !== typeof b) return typeof a < typeof b ? -1 : 1;
  return (a ?? 0) < (b ?? 0) ? -1 : 1;
}

export function totalCount(counts: Tally): number {
  return sum([...counts.values()]);
}

/** Sorts by falling count. Ties go by the cells, so that a model does not reveal the order of the training rows. */
export function commonestFirst(counts: Tally): [cell: Cell, count: number][] {
  return [...counts].sort((a, b) => b[1] - a[1] || compareCells(a[0], b[0]));
}
