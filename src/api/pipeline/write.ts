/** The last stage: every command's rows go through one writer, and appear whole or not at all. No cell changes here. */

import { invalidOption } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { FOLDER } from "../../io/files/folder.js";
import { openPendingFile } from "../../io/files.js";
import { namesSqlDatabase } from "../../io/sql/engines.js";
import { namesScript } from "../../io/sql/script/names.js";
import type { DatabaseSink, OutputChecks, OutputPlan } from "../../io/store.js";
import { findStore, openTableOutput } from "../../io/stores.js";
import type { Table } from "../../table/table.js";

/** A batch of rows for each of some tables, by name and parents first. A single table's blocks have one entry. */
export type TableBatches = ReadonlyMap<string, Table>;

interface TableLayout extends Pick<OutputPlan, "inputs" | "replace" | "dialect" | "isCopy"> {
  /** What the table's file is called if the output is a folder. */
  fileName(): Promise<string>;
  /** It may read the data, and so is called only for a SQL output, which can refuse the names before any training. */
  columnNames?(): Promise<readonly string[] | undefined>;
}

/** What is to be written: a single table, or the tables of a database. */
export type OutputLayout = TableLayout | OutputPlan;

type Writer = DatabaseSink & { isClosed?(): boolean };

async function openWriter(output: string, layout: OutputLayout, run: Run): Promise<Writer> {
  if (!("fileName" in layout)) return ((await findStore(output)) ?? FOLDER).openSink(output, layout, run);
  const columnNames = namesSqlDatabase(output) ? await layout.columnNames?.() : undefined;
  const { fileName, ...plan } = { ...layout, columnNames };
  const sink = await openTableOutput(output, fileName, plan, run);
  return {
    write: (_, batch) => sink.write(batch),
    commit: () => sink.commit(),
    abort: () => sink.abort(),
    isClosed: () => sink.closed,
    checks: sink.checks,
  };
}

/**
 * Writes blocks as they come. The output is opened before the first block is asked for, and so before any training,
 * which learns of its checks from `run`.
 * Without an output the blocks are only consumed. It stops early when the reader of a pipe has left.
 */
export async function writeBlocks(
  output: string | undefined,
  layout: OutputLayout,
  run: Run & { outputChecks?: OutputChecks },
  blocks: AsyncIterable<TableBatches> | Iterable<TableBatches>,
): Promise<void> {
  if (layout.dialect && !namesScript(output ?? ""))
    throw invalidOption("--dialect applies only to a .sql output; name one, or leave it out");
  const writer = output === undefined ? undefined : await openWriter(output, layout, run);
  run.outputChecks = writer?.checks;
  try {
    for await (const block of blocks) {
      for (const [name, batch] of block) await writer?.write(name, batch);
      if (writer?.isClosed?.()) break;
    }
    await run.pause();
    await writer?.commit();
  } catch (error) {
    await writer?.abort();
    throw error;
  }
}

/** Produces a result other than rows and, given a path, writes its encoding there. The output is opened first. */
export async function writeResult<Result>(
  path: string | undefined,
  inputs: readonly string[],
  produce: () => Promise<Result>,
  encode: (result: Result) => Uint8Array | string,
): Promise<Result> {
  const file = path === undefined ? undefined : await openPendingFile(path, inputs);
  try {
    const result = await produce();
    await file?.write(encode(result));
    await file?.commit();
    return result;
  } catch (error) {
    await file?.abort();
    throw error;
  }
}
