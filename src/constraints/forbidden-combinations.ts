/**
 * Forbidden combinations (structural zeros) are pairs that no real row has, although chance would have given some:
 * of two columns' levels, or of a level and a kind of parent, such as a tariff that one country does not offer.
 */
import { z } from "zod";
import { getOrInsert, pushTo, sum } from "../base/arrays.js";
import { positionShape } from "../base/validate.js";
import { type Encoded, MOST_LEVELS } from "../codec/codec.js";
import type { KnownCells } from "../diffusion/known.js";
import type { Layout } from "../diffusion/layout.js";
import { crossCounts, type Grouping, marginsOf } from "./grouping.js";

/** Pairs of levels, by their places among all levels of a row, the lower first. */
export const forbiddenPairsShape = z.array(z.tuple([positionShape, positionShape]));

/** For one part and one grouping, each group that lacks some levels, with a "0" at those and a "1" at the others. */
export const forbiddenLevelsShape = z.strictObject({
  part: positionShape,
  grouping: positionShape,
  possible: z.array(z.tuple([positionShape, z.string().regex(/^[01]*1[01]*$/)])),
});
type ForbiddenLevels = z.infer<typeof forbiddenLevelsShape>;

/** A pair of levels is forbidden if chance would have put it in this many rows. */
const EXPECTED_ROWS = 3;
const MOST_PAIRS = 2000;
/** The cells that the search for pairs may visit. Beyond that, the last columns of a wide table are left out. */
const MOST_VISITS = 1e8;

/** The empty cells of a contingency table that would hold at least `least` rows if its sides were independent. */
function findZeros(a: Grouping, b: Grouping, least: number): { line: number; column: number; expected: number }[] {
  const counts = crossCounts(a, b);
  const [lines, columns] = marginsOf(counts, b.size);
  const total = sum(lines);
  const zeros = [];
  for (let cell = counts.indexOf(0); cell >= 0; cell = counts.indexOf(0, cell + 1)) {
    const [line, column] = [Math.floor(cell / b.size), cell % b.size];
    const expected = (lines[line] * columns[column]) / total;
    if (expected >= least) zeros.push({ line, column, expected });
  }
  return zeros;
}

/** Groups rows by their level in a part, if that is a code. */
function byLevel({ slots }: Layout, parts: readonly Encoded[], part: number) {
  const [slot, encoded] = [slots[part], parts[part]];
  if (slot?.kind !== "code" || encoded.kind !== "code") return undefined;
  return { groupOf: encoded.codes, size: slot.prior.length, firstLevel: slot.firstLevel };
}

/** The forbidden pairs among a table's own columns, the most surprising first. */
export function findForbiddenPairs(layout: Layout, parts: readonly Encoded[], rowCount: number): [number, number][] {
  const codes = layout.units.flatMap(([part]) => byLevel(layout, parts, part) ?? []);
  const searched = codes.slice(0, Math.sqrt((2 * MOST_VISITS) / Math.max(rowCount, 1000)));
  return searched
    .flatMap((a, i) =>
      searched.slice(i + 1).flatMap((b) => findZeros(a, b, EXPECTED_ROWS).map((zero) => ({ a, b, zero }))),
    )
    .sort((x, y) => y.zero.expected - x.zero.expected)
    .slice(0, MOST_PAIRS)
    .map(({ a, b, zero }) => [a.firstLevel + zero.line, b.firstLevel + zero.column]);
}

/** The levels that are forbidden in some groups. `parts` are those of the real rows, which come first in `groupings`. */
export function findForbiddenLevels(
  layout: Layout,
  parts: readonly Encoded[],
  groupings: readonly Grouping[],
  leastExpected: number,
): ForbiddenLevels[] {
  return parts.flatMap((_, part) => {
    const levels = byLevel(layout, parts, part);
    return groupings.flatMap((by, grouping): ForbiddenLevels[] => {
      if (!levels || by.size > MOST_LEVELS) return [];
      const flags = new Map<number, Uint8Array>();
      for (const { line, column } of findZeros(by, levels, leastExpected))
        getOrInsert(flags, line, () => new Uint8Array(levels.size).fill(1))[column] = 0;
      return flags.size > 0 ? [{ part, grouping, possible: [...flags].map(([at, own]) => [at, own.join("")]) }] : [];
    });
  });
}

/** Masks each case's forbidden levels, which guidance alone would only make rare. `groupings` cover the cases. */
export function maskForbidden(forbidden: readonly ForbiddenLevels[], groupings: readonly Grouping[]) {
  const masks = new Map<number, { groupOf: Int32Array; levels: Map<number, Uint8Array> }[]>();
  for (const { part, grouping, possible } of forbidden) {
    const levels = new Map(possible.map(([group, flags]) => [group, Uint8Array.from(flags, Number)]));
    pushTo(masks, part, { groupOf: groupings[grouping].groupOf, levels });
  }
  return (which: number, known: KnownCells, row: number): void => {
    for (const [part, own] of masks) {
      let allowed: Uint8Array | undefined;
      for (const { groupOf, levels } of own) {
        const both = levels.get(groupOf[which])?.map((flag, level) => flag & (allowed?.[level] ?? 1));
        // Parents that no real row has together may leave no level, and then the earlier groupings win.
        if (both?.includes(1)) allowed = both;
      }
      if (allowed) known.restrict(row, part, allowed);
    }
  };
}

/** Counts the forbidden levels that row `row` of `parts` would have as the case `which` of `groupings`. */
export function countForbidden(
  forbidden: readonly ForbiddenLevels[],
  groupings: readonly Grouping[],
  parts: readonly Encoded[],
): (which: number, row: number) => number {
  const tests = forbidden.flatMap(({ part, grouping, possible }) => {
    const [encoded, { groupOf, size }] = [parts[part], groupings[grouping]];
    const flags = new Array<string>(size).fill("");
    for (const [group, own] of possible) flags[group] = own;
    return encoded.kind === "code" ? [{ codes: encoded.codes, groupOf, flags }] : [];
  });
  return (which, row) => {
    let count = 0;
    for (const { codes, groupOf, flags } of tests) if (flags[groupOf[which]]?.[codes[row]] === "0") count++;
    return count;
  };
}
