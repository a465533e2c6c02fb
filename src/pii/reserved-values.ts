/** The real ids and texts of a table that is too large to hold, which made-up ones must not repeat. */
import type { RandomKey } from "../base/random.js";
import { hashInto } from "../table/coded-batch.js";
import type { Cell, Cells } from "../table/column.js";
import { reachesCounter } from "./identifier.js";
import { avoidsReal, type FakeMaker, type FakeSpec } from "./placeholders.js";

/** Text that need not be unique may have no new values left, and is real after so many tries. */
const MOST_TRIES = 100;
const MOST_BYTES = 2 ** 31;

/** A Bloom filter of a byte per row. It knows every cell that was added, and mistakes about one other in ten for one. */
class Filter {
  readonly #bytes: Uint8Array;
  readonly #hash = new Int32Array(2);

  constructor(rowCount: number) {
    this.#bytes = new Uint8Array(Math.min(rowCount, MOST_BYTES));
  }

  #locate(cell: Cell): [at: number, bits: number] {
    hashInto(this.#hash, 0, String(cell));
    const [low, high] = this.#hash;
    return [(low >>> 0) % this.#bytes.length, (1 << (high & 7)) | (1 << ((high >> 3) & 7)) | (1 << ((high >> 6) & 7))];
  }

  add(cell: Cell): void {
    const [at, bits] = this.#locate(cell);
    this.#bytes[at] |= bits;
  }

  mayHave(cell: Cell): boolean {
    const [at, bits] = this.#locate(cell);
    return (this.#bytes[at] & bits) === bits;
  }
}

/** It has to `note` every row before a value is made. Columns go by their position in the model. */
export class ReservedValues {
  readonly #filters = new Map<number, Filter>();
  /** The values used so far, by key. */
  readonly #used = new Map<string, number>();

  /** `excerpt` has the largest counter of each id. Only the columns that are `wanted` will be made up. */
  constructor(
    private readonly spec: FakeSpec,
    excerpt: readonly Cells[],
    rowCount: number,
    wanted: (position: number) => boolean = () => true,
  ) {
    for (const { column, ...standIn } of spec.standIns) {
      const mayClash =
        standIn.kind === "id" && standIn.pattern.kind === "sequence"
          ? reachesCounter(standIn.pattern, excerpt[column].cells)
          : avoidsReal(spec.columns[column].schema);
      if (mayClash && wanted(column)) this.#filters.set(column, new Filter(rowCount));
    }
  }

  /** Whether any column could clash. */
  get isNeeded(): boolean {
    return this.#filters.size > 0;
  }

  note(columns: readonly Cells[]): void {
    for (const [position, filter] of this.#filters) for (const cell of columns[position].cells) filter.add(cell);
  }

  /** Takes the values of `make` in turn, whichever row asks, and passes over those that may be real. */
  skipping(position: number, key: RandomKey, make: FakeMaker): FakeMaker {
    const filter = this.#filters.get(position);
    if (!filter) return make;
    const { type, unique } = this.spec.columns[position].schema;
    const [name, mostTries] = [JSON.stringify(key), type === "id" || unique ? Infinity : MOST_TRIES];
    return (_, title) => {
      const first = this.#used.get(name) ?? 0;
      let next = first;
      let cell = make(next++, title);
      while (filter.mayHave(cell) && next - first < mostTries) cell = make(next++, title);
      this.#used.set(name, next);
      return cell;
    };
  }
}
