/** Comparing keys. A key is a tuple of cells, and is never read as a quantity. */

import { invalidData } from "../base/error.js";
import { quote } from "../base/text.js";
import { foldText } from "../table/collation.js";
import { type Cell, cellAt, Dictionary } from "../table/column.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { quoteCell } from "../table/inference/column-name.js";
import { isQuantity, plainReader, quantityReader } from "../table/quantity.js";
import { nullTest, parseNumber } from "../table/spelling.js";
import { presentCells, type TypedColumn, type TypedTable } from "../table/typed.js";
import type { Grouping } from "./grouping.js";

/** The whole number that a cell spells, in one spelling and at any size: "7" for 7, "007" and "7.0". */
export function wholeSpelling(cell: Cell): string | undefined {
  const [, sign, digits] = /^([+-]?)(\d+)(?:\.0*)?$/.exec(String(cell).trim()) ?? [];
  return digits === undefined ? undefined : (sign === "-" ? sign : "") + digits.replace(/^0+(?=\d)/, "");
}

/** Whether a key column is compared as whole numbers: it holds nothing else, and none in two spellings. */
export function holdsWholeNumbers(column: TypedColumn): boolean {
  const cells = presentCells(column);
  const numbers = new Set(cells.map(wholeSpelling));
  return cells.length > 0 && !numbers.has(undefined) && numbers.size === cells.length;
}

/** Each row's key as one string, or undefined where any of its cells is null. */
export function keysOf(columns: readonly TypedColumn[], asNumbers: readonly boolean[]): (string | undefined)[] {
  const spellings = columns.map((column, i) => {
    const isNull = nullTest(column.schema);
    return column.cells.map((cell) =>
      isNull(cell) ? undefined : (asNumbers[i] && wholeSpelling(cell)) || String(cell),
    );
  });
  return Array.from(columns[0]?.codes ?? [], (code, row) => {
    if (columns.length === 1) return spellings[0][code];
    const tuple = columns.map((column, i) => spellings[i][column.codes[row]]);
    return tuple.includes(undefined) ? undefined : JSON.stringify(tuple);
  });
}

/** Numbers the tuples of several lists of columns, one list after another. Without columns, all `length` rows agree. */
export function groupTuples(sides: readonly (readonly TypedColumn[])[], length: number): Grouping {
  const groups = new Dictionary();
  const keys = sides.flatMap((columns) =>
    keysOf(
      columns,
      columns.map(() => true),
    ),
  );
  const groupOf = new Int32Array(length).map((_, row) => groups.codeOf(keys[row] ?? null));
  return { groupOf, size: groups.cells.length };
}

/** `table "order", column "id"`, for messages. */
export function describeColumns(table: string, columns: readonly { name: string }[]): string {
  const names = columns.map(({ name }) => quote(name)).join(", ");
  return `table ${quote(table)}, ${columns.length === 1 ? "column" : "columns"} ${names}`;
}

/** Finds the rows of a table by their primary key. */
export interface KeyIndex {
  readonly asNumbers: readonly boolean[];
  readonly rows: ReadonlyMap<string, number>;
  /** The rows by their folded key, if it ignores case. A child may then spell its parent's key in another way. */
  readonly folded?: ReadonlyMap<string, number>;
}

/** A key that several rows have leads to the first of them. With `like`, keys are compared as in that index. */
export function indexRows(columns: readonly TypedColumn[], like?: KeyIndex): KeyIndex {
  const asNumbers = like?.asNumbers ?? columns.map(holdsWholeNumbers);
  const rows = new Map<string, number>();
  for (const [row, key] of keysOf(columns, asNumbers).entries())
    if (key !== undefined && !rows.has(key)) rows.set(key, row);
  if (!columns.some(({ schema }) => schema.ignoreCase)) return { asNumbers, rows };
  return { asNumbers, rows, folded: new Map(Array.from(rows, ([key, row]) => [foldText(key), row])) };
}

/** Refuses a primary key that is missing or repeated. */
export function indexKeys(name: string, table: TypedTable, primaryKey: readonly number[]): KeyIndex {
  const columns = primaryKey.map((position) => table.columns[position]);
  const index = indexRows(columns);
  if (columns.length === 0 || index.rows.size === table.rowCount) return index;
  const firsts = lookUp(index, columns);
  const row = firsts.findIndex((first, own) => first !== own);
  const value = columns.map((column) => quoteCell(column.name, cellAt(column, row))).join(", ");
  const fault =
    firsts[row] === NO_KEY
      ? `row ${row + 1} has no primary key; fill it in`
      : `rows ${firsts[row] + 1} and ${row + 1} have the same primary key ${value}; remove one`;
  throw invalidData(`in ${describeColumns(name, columns)}, ${fault}, or declare another key`);
}

/** -1, 0 or 1: by value for two numbers, and else by their characters. */
export function compareKeys(a: Cell, b: Cell): number {
  const difference = parseNumber(a) - parseNumber(b);
  if (!Number.isNaN(difference)) return Math.sign(difference);
  return String(a) < String(b) ? -1 : Number(String(a) > String(b));
}

/** In place of a parent's row: the key is null, or names no parent. */
export const NO_KEY = -1;

export const ORPHAN = -2;

/** Each row's row in the indexed table by the cells of some columns, or `NO_KEY` or `ORPHAN`. */
export function lookUp({ asNumbers, rows, folded }: KeyIndex, columns: readonly TypedColumn[]): Int32Array {
  return Int32Array.from(keysOf(columns, asNumbers), (key) =>
    key === undefined ? NO_KEY : (rows.get(key) ?? folded?.get(foldText(key)) ?? ORPHAN),
  );
}

/** Gives a text that is equal for two cells if SQL takes them for equal, as it does 1.5 and 1.50. */
export function comparableOf(schema: ColumnSchema): (cell: Cell) => string {
  if (!isQuantity(schema.type)) return String;
  const [read, plain] = [quantityReader(schema), plainReader(schema)];
  return (cell) => {
    const quantity = read(cell);
    if (Number.isNaN(quantity)) return String(cell);
    return (Math.abs(quantity) > Number.MAX_SAFE_INTEGER && wholeSpelling(plain(cell))) || String(quantity);
  };
}
