/** Counts the people, and not the rows, that have a column's values. */

import { countCodes } from "../base/arrays.js";
import { type Cell, type Column, type ColumnPrivacy, replaceCells } from "./column.js";

type Holders = NonNullable<ColumnPrivacy["holders"]>;

/** Among fewer people hardly any number or word would be frequent, so their patterns are learned from rows. */
export const FEWEST_COUNTED = 20;

const counted = new WeakMap<Holders, Map<Cell, number>>();

/** The cells that have fewer people than rows, each with its people. */
function countPeople({ cells, codes, personOf, size }: Holders): Map<Cell, number> {
  const next = new Uint32Array(size + 1);
  for (const [person, rows] of countCodes(personOf, size).entries()) next[person + 1] = next[person] + rows;
  const byPerson = new Uint32Array(codes.length);
  for (let row = 0; row < codes.length; row++) byPerson[next[personOf[row]]++] = row;
  const [people, last] = [new Uint32Array(cells.length), new Int32Array(cells.length).fill(-1)];
  for (const row of byPerson) {
    if (last[codes[row]] !== personOf[row]) people[codes[row]]++;
    last[codes[row]] = personOf[row];
  }
  const fewer = new Map<Cell, number>();
  countCodes(codes, cells.length).forEach((rows, code) => {
    if (people[code] < rows) fewer.set(cells[code], people[code]);
  });
  return fewer;
}

/** Returns a function that gives the people who have a cell, given its rows. A withheld cell has none. */
export function peopleCounter({ privacy }: Pick<Column, "privacy">): (cell: Cell, rows: number) => number {
  const { holders, withheld } = privacy ?? {};
  const fewer = holders && (counted.get(holders) ?? countPeople(holders));
  if (holders && fewer) counted.set(holders, fewer);
  return (cell, rows) => (withheld?.has(cell) ? 0 : Math.min(rows, fewer?.get(cell) ?? rows));
}

/** A column of numbers or dates with the substitutes of `hideRare` in place of the cells that too few people have. */
export function capped<Own extends Column>(column: Own): Own {
  const substitutes = column.privacy?.substitutes;
  if (!substitutes) return column;
  return {
    ...column,
    ...replaceCells(column, (cell) => (substitutes.has(cell) ? (substitutes.get(cell) as Cell) : cell)),
  };
}
