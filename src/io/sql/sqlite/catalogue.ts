/** SQLite's catalogue. Checks, formulas and collations are found only in the text of CREATE TABLE. */
import type { Database } from "node-sqlite3-wasm";
import { ACTIONS, type Catalogue, emptyCatalogue, findNamed, type SqlColumn, type SqlTable } from "../catalogue.js";
import { bodyAfter, is, print, type SqlToken, splitAtCommas, tokenize } from "../tokens.js";

type Select = <Row>(sql: string, ...values: string[]) => Row[];

interface Entry {
  type: string;
  name: string;
  tbl_name: string;
  sql: string;
}

function readColumns(
  select: Select,
  table: string,
  parts: readonly SqlToken[][],
): { columns: SqlColumn[]; key: string[] } {
  const rows = select<{
    name: string;
    type: string;
    notnull: number;
    dflt_value: string | null;
    pk: number;
    hidden: number;
  }>("SELECT * FROM pragma_table_xinfo(?)", table);
  const key = rows.filter(({ pk }) => pk > 0).sort((a, b) => a.pk - b.pk);
  const columns = rows.map((row, i): SqlColumn => {
    const after = (keyword: string): SqlToken | undefined => parts[i]?.find((_, at) => is(parts[i][at - 1], keyword));
    return {
      name: row.name,
      type: row.type,
      notNull: row.notnull > 0,
      collation: after("COLLATE")?.text,
      default: row.dflt_value ?? undefined,
      generated: row.hidden > 1 ? print(after("AS")?.items ?? []) : undefined,
      identity: key.length === 1 && key[0] === row && /^integer$/i.test(row.type) ? "BY DEFAULT" : undefined,
    };
  });
  return { columns, key: key.map(({ name }) => name) };
}

function readTable(select: Select, { name, sql }: Entry, entries: readonly Entry[]): SqlTable {
  const body = bodyAfter("TABLE", sql, "SQLite");
  const parts = splitAtCommas(tokenize(body ?? "", "SQLite")?.[0]?.items ?? []);
  const { columns, key } = readColumns(select, name, parts);
  const checks = parts.flatMap((part) =>
    part.flatMap((token, at) => {
      if (!is(part[at - 1], "CHECK") || !token.items) return [];
      return [{ name: is(part[at - 3], "CONSTRAINT") ? part[at - 2].text : undefined, sql: print(token.items) }];
    }),
  );
  const listed = select<{ name: string; unique: number; origin: string }>(
    "SELECT * FROM pragma_index_list(?)",
    name,
  ).reverse();
  const unique = listed
    .filter(({ origin }) => origin === "u")
    .map((index) => ({
      columns: select<Entry>("SELECT name FROM pragma_index_info(?)", index.name).map(({ name }) => name),
    }));
  const indexes = listed.flatMap((index) => {
    const text = entries.find((entry) => entry.type === "index" && entry.name === index.name)?.sql;
    return text ? [{ name: index.name, unique: index.unique > 0, body: bodyAfter("ON", text, "SQLite") ?? "" }] : [];
  });
  const primaryKey = key.length > 0 ? { columns: key } : undefined;
  return { name, columns, primaryKey, unique, checks, foreignKeys: [], indexes, body };
}

/** A key may spell its parent in another case, and leave out the columns of the primary key. */
function readForeignKeys(select: Select, table: SqlTable, tables: readonly SqlTable[]): SqlTable["foreignKeys"] {
  const rows = select<{
    id: number;
    seq: number;
    table: string;
    from: string;
    to: string | null;
    on_update: string;
    on_delete: string;
  }>("SELECT * FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq", table.name);
  return rows
    .filter(({ seq }) => seq === 0)
    .map((first) => {
      const parts = rows.filter(({ id }) => id === first.id);
      const parent = findNamed(tables, first.table);
      return {
        columns: parts.map(({ from }) => from),
        parent: parent?.name ?? first.table,
        parentColumns: parts.map(({ to }, i) =>
          to === null
            ? (parent?.primaryKey?.columns[i] ?? "rowid")
            : (findNamed(parent?.columns ?? [], to)?.name ?? to),
        ),
        onDelete: ACTIONS.find((action) => action === first.on_delete),
        onUpdate: ACTIONS.find((action) => action === first.on_update),
      };
    });
}

export function readSqliteCatalogue(database: Database): Catalogue {
  const select: Select = <Row>(sql: string, ...values: string[]) => database.all(sql, values) as Row[];
  const entries = select<Entry>(
    "SELECT * FROM sqlite_schema WHERE sql NOT NULL AND substr(name, 1, 7) <> 'sqlite_' ORDER BY rowid",
  );
  const ofType = (type: string): Entry[] => entries.filter((entry) => entry.type === type);
  const virtual = ofType("table").filter(({ sql }) => /^CREATE VIRTUAL/i.test(sql));
  // This build of SQLite lacks some modules, and so cannot tell which tables are theirs.
  const isShadow = ({ name }: Entry): boolean =>
    virtual.some(
      (owner) =>
        name.replace(/_(?:data|idx|content|docsize|config|segments|segdir|stat|node|parent|rowid)$/, "") === owner.name,
    );
  const tables = ofType("table")
    .filter((entry) => !virtual.includes(entry) && !isShadow(entry))
    .map((entry) => readTable(select, entry, entries));
  return {
    ...emptyCatalogue("SQLite"),
    tables: tables.map((table) => ({ ...table, foreignKeys: readForeignKeys(select, table, tables) })),
    views: ofType("view").map(({ name, sql }) => ({ name, body: bodyAfter("VIEW", sql, "SQLite") ?? "" })),
    others: [
      ...virtual.map(({ name }) => ({ kind: "virtual table", name })),
      ...ofType("trigger").map(({ name, tbl_name }) => ({
        kind: "trigger",
        name,
        table: findNamed(tables, tbl_name)?.name,
      })),
    ],
  };
}
