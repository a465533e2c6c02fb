/** Tables for full-text search (FTS3, FTS4, FTS5). A driver may lack their module, so they are read from where they store their rows. */
import { sqlName } from "../../../table/sql-quoting.js";
import type { Catalogue, SqlTable } from "../catalogue.js";
import { is, isIdentifier, splitAtCommas, tokenize } from "../tokens.js";
import type { SqliteReader } from "./reader.js";

/** The kind of `others` that marks such a table. */
export const FULL_TEXT = "full-text index of";

/** The table that a CREATE VIRTUAL TABLE defines. Undefined unless it is for full-text search and has rows of its own. */
export function fullTextTable(name: string, sql: string): SqlTable | undefined {
  const [module, list] = (tokenize(sql, "SQLite") ?? []).slice(-2);
  const parts = splitAtCommas(list?.items ?? []).filter((part) => part.length > 0);
  if (!is(module, "FTS3", "FTS4", "FTS5") || parts.some(([first, next]) => is(first, "CONTENT") && is(next, "=")))
    return undefined;
  const named = parts.filter(([first, next]) => !is(next, "=") && !(is(first, "TOKENIZE") && isIdentifier(next)));
  const columns = (named.length > 0 ? named.map(([{ text }]) => text) : ["content"]).map((name) => ({
    name,
    type: "",
  }));
  return { name, columns, unique: [], checks: [], foreignKeys: [], indexes: [] };
}

/** A query in brackets for the rows of such a table. Undefined for any other table. */
export function storedRows(
  { name, columns }: SqlTable,
  others: Catalogue["others"],
  reader: SqliteReader,
): string | undefined {
  if (!others.some(({ kind, table }) => kind === FULL_TEXT && table === name)) return undefined;
  const store = `${name}_content`;
  // The first column there is the row's id.
  const [, ...stored] = reader.iterate("SELECT name FROM pragma_table_info(?)", [store]);
  return `(SELECT ${columns.map(({ name }, i) => `${sqlName(`${stored[i]?.name}`)} AS ${sqlName(name)}`)} FROM ${sqlName(store)})`;
}
