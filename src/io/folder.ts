/** A database as a folder with a file per table. */
import { rmdirSync } from "node:fs";
import { mkdir, readdir, stat } from "node:fs/promises";
import { extname, join } from "node:path";
import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { quote, quoteAll, quotePath } from "../base/text.js";
import type { Sink } from "../table/stream.js";
import { cannotRead, cannotWrite, reading, writing } from "./faults.js";
import { openPendingFile, type PendingFile } from "./files.js";
import { namesTable, openSink, parseName } from "./formats.js";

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
    throw cannotRead(description, "it is not a folder; name a folder with a file per table");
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
export interface PendingFolder {
  table(fileName: string): Promise<Sink>;
  file(fileName: string): Promise<PendingFile>;
  commit(): Promise<void>;
  abort(): Promise<void>;
}

export async function openPendingFolder(path: string, inputs: readonly string[], run: Run): Promise<PendingFolder> {
  const existed = await isFolder(path);
  if (!existed && (path === "-" || /^\.[a-z]/i.test(extname(path)))) {
    throw cannotWrite(quotePath(path), "a database is written to a folder; give a name without an extension");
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

/** Opens the output for one table. A name without an extension is a folder, in which the table's file is `fileName`. */
export async function openTableOutput(
  path: string,
  fileName: () => Promise<string>,
  inputs: readonly string[],
  run: Run,
): Promise<Sink> {
  const isFolderName = path !== "-" && path !== "" && extname(path) === "";
  const existing = isFolderName ? await stat(path).catch(() => undefined) : undefined;
  // A device such as /dev/null has no extension either.
  if (!isFolderName || (existing && !existing.isDirectory())) return openSink(path, inputs, run);
  const name = await fileName();
  const folder = await openPendingFolder(path, inputs, run);
  const sink = await folder.table(name).catch(async (error: unknown) => {
    await folder.abort();
    throw error;
  });
  return { closed: false, write: sink.write, finish: sink.finish, commit: folder.commit, abort: folder.abort };
}
