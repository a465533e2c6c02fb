/** Turns figures into checks. A figure is held against the data only beyond what chance gives samples of its size. */
import { sum } from "../base/arrays.js";
import { counted, quote, quoteAll } from "../base/text.js";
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
  type Finding,
  grade,
  gradeShare,
  inPercent,
  LEAST_JUDGED_ROWS,
  LIMITS,
  worstOf,
} from "./grading.js";
import { checkCopies, checkReusedText } from "./privacy-checks.js";
import { MEAN_DEVIATION, samplingScale } from "./shapes.js";
import { percent } from "./statistics.js";

/** An error, with what chance alone would give and the words that say where it is. */
interface Gap {
  readonly error: Figure;
  readonly noise: number;
  readonly place: string;
}

/** How far an error is above both the holdout's and `slack` times what chance gives. */
function excess({ error, noise }: Omit<Gap, "place">, slack = 4): number {
  return error.synthetic - Math.max(slack * noise, error.holdout ?? 0);
}

/** Grades the mean of some errors, and the worst one. The fewer are averaged, the more is put down to chance. */
function gradeGaps(gaps: readonly Gap[], average: Figure, what: string): Finding | undefined {
  if (gaps.length === 0) return undefined;
  // An error that is mostly chance, as that of a nearly empty column is, weighs next to nothing.
  const weights = gaps.map(({ noise }) => 1 / Math.max(noise, LIMITS.meanError[0]) ** 2);
  const slack = 1 + (3 * Math.sqrt(sum(weights.map((weight) => weight ** 2)))) / sum(weights);
  const worst = gaps.reduce((a, b) => (excess(b) > excess(a) ? b : a));
  const status = worstOf([
    grade(sum(gaps.map((gap, i) => weights[i] * excess(gap, slack))) / sum(weights), LIMITS.meanError),
    grade(excess(worst), LIMITS.worstError),
  ]);
  const isNamed = status !== "pass" && worst.error.synthetic >= average.synthetic;
  const where = isNamed ? `, and by ${inPercent(worst.error.synthetic)} in ${worst.place}` : "";
  return { status, message: `${what} by ${beside(average, inPercent)} on average${where}.` };
}

function checkShapes({ columns, rows }: TableEvaluation, figure: Figure): Finding | undefined {
  const gapOf = ({ name, comparedAs, shapeError, noise = 0, missing, constant }: ColumnEvaluation): Gap[] => {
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
  return gradeGaps(columns.flatMap(gapOf), figure, "Columns differ from the real ones");
}

function checkTrends(pairs: readonly PairEvaluation[], figure: Figure, what: string): Finding | undefined {
  const gaps = pairs
    .filter(({ constant }) => !constant)
    .map(({ columns, trendError, noise }) => ({
      error: trendError,
      noise,
      place: columns.map((name) => quote(name)).join(" with "),
    }));
  return gradeGaps(gaps, figure, `${what} differ`);
}

/** The standard error of the AUC of two samples that do not differ. */
const aucError = ({ rows }: Detection): number => 1 / Math.sqrt(6 * rows);

function checkDetector(detection: Detection): Finding {
  const { auc, telltales } = detection;
  const error = aucError(detection);
  const usual = Math.max(0.5, auc.holdout ?? 0.5);
  // A holdout that can itself be told from the real rows, beyond chance, raises the floor.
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

/** A detector that has learned one of two twins takes the other for the same kind, and so does worse than a coin. */
function checkTwins(detection: Detection): Finding | undefined {
  const { auc, against } = detection;
  const status = grade(0.5 - auc.synthetic - 2 * aucError(detection), LIMITS.auc);
  const message = `A detector's AUC is ${asScore(auc.synthetic)}, far below 0.5, as it is for close copies of the ${against} rows.`;
  return status === "pass" ? undefined : { status, message };
}

function checkUsefulness(
  usefulness: Usefulness,
  { holdout = 1, synthetic: made, real: given }: TableEvaluation["rows"],
): Finding {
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

function asChecks(topic: Topic, findings: Partial<Record<CheckName, Finding>>, subject?: string): Check[] {
  const present = Object.entries(findings).filter(([, finding]) => finding);
  return present.map(([name, finding]) => ({ name: name as CheckName, topic, subject, ...finding }));
}

export interface Circumstances {
  /** False if the real data is itself incomplete, so that differing from it is no fault. */
  readonly comparable: boolean;
  /** Whether the synthetic table is meant to hold real rows, as a completed one is. */
  readonly holdsRealRows: boolean;
}

export function checkTable(
  table: TableEvaluation,
  subject: string | undefined,
  { comparable, holdsRealRows }: Circumstances,
): Check[] {
  const { rows, shapeError, trendError, detector, usefulness, primaryKeyFaults: faults } = table;
  const twins = detector && checkTwins(detector);
  const fidelity = {
    shapes: shapeError && checkShapes(table, shapeError),
    trends: trendError && checkTrends(table.pairs, trendError, "Trends between columns"),
    detector: detector && !twins ? checkDetector(detector) : undefined,
  };
  const privacy = { ...checkCopies(table), reusedText: checkReusedText(table), detector: twins };
  const measured = [
    ...asChecks("fidelity", comparable && rows.real >= LEAST_JUDGED_ROWS ? fidelity : {}, subject),
    ...asChecks("privacy", holdsRealRows ? {} : privacy, subject),
    ...asChecks("usefulness", { usefulness: usefulness && checkUsefulness(usefulness, rows) }, subject),
  ];
  const canPass = Math.min(rows.real, rows.synthetic) >= LEAST_JUDGED_ROWS;
  const primaryKey: Finding = faults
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
): Finding | undefined {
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
          percent(orphans.synthetic, rows.synthetic),
          percent(usual, rows.real),
          [rows.synthetic, rows.real],
          LIMITS.orphans,
        );
  const message =
    orphans.synthetic === 0
      ? `Every key names a row of ${quote(parent)}.`
      : `The key names no row of ${quote(parent)} in ${counted(orphans.synthetic, "row")}, against ${counted(orphans.real, "real row")}.`;
  const findings = {
    orphans: { status, message },
    childCounts: checkCounts(relationship, comparable),
    crossTrends:
      comparable && trendError ? checkTrends(pairs, trendError, "Trends between parents and children") : undefined,
  };
  return asChecks("relationships", findings, key);
}

export function checkQueries({ count, relativeError, errorReduction, biasReduction }: QueryEvaluation): Check[] {
  const removed = (share: number | undefined, what: string): Finding | undefined =>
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
