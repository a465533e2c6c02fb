import type { Run } from "../../base/run.js";
import type { FastScan } from "../../table/coded-batch.js";
import type { Sink } from "../../table/stream.js";
import type { Table } from "../../table/table.js";
import type { PendingFile } from "../files.js";
import type { ReadOptions } from "../read-options.js";

/** One reading of a file. */
export interface Reading {
  /** The absolute path of a regular file. */
  readonly path: string;
  /** What messages call it. */
  readonly description: string;
  /** That of the file's name, in lower case, with its dot and without ".gz". */
  readonly extension: string;
  readonly gzipped: boolean;
  readonly options: ReadOptions;
  readonly run: Run;
  /** As in `Source.batches`. */
  readonly mostHeld?: number;
  /** For text that is not gzipped: only so many bytes are read. */
  readonly end?: number;
}

/** One writing of a file. */
export interface Writing extends Pick<Reading, "description" | "extension" | "run"> {
  readonly file: PendingFile;
}

/** Encodes batches that all have the same columns. It is given at least one. */
export interface Writer extends Pick<Sink, "write"> {
  finish?(): Promise<void>;
  /** Frees what it holds, whether it finished or not. Never fails. */
  release?(): Promise<void>;
}

/** A kind of file that holds a table. Its code is loaded when it is first used. */
export interface FileFormat {
  read(reading: Reading): AsyncIterable<Table>;
  fastScan?(reading: Reading, mostRows: (columns: number) => number): Promise<FastScan | undefined>;
  write(writing: Writing): Writer;
}
