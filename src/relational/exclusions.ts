/**
 * The levels that real rows never have under some kind of parent, such as a tariff that one country does not offer.
 * A gradient only makes those rare. Ruling them out keeps new rows from inventing combinations.
 */
import { countCodes } from "../base/arrays.js";
import { type Encoded, MOST_LEVELS } from "../codec/codec.js";
import type { Request } from "../model/generate.js";
import type { Grouping } from "./affinity.js";

/** So many rows would have a level by chance, for its absence to count. */
const TELLING_ROWS = 5;

/** For each group that lacks some level tellingly, 0 at those levels and 1 elsewhere. */
function possibleLevels(
  codes: Int32Array,
  levelRows: Uint32Array,
  { groupOf, size }: Grouping,
): Map<number, Uint8Array> {
  const levels = levelRows.length;
  const groupRows = countCodes(groupOf.subarray(0, codes.length), size);
  const seen = new Uint8Array(size * levels);
  for (let row = 0; row < codes.length; row++) if (groupOf[row] >= 0) seen[groupOf[row] * levels + codes[row]] = 1;
  const possible = new Map<number, Uint8Array>();
  for (const [group, rows] of groupRows.entries()) {
    const isTelling = (level: number): boolean => (rows * levelRows[level]) / codes.length >= TELLING_ROWS;
    const own = seen
      .subarray(group * levels, (group + 1) * levels)
      .map((found, level) => found || Number(!isTelling(level)));
    if (own.includes(0)) possible.set(group, own);
  }
  return possible;
}

/** `parts` are those of the real rows, and `groupings` cover the real rows and then the cases to be generated. */
export function revealExclusions(
  parts: readonly Encoded[],
  levelCounts: readonly number[],
  groupings: readonly Grouping[],
): Request["reveal"] {
  const rules = parts.map((part, position) => {
    if (part.kind === "rank") return [];
    const levelRows = countCodes(part.codes, levelCounts[position]);
    return groupings
      .filter(({ size }) => size <= MOST_LEVELS)
      .map((grouping) => ({ groupOf: grouping.groupOf, possible: possibleLevels(part.codes, levelRows, grouping) }))
      .filter(({ possible }) => possible.size > 0);
  });
  return (which, known, row) => {
    for (const [part, own] of rules.entries()) {
      let present: Uint8Array | undefined;
      for (const { groupOf, possible } of own) {
        const both = possible.get(groupOf[which])?.map((allowed, level) => allowed & (present?.[level] ?? 1));
        // Parents that no real row has together may leave nothing, and then the first have their way.
        if (both?.includes(1)) present = both;
      }
      if (present) known.restrict(row, part, present);
    }
  };
}
