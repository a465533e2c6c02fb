/** Affinities: which properties of a row predict which properties of its partner, the parent that it refers to. */

import { addCount, countCodes, indices } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Grouping } from "../constraints/grouping.js";

/** "Rows that agree in `own` have partners that agree in `partner`". `trust` is the chance of following a suggestion, or a single example. */
export interface Affinity {
  readonly own: Grouping;
  readonly partner: Grouping;
  readonly trust: number;
  /** Draws a partner's group for an own group from stored counts, where there are no real rows to look at. */
  suggest?(group: number, random: Random): number | undefined;
}

/** `gain` is the leave-one-out log-likelihood that an affinity gains per row. */
type Strength = { readonly trust: number; readonly gain: number };

const TRUSTS = [0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 0.999];
/** The log-likelihood that an affinity must gain over all rows, so that chance does not pass for one. */
const LEAST_EVIDENCE = 8;
const MOST_AFFINITIES = 24;
/** Bounds the rows times the pairs of groupings that are looked at. */
const MOST_WORK = 2e7;

/** The chance of following one of several examples. As in a Pólya urn, two rows agree equally often in any group. */
export function trustIn(examples: number, trust: number): number {
  return (examples * trust) / (examples * trust + 1 - trust);
}

/** How much better a row's partner group is predicted by the other rows of its own group than by all rows. */
function measure(
  own: Grouping,
  partner: Grouping,
  partnerOf: Int32Array,
  rows: Uint32Array,
  byExample: boolean,
): Strength {
  const owns = Int32Array.from(rows, (row) => own.groupOf[row]);
  const partners = Int32Array.from(rows, (row) => partner.groupOf[partnerOf[row]]);
  const [ownCounts, partnerCounts] = [countCodes(owns, own.size), countCodes(partners, partner.size)];
  const cells = new Map<number, number>();
  let predicted = 0;
  for (let i = 0; i < rows.length; i++) {
    if (owns[i] < 0 || ownCounts[owns[i]] < 2) continue;
    addCount(cells, owns[i] * partner.size + partners[i]);
    predicted++;
  }
  const evidence = TRUSTS.map(() => 0);
  for (const [cell, count] of cells) {
    const others = ownCounts[Math.floor(cell / partner.size)] - 1;
    const within = (count - 1) / others;
    const lift = count === 1 ? 0 : within / ((partnerCounts[cell % partner.size] - 1) / (rows.length - 1));
    for (let i = 0; i < TRUSTS.length; i++) {
      const trust = byExample ? trustIn(others, TRUSTS[i]) : TRUSTS[i];
      evidence[i] += count * Math.log(trust * lift + 1 - trust);
    }
  }
  const best = Math.max(...evidence);
  return { trust: TRUSTS[evidence.indexOf(best)], gain: best < LEAST_EVIDENCE ? 0 : best / predicted };
}

/** The strongest affinities first. `partnerOf` gives each real row's partner, or a negative number. `byExample` says that new rows will look at these real ones, and not at stored counts. */
export async function findAffinities(
  owns: readonly Grouping[],
  partners: readonly Grouping[],
  partnerOf: Int32Array,
  run: Run,
  byExample = false,
): Promise<(Affinity & Strength)[]> {
  if (owns.length === 0) return [];
  const paired = indices(partnerOf.length).filter((row) => partnerOf[row] >= 0);
  // Thinning by the first grouping keeps its groups whole.
  const stride = Math.ceil(paired.length / Math.max(2000, MOST_WORK / (owns.length * partners.length)));
  const rows = paired.filter((row) => owns[0].groupOf[row] % stride === 0);
  const measured: (Affinity & Strength)[] = [];
  for (const own of owns) {
    await run.pause();
    for (const partner of partners)
      measured.push({ own, partner, ...measure(own, partner, partnerOf, rows, byExample) });
  }
  return measured
    .filter(({ gain }) => gain > 0)
    .sort((a, b) => b.gain - a.gain)
    .slice(0, MOST_AFFINITIES);
}
