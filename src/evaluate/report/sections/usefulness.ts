import type { LearnerName, Scoreboard, Status } from "../../evaluation.js";
import { type Formatter, roughly, score } from "../format.js";
import { type Content, html } from "../html.js";
import { named, type Section, table, tile, tiles } from "../parts.js";
import { eachTable, type Report, statusOf } from "../report.js";

type Measure<Key> = [key: Key, title: string, format: Formatter];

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
      if (usefulness.task === "regression") {
        return scoreboard(
          usefulness,
          [
            ["r2", "R²", score],
            ["rmse", "RMSE", roughly],
            ["mae", "MAE", roughly],
          ],
          status,
        );
      }
      return scoreboard(
        usefulness,
        [
          ["f1", "F1", score],
          ["precision", "Precision", score],
          ["recall", "Recall", score],
          ["auc", "AUC", score],
        ],
        status,
      );
    }),
  };
}
