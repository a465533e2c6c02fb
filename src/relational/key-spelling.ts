/** How a column spells the keys of another table: as text or number, with its zeros or its ".0", and its null. */
import { z } from "zod";
import { rowsWhere } from "../base/arrays.js";
import { wholeSpelling } from "../constraints/keys.js";
import { type Cell, cellAt, commonestFirst, takeCells, tally } from "../table/column.js";
import { cellShape } from "../table/column-schema.js";
import { nullTest } from "../table/spelling.js";
import { presentCells, type TypedColumn } from "../table/typed.js";
import type { Link } from "./relation.js";

export const keySpellingShape = z.strictObject({
  blank: cellShape,
  /** Absent where keys are not compared as whole numbers, and so are copied as they are. */
  whole: z
    .strictObject({ text: z.boolean(), width: z.int().min(0).max(1000), ending: z.string().regex(/^(?:\.0*)?$/) })
    .optional(),
});
export type KeySpelling = z.infer<typeof keySpellingShape>;

export function fitKeySpelling(column: TypedColumn, asNumber: boolean): KeySpelling {
  const blank = [...tally(column).keys()].find(nullTest(column.schema)) ?? null;
  const cells = presentCells(column);
  if (!asNumber || cells.length === 0) return { blank };
  const texts = cells.map(String);
  const width = texts.find((text) => /^0\d/.test(text))?.split(".")[0].length ?? 0;
  return { blank, whole: { text: typeof cells[0] !== "number", width, ending: /\.0*$/.exec(texts[0])?.[0] ?? "" } };
}

/** The spelling of each column of a foreign key. A type column's `blank` is what it holds where there is no id. */
export function fitLinkSpellings({ child, index, columns, keyColumns, type }: Link): KeySpelling[] {
  const spellings = keyColumns.map((column, i) => fitKeySpelling(column, index.asNumbers[i]));
  if (!type) return spellings;
  const [ids, types] = columns.slice(-2).map((position) => child.real.columns[position]);
  const isNull = nullTest(ids.schema);
  const withoutId = rowsWhere(ids.codes.length, (row) => isNull(cellAt(ids, row)));
  return [...spellings, { blank: commonestFirst(tally(takeCells(types, withoutId)))[0]?.[0] ?? null }];
}

/** Undefined stands for null. */
export function keySpeller({ blank, whole }: KeySpelling): (cell: Cell | undefined) => Cell {
  return (cell) => {
    if (cell === undefined || cell === null) return blank;
    const digits = whole && wholeSpelling(cell);
    if (!whole || digits === undefined) return cell;
    if (!whole.text && Number.isSafeInteger(Number(digits))) return Number(digits);
    return digits.padStart(whole.width, "0") + whole.ending;
  };
}
