/** Planning the rows that meet a condition: by known cells, by rejection and by controllers, as each pays. */

import { clamp } from "../base/arrays.js";
import { unsatisfiable } from "../base/error.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import { readFormula, readRules } from "../constraints/kinds/rule.js";
import { RuleSet } from "../constraints/rules/rule-set.js";
import { equationsIn } from "../constraints/rules/shapes.js";
import { conjunctsOf } from "../expression/algebra.js";
import { findUnknownCategoryInRule } from "../expression/unknown-categories.js";
import type { TypedTable } from "../table/typed.js";
import { DRAWS_PER_ROW, type SamplingPlan } from "./block.js";
import { approach, type Goal, type Pool, type Setting } from "./conditions/approach.js";
import { type Choice, meet } from "./conditions/choices.js";
import { distanceTo } from "./conditions/distance.js";
import { areApart, isSound, pickKnown, revealChoices, shareOf } from "./conditions/known.js";
import { asCheck, type Condition, cellsOf, readCondition, refuseImpossible } from "./conditions/read.js";
import { shareKept } from "./discriminator.js";
import type { Steering } from "./row-sampler.js";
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

export interface WhereSettings {
  readonly count: number;
  readonly key: RandomKey;
  /** 0 is plain rejection, and 1 is faithful. Default: 1. */
  readonly guidance?: number;
  readonly customs?: readonly Custom[];
  /** Whether the caller gives each row cells of its own, in which case the plan gives single values only. */
  readonly isBesideGiven?: boolean;
  /** Whether a range is met by known cells wherever it can be. */
  readonly takesRange?: boolean;
}

export interface WherePlan {
  readonly request: Pick<SamplingPlan, "reveal" | "steering" | "accept" | "demand" | "drawsPerRow">;
  readonly summary: ConditionSummary;
}

/** Rejection is enough where this share of draws is kept, or where it takes fewer draws than a controller would. */
const COMMON = 0.1;
const CHEAP_DRAWS = 30_000;
/** Plain rejection, when it is asked for, may take this many draws for a row. */
const PATIENT_DRAWS = 10_000;
/** A small request may take this many draws in all, however few of them are kept. */
const SPARE_DRAWS = 200_000;
/** Undoing the controllers' bias keeps this share of the rows that meet the condition. */
const THINNED = 0.25;

/** Refuses a condition that cannot be read, or that no row can meet. The model need not be trained. */
export async function checkWhere(model: TableModel, sql: string, run: Run): Promise<Condition> {
  const formula = await readFormula(sql, "the condition", model.spec.columns, model.spec.name);
  return readCondition(model, await RuleSet.of(model), formula, run);
}

/** Refuses a rule that no row can meet. One that computes, or that looks at what is not modelled, is left to be tried. */
export async function checkRule(model: TableModel, sql: string, run: Run): Promise<void> {
  const [rule] = await readRules([{ sql }], model.spec.columns, model.spec.name);
  const isModelled = rule.positions.every((position) => model.hasValues(position) && !model.isFaked(position));
  if (isModelled && equationsIn(rule.term, model.spec.columns).length === 0)
    await refuseImpossible(model, asCheck(rule), run);
  const doubt = findUnknownCategoryInRule(rule, model.spec.columns, (position) => cellsOf(model, position));
  if (doubt) run.warn({ code: "rule_names_unknown_category", message: doubt });
}

function goalOf(model: TableModel, { sql, term }: Condition): Goal {
  const distances = distanceTo(term);
  const hasFakes = model.spec.standIns.length > 0;
  return {
    name: `the condition ${quote(sql, 200)}`,
    async distances(rows) {
      const found = await distances(rows as TypedTable);
      const met = hasFakes ? await meet(model, term, rows as TypedTable) : undefined;
      return found.map((distance, row) => (distance === 0 && met?.[row] === 0 ? 1 : distance));
    },
  };
}

function allGoals(goals: readonly Goal[]): Goal {
  return {
    name: goals.map(({ name }) => name).join(" with "),
    async distances(rows) {
      const total = new Float64Array(rows.rowCount);
      for (const goal of goals)
        for (const [row, distance] of (await goal.distances(rows)).entries()) total[row] += distance;
      return total;
    },
  };
}

/** The log weight from which on a row is always kept, such that the wanted share of a pool's hits is. */
function thinningCap({ distances, logWeights }: Pool): number {
  const hits = logWeights.filter((_, row) => distances[row] === 0);
  let [low, high] = [Math.min(...hits), Math.max(...hits)];
  for (let i = 0; i < 40; i++) {
    const cap = (low + high) / 2;
    const kept = hits.reduce((total, weight) => total + Math.min(1, Math.exp(weight - cap)), 0);
    [low, high] = kept > THINNED * hits.length ? [cap, high] : [low, cap];
  }
  return low;
}

export async function planWhere(
  model: TableModel,
  sql: string | undefined,
  { count, key, guidance = 1, customs = [], isBesideGiven, takesRange }: WhereSettings,
  run: Run,
): Promise<WherePlan> {
  const condition = sql === undefined ? undefined : await checkWhere(model, sql, run);
  const setting: Setting = { model, ruleSet: await RuleSet.of(model), key: [...key, "condition"], run };
  const goal = allGoals([
    ...(condition ? [goalOf(model, condition)] : []),
    ...customs.flatMap((custom) => custom.goal ?? []),
  ]);

  // Guidance acts through controllers, so they get all but the values that are too exact to be steered to.
  const choices = (condition?.choices ?? []).filter(
    ({ share, weights }) => guidance === 1 || (guidance > 0 && weights.length === 1 && share < 0.01),
  );
  const singles = choices.filter(({ weights, isUnseen }) => weights.length === 1 || isUnseen);
  const terms = condition ? conjunctsOf(condition.term) : [];
  const covers = (some: readonly Choice[]): boolean =>
    customs.length === 0 && some.flatMap((choice) => choice.terms).length === terms.length;
  const picked = pickKnown(setting, isBesideGiven ? singles : choices);
  const known =
    takesRange || (await isSound(setting, picked, covers(picked) ? undefined : goal, count))
      ? picked
      : pickKnown(setting, singles);
  const conditioning = {
    reveal: revealChoices(model, known),
    steering: guidance === 0 ? [] : customs.flatMap(({ steering }) => steering),
    shown: isBesideGiven ? undefined : known.flatMap(({ unit }) => model.diffusion.layout.units[unit]),
  };
  const isEnough = ({ hits, size }: Pool, proposals: number): boolean => {
    if (guidance === 0 || hits === size || model.isConstant) return true;
    if (guidance !== 1 && proposals === 0) return false;
    return hits >= COMMON * size || (hits >= 10 && (count * size) / hits <= CHEAP_DRAWS);
  };
  const isCovered = guidance === 1 && covers(known);
  const { proposals, pool } = isCovered
    ? { proposals: [], pool: undefined }
    : await approach(setting, conditioning, goal, isEnough);
  const steering = [...conditioning.steering, ...proposals].map((guide) => ({
    ...guide,
    weight: guidance === 1 ? guide.weight : guidance,
    isProposal: guide.isProposal && guidance === 1,
  }));
  const hitRate = pool ? pool.hits / Math.max(1, pool.size) : 1;
  const affordable = Math.min(SPARE_DRAWS / count, 10 / hitRate);
  const drawsPerRow = guidance === 0 ? PATIENT_DRAWS : clamp(affordable, DRAWS_PER_ROW, PATIENT_DRAWS);
  if (known !== picked && hitRate < COMMON / 4) {
    // The controllers did not get there, and the range is a sure way.
    return planWhere(model, sql, { count, key, guidance, customs, isBesideGiven, takesRange: true }, run);
  }
  if (pool && guidance > 0 && hitRate * drawsPerRow < 2) {
    throw unsatisfiable(
      `${goal.name} stays out of reach: after ${counted(proposals.length, "controller")}, ${pool.hits} of ` +
        `${counted(pool.size, "drawn row")} met it, and nothing was written; loosen it` +
        (pool.hits > 0 ? ", ask for fewer rows, or wait for plain rejection with --guidance 0" : ""),
    );
  }

  // A row is kept by the chance that its path had without the aids, which leaves the rows of plain rejection.
  const isThinned =
    !isBesideGiven && steering.some(({ isProposal }) => isProposal) && hitRate * THINNED * DRAWS_PER_ROW >= 4;
  const cap = pool && isThinned ? thinningCap(pool) : Number.NEGATIVE_INFINITY;
  const accept: SamplingPlan["accept"] = async ({ rows, logWeights }, random) =>
    Uint8Array.from(await goal.distances(rows), (distance, row) =>
      Number(Math.log(random.uniform()) < logWeights[row] - cap && distance === 0),
    );

  const isUnseen = areApart(model, condition?.choices ?? []);
  const share = isUnseen ? 0 : Math.min(1, (await shareOf(setting, known)) * (pool?.share ?? 1));
  const isExact = known.length === 1 && known[0].weights.length === 1 && hitRate === 1;
  if (guidance > 0 && share * model.spec.rowCount < 0.5 && (isUnseen || !isExact)) {
    run.warn({
      code: "unseen_condition",
      message: `the data has ${isUnseen ? "" : "probably "}no row that meets ${goal.name}, so these rows are the model's guess`,
    });
  }
  return {
    request: {
      reveal: conditioning.reveal,
      steering,
      accept,
      demand: () => goal.name,
      drawsPerRow,
    },
    summary: {
      sql: sql ?? "",
      method: steering.length > 0 ? "controller" : known.length > 0 ? "known cells" : "rejection",
      share: Number(share.toPrecision(2)),
      knownColumns: known.flatMap(({ unit }) =>
        model.codecs[unit].columns.map((position) => model.spec.columns[position].name),
      ),
      controllers: steering.length,
      acceptance: Number((hitRate * (isThinned ? THINNED : 1) * shareKept(model.spec.sieve)).toPrecision(2)),
    },
  };
}
