import { countCodes } from "../base/arrays.js";
import type { Cell, Column } from "./column.js";
import type { ColumnSchema } from "./column-schema.js";
import { nullTest } from "./spelling.js";
import { Table } from "./table.js";

/** Whether a column gets fake values instead of being modelled. */
export function isFaked({ type }: Partial<ColumnSchema>): boolean {
  return type === "id" || type === "text";
}

/** Whether two rows may get the same fake value. */
export function mayRepeat({ type, unique }: ColumnSchema): boolean {
  return type === "id" ? unique === false : type === "text" && !unique;
}

/** A column whose type is declared or inferred. */
export type TypedColumn = Column & { readonly schema: ColumnSchema };

export interface TypedTable extends Table {
  readonly columns: readonly TypedColumn[];
}

/** The distinct cells of a column that are not null, each with its number of rows. */
export function presentCounts({ cells, codes, schema }: TypedColumn): [cell: Cell, count: number][] {
  const isNull = nullTest(schema);
  const present: [Cell, number][] = [];
  countCodes(codes, cells.length).forEach((count, code) => {
    if (count > 0 && !isNull(cells[code])) present.push([cells[code], count]);
  });
  return present;
}

export function presentCells(column: TypedColumn): Cell[] {
  return presentCounts(column).map(([cell]) => cell);
}

export function withSchemas(table: Table, schemas: readonly ColumnSchema[]): TypedTable {
  const columns = table.columns.map((column, position) => ({ ...column, schema: schemas[position] }));
  return new Table(columns, table.dialect, table.rowCount) as TypedTable;
}
