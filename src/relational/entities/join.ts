/** Joins generated entities and their rows into one table again, and lists it as the real one was. */

import { indices } from "../../base/arrays.js";
import { buildCells, cellAt, takeCells } from "../../table/column.js";
import { gatherRows, type Sequences, sortByTime, timesOf } from "../../table/histories/rows.js";
import { concatTables, Table, takeRows } from "../../table/table.js";
import type { TypedTable } from "../../table/typed.js";
import type { TableSplit } from "./split.js";

/** A table in which the rows of history `i` are those from `starts[i]` up to `starts[i + 1]`, oldest first. */
export interface Histories {
  readonly table: TypedTable;
  readonly starts: readonly number[];
}

export const countHistories = ({ starts }: Histories): number => starts.length - 1;

/** Takes rows of a table history by history, and leaves out the histories that have none. */
function takeSequences(table: Table, { rows, starts }: Sequences): Histories {
  return { table: takeRows(table, rows) as TypedTable, starts: [...new Set(starts)] };
}

/** Takes the two tables with their shown columns. */
export function joinTables({ constants, order }: TableSplit, parents: TypedTable, children: TypedTable): Histories {
  const width = children.columns.length - 1;
  const [primaryKey, foreignKey] = [parents.columns[constants.length], children.columns[width]];
  const rowOf = new Map(Array.from(indices(parents.rowCount), (row) => [cellAt(primaryKey, row), row]));
  const groupOf = Int32Array.from(foreignKey.codes, (code) => rowOf.get(foreignKey.cells[code]) ?? -1);
  const columns = children.columns.slice(0, width).map((column, position) => {
    const own = parents.columns[constants.indexOf(position)];
    return own ? { ...column, storage: own.storage, ...takeCells(own, groupOf) } : column;
  });
  const ordered = order === undefined ? undefined : sortByTime(timesOf(columns[order]));
  const table = new Table(columns, children.dialect, children.rowCount);
  return takeSequences(table, gatherRows({ groupOf, size: parents.rowCount }, ordered));
}

/** The rows of some histories that pass a test, which is told each row and its history. */
export function takeHistories(
  { table, starts }: Histories,
  isTaken: (row: number, history: number) => boolean,
  order: Iterable<number> = indices(starts.length - 1),
): Histories {
  const [rows, ends]: number[][] = [[], [0]];
  for (const history of order) {
    for (let row = starts[history]; row < starts[history + 1]; row++) if (isTaken(row, history)) rows.push(row);
    ends.push(rows.length);
  }
  return takeSequences(table, { rows: Uint32Array.from(rows), starts: Uint32Array.from(ends) });
}

export function concatHistories(pieces: readonly Histories[]): Histories {
  const starts = [0];
  for (const piece of pieces) {
    const offset = starts[starts.length - 1];
    for (const start of piece.starts.slice(1)) starts.push(offset + start);
  }
  return { table: concatTables(pieces.map(({ table }) => table)) as TypedTable, starts };
}

/** The rows in the real table's order. The `serials` are columns of ids that keep their place, and so go on counting. */
export function listRows(histories: Histories, split: TableSplit, serials: readonly number[] = []): TypedTable {
  const { table, starts } = histories;
  const { order, byTime, newestFirst } = split;
  if (order === undefined || !byTime) {
    const rows = indices(table.rowCount);
    if (newestFirst) for (let i = 1; i < starts.length; i++) rows.subarray(starts[i - 1], starts[i]).reverse();
    return takeRows(table, rows) as TypedTable;
  }
  const sorted = takeRows(table, sortByTime(timesOf(table.columns[order])));
  const columns = sorted.columns.map((column, position) =>
    serials.includes(position)
      ? { ...column, ...buildCells(table.rowCount, (row) => cellAt(table.columns[position], row)) }
      : column,
  );
  const listed = new Table(columns, table.dialect, table.rowCount);
  return (newestFirst ? takeRows(listed, indices(table.rowCount).reverse()) : listed) as TypedTable;
}
