/** What differs between the SQL engines. */
import type { Run } from "../../base/run.js";
import { sqlName } from "../../table/duckdb.js";
import type { TypedValue } from "../files/typed-value.js";
import { type Catalogue, type EngineName, nameOf, type Place, type SqlColumn, type SqlTable } from "./catalogue.js";
import type { SqlType } from "./types.js";

/** Lists come as JSON. Only SQLite gives other than text and bytes. */
export type RawValue = string | number | bigint | Uint8Array | null;

export interface Connection {
  catalogue(): Promise<Catalogue>;
  /** Discards whatever was not committed. Never fails. */
  close(): Promise<void>;
}

/** One snapshot of a database, which cannot change it. */
export interface SqlSource extends Connection {
  rows(table: SqlTable, types: readonly SqlType[]): AsyncIterable<RawValue[][]>;
}

/** Bytes come as hexadecimal text, and lists as JSON. */
export type Row = (TypedValue | null)[];

/** The rows for some columns of a target's table. */
export interface Load {
  readonly table: SqlTable;
  readonly columns: readonly SqlColumn[];
  readonly types: readonly SqlType[];
  rows(): AsyncIterable<Row[]>;
}

/** One transaction. SQL is always a single statement. */
export interface SqlTarget extends Connection {
  query(sql: string): Promise<unknown[][]>;
  /** Runs a statement that the transaction can do without. Returns the reason if it was refused. */
  attempt(sql: string): Promise<string | undefined>;
  /** The functions that a definition must not call, since they may change something. */
  readonly forbidden?: ReadonlySet<string>;
  /** Throws unless the user may add rows to a table or, without one, create tables. */
  checkWritable?(table?: SqlTable): Promise<void>;
  /** Keeps others from adding rows to the tables. */
  lock?(tables: readonly SqlTable[]): Promise<void>;
  /** Turns off the triggers of some tables, and returns what turns them on again. */
  suspendTriggers?(tables: readonly SqlTable[]): Promise<() => Promise<void>>;
  /** Takes tables with parents first. */
  clear(tables: readonly SqlTable[]): Promise<void>;
  /** Takes one table, or several that refer to each other. */
  load(loads: readonly Load[]): Promise<void>;
  /** Does what is left once tables are loaded and indexed: sequences move past their keys. */
  settle(tables: readonly SqlTable[]): Promise<void>;
  commit(): Promise<void>;
}

export interface Engine {
  readonly name: EngineName;
  /** Its spelling of another engine's type. Undefined if there is none but text. */
  typeName(type: SqlType): string | undefined;
  openSource(location: string, description: string, run: Run): Promise<SqlSource>;
  openTarget(location: string, description: string, inputs: readonly string[], run: Run): Promise<SqlTarget>;
}

/** A table, view or type in SQL. SQLite has no schemas, so there the schema is part of the name. */
export function sqlPlace(place: Place, engine: EngineName): string {
  if (place.schema === undefined || engine === "SQLite") return sqlName(nameOf(place));
  return `${sqlName(place.schema)}.${sqlName(place.name)}`;
}

export function sqlNames(names: readonly string[]): string {
  return names.map(sqlName).join(", ");
}

/** The sequence that a column's default draws from, as it is written there. */
export function sequenceOf(column: SqlColumn): string | undefined {
  return /^\(*nextval\('((?:[^']|'')+)'/i.exec(column.default ?? "")?.[1].replaceAll("''", "'");
}

export const ROWS_PER_BATCH = 4096;
