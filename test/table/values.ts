import { buildCells, type Cell, type Column } from "../../src/table/column.js";
import { DEFAULT_DIALECT, type Dialect } from "../../src/table/dialect.js";
import { habitsOf } from "../../src/table/habits.js";
import { type Inference, inferValues } from "../../src/table/infer.js";
import type { ColumnSchema } from "../../src/table/schema.js";

const columnOf = (cells: readonly Cell[]): Column => ({
  name: "x",
  storage: "text",
  ...buildCells(cells.length, (row) => cells[row]),
});

/** Infers one column of a file that has the given separator, and another column `beside` it. */
export function infer(
  cells: readonly Cell[],
  declared: Partial<ColumnSchema> = {},
  { separator = ",", beside = [] }: { separator?: Dialect["separator"]; beside?: Cell[] } = {},
): Inference {
  const columns = [columnOf(cells), columnOf(beside)];
  return inferValues(columns[0], declared, "", habitsOf(columns, { ...DEFAULT_DIALECT, separator }));
}
