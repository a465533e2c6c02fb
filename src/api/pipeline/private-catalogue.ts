/**
 * A SQL catalogue under `--epsilon`. What it declares is ordinarily settled with the rows at hand: whether a check can be
 * computed, whether a partial index holds in all of them, and in SQLite whether a column has its type.
 */

import { rowsWhere } from "../../base/arrays.js";
import { Run } from "../../base/run.js";
import { type Catalogue, nameOf, type SqlColumn, type SqlTable } from "../../io/sql/catalogue.js";
import { declareTable } from "../../io/sql/declarations.js";
import { is } from "../../io/sql/tokens.js";
import { readIndex } from "../../io/sql/translate.js";
import { kindOf, parseSqlType } from "../../io/sql/types.js";
import type { Contents } from "../../io/store.js";
import type { Declaration } from "../../schema/schema.js";
import { buildCells, type Column, cellAt, repeatCell } from "../../table/column.js";
import type { Kind } from "../../table/origin.js";
import { Table } from "../../table/table.js";
import type { Declarations } from "./declarations.js";

/** A table's keys and columns, by the catalogue alone. */
async function declareWithoutRows(table: SqlTable, catalogue: Catalogue): Promise<Declaration> {
  const indexes = table.indexes.filter(
    ({ body }) => !readIndex(body, catalogue.engine)?.rest.some((token) => is(token, "WHERE")),
  );
  const { rules: _, ...declaration } = await declareTable(
    { ...table, indexes, checks: [] },
    new Table([], undefined, 0),
    catalogue,
    new Run(),
  );
  return declaration;
}

/** One cell of another type costs a column of SQLite its own, so all are read as if they had none. */
function withoutSqlTypes({ columns, dialect, rowCount }: Table): Table {
  const own = columns.map((column) => (column.origin ? { ...column, origin: { kind: column.origin.kind } } : column));
  return new Table(own, dialect, rowCount);
}

/** The same rows, whose declarations no row can sway. They lack the catalogue's rules, which `fitToCatalogue` adds. */
export function withPublicCatalogue<Rows extends Contents & { single?: { name: string; table: Table } }>(
  rows: Rows,
  catalogue: Catalogue,
): Rows {
  const tables = new Map(
    [...rows.tables].map(([name, table]) => [name, catalogue.engine === "SQLite" ? withoutSqlTypes(table) : table]),
  );
  const single = rows.single && { ...rows.single, table: tables.get(rows.single.name) as Table };
  const declare = async (): Promise<Map<string, Declaration>> => {
    const declarations = new Map<string, Declaration>();
    for (const table of catalogue.tables) declarations.set(nameOf(table), await declareWithoutRows(table, catalogue));
    return declarations;
  };
  return { ...rows, tables, single, declare };
}

const FILLERS: Record<Kind, string> = {
  text: "redacted",
  number: "1",
  boolean: "false",
  date: "1970-01-01",
  time: "00:00:00",
  timestamp: "1970-01-01 00:00:00",
  timestamptz: "1970-01-01 00:00:00+00:00",
  json: "{}",
};

function fillerOf(column: SqlColumn, catalogue: Catalogue): string {
  const type = parseSqlType(column.type, catalogue);
  if (type.list) return "[]";
  return type.labels?.[0] ?? (type.base === "text" ? FILLERS.text.slice(0, type.size[0]) : FILLERS[kindOf(type)]);
}

/**
 * A column that the budget is too small for has nulls, which `NOT NULL` forbids. They get the cells of other drawn rows, or
 * one constant if there are none.
 */
function withoutForbiddenNulls(drawn: Table, declaration: Declaration, table: SqlTable, catalogue: Catalogue) {
  const declared = new Map(declaration.columns);
  const keys = declaration.foreignKeys?.flatMap(({ columns }) => columns) ?? [];
  const columns = drawn.columns.map((column): Column => {
    const { name, cells, codes } = column;
    const own = table.columns.find((each) => each.name === name);
    const { type, value } = declared.get(name) ?? {};
    if (!own?.notNull || !cells.includes(null) || keys.includes(name) || type === "ignore" || value !== undefined)
      return column;
    const donors = rowsWhere(codes.length, (row) => cellAt(column, row) !== null);
    const cellOf = (row: number) => cellAt(column, row) ?? cellAt(column, donors[row % donors.length]);
    if (donors.length > 0) return { ...column, ...buildCells(codes.length, cellOf) };
    // The type of text is stated, since a name such as `zip` would have it faked.
    const isText = kindOf(parseSqlType(own.type, catalogue)) === "text";
    declared.set(name, isText ? { type: "category", nulls: [] } : {});
    return { ...column, ...repeatCell(fillerOf(own, catalogue), codes.length) };
  });
  return { table: new Table(columns, drawn.dialect), declaration: { ...declaration, columns: declared } };
}

/** Drawn tables with the catalogue's `NOT NULL`, and those of its rules that can be computed on them. Warns of the others. */
export async function fitToCatalogue(
  drawn: { tables: ReadonlyMap<string, Table>; declarations: Declarations },
  catalogue: Catalogue,
  run: Run,
): Promise<typeof drawn> {
  const [tables, declarations] = [new Map(drawn.tables), new Map(drawn.declarations)];
  for (const sqlTable of catalogue.tables) {
    const name = nameOf(sqlTable);
    const own = declarations.get(name) ?? {};
    const { table, declaration } = withoutForbiddenNulls(tables.get(name) as Table, own, sqlTable, catalogue);
    const { rules = [] } = await declareTable(sqlTable, table, catalogue, run);
    tables.set(name, table);
    declarations.set(
      name,
      rules.length > 0 ? { ...declaration, rules: [...new Set([...rules, ...(own.rules ?? [])])] } : declaration,
    );
  }
  return { tables, declarations };
}
