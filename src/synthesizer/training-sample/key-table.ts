const SLOT = 3;

/** A hash table from 64-bit hashes to indices. It is probed for every cell of a file, so it stays on a typed array. */
export class KeyTable {
  /** Each slot is a key's two halves and its value plus one. */
  #slots = new Int32Array(16 * SLOT);
  #mask = 15;
  #size = 0;

  /** The value for the key at `keys[at]`, or -1. */
  get(keys: Int32Array, at: number): number {
    return this.#slots[this.#find(keys[at], keys[at + 1]) + 2] - 1;
  }

  /** Adds a key, which must be new. */
  add(keys: Int32Array, at: number, value: number): void {
    this.#slots.set([keys[at], keys[at + 1], value + 1], this.#find(keys[at], keys[at + 1]));
    if (4 * ++this.#size <= this.#mask) return;
    const old = this.#slots;
    [this.#slots, this.#mask] = [new Int32Array(2 * old.length), 2 * this.#mask + 1];
    for (let i = 0; i < old.length; i += SLOT)
      if (old[i + 2] > 0) this.#slots.set(old.subarray(i, i + SLOT), this.#find(old[i], old[i + 1]));
  }

  #find(low: number, high: number): number {
    const slots = this.#slots;
    const mask = this.#mask;
    for (let slot = (low ^ high) & mask; ; slot = (slot + 1) & mask) {
      const at = slot * SLOT;
      if ((slots[at] === low && slots[at + 1] === high) || slots[at + 2] === 0) return at;
    }
  }
}
