/** The task that inspects a source, and keeps some of its rows for charts. */

import { examine } from "../../api/inspect.js";
import type { ColumnInspection, Inspection, TableInspection } from "../../api/inspection.js";
import { loadModel } from "../../api/model.js";
import { parseOptions } from "../../api/options/parse.js";
import type { RunOptions } from "../../base/run.js";
import { idsOf } from "../../constraints/polymorphic.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { Table } from "../../table/table.js";
import { type TypedTable, withSchemas } from "../../table/typed.js";
import type { SourceDetails } from "../protocol.js";
import type { ChildTasks } from "../tasks.js";
import { sampleAbout } from "./preview.js";
import { refuseUnreadableRules } from "./rules.js";
import { Baseline, firstRows, masked, writeDetails } from "./views.js";

/** The rows that stand for a model's data. */
const MODEL_ROWS = 2000;

function schemaIn({
  name,
  reason,
  doubt,
  missing,
  distinct,
  example,
  fields,
  ...schema
}: ColumnInspection): ColumnSchema {
  return schema;
}

/**
 * A table with the types that were found, and without the cells of any column of secrets. A key to a generated table
 * counts as an id, since its new values have nothing to do with the real ones.
 */
function typedAs(table: Table, inspected: TableInspection, { tables }: Inspection): TypedTable {
  const isKept = (name: string): boolean => tables.some((each) => each.name === name && each.kept);
  const links = (inspected.foreignKeys ?? []).flatMap((key) => (isKept(key.references) ? [] : idsOf(key)));
  const schemas = inspected.columns.map(
    (column): ColumnSchema => ({ ...schemaIn(column), ...(links.includes(column.name) && { type: "id" }) }),
  );
  const { columns } = withSchemas(table, schemas);
  const isSecret = ({ fake, example }: ColumnInspection): boolean => fake === "secret" || example === "***";
  const shown = columns.map((column, position) => (isSecret(inspected.columns[position]) ? masked(column) : column));
  return new Table(shown, undefined, table.rowCount) as TypedTable;
}

export async function inspectSource(
  { data, options, baseline: baselinePath, details }: ChildTasks["inspect"]["given"],
  run: RunOptions,
): Promise<ChildTasks["inspect"]["result"]> {
  run.onProgress?.({ phase: "reading", done: 0, total: 1 });
  const parsed = parseOptions("inspect", { ...options, ...run });
  const { inspection, dataset } = await examine(data, parsed);
  // A rule that came with the data must not keep it from being opened.
  if (dataset && options.schema) await refuseUnreadableRules(dataset, inspection, parsed);
  const model = dataset ? undefined : await loadModel(data);
  const read = model ? (await sampleAbout(MODEL_ROWS, model, run)).tables : dataset?.tables;
  const typed = new Map(
    inspection.tables.map((each) => [each.name, typedAs(read?.get(each.name) as Table, each, inspection)]),
  );
  run.onProgress?.({ phase: "drawing charts", done: 0, total: 1 });
  const baseline = Baseline.of(model ? "model" : "real", typed);
  const tables = inspection.tables.map(({ name, rows: rowCount }) => ({
    name,
    rowCount,
    columns: baseline.ownCharts(name),
    rows: firstRows(typed.get(name) as Table),
  }));
  await baseline.write(baselinePath);
  await writeDetails(details, { inspection, tables } satisfies SourceDetails);
  return { kind: (model ? model.database : !dataset?.single) ? "database" : "table", isModel: model !== undefined };
}
