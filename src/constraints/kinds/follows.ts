/**
 * A number or date that never passes some of its ancestors', on one side or both. It is transformed: the model learns
 * its place between those bounds as a hidden column.
 */

import { mean, rowsWhere, subsample } from "../../base/arrays.js";
import { midRanks, sortedPresent, standardScores } from "../../ml/statistics.js";
import { tally } from "../../table/column.js";
import { holdsDates } from "../../table/histories/order.js";
import { isNumeric } from "../../table/quantity.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Block, FactEvidence, FactSubject } from "../constraint.js";
import { tableIn, weighChances } from "../constraint.js";
import { NEAR_SHARE } from "../evidence.js";
import { DAY, gridOf, quantitiesOf } from "../quantities.js";
import type { Bound, Bounding, BoundSide, LearnedPlace, PlaceMeasure, Window } from "../window.js";
import { boundBy, breaks, FAR_FUTURE, Rooms, rangeOf } from "../window.js";
import type { AncestorColumn, Joined } from "./foreign-key.js";
import { joinAncestor } from "./foreign-key.js";

/** A gap always sets its cell if its spread is below this share of the column's own. */
const TIGHT = 0.5;
/** A share always sets its cell if chance would put this share of the rows out of bounds. */
const OFTEN_OUT = 0.2;
/** A value that this share of the rows have, in a column of more than `FEW_VALUES`, is a point mass. */
const POINT_MASS = 0.05;
const FEW_VALUES = 30;
/**
 * Chance must break a bound between numbers in this share of the rows. Numbers in different units overlap in their
 * tails, where any dependence between the two looks like a bound.
 */
const LEAST_OVERLAP = 0.02;
/** A near bound is broken by at most this share of the rows that chance would give. */
const MOST_BROKEN = 0.05;
const EXAMINED_ROWS = 5000;

/** Whether one column could bound another. */
export function areAlikeQuantities(a: TypedColumn, b: TypedColumn): boolean {
  const kindOf = (column: TypedColumn) =>
    holdsDates(column) ? "date" : isNumeric(column.schema.type) ? "number" : "time";
  const isQuantity = (column: TypedColumn): boolean => kindOf(column) !== "time" || column.schema.type === "time";
  return isQuantity(a) && isQuantity(b) && kindOf(a) === kindOf(b);
}

const isDay = ({ schema }: TypedColumn): boolean => schema.type === "date";

/** For each row that has a value and a bound: the chance that it would meet another row's bound. */
function chancesOf(own: Float64Array, { side, values }: Bound): Float64Array {
  const sign = side === "lower" ? 1 : -1;
  const rows = rowsWhere(own.length, (row) => !Number.isNaN(own[row] + values[row]));
  const [cells, bounds] = [own, values].map((all) => Float64Array.from(rows, (row) => sign * all[row]).sort());
  let passed = 0;
  return cells.map((cell) => {
    while (passed < bounds.length && bounds[passed] <= cell) passed++;
    return passed / bounds.length;
  });
}

/** The evidence that a joined column bounds another. Undefined if more rows break it than a near fact allows. */
export function boundEvidence(column: TypedColumn, source: Joined, side: BoundSide): FactEvidence | undefined {
  const [own, theirs] = [quantitiesOf(column), quantitiesOf(source.column)];
  // Most candidates fail at once. Two days' margin leaves whole days to the exact count.
  const [sign, margin] = [side === "lower" ? 1 : -1, holdsDates(column) ? 2 * DAY : 0];
  for (let row = 0, broken = 0; row < own.length; row++)
    if (sign * (theirs[source.rowOf[row]] - own[row]) > margin && ++broken > NEAR_SHARE * own.length) return undefined;
  const [ownRange, theirRange] = [own, theirs].map((values) => rangeOf(values, false));
  if (side === "lower" ? theirRange[1] <= ownRange[0] : theirRange[0] >= ownRange[1]) return undefined;
  const bound = boundBy(source, side, isDay(column));
  const { length: brokenBy } = rowsWhere(own.length, (row) => breaks(bound, own, row));
  const evidence = weighChances(chancesOf(own, bound), brokenBy);
  const isStrong = holdsDates(column) || evidence.byChance >= LEAST_OVERLAP * evidence.rows;
  return isStrong && brokenBy <= MOST_BROKEN * evidence.byChance ? evidence : undefined;
}

function spreadOf(values: Float64Array): number {
  const known = sortedPresent(values);
  return known[Math.floor(0.9 * known.length)] - known[Math.floor(0.1 * known.length)];
}

/** The size of Spearman's correlation, among the rows that have both values. */
export function rankCorrelation(a: Float64Array, b: Float64Array): number {
  const rows = subsample([...rowsWhere(a.length, (row) => Number.isFinite(a[row] + b[row]))], EXAMINED_ROWS);
  const [x, y] = [a, b].map((values) => standardScores(midRanks(Float64Array.from(rows, (row) => values[row]))));
  return Math.abs(mean(x.map((score, i) => score * y[i])));
}

/**
 * The real rows' places between their bounds, or NaN where there is none, in the measure that depends least on how wide
 * a window is. `others` are the table's other bounded columns.
 */
export function fitPlaces(
  column: TypedColumn,
  bounds: readonly Bound[],
  others: readonly TypedColumn[],
): Omit<LearnedPlace, "gap"> & { places: Float64Array } {
  const own = quantitiesOf(column);
  const { step: unit } = gridOf(column);
  const rooms = new Rooms(bounds, own.length, rangeOf(own, holdsDates(column)), unit);
  const steps = own.map((value) => (holdsDates(column) && value >= FAR_FUTURE ? Number.NaN : Math.round(value / unit)));
  const sizes = own.map((_, row) => rooms.ends(row, "share").reduce((first, last) => last - first + 1));
  const sides = [...new Set(bounds.map(({ side }) => side))];
  const [{ measure, places }] = [...sides, "share" as PlaceMeasure]
    .map((measure) => {
      const places = steps.map((value, row) => rooms.placeOf(row, value, measure));
      const isKnown = (place: number): boolean => !Number.isNaN(place);
      const unplaced = 1 - places.filter(isKnown).length / steps.filter(isKnown).length;
      return { measure, places, cost: rankCorrelation(places, sizes) + unplaced / 2 };
    })
    .sort((a, b) => a.cost - b.cost);

  const placed = rowsWhere(own.length, (row) => !Number.isNaN(places[row]));
  const expected = mean(Float64Array.from(placed, (row) => 1 / sizes[row]));
  const piles = sides.filter((side) => {
    const share = placed.filter((row) => steps[row] === rooms[side][row]).length / placed.length;
    return share > Math.max(POINT_MASS, 3 * expected);
  });
  // Where many real values lie on a bound, its share must lead back to it in a window of any width.
  for (const side of measure === "share" ? piles : [])
    for (const row of placed) if (steps[row] === rooms[side][row]) places[row] = Number(side === "upper");

  // A value that always comes after one of the others is sampled to fit that one, by a rule of its table.
  const isSecond = others
    .filter((other) => areAlikeQuantities(column, other))
    .map(quantitiesOf)
    .some(
      (theirs) =>
        own.every((value, row) => Number.isNaN(value) || value >= theirs[row]) &&
        own.some((value, row) => value > theirs[row]),
    );
  const counts = [...tally(column)].flatMap(([cell, count]) => (cell === null || cell === "" ? [] : count));
  const hasMasses = counts.length > FEW_VALUES && counts.some((count) => count > POINT_MASS * own.length);
  const isNarrow = measure !== "share" && spreadOf(places) < TIGHT * spreadOf(steps);
  const outByChance = bounds.reduce((total, bound) => total + weighChances(chancesOf(own, bound)).byChance, 0);
  // A sampled date has its season, weekday and hour, so it stays where it is bounded on one side only.
  const isOftenOut =
    outByChance >= OFTEN_OUT * placed.length && !hasMasses && (sides.length > 1 || !holdsDates(column));
  const tight = !isSecond && (isNarrow || isOftenOut || piles.length > 0);
  return { unit, measure, tight, places: places.map((place) => Number(place.toFixed(6))) };
}

/** One bound of a window. The first of a column's bounds also applies its learned places. */
export function followsConstraint(
  subject: FactSubject,
  source: AncestorColumn,
  side: BoundSide,
  window: Window,
): Bounding {
  const { table, target } = subject;
  const columnIn = (block: Block): TypedColumn => tableIn(block, table).columns[target];
  const read = (block: Block): Bound => boundBy(joinAncestor(block, source), side, isDay(columnIn(block)));
  const isFirst = window.readers.push(async (block) => read(block)) === 1;
  return {
    ...subject,
    kind: "follows",
    found: true,
    columns: [target],
    isPerRow: true,
    window,
    async violations(block) {
      const [own, bound] = [quantitiesOf(columnIn(block)), read(block)];
      return [...rowsWhere(own.length, (row) => breaks(bound, own, row))];
    },
    transform: (draft) => window.move(draft, read(draft.block), isFirst),
  };
}
