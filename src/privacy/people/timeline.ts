/** The order column of histories, as whole steps of its private precision: a start for each history, and then gaps. */

import { clamp, firstAbove } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import { buildCells, type Column, mapCells } from "../../table/column.js";
import { quantityReader } from "../../table/quantity.js";
import type { TypedColumn } from "../../table/typed.js";
import { canonicalCells } from "../domains/canonical.js";
import type { Domain, Grid } from "../domains/domain.js";

/** The values that are drawn from the domain to find its range. */
const PROBES = 2000;
/** A row sees in which of so many periods the one before it lies. */
export const PERIODS = 6;

/** Times are steps from the earliest of the domain. NaN is a time that is missing. */
export class PrivateTimeline {
  /** The step of the domain's latest time. */
  readonly span: number;
  readonly #heading: TypedColumn;
  readonly #origin: number;
  readonly #periodEnds: number[];

  /** The domain must have bins. */
  constructor(
    domain: Domain,
    private readonly grid: Grid,
    random: Random,
  ) {
    this.#heading = domain.decode(
      new Int32Array(PROBES).map((_, i) => i % domain.bins),
      random,
    );
    const probes = this.#read(this.#heading).sort();
    this.#origin = probes[0];
    this.span = probes[PROBES - 1] - probes[0];
    this.#periodEnds = Array.from(
      { length: PERIODS },
      (_, i) => probes[Math.ceil(((i + 1) * PROBES) / PERIODS) - 1] - probes[0],
    );
  }

  #read(column: Column): Float64Array {
    const read = quantityReader(this.#heading.schema);
    return mapCells(canonicalCells(column), (cell) =>
      Number.isNaN(read(cell)) ? Number.NaN : this.grid.indexOf(read(cell)),
    );
  }

  timesOf(column: Column): Float64Array {
    return this.#read(column).map((index) => index - this.#origin);
  }

  periodOf(time: number): number {
    return firstAbove(this.#periodEnds, time - 1);
  }

  /**
   * Gaps are drawn one by one, so a history may run past the latest time. It then shrinks, in place, to end in the later
   * half of the time that it has. A gap stays at least one step, so that times which differ still do.
   */
  shorten(times: Float64Array, random: Random): void {
    const [start, end] = [times[0], times[times.length - 1]];
    if (!(end > this.span)) return;
    const room = (this.span - start) * (1 - 0.5 * random.uniform() ** 2);
    const scale = clamp(room / (end - start), 0, 1);
    const before = times.slice();
    for (let i = 1; i < times.length; i++)
      times[i] = Math.max(
        start + Math.round(scale * (before[i] - start)),
        times[i - 1] + Math.sign(before[i] - before[i - 1]),
      );
  }

  columnOf(times: Float64Array): TypedColumn {
    const { grid } = this;
    return {
      ...this.#heading,
      ...buildCells(times.length, (row) => grid.spell(grid.valueAt(this.#origin + times[row]))),
    };
  }
}
