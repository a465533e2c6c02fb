import { indices } from "../base/arrays.js";
import { type Random, WeightedChoice } from "../base/random.js";
import { mapNamed } from "../tensor/graph.js";
import type { Arrays } from "../tensor/program.js";

/** Row indices drawn with replacement. */
export function sampleIndices(choice: WeightedChoice, size: number, random: Random): Uint32Array {
  return new Uint32Array(size).map(() => choice.draw(random));
}

/** A validation set smaller than this is too noisy to use, so no row is held out. */
const FEWEST_HELD = 8;

/** A training and validation split. The validation rows join the training once the learning rate decays. */
export class Split {
  readonly #held: Uint32Array;
  readonly #all: WeightedChoice;
  readonly #rest: WeightedChoice;

  constructor(count: number, held: Uint32Array, rowWeights?: Float32Array) {
    this.#held = held.length >= FEWEST_HELD ? held : new Uint32Array();
    const weights = rowWeights?.slice() ?? new Float32Array(count).fill(1);
    this.#all = new WeightedChoice(weights);
    for (const row of this.#held) weights[row] = 0;
    this.#rest = new WeightedChoice(weights);
  }

  draw(size: number, random: Random, decaying: boolean): Uint32Array {
    return sampleIndices(decaying ? this.#all : this.#rest, size, random);
  }

  /** Fixed validation batches, which cycle through the held-out rows. */
  validation(
    batches: number,
    size: number,
    random: Random,
    batchOf: (rows: Uint32Array, random: Random) => Arrays,
  ): Arrays[] {
    const held = this.#held;
    return Array.from({ length: held.length > 0 ? batches : 0 }, (_, batch) => {
      const rows = random.shuffle(indices(size).map((i) => held[(batch * size + i) % held.length]));
      return mapNamed(batchOf(rows, random), (values) => values.slice());
    });
  }
}
