/** The interface that each SQL engine implements. */
import type { Run } from "../../base/run.js";
import { sqlName } from "../../table/sql-quoting.js";
import type { TypedValue } from "../files/typed-value.js";
import type { Catalogue, EngineName, QualifiedName, SqlColumn, SqlIndex, SqlTable } from "./catalogue.js";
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
  /** Corrects the types that only the values of some tables settle, as whether MySQL's TINYINT(1) is a boolean. */
  settleTypes?(catalogue: Catalogue): Promise<Catalogue>;
  /** `where` is a condition in which the table is called `t`. */
  rows(table: SqlTable, types: readonly SqlType[], where?: string): AsyncIterable<RawValue[][]>;
  /** Runs a query whose columns have different names. */
  query(sql: string): Promise<unknown[][]>;
  /** SQL for a pseudo-random integer from 0 to 2³¹ − 1 that depends on the values of some columns alone. */
  hash(columns: readonly string[]): string;
  /** What follows FROM to read a table's own rows, if not its name. */
  placeOf?(table: SqlTable): string;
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
  /** Has these new tables built under other names, which `placeOf` gives. They get their own at the commit. */
  draft?(tables: readonly SqlTable[]): Promise<void>;
  placeOf?(table: QualifiedName): string | undefined;
  /** The nearest that this server has to a collation of another server of its engine. */
  nearestCollation?(name: string): string;
  /** Told of the columns that a new table got, for a target that has no catalogue to read them from. */
  noteColumns?(table: SqlTable, columns: readonly SqlColumn[]): void;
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

/** How a new column is used, for an engine that can index only so many bytes. */
export interface ColumnUse {
  /** The number of columns of the widest key or index that it is in, or 0. */
  readonly keyWidth: number;
  /** The most characters in one of its values. */
  readonly longest: number;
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
  /** Whether a definition ends the transaction, so that all must come before the rows, and views after the commit. */
  readonly commitsDefinitions?: boolean;
  /** Whether both sides of a foreign key must have the same type and collation. */
  readonly keysShareTypes?: boolean;
  /** The most characters in a name, if a longer one is an error. */
  readonly longestName?: number;
  /** Whether a date may be 0000-00-00. */
  readonly hasZeroDates?: boolean;
  /** The clause that makes a column of text ignore case. */
  readonly caselessCollation?: string;
  /** What follows a table's columns. `collate` is the clause for its default collation, if it has one. */
  tableOptions?(collate?: string): string;
  /** Its spelling of another engine's type. Undefined if there is none but text. */
  typeName(type: SqlType, use?: ColumnUse): string | undefined;
  /** Its spelling of DEFAULT (sql), for a column of one of its own types. */
  defaultClause?(sql: string, type: string): string;
  /** Its spelling of whether a column takes nulls. */
  nullClause?(column: SqlColumn): string;
  /** Its spelling of CREATE INDEX, from a body in its dialect. `definitions` has each column's type and collation. */
  indexStatement?(index: SqlIndex, place: string, definitions: ReadonlyMap<string, string>): string | undefined;
  /** The clause that numbers a new table's rows in a column, after creating whatever that needs. */
  autoIncrement(column: SqlColumn, table: SqlTable, target: SqlTarget): Promise<string>;
  openSource(location: string, run: Run): Promise<SqlSource>;
  openTarget(location: string, inputs: readonly string[], run: Run): Promise<SqlTarget>;
}

/** What writing needs of an engine. */
export type TargetEngine = Omit<Engine, "openSource">;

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
