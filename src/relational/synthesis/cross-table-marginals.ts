/** How real rows spread over pairs of a column of their own and one of a parent or grandparent. */
import { countCodes, indices, sum } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { buildCodec } from "../../codec/codecs.js";
import { follow, type Grouping } from "../../constraints/grouping.js";
import { quantitiesOf } from "../../constraints/quantities.js";
import { isQuantity } from "../../table/quantity.js";
import type { TableRows, Tables } from "./rows.js";
import type { TieSpec } from "./spec.js";
import { hasHubs } from "./summaries.js";

/** Fewer rows do not show a joint distribution. */
export const FEWEST_TIED_ROWS = 500;
const BANDS = 12;
const ROWS_PER_CELL = 5;
/** The information that a pair must share, in nats per row. */
const LEAST_INFORMATION = 0.01;
/** And over all rows. */
const LEAST_EVIDENCE = 12;
const TRUSTS = [0.3, 0.6, 0.9];
const ENOUGH_SHOWN = 0.4;
const MOST_TIES = 48;
/** Bounds the rows times the pairs that are looked at. */
const MOST_WORK = 5e7;

/** A column as some rows see it. It is grouped only when asked, since most take part in no tie. */
interface Facet {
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

function facetsOf(table: TableRows, rowOf: Int32Array, random: Random): Facet[] {
  const { spec, columns } = table;
  const isOrdered = (position: number): boolean => isQuantity(columns[position].schema.type);
  const facet = (position: number, make: () => Grouping): Facet => {
    let made: Grouping | undefined;
    return { isHidden: position >= spec.shown, group: () => (made ??= make()) };
  };
  return [
    ...spec.traits
      .flatMap((codec) => buildCodec(codec).columns.filter(isOrdered))
      .map((position) => facet(position, () => byRank(quantitiesOf(columns[position]), rowOf, random))),
    ...table.groupings
      .filter(({ column }) => !isOrdered(column))
      .map((by) => facet(by.column, () => follow(by, rowOf))),
  ];
}

/** The columns of a table's rows, and for each early key those of their parents and grandparents. */
export function sidesOf(tables: Tables, rows: TableRows, random: Random): { own: Facet[]; above: Facet[][] } {
  const above = rows.earlyLinks.map((link) => {
    const [parent, parentOf] = [tables[rows.spec.links[link].parent], rows.parents[link]];
    const inherited = parent.earlyLinks.flatMap((next) => {
      const ancestorOf = parentOf.map((row) => parent.parents[next][row] ?? -1);
      return facetsOf(tables[parent.spec.links[next].parent], ancestorOf, random).filter(({ isHidden }) => !isHidden);
    });
    return [...facetsOf(parent, parentOf, random), ...inherited];
  });
  return { own: facetsOf(rows, Int32Array.from(indices(rows.count)), random), above };
}

/** How many of some rows lie in each cell. Those without a group above are left out. */
export function crossCounts(above: Grouping, own: Grouping, rows = indices(own.groupOf.length)): Float64Array {
  const counts = new Float64Array(above.size * own.size);
  for (const row of rows) if (above.groupOf[row] >= 0) counts[above.groupOf[row] * own.size + own.groupOf[row]]++;
  return counts;
}

/** The sums of each line and of each column of a table of counts. */
export function marginsOf(counts: Float64Array, width: number): [Float64Array, Float64Array] {
  const [lines, columns] = [new Float64Array(counts.length / width), new Float64Array(width)];
  for (let cell = 0; cell < counts.length; cell++) {
    lines[Math.floor(cell / width)] += counts[cell];
    columns[cell % width] += counts[cell];
  }
  return [lines, columns];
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

/** The strongest ties of real rows. */
export async function findTies(tables: Tables, rows: TableRows, random: Random, run: Run): Promise<TieSpec[]> {
  if (rows.count < FEWEST_TIED_ROWS || rows.earlyLinks.length === 0) return [];
  const sides = sidesOf(tables, rows, random);
  const pairs = sides.own.length * sides.above.flat().length;
  const sample = random.shuffle(indices(rows.count)).subarray(0, Math.max(4 * FEWEST_TIED_ROWS, MOST_WORK / pairs));
  const found: {
    link: number;
    above: number;
    own: number;
    information: number;
    all: Float64Array;
    isHidden: boolean;
  }[] = [];
  for (const [link, facets] of sides.above.entries()) {
    const parent = tables[rows.spec.links[link].parent];
    const parentOf = rows.parents[link];
    const skipsHidden = !parent.spec.kept && hasHubs(countCodes(parentOf, parent.count));
    // What only tells real parents apart says nothing of generated ones, so each parent's rows stay in one half.
    const counts = countCodes(parentOf, parent.count);
    const halfOf = new Uint8Array(parent.count);
    for (const [rank, row] of indices(parent.count)
      .sort((a, b) => counts[a] - counts[b])
      .entries())
      halfOf[row] = rank % 2;
    const halves = [0, 1].map((half) =>
      sample.filter((row, i) => (parent.spec.kept ? i % 2 : halfOf[parentOf[row]]) === half),
    );
    for (const [above, facet] of facets.entries()) {
      if (facet.isHidden && skipsHidden) continue;
      await run.pause();
      for (const [own, { group }] of sides.own.entries()) {
        const information = informationIn(
          halves.map((half) => crossCounts(facet.group(), group(), half)),
          group().size,
        );
        if (information < LEAST_INFORMATION) continue;
        const all = crossCounts(facet.group(), group());
        if (!isSparse(all, group().size)) found.push({ link, above, own, information, all, isHidden: facet.isHidden });
      }
    }
  }
  // A generated parent's hidden columns may contradict those that users see, which then have their way if they say enough.
  const isOutdone = (tie: (typeof found)[number]): boolean =>
    tie.isHidden &&
    found.some(
      ({ isHidden, link, own, information }) =>
        !isHidden && link === tie.link && own === tie.own && information >= ENOUGH_SHOWN * tie.information,
    );
  return found
    .filter((tie) => !isOutdone(tie))
    .sort((a, b) => b.information - a.information)
    .slice(0, MOST_TIES)
    .map(({ link, above, own, all }) => ({ link, above, own, counts: [...all] }));
}
