/** Numbers and integers: a state (a null, a point mass, or "ordinary") and a rank among the ordinary values. */
import { z } from "zod";
import { sum } from "../base/arrays.js";
import { positionShape } from "../base/validate.js";
import { buildCells, type Cell, commonestFirst, type Tally } from "../table/column.js";
import { cellShape } from "../table/column-schema.js";
import { sortInvalidCells } from "../table/inference/invalid-cells.js";
import { dress, parseNotation, undress } from "../table/notation.js";
import { plainReader } from "../table/quantity.js";
import { nullTest, parseNumber } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";
import { levelFinder } from "./category.js";
import { type Codec, choiceOf, type Encoded, type Level, levelShape, MOST_LEVELS, type Scale } from "./codec.js";
import { fitNumberFormat, formatNumber, numberFormatShape } from "./number-format.js";
import { gridStep } from "./precision.js";
import { binsShape, exactBins, fitBins, quantiles } from "./quantiles.js";
import { surveyValues } from "./survey.js";

/** A value that fills this share of the rows, and at least `MASS_ROWS`, is a point mass. */
const MASS_SHARE = 0.1;
const MASS_ROWS = 5;
/** A column with no more values than this, which repeat, is modelled by states alone. */
export const FEW_VALUES = 12;
/** Whole or half numbers are a closed set of codes or ratings if at most this share of the rows has a value of its own. */
const LONE_SHARE = 0.05;
const MOST_CODES = 1000;
/** Codes that mostly lie this far apart are names rather than amounts. */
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
    notation: z
      .string()
      .max(200)
      .refine((text) => parseNotation(text) !== undefined, "expected a pattern of numbers")
      .optional(),
    /** The extremes and frequent values that the format would misspell, as when they have more digits than a double. */
    verbatim: z.array(cellShape),
  })
  .refine(({ states, bins }) => states.length + bins.length > 0, "expected states or bins");
export type NumberSpec = z.infer<typeof numberShape>;

function spellingOf(spec: Pick<NumberSpec, "format" | "notation">): {
  read(cell: Cell): number;
  write(value: number): Cell;
} {
  const notation = spec.notation === undefined ? undefined : parseNotation(spec.notation);
  return {
    read: (cell) => parseNumber(undress(cell, notation)),
    write: (value) => dress(formatNumber(value, spec.format), notation),
  };
}

export function isPointMass(count: number, rows: number): boolean {
  return count >= Math.max(MASS_ROWS, MASS_SHARE * rows);
}

/** Takes distinct values in ascending order. A `scale` is a closed set in which neighbours are alike, such as ratings. */
function kindOfSet(values: readonly [number, Level][], rows: number): "states" | "scale" | "open" {
  const repeats = rows >= 3 * values.length;
  if (values.length <= 2 || (values.length <= FEW_VALUES && repeats)) return "states";
  if (!repeats || values.length > MOST_CODES || !values.every(([value]) => Number.isSafeInteger(2 * value)))
    return "open";
  if (values.filter(([, { count }]) => count === 1).length > LONE_SHARE * rows) return "open";
  const gaps = values
    .slice(1)
    .map(([value], i) => value - values[i][0])
    .sort((a, b) => a - b);
  const isScattered = gaps[gaps.length >> 1] >= SCATTERED_GAP * Math.max(1, gridStep(values.map(([value]) => value)));
  if (values.length < MOST_LEVELS) return isScattered ? "states" : "scale";
  return isScattered ? "scale" : "open";
}

export function fitNumber(column: TypedColumn, position: number, counts: Tally): NumberSpec {
  const isNull = nullTest(column.schema);
  const plain = plainReader(column.schema);
  const states: Level[] = [];
  const misfits = new Map<Cell, number>();
  const spellings: Cell[] = [];
  const values = new Map<number, Level>();
  for (const [cell, count] of commonestFirst(counts)) {
    const spelling = plain(cell);
    const value = parseNumber(spelling);
    if (isNull(cell)) states.push({ cell, count, null: true });
    else if (Number.isNaN(value)) misfits.set(cell, count);
    else {
      spellings.push(spelling);
      // A value keeps its commonest spelling, which comes first.
      const level = values.get(value) ?? { cell, count: 0 };
      values.set(value, { ...level, count: level.count + count });
    }
  }
  for (const [cell, count] of sortInvalidCells(misfits, column.name, column.schema).words) states.push({ cell, count });
  const rows = sum([...values.values()].map(({ count }) => count));
  const ascending = [...values].sort((a, b) => a[0] - b[0]);
  const set = kindOfSet(ascending, rows);
  const masses: [number, number][] = [];
  const ordinary: [number, number][] = [];
  for (const [value, level] of ascending) {
    const isMass = set === "states" || isPointMass(level.count, rows);
    if (isMass) states.push(level);
    (isMass ? masses : ordinary).push([value, level.count]);
  }
  const { bins, step } = set === "scale" ? exactBins(ordinary) : fitBins(ordinary, masses);
  const format = fitNumberFormat(spellings);
  const notation = column.schema.format;
  const { read, write } = spellingOf({ format, notation });
  const extremes = ordinary.length > 0 ? [ordinary[0][0], ordinary[ordinary.length - 1][0]] : [];
  const alone = bins.filter(([low, high]) => low === high).map(([value]) => value);
  const verbatim = [...new Set([...extremes, ...alone])]
    .map((value) => (values.get(value) as Level).cell)
    .filter((cell) => cell !== write(read(cell)));
  return { kind: "number", column: position, states, bins, step, format, notation, verbatim };
}

export function numberCodec({ column, states, bins, step, format, notation, verbatim }: NumberSpec): Codec {
  const { read, write } = spellingOf({ format, notation });
  const ordinary = bins.length > 0 ? [{ count: sum(bins.map((bin) => bin[2])) }] : [];
  const choice = choiceOf([...states, ...ordinary]);
  const { ranksOf, valueAt, round } = quantiles(bins, step);
  const findState = levelFinder(states);
  const masses = new Map(states.map(({ cell }, state) => [read(cell), state]));

  /** A cell's state and rank interval. Where the rank means nothing, it may be anything. */
  const locate = (cell: Cell): [number, number, number] => {
    const [state, value] = [findState(cell), read(cell)];
    if (state >= 0 || Number.isNaN(value)) return [state, 0, 1];
    if (masses.has(value) || bins.length === 0) return [masses.get(value) ?? -1, 0, 1];
    return [states.length, ...ranksOf(value)];
  };

  const range = bins.length > 0 ? ([bins[0][0], bins[bins.length - 1][1]] as const) : undefined;
  const spell = (value: number): Cell => states[masses.get(value) ?? -1]?.cell ?? write(value);
  const scale: Scale = {
    range,
    ordinary: (cell) => (findState(cell) >= 0 || masses.has(read(cell)) ? Number.NaN : read(cell)),
    spell,
    settle(quantity) {
      if (masses.has(quantity)) return spell(quantity);
      const value = range ? round(quantity) : Number.NaN;
      return range && value >= range[0] && value <= range[1] ? spell(value) : undefined;
    },
  };

  const codec: Codec = {
    scale,
    values: (cuts) => surveyValues(codec, states, ordinary[0]?.count ?? 0, range ? cuts.flatMap(ranksOf) : []),
    columns: [column],
    parts: [...choice, ...ordinary.map(() => ({ kind: "rank" as const }))],
    encode([{ cells, codes }]) {
      const places = cells.map(locate);
      const bound = (side: number): Float32Array => Float32Array.from(codes, (code) => places[code][side]);
      return [
        ...choice.map((): Encoded => ({ kind: "code", codes: Int32Array.from(codes, (code) => places[code][0]) })),
        ...ordinary.map((): Encoded => ({ kind: "rank", low: bound(1), high: bound(2) })),
      ];
    },
    decode(draws, rowCount) {
      const spelt = new Map(verbatim.map((cell) => [read(cell), cell]));
      const cells = buildCells(rowCount, (row) => {
        const state = choice.length > 0 ? draws[0][row] : 0;
        if (state < states.length) return states[state].cell;
        const value = valueAt(draws[choice.length][row]);
        if (!spelt.has(value)) spelt.set(value, write(value));
        return spelt.get(value) as Cell;
      });
      return [cells];
    },
  };
  return codec;
}
