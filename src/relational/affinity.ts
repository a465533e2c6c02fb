/** Finds out, from real pairs, what about a row predicts what about its partner. */

import { countCodes, firstAbove, indices } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Grouping } from "../constraints/grouping.js";
import { mapCells } from "../table/column.js";
import { isQuantity, quantityReader } from "../table/quantity.js";
import type { TypedTable } from "../table/typed.js";

const BAND_COUNTS = [8, 64];

/** Groups by each modelled column's values, and by bands of its numbers. */
export function groupingsOf(table: TypedTable): Grouping[] {
  return table.columns.flatMap((column) => {
    const { type } = column.schema;
    if (type === "ignore" || type === "id") return [];
    const exact = { groupOf: Int32Array.from(column.codes), size: column.cells.length };
    if (!isQuantity(type)) return [exact];
    const values = mapCells(column, quantityReader(column.schema));
    const ascending = values.filter((value) => !Number.isNaN(value)).sort();
    const banded = BAND_COUNTS.filter((bands) => exact.size > 2 * bands).map((bands) => {
      const edges = Array.from(
        { length: bands },
        (_, i) => ascending[Math.floor(((i + 1) * ascending.length) / bands) - 1],
      );
      const groupOf = Int32Array.from(values, (value) => (Number.isNaN(value) ? bands : firstAbove(edges, value)));
      return { groupOf, size: bands + 1 };
    });
    return [exact, ...banded];
  });
}

/** "Rows that agree in `own` have partners that agree in `partner`", which holds for the share `trust` of rows. */
export interface Affinity {
  readonly own: Grouping;
  readonly partner: Grouping;
  readonly trust: number;
  /** Whether the only examples are rows that were just paired. `trust` is then the chance that a row follows a single one. */
  readonly grows?: boolean;
  /** Draws a partner's group for an own group, in place of a look at the real rows. */
  suggest?(group: number, random: Random): number | undefined;
}

/** `gain` is the log-likelihood that it gains per row. */
export type MeasuredAffinity = Affinity & { readonly gain: number };

const TRUSTS = [0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 0.999];
/** The log-likelihood that an affinity must gain over all rows, so that chance does not pass for one. */
const LEAST_EVIDENCE = 8;
const MOST_AFFINITIES = 24;
/** Bounds the rows times the pairs of groupings that are looked at. */
const MOST_WORK = 2e7;

/** How much better a row's partner group is predicted by the other rows of its own group than by all rows. */
function measure(
  own: Grouping,
  partner: Grouping,
  partnerOf: Int32Array,
  rows: Uint32Array,
): { trust: number; gain: number } {
  const owns = Int32Array.from(rows, (row) => own.groupOf[row]);
  const partners = Int32Array.from(rows, (row) => partner.groupOf[partnerOf[row]]);
  const [ownCounts, partnerCounts] = [countCodes(owns, own.size), countCodes(partners, partner.size)];
  const cells = new Map<number, number>();
  let predicted = 0;
  for (let i = 0; i < rows.length; i++) {
    if (owns[i] < 0 || ownCounts[owns[i]] < 2) continue;
    const cell = owns[i] * partner.size + partners[i];
    cells.set(cell, (cells.get(cell) ?? 0) + 1);
    predicted++;
  }
  const evidence = TRUSTS.map(() => 0);
  for (const [cell, count] of cells) {
    const within = (count - 1) / (ownCounts[Math.floor(cell / partner.size)] - 1);
    const lift = count === 1 ? 0 : within / ((partnerCounts[cell % partner.size] - 1) / (rows.length - 1));
    for (let i = 0; i < TRUSTS.length; i++) evidence[i] += count * Math.log(TRUSTS[i] * lift + 1 - TRUSTS[i]);
  }
  const best = Math.max(...evidence);
  return { trust: TRUSTS[evidence.indexOf(best)], gain: best < LEAST_EVIDENCE ? 0 : best / predicted };
}

/** The strongest affinities first. `partnerOf` gives each real row's partner, or a negative number. */
export async function findAffinities(
  owns: readonly Grouping[],
  partners: readonly Grouping[],
  partnerOf: Int32Array,
  run: Run,
): Promise<MeasuredAffinity[]> {
  if (owns.length === 0) return [];
  const paired = indices(partnerOf.length).filter((row) => partnerOf[row] >= 0);
  // Thinning by the first grouping keeps its groups whole.
  const stride = Math.ceil(paired.length / Math.max(2000, MOST_WORK / (owns.length * partners.length)));
  const rows = paired.filter((row) => owns[0].groupOf[row] % stride === 0);
  const measured: MeasuredAffinity[] = [];
  for (const own of owns) {
    await run.pause();
    for (const partner of partners) measured.push({ own, partner, ...measure(own, partner, partnerOf, rows) });
  }
  return measured
    .filter(({ gain }) => gain > 0)
    .sort((a, b) => b.gain - a.gain)
    .slice(0, MOST_AFFINITIES);
}
