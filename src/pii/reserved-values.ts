/** The real ids and texts of a table that is too large to hold, which fake values must not repeat. */
import type { RandomKey } from "../base/random.js";
import { hashInto } from "../table/coded-batch.js";
import type { Cell, Cells } from "../table/column.js";
import { reachesCounter } from "./identifier.js";
import { avoidsReal, type FakeMaker, type FakeSpec } from "./placeholders.js";

/** Text that need not be unique may have no new values left, so after this many tries a real one is accepted. */
const MOST_TRIES = 100;
/** The values that are set aside for each id that repeats. All seem to be real once in 100 million ids. */
const SPARES = 8;
const MOST_BYTES = 2 ** 31;

/**
 * A blocked Bloom filter of one byte per row. About one in ten of the cells that were not added is a false positive.
 */
class BloomFilter {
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

/** All real rows must be passed to `note` before any value is generated. Columns go by their position in the model. */
export class ReservedValues {
  readonly #filters = new Map<number, BloomFilter>();
  /** How many values each generator has used so far, by its random key. */
  readonly #used = new Map<string, number>();

  /** `sample` must hold the largest counter of each id. Only the columns that are `wanted` will be faked. */
  constructor(
    private readonly spec: FakeSpec,
    sample: readonly Cells[],
    rowCount: number,
    wanted: (position: number) => boolean = () => true,
  ) {
    for (const { column, ...fake } of spec.standIns) {
      const mayClash =
        fake.kind === "id" && fake.pattern.kind === "sequence"
          ? reachesCounter(fake.pattern, sample[column].cells)
          : avoidsReal(spec.columns[column].schema);
      if (mayClash && wanted(column)) this.#filters.set(column, new BloomFilter(rowCount));
    }
  }

  /** Whether any column could clash. */
  get isNeeded(): boolean {
    return this.#filters.size > 0;
  }

  note(columns: readonly Cells[]): void {
    for (const [position, filter] of this.#filters) for (const cell of columns[position].cells) filter.add(cell);
  }

  mayBeReal(position: number, cell: Cell): boolean {
    return this.#filters.get(position)?.mayHave(cell) ?? false;
  }

  /**
   * Wraps a generator so that it gives its values in sequence, whichever row asks, and skips those that may be real.
   */
  skipping(position: number, key: RandomKey, make: FakeMaker): FakeMaker {
    const filter = this.#filters.get(position);
    if (!filter) return make;
    const { type, unique } = this.spec.columns[position].schema;
    const [name, mostTries] = [JSON.stringify(key), type === "id" || unique ? Infinity : MOST_TRIES];
    if (this.spec.standIns.some(({ column, repeats }) => column === position && repeats)) {
      // Rows that share a number must get the same value, so each number has its own run of tries.
      return (number, title) => {
        let tries = 0;
        let cell = make(number * SPARES, title);
        while (filter.mayHave(cell) && ++tries < SPARES) cell = make(number * SPARES + tries, title);
        return cell;
      };
    }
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
