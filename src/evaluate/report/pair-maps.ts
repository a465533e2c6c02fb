/** The associations of pairs of columns: three heat maps, and a table of the worst pairs. */

import { mean } from "../../base/arrays.js";
import type { PairEvaluation } from "../evaluation.js";
import { drawHeatMap, type HeatCell, type HeatMap } from "./charts.js";
import { decimals, percent } from "./format.js";
import { type Content, html } from "./html.js";
import { aside, named, table } from "./parts.js";

/** More columns than this cannot be told apart on a phone. */
const MOST_COLUMNS = 18;
const WORST_PAIRS = 5;
/** The trend error, in percent, that gets the deepest shade. It is fixed, so that a good result looks pale. */
const DEEPEST_ERROR = 25;

/** With `across`, each pair has one column from each of two tables, so the map is a rectangle and not a triangle. */
export function pairMaps(pairs: readonly PairEvaluation[], across = false): Content {
  if (pairs.length === 0) return undefined;
  const worstFirst = pairs.toSorted((a, b) => b.trendError.synthetic - a.trendError.synthetic);
  /** The names in the worst pairs, in the order of the columns. */
  const namesAt = (...sides: number[]): string[] => {
    const [inOrder, byError] = [pairs, worstFirst].map((list) => list.flatMap((p) => sides.map((s) => p.columns[s])));
    const worst = [...new Set(byError)].slice(0, MOST_COLUMNS);
    return [...new Set(inOrder)].filter((name) => worst.includes(name));
  };
  const both = across ? [] : namesAt(0, 1);
  const [columns, rows] = across ? [namesAt(0), namesAt(1)] : [both.slice(0, -1), both.slice(1)];
  const placed = pairs
    .map((pair) => ({ pair, column: columns.indexOf(pair.columns[0]), row: rows.indexOf(pair.columns[1]) }))
    .filter(({ column, row }) => column >= 0 && row >= 0);

  type Reading = (pair: PairEvaluation) => Pick<HeatCell, "shade" | "text">;
  const map = (title: string, tone: HeatMap["tone"], read: Reading): Content => {
    const cells = placed.map(({ pair, ...place }) => ({ ...place, ...read(pair) }));
    const [least, most] = tone === "error" ? ["0%", `${DEEPEST_ERROR}% or more`] : ["−1", "1"];
    return html`<figure class="card"><figcaption><b>${title}</b>
      <span class="scale">${least} <i class="ramp ${tone}"></i> ${most}</span></figcaption>
      ${drawHeatMap({ rows, columns, cells, tone }, `Heat map: ${title}`)}</figure>`;
  };
  const strength = (side: "real" | "synthetic") => (pair: PairEvaluation) => ({
    shade: pair.association[side],
    text: decimals(2)(pair.association[side]).replace("0.", "."),
  });
  const error = ({ trendError }: PairEvaluation) => ({
    shade: trendError.synthetic / DEEPEST_ERROR,
    text: trendError.synthetic.toFixed(trendError.synthetic < 9.95 ? 1 : 0),
  });
  const maps = (): Content => [
    map("Real", "association", strength("real")),
    map("Synthetic", "association", strength("synthetic")),
    map("Trend error", "error", error),
  ];
  const judged = worstFirst.filter(({ constant }) => !constant);
  const average = mean(pairs.map(({ trendError }) => trendError.synthetic));
  const worst = judged
    .filter(({ trendError }) => trendError.synthetic >= average)
    .slice(0, WORST_PAIRS)
    .map(({ columns: [first, second], trendError, noise, association }) => [
      html`${named(first)} <span class="faint">and</span> ${named(second)}`,
      html`<b>${percent(trendError.synthetic)}</b>`,
      percent(trendError.holdout ?? noise),
      html`<span>${association.measure === "correlation" ? "r" : "V"} ${decimals(2)(association.real)}</span>
      <span>→ ${decimals(2)(association.synthetic)}</span>`,
    ]);
  // A few pairs across a key need no map, since the table lists them all.
  const mapped = placed.length > (across ? WORST_PAIRS : 1);
  const baseline = pairs[0].trendError.holdout === undefined ? "By chance" : "Holdout";
  return [
    mapped && html`<div class="cards">${maps()}</div>`,
    mapped && placed.length < pairs.length && aside("The maps keep to the columns of the worst pairs."),
    table(["Worst pairs", "Trend error", baseline, "Real → synthetic"], worst),
  ];
}
