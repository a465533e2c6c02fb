/** The registry of file formats. A format is a folder with a reader and a writer, and one entry here. */
import { basename, extname, resolve } from "node:path";
import { Run } from "../../base/run.js";
import { quote, quotePath } from "../../base/text.js";

import type { Sink, Source } from "../../table/stream.js";
import type { Table } from "../../table/table.js";
import { describeOutput, findDestination } from "../destination.js";
import { cannotRead, cannotWrite, reading, readingEach, writing } from "../errors.js";
import { openPendingFile } from "../files.js";
import { openInput } from "../input.js";
import type { ReadOptions } from "../read-options.js";
import type { FastScanner, ReadContext, WriteContext, Writer } from "./format.js";
import { gzipping } from "./gzip.js";
import { listParts } from "./parquet/parts.js";
import { GZIP, PARQUET, WORKBOOK } from "./signature.js";

/** A format's code is loaded when it is first used. */
interface Entry {
  readonly extensions: readonly string[];
  /** Its kind in signature.ts, if it is not text. Only text may be gzipped. */
  readonly binary?: string;
  reader(): Promise<(file: ReadContext) => AsyncIterable<Table>>;
  scanner?(): Promise<FastScanner>;
  writer(): Promise<(output: WriteContext) => Writer>;
}

const CSV: Entry = {
  extensions: [".csv", ".tsv", ".tab", ".txt"],
  reader: async () => (await import("./csv/read.js")).readCsv,
  scanner: async () => (await import("./csv/fast-scan.js")).scanCsv,
  writer: async () => (await import("./csv/write.js")).csvWriter,
};

const FORMATS: readonly Entry[] = [
  CSV,
  {
    extensions: [".json", ".jsonl", ".ndjson"],
    reader: async () => (await import("./json/read.js")).readJson,
    writer: async () => (await import("./json/write.js")).jsonWriter,
  },
  {
    extensions: [".parquet", ".pq"],
    binary: PARQUET,
    reader: async () => (await import("./parquet/read.js")).readParquet,
    scanner: async () => (await import("./parquet/read.js")).scanParquet,
    writer: async () => (await import("./parquet/write.js")).parquetWriter,
  },
  {
    extensions: [".xlsx"],
    binary: WORKBOOK,
    reader: async () => (await import("./excel/read.js")).readExcel,
    writer: async () => (await import("./excel/write.js")).excelWriter,
  },
];

/** Extensions of unsupported formats. Any other unknown extension is taken for CSV. */
const OTHER_FORMATS =
  /^\.(?:arrow|feather|avro|orc|xml|html?|ya?ml|xls[mb]?|ods|sql|sqlite3?|db|duckdb|gz|bz2|xz|zst|zip|7z|tar|tgz|pdf|pkl|relddpm)$/;

const NAME_A_FORMAT = "end the name in .csv, .tsv, .json, .jsonl, .parquet or .xlsx";

/** The parts of a name such as `orders.csv.gz`. `format` is undefined for one that is not read or written. */
export function parseName(path: string): { stem: string; extension: string; gzipped: boolean; format?: Entry } {
  const gzipped = extname(path).toLowerCase() === ".gz";
  const name = basename(gzipped ? path.slice(0, -3) : path);
  const extension = extname(name).toLowerCase();
  const claimant = FORMATS.find(({ extensions }) => extensions.includes(extension));
  const format = claimant ?? (OTHER_FORMATS.test(extension) ? undefined : CSV);
  const stem = name.slice(0, name.length - extension.length);
  return { stem, extension, gzipped, format: gzipped && format?.binary ? undefined : format };
}

/** Whether a file has a format's extension, and is not one of Excel's lock files, such as `~$orders.xlsx`. */
export function namesTable(path: string): boolean {
  const { stem, extension, format } = parseName(path);
  return !stem.startsWith("~$") && (format?.extensions.includes(extension) ?? false);
}

/** Opens a table's file in the format that its name gives, or a folder of Parquet parts. "-" is standard input, as CSV. */
export async function openSource(name: string, options: ReadOptions = {}, table?: string): Promise<Source> {
  const parts = await listParts(name);
  const { extension, gzipped, format } = parseName(parts ? "parts.parquet" : name);
  const { description, locate } = parts
    ? { description: quotePath(name), locate: async () => resolve(name) }
    : await openInput(name, gzipped ? GZIP : format?.binary);
  if (format === undefined) {
    const remedy = "save the table as CSV, JSON, Parquet or .xlsx";
    throw cannotRead(
      description,
      `tables are not read from ${quote(extension + (gzipped ? ".gz" : ""))} files; ${remedy}`,
    );
  }
  const read = await format.reader();
  const fastScan = await format.scanner?.();
  const file = { description, extension, gzipped, options, table, parts };
  const begin = async (run: Run): Promise<ReadContext> => ({ ...file, path: await locate(run), run });
  return {
    description,
    fastScan: (mostRows, run) => reading(description, async () => fastScan?.(await begin(run), mostRows)),
    async *batches(run, mostHeld) {
      yield* readingEach(description, read({ ...(await begin(run)), mostHeld }));
    },
  };
}

/** Opens an output in the format that its name gives, and refuses one of the `inputs`. "-" is standard output, as CSV. */
export async function openSink(
  path: string,
  inputs: readonly string[],
  run = new Run(),
  table?: string,
): Promise<Sink> {
  const description = describeOutput(path);
  const { extension, gzipped, format } = parseName(path);
  if (format === undefined) {
    const ending = quote(extension + (gzipped ? ".gz" : ""));
    throw cannotWrite(description, `tables are not written as ${ending} files; ${NAME_A_FORMAT}`);
  }
  if (extname(path) === "" && (await writing(description, () => findDestination(path, inputs))).kind === "file") {
    throw cannotWrite(description, `a name without an extension stands for a folder; ${NAME_A_FORMAT}`);
  }
  const plain = await openPendingFile(path, inputs);
  const file = gzipped ? gzipping(plain) : plain;
  const writer = (await format.writer())({ file, description, extension, run, table });
  let finishing: Promise<void> | undefined;
  const finish = async (): Promise<void> => (finishing ??= writer.finish?.());
  return {
    get closed() {
      return plain.closed === true;
    },
    write: (batch) => writer.write(batch),
    finish,
    async commit() {
      await finish();
      await writer.release?.();
      await file.commit();
    },
    async abort() {
      await writer.release?.();
      await file.abort();
    },
  };
}
