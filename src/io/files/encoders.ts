/** When a writer hands its batches to worker threads, and in what form. */
import type { Run } from "../../base/run.js";
import { countThreads, workersFor } from "../../base/workers.js";
import type { Table } from "../../table/table.js";

/** In cells: a smaller output is encoded before a worker has started, and a larger batch is not worth a copy. */
const SMALL_OUTPUT = 2 ** 21;
const LARGEST_BATCH = 2 ** 22;
/** Encoding takes less than this share of the time that it takes to make the rows. */
const SHARE_OF_THREADS = 0.25;

/** A batch as plain data. */
export type PlainBatch = Pick<Table, "columns" | "dialect" | "rowCount" | "realRows">;

export function plainBatchOf({ columns, dialect, rowCount, realRows }: Table): PlainBatch {
  return { columns: columns.map(({ privacy: _, ...column }) => column), dialect, rowCount, realRows };
}

/** The workers for some batches that follow so many cells. 0 leaves them to this thread. */
export function countEncoders(batches: readonly PlainBatch[], cellsBefore: number, run: Run): number {
  // A batch may share the dictionaries of a far larger table.
  const isLight = ({ columns, rowCount }: PlainBatch): boolean =>
    columns.length * rowCount <= LARGEST_BATCH &&
    columns.every(({ cells, codes }) => Math.max(cells.length, codes.buffer.byteLength / 4) <= 4 * rowCount + 4096);
  if (cellsBefore < SMALL_OUTPUT || !batches.every(isLight)) return 0;
  return workersFor(run, Math.max(2, SHARE_OF_THREADS * countThreads(run)));
}
