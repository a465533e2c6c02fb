/** What `inspect` says about the histories of a table. */

import type { HistoryModel } from "../relational/entities/split.js";
import type { Relation } from "../relational/relation.js";
import type { Declaration } from "../schema/schema.js";
import { constantColumns, groupByEntity, type History } from "../table/histories/rows.js";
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
  const { columnNames } = table;
  const constant = constantColumns(table, history).map((position) => columnNames[position]);
  return { ...named(columnNames, history), entities: groupByEntity(table, history.entity).size, constant };
}

/** What a model keeps of them. The entities are those that it learned from. */
export function describeHistories({ split, tables: [parent, child] }: HistoryModel): HistoryInspection {
  const names = child.spec.columns.map(({ name }) => name);
  const constant = split.constants.filter((position) => !split.entity.includes(position)).map((at) => names[at]);
  return { ...named(names, split), entities: parent.spec.rowCount, constant };
}

export function inspectChildHistory({ history, real }: Relation, declaration: Declaration) {
  if (!history) return declaration.history === false ? false : undefined;
  const entities = history.link.childCounts().filter((count) => count > 0).length;
  return { ...named(real.columnNames, { ...history, entity: history.link.columns }), entities };
}
