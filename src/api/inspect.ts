import { sum } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import { Run, type RunOptions } from "../base/run.js";
import { suggestRules } from "../constraints/find.js";
import { isModelFile } from "../io/model-file.js";
import { fakesByRow, fitFakeColumn } from "../pii/placeholders.js";
import { resolveColumns } from "../pii/profile.js";
import { describeFact, searchFacts } from "../relational/facts/find.js";
import { buildKeyGraph } from "../relational/key-graph.js";
import { generationOrder } from "../relational/order.js";
import { type Link, NO_KEY, ORPHAN } from "../relational/relation.js";
import { chooseKept } from "../relational/synthesis/lookups.js";
import type { Declaration } from "../schema/schema.js";
import { type Cell, tally } from "../table/column.js";
import type { Inference } from "../table/inference/infer.js";
import { nullTest } from "../table/spelling.js";
import type { Table } from "../table/table.js";
import { isMadeUp, type TypedColumn, withSchemas } from "../table/typed.js";
import { type Data, loadTable, pathsAmong, writeResult } from "./data.js";
import { type Database, type DatabaseData, filesWithin, isDatabase, loadDatabase } from "./database.js";
import { inspectModel } from "./inspect-model.js";
import {
  type ColumnInspection,
  type Findings,
  type ForeignKeyInspection,
  type Inspection,
  schemaOf,
  type TableInspection,
} from "./inspection.js";
import { loadModel, Model } from "./model.js";
import { checkOptions, flagOf, RUN_RULES, SCHEMA_RULES, type SchemaOptions, TEXT } from "./options.js";
import { inferenceOptions } from "./read-typed.js";

export interface InspectOptions extends RunOptions, SchemaOptions {
  /** A file to write the full schema to, as a start for corrections. */
  output?: string;
}

type Subject = Data | DatabaseData | Model<Table | Database>;

/** The commonest value or, in a column that is made up, one such as generated rows will hold. */
function exampleOf(column: TypedColumn, position: number, present: readonly [Cell, number][]): Cell {
  if (present.length === 0 || column.schema.type === "ignore") return null;
  if (!isMadeUp(column.schema)) return present.reduce((a, b) => (b[1] > a[1] ? b : a))[0];
  return fakesByRow(fitFakeColumn(column, position), column, ["example", position], { real: column.cells })(0);
}

function inspectColumn(column: TypedColumn, position: number, { reason, doubt }: Inference): ColumnInspection {
  const isNull = nullTest(column.schema);
  const present = [...tally(column)].filter(([cell]) => !isNull(cell));
  return {
    name: column.name,
    ...column.schema,
    reason,
    ...(doubt !== undefined && { doubt }),
    missing: column.codes.length - sum(present.map(([, count]) => count)),
    distinct: present.length,
    example: exampleOf(column, position, present),
  };
}

async function inspectTable(
  name: string,
  table: Table,
  declaration: Declaration,
  inferences: readonly Inference[],
  /** Columns that no rule is looked for in, beside the keys. */
  undrawn: readonly number[] = [],
): Promise<TableInspection> {
  const { primaryKey, foreignKeys = [], unique, rules = [], inferred } = declaration;
  const typed = withSchemas(
    table,
    inferences.map(({ schema }) => schema),
  );
  const keys = [...(primaryKey ?? []), ...foreignKeys.flatMap((key) => key.columns)];
  const suggested = await suggestRules(typed, [...undrawn, ...keys.map((key) => table.columnNames.indexOf(key))]);
  return {
    name,
    rows: table.rowCount,
    columns: typed.columns.map((column, position) => inspectColumn(column, position, inferences[position])),
    primaryKey,
    isPrimaryKeyInferred: inferred?.primaryKey,
    unique,
    rules: [
      ...rules.map((sql) => ({ sql, found: false, kept: true })),
      ...suggested.filter(({ sql }) => !rules.includes(sql)).map((rule) => ({ ...rule, found: true })),
    ],
  };
}

function inspectLink(link: Link): Pick<ForeignKeyInspection, "oneToOne" | "missing" | "orphans"> {
  const rowsWith = (mark: number): number => link.parentOf.filter((parent) => parent === mark).length;
  const counts = link.childCounts();
  return {
    oneToOne: link.isOneToOne || (sum(counts) > 1 && counts.every((count) => count <= 1)),
    missing: rowsWith(NO_KEY),
    orphans: rowsWith(ORPHAN),
  };
}

async function inspectData(data: Data | DatabaseData, options: InspectOptions): Promise<Findings> {
  const run = new Run(options);
  const inference = inferenceOptions(options, run);
  if (!(await isDatabase(data, options))) {
    const { name, table, declaration = {} } = await loadTable(data as Data, options, run);
    const inferences = resolveColumns(table, declaration, undefined, inference);
    return { tables: [await inspectTable(name, table, declaration, inferences)] };
  }
  const database = await loadDatabase(data as DatabaseData, options, run);
  const order = generationOrder(buildKeyGraph(database.tables, database.declarations, inference));
  const facts = searchFacts(order);
  const kept = chooseKept(order, facts, undefined, run);
  const tables: TableInspection[] = [];
  for (const relation of order) {
    const { name, real, toParents } = relation;
    const declaration = database.declarations.get(name) ?? {};
    const inferred = declaration.inferred?.foreignKeys;
    const isDerived = (position: number): boolean =>
      facts.some((fact) => fact.relation === relation && fact.column === position && fact.kind !== "follows");
    const undrawn = [...real.columns.keys()].filter((position) => kept.has(relation) || isDerived(position));
    tables.push({
      ...(await inspectTable(name, real, declaration, resolveColumns(real, declaration, name, inference), undrawn)),
      foreignKeys: (declaration.foreignKeys ?? []).map((key, i) => ({
        ...key,
        inferred,
        ...inspectLink(toParents[i]),
      })),
      kept: kept.has(relation) || undefined,
    });
    await run.pause();
  }
  return { tables, facts: facts.map(describeFact) };
}

async function describe(subject: Subject, options: InspectOptions): Promise<Inspection> {
  const opened = typeof subject === "string" && (await isModelFile(subject)) ? await loadModel(subject) : subject;
  const refused = (["schema", "minCount"] as const).find((name) => options[name] !== undefined);
  if (opened instanceof Model && refused) {
    throw new RelddpmError(
      "invalid_option",
      `${flagOf(refused)} applies to data, and a model keeps the one it was fitted with; leave it out`,
    );
  }
  const findings = opened instanceof Model ? inspectModel(opened) : await inspectData(opened, options);
  return {
    command: "inspect",
    kind: opened instanceof Model ? "model" : "data",
    ...findings,
    schema: schemaOf(findings.tables),
  };
}

/** Describes data or a model: its tables with their columns, keys and rules. */
export async function inspect(subject: Subject, options: InspectOptions = {}): Promise<Inspection> {
  checkOptions(options, { ...RUN_RULES, ...SCHEMA_RULES, output: TEXT });
  return writeResult(
    options.output,
    pathsAmong(subject, options.schema, ...(await filesWithin(subject))),
    () => describe(subject, options),
    ({ schema }) => `${JSON.stringify(schema, null, 2)}\n`,
  );
}
