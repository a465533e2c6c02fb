/**
 * Whether the ids that two tables share stand for the same people. Ids that count from 1 on both sides match by chance,
 * so the test is whether the rows under one id are alike.
 */

import { addCount } from "../base/arrays.js";
import type { Frame } from "../ml/frame.js";

/** The rows of one table, and the id of each. */
export interface Identified {
  readonly ids: readonly (string | undefined)[];
  readonly frame: Frame;
}

/** In standard deviations. It allows for a test of every column. */
const EVIDENCE = 4.5;
const IDS_EXAMINED = 1000;

function indexIds({ ids }: Identified): { firstRow: Map<string, number>; rows: Map<string, number> } {
  const [firstRow, rows] = [new Map<string, number>(), new Map<string, number>()];
  for (const [row, id] of ids.entries()) {
    if (id === undefined) continue;
    if (!firstRow.has(id)) firstRow.set(id, row);
    addCount(rows, id);
  }
  return { firstRow, rows };
}

function gapBetween(a: number, b: number, isNumber: boolean): number {
  if (Number.isNaN(a) || Number.isNaN(b)) return Number.isNaN(a) && Number.isNaN(b) ? 0 : Number.MAX_VALUE;
  return isNumber ? Math.abs(a - b) : Number(a !== b);
}

/** Whether values advance in even steps or go round in a cycle, so that they follow from the id and say nothing of its owner. */
function followsFromOrder(values: readonly number[]): boolean {
  const steps = values.slice(1).map((value, i) => value - values[i]);
  const isSame = (a: number, b: number): boolean => Object.is(a, b) || Math.abs(a - b) <= 1e-6 * Math.abs(a);
  for (let period = 1; period <= steps.length / 2; period++)
    if (steps.every((step, i) => i < period || isSame(step, steps[i - period]))) return true;
  return false;
}

/**
 * A sign test of each column, and of the number of rows. The control is the next or the previous real id, since both
 * tables may be sorted by a column that goes with the id, such as a date.
 */
export function compareIds(real: Identified, other: Identified): { shared: number; areAlike: boolean } {
  const [known, seen] = [real, other].map(indexIds);
  const all = [...known.firstRow.keys()].sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  const pairs = all.flatMap((id, i) =>
    seen.firstRow.has(id) ? { id, control: all[i + (i % 2 ? -1 : 1)] ?? all[i - 1] ?? id } : [],
  );
  const at = (index: ReadonlyMap<string, number>, id: string): number => index.get(id) as number;
  const isAlikeIn = (ofReal: (id: string) => number, ofOther: (id: string) => number, isNumber: boolean): boolean => {
    let [lead, untied] = [0, 0];
    for (const { id, control } of pairs) {
      const value = ofOther(id);
      const sign = Math.sign(gapBetween(ofReal(control), value, isNumber) - gapBetween(ofReal(id), value, isNumber));
      lead += sign;
      untied += Math.abs(sign);
    }
    return lead > EVIDENCE * Math.sqrt(untied) && !followsFromOrder(all.slice(0, IDS_EXAMINED).map(ofReal));
  };
  const byCells = real.frame.fields.some(({ kind, values }, position) =>
    isAlikeIn(
      (id) => values[at(known.firstRow, id)],
      (id) => other.frame.fields[position].values[at(seen.firstRow, id)],
      kind === "number",
    ),
  );
  const byRows = isAlikeIn(
    (id) => at(known.rows, id),
    (id) => at(seen.rows, id),
    true,
  );
  return { shared: pairs.length, areAlike: byCells || byRows };
}
