/** Turns figures into checks. A figure is held against the data only beyond what chance gives samples of its size. */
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
  Status,
  TableEvaluation,
  Topic,
  Usefulness,
} from "./evaluation.js";
import { MEAN_DEVIATION, samplingScale } from "./shapes.js";
import { mean, percent } from "./statistics.js";

type Limit = readonly [warnAbove: number, failAbove: number];

const LIMITS = {
  /** Points of shape or trend error: on average, and in the worst column or pair. */
  meanError: [2.5, 6],
  worstError: [7, 15],
  auc: [0.65, 0.8],
  /** Points above what unseen rows score. */
  copies: [0.2, 1],
  nearCopies: [1, 5],
  dcrShare: [5, 10],
  reusedText: [5, Number.POSITIVE_INFINITY],
  /** F1 or R² that is lost. */
  usefulness: [0.05, 0.15],
  orphans: [0, 1],
  queryError: [0.1, 0.25],
  /** The share of the incomplete database's error that is left. */
  errorLeft: [0.9, 1.1],
} satisfies Record<string, Limit>;

const STATUSES: readonly Status[] = ["pass", "warn", "fail"];

export function worstOf(statuses: readonly Status[]): Status {
  return STATUSES.findLast((status) => statuses.includes(status)) ?? "pass";
}

function grade(value: number, [warn, fail]: Limit): Status {
  return value > fail ? "fail" : value > warn ? "warn" : "pass";
}

type Finding = Pick<Check, "status" | "message">;

const inPercent = (value: number): string => `${value.toFixed(value < 10 ? 2 : 1)}%`;
const asScore = (value: number): string => value.toFixed(3);

function beside({ synthetic, holdout }: Figure, format: (value: number) => string): string {
  return format(synthetic) + (holdout === undefined ? "" : ` (holdout ${format(holdout)})`);
}

/** An error, with what chance alone would give and the words that say where it is. */
interface Gap {
  readonly error: number;
  readonly noise: number;
  readonly place: string;
}

/** Grades the mean of some errors, and the worst one. The fewer are averaged, the more is put down to chance. */
function gradeGaps(gaps: readonly Gap[], lead: string): Finding {
  const slack = 1 + 3 / Math.sqrt(gaps.length);
  const excess = ({ error, noise }: Gap): number => error - 4 * noise;
  const worst = gaps.reduce((a, b) => (excess(b) > excess(a) ? b : a));
  const status = worstOf([
    grade(mean(gaps.map(({ error, noise }) => error - slack * noise)), LIMITS.meanError),
    grade(excess(worst), LIMITS.worstError),
  ]);
  return {
    status,
    message: status === "pass" ? `${lead}.` : `${lead}, and by ${inPercent(worst.error)} in ${worst.place}.`,
  };
}

function checkShapes({ columns, rows }: TableEvaluation, figure: Figure): Finding {
  const gapOf = ({ name, comparedAs, shapeError, noise = 0, missing }: ColumnEvaluation): Gap[] => {
    if (!shapeError) return [];
    // The shape error of a number leaves out its nulls.
    const nulls = comparedAs === "number" ? Math.abs(missing.synthetic - missing.real) : 0;
    if (nulls <= shapeError.synthetic) return [{ error: shapeError.synthetic, noise, place: quote(name) }];
    const chance = 50 * MEAN_DEVIATION * samplingScale(rows.real, rows.synthetic);
    return [{ error: nulls, noise: chance, place: `the share of nulls in ${quote(name)}` }];
  };
  return gradeGaps(
    columns.flatMap(gapOf),
    `Columns differ from the real ones by ${beside(figure, inPercent)} on average`,
  );
}

function checkTrends(pairs: readonly PairEvaluation[], figure: Figure, what: string): Finding {
  const gaps = pairs.map(({ columns, trendError, noise }) => ({
    error: trendError.synthetic,
    noise,
    place: columns.map((name) => quote(name)).join(" with "),
  }));
  return gradeGaps(gaps, `${what} differ by ${beside(figure, inPercent)} on average`);
}

function checkDetector({ auc, rows, telltales }: Detection): Finding {
  // A holdout that can itself be told from the real rows raises the floor. The second term is two standard errors.
  const allowance = Math.max(0, (auc.holdout ?? 0.5) - 0.5) + 2 / Math.sqrt(6 * rows);
  const status = grade(auc.synthetic - allowance, LIMITS.auc);
  const how = { pass: "can hardly", warn: "can often", fail: "can easily" }[status];
  const names = telltales.slice(0, 3).map(({ column }) => column);
  const by = status !== "pass" && names.length > 0 ? `, mostly by ${quoteAll(names)}` : "";
  return {
    status,
    message: `A detector ${how} tell the rows from real ones${by}: its AUC is ${beside(auc, asScore)}.`,
  };
}

/** Grades how far a percentage is above the usual one, if that is three standard errors or more. */
function gradeShare(share: number, usual: number, [rows, usualRows]: readonly number[], limit: Limit): Status {
  const rate = Math.max(usual / 100, 1 / (usualRows + 1));
  const error = 100 * Math.sqrt(rate * (1 - rate)) * samplingScale(rows, usualRows);
  return share - usual > 3 * error ? grade(share - usual, limit) : "pass";
}

function checkPrivacy({ privacy, rows, columns }: TableEvaluation): Partial<Record<CheckName, Finding>> {
  if (!privacy) return {};
  const { exactCopies, realDuplicates, nearCopies, dcrShare, rowsSearched } = privacy;
  const { holdout = rows.real } = rows;
  const copiesAbove = (usual: number, usualRows: number): Status =>
    gradeShare(exactCopies.synthetic, usual, [rows.synthetic, usualRows], LIMITS.copies);
  const among = exactCopies.holdout === undefined ? `, as ${inPercent(realDuplicates)} of the real rows do` : "";
  const realShare = rows.real / (rows.real + holdout);
  const dcrError = 25 * Math.sqrt(1 / (rowsSearched * realShare * (1 - realShare)) + 1 / rows.real + 1 / holdout);
  const texts = columns.flatMap(({ name, reused }) =>
    reused
      ? [
          {
            name,
            status: gradeShare(reused.synthetic, reused.holdout ?? 0, [rows.synthetic, holdout], LIMITS.reusedText),
          },
        ]
      : [],
  );
  const reused = texts.filter(({ status }) => status !== "pass").map(({ name }) => name);
  return {
    exactCopies: {
      // The real rows' own duplicates give the usual share more precisely than a small holdout does.
      status: worstOf([
        copiesAbove(realDuplicates, rows.real),
        copiesAbove(exactCopies.holdout ?? realDuplicates, holdout),
      ]),
      message: `${beside(exactCopies, inPercent)} of the rows equal a real row${among}.`,
    },
    nearCopies:
      nearCopies.holdout === undefined
        ? undefined
        : {
            status: gradeShare(
              nearCopies.synthetic,
              nearCopies.holdout,
              [rowsSearched, Math.min(holdout, rowsSearched)],
              LIMITS.nearCopies,
            ),
            message: `${beside(nearCopies, inPercent)} of the rows are near copies of one real row.`,
          },
    dcrShare: dcrShare && {
      status: grade(dcrShare.synthetic - 50 - 2 * dcrError, LIMITS.dcrShare),
      message: `${inPercent(dcrShare.synthetic)} of the rows lie nearer to the real rows than to the holdout; 50% is ideal.`,
    },
    reusedText: texts[0] && {
      status: worstOf(texts.map(({ status }) => status)),
      message:
        reused.length > 0
          ? `Real values appear in ${quoteAll(reused)}, where they may identify someone.`
          : "Text that may identify someone is not taken from the real rows.",
    },
  };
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

/** `comparable` is false if the real data is itself incomplete, so that differing from it is no fault. */
export function checkTable(table: TableEvaluation, subject: string | undefined, comparable: boolean): Check[] {
  const { shapeError, trendError, detector, usefulness, primaryKeyFaults: faults } = table;
  const fidelity = {
    shapes: shapeError && checkShapes(table, shapeError),
    trends: trendError && checkTrends(table.pairs, trendError, "Trends between columns"),
    detector: detector && checkDetector(detector),
  };
  const primaryKey: Finding = faults
    ? { status: "fail", message: `The primary key is missing or repeated in ${counted(faults, "row")}.` }
    : { status: "pass", message: "Every row has a primary key of its own." };
  return [
    ...asChecks("fidelity", comparable ? fidelity : {}, subject),
    ...asChecks("privacy", checkPrivacy(table), subject),
    ...asChecks("usefulness", { usefulness: usefulness && checkUsefulness(usefulness, table.rows) }, subject),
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
    status: grade(shapeError.synthetic - 2 * noise, LIMITS.worstError),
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
    status: grade(relativeError.synthetic, LIMITS.queryError),
    message: `The answers to ${queries} are off by ${beside(relativeError, (error) => inPercent(100 * error))} on average.`,
  };
  return asChecks("queries", {
    queryError: errorReduction === undefined ? queryError : undefined,
    errorReduction: removed(errorReduction, `the error in ${queries}`),
    biasReduction: removed(biasReduction, "the bias"),
  });
}
