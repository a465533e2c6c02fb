/** Joins a postal code, a town, a region and a country into one category, so that only real combinations are generated. */

import { countCodes, pushTo, rowsWhere } from "../../base/arrays.js";
import { isCoordinate, placeNaming } from "../../table/inference/place-names.js";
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

/** How often rows that agree in `fine` disagree in `coarse`, as a share of chance. Undefined if the rows cannot tell. */
function disagreement(fine: TypedColumn, coarse: TypedColumn): number | undefined {
  const [says, tells] = [fine, coarse].map(({ cells, schema }) => {
    const isNull = nullTest(schema);
    return cells.map((cell) => !isNull(cell) && !isPlaceholder(cell));
  });
  const rows = rowsWhere(fine.codes.length, (row) => says[fine.codes[row]] && tells[coarse.codes[row]]);
  const counts = countCodes(
    rows.map((row) => coarse.codes[row]),
    coarse.cells.length,
  );
  const last = new Int32Array(fine.cells.length).fill(-1);
  let [byChance, disagreements] = [0, 0];
  for (const row of rows) {
    const code = fine.codes[row];
    if (last[code] >= 0) {
      byChance += 1 - counts[last[code]] / rows.length;
      disagreements += Number(last[code] !== coarse.codes[row]);
    }
    last[code] = coarse.codes[row];
  }
  return byChance < LEAST_EVIDENCE ? undefined : disagreements / byChance;
}

/** For columns that are named as levels of one place. An order's `state` lies within no town. */
const liesWithin = (fine: TypedColumn, coarse: TypedColumn): boolean => (disagreement(fine, coarse) ?? 0) <= 1 / 2;
/** For columns whose names leave it open, such as `store_city` and `state`. */
const surelyLiesWithin = (fine: TypedColumn, coarse: TypedColumn): boolean =>
  (disagreement(fine, coarse) ?? 1) <= 1 / 3;

/** The categories of each place: those that share a qualifier, and those that the rows show to be its other levels. */
function groupByPlace(columns: readonly TypedColumn[]): number[][] {
  const namings = columns.map(({ name, schema }) => (schema.type === "category" ? placeNaming(name) : undefined));
  const byQualifier = new Map<string, number[]>();
  for (const [position, naming] of namings.entries())
    if (naming && !isCoordinate(naming.role)) pushTo(byQualifier, naming.qualifier, position);
  const areNouns = (group: readonly number[]): boolean => group.some((at) => namings[at]?.isNoun);
  const complete = (group: readonly number[], other: readonly number[]): boolean => {
    const pairs = group.flatMap((a) => other.map((b) => [a, b]));
    const areNested = ([a, b]: number[]): boolean =>
      surelyLiesWithin(columns[a], columns[b]) || surelyLiesWithin(columns[b], columns[a]);
    return pairs.every(([a, b]) => namings[a]?.role !== namings[b]?.role) && pairs.some(areNested);
  };
  const places: number[][] = [];
  for (const group of byQualifier.values()) {
    const place = areNouns(group) && places.find((other) => areNouns(other) && complete(group, other));
    if (place) place.push(...group);
    else places.push(group);
  }
  return places;
}

/** The sets of two or more categories that are levels of the same place, the finest first. */
function findHierarchies(columns: readonly TypedColumn[]): number[][] {
  return groupByPlace(columns).flatMap((positions) => {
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
