/** Which table of a database lists its people, and whose the rows of the other tables are. */

import { sum } from "../base/arrays.js";
import { holdsPeople, peopleOf, personColumn } from "../pii/people.js";
import { isPersonalFake } from "../table/column-schema.js";
import { groupByEntity, type History, isConstantWithin } from "../table/histories/rows.js";
import { subjectOfTable } from "../table/inference/id-names.js";
import type { TypedTable } from "../table/typed.js";
import { generationOrder, isLate } from "./order.js";
import type { Link, Relation } from "./relation.js";

/** An attack on fewer people than this cannot show that a risk is low. */
export const FEWEST_PEOPLE = 50;

/** A table of fewer people, such as the staff, is not what a database is about. */
const SOME_PEOPLE = 25;

export interface PersonTable {
  /** The table with one row for each person. */
  readonly table: Relation;
  /** That table and its descendants, each with the foreign keys that lead from its rows to their person. */
  readonly paths: ReadonlyMap<Relation, readonly Link[]>;
}

/** The foreign keys that close no cycle. First come those that most surely name a row's owner. */
export function owningLinks(relation: Relation, order: readonly Relation[]): Link[] {
  const rank = (link: Link): number => 2 * Number(link === relation.history?.link) + Number(!link.isOptional);
  return relation.toParents.filter((link) => !isLate(link, order)).sort((a, b) => rank(b) - rank(a));
}

/** A table and its descendants, each with its path of foreign keys to that table. `order` has parents first. */
export function pathsTo(table: Relation, order: readonly Relation[]): Map<Relation, Link[]> {
  const paths = new Map<Relation, Link[]>([[table, []]]);
  for (const relation of order.slice(order.indexOf(table) + 1)) {
    const link = owningLinks(relation, order).find(({ parent }) => paths.has(parent));
    if (link) paths.set(relation, [link, ...(paths.get(link.parent) as Link[])]);
  }
  return paths;
}

/**
 * Prefers a table of people by its name or its data, then one of enough rows, then the one with most descendants.
 * Undefined if every table is `copied` or empty.
 */
export function findPersonTable(relations: readonly Relation[], copied: readonly Relation[]): PersonTable | undefined {
  const order = generationOrder(relations);
  const candidates = order
    .filter((table) => !copied.includes(table) && table.real.rowCount > 0)
    .map((table) => {
      const paths = pathsTo(table, order);
      const isPeople = holdsPeople(table.name, table.real);
      const isNamed = subjectOfTable(table.name) === "person";
      const isPersonal = table.real.columns.some(({ schema }) => isPersonalFake(schema.fake));
      const { rowCount } = table.real;
      const rank =
        isPeople && rowCount >= SOME_PEOPLE
          ? 2 + Number(isNamed) + Number(isPersonal)
          : Number(rowCount >= FEWEST_PEOPLE);
      // Of customers and the employees who serve them, the more numerous are the people.
      const counted = isNamed && isPersonal ? [table] : [...paths.keys()];
      return { table, paths, rank, size: sum(counted.map(({ real }) => real.rowCount)) };
    });
  return candidates.sort((a, b) => b.rank - a.rank || b.size - a.size)[0];
}

/**
 * The columns that name each row's person in a table on its own, or none if each row is one. It is the entity of the
 * `history`, unless that was inferred and belongs to someone, as an order does to its customer.
 */
export function personColumns(table: TypedTable, history?: History): readonly number[] {
  const [people, column] = [peopleOf(table), personColumn(table)];
  if (!people || column === undefined) return history?.entity ?? [];
  if (!history) return [column];
  const isOwner = !people.isUnclear && isConstantWithin(groupByEntity(table, history.entity), table.columns[column]);
  return history.evidence && isOwner ? [column] : history.entity;
}
