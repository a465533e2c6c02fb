/** `impute` for one table of histories: a column that is constant for an entity, but for its nulls, stays so. */

import { rowsWhere } from "../../base/arrays.js";
import type { Run } from "../../base/run.js";
import { findViolations } from "../../constraints/kinds/rule.js";
import { fillNulls } from "../../synthesizer/impute.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import { buildCells, type Cells, cellAt, takeCells } from "../../table/column.js";
import { belongsToEntity } from "../../table/histories/evidence.js";
import { type Entities, gatherRows, groupByEntity } from "../../table/histories/rows.js";
import { nullTest } from "../../table/spelling.js";
import { Table } from "../../table/table.js";
import type { TypedColumn, TypedTable } from "../../table/typed.js";
import { spreadCells } from "./given-entities.js";

type Request = Parameters<typeof fillNulls>[1];

function rowsWithValue({ cells, codes, schema }: TypedColumn): Uint32Array {
  const isNull = cells.map(nullTest(schema));
  return rowsWhere(codes.length, (row) => !isNull[codes[row]]);
}

function isConstantButForNulls({ groupOf }: Entities, column: TypedColumn): boolean {
  const rows = rowsWithValue(column);
  const numbers = new Map<number, number>();
  for (const row of rows) if (!numbers.has(groupOf[row])) numbers.set(groupOf[row], numbers.size);
  const own = Int32Array.from(rows, (row) => numbers.get(groupOf[row]) as number);
  return belongsToEntity({ groupOf: own, size: numbers.size }, { ...column, ...takeCells(column, rows) });
}

/** The rows of `changed`, but those of `table` where the change breaks a rule. */
async function unlessBroken(model: TableModel, table: TypedTable, changed: TypedTable): Promise<TypedTable> {
  const { rules } = await model.ruleSet;
  const [before, after] = [await findViolations(rules, table), await findViolations(rules, changed)];
  const broken = new Set(
    after.flatMap((rows, rule) => {
      const excused = new Set(before[rule]);
      return rows.filter((row) => !excused.has(row));
    }),
  );
  if (broken.size === 0) return changed;
  const columns = changed.columns.map((column, at) => ({
    ...column,
    ...buildCells(table.rowCount, (row) => cellAt(broken.has(row) ? table.columns[at] : column, row)),
  }));
  return new Table(columns, table.dialect, table.rowCount) as TypedTable;
}

/**
 * `fillNulls` for rows that belong together by the columns `entity`. A constant cell is copied from the entity's other
 * rows, or else drawn once for all of them. `real` are the columns with the copies, and nothing that is drawn.
 */
export async function fillEntities(
  model: TableModel,
  request: Request,
  entity: readonly number[],
  firstRow: number,
  run: Run,
): Promise<Awaited<ReturnType<typeof fillNulls>> & { real: readonly Cells[] }> {
  const typed = model.spec.columns.map((column, at) => ({ ...column, ...request.columns[at] }));
  const table = new Table(typed) as TypedTable;
  const entities = groupByEntity(table, entity);
  const isKey = (at: number): boolean => request.unique?.some(({ columns }) => columns.includes(at)) ?? false;
  const constants = [...request.open].filter(
    (at) => entity.length > 0 && !entity.includes(at) && !isKey(at) && isConstantButForNulls(entities, typed[at]),
  );
  if (constants.length === 0) return { ...(await fillNulls(model, request, firstRow, run)), real: request.columns };

  const copied = await unlessBroken(model, table, spreadCells(table, constants, entities));
  const { rows, starts } = gatherRows(entities);
  const isShared = (row: number): boolean => starts[entities.groupOf[row] + 1] - starts[entities.groupOf[row]] > 1;
  const nullTests = typed.map(({ schema }) => nullTest(schema));
  const isNullIn = ({ columns }: TypedTable, row: number): boolean =>
    constants.some((at) => nullTests[at](cellAt(columns[at], row)));
  let known = copied;
  if (rows.some((row) => isShared(row) && isNullIn(copied, row))) {
    const first = { ...request, columns: copied.columns, unique: [], key: [...request.key, "entities"] };
    const { columns } = await fillNulls(model, first, firstRow, run);
    const drawn = spreadCells(copied, constants, entities, (each, at) => cellAt(columns[at], rows[starts[each]]));
    known = await unlessBroken(model, copied, drawn);
  }
  const filled = await fillNulls(model, { ...request, columns: known.columns }, firstRow, run);
  const drawnRows = new Set(filled.rows);
  const isChanged = (row: number): boolean =>
    drawnRows.has(row) || constants.some((at) => cellAt(known.columns[at], row) !== cellAt(typed[at], row));
  return { columns: filled.columns, rows: rowsWhere(table.rowCount, isChanged), real: copied.columns };
}
