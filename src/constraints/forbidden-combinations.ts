/** The levels that no real row has together, although chance would have paired them. */
import { z } from "zod";
import type { Encoded } from "../codec/codec.js";
import type { Layout } from "../diffusion/layout.js";

/** Pairs of levels, by their places among all levels of a row, the lower first. */
export const apartShape = z.array(z.tuple([z.int().min(0), z.int().min(0)]));
export type Apart = z.infer<typeof apartShape>;

/** A pair is noted if chance would have put it in this many rows. */
const EXPECTED_ROWS = 3;
const MOST_PAIRS = 2000;
/** The cells that the search may visit. Beyond that, the last columns of a wide table are left out. */
const MOST_VISITS = 1e8;

export function findApart({ slots, units }: Layout, parts: readonly Encoded[], rowCount: number): Apart {
  const codes = units.flatMap(([part]) => {
    const [slot, encoded] = [slots[part], parts[part]];
    return slot?.kind === "code" && encoded.kind === "code" ? [{ ...slot, codes: encoded.codes }] : [];
  });
  const searched = codes.slice(0, Math.sqrt((2 * MOST_VISITS) / Math.max(rowCount, 1000)));
  const found: [expected: number, low: number, high: number][] = [];
  for (const [i, a] of searched.entries()) {
    for (const b of searched.slice(i + 1)) {
      const width = b.prior.length;
      const seen = new Uint8Array(a.prior.length * width);
      for (let row = 0; row < rowCount; row++) seen[a.codes[row] * width + b.codes[row]] = 1;
      for (let pair = 0; pair < seen.length; pair++) {
        const [low, high] = [Math.floor(pair / width), pair % width];
        const expected = rowCount * a.prior[low] * b.prior[high];
        if (!seen[pair] && expected >= EXPECTED_ROWS) found.push([expected, a.firstLevel + low, b.firstLevel + high]);
      }
    }
  }
  return found
    .sort((a, b) => b[0] - a[0])
    .slice(0, MOST_PAIRS)
    .map(([, low, high]) => [low, high]);
}
