/** The first stage: a caller's data becomes tables in memory, with what is declared about them. */

import { basename } from "node:path";
import { invalidData, invalidOption } from "../../base/error.js";
import { Run } from "../../base/run.js";
import { quote, quoteAll, quotePath } from "../../base/text.js";
import { FOLDER, fileNameOf, fileNameOfParts, isFolder, listFolder, SCHEMA_FILE } from "../../io/files/folder.js";
import { namesTable, openSource, parseName } from "../../io/files/formats.js";
import { namesSqlDatabase } from "../../io/sql/engines.js";
import {
  type Contents,
  chooseTables,
  type DatabaseSampling,
  type Store,
  type StoreOptions,
  type Take,
} from "../../io/store.js";
import { findStore } from "../../io/stores.js";
import { keysByName } from "../../privacy/people/keys.js";
import { takeTrainingSample } from "../../synthesizer/training-sample/take.js";
import { DEFAULT_DIALECT } from "../../table/dialect.js";
import { collect, type Source, tableSource } from "../../table/stream.js";
import { Table } from "../../table/table.js";
import type { LoadedRows, TrainingSampleOptions } from "../../table/training-sample.js";
import { type Data, type DataKind, isDatabase, isRecord, pathsAmong, sourcesOf, tableName } from "../data.js";
import { flagOf } from "../options/definitions.js";
import { noEffect, type Settings } from "../options/parse.js";
import { type Declarations, declareDatabase, declareSingleTable, readSchema, settleKeys } from "./declarations.js";
import { declareHistories } from "./history-options.js";
import { declareValues } from "./set.js";
import type { OutputLayout } from "./write.js";

/** A table that is not read as part of a database. If it is large, `table` is only a training sample of it. */
export interface SingleTable extends LoadedRows {
  readonly name: string;
  /** All its rows, to be read again. */
  readonly source: Source;
  readonly allRows: number;
}

/** A table is a database of one table, which `single` describes. */
export interface Dataset extends Pick<Contents, "tables" | "definition" | "inputs" | "whole"> {
  readonly declarations: Declarations;
  readonly single?: SingleTable;
}

type Rows = Contents & Pick<Dataset, "single">;

/** The database that a single table is to be taken from, if it is in one. A workbook's format finds its own sheet. */
async function storeAround(data: unknown, { table }: StoreOptions): Promise<Store | undefined> {
  return typeof data === "string" && (table !== undefined || namesSqlDatabase(data)) ? findStore(data) : undefined;
}

function readStore(
  store: Store,
  location: string,
  options: StoreOptions,
  run: Run,
  take?: Take,
  sampling?: DatabaseSampling,
): Promise<Contents> {
  if (options.sheet !== undefined && parseName(location).extension === ".xlsx")
    run.warn(noEffect("--sheet", "on a workbook that is read as a database, whose sheets --table chooses"));
  return store.read(location, options, run, take, sampling);
}

async function openTable(data: unknown, options: StoreOptions): Promise<Source> {
  if (typeof data === "string") return openSource(data, options);
  if (data instanceof Table) return tableSource(data);
  if (Array.isArray(data)) return tableSource(Table.fromObjects(data));
  throw invalidData(`the data must be a path, a Table or an array of objects, not ${quote(data)}`);
}

/** Reads all of a table or, with `sampling`, a training sample if it is large. */
async function load(source: Source, run: Run, sampling?: TrainingSampleOptions): Promise<Omit<SingleTable, "name">> {
  const { table, trainingSample }: LoadedRows = sampling
    ? await takeTrainingSample(source, sampling, run)
    : { table: await collect(source.batches(run)) };
  if (trainingSample) return { table, trainingSample, source, allRows: trainingSample.rowCount };
  return { table, source: { ...tableSource(table), description: source.description }, allRows: table.rowCount };
}

async function readSingleTable(data: unknown, options: StoreOptions, run: Run, sampling?: TrainingSampleOptions) {
  const store = await storeAround(data, options);
  if (!store) {
    const single = { ...(await load(await openTable(data, options), run, sampling)), name: tableName(data as Data) };
    return { tables: new Map([[single.name, single.table]]), definition: {}, inputs: pathsAmong(data), single };
  }
  let loaded: Omit<SingleTable, "name"> | undefined;
  const contents = await readStore(store, String(data), options, run, async (source) => {
    loaded = await load(source, run, sampling);
    return loaded.table;
  });
  const [[name, table], ...others] = contents.tables;
  if (others.length > 0) {
    const names = quoteAll([...contents.tables.keys()], 20);
    throw invalidData(`${quotePath(String(data))} has the tables ${names}; choose one with --table`);
  }
  // The rows carry their table's SQL definition, so that a SQL output can be created like it.
  const catalogue = JSON.stringify(contents.definition.catalogue);
  const named = (batch: Table): Table =>
    new Table(batch.columns, { ...(batch.dialect ?? DEFAULT_DIALECT), table: { name, catalogue } }, batch.rowCount);
  const description = `table ${quote(name)} of ${quotePath(String(data))}`;
  const { source, ...rows } = loaded ?? (await load(tableSource(table), run));
  async function* batches(...reading: Parameters<Source["batches"]>): AsyncGenerator<Table> {
    for await (const batch of source.batches(...reading)) yield named(batch);
  }
  const single = { ...rows, name, table: named(table), source: { description, batches } };
  return { ...contents, tables: new Map([[name, single.table]]), single };
}

/** All rows of one table, with nothing inferred. */
export async function readTable(data: unknown, options: StoreOptions, run: Run): Promise<Table> {
  return (await readSingleTable(data, options, run)).single.table;
}

async function readRecord(data: unknown, options: StoreOptions, run: Run): Promise<Contents> {
  if (!isRecord(data)) {
    throw invalidData(
      "a database must be the path of a folder or file, a URL, or an object of tables such as { users, orders }",
    );
  }
  const names = options.table === undefined ? Object.keys(data) : chooseTables(Object.keys(data), options, "the data");
  const tables = new Map<string, Table>();
  for (const name of names) tables.set(name, await readTable(data[name], { ...options, table: undefined }, run));
  return { tables, definition: {}, inputs: pathsAmong(...Object.values(data)) };
}

/** All rows of a database or, with `sampling`, a sample of a large one in SQL. Nothing is inferred. */
export async function readDatabase(
  data: unknown,
  options: StoreOptions,
  run: Run,
  sampling?: DatabaseSampling,
): Promise<Contents> {
  const contents =
    typeof data === "string"
      ? await readStore((await findStore(data)) ?? FOLDER, data, options, run, undefined, sampling)
      : await readRecord(data, options, run);
  for (const [name, table] of contents.tables) {
    if (table.columns.length > 0) continue;
    throw invalidData(`table ${quote(name)} has no rows and so no columns; add rows to it, or leave it out`);
  }
  return contents;
}

/** What the data's catalogue or `schema.json` declares, as `schema` corrects it. */
export async function declare(rows: Rows, schema: Declarations, options: StoreOptions, run: Run) {
  const own = (await rows.declare?.(run)) ?? (await readSchema(rows.schemaPath, run));
  if (rows.single) return declareSingleTable(rows.single.name, own, schema);
  return declareDatabase(own, schema, options.table === undefined ? undefined : [...rows.tables.keys()]);
}

/** With `sampling`, a large single table comes as a training sample, and a large SQL database as a sample too. */
export async function readDataset(
  data: unknown,
  kind: DataKind,
  { schema: given, entity, order, histories, set, readRows, keep, ...options }: Settings<"read">,
  run: Run,
  { sampling, isPrivate }: Pick<ReaderSettings, "sampling" | "isPrivate"> = {},
): Promise<Dataset> {
  const schema = await readSchema(given, run);
  const { columns } = (schema.size === 1 ? [...schema.values()][0] : schema.get(tableName(data as Data))) ?? {};

  if (readRows !== undefined && !(typeof data === "string" && namesSqlDatabase(data)))
    throw invalidOption("--read-rows applies to a SQL database, and files are read whole; leave it out");
  const countsPeople = sampling?.hideRare !== undefined;
  const found: Rows = await (kind === "table"
    ? readSingleTable(data, options, run, sampling && { ...sampling, columns })
    : readDatabase(data, options, run, sampling && { rows: readRows, schema, keep, countsPeople }));
  const { catalogue } = found.definition;
  const rows =
    isPrivate && catalogue ? (await import("./private-catalogue.js")).withPublicCatalogue(found, catalogue) : found;
  const { tables, definition, single } = rows;
  if (sampling && single?.table.rowCount === 0)
    throw invalidData(`${single.source.description} has no rows; give a table with rows to learn from`);
  const declared = await declare(rows, schema, options, run);
  const inferred = single ? declared : settleKeys(rows, declared, schema, run);
  const keyed = isPrivate && !single ? keysByName(tables, declared, inferred) : inferred;
  return {
    tables,
    single,
    whole: rows.whole,
    declarations: declareValues(
      declareHistories(keyed, tables, { entity, order, histories }),
      tables,
      set,
      definition.catalogue,
    ),
    definition: { ...definition, hasSchema: definition.hasSchema || given !== undefined },
    inputs: [...rows.inputs, ...pathsAmong(given)],
  };
}

/** The formats that each reading option concerns, by their first extension. */
const CONCERNED_FORMATS = {
  sheet: [".xlsx"],
  header: [".csv", ".xlsx"],
  separator: [".csv"],
  encoding: [".csv", ".json"],
  skipRows: [".csv", ".xlsx"],
  skipFooter: [".csv", ".xlsx"],
  keepEmptyRows: [".csv", ".xlsx"],
} as const;

/** Warns of reading options that concern none of a command's inputs, such as `--separator` for a SQLite file. */
export async function warnOfUnusedReading(inputs: unknown[], options: StoreOptions, run: Run): Promise<void> {
  const given = Object.entries(CONCERNED_FORMATS).filter(([name]) => options[name as keyof StoreOptions] !== undefined);
  const files = given.length > 0 ? [...(await sourcesOf(...inputs)), ...inputs.filter((each) => each === "-")] : [];
  const formats = files
    .filter((file) => basename(file) !== SCHEMA_FILE && !namesSqlDatabase(file))
    .map((file) => parseName(file).format?.extensions[0]);
  for (const [name, concerned] of given) {
    if (concerned.some((format) => formats.includes(format))) continue;
    run.warn(noEffect(flagOf(name), `here, since it applies to ${concerned.join(" and ")} files and none is read`));
  }
  if (options.table === undefined) return;
  for (const data of inputs) if (isRecord(data) || (await storeAround(data, options))) return;
  run.warn(noEffect("--table", "here, since it chooses among the tables of a database and none is read"));
}

/** The name for a single table's file within an output folder: that of its input, if it has one. */
async function fileNameFor(data: Data, options: StoreOptions): Promise<string> {
  const store = await storeAround(data, options);
  if (store) {
    const name = (await store.soleTable(String(data), options, new Run())) ?? String(options.table ?? "data");
    return (store === FOLDER && (await listFolder(String(data))).outputs.get(name)) || fileNameOf(name);
  }
  if (typeof data === "string" && (await isFolder(data))) return fileNameOfParts(data);
  return typeof data === "string" && namesTable(data) ? basename(data) : fileNameOf(tableName(data));
}

interface ReaderSettings {
  /** For a command that takes only one kind of data. Default: the kind that the data is. */
  readonly kind?: DataKind;
  readonly sampling?: TrainingSampleOptions;
  /** Whether the data is for a private fit, and so may not sway its names, keys and rules. */
  readonly isPrivate?: boolean;
  /** The command's own defaults for reading. */
  readonly defaults?: StoreOptions;
}

export type DataReader = Awaited<ReturnType<typeof openData>>;

/** A command's data, which is read when it is first needed. */
export async function openData(
  data: unknown,
  settings: Settings<"read">,
  run: Run,
  { kind: wanted, sampling, isPrivate, defaults }: ReaderSettings = {},
) {
  const kind = wanted ?? ((await isDatabase(data, settings, run)) ? "database" : "table");
  const isWholeFolder = typeof data === "string" && settings.table === undefined && (await findStore(data)) === FOLDER;
  if (kind === "table" && (isRecord(data) || isWholeFolder)) {
    const remedy = isRecord(data) ? "pass one of its tables" : "choose one with --table";
    throw invalidData(`this command takes one table, and the data is a database; ${remedy}`);
  }
  await warnOfUnusedReading([data], settings, run);
  let dataset: Promise<Dataset> | undefined;
  const readAll = (): Promise<Dataset> =>
    readDataset(data, kind, { ...defaults, ...settings }, run, { sampling, isPrivate });
  const read = (): Promise<Dataset> =>
    (dataset ??= isPrivate
      ? import("./private-read.js").then(({ readPrivately }) => readPrivately(readAll, settings.keep, run))
      : readAll());
  const own = [...(await sourcesOf(data)), ...pathsAmong(settings.schema)];
  return {
    kind,
    /** The files and servers that it comes from, with its schema. */
    inputs: own,
    read,
    /** The layout of an output that mirrors the data. A single table is not read yet, so a bad output fails early. */
    async layout(otherInputs: readonly string[]): Promise<OutputLayout> {
      const inputs = [...own, ...otherInputs];
      if (kind === "table") {
        const columnNames = async (): Promise<string[] | undefined> => (await read()).single?.table.columnNames;
        return { inputs, columnNames, fileName: () => fileNameFor(data as Data, settings) };
      }
      const { tables, declarations, definition } = await read();
      const columnNames = new Map([...tables].map(([name, table]) => [name, table.columnNames]));
      return { inputs, names: [...tables.keys()], columnNames, declarations, definition };
    },
  };
}
