import { pushTo } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Grouping } from "../constraints/grouping.js";

export interface Supply {
  /** A parent's row for each place. */
  readonly places: Uint32Array;
  /** Whether a place can be taken again and again. */
  readonly endless: boolean;
  /** Where keys share columns, a new row can only have a parent of its own scope. */
  readonly scopes?: { readonly ofRow: Int32Array; readonly ofParent: Int32Array };
}

/** The open places, which can be drawn by any grouping of the parents. */
export class Places {
  readonly #supply: Supply;
  readonly #random: Random;
  readonly #taken: Uint8Array;
  readonly #pools = new Map<Grouping | undefined, Map<number, number[]>>();

  constructor(supply: Supply, random: Random) {
    this.#supply = supply;
    this.#random = random;
    this.#taken = new Uint8Array(supply.places.length);
  }

  #pool(row: number, grouping: Grouping | undefined, group: number): number[] {
    const { places, scopes } = this.#supply;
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
    const { places, endless } = this.#supply;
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

  /** Takes a place for a row, if any at all is open and accepted. */
  takeAny(row: number, accepts: (parent: number) => boolean): number | undefined {
    const { places, endless } = this.#supply;
    if (!this.isLeftFor(row)) return undefined;
    const place = this.#pool(row, undefined, 0).find((each) => !this.#taken[each] && accepts(places[each]));
    if (place === undefined) return undefined;
    this.#taken[place] = Number(!endless);
    return places[place];
  }

  isLeftFor(row: number): boolean {
    const pool = this.#pool(row, undefined, 0);
    while (pool.length > 0 && this.#taken[pool[pool.length - 1]]) pool.pop();
    return pool.length > 0;
  }
}
