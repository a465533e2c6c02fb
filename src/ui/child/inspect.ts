/** The task that inspects a source, and keeps some of its rows for charts. */

import { examine } from "../../api/inspect.js";
import type { ColumnInspection, Inspection } from "../../api/inspection.js";
import { loadModel } from "../../api/model.js";
import { parseOptions } from "../../api/options/parse.js";
import type { RunOptions } from "../../base/run.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { Table } from "../../table/table.js";
import { type TypedTable, withSchemas } from "../../table/typed.js";
import type { SourceDetails } from "../protocol.js";
import type { ChildTasks } from "../tasks.js";
import { sampleAbout } from "./preview.js";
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

/** A table with the types that were found, and without the cells of any column of secrets. */
function typedAs(table: Table, inspected: Inspection["tables"][number]): TypedTable {
  const { columns } = withSchemas(table, inspected.columns.map(schemaIn));
  const isSecret = ({ fake, example }: ColumnInspection): boolean => fake === "secret" || example === "***";
  const shown = columns.map((column, position) => (isSecret(inspected.columns[position]) ? masked(column) : column));
  return new Table(shown, undefined, table.rowCount) as TypedTable;
}

export async function inspectSource(
  { data, options, baseline: baselinePath, details }: ChildTasks["inspect"]["given"],
  run: RunOptions,
): Promise<ChildTasks["inspect"]["result"]> {
  const { inspection, dataset } = await examine(data, parseOptions("inspect", { ...options, ...run }));
  const model = dataset ? undefined : await loadModel(data);
  const read = model ? (await sampleAbout(MODEL_ROWS, model, run)).tables : dataset?.tables;
  const typed = new Map(inspection.tables.map((each) => [each.name, typedAs(read?.get(each.name) as Table, each)]));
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
