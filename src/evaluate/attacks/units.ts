/** The unit of privacy: whose each row of a table is, in the real, the synthetic and the holdout data. */

import { quote, quoteAll } from "../../base/text.js";
import type { Grouping } from "../../constraints/grouping.js";
import type { Link, Relation } from "../../relational/relation.js";
import { groupByEntity, groupByKey } from "../../table/histories/rows.js";
import type { TypedTable } from "../../table/typed.js";
import { parentRowsIn } from "../relationships.js";
import type { Side } from "../sides.js";
import type { EvaluationSubject } from "../subject.js";

/** A row's person is the row that the `path` of foreign keys leads to, or the rows that agree with it in `entity`. */
export interface Unit {
  readonly path: readonly Link[];
  /** Positions in the table, if it has no path. */
  readonly entity: readonly number[];
}

export function describeUnit({ real }: Relation, { path, entity }: Unit): string {
  if (path.length > 0) return `the rows that belong to one row of ${quote(path[path.length - 1].parent.name)}`;
  return entity.length > 0 ? `the rows with the same ${quoteAll(entity.map((at) => real.columnNames[at]))}` : "one row";
}

/** The columns of a table that tell its people apart, if it has any. */
export function namingColumns({ real, primaryKey }: Relation, { path, entity }: Unit): readonly number[] {
  const named = real.columns.findIndex(({ schema }) => schema.type === "id" || schema.fake === "email");
  return [path[0]?.columns ?? [], entity, primaryKey, named < 0 ? [] : [named]].find(({ length }) => length > 0) ?? [];
}

/** Numbers people from 0. A row whose key is null, or names no parent, is a person of its own. */
export function peopleOn(
  side: Side,
  relation: Relation,
  { path, entity }: Unit,
  subjects: readonly EvaluationSubject[],
): Grouping {
  const tableOf = (each: Relation): TypedTable =>
    subjects.find((subject) => subject.relation === each)?.tables[side] as TypedTable;
  if (entity.length > 0) return groupByEntity(tableOf(relation), entity);
  let owners = new Int32Array(tableOf(relation).rowCount).map((_, row) => row);
  for (const link of path) {
    const parentOf = parentRowsIn(link, tableOf(link.child), tableOf(link.parent));
    owners = owners.map((row) => parentOf[row] ?? -1);
  }
  return groupByKey(owners, tableOf(path.at(-1)?.parent ?? relation).rowCount);
}
