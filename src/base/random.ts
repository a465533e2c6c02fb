import { createHash, randomInt } from "node:crypto";
import { cumulativeSums, firstAbove } from "./arrays.js";

/** Names a stream of random numbers: the seed, then purpose, table, block, attempt, step and the like. */
export type RandomKey = readonly (string | number)[];

/** A seed for a run that was given none. */
export function freshSeed(): number {
  return randomInt(2 ** 31);
}

// The ziggurat of Marsaglia and Tsang (2000): 128 strips of equal area under the normal density.
const STRIPS = 128;
const TAIL_START = 3.442619855899;
const STRIP_AREA = 9.91256303526217e-3;
const bell = (x: number): number => Math.exp(-0.5 * x * x);
const EDGES = new Float64Array(STRIPS + 1);
EDGES.set([STRIP_AREA / bell(TAIL_START), TAIL_START]);
for (let i = 2; i < STRIPS; i++) EDGES[i] = Math.sqrt(-2 * Math.log(STRIP_AREA / EDGES[i - 1] + bell(EDGES[i - 1])));
const UNITS = EDGES.map((edge) => edge / 2 ** 24);
const HEIGHTS = EDGES.map(bell);

/** A stream of random numbers (xoshiro128**) that is a pure function of its key. */
export class Random {
  readonly #state = new Int32Array(4);
  readonly #start: Int32Array;

  constructor(...key: RandomKey) {
    const digest = createHash("sha256").update(JSON.stringify(key)).digest();
    for (let i = 0; i < 4; i++) this.#state[i] = digest.readInt32LE(4 * i);
    this.#start = this.#state.slice();
  }

  /** Jumps to the substream `index`, which depends on the key and the index alone. Far quicker than a new key. */
  seek(index: number): this {
    let hash = Math.floor(index / 2 ** 32);
    for (let i = 0; i < 4; i++) {
      hash = Math.imul((hash ^ this.#start[i]) + (index | 0), 0x9e3779b1);
      hash = Math.imul(hash ^ (hash >>> 16), 0x85ebca6b);
      hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
      hash ^= hash >>> 16;
      this.#state[i] = hash;
    }
    return this;
  }

  /** 32 random bits, as a signed integer. */
  bits(): number {
    const s = this.#state;
    const scrambled = Math.imul(s[1], 5);
    const shifted = s[1] << 9;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = (s[3] << 11) | (s[3] >>> 21);
    return Math.imul((scrambled << 7) | (scrambled >>> 25), 9);
  }

  /** Uniform between 0 and 1, and never either. */
  uniform(): number {
    return ((this.bits() >>> 0) + 0.5) / 2 ** 32;
  }

  /** A whole number from 0 to `count - 1`. */
  below(count: number): number {
    return Math.floor(this.uniform() * count);
  }

  normal(): number {
    const bits = this.bits();
    const strip = bits & (STRIPS - 1);
    const x = ((bits >> 7) + 0.5) * UNITS[strip];
    return Math.abs(x) < EDGES[strip + 1] ? x : this.#outsideCore(strip, x);
  }

  /** The ziggurat's rare slow path. As a method of its own, it leaves `normal` small enough to inline. */
  #outsideCore(strip: number, x: number): number {
    if (strip === 0) return Math.sign(x) * this.#tail();
    const floor = HEIGHTS[strip];
    return floor + this.uniform() * (HEIGHTS[strip + 1] - floor) < bell(x) ? x : this.normal();
  }

  #tail(): number {
    for (;;) {
      const excess = -Math.log(this.uniform()) / TAIL_START;
      if (-2 * Math.log(this.uniform()) > excess * excess) return TAIL_START + excess;
    }
  }

  /** The numbers of `normal`. With the state in local variables, it takes half the time. */
  fillNormal(values: Float32Array, deviation = 1): Float32Array {
    const state = this.#state;
    for (let i = 0; i < values.length; i++) {
      let a = state[0];
      let b = state[1];
      let c = state[2];
      let d = state[3];
      let strip = 0;
      let x = 0;
      for (; i < values.length; i++) {
        const scrambled = Math.imul(b, 5);
        const shifted = b << 9;
        c ^= a;
        d ^= b;
        b ^= c;
        a ^= d;
        c ^= shifted;
        d = (d << 11) | (d >>> 21);
        const bits = Math.imul((scrambled << 7) | (scrambled >>> 25), 9);
        strip = bits & (STRIPS - 1);
        x = ((bits >> 7) + 0.5) * UNITS[strip];
        if (Math.abs(x) >= EDGES[strip + 1]) break;
        values[i] = deviation * x;
      }
      state[0] = a;
      state[1] = b;
      state[2] = c;
      state[3] = d;
      if (i < values.length) values[i] = deviation * this.#outsideCore(strip, x);
    }
    return values;
  }

  shuffle<T extends { length: number; [index: number]: unknown }>(values: T): T {
    for (let i = values.length - 1; i > 0; i--) {
      const j = this.below(i + 1);
      const held = values[i];
      values[i] = values[j];
      values[j] = held;
    }
    return values;
  }
}

/** Draws indices in proportion to their weights. */
export class WeightedChoice {
  readonly #cumulative: Float64Array;

  constructor(weights: ArrayLike<number>) {
    this.#cumulative = cumulativeSums(weights);
  }

  draw(random: Random): number {
    const cumulative = this.#cumulative;
    return firstAbove(cumulative, random.uniform() * cumulative[cumulative.length - 1]);
  }
}
