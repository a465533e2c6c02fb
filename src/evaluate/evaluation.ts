/**
 * The result of an evaluation, as plain JSON. It names tables and columns, but holds none of their values, except for
 * common categories in the text of a fact. Every number is finite: a metric that cannot be computed is absent, and a note
 * says why.
 */
import type { ClassScores, RegressionScores } from "../ml/scores.js";
import type { ColumnType } from "../table/column-schema.js";

export interface Evaluation {
  verdict: Verdict;
  /** One for a table; for a database, parents come first. */
  tables: TableEvaluation[];
  /** One for each foreign key. */
  relationships: RelationshipEvaluation[];
  /** Present with `--queries` or `--incomplete`. */
  queries?: QueryEvaluation;
  /** Which metrics could not be computed and why, where that is not about one table. */
  notes: string[];
  /** The seed that repeats the evaluation. */
  seed: number;
}

export type Status = "pass" | "warn" | "fail";

export interface Verdict {
  /** The worst status among the checks. */
  status: Status;
  /** One or two sentences for people. */
  summary: string;
  checks: Check[];
}

export type Topic =
  "fidelity" | "facts" | "histories" | "privacy" | "usefulness" | "relationships" | "queries" | "holdout";

export type CheckName =
  | "shapes"
  | "trends"
  | "detector"
  | "facts"
  | "lengths"
  | "gaps"
  | "transitions"
  | "autocorrelation"
  | "historyDetector"
  | "stepDetector"
  | "historyCopies"
  | "exactCopies"
  | "wholeCopies"
  | "nearCopies"
  | "dcrShare"
  | "reusedText"
  | "identifiers"
  | AttackName
  | "holdout"
  | "usefulness"
  | "primaryKey"
  | "orphans"
  | "childCounts"
  | "crossTrends"
  | "joinedDetector"
  | "queryError"
  | "biasReduction"
  | "errorReduction";

export interface Check {
  name: CheckName;
  topic: Topic;
  /** In a database: the table, or the foreign key as `table.column`, that was checked. */
  subject?: string;
  status: Status;
  /** The result and its metrics, as one sentence for people. */
  message: string;
}

/** A metric of the synthetic rows, and the same metric of the holdout as a baseline. */
export interface Figure {
  synthetic: number;
  /** Present with `--holdout`. */
  holdout?: number;
}

/** The percentage of rows that match a real row. `real` is that of the real rows that match another real row. */
export interface Matches extends Figure {
  real: number;
}

export interface TableEvaluation {
  name: string;
  rows: { real: number; synthetic: number; holdout?: number };
  /** Present for a lookup table, or one named by `--keep`, that has exactly the real rows. It is then not checked. */
  kept?: true;
  /** Every column of the real table, in its order. */
  columns: ColumnEvaluation[];
  /** Every pair of compared columns, in the order of the columns. */
  pairs: PairEvaluation[];
  /** The mean of the columns' shape errors, in percent. Absent if no column is compared. */
  shapeError?: Figure;
  /** The mean of the pairs' trend errors, in percent. Absent if there is no pair. */
  trendError?: Figure;
  detector?: Detection;
  /** What holds in all real rows. Absent for a table that is kept. */
  facts?: FactEvaluation[];
  /** Present if the real rows are histories, or groups in no order. */
  histories?: HistoryEvaluation;
  privacy?: Privacy;
  /** The columns of ids and secrets, whose real values were looked for in the synthetic data. */
  identifiers?: LeakedColumn[];
  /** Present with `--holdout`. */
  control?: Control;
  /** Present with `--label` and `--holdout`. */
  usefulness?: Usefulness;
  /** Synthetic rows whose primary key is missing or repeats an earlier row's. Present if a key is declared. */
  primaryKeyFaults?: number;
  /** Which metrics could not be computed, and why. */
  notes: string[];
}

export interface ColumnEvaluation {
  name: string;
  type: ColumnType;
  /** Dates and times count as numbers. Keys, ids, ignored columns and text that is entirely fake are "skipped". */
  comparedAs: "number" | "category" | "skipped";
  /** In percent: the Kolmogorov-Smirnov distance of numbers, or the total variation distance of categories. */
  shapeError?: Figure;
  /** The expected shape error of two samples of these sizes from the same distribution. */
  noise?: number;
  /** The percentage of rows in which the column is null. */
  missing: Figure & { real: number };
  /** For text columns, such as names: the percentage of rows that hold a value that is rare among the real rows. */
  reused?: Matches;
  /** The same for values too long to match by chance, such as e-mail addresses. Each distinct value counts once. */
  reusedLong?: Matches;
  /** Present if every real and synthetic row holds the same value, or null. The column is then not checked. */
  constant?: true;
}

export interface PairEvaluation {
  /** Names. Across a foreign key, the parent's column comes first. */
  columns: [string, string];
  /** In percent: half the gap in correlation of two numbers, or else the total variation distance of the pair. */
  trendError: Figure;
  /** The expected trend error of two samples of these sizes from the same distribution. */
  noise: number;
  /** Pearson's correlation (−1 to 1) for two numbers, and Cramér's V (0 to 1) for any other pair. */
  association: { measure: "correlation" | "cramersV"; real: number; synthetic: number };
  /** Present if either column is constant. The pair is then not checked. */
  constant?: true;
}

export interface FactEvaluation {
  /** As `inspect` lists it, but with '…' for a value that few real rows have. */
  text: string;
  /** Whether it holds within a row, across tables, or from one row of a history to the next. */
  scope: "row" | "tables" | "history";
  /** The synthetic rows that break it. */
  rows: number;
  /** The percentage of the table's rows that break it. */
  broken: Figure;
  /** It fails if more rows break it than unseen real rows might, or any row breaks a formula that the holdout keeps. */
  status: Status;
}

/** How far a distribution is from the real one, in percent, and how far chance alone would put it. */
export interface Distribution {
  error: Figure;
  noise: number;
}

/** The error is the total variation distance of a category's pairs of consecutive values. */
export interface Transitions extends Distribution {
  column: string;
  /** The percentage of the steps in which the value changes. */
  changes: Figure & { real: number };
}

/** The error is half the gap in Spearman's correlation of a number with that of the row before. */
export interface Autocorrelation extends Distribution {
  column: string;
  correlation: Figure & { real: number };
}

/** A step is a row with the one before it. Groups in no order have no figures of steps. */
export interface HistoryEvaluation {
  entity: string[];
  order?: string;
  entities: Figure & { real: number };
  /** The Kolmogorov-Smirnov distance of the numbers of rows, and their mean. */
  lengths: Distribution & { mean: Figure & { real: number } };
  /** The same distance of the times from one row to the next. */
  gaps?: Distribution;
  transitions: Transitions[];
  autocorrelations: Autocorrelation[];
  /** On summaries of whole histories, and on steps. Each needs 30 on every side. */
  detector?: Detection;
  stepDetector?: Detection;
  /** The percentage of histories that equal a real one in every compared cell. */
  copies?: Matches;
}

/** How well boosted trees tell synthetic rows from real ones. */
export interface Detection {
  /** 0.5 means that they cannot, and 1 that they always can. `holdout` tells the holdout from the real rows. */
  auc: Figure;
  /** The real rows that the synthetic ones were told from: the holdout, if there is one. */
  against: "holdout" | "real";
  /** Rows on each side. */
  rows: number;
  /** Present if the folds were split by entity or parent: how many the smaller side has. */
  groups?: number;
  /** Permutation importance: the columns that the trees rely on most, and the AUC lost when each is shuffled. */
  telltales: { column: string; aucDrop: number }[];
}

/** Checks for memorised rows, in percent of the synthetic rows. They are no guarantee of privacy. */
export interface Privacy {
  /** Rows equal to a real row in every compared column. */
  exactCopies: Matches;
  /** Rows equal to a real row in its keys, ids and text too, if it has any. `chance`: if ids were assigned at random. */
  wholeCopies?: Matches & { chance: number };
  /**
   * Rows far nearer to one real row than to the next nearest, exact copies of a unique row included. Without a holdout,
   * `real` is the same share among the real rows.
   */
  nearCopies: Figure & { real?: number };
  /**
   * Distance to closest record: the share of the untied rows that are nearer to a real row than to any holdout row,
   * corrected for the two sizes. 50 is ideal.
   */
  dcrShare?: { synthetic: number; rowsUntied: number };
  /** The synthetic rows whose neighbours were searched. */
  rowsSearched: number;
  /** Present with a holdout of at least 10 people that does not overlap the real data. */
  attacks?: Attacks;
  /** The real rows that the membership attack scores highest, of the `rowsScored`, with one for each person. */
  rowsAtRisk?: RowAtRisk[];
  rowsScored?: number;
}

/** The holdout as the control of the attacks. */
export interface Control {
  /** What counts as one person, in words. */
  person: string;
  people: { real: number; holdout: number };
  /** "shared": the holdout has the real rows of a table that is not about people, such as one of products. */
  fault?: "overlap" | "tooSmall" | "shared";
  reason?: string;
}

export interface Risk {
  /** `(attack − control) / (1 − control)`, from 0 to 1. */
  risk: number;
  /** Its 99% confidence interval. */
  interval: [low: number, high: number];
  /** The rate of success on the real people, and on those of the holdout. */
  attack: number;
  control: number;
  /** What was attacked: single rows, or a summary of each person's rows, whichever is more at risk. */
  of: "rows" | "people";
}

export interface MembershipRisk extends Risk {
  method: "densityRatio" | "denoisingLoss";
  /** The share of the real people who are found when 10%, or 1%, of the holdout are falsely accused. */
  truePositivesAt10: number;
  truePositivesAt1: number;
}

export interface Attacks {
  singlingOut: Risk;
  linkability: Risk;
  /** Over all columns. `columns` are up to five whose own risk is clearly above 0. */
  inference: Risk & { columns: (Omit<Risk, "of"> & { column: string })[] };
  /** The strongest of the `methods`. */
  membership: MembershipRisk & { methods: MembershipRisk[] };
}

export type AttackName = keyof Attacks;

export interface RowAtRisk {
  /** Its number in the real table, from 1. */
  row: number;
  /** The share of the holdout's rows that score as high. */
  falsePositiveRate: number;
}

export interface LeakedColumn {
  column: string;
  /** Its different real values, and how many of them the synthetic data holds other than by chance. */
  values: number;
  found: number;
  /** The synthetic columns that hold them, as `table.column` in a database. */
  foundIn: string[];
  /** Present if some are found, but a schema declares the column a category and it may hold codes of things. */
  declared?: true;
}

export const LEARNER_NAMES = ["DT10", "DT30", "RF10", "RF20", "AdaBoost", "LR", "MLP"] as const;
/** Decision trees and random forests of the depth named, AdaBoost, logistic or linear regression, and an MLP. */
export type LearnerName = (typeof LEARNER_NAMES)[number];

/** Scores on the holdout of learners trained on the synthetic rows, beside those trained on the real rows. */
export interface Scoreboard<Scores> {
  label: string;
  learners: { name: LearnerName; synthetic: Scores; real: Scores }[];
  mean: { synthetic: Scores; real: Scores };
}

export type Usefulness =
  ({ task: "classification" } & Scoreboard<ClassScores>) | ({ task: "regression" } & Scoreboard<RegressionScores>);

export interface RelationshipEvaluation {
  /** The foreign key, as `table.column`. */
  key: string;
  child: string;
  parent: string;
  /** Rows of the child whose key names no parent. */
  orphans: Figure & { real: number };
  childrenPerParent: {
    mean: Figure & { real: number };
    /** The Kolmogorov-Smirnov distance of the counts, in percent. */
    shapeError: Figure;
    noise: number;
    /** The percentage of parents with `from` to `to` children. The last band has no `to`. */
    bands: { from: number; to?: number; real: number; synthetic: number }[];
  };
  /** Synthetic parents with another number of children than `expectedCount`. Present if that is declared. */
  wrongCounts?: number;
  /** Each compared column of the parent with each of the child, over the rows that join. */
  pairs: PairEvaluation[];
  /** The mean of the pairs' trend errors, in percent. Absent if there is no pair. */
  trendError?: Figure;
  /** A baseline for unrelated tables: the trend error with the synthetic children assigned to random parents. */
  shuffledTrendError?: number;
  /** On each child with its parent's columns. `apart` is the higher AUC of the two tables on their own. */
  detector?: Detection & { apart?: number };
}

/** How near the answers to aggregate queries come to the true ones. */
export interface QueryEvaluation {
  source: "file" | "random";
  /** Where the true answers come from: the real data, or the queries file. */
  truth: "real" | "stored";
  count: number;
  /** The mean over queries and their groups of |true − got| / (|true| + floor), where 0 is exact. */
  relativeError: Figure & { incomplete?: number };
  /** The paper's `re_reduction`: the share of the incomplete database's error that is gone. 1 is ideal. */
  errorReduction?: number;
  /** The paper's `bias_reduction`: the same share of the error in the biased means. 1 is ideal. */
  biasReduction?: number;
}
