/** The key columns of drawn rows. No real key of a private table is among them. */

import { rowsWhere } from "../../base/arrays.js";
import type { Declaration } from "../../schema/schema.js";
import { buildCells, type Cell, type Column, cellAt } from "../../table/column.js";
import { Table } from "../../table/table.js";
import type { TypedColumn } from "../../table/typed.js";
import { publicHeading } from "../domains/canonical.js";
import { keyTexts } from "./keys.js";
import { positionsOf } from "./tree.js";

/** A column of keys with the name and storage of a real one. */
export function keyColumn(real: Column, length: number, keyOf: (row: number) => Cell): TypedColumn {
  const heading = publicHeading(real);
  const spell = (cell: Cell): Cell => (cell === null || heading.storage === "value" ? cell : String(cell));
  return { ...heading, schema: { type: "id", nulls: [] }, ...buildCells(length, (row) => spell(keyOf(row))) };
}

/** A foreign key's column, which repeats the parent's. A row's parent may be NaN. */
export function foreignKeyColumn(real: Column, parent: Column, parentOf: ArrayLike<number>): TypedColumn {
  return keyColumn(real, parentOf.length, (row) => (parentOf[row] >= 0 ? cellAt(parent, parentOf[row]) : null));
}

/**
 * The rows that have a primary key, and that repeat no earlier row's in it, or in a unique key with some of the `linking`
 * columns. Other unique keys are left to the ordinary pipeline.
 */
export function rowsWithOwnKeys(
  columns: readonly Column[],
  { primaryKey, unique = [] }: Declaration,
  linking: readonly number[],
): Uint32Array {
  const table = new Table(columns);
  const keys = [...(primaryKey ? [primaryKey] : []), ...unique].flatMap((names) => {
    const positions = positionsOf(table, names);
    if (names !== primaryKey && !positions.some((position) => linking.includes(position))) return [];
    return { texts: keyTexts(table, positions), seen: new Set<string | undefined>(), isPrimary: names === primaryKey };
  });
  return rowsWhere(table.rowCount, (row) => {
    if (keys.some(({ texts, seen, isPrimary }) => (texts[row] === undefined ? isPrimary : seen.has(texts[row]))))
      return false;
    for (const { texts, seen } of keys) seen.add(texts[row]);
    return true;
  });
}
