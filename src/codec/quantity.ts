/**
 * What the codecs of numbers and dates share. A column is a mixture of special values (`states` in a model file: nulls,
 * point masses and frequent words) and ordinary ones. The first part picks a special value or "ordinary", and the
 * other parts describe the ordinary value.
 */
import { z } from "zod";
import { indices, sum } from "../base/arrays.js";
import { Random, WeightedChoice } from "../base/random.js";
import { buildCells, type Cell, concatCells, Dictionary } from "../table/column.js";
import { sortInvalidCells } from "../table/inference/invalid-cells.js";
import { nullTest } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";
import { type Codec, choiceOf, type Encoded, type Level, levelFinder, type Part, type Scale } from "./codec.js";

/** A value that fills this share of the rows, and at least `MASS_ROWS`, is a point mass. */
const MASS_SHARE = 0.1;
const MASS_ROWS = 5;
/** A column with no more values than this, which repeat, has special values only. */
export const FEW_VALUES = 12;

/** The shape of a pattern of dates or numbers in a model file. */
export const patternShape = (parse: (pattern: string) => unknown, what: string) =>
  z.string().max(200).refine(parse, `expected a pattern of ${what}`);

export function isPointMass(count: number, rows: number): boolean {
  return count >= Math.max(MASS_ROWS, MASS_SHARE * rows);
}

/** Offers each cell that is not null to `accept`. Returns the nulls, and those refused cells that are frequent. */
export function splitCells(
  column: TypedColumn,
  counts: Iterable<[Cell, number]>,
  accept: (cell: Cell, count: number) => boolean,
): [Cell, number][] {
  const [isNull, nulls, invalid] = [nullTest(column.schema), new Map<Cell, number>(), new Map<Cell, number>()];
  for (const [cell, count] of counts) {
    if (isNull(cell)) nulls.set(cell, count);
    else if (!accept(cell, count)) invalid.set(cell, count);
  }
  return [...nulls, ...sortInvalidCells(invalid, column, column.schema).frequent];
}

/** One part of an ordinary value. */
export interface Component<T> {
  readonly part: Part;
  /** Takes the value of each distinct cell: null for a special one, and undefined for one that cannot be read. */
  encode(values: readonly (T | null | undefined)[], codes: Uint32Array): Encoded;
  /** Set for a code that the first rank implies. `values` leaves it open (-1) rather than draw it independently. */
  readonly followsRank?: boolean;
}

export function rankComponent<T>(ranksOf: (value: T) => readonly [number, number]): Component<T> {
  return {
    part: { kind: "rank" },
    encode(values, codes) {
      const ranks = values.map((value) => (value === null || value === undefined ? [0, 1] : ranksOf(value)));
      const [low, high] = [new Float32Array(codes.length), new Float32Array(codes.length)];
      for (let row = 0; row < codes.length; row++) {
        low[row] = ranks[codes[row]][0];
        high[row] = ranks[codes[row]][1];
      }
      return { kind: "rank", low, high };
    },
  };
}

/** How the ordinary values of a column, of type `T`, are read, encoded and decoded. */
interface OrdinaryValues<T> {
  /** The training rows that have one. */
  readonly rows: number;
  readonly components: readonly Component<T>[];
  readonly scale: Scale;
  read(cell: Cell): T | undefined;
  /** The special value that a value equals, in whatever spelling. */
  stateOf(value: T): number | undefined;
  /** Takes the draws of the components, and gives each row's cell. */
  decoder(draws: readonly Float32Array[]): (row: number) => Cell;
  /** The interval of the first rank that holds a quantity. */
  ranksOf(quantity: number): readonly [number, number];
}

const STRATA = 16_384;
const FEWEST_STRATA = 8;

/** A grid of ranks with their weights. Each interval between two cuts gets equally many, however narrow it is. */
function stratify(cuts: readonly number[]): { ranks: number[]; shares: number[] } {
  const edges = [...new Set([0, 1, ...cuts])].sort((a, b) => a - b);
  const strata = STRATA / Math.sqrt(edges.length - 1) / Math.max(1, edges.length / 8);
  const each = Math.max(FEWEST_STRATA, Math.floor(strata));
  const ranks = [0, 1];
  const shares = [0, 0];
  for (let i = 1; i < edges.length; i++) {
    const width = (edges[i] - edges[i - 1]) / each;
    for (let j = 0; j < each; j++) {
      ranks.push(edges[i - 1] + (j + 0.5) * width);
      shares.push(width);
    }
  }
  return { ranks, shares };
}

function lookUp(values: readonly number[], codes: Uint32Array): Int32Array {
  const found = new Int32Array(codes.length);
  for (let row = 0; row < codes.length; row++) found[row] = values[codes[row]];
  return found;
}

export function quantityCodec<T>(column: number, states: readonly Level[], ordinary: OrdinaryValues<T>): Codec {
  const { rows, components, scale } = ordinary;
  const choice = choiceOf(rows > 0 ? [...states, { count: rows }] : states);
  const parts = [...choice, ...components.map(({ part }) => part)];
  const findState = levelFinder(states);

  const encode: Codec["encode"] = ([{ cells, codes }]) => {
    const found = cells.map(findState);
    const values = cells.map((cell, code) => {
      const value = found[code] >= 0 ? null : ordinary.read(cell);
      if (value === null || value === undefined) return value;
      found[code] = ordinary.stateOf(value) ?? (rows > 0 ? states.length : -1);
      return found[code] === states.length ? value : null;
    });
    return [
      ...choice.map((): Encoded => ({ kind: "code", codes: lookUp(found, codes) })),
      ...components.map((component) => component.encode(values, codes)),
    ];
  };

  const decode: Codec["decode"] = (draws, rowCount) => {
    const cellIn = ordinary.decoder(draws.slice(choice.length));
    const dictionary = new Dictionary();
    const codes = new Uint32Array(rowCount);
    const codeOfState = new Int32Array(states.length).fill(-1);
    for (let row = 0; row < rowCount; row++) {
      const state = choice.length > 0 ? draws[0][row] : 0;
      if (state < states.length && codeOfState[state] < 0) codeOfState[state] = dictionary.codeOf(states[state].cell);
      codes[row] = state < states.length ? codeOfState[state] : dictionary.codeOf(cellIn(row));
    }
    return [{ cells: dictionary.cells, codes }];
  };

  /** Decodes a stratified grid on the first rank, with the other parts drawn at random. */
  const values: Codec["values"] = (cuts) => {
    const { ranks, shares } = rows > 0 ? stratify(cuts.flatMap(ordinary.ranksOf)) : { ranks: [], shares: [] };
    const random = new Random("survey");
    const firstRank = components.find(({ part }) => part.kind === "rank");
    const draws = components.map((component) => {
      const levels = component.part.kind === "code" && new WeightedChoice(component.part.counts);
      const drawn = Float32Array.from(ranks, (rank) =>
        levels ? levels.draw(random) : component === firstRank ? rank : random.uniform(),
      );
      return component.followsRank ? drawn.fill(-1) : drawn;
    });
    const total = rows + sum(states.map(({ count }) => count));
    const special = buildCells(states.length, (state) => states[state].cell);
    const { cells, codes } = concatCells([special, buildCells(ranks.length, ordinary.decoder(draws))]);
    const weights = new Float64Array(cells.length);
    for (const [row, code] of codes.entries())
      weights[code] += (states[row]?.count ?? shares[row - states.length] * rows) / total;
    return { columns: [{ cells, codes: indices(cells.length) }], weights };
  };

  return { columns: [column], parts, scale, encode, decode, values };
}
