/** Runs the four attacks on one table. */

import { Random, type RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { byIdentity, type Grouping } from "../../constraints/grouping.js";
import type { Field, Frame } from "../../ml/frame.js";
import type { Attacks, MembershipRisk, Risk, RowAtRisk } from "../evaluation.js";
import { mapSides, type Sides } from "../sides.js";
import { type Guesses, inferCells } from "./inference.js";
import { linker } from "./linkability.js";
import { densityRatios, highestScoring, truePositiveRate } from "./membership.js";
import { type Arms, mapArms, riskOf, type Successes } from "./risk.js";
import { singleOut } from "./singling-out.js";
import { summarisePeople } from "./summaries.js";
import { byPerson, type Records, type Sample, Target } from "./target.js";

/** The records of each arm that are attacked, which bounds the time. Membership is scored for more, to find outliers. */
const MOST_RECORDS = 3000;
const MOST_SCORED = 50_000;
const MOST_SCORED_EACH = 200;
/** The membership attack's risk is that at this rate of false positives. */
const FALSE_POSITIVES = 0.1;
const COLUMNS_LISTED = 5;

/** The model's denoising loss at some rows of an arm's table. */
export type LossOf = (arm: keyof Arms<unknown>, rows: Uint32Array) => Promise<Float64Array>;

export interface AttackPlan {
  readonly frames: Required<Sides<Frame>>;
  /** Each row's person, numbered from 0 without gaps. */
  readonly people: Required<Sides<Grouping>>;
  /** What orders a person's rows. */
  readonly order?: Sides<Field>;
  readonly lossOf?: LossOf;
}

async function inBothArms<T, U>({ real, holdout }: Arms<T>, map: (value: T, arm: keyof Arms<T>) => Promise<U>) {
  return { real: await map(real, "real"), holdout: await map(holdout, "holdout") };
}

interface Outcome {
  readonly of: Risk["of"];
  readonly target: Target;
  readonly singlingOut: Arms<Successes>;
  readonly linkability: Arms<Successes>;
  readonly inference: Arms<Guesses>;
  readonly scored: Arms<Sample>;
  readonly scores: Arms<Float64Array>;
}

async function attackRecords(records: Records, of: Risk["of"], key: RandomKey, run: Run): Promise<Outcome> {
  const report = (done: number): void => run.report(`attacking ${of}`, done, 4);
  report(0);
  const target = new Target(records, new Random(...key, of));
  const samples = target.draw(MOST_RECORDS);
  const singlingOut = await inBothArms(samples, (sample) => singleOut(target, sample, run));
  report(1);
  const linkability = await inBothArms(samples, linker(target, run));
  report(2);
  const inference = await inBothArms(samples, (sample) => inferCells(target, sample, run));
  report(3);
  const scored = of === "rows" ? target.draw(MOST_SCORED, MOST_SCORED_EACH) : samples;
  const scores = await inBothArms(scored, (sample) => densityRatios(target, sample, run));
  return { of, target, singlingOut, linkability, inference, scored, scores };
}

/** A person has the score of their highest record. */
function membershipRisk(samples: Arms<Sample>, scores: Arms<Float64Array>, tries: number) {
  const highest = mapArms(samples, (sample, arm) => byPerson(sample, scores[arm], (own) => Math.max(...own)));
  const [at10, at1] = [FALSE_POSITIVES, 0.01].map((rate) => truePositiveRate(highest, rate));
  const successes = mapArms(highest, ({ length }, arm) => ({
    rate: arm === "real" ? at10 : FALSE_POSITIVES,
    people: length,
  }));
  return { ...riskOf(successes, tries), truePositivesAt10: at10, truePositivesAt1: at1 };
}

/** The risk that is surest to be high. */
function strongest<T extends Pick<Risk, "risk" | "interval">>(risks: readonly T[]): T[] {
  return risks.toSorted((a, b) => b.interval[0] - a.interval[0] || b.risk - a.risk);
}

/** Attacks the rows and, if people have several, their summaries too. Each attack reports the more dangerous of the two. */
export async function attackTable(
  { frames, people, order, lossOf }: AttackPlan,
  key: RandomKey,
  run: Run,
): Promise<{ attacks: Attacks; rowsAtRisk: RowAtRisk[]; rowsScored: number }> {
  const rows = await attackRecords({ frames, people }, "rows", key, run);
  const outcomes = [rows];
  if (people.real.size < frames.real.rows) {
    const summaries = mapSides(frames, (frame, side) => summarisePeople(frame, people[side], order?.[side]));
    const alone = mapArms(people, ({ size }) => byIdentity(size));
    outcomes.push(await attackRecords({ frames: summaries as Records["frames"], people: alone }, "people", key, run));
  }
  const worst = (read: (outcome: Outcome) => Arms<Successes>): Risk =>
    strongest(outcomes.map((outcome) => ({ ...riskOf(read(outcome), outcomes.length), of: outcome.of })))[0];

  const tries = outcomes.length + Number(lossOf !== undefined);
  const byDensity = outcomes.map(({ of, scored, scores }) => ({ ...membershipRisk(scored, scores, tries), of }));
  const methods: MembershipRisk[] = [{ ...strongest(byDensity)[0], method: "densityRatio" }];
  if (lossOf) {
    const samples = rows.target.draw(MOST_RECORDS);
    const scores = await inBothArms(samples, async (sample, arm) => {
      const own = sample.rows.map((row) => (arm === "real" ? row : row - frames.real.rows));
      return (await lossOf(arm, own)).map((loss) => -loss);
    });
    methods.push({ ...membershipRisk(samples, scores, tries), of: "rows", method: "denoisingLoss" });
  }
  const { names } = rows.target;
  const columns = names.flatMap((column, i) => {
    const guesses = mapArms(rows.inference, ({ byColumn }) => byColumn[i]);
    return guesses.real.people > 0 && guesses.holdout.people > 0 ? { column, ...riskOf(guesses, names.length) } : [];
  });
  const attacks = {
    singlingOut: worst(({ singlingOut }) => singlingOut),
    linkability: worst(({ linkability }) => linkability),
    inference: {
      ...worst(({ inference }) => mapArms(inference, ({ all }) => all)),
      columns: strongest(columns.filter(({ interval }) => interval[0] > 0)).slice(0, COLUMNS_LISTED),
    },
    membership: { ...strongest(methods)[0], methods },
  };
  const rowsAtRisk = highestScoring(rows.target, rows.scored.real, rows.scores);
  return { attacks, rowsAtRisk, rowsScored: rows.scores.real.length };
}
