/** Describes a fitted table or database. */
import type { ModelContents, StoredDatabase } from "../io/model-file.js";
import type { RelationSpec } from "../relational/synthesis/spec.js";
import type { TableModel, TableSpec } from "../synthesizer/table-model.js";
import type { Findings, TableInspection } from "./inspection.js";

type Heading = Pick<TableSpec, "name" | "rowCount" | "columns"> & Partial<Pick<RelationSpec, "shown" | "checks">>;

/** A table that is copied or empty has no `model`. */
function inspectTable({ name, rowCount, columns, shown, checks = [] }: Heading, model?: TableModel): TableInspection {
  const rules = model?.spec.rules ?? [];
  const others = checks.filter((check) => !rules.some(({ sql }) => sql === check));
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
  const foreignKeys = links.map(({ columns, parent, single, nulls }) => ({
    columns: columns.map((position) => spec.columns[position].name),
    references: tables[parent].spec.name,
    oneToOne: single,
    missing: nulls,
  }));
  return { primaryKey, foreignKeys, unique, kept: spec.kept && true };
}

export function inspectModel({ tables, database }: ModelContents): Findings {
  if (!database) return { tables: tables.map((model) => inspectTable(model.spec, model)) };
  const described = database.tables.map(({ spec, model }) => ({
    ...inspectTable(spec, model),
    ...inspectKeys(spec, database),
  }));
  return { tables: described, facts: [...database.facts] };
}
