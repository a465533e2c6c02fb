/**
 * Draws histories until exact numbers of rows or entities are reached. A condition on an entity's own cells steers the
 * entities. One on other cells selects rows from whole histories, as it would from the real table.
 */

import { sum } from "../../base/arrays.js";
import { unsatisfiable } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { quote } from "../../base/text.js";
import { blockOf, type Constraint } from "../../constraints/constraint.js";
import { verify } from "../../constraints/verify.js";
import type { Formula } from "../../expression/bind.js";
import { evaluateTerms } from "../../expression/evaluate.js";
import type { Synthesis } from "../synthesis/synthesis.js";
import { concatHistories, countHistories, type Histories, joinTables, takeHistories } from "./join.js";
import type { TableSplit } from "./split.js";

/** What the size of an output is counted in. */
export type SizeUnit = "rows" | "entities";

/** The rows that meet a condition, or all without one. `rate` is about their share of what is drawn. */
export interface Selection {
  readonly formula?: Formula;
  readonly rate: number;
}

export interface HistorySource {
  readonly synthesis: Synthesis;
  readonly split: TableSplit;
  readonly unit: SizeUnit;
  /** No row meets two of them. */
  readonly selections: readonly Selection[];
}

const MOST_FRUITLESS_DRAWS = 50;
/** Where histories of at most this mean length miss a number of rows, so many more are drawn to choose from. */
const CHOICE = { meanLength: 100, histories: 12, examined: 50 };

/** A verified chunk of the two tables, joined. `portion` is the part of it that is made. */
export async function drawChunk(
  { synthesis, split }: Pick<HistorySource, "synthesis" | "split">,
  number: number,
  run: Run,
  portion?: number,
): Promise<Histories> {
  const chunk = await synthesis.chunk(number, run, portion);
  await verify(chunk, synthesis.constraints, run);
  const [parents, children] = chunk.tables.values();
  return joinTables(split, parents, children);
}

/** The selection that each row meets, or -1. */
async function classify({ table }: Histories, selections: readonly Pick<Selection, "formula">[]): Promise<Int16Array> {
  const met = new Int16Array(table.rowCount).fill(selections.findIndex(({ formula }) => !formula));
  for (const [which, { formula }] of selections.entries()) {
    const [results = []] = formula ? await evaluateTerms([formula.term], table) : [];
    for (const [row, result] of results.entries()) if (result === true) met[row] = which;
  }
  return met;
}

/** How many rows or entities some histories have that meet a condition. */
export async function countSelected(histories: Histories, unit: SizeUnit, formula?: Formula): Promise<number> {
  const met = await classify(histories, [{ formula }]);
  const selected = takeHistories(histories, (row) => met[row] === 0);
  return unit === "rows" ? selected.table.rowCount : countHistories(selected);
}

/** Takes the histories that fit into what is `missing`, which it lowers, and then the first rows of others. */
function takeMissing(histories: Histories, met: Int16Array, missing: number[], unit: SizeUnit) {
  const { starts } = histories;
  const isTaken = new Uint8Array(met.length);
  const left: number[] = [];
  for (let history = 0; history + 1 < starts.length; history++) {
    const [start, end] = [starts[history], starts[history + 1]];
    const counts = missing.map(() => 0);
    for (const which of met.subarray(start, end))
      if (which >= 0) counts[which] = unit === "rows" ? counts[which] + 1 : 1;
    if (counts.some((count, which) => count > missing[which])) left.push(history);
    else {
      for (const [which, count] of counts.entries()) missing[which] -= count;
      isTaken.fill(1, start, end);
    }
  }
  let isCut = false;
  for (const history of unit === "rows" ? left : []) {
    for (let row = starts[history]; row < starts[history + 1]; row++) {
      if (!(missing[met[row]] > 0)) continue;
      missing[met[row]]--;
      isTaken[row] = 1;
      isCut = true;
    }
  }
  return { taken: takeHistories(histories, (row) => isTaken[row] === 1 && met[row] >= 0), isCut };
}

/** The first histories that have so many rows, less some late ones that make up their excess (subset sum), if any do. */
function withExactly(histories: Histories, rows: number): Histories {
  const { starts } = histories;
  const enough = starts.findIndex((start) => start >= rows);
  if (enough < 0) return histories;
  const end = Math.min(enough + CHOICE.histories, starts.length - 1);
  const excess = starts[end] - rows;
  const leftOut = new Map<number, number[]>([[0, []]]);
  for (let history = end - 1; history >= Math.max(0, end - CHOICE.examined) && !leftOut.has(excess); history--) {
    for (const [total, some] of [...leftOut]) {
      const more = total + starts[history + 1] - starts[history];
      if (more <= excess && !leftOut.has(more)) leftOut.set(more, [...some, history]);
    }
  }
  const dropped = new Set(leftOut.get(excess));
  return takeHistories(histories, (_, history) => history < end && !dropped.has(history));
}

/** Leaves out the histories that repeat a unique key of those taken before. */
async function withoutRepeats(histories: Histories, unique: readonly Constraint[]): Promise<Histories> {
  const repeats = new Uint8Array(histories.table.rowCount);
  for (const key of unique)
    for (const row of await key.violations(blockOf(key.table, histories.table))) repeats[row] = 1;
  if (!repeats.includes(1)) return histories;
  const { starts } = histories;
  const isClear = starts.map((start, i) => !repeats.subarray(start, starts[i + 1]).includes(1));
  return takeHistories(histories, (_, history) => isClear[history]);
}

interface Quotas {
  /** For each selection. */
  readonly counts: readonly number[];
  /** The rows or entities of a whole chunk. */
  readonly chunkSize: number;
  /** The chunk to draw at each attempt. No other quotas may use it, so that ids do not repeat. */
  chunkAt(attempt: number): number;
  /** The keys that rows of different chunks could repeat. They remember the rows that are taken. */
  readonly unique: readonly Constraint[];
}

/** `isCut` says whether some history lacks selected rows, for which there was no room. */
export async function fillQuotas(
  source: HistorySource,
  { counts, chunkSize, chunkAt, unique }: Quotas,
  run: Run,
): Promise<{ pieces: Histories[]; isCut: boolean }> {
  const { selections, unit } = source;
  const [missing, pieces]: [number[], Histories[]] = [[...counts], []];
  const takesAllRows = unit === "rows" && unique.length === 0 && selections.every(({ formula }) => !formula);
  let isAnyCut = false;
  for (let [attempt, fruitless] = [0, 0]; sum(missing) > 0; attempt++) {
    if (fruitless === MOST_FRUITLESS_DRAWS) {
      const { formula } = selections[missing.findIndex((count) => count > 0)];
      const wanted = formula ? `meet ${quote(formula.sql, 200)}` : "meet the table's rules and unique keys";
      throw unsatisfiable(`too few histories ${wanted}, and nothing was written; ask for fewer, or use --no-histories`);
    }
    const needed = Math.max(...missing.map((count, which) => count / selections[which].rate)) * 2 ** fruitless;
    const portion = needed > chunkSize - 1 ? 1 : needed / chunkSize;
    let drawn = await withoutRepeats(await drawChunk(source, chunkAt(attempt), run, portion), unique);
    const [lack, meanLength] = [missing[0] - drawn.table.rowCount, drawn.table.rowCount / countHistories(drawn)];
    if (takesAllRows && attempt === 0 && lack !== 0 && meanLength <= CHOICE.meanLength) {
      const share = Math.min(1, (Math.max(0, lack) + CHOICE.histories * meanLength) / chunkSize);
      const spare = await drawChunk(source, chunkAt(++attempt), run, share);
      drawn = withExactly(concatHistories([drawn, spare]), missing[0]);
    }
    const { taken, isCut } = takeMissing(drawn, await classify(drawn, selections), missing, unit);
    for (const key of unique) await key.remember?.(blockOf(key.table, taken.table));
    fruitless = taken.table.rowCount > 0 ? 0 : fruitless + 1;
    isAnyCut ||= isCut;
    pieces.push(taken);
  }
  return { pieces, isCut: isAnyCut };
}
