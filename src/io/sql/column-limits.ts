/** What a column's type and collation ask of its values, beyond their kind. */

import { inferColumn } from "../../table/inference/infer.js";
import { isNumeric } from "../../table/quantity.js";
import { sqlName } from "../../table/sql-quoting.js";
import type { Table } from "../../table/table.js";
import { type Catalogue, findNamed, type SqlTable } from "./catalogue.js";
import { indexOnFormulas } from "./formula-keys.js";
import { flatten, is, isIdentifier, type SqlToken } from "./tokens.js";
import { readIndex } from "./translate.js";
import { ignoresCaseIn, isCaseless, parseSqlType } from "./types.js";

/** A table's unique indexes, and its keys on generated columns, all on the columns that rows are made of. */
export function indexesOnStoredColumns(table: SqlTable, { engine }: Catalogue): SqlTable["indexes"] {
  const keys = table.unique
    .filter(({ columns }) => columns.some((name) => findNamed(table.columns, name)?.generated !== undefined))
    .map(({ name, columns }) => ({
      name: name ?? columns.join(),
      unique: true,
      body: `(${columns.map(sqlName).join(", ")})`,
    }));
  return [...table.indexes.filter(({ unique }) => unique), ...keys].map((index) => ({
    ...index,
    body: indexOnFormulas(index.body, table.columns, engine),
  }));
}

/** The columns that a key or a unique index compares without their case. */
export function caselessKeyColumns(table: SqlTable, catalogue: Catalogue): Set<string> {
  const keys = [table.primaryKey ?? [], table.unique].flat().flatMap(({ columns }) => columns);
  const terms = [
    ...keys.map((text): SqlToken[] => [{ kind: "name", text }]),
    ...indexesOnStoredColumns(table, catalogue).flatMap(({ body }) => readIndex(body, catalogue.engine)?.terms ?? []),
  ];
  const found = terms.map(flatten).flatMap((tokens) => {
    const isFolded = tokens.some(
      (token, i) =>
        is(token, "LOWER", "UPPER", "LCASE", "UCASE", "CASEFOLD", "CITEXT") ||
        (is(tokens[i - 1], "COLLATE") && isCaseless(token.text)),
    );
    const columns = tokens.flatMap((token) => (isIdentifier(token) && findNamed(table.columns, token.text)) || []);
    return columns.filter((column) => isFolded || ignoresCaseIn(column, catalogue));
  });
  return new Set(found.map(({ name }) => name));
}

/** Rules that keep the unsigned quantities of a table from going below zero, as one that is computed from others might. */
export function unsignedRules(table: SqlTable, data: Table, catalogue: Catalogue): string[] {
  const keys = [table.primaryKey ?? [], table.foreignKeys].flat().flatMap(({ columns }) => columns);
  return table.columns
    .filter(({ name, type }) => parseSqlType(type, catalogue).unsigned && !keys.includes(name))
    .flatMap(({ name }) => data.columns.filter((column) => column.name === name))
    .filter((column) => isNumeric(inferColumn(column).schema.type))
    .map(({ name }) => `${sqlName(name)} >= 0`);
}
