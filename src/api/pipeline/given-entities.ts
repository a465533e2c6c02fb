/** `--given` for one table of histories: entities whose histories are to be drawn, or rows that share their entity. */

import { indices, rowsWhere } from "../../base/arrays.js";
import type { HistoryModel, TableSplit } from "../../relational/entities/split.js";
import { concerning } from "../../relational/entities/split.js";
import { generate } from "../../synthesizer/generate.js";
import { revealAll } from "../../synthesizer/given.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import { planWhere } from "../../synthesizer/where.js";
import { buildCells, type Cell, cellAt, repeatCell } from "../../table/column.js";
import { type Entities, gatherRows, groupByEntity } from "../../table/histories/rows.js";
import { nullTest } from "../../table/spelling.js";
import { collect } from "../../table/stream.js";
import { Table, takeRows } from "../../table/table.js";
import type { TypedTable } from "../../table/typed.js";
import { alignToModel, checkGivenRows } from "./given.js";
import type { SampleSettings } from "./sampler.js";
import type { SeededRun } from "./train.js";

/** Given rows with all of a model's columns. */
function widened(model: TableModel, given: Table): TypedTable {
  const cells = alignToModel(model, given, "the given rows");
  const columns = model.spec.columns.map((column, at) => ({
    ...column,
    ...(cells[at] ?? repeatCell(null, given.rowCount)),
  }));
  return new Table(columns, given.dialect, given.rowCount) as TypedTable;
}

/** Whether each given row is an entity: it has no other columns than an entity's own, and no id comes twice. */
export function givesEntities(model: TableModel, { entity, constants }: TableSplit, given: Table): boolean {
  const own = constants.map((position) => model.spec.columns[position].name);
  const isOwn = given.columnNames.every((name) => own.includes(name));
  return isOwn && groupByEntity(widened(model, given), entity).size === given.rowCount;
}

/** Generates the empty cells of given rows, under a condition. */
async function fillIn(model: TableModel, given: Table, { where, guidance }: SampleSettings, job: SeededRun) {
  const known = await checkGivenRows(model, given, where, job);
  const key = [job.seed, "sample", "given entities"];
  const settings = { count: known.count, key, guidance, isBesideGiven: true };
  const { request } = where === undefined ? {} : await planWhere(model, where, settings, job);
  return collect(
    generate(model, { key, ...request, ...known, reveal: revealAll([request?.reveal, known.reveal]) }, job),
  );
}

/** Given entities with all their own cells. */
export async function completeEntities(
  { tables: [{ model }], split }: HistoryModel,
  given: Table,
  settings: SampleSettings,
  job: SeededRun,
): Promise<Table> {
  const own = (model as TableModel).spec.columns.slice(0, split.constants.length);
  const ruled = (model as TableModel).withRules(await concerning(own, settings.rule ?? []));
  const { columns } = await fillIn(ruled, given, settings, job);
  return new Table(columns.slice(0, own.length), undefined, given.rowCount);
}

/** Sets the empty cells of an entity's constant columns to what another of its rows has, or else to `otherwise`. */
export function spreadCells(
  table: TypedTable,
  constants: readonly number[],
  { groupOf, size }: Entities,
  otherwise?: (entity: number, position: number) => Cell,
) {
  const columns = table.columns.map((column, position) => {
    if (!constants.includes(position)) return column;
    const isNull = nullTest(column.schema);
    const sources = new Int32Array(size).fill(-1);
    for (const row of indices(table.rowCount).reverse()) if (!isNull(cellAt(column, row))) sources[groupOf[row]] = row;
    const cellOf = (row: number) => {
      if (!isNull(cellAt(column, row))) return cellAt(column, row);
      const source = sources[groupOf[row]];
      return source >= 0 ? cellAt(column, source) : (otherwise?.(groupOf[row], position) ?? cellAt(column, row));
    };
    return { ...column, ...buildCells(table.rowCount, cellOf) };
  });
  return new Table(columns, table.dialect, table.rowCount) as TypedTable;
}

/** Given rows, of which those that share an entity's id have the same constant cells, drawn to fit the first of them. */
export async function completeConstants(
  model: TableModel,
  { entity, constants }: TableSplit,
  given: Table,
  settings: SampleSettings,
  job: SeededRun,
): Promise<Table> {
  const wide = widened(model, given);
  const entities = groupByEntity(wide, entity);
  if (entities.size === given.rowCount || constants.length === entity.length) return given;
  const { rows, starts } = gatherRows(entities);
  const shared = rowsWhere(entities.size, (each) => starts[each + 1] - starts[each] > 1);
  const firsts = takeRows(
    spreadCells(wide, constants, entities),
    shared.map((each) => rows[starts[each]]),
  );
  const drawn = await fillIn(model, firsts, settings, job);
  const rowOf = new Map(Array.from(shared, (each, row) => [each, row]));
  return spreadCells(wide, constants, entities, (each, position) =>
    rowOf.has(each) ? cellAt(drawn.columns[position], rowOf.get(each) as number) : null,
  );
}
