/**
 * The privacy budget, kept in zero-concentrated differential privacy (zCDP; Bun and Steinke, 2016), where the costs ρ of
 * measurements add up, even if each is chosen after seeing the last. Neighbouring inputs differ by one added or removed
 * unit: a row, or a person with their rows.
 */
import { Noise } from "./noise.js";

/** The part of δ that pays for thresholds. The rest pays for the conversion from ρ to ε. */
const THRESHOLD_SHARE = 0.5;

/** The δ at which ρ-zCDP implies ε, by Corollary 13 of Canonne, Kamath and Steinke (2020). */
export function deltaOfRho(rho: number, epsilon: number): number {
  // Any Rényi order above 1 gives a valid bound. The best is where the bound's slope, which rises with the order, is 0.
  let [low, high] = [1 + 1e-9, (epsilon + 1) / (2 * rho) + 2];
  for (let i = 0; i < 100; i++) {
    const order = Math.sqrt(low * high);
    if ((2 * order - 1) * rho - epsilon + Math.log1p(-1 / order) < 0) low = order;
    else high = order;
  }
  return Math.min(1, Math.exp((high - 1) * (high * rho - epsilon) + high * Math.log1p(-1 / high)) / (high - 1));
}

/** The greatest ρ that implies (ε, δ)-differential privacy, less a margin for rounding. */
export function rhoOfEpsilon(epsilon: number, delta: number): number {
  let [low, high] = [0, epsilon + 1];
  for (let i = 0; i < 100; i++) {
    const rho = (low + high) / 2;
    if (deltaOfRho(rho, epsilon) <= delta) low = rho;
    else high = rho;
  }
  return low * (1 - 1e-9);
}

/** What was spent on one purpose. */
export interface LedgerEntry {
  /** Such as "categories" or "marginals". */
  readonly purpose: string;
  readonly table?: string;
  readonly measurements: number;
  readonly rho: number;
  readonly delta: number;
}

export interface NoisyCounts {
  /** Integers, which may be negative. */
  readonly counts: Float64Array;
  /** The standard deviation of the noise in each count. */
  readonly deviation: number;
}

export interface FrequentKeys {
  /** The keys that passed, with their noisy counts. They are sorted, as the order of the rows is private too. */
  readonly counts: ReadonlyMap<string, number>;
  readonly deviation: number;
  readonly threshold: number;
}

/** An amount that is spent in whole parts, so that no sum of floating-point numbers can creep past it. */
class Allowance {
  #parts = 2 ** 44;
  readonly #part: number;

  constructor(total: number) {
    this.#part = total / this.#parts;
  }

  get left(): number {
    return this.#parts * this.#part;
  }

  /** Takes about `amount`, and returns what was taken. */
  take(amount: number): number {
    const parts = Math.floor(amount / this.#part + 0.01);
    if (!(parts >= 1 && parts <= this.#parts))
      throw new Error(`a measurement asked for ${amount} of the privacy budget, of which ${this.left} is left`);
    this.#parts -= parts;
    return parts * this.#part;
  }
}

/**
 * The only way from real counts to anything that is released. Each measurement pays first, and its noise follows from
 * what it paid. One unit has at most `rowsPerUnit` of the rows that are counted.
 */
export interface Meter {
  readonly rowsPerUnit: number;
  /** The standard deviation of the noise that `rho` buys. */
  deviation(rho: number): number;
  /** The Gaussian mechanism, for a histogram with public cells in which each row counts at most once. */
  count(purpose: string, counts: ArrayLike<number>, rho: number): NoisyCounts;
  /**
   * The same for keys that come from the data. A key is released if its noisy count reaches a threshold that the keys of
   * a single unit reach with probability at most `delta`.
   */
  countKeys(purpose: string, counts: ReadonlyMap<string, number>, rho: number, delta: number): FrequentKeys;
  /** The exponential mechanism: the index of a high score. Scores are integers that a row moves by at most `sensitivity`. */
  choose(purpose: string, scores: ArrayLike<number>, rho: number, sensitivity?: number): number;
}

/** Holds the budget of one fit. Overspending is a defect, and throws before anything is measured. */
export class Accountant {
  /** The whole budget in zCDP. */
  readonly rho: number;
  readonly #rho: Allowance;
  readonly #delta: Allowance;
  readonly #ledger = new Map<string, LedgerEntry>();

  constructor(
    readonly epsilon: number,
    readonly delta: number,
    private readonly noise: Noise = new Noise(),
  ) {
    if (!(epsilon > 0 && epsilon < Infinity && delta > 0 && delta < 1))
      throw new Error(`no privacy budget has ε = ${epsilon} and δ = ${delta}`);
    this.rho = rhoOfEpsilon(epsilon, (1 - THRESHOLD_SHARE) * delta);
    this.#rho = new Allowance(this.rho);
    this.#delta = new Allowance(THRESHOLD_SHARE * delta);
  }

  get rhoLeft(): number {
    return this.#rho.left;
  }

  /** What is left for the thresholds of `countKeys`. */
  get deltaLeft(): number {
    return this.#delta.left;
  }

  get ledger(): LedgerEntry[] {
    return [...this.#ledger.values()];
  }

  /** Measures rows of which one unit has at most `rowsPerUnit`. The ledger names `table`. */
  meter(rowsPerUnit = 1, table?: string): Meter {
    // A unit may have all its rows in one cell, so that they add up in the Euclidean norm too.
    const deviation = (rho: number): number => rowsPerUnit / Math.sqrt(2 * rho);
    const perturb = (counts: ArrayLike<number>, rho: number): NoisyCounts => ({
      counts: Float64Array.from(counts, (count) => whole(count) + this.noise.gaussian(deviation(rho) ** 2)),
      deviation: deviation(rho),
    });
    return {
      rowsPerUnit,
      deviation,
      count: (purpose, counts, rho) => perturb(counts, this.#pay(purpose, table, rho).rho),
      countKeys: (purpose, counts, rho, delta) => {
        const paid = this.#pay(purpose, table, rho, delta);
        const keys = [...counts.keys()].filter((key) => counts.get(key) !== 0).sort();
        const noisy = perturb(
          keys.map((key) => counts.get(key) as number),
          paid.rho,
        );
        // A unit brings at most `rowsPerUnit` keys of its own, each with a count of at most that.
        const threshold = rowsPerUnit + tailStart(noisy.deviation, paid.delta / rowsPerUnit);
        const passed = keys.map((key, i) => [key, noisy.counts[i]] as const).filter(([, count]) => count >= threshold);
        return { counts: new Map(passed), deviation: noisy.deviation, threshold };
      },
      choose: (purpose, scores, rho, sensitivity = 1) => {
        // The mechanism with parameter ε costs ε² / 8 (Cesar and Rogers, 2021).
        const epsilon = Math.sqrt(8 * this.#pay(purpose, table, rho).rho);
        return this.noise.softmax(Float64Array.from(scores, whole), (2 * sensitivity * rowsPerUnit) / epsilon);
      },
    };
  }

  #pay(purpose: string, table: string | undefined, rho: number, delta?: number): { rho: number; delta: number } {
    const paid = { rho: this.#rho.take(rho), delta: delta === undefined ? 0 : this.#delta.take(delta) };
    const key = JSON.stringify([purpose, table]);
    const before = this.#ledger.get(key) ?? { measurements: 0, rho: 0, delta: 0 };
    this.#ledger.set(key, {
      purpose,
      ...(table === undefined ? {} : { table }),
      measurements: before.measurements + 1,
      rho: before.rho + paid.rho,
      delta: before.delta + paid.delta,
    });
    return paid;
  }
}

/** Integer noise would leave a fraction bare. */
function whole(value: number): number {
  if (!Number.isSafeInteger(value)) throw new Error("a private measurement was given a count that is no integer");
  return value;
}

/**
 * An integer that discrete Gaussian noise reaches with at most this probability. Its tail from m is below the normal tail
 * from m - 1 (Canonne, Kamath and Steinke, Proposition 25), and the normal tail from z is below its density over z.
 */
function tailStart(deviation: number, probability: number): number {
  let z = 1;
  while (Math.exp((-z * z) / 2) / (z * Math.sqrt(2 * Math.PI)) > probability) z += 1 / 64;
  // The sampler rounds the variance up, by less than is added here.
  return Math.ceil(z * Math.sqrt(deviation ** 2 * (1 + 1e-9) + 1e-5)) + 1;
}
