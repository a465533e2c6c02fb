/**
 * Guidance falls short where a row has several parents, or parents unlike any real one. Rows then exchange their places
 * until they spread over their ties as real rows do. Every parent keeps its number of children, and every row its cells.
 */
import { countCodes, indices, pushTo, sum } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import type { Grouping } from "../../constraints/grouping.js";
import { takeCells } from "../../table/column.js";
import { countExcluded } from "../exclusions.js";
import { byPlace, contextOf } from "./context.js";
import { crossCounts, FEWEST_TIED_ROWS, marginsOf, sidesOf } from "./cross-table-marginals.js";
import type { Drawing } from "./draw.js";
import type { TableRows, Tables } from "./rows.js";
import { hasHubs } from "./summaries.js";

const RAKING_ROUNDS = 30;
/** Added to each real count, so that any margins can be met. */
const SMOOTHING = 0.01;
/** A cell's error is divided by this plus the rows that it would have without any tie. */
const SLACK = 3;
/** Rows are left as they were drawn unless their error is so many times that of chance. */
const CLEAR_ERROR = 2;
/** Siblings that agree in a key this often are left their agreement. */
const MOST_AGREEMENT = 0.5;
const MOST_ROUNDS = 250;
/** Bounds the rounds times the rows. */
const MOST_WORK = 4e7;
/** A round that removes less of the error is the last. */
const LEAST_PROGRESS = 0.0005;

/** Real counts, scaled until they have the margins of the present ones. */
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

/** The chi-squared distance of some ties from their targets. Places have the groups above, and rows their own. */
class Mismatch {
  /** What a sample of the targets would have. */
  readonly chance: number;
  readonly #ties: number;
  /** By place and tie, the first cell of its line, or -1. By row and tie, its cell within a line. */
  readonly #lines: Int32Array;
  readonly #offsets: Uint16Array;
  readonly #excess: Float64Array;
  readonly #weights: Float64Array;

  constructor(ties: readonly { above: Grouping; own: Grouping; counts: readonly number[] }[], count: number) {
    const cells = sum(ties.map(({ counts }) => counts.length));
    this.#ties = ties.length;
    [this.#lines, this.#offsets] = [new Int32Array(count * ties.length), new Uint16Array(count * ties.length)];
    [this.#excess, this.#weights] = [new Float64Array(cells), new Float64Array(cells)];
    let [first, chance] = [0, 0];
    for (const [tie, { above, own, counts }] of ties.entries()) {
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
        this.#lines[row * ties.length + tie] = above.groupOf[row] < 0 ? -1 : first + above.groupOf[row] * own.size;
        this.#offsets[row * ties.length + tie] = own.groupOf[row];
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
    const [ties, lines, offsets] = [this.#ties, this.#lines, this.#offsets];
    const [excess, weights] = [this.#excess, this.#weights];
    let change = 0;
    for (let tie = 0; tie < ties; tie++) {
      const here = lines[p * ties + tie];
      const there = lines[q * ties + tie];
      const mine = offsets[a * ties + tie];
      const theirs = offsets[b * ties + tie];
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
function kindsOf(rows: TableRows, groupings: readonly Int32Array[]): number[][] {
  const kinds = new Map<string, number>();
  const members = new Map<number, number[]>();
  for (let row = 0; row < rows.count; row++) {
    const kind = `${groupings.map((groupOf) => groupOf[row])} ${rows.parents.map((parentOf) => Number(parentOf[row] < 0))}`;
    if (!kinds.has(kind)) kinds.set(kind, kinds.size);
    pushTo(members, kinds.get(kind) as number, row);
  }
  return [...members.values()];
}

/** The row that ends up in each place. Exchanges stay within a kind, and add to no `faults`. */
async function arrange(
  mismatch: Mismatch,
  kinds: readonly number[][],
  faults: (place: number, row: number) => number,
  random: Random,
  run: Run,
): Promise<Uint32Array> {
  const rowIn = indices(sum(kinds.map(({ length }) => length)));
  let { error } = mismatch;
  if (error <= CLEAR_ERROR * mismatch.chance) return rowIn;
  const rounds = Math.min(MOST_ROUNDS, MOST_WORK / rowIn.length);
  let before = Number.POSITIVE_INFINITY;
  for (let round = 0; round < rounds && error < (1 - LEAST_PROGRESS) * before; round++) {
    before = error;
    for (const places of kinds) {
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
  const sources = [...copies.map(({ source }) => source), ...gaps.flatMap((gap) => gap.sources)];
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
  { model, guide, guidance }: Drawing,
  random: Random,
  run: Run,
): Promise<void> {
  const { spec } = rows;
  const { ties = [] } = spec;
  if (ties.length === 0 || !guide || guidance === 0 || rows.count < FEWEST_TIED_ROWS) return;
  const termsOf = (isMoved: (link: number) => boolean) => {
    const sides = sidesOf(tables, rows, random);
    const own = ties.flatMap(({ link, counts, ...tie }) => {
      const [above, own] = isMoved(link) ? [sides.above[link]?.[tie.above]?.group(), sides.own[tie.own]?.group()] : [];
      return above && own && counts.length === above.size * own.size ? [{ above, own, counts }] : [];
    });
    const { groupings } = contextOf(tables, rows);
    const exclusions = guide.spec.exclusions.filter(({ grouping }) => isMoved(groupings[grouping].link));
    return [new Mismatch(own, rows.count), countExcluded(exclusions, groupings, model.encode(rows.columns))] as const;
  };
  const loose = rows.earlyLinks.filter((link) => ties.some((tie) => tie.link === link) && isLoose(tables, rows, link));

  const [mismatch, excluded] = termsOf((link) => !loose.includes(link));
  const copied = spec.copies.map(({ column }) => Int32Array.from(rows.columns[column].codes));
  const rowIn = await arrange(mismatch, kindsOf(rows, [byPlace(rows).groupOf, ...copied]), excluded, random, run);
  for (const [position, column] of rows.columns.entries()) {
    if (!spec.filled.includes(position)) rows.setCells(position, takeCells(column, rowIn));
  }

  for (const link of loose) {
    const [mismatch, excluded] = termsOf((other) => other === link);
    const parentOf = rows.parents[link];
    const twins = rows.parents.filter((_, at) => at !== link && spec.links[at].parent === spec.links[link].parent);
    const faults = (place: number, row: number): number =>
      parentOf[place] >= 0 && twins.some((twin) => twin[row] === parentOf[place])
        ? Number.POSITIVE_INFINITY
        : excluded(place, row);
    const moved = parentOf.slice();
    for (const [place, row] of (await arrange(mismatch, kindsOf(rows, []), faults, random, run)).entries()) {
      moved[row] = parentOf[place];
    }
    rows.parents[link] = moved;
  }
}
