/** Which table of a database lists its people, and whose the rows of the other tables are. */

import { sum } from "../base/arrays.js";
import type { Fake } from "../table/column-schema.js";
import { anyWord, wordsOf } from "../table/inference/column-name.js";
import { generationOrder, isLate } from "./order.js";
import type { Link, Relation } from "./relation.js";

/** An attack on fewer people than this cannot show that a risk is low. */
export const FEWEST_PEOPLE = 50;

const PEOPLE_NAME = new RegExp(
  `${
    anyWord(
      "people persons? users? customers? clients? patients? members? subjects? participants? students? employees? " +
        "players? drivers? households? visitors? donors? subscribers? respondents? guests? applicants?",
    ).source
  }$`,
  "iu",
);
const OF_A_PERSON: readonly (Fake | undefined)[] = [
  "name",
  "firstName",
  "lastName",
  "email",
  "nationalId",
  "birthDate",
];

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
 * Prefers a table of enough rows, then one with personal data or named for people, then the one with most descendants.
 * Undefined if every table is `copied` or empty.
 */
export function findPersonTable(relations: readonly Relation[], copied: readonly Relation[]): PersonTable | undefined {
  const order = generationOrder(relations);
  const candidates = order
    .filter((table) => !copied.includes(table) && table.real.rowCount > 0)
    .map((table) => {
      const { columns, rowCount } = table.real;
      const paths = pathsTo(table, order);
      const isNamed = PEOPLE_NAME.test(wordsOf(table.name));
      const isPersonal = columns.some(({ schema }) => OF_A_PERSON.includes(schema.fake));
      const rank = 3 * Number(rowCount >= FEWEST_PEOPLE) + Number(isNamed) + Number(isPersonal);
      // Of customers and the employees who serve them, the more numerous are the people.
      const size = isNamed && isPersonal ? rowCount : sum([...paths.keys()].map(({ real }) => real.rowCount));
      return { table, paths, rank, size };
    });
  return candidates.sort((a, b) => b.rank - a.rank || b.size - a.size)[0];
}
