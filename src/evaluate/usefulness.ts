/** Train on synthetic, test on real: scores the RelDDPM paper's learners on the holdout. */

import { rowsWhere } from "../base/arrays.js";
import { invalidData } from "../base/error.js";
import type { RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { quote } from "../base/text.js";
import { countLevels, type Field, type Frame, takeFrame } from "../ml/frame.js";
import { classScores, meanScores, regressionScores } from "../ml/scores.js";
import { momentsOf, standardScores } from "../ml/statistics.js";
import { findClasses } from "../schema/classes.js";
import { isQuantity } from "../table/quantity.js";
import { presentCells, type TypedColumn } from "../table/typed.js";
import type { Scoreboard, TableEvaluation, Usefulness } from "./evaluation.js";
import { asScore, type CheckResult, grade, LIMITS } from "./grading.js";
import { scoreLearners } from "./learners.js";
import { mapSides, normaliserFor, readFields, type Sides } from "./sides.js";
import { type EvaluationSubject, toFrames } from "./subject.js";

/** Rows whose first field is the label, which is never null. */
type Examples = Frame;

/** An integer label with up to this many distinct values is treated as classes. */
const MOST_NUMBERED_CLASSES = 10;

/** Whether a label is a number to predict or a class. Refuses a column that is neither. */
function labelKind(column: TypedColumn): Field["kind"] {
  const values = new Set(presentCells(column).map(normaliserFor(column))).size;
  if (isQuantity(column.schema.type) && values > (column.schema.type === "integer" ? MOST_NUMBERED_CLASSES : 2))
    return "number";
  findClasses(column);
  return "category";
}

/** Each side's rows with the label first. Rows without one, or of a class that no real row has, are dropped. */
export function examplesOf(
  { columns, tables }: EvaluationSubject,
  position: number,
  given?: Field["kind"],
): Sides<Examples> {
  const { versions } = columns[position];
  const name = quote(versions.real.name);
  const kind = given ?? labelKind(versions.real);
  const inputs = toFrames(tables, columns.toSpliced(position, 1));
  if (inputs.real.fields.length === 0)
    throw invalidData(`there is no column to predict the label ${name} from; leave out --label`);
  const labels = readFields(versions, kind);
  const levels = kind === "number" ? 0 : countLevels(labels.real).subarray(0, -1).filter(Boolean).length;
  return mapSides(inputs, ({ fields, rows }, side) => {
    const label = { ...(labels[side] as Field), levels };
    const known = rowsWhere(rows, (row) => label.values[row] < (kind === "number" ? Number.POSITIVE_INFINITY : levels));
    if (known.length > 0) return takeFrame({ fields: [label, ...fields], rows }, known);
    const remedy = "spell it alike, or name another column";
    throw invalidData(`no ${side} row has a value of the label ${name} that real rows have; ${remedy}`);
  });
}

/** The sides must have a holdout. */
export async function measureUsefulness(sides: Sides<Examples>, key: RandomKey, run: Run): Promise<Usefulness> {
  const [label] = sides.real.fields;
  async function scoreboard<Scores extends object>(
    examples: Sides<Examples>,
    score: (truth: Field, outputs: Float64Array) => Scores,
  ): Promise<Scoreboard<Scores>> {
    const [sets, unseen] = [[examples.synthetic, examples.real], examples.holdout as Examples];
    const context = { key, run, phase: "learning from synthetic and real rows" };
    const [synthetic, real] = await scoreLearners(sets, unseen, score, context);
    const learners = real.map(({ name, scores }, i) => ({ name, synthetic: synthetic[i].scores, real: scores }));
    const meanOf = (side: "synthetic" | "real"): Scores => meanScores(learners.map((learner) => learner[side]));
    return { label: label.name, learners, mean: { synthetic: meanOf("synthetic"), real: meanOf("real") } };
  }
  if (label.kind === "category") return { task: "classification", ...(await scoreboard(sides, classScores)) };

  const moments = momentsOf(label.values);
  const scaled = mapSides(sides, ({ fields: [own, ...inputs], rows }) => ({
    fields: [{ ...own, values: standardScores(own.values, moments) }, ...inputs],
    rows,
  }));
  const board = await scoreboard(scaled, (truth, outputs) => regressionScores(truth, outputs, moments.spread));
  return { task: "regression", ...board };
}

export function checkUsefulness({ usefulness, rows }: TableEvaluation): CheckResult | undefined {
  if (!usefulness) return undefined;
  const [score, synthetic, real] =
    usefulness.task === "classification"
      ? ["F1", usefulness.mean.synthetic.f1, usefulness.mean.real.f1]
      : ["R²", usefulness.mean.synthetic.r2, usefulness.mean.real.r2];
  const fewer = rows.synthetic < 0.8 * rows.real ? ", of which there are more" : "";
  return {
    status: grade(real - synthetic - 1 / Math.sqrt(rows.holdout ?? 1), LIMITS.usefulness),
    message: `Models trained on the rows score a mean ${score} of ${asScore(synthetic)}, against ${asScore(real)} on the real rows${fewer}.`,
  };
}
