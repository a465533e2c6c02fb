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
  const differs = (leadOf: (pair: (typeof pairs)[number]) => number): boolean => {
    let [lead, untied] = [0, 0];
    for (const pair of pairs) {
      const sign = Math.sign(leadOf(pair));
      lead += sign;
      untied += Math.abs(sign);
    }
    return lead > EVIDENCE * Math.sqrt(untied);
  };
  const at = (index: ReadonlyMap<string, number>, id: string): number => index.get(id) as number;
  const byCells = real.frame.fields.some(({ kind, values }, position) =>
    differs(({ id, control }) => {
      const value = other.frame.fields[position].values[at(seen.firstRow, id)];
      const gapTo = (each: string): number => gapBetween(values[at(known.firstRow, each)], value, kind === "number");
      return gapTo(control) - gapTo(id);
    }),
  );
  const byRows = differs(({ id, control }) => {
    const gapTo = (each: string): number => Math.abs(at(known.rows, each) - at(seen.rows, id));
    return gapTo(control) - gapTo(id);
  });
  return { shared: pairs.length, areAlike: byCells || byRows };
}
