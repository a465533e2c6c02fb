/** Bounds on what one person contributes to a table. */

import { countCodes, firstAbove, rowsWhere, sum } from "../../base/arrays.js";
import type { Meter } from "../accountant.js";
import type { Noise } from "../noise.js";

/** The caps to choose from: 1, 2, 3, 4, 6, 8, 12 and so on up to 4096. */
const CAPS = [1, ...Array.from({ length: 23 }, (_, i) => (2 + (i % 2)) * 2 ** Math.floor(i / 2))];
/** Standard deviations of noise from which some people surely have so many rows, and from which a few more likely do. */
const [SURE, LIKELY] = [3.8, 1.5];
/** The cap if noise hides everyone. */
const BLIND_CAP = 4;
/** How much the error of a marginal grows with the share of rows left out, and with its noise as a share of the rows. */
const ERROR = { leftOut: 0.25, noise: 12 };

export interface RowBounds {
  /** The most rows that a generated person has. */
  readonly cap: number;
  /** The most rows of a person that one measurement counts, and so its sensitivity. At most `cap`. */
  readonly counted: number;
}

interface BoundSettings {
  /** A meter of people. */
  readonly meter: Meter;
  readonly rho: number;
  /** The noise in a typical marginal of this table, if a person had one row. */
  readonly deviation: number;
  /** The user's cap. */
  readonly cap?: number;
}

/** Chooses both bounds from one noisy histogram of rows per person. */
export function chooseBounds(personOf: Int32Array, people: number, settings: BoundSettings): RowBounds {
  const exact = new Float64Array(CAPS.length);
  for (const rows of countCodes(personOf, people)) if (rows > 0) exact[firstAbove(CAPS, rows - 1)]++;
  const { counts, deviation } = settings.meter.count("rows per person", exact, settings.rho);
  let top = counts.findLastIndex((count) => count > SURE * deviation);
  if (top < 0) return { cap: settings.cap ?? BLIND_CAP, counted: 1 };
  while (counts[top + 1] > LIKELY * deviation) top++;
  const cap = settings.cap ?? CAPS[top];

  const held = counts.subarray(0, top + 1).map((count) => (count > LIKELY * deviation ? count : 0));
  const rowsUpTo = (most: number): number =>
    sum(held.map((count, i) => count * Math.min(most, ((CAPS[i - 1] ?? 0) + 1 + CAPS[i]) / 2)));
  const error = (most: number): number =>
    ERROR.leftOut * (1 - rowsUpTo(most) / rowsUpTo(cap)) + (ERROR.noise * most * settings.deviation) / rowsUpTo(most);
  const counted = [...CAPS.filter((each) => each < cap), cap].reduce((best, each) =>
    error(each) < error(best) ? each : best,
  );
  return { cap, counted };
}

/**
 * At most `most` of each person's rows among those that pass a test, at random. Each person's coins are secret and their
 * own: with a seeded stream, one more person would change the rows that are taken of all who follow.
 */
export function sampleByPerson(
  personOf: Int32Array,
  most: number,
  noise: Noise,
  accepts: (row: number) => boolean = () => true,
): Uint32Array {
  const rows = rowsWhere(personOf.length, accepts);
  const people = personOf.reduce((size, person) => Math.max(size, person + 1), 0);
  const [left, wanted] = [new Uint32Array(people), new Uint32Array(people).fill(most)];
  for (const row of rows) left[personOf[row]]++;
  return rows.filter((row) => {
    const person = personOf[row];
    const isTaken =
      wanted[person] >= left[person] || (wanted[person] > 0 && noise.below(left[person]) < wanted[person]);
    left[person]--;
    if (isTaken) wanted[person]--;
    return isTaken;
  });
}
