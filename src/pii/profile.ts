/** Gives each column of a table its type: from the schema, from its cells and from the search for personal data. */

import type { Warning } from "../base/run.js";
import { quote } from "../base/text.js";
import type { Declaration } from "../schema/schema.js";
import type { Column } from "../table/column.js";
import { formatHintsOf } from "../table/inference/format-hints.js";
import { type Inference, inferColumn } from "../table/inference/infer.js";
import { findColumn, type Table } from "../table/table.js";
import { isFaked, type TypedTable, withSchemas } from "../table/typed.js";
import { DEFAULT_MIN_COUNT, screenColumn } from "./sensitive.js";

export interface InferenceOptions {
  /** In a text column of many different values, those in fewer rows than this are faked. */
  readonly minCount?: number;
  /** A column of classes, which is never faked. */
  readonly label?: string;
  /** Told about each doubtful guess. */
  onWarning?(warning: Warning): void;
}

/**
 * Each column's type: as declared, or else as inferred. A primary key of one column is an id, whatever it holds, and
 * other keys are never faked. `tableName` is for messages about one table of several.
 */
export function resolveColumns(
  table: Table,
  declaration: Declaration = {},
  tableName?: string,
  { minCount = DEFAULT_MIN_COUNT, label, onWarning }: InferenceOptions = {},
): Inference[] {
  const owner = tableName === undefined ? "" : ` of table ${quote(tableName)}`;
  const { columns, primaryKey = [], foreignKeys = [], unique = [] } = declaration;
  const names = [...new Set(table.columnNames)];
  const keys = [...primaryKey, ...foreignKeys.flatMap((key) => key.columns)];
  for (const name of [...(columns?.keys() ?? []), ...keys, ...unique.flat()]) {
    findColumn(names, name, `the schema${owner}`, "invalid_schema");
  }
  const hints = formatHintsOf(table.columns, table.dialect);
  const resolve = (column: Column, position: number): Inference => {
    const declared = columns?.get(column.name) ?? {};
    if (primaryKey.length === 1 && primaryKey[0] === column.name) {
      return { ...inferColumn(column, hints, { ...declared, type: "id" }, owner), reason: "the primary key" };
    }
    if (column.name === label && isFaked(declared)) return inferColumn(column, hints, { nulls: declared.nulls }, owner);
    const inferred = inferColumn(column, hints, declared, owner);
    if (column.name === label || foreignKeys.some((key) => key.columns.includes(column.name))) return inferred;
    const screened = screenColumn(column, inferred, { declared, isFirst: position === 0, minCount, owner, tableName });
    if (primaryKey.includes(column.name)) {
      // A part of a composite key keeps its type, unless it holds personal data.
      const { minCount: _, ...unkept } = screened.schema;
      return unkept.type === "text" && unkept.fake ? { ...screened, schema: { ...unkept, unique: true } } : inferred;
    }
    // The warning about dates or amounts that fit no format still applies when the column becomes text.
    const isPlainText = screened.schema.type === "text" && !screened.schema.fake && declared.type === undefined;
    return isPlainText && inferred.warning ? { warning: inferred.warning, ...screened } : screened;
  };
  const constrain = (column: Column, position: number): Inference => {
    const { maxLength, type, unique: isMarked } = columns?.get(column.name) ?? {};
    let inference = resolve(column, position);
    const isUnique = isMarked ?? unique.some(([name, other]) => name === column.name && other === undefined);
    const isOpen =
      inference.schema.type === "category" && !type && column.name !== label && !keys.includes(column.name);
    // A category would repeat its values, and so would text that keeps its frequent ones.
    if (isUnique && isOpen)
      inference = { schema: { type: "text", nulls: inference.schema.nulls }, reason: "declared unique" };
    const { minCount, ...unkept } = inference.schema;
    const schema = isUnique && unkept.type === "text" ? { ...unkept, unique: true } : inference.schema;
    return { ...inference, schema: maxLength === undefined ? schema : { ...schema, maxLength } };
  };
  const inferences = table.columns.map(constrain);
  for (const [position, { warning }] of inferences.entries()) {
    if (warning)
      onWarning?.({ ...warning, ...(tableName && { table: tableName }), column: table.columns[position].name });
  }
  return inferences;
}

export function withInferences(table: Table, inferences: readonly Inference[]): TypedTable {
  const schemas = inferences.map(({ schema }) => schema);
  return withSchemas(table, schemas);
}

/** A table with the types that `resolveColumns` gives its columns. */
export function applySchema(...parameters: Parameters<typeof resolveColumns>): TypedTable {
  return withInferences(parameters[0], resolveColumns(...parameters));
}
