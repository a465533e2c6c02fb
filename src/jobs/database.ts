/** Getting databases into jobs, and out to folders. */
import { join } from "node:path";
import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { quote, quoteAll } from "../base/text.js";
import type { Definition } from "../io/definition.js";
import { fileNameOf, isFolder, listFolder, openPendingFolder, SCHEMA_FILE } from "../io/folder.js";
import { type Declaration, formatSchema } from "../table/schema.js";
import type { Sink } from "../table/stream.js";
import { Table } from "../table/table.js";
import { type Data, pathsAmong, readSchema, readTable } from "./data.js";
import type { SchemaOptions } from "./options.js";

/** Tables by name. */
export type Database = Record<string, Table>;

/** A database: the path of a folder with a file per table, or tables by name. */
export type DatabaseData = string | Readonly<Record<string, Data>>;

export interface LoadedDatabase {
  readonly tables: ReadonlyMap<string, Table>;
  readonly declarations: ReadonlyMap<string, Declaration>;
  readonly definition: Definition;
  /** Every file that was read. */
  readonly inputs: readonly string[];
}

function isRecord(data: unknown): data is Readonly<Record<string, Data>> {
  return typeof data === "object" && data !== null && !Array.isArray(data) && !(data instanceof Table);
}

export async function isDatabase(data: unknown, _options: SchemaOptions = {}): Promise<boolean> {
  return typeof data === "string" ? isFolder(data) : isRecord(data);
}

/** The files of a database that is a folder. */
export async function filesWithin(data: unknown): Promise<string[]> {
  if (typeof data !== "string" || !(await isFolder(data))) return [];
  return [...(await listFolder(data)).files.values(), SCHEMA_FILE].map((file) => join(data, file));
}

/** What `overrides` says about a table replaces the same field of `base`, and columns are merged by name. */
function mergeDeclarations(
  base: ReadonlyMap<string, Declaration>,
  overrides: ReadonlyMap<string, Declaration>,
): Map<string, Declaration> {
  const merged = new Map(base);
  for (const [name, override] of overrides) {
    const columns = new Map([...(base.get(name)?.columns ?? []), ...(override.columns ?? [])]);
    merged.set(name, { ...base.get(name), ...override, columns });
  }
  return merged;
}

async function readDatabaseSchema(schema: SchemaOptions["schema"]): Promise<Map<string, Declaration>> {
  const declarations = schema === undefined ? new Map<string, Declaration>() : await readSchema(schema);
  if (!declarations.has("")) return declarations;
  throw new RelddpmError("invalid_schema", 'the schema of a database must name its tables; put them under "tables"');
}

/** A folder's `schema.json` is used by itself, and `schema` corrects it. */
export async function loadDatabase(data: DatabaseData, options: SchemaOptions, run: Run): Promise<LoadedDatabase> {
  const { schema } = options;
  if (typeof data !== "string" && !isRecord(data)) {
    throw new RelddpmError(
      "invalid_data",
      "a database must be the path of a folder, or an object of tables such as { users, orders }",
    );
  }
  const folder = typeof data === "string" ? await listFolder(data) : undefined;
  if (folder?.others.some((name) => !/\.(?:md|txt|pdf|png|json)$/i.test(name))) {
    run.warn(`not read as tables: ${quoteAll(folder.others)}; a table is a CSV, TSV, JSON, Parquet or .xlsx file`);
  }
  const sources: [string, Data][] = folder
    ? [...folder.files].map(([name, file]) => [name, join(String(data), file)])
    : Object.entries(data);
  const schemaPath = folder?.hasSchema ? join(String(data), SCHEMA_FILE) : undefined;
  const declarations = mergeDeclarations(await readDatabaseSchema(schemaPath), await readDatabaseSchema(schema));
  const tables = new Map<string, Table>();
  for (const [name, source] of sources) {
    const table = await readTable(source, options, run);
    if (table.columns.length === 0) {
      throw new RelddpmError(
        "invalid_data",
        `table ${quote(name)} has no rows and so no columns; add rows to it, or leave it out`,
      );
    }
    tables.set(name, table);
  }
  const inputs = pathsAmong(...sources.map(([, source]) => source), schemaPath, schema);
  const files = folder && [...folder.files].map(([table, file]) => ({ table, file }));
  return { tables, declarations, definition: { files, hasSchema: (schemaPath ?? schema) !== undefined }, inputs };
}

/** Rows of some tables of a database, parents first. */
export type Chunk = ReadonlyMap<string, Table>;

/** What is to be written. */
export interface DatabaseOutline extends Omit<LoadedDatabase, "tables"> {
  /** The tables, each of which comes in at least one chunk, if only without rows. */
  readonly names: readonly string[];
  /** Allows writing to tables that already hold rows. */
  readonly replace?: boolean;
}

/**
 * Writes chunks as they come, whole or not at all. The output is opened before the first chunk is asked for.
 * Without an output the chunks are only consumed.
 */
export async function writeDatabase(
  output: string | undefined,
  { names, declarations, definition, inputs }: DatabaseOutline,
  run: Run,
  chunks: AsyncIterable<Chunk> | Iterable<Chunk>,
): Promise<void> {
  const folder = output === undefined ? undefined : await openPendingFolder(output, inputs, run);
  try {
    const sinks = new Map<string, Sink | undefined>();
    const files = new Map(definition.files?.map(({ table, file }) => [table, file]));
    for (const name of names) sinks.set(name, await folder?.table(files.get(name) ?? fileNameOf(name)));
    if (definition.hasSchema) await (await folder?.file(SCHEMA_FILE))?.write(formatSchema(declarations));
    for await (const chunk of chunks) for (const [name, table] of chunk) await sinks.get(name)?.write(table);
    await run.pause();
    await folder?.commit();
  } catch (error) {
    await folder?.abort();
    throw error;
  }
}
