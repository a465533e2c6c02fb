/** Searches for the cells that explain how a number changes from row to row, as an amount does for a balance. */

import { countBy, pushTo, subsample } from "../../base/arrays.js";
import { type Addend, type Meaning, type Meanings, numberIn, sumOfAddends } from "./facts.js";

/** A row, the row before it, and how far a column has moved since the last row in which it had a value. */
export interface Move {
  readonly row: Meanings;
  readonly before: Meanings;
  readonly change: number;
}

/** Candidates are screened on so many rows, and the best is fitted on more. */
const SCREENED = 40;
const FITTED = 5000;
/** Addends explain a change if they leave at most this share of it. */
const LEFT_OVER = 0.02;
const LEAST_EXPLAINED = 0.7;
const MOST_PAIRED = 40;

const cellOf = ({ row, before }: Move, { column, previous }: Addend): number =>
  numberIn((previous ? before : row)[column]) || 0;

function explainedShare(moves: readonly Move[], addends: readonly Addend[]): number {
  const isExplained = ({ row, before, change }: Move): boolean =>
    Math.abs(change - sumOfAddends(addends, row, before)) <= LEFT_OVER * Math.abs(change);
  return moves.filter(isExplained).length / moves.length;
}

/** The commonest ratio of the change to a cell, to three digits. */
function usualFactor(moves: readonly Move[], addend: Addend): number {
  const ratios = moves.map((move) => move.change / cellOf(move, addend)).filter(Number.isFinite);
  const counts = countBy(ratios, (ratio) => [Number(ratio.toPrecision(3)), 1]);
  return [...counts].reduce((best, each) => (each[1] > best[1] ? each : best), [0, 0])[0];
}

function byLevel(moves: readonly Move[], addend: Addend, column: number): Addend {
  const groups = new Map<Meaning, Move[]>();
  for (const move of moves) pushTo(groups, move.row[column], move);
  const factors = [...groups].map(([level, own]): [Meaning, number] => [level, usualFactor(own, addend)]);
  const factor = usualFactor(moves, addend);
  return { ...addend, factor, by: { column, factors: factors.filter(([, own]) => own !== factor) } };
}

/**
 * One or two of the `numbers` whose sum is about the change in most rows, if there are any. The sign of one may depend
 * on one of the `categories`, as on "debit" and "credit".
 */
export function findAddends(
  moves: readonly Move[],
  numbers: readonly number[],
  categories: readonly number[],
): Addend[] | undefined {
  const moved = moves.filter(({ change }) => change !== 0);
  if (moved.length === 0) return undefined;
  const [few, many] = [subsample(moved, SCREENED), subsample(moves, FITTED)];
  const plain = [undefined, true as const].flatMap((previous) =>
    numbers.map((column): Addend => ({ column, factor: 1, ...(previous && { previous }) })),
  );
  const candidates = plain.map((addend) => [{ ...addend, factor: usualFactor(few, addend) }]);
  for (const addend of plain) {
    const matching = few.filter((move) => Math.abs(Math.abs(cellOf(move, addend) / move.change) - 1) <= LEFT_OVER);
    if (matching.length >= few.length / 2) candidates.push(...categories.map((by) => [byLevel(many, addend, by)]));
  }
  const signed = plain.slice(0, MOST_PAIRED).flatMap((addend) => [addend, { ...addend, factor: -1 }]);
  for (const [i, first] of signed.entries())
    for (const second of signed.slice(i + 1)) if (second.column !== first.column) candidates.push([first, second]);
  // Of equal candidates the first is the simplest.
  let [best, bestShare]: [Addend[] | undefined, number] = [undefined, LEAST_EXPLAINED];
  for (const addends of candidates) {
    const share = explainedShare(few, addends) >= LEAST_EXPLAINED ? explainedShare(many, addends) : 0;
    if (share > bestShare) [best, bestShare] = [addends, share];
  }
  return best;
}
