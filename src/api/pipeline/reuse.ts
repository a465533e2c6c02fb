/** In place of the training stage: opening a model that was fitted before, and matching data to it. */

import { invalidData, invalidOption } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { quote, quoteAll } from "../../base/text.js";
import type { Encoded } from "../../codec/codec.js";
import { readRules } from "../../constraints/kinds/rule.js";
import { reportViolations } from "../../constraints/rules/choose.js";
import { type ModelContents, readModel } from "../../io/model-file.js";
import { ReservedValues } from "../../pii/reserved-values.js";
import { headingOf } from "../../relational/synthesis/rules.js";
import type { LearnedTable } from "../../relational/synthesis/spec.js";
import { tableConstraints, uniqueKeysOf } from "../../synthesizer/table-constraints.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import type { Column } from "../../table/column.js";
import { FAKES, isPersonalFake } from "../../table/column-schema.js";
import { isQuantity, quantityReader } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import { findColumn, type Table } from "../../table/table.js";
import { presentCells, type TypedColumn, type TypedTable, withSchemas } from "../../table/typed.js";
import { FittedModel } from "../handles.js";
import type { ParsedOptions, Settings } from "../options/parse.js";
import { type ProfiledTable, profileTable, realBatches } from "./profile.js";
import type { DataReader, Dataset } from "./read.js";
import { setInTable } from "./set.js";
import type { SeededRun } from "./train.js";

export function checkModelPath(path: unknown): string {
  if (typeof path === "string" && path !== "") return path;
  throw invalidOption(`expected the path of a model file, not ${quote(path)}`);
}

export async function openModel(model: FittedModel | string): Promise<ModelContents> {
  return model instanceof FittedModel ? model : readModel(checkModelPath(model));
}

/** Refuses the model of a database. */
export function singleTableOf({ tables, database }: ModelContents): TableModel {
  if (!database) return tables[0];
  throw invalidOption("the model is one of a database, and this needs that of one table; fit a model on that table");
}

/** For each of a model's columns, its position in a table. The table may have one more column, called `spare`. */
function matchColumns(model: TableModel, table: Table, spare?: string): number[] {
  const unmatched: (string | undefined)[] = table.columnNames;
  const positions = model.spec.columns.map(({ name }) => {
    const position = unmatched.indexOf(name);
    if (position >= 0) unmatched[position] = undefined;
    return position;
  });
  const missing = model.spec.columns.filter((_, i) => positions[i] < 0).map(({ name }) => name);
  const extra = unmatched.filter((name) => name !== undefined && name !== spare);
  if (missing.length + extra.length === 0) return positions;
  const lacks = (side: string, names: unknown[]): string[] =>
    names.length > 0 ? [`the ${side} lacks ${quoteAll(names)}`] : [];
  const faults = [...lacks("data", missing), ...lacks("model", extra)].join(", and ");
  throw invalidData(`the model and the data have different columns: ${faults}; fit a model on this data`);
}

/** Refuses a model that was fitted on other tables or columns than the data has. */
export function matchModel(model: ModelContents, { single, tables }: Dataset): void {
  if (single) return void matchColumns(singleTableOf(model), single.table);
  const isAlike = ({ spec }: LearnedTable): boolean =>
    JSON.stringify(tables.get(spec.name)?.columnNames) ===
    JSON.stringify(headingOf(spec).columns.map(({ name }) => name));
  if (model.database?.tables.length === tables.size && model.database.tables.every(isAlike)) return;
  throw invalidData("the model and the data have different tables or columns; fit a model on this data");
}

/** Warns of the ids and personal data that a model keeps, as one does that was fitted before they were recognised. */
export function warnOfKeptIds(model: TableModel, { columns }: TypedTable, run: Run): void {
  for (const { name, schema } of model.spec.columns) {
    const { type, fake } = columns.find((column) => column.name === name)?.schema ?? {};
    const keepsValues = schema.type === "category" || schema.type === "integer" || (schema.minCount && !schema.fake);
    if (!keepsValues || (type !== "id" && !isPersonalFake(fake))) continue;
    const message =
      `column ${quote(name)} seems to hold ${fake ? FAKES[fake] : "ids"}, and the model keeps its real values; ` +
      "unless a schema asked for that, fit the model again";
    run.warn({ code: "identifying_values_kept", message, column: name });
  }
}

/** A column gets a warning if more than this share of its cells are unknown categories or outliers to the model. */
const MOST_UNFAMILIAR = 0.25;
/** In fewer rows, that share is mostly chance. */
const FEWEST_ROWS = 40;

/** A null does not count, although a model of complete rows has no level for it. */
function unfamiliarShare(part: Encoded, column: TypedColumn): number {
  const isNull = nullTest(column.schema);
  const isOutside = (row: number): boolean =>
    part.kind === "code" ? part.codes[row] < 0 : part.low[row] > 0.95 || part.high[row] < 0.05;
  return column.codes.filter((code, row) => isOutside(row) && !isNull(column.cells[code])).length / column.codes.length;
}

/** The table under the column types that the model was fitted with. It may have the `label` as one more column. */
function typedForModel(model: TableModel, table: TypedTable, label: string | undefined, run: Run): TypedTable {
  const positions = matchColumns(model, table, label);
  const schemas = table.columns.map(({ schema }) => schema);
  for (const [i, position] of positions.entries()) {
    const [fitted, column] = [model.spec.columns[i].schema, table.columns[position]];
    if (column.name === label && model.isFaked(i)) continue;
    schemas[position] = { ...fitted, nulls: [...new Set([...fitted.nulls, ...column.schema.nulls])] };
    const read = quantityReader(fitted);
    const cells = isQuantity(fitted.type) ? presentCells({ ...column, schema: schemas[position] }) : [];
    if (cells.length > 0 && cells.every((cell) => Number.isNaN(read(cell)))) {
      throw invalidData(
        `the model has column ${quote(column.name)} as ${fitted.type}, but the data holds ${quote(cells[0])}; fit a model on this data`,
      );
    }
  }
  const parts = model.encode(positions.map((position) => table.columns[position]));
  const typed = withSchemas(table, schemas);
  const isUnfamiliar = (i: number): boolean =>
    model.partsOf(i).some((part) => unfamiliarShare(parts[part], typed.columns[positions[i]]) > MOST_UNFAMILIAR);
  const unfamiliar = model.spec.columns.filter(({ name }, i) => name !== label && isUnfamiliar(i));
  if (unfamiliar.length > 0 && table.rowCount >= FEWEST_ROWS) {
    const names = unfamiliar.map(({ name }) => name);
    const message =
      `in ${quoteAll(names)}, many values lie outside what the model learned, and new rows ` +
      "follow the model; fit one on this data if they should follow the data";
    run.warn({ code: "data_unlike_model", message, ...(names.length === 1 && { column: names[0] }) });
  }
  return typed;
}

/**
 * Reads and profiles a single table. A `model` that was fitted before gives the table its column types, and takes on
 * the rules of the schema and the call.
 */
export async function profileForModel(
  reader: DataReader,
  {
    model: given,
    rule = [],
    minCount,
    hideRare,
    strict,
    label,
    set,
  }: Pick<ParsedOptions, "model" | "label" | "set"> & Settings<"profile">,
  run: SeededRun,
): Promise<{ profile: ProfiledTable; fitted?: TableModel }> {
  const opened = given ? await openModel(given) : undefined;
  if (opened?.privacy) {
    throw invalidOption(
      "the --model is differentially private, and its guarantee cannot cover the real rows that this command writes or " +
        "follows; use sample, with --share for classes or --given for cells that are public",
    );
  }
  const model = opened && setInTable(singleTableOf(opened), set);
  const profile = await profileTable(await reader.read(), { minCount, hideRare, strict, rule, label }, run);
  if (label !== undefined) findColumn(profile.table.columnNames, label, "--label");
  const typed = model ? model.spec.columns : profile.table.columns;
  if (typed.some(({ name, schema }) => name === label && schema.value !== undefined))
    throw invalidOption(
      `the label ${quote(label)} is set to one value, so it has no classes to fill; leave that value out`,
    );
  if (!model) return { profile };
  const table = typedForModel(model, profile.table, label, run);
  warnOfKeptIds(model, profile.table, run);
  // What the model keeps and replaces was settled when it was fitted.
  run.privacy = undefined;
  const checks = (await run.outputChecks?.(model.spec.name, table.columns)) ?? [];
  const fitted = model.withRules([...new Set([...(profile.rules ?? []), ...rule, ...checks])]);
  const { rules = [], name } = fitted.spec;
  await reportViolations(await readRules(rules, table.columns, name), table, run, profile.trainingSample);
  return { profile: { ...profile, table }, fitted };
}

/** A real table as a model sees it, for generating cells that will stand among the real ones. */
export function viewForModel(model: TableModel, profile: ProfiledTable, run: Run, label?: string) {
  const { table, trainingSample } = profile;
  const positions = matchColumns(model, table, label);
  const inModel = ({ columns }: Table): Column[] => positions.map((position) => columns[position]);
  async function* realColumns(): AsyncGenerator<Column[]> {
    for await (const batch of realBatches(profile, run)) yield inModel(batch);
  }
  return {
    positions,
    inModel,
    realColumns,
    /** Only a large table needs this: the real values of a whole one are at hand. */
    reserve: (isFaked?: (at: number) => boolean) =>
      trainingSample && new ReservedValues(model.spec, inModel(table), trainingSample.rowCount, isFaked),
    uniqueKeys: () => uniqueKeysOf(model, realColumns()),
    constraints: () => tableConstraints(model, { columns: table.columns, positions }),
  };
}
