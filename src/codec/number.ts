/** Numbers and integers: a state (a null, a point mass, or "ordinary") and a rank among the ordinary values. */
import { z } from "zod";
import { sum } from "../base/arrays.js";
import { buildCells, type Cell, type Tally } from "../table/column.js";
import type { TypedColumn } from "../table/schema.js";
import { nullTest, parseNumber } from "../table/spelling.js";
import { levelFinder } from "./category.js";
import {
  type Codec,
  cellShape,
  choiceOf,
  commonestFirst,
  type Encoded,
  type Level,
  levelShape,
  positionShape,
} from "./codec.js";
import { fitNumberFormat, formatNumber, numberFormatShape } from "./number-format.js";
import { binsShape, fitBins, quantiles } from "./quantiles.js";

/** A value that fills this share of the rows, and at least `MASS_ROWS`, is a point mass. */
const MASS_SHARE = 0.1;
const MASS_ROWS = 5;
/** A column with no more values than this, which repeat, is modelled by states alone. */
const FEW_VALUES = 12;

export const numberShape = z
  .strictObject({
    kind: z.literal("number"),
    column: positionShape,
    states: z.array(levelShape),
    bins: binsShape,
    /** The spacing of the grid on which all values lie, or 0. */
    step: z.number().min(0),
    format: numberFormatShape,
    /** The extremes and frequent values that the format would misspell, as when they have more digits than a double. */
    verbatim: z.array(cellShape),
  })
  .refine(({ states, bins }) => states.length + bins.length > 0, "expected states or bins");
export type NumberSpec = z.infer<typeof numberShape>;

export function fitNumber(column: TypedColumn, position: number, counts: Tally): NumberSpec {
  const isNull = nullTest(column.schema);
  const states: Level[] = [];
  const spellings: Cell[] = [];
  const values = new Map<number, Level>();
  for (const [cell, count] of commonestFirst(counts)) {
    const value = parseNumber(cell);
    if (isNull(cell)) states.push({ cell, count, null: true });
    else if (Number.isNaN(value)) states.push({ cell, count });
    else {
      spellings.push(cell);
      // A value keeps its commonest spelling, which comes first.
      const level = values.get(value) ?? { cell, count: 0 };
      values.set(value, { ...level, count: level.count + count });
    }
  }
  const rows = sum([...values.values()].map(({ count }) => count));
  const few = values.size <= 2 || (values.size <= FEW_VALUES && rows >= 3 * values.size);
  const masses: [number, number][] = [];
  const ordinary: [number, number][] = [];
  for (const [value, level] of [...values].sort((a, b) => a[0] - b[0])) {
    const isMass = few || level.count >= Math.max(MASS_ROWS, MASS_SHARE * rows);
    if (isMass) states.push(level);
    (isMass ? masses : ordinary).push([value, level.count]);
  }
  const { bins, step } = fitBins(ordinary, masses);
  const format = fitNumberFormat(spellings);
  const extremes = ordinary.length > 0 ? [ordinary[0][0], ordinary[ordinary.length - 1][0]] : [];
  const alone = bins.filter(([low, high]) => low === high).map(([value]) => value);
  const verbatim = [...new Set([...extremes, ...alone])]
    .map((value) => (values.get(value) as Level).cell)
    .filter((cell) => cell !== formatNumber(parseNumber(cell), format));
  return { kind: "number", column: position, states, bins, step, format, verbatim };
}

export function numberCodec({ column, states, bins, step, format, verbatim }: NumberSpec): Codec {
  const ordinary = bins.length > 0 ? [{ count: sum(bins.map((bin) => bin[2])) }] : [];
  const choice = choiceOf([...states, ...ordinary]);
  const { ranksOf, valueAt } = quantiles(bins, step);
  const findState = levelFinder(states);
  const masses = new Map(states.map(({ cell }, state) => [parseNumber(cell), state]));

  /** A cell's state and rank interval. Where the rank means nothing, it may be anything. */
  const locate = (cell: Cell): [number, number, number] => {
    const [state, value] = [findState(cell), parseNumber(cell)];
    if (state >= 0 || Number.isNaN(value)) return [state, 0, 1];
    if (masses.has(value) || bins.length === 0) return [masses.get(value) ?? -1, 0, 1];
    return [states.length, ...ranksOf(value)];
  };

  return {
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
      const spelt = new Map(verbatim.map((cell) => [parseNumber(cell), cell]));
      const cells = buildCells(rowCount, (row) => {
        const state = choice.length > 0 ? draws[0][row] : 0;
        if (state < states.length) return states[state].cell;
        const value = valueAt(draws[choice.length][row]);
        if (!spelt.has(value)) spelt.set(value, formatNumber(value, format));
        return spelt.get(value) as Cell;
      });
      return [cells];
    },
  };
}
