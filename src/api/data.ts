/** Getting data and schemas into jobs, and tables out to files. */

import { basename } from "node:path";
import { RelddpmError } from "../base/error.js";
import { Run } from "../base/run.js";
import { nearestNames, quote, quoteAll, quotePath } from "../base/text.js";
import { parseJson } from "../base/validate.js";
import { FOLDER, fileNameOf, listFolder } from "../io/files/folder.js";
import { namesTable, openSource, parseName } from "../io/files/formats.js";
import { openPendingFile, readWholeFile } from "../io/files.js";
import type { ReadOptions } from "../io/read-options.js";
import { isServer, namesSqlDatabase } from "../io/sql/locations.js";
import type { Contents, Store, StoreOptions } from "../io/store.js";
import { findStore } from "../io/stores.js";
import { parseSchema } from "../schema/parse.js";
import type { Declaration } from "../schema/schema.js";
import { takeTrainingSample } from "../synthesizer/training-sample/take.js";
import { DEFAULT_DIALECT } from "../table/dialect.js";
import { collect, type Sink, type Source, tableSource } from "../table/stream.js";
import { Table } from "../table/table.js";
import type { LoadedRows, TrainingSampleOptions } from "../table/training-sample.js";
import { mergeDeclaration, withKeysTo } from "./declarations.js";
import type { SchemaOptions } from "./options.js";

/** A table: the path of a file, a `Table`, or an array of plain objects. */
export type Data = string | Table | readonly object[];

/** The paths among a job's inputs, which its output must not overwrite. */
export function pathsAmong(...inputs: unknown[]): string[] {
  return inputs.filter((input): input is string => typeof input === "string" && input !== "-");
}

export function tableName(data: Data): string {
  if (data instanceof Table) return data.dialect?.table?.name ?? "data";
  return typeof data === "string" && data !== "-" && !isServer(data) ? parseName(data).stem : "data";
}

/** The database that a single table is to be taken from, if it is in one. A workbook's format finds its own sheet. */
async function storeAround(data: Data, { table }: StoreOptions): Promise<Store | undefined> {
  return typeof data === "string" && (table !== undefined || namesSqlDatabase(data)) ? findStore(data) : undefined;
}

/** The name for a table's file within an output folder: that of its input, if it has one. */
export function fileNameFor(data: Data, options: StoreOptions = {}): () => Promise<string> {
  return async () => {
    const store = await storeAround(data, options);
    if (store) {
      const name = (await store.soleTable(String(data), options, new Run())) ?? String(options.table ?? "data");
      return (store === FOLDER && (await listFolder(String(data))).files.get(name)) || fileNameOf(name);
    }
    return typeof data === "string" && namesTable(data) ? basename(data) : fileNameOf(tableName(data));
  };
}

async function openData(data: Data, options: ReadOptions): Promise<Source> {
  if (typeof data === "string") return openSource(data, options);
  if (data instanceof Table) return tableSource(data);
  if (Array.isArray(data)) return tableSource(Table.fromObjects(data));
  throw new RelddpmError("invalid_data", `the data must be a path, a Table or an array of objects, not ${quote(data)}`);
}

interface Found extends Pick<Contents, "declare" | "schemaPath">, LoadedRows {
  readonly name: string;
  readonly description: string;
  /** All rows, to be read again. */
  readonly source: Source;
}

/** With a `bound`, a large table comes as an excerpt. */
async function findTable(data: Data, options: StoreOptions, run: Run, bound?: TrainingSampleOptions): Promise<Found> {
  const take = async (source: Source): Promise<LoadedRows & { source: Source }> => {
    const taken = bound ? await takeTrainingSample(source, bound, run) : { table: await collect(source.batches(run)) };
    return { ...taken, source: "excerpt" in taken ? source : tableSource(taken.table) };
  };
  const store = await storeAround(data, options);
  if (!store) {
    const source = await openData(data, options);
    return { name: tableName(data), description: source.description, ...(await take(source)) };
  }
  let taken: Awaited<ReturnType<typeof take>> | undefined;
  const contents = await store.read(String(data), options, run, async (source) => {
    taken = await take(source);
    return taken.table;
  });
  const [[name, table], ...others] = contents.tables;
  if (others.length > 0) {
    const names = quoteAll([...contents.tables.keys()], 20);
    throw new RelddpmError(
      "invalid_data",
      `${quotePath(String(data))} has the tables ${names}; choose one with --table`,
    );
  }
  const catalogue = JSON.stringify(contents.definition.catalogue);
  const named = (batch: Table): Table =>
    new Table(batch.columns, { ...(batch.dialect ?? DEFAULT_DIALECT), table: { name, catalogue } }, batch.rowCount);
  const description = `table ${quote(name)} of ${quotePath(String(data))}`;
  const { source, excerpt } = taken ?? { source: tableSource(table), excerpt: undefined };
  async function* batches(...reading: Parameters<Source["batches"]>): AsyncGenerator<Table> {
    for await (const batch of source.batches(...reading)) yield named(batch);
  }
  return { ...contents, name, description, table: named(table), excerpt, source: { description, batches } };
}

export async function readTable(data: Data, options: StoreOptions, run: Run): Promise<Table> {
  return (await findTable(data, options, run)).table;
}

export interface LoadedTable extends Omit<Found, "declare" | "schemaPath"> {
  readonly declaration: Declaration | undefined;
}

/** A table with what its database, if it is in one, and the `schema` option say about it. */
export async function loadTable(
  data: Data,
  options: SchemaOptions,
  run: Run,
  bound?: TrainingSampleOptions,
): Promise<LoadedTable> {
  const schema = options.schema === undefined ? undefined : await readSchema(options.schema, run);
  const { columns } = (schema?.size === 1 ? [...schema.values()][0] : schema?.get(tableName(data))) ?? {};
  const { declare, schemaPath, ...found } = await findTable(data, options, run, bound && { ...bound, columns });
  const { name } = found;
  const own = (schemaPath === undefined ? await declare?.(run) : await readSchema(schemaPath, run))?.get(name);
  const given = schema && declarationFor(schema, name);
  return { ...found, declaration: own ? mergeDeclaration(withKeysTo([], own), given) : given };
}

/** A table that has something to learn from. */
export async function loadRows(
  data: Data,
  options: SchemaOptions,
  run: Run,
  bound: TrainingSampleOptions,
): Promise<LoadedTable> {
  const loaded = await loadTable(data, options, run, bound);
  if (loaded.table.rowCount > 0) return loaded;
  throw new RelddpmError("invalid_data", `${loaded.description} has no rows; give a table with rows to learn from`);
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
function declarationFor(tables: ReadonlyMap<string, Declaration>, name: string): Declaration | undefined {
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
