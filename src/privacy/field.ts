/** A Markov random field that is fitted to noisy marginals (McKenna, Sheldon and Miklau, 2019). It sees no real row. */
import { getOrInsert, indices, pushTo, sum } from "../base/arrays.js";
import type { Random } from "../base/random.js";
import type { NoisyCounts } from "./accountant.js";
import type { Clique, JunctionTree } from "./junction-tree.js";
import { Propagation } from "./propagation.js";

const MOMENTUM = 0.9;

/** The mean of the measurements of one partition of a clique's cells, and the inverse of that mean's variance. */
interface Measurement {
  readonly clique: number;
  readonly groups: Int32Array;
  readonly counts: Float64Array;
  precision: number;
}

export class MarkovField {
  readonly cliques: Clique[] = [];
  readonly #measurements = new Map<string, Measurement>();
  /** The logarithm of each clique's potential. */
  #weights: Float64Array[] = [];
  #propagation: Propagation | undefined;

  /** `sizes` holds the number of codes of each column. */
  constructor(readonly sizes: readonly number[]) {}

  /** The number of rows, as all measurements together estimate it. At least 1. */
  get rows(): number {
    const all = [...this.#measurements.values()];
    const trust = all.map(({ precision, counts }) => precision / counts.length);
    return Math.max(1, sum(all.map(({ counts }, i) => trust[i] * sum(counts))) / sum(trust) || 1);
  }

  get tree(): JunctionTree {
    return this.#engine.tree;
  }

  get #engine(): Propagation {
    this.#propagation ??= new Propagation(this.sizes, this.cliques);
    return this.#propagation;
  }

  /**
   * Takes in the counts of groups of a clique's cells, and returns the clique's position. Only `fit` makes the field
   * follow them.
   */
  add(clique: Clique, groups: Int32Array, { counts, deviation }: NoisyCounts): number {
    let at = this.cliques.findIndex((other) => String(other) === String(clique));
    if (at < 0) {
      at = this.cliques.push(clique) - 1;
      // A single column starts at its measurement, but no code so low that it could not recover.
      const start = (group: number): number => Math.log(Math.max(counts[group], deviation / 4));
      this.#weights.push(clique.length > 1 ? new Float64Array(groups.length) : Float64Array.from(groups, start));
      this.#propagation = undefined;
    }
    const fresh = (): Measurement => ({ clique: at, groups, counts: new Float64Array(counts.length), precision: 0 });
    const mean = getOrInsert(this.#measurements, `${at} ${groups}`, fresh);
    mean.precision += deviation ** -2;
    for (let i = 0; i < counts.length; i++)
      mean.counts[i] += ((counts[i] - mean.counts[i]) * deviation ** -2) / mean.precision;
    return at;
  }

  /** The probabilities of each clique's cells. */
  marginals(): Float64Array[] {
    const shares = this.#blank();
    this.#engine.weigh(this.#weights);
    this.#engine.marginals(shares);
    return shares;
  }

  /** Lowers the squared error, weighted by precision, by mirror descent with momentum from the current weights. */
  fit(steps: number): void {
    const { rows } = this;
    const measurements = [...this.#measurements.values()];
    const greatest = measurements.reduce((most, { precision }) => Math.max(most, precision), 0);
    const shares = this.#blank();
    const gaps = new Float64Array(shares.reduce((most, { length }) => Math.max(most, length), 0));
    /** Returns the loss, and writes its gradient with respect to the marginals. */
    const assess = (weights: Float64Array[], gradient: Float64Array[]): number => {
      this.#engine.weigh(weights);
      this.#engine.marginals(shares);
      for (const slope of gradient) slope.fill(0);
      let loss = 0;
      for (const { clique, groups, counts, precision } of measurements) {
        const [cells, slope, trust] = [shares[clique], gradient[clique], precision / greatest];
        for (let g = 0; g < counts.length; g++) gaps[g] = -counts[g] / rows;
        for (let i = 0; i < cells.length; i++) gaps[groups[i]] += cells[i];
        for (let g = 0; g < counts.length; g++) loss += trust * gaps[g] * gaps[g];
        for (let i = 0; i < cells.length; i++) slope[i] += trust * gaps[groups[i]];
      }
      return loss;
    };
    let [tried, gradient, nextGradient] = [this.#blank(), this.#blank(), this.#blank()];
    const velocity = this.#blank();
    let loss = assess(this.#weights, gradient);
    let rate = 1;
    for (let step = 0; step < steps; step++) {
      velocity.forEach((speed, clique) => {
        const [from, to, slope] = [this.#weights[clique], tried[clique], gradient[clique]];
        for (let i = 0; i < speed.length; i++) {
          speed[i] = MOMENTUM * speed[i] - rate * slope[i];
          to[i] = from[i] + speed[i];
        }
      });
      const nextLoss = assess(tried, nextGradient);
      if (nextLoss < loss) {
        [this.#weights, tried, gradient, nextGradient] = [tried, this.#weights, nextGradient, gradient];
        loss = nextLoss;
        rate *= 1.05;
      } else {
        for (const speed of velocity) speed.fill(0);
        rate /= 2;
      }
    }
  }

  /** The codes of `count` rows, by column. */
  draw(count: number, random: Random): Int32Array[] {
    return this.given(new Set())(
      this.sizes.map(() => new Int32Array(count)),
      random,
    );
  }

  /** A function that draws the other columns of rows whose `known` columns are filled in, in place. */
  given(known: ReadonlySet<number>): (codes: Int32Array[], random: Random) => Int32Array[] {
    const engine = new Propagation(this.sizes, this.cliques, known);
    engine.weigh(this.#weights);
    return (codes, random) => {
      const count = codes[0]?.length ?? 0;
      if (engine.evidence.length === 0) {
        engine.draw(codes, indices(count), random);
        return codes;
      }
      const alike = new Map<string, number[]>();
      for (let row = 0; row < count; row++) pushTo(alike, String(engine.evidence.map((c) => codes[c][row])), row);
      for (const rows of alike.values()) engine.draw(codes, Uint32Array.from(rows), random);
      return codes;
    };
  }

  #blank(): Float64Array[] {
    return this.#weights.map(({ length }) => new Float64Array(length));
  }
}
