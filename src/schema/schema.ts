import { z } from "zod";
import { RelddpmError } from "../base/error.js";
import { quote } from "../base/text.js";
import { byName, explainIssue, namesShape } from "../base/validate.js";
import { DEFAULT_MIN_COUNT, screenColumn } from "../pii/sensitive.js";
import { type Cell, type Column, tally } from "../table/column.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { columnSchemaShape } from "../table/column-schema.js";
import { nullTest } from "../table/spelling.js";
import { findColumn, Table } from "../table/table.js";
import { formatHintsOf } from "./format-hints.js";
import { type Inference, inferValues } from "./infer.js";
import { isSdvMetadata, parseSdvMetadata } from "./sdv-metadata.js";

export const SCHEMA_VERSION = 1;

export interface ForeignKeySchema {
  columns: string | string[];
  /** A table, which stands for its primary key. */
  references: string;
  /** How many rows each parent should have: a number, or a column of the parent. */
  expectedCount?: number | string;
}

/** One table's keys, and corrections to what is inferred about it. */
export interface TableSchema {
  primaryKey?: string | string[];
  foreignKeys?: ForeignKeySchema[];
  /** Columns, or lists of columns, whose values no two rows share. */
  unique?: (string | string[])[];
  /** SQL expressions that hold in every generated row. */
  rules?: string[];
  columns?: Record<string, Partial<ColumnSchema>>;
}

/** The contents of a schema file. For a single table it may be just that table's object. */
export type Schema = { version?: number } & ({ tables: Record<string, TableSchema> } | TableSchema);

const foreignKeyShape = z.strictObject({
  columns: namesShape,
  references: z.string(),
  expectedCount: z.union([z.number(), z.string()], "expected a number or the name of a column").optional(),
});

const tableShape = z.strictObject({
  primaryKey: namesShape.optional(),
  foreignKeys: z.array(foreignKeyShape).optional(),
  unique: z.array(namesShape).optional(),
  rules: z.array(z.string()).optional(),
  columns: byName(columnSchemaShape.partial()).optional(),
});
const versionShape = { version: z.int().min(1).optional() };

/** A table's part of a schema, checked for its form but not yet against any data. */
export type Declaration = z.output<typeof tableShape> & {
  /** The keys that no one declared. */
  inferred?: { primaryKey: boolean; foreignKeys: boolean };
};

/** The inverse of `parseSchema`, as the text of a file. */
export function formatSchema(declarations: ReadonlyMap<string, Declaration>): string {
  const single = (names?: readonly string[]): unknown => (names?.length === 1 ? names[0] : names);
  const tables = [...declarations].map(([name, { primaryKey, foreignKeys, unique, rules, columns }]) => [
    name,
    {
      primaryKey: single(primaryKey),
      foreignKeys: foreignKeys?.map((key) => ({ ...key, columns: single(key.columns) })),
      unique: unique?.map(single),
      rules,
      columns: columns?.size ? Object.fromEntries(columns) : undefined,
    },
  ]);
  return `${JSON.stringify({ version: SCHEMA_VERSION, tables: Object.fromEntries(tables) }, null, 2)}\n`;
}

/**
 * Checks the form of a schema, or of SDV's metadata, and warns of what has no counterpart in that. A schema that is just one
 * table's object yields that table under the name "".
 */
export function parseSchema(schema: unknown, warn: (message: string) => void = () => {}): Map<string, Declaration> {
  if (isSdvMetadata(schema)) return parseSdvMetadata(schema, warn);
  const { version, tables } = Object(schema) as { version?: unknown; tables?: unknown };
  if (typeof version === "number" && version > SCHEMA_VERSION) {
    throw new RelddpmError(
      "invalid_schema",
      `the schema has version ${version}, and this release reads up to ${SCHEMA_VERSION}; upgrade relddpm`,
    );
  }
  const shape =
    tables === undefined
      ? tableShape.extend(versionShape).transform((table) => new Map([["", table]]))
      : z.strictObject({ tables: byName(tableShape), ...versionShape }).transform((whole) => whole.tables);
  const parsed = shape.safeParse(schema);
  if (!parsed.success) throw new RelddpmError("invalid_schema", `the schema is invalid: ${explainIssue(parsed.error)}`);
  return parsed.data;
}

export interface InferenceOptions {
  /** In a text column of many different values, those in fewer rows than this are made up. */
  readonly minCount?: number;
  /** A column of classes, which is never made up. */
  readonly label?: string;
  /** Told about each doubtful guess. */
  onDoubt?(doubt: string): void;
}

/**
 * Each column's type: as declared, or else as inferred. A primary key of one column is an id, whatever it holds, and
 * other keys are never made up. `tableName` is for messages about one table of several.
 */
export function resolveColumns(
  table: Table,
  declaration: Declaration = {},
  tableName?: string,
  { minCount = DEFAULT_MIN_COUNT, label, onDoubt }: InferenceOptions = {},
): Inference[] {
  const owner = tableName === undefined ? "" : ` of table ${quote(tableName)}`;
  const { columns, primaryKey = [], foreignKeys = [], unique = [] } = declaration;
  const names = [...new Set(table.columnNames)];
  const keys = [...primaryKey, ...foreignKeys.flatMap((key) => key.columns)];
  for (const name of [...(columns?.keys() ?? []), ...keys, ...unique.flat()]) {
    findColumn(names, name, `the schema${owner}`, "invalid_schema");
  }
  const habits = formatHintsOf(table.columns, table.dialect);
  const resolve = (column: Column, position: number): Inference => {
    const declared = columns?.get(column.name) ?? {};
    if (primaryKey.length === 1 && primaryKey[0] === column.name) {
      return { ...inferValues(column, { ...declared, type: "id" }, owner), reason: "the primary key" };
    }
    if (column.name === label && isMadeUp(declared))
      return inferValues(column, { nulls: declared.nulls }, owner, habits);
    const inferred = inferValues(column, declared, owner, habits);
    if (column.name === label || keys.includes(column.name)) return inferred;
    const screened = screenColumn(column, inferred, { declared, isFirst: position === 0, minCount, owner, tableName });
    // Dates or amounts that could not be read are no less doubtful as text.
    const isPlainText = screened.schema.type === "text" && !screened.schema.fake && declared.type === undefined;
    return isPlainText && inferred.doubt ? { doubt: inferred.doubt, ...screened } : screened;
  };
  const constrain = (column: Column, position: number): Inference => {
    const { maxLength, type, unique: isMarked } = columns?.get(column.name) ?? {};
    let inference = resolve(column, position);
    const isUnique = isMarked ?? unique.some(([name, other]) => name === column.name && other === undefined);
    const isOpen =
      inference.schema.type === "category" && !type && column.name !== label && !keys.includes(column.name);
    // The values of a category, and those that text keeps, would repeat.
    if (isUnique && isOpen)
      inference = { schema: { type: "text", nulls: inference.schema.nulls }, reason: "declared unique" };
    const { minCount, ...unkept } = inference.schema;
    const schema = isUnique && unkept.type === "text" ? { ...unkept, unique: true } : inference.schema;
    return { ...inference, schema: maxLength === undefined ? schema : { ...schema, maxLength } };
  };
  const inferences = table.columns.map(constrain);
  for (const { doubt } of inferences) if (doubt !== undefined) onDoubt?.(doubt);
  return inferences;
}

/** Whether a column's values are made up rather than modelled. */
export function isMadeUp({ type }: Partial<ColumnSchema>): boolean {
  return type === "id" || type === "text";
}

/** A column whose type is settled. */
export type TypedColumn = Column & { readonly schema: ColumnSchema };
export interface TypedTable extends Table {
  readonly columns: readonly TypedColumn[];
}

/** The distinct cells of a column that are not null. */
export function presentCells(column: TypedColumn): Cell[] {
  const isNull = nullTest(column.schema);
  return [...tally(column).keys()].filter((cell) => !isNull(cell));
}

export function withSchemas(table: Table, schemas: readonly ColumnSchema[]): TypedTable {
  const columns = table.columns.map((column, position) => ({ ...column, schema: schemas[position] }));
  return new Table(columns, table.dialect, table.rowCount) as TypedTable;
}

export function applySchema(
  table: Table,
  declaration?: Declaration,
  tableName?: string,
  options?: InferenceOptions,
): TypedTable {
  return withSchemas(
    table,
    resolveColumns(table, declaration, tableName, options).map(({ schema }) => schema),
  );
}
