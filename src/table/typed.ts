import { type Cell, type Column, tally } from "./column.js";
import type { ColumnSchema } from "./column-schema.js";
import { nullTest } from "./spelling.js";
import { Table } from "./table.js";

/** Whether a column gets fake values instead of being modelled. */
export function isFaked({ type }: Partial<ColumnSchema>): boolean {
  return type === "id" || type === "text";
}

/** A column whose type is declared or inferred. */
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
