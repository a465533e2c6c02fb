import { indices, negate } from "../base/arrays.js";
import { type Random, WeightedChoice } from "../base/random.js";
import type { Encoded } from "../codec/codec.js";
import type { Named, Shape, Tensor } from "../tensor/graph.js";
import { add, mul } from "../tensor/ops.js";
import { type Arrays, zeros } from "../tensor/program.js";
import { type Conditions, contextWidth, fillContext } from "./context.js";
import type { CleanRows, Diffusion, NetworkRole, NoisyRows } from "./diffusion.js";
import { KnownCells, knownShapes } from "./known.js";
import type { CodeSlot } from "./layout.js";

/** The share of training rows in which some cells are given without noise, so that the model learns conditioning. */
const KNOWN_SHARE = 0.4;
/** A denoiser that only imputes has at least this share of a row's cells hidden, and about a third on average. */
const LEAST_HIDDEN = 0.1;

/** Encoded training rows, with one array for each part (a rank or a code of a column). */
export interface TrainingRows {
  readonly count: number;
  readonly parts: readonly Encoded[];
  /** Sampling weights, if the rows are a sample of a larger table: how many rows each represents. */
  readonly weights?: Float32Array;
  /** The parts that are always given when sampling, if that is known. Training then conditions on exactly these. */
  readonly shown?: readonly number[];
  /** Each row's context, for a denoiser that takes one. */
  readonly context?: Conditions;
  /** Each row's entity, or a negative number for none. An entity's rows are held out together. */
  readonly entities?: Int32Array;
}

/** Adds the noise to a batch's clean rows, and groups its tensors as networks and losses take them. */
export function readBatch(batch: Named<Tensor>): { rows: NoisyRows; truth: CleanRows } {
  const { clean, noise, sigma, known, mask, allowed, context, target } = batch;
  return {
    rows: { x: add(clean, mul(sigma, noise)), sigma, known, mask, allowed, context },
    truth: { clean, noise, target },
  };
}

/** A separate tight loop lets the processor overlap the cache misses of these random reads. */
function gather(values: Float32Array | Int32Array, rows: Uint32Array, into: Float32Array): Float32Array {
  for (let i = 0; i < rows.length; i++) into[i] = values[rows[i]];
  return into;
}

/** Turns real rows into training batches. Denoisers and controllers share it, and so train under the same masks. */
export class Batcher {
  readonly shapes: Named<Shape>;
  readonly #diffusion: Diffusion;
  readonly #data: TrainingRows;
  readonly #role: NetworkRole;
  readonly #arrays: Record<string, Float32Array>;
  readonly #known: KnownCells;
  /** Each part's score or code in each row of the current batch. */
  readonly #values: Float32Array[];
  readonly #spare: Float32Array;

  constructor(diffusion: Diffusion, data: TrainingRows, size: number, role: NetworkRole) {
    const { layout } = diffusion;
    const row = [size, layout.width];
    const context = data.context && diffusion.context && { context: [size, contextWidth(diffusion.context)] };
    const own = { clean: row, noise: row, sigma: [size, 1], target: [size, layout.levels], ...context };
    this.shapes = { ...own, ...knownShapes(layout, size) };
    this.#diffusion = diffusion;
    this.#data = data;
    this.#role = role;
    this.#known = new KnownCells(layout, size);
    this.#arrays = { ...zeros(own), ...this.#known.arrays };
    this.#values = layout.slots.map(() => new Float32Array(size));
    this.#spare = new Float32Array(size);
  }

  /**
   * Builds the batch for some row indices, in arrays that the next call overwrites. Noise levels are stratified, and
   * each run of `sharing` rows has one. If there are fewer rows than the batch holds, the rest are antithetic copies:
   * the rows of the lowest noise levels with their noise negated, which reduces the variance of the gradient.
   */
  fill(rows: Uint32Array, random: Random, sharing = 1): Arrays {
    const { sigma, noise } = this.#arrays;
    const { width } = this.#diffusion.layout;
    const antithetic = sigma.length - rows.length;
    for (let start = 0; start < rows.length; start += sharing) {
      const place = start + sharing * random.uniform();
      const level = this.#diffusion.noiseLevel((place + Math.min(place, antithetic)) / sigma.length, this.#role);
      sigma.fill(level, start, start + sharing);
    }
    random.fillNormal(noise.subarray(0, rows.length * width));
    this.#arrays.target.fill(0);
    for (const [part, slot] of this.#diffusion.layout.slots.entries()) {
      const encoded = this.#data.parts[part];
      if (encoded.kind === "rank") this.#fillScores(rows, part, encoded, random);
      else if (slot.kind === "code") this.#fillCodes(rows, part, slot, encoded.codes, random);
    }
    if (this.#diffusion.onlyImputes) this.#hide(rows.length, random);
    else if (this.#diffusion.takesKnownCells) this.#reveal(rows.length, random);
    if (this.#diffusion.context && this.#data.context)
      fillContext(this.#diffusion.context, this.#data.context, rows, random, this.#arrays.context);
    for (const values of antithetic > 0 ? Object.values(this.#arrays) : []) {
      const each = values.length / sigma.length;
      values.copyWithin(rows.length * each, 0, antithetic * each);
    }
    negate(noise.subarray(rows.length * width));
    return this.#arrays;
  }

  #fillScores(rows: Uint32Array, part: number, encoded: Encoded & { kind: "rank" }, random: Random): void {
    const { layout } = this.#diffusion;
    const { start } = layout.slots[part];
    const { clean } = this.#arrays;
    const [values, highs] = [gather(encoded.low, rows, this.#values[part]), gather(encoded.high, rows, this.#spare)];
    const own = { low: values, high: highs };
    for (let row = 0; row < rows.length; row++)
      values[row] = clean[row * layout.width + start] = layout.scoreOf(own, row, random);
  }

  #fillCodes(rows: Uint32Array, part: number, slot: CodeSlot, codes: Int32Array, random: Random): void {
    const { width, levels, bitOff } = this.#diffusion.layout;
    const { start, bits, firstLevel } = slot;
    const { clean, target } = this.#arrays;
    const values = gather(codes, rows, this.#values[part]);
    for (let row = 0; row < rows.length; row++) {
      // An unknown category carries no information, so it gets a level drawn from the prior.
      if (values[row] < 0) values[row] = new WeightedChoice(slot.prior).draw(random);
      const code = values[row] | 0;
      target[row * levels + firstLevel + code] = 1;
      for (let place = 0; place < bits; place++)
        clean[row * width + start + place] = bitOff + ((code >> place) & 1) * (1 - bitOff);
    }
  }

  /** Marks all cells as known but a random share of those that have a value, as imputation will. */
  #hide(size: number, random: Random): void {
    const { slots, units } = this.#diffusion.layout;
    this.#known.clear();
    for (let row = 0; row < size; row++) {
      const share = LEAST_HIDDEN + (1 - LEAST_HIDDEN) * random.uniform() ** 3;
      const isNull = (part: number): boolean => {
        const slot = slots[part];
        return slot.kind === "code" && slot.nulls.includes(this.#values[part][row]);
      };
      for (const parts of units) {
        const isHidden = random.uniform() < share && !parts.some(isNull);
        for (const part of parts)
          if (isHidden) this.#known.ruleOutNull(row, part);
          else this.#known.fix(row, part, this.#values[part][row]);
      }
    }
  }

  /** Marks cells as known: those of `data.shown`, or else random columns in some of the rows. */
  #reveal(size: number, random: Random): void {
    const { slots } = this.#diffusion.layout;
    const { shown: always } = this.#data;
    if (always) {
      for (const part of always)
        for (let row = 0; row < size; row++) this.#known.fix(row, part, this.#values[part][row]);
      return;
    }
    const units = this.#diffusion.layout.units.filter((parts) => parts.length > 0);
    const order = indices(units.length);
    const hasNulls = slots.some((slot) => slot.kind === "code" && slot.nulls.length > 0);
    this.#known.clear();
    for (let row = 0; row < size; row++) {
      if (random.uniform() >= KNOWN_SHARE) continue;
      // The number of known columns follows the arcsine law, so that one column and all but one are both common.
      const share = Math.sin(random.uniform() * (Math.PI / 2)) ** 2;
      const shown = Math.min(units.length - 1, 1 + Math.floor((units.length - 1) * share));
      const revealsNulls = random.uniform() < 0.5;
      random.shuffle(order);
      for (let i = 0; i < (revealsNulls && hasNulls ? order.length : shown); i++) {
        const parts = units[order[i]];
        for (let j = 0; j < parts.length; j++) {
          const part = parts[j];
          const slot = slots[part];
          const value = this.#values[part][row];
          if (i < shown) this.#known.fix(row, part, value);
          else if (slot.kind === "code" && !slot.nulls.includes(value)) this.#known.ruleOutNull(row, part);
        }
      }
    }
  }
}
