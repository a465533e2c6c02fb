/** Getting data and schemas into jobs, and tables out to files. */
import { basename } from "node:path";
import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { nearestNames, quote, quotePath } from "../base/text.js";
import { parseJson } from "../base/validate.js";
import { openPendingFile, readWholeFile } from "../io/files.js";
import { fileNameOf } from "../io/folder.js";
import { namesTable, openSource, parseName } from "../io/formats.js";
import type { ReadOptions } from "../io/read-options.js";
import { type Declaration, parseSchema } from "../table/schema.js";
import { collect, type Sink, type Source, tableSource } from "../table/stream.js";
import { Table } from "../table/table.js";
import type { SchemaOptions } from "./options.js";

/** A table: the path of a file, a `Table`, or an array of plain objects. */
export type Data = string | Table | readonly object[];

/** The paths among a job's inputs, which its output must not overwrite. */
export function pathsAmong(...inputs: unknown[]): string[] {
  return inputs.filter((input): input is string => typeof input === "string" && input !== "-");
}

export function tableName(data: Data): string {
  return typeof data === "string" && data !== "-" ? parseName(data).stem : "data";
}

/** The name for a table's file within an output folder: that of its input, if it has one. */
export function fileNameFor(data: Data): () => Promise<string> {
  return async () => (typeof data === "string" && namesTable(data) ? basename(data) : fileNameOf(tableName(data)));
}

async function openData(data: Data, options: ReadOptions): Promise<Source> {
  if (typeof data === "string") return openSource(data, options);
  if (data instanceof Table) return tableSource(data);
  if (Array.isArray(data)) return tableSource(Table.fromObjects(data));
  throw new RelddpmError("invalid_data", `the data must be a path, a Table or an array of objects, not ${quote(data)}`);
}

export async function readTable(data: Data, options: ReadOptions, run: Run): Promise<Table> {
  return collect((await openData(data, options)).batches(run));
}

/** A table that has something to learn from. */
export async function readRows(data: Data, options: ReadOptions, run: Run): Promise<Table> {
  const source = await openData(data, options);
  const table = await collect(source.batches(run));
  if (table.rowCount === 0) {
    throw new RelddpmError("invalid_data", `${source.description} has no rows; give a table with rows to learn from`);
  }
  return table;
}

/** The declarations of a schema, by table. */
export async function readSchema(
  schema: NonNullable<SchemaOptions["schema"]>,
  run?: Run,
): Promise<Map<string, Declaration>> {
  const warn = (message: string): void => run?.warn(message);
  if (typeof schema !== "string") return parseSchema(schema, warn);
  const text = new TextDecoder().decode(await readWholeFile(schema, "schema"));
  const remedy = '"relddpm inspect -o" writes one to start from';
  return parseSchema(parseJson(text, "invalid_schema", `the schema ${quotePath(schema)}`, remedy), warn);
}

/** What a schema says about a single table. A schema of one table fits whatever the table is called. */
export async function readDeclaration(
  schema: SchemaOptions["schema"],
  name: string,
  run?: Run,
): Promise<Declaration | undefined> {
  if (schema === undefined) return undefined;
  const tables = await readSchema(schema, run);
  if (tables.size <= 1) return [...tables.values()][0];
  if (tables.has(name)) return tables.get(name);
  throw new RelddpmError(
    "invalid_schema",
    `the schema has no table ${quote(name)}; ${nearestNames(name, [...tables.keys()])}`,
  );
}

/** Writes batches to an output, whole or not at all. */
export async function writeBatches(batches: AsyncIterable<Table>, sink: Sink): Promise<void> {
  try {
    for await (const batch of batches) {
      await sink.write(batch);
      if (sink.closed) break;
    }
    await sink.commit();
  } catch (error) {
    await sink.abort();
    throw error;
  }
}

/** Produces a result and, given a path, writes its encoding there. The output is opened before the work starts. */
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
