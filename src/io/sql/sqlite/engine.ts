/** SQLite files. Other programs do not see the driver's locks, so it reads a copy, and writes under a lock of ours. */
import { existsSync } from "node:fs";
import { chmod, copyFile, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Database } from "node-sqlite3-wasm";
import type { Run } from "../../../base/run.js";
import { counted, quote, quotePath } from "../../../base/text.js";
import { sqlName, sqlString } from "../../../table/sql-quoting.js";
import { cannotRead, cannotWrite, withCleanup, writing } from "../../errors.js";
import { kindOfFile, peekHead, SQLITE_FILE } from "../../files/signature.js";
import { openInput } from "../../input.js";
import { createScratchFolder } from "../../temporary.js";
import { type Catalogue, findNamed } from "../catalogue.js";
import { type FileDriver, openDatabaseFile } from "../database-file.js";
import type { Engine, RawValue, SqlSource, SqlTarget } from "../engine.js";
import { sqlErrorReason } from "../errors.js";
import { isInteger, type SqlType } from "../types.js";
import { readSqliteCatalogue } from "./catalogue.js";
import { storedRows } from "./full-text.js";
import { HASH_FUNCTION, openWide, readerOf, wideEncodingOf } from "./reader.js";
import { boundValue, fromSelected, parametersFor, selectWhole } from "./values.js";

const COPY_ATTEMPTS = 5;
const ROWS_PER_BATCH = 4096;

async function openFile(path: string, setting: string): Promise<Database> {
  const database = new (await import("node-sqlite3-wasm")).default.Database(path);
  // Only this mode opens a database that has a write-ahead log.
  const configure = async (): Promise<void> => database.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA ${setting}`);
  await withCleanup(() => database.close(), configure);
  return database;
}

/** A journal starts with zeros unless the database file may hold part of a transaction. */
async function hasHotJournal(path: string): Promise<boolean> {
  return (await peekHead(`${path}-journal`))[0] > 0;
}

const RECOVER = "close the program that uses it or, if there is none, run any query on it in the sqlite3 shell";

const DRIVER: FileDriver<Database> = {
  kind: SQLITE_FILE,
  // The lock bytes of SQLite's file format. A connection in WAL mode holds one for as long as it is open.
  lockRange: [2 ** 30, 512],
  // An idle connection in rollback mode holds no lock, and notices changes only if the file is not replaced.
  writesInPlace: true,
  async findUnfinished(path) {
    const found = (ending: string, remedy = RECOVER): string =>
      `its ${ending} file shows that it is in use, or was not closed; ${remedy}`;
    // Even empty ones count: locks do not reach across some shared folders.
    for (const ending of ["-wal", "-shm"]) if (existsSync(path + ending)) return found(ending);
    if (await hasHotJournal(path)) return found("-journal");
    return existsSync(`${path}.lock`) ? found(".lock", "remove that if no program uses the database") : undefined;
  },
  // Foreign keys are checked all at once, before the commit.
  open: (path) => openFile(path, "foreign_keys = OFF"),
  close: (database) => database.isOpen && database.close(),
};

/** Copies a database with its logs, until none of them has changed meanwhile. */
async function copySnapshot(path: string, folder: string, description: string, run: Run): Promise<string> {
  const endings = ["", "-wal", "-journal"];
  const state = async (): Promise<string> => {
    const found = endings.map((ending) => stat(path + ending, { bigint: true }).catch(() => undefined));
    return (await Promise.all(found)).map((file) => `${file?.size} ${file?.mtimeNs}`).join();
  };
  for (let attempt = 0; attempt < COPY_ATTEMPTS; attempt++) {
    const [before, copy] = [await state(), join(folder, `${attempt}`)];
    try {
      for (const ending of endings) {
        if (!existsSync(path + ending)) continue;
        await copyFile(path + ending, copy + ending);
        await chmod(copy + ending, 0o600);
      }
      // The driver would not roll an unfinished transaction back.
      if (before === (await state()) && !(await hasHotJournal(copy))) return copy;
    } catch (error) {
      if (before === (await state())) throw error;
    }
    await run.pause();
  }
  if (await hasHotJournal(path)) throw cannotRead(description, `it holds an unfinished transaction; ${RECOVER}`);
  throw cannotRead(description, 'it keeps changing; give a copy that "VACUUM INTO" made');
}

async function openSource(location: string, run: Run): Promise<SqlSource> {
  const { description, locate } = await openInput(location, SQLITE_FILE);
  const path = await locate(run);
  const folder = await createScratchFolder(`a copy of ${description}`);
  const reader = await withCleanup(folder.discard, async () => {
    const copy = await writing(folder.description, () => copySnapshot(path, folder.path, description, run));
    const encoding = await wideEncodingOf(copy);
    return encoding ? openWide(copy, encoding, description) : readerOf(await openFile(copy, "query_only = ON"));
  });
  let others: Catalogue["others"] = [];
  return {
    async catalogue() {
      const catalogue = readSqliteCatalogue(reader);
      others = catalogue.others;
      return catalogue;
    },
    async *rows(table, _, where = "true") {
      const list = table.columns.map(({ name }, i) => `${selectWhole(sqlName(name))} AS c${i}`);
      const place = storedRows(table, others, reader) ?? sqlName(table.name);
      const from = place.startsWith("(") ? `${place} t` : `${place} t NOT INDEXED`;
      const rows: RawValue[][] = [];
      for (const row of reader.iterate(`SELECT ${list} FROM ${from} WHERE ${where}`)) {
        const values = Object.values(row).map((raw) => fromSelected(raw, reader.encoding));
        if (rows.push(values) === ROWS_PER_BATCH) yield rows.splice(0);
      }
      yield rows;
    },
    query: async (sql) => Array.from(reader.iterate(sql), Object.values),
    hash: (columns) => `${HASH_FUNCTION}(${columns.map((column) => `quote(${column})`).join(" || ")})`,
    placeOf: (table) => storedRows(table, others, reader) ?? sqlName(table.name),
    async close() {
      reader.close();
      await folder.discard();
    },
  };
}

/** `description` is what messages call the database. */
export async function openSqliteTarget(
  location: string,
  inputs: readonly string[],
  run: Run,
  description = quotePath(location),
): Promise<SqlTarget> {
  if ((await kindOfFile(location)) === SQLITE_FILE && (await wideEncodingOf(location)))
    throw cannotWrite(
      description,
      "it is in UTF-16, and only UTF-8 is written; choose another name, or write a .sql file",
    );
  const { database, commit, close } = await openDatabaseFile(DRIVER, location, inputs, run);
  database.exec("BEGIN");
  const query = async (sql: string): Promise<unknown[][]> => database.all(sql).map(Object.values);
  const reader = readerOf(database);
  return {
    catalogue: async () => readSqliteCatalogue(reader),
    query,
    async attempt(sql) {
      const reason = await query(sql).then(() => undefined, sqlErrorReason);
      if (reason !== undefined && !database.inTransaction) throw new Error(reason);
      return reason;
    },
    async suspendTriggers(tables) {
      const all = await query("SELECT name, tbl_name, sql FROM sqlite_schema WHERE type = 'trigger' ORDER BY rowid");
      // Triggers that maintain a full-text index stay on.
      const indexes = readSqliteCatalogue(reader).others.filter(({ kind }) => kind === "virtual table");
      const triggers = all.filter(
        ([, table, sql]) => findNamed(tables, `${table}`) && !indexes.some(({ name }) => `${sql}`.includes(name)),
      );
      for (const [name] of triggers) await query(`DROP TRIGGER ${sqlName(`${name}`)}`);
      return triggers.map(([, , sql]) => `${sql}`);
    },
    async clear(tables) {
      for (const { name } of tables) await query(`DELETE FROM ${sqlName(name)}`);
    },
    async load(loads) {
      for (const { table, names, types, rows } of loads) {
        // A table's own ON CONFLICT could drop rows in silence.
        const insert = (list: string): string =>
          `INSERT OR ABORT INTO ${sqlName(table.name)} (${names}) VALUES (${list})`;
        for await (const batch of rows()) {
          // No statement is left open while others run, since it would keep the database from closing.
          const statement = database.prepare(insert(types.map(() => "?").join()));
          try {
            for (const row of batch) {
              const values = row.map((value, i) => value && boundValue(value, types[i]));
              const special = row.some((value) => value?.text.includes("\0")) && parametersFor(values);
              if (special) database.run(insert(special.sql), special.bound);
              else statement.run(values);
            }
          } finally {
            try {
              statement.finalize();
            } catch {
              // Finalizing throws the error of the last row again.
            }
          }
        }
      }
    },
    async afterLoad(tables) {
      for (const { name } of tables) {
        const sql = `SELECT parent, count(*) FROM pragma_foreign_key_check(${sqlString(name)}) GROUP BY 1`;
        const [[parent, count] = []] = await query(sql).catch((error: unknown) => {
          // SQLite lets a key refer to columns that are not unique, and then cannot check it.
          if (!sqlErrorReason(error).includes("foreign key mismatch")) throw error;
          const message = `the foreign keys of table ${quote(name)} are not checked: ${sqlErrorReason(error)}`;
          run.warn({ code: "foreign_keys_unchecked", message, table: name });
          return [];
        });
        if (parent === undefined) continue;
        const orphans = `${counted(Number(count), "row")} whose foreign key is not in table ${quote(parent)}`;
        const remedy = "write that table too, with a row for every key, or write to a folder";
        throw cannotWrite(description, `table ${quote(name)} would have ${orphans}; ${remedy}`);
      }
    },
    commit: () => commit(() => database.exec("COMMIT")),
    close,
  };
}

const NAMES: Partial<Record<SqlType["base"], string>> = {
  float: "REAL",
  boolean: "BOOLEAN",
  date: "DATE",
  time: "TIME",
  timestamp: "DATETIME",
  timestamptz: "TIMESTAMPTZ",
  bytes: "BLOB",
};

export const SQLITE: Engine = {
  name: "SQLite",
  hasSchemas: false,
  ignoresCase: true,
  generatedSuffix: " STORED",
  keepsCreateText: true,
  hasZeroDates: true,
  caselessCollation: "COLLATE NOCASE",
  // A primary key of one integer column is numbered anyway.
  autoIncrement: async () => "",
  typeName(type) {
    const { base, size, list } = type;
    if (list || base === "json" || base === "uuid") return "TEXT";
    if (base === "text") return size.length > 0 ? `VARCHAR(${size})` : "TEXT";
    if (base === "decimal") return size.length > 0 ? `NUMERIC(${size})` : "NUMERIC";
    return isInteger(type) ? "INTEGER" : NAMES[base];
  },
  openSource,
  openTarget: openSqliteTarget,
};
