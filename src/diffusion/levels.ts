/** Softmax and likelihood for all categorical parts of a row at once, as products with block-diagonal matrices. */
import { sum } from "../base/arrays.js";
import { constant, type Tensor, withGradient } from "../tensor/graph.js";
import { abs, add, blockMatmul, clip, div, exp, log, mul, neg, square, sub, total, transpose } from "../tensor/ops.js";
import type { CodeSlot, Layout } from "./layout.js";

/**
 * Codes share a block up to about this many levels. Larger blocks multiply more zeros; smaller ones need more calls.
 */
const BLOCK_LEVELS = 128;
/** Evidence and logits are cut off here, which keeps every exponential and sum within the range of a float. */
const LOG_LIMIT = 30;

function packSlots(slots: readonly CodeSlot[]): CodeSlot[][] {
  const packs: CodeSlot[][] = [];
  for (const slot of slots) {
    const pack = packs.at(-1);
    if (pack && slot.firstLevel + slot.prior.length - pack[0].firstLevel <= BLOCK_LEVELS) pack.push(slot);
    else packs.push([slot]);
  }
  return packs;
}

/** A matrix with a row per level and `widthOf(slot)` columns per code, which is zero between different codes. */
function levelBlock(
  pack: readonly CodeSlot[],
  widthOf: (slot: CodeSlot) => number,
  entry: (code: number, place: number) => number,
): Tensor {
  const rows = sum(pack.map(({ prior }) => prior.length));
  const width = sum(pack.map(widthOf));
  const values = new Float32Array(rows * width);
  let [row, start] = [0, 0];
  for (const slot of pack) {
    for (let code = 0; code < slot.prior.length; code++, row++) {
      for (let place = 0; place < widthOf(slot); place++) values[row * width + start + place] = entry(code, place);
    }
    start += widthOf(slot);
  }
  return constant(values, [rows, width]);
}

/** Needs a layout with at least one code, and bits of ±1. Tensors are `[B, levels]` unless they are called bits. */
export class Levels {
  readonly prior: Float32Array;
  readonly #bits: Tensor[];
  readonly #ownBits: Tensor[];
  readonly #members: Tensor[];

  constructor(layout: Layout) {
    const slots = layout.slots.filter((slot) => slot.kind === "code");
    const packs = packSlots(slots);
    const bitCount = (slot: CodeSlot): number => slot.bits;
    const one = (): number => 1;
    this.prior = Float32Array.from(slots.flatMap((slot) => slot.prior));
    this.#bits = packs.map((pack) => levelBlock(pack, bitCount, (code, place) => layout.bit(code, place)));
    this.#ownBits = packs.map((pack) => levelBlock(pack, bitCount, one));
    this.#members = packs.map((pack) => levelBlock(pack, one, one));
  }

  /** Scales weights so that the levels of each code sum to 1. */
  #normalise(weights: Tensor): Tensor {
    return div(weights, blockMatmul(blockMatmul(weights, this.#members), this.#members.map(transpose)));
  }

  /**
   * The belief: the exact posterior of each level given only the code's noisy bits, its prior and the allowed levels.
   */
  belief(noisyBits: Tensor, sigma: Tensor, allowed: Tensor): Tensor {
    const scaled = div(noisyBits, square(sigma));
    // The Gaussian log-likelihood, less that of the nearest pattern of bits: never positive.
    const agreement = blockMatmul(scaled, this.#bits.map(transpose));
    const evidence = sub(agreement, blockMatmul(abs(scaled), this.#ownBits.map(transpose)));
    return this.#normalise(mul(exp(clip(evidence, -LOG_LIMIT, 1)), mul(allowed, constant(this.prior))));
  }

  /** The softmax, within each code, of the log belief plus a network's logits. */
  posterior(belief: Tensor, logits: Tensor): Tensor {
    return this.#normalise(mul(belief, exp(clip(logits, -LOG_LIMIT, LOG_LIMIT))));
  }

  expectedBits(posterior: Tensor): Tensor {
    return blockMatmul(posterior, this.#bits);
  }

  /** The cross-entropy of `posterior`, summed over rows and codes. Its gradient flows to the logits alone. */
  loss(belief: Tensor, logits: Tensor, target: Tensor): Tensor {
    const posterior = this.posterior(belief, logits);
    const right = blockMatmul(mul(posterior, target), this.#members);
    const loss = neg(total(log(add(right, 1e-30))));
    return withGradient(loss, logits, (gradient) => mul(sub(posterior, target), gradient));
  }
}
