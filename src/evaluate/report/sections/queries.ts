import { counted } from "../../../base/text.js";
import type { CheckName, QueryEvaluation } from "../../evaluation.js";
import { percent } from "../format.js";
import { type Content, html } from "../html.js";
import { aside, type Section, tile, tiles } from "../parts.js";
import { type Report, statusOf } from "../report.js";

const share = (value: number): string => percent(100 * value);

function figures(report: Report, queries: QueryEvaluation): Content[] {
  const { source, truth, count, relativeError, errorReduction, biasReduction } = queries;
  const reduction = (title: string, value: number | undefined, check: CheckName): Content =>
    value !== undefined &&
    tile(title, { synthetic: value }, share, { status: statusOf(report, check), beside: { ideal: 1 } });
  const asked =
    source === "file"
      ? counted(count, "given query", "given queries")
      : counted(count, "random query", "random queries");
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
    body: queries ? figures(report, queries) : [],
  };
}
