import { z } from "zod";
import { byName, namesShape } from "../base/validate.js";
import { type ColumnSchema, columnSchemaShape } from "../table/column-schema.js";
import { type ColumnDomain, domainShapes, suitsDomain } from "./domains.js";
import { type ForeignKeySchema, writeForeignKeys } from "./foreign-keys.js";
import { foreignKeysShape } from "./foreign-keys-shape.js";

export const SCHEMA_VERSION = 1;

/** One table's keys, and corrections to what is inferred about it. */
export interface TableSchema {
  primaryKey?: string | string[];
  foreignKeys?: ForeignKeySchema[];
  /** Columns, or lists of columns, whose values no two rows share. */
  unique?: (string | string[])[];
  /** SQL expressions that hold in every generated row. */
  rules?: string[];
  /** Facts about this table's rows that are not to be kept, each as `inspect` lists it. */
  ignoreFacts?: string[];
  /** Rows with the same `entity` are one history, in the `order` of a column. What is left out is inferred. False infers none. */
  history?: { entity?: string | string[]; order?: string } | false;
  columns?: Record<string, DeclaredColumn>;
}

/** What a schema may say of a column. */
export type DeclaredColumn = Partial<ColumnSchema> & ColumnDomain;

/** The contents of a schema file. For a single table it may be just that table's object. */
export type Schema = { version?: number } & ({ tables: Record<string, TableSchema> } | TableSchema);

const historyShape = z.strictObject({ entity: namesShape.optional(), order: z.string().optional() });

const declaredColumnShape = columnSchemaShape
  .partial()
  .extend(domainShapes)
  .refine(suitsDomain, 'expected either a "range" that suits its type, or "values" of a column that is modelled');

export const declarationShape = z.strictObject({
  primaryKey: namesShape.optional(),
  foreignKeys: foreignKeysShape.optional(),
  unique: z.array(namesShape).optional(),
  rules: z.array(z.string()).optional(),
  ignoreFacts: z.array(z.string()).optional(),
  history: z.union([historyShape, z.literal(false)], 'expected false, or an object of "entity" and "order"').optional(),
  columns: byName(declaredColumnShape).optional(),
});
/** A table's part of a schema, validated but not yet checked against any data. */
export type Declaration = z.output<typeof declarationShape> & {
  /** Which of the keys were inferred rather than declared. */
  inferred?: { primaryKey: boolean; foreignKeys: boolean };
};

/** The inverse of `parseDeclarations`, as the text of a file. */
export function formatSchema(declarations: ReadonlyMap<string, Declaration>): string {
  const single = (names?: readonly string[]): unknown => (names?.length === 1 ? names[0] : names);
  const tables = [...declarations].map(
    ([name, { primaryKey, foreignKeys, unique, rules, ignoreFacts, history, columns }]) => [
      name,
      {
        primaryKey: single(primaryKey),
        foreignKeys:
          foreignKeys && writeForeignKeys(foreignKeys).map((key) => ({ ...key, columns: single(key.columns) })),
        unique: unique?.map(single),
        rules,
        ignoreFacts,
        history: history && { ...history, entity: single(history.entity) },
        columns: columns?.size ? Object.fromEntries(columns) : undefined,
      },
    ],
  );
  return `${JSON.stringify({ version: SCHEMA_VERSION, tables: Object.fromEntries(tables) }, null, 2)}\n`;
}
