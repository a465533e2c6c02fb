/** Plans the rows that meet a condition: by known cells, rejection and controllers, whichever is worth its cost. */

import { clamp, sum } from "../base/arrays.js";
import { unsatisfiable } from "../base/error.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import { conjunctsOf } from "../expression/algebra.js";
import { positionsIn } from "../expression/bind.js";
import type { TypedTable } from "../table/typed.js";
import { DRAWS_PER_ROW, type SamplingPlan } from "./block.js";
import { approach, type Goal, type Pool, type Setting } from "./conditions/approach.js";
import { type Choice, meet } from "./conditions/choices.js";
import { distanceTo } from "./conditions/distance.js";
import { isFaithful, isPoint, isUnseenCombination, pickKnown, revealChoices, shareOf } from "./conditions/known.js";
import { type Condition, checkWhere } from "./conditions/read.js";
import { shareKept } from "./discriminator.js";
import type { Conditioning, Steering } from "./row-sampler.js";
import type { TableModel } from "./table-model.js";

export interface ConditionSummary {
  /** Empty if all conditions are custom ones. */
  sql: string;
  /** The main way by which it was met. Whatever the way, each row is checked. */
  method: "known cells" | "rejection" | "controller";
  /** The share of the data that meets it, as the model estimates. */
  share: number;
  /** The columns whose values the model was given. */
  knownColumns: string[];
  /** How many controllers steer. */
  controllers: number;
  /** The share of drawn rows that are kept. */
  acceptance: number;
}

/** A condition of the user's own: controllers that are trained already, and perhaps a test. */
export interface Custom {
  readonly steering: readonly Steering[];
  readonly goal?: Goal;
}

interface WhereSettings {
  readonly count: number;
  readonly key: RandomKey;
  /** 0 is plain rejection, and 1 is faithful. Default: 1. */
  readonly guidance?: number;
  readonly customs?: readonly Custom[];
  /** Whether the caller gives each row cells of its own, in which case the plan gives single values only. */
  readonly isBesideGiven?: boolean;
}

export interface WherePlan {
  readonly request: Pick<SamplingPlan, "reveal" | "steering" | "accept" | "demand" | "drawsPerRow">;
  readonly summary: ConditionSummary;
}

type Task = Setting & Required<WhereSettings> & { readonly condition?: Condition; readonly goal: Goal };

/** One way to meet a condition. `pool` is a pilot sample of it, unless the known cells alone are sure to suffice. */
interface Strategy {
  readonly known: readonly Choice[];
  readonly reveal: Conditioning["reveal"];
  readonly steering: readonly Steering[];
  readonly proposals: number;
  readonly pool?: Pool;
  readonly hitRate: number;
  /** Whether it relies on rejection by choice, however few of its draws are hits. */
  readonly isCheap?: boolean;
}

/** No further controller is trained once this share of draws meets the condition. */
const COMMON = 0.1;
/** What controllers cost, in plain draws: to train them, and at worst for each row. Rejection is exact, so it wins a tie. */
const TRAINING_DRAWS = 30_000;
const GUIDED_DRAWS = 75;
/** What a draw of the short sampler costs. */
const SHORT_DRAW = 0.25;
/** Fewer hits say too little of how long rejection would take. */
const FEWEST_HITS = 8;
/** Plain rejection, when it is asked for, may take this many draws for a row. */
const PATIENT_DRAWS = 10_000;
/** A small request may take this many draws in all, however few of them are kept. */
const SPARE_DRAWS = 200_000;
/** Capping the importance weights leaves this share of their sum, unless that would keep under `LEAST_KEPT` of the draws. */
const WEIGHT_LEFT = 0.8;
const LEAST_KEPT = 0.02;

/** The parts that some columns are decoded from. Undefined if there are none, or if a rule may compute one of them. */
async function partsBehind(model: TableModel, positions: readonly number[]): Promise<number[] | undefined> {
  if (positions.some((await model.ruleSet).computes)) return undefined;
  const beside = positions.flatMap((position) => [
    ...(model.codecOf(position)?.conditions ?? []),
    ...(model.spec.gaps ?? []).flatMap(({ base, derived, codec }) =>
      derived === position ? [base, codec.column] : [],
    ),
  ]);
  const parts = [...new Set([...positions, ...beside].flatMap((position) => model.partsOf(position)))];
  return parts.length > 0 ? parts : undefined;
}

/** The sum of the distances from a condition and from the tests of custom conditions. */
async function goalOf(model: TableModel, condition: Condition | undefined, customs: readonly Custom[]): Promise<Goal> {
  const goals = customs.flatMap(({ goal }) => goal ?? []);
  const parts = condition && goals.length === 0 ? await partsBehind(model, positionsIn(condition.term)) : undefined;
  if (condition) {
    const measure = distanceTo(condition.term);
    const distances = async (rows: TypedTable): Promise<Float64Array> => {
      const met = model.spec.standIns.length > 0 ? await meet(model, condition.term, rows) : undefined;
      return (await measure(rows)).map((distance, row) => (distance === 0 && met?.[row] === 0 ? 1 : distance));
    };
    goals.unshift({ name: `the condition ${quote(condition.sql, 200)}`, distances });
  }
  return {
    name: goals.map(({ name }) => name).join(" with "),
    parts,
    async distances(rows) {
      const total = new Float64Array(rows.rowCount);
      for (const goal of goals)
        for (const [row, distance] of (await goal.distances(rows)).entries()) total[row] += distance;
      return total;
    },
  };
}

/** The weight from which a hit is always kept, and the share of a pool's draws that are then kept. */
function thinning({ weights, size }: Pool): { cap: number; kept: number } {
  const capped = (cap: number): number => sum(weights.map((weight) => Math.min(weight, cap)));
  const [least, total] = [Math.min(...weights), sum(weights)];
  let [low, high] = [Math.max(least, Number.MIN_VALUE), Math.max(...weights)];
  for (let i = 0; i < 40; i++) {
    const cap = Math.sqrt(low) * Math.sqrt(high);
    const isTooHigh = capped(cap) > WEIGHT_LEFT * total || capped(cap) / cap < LEAST_KEPT * size;
    [low, high] = isTooHigh ? [low, cap] : [cap, high];
  }
  return { cap: low, kept: capped(low) / low / size };
}

/** Whether giving these choices as known cells leaves nothing to check. */
function covers({ condition, customs }: Task, known: readonly Choice[]): boolean {
  const terms = condition ? conjunctsOf(condition.term) : [];
  return customs.length === 0 && known.flatMap((choice) => choice.terms).length === terms.length;
}

/** Whether rejection alone is expected to take less time than another controller would. */
function isCheapEnough({ count }: Task, { hits, size, isShort }: Pool, isGuided: boolean): boolean {
  const draws = ((isShort ? SHORT_DRAW : 1) * count * size) / hits;
  return hits >= FEWEST_HITS && draws <= TRAINING_DRAWS + (isGuided ? 0 : GUIDED_DRAWS * count);
}

/** Gives the model some known cells, and trains controllers for the rest until rejection is affordable. */
async function explore(task: Task, known: readonly Choice[]): Promise<Strategy> {
  const { model, goal, guidance, customs, isBesideGiven } = task;
  const reveal = revealChoices(model, known);
  if (guidance === 1 && covers(task, known)) return { known, reveal, steering: [], proposals: 0, hitRate: 1 };
  const custom = guidance === 0 ? [] : customs.flatMap(({ steering }) => steering);
  const shown = isBesideGiven ? undefined : known.flatMap(({ unit }) => model.diffusion.layout.units[unit]);
  let isCheap = false;
  const isEnough = (pool: Pool, proposals: number): boolean => {
    const { hits, size } = pool;
    if (guidance === 0 || hits === size || model.isConstant) return true;
    if (guidance !== 1 && proposals === 0) return false;
    isCheap = isCheapEnough(task, pool, proposals + custom.length > 0);
    return isCheap || hits >= COMMON * size;
  };
  const { proposals, pool } = await approach(task, { reveal, steering: custom, shown }, goal, isEnough);
  const steering = [...custom, ...proposals].map((guide) =>
    guidance === 1 ? guide : { ...guide, weight: guidance, isProposal: false },
  );
  const hitRate = pool.hits / Math.max(1, pool.size);
  return { known, reveal, steering, proposals: proposals.length, pool, hitRate, isCheap };
}

async function chooseStrategy(task: Task): Promise<Strategy> {
  const { model, condition, goal, count, guidance, isBesideGiven } = task;
  // Any other guidance than 1 acts through controllers, so they get all but the values that are too rare to steer to.
  const choices = (condition?.choices ?? []).filter(
    ({ share, weights }) => guidance === 1 || (guidance > 0 && weights.length === 1 && share < 0.01),
  );
  const points = choices.filter(isPoint);
  const picked = await pickKnown(model, isBesideGiven ? points : choices);
  if (await isFaithful(task, picked, covers(task, picked) ? undefined : goal, count)) return explore(task, picked);
  const guided = await explore(task, await pickKnown(model, points));
  // Where controllers do not get there, a value drawn from the range is less faithful but sure.
  return guided.hitRate < COMMON / 4 && !guided.isCheap ? explore(task, picked) : guided;
}

/** The draws that a row may take on average. Refuses a condition that is too rare for those. */
function drawBudget({ goal, count, guidance }: Task, { pool, hitRate, proposals, isCheap }: Strategy): number {
  if (guidance === 0) return PATIENT_DRAWS;
  const spare = isCheap ? PATIENT_DRAWS : SPARE_DRAWS / count;
  const drawsPerRow = clamp(Math.min(spare, 10 / hitRate), DRAWS_PER_ROW, PATIENT_DRAWS);
  if (!pool || hitRate * drawsPerRow >= 2) return drawsPerRow;
  throw unsatisfiable(
    `${goal.name} stays out of reach: after ${counted(proposals, "controller")}, ${pool.hits} of ` +
      `${counted(pool.size, "drawn row")} met it, and nothing was written; loosen it` +
      (pool.hits > 0 ? ", ask for fewer rows, or wait for plain rejection with --guidance 0" : ""),
  );
}

/** The share of the data that meets the condition. Warns if that is probably no row. */
async function estimateShare(task: Task, { known, pool, hitRate }: Strategy): Promise<number> {
  const { model, condition, goal, guidance, run } = task;
  const isUnseen = isUnseenCombination(model, condition?.choices ?? []);
  const share = isUnseen ? 0 : Math.min(1, (await shareOf(task, known)) * (pool?.share ?? 1));
  const isExact = known.length === 1 && known[0].weights.length === 1 && hitRate === 1;
  if (guidance > 0 && share * model.spec.rowCount < 0.5 && (isUnseen || !isExact)) {
    const message = `the data has ${isUnseen ? "" : "probably "}no row that meets ${goal.name}, so these rows are the model's guess`;
    run.warn({ code: "unseen_condition", message });
  }
  return share;
}

export async function planWhere(
  model: TableModel,
  sql: string | undefined,
  { count, key, guidance = 1, customs = [], isBesideGiven = false }: WhereSettings,
  run: Run,
): Promise<WherePlan> {
  const condition = sql === undefined ? undefined : await checkWhere(model, sql, run);
  const goal = await goalOf(model, condition, customs);
  const task = { model, condition, goal, count, guidance, customs, isBesideGiven, key: [...key, "condition"], run };
  const strategy = await chooseStrategy(task);
  const drawsPerRow = drawBudget(task, strategy);
  const { known, reveal, steering, pool, hitRate } = strategy;

  // Keeping each row by its importance weight undoes the proposals' bias, and leaves the rows of plain rejection.
  const isThinned = pool && pool.hits > 0 && !isBesideGiven && steering.some(({ isProposal }) => isProposal);
  const { cap, kept } = isThinned ? thinning(pool) : { cap: 0, kept: hitRate };
  const accept: SamplingPlan["accept"] = async ({ rows, logWeights }, random) =>
    Uint8Array.from(await goal.distances(rows), (distance, row) =>
      Number(Math.log(random.uniform()) < logWeights[row] - Math.log(cap) && distance === 0),
    );
  return {
    request: { reveal, steering, accept, demand: () => goal.name, drawsPerRow },
    summary: {
      sql: sql ?? "",
      method: steering.length > 0 ? "controller" : known.length > 0 ? "known cells" : "rejection",
      share: Number((await estimateShare(task, strategy)).toPrecision(2)),
      knownColumns: known.flatMap(({ unit }) => model.codecs[unit].columns.map((at) => model.spec.columns[at].name)),
      controllers: steering.length,
      acceptance: Number((kept * shareKept(model.spec.sieve)).toPrecision(2)),
    },
  };
}
