/** Reading the charts that the server sends. */
import type { Histogram, RowShares } from "../../../evaluate/report/histogram-plot.js";
import type { ColumnChart, SentHistogram } from "../../column-chart.js";

export function withOpenEnds({ bins, ...rest }: SentHistogram): Histogram {
  return { ...rest, bins: bins.map((bin) => ({ ...bin, from: bin.from ?? -Infinity, to: bin.to ?? Infinity })) };
}

/** The parts into which a chart divides all rows. */
function partsOf(chart: ColumnChart): RowShares[] {
  if (chart.kind === "levels") return [...chart.levels, chart.other, chart.missing];
  if (chart.kind === "none") return [];
  const { bins, spike } = chart.histogram;
  return [...bins, ...(spike ? [spike] : []), chart.missing];
}

export const countsGenerated = (chart: ColumnChart): boolean => partsOf(chart).some(({ synthetic }) => synthetic > 0);

/**
 * How far generated rows lie from the real ones: the total variation distance in percent, less twice what so many rows
 * would show by chance. Above 0, the column has shifted.
 */
export function shiftOf(chart: ColumnChart, rows: number): number {
  const byChance = (share: number): number => Math.sqrt((2 * share * Math.max(0, 100 - share)) / (Math.PI * rows));
  const gaps = partsOf(chart).map(({ real, synthetic }) => Math.abs(real - synthetic) - 2 * byChance(real));
  return gaps.reduce((total, gap) => total + gap, 0) / 2;
}
