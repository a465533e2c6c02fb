/** What becomes of the cells in a column of numbers or dates that are neither those nor null. */

import type { Warning } from "../../base/run.js";
import { counted, quoteAll } from "../../base/text.js";
import { type Cell, type Column, type Tally, tally, totalCount } from "../column.js";
import type { ColumnSchema } from "../column-schema.js";
import { isTemporal, quantityReader } from "../quantity.js";
import { nullTest } from "../spelling.js";
import { namesBirth } from "./column-name.js";

/** A misfit in this many rows is a word of the column's own, such as "trace" or "open". */
const FREQUENT_ROWS = 5;
const MOST_FREQUENT = 20;
const QUOTED = 4;

export interface InvalidCells {
  /** These keep their rate. The commonest come first. */
  readonly frequent: Tally;
  /** These reach no model. Their rows are learned with the cell unknown. */
  readonly rare: Tally;
}

/** The candidate formats that leave the fewest cells invalid. */
export function bestFitting<T extends { readonly invalid: readonly Cell[] }>(formats: readonly (T | undefined)[]): T[] {
  const fitting = formats.filter((format) => format !== undefined);
  const fewest = Math.min(...fitting.map(({ invalid }) => invalid.length));
  return fitting.filter(({ invalid }) => invalid.length === fewest);
}

/** Takes the invalid of the column of this name, with their rows. */
export function sortInvalidCells(invalid: Tally, name: string, { type }: Pick<ColumnSchema, "type">): InvalidCells {
  // A bare year, or a day in another spelling, is still someone's birth.
  const isBirth = isTemporal(type) && namesBirth(name);
  const candidates = [...invalid].filter(
    ([cell, rows]) => rows >= FREQUENT_ROWS && !(isBirth && /[1-9]/.test(String(cell))),
  );
  candidates.sort((a, b) => b[1] - a[1] || (String(a[0]) < String(b[0]) ? -1 : 1));
  const frequent = new Map(candidates.slice(0, MOST_FREQUENT));
  return { frequent, rare: new Map([...invalid].filter(([cell]) => !frequent.has(cell))) };
}

export function findInvalidCells(counts: Tally, name: string, schema: ColumnSchema): InvalidCells {
  const [isNull, read] = [nullTest(schema), quantityReader(schema)];
  const invalid = new Map<Cell, number>();
  for (const [cell, rows] of counts) if (!isNull(cell) && Number.isNaN(read(cell))) invalid.set(cell, rows);
  return sortInvalidCells(invalid, name, schema);
}

/** Undefined if there is nothing to doubt, because all invalid keep their rate. */
export function invalidCellsWarning(column: Column, schema: ColumnSchema): Warning | undefined {
  const { type } = schema;
  const { frequent, rare } = findInvalidCells(tally(column), column.name, schema);
  if (rare.size === 0) return undefined;
  const noun = type === "time" ? "time" : isTemporal(type) ? "date" : "number";
  const kept =
    frequent.size > 0 ? `, while ${quoteAll([...frequent.keys()], QUOTED)} will be generated at the real rate` : "";
  const message =
    `${counted(totalCount(rare), "cell")} cannot be read as a ${noun} like the rest: ` +
    `${quoteAll([...rare.keys()], QUOTED)}. The model leaves out such cells, and generated rows have a valid ${noun} ` +
    `instead${kept}; correct them, list them under "nulls" in a schema, or declare another "type"`;
  return { code: "invalid_cells", message };
}
