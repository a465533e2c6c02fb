/**
 * Reaching a rare condition through nested ones. Each controller is trained on the model's own rows that met the one
 * before, and their log-probabilities add up by the chain rule.
 */
import { indices, sum } from "../../base/arrays.js";
import { Random, type RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import type { Encoded } from "../../codec/codec.js";
import type { RuleSet } from "../../constraints/rules/rule-set.js";
import { trainClassController } from "../../diffusion/class-controller.js";
import type { Table } from "../../table/table.js";
import { PRESETS } from "../presets.js";
import { type Conditioning, RowSampler, type Steering } from "../row-sampler.js";
import type { TableModel } from "../table-model.js";

/** What drawn rows must meet. */
export interface Goal {
  /** What messages call it. */
  readonly name: string;
  /** 0 for the rows that meet it, and more the further a row is from that. */
  distances(rows: Table): Promise<Float64Array>;
}

export interface Setting {
  readonly model: TableModel;
  readonly ruleSet: RuleSet;
  readonly key: RandomKey;
  readonly run: Run;
}

/** Drawn rows that are valid, with their distances from a goal. */
export class Pool {
  readonly distances: number[] = [];
  readonly logWeights: number[] = [];
  readonly draws: number[][];

  constructor(
    private readonly setting: Setting,
    private readonly conditioning: Conditioning,
    private readonly goal: Goal,
  ) {
    this.draws = setting.model.diffusion.layout.slots.map(() => []);
  }

  #blocks = 0;

  get size(): number {
    return this.distances.length;
  }

  get hits(): number {
    return this.distances.filter((distance) => distance === 0).length;
  }

  /** The share of rows that would meet the goal without the aids. */
  get share(): number {
    return sum(this.distances.map((distance, i) => (distance === 0 ? Math.exp(this.logWeights[i]) : 0))) / this.size;
  }

  /** Stops sooner once it has `enoughHits`. */
  async growTo(size: number, enoughHits = Number.POSITIVE_INFINITY): Promise<this> {
    const { model, ruleSet, key, run } = this.setting;
    const { blockSize } = model.diffusion;
    const sampler = new RowSampler(model, ruleSet, this.conditioning, run);
    try {
      for (; this.#blocks * blockSize < size && this.hits < enoughHits; this.#blocks++) {
        run.report("exploring the condition", this.#blocks * blockSize, size);
        const drawn = await sampler.draw(new Uint32Array(blockSize), new Random(...key, "pool", this.#blocks));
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

  /** Some of its rows, as training takes them. */
  encode(rows: ArrayLike<number>): Encoded[] {
    return this.setting.model.diffusion.layout.slots.map(({ kind }, part): Encoded => {
      const values = Float32Array.from(rows, (row) => this.draws[part][row]);
      return kind === "rank" ? { kind, low: values, high: values } : { kind, codes: Int32Array.from(values) };
    });
  }
}

export const POOL_ROWS = 8192;
const CONTROLLER_STEPS = 600;

/** Trains a controller that steers towards the rows that are marked. `shown` are the parts that will be known. */
export async function trainSteering(
  { model, key, run }: Omit<Setting, "rulebook">,
  data: {
    parts: readonly Encoded[];
    marked: Int32Array;
    weights?: Float32Array;
    shown?: readonly number[];
    hidden?: readonly number[];
  },
  steps = CONTROLLER_STEPS,
): Promise<Steering> {
  const { parts, marked, weights, shown, hidden = [] } = data;
  const { controller } = await trainClassController(
    model.diffusion,
    { data: { count: marked.length, parts, shown, weights }, classes: marked, classCount: 2, hidden },
    // The paper's settings climb a probability, which no chain rule adds up.
    PRESETS.default.classController,
    { steps },
    { key: [...key, "controller"], run },
  );
  return { controller, weight: 1, describe: (_, condition) => condition.set([1], 1) };
}

/** Weights can undo too little steering, but cannot bring back the rows that too much has left out. */
const PROPOSAL_WEIGHT = 0.7;
const MOST_CONTROLLERS = 8;
/** The share of a pool that the next condition is to keep. The goal itself is taken once it keeps a fifth of that. */
const KEPT = 0.15;
const PILOT_ROWS = 2048;

/** So many hits tell a condition's share well enough. */
const PILOT_HITS = 200;
/** A controller has helped if it raised the odds of its condition by this factor. It takes some rows to tell. */
const LEAST_GAIN = 1.5;
const TELLING_ROWS = 100;

/** Whether a pool lies within a level hardly more often than the share that did before its last controller. */
function isStuck({ distances, size }: Pool, level: number, before: number): boolean {
  const now = distances.filter((distance) => distance <= level).length / size;
  return before * size >= TELLING_ROWS && now * (1 - before) < LEAST_GAIN * before * (1 - now);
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

export interface Approached {
  readonly proposals: readonly Steering[];
  /** Drawn with all of them. */
  readonly pool: Pool;
}

/** Adds controllers to a brief until `isEnough` says so, the goal has its own, or they get no closer. */
export async function approach(
  setting: Setting,
  conditioning: Conditioning & { readonly shown?: readonly number[] },
  goal: Goal,
  isEnough: (pool: Pool, proposals: number) => boolean,
): Promise<Approached> {
  const proposals: Steering[] = [];
  for (let level = Number.POSITIVE_INFINITY, before = 0; ; ) {
    const stage = { ...setting, key: [...setting.key, "stage", proposals.length] };
    const pool = new Pool(stage, { ...conditioning, steering: [...(conditioning.steering ?? []), ...proposals] }, goal);
    await pool.growTo(PILOT_ROWS, PILOT_HITS);
    if (level === 0 || proposals.length === MOST_CONTROLLERS || isEnough(pool, proposals.length))
      return { proposals, pool };
    if (isStuck(pool, level, before)) return { proposals, pool: await pool.growTo(POOL_ROWS, PILOT_HITS) };
    await pool.growTo(POOL_ROWS);
    const within = indices(pool.size).filter((row) => pool.distances[row] <= level);
    const next = nextLevel(Array.from(within, (row) => pool.distances[row]));
    if (next === undefined) return { proposals, pool };
    // The aids so far have skewed the pool, which its weights undo. The few largest are cut down.
    const logWeights = Float32Array.from(within, (row) => pool.logWeights[row]);
    const most = logWeights.toSorted()[Math.floor(0.98 * within.length)];
    const weights = logWeights.map((logWeight) => Math.exp(Math.min(0, logWeight - most)));
    const marked = Int32Array.from(within, (row) => Number(pool.distances[row] <= next));
    proposals.push({
      ...(await trainSteering(stage, { parts: pool.encode(within), marked, weights, shown: conditioning.shown })),
      weight: PROPOSAL_WEIGHT,
      isProposal: true,
    });
    [level, before] = [next, sum(marked) / pool.size];
  }
}
