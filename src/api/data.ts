/** The forms in which callers give data, and what can be told about it without reading any rows. */
import { Run } from "../base/run.js";
import { isFolder, listFolder } from "../io/files/folder.js";
import { parseName } from "../io/files/formats.js";
import { listParts } from "../io/files/parquet/parts.js";
import { isUrl } from "../io/sql/engines.js";
import type { StoreOptions } from "../io/store.js";
import { findStore } from "../io/stores.js";
import { Table } from "../table/table.js";

/** A table: the path of a file or of a folder of Parquet parts, a `Table`, or an array of plain objects. */
export type Data = string | Table | readonly object[];

/** A database: the path of a folder, a workbook, or a SQLite or DuckDB file; a `postgres://` or `mysql://` URL; or tables by name. */
export type DatabaseData = string | Readonly<Record<string, Data>>;

/** Tables by name. */
export type Database = Record<string, Table>;

export type DataKind = "table" | "database";

export function isRecord(data: unknown): data is Readonly<Record<string, Data>> {
  return typeof data === "object" && data !== null && !Array.isArray(data) && !(data instanceof Table);
}

/** A file or server with one table, or one that is chosen, counts as that table unless it refers to itself. */
export async function isDatabase(data: unknown, options: StoreOptions = {}, run?: Run): Promise<boolean> {
  if (typeof data !== "string") return isRecord(data);
  const store = await findStore(data);
  // Loading a dump takes long, so it can be aborted. The warnings come when the rows are read.
  const quiet = new Run({
    signal: run?.signal,
    onProgress: ({ phase, done, total }) => run?.report(phase, done, total),
  });
  return store !== undefined && (await store.soleTable(data, options, quiet)) === undefined;
}

export function tableName(data: Data): string {
  if (data instanceof Table) return data.dialect?.table?.name ?? "data";
  return typeof data === "string" && data !== "-" && !isUrl(data) ? parseName(data).stem : "data";
}

/** The paths among a job's inputs, which its output must not overwrite. */
export function pathsAmong(...inputs: unknown[]): string[] {
  return inputs.filter((input): input is string => typeof input === "string" && input !== "-");
}

/** The files and servers that some tables and databases are read from, with a folder's files in its place. */
export async function sourcesOf(...data: unknown[]): Promise<string[]> {
  const paths = pathsAmong(...data.flatMap((each): unknown[] => (isRecord(each) ? Object.values(each) : [each])));
  const filesIn = async (path: string): Promise<readonly string[]> =>
    (await listParts(path))?.map((part) => part.path) ?? (await listFolder(path)).inputs;
  return (await Promise.all(paths.map(async (path) => ((await isFolder(path)) ? filesIn(path) : path)))).flat();
}
