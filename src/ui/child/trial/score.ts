/** Scores the cells that a model gave in place of hidden ones, against those that their column alone would give. */

import { mean, rowsWhere, sum } from "../../../base/arrays.js";
import type { Random } from "../../../base/random.js";
import { normaliserFor } from "../../../evaluate/sides.js";
import { drawSample, foldInterval } from "../../../ml/statistics.js";
import { type Cell, type Cells, cellAt } from "../../../table/column.js";
import { isQuantity } from "../../../table/quantity.js";
import { nullTest } from "../../../table/spelling.js";
import type { TypedColumn } from "../../../table/typed.js";
import type { ColumnScore } from "../../protocol.js";

const [HIDDEN_SHARE, MOST_HIDDEN] = [0.2, 2000];
/** Fewer cells give no score. */
const LEAST_SCORED = 10;
/** The known values that stand for a column, when it is filled without a model. */
const MOST_CANDIDATES = 500;

export function rowsToHide(rowCount: number, random: Random): Set<number> {
  return new Set(drawSample(rowCount, Math.min(MOST_HIDDEN, Math.floor(HIDDEN_SHARE * rowCount)), random));
}

/**
 * Without a model, a cell gets a random known value of its column or, for a best guess, the one with the least error.
 * Undefined for a column that has no error to measure.
 */
export function scoreColumn(
  real: TypedColumn,
  filled: Cells,
  hidden: ReadonlySet<number>,
  isBestGuess: boolean,
  random: Random,
): ColumnScore | undefined {
  const { type } = real.schema;
  if (!(isQuantity(type) || type === "category" || type === "boolean")) return undefined;
  const [normalise, isNull] = [normaliserFor(real), nullTest(real.schema)];
  const holdsValue = (cell: Cell): boolean => !isNull(cell) && (!isQuantity(type) || Number.isFinite(normalise(cell)));
  const known = rowsWhere(real.codes.length, (row) => !hidden.has(row) && holdsValue(cellAt(real, row)));
  const scored = [...hidden].filter((row) => [real, filled].every((side) => holdsValue(cellAt(side, row))));
  if (Math.min(scored.length, known.length) < LEAST_SCORED) return undefined;

  const valueAt = (side: Cells, row: number): Cell => normalise(cellAt(side, row));
  const loss = (a: Cell, b: Cell): number => (isQuantity(type) ? (Number(a) - Number(b)) ** 2 : Number(a !== b));
  const candidates = [...drawSample(known.length, MOST_CANDIDATES, random)].map((at) => valueAt(real, known[at]));
  const totals = candidates.map((candidate) => sum(candidates.map((other) => loss(candidate, other))));
  const guesses = isBestGuess ? [candidates[totals.indexOf(Math.min(...totals))]] : candidates;
  const truths = scored.map((row) => valueAt(real, row));
  const own = scored.map((row, i) => loss(truths[i], valueAt(filled, row)));
  const plain = truths.map((truth) => mean(guesses.map((guess) => loss(truth, guess))));
  const gains = plain.map((each, i) => each - own[i]);
  const { low, high } = foldInterval(gains, 0);
  const [error, plainError] = [own, plain].map((losses) => (isQuantity(type) ? Math.sqrt(mean(losses)) : mean(losses)));
  const verdict = low > 0 ? "gain" : high < 0 ? "loss" : "none";
  return { name: real.name, type, cells: scored.length, error, plainError, verdict };
}
