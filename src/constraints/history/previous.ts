/** Declared rules that call `previous`. They are ordinary rules of a table that has each row beside the one before it. */

import { type Heading, previousName } from "../../expression/bind.js";
import { parseExpression } from "../../expression/expression.js";
import { type Cells, takeCells } from "../../table/column.js";
import { eachStep, type Sequences } from "../../table/histories/rows.js";
import { Table } from "../../table/table.js";
import type { TypedTable } from "../../table/typed.js";

export async function callsPrevious(sql: string): Promise<boolean> {
  return (await parseExpression(sql, "the rule")).columns.some(({ isPrevious }) => isPrevious);
}

/** Some columns, and then the same for the row before. */
export function withPrevious<Column extends Heading>(columns: readonly Column[]): Column[] {
  return [...columns, ...columns.map((column) => ({ ...column, name: previousName(column.name) }))];
}

/** The table that `withPrevious` describes. Before a first row every cell is null. */
export function besidePrevious({ columns, dialect, rowCount }: TypedTable, sequences: Sequences): TypedTable {
  const before = new Uint32Array(rowCount).fill(rowCount);
  eachStep(sequences, (earlier, row) => {
    before[row] = earlier;
  });
  const shifted = ({ cells, codes }: Cells): Cells => {
    const padded = { cells: cells.includes(null) ? cells : [...cells, null], codes: new Uint32Array(rowCount + 1) };
    padded.codes.set(codes);
    padded.codes[rowCount] = padded.cells.indexOf(null);
    return takeCells(padded, before);
  };
  const both = withPrevious(columns).map((column, at) =>
    at < columns.length ? column : { ...column, ...shifted(column) },
  );
  return new Table(both, dialect, rowCount) as TypedTable;
}
