/** Gives new rows plausible parents, within the places that those have open. */

import { pushTo } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Grouping } from "../constraints/grouping.js";
import type { Affinity } from "./affinity.js";
import { Places, type Supply } from "./places.js";

/** In place of a parent: the row has none yet. */
export const UNPAIRED = -3;

export interface Pairing extends Supply {
  /** The parent of each real row, or a negative number. The new rows follow these in every grouping. */
  readonly realParents: Int32Array;
  /** The parent of each new row so far. Those that are `UNPAIRED` are to be paired. */
  readonly newParents: Int32Array;
  readonly affinities: readonly Affinity[];
  /** The grouping in which rows that were just paired serve as examples too, as siblings do. */
  readonly family?: Grouping;
  /** Two rows of one rival group must not get the same parent. Covers real rows and new ones. */
  readonly rivals?: Grouping;
  /** A parent that stands for a null key, and which rivals may share. */
  readonly nobody?: number;
  /** The order in which new rows ask. Default: a random one. */
  readonly order?: readonly number[];
  /** Whether a new row must not have a parent, whatever the others have. */
  forbids(row: number, parent: number): boolean;
}

/** How many examples, and how many places, are tried before moving on. */
const TRIES = 3;
/** Bounds the search for trades where the counts allow no pairing at all. */
const MOST_TRADING_WORK = 2e6;

/**
 * Each new row looks at a real row that resembles it, and asks for a parent that resembles that row's. All rows get
 * to ask by the strongest affinity before any falls back on a weaker one, and the last are paired at random.
 * Returns each new row's parent.
 */
export async function pairRows(pairing: Pairing, random: Random, run: Run): Promise<Int32Array> {
  const { realParents, affinities, family, rivals, scopes } = pairing;
  const first = realParents.length;
  const parents = pairing.newParents.slice();
  const rows = [...parents.keys()].filter((row) => parents[row] === UNPAIRED);
  const places = new Places(pairing, random);
  const byExample = affinities.filter(({ suggest }) => !suggest);
  const examples = new Map(byExample.map(({ own }) => [own, new Map<number, number[]>()]));
  const used = new Set<string>();
  const pairKey = (row: number, parent: number): string => `${rivals?.groupOf[row]} ${parent}`;
  let work = 0;
  const accepts = (row: number, parent: number): boolean => {
    work++;
    return !pairing.forbids(row, parent) && !(rivals && used.has(pairKey(first + row, parent)));
  };
  const acceptedBy = (row: number) => (parent: number) => accepts(row, parent);
  const note = (row: number, parent: number): void => {
    if (rivals && parent !== pairing.nobody) used.add(pairKey(row, parent));
    for (const [own, lists] of examples) {
      if (own.groupOf[row] >= 0 && (row < first || own === family)) pushTo(lists, own.groupOf[row], parent);
    }
  };
  const settle = (row: number, parent: number | undefined): boolean => {
    if (parent === undefined) return false;
    parents[row] = parent;
    note(first + row, parent);
    return true;
  };
  for (const [row, parent] of [...realParents, ...parents].entries()) if (parent >= 0) note(row, parent);

  const ask = (row: number, { own, partner, suggest }: Affinity): boolean => {
    const ownGroup = own.groupOf[first + row];
    const seen = examples.get(own)?.get(ownGroup) ?? [];
    for (let tried = 0; tried < (suggest ? TRIES : Math.min(TRIES, seen.length)); tried++) {
      const group = suggest ? suggest(ownGroup, random) : partner.groupOf[seen[random.below(seen.length)]];
      if (group === undefined) break;
      if (settle(row, places.take(row, acceptedBy(row), TRIES, partner, group))) return true;
    }
    return false;
  };
  // One draw per row decides which affinities it follows, so that asking again does not raise their share.
  const doubts = Float32Array.from(parents, () => random.uniform());
  // A Pólya urn: however large a family gets, two of its rows agree as often as the first two do.
  const trustOf = (row: number, { own, trust, grows }: Affinity): number => {
    const seen = grows ? (examples.get(own)?.get(own.groupOf[first + row])?.length ?? 0) : 1;
    return grows ? (seen * trust) / (seen * trust + 1 - trust) : trust;
  };
  const askUpTo = (row: number, last: number): boolean =>
    affinities.some(
      (affinity, i) =>
        i <= last &&
        (i === last || affinity.own === family) &&
        doubts[row] < trustOf(row, affinity) &&
        ask(row, affinity),
    );

  let open = pairing.order?.filter((row) => parents[row] === UNPAIRED) ?? random.shuffle([...rows]);
  for (let round = 0; round < affinities.length; round++) {
    await run.pause();
    open = open.filter((row) => !askUpTo(row, round));
  }
  await run.pause();
  open = open.filter(
    (row) => !askUpTo(row, affinities.length) && !settle(row, places.take(row, acceptedBy(row), 10 * TRIES)),
  );

  // What is left are rows that can have none of the open parents. Such a row takes another's parent, who takes a third's,
  // until one can have an open place. Searching breadth first finds such a chain whenever there is one.
  work = 0;
  const makeRoom = (start: number): void => {
    const takerOf = new Map<number, number>();
    const queue = [start];
    const offset = random.below(rows.length);
    for (const row of queue) {
      for (let i = 0; i < rows.length && work++ < MOST_TRADING_WORK; i++) {
        const other = rows[(offset + i) % rows.length];
        const theirs = parents[other];
        if (theirs < 0 || (takerOf.get(theirs) ?? row) !== row || scopes?.ofRow[row] !== scopes?.ofRow[other]) continue;
        if (!accepts(row, theirs)) continue;
        takerOf.set(theirs, row);
        queue.push(other);
        let gained = places.takeAny(other, acceptedBy(other));
        if (gained === undefined) continue;
        for (let mover: number | undefined = other; mover !== undefined; mover = takerOf.get(gained)) {
          const lost: number = parents[mover];
          used.delete(pairKey(first + mover, lost));
          settle(mover, gained);
          gained = lost;
        }
        return;
      }
    }
  };
  for (const [i, row] of open.entries()) {
    if (work >= MOST_TRADING_WORK) break;
    if (i % 64 === 0) await run.pause();
    const direct = settle(row, places.takeAny(row, acceptedBy(row)));
    if (!direct && !pairing.endless && places.isLeftFor(row)) makeRoom(row);
  }
  return parents;
}
