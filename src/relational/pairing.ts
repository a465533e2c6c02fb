/** Chooses the parents of new rows along one foreign key, in completion and in synthesis. */

import { countCodes, getOrInsert, pushTo } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Grouping } from "../constraints/grouping.js";
import { groupTuples } from "../constraints/keys.js";
import type { TypedColumn } from "../table/typed.js";
import { type Affinity, trustIn } from "./affinity.js";
import { placesOf } from "./counts.js";

/** Where a row and its parent must agree in some keys, a row can only have a parent of its own scope. */
export type Scopes = { readonly ofRow: Int32Array; readonly ofParent: Int32Array };

/** Gives rows and parents one scope where their cells in some columns are equal. Undefined without columns. */
export function scopesBy(own: readonly TypedColumn[], theirs: readonly TypedColumn[]): Scopes | undefined {
  if (own.length === 0) return undefined;
  const rows = own[0].codes.length;
  const { groupOf } = groupTuples([own, theirs], rows + theirs[0].codes.length);
  return { ofRow: groupOf.subarray(0, rows), ofParent: groupOf.subarray(rows) };
}

type Accepts = (row: number, parent: number) => boolean;

export interface Supply {
  /** How many children each parent may have. */
  readonly counts: Uint32Array;
  /** Whether the counts are only weights, so that a parent may have any number. */
  readonly endless?: boolean;
  readonly scopes?: Scopes;
  /** Two rows of one group must not get the same parent. It covers the real rows and then the new ones. */
  readonly distinctWithin?: Grouping;
}

/** The open places under some parents, which can be drawn by any grouping of the parents. */
class Places {
  /** A parent's row for each place. */
  readonly places: Uint32Array;
  readonly #taken: Uint8Array;
  readonly #pools = new Map<Grouping | undefined, Map<number, number[]>>();

  /** The rows that have `parents` already use up places. */
  constructor(
    private readonly supply: Supply,
    parents: Int32Array,
    private readonly random: Random,
  ) {
    const { counts, endless } = supply;
    const used = countCodes(endless ? [] : parents, counts.length);
    this.places = placesOf(counts.map((count, parent) => Math.max(0, count - used[parent])));
    this.#taken = new Uint8Array(this.places.length);
  }

  #pool(row: number, grouping?: Grouping, group = 0): number[] {
    const { scopes } = this.supply;
    const size = grouping?.size ?? 1;
    const pools = getOrInsert(this.#pools, grouping, () => new Map<number, number[]>());
    if (pools.size === 0) {
      for (const [place, parent] of this.places.entries())
        pushTo(pools, (scopes?.ofParent[parent] ?? 0) * size + (grouping?.groupOf[parent] ?? 0), place);
    }
    return pools.get((scopes?.ofRow[row] ?? 0) * size + group) ?? [];
  }

  /** Takes a random place for a row, in a group of parents or among all, and returns its parent. */
  take(row: number, accepts: Accepts, tries: number, grouping?: Grouping, group = 0): number | undefined {
    const pool = this.#pool(row, grouping, group);
    for (let refused = 0; pool.length > 0 && refused < tries; ) {
      const at = this.random.below(pool.length);
      const place = pool[at];
      if (this.#taken[place]) {
        pool[at] = pool[pool.length - 1];
        pool.pop();
      } else if (accepts(row, this.places[place])) return this.#claim(place);
      else refused++;
    }
    return undefined;
  }

  /** Takes a place for a row, if any at all is open and accepted. */
  takeAny(row: number, accepts: Accepts): number | undefined {
    if (!this.isLeftFor(row)) return undefined;
    const place = this.#pool(row).find((each) => !this.#taken[each] && accepts(row, this.places[each]));
    return place === undefined ? undefined : this.#claim(place);
  }

  #claim(place: number): number {
    this.#taken[place] = Number(!this.supply.endless);
    return this.places[place];
  }

  isLeftFor(row: number): boolean {
    const pool = this.#pool(row);
    while (pool.length > 0 && this.#taken[pool[pool.length - 1]]) pool.pop();
    return pool.length > 0;
  }
}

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
/** An affinity with this much trust is not given up for one with less. */
const FIRM_TRUST = 0.7;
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

  // One draw per row decides which affinities it follows, so that asking again does not raise their share.
  const draws = Float32Array.from(parents, () => random.uniform());
  const seenBy = (row: number, own: Grouping): number[] => examples.get(own)?.get(own.groupOf[first + row]) ?? [];
  const follows = (row: number, { own, trust, suggest }: Affinity): boolean =>
    draws[row] < (suggest ? trust : trustIn(seenBy(row, own).length, trust));
  const request = (row: number, { own, partner, trust, suggest }: Affinity): boolean => {
    const seen = seenBy(row, own);
    const takes = (group: number, test: Accepts): boolean => assign(row, places.take(row, test, TRIES, partner, group));
    for (let tried = 0; suggest && tried < TRIES; tried++) {
      const group = suggest(own.groupOf[first + row], random);
      if (group === undefined) break;
      if (takes(group, accepts)) return true;
    }
    if (suggest) return false;
    const followed = byExample.filter((other) => other.own === own && follows(row, other));
    const firm = followed.filter((other) => other.trust > trust && other.trust >= FIRM_TRUST);
    for (let tried = 0; tried < Math.min(TRIES, seen.length); tried++) {
      const example = seen[random.below(seen.length)];
      const agreesIn =
        (all: readonly Affinity[]): Accepts =>
        (_, parent) =>
          all.every(({ partner: { groupOf } }) => groupOf[parent] === groupOf[example]) && accepts(row, parent);
      // Best is a parent that resembles the example's in all that the row follows: a town of that name in the same state.
      if ([followed, firm].some((all) => takes(partner.groupOf[example], agreesIn(all)))) return true;
    }
    return false;
  };
  const requestUpTo = (row: number, last: number): boolean =>
    affinities.some((affinity, i) => {
      const isDue = i === last || (i < last && affinity.own === family);
      return isDue && follows(row, affinity) && request(row, affinity);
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
