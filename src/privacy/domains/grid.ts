/** The precision of a number or date: a grid on which its values are whole numbers, chosen by a noisy vote. */

import { decimalsOf } from "../../codec/precision.js";
import { dateOf, dayOf, MS_PER_DAY } from "../../table/calendar.js";
import type { Cell } from "../../table/column.js";
import { knownPattern, writeMoment } from "../../table/date-pattern.js";
import { applyNotation, parseNotation } from "../../table/notation.js";
import { dateFormatOf, isTemporal } from "../../table/quantity.js";
import { withoutFloatError } from "../../table/spelling.js";
import { type Grid, histogramOf, rhoForDeviation, type Survey } from "./domain.js";
import type { VotedType } from "./type.js";

/** Multiples of a million have −6 decimals. */
const DECIMALS = { least: -6, most: 15 };
/** The steps of dates in milliseconds, after that of a month. */
const TIME_STEPS = [MS_PER_DAY, 3_600_000, 900_000, 60_000, 1000, 1];
const YEARS = [1, 1000, 1500, 1700, 1800, 1850, ...Array.from({ length: 21 }, (_, i) => 1900 + 10 * i), 2200, 9999];

/** The index of the finest of some precisions that more rows need than noise would explain, if there is one. */
function votePrecision(survey: Survey, rows: number, size: number, neededBy: (cell: Cell) => number) {
  const rho = rhoForDeviation(survey, rows / 50, 0.15);
  const { counts, deviation } = survey.meter.count("precision", histogramOf(survey.cells, size, neededBy), rho);
  const finest = counts.findLastIndex((count) => count > Math.max(4 * deviation, 0.02 * rows));
  return finest < 0 ? undefined : finest;
}

/** Whether the numbers that need fewer decimals than the grid has are spelt with all of them, as `19.90` is. */
function votePadding(survey: Survey, rows: number, decimals: number, read: (cell: Cell) => number): boolean {
  const exact = histogramOf(survey.cells, 2, (cell) => {
    if (!read(cell) || decimalsOf(read(cell)) >= decimals) return -1;
    return Number(/\.(\d+)/.exec(String(cell))?.[1].length === decimals);
  });
  const { counts } = survey.meter.count("precision", exact, rhoForDeviation(survey, rows / 50, 0.05));
  return counts[1] > counts[0];
}

function numberGrid(decimals: number, { schema, isValue, isPadded }: VotedType): Grid {
  const notation = schema.format === undefined ? undefined : parseNotation(schema.format);
  const shift = (value: number, places: number): number => (places < 0 ? value / 10 ** -places : value * 10 ** places);
  const above = Array.from({ length: 18 + decimals }, (_, power) => [1, 2, 5].map((lead) => lead * 10 ** power)).flat();
  return {
    indexOf: (value) => Math.round(shift(value, decimals)),
    valueAt: (index) => Number(shift(index, -decimals).toPrecision(16)) + 0,
    spell(value) {
      if (isValue) return value;
      const shown = Math.max(decimals, decimalsOf(value), Number(isPadded && !notation));
      const text = value.toFixed(Math.min(100, Math.max(0, isPadded ? shown : decimalsOf(value))));
      return applyNotation(text, notation);
    },
    edges: [...above.toReversed().map((edge) => 1 - edge), ...above],
    isWhole: decimals <= 0,
  };
}

/** A `step` of 0 is a month. */
function dateGrid(step: number, { schema }: VotedType): Grid {
  const pattern = knownPattern(dateFormatOf(schema));
  const indexOf = (value: number): number => {
    if (step > 0) return Math.floor(value / step);
    const { year, month } = dateOf(Math.floor(value / MS_PER_DAY));
    return 12 * year + month - 1;
  };
  const starts =
    schema.type === "time"
      ? Array.from({ length: 9 }, (_, i) => (i * MS_PER_DAY) / 8)
      : [...YEARS, 10_000].map((year) => dayOf(year, 1, 1) * MS_PER_DAY);
  return {
    indexOf,
    valueAt: (index) => (step > 0 ? index * step : dayOf(Math.floor(index / 12), (index % 12) + 1, 1) * MS_PER_DAY),
    spell(value) {
      const day = Math.floor(value / MS_PER_DAY);
      return writeMoment({ day, time: Math.round((value - day * MS_PER_DAY) * 1e6), zone: "Z" }, pattern);
    },
    edges: [...new Set(starts.map(indexOf))],
    isWhole: true,
  };
}

/** `read` gives NaN for a cell that has no vote, and `rows` is the noisy number of the others. */
export function voteGrid(survey: Survey, type: VotedType, rows: number, read: (cell: Cell) => number): Grid {
  const vote = (size: number, neededBy: (value: number) => number): number | undefined =>
    votePrecision(survey, rows, size, (cell) => (Number.isNaN(read(cell)) ? -1 : neededBy(read(cell))));
  if (isTemporal(type.schema.type)) {
    const isTime = type.schema.type === "time";
    const steps = isTime
      ? TIME_STEPS.slice(1)
      : [0, ...TIME_STEPS.slice(0, type.schema.type === "date" ? 1 : undefined)];
    const fits = (value: number, step: number): boolean =>
      step > 0 ? Math.floor(value) % step === 0 : value % MS_PER_DAY === 0 && dateOf(value / MS_PER_DAY).date === 1;
    const finest = vote(steps.length, (value) => steps.findIndex((step) => fits(value, step)));
    return dateGrid(finest === undefined ? (type.schema.type === "date" ? MS_PER_DAY : 1000) : steps[finest], type);
  }
  const { least } = DECIMALS;
  const most = type.schema.type === "integer" ? 0 : DECIMALS.most;
  const finest = vote(most - least + 1, (value) =>
    value === 0 ? -1 : Math.min(most, Math.max(least, decimalsOf(withoutFloatError(value) ?? value))) - least,
  );
  const decimals = finest === undefined ? Math.min(most, type.isWhole ? 0 : 2) : finest + least;
  const isOpen = decimals > 0 && !type.isValue && !type.isPadded;
  return numberGrid(decimals, isOpen ? { ...type, isPadded: votePadding(survey, rows, decimals, read) } : type);
}
