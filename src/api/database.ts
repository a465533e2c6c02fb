/** Getting databases into jobs, and out again. */
import { join } from "node:path";
import { RelddpmError } from "../base/error.js";
import { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import type { Definition } from "../io/definition.js";
import { FOLDER, isFolder, listFolder, SCHEMA_FILE } from "../io/files/folder.js";
import { type Contents, chooseTables, type Outline, type StoreOptions } from "../io/store.js";
import { findStore } from "../io/stores.js";
import { inferKeys } from "../relational/infer-keys.js";
import type { Declaration } from "../schema/schema.js";
import { Table } from "../table/table.js";
import { type Data, pathsAmong, readSchema, readTable } from "./data.js";
import { mergeDeclaration, withKeysTo } from "./declarations.js";
import type { SchemaOptions } from "./options.js";

/** Tables by name. */
export type Database = Record<string, Table>;

/** A database: the path of a folder, a workbook, or a SQLite or DuckDB file; a `postgres://` URL; or tables by name. */
export type DatabaseData = string | Readonly<Record<string, Data>>;

export interface LoadedDatabase {
  readonly tables: ReadonlyMap<string, Table>;
  readonly declarations: ReadonlyMap<string, Declaration>;
  readonly definition: Definition;
  /** Every file or server that was read. A URL may hold a password. */
  readonly inputs: readonly string[];
}

function isRecord(data: unknown): data is Readonly<Record<string, Data>> {
  return typeof data === "object" && data !== null && !Array.isArray(data) && !(data instanceof Table);
}

/** A file or server with one table, or one that is chosen, counts as that table unless it refers to itself. */
export async function isDatabase(data: unknown, options: StoreOptions = {}): Promise<boolean> {
  if (typeof data !== "string") return isRecord(data);
  const store = await findStore(data);
  return store !== undefined && (await store.soleTable(data, options, new Run())) === undefined;
}

/** The files of a database that is a folder. */
export async function filesWithin(data: unknown): Promise<string[]> {
  if (typeof data !== "string" || !(await isFolder(data))) return [];
  return [...(await listFolder(data)).files.values(), SCHEMA_FILE].map((file) => join(data, file));
}

async function readDatabaseSchema(schema: SchemaOptions["schema"], run: Run): Promise<Map<string, Declaration>> {
  const declarations = schema === undefined ? new Map<string, Declaration>() : await readSchema(schema, run);
  if (!declarations.has("")) return declarations;
  throw new RelddpmError("invalid_schema", 'the schema of a database must name its tables; put them under "tables"');
}

async function readRecord(data: Readonly<Record<string, Data>>, options: StoreOptions, run: Run): Promise<Contents> {
  const names = options.table === undefined ? Object.keys(data) : chooseTables(Object.keys(data), options, "the data");
  const tables = new Map<string, Table>();
  for (const name of names) tables.set(name, await readTable(data[name], { ...options, table: undefined }, run));
  return { tables, definition: {}, inputs: pathsAmong(...Object.values(data)) };
}

/** The tables as they are, with nothing inferred. */
export async function readDatabase(data: DatabaseData, options: StoreOptions, run: Run): Promise<Contents> {
  if (typeof data !== "string" && !isRecord(data)) {
    throw new RelddpmError(
      "invalid_data",
      "a database must be the path of a folder or file, a URL, or an object of tables such as { users, orders }",
    );
  }
  const contents =
    typeof data === "string"
      ? await ((await findStore(data)) ?? FOLDER).read(data, options, run)
      : await readRecord(data, options, run);
  for (const [name, table] of contents.tables) {
    if (table.columns.length > 0) continue;
    throw new RelddpmError(
      "invalid_data",
      `table ${quote(name)} has no rows and so no columns; add rows to it, or leave it out`,
    );
  }
  return contents;
}

/** What a database's catalogue or `schema.json` declares, as `schema` corrects it. */
export async function declareDatabase(
  { tables, declare, schemaPath }: Contents,
  options: SchemaOptions,
  run: Run,
): Promise<Map<string, Declaration>> {
  const declarations = (await declare?.(run)) ?? (await readDatabaseSchema(schemaPath, run));
  for (const [name, override] of await readDatabaseSchema(options.schema, run)) {
    declarations.set(name, mergeDeclaration(declarations.get(name), override));
  }
  if (options.table === undefined) return declarations;
  const chosen = [...declarations].filter(([name]) => tables.has(name));
  return new Map(chosen.map(([name, declaration]) => [name, withKeysTo([...tables.keys()], declaration)]));
}

/** Keys that are left out are inferred, unless there is a catalogue, or a schema of all tables with foreign keys. */
export async function loadDatabase(data: DatabaseData, options: SchemaOptions, run: Run): Promise<LoadedDatabase> {
  const contents = await readDatabase(data, options, run);
  const { tables, definition, inputs } = contents;
  const declared = await declareDatabase(contents, options, run);
  const isComplete =
    [...tables.keys()].every((name) => declared.has(name)) &&
    [...declared.values()].some(({ foreignKeys }) => foreignKeys);
  const hasKeys = definition.catalogue || isComplete;
  return {
    tables,
    declarations: hasKeys ? declared : inferKeys(tables, declared, run),
    definition: { ...definition, hasSchema: definition.hasSchema || options.schema !== undefined },
    inputs: [...inputs, ...pathsAmong(options.schema)],
  };
}

/** Rows of some tables of a database, parents first. */
export type Chunk = ReadonlyMap<string, Table>;

export type DatabaseOutline = Outline;

/**
 * Writes chunks as they come, whole or not at all. The output is opened before the first chunk is asked for.
 * Without an output the chunks are only consumed.
 */
export async function writeDatabase(
  output: string | undefined,
  outline: DatabaseOutline,
  run: Run,
  chunks: AsyncIterable<Chunk> | Iterable<Chunk>,
): Promise<void> {
  const sink =
    output === undefined ? undefined : await ((await findStore(output)) ?? FOLDER).openSink(output, outline, run);
  try {
    for await (const chunk of chunks) for (const [name, table] of chunk) await sink?.write(name, table);
    await run.pause();
    await sink?.commit();
  } catch (error) {
    await sink?.abort();
    throw error;
  }
}
