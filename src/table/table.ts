import { sum } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import { nearestNames, quote } from "../base/text.js";
import { type Column, concatCells, takeCells } from "./column.js";
import type { Dialect } from "./dialect.js";
import { columnsFromObjects, columnsToObjects, type ObjectOptions, type ParsedRow, type Row } from "./objects.js";

/**
 * Rows and columns in memory. Every cell is kept as its source spelt it. `relddpm inspect --types` writes the types of a
 * table's rows, as they are `Plain` and `Parsed`.
 */
export class Table<Plain = Row, Parsed = ParsedRow> {
  /** @internal The rows after `realRows` are generated. */
  constructor(
    /** @internal */ readonly columns: readonly Column[],
    /** @internal */ readonly dialect?: Dialect,
    readonly rowCount: number = columns[0]?.codes.length ?? 0,
    /** @internal */ readonly realRows: number = rowCount,
  ) {}

  /** The columns are the union of the objects' keys; an absent key is null. */
  static fromObjects(rows: readonly object[]): Table {
    return new Table(columnsFromObjects(rows));
  }

  get columnNames(): string[] {
    return this.columns.map((column) => column.name);
  }

  /**
   * One plain object per row. Cells from a text file become numbers, booleans and nulls where their column is of
   * that type. Dates, codes such as "02", and numbers with more digits than a double holds, stay strings.
   * With `parse`, JSON comes as objects and lists, and dates and timestamps as `Date`s.
   */
  toObjects(options: { readonly parse: true }): Parsed[];
  toObjects(options?: { readonly parse?: false }): Plain[];
  toObjects(options: ObjectOptions): (Plain | Parsed)[];
  toObjects(): Plain[];
  toObjects(options?: ObjectOptions): unknown[] {
    return columnsToObjects(this.columns, this.rowCount, this.dialect, options ?? {});
  }
}

export function takeRows(table: Table, rows: ArrayLike<number>): Table {
  const columns = table.columns.map((column) => ({ ...column, ...takeCells(column, rows) }));
  let realRows = 0;
  while (realRows < rows.length && rows[realRows] < table.realRows) realRows++;
  return new Table(columns, table.dialect, rows.length, realRows);
}

/** Like `takeRows`, but without the cells that none of those rows has. */
export function copyRows(table: Table, rows: ArrayLike<number>): Table {
  // Stacking drops unused cells.
  return concatTables([takeRows(table, rows), takeRows(table, [])]);
}

/** Stacks one or more tables that have the same columns. */
export function concatTables(tables: readonly Table[]): Table {
  const [first] = tables;
  if (tables.length === 1) return first;
  const columns = first.columns.map((column, position) => ({
    ...column,
    ...concatCells(tables.map((table) => table.columns[position])),
  }));
  // The real rows end within the first table that has generated ones.
  const mixed = tables.findIndex(({ realRows, rowCount }) => realRows < rowCount);
  const realRows = sum(tables.slice(0, mixed + 1 || undefined).map((table) => table.realRows));
  return new Table(columns, first.dialect, sum(tables.map((table) => table.rowCount)), realRows);
}

/** The position of the one column of this name, or an error. `asker` starts its message: "the label", "the schema". */
export function findColumn(
  names: readonly string[],
  name: string,
  asker: string,
  code: "invalid_option" | "invalid_schema" = "invalid_option",
): number {
  const position = names.indexOf(name);
  if (position < 0) {
    throw new RelddpmError(code, `${asker} names the unknown column ${quote(name)}; ${nearestNames(name, names)}`);
  }
  if (names.lastIndexOf(name) !== position) {
    throw new RelddpmError(code, `${asker} names ${quote(name)}, but several columns have that name; rename one`);
  }
  return position;
}
