/** Recognises a folder that is one table: the part files of Spark, Dask or Arrow, in any partitions such as `year=2024`. */
import { readdir, stat } from "node:fs/promises";
import { extname, join, resolve } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { invalidData } from "../../../base/error.js";
import { quote, quotePath } from "../../../base/text.js";
import { reading } from "../../errors.js";
import type { PartFile } from "../format.js";

const PARQUET_NAME = /\.(?:parquet|pq|parq)$/i;
/** How Spark, Dask, Arrow, DuckDB, Polars, Hive and Hugging Face name the parts of a table. A number and a word name a table. */
const PART_NAME =
  /^(?:part[-._]\d|data_\d+\.|[\da-f-]{32,}[-_.]|\d{5,}[-_]\d(?!.*[-_][a-z]*[g-z][a-z]*\.)|\d+\.(?:(?:snappy|gz|gzip|zstd|lz4)\.)?[a-z]+$|.*-\d{5}-of-\d{5})/i;
const PARTITION = /^([^=]+)=(.*)$/s;
const NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__";
/** Such a table's log says which of the files in its folder are current. */
const LOGS: Readonly<Record<string, string>> = { _delta_log: "Delta Lake", ".hoodie": "Hudi" };
const DEEPEST_PARTITION = 32;

export const isPartName = (name: string): boolean => PART_NAME.test(name);

const inNaturalOrder = (a: string, b: string): number => {
  const [x, y] = [a, b].map((name) => name.replace(/\d+/g, (digits) => digits.padStart(20, "0")));
  return x < y ? -1 : Number(x > y);
};

/** The files and partitions of a folder. Names that start with `.` or `_` mark what is not data, as `_SUCCESS`. */
async function listLevel(path: string): Promise<{ all: string[]; files: string[]; folders: string[] }> {
  const entries = await reading(quotePath(path), () => readdir(path, { withFileTypes: true }));
  const [files, folders]: string[][] = [[], []];
  for (const entry of entries) {
    if (entry.name.startsWith(".") || (entry.name.startsWith("_") && !entry.name.includes("="))) continue;
    const target = entry.isSymbolicLink() ? await stat(join(path, entry.name)).catch(() => entry) : entry;
    (target.isDirectory() ? folders : files).push(entry.name);
  }
  return {
    all: entries.map(({ name }) => name),
    files: files.sort(inNaturalOrder),
    folders: folders.sort(inNaturalOrder),
  };
}

/** Hive gives its files no extension. */
const isData = (name: string): boolean => PARQUET_NAME.test(name) || /^\d{6}_\d+$/.test(name);
/** A cluster of ours leaves a manifest beside its parts. */
const isNote = (name: string): boolean => /\.(?:md|txt|crc)$|^manifest\.json$/i.test(name);

/** Undefined if the folder holds anything but Parquet files, notes and partitions. */
async function collectParts(path: string, partition: PartFile["partition"]): Promise<PartFile[] | undefined> {
  const { files, folders } = await listLevel(path);
  if (!files.every((name) => isData(name) || isNote(name)) || partition.length > DEEPEST_PARTITION) return undefined;
  const parts = files.filter(isData).map((name): PartFile => ({ path: resolve(path, name), partition }));
  for (const folder of folders) {
    const [, key, value] = PARTITION.exec(folder) ?? [];
    if (key === undefined) return undefined;
    const level = [percentDecode(key), value === NULL_PARTITION ? null : percentDecode(value)] as const;
    const inner = await collectParts(join(path, folder), [...partition, level]);
    if (!inner) return undefined;
    for (const part of inner) parts.push(part);
  }
  return parts;
}

/** The files of a folder that is one Parquet table, in order. Undefined for any other path. */
export async function listParts(path: string): Promise<PartFile[] | undefined> {
  if (!(await stat(path).catch(() => undefined))?.isDirectory()) return undefined;
  const { all, files, folders } = await listLevel(path);
  const log = Object.keys(LOGS).find((name) => all.includes(name));
  if (log) {
    const reason = `is a ${LOGS[log]} table, whose files may hold deleted rows that only ${quote(log)} tells apart`;
    throw invalidData(`${quotePath(path)} ${reason}; export the table as Parquet`);
  }
  const isMarked = PARQUET_NAME.test(extname(path)) || all.includes("_SUCCESS") || all.includes("_metadata");
  const areParts = folders.length > 0 ? !files.some(isData) : isMarked || files.filter(isData).every(isPartName);
  const parts = areParts ? await collectParts(path, []) : undefined;
  return parts?.length ? parts : undefined;
}
