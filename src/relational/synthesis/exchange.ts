/**
 * Guidance falls short where a row has several parents, or parents unlike any real one. So rows exchange places until
 * their cross-table marginals match the real ones. Every parent keeps its number of children, and every row its cells.
 */

import { countCodes, indices, pushTo, sum } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { countForbidden } from "../../constraints/forbidden-combinations.js";
import { crossCounts, type Grouping, marginsOf } from "../../constraints/grouping.js";
import { takeCells } from "../../table/column.js";
import { byPlace, contextOf } from "./context.js";
import { FEWEST_JOINT_ROWS, marginalSides } from "./cross-table-marginals.js";
import type { TableSampling } from "./draw.js";
import { hasHubs } from "./hubs.js";
import type { TableRows, Tables } from "./rows.js";

const RAKING_ROUNDS = 30;
/** Added to each real count, so that any margins can be met. */
const SMOOTHING = 0.01;
/** A cell's squared error is divided by this plus the rows that it would have under independence. */
const SLACK = 3;
/** Rows are left as they were drawn unless their error is so many times that of chance. */
const CLEAR_ERROR = 2;
/** A key in which siblings agree this often is not exchanged alone. */
const MOST_AGREEMENT = 0.5;
const MOST_ROUNDS = 250;
/** Bounds the rounds times the rows. */
const MOST_WORK = 4e7;
/** A round that removes less of the error is the last. */
const LEAST_PROGRESS = 0.0005;

/** Iterative proportional fitting: the real counts, scaled until they have the margins of the present ones. */
function rake(real: readonly number[], present: Float64Array, width: number): Float64Array {
  const wanted = marginsOf(present, width);
  const target = Float64Array.from(real, (count) => count + SMOOTHING);
  for (let pass = 0; pass < 2 * RAKING_ROUNDS; pass++) {
    const side = pass % 2;
    const sums = marginsOf(target, width)[side];
    for (let cell = 0; cell < target.length; cell++) {
      const at = side === 0 ? Math.floor(cell / width) : cell % width;
      target[cell] *= sums[at] > 0 ? wanted[side][at] / sums[at] : 0;
    }
  }
  return target;
}

/** The chi-squared distance of marginals from their targets. A place fixes the parents, and a row the own cells. */
class Mismatch {
  /** The error that a random sample of the targets would have. */
  readonly chance: number;
  readonly #marginals: number;
  /** By place and marginal, the first cell of its line, or -1. By row and marginal, its cell within a line. */
  readonly #lines: Int32Array;
  readonly #offsets: Uint16Array;
  readonly #excess: Float64Array;
  readonly #weights: Float64Array;

  constructor(marginals: readonly { above: Grouping; own: Grouping; counts: readonly number[] }[], count: number) {
    const cells = sum(marginals.map(({ counts }) => counts.length));
    this.#marginals = marginals.length;
    [this.#lines, this.#offsets] = [
      new Int32Array(count * marginals.length),
      new Uint16Array(count * marginals.length),
    ];
    [this.#excess, this.#weights] = [new Float64Array(cells), new Float64Array(cells)];
    let [first, chance] = [0, 0];
    for (const [marginal, { above, own, counts }] of marginals.entries()) {
      const present = crossCounts(above, own);
      const [lines, columns] = marginsOf(present, own.size);
      const total = Math.max(1, sum(lines));
      for (const [cell, target] of rake(counts, present, own.size).entries()) {
        this.#excess[first + cell] = present[cell] - target;
        const weight = 1 / (SLACK + (lines[Math.floor(cell / own.size)] * columns[cell % own.size]) / total);
        this.#weights[first + cell] = weight;
        chance += target * weight;
      }
      for (let row = 0; row < count; row++) {
        this.#lines[row * marginals.length + marginal] =
          above.groupOf[row] < 0 ? -1 : first + above.groupOf[row] * own.size;
        this.#offsets[row * marginals.length + marginal] = own.groupOf[row];
      }
      first += counts.length;
    }
    this.chance = chance;
  }

  get error(): number {
    return this.#excess.reduce((total, excess, cell) => total + excess * excess * this.#weights[cell], 0);
  }

  /** The change in error if row `a` in place `p` and row `b` in place `q` were exchanged, which `apply` also does. */
  exchange(p: number, a: number, q: number, b: number, apply: boolean): number {
    const [marginals, lines, offsets] = [this.#marginals, this.#lines, this.#offsets];
    const [excess, weights] = [this.#excess, this.#weights];
    let change = 0;
    for (let marginal = 0; marginal < marginals; marginal++) {
      const here = lines[p * marginals + marginal];
      const there = lines[q * marginals + marginal];
      const mine = offsets[a * marginals + marginal];
      const theirs = offsets[b * marginals + marginal];
      if (here === there || mine === theirs) continue;
      for (let side = 0; side < 2; side++) {
        const line = side === 0 ? here : there;
        if (line < 0) continue;
        const lost = line + (side === 0 ? mine : theirs);
        const gained = line + (side === 0 ? theirs : mine);
        change += weights[lost] * (1 - 2 * excess[lost]) + weights[gained] * (1 + 2 * excess[gained]);
        if (!apply) continue;
        excess[lost]--;
        excess[gained]++;
      }
    }
    return change;
  }
}

/** The rows that agree in which keys are null, and in some groupings. */
function strataOf(rows: TableRows, groupings: readonly Int32Array[]): number[][] {
  const strata = new Map<string, number[]>();
  for (let row = 0; row < rows.count; row++) {
    const nulls = rows.parents.map((parentOf) => Number(parentOf[row] < 0));
    pushTo(strata, `${groupings.map((groupOf) => groupOf[row])} ${nulls}`, row);
  }
  return [...strata.values()];
}

/** The row that ends up in each place. Exchanges stay within a stratum, and never raise the number of `faults`. */
async function arrange(
  mismatch: Mismatch,
  strata: readonly number[][],
  faults: (place: number, row: number) => number,
  random: Random,
  run: Run,
): Promise<Uint32Array> {
  const rowIn = indices(sum(strata.map(({ length }) => length)));
  let { error } = mismatch;
  if (error <= CLEAR_ERROR * mismatch.chance) return rowIn;
  const rounds = Math.min(MOST_ROUNDS, MOST_WORK / rowIn.length);
  let before = Number.POSITIVE_INFINITY;
  for (let round = 0; round < rounds && error < (1 - LEAST_PROGRESS) * before; round++) {
    before = error;
    for (const places of strata) {
      for (let i = 0; i < places.length && error > mismatch.chance; i++) {
        if (i % 8192 === 8191) await run.pause();
        const [p, q] = [places[i], places[random.below(places.length)]];
        const [a, b] = [rowIn[p], rowIn[q]];
        if (mismatch.exchange(p, a, q, b, false) >= 0) continue;
        if (faults(p, b) + faults(q, a) > faults(p, a) + faults(q, b)) continue;
        error += mismatch.exchange(p, a, q, b, true);
        [rowIn[p], rowIn[q]] = [b, a];
      }
    }
    await run.pause();
  }
  return rowIn;
}

/**
 * Whether rows may exchange a key alone. A generated hub has no summaries by which to go with a row's other parents, so
 * it is better chosen by the finished row, where neither siblings nor any fact depend on it.
 */
function isLoose(tables: Tables, rows: TableRows, link: number): boolean {
  const { links, copies, gaps } = rows.spec;
  const { parent, affinities } = links[link];
  const differs = (later: number, earlier: number): boolean =>
    links[later].contrasts.some((contrast) => contrast.link === earlier && contrast.is === "other");
  const sources = [
    ...copies.map(({ source }) => source),
    ...gaps.flatMap((gap) => [...gap.sources, ...(gap.uppers ?? [])]),
  ];
  return (
    link > 0 &&
    !tables[parent].spec.kept &&
    hasHubs(countCodes(rows.parents[link], tables[parent].count)) &&
    affinities.every(({ own, trust }) => own !== undefined || trust < MOST_AGREEMENT) &&
    sources.every(({ path }) => path[0] !== link) &&
    links.every(({ rivals, agreements }) => !rivals && agreements.length === 0) &&
    links.every((other, at) => at === link || other.parent !== parent || differs(at, link) || differs(link, at))
  );
}

/** For rows that were just drawn, before their keys are written. */
export async function exchangeRows(
  tables: Tables,
  rows: TableRows,
  { model, guide, guidance }: TableSampling,
  random: Random,
  run: Run,
): Promise<void> {
  const { spec } = rows;
  const { ties: marginals = [] } = spec;
  if (marginals.length === 0 || !guide || guidance === 0 || rows.count < FEWEST_JOINT_ROWS) return;
  const termsOf = (isMoved: (link: number) => boolean) => {
    const sides = marginalSides(tables, rows, random);
    const own = marginals.flatMap(({ link, counts, ...marginal }) => {
      const [above, own] = isMoved(link)
        ? [sides.above[link]?.[marginal.above]?.group(), sides.own[marginal.own]?.group()]
        : [];
      return above && own && counts.length === above.size * own.size ? [{ above, own, counts }] : [];
    });
    const { groupings } = contextOf(tables, rows);
    const forbidden = guide.spec.exclusions.filter(({ grouping }) => isMoved(groupings[grouping].link));
    return [new Mismatch(own, rows.count), countForbidden(forbidden, groupings, model.encode(rows.columns))] as const;
  };
  const loose = rows.earlyLinks.filter(
    (link) => marginals.some((marginal) => marginal.link === link) && isLoose(tables, rows, link),
  );

  const [mismatch, forbiddenIn] = termsOf((link) => !loose.includes(link));
  const copied = spec.copies.map(({ column }) => Int32Array.from(rows.columns[column].codes));
  const rowIn = await arrange(mismatch, strataOf(rows, [byPlace(rows).groupOf, ...copied]), forbiddenIn, random, run);
  for (const [position, column] of rows.columns.entries()) {
    if (!spec.filled.includes(position)) rows.setCells(position, takeCells(column, rowIn));
  }

  for (const link of loose) {
    const [mismatch, forbiddenIn] = termsOf((other) => other === link);
    const parentOf = rows.parents[link];
    const otherKeys = rows.parents.filter((_, at) => at !== link && spec.links[at].parent === spec.links[link].parent);
    const faults = (place: number, row: number): number =>
      parentOf[place] >= 0 && otherKeys.some((other) => other[row] === parentOf[place])
        ? Number.POSITIVE_INFINITY
        : forbiddenIn(place, row);
    const moved = parentOf.slice();
    const arranged = await arrange(mismatch, strataOf(rows, []), faults, random, run);
    for (const [place, row] of arranged.entries()) moved[row] = parentOf[place];
    rows.parents[link] = moved;
  }
}
