/** Finds the real ids, secrets and personal values of a column, whatever type a schema gives it. */

import type { Cell } from "../table/column.js";
import { isPersonalFake } from "../table/column-schema.js";
import { Table } from "../table/table.js";
import { presentCells, type TypedColumn } from "../table/typed.js";
import { keptCells } from "./kept.js";
import { mentionIn } from "./mentions.js";
import { applySchema } from "./profile.js";

/** The distinct cells that no output should repeat. First names, last names and births are shared by many, and are left out. */
export function identifyingCells(column: TypedColumn): Cell[] {
  const identifies = ({ schema: { type, fake } }: TypedColumn): boolean =>
    type === "id" || (isPersonalFake(fake) && !/Name$|birth/.test(fake));
  const [typed] = identifies(column) ? [column] : applySchema(new Table([column])).columns;
  // On its own any column is the first, where a counter would pass for an id.
  const isCounter =
    typed !== column && typed.schema.type === "id" && typed.schema.unique !== false && column.schema.type === "integer";
  if (!identifies(typed) || isCounter)
    return presentCells(column).filter((cell) => typed.privacy?.withheld?.has(cell) || mentionIn(cell, column.name));
  const kept = new Set(keptCells(typed));
  return presentCells(typed).filter((cell) => !kept.has(cell));
}
