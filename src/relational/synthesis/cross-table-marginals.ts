/** Cross-table marginals: the joint counts of a column of the rows and a column of their parents or grandparents. */

import { countCodes, indices, sum } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { buildCodec } from "../../codec/codecs.js";
import { byIdentity, crossCounts, follow, type Grouping, marginsOf } from "../../constraints/grouping.js";
import { quantitiesOf } from "../../constraints/quantities.js";
import { isQuantity } from "../../table/quantity.js";
import { hasHubs } from "./hubs.js";
import type { TableRows, Tables } from "./rows.js";
import type { MarginalSpec } from "./spec.js";

/** Fewer rows do not show a joint distribution. */
export const FEWEST_JOINT_ROWS = 500;
const BANDS = 12;
const ROWS_PER_CELL = 5;
/** The mutual information that a pair of columns needs, in nats per row. */
const LEAST_INFORMATION = 0.01;
/** The same, summed over all rows. */
const LEAST_EVIDENCE = 12;
const TRUSTS = [0.3, 0.6, 0.9];
const ENOUGH_SHOWN = 0.4;
/** For a table with one key. With more keys each gets half, so that none crowds out the others. */
const MOST_MARGINALS = 48;
/** Bounds the rows times the pairs that are looked at. */
const MOST_WORK = 5e7;

/** A column, as seen from some rows. It is grouped only on demand, since most are in no marginal. */
interface Variable {
  readonly isHidden: boolean;
  group(): Grouping;
}

/** Equal bands by rank, which hold no real value, and one for nulls. Equal values are spread over their ranks. */
function byRank(values: Float64Array, rowOf: Int32Array, random: Random): Grouping {
  const groupOf = rowOf.map((row) => (row < 0 ? -1 : BANDS));
  const order = random
    .shuffle(indices(rowOf.length).filter((at) => rowOf[at] >= 0 && !Number.isNaN(values[rowOf[at]])))
    .sort((a, b) => values[rowOf[a]] - values[rowOf[b]]);
  for (const [rank, at] of order.entries()) groupOf[at] = Math.floor((BANDS * rank) / order.length);
  return { groupOf, size: BANDS + 1 };
}

function variablesOf(table: TableRows, rowOf: Int32Array, random: Random): Variable[] {
  const { spec, columns } = table;
  const isOrdered = (position: number): boolean => isQuantity(columns[position].schema.type);
  const variable = (position: number, make: () => Grouping): Variable => {
    let made: Grouping | undefined;
    return { isHidden: position >= spec.shown, group: () => (made ??= make()) };
  };
  return [
    ...spec.traits
      .flatMap((codec) => buildCodec(codec).columns.filter(isOrdered))
      .map((position) => variable(position, () => byRank(quantitiesOf(columns[position]), rowOf, random))),
    ...table.features.groupings
      .filter(({ column }) => !isOrdered(column))
      .map((by) => variable(by.column, () => follow(by, rowOf))),
  ];
}

/** The columns of a table's rows, and for each early key those of their parents and grandparents. */
export function marginalSides(tables: Tables, rows: TableRows, random: Random) {
  const above = rows.earlyLinks.map((link) => {
    const [parent, parentOf] = [tables[rows.spec.links[link].parent], rows.parents[link]];
    const inherited = parent.earlyLinks.flatMap((next) => {
      const ancestorOf = parentOf.map((row) => parent.parents[next][row] ?? -1);
      return variablesOf(tables[parent.spec.links[next].parent], ancestorOf, random).filter(
        ({ isHidden }) => !isHidden,
      );
    });
    return [...variablesOf(parent, parentOf, random), ...inherited];
  });
  return { own: variablesOf(rows, byIdentity(rows.count).groupOf, random), above };
}

/** The log-likelihood per row that each half of the rows gains from the other's counts, or 0 if that could be chance. */
function informationIn(halves: readonly Float64Array[], width: number): number {
  const margins = halves.map((counts) => marginsOf(counts, width));
  const totals = margins.map(([lines]) => sum(lines));
  const evidence = TRUSTS.map(() => 0);
  for (const [half, counts] of halves.entries()) {
    const [other, [lines, columns]] = [halves[1 - half], margins[1 - half]];
    for (let cell = 0; cell < counts.length; cell++) {
      const expected = (lines[Math.floor(cell / width)] * columns[cell % width]) / totals[1 - half];
      if (counts[cell] === 0 || !(expected > 0)) continue;
      const lift = other[cell] / expected;
      for (const [i, trust] of TRUSTS.entries()) evidence[i] += counts[cell] * Math.log(trust * lift + 1 - trust);
    }
  }
  const best = Math.max(...evidence);
  return best < LEAST_EVIDENCE ? 0 : best / sum(totals);
}

/** Whether cells are so sparse that their counts would give rows away. */
function isSparse(counts: Float64Array, width: number): boolean {
  const [lines, columns] = marginsOf(counts, width);
  return sum(lines) < ROWS_PER_CELL * sum(lines.map(Math.sign)) * sum(columns.map(Math.sign));
}

/** The cross-table marginals of real rows that hold the most information. */
export async function findMarginals(
  tables: Tables,
  rows: TableRows,
  random: Random,
  run: Run,
): Promise<MarginalSpec[]> {
  if (rows.count < FEWEST_JOINT_ROWS || rows.earlyLinks.length === 0) return [];
  const sides = marginalSides(tables, rows, random);
  const pairs = sides.own.length * sides.above.flat().length;
  const sample = random.shuffle(indices(rows.count)).subarray(0, Math.max(4 * FEWEST_JOINT_ROWS, MOST_WORK / pairs));
  const found: (MarginalSpec & { information: number; isHidden: boolean })[] = [];
  for (const [link, variables] of sides.above.entries()) {
    const parent = tables[rows.spec.links[link].parent];
    const parentOf = rows.parents[link];
    const counts = countCodes(parentOf, parent.count);
    const skipsHidden = !parent.spec.kept && hasHubs(counts);
    // A parent's rows stay in one half, so that memorising real parents does not count as information.
    const halfOf = new Uint8Array(parent.count);
    const bySize = indices(parent.count).sort((a, b) => counts[a] - counts[b]);
    for (const [rank, row] of bySize.entries()) halfOf[row] = rank % 2;
    const halves = [0, 1].map((half) =>
      sample.filter((row, i) => (parent.spec.kept ? i % 2 : halfOf[parentOf[row]]) === half),
    );
    for (const [above, { isHidden, group: groupAbove }] of variables.entries()) {
      if (isHidden && skipsHidden) continue;
      await run.pause();
      for (const [own, { group }] of sides.own.entries()) {
        const split = halves.map((half) => crossCounts(groupAbove(), group(), half));
        const information = informationIn(split, group().size);
        if (information < LEAST_INFORMATION) continue;
        const all = crossCounts(groupAbove(), group());
        if (!isSparse(all, group().size)) found.push({ link, above, own, information, counts: [...all], isHidden });
      }
    }
  }
  // A generated parent's hidden columns may contradict its visible ones, which win if they are informative enough.
  const visible = found.filter(({ isHidden }) => !isHidden);
  const isOutdone = ({ link, own, information }: (typeof found)[number]): boolean =>
    visible.some(
      (other) => other.link === link && other.own === own && other.information >= ENOUGH_SHOWN * information,
    );
  const most = MOST_MARGINALS / Math.min(2, sides.above.length);
  const taken = sides.above.map(() => 0);
  return found
    .filter((marginal) => !(marginal.isHidden && isOutdone(marginal)))
    .sort((a, b) => b.information - a.information)
    .filter(({ link }) => taken[link]++ < most)
    .map(({ link, above, own, counts }) => ({ link, above, own, counts }));
}
