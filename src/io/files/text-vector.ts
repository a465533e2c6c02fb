import native from "@duckdb/node-bindings";
import { hashInto } from "../../table/coded-batch.js";

/** DuckDB's strings are four words: a length, then the bytes themselves, padded with zeros, or a prefix and a pointer. */
const WORDS = 4;
const LONGEST_INLINE = 12;

function mix(hash: number, word: number, factor: number): number {
  const product = Math.imul(hash ^ word, factor);
  return product ^ (product >>> 15);
}

/** Reads a DuckDB text vector in place. The client library is far slower, and drops a leading U+FEFF. */
export class TextVector {
  readonly #bytes: Buffer;
  readonly #words: Int32Array;
  readonly #valid: Uint8Array | null;

  static isInline(text: string): boolean {
    return Buffer.byteLength(text) <= LONGEST_INLINE;
  }

  constructor(vector: native.Vector, rowCount: number) {
    const { buffer, byteOffset, byteLength } = native.vector_get_data(vector, 4 * WORDS * rowCount);
    this.#bytes = Buffer.from(buffer, byteOffset, byteLength);
    this.#words = new Int32Array(buffer, byteOffset, WORDS * rowCount);
    this.#valid = native.vector_get_validity(vector, 8 * Math.ceil(rowCount / 64));
  }

  #isNull(row: number): boolean {
    return this.#valid !== null && ((this.#valid[row >> 3] >> (row & 7)) & 1) === 0;
  }

  at(row: number): string | null {
    if (this.#isNull(row)) return null;
    const bytes = this.#bytes;
    const length = this.#words[WORDS * row];
    const start = 4 * (WORDS * row + 1);
    if (length <= LONGEST_INLINE) return bytes.toString("utf8", start, start + length);
    const far = native.get_data_from_pointer(bytes.buffer as ArrayBuffer, bytes.byteOffset + start + 4, length);
    return Buffer.from(far.buffer, far.byteOffset, length).toString();
  }

  /** A 64-bit hash per row, as in `CodedBatch.keys`. Passing DuckDB's own `hashes` saves fetching long strings. */
  keys(hashes?: Int32Array, numbers?: Float64Array): Int32Array {
    const words = this.#words;
    const keys = new Int32Array(words.length / 2);
    for (let row = 0, at = 0; at < words.length; row++, at += WORDS) {
      if (this.#isNull(row) || (numbers !== undefined && Number.isFinite(numbers[row]))) continue;
      const length = words[at];
      if (hashes !== undefined) {
        keys[2 * row] = hashes[2 * row];
        keys[2 * row + 1] = hashes[2 * row + 1];
      } else if (length <= LONGEST_INLINE) {
        const a = words[at + 1];
        const b = words[at + 2];
        const c = words[at + 3];
        keys[2 * row] = mix(mix(mix(length + 1, a, 0x9e3779b1), b, 0x85ebca6b), c, 0xc2b2ae35);
        keys[2 * row + 1] = mix(mix(mix(mix(length, -1, 0x27d4eb2f), c, 0x165667b1), a, 0x7feb352d), b, 0x846ca68b);
      } else hashInto(keys, 2 * row, this.at(row));
    }
    return keys;
  }
}
