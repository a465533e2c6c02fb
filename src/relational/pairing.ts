/** Chooses the parents of new rows along one foreign key, in completion and in synthesis. */

import { pushTo } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Grouping } from "../constraints/grouping.js";
import type { Affinity } from "./affinity.js";
import { Places, type Supply } from "./places.js";

/** In place of a parent: the row has none yet. */
export const UNPAIRED = -3;

export interface Pairing {
  /** The parent of each real row, or a negative number. The new rows follow these in every grouping. */
  readonly realParents?: Int32Array;
  /** The parent of each new row. `pairRows` replaces the entries that are `UNPAIRED`. */
  readonly parents: Int32Array;
  readonly affinities: readonly Affinity[];
  /** The grouping in which rows that were just paired serve as examples too, as siblings do. */
  readonly family?: Grouping;
  /** A parent that stands for a null key, and which any rows may share. */
  readonly nullParent?: number;
  /** The order in which new rows choose. Default: a random one. */
  readonly order?: readonly number[];
  /** Whether a new row must not have a parent, whatever the others have. */
  forbids(row: number, parent: number): boolean;
}

/** How many examples, and how many places, are tried before moving on. */
const TRIES = 3;
/** Bounds the search for augmenting paths, where the counts allow no complete pairing. */
const MOST_SEARCH_WORK = 2e6;

/**
 * Each new row looks at a real row that resembles it, and takes a place under a parent that resembles that row's. All
 * rows try the strongest affinity before any falls back on a weaker one, and the last are paired at random.
 */
export async function pairRows(pairing: Pairing, supply: Supply, random: Random, run: Run): Promise<void> {
  const { realParents = [], parents, affinities, family } = pairing;
  const { distinctWithin, scopes } = supply;
  if (!parents.includes(UNPAIRED)) return;
  const places = new Places(supply, parents, random);
  if (places.places.length === 0) return;
  const first = realParents.length;
  const rows = [...parents.keys()].filter((row) => parents[row] === UNPAIRED);
  const byExample = affinities.filter(({ suggest }) => !suggest);
  const examples = new Map(byExample.map(({ own }) => [own, new Map<number, number[]>()]));
  const used = new Set<string>();
  const pairKey = (row: number, parent: number): string => `${distinctWithin?.groupOf[row]} ${parent}`;
  let work = 0;
  const accepts = (row: number, parent: number): boolean => {
    work++;
    return !pairing.forbids(row, parent) && !(distinctWithin && used.has(pairKey(first + row, parent)));
  };
  const record = (row: number, parent: number): void => {
    if (distinctWithin && parent !== pairing.nullParent) used.add(pairKey(row, parent));
    for (const [own, lists] of examples) {
      if (own.groupOf[row] >= 0 && (row < first || own === family)) pushTo(lists, own.groupOf[row], parent);
    }
  };
  const assign = (row: number, parent: number | undefined): boolean => {
    if (parent === undefined) return false;
    parents[row] = parent;
    record(first + row, parent);
    return true;
  };
  for (const [row, parent] of [...realParents, ...parents].entries()) if (parent >= 0) record(row, parent);

  const request = (row: number, { own, partner, suggest }: Affinity): boolean => {
    const ownGroup = own.groupOf[first + row];
    const seen = examples.get(own)?.get(ownGroup) ?? [];
    for (let tried = 0; tried < (suggest ? TRIES : Math.min(TRIES, seen.length)); tried++) {
      const group = suggest ? suggest(ownGroup, random) : partner.groupOf[seen[random.below(seen.length)]];
      if (group === undefined) break;
      if (assign(row, places.take(row, accepts, TRIES, partner, group))) return true;
    }
    return false;
  };
  // One draw per row decides which affinities it follows, so that asking again does not raise their share.
  const draws = Float32Array.from(parents, () => random.uniform());
  // A Pólya urn: however large a family gets, two of its rows agree as often as the first two do.
  const trustOf = (row: number, { own, trust, grows }: Affinity): number => {
    if (!grows) return trust;
    const seen = examples.get(own)?.get(own.groupOf[first + row])?.length ?? 0;
    return (seen * trust) / (seen * trust + 1 - trust);
  };
  const requestUpTo = (row: number, last: number): boolean =>
    affinities.some((affinity, i) => {
      const isDue = i === last || (i < last && affinity.own === family);
      return isDue && draws[row] < trustOf(row, affinity) && request(row, affinity);
    });

  let open = pairing.order?.filter((row) => parents[row] === UNPAIRED) ?? random.shuffle([...rows]);
  for (let round = 0; round < affinities.length; round++) {
    await run.pause();
    open = open.filter((row) => !requestUpTo(row, round));
  }
  await run.pause();
  open = open.filter(
    (row) => !requestUpTo(row, affinities.length) && !assign(row, places.take(row, accepts, 10 * TRIES)),
  );

  // The rest can have none of the open parents. As in bipartite matching, a breadth-first search finds an augmenting
  // path: the row takes another's parent, which takes a third's, until one can have an open place.
  work = 0;
  const augment = (start: number): void => {
    const takerOf = new Map<number, number>();
    const queue = [start];
    const offset = random.below(rows.length);
    for (const row of queue) {
      for (let i = 0; i < rows.length && work++ < MOST_SEARCH_WORK; i++) {
        const other = rows[(offset + i) % rows.length];
        const theirs = parents[other];
        if (theirs < 0 || (takerOf.get(theirs) ?? row) !== row || scopes?.ofRow[row] !== scopes?.ofRow[other]) continue;
        if (!accepts(row, theirs)) continue;
        takerOf.set(theirs, row);
        queue.push(other);
        let gained = places.takeAny(other, accepts);
        if (gained === undefined) continue;
        for (let mover: number | undefined = other; mover !== undefined; mover = takerOf.get(gained)) {
          const lost: number = parents[mover];
          used.delete(pairKey(first + mover, lost));
          assign(mover, gained);
          gained = lost;
        }
        return;
      }
    }
  };
  for (const [i, row] of open.entries()) {
    if (work >= MOST_SEARCH_WORK) break;
    if (i % 64 === 0) await run.pause();
    const direct = assign(row, places.takeAny(row, accepts));
    if (!direct && !supply.endless && places.isLeftFor(row)) augment(row);
  }
}
