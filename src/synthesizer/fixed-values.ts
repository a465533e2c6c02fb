import type { Cell } from "../table/column.js";
import { fixedCell } from "../table/fixed-value.js";
import type { TableModel, TableSpec } from "./table-model.js";

/** The fixed values of some columns by position, spelt like the levels of their table's model. */
export function fixedValuesOf(columns: Readonly<TableSpec["columns"]>, model?: TableModel): Map<number, Cell> {
  const levelsOf = (position: number) => (model?.codecOf(position)?.scale ? [] : (model?.cellsOf(position) ?? []));
  const cells = columns.map((column, position) => [position, fixedCell(column, () => levelsOf(position))]);
  return new Map(cells.filter((entry): entry is [number, Cell] => entry[1] !== undefined));
}
