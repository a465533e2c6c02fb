/** Chooses the store for a path or URL. A store's code is loaded when it is first used. */

import { stat } from "node:fs/promises";
import { extname } from "node:path";
import type { Run } from "../base/run.js";
import type { Sink } from "../table/stream.js";
import { FOLDER, isFolder } from "./files/folder.js";
import { openSink, parseName } from "./files/formats.js";
import { listParts } from "./files/parquet/parts.js";
import { refuseDumpArchive } from "./files/signature.js";
import { namesSqlDatabase } from "./sql/engines.js";
import type { DatabaseSink, OutputChecks, OutputPlan, Store } from "./store.js";

const loadSqlStore = async (): Promise<Store> => (await import("./sql/store.js")).SQL;

/** Undefined for a single table's file or folder of parts, and for a folder that does not exist. */
export async function findStore(location: string): Promise<Store | undefined> {
  await refuseDumpArchive(location);
  if (await isFolder(location)) return (await listParts(location)) ? undefined : FOLDER;
  if (namesSqlDatabase(location)) return loadSqlStore();
  return extname(location).toLowerCase() === ".xlsx" ? (await import("./files/excel/store.js")).WORKBOOKS : undefined;
}

/**
 * Opens the output for one table. A name without an extension is a folder, in which the table's file is `fileName`.
 * In a SQL database the table is called like that file.
 */
export async function openTableOutput(
  path: string,
  fileName: () => Promise<string>,
  { columnNames, ...plan }: Pick<OutputPlan, "inputs" | "replace" | "isCopy"> & { columnNames?: readonly string[] },
  run: Run,
): Promise<Sink & Pick<DatabaseSink, "checks">> {
  const isFolderName = path !== "-" && path !== "" && extname(path) === "";
  // A device such as /dev/null has no extension either.
  const isFolderOutput = isFolderName && ((await stat(path).catch(() => undefined))?.isDirectory() ?? true);
  const store = namesSqlDatabase(path) ? await loadSqlStore() : isFolderOutput ? FOLDER : undefined;
  if (!store) return openSink(path, plan.inputs, run);
  const file = await fileName();
  const table = parseName(file).stem;
  const whole: OutputPlan = {
    ...plan,
    names: [table],
    columnNames: columnNames && new Map([[table, columnNames]]),
    declarations: new Map(),
    definition: { files: [{ table, file }] },
  };
  const sink = await store.openSink(path, whole, run);
  const checks: OutputChecks = async (_, columns) => (await sink.checks?.(table, columns)) ?? [];
  return { finish: async () => undefined, ...sink, checks, closed: false, write: (batch) => sink.write(table, batch) };
}
