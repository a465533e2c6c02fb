import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import type { DuckDBConnection } from "@duckdb/node-api";
import { sum } from "../../../base/arrays.js";
import { invalidData, RelddpmError } from "../../../base/error.js";
import { printable, quote } from "../../../base/text.js";
import type { FastScan } from "../../../table/coded-batch.js";
import { buildCells, type Column } from "../../../table/column.js";
import { DEFAULT_DIALECT, type Dialect, dialectShape } from "../../../table/dialect.js";
import { kindOfSqlType, type Origin } from "../../../table/origin.js";
import { collect } from "../../../table/stream.js";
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
import { type FastScanner, type ReadContext, warnAbout } from "../format.js";
import { padSqlTime, storageOf } from "../typed-column.js";

type Texts = (string | null)[];

/** More than any number or date takes as text. */
const CHARACTERS_PER_CELL = 64;
/** A streamed file may exceed the limit on cells, if that many are plausible for its size. */
const MOST_CELLS_PER_BYTE = 1000;
const HEAD_ROWS = 2048;

/** A file that is open in DuckDB. */
interface Opened extends ReadContext {
  readonly connection: DuckDBConnection;
  /** Its path, as SQL. */
  readonly file: string;
  /** The bytes that it may expand to. */
  readonly limit: number;
}

/** What the footer says. DuckDB does not pass on all of it. */
interface Footer {
  readonly columns: readonly { name: string; inMilliseconds: boolean }[];
  readonly rowCount: number;
  /** The FROM clause, which calls the columns c0, c1 and so on. */
  readonly from: string;
}

interface Field extends ScannedField {
  readonly name: string;
  readonly origin: Origin;
}

/** Checks the limits, and reads the file's own column names: DuckDB changes those that are blank or differ in case. */
async function readFooter({ connection, file, limit, description, mostHeld }: Opened, size: number): Promise<Footer> {
  const sql = `SELECT name, num_children, concat(converted_type, logical_type) FROM parquet_schema(${file})`;
  const [, ...nodes] = await selectRows(connection, sql);
  const columns: Footer["columns"][number][] = [];
  const unmet: number[] = [];
  for (const [name, children, type] of nodes) {
    if (unmet.length > 0) unmet[unmet.length - 1]--;
    else columns.push({ name: String(name), inMilliseconds: /_MILLIS|MilliSeconds/.test(String(type)) });
    unmet.push(Number(children));
    while (unmet.at(-1) === 0) unmet.pop();
    if (unmet.length > DEEPEST_NESTING) {
      throw invalidData(`${description} nests more than ${DEEPEST_NESTING} levels, which is the limit; flatten it`);
    }
  }
  checkSize(description, columns.length, 0);
  const totals = "sum(row_group_num_rows) FILTER (column_id = 0), sum(total_uncompressed_size)";
  const [[rows, bytes]] = await selectRows(connection, `SELECT ${totals} FROM parquet_metadata(${file})`);
  const rowCount = Number(rows);
  const isPlausible = columns.length * rowCount <= MOST_CELLS_PER_BYTE * size;
  checkSize(description, columns.length, rowCount, isPlausible ? mostHeld : undefined);
  if (Number(bytes) > limit) throw expandsTooFar(description, limit);
  const from = `read_parquet(${file}, hive_partitioning=false) AS source(${columns.map((_, i) => `c${i}`)})`;
  return { columns, rowCount, from };
}

/** Checks the strings' total size, which the footer understates: it counts a repeated string once. */
async function checkStrings({ connection, limit, description }: Opened, from: string, types: string[]): Promise<void> {
  const lengths = types.flatMap((type, i) =>
    type === "BLOB" ? [`octet_length(c${i})`] : type === "VARCHAR" || type === "JSON" ? [`strlen(c${i})`] : [],
  );
  if (lengths.length === 0) return;
  const [totals] = await selectRows(connection, `SELECT ${lengths.map((length) => `sum(${length})`)} FROM ${from}`);
  if (sum(totals.map(Number)) > limit) throw expandsTooFar(description, limit);
}

/** SQL for the most decimals that the seconds of a time column have. */
function decimalsSql({ origin, text, value }: Omit<Field, "cellOf">): string {
  if (!origin.kind.startsWith("time")) return "0";
  // Arithmetic is many times quicker than text, and serves where a microsecond is the finest unit.
  if (!/^TIMESTAMP(?!_NS)/.test(origin.sqlType ?? "")) return `max(length(regexp_extract(${text}, '\\.(\\d+)', 1)))`;
  const micros = `epoch_us(${value})`;
  return `max(CASE WHEN ${micros} % 1000 != 0 THEN 6 WHEN ${micros} % 1000000 != 0 THEN 3 ELSE 0 END)`;
}

function cellReader({ kind }: Origin, decimals: number): Field["cellOf"] {
  if (kind === "boolean") return (text) => text && text === "true";
  return kind.startsWith("time") ? (text) => text && padSqlTime(text, decimals) : (text) => text;
}

async function describeFields(opened: Opened, { columns, from }: Footer): Promise<Field[]> {
  const { connection, description } = opened;
  const types = (await selectRows(connection, `SELECT column_type FROM (DESCRIBE FROM ${from})`)).map(String);
  await checkStrings(opened, from, types);
  const fields = columns.map(({ name, inMilliseconds }, i): Omit<Field, "cellOf"> => {
    const type = types[i];
    const isNested = /^(?:STRUCT|MAP|UNION|TUPLE|VARIANT)|\]$/.test(type);
    const readAs = kindOfSqlType(type) ? type : isNested ? "JSON" : "VARCHAR";
    if (readAs !== type && !/^(?:ENUM|"?NULL)/.test(type)) {
      const change = `is a ${quote(type, 40)}, which is read and written as ${readAs}`;
      warnAbout(opened, "column_type_changed", `in ${description}, column ${quote(name)} ${change}`, name);
    }
    const sqlType = inMilliseconds && type === "TIMESTAMP" ? "TIMESTAMP_MS" : readAs;
    const origin = { kind: kindOfSqlType(readAs) ?? "text", sqlType };
    return { name, origin, value: `c${i}`, text: `${isNested ? `to_json(c${i})` : `c${i}`}::VARCHAR` };
  });
  const hasTimes = fields.some(({ origin }) => origin.kind.startsWith("time"));
  const [decimals = []] = hasTimes
    ? await selectRows(connection, `SELECT ${fields.map(decimalsSql)} FROM ${from}`)
    : [];
  return fields.map((field, i) => ({ ...field, cellOf: cellReader(field.origin, Number(decimals[i])) }));
}

async function readDialect({ connection, file }: Opened, fields: readonly Field[]): Promise<Dialect | undefined> {
  if (!fields.some(({ origin }) => origin.kind === "timestamptz")) return undefined;
  const sql = `SELECT value::VARCHAR FROM parquet_kv_metadata(${file}) WHERE key = 'ARROW:schema'::BLOB`;
  const [[schema] = []] = await selectRows(connection, sql);
  return dialectShape.safeParse({ ...DEFAULT_DIALECT, arrow: { columns: fields.length, schema } }).data;
}

/** Yields the `rowCount` rows of a FROM clause, in at least one batch. */
async function* readRows(
  opened: Opened,
  fields: readonly Field[],
  from: string,
  rowCount: number,
): AsyncGenerator<Table> {
  const { connection, limit, description, run } = opened;
  const dialect = await readDialect(opened, fields);
  const batchOf = (rows: readonly Texts[]): Table => {
    const columns = fields.map(({ name, origin, cellOf }, position): Column => {
      const { cells, codes } = buildCells(rows.length, (row) => rows[row][position]);
      if (cells.some((cell) => String(cell).length > LONGEST_CELL)) throw cellTooLong(description);
      return { name, storage: storageOf(origin.kind), origin, cells: (cells as Texts).map(cellOf), codes };
    });
    return new Table(columns, dialect);
  };
  const texts = fields.map(({ text }) => text);
  const rows: Texts[] = [];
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
async function* withFile<T>(
  reading: ReadContext,
  work: (opened: Opened, footer: Footer) => AsyncGenerator<T>,
): AsyncGenerator<T> {
  const { path, description, mostHeld, run } = reading;
  const copy = isAddressable(path) ? undefined : await createCopy(createReadStream(path), description);
  // DuckDB's memory is limited by the file's size, whatever its footer claims.
  const { size } = await stat(path);
  const megabytes = 512 + Math.ceil((16 * size) / 2 ** 20);
  const settings = { memory_limit: `${megabytes}MB`, enable_external_file_cache: "false" };
  const { connection, close } = await openInUtc(run.threads, settings);
  try {
    const limit = mostExpanded(size, { floor: 256, ceiling: mostHeld && Infinity });
    const opened = { ...reading, connection, file: sqlPath(copy?.path ?? path), limit };
    yield* work(opened, await readFooter(opened, size));
  } catch (error) {
    if (error instanceof RelddpmError || error instanceof TypeError || systemCode(error)) throw error;
    const [cause] = (error as Error).message.replaceAll(path, "").split("\n");
    if (cause.includes("Out of Memory")) throw expandsTooFar(description, megabytes * 2 ** 20);
    const detail = printable(cause).slice(0, 200);
    throw invalidData(`${description} is cut short or damaged (${detail}); copy or export it again`, error);
  } finally {
    close();
    await copy?.discard();
  }
}

export function readParquet(reading: ReadContext): AsyncGenerator<Table> {
  return withFile(reading, async function* (opened, footer) {
    yield* readRows(opened, await describeFields(opened, footer), footer.from, footer.rowCount);
  });
}

export const scanParquet: FastScanner = async (reading, mostRows) => {
  if (!isAddressable(reading.path)) return undefined;
  async function* plan(opened: Opened, footer: Footer): AsyncGenerator<FastScan> {
    const { columns, rowCount, from } = footer;
    if (rowCount <= mostRows(columns.length)) return;
    const fields = await describeFields(opened, footer);
    const head = await collect(readRows(opened, fields, `${from} LIMIT ${HEAD_ROWS}`, Math.min(rowCount, HEAD_ROWS)));
    yield { head, expectedRows: rowCount, batches: (measures) => scanRows({ from, fields, head }, measures) };
  }
  for await (const scan of withFile({ ...reading, mostHeld: HEAD_ROWS }, plan)) return scan;
  return undefined;
};
