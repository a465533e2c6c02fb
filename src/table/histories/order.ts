/** Choosing the column that orders an entity's rows. */

import { anyWord, namesBirth, wordsOf } from "../inference/column-name.js";
import { isNumeric } from "../quantity.js";
import type { TypedColumn, TypedTable } from "../typed.js";
import type { Timeline } from "./evidence.js";
import { type Entities, eachStep, gatherRows, sortByTime, timesOf } from "./rows.js";

const TIME_NAME = anyWord(
  "year yr season quarter month week day date time timestamp ts t epoch period step seq sequence cycle wave round " +
    "visit trial turn tick frame iteration version revision",
);
/** With one of these a name is that of an amount, as in "response time" or "visit count". */
const AMOUNT_NAME = anyWord("of per count total cost price response reaction wait duration spent lead since built");
/** A column cannot order histories if it is null in more than this share of the rows. */
const MOST_NULLS = 0.3;

export const holdsDates = ({ schema }: TypedColumn): boolean => schema.type === "date" || schema.type === "datetime";

export function namesTime(name: string): boolean {
  return TIME_NAME.test(wordsOf(name));
}

function mayOrder(column: TypedColumn): boolean {
  if (namesBirth(column.name)) return false;
  const isNamed = namesTime(column.name) && !AMOUNT_NAME.test(wordsOf(column.name));
  return holdsDates(column) || ((isNumeric(column.schema.type) || column.schema.type === "time") && isNamed);
}

export function timelineOf(column: TypedColumn): Timeline {
  const times = timesOf(column);
  let byTime: Uint32Array | undefined;
  return {
    column,
    times,
    get byTime() {
      byTime ??= sortByTime(times);
      return byTime;
    },
  };
}

/** The dates of a table, and the numbers that are named for a time or a step. */
export function timelinesOf(table: TypedTable, skipped: readonly number[] = []): Timeline[] {
  return table.columns
    .filter((column, position) => !skipped.includes(position) && mayOrder(column))
    .map(timelineOf)
    .filter(({ times }) => times.filter(Number.isNaN).length <= MOST_NULLS * times.length);
}

/** The shares of an entity's rows, as the table lists them, whose time is above and below that of the one before. */
export function directionsOf(entities: Entities, times: Float64Array): { rising: number; falling: number } {
  let [rising, falling, steps] = [0, 0, 0];
  eachStep(gatherRows(entities), (before, row) => {
    rising += Number(times[row] > times[before]);
    falling += Number(times[row] < times[before]);
    steps++;
  });
  return { rising: rising / (steps || 1), falling: falling / (steps || 1) };
}

function distinctWithin(entities: Entities, { times, byTime }: Timeline): number {
  let [distinct, steps] = [0, 0];
  eachStep(gatherRows(entities, byTime), (before, row) => {
    distinct += Number(times[row] > times[before]);
    steps++;
  });
  return distinct / (steps || 1);
}

/**
 * A date comes before a number, and then one by which the table lists an entity's rows, and one with fewer ties. A number
 * must be listed in order, or hardly ever repeat. Of near equals, such as `created` and `updated`, the first is taken.
 */
export function chooseOrder(entities: Entities, timelines: readonly Timeline[]): Timeline | undefined {
  let [best, bestScore]: [Timeline | undefined, number] = [undefined, 0];
  for (const timeline of timelines) {
    const { rising, falling } = directionsOf(entities, timeline.times);
    if (rising + falling < 0.05) continue;
    const isListed = Math.min(rising, falling) <= 0.02 * (rising + falling);
    const distinct = distinctWithin(entities, timeline);
    const isWhole = timeline.column.schema.type === "integer";
    if (!holdsDates(timeline.column) && !isListed && !(isWhole && distinct >= 0.99)) continue;
    const score = 2 * Number(holdsDates(timeline.column)) + Number(isListed) + distinct;
    if (!best || score > bestScore + 0.2) [best, bestScore] = [timeline, score];
  }
  return best;
}
