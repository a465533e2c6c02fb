import type { Run } from "../../base/run.js";

import type { FastScan } from "../../table/coded-batch.js";
import type { Sink } from "../../table/stream.js";

import type { PendingFile } from "../files.js";
import type { ReadOptions } from "../read-options.js";

/** One of the files of a table that is a folder. */
export interface PartFile {
  /** An absolute path. */
  readonly path: string;
  /** The columns and values that the folders above it are named after, as in `year=2024`. */
  readonly partition: readonly (readonly [name: string, value: string | null])[];
}

/** The file that a format reads, with the options and the run. */
export interface ReadContext {
  /** The absolute path of a regular file, or of the folder that holds the `parts`. */
  readonly path: string;
  /** For Parquet only. */
  readonly parts?: readonly PartFile[];
  /** What messages call it. */
  readonly description: string;
  /** The file name's extension, in lower case, with its dot and without ".gz". */
  readonly extension: string;
  readonly gzipped: boolean;
  readonly options: ReadOptions;
  readonly run: Run;
  /** The name of the table, if the file is part of a database. */
  readonly table?: string;
  /** The most rows that the caller keeps in memory, if it streams the table. */
  readonly mostHeld?: number;
  /** For text that is not gzipped: only so many bytes are read. */
  readonly end?: number;
}

/** Like `Source.fastScan`, for a file. */
export type FastScanner = (file: ReadContext, mostRows: (columns: number) => number) => Promise<FastScan | undefined>;

/** What messages and warnings need to know of a table that is read or written. */
export type Subject = Pick<ReadContext, "description" | "run" | "table">;

/** The output that a format writes to. */
export interface WriteContext extends Subject, Pick<ReadContext, "extension"> {
  readonly file: PendingFile;
}

/** Warns about the table that is being read or written, or about one of its columns. */
export function warnAbout({ run, table }: Subject, code: string, message: string, column?: string): void {
  run.warn({ code, message, table, column });
}

/** Encodes batches that all have the same columns. It is given at least one. */
export interface Writer extends Pick<Sink, "write"> {
  finish?(): Promise<void>;
  /** Frees what it holds, whether it finished or not. Never fails. */
  release?(): Promise<void>;
}
