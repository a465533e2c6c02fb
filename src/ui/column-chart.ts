/** What the page draws of a column. It travels as JSON, and its shares are in percent of the rows. */

import type { Histogram, RowShares } from "../evaluate/report/histogram-plot.js";

/** JSON has no infinity, so the open ends of a histogram arrive as null. */
export interface SentHistogram extends Omit<Histogram, "bins"> {
  bins: (RowShares & { from: number | null; to: number | null })[];
}

export interface ChartLevel extends RowShares {
  /** A number, or else the value in its commonest spelling. */
  value: string | number;
}

export type ColumnChart = { missing: RowShares } & (
  | { kind: "histogram"; histogram: SentHistogram }
  /** Quantities come in their order, and other values with the commonest first. `other` pools all that are not listed. */
  | { kind: "levels"; levels: ChartLevel[]; other: RowShares }
  /** Ids and free text have no distribution to show. */
  | { kind: "none" }
);
