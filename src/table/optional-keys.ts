/**
 * The columns that come from a key which some rows lack, in JSON or in objects. Such a name is part of those rows, and not of
 * the file's layout. The mark is kept beside a column's cells, so that it reaches no model and no fingerprint.
 */
import type { Cell, Column } from "./column.js";

const marked = new WeakSet<readonly Cell[]>();

export function markOptionalKey(column: Column, isOptional: boolean): Column {
  if (isOptional) marked.add(column.cells);
  return column;
}

export const isOptionalKey = ({ cells }: Column): boolean => marked.has(cells);
