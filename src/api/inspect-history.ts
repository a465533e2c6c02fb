/** What `inspect` says about the histories of a table. */

import type { Relation } from "../relational/relation.js";
import type { Declaration } from "../schema/schema.js";
import { groupByEntity, type History, isConstantWithin } from "../table/histories/rows.js";
import type { TypedTable } from "../table/typed.js";

export interface HistoryInspection {
  /** The columns whose values name an entity. */
  entity: string[];
  /** The column that orders an entity's rows. Absent for groups in no order. */
  order?: string;
  /** How many entities have rows. */
  entities: number;
  /** For a table on its own: the other columns that are constant for each entity. */
  constant?: string[];
  /** For data: what suggests it, if it is inferred. */
  evidence?: string[];
}

function named(names: readonly string[], { entity, order, evidence }: History) {
  return {
    entity: entity.map((position) => names[position]),
    ...(order !== undefined && { order: names[order] }),
    ...(evidence && { evidence: [...evidence] }),
  };
}

/** False if the schema or an option switches histories off. */
export function inspectHistory(table: TypedTable, history: History | undefined, declaration: Declaration) {
  if (!history) return declaration.history === false ? false : undefined;
  const entities = groupByEntity(table, history.entity);
  const isCell = (position: number): boolean => !history.entity.includes(position) && position !== history.order;
  const constant = table.columns.filter((column, position) => isCell(position) && isConstantWithin(entities, column));
  return { ...named(table.columnNames, history), entities: entities.size, constant: constant.map(({ name }) => name) };
}

export function inspectChildHistory({ history, real }: Relation, declaration: Declaration) {
  if (!history) return declaration.history === false ? false : undefined;
  const entities = history.link.childCounts().filter((count) => count > 0).length;
  return { ...named(real.columnNames, { ...history, entity: history.link.columns }), entities };
}
