/** The metrics of a table's histories, and their checks. */

import { mean } from "../../base/arrays.js";
import type { RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { quote } from "../../base/text.js";
import type { Field, Frame } from "../../ml/frame.js";
import { countCopies } from "../copies.js";
import { checkDetector, detect, LEAST_DETECTOR_ROWS } from "../detector.js";
import type { Autocorrelation, Check, Distribution, HistoryEvaluation, Transitions } from "../evaluation.js";
import {
  asChecks,
  beside,
  type CheckResult,
  excess,
  grade,
  gradeErrors,
  inPercent,
  LEAST_JUDGED_ROWS,
  LIMITS,
} from "../grading.js";
import { besideUsual, gradeMatches } from "../privacy.js";
import { compareSides, kolmogorovSmirnov } from "../shapes.js";
import { isConstant, listSides, mapSides, type Side, type Sides } from "../sides.js";
import type { EvaluationSubject } from "../subject.js";
import { meanFigure } from "../trends.js";
import { compareAutocorrelation, compareSteps, compareTransitions, stepFrame, stepsOf } from "./steps.js";
import { fingerprintFrame, historyFrame, lengthsOf } from "./wholes.js";

const areEnough = (frames: Sides<Frame>): boolean => listSides(frames).every(({ rows }) => rows >= LEAST_DETECTOR_ROWS);

/** Undefined if the table holds no histories, or one side has no rows. */
export async function evaluateHistories(
  { histories, tables, columns, frames }: EvaluationSubject,
  key: RandomKey,
  run: Run,
): Promise<HistoryEvaluation | undefined> {
  if (!histories || listSides(tables).some(({ rowCount }) => rowCount === 0)) return undefined;
  const { entity, order, sides } = histories;
  const { columnNames } = tables.real;
  const holdsRealRows = tables.incomplete !== undefined;
  const lengths = mapSides(sides, ({ sequences }) => lengthsOf(sequences));
  const found: HistoryEvaluation = {
    entity: entity.map((position) => columnNames[position]),
    order: order === undefined ? undefined : columnNames[order],
    entities: mapSides(lengths, ({ length }) => length),
    lengths: { ...compareSides(lengths, kolmogorovSmirnov), mean: mapSides(lengths, mean) },
    transitions: [],
    autocorrelations: [],
  };
  const frameOf = (side: Side): Frame => frames[side] as Frame;
  const mayDetect = !holdsRealRows || frames.holdout !== undefined;
  const wholes = mayDetect && mapSides(sides, (own, side) => historyFrame(frameOf(side), own));
  if (wholes && areEnough(wholes)) found.detector = await detect(wholes, [...key, "wholes"], run);
  if (!holdsRealRows && frames.real.fields.length > 0)
    found.copies = countCopies(mapSides(sides, (own, side) => fingerprintFrame(frameOf(side), own)));
  if (order === undefined) return found;

  const steps = mapSides(sides, stepsOf);
  if (steps.real.after.length === 0) return found;
  found.gaps = compareSteps(
    mapSides(steps, ({ gaps }): Field => gaps),
    steps,
  );
  for (const [position, { fields }] of columns.entries()) {
    run.report("comparing histories", position, columns.length);
    if (!fields || position === order || entity.includes(position) || isConstant(fields.real, fields.synthetic))
      continue;
    const autocorrelation = fields.real.kind === "number" && compareAutocorrelation(fields, steps);
    if (autocorrelation) found.autocorrelations.push(autocorrelation);
    if (fields.real.kind === "category") found.transitions.push(compareTransitions(fields, steps));
    await run.pause();
  }
  const pairs = mayDetect && mapSides(steps, (own, side) => stepFrame(frameOf(side), own));
  const entities = mapSides(steps, (own) => own.entities);
  if (pairs && areEnough(pairs)) found.stepDetector = await detect(pairs, [...key, "steps"], run, entities);
  return found;
}

function checkDistribution(distribution: Distribution, message: string): CheckResult {
  return {
    status: grade(excess(distribution, 2), LIMITS.worstError),
    message: `${message} ${beside(distribution.error, inPercent)}.`,
  };
}

function checkColumns(columns: readonly (Transitions | Autocorrelation)[], what: string): CheckResult | undefined {
  const average = meanFigure(columns.map(({ error }) => error));
  return (
    average &&
    gradeErrors(
      columns.map((each) => ({ ...each, place: quote(each.column) })),
      average,
      what,
    )
  );
}

/** `comparable` is false if the real data is itself incomplete. */
export function checkHistories(
  histories: HistoryEvaluation,
  subject: string | undefined,
  comparable: boolean,
): Check[] {
  const { entities, lengths, gaps, detector, stepDetector, copies } = histories;
  const [made, real] = [lengths.mean.synthetic, lengths.mean.real].map((rows) => rows.toFixed(1));
  const fidelity = {
    lengths: checkDistribution(
      lengths,
      `Histories have ${made} rows on average, against ${real} in the real data, and their lengths differ by`,
    ),
    gaps: gaps && checkDistribution(gaps, "The times from one row to the next differ from the real ones by"),
    transitions: checkColumns(histories.transitions, "Transitions from one row to the next differ"),
    autocorrelation: checkColumns(histories.autocorrelations, "Correlations with the row before differ"),
    historyDetector: detector && checkDetector(detector, "whole histories"),
    stepDetector: stepDetector && checkDetector(stepDetector, "pairs of consecutive rows"),
  };
  const historyCopies = copies && {
    status: gradeMatches(copies, entities, LIMITS.copies),
    message: `${besideUsual(copies)} of the histories equal a real history in the compared columns.`,
  };
  const isJudged = ({ status }: Check): boolean =>
    status !== "pass" || Math.min(entities.real, entities.synthetic) >= LEAST_JUDGED_ROWS;
  return [
    ...asChecks("histories", comparable ? fidelity : {}, subject),
    ...asChecks("privacy", { historyCopies }, subject),
  ].filter(isJudged);
}
