/**
 * The levels that real rows never have under some kind of parent, such as a tariff that one country does not offer.
 * A gradient only makes those rare. Ruling them out keeps new rows from inventing combinations.
 */
import { z } from "zod";
import { countCodes } from "../base/arrays.js";
import { positionShape } from "../base/validate.js";
import { type Encoded, MOST_LEVELS } from "../codec/codec.js";
import type { Grouping } from "../constraints/grouping.js";
import type { Request } from "../synthesizer/generate.js";
import type { TableModel } from "../synthesizer/table-model.js";

/** For one part and one grouping, each group that lacks some levels, with a "0" at those and a "1" at the others. */
export const exclusionShape = z.strictObject({
  part: positionShape,
  grouping: positionShape,
  possible: z.array(z.tuple([positionShape, z.string().regex(/^[01]*1[01]*$/)])),
});
export type Exclusion = z.infer<typeof exclusionShape>;

export function levelCountsOf(model: TableModel): number[] {
  return model.diffusion.layout.slots.map((slot) => (slot.kind === "code" ? slot.prior.length : 0));
}

function possibleLevels(
  codes: Int32Array,
  levelRows: Uint32Array,
  { groupOf, size }: Grouping,
  tellingRows: number,
): Exclusion["possible"] {
  const levels = levelRows.length;
  const groupRows = countCodes(groupOf.subarray(0, codes.length), size);
  const seen = new Uint8Array(size * levels);
  for (let row = 0; row < codes.length; row++) if (groupOf[row] >= 0) seen[groupOf[row] * levels + codes[row]] = 1;
  const possible: Exclusion["possible"] = [];
  for (const [group, rows] of groupRows.entries()) {
    const isTelling = (level: number): boolean => (rows * levelRows[level]) / codes.length >= tellingRows;
    const own = seen
      .subarray(group * levels, (group + 1) * levels)
      .map((found, level) => found || Number(!isTelling(level)));
    if (own.includes(0) && own.includes(1)) possible.push([group, own.join("")]);
  }
  return possible;
}

/**
 * `parts` are those of the real rows, which come first in `groupings`. The absence of a level counts if `tellingRows`
 * would have it by chance.
 */
export function findExclusions(
  parts: readonly Encoded[],
  levelCounts: readonly number[],
  groupings: readonly Grouping[],
  tellingRows = 5,
): Exclusion[] {
  return parts.flatMap((encoded, part) => {
    if (encoded.kind === "rank") return [];
    const levelRows = countCodes(encoded.codes, levelCounts[part]);
    return groupings.flatMap((by, grouping) => {
      const possible = by.size <= MOST_LEVELS ? possibleLevels(encoded.codes, levelRows, by, tellingRows) : [];
      return possible.length > 0 ? [{ part, grouping, possible }] : [];
    });
  });
}

/** `groupings` cover the cases to be generated. */
export function revealExclusions(exclusions: readonly Exclusion[], groupings: readonly Grouping[]): Request["reveal"] {
  const rules = new Map<number, { groupOf: Int32Array; possible: Map<number, Uint8Array> }[]>();
  for (const { part, grouping, possible } of exclusions) {
    const levels = new Map(possible.map(([group, flags]) => [group, Uint8Array.from(flags, Number)]));
    rules.set(part, [...(rules.get(part) ?? []), { groupOf: groupings[grouping].groupOf, possible: levels }]);
  }
  return (which, known, row) => {
    for (const [part, own] of rules) {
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

/** How many exclusions the row `row` of `parts` would break as the case `which` of `groupings`. */
export function countExcluded(
  exclusions: readonly Exclusion[],
  groupings: readonly Grouping[],
  parts: readonly Encoded[],
): (which: number, row: number) => number {
  const tests = exclusions.flatMap(({ part, grouping, possible }) => {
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
