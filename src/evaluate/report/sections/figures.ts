/** The sections that consist of tiles and tables of figures. */

import { counted } from "../../../base/text.js";
import type { ClassScores, RegressionScores } from "../../../ml/scores.js";
import type {
  CheckName,
  Figure,
  LearnerName,
  QueryEvaluation,
  Scoreboard,
  Status,
  TableEvaluation,
} from "../../evaluation.js";
import { type Formatter, percent, roughly, score } from "../format.js";
import { type Content, html } from "../html.js";
import { pairMaps } from "../pair-maps.js";
import type { Report, Section } from "../parts.js";
import { aside, eachTable, errorTile, meter, named, statusOf, table, tile, tiles } from "../parts.js";

export function trendsSection(report: Report): Section {
  return {
    id: "trends",
    title: "Correlations",
    guide: html`Do columns go together as they do in the real rows? The first two maps should look alike, and the third
      should be faint. They show Pearson's r for two numbers (a minus marks a negative one) and Cramér's V for any other
      pair. Trend error is half the gap in r, or else the share of rows that fall in the wrong combination.`,
    body: eachTable(report, ({ name, trendError, pairs }) => {
      const status = statusOf(report, "trends", name);
      return trendError && [tiles(errorTile("Mean trend error", trendError, pairs, status)), pairMaps(pairs)];
    }),
  };
}

const MOST_TELLTALES = 5;
/** A bar is full at this loss of AUC, or at the largest if that is more. */
const FULL_BAR = 0.1;

export function detectorSection(report: Report): Section {
  return {
    id: "detector",
    title: "Detection",
    guide: html`Can a machine tell the synthetic rows from real ones? Boosted trees try: an AUC of 0.5 is a coin toss,
      and 1 means that they always can. A column gives the rows away if the AUC falls when it is shuffled.`,
    body: eachTable(report, ({ name, detector }) => {
      if (!detector) return undefined;
      const { auc, against, rows, telltales } = detector;
      const most = Math.max(FULL_BAR, telltales[0]?.aucDrop ?? 0);
      return [
        tiles(tile("Detector AUC", auc, score, { status: statusOf(report, "detector", name), beside: { ideal: 0.5 } })),
        table(
          ["Columns that give the rows away", "AUC lost"],
          telltales.slice(0, MOST_TELLTALES).map(({ column, aucDrop }) => [named(column), meter(aucDrop, most, score)]),
        ),
        aside(`Measured on ${counted(rows, "synthetic row")} and as many ${against} rows.`),
      ];
    }),
  };
}

function privacyFigures(report: Report, { name, privacy, rows, columns }: TableEvaluation): Content {
  const reuse = table(
    ["Names and free text", "Rows with a real value", rows.holdout === undefined ? "Among real rows" : "Holdout"],
    columns.flatMap(({ name, reused }) =>
      reused ? [[named(name), html`<b>${percent(reused.synthetic)}</b>`, percent(reused.holdout ?? reused.real)]] : [],
    ),
  );
  if (!privacy) return reuse;
  const { exactCopies, wholeCopies, nearCopies, dcrShare, rowsSearched } = privacy;
  const copies = (title: string, check: CheckName, figure?: Figure & { real?: number; chance?: number }): Content =>
    tile(title, figure, percent, {
      status: statusOf(report, check, name),
      beside: { "among real rows": rows.holdout === undefined ? figure?.real : undefined, chance: figure?.chance },
    });
  return [
    tiles(
      copies("Exact copies", "exactCopies", exactCopies),
      copies("Copies with text and ids", "wholeCopies", wholeCopies),
      copies("Near copies", "nearCopies", nearCopies),
      tile("DCR share", dcrShare, percent, { status: statusOf(report, "dcrShare", name), beside: { ideal: 50 } }),
    ),
    rowsSearched < rows.synthetic &&
      aside(`Neighbours were searched for a sample of ${counted(rowsSearched, "synthetic row")}.`),
    reuse,
  ];
}

export function privacySection(report: Report): Section {
  return {
    id: "privacy",
    title: "Privacy",
    guide: html`Did the model memorise rows? An exact copy equals a real row, and a near copy is far nearer to one real
      row than to any other. Real rows repeat by chance too, so only an excess over the holdout counts. The DCR share is
      the rows that are nearer to a training row than to a holdout row: well above 50% means memorising.
      <b>These are checks, and no guarantee of privacy.</b>`,
    body: eachTable(report, (table) => privacyFigures(report, table)),
  };
}

type Measure<Key> = [key: Key, title: string, format: Formatter];

const CLASS_MEASURES: Measure<keyof ClassScores>[] = [
  ["f1", "F1", score],
  ["precision", "Precision", score],
  ["recall", "Recall", score],
  ["auc", "AUC", score],
];
const REGRESSION_MEASURES: Measure<keyof RegressionScores>[] = [
  ["r2", "R²", score],
  ["rmse", "RMSE", roughly],
  ["mae", "MAE", roughly],
];

const LEARNERS: Record<LearnerName, string> = {
  DT10: "Tree, depth 10",
  DT30: "Tree, depth 30",
  RF10: "Forest, depth 10",
  RF20: "Forest, depth 20",
  AdaBoost: "AdaBoost",
  LR: "Linear model",
  MLP: "Neural network",
};

/** The first measure is the one that is checked. */
function scoreboard<Key extends string>(
  { label, learners, mean }: Scoreboard<Record<Key, number>>,
  measures: readonly Measure<Key>[],
  status: Status | undefined,
): Content {
  const means = measures.map(([key, title, format], i) =>
    tile(`${title}, mean of ${learners.length}`, { synthetic: mean.synthetic[key] }, format, {
      status: i === 0 ? status : undefined,
      beside: { "trained on real": mean.real[key] },
    }),
  );
  const rows = learners.map(({ name, synthetic, real }) => [
    LEARNERS[name],
    ...measures.map(
      ([key, , format]) => html`<b>${format(synthetic[key])}</b> <span class="faint">(${format(real[key])})</span>`,
    ),
  ]);
  const caption = html`Predicting <b>${named(label)}</b>: trained on synthetic rows (and on real rows)`;
  return [tiles(means), table(["Learner", ...measures.map(([, title]) => title)], rows, caption)];
}

export function usefulnessSection(report: Report): Section {
  return {
    id: "usefulness",
    title: "Usefulness",
    guide: html`Can a model learn from the synthetic rows? Each learner is trained once on them and once on the real
      rows, and both are tested on the holdout. The nearer the two scores, the less is lost. Higher is better, except for
      the errors RMSE and MAE.`,
    body: eachTable(report, ({ name, usefulness }) => {
      if (!usefulness) return undefined;
      const status = statusOf(report, "usefulness", name);
      if (usefulness.task === "regression") return scoreboard(usefulness, REGRESSION_MEASURES, status);
      return scoreboard(usefulness, CLASS_MEASURES, status);
    }),
  };
}

const share = (value: number): string => percent(100 * value);

function queriesFigures(report: Report, queries: QueryEvaluation): Content[] {
  const { source, truth, count, relativeError, errorReduction, biasReduction } = queries;
  const reduction = (title: string, value: number | undefined, check: CheckName): Content =>
    value !== undefined &&
    tile(title, { synthetic: value }, share, { status: statusOf(report, check), beside: { ideal: 1 } });
  const kind = source === "file" ? "given" : "random";
  const asked = counted(count, `${kind} query`, `${kind} queries`);
  return [
    tiles(
      tile("Relative error", relativeError, share, {
        status: statusOf(report, "queryError"),
        beside: { incomplete: relativeError.incomplete },
      }),
      reduction("Error removed", errorReduction, "errorReduction"),
      reduction("Bias removed", biasReduction, "biasReduction"),
    ),
    aside(`From ${asked}, against ${truth === "real" ? "the real data's answers" : "the answers stored with them"}.`),
  ];
}

export function queriesSection(report: Report): Section {
  const { queries } = report.evaluation;
  return {
    id: "queries",
    title: "Queries",
    guide: [
      "Do counts, sums and means come out right? The relative error is how far the answers are from the true ones.",
      queries?.relativeError.incomplete !== undefined &&
        html` Error and bias removed (<code>re_reduction</code> and <code>bias_reduction</code>) compare that with the
          incomplete data: 0% is no better, and less is worse.`,
    ],
    body: queries ? queriesFigures(report, queries) : [],
  };
}
