import { buildCells, type Cell, type Column } from "../../src/table/column.js";
import type { ColumnSchema } from "../../src/table/column-schema.js";
import { DEFAULT_DIALECT, type Dialect } from "../../src/table/dialect.js";
import { formatHintsOf } from "../../src/table/inference/format-hints.js";
import { type Inference, inferValues } from "../../src/table/inference/infer.js";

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
  return inferValues(columns[0], declared, "", formatHintsOf(columns, { ...DEFAULT_DIALECT, separator }));
}
