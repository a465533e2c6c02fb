/** Histograms, heat maps and maps of points as inline SVG. Their colours come from the style sheet, and so follow dark mode. */
import * as plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { printable } from "../../base/text.js";
import { shorten } from "./format.js";
import { type Histogram, histogramPlot } from "./histogram-plot.js";
import { Html, html } from "./html.js";

export interface HeatMap {
  rows: readonly string[];
  columns: readonly string[];
  cells: readonly HeatCell[];
  tone: "association" | "error";
}

export interface HeatCell {
  row: number;
  column: number;
  /** From −1 to 1: how deeply the cell is shaded, and in which of two colours. */
  shade: number;
  /** The figure, written in the cell where there is room. */
  text: string;
}

export type MapPoint = readonly [longitude: number, latitude: number];

interface PointMap {
  points: readonly MapPoint[];
  /** The longitudes and the latitudes that must be in view. */
  x: readonly [number, number];
  y: readonly [number, number];
  side: "real" | "synthetic";
}

const WIDTH = 320;
/** The average width of a character in an axis label. */
const CHARACTER = 5.4;

function heatMapPlot({ rows, columns, cells, tone }: HeatMap): plot.PlotOptions {
  // Many cells leave less room for labels.
  const longest = columns.length > 12 ? 15 : 20;
  const label = (name: string): string => shorten(printable(name), longest);
  const [rowLabels, columnLabels] = [rows.map(label), columns.map(label)];
  const room = (labels: string[]): number => 10 + CHARACTER * Math.max(...labels.map(labelLength));
  const [marginLeft, marginBottom] = [Math.min(room(rowLabels), WIDTH / 2), room(columnLabels)];
  const side = Math.min(44, (WIDTH - marginLeft) / columns.length);
  const axis = (labels: string[]): plot.ScaleOptions => ({
    type: "band",
    domain: labels.map((_, i) => i),
    tickFormat: (i: number) => labels[i],
    tickSize: 0,
    tickPadding: 4,
    padding: 0,
    round: false,
    label: null,
  });
  const place = { x: "column", y: "row" };
  const shaded = (className: string, sign: number): plot.Markish => {
    const fillOpacity = ({ shade }: HeatCell): number => Math.round(100 * Math.min(1, sign * shade)) / 100;
    const visible = cells.filter(({ shade }) => sign * shade >= 0.01);
    return plot.cell(visible, { ...place, className, inset: 0.5, fillOpacity });
  };
  // A cell too small for its figure shows only a minus, if it has one.
  const negative = cells.filter(({ shade }) => shade <= -0.1);
  return {
    height: Math.ceil(side * rows.length + marginBottom),
    marginTop: 0,
    marginRight: WIDTH - marginLeft - side * columns.length,
    marginBottom,
    marginLeft,
    x: { ...axis(columnLabels), tickRotate: -90 },
    y: axis(rowLabels),
    opacity: { type: "identity" },
    marks: [
      plot.cell(cells, { ...place, className: "blank", inset: 0.5 }),
      shaded(tone, 1),
      shaded("negative", -1),
      side >= 23
        ? plot.text(cells, { ...place, text: "text", className: "figures", fontSize: side >= 30 ? 10 : 9 })
        : plot.text(negative, { ...place, text: () => "−", className: "figures" }),
    ],
  };
}

/** An equirectangular map, whose view is widened along one axis so that a kilometre is equally long on both. */
function pointMapPlot({ points, x, y, side }: PointMap): plot.PlotOptions {
  const [width, height] = [WIDTH - 50, 200];
  const shrink = Math.max(0.2, Math.cos(((y[0] + y[1]) / 2) * (Math.PI / 180)));
  const degreesPerPixel = Math.max((shrink * (x[1] - x[0])) / width, (y[1] - y[0]) / height);
  const around = ([low, high]: PointMap["x"], span: number): number[] =>
    [low + high - span, low + high + span].map((end) => end / 2);
  const tickFormat = (degrees: number): string => `${Number((degrees > 180 ? degrees - 360 : degrees).toFixed(4))}°`;
  const axis = { ticks: 4, tickFormat, tickSize: 0, grid: true, label: null };
  // One path of segments without length, whose round caps are the dots.
  const segments = points.flatMap((point) => [point, point, [Number.NaN, Number.NaN]]);
  return {
    height: height + 28,
    marginTop: 6,
    marginRight: 8,
    marginBottom: 22,
    marginLeft: 42,
    x: { ...axis, domain: around(x, (degreesPerPixel * width) / shrink) },
    y: { ...axis, domain: around(y, degreesPerPixel * height) },
    marks: [plot.line(segments, { className: `dots ${side}`, strokeWidth: 2.4, strokeLinecap: "round" })],
  };
}

/** A label's width in average characters: capitals are wider, and East Asian characters twice as wide. */
function labelLength(label: string): number {
  return [...label].reduce((length, c) => length + (c >= "\u2e80" ? 2 : /[\p{Lu}mw]/u.test(c) ? 1.4 : 1), 0);
}

/** `label` describes the chart for screen readers. */
function draw(options: plot.PlotOptions, label: string): Html {
  const { document } = parseHTML("<!doctype html><html><body></body></html>");
  const svg = plot.plot({ ...options, width: WIDTH, document, className: "chart" });
  // The page's Content-Security-Policy allows one style sheet, which has the rules for every chart.
  svg.querySelector("style")?.remove();
  svg.setAttribute("xmlns", "http://www.w3.org/2000/svg");
  for (const element of svg.querySelectorAll("[d], [x], [transform]")) {
    for (const name of ["d", "x", "y", "width", "height", "transform"]) {
      const value: string | null = element.getAttribute(name);
      if (value !== null) element.setAttribute(name, value.replace(/(\.\d)\d+/g, "$1"));
    }
  }
  return html`<div role="img" aria-label="${label}">${new Html(svg.outerHTML)}</div>`;
}

export const drawHistogram = (histogram: Histogram, label: string): Html => draw(histogramPlot(histogram), label);
export const drawMap = (map: PointMap, label: string): Html => draw(pointMapPlot(map), label);
export const drawHeatMap = (map: HeatMap, label: string): Html => draw(heatMapPlot(map), label);
