/** What a model stores about a table's histories, as plain data. Columns go by position, hidden ones included. */

import { z } from "zod";
import { indices } from "../../base/arrays.js";
import { countShape, positionShape } from "../../base/validate.js";
import type { CodecChoices } from "../../codec/codecs.js";
import {
  addendShape,
  columnsOfAddends,
  columnsOfFact,
  historyFactShape,
  meaningShape,
} from "../../constraints/history/facts.js";
import { DAY, numberSpellingShape } from "../../constraints/quantities.js";

export const SEASONS = ["day", "week", "month", "year"] as const;
export type Season = (typeof SEASONS)[number];

/** Far enough for any date in milliseconds, and near enough for arithmetic on it to be exact. */
const tickShape = z
  .int()
  .min(-(2 ** 52))
  .max(2 ** 52);
const phases = z.array(z.int()).max(32);
const weightShape = z.number().min(0);

/** A way in which a row's time often follows from the rows before it. */
const stepShape = z.discriminatedUnion("kind", [
  /** With `skips`, the gap is repeated until it leads to a time at which rows occur, as from Friday to Monday. */
  z.strictObject({ kind: z.literal("gap"), ticks: tickShape.min(0), skips: z.literal(true).optional() }),
  z.strictObject({ kind: z.enum(["months", "month end"]), months: countShape.max(12) }),
  /** One season after the last row with the same categories, or after the row that is next due to recur. */
  z.strictObject({ kind: z.enum(["alike", "due"]) }),
]);
export type Step = z.infer<typeof stepShape>;

/** On which days some rows fall: the first rows of histories, or the others of one kind whose gap is drawn. */
const daysShape = z.strictObject({
  first: z.literal(true).optional(),
  level: meaningShape.optional(),
  /** The most days by which a drawn time is usually moved to a likelier day. */
  reach: z.number().min(0).max(30),
  /** The rows on an ordinary day, and factors for its weekday and its day of the month, whose last is 0. */
  usual: weightShape,
  weekdays: z.array(weightShape).length(7),
  dates: z.array(weightShape).length(32),
  /** Days with many rows, and their rows. */
  peaks: z.array(z.tuple([z.int(), countShape])),
});
export type DaysSpec = z.infer<typeof daysShape>;

/** Times are whole numbers of ticks. A tick is `unit` milliseconds, or `unit` of a plain number. */
const timingShape = z.strictObject({
  column: positionShape,
  unit: z.number().positive(),
  /** The observed period. */
  period: z.tuple([tickShape, tickShape]),
  /** The mean time from the first row of a history to its last, over all rows. */
  span: z.number().min(0),
  /** The least and the median gap. */
  gaps: z.tuple([tickShape.min(0), tickShape.min(0)]),
  /** The commonest first. `isExpected` says that the first holds in most rows, and `isRegular` that it does in all. */
  steps: z.array(stepShape).max(32),
  isExpected: z.boolean(),
  isRegular: z.boolean(),
  /** Hidden columns: which step a row takes, its gap if it takes none, and the time of a first row. */
  hidden: z.strictObject({ step: positionShape, gap: positionShape, start: positionShape }),
  /** A date of the parent that no history starts before. With `isOrigin`, starts are counted from it. */
  anchor: z.strictObject({ column: positionShape, isOrigin: z.boolean() }).optional(),
  /** The end of a period, if gaps are counted from that of the row before. */
  after: positionShape.optional(),
  /** For dates and timestamps. */
  calendar: z
    .strictObject({
      /** The weekdays, days of the month, months, hours and single days at which no row occurs. */
      closed: z.strictObject({
        weekdays: phases,
        dates: phases,
        months: phases,
        hours: phases,
        days: z.array(z.int()),
      }),
      /** Whether some hours of the day are busier than others. */
      hasHours: z.boolean(),
      /** Whether cells depend on the weekday, so that a drawn gap should lead to the one that was drawn with them. */
      hasWeekdays: z.boolean(),
      season: z.enum(SEASONS).optional(),
      days: z.array(daysShape),
    })
    .optional(),
});
export type Timing = z.infer<typeof timingShape>;

/** A quantity that is drawn as its change: the last value of `base`, plus the addends, plus the hidden column `change`. */
const changeShape = z.strictObject({
  column: positionShape,
  base: positionShape.optional(),
  addends: z.array(addendShape).max(2),
  /** Whether a history starts from zero. If not, its first value is drawn as it is. */
  fromZero: z.boolean(),
  change: positionShape,
});
export type ChangeSpec = z.infer<typeof changeShape>;

/** Where a repeated cell comes from: the last row with the same categories, or one of the last distinct values. */
export const SOURCES = ["alike", "last", "second", "third"] as const;
export type RepeatSource = (typeof SOURCES)[number];

/** How a column looks in a context: as flags for some values, and a quantity as a normal score between knots. */
const featureShape = z.strictObject({
  column: positionShape,
  levels: z.array(meaningShape),
  knots: z.array(z.tuple([z.number(), z.number()])),
  /** Whether a date is seen as its distance from the row's time. */
  isRelative: z.boolean(),
});
export type FeatureSpec = z.infer<typeof featureShape>;

export const historyShape = z.strictObject({
  /** The column that orders an entity's rows. Without it they are a group. */
  order: positionShape.optional(),
  /** Absent if there is no order, or if that is a counter. */
  timing: timingShape.optional(),
  facts: z.array(historyFactShape),
  /** The declared rules that call `previous`. */
  rules: z.array(z.string()),
  changes: z.array(changeShape),
  /** Cells that often repeat earlier ones. The hidden column `source` says from where, if they do. */
  repeats: z.array(z.strictObject({ column: positionShape, sources: z.array(z.enum(SOURCES)), source: positionShape })),
  /** Values that occur only from one time to another, which are given as the order column means them. */
  eras: z.array(
    z.strictObject({ column: positionShape, spans: z.array(z.tuple([meaningShape, z.number(), z.number()])) }),
  ),
  /** How the numbers that are computed are written. */
  spellings: z.array(z.tuple([positionShape, numberSpellingShape])),
  /** Rows are alike if they agree in these categories. The category `kind` says most about a row's time. */
  alike: z.array(positionShape),
  kind: positionShape.optional(),
  features: z.array(featureShape),
  /** The rates at which the means of earlier rows fade. At 0 they do not. */
  rates: z.array(z.number().min(0).max(1)).max(8),
  /** For times that many entities share, the mean features of their rows. */
  profile: z.array(z.tuple([tickShape, z.array(z.number())])),
});
export type HistorySpec = z.infer<typeof historyShape>;

/** The columns that put an entity's rows in order: its time, and for equal times a counter. */
export function orderColumns(order: number | undefined, counter: number | undefined): number[] {
  return [...new Set([order, counter])].filter((position) => position !== undefined);
}

/** The shown columns whose cells depend on the rows before, so that none can be redrawn on its own. */
export function linkedColumns({ timing, facts, changes, repeats }: HistorySpec): number[] {
  return [
    ...(timing ? [timing.column, timing.after ?? timing.column] : []),
    ...facts.flatMap(columnsOfFact),
    ...changes.flatMap(({ column, base = column, addends }) => [column, base, ...columnsOfAddends(addends)]),
    ...repeats.map(({ column }) => column),
  ];
}

/** The hidden columns that say how a row follows from those before it. */
export function hiddenColumns({ timing, changes, repeats }: HistorySpec): number[] {
  return [
    ...Object.values(timing?.hidden ?? {}),
    ...changes.map(({ change }) => change),
    ...repeats.map(({ source }) => source),
  ];
}

/**
 * The quantities that are computed from earlier ones must keep their order, and so may not become levels of a category.
 * Any other of the `shown` columns keeps its spikes, which a row that follows on from others would seldom hit.
 */
export function codecChoices({ timing, changes, facts }: HistorySpec, shown: number): CodecChoices {
  const computed = [
    ...(timing ? [timing.column] : []),
    ...changes.map(({ column }) => column),
    ...facts.flatMap(({ kind, column }) => (kind === "sum" ? column : [])),
  ];
  const drawn = [...(timing ? [timing.hidden.gap] : []), ...changes.map(({ change }) => change)];
  return {
    standalone: [...computed, ...drawn, ...(timing ? [timing.hidden.start] : [])],
    spiked: [...indices(shown).filter((position) => !computed.includes(position)), ...drawn],
  };
}

/** Whether every position lies within a table's columns, and within those of its parent. */
export function historyFits(history: HistorySpec, columns: number, parentColumns: number): boolean {
  const { order = 0, kind = 0, timing, alike, features, eras, spellings } = history;
  const others = [
    order,
    kind,
    ...alike,
    ...[...features, ...eras].map(({ column }) => column),
    ...spellings.map(([at]) => at),
  ];
  return (
    [...linkedColumns(history), ...hiddenColumns(history), ...others].every((position) => position < columns) &&
    (timing?.anchor?.column ?? 0) < parentColumns &&
    (!timing || (timing.period[0] <= timing.period[1] && (!timing.isExpected || timing.steps.length > 0))) &&
    (!timing?.calendar || (timing.unit >= 1 && timing.unit <= DAY)) &&
    (!timing?.isRegular || timing.isExpected)
  );
}
