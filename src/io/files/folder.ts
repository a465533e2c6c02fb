/** A database as a folder with a file per table. */
import { rmdirSync } from "node:fs";
import { access, constants, mkdir, readdir, stat } from "node:fs/promises";
import { basename, extname, join, resolve } from "node:path";
import { invalidData, RelddpmError } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { quote, quoteAll, quotePath } from "../../base/text.js";
import { formatSchema } from "../../schema/schema.js";
import { collect, type Sink } from "../../table/stream.js";
import type { Table } from "../../table/table.js";
import { cannotRead, cannotWrite, reading, withCleanup, writing } from "../errors.js";
import { openPendingFile, type PendingFile } from "../files.js";
import { chooseTables, type DatabaseSink, type OutputPlan, type Store } from "../store.js";
import { namesTable, openSink, openSource, parseName } from "./formats.js";
import { isPartName, listParts } from "./parquet/parts.js";

export const SCHEMA_FILE = "schema.json";

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

/** The name of the file that stands for a table's folder of Parquet parts in an output. */
export const fileNameOfParts = (folder: string): string => `${tableNameOfParts(folder)}.parquet`;

const tableNameOfParts = (folder: string): string => basename(resolve(folder)).replace(/\.(?:parquet|pq)$/i, "");

interface FolderContents {
  /** Each table's file or folder of parts, by the table's name. */
  readonly files: ReadonlyMap<string, string>;
  /** The name of each table's file in an output. */
  readonly outputs: ReadonlyMap<string, string>;
  /** The paths of all files that are read. */
  readonly inputs: readonly string[];
  readonly hasSchema: boolean;
  /** The files that are neither tables nor the schema. */
  readonly others: readonly string[];
}

export async function listFolder(path: string): Promise<FolderContents> {
  const description = `the database ${quotePath(path)}`;
  if (!(await reading(description, () => stat(path))).isDirectory()) {
    throw cannotRead(
      description,
      "it is not a folder; name a folder with a file per table, a workbook, a SQLite or DuckDB file, or a postgres:// or mysql:// URL",
    );
  }
  const entries = await reading(description, () => readdir(path, { withFileTypes: true }));
  const visible = entries.flatMap((entry) => (entry.isDirectory() || entry.name.startsWith(".") ? [] : entry.name));
  const names = visible.filter((name) => name !== SCHEMA_FILE).sort();
  const isTable = (name: string): boolean =>
    namesTable(name) && !/^(?:readme|licen[cs]e|notice|notes)\.txt$/i.test(name);
  const [files, outputs] = [new Map<string, string>(), new Map<string, string>()];
  const inputs = [join(path, SCHEMA_FILE)];
  const add = (name: string, file: string, output: string, paths: readonly string[]): void => {
    const other = files.get(name);
    if (other) throw invalidData(`${description} has both ${quote(other)} and ${quote(file)}; keep one file per table`);
    files.set(name, file);
    outputs.set(name, output);
    for (const each of paths) inputs.push(each);
  };
  const folders = entries.flatMap((entry) => (entry.isDirectory() && !/^[._]|=/.test(entry.name) ? entry.name : []));
  for (const file of [...names.filter(isTable), ...folders].sort()) {
    // A folder that this user may not read, such as lost+found, is no table.
    if (
      folders.includes(file) &&
      (await access(join(path, file), constants.R_OK).then(
        () => false,
        () => true,
      ))
    )
      continue;
    const parts = (await listParts(join(path, file)))?.map((part) => part.path);
    if (parts) add(tableNameOfParts(file), file, fileNameOfParts(file), parts);
    else if (!folders.includes(file)) add(parseName(file).stem, file, file, [join(path, file)]);
  }
  if (files.size === 0) {
    const isPartitioned = entries.some((entry) => entry.isDirectory() && entry.name.includes("="));
    const remedy = isPartitioned ? "partitions may hold only Parquet files" : "put a file per table in it";
    throw invalidData(`${description} has no tables; ${remedy}`);
  }
  const others = names.filter((name) => !isTable(name));
  return { files, outputs, inputs, hasSchema: visible.includes(SCHEMA_FILE), others };
}

/** The file name for a table that was not read from a file. Refuses a name that is hidden or leaves the folder. */
export function fileNameOf(table: string): string {
  if (table === "" || /^\.|[\p{Cc}/\\]/u.test(table)) {
    throw new RelddpmError("cannot_write", `the table name ${quote(table)} cannot be a file's name; rename the table`);
  }
  return `${table}.csv`;
}

/** The folder's files appear at `commit`, and any others in it are left alone. */
async function openFolderSink(path: string, plan: OutputPlan, run: Run): Promise<DatabaseSink> {
  const { names, declarations, definition, inputs } = plan;
  const existed = await isFolder(path);
  if (!existed && (path === "-" || /^\.[a-z]/i.test(extname(path)))) {
    throw cannotWrite(
      quotePath(path),
      "a database is written to a folder, a workbook or a SQL database; give a name without an extension, one that ends in .xlsx, .sqlite or .duckdb, or a postgres:// or mysql:// URL",
    );
  }
  const files = names.map((name) => definition.files?.find(({ table }) => table === name)?.file ?? fileNameOf(name));
  if (definition.hasSchema) files.push(SCHEMA_FILE);
  if (!existed) await writing(quotePath(path), () => mkdir(path));
  const removeIfEmpty = (): void => {
    try {
      if (!existed) rmdirSync(path);
    } catch {
      // It holds the result, or files that are not ours.
    }
  };
  const sinks = new Map<string, Sink>();
  let schema: PendingFile | undefined;
  const finish = async (): Promise<void> => {
    for (const sink of sinks.values()) await sink.finish();
  };
  const abort = async (): Promise<void> => {
    for (const pending of [...sinks.values(), schema]) await pending?.abort();
    process.off("exit", removeIfEmpty);
    removeIfEmpty();
  };
  process.on("exit", removeIfEmpty);
  await withCleanup(abort, async () => {
    for (const [i, name] of names.entries()) sinks.set(name, await openSink(join(path, files[i]), inputs, run, name));
    if (definition.hasSchema) schema = await openPendingFile(join(path, SCHEMA_FILE), inputs);
    await schema?.write(formatSchema(declarations));
  });
  return {
    write: async (name, batch) => sinks.get(name)?.write(batch),
    finish,
    async commit() {
      const others = (await readdir(path).catch(() => [])).filter((name) => namesTable(name) && !files.includes(name));
      if (files.length > 1 && others.length > 0) {
        run.warn({
          code: "stale_files",
          message: `${quotePath(path)} also holds ${quoteAll(others)} from before, which would be read as part of the database`,
        });
      }
      // Whatever can still fail does so before any file appears.
      await finish();
      for (const pending of [...sinks.values(), schema]) await pending?.commit();
      process.off("exit", removeIfEmpty);
    },
    abort,
  };
}

export const FOLDER: Store = {
  /** A folder is a database even if it has one file, unless --table chooses it. */
  async soleTable(path, options) {
    if (options.table === undefined) return undefined;
    const names = chooseTables([...(await listFolder(path)).files.keys()], options, quotePath(path));
    return names.length === 1 ? names[0] : undefined;
  },

  async read(path, options, run, take = (source) => collect(source.batches(run))) {
    const folder = await listFolder(path);
    if (folder.others.some((name) => !/\.(?:md|txt|pdf|png|json)$/i.test(name))) {
      run.warn({
        code: "tables_skipped",
        message: `not read as tables: ${quoteAll(folder.others)}; a table is a CSV, TSV, JSON, Parquet or .xlsx file`,
      });
    }
    const names = chooseTables([...folder.files.keys()], options, quotePath(path));
    if (names.length > 1 && [...folder.files.values()].every(isPartName)) {
      run.warn({
        code: "parts_read_as_tables",
        message: `the files of ${quotePath(path)} look like parts of one table, but each is read as a table; only a folder with nothing but Parquet parts is one`,
      });
    }
    const tables = new Map<string, Table>();
    for (const table of names) {
      tables.set(table, await take(await openSource(join(path, folder.files.get(table) as string), options, table)));
    }
    const files = names.map((table) => ({ table, file: folder.outputs.get(table) as string }));
    return {
      tables,
      definition: { files, hasSchema: folder.hasSchema },
      inputs: folder.inputs,
      schemaPath: folder.hasSchema ? join(path, SCHEMA_FILE) : undefined,
    };
  },

  openSink: openFolderSink,
};
