/** The values of each column that a condition allows, judging by that column alone. */

import { indices, sum } from "../../base/arrays.js";
import type { Codec, Values } from "../../codec/codec.js";
import { fakesIn } from "../../constraints/kinds/rule.js";
import { allOf, isArithmetic, isolate } from "../../expression/algebra.js";
import { type Heading, positionsIn, type Term } from "../../expression/bind.js";
import { evaluateTerms, type Rows } from "../../expression/evaluate.js";
import { nodesOf } from "../../expression/expression.js";
import { COMPARISONS } from "../../expression/functions.js";
import { buildCells, type Cell, cellAt, concatCells, takeCells } from "../../table/column.js";
import { quantityReader } from "../../table/quantity.js";
import { isPlaceholder } from "../../table/spelling.js";
import { listValues, type TableModel } from "../table-model.js";
import { distanceTo } from "./distance.js";

/** The values of one codec's columns that meet some terms. */
export interface Choice extends Values {
  /** The codec's place in the model. */
  readonly unit: number;
  readonly terms: readonly Term[];
  /** The share of real rows that have one of them. */
  readonly share: number;
  /** Whether the terms ask for values that no real row has together. */
  readonly isUnseen: boolean;
}

/** The weight of a value that a condition names, where it is too rare to have any of its own. */
const NAMED_WEIGHT = 1e-12;

/** Rows for evaluating terms on, which have only the columns of some codecs. */
export function rowsOf(
  model: TableModel,
  placed: readonly (readonly [unit: number, values: Values["columns"]])[],
): Rows {
  const columns: Rows["columns"][number][] = [];
  for (const [unit, values] of placed) {
    for (const [i, position] of model.codecs[unit].columns.entries())
      columns[position] = { ...values[i], schema: model.spec.columns[position].schema };
  }
  return { columns, rowCount: placed[0]?.[1][0].codes.length ?? 1 };
}

/** 1 for the rows that meet a term. The placeholder of a fake value meets none. */
export async function meet(model: TableModel, term: Term, rows: Rows): Promise<Uint8Array> {
  const [results] = await evaluateTerms([term], rows);
  const fakes = fakesIn(term, model.spec.columns).flatMap((position) => rows.columns[position] ?? []);
  return Uint8Array.from(results, (met, row) =>
    Number(met === true && !fakes.some((column) => isPlaceholder(cellAt(column, row)))),
  );
}

/** The constants that a column is compared with, once any arithmetic around it is undone. */
function constantsNamed(term: Term, position: number): Term[] {
  return nodesOf(term)
    .flatMap((node) => {
      if (node.kind !== "call" || !COMPARISONS.has(node.name)) return [];
      const [left, ...others] = node.args;
      if (node.args.some((arg) => arg.kind === "column" && arg.position === position)) return node.args;
      return node.args.every(isArithmetic) ? others.flatMap((right) => isolate(left, right, position) ?? []) : [];
    })
    .filter((arg) => positionsIn(arg).length === 0);
}

/**
 * A codec's values, and those within its range that a term names. Quantities are in ascending order, and are listed as
 * finely between any two of the named ones and the `cuts` as elsewhere.
 */
async function valuesFor(model: TableModel, codec: Codec, term: Term, cuts: readonly number[] = []): Promise<Values> {
  const { scale } = codec;
  if (!scale?.range) return listValues(codec);
  const { schema, storage } = model.spec.columns[codec.columns[0]];
  const [low, high] = scale.range;
  const isWithin = (value: Cell): value is number => typeof value === "number" && value >= low && value <= high;
  const constants = constantsNamed(term, codec.columns[0]);
  const results = (await evaluateTerms(constants, { columns: [], rowCount: 1 })).map(([value], i) =>
    // A quotient carries the noise of binary arithmetic.
    typeof value === "number" && constants[i].kind === "call" && !Number.isInteger(value)
      ? Number(value.toPrecision(15))
      : value,
  );
  const named = [...new Set(results.filter(isWithin))];
  const { columns, weights } = listValues(codec, [...named, ...cuts]);
  const listed = new Map<Cell, number>(Array.from(weights, (weight, row) => [cellAt(columns[0], row), weight]));
  const read = quantityReader(schema);
  const present = new Set(named.length > 0 ? [...listed.keys()].map(read) : []);
  for (const value of named) {
    if (!present.has(value) && (schema.type !== "integer" || Number.isInteger(value)))
      listed.set(scale.spell(value), 0);
  }
  // An integer with more digits than a double holds is taken as it is written.
  for (const constant of storage === "value" || schema.format ? [] : constants) {
    const text = constant.kind === "literal" ? constant.text : "";
    if (/^-?\d{16,}$/.test(text) && isWithin(read(text)) && !listed.has(text)) listed.set(text, 0);
  }
  const sorted = [...listed]
    .map(([cell, weight]) => {
      const quantity = read(cell);
      return { cell, weight, order: Number.isNaN(quantity) ? -Number.MAX_VALUE : quantity };
    })
    .sort((a, b) => a.order - b.order);
  return {
    columns: [buildCells(sorted.length, (row) => sorted[row].cell)],
    weights: Float64Array.from(sorted, ({ weight }) => Math.max(weight, NAMED_WEIGHT)),
  };
}

/** A list of so many values is a sample of the possible ones, and a choice of so few would repeat itself. */
const LONG_LIST = 4096;
const FEW_VALUES = 1024;
const MOST_INTERVALS = 16;
/** A timestamp is moved to fit its weekday, so an interval is widened by this share of the rows on either side. */
const MARGIN = 0.015;

/** Whether the values that are left of a list are so few, or so uneven in weight, that a finer list would have more. */
function isCoarse({ schema }: Heading, terms: readonly Term[], all: Values, { weights }: Values): boolean {
  // A term that compares the column itself has named its cuts already.
  const isPlain = (term: Term): boolean =>
    term.kind === "call" && term.args.every((arg) => arg.kind === "column" || positionsIn(arg).length === 0);
  if (terms.every(isPlain) && (schema.type !== "datetime" || weights.length <= 1)) return false;
  const squares = sum(weights.map((weight) => weight ** 2));
  return all.weights.length >= LONG_LIST && sum(weights) ** 2 <= FEW_VALUES * squares;
}

/** The quantities on either side of the intervals of a list that meet a term, or else of the nearest miss. */
async function cutsAround(
  model: TableModel,
  unit: number,
  term: Term,
  { columns, weights }: Values,
): Promise<number[]> {
  const { schema } = model.spec.columns[model.codecs[unit].columns[0]];
  const distances = await distanceTo(term)(rowsOf(model, [[unit, columns]]));
  const least = distances.reduce((a, b) => Math.min(a, b));
  const beside = (side: number): number[] =>
    [...distances.keys()].filter((row) => distances[row] > least && distances[row - side] === least);
  const rows = [-1, 1].flatMap((side) => {
    const own = beside(side);
    if (own.length > MOST_INTERVALS) return [];
    return own.map((first) => {
      let [row, passed] = [first, 0];
      for (; schema.type === "datetime" && passed < MARGIN && row + side in weights; row += side)
        passed += weights[row];
      return row;
    });
  });
  const read = quantityReader(schema);
  return rows.map((row) => read(cellAt(columns[0], row))).filter(Number.isFinite);
}

/** `terms` are those of the `whole` that concern the codec's columns alone. The choice is empty if no value meets them. */
export async function choose(model: TableModel, unit: number, terms: readonly Term[], whole: Term): Promise<Choice> {
  const codec = model.codecs[unit];
  let all = await valuesFor(model, codec, whole);
  const narrow = async (own: readonly Term[]): Promise<Values> => {
    if (own.length === 0) return all;
    const met = await meet(model, allOf(own), rowsOf(model, [[unit, all.columns]]));
    const kept = indices(met.length).filter((row) => met[row]);
    return {
      columns: all.columns.map((column) => concatCells([takeCells(column, kept)])),
      weights: Float64Array.from(kept, (row) => all.weights[row]),
    };
  };
  let together = await narrow(terms);
  const mayRefine =
    codec.scale?.range && terms.length > 0 && isCoarse(model.spec.columns[codec.columns[0]], terms, all, together);
  const cuts = mayRefine ? await cutsAround(model, unit, allOf(terms), all) : [];
  if (cuts.length > 0) {
    all = await valuesFor(model, codec, whole, cuts);
    together = await narrow(terms);
  }
  const choice = { unit, terms, ...together, share: sum(together.weights), isUnseen: false };
  if (together.weights.length > 0 || terms.some((term) => positionsIn(term).length > 1)) return choice;

  // Columns that share a codec may be asked for a pair that never occurs. The first one named sets the weights.
  const separate = new Map<number, Values>();
  for (const [i, position] of codec.columns.entries()) {
    const own = terms.filter((term) => positionsIn(term)[0] === position);
    if (own.length > 0) separate.set(i, await narrow(own));
  }
  if ([...separate.values()].some(({ weights }) => weights.length === 0)) return choice;
  const [leader] = separate.values();
  const columns = leader.columns.map((column, i) => {
    const own = separate.get(i)?.columns[i] ?? column;
    return buildCells(leader.weights.length, (row) => cellAt(own, row % own.codes.length));
  });
  return { ...choice, columns, weights: leader.weights, isUnseen: true };
}
