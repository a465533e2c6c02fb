/** What all databases have in common, be they folders, workbooks or SQL. */

import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { nearestNames, quote } from "../base/text.js";
import type { Declaration } from "../schema/schema.js";
import { collect, type Source } from "../table/stream.js";
import type { Table } from "../table/table.js";
import type { Definition } from "./definition.js";
import { invalidData } from "./faults.js";
import type { ReadOptions } from "./read-options.js";

export interface StoreOptions extends ReadOptions {
  /** The tables of a database to read, as a list or with commas between them. Default: all. */
  table?: string | readonly string[];
}

export interface Contents {
  readonly tables: ReadonlyMap<string, Table>;
  readonly definition: Definition;
  /** Every file or server that was read. */
  readonly inputs: readonly string[];
  /** The schema file that belongs to it. */
  readonly schemaPath?: string;
  /** What its catalogue demands of generated rows. It warns of what cannot be met. */
  declare?(run: Run): Promise<Map<string, Declaration>>;
}

/** What is to be written. */
export interface Outline {
  /** The tables, each of which is written at least once, if only without rows. */
  readonly names: readonly string[];
  readonly declarations: ReadonlyMap<string, Declaration>;
  readonly definition: Definition;
  /** What must not be overwritten. */
  readonly inputs: readonly string[];
  /** Allows writing to tables that already hold rows. */
  readonly replace?: boolean;
  /** Set if no row is generated, so that no value needs to be mended. */
  readonly isCopy?: boolean;
}

/** Takes batches of several tables in any order. Nothing is visible until `commit`, and `abort` leaves no trace. */
export interface DatabaseSink {
  write(name: string, batch: Table): Promise<void>;
  /** As `Sink.finish`. */
  finish?(): Promise<void>;
  commit(): Promise<void>;
  abort(): Promise<void>;
}

/** The source can be read again later. */
export type Take = (source: Source) => Promise<Table>;

export const takeAll =
  (run: Run): Take =>
  (source) =>
    collect(source.batches(run));

/** A kind of place that holds tables by name. */
export interface Store {
  /** The name of the one table that is there or is chosen, if it makes sense alone. */
  soleTable(location: string, options: StoreOptions, run: Run): Promise<string | undefined>;
  /** `take` makes what is kept of each table, where tables come in batches. Default: all of it. */
  read(location: string, options: StoreOptions, run: Run, take?: Take): Promise<Contents>;
  /** Finds out now whether it can be written. */
  openSink(location: string, outline: Outline, run: Run): Promise<DatabaseSink>;
}

/** Those of a database's tables that the options ask for, in their own order. */
export function chooseTables(known: readonly string[], { table }: StoreOptions, description: string): string[] {
  if (known.length === 0) throw invalidData(`${description} has no tables; name a database that has some`);
  if (table === undefined) return [...known];
  const wanted = [table]
    .flat()
    .flatMap((text) => (known.includes(text) ? [text] : text.split(",").map((name) => name.trim())));
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown === undefined && wanted.length > 0) return known.filter((name) => wanted.includes(name));
  throw new RelddpmError(
    "invalid_option",
    `--table names ${quote(unknown ?? "")}, which is no table of ${description}; ${nearestNames(unknown ?? "", known)}`,
  );
}
