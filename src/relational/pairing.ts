/** Gives new rows plausible parents, within the places that those have open. */
import type { Random } from "../base/random.js";
import type { Affinity, Grouping } from "./affinity.js";

/** In place of a parent: the row has none yet. */
export const UNPAIRED = -3;

export interface Pairing {
  /** The parent of each real row, or a negative number. The new rows follow these in every grouping. */
  readonly realParents: Int32Array;
  /** The parent of each new row so far. Those that are `UNPAIRED` are to be paired. */
  readonly newParents: Int32Array;
  readonly affinities: readonly Affinity[];
  /** The grouping in which rows that were just paired serve as examples too, as siblings do. */
  readonly family?: Grouping;
  /** A parent's row for each place. */
  readonly places: Uint32Array;
  /** Whether a place can be taken again and again. */
  readonly endless: boolean;
  /** Two rows of one rival group must not get the same parent. Covers real rows and new ones. */
  readonly rivals?: Grouping;
  /** Where keys share columns, a new row can only have a parent of its own scope. */
  readonly scopes?: { readonly ofRow: Int32Array; readonly ofParent: Int32Array };
}

/** How many examples, and how many places, are tried before moving on. */
const TRIES = 3;
const MOST_SWAP_TRIES = 2000;

function pushTo(lists: Map<number, number[]>, key: number, value: number): void {
  const list = lists.get(key);
  if (list) list.push(value);
  else lists.set(key, [value]);
}

/** The open places, which can be drawn by any grouping of the parents. */
class Places {
  readonly #pairing: Pairing;
  readonly #random: Random;
  readonly #taken: Uint8Array;
  readonly #pools = new Map<Grouping | undefined, Map<number, number[]>>();

  constructor(pairing: Pairing, random: Random) {
    this.#pairing = pairing;
    this.#random = random;
    this.#taken = new Uint8Array(pairing.places.length);
  }

  #pool(row: number, grouping: Grouping | undefined, group: number): number[] {
    const { places, scopes } = this.#pairing;
    const size = grouping?.size ?? 1;
    let pools = this.#pools.get(grouping);
    if (!pools) {
      pools = new Map();
      for (const [place, parent] of places.entries()) {
        pushTo(pools, (scopes?.ofParent[parent] ?? 0) * size + (grouping?.groupOf[parent] ?? 0), place);
      }
      this.#pools.set(grouping, pools);
    }
    return pools.get((scopes?.ofRow[row] ?? 0) * size + group) ?? [];
  }

  /** Takes a random place for a row, in a group of parents or among all, and returns its parent. */
  take(
    row: number,
    accepts: (parent: number) => boolean,
    tries: number,
    grouping?: Grouping,
    group = 0,
  ): number | undefined {
    const { places, endless } = this.#pairing;
    const pool = this.#pool(row, grouping, group);
    for (let refused = 0; pool.length > 0 && refused < tries; ) {
      const at = this.#random.below(pool.length);
      const place = pool[at];
      if (this.#taken[place]) {
        pool[at] = pool[pool.length - 1];
        pool.pop();
      } else if (accepts(places[place])) {
        this.#taken[place] = Number(!endless);
        return places[place];
      } else refused++;
    }
    return undefined;
  }
}

/**
 * Each new row looks at a real row that resembles it, and asks for a parent that resembles that row's. All rows get
 * to ask by the strongest affinity before any falls back on a weaker one, and the last are paired at random.
 * Returns each new row's parent.
 */
export function pairRows(pairing: Pairing, random: Random): Int32Array {
  const { realParents, affinities, family, rivals, scopes } = pairing;
  const first = realParents.length;
  const parents = pairing.newParents.slice();
  const rows = [...parents.keys()].filter((row) => parents[row] === UNPAIRED);
  const places = new Places(pairing, random);
  const examples = new Map(affinities.map(({ own }) => [own, new Map<number, number[]>()]));
  const used = new Set<string>();
  const pairKey = (row: number, parent: number): string => `${rivals?.groupOf[row]} ${parent}`;
  const accepts = (row: number, parent: number): boolean => !rivals || !used.has(pairKey(first + row, parent));
  const note = (row: number, parent: number): void => {
    if (rivals) used.add(pairKey(row, parent));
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

  const ask = (row: number, { own, partner }: Affinity): boolean => {
    const seen = examples.get(own)?.get(own.groupOf[first + row]) ?? [];
    for (let tried = 0; tried < Math.min(TRIES, seen.length); tried++) {
      const group = partner.groupOf[seen[random.below(seen.length)]];
      if (
        settle(
          row,
          places.take(row, (parent) => accepts(row, parent), TRIES, partner, group),
        )
      )
        return true;
    }
    return false;
  };
  // One draw per row decides which affinities it follows, so that asking again does not raise their share.
  const doubts = Float32Array.from(parents, () => random.uniform());
  const askUpTo = (row: number, last: number): boolean =>
    affinities.some(
      (affinity, i) =>
        i <= last && (i === last || affinity.own === family) && doubts[row] < affinity.trust && ask(row, affinity),
    );

  let open = random.shuffle([...rows]);
  for (let round = 0; round < affinities.length; round++) open = open.filter((row) => !askUpTo(row, round));
  open = open.filter(
    (row) =>
      !askUpTo(row, affinities.length) &&
      !settle(
        row,
        places.take(row, (parent) => accepts(row, parent), 10 * TRIES),
      ),
  );

  // What is left are rows whose rivals hold every open parent. Such a row trades with one that can take that parent.
  for (const row of rivals ? open : []) {
    const spare = places.take(row, () => true, 1);
    for (let tried = 0; spare !== undefined && tried < MOST_SWAP_TRIES && parents[row] === UNPAIRED; tried++) {
      const other = rows[random.below(rows.length)];
      const theirs = parents[other];
      if (accepts(row, spare)) settle(row, spare);
      else if (
        theirs >= 0 &&
        scopes?.ofRow[row] === scopes?.ofRow[other] &&
        accepts(row, theirs) &&
        accepts(other, spare)
      ) {
        used.delete(pairKey(first + other, theirs));
        settle(other, spare);
        settle(row, theirs);
      }
    }
  }
  return parents;
}
