import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import type { DuckDBConnection } from "@duckdb/node-api";
import { sum } from "../../../base/arrays.js";
import { invalidData, RelddpmError } from "../../../base/error.js";
import { printable, quote } from "../../../base/text.js";
import type { FastScan } from "../../../table/coded-batch.js";
import { buildCells, type Cell, type Column } from "../../../table/column.js";
import { DEFAULT_DIALECT, type Dialect, dialectShape } from "../../../table/dialect.js";
import { kindOfSqlType, type Origin } from "../../../table/origin.js";
import { Table } from "../../../table/table.js";
import { isAddressable, openInUtc, selectRows, sqlPath, streamTexts } from "../../duckdb.js";
import { systemCode } from "../../errors.js";
import {
  CELLS_PER_BATCH,
  cellTooLong,
  checkSize,
  DEEPEST_NESTING,
  expandsTooFar,
  LONGEST_CELL,
  mostExpanded,
} from "../../limits.js";
import { createCopy } from "../../temporary.js";
import { type ScannedField, scanRows } from "../fast-scan.js";
import { type ReadContext, warnAbout } from "../format.js";
import { padSqlTime, storageOf } from "../typed-column.js";

type Fields = (string | null)[];

/** More than any number or date takes as text. */
const CHARACTERS_PER_CELL = 64;
/** A streamed file may exceed the limit on cells, if that many are plausible for its size. */
const MOST_CELLS_PER_BYTE = 1000;
const HEAD_ROWS = 2048;

interface Opened {
  readonly connection: DuckDBConnection;
  /** Its path, as SQL. */
  readonly file: string;
  /** The bytes that it may expand to. */
  readonly limit: number;
  readonly size: number;
}

/** A column's metadata that DuckDB does not pass on. */
interface ColumnMetadata {
  readonly name: string;
  readonly inMilliseconds: boolean;
}

interface Field {
  readonly name: string;
  readonly origin: Origin;
  /** The SQL for its cells as text. */
  readonly text: string;
}

/** Reads the file's own column names: DuckDB changes those that are blank or differ only in case. */
async function readColumnMetadata(
  connection: DuckDBConnection,
  file: string,
  description: string,
): Promise<ColumnMetadata[]> {
  const sql = `SELECT name, num_children, concat(converted_type, logical_type) FROM parquet_schema(${file})`;
  const [, ...nodes] = await selectRows(connection, sql);
  const metadata: ColumnMetadata[] = [];
  const unmet: number[] = [];
  for (const [name, children, type] of nodes) {
    if (unmet.length === 0)
      metadata.push({ name: String(name), inMilliseconds: /_MILLIS|MilliSeconds/.test(String(type)) });
    else unmet[unmet.length - 1]--;
    unmet.push(Number(children));
    while (unmet.at(-1) === 0) unmet.pop();
    if (unmet.length > DEEPEST_NESTING) {
      throw invalidData(`${description} nests more than ${DEEPEST_NESTING} levels, which is the limit; flatten it`);
    }
  }
  return metadata;
}

/** Checks the limits against the footer, and returns the number of rows. */
async function checkMetadata(
  { connection, file, limit, size }: Opened,
  width: number,
  { description, mostHeld }: ReadContext,
): Promise<number> {
  checkSize(description, width, 0);
  const [[rows, bytes]] = await selectRows(
    connection,
    `SELECT sum(row_group_num_rows) FILTER (column_id = 0), sum(total_uncompressed_size) FROM parquet_metadata(${file})`,
  );
  checkSize(
    description,
    width,
    Number(rows),
    width * Number(rows) <= MOST_CELLS_PER_BYTE * size ? mostHeld : undefined,
  );
  if (Number(bytes) > limit) throw expandsTooFar(description, limit);
  return Number(rows);
}

/** Checks the strings' total size, which the footer understates: it counts a repeated string once. */
async function checkStrings(
  { connection, limit }: Opened,
  from: string,
  types: readonly string[],
  description: string,
): Promise<void> {
  const lengths = types.flatMap((type, i) =>
    type === "BLOB" ? [`octet_length(c${i})`] : type === "VARCHAR" || type === "JSON" ? [`strlen(c${i})`] : [],
  );
  if (lengths.length === 0) return;
  const [totals] = await selectRows(connection, `SELECT ${lengths.map((length) => `sum(${length})`)} FROM ${from}`);
  if (sum(totals.map(Number)) > limit) throw expandsTooFar(description, limit);
}

function describeField(
  { name, inMilliseconds }: ColumnMetadata,
  alias: string,
  type: string,
  reading: ReadContext,
): Field {
  const isNested = /^(?:STRUCT|MAP|UNION|TUPLE|VARIANT)|\]$/.test(type);
  const sqlType = kindOfSqlType(type) ? type : isNested ? "JSON" : "VARCHAR";
  if (sqlType !== type && !/^(?:ENUM|"?NULL)/.test(type)) {
    warnAbout(
      reading,
      "column_type_changed",
      `in ${reading.description}, column ${quote(name)} is a ${quote(type, 40)}, which is read and written as ${sqlType}`,
      name,
    );
  }
  const origin = {
    kind: kindOfSqlType(sqlType) ?? "text",
    sqlType: inMilliseconds && type === "TIMESTAMP" ? "TIMESTAMP_MS" : sqlType,
  };
  return { name, origin, text: `${isNested ? `to_json(${alias})` : alias}::VARCHAR` };
}

/** For each column, a function from DuckDB's text to a cell. */
async function cellReaders(
  connection: DuckDBConnection,
  fields: readonly Field[],
  from: string,
): Promise<((text: string) => Cell)[]> {
  const hasTime = ({ origin }: Field): boolean => origin.kind.startsWith("time");
  const longest = fields.map((field, position) => {
    if (!hasTime(field)) return "0";
    const length = `length(regexp_extract(${field.text}, '\\.(\\d+)', 1))`;
    // Arithmetic is many times quicker than text, and serves where a microsecond is the finest unit.
    if (!/^TIMESTAMP(?!_NS)/.test(field.origin.sqlType ?? "")) return `max(${length})`;
    const micros = `epoch_us(c${position})`;
    return `max(CASE WHEN ${micros} % 1000 != 0 THEN 6 WHEN ${micros} % 1000000 != 0 THEN 3 ELSE 0 END)`;
  });
  const [digits] = fields.some(hasTime) ? await selectRows(connection, `SELECT ${longest} FROM ${from}`) : [];
  return fields.map((field, position) => {
    if (field.origin.kind === "boolean") return (text) => text === "true";
    if (!hasTime(field)) return (text) => text;
    return (text) => padSqlTime(text, Number(digits[position]));
  });
}

async function readDialect(connection: DuckDBConnection, file: string, columns: number): Promise<Dialect | undefined> {
  const sql = `SELECT value::VARCHAR FROM parquet_kv_metadata(${file}) WHERE key = 'ARROW:schema'::BLOB`;
  const [[schema] = []] = await selectRows(connection, sql);
  return dialectShape.safeParse({ ...DEFAULT_DIALECT, arrow: { columns, schema } }).data;
}

/** How a file's rows are selected, and made into tables. */
interface Plan {
  readonly from: string;
  readonly fields: readonly ScannedField[];
  readonly texts: readonly string[];
  batchOf(rows: readonly Fields[]): Table;
}

async function planReading(opened: Opened, metadata: readonly ColumnMetadata[], reading: ReadContext): Promise<Plan> {
  const { connection, file } = opened;
  const { description } = reading;
  const aliases = metadata.map((_, position) => `c${position}`);
  const from = `read_parquet(${file}, hive_partitioning=false) AS source(${aliases})`;
  const types = (await selectRows(connection, `SELECT column_type FROM (DESCRIBE FROM ${from})`)).map(String);
  await checkStrings(opened, from, types, description);
  const fields = metadata.map((head, i) => describeField(head, aliases[i], types[i], reading));
  const readers = await cellReaders(connection, fields, from);
  const hasZones = fields.some(({ origin }) => origin.kind === "timestamptz");
  const dialect = hasZones ? await readDialect(connection, file, metadata.length) : undefined;

  const batchOf = (rows: readonly Fields[]): Table => {
    const columns = fields.map(({ name, origin }, position): Column => {
      const { cells, codes } = buildCells(rows.length, (row) => rows[row][position]);
      if (cells.some((cell) => String(cell).length > LONGEST_CELL)) throw cellTooLong(description);
      const read = cells.map((cell) => (cell === null ? null : readers[position](String(cell))));
      return { name, storage: storageOf(origin.kind), origin, cells: read, codes };
    });
    return new Table(columns, dialect);
  };
  return {
    from,
    fields: fields.map(({ text }, position) => ({
      value: aliases[position],
      text,
      cellOf: (cell) => (cell === null ? null : readers[position](cell)),
    })),
    texts: fields.map(({ text }) => text),
    batchOf,
  };
}

async function* readBatches(opened: Opened, reading: ReadContext): AsyncGenerator<Table> {
  const { connection, file, limit } = opened;
  const { description, run } = reading;
  const metadata = await readColumnMetadata(connection, file, description);
  const rowCount = await checkMetadata(opened, metadata.length, reading);
  const { from, texts, batchOf } = await planReading(opened, metadata, reading);
  const rows: Fields[] = [];
  let [rowsRead, characters] = [0, 0];
  for await (const chunk of streamTexts(connection, texts, from)) {
    if (rows.length * texts.length >= CELLS_PER_BATCH) yield batchOf(rows.splice(0));
    rows.push(...chunk);
    rowsRead += chunk.length;
    for (const row of chunk) for (const cell of row) characters += cell?.length ?? 0;
    if (characters > limit + CHARACTERS_PER_CELL * rowCount * texts.length) throw expandsTooFar(description, limit);
    await run.pause();
  }
  if (rowsRead !== rowCount) throw new Error("it holds other rows than its footer lists");
  yield batchOf(rows);
}

/** Yields what `work` does, and explains DuckDB's errors. */
async function* withFile<T>(reading: ReadContext, work: (opened: Opened) => AsyncGenerator<T>): AsyncGenerator<T> {
  const { path, description, mostHeld, run } = reading;
  const copy = isAddressable(path) ? undefined : await createCopy(createReadStream(path), description);
  // DuckDB's memory is limited by the file's size, whatever its footer claims.
  const { size } = await stat(path);
  const megabytes = 512 + Math.ceil((16 * size) / 2 ** 20);
  const { connection, close } = await openInUtc(run.threads, {
    memory_limit: `${megabytes}MB`,
    enable_external_file_cache: "false",
  });
  try {
    const limit = mostExpanded(size, { floor: 256, ceiling: mostHeld && Infinity });
    yield* work({ connection, file: sqlPath(copy?.path ?? path), limit, size });
  } catch (error) {
    if (error instanceof RelddpmError || error instanceof TypeError || systemCode(error)) throw error;
    const [cause] = (error as Error).message.replaceAll(path, "").split("\n");
    if (cause.includes("Out of Memory")) throw expandsTooFar(description, megabytes * 2 ** 20);
    throw invalidData(
      `${description} is cut short or damaged (${printable(cause).slice(0, 200)}); copy or export it again`,
      error,
    );
  } finally {
    close();
    await copy?.discard();
  }
}

export function readParquet(reading: ReadContext): AsyncGenerator<Table> {
  return withFile(reading, (opened) => readBatches(opened, reading));
}

export async function scanParquet(
  whole: ReadContext,
  mostRows: (columns: number) => number,
): Promise<FastScan | undefined> {
  if (!isAddressable(whole.path)) return undefined;
  const reading = { ...whole, mostHeld: HEAD_ROWS };
  async function* plan(opened: Opened): AsyncGenerator<FastScan> {
    const metadata = await readColumnMetadata(opened.connection, opened.file, reading.description);
    const expectedRows = await checkMetadata(opened, metadata.length, reading);
    if (expectedRows <= mostRows(metadata.length)) return;
    const { from, fields, texts, batchOf } = await planReading(opened, metadata, reading);
    const rows: Fields[] = [];
    for await (const chunk of streamTexts(opened.connection, texts, `${from} LIMIT ${HEAD_ROWS}`)) rows.push(...chunk);
    const head = batchOf(rows);
    yield { head, expectedRows, batches: (measures) => scanRows({ from, fields, head }, measures) };
  }
  for await (const scan of withFile(reading, plan)) return scan;
  return undefined;
}
