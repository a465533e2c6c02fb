/** Each column's real values against its synthetic ones. */

import { counted } from "../../../base/text.js";
import type { Entities } from "../../../table/histories/rows.js";
import { presentCells, type TypedColumn } from "../../../table/typed.js";
import type { ColumnEvaluation, Figure, TableEvaluation } from "../../evaluation.js";
import type { Sides } from "../../sides.js";
import { drawHistogram } from "../charts.js";
import { percent, shorten } from "../format.js";
import { findHistogram } from "../histogram.js";
import type { Histogram } from "../histogram-plot.js";
import { type Content, type Html, html } from "../html.js";
import { findLevels, MOST_NAMED_VALUES } from "../levels.js";
import type { Report } from "../parts.js";
import {
  aside,
  eachTable,
  errorTile,
  folded,
  LEGEND,
  levelBars,
  named,
  type Section,
  statusOf,
  tiles,
} from "../parts.js";
import { axisFormatter } from "../units.js";

/** The most plots on a page, shared equally among its tables, and the fewest that a table gets. */
const MOST_PLOTS = 300;
const FEWEST_PLOTS = 6;
/** A table with more plots than `MOST_OPEN` shows the worst, and folds the rest away. */
const MOST_OPEN = 21;
const WORST_OPEN = 9;
const MOST_SKIPPED_NAMES = 30;

interface PlottedColumn {
  column: ColumnEvaluation;
  position: number;
  error: Figure;
}

export function cardId(table: number, position: number): string {
  return `column-${table}-${position}`;
}

/** The columns of a table that get a plot, worst first. */
export function plottedColumns({ evaluation }: Report, { columns }: TableEvaluation): PlottedColumn[] {
  return columns
    .flatMap((column, position) => (column.shapeError ? [{ column, position, error: column.shapeError }] : []))
    .sort((a, b) => b.error.synthetic - a.error.synthetic)
    .slice(0, Math.max(FEWEST_PLOTS, Math.floor(MOST_PLOTS / evaluation.tables.length)));
}

function sharesLine(what: string, { real, synthetic }: { real: number; synthetic: number }): Html {
  return aside(`${what}: ${percent(real)} real, ${percent(synthetic)} synthetic.`);
}

function openEnds({ bins, step, whole, time }: Histogram): Content {
  const spell = axisFormatter(time);
  const [first, last] = [bins[0], bins[bins.length - 1]];
  const low = whole && step === 1 ? `${spell(first.to - 1)} or less` : `under ${spell(first.to)}`;
  const ends = [
    first.real + first.synthetic > 0 && `First bar: ${low}. `,
    last.real + last.synthetic > 0 && `Last bar: ${spell(last.from)} or more.`,
  ];
  return ends.some(Boolean) && aside(ends);
}

function plot(column: ColumnEvaluation, { real, synthetic }: Sides<TypedColumn>, entities?: Entities): Content {
  if (column.type === "text") return html`<p class="withheld">Not drawn: free text.</p>`;
  const values = presentCells(real).length;
  const histogram = column.comparedAs === "number" && values > MOST_NAMED_VALUES && findHistogram(real, synthetic);
  const { missing } = column;
  const missingLine = missing.real + missing.synthetic > 0 && sharesLine("Missing", missing);
  if (histogram) {
    return [
      drawHistogram(histogram, `Histogram of ${shorten(column.name)}, real against synthetic`),
      openEnds(histogram),
      histogram.spike &&
        sharesLine(`Exactly ${axisFormatter(histogram.time)(histogram.spike.value)}, not drawn`, histogram.spike),
      missingLine,
    ];
  }
  const levels = findLevels(real, synthetic, entities);
  if (levels.length > 0) return levelBars(levels);
  const reason = values === 0 ? "The real column is empty." : "Not drawn: too few real rows share a value.";
  return [html`<p class="withheld">${reason}</p>`, missingLine];
}

function baseline({ noise }: ColumnEvaluation, { holdout }: Figure): Content {
  if (holdout !== undefined) return ` · holdout ${percent(holdout)}`;
  return noise !== undefined && ` · chance ${percent(noise)}`;
}

function tableColumns(report: Report, table: TableEvaluation, index: number): Content {
  const entities = report.subjects[index].histories?.sides.real.entities;
  const cards = plottedColumns(report, table).map(
    ({ column, position, error }) => html`<figure class="card" id="${cardId(index, position)}">
      <figcaption><b>${named(column.name)}</b><span>error <b>${percent(error.synthetic)}</b>${baseline(column, error)}</span></figcaption>
      ${plot(column, report.subjects[index].columns[position].versions, entities)}</figure>`,
  );
  const open = cards.length > MOST_OPEN ? WORST_OPEN : cards.length;
  const skipped = table.columns.filter((column) => column.comparedAs === "skipped");
  const unplotted = table.columns.length - skipped.length - cards.length;
  const grid = (some: Html[]): Html => html`<div class="cards">${some}</div>`;
  const skippedNames = skipped.slice(0, MOST_SKIPPED_NAMES).map(({ name }, i) => [i > 0 && ", ", named(name)]);
  return [
    tiles(errorTile("Mean shape error", table.shapeError, table.columns, statusOf(report, "shapes", table.name))),
    cards.length > 0 && [LEGEND, grid(cards.slice(0, open))],
    cards.length > open &&
      folded(`${counted(cards.length - open, "more column")}, with smaller errors`, grid(cards.slice(open))),
    unplotted > 0 &&
      aside(`Not drawn: ${counted(unplotted, "column")} with smaller errors still; --json has them all.`),
    skipped.length > 0 &&
      aside([
        "Neither compared nor shown (keys, ids, names, free text and ignored columns): ",
        skippedNames,
        skipped.length > MOST_SKIPPED_NAMES && ` and ${skipped.length - MOST_SKIPPED_NAMES} more`,
        ".",
      ]),
  ];
}

export function columnsSection(report: Report): Section {
  return {
    id: "columns",
    title: "Columns",
    guide: html`Does each column hold the right mix of values? The synthetic outline should follow the filled real
      shape. The error is the Kolmogorov-Smirnov distance for numbers, and the total variation distance for categories;
      lower is better. The worst column comes first.`,
    body: eachTable(report, (table, index) => tableColumns(report, table, index)),
  };
}
