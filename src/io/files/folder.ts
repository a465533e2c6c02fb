/** A database as a folder with a file per table. */
import { rmdirSync } from "node:fs";
import { mkdir, readdir, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { RelddpmError } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { quote, quoteAll, quotePath } from "../../base/text.js";
import { formatSchema } from "../../schema/schema.js";
import { collect, type Sink } from "../../table/stream.js";
import type { Table } from "../../table/table.js";
import { cannotRead, cannotWrite, reading, writing } from "../faults.js";
import { openPendingFile, type PendingFile } from "../files.js";
import { chooseTables, type Store } from "../store.js";
import { namesTable, openSink, openSource, parseName } from "./formats.js";

export const SCHEMA_FILE = "schema.json";

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

export interface FolderContents {
  /** Each table's file name, by the table's name. */
  readonly files: ReadonlyMap<string, string>;
  readonly hasSchema: boolean;
  /** The files that are neither. */
  readonly others: readonly string[];
}

export async function listFolder(path: string): Promise<FolderContents> {
  const description = `the database ${quotePath(path)}`;
  if (!(await reading(description, () => stat(path))).isDirectory()) {
    throw cannotRead(
      description,
      "it is not a folder; name a folder with a file per table, a workbook, a SQLite or DuckDB file, or a postgres:// URL",
    );
  }
  const entries = await reading(description, () => readdir(path, { withFileTypes: true }));
  const names = entries
    .filter((entry) => !entry.isDirectory() && !entry.name.startsWith("."))
    .map(({ name }) => name)
    .sort();
  const isTable = (name: string): boolean =>
    namesTable(name) && name !== SCHEMA_FILE && !/^(?:readme|licen[cs]e|notice|notes)\.txt$/i.test(name);
  const files = new Map<string, string>();
  for (const file of names.filter(isTable)) {
    const name = parseName(file).stem;
    if (files.has(name)) {
      throw new RelddpmError(
        "invalid_data",
        `${description} has both ${quote(files.get(name))} and ${quote(file)}; keep one file per table`,
      );
    }
    files.set(name, file);
  }
  if (files.size === 0)
    throw new RelddpmError("invalid_data", `${description} has no tables; put a file per table in it`);
  return {
    files,
    hasSchema: names.includes(SCHEMA_FILE),
    others: names.filter((name) => !isTable(name) && name !== SCHEMA_FILE),
  };
}

/** The file for a table that came from none. Its name must stay a plain name within the folder. */
export function fileNameOf(table: string): string {
  if (table === "" || /^\.|[\p{Cc}/\\]/u.test(table)) {
    throw new RelddpmError("cannot_write", `the table name ${quote(table)} cannot be a file's name; rename the table`);
  }
  return `${table}.csv`;
}

/** A folder being written. Its files appear at `commit`, and any others in it are left alone. */
interface PendingFolder {
  table(fileName: string): Promise<Sink>;
  file(fileName: string): Promise<PendingFile>;
  commit(): Promise<void>;
  abort(): Promise<void>;
}

async function openPendingFolder(path: string, inputs: readonly string[], run: Run): Promise<PendingFolder> {
  const existed = await isFolder(path);
  if (!existed && (path === "-" || /^\.[a-z]/i.test(extname(path)))) {
    throw cannotWrite(
      quotePath(path),
      "a database is written to a folder, a workbook or a SQL database; give a name without an extension, one that ends in .xlsx, .sqlite or .duckdb, or a postgres:// URL",
    );
  }
  if (!existed) await writing(quotePath(path), () => mkdir(path));
  const removeIfEmpty = (): void => {
    try {
      if (!existed) rmdirSync(path);
    } catch {
      // It holds the result, or files that are not ours.
    }
  };
  const opened: (Pick<Sink, "commit" | "abort"> & Partial<Pick<Sink, "finish">>)[] = [];
  const remember = <T extends (typeof opened)[number]>(pending: T): T => {
    opened.push(pending);
    // This has to follow the listener that removes temporary files.
    process.off("exit", removeIfEmpty).on("exit", removeIfEmpty);
    return pending;
  };
  const names = new Set<string>();
  const place = (fileName: string): string => {
    names.add(fileName);
    return join(path, fileName);
  };
  return {
    table: async (fileName) => remember(await openSink(place(fileName), inputs, run)),
    file: async (fileName) => remember(await openPendingFile(place(fileName), inputs)),
    async commit() {
      const others = (await readdir(path).catch(() => [])).filter((name) => namesTable(name) && !names.has(name));
      if (names.size > 1 && others.length > 0) {
        run.warn(
          `${quotePath(path)} also holds ${quoteAll(others)} from before, which would be read as part of the database`,
        );
      }
      // Whatever can still fail does so before any file appears.
      for (const pending of opened) await pending.finish?.();
      for (const pending of opened) await pending.commit();
      process.off("exit", removeIfEmpty);
    },
    async abort() {
      for (const pending of opened) await pending.abort();
      process.off("exit", removeIfEmpty);
      removeIfEmpty();
    },
  };
}

/** Opens a folder for one table's file. */
export async function openFolderSink(
  path: string,
  fileName: string,
  inputs: readonly string[],
  run: Run,
): Promise<Sink> {
  const folder = await openPendingFolder(path, inputs, run);
  const sink = await folder.table(fileName).catch(async (error: unknown) => {
    await folder.abort();
    throw error;
  });
  return { closed: false, write: sink.write, finish: sink.finish, commit: folder.commit, abort: folder.abort };
}

export const FOLDER: Store = {
  /** A folder of one file is a database all the same. */
  async soleTable(path, options) {
    if (options.table === undefined) return undefined;
    const names = chooseTables([...(await listFolder(path)).files.keys()], options, quotePath(path));
    return names.length === 1 ? names[0] : undefined;
  },

  async read(path, options, run, take = (source) => collect(source.batches(run))) {
    const folder = await listFolder(path);
    if (folder.others.some((name) => !/\.(?:md|txt|pdf|png|json)$/i.test(name))) {
      run.warn(`not read as tables: ${quoteAll(folder.others)}; a table is a CSV, TSV, JSON, Parquet or .xlsx file`);
    }
    const names = chooseTables([...folder.files.keys()], options, quotePath(path));
    const files = [...folder.files]
      .map(([table, file]) => ({ table, file }))
      .filter(({ table }) => names.includes(table));
    const tables = new Map<string, Table>();
    for (const { table, file } of files) {
      tables.set(table, await take(await openSource(join(path, file), options)));
    }
    return {
      tables,
      definition: { files, hasSchema: folder.hasSchema },
      inputs: [...folder.files.values(), SCHEMA_FILE].map((file) => join(path, file)),
      schemaPath: folder.hasSchema ? join(path, SCHEMA_FILE) : undefined,
    };
  },

  async openSink(path, { names, declarations, definition, inputs }, run) {
    const folder = await openPendingFolder(path, inputs, run);
    const files = new Map(definition.files?.map(({ table, file }) => [table, file]));
    const sinks = new Map<string, Sink>();
    try {
      for (const name of names) sinks.set(name, await folder.table(files.get(name) ?? fileNameOf(name)));
      if (definition.hasSchema) await (await folder.file(SCHEMA_FILE)).write(formatSchema(declarations));
    } catch (error) {
      await folder.abort();
      throw error;
    }
    return { write: async (name, batch) => sinks.get(name)?.write(batch), commit: folder.commit, abort: folder.abort };
  },
};
