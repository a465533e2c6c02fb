/**
 * Reaches a rare condition through nested, ever rarer ones, as in subset simulation. Each controller is trained on the
 * model's rows that met the previous condition, and their log-probabilities add up by the chain rule.
 */

import { indices, sum } from "../../base/arrays.js";
import { Random, type RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import type { Encoded } from "../../codec/codec.js";
import { type ClassTask, trainClassController } from "../../diffusion/class-controller.js";
import type { GuidanceNetwork } from "../../diffusion/sampler.js";
import type { Table } from "../../table/table.js";
import { add, div, mul, square } from "../../tensor/ops.js";
import { PRESETS } from "../presets.js";
import { type Conditioning, RowSampler, type Steering } from "../row-sampler.js";
import type { TableModel } from "../table-model.js";

/** What drawn rows must meet. */
export interface Goal {
  /** How messages refer to it. */
  readonly name: string;
  /** The parts that decide it. Default: all. */
  readonly parts?: readonly number[];
  /** 0 for the rows that meet it, and more the further a row is from that. */
  distances(rows: Table): Promise<Float64Array>;
}

export interface Setting {
  readonly model: TableModel;

  readonly key: RandomKey;
  readonly run: Run;
}

/** A pilot sample of the model's valid rows, with their distances from a goal. A hit is a row at distance 0. */
export class Pool {
  readonly distances: number[] = [];
  readonly logWeights: number[] = [];
  readonly draws: number[][];
  /** Whether its rows come from the short sampler. */
  isShort = false;
  #blocks = 0;

  constructor(
    private readonly setting: Setting,
    private readonly conditioning: Conditioning,
    private readonly goal: Goal,
  ) {
    this.draws = setting.model.diffusion.layout.slots.map(() => []);
  }

  get size(): number {
    return this.distances.length;
  }

  get hits(): number {
    return this.distances.filter((distance) => distance === 0).length;
  }

  /** The importance weights of its hits. */
  get weights(): number[] {
    return this.logWeights.filter((_, row) => this.distances[row] === 0).map(Math.exp);
  }

  /** The share of rows that would meet the goal without proposal controllers. */
  get share(): number {
    return sum(this.weights) / this.size;
  }

  /** The number of unweighted hits that would estimate that share as well (Kish's effective sample size). */
  get effectiveHits(): number {
    const { weights } = this;
    return sum(weights) ** 2 / (sum(weights.map((weight) => weight ** 2)) || 1);
  }

  /** Stops sooner once it has `enoughHits` effective ones. */
  async growTo(size: number, enoughHits = Number.POSITIVE_INFINITY): Promise<this> {
    const { model, key, run } = this.setting;
    const { blockSize } = model.diffusion;
    const sampler = new RowSampler(model, this.conditioning, run);
    this.isShort = sampler.isShort;
    try {
      for (; this.#blocks * blockSize < size && this.effectiveHits < enoughHits; this.#blocks++) {
        run.report("exploring the condition", this.#blocks * blockSize, size);
        const drawn = await sampler.sampleRows(new Uint32Array(blockSize), new Random(...key, "pool", this.#blocks));
        const distances = await this.goal.distances(drawn.rows);
        for (const row of indices(blockSize).filter((each) => drawn.valid[each])) {
          this.distances.push(distances[row]);
          this.logWeights.push(drawn.logWeights[row]);
          for (const [part, values] of drawn.draws.entries()) this.draws[part].push(values[row]);
        }
      }
    } finally {
      await sampler.release();
    }
    return this;
  }

  /** Some of its rows, encoded for training. */
  encode(rows: ArrayLike<number>): Encoded[] {
    return this.setting.model.diffusion.layout.slots.map(({ kind }, part): Encoded => {
      const values = Float32Array.from(rows, (row) => this.draws[part][row]);
      return kind === "rank" ? { kind, low: values, high: values.slice() } : { kind, codes: Int32Array.from(values) };
    });
  }
}

/** Trains a controller that steers towards the rows of class 1, and away from those of class 0. */
export async function trainSteering(
  { model, key, run }: Setting,
  task: Omit<ClassTask, "classCount">,
  steps: number,
  // The paper's controller follows a probability, and only log-probabilities add up by the chain rule.
  settings = PRESETS.default.classController,
): Promise<Steering> {
  const context = { key: [...key, "controller"], run };
  const { controller } = await trainClassController(
    model.diffusion,
    { ...task, classCount: 2 },
    settings,
    { steps },
    context,
  );
  return { controller, weight: 1, describe: (_, condition) => condition.set([1], 1) };
}

const PROPOSAL = { widths: [64, 64, 64], batchSize: 256, rate: 6e-3, steps: 200 };
/** Outside these noise levels a gradient is mostly error, so guidance fades there. */
const TRUSTED = { low: 0.1, high: 3 };

async function trainProposal(
  setting: Setting,
  task: Pick<ClassTask, "data" | "classes">,
  goal: Goal,
): Promise<Steering> {
  const { diffusion, weights } = setting.model;
  const reads = { parts: goal.parts ?? [...diffusion.layout.slots.keys()], denoiser: weights };
  const { widths, steps, ...own } = PROPOSAL;
  const usual = PRESETS.default.classController;
  const settings = { ...usual, widths, training: { ...usual.training, ...own } };
  const { controller, ...steering } = await trainSteering(setting, { ...task, hidden: [], reads }, steps, settings);
  const score: GuidanceNetwork["score"] = (rows, ...rest) => {
    const [above, below] = [div(rows.sigma, TRUSTED.high), div(TRUSTED.low, rows.sigma)];
    return div(controller.score(rows, ...rest), mul(add(square(above), 1), add(square(below), 1)));
  };
  return { ...steering, controller: { ...controller, score }, isProposal: true };
}

const MOST_CONTROLLERS = 8;
/** The share of a pool that the next condition is to keep. The goal itself is taken once it keeps a fifth of that. */
const KEPT = 0.15;
/** The rows of a first look, of training a controller, and at most of estimating a share. */
const ROWS = { pilot: 2048, training: 4096, estimate: 12_288 };
/** So many effective hits estimate a share to within about 15%. */
const ENOUGH_HITS = 50;
/** A controller has helped if it raised the odds of its condition by this factor, given enough rows to judge. */
const LEAST_GAIN = 1.5;
const FEWEST_TO_JUDGE = 100;

/** Whether the last controller hardly raised the share of rows within distance `level`, which was `before`. */
function isStuck({ distances, size }: Pool, level: number, before: number): boolean {
  const now = distances.filter((distance) => distance <= level).length / size;
  return before * size >= FEWEST_TO_JUDGE && now * (1 - before) < LEAST_GAIN * before * (1 - now);
}

/** The distance within which the next condition lies, or undefined if the pool shows no way closer. */
function nextLevel(distances: readonly number[]): number | undefined {
  const ascending = Float64Array.from(distances).sort();
  const countWithin = (level: number): number => ascending.findLastIndex((distance) => distance <= level) + 1;
  if (countWithin(0) >= (KEPT / 5) * ascending.length) return countWithin(0) < ascending.length ? 0 : undefined;
  const level = ascending[Math.floor(KEPT * ascending.length)];
  // Where most rows are equally far, only the nearer ones show the way.
  return countWithin(level) <= 0.6 * ascending.length ? level : ascending.findLast((distance) => distance < level);
}

/**
 * Adds proposal controllers until `isEnough` holds, one aims at the goal itself, or they get no closer. Returns them
 * with a pool that was sampled with all of them. `shown` are the parts that will be known.
 */
export async function approach(
  setting: Setting,
  conditioning: Conditioning & { readonly shown?: readonly number[] },
  goal: Goal,
  isEnough: (pool: Pool, proposals: number) => boolean,
): Promise<{ proposals: Steering[]; pool: Pool }> {
  const proposals: Steering[] = [];
  for (let level = Number.POSITIVE_INFINITY, before = 0; ; ) {
    const stage = { ...setting, key: [...setting.key, "stage", proposals.length] };
    const pool = new Pool(stage, { ...conditioning, steering: [...(conditioning.steering ?? []), ...proposals] }, goal);
    const measure = (): Promise<Pool> => pool.growTo(pool.hits > 0 ? ROWS.estimate : 0, ENOUGH_HITS);
    // A few hits may mislead, so a pool that seems enough is asked again once it has more.
    const staysEnough = async (): Promise<boolean> =>
      isEnough(pool, proposals.length) && isEnough(await measure(), proposals.length);
    await pool.growTo(ROWS.pilot, ENOUGH_HITS);
    if (level === 0 || proposals.length === MOST_CONTROLLERS || (await staysEnough()))
      return { proposals, pool: await measure() };
    await pool.growTo(ROWS.training);
    if ((await staysEnough()) || isStuck(pool, level, before)) return { proposals, pool: await measure() };
    const within = indices(pool.size).filter((row) => pool.distances[row] <= level);
    const next = nextLevel(Array.from(within, (row) => pool.distances[row]));
    if (next === undefined) return { proposals, pool: await measure() };
    // The proposals so far have skewed the pool, which importance weights undo. The largest are truncated.
    const logWeights = Float32Array.from(within, (row) => pool.logWeights[row]);
    const most = logWeights.toSorted()[Math.floor(0.98 * within.length)];
    const weights = logWeights.map((logWeight) => Math.exp(Math.min(0, logWeight - most)));
    const marked = Int32Array.from(within, (row) => Number(pool.distances[row] <= next));
    const data = { count: within.length, parts: pool.encode(within), weights, shown: conditioning.shown };
    proposals.push(await trainProposal(stage, { data, classes: marked }, goal));
    [level, before] = [next, sum(marked) / pool.size];
  }
}
