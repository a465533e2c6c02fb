/** Grades metrics as pass, warn or fail. Only the part of an error that sampling noise cannot explain counts. */
import { sum } from "../base/arrays.js";
import { counted, quote, quoteAll } from "../base/text.js";
import { percentage } from "../ml/statistics.js";
import type {
  Check,
  CheckName,
  ColumnEvaluation,
  Detection,
  Figure,
  PairEvaluation,
  QueryEvaluation,
  RelationshipEvaluation,
  TableEvaluation,
  Topic,
  Usefulness,
} from "./evaluation.js";
import {
  asScore,
  beside,
  type CheckResult,
  grade,
  gradeShare,
  inPercent,
  LEAST_JUDGED_ROWS,
  LIMITS,
  worstOf,
} from "./grading.js";
import { checkCopies, checkReusedText } from "./privacy-checks.js";
import { MEAN_DEVIATION, samplingScale } from "./shapes.js";

/** The error of one column or pair, its expected sampling noise, and what messages call it. */
interface NoisyError {
  readonly error: Figure;
  readonly noise: number;
  readonly place: string;
}

/** How far an error exceeds both the holdout's error and `slack` times its sampling noise. */
function excess({ error, noise }: Omit<NoisyError, "place">, slack = 4): number {
  return error.synthetic - Math.max(slack * noise, error.holdout ?? 0);
}

/** Grades the mean of some errors, and the worst one. The fewer are averaged, the more noise is allowed for. */
function gradeErrors(errors: readonly NoisyError[], average: Figure, what: string): CheckResult | undefined {
  if (errors.length === 0) return undefined;
  // An error that is mostly noise, like that of a nearly empty column, gets almost no weight.
  const weights = errors.map(({ noise }) => 1 / Math.max(noise, LIMITS.meanError[0]) ** 2);
  const slack = 1 + (3 * Math.sqrt(sum(weights.map((weight) => weight ** 2)))) / sum(weights);
  const worst = errors.reduce((a, b) => (excess(b) > excess(a) ? b : a));
  const status = worstOf([
    grade(sum(errors.map((each, i) => weights[i] * excess(each, slack))) / sum(weights), LIMITS.meanError),
    grade(excess(worst), LIMITS.worstError),
  ]);
  const isNamed = status !== "pass" && worst.error.synthetic >= average.synthetic;
  const where = isNamed ? `, and by ${inPercent(worst.error.synthetic)} in ${worst.place}` : "";
  return { status, message: `${what} by ${beside(average, inPercent)} on average${where}.` };
}

function checkShapes({ columns, rows }: TableEvaluation, figure: Figure): CheckResult | undefined {
  const errorOf = ({ name, comparedAs, shapeError, noise = 0, missing, constant }: ColumnEvaluation): NoisyError[] => {
    if (!shapeError || constant) return [];
    const shape = { error: shapeError, noise, place: quote(name) };
    // The shape error of a number leaves out its nulls.
    const nulls = {
      error: {
        synthetic: Math.abs(missing.synthetic - missing.real),
        holdout: Math.abs((missing.holdout ?? missing.real) - missing.real),
      },
      noise: 50 * MEAN_DEVIATION * samplingScale(rows.real, rows.synthetic),
      place: `the share of nulls in ${quote(name)}`,
    };
    return [comparedAs === "number" && excess(nulls, 1) > Math.max(0, excess(shape, 1)) ? nulls : shape];
  };
  return gradeErrors(columns.flatMap(errorOf), figure, "Columns differ from the real ones");
}

function checkTrends(pairs: readonly PairEvaluation[], figure: Figure, what: string): CheckResult | undefined {
  const errors = pairs
    .filter(({ constant }) => !constant)
    .map(({ columns, trendError, noise }) => ({
      error: trendError,
      noise,
      place: columns.map((name) => quote(name)).join(" with "),
    }));
  return gradeErrors(errors, figure, `${what} differ`);
}

/** The standard error of the AUC of two samples that do not differ. */
const aucError = ({ rows }: Detection): number => 1 / Math.sqrt(6 * rows);

function checkDetector(detection: Detection): CheckResult {
  const { auc, telltales } = detection;
  const error = aucError(detection);
  const usual = Math.max(0.5, auc.holdout ?? 0.5);
  // If the holdout can itself be told from the real rows, beyond noise, that raises the baseline.
  const floor = Math.max(0.5, usual - 2 * error);
  const status = auc.synthetic - usual > 3 * error ? grade(auc.synthetic - floor, LIMITS.auc) : "pass";
  const how = { pass: "can hardly", warn: "can often", fail: "can easily" }[status];
  const names = telltales.slice(0, 3).map(({ column }) => column);
  const by = status !== "pass" && names.length > 0 ? `, mostly by ${quoteAll(names)}` : "";
  return {
    status,
    message: `A detector ${how} tell the rows from real ones${by}: its AUC is ${beside(auc, asScore)}.`,
  };
}

/**
 * An AUC far below 0.5 means near duplicates: in cross-validation, a row gets the label of its copy on the other side.
 */
function checkNearDuplicates(detection: Detection): CheckResult | undefined {
  const { auc, against } = detection;
  const status = grade(0.5 - auc.synthetic - 2 * aucError(detection), LIMITS.auc);
  const message = `A detector's AUC is ${asScore(auc.synthetic)}, far below 0.5, as it is for close copies of the ${against} rows.`;
  return status === "pass" ? undefined : { status, message };
}

function checkUsefulness(
  usefulness: Usefulness,
  { holdout = 1, synthetic: made, real: given }: TableEvaluation["rows"],
): CheckResult {
  const [score, synthetic, real] =
    usefulness.task === "classification"
      ? ["F1", usefulness.mean.synthetic.f1, usefulness.mean.real.f1]
      : ["R²", usefulness.mean.synthetic.r2, usefulness.mean.real.r2];
  const fewer = made < 0.8 * given ? ", of which there are more" : "";
  return {
    status: grade(real - synthetic - 1 / Math.sqrt(holdout), LIMITS.usefulness),
    message: `Models trained on the rows score a mean ${score} of ${asScore(synthetic)}, against ${asScore(real)} on the real rows${fewer}.`,
  };
}

function asChecks(topic: Topic, results: Partial<Record<CheckName, CheckResult>>, subject?: string): Check[] {
  const present = Object.entries(results).filter(([, result]) => result);
  return present.map(([name, result]) => ({ name: name as CheckName, topic, subject, ...result }));
}

interface CheckContext {
  /** False if the real data is itself incomplete, so that differing from it is not a fault. */
  readonly comparable: boolean;
  /** Whether the synthetic table is meant to hold real rows, as a completed one is. */
  readonly holdsRealRows: boolean;
}

export function checkTable(
  table: TableEvaluation,
  subject: string | undefined,
  { comparable, holdsRealRows }: CheckContext,
): Check[] {
  const { rows, shapeError, trendError, detector, usefulness, primaryKeyFaults: faults } = table;
  const duplicates = detector && checkNearDuplicates(detector);
  const fidelity = {
    shapes: shapeError && checkShapes(table, shapeError),
    trends: trendError && checkTrends(table.pairs, trendError, "Trends between columns"),
    detector: detector && !duplicates ? checkDetector(detector) : undefined,
  };
  const privacy = { ...checkCopies(table), reusedText: checkReusedText(table), detector: duplicates };
  const measured = [
    ...asChecks("fidelity", comparable && rows.real >= LEAST_JUDGED_ROWS ? fidelity : {}, subject),
    ...asChecks("privacy", holdsRealRows ? {} : privacy, subject),
    ...asChecks("usefulness", { usefulness: usefulness && checkUsefulness(usefulness, rows) }, subject),
  ];
  const canPass = Math.min(rows.real, rows.synthetic) >= LEAST_JUDGED_ROWS;
  const primaryKey: CheckResult = faults
    ? { status: "fail", message: `The primary key is missing or repeated in ${counted(faults, "row")}.` }
    : { status: "pass", message: "Every row has a primary key of its own." };
  return [
    ...measured.filter(({ status }) => !table.kept && (canPass || status !== "pass")),
    ...asChecks("relationships", faults === undefined ? {} : { primaryKey }, subject),
  ];
}

function checkCounts(
  { wrongCounts, childrenPerParent }: RelationshipEvaluation,
  comparable: boolean,
): CheckResult | undefined {
  if (wrongCounts)
    return {
      status: "fail",
      message: `The number of children is not the expected one for ${counted(wrongCounts, "parent")}.`,
    };
  if (!comparable)
    return wrongCounts === 0
      ? { status: "pass", message: "Every parent has its expected number of children." }
      : undefined;
  const { shapeError, noise, mean: average } = childrenPerParent;
  return {
    status: grade(excess({ error: shapeError, noise }, 2), LIMITS.worstError),
    message:
      `Parents have ${average.synthetic.toFixed(2)} children on average, against ${average.real.toFixed(2)} in the real data, ` +
      `and the counts differ by ${beside(shapeError, inPercent)}.`,
  };
}

export function checkRelationship(
  relationship: RelationshipEvaluation,
  { rows }: TableEvaluation,
  comparable: boolean,
): Check[] {
  const { key, parent, orphans, pairs, trendError } = relationship;
  const usual = comparable ? orphans.real : 0;
  const status =
    usual === 0
      ? grade(orphans.synthetic, [0, 0])
      : gradeShare(
          percentage(orphans.synthetic, rows.synthetic),
          percentage(usual, rows.real),
          [rows.synthetic, rows.real],
          LIMITS.orphans,
        );
  const message =
    orphans.synthetic === 0
      ? `Every key names a row of ${quote(parent)}.`
      : `The key names no row of ${quote(parent)} in ${counted(orphans.synthetic, "row")}, against ${counted(orphans.real, "real row")}.`;
  const results = {
    orphans: { status, message },
    childCounts: checkCounts(relationship, comparable),
    crossTrends:
      comparable && trendError ? checkTrends(pairs, trendError, "Trends between parents and children") : undefined,
  };
  return asChecks("relationships", results, key);
}

export function checkQueries({ count, relativeError, errorReduction, biasReduction }: QueryEvaluation): Check[] {
  const removed = (share: number | undefined, what: string): CheckResult | undefined =>
    share === undefined
      ? undefined
      : {
          status: grade(1 - share, LIMITS.errorLeft),
          message: `Completion ${share < 0 ? "adds" : "removes"} ${inPercent(100 * Math.abs(share))} ${share < 0 ? "to" : "of"} ${what}.`,
        };
  const queries = counted(count, "query", "queries");
  const queryError = {
    status: grade(relativeError.synthetic - (relativeError.holdout ?? 0), LIMITS.queryError),
    message: `The answers to ${queries} are off by ${beside(relativeError, (error) => inPercent(100 * error))} on average.`,
  };
  return asChecks("queries", {
    queryError: errorReduction === undefined ? queryError : undefined,
    errorReduction: removed(errorReduction, `the error in ${queries}`),
    biasReduction: removed(biasReduction, "the bias"),
  });
}
