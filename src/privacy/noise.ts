/**
 * Exact samplers for differential privacy, after Canonne, Kamath and Steinke (2020), "The discrete Gaussian for
 * differential privacy". They use integers alone: the low bits of floating-point noise can give a count away.
 */
import { randomFillSync } from "node:crypto";

/** A variance or scale is rounded up to a multiple of 1 / GRID. */
const GRID = 2n ** 20n;

/** The numerator over `GRID` of a fraction that is surely above `value`, even if that was rounded down a few times. */
const roundUp = (value: number): bigint => BigInt(Math.ceil(value * Number(GRID) * (1 + 2 ** -40)));

/** Random noise from the system's secure generator. Tests pass a seeded `fill`; no option reaches it. */
export class Noise {
  readonly #pool = new BigUint64Array(512);
  #next = this.#pool.length;

  constructor(private readonly fill: (words: BigUint64Array) => void = randomFillSync) {}

  /** A whole number from 0 to `count - 1`, each equally likely. */
  below(count: number): number {
    return Number(this.#below(BigInt(count)));
  }

  /** An integer x with probability proportional to exp(-x² / (2 variance)). */
  gaussian(variance: number): number {
    const top = roundUp(variance);
    const scale = BigInt(Math.floor(Math.sqrt(variance)) + 1);
    const bottom = 2n * top * GRID * scale * scale;
    for (;;) {
      const x = this.#laplace(scale);
      // Accepted with probability exp(-(|x| - variance / scale)² / (2 variance)).
      const gap = (x < 0n ? -x : x) * GRID * scale - top;
      if (this.#decays(gap * gap, bottom)) return Number(x);
    }
  }

  /** An index with probability proportional to exp(score / scale). The scores are integers. */
  softmax(scores: ArrayLike<number>, scale: number): number {
    let best = -Infinity;
    for (let i = 0; i < scores.length; i++) best = Math.max(best, scores[i]);
    const bottom = roundUp(scale);
    for (;;) {
      const index = this.below(scores.length);
      if (this.#decays((BigInt(best) - BigInt(scores[index])) * GRID, bottom)) return index;
    }
  }

  /** An integer x with probability proportional to exp(-|x| / scale). */
  #laplace(scale: bigint): bigint {
    for (;;) {
      let size = this.#below(scale);
      if (!this.#decays(size, scale)) continue;
      while (this.#decays(1n, 1n)) size += scale;
      if (this.#below(2n) === 0n) return size;
      if (size > 0n) return -size;
    }
  }

  /** True with probability exp(-top / bottom). */
  #decays(top: bigint, bottom: bigint): boolean {
    let rest = top;
    for (; rest > bottom; rest -= bottom) if (!this.#decays(1n, 1n)) return false;
    let trial = 1n;
    while (this.#below(bottom * trial) < rest) trial++;
    return (trial & 1n) === 1n;
  }

  #below(count: bigint): bigint {
    if (count === 1n) return 0n;
    for (;;) {
      let value = this.#word();
      let span = 1n << 64n;
      for (; span < count; span <<= 64n) value = (value << 64n) | this.#word();
      const rest = value % count;
      // The last run of `count` values is incomplete, and would favour small results.
      if (value - rest + count <= span) return rest;
    }
  }

  #word(): bigint {
    if (this.#next === this.#pool.length) {
      this.fill(this.#pool);
      this.#next = 0;
    }
    return this.#pool[this.#next++];
  }
}
