import { buildCells, type Cell, type Column } from "../../src/table/column.js";
import type { ColumnSchema } from "../../src/table/column-schema.js";
import { DEFAULT_DIALECT, type Dialect } from "../../src/table/dialect.js";
import { formatHintsOf } from "../../src/table/inference/format-hints.js";
import { type Inference, inferColumn } from "../../src/table/inference/infer.js";

const columnOf = (cells: readonly Cell[]): Column => ({
  name: "x",
  storage: "text",
  ...buildCells(cells.length, (row) => cells[row]),
});

/** Infers one column of a file that has the given separator, and another column `beside` it. `doubt` is the warning's text. */
export function infer(
  cells: readonly Cell[],
  declared: Partial<ColumnSchema> = {},
  { separator = ",", beside = [] }: { separator?: Dialect["separator"]; beside?: Cell[] } = {},
): Inference & { doubt?: string } {
  const columns = [columnOf(cells), columnOf(beside)];
  const inference = inferColumn(columns[0], formatHintsOf(columns, { ...DEFAULT_DIALECT, separator }), declared);
  return { ...inference, doubt: inference.warning?.message };
}
