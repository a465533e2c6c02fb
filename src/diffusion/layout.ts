import { sum } from "../base/arrays.js";
import { normalRank, normalScore } from "../base/normal.js";
import type { Random } from "../base/random.js";
import type { Part } from "../codec/codec.js";

/** The position of a rank's normal score in the row vector. */
interface RankSlot {
  readonly kind: "rank";
  readonly start: number;
}

/** The position of a code's bits in the row vector, and of its levels in the vector of all levels. */
export interface CodeSlot {
  readonly kind: "code";
  readonly start: number;
  readonly bits: number;
  readonly firstLevel: number;
  readonly prior: readonly number[];
  readonly nulls: readonly number[];
}

type Slot = RankSlot | CodeSlot;

/**
 * Lays a row out as the vector that is diffused: `[normal scores of the ranks | analog bits of the codes]`. A codec
 * encodes its column as parts, each either a rank (a quantile from 0 to 1) or a code (one of several levels).
 */
export class Layout {
  /** One per part, in the order of the parts. */
  readonly slots: readonly Slot[];
  /** For each codec, the positions of its parts. These are known or unknown together. */
  readonly units: readonly (readonly number[])[];
  readonly scores: number;
  readonly levels: number;
  readonly width: number;
  /** The value of a 0 bit. That of a 1 bit is 1. */
  readonly bitOff: number;

  /** Whether a null or another special value has the mean score, 0, and not a random one that a network must ignore. */
  readonly #centresSpecials: boolean;

  constructor(partsByCodec: readonly (readonly Part[])[], bitOff: number, { centresSpecials = false } = {}) {
    this.#centresSpecials = centresSpecials;
    const parts = partsByCodec.flat();
    this.bitOff = bitOff;
    this.scores = parts.filter(({ kind }) => kind === "rank").length;
    let [score, width, levels, position] = [0, this.scores, 0, 0];
    this.slots = parts.map((part): Slot => {
      if (part.kind === "rank") return { kind: "rank", start: score++ };
      const bits = Math.ceil(Math.log2(part.counts.length));
      const total = sum(part.counts);
      const prior = part.counts.map((count) => count / total);
      const slot: Slot = { kind: "code", start: width, bits, firstLevel: levels, prior, nulls: part.nulls };
      width += bits;
      levels += prior.length;
      return slot;
    });
    this.width = width;
    this.levels = levels;
    this.units = partsByCodec.map((own) => own.map(() => position++));
  }

  bit(code: number, place: number): number {
    return (code >> place) & 1 ? 1 : this.bitOff;
  }

  /** The score that a network sees for a row's rank interval. A special value's interval is all ranks. */
  scoreOf(part: { low: Float32Array; high: Float32Array }, row: number, random: Random): number {
    return this.#centresSpecials && part.high[row] - part.low[row] === 1 ? 0 : drawScore(part, row, random);
  }

  /** The mean of clean rows. */
  centre(): Float32Array {
    const centre = new Float32Array(this.width);
    for (const slot of this.slots) {
      if (slot.kind === "rank") continue;
      for (let place = 0; place < slot.bits; place++) {
        centre[slot.start + place] = sum(slot.prior.map((share, code) => share * this.bit(code, place)));
      }
    }
    return centre;
  }

  /**
   * Decodes clean rows into an array of ranks or codes for each part. An invalid code, or any NaN, comes out as NaN.
   */
  read(rows: Float32Array, count: number): Float32Array[] {
    const threshold = (1 + this.bitOff) / 2;
    const { width } = this;
    return this.slots.map((slot) => {
      const values = new Float32Array(count);
      if (slot.kind === "rank") {
        for (let row = 0; row < count; row++) values[row] = normalRank(rows[row * width + slot.start]);
        return values;
      }
      for (let row = 0, at = slot.start; row < count; row++, at += width) {
        let code = 0;
        for (let place = 0; place < slot.bits; place++) {
          const value = rows[at + place];
          code |= Number.isNaN(value) ? -1 : Number(value > threshold) << place;
        }
        values[row] = code >= 0 && code < slot.prior.length ? code : Number.NaN;
      }
      return values;
    });
  }
}

/** The normal score of a uniform draw from a row's rank interval, so that tied values spread over their quantiles. */
export function drawScore(part: { low: Float32Array; high: Float32Array }, row: number, random: Random): number {
  return normalScore(part.low[row] + (part.high[row] - part.low[row]) * random.uniform());
}
