import { countCodes, sum, weighCodes } from "../base/arrays.js";
import { invalidData } from "../base/error.js";
import { counted, quote } from "../base/text.js";
import { type Cell, Dictionary, mapCells, tally } from "../table/column.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { isQuantity, plainReader, quantityReader } from "../table/quantity.js";
import { nullTest, parseBoolean, survivesAsDouble } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";

/** The classes of a label column. */
export interface Classes {
  /** Each class in its commonest spelling. */
  readonly cells: readonly Cell[];
  readonly counts: Uint32Array;
  /** The number of rows, including those whose label is missing. */
  readonly rowCount: number;
  /** Each row's class, or -1 where the label is missing. */
  readonly ofRow: Int32Array;
}

/** A label with more classes than this, and with fractions or hardly two rows in each, is a measurement or an identifier. */
const MANY_CLASSES = 20;

/** Maps a cell to a key that all spellings of one value share, such as `1` and `1.0`, or `true` and `TRUE`. */
export function meaningOf(schema: ColumnSchema): (cell: Cell) => Cell {
  const { type } = schema;
  const [plain, read] = [plainReader(schema), quantityReader(schema)];
  return (cell) => {
    if (type === "boolean") return parseBoolean(cell) ?? cell;
    const value = isQuantity(type) && survivesAsDouble(plain(cell)) ? read(cell) : Number.NaN;
    return Number.isNaN(value) ? cell : value;
  };
}

/** Finds the classes of a label, and throws unless there are at least two. `weights` are the rows' sampling weights. */
export function findClasses(column: TypedColumn, weights?: Float64Array): Classes {
  const { type } = column.schema;
  const [isNull, meaning] = [nullTest(column.schema), meaningOf(column.schema)];
  const meanings = new Dictionary();
  const cells: Cell[] = [];
  const classOf = new Map<Cell, number>();
  for (const [cell] of [...tally(column, weights)].sort((a, b) => b[1] - a[1])) {
    if (isNull(cell)) continue;
    const code = meanings.codeOf(meaning(cell));
    classOf.set(cell, code);
    cells[code] ??= cell;
  }
  const ofRow = Int32Array.from(mapCells(column, (cell) => classOf.get(cell) ?? -1));

  const label = `the label ${quote(column.name)}`;
  if (cells.length < 2) {
    const has = cells.length === 0 ? "has no values" : `has only the class ${quote(cells[0])}`;
    throw invalidData(`${label} ${has}; name a column with two classes or more`);
  }
  if (cells.length > Math.max(MANY_CLASSES, type === "number" ? 0 : ofRow.length / 2)) {
    throw invalidData(
      `${label} has ${counted(cells.length, "different value")} in ${counted(ofRow.length, "row")}, so they are ` +
        "not classes; name another column, or put its values into bands first",
    );
  }
  const counts = weights ? Uint32Array.from(weighCodes(ofRow, cells.length, weights)) : countCodes(ofRow, cells.length);
  return { cells, counts, ofRow, rowCount: weights ? sum(weights) : ofRow.length };
}
