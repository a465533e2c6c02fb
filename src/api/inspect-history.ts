/** What `inspect` says about the histories of a table. */

import type { HistoryFact } from "../constraints/history/facts.js";
import { type HistorySearch, RealHistories, searchHistoryFacts } from "../constraints/history/find.js";
import { historiesUnder, sortByColumns } from "../constraints/history/order.js";
import type { HistoryModel } from "../relational/entities/split.js";
import type { Relation } from "../relational/relation.js";
import type { Declaration } from "../schema/schema.js";
import { constantColumns, groupByEntity, type History, type Sequences, sequenceRows } from "../table/histories/rows.js";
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
  /** What holds from row to row in all real histories. One that a schema switches off is not `kept`. */
  facts?: { text: string; rows: number; byChance: number; kept: boolean }[];
}

function listFacts({ kept, ignored }: { kept: readonly HistoryFact[]; ignored: readonly HistoryFact[] }) {
  const facts = [...kept, ...ignored].map(({ text, rows, byChance }, i) => ({
    text,
    rows,
    byChance,
    kept: i < kept.length,
  }));
  return facts.length > 0 ? { facts } : {};
}

function findFacts(table: TypedTable, sequences: Sequences, search: HistorySearch) {
  return search.order === undefined
    ? {}
    : listFacts(searchHistoryFacts(new RealHistories(table, sequences, search.skipped), search));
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
  const constants = constantColumns(table, history);
  const search = {
    order: history.order,
    skipped: [...history.entity, ...constants],
    ignoreFacts: declaration.ignoreFacts,
  };
  return {
    ...named(columnNames, history),
    entities: groupByEntity(table, history.entity).size,
    constant: constants.map((position) => columnNames[position]),
    ...findFacts(table, sequenceRows(table, history), search),
  };
}

/** What a model keeps of them. The entities are those that it learned from. */
export function describeHistories({ split, tables: [parent, child] }: HistoryModel): HistoryInspection {
  const names = child.spec.columns.map(({ name }) => name);
  const constant = split.constants.filter((position) => !split.entity.includes(position)).map((at) => names[at]);
  return {
    ...named(names, split),
    entities: parent.spec.rowCount,
    constant,
    ...listFacts({ kept: child.spec.history?.facts ?? [], ignored: [] }),
  };
}

export function inspectChildHistory({ history, real, toParents }: Relation, declaration: Declaration) {
  if (!history) return declaration.history === false ? false : undefined;
  const { order, link } = history;
  const sequences = historiesUnder(
    link.parentOf,
    sortByColumns(real.rowCount, order === undefined ? [] : [real.columns[order]]),
  );
  const search = { order, skipped: toParents.flatMap(({ columns }) => columns), ignoreFacts: declaration.ignoreFacts };
  const entities = history.link.childCounts().filter((count) => count > 0).length;
  return {
    ...named(real.columnNames, { ...history, entity: history.link.columns }),
    entities,
    ...findFacts(real, sequences, search),
  };
}
