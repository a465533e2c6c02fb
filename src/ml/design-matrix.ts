/** Rows as dense vectors: one coordinate for each number, and a one-hot encoding for each category. */

import { levelBins } from "./binning.js";
import type { Field, Frame } from "./frame.js";

/** A column's first coordinate, with its scaled numbers or its levels. */
type Part = { readonly start: number } & ({ readonly numbers: Float64Array } | { readonly bins: Uint8Array });

export class DesignMatrix {
  readonly width: number;
  readonly #parts: Part[];
  readonly #mark: number;

  /** `scale` transforms the numeric column at a position. `mark` takes the place of 1 in the one-hot encodings. */
  constructor(frame: Frame, scale: (field: Field, position: number) => Float64Array, mark = 1) {
    let width = 0;
    this.#parts = frame.fields.map((field, position) => {
      if (field.kind === "number") return { start: width++, numbers: scale(field, position) };
      const { bins, count } = levelBins(field);
      width += count;
      return { start: width - count, bins };
    });
    this.width = width;
    this.#mark = mark;
  }

  /** Writes some rows one after another, each `stride` long, and clears the rest. */
  fill(target: Float32Array, rows: Uint32Array, stride = this.width): Float32Array {
    target.fill(0);
    for (const part of this.#parts) {
      const { start } = part;
      if ("numbers" in part) for (let i = 0; i < rows.length; i++) target[i * stride + start] = part.numbers[rows[i]];
      else for (let i = 0; i < rows.length; i++) target[i * stride + start + part.bins[rows[i]]] = this.#mark;
    }
    return target;
  }

  /** The squared distances from one row to some others, in double precision. */
  squaredDistances(row: number, others: Uint32Array): Float64Array {
    const squares = new Float64Array(others.length);
    const mismatch = 2 * this.#mark ** 2;
    for (const part of this.#parts) {
      if ("numbers" in part) {
        const { numbers } = part;
        for (let i = 0; i < others.length; i++) squares[i] += (numbers[others[i]] - numbers[row]) ** 2;
      } else {
        const { bins } = part;
        for (let i = 0; i < others.length; i++) if (bins[others[i]] !== bins[row]) squares[i] += mismatch;
      }
    }
    return squares;
  }
}
