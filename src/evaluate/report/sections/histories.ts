/** The lengths of histories, how they go from row to row, and a few drawn side by side. */

import { counted } from "../../../base/text.js";
import type { CheckName, Detection, Distribution, HistoryEvaluation } from "../../evaluation.js";
import { meanFigure } from "../../trends.js";
import { decimals, optional, percent, score } from "../format.js";
import { type Content, html } from "../html.js";
import {
  aside,
  eachTable,
  errorTile,
  named,
  type Report,
  type Section,
  statusOf,
  table,
  tile,
  tiles,
} from "../parts.js";
import { drawSketches } from "../sketches.js";

const MOST_LISTED = 8;

const worstOfColumns = <Column extends Distribution>(columns: readonly Column[]): Column[] =>
  columns.toSorted((a, b) => b.error.synthetic - a.error.synthetic).slice(0, MOST_LISTED);

function historyFigures(report: Report, name: string, histories: HistoryEvaluation): Content {
  const { entity, order, entities, lengths, gaps, transitions, autocorrelations, detector, stepDetector, copies } =
    histories;
  const held = entities.holdout !== undefined;
  const errors = (title: string, check: CheckName, parts: readonly Distribution[]): Content => {
    const each = parts.map(({ error, noise }) => ({ shapeError: error, noise }));
    return errorTile(title, meanFigure(parts.map(({ error }) => error)), each, statusOf(report, check, name));
  };
  const detection = (title: string, check: CheckName, found?: Detection): Content =>
    tile(title, found?.auc, score, { status: statusOf(report, check, name), beside: { ideal: 0.5 } });
  const errorCells = ({ error, noise }: Distribution): Content[] => [
    html`<b>${percent(error.synthetic)}</b>`,
    optional(held ? error.holdout : noise, percent),
  ];
  const head = ["Real", "Synthetic", "Error", held ? "Holdout's" : "By chance"];
  const telltales = detector?.telltales.slice(0, 3) ?? [];
  return [
    aside([
      `${counted(entities.real, "real history", "real histories")} and ${counted(entities.synthetic, "synthetic one")}, by `,
      html`<b>${named(entity.join(", "))}</b>`,
      order === undefined ? ", in no order." : html`, in the order of <b>${named(order)}</b>.`,
    ]),
    tiles(
      tile("Mean length", lengths.mean, decimals(1), { beside: { real: lengths.mean.real } }),
      errors("Error in lengths", "lengths", [lengths]),
      errors("Error in gaps of time", "gaps", gaps ? [gaps] : []),
      errors("Error in transitions", "transitions", transitions),
      errors("Error in autocorrelation", "autocorrelation", autocorrelations),
      detection("Detector of whole histories", "historyDetector", detector),
      detection("Detector of steps", "stepDetector", stepDetector),
      tile("Copied histories", copies, percent, {
        status: statusOf(report, "historyCopies", name),
        beside: { "among real ones": held ? undefined : copies?.real },
      }),
    ),
    telltales.length > 0 &&
      aside([
        "Whole histories are told apart by ",
        telltales.map(({ column }, i) => [i > 0 && "; ", named(column)]),
        ".",
      ]),
    table(
      ["Steps in which a category changes", ...head],
      worstOfColumns(transitions).map((each) => [
        named(each.column),
        percent(each.changes.real),
        percent(each.changes.synthetic),
        ...errorCells(each),
      ]),
    ),
    table(
      ["Correlation with the row before", ...head],
      worstOfColumns(autocorrelations).map((each) => [
        named(each.column),
        ...[each.correlation.real, each.correlation.synthetic].map(decimals(2)),
        ...errorCells(each),
      ]),
    ),
  ];
}

export function historiesSection(report: Report): Section {
  return {
    id: "histories",
    title: "Histories",
    guide: html`Do an entity's rows follow each other as real ones do? A step is a row with the one before it. The error
      in transitions is the share of steps that go between the wrong values of a category, and that in autocorrelation
      is half the gap in a number's rank correlation with its last value.`,
    body: eachTable(
      report,
      ({ name, histories }, index) =>
        histories && [
          historyFigures(report, name, histories),
          drawSketches(report.subjects[index], report.evaluation.seed),
        ],
    ),
  };
}
