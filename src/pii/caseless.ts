/** Fake values for a column that is unique even if case is ignored. */
import { firstAbove, getOrInsert } from "../base/arrays.js";
import { hashInto } from "../table/coded-batch.js";
import { foldText } from "../table/collation.js";
import type { Cell } from "../table/column.js";

type Maker = (row: number, title?: string) => Cell;

/** A set of texts by their 32-bit hashes, in about 12 bytes each. It may take a new text for a known one. */
class HashSet {
  #slots = new Int32Array(1024);
  #size = 0;
  readonly #hash = new Int32Array(2);

  #insert(hash: number): boolean {
    const mask = this.#slots.length - 1;
    let at = (Math.imul(hash, 0x9e3779b1) >>> 4) & mask;
    while (this.#slots[at] !== 0 && this.#slots[at] !== hash) at = (at + 1) & mask;
    const isNew = this.#slots[at] === 0;
    this.#slots[at] = hash;
    return isNew;
  }

  /** Whether the text was new. */
  add(text: string): boolean {
    hashInto(this.#hash, 0, text);
    if (!this.#insert(this.#hash[0] ^ this.#hash[1] || 1)) return false;
    if (2 * ++this.#size > this.#slots.length) {
      const old = this.#slots;
      this.#slots = new Int32Array(2 * old.length);
      for (const hash of old) if (hash !== 0) this.#insert(hash);
    }
    return true;
  }
}

/** How many of some ascending numbers are at most `limit`. */
function countUpTo(numbers: readonly number[], limit: number): number {
  return (numbers.at(-1) ?? limit) <= limit ? numbers.length : firstAbove(numbers, limit);
}

/**
 * Skips the values of `make` that equal an earlier or a `taken` one but for case. A row's value still depends on its
 * number alone, but all the rows before it are made once.
 */
export function distinctIgnoringCase(make: Maker, taken: ReadonlySet<string>): Maker {
  const series = new Map<string, (row: number) => Cell>();
  const start = (title: string): ((row: number) => Cell) => {
    const seen = new HashSet();
    for (const text of taken) seen.add(foldText(text));
    /** For each value that was skipped, the row that would have had it. */
    const skips: number[] = [];
    let made = 0;
    return (row) => {
      while (made - skips.length <= row) {
        const cell = make(made++, title);
        if (!seen.add(foldText(String(cell)))) skips.push(made - 1 - skips.length);
        else if (made - skips.length > row) return cell;
      }
      return make(row + countUpTo(skips, row), title);
    };
  };
  return (row, title = "") => getOrInsert(series, title, () => start(title))(row);
}
