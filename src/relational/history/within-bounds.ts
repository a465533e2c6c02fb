/**
 * Moves a history whose times break a bound of its ancestors. A single time cannot move without leaving the order of the
 * others, so all are shifted together, or pressed together where they do not fit.
 */

import { pushTo } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Block } from "../../constraints/constraint.js";
import { DAY, gridOf, quantitiesOf } from "../../constraints/quantities.js";
import { breaks, FAR_FUTURE, type Rooms, type Window } from "../../constraints/window.js";
import { cellAt } from "../../table/column.js";
import { holdsDates } from "../../table/histories/order.js";
import type { TableRows } from "../synthesis/rows.js";

/** The new times of one history, in steps, of which a day has `perDay`. */
function fittedTimes(
  rows: readonly number[],
  steps: Float64Array,
  rooms: Rooms,
  perDay: number,
  random: Random,
): number[] {
  let [least, most] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];
  let [start, end, first, last] = [most, least, least, most];
  for (const row of rows) {
    const [from, to] = rooms.ends(row, "share");
    [least, most] = [Math.max(least, from - steps[row]), Math.min(most, to - steps[row])];
    [start, end] = [Math.min(start, steps[row]), Math.max(end, steps[row])];
    [first, last] = [Math.max(first, from), Math.min(last, to)];
  }
  const isEnclosed = rows.some((row) => Number.isFinite(rooms.upper[row] - rooms.lower[row]));
  // Whole weeks keep the weekdays, and whole days the hours.
  for (const period of [7 * perDay, perDay, 1].filter(Number.isInteger)) {
    const [low, high] = [Math.ceil(least / period), Math.floor(most / period)];
    if (low > high) continue;
    // Under a bound on one side, a history stays near it, as it was drawn.
    const [choices, isTooLate] = [high - low + 1, high < 0];
    const reach = isEnclosed ? choices : Math.min(choices, Math.max(1, (end - start) / period / rows.length));
    const offset = Math.floor(random.uniform() * reach);
    const shift = period * (isTooLate ? high - offset : low + offset);
    return rows.map((row) => steps[row] + shift);
  }
  if (!(first <= last && start < end)) return rows.map((row) => steps[row]);
  // On average, the first and the last of n evenly spread times leave 1 / (n + 1) of the window free each.
  const [before, after] = [0, 1].map(() => (2 * random.uniform() * (last - first)) / (rows.length + 2));
  const factor = Math.min(1, (last - first - before - after) / (end - start));
  return rows.map((row) => Math.round(first + before + factor * (steps[row] - start)));
}

/** The other dates of a row move with its time, but for copied and given ones. */
export async function shiftIntoBounds(rows: TableRows, window: Window, block: Block, random: Random): Promise<void> {
  const { spec, columns, given } = rows;
  if (given.has(window.target)) return;
  const [times, { step: unit }] = [quantitiesOf(columns[window.target]), gridOf(columns[window.target])];
  const { rooms, bounds } = await window.roomsIn(block, unit);
  const steps = times.map((time) => Math.round(time / unit));
  const histories = new Map<number, number[]>();
  for (const [row, parent] of rows.parents[0].entries()) if (times[row] < FAR_FUTURE) pushTo(histories, parent, row);
  const shifts = new Float64Array(rows.count);
  for (const own of histories.values()) {
    if (!own.some((row) => bounds.some((bound) => breaks(bound, times, row)))) continue;
    const perDay = holdsDates(columns[window.target]) ? DAY / unit : Number.NaN;
    for (const [i, time] of fittedTimes(own, steps, rooms, perDay, random).entries())
      shifts[own[i]] = unit * time - times[own[i]];
  }
  if (!shifts.some(Boolean)) return;
  for (const [position, column] of columns.slice(0, spec.shown).entries()) {
    const isKept =
      given.has(position) || spec.filled.includes(position) || spec.copies.some((copy) => copy.column === position);
    if (position !== window.target && (isKept || !holdsDates(column) || !holdsDates(columns[window.target]))) continue;
    const [values, { step, write }] = [quantitiesOf(column), gridOf(column)];
    rows.fill(position, (row) =>
      shifts[row] && values[row] < FAR_FUTURE
        ? write(step * Math.floor((values[row] + shifts[row]) / step + 1e-6), cellAt(column, row))
        : cellAt(column, row),
    );
  }
}
