import type { DuckDBConnection } from "@duckdb/node-api";
import { type Catalogue, emptyCatalogue, findNamed, nameOf, type QualifiedName, type SqlTable } from "../catalogue.js";
import { bodyAfter } from "../tokens.js";

/** The columns that are used of `duckdb_tables()` and its like. Each of these has only some of them. */
type Entry = Record<"schema_name" | "name" | "table_name" | "sql" | "data_type" | "increment_by", string> &
  Record<"constraint_type" | "expression" | "referenced_table", string> &
  Record<"constraint_column_names" | "referenced_column_names" | "labels", string[]> &
  Record<"is_nullable" | "is_generated" | "is_unique", boolean> & { column_default: string | null };

export async function readDuckDbCatalogue(connection: DuckDBConnection): Promise<Catalogue> {
  const list = async (kind: string, name: string, order: string, condition = "true"): Promise<Entry[]> => {
    const sql = `SELECT *, ${name} AS name FROM duckdb_${kind}() WHERE database_name = current_database() AND ${condition} ORDER BY ${order}`;
    return (await connection.runAndReadAll(sql)).getRowObjectsJson() as unknown as Entry[];
  };
  const placeOf = ({ schema_name, name }: Entry): QualifiedName => ({
    schema: schema_name === "main" ? undefined : schema_name,
    name,
  });
  const columns = await list("columns", "column_name", "column_index");
  const constraints = await list("constraints", "constraint_name", "constraint_index");
  const indexes = await list("indexes", "index_name", "name");
  const entries = await list("tables", "table_name", "schema_name, name");
  const tables = entries.map((entry): SqlTable => {
    const place = placeOf(entry);
    const isOwn = (row: Entry): boolean => row.schema_name === entry.schema_name && row.table_name === entry.name;
    const ofType = (type: string): Entry[] => constraints.filter((row) => isOwn(row) && row.constraint_type === type);
    const keys = (type: string): SqlTable["unique"] =>
      ofType(type).map((row) => ({ columns: row.constraint_column_names }));
    return {
      ...place,
      columns: columns.filter(isOwn).map((column) => ({
        name: column.name,
        type: column.data_type,
        notNull: !column.is_nullable,
        [column.is_generated ? "generated" : "default"]: column.column_default ?? undefined,
      })),
      primaryKey: keys("PRIMARY KEY")[0],
      unique: keys("UNIQUE"),
      checks: ofType("CHECK").map(({ expression }) => ({ sql: expression })),
      foreignKeys: ofType("FOREIGN KEY").map((row) => {
        const named = nameOf({ ...place, name: row.referenced_table });
        const parent = findNamed(entries.map(placeOf), named);
        const own = columns.filter(
          (each) => each.schema_name === entry.schema_name && each.table_name === parent?.name,
        );
        return {
          columns: row.constraint_column_names,
          parent: parent ? nameOf(parent) : named,
          parentColumns: row.referenced_column_names.map((name) => findNamed(own, name)?.name ?? name),
        };
      }),
      indexes: indexes
        .filter(isOwn)
        .map(({ name, is_unique, sql }) => ({ name, unique: is_unique, body: bodyAfter("ON", sql, "DuckDB") ?? "" })),
    };
  });
  const enums = await list("types", "type_name", "name", "NOT internal AND labels IS NOT NULL");
  const sequences = await list("sequences", "sequence_name", "name");
  const views = await list("views", "view_name", "name", "NOT internal");
  return {
    ...emptyCatalogue("DuckDB"),
    tables,
    enums: enums.map((row) => ({ ...placeOf(row), spelling: row.name, labels: row.labels })),
    sequences: sequences.map((row) => ({ ...placeOf(row), increment: row.increment_by })),
    views: views.map((row) => ({ ...placeOf(row), body: bodyAfter("VIEW", row.sql, "DuckDB") ?? "" })),
  };
}
