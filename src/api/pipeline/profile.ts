/** The second stage: column types and, for a database, its key graph and what holds across its tables. */

import { stripVTControlCharacters } from "node:util";
import { pushTo } from "../../base/arrays.js";
import { RelddpmError } from "../../base/error.js";
import type { Run, Warning } from "../../base/run.js";
import { counted, quote } from "../../base/text.js";
import { countAbsurd } from "../../codec/outliers.js";
import { declaredKeys, type UniqueSpec } from "../../constraints/kinds/unique.js";
import { type Catalogue, nameOf } from "../../io/sql/catalogue.js";
import { uniqueIndexes } from "../../io/sql/declarations.js";
import { resolveForSingleRows, resolveWithHistory } from "../../pii/entity.js";
import { countingEntities } from "../../pii/people.js";
import { type InferenceOptions, withInferences } from "../../pii/profile.js";
import { refuseUnsettled } from "../../pii/strict.js";
import { markHistories } from "../../relational/history/links.js";
import { buildKeyGraph } from "../../relational/key-graph.js";
import type { Relation } from "../../relational/relation.js";
import { type DatabasePlan, planDatabase } from "../../relational/synthesis/plan.js";
import { mapCells } from "../../table/column.js";
import type { History } from "../../table/histories/rows.js";
import { isNumeric, quantityReader } from "../../table/quantity.js";
import { concatTables, Table } from "../../table/table.js";
import type { TrainingSample } from "../../table/training-sample.js";
import { presentCells, type TypedColumn, type TypedTable, withSchemas } from "../../table/typed.js";
import type { Settings } from "../options/parse.js";
import { hideInDatabase, hideInTable, namedColumnsOf, type ProfilingRun, watchPrivacy } from "./privacy.js";
import type { Dataset, SingleTable } from "./read.js";
import { profileSplit, type SplitProfile } from "./split.js";

/** A single table with its column types, and with the rules and unique keys that its schema declares. */
export interface ProfiledTable extends SingleTable {
  readonly table: TypedTable;
  /** Present if `hideRare` has changed `table`, which is what is learned: the same rows as they are. */
  readonly unchanged?: TypedTable;
  readonly rules?: readonly string[];
  readonly ignoreFacts?: readonly string[];
  readonly unique?: readonly UniqueSpec[];
  /** Present if histories are looked for, and it holds some. */
  readonly history?: History;
  /** Present if it holds histories, but its rows are to be drawn one by one: the columns of their entity. */
  readonly entity?: readonly number[];
  /** Present if its entity is a code of things, which only histories replace: `table` with that code modelled. */
  readonly singleRows?: TypedTable;
}

/** One table of histories, with the plan of the database that it is split into. */
export interface ProfiledHistories extends ProfiledTable {
  readonly histories: SplitProfile;
}

export interface ProfiledDatabase {
  readonly dataset: Dataset;
  readonly plan: DatabasePlan;
}

export type Profile = ProfiledTable | ProfiledHistories | ProfiledDatabase;

type TypeSettings = Pick<InferenceOptions, "minCount" | "label"> & Pick<Settings<"profile">, "strict">;
type Declared = Pick<Dataset, "tables" | "declarations">;

const MOST_LOOKALIKES = 5;

/** A category as people read it: without case, surplus spaces, invisible characters or a terminal's colour codes. */
function lookOf(text: string): string {
  const visible = stripVTControlCharacters(text).normalize("NFKC").replace(/\s+/g, " ");
  return visible
    .replace(/[\p{Cc}\p{Cf}]/gu, "")
    .trim()
    .toLowerCase();
}

/** Real cells are never changed, so categories that look alike stay apart. */
function describeLookalikes(column: TypedColumn): string | undefined {
  if (column.schema.type !== "category") return undefined;
  const spellings = new Map<string, string[]>();
  for (const cell of presentCells(column)) {
    if (typeof cell === "string") pushTo(spellings, lookOf(cell), cell);
  }
  const show = (cell: string): string => quote(cell) + (cell === cell.normalize() ? "" : " (with decomposed accents)");
  const pairs = [...spellings.values()].flatMap(([first, ...others]) => others.map((other) => [first, other]));
  if (pairs.length === 0) return undefined;
  const [first, ...others] = pairs.slice(0, MOST_LOOKALIKES).map((pair) => pair.map(show).join(" and "));
  if (pairs.length > MOST_LOOKALIKES) others.push(counted(pairs.length - MOST_LOOKALIKES, "more pair"));
  const more = others.length > 0 ? `, as do ${others.join(", ")}` : "";
  return `has both ${first}, which count as two${more}; spell them alike if they are one`;
}

function describeAbsurd(column: TypedColumn): string | undefined {
  if (!isNumeric(column.schema.type)) return undefined;
  const count = countAbsurd(mapCells(column, quantityReader(column.schema)));
  if (count === 0) return undefined;
  const remedy = 'correct such cells, or list them under "nulls" in a schema';
  return `has ${counted(count, "value")} over a million times the range of the others away, which the model leaves out; ${remedy}`;
}

/** Warns of the values that a model takes otherwise than a reader would. */
export function warnOfValues(columns: readonly TypedColumn[], table: string | undefined, run: Run): void {
  for (const column of columns) {
    const place = `column ${quote(column.name)}${table === undefined ? "" : ` of table ${quote(table)}`}`;
    const warn = (code: string, text: string | undefined): void => {
      if (text)
        run.warn({ code, message: `${place} ${text}`, ...(table !== undefined && { table }), column: column.name });
    };
    warn("lookalike_categories", describeLookalikes(column));
    warn("outliers_left_out", describeAbsurd(column));
  }
}

/** An error about a cell of a training sample, with the row that the cell has in the whole table. */
function renumbered(error: unknown, sample: TrainingSample | undefined): unknown {
  if (!sample || !(error instanceof RelddpmError)) return error;
  const whole = (row: string): string => String(sample.rowNumbers[Number(row) - 1] + 1);
  return new RelddpmError(error.code, error.message.replace(/(?<=, but row )\d+(?= holds)/, whole));
}

/** Settles the column types of a dataset that is a single table, and what is learned of it. */
export async function profileTable(
  { single, declarations }: Dataset,
  { histories, ...settings }: TypeSettings & Pick<Settings<"profile">, "hideRare" | "rule"> & { histories?: boolean },
  run: ProfilingRun,
): Promise<ProfiledTable> {
  const { name, table: real, trainingSample } = single as SingleTable;
  const declaration = declarations.get(name);
  const share = trainingSample && real.rowCount / trainingSample.rowCount;
  let resolved: ReturnType<typeof resolveWithHistory>;
  try {
    const options = { ...settings, share, onWarning: (warning: Warning) => run.warn(warning) };
    resolved = (histories ? resolveWithHistory : resolveForSingleRows)(real, declaration, options);
  } catch (error) {
    throw renumbered(error, trainingSample);
  }
  const { inferences, history, entity, codes } = resolved;
  const typed = withInferences(real, inferences);
  if (settings.strict) refuseUnsettled([{ columns: typed.columns, declaration }], run.warningDetails);
  warnOfValues(typed.columns, undefined, run);
  const rules = [...(declaration?.rules ?? []), ...(settings.rule ?? [])];
  const table = await hideInTable({ name, table: countingEntities(typed, history) }, { ...settings, rules }, run);
  const columns = table.columns.map((column, position) => codes.get(position) ?? column);
  const keepsCodes = codes.size > 0 && settings.hideRare === undefined;
  const singleRows = keepsCodes ? (new Table(columns, table.dialect) as TypedTable) : undefined;
  watchPrivacy([singleRows ?? table], run).checkData([rules, real.dialect], "the model");

  const unique = declaredKeys(typed.columnNames, declaration);
  return {
    ...(single as SingleTable),
    table,
    ...(settings.hideRare !== undefined && { unchanged: typed }),
    rules: declaration?.rules,
    ignoreFacts: declaration?.ignoreFacts,
    unique,
    history,
    entity,
    singleRows,
  };
}

/**
 * Settles the column types of related tables, and links their keys. The warnings wait for `warnExcept`, which takes
 * the tables that are copied: how their columns are understood changes none of their cells.
 */
export function profileRelations({ tables, declarations }: Declared, settings: TypeSettings, run: Run) {
  const doubts: Warning[] = [];
  const relations = buildKeyGraph(tables, declarations, { ...settings, onWarning: (doubt) => doubts.push(doubt) });
  if (settings.strict) {
    const declared = relations.map(({ name, real }) => ({
      name,
      columns: real.columns,
      declaration: declarations.get(name),
    }));
    refuseUnsettled(declared, doubts);
  }
  const warnExcept = (copied: readonly { readonly name: string }[]): void => {
    const matters = (table: string | undefined): boolean => !copied.some(({ name }) => name === table);
    for (const doubt of doubts) if (matters(doubt.table)) run.warn(doubt);
    for (const relation of relations.filter(({ name }) => matters(name))) {
      const values = relation.real.columns.filter((_, position) => !relation.isKey(position));
      warnOfValues(values, relation.name, run);
    }
  };
  return { relations, warnExcept };
}

/** Decides which tables of a database are copied, in which order the others are generated, and what must hold. */
export async function profileDatabase(
  dataset: Declared & Pick<Dataset, "definition" | "whole">,
  settings: Settings<"profile">,
  run: ProfilingRun,
) {
  const { minCount, strict, rule = [], keep } = settings;
  const { relations, warnExcept } = profileRelations(dataset, { minCount, strict }, run);
  await hideInDatabase(relations, dataset, settings, run);
  markHistories(relations, dataset.declarations);
  const plan = await planDatabase(
    relations,
    { declarations: dataset.declarations, rules: rule, keep, whole: dataset.whole },
    run,
  );
  warnExcept(plan.tables.flatMap(({ spec }) => (spec.kept ? spec : [])));
  const isKept = ({ name }: Relation): boolean => plan.tables.some(({ spec }) => spec.name === name && spec.kept);
  const learned = plan.tables.map(({ spec: { name, shown, kept, filled }, table }) => ({
    ...namedColumnsOf(relations.find((relation) => relation.name === name) as Relation, kept !== undefined, isKept),
    columns: table.columns.slice(0, shown),
    keys: filled,
  }));
  watchPrivacy(learned, run).checkData([dataset.declarations, dataset.definition, rule], "the model");
  return plan;
}

export async function profile(dataset: Dataset, settings: Settings<"profile">, run: ProfilingRun): Promise<Profile> {
  if (!dataset.single) return { dataset, plan: await profileDatabase(dataset, settings, run) };
  const table = await profileTable(dataset, { ...settings, histories: true }, run);
  const { history } = table;
  if (!history) return table;
  const rows = realBatches(table, run);
  const rules = [...(table.rules ?? []), ...(settings.rule ?? [])];
  const hide = (sample: TypedTable): Promise<TypedTable> =>
    hideInTable({ name: table.name, table: countingEntities(sample, history) }, { ...settings, rules }, run);
  return { ...table, histories: await profileSplit(table, { history, rows, rules: settings.rule, hide }, run) };
}

/** Real rows that are copied to the output are gathered into batches of about this many cells. */
const CELLS_PER_BATCH = 2 ** 20;

/** Every real row of a table, batch by batch. A large table is read again. */
export async function* realBatches(profiled: ProfiledTable, run: Run): AsyncGenerator<TypedTable> {
  const { table, unchanged = table, trainingSample, source } = profiled;
  if (!trainingSample) return yield unchanged;
  const schemas = table.columns.map(({ schema }) => schema);
  const batchRows = Math.min(table.rowCount, Math.ceil(CELLS_PER_BATCH / schemas.length));
  const fault = "its rows changed while it was read; try again when nothing writes to it";
  const changed = (): RelddpmError => new RelddpmError("cannot_read", `cannot read ${source.description}: ${fault}`);
  const held: Table[] = [];
  let [seen, passed] = [0, 0];
  for await (const batch of source.batches(run, batchRows)) {
    seen += batch.rowCount;
    if (batch.columns.length !== schemas.length || seen > trainingSample.rowCount) throw changed();
    held.push(batch);
    if (seen - passed < batchRows) continue;
    passed = seen;
    yield withSchemas(concatTables(held.splice(0)), schemas);
  }
  if (seen < trainingSample.rowCount) throw changed();
  if (seen > passed) yield withSchemas(concatTables(held), schemas);
}

/** A table's unique indexes that cover only some of its rows. A schema cannot declare those, but a SQL catalogue can. */
export async function partialKeysOf(name: string, data: Table, catalogue?: Catalogue): Promise<Required<UniqueSpec>[]> {
  const table = catalogue?.tables.find((each) => nameOf(each) === name);
  if (!catalogue || !table) return [];
  return (await uniqueIndexes(table, data, catalogue)).flatMap(({ columns, where }) =>
    where === undefined ? [] : { columns: columns.map((column) => data.columnNames.indexOf(column)), where },
  );
}
