/** `sample --continue`: new rows for real histories, after their last ones. */

import { addCount, rowsWhere } from "../../base/arrays.js";
import { invalidData, invalidOption } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { counted, quote, quoteAll } from "../../base/text.js";
import { blockOf } from "../../constraints/constraint.js";
import { indexKeys, ORPHAN } from "../../constraints/keys.js";
import type { ModelContents } from "../../io/model-file.js";
import { listRows } from "../../relational/entities/join.js";
import { type HistoryModel, listingOf, oldestFirst, splitRows } from "../../relational/entities/split.js";
import { continueHistories } from "../../relational/history/continue.js";
import { resolveKey } from "../../relational/synthesis/fixed.js";
import { TableRows, type Tables } from "../../relational/synthesis/rows.js";
import { headingOf } from "../../relational/synthesis/rules.js";
import type { DatabaseModel, RelationSpec } from "../../relational/synthesis/spec.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import { type Cells, cellAt, repeatCell } from "../../table/column.js";
import { isQuantity, quantityReader } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import { concatTables, Table, takeRows } from "../../table/table.js";
import type { TypedTable } from "../../table/typed.js";
import { alignToModel } from "./given.js";
import { checkMark, freeName, marked } from "./mark.js";
import { readDatabase, readTable } from "./read.js";
import type { BlockSampler, SampleSettings } from "./sampler.js";
import type { SeededRun } from "./train.js";

/**
 * Beyond the observed period the denoiser is too sure of itself, and guidance below 1 widens its draws. This is the
 * highest of 1, 0.85 and 0.7 at which intervals covered enough of the last days of some training rows.
 */
const USUAL_GUIDANCE = 0.7;
/** The new rows of a draw are held in memory. */
const MOST_NEW_ROWS = 10_000_000;

/** A real table with the columns of a model, all of which it must have. One that is copied has no `model`. */
function matchPast({ name, columns }: ReturnType<typeof headingOf>, model: TableModel | undefined, real: Table) {
  const missing = columns.map((column) => column.name).filter((own) => !real.columnNames.includes(own));
  if (missing.length > 0)
    throw invalidData(`the rows to continue lack ${quoteAll(missing)} of table ${quote(name)}; give all its columns`);
  const aligned = model && alignToModel(model, real, "the rows to continue");
  const matched = columns.map((column, position) => {
    const own = real.columns[real.columnNames.indexOf(column.name)];
    const { cells, codes }: Cells = aligned?.[position] ?? own;
    return { ...own, ...column, cells, codes };
  });
  return new Table(matched, model?.spec.dialect, real.rowCount) as TypedTable;
}

/** Refuses a time that cannot be read, since the new rows would not follow it. */
function checkTimes({ columns }: TypedTable, order: number | undefined): void {
  if (order === undefined || !isQuantity(columns[order].schema.type)) return;
  const { name, schema, cells, codes } = columns[order];
  const [isNull, read] = [nullTest(schema), quantityReader(schema)];
  const isUnreadable = cells.map((cell) => !isNull(cell) && Number.isNaN(read(cell)));
  const row = codes.findIndex((code) => isUnreadable[code]);
  if (row < 0) return;
  throw invalidData(
    `row ${row + 1} to continue holds ${quote(cells[codes[row]])} in ${quote(name)}, which is no ${schema.type} as the ` +
      "model knows them; write it as the data that was fitted does",
  );
}

/** Real tables as the rows of a model's tables, linked to their parents. */
function linkPast(specs: readonly RelationSpec[], real: readonly (Table | undefined)[]): Tables {
  const tables = specs.map((spec, index) => {
    const rows = TableRows.blank(spec, index, real[index]?.rowCount ?? 0);
    for (const [position, column] of real[index]?.columns.entries() ?? []) rows.setCells(position, column);
    indexKeys(spec.name, rows.table, spec.primaryKey);
    return rows;
  });
  for (const rows of tables) rows.parents = rows.spec.links.map((_, link) => resolveKey(tables, rows, link));
  return tables;
}

function refuseSize(histories: number, ahead: number): void {
  if (histories === 0) throw invalidData("--continue holds no history; give rows that name their entity");
  if (histories * ahead <= MOST_NEW_ROWS) return;
  const size = `${counted(ahead, "row")} for each of ${counted(histories, "history", "histories")}`;
  throw invalidOption(
    `--ahead asks for ${size}, which is over ${counted(MOST_NEW_ROWS, "row")}; continue fewer at once`,
  );
}

function withoutNullEntities(table: TypedTable, entity: readonly number[], run: Run): TypedTable {
  const tests = entity.map((position) => [table.columns[position], nullTest(table.columns[position].schema)] as const);
  const named = rowsWhere(table.rowCount, (row) => tests.every(([column, isNull]) => !isNull(cellAt(column, row))));
  if (named.length === table.rowCount) return table;
  const message = `--continue leaves out ${counted(table.rowCount - named.length, "row")} with no entity`;
  run.warn({ code: "rows_without_entity", message });
  return takeRows(table, named) as TypedTable;
}

type Continued = SampleSettings & { readonly ahead: number };

async function continueTable(single: TableModel, model: HistoryModel, settings: Continued, job: SeededRun) {
  const { ahead, draws, guidance = USUAL_GUIDANCE, mark } = settings;
  const { name, columns, dialect } = single.spec;
  checkMark(mark, columns);
  const read = await readTable(settings.continue, { header: dialect?.headerless ? undefined : true }, job);
  const all = matchPast(single.spec, single, read);
  checkTimes(all, model.split.order);
  const past = withoutNullEntities(all, model.split.entity, job);
  const split = { ...model.split, ...listingOf(past, model.split) };
  const specs = model.tables.map(({ spec }) => spec);
  const real = linkPast(specs, splitRows(oldestFirst(past, split), split));
  const entities = real[0].count;
  refuseSize(entities, ahead);
  const drawColumn = draws === undefined ? undefined : freeName("draw", past.columnNames, mark);

  return async function* (): ReturnType<BlockSampler["blocks"]> {
    for (let draw = 1; draw <= (draws ?? 1); draw++) {
      const key = [job.seed, "continue", draw];
      const made = await continueHistories(model, real, 1, { ahead, key, guidance }, job);
      const own = new Table(made.table.columns.slice(0, columns.length), dialect) as TypedTable;
      const table = listRows({ table: own, starts: Array.from({ length: entities + 1 }, (_, i) => i * ahead) }, split);
      const select = (verified: Table): Table => {
        const numbered = { name: drawColumn ?? "", storage: "value" as const, ...repeatCell(draw, table.rowCount) };
        return marked(new Table([...verified.columns, ...(drawColumn ? [numbered] : [])], dialect), mark, true);
      };
      yield { ...blockOf(name, table), constraints: [], select };
    }
    return { rows: new Map([[name, (draws ?? 1) * entities * ahead]]), entities, drawColumn };
  };
}

/** The output holds the new rows, and the real rows of the tables that those refer to. */
async function continueDatabase(model: DatabaseModel, settings: Continued, job: SeededRun) {
  const { ahead, guidance = USUAL_GUIDANCE, mark } = settings;
  const specs = model.tables.map(({ spec }) => spec);
  const { tables } = await readDatabase(settings.continue, {}, job);
  const continued = [...specs.keys()].filter((index) => isOrdered(specs[index]) && tables.has(specs[index].name));
  if (continued.length === 0) {
    const names = quoteAll(specs.filter(isOrdered).map(({ name }) => name));
    throw invalidData(`--continue has none of the tables that hold histories; give ${names}`);
  }
  const referred = new Set(continued.flatMap((index) => specs[index].links.map(({ parent }) => parent)));
  for (const index of referred) for (const { parent } of specs[index].links) referred.add(parent);
  const past = model.tables.map(({ spec, model: own }, index) => {
    checkMark(mark, headingOf(spec).columns);
    if (!referred.has(index) && !continued.includes(index)) return undefined;
    const table = tables.get(spec.name);
    if (table) return matchPast(headingOf(spec), own, table);
    throw invalidData(`--continue lacks table ${quote(spec.name)}, which the histories refer to; give it too`);
  });
  const real = linkPast(specs, past);
  for (const index of continued) {
    const { spec, parents, table } = real[index];
    checkTimes(table, spec.history?.order);
    const orphan = parents[0].indexOf(ORPHAN);
    if (orphan >= 0) {
      const parent = quote(specs[spec.links[0].parent].name);
      throw invalidData(`row ${orphan + 1} of table ${quote(spec.name)} names no row of table ${parent}; add that row`);
    }
    refuseSize(new Set(parents[0].filter((parent) => parent >= 0)).size, ahead);
  }

  return async function* (): ReturnType<BlockSampler["blocks"]> {
    const [written, rows] = [new Map<string, Table>(), new Map<string, number>()];
    for (const { spec, index, columns, count } of real) {
      const own = new Table(columns.slice(0, spec.shown), spec.dialect, count);
      const pieces = [marked(referred.has(index) ? own : takeRows(own, []), mark, false)];
      if (continued.includes(index)) {
        const key = [job.seed, "continue", spec.name];
        pieces.push(
          marked((await continueHistories(model, real, index, { ahead, key, guidance }, job)).table, mark, true),
        );
      }
      written.set(spec.name, concatTables(pieces));
      for (const { rowCount } of pieces) addCount(rows, spec.name, rowCount);
    }
    yield { tables: written as Map<string, TypedTable>, constraints: [], select: (table) => table };
    return { rows, facts: [] };
  };
}

const isOrdered = ({ history }: RelationSpec): boolean => history?.order !== undefined;

/** `continueHistories` checks the new rows against their rules and unique keys, with the real ones before them. */
export async function continuingSampler(
  { tables, database, histories }: ModelContents,
  { ahead, ...settings }: SampleSettings,
  job: SeededRun,
): Promise<BlockSampler> {
  if (ahead === undefined) throw invalidOption("--continue needs --ahead; say how many rows each history is to get");
  if (settings.histories === false)
    throw invalidOption("--no-histories cannot be combined with --continue; leave one out");
  const model = database ?? histories;
  if (!model?.tables.some(({ spec }) => isOrdered(spec)))
    throw invalidOption(
      "--continue needs histories in an order, and the model has none; fit with --entity and --order",
    );
  const blocks = histories
    ? await continueTable(tables[0], histories, { ...settings, ahead }, job)
    : await continueDatabase(model, { ...settings, ahead }, job);
  return { given: undefined, measure: () => ({ rows: 0, mostParts: 1 }), blocks };
}
