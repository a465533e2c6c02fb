/** The times that a history's rows must lie between, and how many rows a history can have. */

import { indices } from "../../base/arrays.js";
import { AllowedPaths } from "../../constraints/history/paths.js";
import { type BoundSide, boundBy } from "../../constraints/window.js";
import { joinSource } from "../synthesis/compatible-parents.js";
import type { Tables } from "../synthesis/rows.js";
import type { RelationSpec, SourceSpec } from "../synthesis/spec.js";
import { Clock } from "./clock.js";
import type { Timing } from "./spec.js";

/** Each row's earliest and latest time by its ancestors' dates, in ticks. Either is infinite if there is none. */
export interface TimeLimits {
  readonly floors: Float64Array;
  readonly ceilings: Float64Array;
}

/** `parents` has each row's parent for the table's first keys. Bounds along any other key are left out. */
export function timeLimits(
  tables: Tables,
  spec: RelationSpec,
  timing: Timing,
  parents: readonly Int32Array[],
): TimeLimits {
  const floors = new Float64Array(parents[0].length).fill(Number.NEGATIVE_INFINITY);
  const ceilings = new Float64Array(parents[0].length).fill(Number.POSITIVE_INFINITY);
  const read = (source: SourceSpec, side: BoundSide): Float64Array => {
    if (source.path[0] >= parents.length) return new Float64Array();
    const joined = joinSource(tables, spec, source, parents[source.path[0]]);
    return boundBy(joined, side, spec.columns[timing.column].schema.type === "date").values;
  };
  const { sources = [], uppers = [] } = spec.gaps.find(({ column }) => column === timing.column) ?? {};
  for (const source of sources)
    for (const [row, value] of read(source, "lower").entries())
      if (value / timing.unit > floors[row]) floors[row] = Math.ceil(value / timing.unit);
  for (const source of uppers)
    for (const [row, value] of read(source, "upper").entries())
      if (value / timing.unit < ceilings[row]) ceilings[row] = Math.floor(value / timing.unit);
  return { floors, ceilings };
}

/** Whether each parent can have so many rows: they must fit its time, and be a path of allowed steps. */
export function lengthLimit(tables: Tables, spec: RelationSpec): (counts: Uint32Array) => Uint8Array {
  const { timing, facts = [] } = spec.history ?? {};
  const [{ parent, histogram }] = spec.links;
  const paths = facts.flatMap((fact) => (fact.kind === "steps" ? new AllowedPaths(fact) : []));
  const clock = timing && new Clock(timing);
  const limits = timing && timeLimits(tables, spec, timing, [Int32Array.from(indices(tables[parent].count))]);
  const fitsTime = (count: number, row: number): boolean => {
    if (!clock || !limits || count === 1) return true;
    const [start, end] = clock.timing.period;
    const [floor, ceiling] = [Math.max(start, limits.floors[row]), Math.min(end, limits.ceilings[row])];
    // Any real length fits the whole period, with rows that have no time if need be.
    if (floor === start && ceiling === end && count <= histogram[histogram.length - 1][0]) return true;
    if (floor + (count - 1) * clock.timing.gaps[0] > ceiling) return false;
    return clock.earliestEnd(clock.opening(floor, 1), count - 1) <= ceiling;
  };
  const allows = (count: number, row: number): boolean =>
    count === 0 ? histogram[0][0] === 0 : paths.every((each) => each.allowsLength(count)) && fitsTime(count, row);
  // Callers try other counts for a few parents at a time.
  const [tried, allowed] = [new Int32Array(tables[parent].count).fill(-1), new Uint8Array(tables[parent].count)];
  return (counts) => {
    for (const [row, count] of counts.entries()) if (tried[row] !== count) allowed[row] = Number(allows(count, row));
    tried.set(counts);
    return allowed;
  };
}
