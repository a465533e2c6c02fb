/** Describes a fitted table or database. */
import type { StoredDatabase } from "../io/model-file.js";
import type { LearnedTable } from "../relational/synthesis/spec.js";
import type { TableModel, TableSpec } from "../synthesizer/table-model.js";
import type { ColumnInspection, Findings, ForeignKeyInspection, TableInspection } from "./inspection.js";

const columnsOf = (columns: TableSpec["columns"]): ColumnInspection[] =>
  columns.map(({ name, schema }) => ({ name, ...schema }));

function inspectTable({ spec }: TableModel): TableInspection {
  return {
    name: spec.name,
    rows: spec.rowCount,
    columns: columnsOf(spec.columns),
    rules: (spec.rules ?? []).map(({ sql, found = false }) => ({ sql, found, kept: true })),
    training: { preset: spec.preset, steps: spec.steps },
  };
}

function inspectRelation({ spec, model }: LearnedTable, { tables, declarations }: StoredDatabase): TableInspection {
  const { primaryKey, unique } = declarations.get(spec.name) ?? {};
  const { rules = [], training } = model ? inspectTable(model) : {};
  const checks = spec.checks.filter((check) => !rules.some(({ sql }) => sql === check));
  const foreignKeys = spec.links
    .toSorted((a, b) => a.columns[0] - b.columns[0])
    .map(
      ({ columns, parent, single, nulls }): ForeignKeyInspection => ({
        columns: columns.map((position) => spec.columns[position].name),
        references: tables[parent].spec.name,
        oneToOne: single,
        missing: nulls,
      }),
    );
  return {
    name: spec.name,
    rows: spec.rowCount,
    columns: columnsOf(spec.columns.slice(0, spec.shown)),
    primaryKey,
    foreignKeys,
    unique,
    rules: [...checks.map((sql) => ({ sql, found: false, kept: true })), ...rules],
    kept: spec.kept && true,
    training,
  };
}

export function inspectModel(model: { tables: readonly TableModel[]; database?: StoredDatabase }): Findings {
  const { tables, database } = model;
  if (!database) return { tables: tables.map(inspectTable) };
  return { tables: database.tables.map((table) => inspectRelation(table, database)), facts: [...database.facts] };
}
