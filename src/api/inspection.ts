/** What `inspect` finds, as plain JSON, the schema that says the same, and what it finds in a model. */

import { sum } from "../base/arrays.js";
import type { Warning } from "../base/run.js";
import type { Fact } from "../constraints/constraint.js";
import type { Evidence } from "../constraints/evidence.js";
import type { ModelContents, StoredDatabase } from "../io/model-file.js";
import type { RareValues } from "../pii/rare.js";
import type { PrivacyStatement } from "../privacy/statement.js";
import type { RelationSpec } from "../relational/synthesis/spec.js";
import { type DeclaredKey, writeForeignKeys } from "../schema/foreign-keys.js";
import { SCHEMA_VERSION, type Schema, type TableSchema } from "../schema/schema.js";
import type { PresetName } from "../synthesizer/presets.js";
import type { TableModel, TableSpec } from "../synthesizer/table-model.js";
import type { Cell } from "../table/column.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { describeHistories, type HistoryInspection } from "./inspect-history.js";

export interface ColumnInspection extends ColumnSchema {
  name: string;
  /** Why the column has this type. This and the following are given for data, and not for a model. */
  reason?: string;
  /** What was assumed, if the type is a doubtful guess. */
  doubt?: string;
  missing?: number;
  distinct?: number;
  /** The commonest value, or a fake one for an id or text. */
  example?: Cell;
  /** The fields of JSON that is modelled, by paths such as `$.items[].price`. */
  fields?: ({ path: string } & Pick<ColumnSchema, "type" | "fake">)[];
}

/** A polymorphic key is listed once for each of its types. */
export interface ForeignKeyInspection extends DeclaredKey {
  /** Whether no parent has several children. */
  oneToOne: boolean;
  /** The rows whose key is null, or of another type. */
  missing: number;
  /** For data: the rows whose key names no parent. */
  orphans?: number;
}

/** A rule or a fact about a table's rows. One that is found in data comes with its evidence. */
export interface RuleInspection extends Partial<Evidence> {
  sql: string;
  /** Whether it was found in the real rows, and not declared. */
  found: boolean;
  /** Whether generated rows keep it by default. */
  kept: boolean;
  /** Present for a fact that the schema's `ignoreFacts` switches off. */
  ignored?: true;
}

export interface TableInspection {
  name: string;
  /** For a model, the rows that it was fitted on. */
  rows: number;
  columns: ColumnInspection[];
  primaryKey?: string[];
  isPrimaryKeyInferred?: boolean;
  /** Present for every table of a database. */
  foreignKeys?: ForeignKeyInspection[];
  unique?: string[][];
  rules: RuleInspection[];
  /** Present if its rows form histories or groups. False if looking for them is switched off. */
  history?: HistoryInspection | false;
  /** Present for a table of a database that is copied rather than generated. */
  kept?: true;
  /** For a model, unless the table is kept or empty. */
  training?: { preset: PresetName; steps: number };
}

export interface Inspection {
  command: "inspect";
  kind: "data" | "model";
  tables: TableInspection[];
  /** For a database: what holds across tables in all real rows, and is kept. */
  facts?: Fact[];
  /** What a model holds of fewer than five people: for data, the model that would be fitted. */
  rareValues?: RareValues[];
  /** Present for a model that is differentially private. Its numbers of rows are noisy. */
  privacy?: PrivacyStatement;
  /** The full form of the schema. */
  schema: Schema;
  warningDetails: Warning[];
}

export type Findings = Pick<Inspection, "tables" | "facts" | "rareValues" | "privacy">;

function tableSchemaOf({ columns, primaryKey, foreignKeys, unique, rules, history }: TableInspection): TableSchema {
  const names = columns.map(({ name }) => name);
  // A name that several columns share cannot address one of them, so those stay inferred.
  const addressable = columns.filter(({ name }) => names.indexOf(name) === names.lastIndexOf(name));
  const kept = rules.filter((rule) => rule.kept).map(({ sql }) => sql);
  const ignored = rules.filter((rule) => rule.ignored).map(({ sql }) => sql);
  return {
    primaryKey,
    foreignKeys: foreignKeys && writeForeignKeys(foreignKeys),
    unique,
    rules: kept.length > 0 ? kept : undefined,
    ignoreFacts: ignored.length > 0 ? ignored : undefined,
    history: history && { entity: history.entity, order: history.order },
    columns: Object.fromEntries(
      addressable.map(({ name, reason, doubt, missing, distinct, example, fields, ...schema }) => [name, schema]),
    ),
  };
}

export function schemaOf(tables: readonly TableInspection[]): Schema {
  return {
    version: SCHEMA_VERSION,
    tables: Object.fromEntries(tables.map((table) => [table.name, tableSchemaOf(table)])),
  };
}

type Heading = Pick<TableSpec, "name" | "rowCount" | "columns"> &
  Partial<Pick<RelationSpec, "shown" | "checks" | "history" | "across">>;

/** A table that is copied or empty has no `model`. */
function inspectSpec(
  { name, rowCount, columns, shown, checks = [], across = [], history }: Heading,
  model?: TableModel,
): TableInspection {
  const rules = model?.spec.rules ?? [];
  const declared = across.flatMap(({ sql, found }) => (found ? [] : sql));
  const others = [
    ...checks.filter((check) => !rules.some(({ sql }) => sql === check)),
    ...declared,
    ...(history?.rules ?? []),
  ];
  return {
    name,
    rows: rowCount,
    columns: columns.slice(0, shown).map((column) => ({ name: column.name, ...column.schema })),
    rules: [
      ...others.map((sql) => ({ sql, found: false, kept: true })),
      ...rules.map(({ sql, found = false }) => ({ sql, found, kept: true })),
    ],
    training: model && { preset: model.spec.preset, steps: model.spec.steps },
  };
}

function inspectKeys(spec: RelationSpec, { tables, declarations }: StoredDatabase): Partial<TableInspection> {
  const { primaryKey, unique } = declarations.get(spec.name) ?? {};
  const links = spec.links.toSorted((a, b) => a.columns[0] - b.columns[0]);
  const foreignKeys = links.map(({ columns, parent, parentKey, single, nulls, type }) => ({
    columns: columns.map((position) => spec.columns[position].name),
    references: tables[parent].spec.name,
    ...(parentKey && { parentColumns: parentKey.map((position) => tables[parent].spec.columns[position].name) }),
    ...(type && { type: String(type.name) }),
    oneToOne: single,
    missing: nulls,
  }));
  const nameOf = (position: number): string => spec.columns[position].name;
  const history = spec.history && {
    entity: spec.links[0].columns.map(nameOf),
    ...(spec.history.order !== undefined && { order: nameOf(spec.history.order) }),
    entities: sum(spec.links[0].histogram.map(([children, parents]) => (children > 0 ? parents : 0))),
  };
  return { primaryKey, foreignKeys, unique, history, kept: spec.kept && true };
}

export function inspectModel({ tables, database, histories }: ModelContents): Findings {
  if (histories) {
    const { spec, model } = histories.tables[1];
    const table = inspectSpec({ ...spec, rowCount: tables[0].spec.rowCount, shown: spec.shown - 1 }, model);
    return { tables: [{ ...table, history: describeHistories(histories) }] };
  }
  if (!database) return { tables: tables.map((model) => inspectSpec(model.spec, model)) };
  const described = database.tables.map(({ spec, model }) => ({
    ...inspectSpec(spec, model),
    ...inspectKeys(spec, database),
  }));
  return { tables: described, facts: [...database.facts] };
}
