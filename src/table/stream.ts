import type { Run } from "../base/run.js";
import type { FastScan } from "./coded-batch.js";
import { concatTables, type Table } from "./table.js";

/** A table that can be read any number of times, batch by batch. */
export interface Source {
  /** What messages call it: a quoted path, or "the data". */
  readonly description: string;
  /**
   * Yields at least one batch, which has no rows if the table has none. A caller that holds at most `mostHeld` rows at
   * a time says so, and may then read a table of any length.
   */
  batches(run: Run, mostHeld?: number): AsyncIterable<Table>;
  /** Undefined unless the source supports a fast scan and seems to have more than `mostRows` rows. */
  fastScan?(mostRows: (columns: number) => number, run: Run): Promise<FastScan | undefined>;
}

/** Takes a table batch by batch. Nothing is visible until `commit`, and `abort` leaves no trace. */
export interface Sink {
  /** Whether the reader of a pipe has left, so that nothing more needs to be made. */
  readonly closed: boolean;
  write(batch: Table): Promise<void>;
  /** Does all that `commit` would, short of showing the result. */
  finish(): Promise<void>;
  commit(): Promise<void>;
  abort(): Promise<void>;
}

export function tableSource(table: Table): Source {
  return {
    description: "the data",
    async *batches() {
      yield table;
    },
  };
}

export async function collect(batches: AsyncIterable<Table>): Promise<Table> {
  const all: Table[] = [];
  for await (const batch of batches) all.push(batch);
  return concatTables(all);
}
