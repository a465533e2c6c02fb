/** The interface to a database, whether it is a folder, a workbook or a SQL database. */

import { z } from "zod";
import { invalidData, invalidOption } from "../base/error.js";
import type { Run } from "../base/run.js";
import { nearestNames, quote } from "../base/text.js";
import type { WholeDatabase } from "../relational/synthesis/whole.js";
import type { Declaration } from "../schema/schema.js";
import type { Source } from "../table/stream.js";
import type { Table } from "../table/table.js";
import type { TypedColumn } from "../table/typed.js";
import { namesTable } from "./files/formats.js";
import type { ReadOptions } from "./read-options.js";
import { catalogueShape } from "./sql/catalogue.js";
import type { DialectName } from "./sql/script/names.js";

const fileShape = z.strictObject({
  table: z.string(),
  file: z.string().refine((file) => namesTable(file) && !/^\.|[\p{Cc}/\\]/u.test(file), "expected a table's file name"),
});

/** The layout of a database, without its rows. A model stores it, so that the output is laid out like the input. */
export const definitionShape = z.strictObject({
  /** Each table's file, if the database is a folder. */
  files: z.array(fileShape).optional(),
  /** Its tables, types and views, if the database is a SQL one. */
  catalogue: catalogueShape.optional(),
  /** Whether a schema was found or given. */
  hasSchema: z.boolean().optional(),
});

export type Definition = z.infer<typeof definitionShape>;

export interface StoreOptions extends ReadOptions {
  /** The tables of a database to read, as a list or with commas between them. Default: all. */
  table?: string | readonly string[];
}

/** Lets a store read only a sample of a large database. */
export interface DatabaseSampling {
  /** About how many rows the sample has. A database of up to twice as many is read whole. */
  readonly rows?: number;
  /** The user's schema, whose keys the sample follows. */
  readonly schema: ReadonlyMap<string, Declaration>;
  /** The tables that are copied, and so must be whole. */
  readonly keep?: string | readonly string[] | false;
  /** Refuses a sample in which people could be counted too high. */
  readonly countsPeople?: boolean;
}

export interface Contents {
  readonly tables: ReadonlyMap<string, Table>;
  readonly definition: Definition;
  /** Every file or server that was read. */
  readonly inputs: readonly string[];
  /** Present if some tables are only a sample. `declare` then gives all foreign keys, the inferred ones too. */
  readonly whole?: WholeDatabase;
  /** The schema file that belongs to it. */
  readonly schemaPath?: string;
  /** Converts its catalogue's constraints to declarations, and warns of those that are not supported. */
  declare?(run: Run): Promise<Map<string, Declaration>>;
}

/** Describes a database output before its rows are made. */
export interface OutputPlan {
  /** The tables, each of which is written at least once, if only without rows. */
  readonly names: readonly string[];
  /** The column names of the tables for which they are known, so that a SQL target can refuse them at once. */
  readonly columnNames?: ReadonlyMap<string, readonly string[]>;
  readonly declarations: ReadonlyMap<string, Declaration>;
  readonly definition: Definition;
  /** The paths and URLs that must not be overwritten. */
  readonly inputs: readonly string[];
  /** Allows writing to tables that already hold rows. */
  readonly replace?: boolean;
  /** Of a `.sql` output. Default: that of the source. */
  readonly dialect?: DialectName;
  /** Set if all rows are real, so that no value is replaced to fit a column type. */
  readonly isCopy?: boolean;
}

/** Takes batches of several tables in any order. Nothing is visible until `commit`, and `abort` leaves no trace. */
export interface DatabaseSink {
  write(name: string, batch: Table): Promise<void>;
  readonly checks?: OutputChecks;
  /** As `Sink.finish`. */
  finish?(): Promise<void>;
  commit(): Promise<void>;
  abort(): Promise<void>;
}

/** Reads a table, or a training sample of it. The source stays readable afterwards. */
export type Take = (source: Source) => Promise<Table>;

/** A kind of place that holds tables by name. */
export interface Store {
  /** The name of the only table, or the only chosen one. Undefined if the location must be read as a database. */
  soleTable(location: string, options: StoreOptions, run: Run): Promise<string | undefined>;
  /** `take` reads each table that can be streamed. Without it or `sampling`, all rows are read. */
  read(location: string, options: StoreOptions, run: Run, take?: Take, sampling?: DatabaseSampling): Promise<Contents>;
  /** Checks at once that the output can be written. */
  openSink(location: string, plan: OutputPlan, run: Run): Promise<DatabaseSink>;
}

/** The names that the `table` option chooses, in the database's order. */
export function chooseTables(known: readonly string[], { table }: StoreOptions, description: string): string[] {
  if (known.length === 0) throw invalidData(`${description} has no tables; name a database that has some`);
  if (table === undefined) return [...known];
  const wanted = [table]
    .flat()
    .flatMap((text) => (known.includes(text) ? [text] : text.split(",").map((name) => name.trim())));
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown === undefined && wanted.length > 0) return known.filter((name) => wanted.includes(name));
  throw invalidOption(
    `--table names ${quote(unknown ?? "")}, which is no table of ${description}; ${nearestNames(unknown ?? "", known)}`,
  );
}

export type OutputColumn = Pick<TypedColumn, "name" | "schema" | "origin">;

/** The rules that an existing target enforces on a table of these columns, as far as they can be computed. */
export type OutputChecks = (table: string, columns: readonly OutputColumn[]) => Promise<string[]>;
