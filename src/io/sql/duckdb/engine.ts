/** DuckDB files, opened without access to any other file. */
import { stat } from "node:fs/promises";
import type { DuckDBConnection } from "@duckdb/node-api";
import type { Run } from "../../../base/run.js";
import { sqlName, sqlString } from "../../../table/sql-quoting.js";
import { openInUtc, streamTexts } from "../../duckdb.js";
import { DUCKDB_FILE } from "../../files/signature.js";
import { openInput } from "../../input.js";
import { nameOf, type SqlTable } from "../catalogue.js";
import { type FileDriver, openDatabaseFile } from "../database-file.js";
import { type Engine, type SqlSource, type SqlTarget, sequenceOf, sqlObjectName, type TableLoad } from "../engine.js";
import { sqlErrorReason } from "../errors.js";
import { isBytes, isInteger, kindOf, parseSqlType, type SqlType } from "../types.js";
import { readDuckDbCatalogue } from "./catalogue.js";

const MODE_SETTINGS = {
  // Without a limit, DuckDB caches every block that it has read.
  READ_ONLY: { memory_limit: "1GB" },
  // A new file then opens in DuckDB 1.5. A file that exists keeps its version.
  READ_WRITE: { storage_compatibility_version: "v1.5.0" },
};

async function openFile(path: string, mode: keyof typeof MODE_SETTINGS, run: Run): ReturnType<typeof openInUtc> {
  const settings = { access_mode: mode, ...MODE_SETTINGS[mode], enable_external_access: "false" };
  const opened = await openInUtc(run.threads, settings, path);
  await opened.connection.run("SET lock_configuration = true");
  return opened;
}

async function openSource(location: string, run: Run): Promise<SqlSource> {
  const path = await (await openInput(location, DUCKDB_FILE)).locate(run);
  // No program can write to a file that is open for reading.
  const { connection, close } = await openFile(path, "READ_ONLY", run);
  return {
    catalogue: () => readDuckDbCatalogue(connection),
    rows(table, types, where) {
      const texts = table.columns.map(({ name }, i) => {
        const conversion = isBytes(types[i]) ? "hex" : kindOf(types[i]) === "json" ? "to_json" : "";
        return `${conversion}(${sqlName(name)})::VARCHAR`;
      });
      return streamTexts(connection, texts, `${sqlObjectName(table)} t WHERE ${where ?? "true"}`);
    },
    query: async (sql) => (await connection.runAndReadAll(sql)).getRows(),
    hash: (columns) => `(hash(${columns}) >> 33)::INTEGER`,
    close: async () => close(),
  };
}

/** For each key by which a table refers to itself, the condition that `child` refers to `parent`. */
function selfJoins(table: SqlTable): { isNull: string; joins: string }[] {
  return table.foreignKeys
    .filter(({ parent }) => parent === nameOf(table))
    .map(({ columns, parentColumns }) => ({
      isNull: columns.map((name) => `child.${sqlName(name)} IS NULL`).join(" OR "),
      joins: columns.map((name, i) => `child.${sqlName(name)} = parent.${sqlName(parentColumns[i])}`).join(" AND "),
    }));
}

/** DuckDB needs a row's parent to exist before the statement starts, so a tree is inserted level by level. */
async function loadTable(connection: DuckDBConnection, load: TableLoad): Promise<void> {
  const { table, columns, names, types, rows } = load;
  const place = sqlObjectName(table);
  const isGiven = (name: string): boolean => columns.some((column) => column.name === name);
  const keys = selfJoins({ ...table, foreignKeys: table.foreignKeys.filter((key) => key.columns.every(isGiven)) });
  const stage = "temp.relddpm_stage";
  if (keys.length > 0) await connection.run(`CREATE TEMP TABLE ${stage} AS SELECT ${names} FROM ${place} LIMIT 0`);
  const values = columns.map(({ type }, i) => {
    const cell = `cells[${i + 1}]`;
    if (kindOf(types[i]) === "json") return `${cell}::JSON::${type}`;
    return types[i].base === "bytes" ? `unhex(${cell})` : `${cell}::${type}`;
  });
  const insert = `INSERT INTO ${keys.length > 0 ? stage : place} (${names})
    SELECT ${values} FROM (SELECT unnest(from_json($1::VARCHAR, '[["VARCHAR"]]')) AS cells)`;
  for await (const batch of rows()) {
    await connection.run(insert, [JSON.stringify(batch.map((row) => row.map((value) => value?.text ?? null)))]);
  }
  if (keys.length === 0) return;
  const isReady = keys.map(({ isNull, joins }) => `(${isNull} OR EXISTS (FROM ${place} parent WHERE ${joins}))`);
  const readyIds = `SELECT rowid AS id FROM ${stage} child WHERE ${isReady.join(" AND ")}`;
  for (let moved = 1; moved > 0; ) {
    await connection.run(`CREATE OR REPLACE TEMP TABLE relddpm_ready AS ${readyIds}`);
    const ready = `FROM ${stage} WHERE rowid IN (FROM temp.relddpm_ready)`;
    moved = (await connection.run(`INSERT INTO ${place} (${names}) SELECT * ${ready} ORDER BY rowid`)).rowsChanged;
    await connection.run(`DELETE ${ready}`);
  }
  await connection.run(`INSERT INTO ${place} (${names}) FROM ${stage}; DROP TABLE ${stage}`);
}

async function openTarget(location: string, inputs: readonly string[], run: Run): Promise<SqlTarget> {
  const driver: FileDriver<Awaited<ReturnType<typeof openFile>>> = {
    kind: DUCKDB_FILE,
    // Every connection locks the whole file, so any byte will do.
    lockRange: [2 ** 50, 1],
    // DuckDB has no savepoints, so a refused statement would end the transaction.
    writesInPlace: false,
    async findUnfinished(path) {
      if (!(await stat(`${path}.wal`).catch(() => undefined))?.size) return undefined;
      return "its .wal file shows that it is in use, or was not closed; open and close it with DuckDB, or choose another name";
    },
    open: (path) => openFile(path, "READ_WRITE", run),
    close: (database) => database.close(),
  };
  const { database, commit, close } = await openDatabaseFile(driver, location, inputs, run);
  const { connection } = database;
  const query = async (sql: string): Promise<unknown[][]> => {
    // Unlike `run`, this refuses a second statement.
    const statement = await connection.prepare(sql);
    return (await statement.runAndReadAll().finally(() => statement.destroySync())).getRows();
  };
  return {
    catalogue: () => readDuckDbCatalogue(connection),
    query,
    attempt: (sql) => query(sql).then(() => undefined, sqlErrorReason),
    async clear(tables) {
      for (const table of [...tables].reverse()) {
        const place = sqlObjectName(table);
        const isLeaf = selfJoins(table).map(({ joins }) => ` AND NOT EXISTS (FROM ${place} child WHERE ${joins})`);
        while ((await connection.run(`DELETE FROM ${place} parent WHERE true${isLeaf.join("")}`)).rowsChanged > 0);
      }
    },
    async load(loads) {
      for (const load of loads) await loadTable(connection, load);
    },
    async afterLoad(tables, catalogue) {
      const reached = new Map<string, bigint>();
      for (const table of tables) {
        for (const column of table.columns) {
          const sequence = sequenceOf(column);
          if (sequence === undefined || !isInteger(parseSqlType(column.type, catalogue))) continue;
          const [[most]] = await query(`SELECT max(${sqlName(column.name)})::BIGINT FROM ${sqlObjectName(table)}`);
          if (typeof most === "bigint" && most > (reached.get(sequence) ?? 0n)) reached.set(sequence, most);
        }
      }
      for (const [sequence, most] of reached) {
        await query(`SELECT setval(${sqlString(sequence)}, greatest(${most}, nextval(${sqlString(sequence)})))`);
      }
    },
    commit: () => commit(() => query("CHECKPOINT")),
    close,
  };
}

/** The types that DuckDB does not call as `SqlType.base` does. */
const NAMES: Partial<Record<SqlType["base"], string>> = {
  float: "DOUBLE",
  text: "VARCHAR",
  timestamptz: "TIMESTAMP WITH TIME ZONE",
  bytes: "BLOB",
};

export function duckDbTypeName(type: SqlType): string | undefined {
  const { base, size, labels, list } = type;
  if (list) return base === "json" ? "JSON" : `${duckDbTypeName({ ...type, list: false }) ?? "VARCHAR"}[]`;
  if (base === "decimal") return size[0] <= 38 ? `DECIMAL(${size[0]},${size[1] ?? 0})` : "DOUBLE";
  if (labels) return `ENUM(${labels.map(sqlString).join(", ")})`;
  return ["enum", "interval", "address", "other"].includes(base) ? undefined : (NAMES[base] ?? base.toUpperCase());
}

export const DUCKDB: Engine = {
  name: "DuckDB",
  hasSchemas: true,
  ignoresCase: true,
  generatedSuffix: "",
  typeName: duckDbTypeName,
  async autoIncrement(column, { schema, name }, target) {
    const sequence = sqlObjectName({ schema, name: `${name}_${column.name}_seq`.replace(/\W/g, "_") });
    await target.attempt(`CREATE SEQUENCE ${sequence}`);
    return `DEFAULT nextval(${sqlString(sequence)})`;
  },
  openSource,
  openTarget,
};
