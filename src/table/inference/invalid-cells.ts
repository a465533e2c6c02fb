/** What becomes of the cells in a column of numbers or dates that are neither those nor null. */
import { sum } from "../../base/arrays.js";
import { counted, quoteAll } from "../../base/text.js";
import type { Cell, Tally } from "../column.js";
import type { ColumnSchema } from "../column-schema.js";
import { isTemporal, quantityReader } from "../quantity.js";
import { nullTest } from "../spelling.js";
import { namesBirth } from "./dates.js";

/** A misfit in this many rows is a word of the column's own, such as "trace" or "open". */
const WORD_ROWS = 5;
const MOST_KEPT_WORDS = 20;
const QUOTED = 4;

export interface InvalidCells {
  /** These keep their rate. The commonest come first. */
  readonly words: Tally;
  /** These reach no model. Their rows are learned with the cell unknown. */
  readonly strays: Tally;
}

export const rowsOf = (counts: Tally): number => sum([...counts.values()]);

/** Takes the misfits of the column of this name, with their rows. */
export function sortInvalidCells(misfits: Tally, name: string, { type }: Pick<ColumnSchema, "type">): InvalidCells {
  // A bare year, or a day in another spelling, is still someone's birth.
  const isBirth = isTemporal(type) && namesBirth(name);
  const frequent = [...misfits].filter(([cell, rows]) => rows >= WORD_ROWS && !(isBirth && /[1-9]/.test(String(cell))));
  frequent.sort((a, b) => b[1] - a[1] || (String(a[0]) < String(b[0]) ? -1 : 1));
  const words = new Map(frequent.slice(0, MOST_KEPT_WORDS));
  return { words, strays: new Map([...misfits].filter(([cell]) => !words.has(cell))) };
}

export function findInvalidCells(counts: Tally, name: string, schema: ColumnSchema): InvalidCells {
  const [isNull, read] = [nullTest(schema), quantityReader(schema)];
  const misfits = new Map<Cell, number>();
  for (const [cell, rows] of counts) if (!isNull(cell) && Number.isNaN(read(cell))) misfits.set(cell, rows);
  return sortInvalidCells(misfits, name, schema);
}

/** Undefined if there is nothing to doubt, because all misfits keep their rate. */
export function describeInvalidCells(
  { words, strays }: InvalidCells,
  { type }: Pick<ColumnSchema, "type">,
): string | undefined {
  if (strays.size === 0) return undefined;
  const noun = type === "time" ? "time" : isTemporal(type) ? "date" : "number";
  const kept =
    words.size > 0 ? `, while ${quoteAll([...words.keys()], QUOTED)} will be generated at the real rate` : "";
  return (
    `${counted(rowsOf(strays), "cell")} cannot be read as a ${noun} like the rest: ` +
    `${quoteAll([...strays.keys()], QUOTED)}. The model leaves out such cells, and generated rows have a valid ${noun} ` +
    `instead${kept}; correct them, list them under "nulls" in a schema, or declare another "type"`
  );
}
