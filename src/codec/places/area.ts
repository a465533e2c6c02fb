/**
 * A mixture of uniform distributions on boxes, and its Rosenblatt transform: one coordinate's distribution, and the
 * other's given the first. It maps any two ranks to a point within a box, and uniform ranks to the mixture.
 */

import { clamp, cumulativeSums, firstAbove, sum } from "../../base/arrays.js";

/** A `Box` in units, then its rows, then the level of the category that those rows have. */
export type AreaCell = readonly [south: number, north: number, west: number, east: number, rows: number, level: number];

/** 0 for the latitude and 2 for the longitude: where its interval starts in an `AreaCell`. */
export type Axis = 0 | 2;

export const unitsAlong = (cell: AreaCell, axis: Axis): number => cell[axis + 1] - cell[axis] + 1;

/** The distribution of whole units along one axis. It is constant within each strip between two edges of cells. */
export class Strips {
  /** Each strip's first unit, the unit after its last, and the cells that cover it. Gaps between cells are no strips. */
  readonly #starts: number[] = [];
  readonly #ends: number[] = [];
  readonly #cells: AreaCell[][] = [];
  readonly #ranks: Float64Array;
  readonly #across: (Strips | undefined)[] = [];

  constructor(
    cells: readonly AreaCell[],
    private readonly axis: Axis,
    weightOf = (cell: AreaCell): number => cell[4],
  ) {
    const edges = Float64Array.from(new Set(cells.flatMap((cell) => [cell[axis], cell[axis + 1] + 1]))).sort();
    const waiting = cells.toSorted((a, b) => b[axis] - a[axis]);
    const weights: number[] = [];
    let open: AreaCell[] = [];
    for (let i = 0; i + 1 < edges.length; i++) {
      open = open.filter((cell) => cell[axis + 1] >= edges[i]);
      while (waiting.at(-1)?.[axis] === edges[i]) open.push(waiting.pop() as AreaCell);
      if (open.length === 0) continue;
      this.#starts.push(edges[i]);
      this.#ends.push(edges[i + 1]);
      this.#cells.push(open);
      weights.push((edges[i + 1] - edges[i]) * sum(open.map((cell) => weightOf(cell) / unitsAlong(cell, axis))));
    }
    const total = sum(weights);
    this.#ranks = cumulativeSums(weights).map((below) => below / total);
  }

  get range(): [number, number] {
    return [this.#starts[0], this.#ends[this.#ends.length - 1] - 1];
  }

  /** The strip that holds a unit, or else the nearest. */
  #stripOf(unit: number): number {
    const next = firstAbove(this.#ends, unit);
    return next > 0 && unit - (this.#ends[next - 1] - 1) < this.#starts[next] - unit ? next - 1 : next;
  }

  /** The interval of ranks that a unit stands for. */
  ranksOf(unit: number): [number, number] {
    const strip = this.#stripOf(unit);
    const [start, end, below] = [this.#starts[strip], this.#ends[strip], this.#ranks[strip - 1] ?? 0];
    const each = (this.#ranks[strip] - below) / (end - start);
    const low = below + each * (clamp(unit, start, end - 1) - start);
    return [low, Math.min(1, low + each)];
  }

  unitAt(rank: number): number {
    const strip = firstAbove(this.#ranks, rank);
    const [start, end, below] = [this.#starts[strip], this.#ends[strip], this.#ranks[strip - 1] ?? 0];
    const within = (rank - below) / (this.#ranks[strip] - below) || 0;
    return clamp(start + Math.floor(within * (end - start)), start, end - 1);
  }

  /** The cells that reach a unit, or else the nearest strip. */
  cellsAt(unit: number): readonly AreaCell[] {
    return this.#cells[this.#stripOf(unit)];
  }

  /** The distribution along the other axis, given a unit on this one. */
  across(unit: number): Strips {
    const strip = this.#stripOf(unit);
    const weightOf = (cell: AreaCell): number => cell[4] / unitsAlong(cell, this.axis);
    this.#across[strip] ??= new Strips(this.#cells[strip], this.axis === 0 ? 2 : 0, weightOf);
    return this.#across[strip];
  }
}
