/** One table with an entity, as a tree of two: its people with the cells that they keep, and their rows with the rest. */

import { indices, rowsWhere } from "../../base/arrays.js";
import type { Run } from "../../base/run.js";
import type { Declaration } from "../../schema/schema.js";
import { Dictionary, takeCells } from "../../table/column.js";
import { Table, takeRows } from "../../table/table.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Meter } from "../accountant.js";
import { canonicalCells } from "../domains/canonical.js";
import type { DrawnPrivateTable } from "./draw.js";
import { keyTexts } from "./keys.js";
import { type PrivateTable, positionsOf, warnOfOwnerless } from "./tree.js";

export interface EntityTable {
  readonly table: Table;
  readonly entity: readonly number[];
  readonly personOf: Int32Array;
  /** Each person's first row. */
  readonly firsts: Uint32Array;
}

/** The rows of a table that name a person, by the declared columns of its entity. */
export function groupByPerson(real: Table, names: readonly string[], run: Run): EntityTable {
  const entity = positionsOf(real, names, "the entity");
  const keys = keyTexts(real, entity);
  const rows = rowsWhere(real.rowCount, (row) => keys[row] !== undefined);
  warnOfOwnerless(real.rowCount - rows.length, "no entity", run);
  const people = new Dictionary();
  const personOf = Int32Array.from(rows, (row) => people.codeOf(keys[row] as string));
  const firsts = new Uint32Array(people.cells.length);
  for (let row = personOf.length - 1; row >= 0; row--) firsts[personOf[row]] = row;
  return { table: takeRows(real, rows), entity, personOf, firsts };
}

/** Whether a column keeps its cell within a person, by a noisy vote of the people who have several rows. */
function voteConstant({ table, personOf, firsts }: EntityTable, position: number, meter: Meter, rho: number): boolean {
  const { codes } = canonicalCells(table.columns[position]);
  // A person has one row (0), or several that agree (1) or differ (2).
  const votes = new Uint8Array(firsts.length);
  for (const [row, person] of personOf.entries())
    if (row !== firsts[person]) votes[person] = Math.max(votes[person], codes[row] === codes[firsts[person]] ? 1 : 2);
  const exact = [1, 2].map((vote) => votes.filter((own) => own === vote).length);
  const { counts, deviation } = meter.count("constant columns", exact, rho);
  const [agree, differ] = counts;
  return agree > 3 * deviation && differ < Math.min(agree / 3, 2.5 * deviation + agree / 100);
}

/**
 * Splits a table, for `rho` on a meter of people. `join` puts the drawn halves together again, with the real table's
 * order of columns.
 */
export function treeOfEntity(name: string, people: EntityTable, declaration: Declaration, meter: Meter, rho: number) {
  const { table, entity, personOf, firsts } = people;
  const { history, primaryKey, unique = [], columns: declared } = declaration;
  const order = history ? history.order : undefined;
  const varying = [...(primaryKey ?? []), ...unique.flat(), order];
  const open = [...table.columns.keys()].filter(
    (at) => !entity.includes(at) && !varying.includes(table.columnNames[at]),
  );
  const constants = open.filter((position) => voteConstant(people, position, meter, rho / open.length));
  const above = [...entity, ...constants];
  const below = [...entity, ...[...table.columns.keys()].filter((position) => !above.includes(position))];
  const half = (positions: readonly number[]): Table => new Table(positions.map((at) => table.columns[at]));
  const key = [...entity.keys()];
  const rows: PrivateTable = {
    name,
    table: half(below),
    declaration: { primaryKey, unique, columns: declared },
    personOf,
    owner: {
      columns: key,
      parentColumns: key,
      parentOf: personOf,
      isSingle: false,
      isRequired: true,
      history: { order },
    },
    publicKeys: [],
    children: [],
  };
  const root: PrivateTable = {
    name,
    table: takeRows(half(above), firsts),
    declaration: { primaryKey: entity.map((position) => table.columnNames[position]), columns: declared },
    personOf: Int32Array.from(indices(firsts.length)),
    publicKeys: [],
    children: [rows],
  };
  const join = ([parent, child]: readonly DrawnPrivateTable[]): TypedColumn[] =>
    table.columns.map((_, position) => {
      const own = parent.columns[above.indexOf(position)];
      return own ? { ...own, ...takeCells(own, child.parentOf) } : child.columns[below.indexOf(position)];
    });
  return { root, join };
}
