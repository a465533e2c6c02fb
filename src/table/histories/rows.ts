/** Grouping the rows of a table by their entity, and putting each entity's rows in order. */

import { countCodes, indices } from "../../base/arrays.js";
import { Dictionary, mapCells } from "../column.js";
import { quantityReader } from "../quantity.js";
import { nullTest } from "../spelling.js";
import type { TypedColumn, TypedTable } from "../typed.js";

/** Which rows of a table belong together, by the positions of columns. */
export interface History {
  /** Rows that agree in these columns belong to one entity. */
  readonly entity: readonly number[];
  /** A number, date or time that orders an entity's rows. Without it they are a group in no order. */
  readonly order?: number;
  /** What suggests it, in words. Absent if its entity is declared. */
  readonly evidence?: readonly string[];
}

/** Each row's entity, which is below `size`, or negative for none. */
export interface Entities {
  readonly groupOf: Int32Array;
  readonly size: number;
}

/** The rows of entity `i`, in their order, are those of `rows` from `starts[i]` up to `starts[i + 1]`. */
export interface Sequences {
  readonly rows: Uint32Array;
  readonly starts: Uint32Array;
}

/** Numbers entities in the order of their first rows. A row with a null in its id is an entity of its own. */
export function groupByEntity(table: TypedTable, entity: readonly number[]): Entities {
  let keys = new Int32Array(table.rowCount);
  for (const position of entity) {
    const { cells, codes, schema } = table.columns[position];
    const [isNull, pairs] = [cells.map(nullTest(schema)), new Dictionary()];
    keys = keys.map((key, row) => (key < 0 || isNull[codes[row]] ? -1 : pairs.codeOf(key * cells.length + codes[row])));
  }
  return groupByKey(keys, table.rowCount);
}

/** Numbers keys, which are below `keyCount`, in the order of their first rows. A negative one is a group of its own. */
export function groupByKey(keys: Int32Array, keyCount: number): Entities {
  const numbers = new Int32Array(keyCount).fill(-1);
  let size = 0;
  const groupOf = keys.map((key) => {
    if (key < 0) return size++;
    if (numbers[key] < 0) numbers[key] = size++;
    return numbers[key];
  });
  return { groupOf, size };
}

/** Each row's number, date or time. A null is NaN. */
export function timesOf(column: TypedColumn): Float64Array {
  return mapCells(column, quantityReader(column.schema));
}

/** All rows by their time, with nulls last. Equal times keep the order that they have in `rows`. */
export function sortByTime(times: Float64Array, rows = indices(times.length)): Uint32Array {
  const keys = times.map((time) => (Number.isNaN(time) ? Number.MAX_VALUE : time));
  return rows.slice().sort((a, b) => keys[a] - keys[b]);
}

/** Gathers each entity's rows, which keep the order that they have in `ordered`. */
export function gatherRows({ groupOf, size }: Entities, ordered = indices(groupOf.length)): Sequences {
  const starts = new Uint32Array(size + 1);
  for (const [entity, count] of countCodes(groupOf, size).entries()) starts[entity + 1] = starts[entity] + count;
  const [rows, next] = [new Uint32Array(starts[size]), starts.slice()];
  for (const row of ordered) if (groupOf[row] >= 0) rows[next[groupOf[row]]++] = row;
  return { rows, starts };
}

/** A table's histories. Rows with equal times keep the table's order, and those without a time come last. */
export function sequenceRows(table: TypedTable, { entity, order }: History): Sequences {
  const ordered = order === undefined ? undefined : sortByTime(timesOf(table.columns[order]));
  return gatherRows(groupByEntity(table, entity), ordered);
}

/** Calls `visit` for each row that has one before it in its history. */
export function eachStep({ rows, starts }: Sequences, visit: (before: number, row: number) => void): void {
  for (let entity = 0; entity + 1 < starts.length; entity++)
    for (let i = starts[entity] + 1; i < starts[entity + 1]; i++) visit(rows[i - 1], rows[i]);
}

/** The columns beside the entity and the order that never change within a history, if any history has two rows. */
export function constantColumns(table: TypedTable, { entity, order }: History): number[] {
  const entities = groupByEntity(table, entity);
  const isCell = (position: number): boolean =>
    !entity.includes(position) && position !== order && table.columns[position].schema.type !== "ignore";
  const cells = entities.size < table.rowCount ? [...table.columns.keys()].filter(isCell) : [];
  return cells.filter((position) => isConstantWithin(entities, table.columns[position]));
}

/** Whether every entity has the same cell in all its rows. */
export function isConstantWithin({ groupOf, size }: Entities, { codes }: TypedColumn): boolean {
  const firsts = new Int32Array(size).fill(-1);
  return groupOf.every((entity, row) => {
    if (entity < 0) return true;
    if (firsts[entity] < 0) firsts[entity] = codes[row];
    return firsts[entity] === codes[row];
  });
}
