import { type Cell, type Column, tally } from "./column.js";
import type { ColumnSchema } from "./column-schema.js";
import { nullTest } from "./spelling.js";
import { Table } from "./table.js";

/** Whether a column's values are made up rather than modelled. */
export function isMadeUp({ type }: Partial<ColumnSchema>): boolean {
  return type === "id" || type === "text";
}

/** A column whose type is settled. */
export type TypedColumn = Column & { readonly schema: ColumnSchema };

export interface TypedTable extends Table {
  readonly columns: readonly TypedColumn[];
}

/** The distinct cells of a column that are not null. */
export function presentCells(column: TypedColumn): Cell[] {
  const isNull = nullTest(column.schema);
  return [...tally(column).keys()].filter((cell) => !isNull(cell));
}

export function withSchemas(table: Table, schemas: readonly ColumnSchema[]): TypedTable {
  const columns = table.columns.map((column, position) => ({ ...column, schema: schemas[position] }));
  return new Table(columns, table.dialect, table.rowCount) as TypedTable;
}
