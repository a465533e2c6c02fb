import { isDeepStrictEqual } from "node:util";
import type { DuckDBConnection } from "@duckdb/node-api";
import { sum } from "../../../base/arrays.js";
import { invalidData, RelddpmError } from "../../../base/error.js";
import { printable, quote } from "../../../base/text.js";
import type { FastScan } from "../../../table/coded-batch.js";
import { buildCells, type Column } from "../../../table/column.js";
import { DEFAULT_DIALECT } from "../../../table/dialect.js";
import { kindOfSqlType, type Origin } from "../../../table/origin.js";
import { collect } from "../../../table/stream.js";
import { Table } from "../../../table/table.js";
import { openInUtc, selectRows, streamTexts } from "../../duckdb.js";
import { systemCode } from "../../errors.js";
import { CELLS_PER_BATCH, cellTooLong, expandsTooFar, LONGEST_CELL } from "../../limits.js";
import type { Temporary } from "../../temporary.js";
import { type ScannedField, scanRows } from "../fast-scan.js";
import { type FastScanner, type ReadContext, warnAbout } from "../format.js";
import { padSqlTime, storageOf } from "../typed-column.js";
import { type DatasetColumn, isWideDecimal, openDataset, type ParquetDataset } from "./dataset.js";
import { verifyChecksums } from "./pages.js";
import { fieldOfSqlType } from "./types.js";

type Texts = (string | null)[];

/** More than any number or date takes as text. */
const CHARACTERS_PER_CELL = 64;
const HEAD_ROWS = 2048;

/** A table's files, open in DuckDB. */
interface Opened extends ReadContext, ParquetDataset {
  readonly connection: DuckDBConnection;
}

interface Field extends ScannedField {
  readonly name: string;
  readonly origin: Origin;
}

/** Checks the strings' total size, which the footer understates: it counts a repeated string once. */
async function checkStrings({ connection, limit, description, from }: Opened, types: string[]): Promise<void> {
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
  if (!/^TIMESTAMP(?!.*_NS)/.test(origin.sqlType ?? "")) return `max(length(regexp_extract(${text}, '\\.(\\d+)', 1)))`;
  const micros = `epoch_us(${value})`;
  return `max(CASE WHEN ${micros} % 1000 != 0 THEN 6 WHEN ${micros} % 1000000 != 0 THEN 3 ELSE 0 END)`;
}

/** The digits of a decimal, from the hexadecimal of its two's complement. */
function decimalOfBytes(hex: string, scale: number): string {
  const value = BigInt.asIntN(4 * hex.length, BigInt(`0x0${hex}`));
  const digits = String(value < 0n ? -value : value).padStart(scale + 1, "0");
  return (value < 0n ? "-" : "") + (scale > 0 ? `${digits.slice(0, -scale)}.${digits.slice(-scale)}` : digits);
}

function cellReader({ kind, parquet }: Origin, decimals: number): Field["cellOf"] {
  if (isWideDecimal(parquet)) return (text) => text && decimalOfBytes(text, Number(parquet?.type.match(/,(\d+)/)?.[1]));
  if (kind === "boolean") return (text) => text && text === "true";
  return kind.startsWith("time") ? (text) => text && padSqlTime(text, decimals) : (text) => text;
}

const holdsWideDecimal = (field: DatasetColumn["field"]): boolean =>
  isWideDecimal(field) || (field?.children?.some(holdsWideDecimal) ?? false);

/** Takes a column, the type that DuckDB reads it as, and its name in SQL. */
function describeField(opened: Opened, column: DatasetColumn, type: string, alias: string): Omit<Field, "cellOf"> {
  const { name, field, categories } = column;
  const warn = (change: string): void =>
    warnAbout(opened, "column_type_changed", `in ${opened.description}, column ${quote(name)} ${change}`, name);
  if (isWideDecimal(field))
    return { name, origin: { kind: "number", parquet: field }, value: alias, text: `hex(${alias})` };
  if (holdsWideDecimal(field)) warn("holds decimals of more than 38 digits, of which only 17 are read");
  const isNested = /^(?:STRUCT|MAP|UNION|TUPLE|VARIANT)|\]$/.test(type);
  // Parquet stores no offset with a time of day.
  const [value, plain] = type === "TIME WITH TIME ZONE" ? [`${alias}::TIME`, "TIME"] : [alias, type];
  const readAs = kindOfSqlType(plain) ? plain : isNested ? "JSON" : "VARCHAR";
  const isKept = readAs === plain || (isNested ? field !== undefined : /^(?:ENUM|"?NULL)/.test(type));
  if (!isKept) warn(`is a ${quote(type, 40)}, which is read and written as ${readAs}`);
  const sqlType = field?.type === "TIMESTAMP_MS" && type === "TIMESTAMP" ? "TIMESTAMP_MS" : readAs;
  const addsDetail = isKept && field && !isDeepStrictEqual(field, fieldOfSqlType(name, sqlType));
  const origin = {
    kind: kindOfSqlType(readAs) ?? "text",
    sqlType,
    ...(addsDetail && { parquet: field }),
    ...(categories && { categories }),
  };
  return { name, origin, value, text: `${isNested ? `to_json(${value})` : value}::VARCHAR` };
}

async function describeFields(opened: Opened): Promise<Field[]> {
  const { connection, columns, footers, from, run } = opened;
  for (const footer of footers) await verifyChecksums(footer, run);
  const types = (await selectRows(connection, `SELECT column_type FROM (DESCRIBE FROM ${from})`)).map(String);
  await checkStrings(opened, types);
  const fields = columns.map((column, i) => describeField(opened, column, types[i], `c${i}`));
  const hasTimes = fields.some(({ origin }) => origin.kind.startsWith("time"));
  const [decimals = []] = hasTimes
    ? await selectRows(connection, `SELECT ${fields.map(decimalsSql)} FROM ${from}`)
    : [];
  return fields.map((field, i) => ({ ...field, cellOf: cellReader(field.origin, Number(decimals[i])) }));
}

/** Yields the `rowCount` rows of a FROM clause, in at least one batch. */
async function* readRows(
  opened: Opened,
  fields: readonly Field[],
  from: string,
  rowCount: number,
): AsyncGenerator<Table> {
  const { connection, limit, description, run } = opened;
  const { categorical: _, ...frame } = opened.frame;
  const dialect = frame.arrow || frame.pandas ? { ...DEFAULT_DIALECT, ...frame } : undefined;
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

/** The codecs that DuckDB lacks. `LZ4` is Hadoop's framing, and not the `LZ4_RAW` that Arrow writes. */
const FOREIGN_CODECS = ["LZO", "LZ4"];

/** Why DuckDB failed on files whose footers and checksums are sound. */
function explainFailure(error: Error, { description }: ReadContext, { footers }: ParquetDataset): RelddpmError {
  const [message] = error.message.replace(/(["']?)(?:[A-Z]:)?[\\/]\S*[\\/]\S*\1/g, "").split("\n");
  const detail = printable(message).slice(0, 200);
  const codec = footers.flatMap(({ chunks }) => chunks).find((chunk) => FOREIGN_CODECS.includes(chunk.codec))?.codec;
  const cause = codec
    ? `is compressed with ${codec}, which is not read; export it with Snappy, Zstandard or gzip`
    : /Invalid string encoding|UTF-?8/i.test(message)
      ? "has a column of strings that are not UTF-8; export it as bytes, or as valid text"
      : /not implemented|unsupported|not (?:yet )?supported/i.test(message)
        ? `uses a part of Parquet that DuckDB, which reads it, lacks (${detail}); export it with plainer types or encodings`
        : `is damaged, or uses a part of Parquet that DuckDB lacks (${detail}); if other programs read it, export it again`;
  return invalidData(`${description} ${cause}`, error);
}

/** Opening DuckDB takes longer than reading a file of up to this size, so such files take turns with one database. */
const SMALL_BYTES = 2 ** 20;
let spare: Awaited<ReturnType<typeof openInUtc>> | undefined;

/** Yields what `work` does if the files are wanted, and explains DuckDB's errors. */
async function* withFiles<T>(
  reading: ReadContext,
  work: (opened: Opened) => AsyncGenerator<T>,
  isWanted = (_dataset: ParquetDataset, _isCopied: boolean): boolean => true,
): AsyncGenerator<T> {
  const copies: Temporary[] = [];
  try {
    const dataset = await openDataset(reading, copies);
    if (!isWanted(dataset, copies.length > 0)) return;
    // DuckDB's memory is limited by the files' size, whatever their footers claim.
    const megabytes = 512 + Math.ceil((16 * Math.max(dataset.size, SMALL_BYTES)) / 2 ** 20);
    const settings = { memory_limit: `${megabytes}MB`, enable_external_file_cache: "false" };
    let isShared = dataset.size <= SMALL_BYTES;
    let database = isShared ? spare : undefined;
    if (database) spare = undefined;
    else database = await openInUtc(isShared ? 1 : reading.run.threads, settings);
    try {
      yield* work({ ...reading, ...dataset, connection: database.connection });
    } catch (error) {
      // A damaged file can leave DuckDB unusable.
      isShared = false;
      if (error instanceof RelddpmError || error instanceof TypeError || systemCode(error)) throw error;
      if ((error as Error).message.includes("Out of Memory"))
        throw expandsTooFar(reading.description, megabytes * 2 ** 20);
      throw explainFailure(error as Error, reading, dataset);
    } finally {
      if (isShared && !spare) spare = database;
      else database.close();
    }
  } finally {
    for (const copy of copies) await copy.discard();
  }
}

export function readParquet(reading: ReadContext): AsyncGenerator<Table> {
  return withFiles(reading, async function* (opened) {
    yield* readRows(opened, await describeFields(opened), opened.from, opened.rowCount);
  });
}

export const scanParquet: FastScanner = async (reading, mostRows) => {
  async function* plan(opened: Opened): AsyncGenerator<FastScan> {
    const { rowCount, from } = opened;
    const fields = await describeFields(opened);
    const head = await collect(readRows(opened, fields, `${from} LIMIT ${HEAD_ROWS}`, Math.min(rowCount, HEAD_ROWS)));
    yield { head, expectedRows: rowCount, batches: (measures) => scanRows({ from, fields, head }, measures) };
  }
  // Temporary copies would be gone by the time of the scan.
  const isWanted = ({ rowCount, columns }: ParquetDataset, isCopied: boolean): boolean =>
    !isCopied && rowCount > mostRows(columns.length);
  for await (const scan of withFiles({ ...reading, mostHeld: HEAD_ROWS }, plan, isWanted)) return scan;
  return undefined;
};
