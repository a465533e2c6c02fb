/** A table's history: as its schema declares it, or else as inferred. */

import { invalidSchema } from "../base/error.js";
import { interruptible } from "../base/interrupt.js";
import { quote } from "../base/text.js";
import { findHistory } from "../table/histories/infer.js";
import { chooseOrder, timelinesOf } from "../table/histories/order.js";
import { groupByEntity, type History } from "../table/histories/rows.js";
import { isQuantity } from "../table/quantity.js";
import { findColumn } from "../table/table.js";
import { isFaked, presentCells, type TypedTable } from "../table/typed.js";
import type { Declaration } from "./schema.js";

/** The columns that a declaration names as entity and order. Refuses an order that is no number, date or time. */
export function declaredHistory(table: TypedTable, { history }: Declaration, owner = ""): Partial<History> {
  if (!history) return {};
  const locate = (name: string, role: string): number =>
    findColumn(table.columnNames, name, `the history's ${role}${owner}`, "invalid_schema");
  const entity = history.entity?.map((name) => locate(name, "entity"));
  if (history.order === undefined) return { entity };
  const order = locate(history.order, "order");
  const column = table.columns[order];
  const refuse = (fault: string, remedy: string): Error =>
    invalidSchema(`column ${quote(column.name)}${owner} cannot order a history, since ${fault}; ${remedy}`);
  if (entity?.includes(order)) throw refuse("it is part of the entity", "name another as the order");
  const [example] = presentCells(column);
  if (example === undefined) throw refuse("it is null in every row", "name another as the order");
  if (isQuantity(column.schema.type)) return { entity, order };
  throw refuse(
    `it is of type ${column.schema.type}${isFaked(column.schema) ? "" : `, with values such as ${quote(example)}`}`,
    'name a column of numbers, dates or times, or declare its "type" and "format" in a schema',
  );
}

/** The history of a table on its own, if it has one. `share` is its share of the rows, if it is a sample of a larger one. */
export function historyOf(table: TypedTable, declaration: Declaration = {}, share?: number): History | undefined {
  if (declaration.history === false) return undefined;
  const { entity, order } = declaredHistory(table, declaration);
  if (entity) {
    const timeline = order === undefined && chooseOrder(groupByEntity(table, entity), timelinesOf(table, entity));
    return { entity, order: timeline ? table.columns.indexOf(timeline.column) : order };
  }
  // A column that is declared to be modelled keeps its values, which an entity's id would not.
  const skipped = [...table.columns.keys()].filter((position) => {
    const declared = declaration.columns?.get(table.columns[position].name);
    return declared?.type !== undefined && !isFaked(declared);
  });
  const found = interruptible(() => findHistory(table, { order, skipped, share }));
  if (found || !declaration.history) return found;
  throw invalidSchema("no column is found whose values name the entity of a history; name it with --entity");
}
