/** The codec of numbers and integers. An ordinary value is encoded as its rank in the column's distribution. */

import { z } from "zod";
import { addCount, sum } from "../base/arrays.js";
import { positionShape } from "../base/validate.js";
import { type Cell, commonestFirst, type Tally } from "../table/column.js";
import { cellShape } from "../table/column-schema.js";
import { applyNotation, parseNotation, stripNotation } from "../table/notation.js";
import { FEWEST_COUNTED, peopleCounter } from "../table/privacy.js";
import { plainReader } from "../table/quantity.js";
import { nullTest, parseNumber } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";
import { type Codec, type Level, levelFinder, levelOf, levelShape, MOST_LEVELS, type Scale } from "./codec.js";
import { fitNumberFormat, formatNumber, numberFormatShape } from "./number-format.js";
import { fitBinsAroundGaps } from "./outliers.js";
import { gridStep } from "./precision.js";
import { binsShape, exactBins, FREQUENT, quantiles } from "./quantiles.js";
import { FEW_VALUES, isPointMass, patternShape, quantityCodec, rankComponent, splitCells } from "./quantity.js";

/** Whole or half numbers are a closed set of codes or ratings if at most this share of the rows is singletons. */
const SINGLETON_SHARE = 0.05;
const MOST_CODES = 1000;
/** Codes whose median gap is this many grid steps are nominal rather than ordinal. */
const SCATTERED_GAP = 3;
export const numberShape = z
  .strictObject({
    kind: z.literal("number"),
    column: positionShape,
    states: z.array(levelShape),
    bins: binsShape,
    /** The spacing of the grid on which all values lie, or 0. */
    step: z.number().min(0),
    format: numberFormatShape,
    /** The column's separators, unit and signs, unless its numbers are plain. */
    notation: patternShape(parseNotation, "numbers").optional(),
    /** The extremes and frequent values that the format would misspell, as when they have more digits than a double. */
    verbatim: z.array(cellShape),
  })
  .refine(({ states, bins }) => states.length + bins.length > 0, "expected states or bins");
type NumberSpec = z.infer<typeof numberShape>;

/** Reads and writes the numbers of a column in its format. */
export function spellingOf(spec: Pick<NumberSpec, "format" | "notation">) {
  const notation = spec.notation === undefined ? undefined : parseNotation(spec.notation);
  return {
    read: (cell: Cell) => parseNumber(stripNotation(cell, notation)),
    write: (value: number) => applyNotation(formatNumber(value, spec.format), notation),
  };
}

/**
 * How to model some ascending distinct values: as unordered `states`, as an ordinal `scale` that has only these values,
 * such as ratings, or as an `open` range.
 */
function kindOfSet(values: readonly [number, Level][], rows: number): "states" | "scale" | "open" {
  const repeats = rows >= 3 * values.length;
  if (values.length <= 2 || (values.length <= FEW_VALUES && repeats)) return "states";
  if (!repeats || values.length > MOST_CODES || !values.every(([value]) => Number.isSafeInteger(2 * value)))
    return "open";
  if (values.filter(([, { count }]) => count === 1).length > SINGLETON_SHARE * rows) return "open";
  const numbers = values.map(([value]) => value);
  const gaps = Float64Array.from(numbers.slice(1), (value, i) => value - numbers[i]).sort();
  const isScattered = gaps[gaps.length >> 1] >= SCATTERED_GAP * Math.max(1, gridStep(numbers));
  if (values.length < MOST_LEVELS) return isScattered ? "states" : "scale";
  return isScattered ? "scale" : "open";
}

/** At most so many spikes are kept. Each has this share of the rows, and so many times those of its usual neighbour. */
const SPIKES = { most: 40, share: 0.003, rows: 20, lift: 5, neighbours: 6 };

/** The commonest of some ascending distinct values that stand out from those around them. */
function findSpikes(values: readonly [number, Level][], rows: number): Set<number> {
  const spikes = values.filter(([, { count }], i) => {
    if (count < Math.max(SPIKES.rows, SPIKES.share * rows)) return false;
    const around = values.slice(Math.max(0, i - SPIKES.neighbours), i + SPIKES.neighbours + 1);
    const counts = Float64Array.from(around, ([, level]) => level.count).sort();
    return count >= SPIKES.lift * counts[counts.length >> 1];
  });
  return new Set(
    spikes
      .sort((a, b) => b[1].count - a[1].count)
      .slice(0, SPIKES.most)
      .map(([value]) => value),
  );
}

export function fitNumber(column: TypedColumn, position: number, counts: Tally, keepsSpikes = false): NumberSpec {
  const isNull = nullTest(column.schema);
  const plain = plainReader(column.schema);
  const spellings: Cell[] = [];
  const values = new Map<number, Level>();
  // One person's value in many rows is no code or frequent value.
  const peopleWith = peopleCounter((column.privacy?.holders?.size ?? 0) >= FEWEST_COUNTED ? column : {});
  const people = new Map<number, number>();
  const special = splitCells(column, commonestFirst(counts), (cell, count) => {
    const spelling = plain(cell);
    const value = parseNumber(spelling);
    if (Number.isNaN(value)) return false;
    spellings.push(spelling);
    // A value keeps its commonest spelling, which comes first.
    const level = values.get(value) ?? { cell, count: 0 };
    values.set(value, { ...level, count: level.count + count });
    addCount(people, value, peopleWith(cell, count));
    return true;
  });
  const states = special.map(([cell, count]) => levelOf(cell, count, isNull));
  const rows = sum([...values.values()].map(({ count }) => count));
  const ascending = [...values].sort((a, b) => a[0] - b[0]);
  const byPeople = ascending.map(([value, level]): [number, Level] => [
    value,
    { ...level, count: people.get(value) as number },
  ]);
  const set = kindOfSet(byPeople, sum([...people.values()]));
  const isShared = (value: number): boolean => (people.get(value) as number) >= FREQUENT;
  const spikes = keepsSpikes ? findSpikes(ascending, rows) : undefined;
  const masses: [number, number][] = [];
  const ordinary: [number, number][] = [];
  for (const [value, level] of ascending) {
    const isMass = set === "states" || ((isPointMass(level.count, rows) || spikes?.has(value)) && isShared(value));
    if (isMass) states.push(level);
    (isMass ? masses : ordinary).push([value, level.count]);
  }
  const { bins, step } = set === "scale" ? exactBins(ordinary) : fitBinsAroundGaps(ordinary, masses, isShared);
  const format = fitNumberFormat(spellings);
  const notation = column.schema.format;
  const { read, write } = spellingOf({ format, notation });
  const extremes = bins.length > 0 ? [bins[0][0], bins[bins.length - 1][1]] : [];
  const alone = bins.filter(([low, high]) => low === high).map(([value]) => value);
  const verbatim = [...new Set([...extremes, ...alone])]
    .map((value) => (values.get(value) as Level).cell)
    .filter((cell) => cell !== write(read(cell)));
  return { kind: "number", column: position, states, bins, step, format, notation, verbatim };
}

export function numberCodec({ column, states, bins, step, format, notation, verbatim }: NumberSpec): Codec {
  const { read, write } = spellingOf({ format, notation });
  const { ranksOf, valueAt, round } = quantiles(bins, step);
  const findState = levelFinder(states);
  const masses = new Map(states.map(({ cell }, state) => [read(cell), state]));

  /** The cells of frequent values and extremes, which are spelt once. */
  let frequent: ReadonlyMap<number, Cell> | undefined;

  const range = bins.length > 0 ? ([bins[0][0], bins[bins.length - 1][1]] as const) : undefined;
  const spell = (value: number): Cell => states[masses.get(value) ?? -1]?.cell ?? write(value);
  const scale: Scale = {
    range,
    ordinary: (cell) => (findState(cell) >= 0 || masses.has(read(cell)) ? Number.NaN : read(cell)),
    spell,
    ...(bins.some(([low, high]) => low < high) && { ranks: { of: ranksOf, valueAt } }),
    settle(quantity) {
      if (masses.has(quantity)) return spell(quantity);
      const value = range ? round(quantity) : Number.NaN;
      return range && value >= range[0] && value <= range[1] ? spell(value) : undefined;
    },
  };

  return quantityCodec(column, states, {
    rows: sum(bins.map((bin) => bin[2])),
    components: range ? [rankComponent(ranksOf)] : [],
    scale,
    ranksOf,
    read(cell) {
      const value = read(cell);
      return Number.isNaN(value) ? undefined : value;
    },
    stateOf: (value) => masses.get(value),
    decoder([ranks]) {
      frequent ??= new Map([
        ...bins.filter(([low, high]) => low === high).map(([value]) => [value, write(value)] as const),
        ...verbatim.map((cell) => [read(cell), cell] as const),
      ]);
      const spelt = frequent;
      return (row) => {
        const value = valueAt(ranks[row]);
        return spelt.get(value) ?? write(value);
      };
    },
  });
}
