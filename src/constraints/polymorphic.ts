/**
 * A polymorphic key is an id beside a type column that says which table the id names. It is held as one optional
 * foreign key for each type. These alternatives share their columns, of which the type column is the last, and each
 * takes the rows of the other types for null.
 */
import { z } from "zod";
import { cellAt, tally } from "../table/column.js";
import { cellShape } from "../table/column-schema.js";
import { nullTest } from "../table/spelling.js";
import { presentCells, type TypedColumn } from "../table/typed.js";
import { type KeyIndex, lookUp, ORPHAN } from "./keys.js";

export const keyTypeShape = z.strictObject({
  /** The type column's cell in the rows that this alternative covers. */
  name: cellShape,
  /** On the first alternative, the types of the others. A row of no known type is an orphan of this one. */
  others: z.array(z.string()).optional(),
});
export type KeyType = z.infer<typeof keyTypeShape>;

interface Typed {
  readonly columns: readonly number[];
  readonly type?: KeyType;
}

/** Whether two keys of one table are the same key, or belong to the same polymorphic one. */
export function areAlternatives(a: Typed, b: Typed): boolean {
  return a === b || (a.type !== undefined && b.type !== undefined && String(a.columns) === String(b.columns));
}

/** Those of a key's columns that match the parent's primary key, which are all but a type column. */
export function idsOf<Item>({ columns, type }: { readonly columns: readonly Item[]; readonly type?: unknown }): Item[] {
  return columns.slice(0, type === undefined ? undefined : -1);
}

/** The cells of a key that match the parent's primary key. Rows of another type have nulls. */
export function idColumns(columns: readonly TypedColumn[], type?: KeyType): TypedColumn[] {
  if (!type) return [...columns];
  const types = columns[columns.length - 1];
  const isOwn = types.cells.map((cell) => String(cell) === String(type.name));
  return idsOf({ columns, type }).map((column) => {
    const blank = [...tally(column).keys()].find(nullTest(column.schema)) ?? null;
    const cells = column.cells.includes(blank) ? column.cells : [...column.cells, blank];
    const blankCode = cells.indexOf(blank);
    return { ...column, cells, codes: column.codes.map((code, row) => (isOwn[types.codes[row]] ? code : blankCode)) };
  });
}

/** The cells of a type column that none of a key's alternatives covers. Only the first alternative has any. */
export function unknownTypes(types: TypedColumn, { name, others }: KeyType) {
  const known = new Set([String(name), ...(others ?? [])]);
  return others ? presentCells(types).filter((cell) => !known.has(String(cell))) : [];
}

/** Each row's row in the indexed table by the columns of a foreign key, or `NO_KEY` or `ORPHAN`. */
export function findParents(index: KeyIndex, columns: readonly TypedColumn[], type?: KeyType): Int32Array {
  const parentOf = lookUp(index, idColumns(columns, type));
  if (!type) return parentOf;
  const [ids, types] = [columns[columns.length - 2], columns[columns.length - 1]];
  const [unknown, isNull] = [new Set(unknownTypes(types, type)), nullTest(ids.schema)];
  const isStray = (row: number): boolean => unknown.has(cellAt(types, row)) && !isNull(cellAt(ids, row));
  return unknown.size > 0 ? parentOf.map((parent, row) => (isStray(row) ? ORPHAN : parent)) : parentOf;
}
