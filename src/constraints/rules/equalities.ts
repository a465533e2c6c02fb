/**
 * In some rows a number equals another, or nearly does, as a payment does its bill. The denoiser's noise would blur that.
 * So a hidden column says in which rows it is so, and there one number is set from the other. That column is a gap with
 * few levels: 0, a step up or down for nearly equal numbers, and null for all other rows. Steps are measured in normal
 * scores of the derived column, so they have no unit and hold no real value.
 */

import { addCount, indices, pushTo, subsample } from "../../base/arrays.js";
import { normalRank, normalScore } from "../../base/normal.js";
import type { Codec, Scale } from "../../codec/codec.js";
import { buildCells, type Cell, type Cells, cellAt, mapCells } from "../../table/column.js";
import type { TrainingSample } from "../../table/training-sample.js";
import type { TypedTable } from "../../table/typed.js";
import { Forest, fitGapCodec, type Gap, scaleOf } from "./gaps.js";

/** Numbers are nearly equal within this difference of normal scores. They are generated a third of it apart. */
const NEAR = 0.015;
/** So many rows, and this share of all, must be equal or nearly equal beyond those that chance gives. */
const FEWEST_ROWS = 30;
const LEAST_SHARE = 0.03;
/** A value that fills more of its column than this is wide enough for the denoiser to hit, and is no evidence. */
const NARROW = 0.02;
const PROBES = 2000;
/** In each row, a number is compared with so many of the next larger ones. A column then tries so many partners. */
const NEIGHBOURS = 3;
const PARTNERS = 3;
/** Each equality takes some of the denoiser's capacity. */
const MOST_EQUALITIES = 16;

type RankedScale = Scale & Required<Pick<Scale, "ranks">>;
type Equality = Required<Pick<Gap, "base" | "derived" | "within">>;

const isRanked = (scale: Scale | undefined): scale is RankedScale => scale?.ranks !== undefined;

/** Whether a column can take part in an equality. */
export function isRankedNumber(codecs: readonly Codec[], position: number): boolean {
  return isRanked(scaleOf(codecs, position));
}

/** NaN outside the column's range. */
function scoreOf({ range, ranks }: RankedScale, value: number): number {
  if (!range || !(value >= range[0] && value <= range[1])) return Number.NaN;
  const [low, high] = ranks.of(value);
  return normalScore((low + high) / 2);
}

function distanceOf(scale: RankedScale, a: number, b: number): number {
  return Math.abs(scoreOf(scale, a) - scoreOf(scale, b));
}

function wouldRound(scale: Scale, value: number): boolean {
  const cell = Number.isNaN(value) ? undefined : scale.settle(value);
  return cell !== undefined && Math.abs(scale.ordinary(cell) - value) > 0;
}

/** Null where the numbers are further apart than `within`, or either is no ordinary value. */
export function equalityCells(
  codecs: readonly Codec[],
  { base, derived, within = 0 }: Omit<Gap, "codec">,
  columns: readonly (Cells | undefined)[],
): Cells {
  const [from, to] = [base, derived].map((position) => scaleOf(codecs, position) as RankedScale);
  const starts = mapCells(columns[base] as Cells, from.ordinary);
  const ends = mapCells(columns[derived] as Cells, to.ordinary);
  return buildCells(starts.length, (row) => {
    if (starts[row] === ends[row]) return 0;
    const isNear = within > 0 && distanceOf(to, starts[row], ends[row]) <= within;
    return isNear ? (Math.sign(ends[row] - starts[row]) * within) / 3 : null;
  });
}

/**
 * Sets each number from its base, in the rows whose gap is not null. A given number stays, and sets its base instead, as
 * does one whose column is too coarse to equal its base. A special value stays too, as does one that would leave its
 * column's range. Takes a model's columns and then its gaps, which list each base before what is derived from it.
 */
export function applyEqualities(
  codecs: readonly Codec[],
  gaps: readonly Gap[],
  cells: readonly Cells[],
  isGiven: (row: number, position: number) => boolean,
): readonly Cells[] {
  const rowCount = cells[0].codes.length;
  /** For each column, the cells that have been set. */
  const moved: (Cell | undefined)[][] = [];
  const cellIn = (row: number, position: number): Cell => moved[position]?.[row] ?? cellAt(cells[position], row);
  const isFixed = (row: number, position: number): boolean =>
    moved[position]?.[row] !== undefined || isGiven(row, position);
  const follow = ({ base, derived, codec }: Gap, sign: 1 | -1): void => {
    const [source, target] = sign > 0 ? [base, derived] : [derived, base];
    const [from, to, scale] = [source, target, derived].map((position) => scaleOf(codecs, position) as RankedScale);
    const leads = (row: number, gap: number): boolean =>
      sign > 0 || isFixed(row, source) || (gap === 0 && wouldRound(from, to.ordinary(cellIn(row, target))));
    for (let row = 0; row < rowCount; row++) {
      const gap = cellAt(cells[codec.column], row);
      if (typeof gap !== "number" || isFixed(row, target) || !leads(row, gap)) continue;
      const start = from.ordinary(cellIn(row, source));
      const score = gap === 0 ? 0 : scoreOf(scale, start) + sign * gap;
      if (Number.isNaN(start + score + to.ordinary(cellIn(row, target)))) continue;
      moved[target] ??= new Array(rowCount);
      moved[target][row] = to.settle(gap === 0 ? start : scale.ranks.valueAt(normalRank(score)));
    }
  };
  for (const gap of gaps.toReversed()) follow(gap, -1);
  for (const gap of gaps) follow(gap, 1);
  return cells.map((column, position) =>
    moved[position] ? buildCells(rowCount, (row) => cellIn(row, position)) : column,
  );
}

/** A column's values in some rows. NaN for one that is special, or is not `NARROW`. */
interface Probe {
  readonly position: number;
  readonly scale: RankedScale;
  readonly values: Float64Array;
}

function probeOf(column: Cells, position: number, scale: RankedScale, rows: readonly number[]): Probe {
  const values = Float64Array.from(rows, (row) => {
    const value = scale.ordinary(cellAt(column, row));
    const [low, high] = Number.isNaN(value) ? [0, 1] : scale.ranks.of(value);
    return high - low > NARROW ? Number.NaN : value;
  });
  return { position, scale, values };
}

/**
 * For each column, the others that most often equal it, and those that most often come next to it when a row's numbers
 * are sorted. So the work does not grow with the number of pairs.
 */
function likelyPairs(probes: readonly Probe[]): [Probe, Probe][] {
  const [equal, next] = [0, 1].map(() => probes.map(() => new Map<number, number>()));
  for (let row = 0; row < (probes[0]?.values.length ?? 0); row++) {
    const values = Float64Array.from(probes, (probe) => probe.values[row]);
    const order = indices(probes.length).filter((i) => !Number.isNaN(values[i]));
    order.sort((a, b) => values[a] - values[b]);
    for (let i = 0; i < order.length; i++) {
      for (let j = i + 1; j <= i + NEIGHBOURS && j < order.length; j++) {
        const isEqual = values[order[i]] === values[order[j]];
        if (!isEqual && j > i + 1) break;
        const counts = isEqual ? equal : next;
        addCount(counts[order[i]], order[j]);
        addCount(counts[order[j]], order[i]);
      }
    }
  }
  const keys = [equal, next].flatMap((counts) =>
    counts.flatMap((own, i) =>
      [...own]
        .sort((a, b) => b[1] - a[1])
        .slice(0, PARTNERS)
        .map(([j]) => Math.min(i, j) * probes.length + Math.max(i, j)),
    ),
  );
  return [...new Set(keys)].map((key) => [probes[Math.floor(key / probes.length)], probes[key % probes.length]]);
}

/**
 * How many more rows are equal than when the base comes from another row, and how many more are nearly equal than lie in
 * a band of the same width beside those. Columns that are merely close have as many there.
 */
function countExcess({ values: starts }: Probe, { scale, values: ends }: Probe): { equal: number; near: number } {
  let [equal, near] = [0, 0];
  for (let row = 0; row < ends.length; row++) {
    const distance = distanceOf(scale, starts[row], ends[row]);
    if (starts[row] === ends[row]) equal++;
    else if (distance <= 2 * NEAR) near += distance <= NEAR ? 1 : -1;
    if (starts[(row + (ends.length >> 1)) % ends.length] === ends[row]) equal--;
  }
  return { equal, near };
}

/** Directs the edges of a forest away from its roots, and lists each base before what is derived from it. */
function rootsFirst(edges: readonly Equality[]): Equality[] {
  const byColumn = new Map<number, Equality[]>();
  for (const edge of edges) for (const position of [edge.base, edge.derived]) pushTo(byColumn, position, edge);
  const seen = new Set<number>();
  const below = (base: number): Equality[] => {
    seen.add(base);
    return (byColumn.get(base) ?? []).flatMap((edge) => {
      const derived = edge.base === base ? edge.derived : edge.base;
      return seen.has(derived) ? [] : [{ ...edge, base, derived }, ...below(derived)];
    });
  };
  // A root with many partners keeps the chains short.
  return [...byColumn].sort((a, b) => b[1].length - a[1].length).flatMap(([position]) => below(position));
}

/** The strongest equalities that form no loop, among all numbers but the `excluded`. Their columns start at `first`. */
export function fitEqualities(
  table: TypedTable,
  codecs: readonly Codec[],
  { excluded, first }: { excluded: ReadonlySet<number>; first: number },
  counts?: TrainingSample["counts"],
): Gap[] {
  const rows = subsample([...indices(table.rowCount)], PROBES);
  const least = Math.max(FEWEST_ROWS, LEAST_SHARE * rows.length);
  const probes = codecs.flatMap(({ columns: [position], scale }) =>
    isRanked(scale) && !excluded.has(position) ? probeOf(table.columns[position], position, scale, rows) : [],
  );
  const forest = new Forest();
  const strongest = likelyPairs(probes)
    .map(([a, b]) => ({ base: a.position, derived: b.position, ...countExcess(a, b) }))
    .filter(({ equal, near }) => Math.max(equal, near) >= least)
    .sort((a, b) => b.equal + b.near - (a.equal + a.near))
    .filter(({ base, derived }) => forest.join(base, derived))
    .slice(0, MOST_EQUALITIES)
    .map(({ base, derived, near }) => ({ base, derived, within: near >= least ? NEAR : 0 }));
  return rootsFirst(strongest).map((equality, i) => {
    const cells = equalityCells(codecs, equality, table.columns);
    const codec = fitGapCodec(table, cells, first + i, counts?.[equality.derived]);
    // Its null is no missing value, of which training would sometimes tell the denoiser.
    return { ...equality, codec: { ...codec, states: codec.states.map(({ cell, count }) => ({ cell, count })) } };
  });
}
