/** SQLite's catalogue. Checks, formulas and collations are found only in the text of CREATE TABLE. */
import { pushTo } from "../../../base/arrays.js";
import { ACTIONS, type Catalogue, emptyCatalogue, findNamed, type SqlColumn, type SqlTable } from "../catalogue.js";
import { bodyAfter, flatten, is, print, type SqlToken, splitAtCommas, tokenize } from "../tokens.js";
import { FULL_TEXT, fullTextTable } from "./full-text.js";
import { withPlainStrings } from "./quoted-strings.js";
import type { SqliteReader } from "./reader.js";

/** A row of the schema or of a pragma, as text. A null is absent. */
type Row = Readonly<Record<string, string>>;
type Select = (sql: string, ...values: string[]) => Row[];

const SHADOW = /_(?:data|idx|content|docsize|config|segments|segdir|stat|node|parent|rowid)$/;

function textsOf(row: object): Row {
  return Object.fromEntries(
    Object.entries(row).flatMap(([name, value]) => (value === null ? [] : [[name, `${value}`]])),
  );
}

function readTable(select: Select, { name, sql }: Row, entries: readonly Row[]): SqlTable {
  const described = select("SELECT * FROM pragma_table_xinfo(?)", name);
  const names = [name, ...described.map((column) => column.name)];
  const written = bodyAfter("TABLE", sql, "SQLite");
  const body = written && withPlainStrings(written, names, "table");
  const parts = splitAtCommas(tokenize(body ?? "", "SQLite")?.[0]?.items ?? []);
  const key = select("SELECT name FROM pragma_table_xinfo(?) WHERE pk > 0 ORDER BY pk", name).map(({ name }) => name);
  const columns = described.map((row, i): SqlColumn => {
    const after = (keyword: string): SqlToken | undefined => parts[i]?.find((_, at) => is(parts[i][at - 1], keyword));
    return {
      name: row.name,
      type: row.type,
      notNull: row.notnull !== "0",
      collation: after("COLLATE")?.text,
      default: row.dflt_value && withPlainStrings(`(${row.dflt_value})`, [], "query").slice(1, -1),
      generated: Number(row.hidden) > 1 ? print(after("AS")?.items ?? []) : undefined,
      identity: key.length === 1 && key[0] === row.name && /^integer$/i.test(row.type) ? "BY DEFAULT" : undefined,
    };
  });
  const checks = parts.flatMap((part) =>
    part.flatMap((token, at) => {
      if (!is(part[at - 1], "CHECK") || !token.items) return [];
      return [{ name: is(part[at - 3], "CONSTRAINT") ? part[at - 2].text : undefined, sql: print(token.items) }];
    }),
  );
  const listed = select("SELECT * FROM pragma_index_list(?)", name).reverse();
  const unique = listed
    .filter(({ origin }) => origin === "u")
    .map((index) => ({ columns: select("SELECT name FROM pragma_index_info(?)", index.name).map(({ name }) => name) }));
  const indexes = listed.flatMap((index) => {
    const text = entries.find((entry) => entry.type === "index" && entry.name === index.name)?.sql;
    return text
      ? [
          {
            name: index.name,
            unique: index.unique !== "0",
            body: withPlainStrings(bodyAfter("ON", text, "SQLite") ?? "", names, "query"),
          },
        ]
      : [];
  });
  const primaryKey = key.length > 0 ? { columns: key } : undefined;
  return { name, columns, primaryKey, unique, checks, foreignKeys: [], indexes, body };
}

/** A key may spell its parent in another case, and leave out the columns of the primary key. */
function readForeignKeys(select: Select, table: SqlTable, tables: readonly SqlTable[]): SqlTable["foreignKeys"] {
  const rows = select("SELECT * FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq", table.name);
  const keys = new Map<string, Row[]>();
  for (const row of rows) pushTo(keys, row.id, row);
  return [...keys.values()].map((parts) => {
    const [first] = parts;
    const parent = findNamed(tables, first.table);
    return {
      columns: parts.map(({ from }) => from),
      parent: parent?.name ?? first.table,
      parentColumns: parts.map(({ to }, i) =>
        to === undefined
          ? (parent?.primaryKey?.columns[i] ?? "rowid")
          : (findNamed(parent?.columns ?? [], to)?.name ?? to),
      ),
      onDelete: ACTIONS.find((action) => action === first.on_delete),
      onUpdate: ACTIONS.find((action) => action === first.on_update),
    };
  });
}

export function readSqliteCatalogue(reader: SqliteReader): Catalogue {
  const select: Select = (sql, ...values) => Array.from(reader.iterate(sql, values), textsOf);
  const entries = select(
    "SELECT * FROM sqlite_schema WHERE sql NOT NULL AND substr(name, 1, 7) <> 'sqlite_' ORDER BY rowid",
  );
  const ofType = (type: string): Row[] => entries.filter((entry) => entry.type === type);
  const virtual = ofType("table").filter(({ sql }) => /^CREATE VIRTUAL/i.test(sql));
  // This build of SQLite lacks some modules, and so cannot tell which tables are theirs.
  const isShadow = ({ name }: Row): boolean => virtual.some((owner) => name.replace(SHADOW, "") === owner.name);
  const tables = ofType("table")
    .filter((entry) => !virtual.includes(entry) && !isShadow(entry))
    .map((entry) => readTable(select, entry, entries));
  // One that triggers fill only mirrors other tables.
  const searched = virtual.flatMap(({ name, sql }) =>
    ofType("trigger").some((trigger) => trigger.sql.includes(name)) ? [] : (fullTextTable(name, sql) ?? []),
  );
  const aliases = ofType("view").flatMap(({ sql }) =>
    flatten(tokenize(sql, "SQLite") ?? []).filter((token, i, all) => is(all[i - 1], "AS") && token.kind !== "group"),
  );
  const names = [...entries, ...[...tables, ...searched].flatMap(({ columns }) => columns)].map(({ name }) => name);
  const inScope = [...names, ...aliases.map(({ text }) => text)];
  return {
    ...emptyCatalogue("SQLite"),
    tables: [
      ...tables.map((table) => ({ ...table, foreignKeys: readForeignKeys(select, table, tables) })),
      ...searched,
    ],
    views: ofType("view").map(({ name, sql }) => ({
      name,
      body: withPlainStrings(bodyAfter("VIEW", sql, "SQLite") ?? "", inScope, "query"),
    })),
    others: [
      ...virtual.map(({ name }) =>
        findNamed(searched, name) ? { kind: FULL_TEXT, name, table: name } : { kind: "virtual table", name },
      ),
      ...ofType("trigger").map(({ name, tbl_name: on }) => ({
        kind: "trigger",
        name,
        table: findNamed(tables, on)?.name,
      })),
    ],
  };
}
