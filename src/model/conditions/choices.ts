/** What a condition leaves of each column's values, as far as that can be told from the column alone. */
import { indices, sum } from "../../base/arrays.js";
import type { Codec, Values } from "../../codec/codec.js";
import { buildCells, type Cell, cellAt, concatCells, takeCells } from "../../table/column.js";
import { quantityReader } from "../../table/quantity.js";
import { isPlaceholder } from "../../table/spelling.js";
import { allOf } from "../../table/sql/algebra.js";
import { positionsIn, type Term } from "../../table/sql/bind.js";
import { evaluateTerms, type Rows } from "../../table/sql/evaluate.js";
import { nodesOf } from "../../table/sql/expression.js";
import { COMPARISONS } from "../../table/sql/functions.js";
import { madeUpIn } from "../rules/rulebook.js";
import type { TableModel } from "../table-model.js";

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

/** 1 for the rows that meet a term. A value that is yet to be made up meets none. */
export async function meet(model: TableModel, term: Term, rows: Rows): Promise<Uint8Array> {
  const [results] = await evaluateTerms([term], rows);
  const madeUp = madeUpIn(term, model.spec.columns).flatMap((position) => rows.columns[position] ?? []);
  return Uint8Array.from(results, (met, row) =>
    Number(met === true && !madeUp.some((column) => isPlaceholder(cellAt(column, row)))),
  );
}

/** The quantities that a column is compared with. */
async function quantitiesNamed(term: Term, position: number): Promise<number[]> {
  const constants = nodesOf(term)
    .flatMap((node) =>
      node.kind === "call" &&
      COMPARISONS.has(node.name) &&
      node.args.some((arg) => arg.kind === "column" && arg.position === position)
        ? node.args
        : [],
    )
    .filter((arg) => positionsIn(arg).length === 0);
  const values = await evaluateTerms(constants, { columns: [], rowCount: 1 });
  return [...new Set(values.flat().filter((value) => typeof value === "number"))].filter(Number.isFinite);
}

/** A codec's values, and those within its range that a term names. Quantities are in ascending order. */
async function valuesFor(model: TableModel, codec: Codec, term: Term): Promise<Values> {
  const { scale } = codec;
  if (!scale?.range) return codec.values([]);
  const { schema } = model.spec.columns[codec.columns[0]];
  const [low, high] = scale.range;
  const named = (await quantitiesNamed(term, codec.columns[0])).filter((value) => value >= low && value <= high);
  const { columns, weights } = codec.values(named);
  const listed = new Map<Cell, number>(Array.from(weights, (weight, row) => [cellAt(columns[0], row), weight]));
  const read = quantityReader(schema);
  const present = new Set([...listed.keys()].map(read));
  for (const value of named) {
    if (!present.has(value) && (schema.type !== "integer" || Number.isInteger(value)))
      listed.set(scale.spell(value), 0);
  }
  const sorted = [...listed]
    .map(([cell, weight]) => ({ cell, weight, order: Number.isNaN(read(cell)) ? -Number.MAX_VALUE : read(cell) }))
    .sort((a, b) => a.order - b.order);
  return {
    columns: [buildCells(sorted.length, (row) => sorted[row].cell)],
    weights: Float64Array.from(sorted, ({ weight }) => Math.max(weight, NAMED_WEIGHT)),
  };
}

/** `terms` are those of the `whole` that concern the codec's columns alone. The choice is empty if no value meets them. */
export async function choose(model: TableModel, unit: number, terms: readonly Term[], whole: Term): Promise<Choice> {
  const codec = model.codecs[unit];
  const all = await valuesFor(model, codec, whole);
  const narrow = async (own: readonly Term[]): Promise<Values> => {
    const met = await meet(model, allOf(own), rowsOf(model, [[unit, all.columns]]));
    const kept = indices(met.length).filter((row) => met[row]);
    return {
      columns: all.columns.map((column) => concatCells([takeCells(column, kept)])),
      weights: Float64Array.from(kept, (row) => all.weights[row]),
    };
  };
  const together = await narrow(terms);
  const choice = { unit, terms, ...together, share: sum(together.weights), isUnseen: false };
  if (together.weights.length > 0 || terms.some((term) => positionsIn(term).length > 1)) return choice;

  // Columns that always go together may be asked for a pair that they never form. The first that is named then leads.
  const apart = new Map<number, Values>();
  for (const [i, position] of codec.columns.entries()) {
    const own = terms.filter((term) => positionsIn(term)[0] === position);
    if (own.length > 0) apart.set(i, await narrow(own));
  }
  if ([...apart.values()].some(({ weights }) => weights.length === 0)) return choice;
  const [leader] = apart.values();
  const columns = leader.columns.map((column, i) => {
    const own = apart.get(i)?.columns[i] ?? column;
    return buildCells(leader.weights.length, (row) => cellAt(own, row % own.codes.length));
  });
  return { ...choice, columns, weights: leader.weights, isUnseen: true };
}
