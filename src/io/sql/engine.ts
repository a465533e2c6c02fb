/** The interface that each SQL engine implements. */
import type { Run } from "../../base/run.js";
import { sqlName } from "../../table/duckdb.js";
import type { TypedValue } from "../files/typed-value.js";
import type { Catalogue, EngineName, QualifiedName, SqlColumn, SqlTable } from "./catalogue.js";
import { nameOf } from "./catalogue.js";
import type { SqlType } from "./types.js";

/** A cell as a driver returns it. Lists are JSON text, and bytes hexadecimal text. Only SQLite returns other types. */
export type RawValue = string | number | bigint | Uint8Array | null;

interface Connection {
  catalogue(): Promise<Catalogue>;
  /** Discards whatever was not committed. Never fails. */
  close(): Promise<void>;
}

/** A read-only snapshot of a database. */
export interface SqlSource extends Connection {
  rows(table: SqlTable, types: readonly SqlType[]): AsyncIterable<RawValue[][]>;
}

/** Bytes come as hexadecimal text, and lists as JSON. */
export type TypedRow = (TypedValue | null)[];

/** The rows for some columns of a target's table. */
export interface TableLoad {
  readonly table: SqlTable;
  readonly columns: readonly SqlColumn[];
  /** The columns' names, as SQL. */
  readonly names: string;
  readonly types: readonly SqlType[];
  rows(): AsyncIterable<TypedRow[]>;
}

/** One transaction. SQL is always a single statement. */
export interface SqlTarget extends Connection {
  query(sql: string): Promise<unknown[][]>;
  /** Runs an optional statement. If it is refused, returns the reason, and the transaction goes on. */
  attempt(sql: string): Promise<string | undefined>;
  /** The functions that a definition must not call, since they may change something. */
  readonly forbidden?: ReadonlySet<string>;
  /** Throws unless the user may add rows to a table or, without one, create tables. */
  checkWritable?(table?: SqlTable): Promise<void>;
  /** Keeps others from adding rows to the tables. */
  lock?(tables: readonly SqlTable[]): Promise<void>;
  /** Turns off the triggers of some tables, and returns the statements that turn them on again. */
  suspendTriggers?(tables: readonly SqlTable[]): Promise<string[]>;
  /** Deletes all rows. The tables are given with parents first. */
  clear(tables: readonly SqlTable[]): Promise<void>;
  /** Inserts the rows of one table, or of several that refer to each other. */
  load(loads: readonly TableLoad[]): Promise<void>;
  /** Runs once the tables are loaded and indexed: checks deferred keys, and advances sequences past the new keys. */
  afterLoad(tables: readonly SqlTable[], catalogue: Catalogue): Promise<void>;
  commit(): Promise<void>;
}

export interface Engine {
  readonly name: EngineName;
  /** Without schemas, a table's schema becomes part of its name. */
  readonly hasSchemas: boolean;
  /** Whether quoted names that differ only in the case of ASCII letters are the same name. */
  readonly ignoresCase?: boolean;
  /** What follows the expression of a generated column. */
  readonly generatedSuffix: string;
  /** Whether foreign keys are added after the rows, which is faster and lets tables refer to each other. */
  readonly addsForeignKeysLast?: boolean;
  /** Whether its catalogue has the text of each CREATE TABLE, from which a table is then created again. */
  readonly keepsCreateText?: boolean;
  /** Its spelling of another engine's type. Undefined if there is none but text. */
  typeName(type: SqlType): string | undefined;
  /** The clause that numbers a new table's rows in a column, after creating whatever that needs. */
  autoIncrement(column: SqlColumn, table: SqlTable, target: SqlTarget): Promise<string>;
  openSource(location: string, run: Run): Promise<SqlSource>;
  openTarget(location: string, inputs: readonly string[], run: Run): Promise<SqlTarget>;
}

/** The quoted name of a table, view or type. */
export function sqlObjectName(place: QualifiedName, hasSchemas = true): string {
  if (place.schema === undefined || !hasSchemas) return sqlName(nameOf(place));
  return `${sqlName(place.schema)}.${sqlName(place.name)}`;
}

export function sqlNames(names: readonly string[]): string {
  return names.map(sqlName).join(", ");
}

/** The sequence that a column's default draws from, as it is written there. */
export function sequenceOf(column: SqlColumn): string | undefined {
  return /^\(*nextval\('((?:[^']|'')+)'/i.exec(column.default ?? "")?.[1].replaceAll("''", "'");
}
