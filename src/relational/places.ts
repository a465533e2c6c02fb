import { countCodes, getOrInsert, pushTo } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { Grouping } from "../constraints/grouping.js";
import { groupTuples } from "../constraints/keys.js";
import type { TypedColumn } from "../table/typed.js";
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
export class Places {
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
