/** Joins a postal code, a town, a region and a country into one category, so that only real combinations are generated. */

import { countCodes, pushTo } from "../../base/arrays.js";
import { placeNaming } from "../../table/inference/place-names.js";
import { isPlaceholder, nullTest } from "../../table/spelling.js";
import type { TypedColumn } from "../../table/typed.js";

const MOST_COMBINATIONS = 50_000;
/** With fewer expected disagreements than this, the rows cannot tell whether one column lies within another. */
const LEAST_EVIDENCE = 5;
/** A column that was found to depend on a place stays with it if it adds at most this share of combinations. */
const ROOM = 0.1;

function countCombinations(columns: readonly TypedColumn[]): number {
  return new Set(Array.from(columns[0].codes, (_, row) => String(columns.map(({ codes }) => codes[row])))).size;
}

/** Whether rows that agree in `fine` disagree in `coarse` at most half as often as by chance. An order's `state` does not. */
function liesWithin(fine: TypedColumn, coarse: TypedColumn): boolean {
  const isNull = nullTest(fine.schema);
  const says = fine.cells.map((cell) => !isNull(cell) && !isPlaceholder(cell));
  const counts = countCodes(coarse.codes, coarse.cells.length);
  const last = new Int32Array(fine.cells.length).fill(-1);
  let [byChance, disagreements] = [0, 0];
  for (const [row, code] of fine.codes.entries()) {
    if (last[code] >= 0 && says[code]) {
      byChance += 1 - counts[last[code]] / fine.codes.length;
      disagreements += Number(last[code] !== coarse.codes[row]);
    }
    last[code] = coarse.codes[row];
  }
  return byChance < LEAST_EVIDENCE || disagreements <= byChance / 2;
}

/** The sets of two or more categories that are named as levels of the same place, the finest first. */
function findHierarchies(columns: readonly TypedColumn[]): number[][] {
  const byQualifier = new Map<string, number[]>();
  for (const [position, { name, schema }] of columns.entries()) {
    const naming = schema.type === "category" ? placeNaming(name) : undefined;
    if (naming && naming.role !== "latitude" && naming.role !== "longitude")
      pushTo(byQualifier, naming.qualifier, position);
  }
  return [...byQualifier.values()].flatMap((positions) => {
    const variety = new Map(positions.map((position) => [position, new Set(columns[position].codes).size]));
    const varying = positions.filter((position) => variety.get(position) !== 1);
    const ordered = varying.sort((a, b) => Number(variety.get(b)) - Number(variety.get(a)));
    const chains = ordered.map((head, i) => {
      const chain = [head];
      for (const next of ordered.slice(i + 1))
        if (chain.some((at) => liesWithin(columns[at], columns[next]))) chain.push(next);
      return chain;
    });
    const [longest = []] = chains.sort((a, b) => b.length - a.length);
    return longest.length > 1 && countCombinations(longest.map((at) => columns[at])) <= MOST_COMBINATIONS
      ? [longest]
      : [];
  });
}

/** Changes the functional dependencies that were found in the rows, so that each hierarchy lies within one of them. */
export function joinHierarchies(columns: readonly TypedColumn[], dependentsOf: Map<number, number[]>): void {
  const count = (positions: readonly number[]): number => countCombinations(positions.map((at) => columns[at]));
  for (const hierarchy of findHierarchies(columns)) {
    let joined = hierarchy;
    for (const [head, dependents] of [...dependentsOf]) {
      const found = [head, ...dependents];
      if (!found.some((position) => hierarchy.includes(position))) continue;
      dependentsOf.delete(head);
      const [own, other] = [count(joined), count(found)];
      const both = [...new Set(other >= own ? [...found, ...joined] : [...joined, ...found])];
      const [first, ...rest] = found.filter((position) => !hierarchy.includes(position));
      if (count(both) <= Math.min(MOST_COMBINATIONS, (1 + ROOM) * Math.max(own, other))) joined = both;
      else if (first === head && rest.length > 0) dependentsOf.set(head, rest);
    }
    dependentsOf.set(joined[0], joined.slice(1));
  }
}
