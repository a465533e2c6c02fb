/** Which kind of database a name stands for. Each kind's code is loaded when it is first used. */
import { stat } from "node:fs/promises";
import { extname } from "node:path";
import type { Run } from "../base/run.js";
import type { Sink } from "../table/stream.js";
import { FOLDER, isFolder, openFolderSink } from "./files/folder.js";
import { openSink, parseName } from "./files/formats.js";
import { namesSqlDatabase } from "./sql/locations.js";
import type { Outline, Store } from "./store.js";

/** Undefined for a name that can only be one table's file, or nothing yet. */
export async function findStore(location: string): Promise<Store | undefined> {
  if (await isFolder(location)) return FOLDER;
  if (namesSqlDatabase(location)) return (await import("./sql/store.js")).SQL;
  return extname(location).toLowerCase() === ".xlsx" ? (await import("./files/excel/store.js")).WORKBOOKS : undefined;
}

/**
 * Opens the output for one table. A name without an extension is a folder, in which the table's file is `fileName`.
 * In a SQL database the table is called like that file.
 */
export async function openTableOutput(
  path: string,
  fileName: () => Promise<string>,
  outline: Pick<Outline, "inputs" | "replace" | "isCopy">,
  run: Run,
): Promise<Sink> {
  if (namesSqlDatabase(path)) {
    const name = parseName(await fileName()).stem;
    const { SQL } = await import("./sql/store.js");
    const sink = await SQL.openSink(path, { ...outline, names: [name], declarations: new Map(), definition: {} }, run);
    return { ...sink, closed: false, write: (batch) => sink.write(name, batch), finish: async () => undefined };
  }
  const isFolderName = path !== "-" && path !== "" && extname(path) === "";
  const existing = isFolderName ? await stat(path).catch(() => undefined) : undefined;
  // A device such as /dev/null has no extension either.
  if (!isFolderName || (existing && !existing.isDirectory())) return openSink(path, outline.inputs, run);
  return openFolderSink(path, await fileName(), outline.inputs, run);
}
