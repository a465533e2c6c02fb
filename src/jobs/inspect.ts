import { sum } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import { Run, type RunOptions } from "../base/run.js";
import { isModelFile } from "../io/model-file.js";
import type { PresetName } from "../model/presets.js";
import { fitStandIn, standInsByRow } from "../model/stand-ins.js";
import type { TableModel } from "../model/table-model.js";
import { buildKeyGraph } from "../relational/key-graph.js";
import { type Cell, tally } from "../table/column.js";
import type { Inference } from "../table/infer.js";
import {
  type ColumnSchema,
  type Declaration,
  type ForeignKeySchema,
  isMadeUp,
  resolveColumns,
  SCHEMA_VERSION,
  type Schema,
  type TableSchema,
  type TypedColumn,
} from "../table/schema.js";
import { nullTest } from "../table/spelling.js";
import type { Table } from "../table/table.js";
import { type Data, pathsAmong, readDeclaration, readTable, tableName, writeResult } from "./data.js";
import { type DatabaseData, filesWithin, isDatabase, loadDatabase } from "./database.js";
import { inferenceOptions } from "./learn.js";
import { loadModel, Model } from "./model.js";
import { checkOptions, flagOf, RUN_RULES, SCHEMA_RULES, type SchemaOptions, TEXT } from "./options.js";

export interface InspectOptions extends RunOptions, SchemaOptions {
  /** A file to write the full schema to, as a start for corrections. */
  output?: string;
}

export interface ColumnInspection extends ColumnSchema {
  name: string;
  /** Why the column has this type. This and the following are given for data, and not for a model. */
  reason?: string;
  /** What was assumed, if the type is a doubtful guess. */
  doubt?: string;
  missing?: number;
  distinct?: number;
  /** The commonest value, or a made-up one for an id or text. */
  example?: Cell;
}

export interface TableInspection {
  name: string;
  /** For a model, the rows that it was fitted on. */
  rows: number;
  columns: ColumnInspection[];
  primaryKey?: string[];
  foreignKeys?: (ForeignKeySchema & { columns: string[] })[];
  /** For a model. */
  training?: { preset: PresetName; steps: number };
}

export interface Inspection {
  command: "inspect";
  kind: "data" | "model";
  tables: TableInspection[];
  /** The full form of the schema. */
  schema: Schema;
}

/** The commonest value or, in a column that is made up, one such as generated rows will hold. */
function exampleOf(column: TypedColumn, position: number, present: readonly [Cell, number][]): Cell {
  if (present.length === 0 || column.schema.type === "ignore") return null;
  if (!isMadeUp(column.schema)) return present.reduce((a, b) => (b[1] > a[1] ? b : a))[0];
  return standInsByRow(fitStandIn(column, position), column, ["example", position], { real: column.cells })(0);
}

function inspectTable(
  name: string,
  table: Table,
  declaration: Declaration | undefined,
  inferences: readonly Inference[],
): TableInspection {
  const columns = inferences.map(({ schema, reason, doubt }, position): ColumnInspection => {
    const column = { ...table.columns[position], schema };
    const isNull = nullTest(schema);
    const present = [...tally(column)].filter(([cell]) => !isNull(cell));
    return {
      name: column.name,
      ...schema,
      reason,
      ...(doubt !== undefined && { doubt }),
      missing: table.rowCount - sum(present.map(([, count]) => count)),
      distinct: present.length,
      example: exampleOf(column, position, present),
    };
  });
  return {
    name,
    rows: table.rowCount,
    columns,
    primaryKey: declaration?.primaryKey,
    foreignKeys: declaration?.foreignKeys,
  };
}

async function inspectData(data: Data | DatabaseData, options: InspectOptions): Promise<TableInspection[]> {
  const run = new Run(options);
  const inference = inferenceOptions(options, run);
  if (!(await isDatabase(data, options))) {
    const name = tableName(data as Data);
    const declaration = await readDeclaration(options.schema, name, run);
    const table = await readTable(data as Data, options, run);
    return [inspectTable(name, table, declaration, resolveColumns(table, declaration, undefined, inference))];
  }
  const { tables, declarations } = await loadDatabase(data as DatabaseData, options, run);
  return buildKeyGraph(tables, declarations).map(({ name, real }) => {
    const declaration = declarations.get(name);
    return inspectTable(name, real, declaration, resolveColumns(real, declaration, name, inference));
  });
}

function inspectModel({ spec }: TableModel): TableInspection {
  const columns = spec.columns.map(({ name, schema }) => ({ name, ...schema }));
  return { name: spec.name, rows: spec.rowCount, columns, training: { preset: spec.preset, steps: spec.steps } };
}

function schemaOf({ columns, primaryKey, foreignKeys }: TableInspection): TableSchema {
  const names = columns.map(({ name }) => name);
  // A name that several columns share cannot address one of them, so those stay inferred.
  const unique = columns.filter(({ name }) => names.indexOf(name) === names.lastIndexOf(name));
  return {
    primaryKey,
    foreignKeys,
    columns: Object.fromEntries(
      unique.map(({ name, reason, doubt, missing, distinct, example, ...schema }) => [name, schema]),
    ),
  };
}

async function describe(subject: Data | DatabaseData | Model, options: InspectOptions): Promise<Inspection> {
  const opened = typeof subject === "string" && (await isModelFile(subject)) ? await loadModel(subject) : subject;
  const refused = (["schema", "minCount"] as const).find((name) => options[name] !== undefined);
  if (opened instanceof Model && refused) {
    throw new RelddpmError(
      "invalid_option",
      `${flagOf(refused)} applies to data, and a model keeps the one it was fitted with; leave it out`,
    );
  }
  const tables = opened instanceof Model ? opened.tables.map(inspectModel) : await inspectData(opened, options);
  const schema = {
    version: SCHEMA_VERSION,
    tables: Object.fromEntries(tables.map((table) => [table.name, schemaOf(table)])),
  };
  return { command: "inspect", kind: opened instanceof Model ? "model" : "data", tables, schema };
}

/** Describes data or a model: its tables, and each column's type. */
export async function inspect(subject: Data | DatabaseData | Model, options: InspectOptions = {}): Promise<Inspection> {
  checkOptions(options, { ...RUN_RULES, ...SCHEMA_RULES, output: TEXT });
  return writeResult(
    options.output,
    pathsAmong(subject, options.schema, ...(await filesWithin(subject))),
    () => describe(subject, options),
    ({ schema }) => `${JSON.stringify(schema, null, 2)}\n`,
  );
}
