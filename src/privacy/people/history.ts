/** The private fit of histories: first rows given their parent, and later rows given that and the row before. */

import { clamp, indices } from "../../base/arrays.js";
import { PERIODS, type PrivateTimeline } from "./timeline.js";
import type {
  CodedVariable,
  ContextVariable,
  HiddenColumn,
  HiddenNumbers,
  Relatives,
  RowDrawer,
  RowSample,
} from "./variables.js";

export interface FittedHistory {
  /** Where a later row stands in its history. */
  readonly place: CodedVariable;
  readonly time?: {
    /** Of the column that orders the history. */
    readonly position: number;
    readonly timeline: PrivateTimeline;
    readonly start: HiddenColumn;
    readonly gap: HiddenColumn;
    readonly period: CodedVariable;
  };
  readonly drawLater: RowDrawer;
}

/** The means to measure one table's rows, within its budget. */
export interface TableMeasurer {
  /** At most `most` rows of each person among those that pass a test. */
  sample(most: number, accepts?: (row: number) => boolean): RowSample;
  hide(numbers: HiddenNumbers, rows: RowSample): Promise<HiddenColumn>;
  /** Spends this share of what is left of the table's budget. */
  fit(
    own: CodedVariable[],
    context: ContextVariable[],
    rows: RowSample,
    relatives: Relatives,
    share: number,
  ): Promise<RowDrawer>;
}

interface RealHistories {
  readonly parentOf: Int32Array;
  readonly variables: readonly CodedVariable[];
  /** The parent's variables. */
  readonly above: ContextVariable[];
  /** The most first rows, and later rows, of one person that are counted. */
  readonly counted: readonly [number, number];
  readonly order?: { position: number; name: string; timeline: PrivateTimeline; times: Float64Array };
}

/** 0 for a history's second row, 1 for those in the middle, and 2 for its last. */
export const placeCode = (index: number, length: number): number => (index === length - 1 ? 2 : Number(index > 1));

/** For each real row, the one before it in its history or -1, and its place. Rows without a time come last. */
function arrange(parentOf: Int32Array, times?: Float64Array): { previous: Int32Array; places: Int32Array } {
  const timeOf = (row: number): number => (times && !Number.isNaN(times[row]) ? times[row] : Number.MAX_VALUE);
  const rows = indices(parentOf.length).sort((a, b) => parentOf[a] - parentOf[b] || timeOf(a) - timeOf(b) || a - b);
  const [previous, places] = [new Int32Array(rows.length), new Int32Array(rows.length)];
  for (let start = 0, end = 0; start < rows.length; start = end) {
    while (end < rows.length && parentOf[rows[end]] === parentOf[rows[start]]) end++;
    for (let i = start; i < end; i++) {
      previous[rows[i]] = i === start ? -1 : rows[i - 1];
      places[rows[i]] = placeCode(i - start, end - start);
    }
  }
  return { previous, places };
}

const known = (size: number, real: Int32Array): CodedVariable => ({
  size,
  isOrdered: true,
  real,
  drawn: new Int32Array(),
});

export async function fitPrivateHistories(
  { parentOf, variables, above, counted, order }: RealHistories,
  measurer: TableMeasurer,
): Promise<{ draw: RowDrawer; history: FittedHistory }> {
  const { previous, places } = arrange(parentOf, order?.times);
  const relatives = { parent: parentOf, previous };
  const firsts = measurer.sample(counted[0], (row) => previous[row] < 0);
  const later = measurer.sample(counted[1], (row) => previous[row] >= 0);
  let time: FittedHistory["time"];
  if (order) {
    const { position, name, timeline, times } = order;
    const range = [0, timeline.span] as const;
    const gaps = times.map((own, row) => own - times[previous[row]]);
    const periods = Int32Array.from(times, (own) => timeline.periodOf(own));
    time = {
      position,
      timeline,
      start: await measurer.hide({ name: `first ${name}`, values: times, range }, firsts),
      gap: await measurer.hide({ name: `gap in ${name}`, values: gaps, range }, later),
      period: known(PERIODS, periods),
    };
  }
  const and = (variable?: CodedVariable): CodedVariable[] => [...variables, ...(variable ? [variable] : [])];
  const place = known(3, places);
  const before = and(time?.period).map((variable): ContextVariable => ({ variable, at: "previous" }));
  const share = clamp(firsts.rows / (firsts.rows + later.rows), 0.25, 0.75);
  const draw = await measurer.fit(and(time?.start), above, firsts, relatives, share);
  const context = [...above, ...before, { variable: place, at: "row" } as const];
  return {
    draw,
    history: { place, time, drawLater: await measurer.fit(and(time?.gap), context, later, relatives, 1) },
  };
}
