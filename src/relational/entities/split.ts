/**
 * One table of histories as a database of two. The parent has a row for each entity, with the cells that are constant
 * for it. The child is the whole table, so that its rules keep their meaning. Both get a key as their last column.
 */

import { z } from "zod";
import { indices } from "../../base/arrays.js";
import { RelddpmError } from "../../base/error.js";
import { positionShape } from "../../base/validate.js";
import type { Fact } from "../../constraints/constraint.js";
import { callsPrevious } from "../../constraints/history/previous.js";
import type { UniqueSpec } from "../../constraints/kinds/unique.js";
import { bind, type Heading } from "../../expression/bind.js";
import { parseExpression } from "../../expression/expression.js";
import { buildCells, takeCells } from "../../table/column.js";
import { directionsOf } from "../../table/histories/order.js";
import { constantColumns, gatherRows, groupByEntity, type History, timesOf } from "../../table/histories/rows.js";
import { Table, takeRows } from "../../table/table.js";
import type { TypedColumn, TypedTable } from "../../table/typed.js";
import { Link, Relation } from "../relation.js";
import type { DatabaseModel } from "../synthesis/spec.js";

/** How a table was split, and how it lists its rows. Columns go by their position in that table. */
export const splitShape = z.strictObject({
  entity: z.array(positionShape).min(1),
  order: positionShape.optional(),
  /** The columns of the parent, among which are those of `entity`. */
  constants: z.array(positionShape).min(1),
  /** Whether all rows are listed by their time. Otherwise an entity's rows stand together. */
  byTime: z.boolean(),
  newestFirst: z.boolean(),
});
export type TableSplit = z.infer<typeof splitShape>;

/** Its tables are the entities and their rows. */
export interface HistoryModel extends DatabaseModel {
  readonly split: TableSplit;
}

/** A table is listed by time if at most this share of its changes of time go against the others. */
const MOST_REVERSALS = 0.02;

export function listingOf(table: TypedTable, { entity, order }: History): Pick<TableSplit, "byTime" | "newestFirst"> {
  if (order === undefined) return { byTime: false, newestFirst: false };
  const [entities, times] = [groupByEntity(table, entity), timesOf(table.columns[order])];
  const { groupOf } = entities;
  const runs = groupOf.reduce((count, each, row) => count + Number(each !== groupOf[row - 1]), 0);
  const all = directionsOf({ groupOf: new Int32Array(table.rowCount), size: 1 }, times);
  const isSorted = Math.min(all.rising, all.falling) <= MOST_REVERSALS * (all.rising + all.falling);
  const { rising, falling } = directionsOf(entities, times);
  return { byTime: isSorted && runs > entities.size, newestFirst: rising <= MOST_REVERSALS * falling && falling > 0 };
}

function unusedName(wanted: string, taken: readonly string[]): string {
  return taken.some((name) => name.toLowerCase() === wanted.toLowerCase()) ? unusedName(`${wanted}#`, taken) : wanted;
}

/** The parent's and the child's rows. `constants` are taken from each entity's first row. */
export function splitRows(table: TypedTable, { entity, constants }: TableSplit): [TypedTable, TypedTable] {
  const entities = groupByEntity(table, entity);
  const { rows, starts } = gatherRows(entities);
  const firsts = starts.subarray(0, entities.size).map((start) => rows[start]);
  const key: TypedColumn = {
    name: unusedName("#entity", table.columnNames),
    storage: "value",
    schema: { type: "id", nulls: [] },
    ...buildCells(table.rowCount, (row) => entities.groupOf[row]),
  };
  const own = [...constants.map((position) => table.columns[position]), key];
  const parents = own.map((column) => ({ ...column, ...takeCells(column, firsts) }));
  return [
    new Table(parents, table.dialect) as TypedTable,
    new Table([...table.columns, key], table.dialect) as TypedTable,
  ];
}

/** Rows with equal times are taken in the table's order, so one that lists the newest first is turned over. */
export function oldestFirst(table: TypedTable, { newestFirst }: Pick<TableSplit, "newestFirst">): TypedTable {
  return newestFirst ? (takeRows(table, indices(table.rowCount).reverse()) as TypedTable) : table;
}

/** The parent is named after the entity's columns. `unique` are the table's unique keys. */
export function splitTable(
  name: string,
  table: TypedTable,
  history: History,
  unique: readonly UniqueSpec[],
): { split: TableSplit; relations: [Relation, Relation] } {
  const { order } = history;
  const entity = [...history.entity];
  const constants = [...entity, ...constantColumns(table, history)].sort((a, b) => a - b);
  const split = { entity, order, constants, ...listingOf(table, history) };
  const [entities, rows] = splitRows(oldestFirst(table, split), split);
  const [primaryKey, foreignKey] = [[constants.length], [table.columns.length]];
  const byKey = ({ columns, ...rest }: UniqueSpec): UniqueSpec => {
    const others = columns.filter((position) => !entity.includes(position));
    const isPerEntity = others.length > 0 && others.length + entity.length === columns.length;
    return { ...rest, columns: isPerEntity ? [...foreignKey, ...others] : columns };
  };
  const parentName = unusedName(entity.map((position) => table.columnNames[position]).join(","), [name]);
  const parent = new Relation(parentName, entities, primaryKey, [{ columns: primaryKey }]);
  const child = new Relation(name, rows, [], unique.map(byKey));
  const link = new Link(child, foreignKey, parent, undefined);
  child.toParents.push(link);
  parent.fromChildren.push(link);
  child.history = { link, order };
  return { split, relations: [parent, child] };
}

/** Those of some rules or conditions that name only these columns, and no row before. */
export async function concerning(columns: readonly Heading[], texts: readonly string[]): Promise<string[]> {
  const fitting: string[] = [];
  for (const sql of texts) {
    try {
      bind(await parseExpression(sql, "the rule"), columns);
      fitting.push(sql);
    } catch (error) {
      // Whatever else is wrong with it is reported when it is read against the whole table.
      if (!(error instanceof RelddpmError)) throw error;
    }
  }
  return fitting;
}

/** The rules that do not compare a row with the one before it. */
export async function withinRows(rules: readonly string[] = []): Promise<string[]> {
  const looksBack = await Promise.all(rules.map(callsPrevious));
  return rules.filter((_, i) => !looksBack[i]);
}

/** What holds from row to row, and between an entity and its rows, beside its constant cells. */
export function factsOf({ facts, split, tables: [, { spec }] }: HistoryModel): Fact[] {
  const constants = split.constants.map((position) => spec.columns[position].name);
  return facts.filter(({ table, column }) => table !== spec.name || !constants.includes(column));
}

/** Whether a model's two tables are what `splitTable` makes of a table with this name and these columns. */
export function fitsSplit(
  { split, tables }: HistoryModel,
  { name: own, columns }: { name: string; columns: readonly Heading[] },
): boolean {
  const { entity, order, constants, byTime } = split;
  const [parent, child] = tables.map(({ spec }) => spec);
  return (
    tables.length === 2 &&
    tables.every(({ model }) => model !== undefined) &&
    child.name === own &&
    parent.shown === constants.length + 1 &&
    child.shown === columns.length + 1 &&
    String([parent.links.length, child.links.length]) === "0,1" &&
    String([parent.primaryKey, child.links[0].columns]) === String([constants.length, columns.length]) &&
    child.links[0].parent === 0 &&
    child.links[0].nulls === 0 &&
    columns.every(({ name }, position) => child.columns[position].name === name) &&
    constants.every((position, i) => columns[position]?.name === parent.columns[i].name) &&
    entity.every((position) => constants.includes(position)) &&
    (order === undefined ? !byTime : order < columns.length)
  );
}
