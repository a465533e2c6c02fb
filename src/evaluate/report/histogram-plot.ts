/** A histogram as plain data, and how it is drawn, both in the report and in `relddpm ui`. A browser can load this file. */

import * as plot from "@observablehq/plot";
import { amount, type Formatter } from "./format.js";
import { axisFormatter, multiple, roundStep, type TimeAxis } from "./units.js";

/** In percent of the rows. */
export interface RowShares {
  real: number;
  synthetic: number;
}

export interface Histogram {
  /** From `from` up to but not including `to`. The first bin starts at −Infinity, and the last ends at Infinity. */
  bins: (RowShares & { from: number; to: number })[];
  /** The width of a bin that was not joined to a neighbour. */
  step: number;
  /** Whether the real values are whole numbers. */
  whole: boolean;
  /** Present if the edges are dates or times. */
  time?: TimeAxis;
  /** A very common value, which is in no bin. */
  spike?: RowShares & { value: number };
}

/** A bin as it is drawn: from `left` to `right`, and as high as its shares for each step of its width. */
interface Bar extends RowShares {
  from: number;
  to: number;
  left: number;
  right: number;
}

/** An open end is one step wide, and is left out if it is empty. */
export function barsOf({ bins, step, whole }: Histogram): Bar[] {
  // A bar for a single integer is centred on its tick. Any other lies between its edges.
  const shift = whole && step === 1 ? 0.5 : 0;
  return bins
    .filter((bin) => Number.isFinite(bin.to - bin.from) || bin.real + bin.synthetic > 0)
    .map(({ from, to, real, synthetic }) => {
      const [left, right] = [from === -Infinity ? to - step : from, to === Infinity ? from + step : to];
      const steps = (right - left) / step;
      return { from, to, left: left - shift, right: right - shift, real: real / steps, synthetic: synthetic / steps };
    });
}

function ticksBetween(low: number, high: number, step: number, spell: Formatter): number[] {
  const spaced = (most: number): number[] => {
    const gap = roundStep(Math.max(step, high / most - low / most));
    const first = Math.ceil(low / gap - 1e-6);
    return Array.from({ length: Math.floor(high / gap + 1e-6) - first + 1 }, (_, i) => multiple(first + i, gap));
  };
  const fits = (ticks: number[]): boolean => ticks.length * Math.max(...ticks.map((t) => spell(t).length + 2)) <= 44;
  const ticks = [8, 5, 3].map(spaced).find(fits) ?? [];
  return ticks.length >= 2 ? ticks : [...new Set([low, high])];
}

export function histogramPlot(histogram: Histogram): plot.PlotOptions {
  const { bins, step } = histogram;
  const [bars, spell] = [barsOf(histogram), axisFormatter(histogram.time)];
  const outline = (side: "real" | "synthetic"): [number, number][] =>
    bars.flatMap((bar) => [bar.left, bar.right].map((x): [number, number] => [x, bar[side]]));
  const [start, end] = [bars[0].left, bars[bars.length - 1].right];
  const ticks = ticksBetween(bins[0].to, bins[bins.length - 1].from, step, spell).filter((tick) => tick <= end);
  return {
    height: 150,
    marginTop: 10,
    marginRight: 18,
    marginBottom: 22,
    marginLeft: 38,
    x: { domain: [start, end], ticks, tickFormat: spell, tickSize: 4, label: null },
    y: { zero: true, ticks: 3, tickFormat: (y: number) => `${amount(y)}%`, tickSize: 0, grid: true, label: null },
    marks: [
      plot.areaY(outline("real"), { x: "0", y1: 0, y2: "1", className: "real" }),
      plot.line([[start, 0], ...outline("synthetic"), [end, 0]], { className: "synthetic", strokeWidth: 2 }),
      plot.ruleY([0], { strokeOpacity: 0.5 }),
    ],
  };
}
