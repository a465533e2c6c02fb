/**
 * The charts of the page. A histogram is the report's. Categories are listed further than in the report, since the page
 * shows the data only to its owner, who may want to steer by a rare one.
 */

import { sum } from "../base/arrays.js";
import { findBins } from "../evaluate/report/histogram.js";
import type { RowShares } from "../evaluate/report/histogram-plot.js";
import { MOST_NAMED_VALUES } from "../evaluate/report/levels.js";
import { countValues, normaliserFor } from "../evaluate/sides.js";
import { percentage } from "../ml/statistics.js";
import { type Cell, type Cells, commonestFirst, tally } from "../table/column.js";
import { isNumeric, isQuantity } from "../table/quantity.js";
import { nullTest } from "../table/spelling.js";
import { presentCounts, type TypedColumn } from "../table/typed.js";
import type { ColumnChart } from "./column-chart.js";

const MOST_LEVELS = 100;
const NO_ROWS: Cells = { cells: [], codes: new Uint32Array() };

function missingIn(column: TypedColumn): number {
  const rows = column.codes.length;
  return percentage(rows - sum(presentCounts(column).map(([, count]) => count)), rows);
}

/** The commonest values of a column, and how to count another column's rows with each, and with any other. */
function levelsOf(real: TypedColumn) {
  const [normalise, isNull] = [normaliserFor(real), nullTest(real.schema)];
  const spellings = new Map<Cell, Cell>();
  for (const [cell] of commonestFirst(tally(real)).reverse()) if (!isNull(cell)) spellings.set(normalise(cell), cell);
  const listed = commonestFirst(countValues(real, normalise))
    .flatMap(([value]) => value ?? [])
    .slice(0, MOST_LEVELS);
  if (listed.every((value) => typeof value === "number")) listed.sort((a, b) => a - b);
  // A double holds no more than 15 digits of a number as they were written.
  const isPlain = (value: Cell): value is number =>
    isNumeric(real.schema.type) && typeof value === "number" && Math.abs(value) < 1e15;
  const sharesIn = (column: TypedColumn): number[] => {
    const [counts, rows] = [countValues(column, normalise), column.codes.length];
    const own = listed.map((value) => counts.get(value) ?? 0);
    return [...own, rows - sum(own) - (counts.get(null) ?? 0)].map((count) => percentage(count, rows));
  };
  return { values: listed.map((value) => (isPlain(value) ? value : String(spellings.get(value)))), sharesIn };
}

/** Chooses a column's bins or levels once. The function that it gives draws generated cells beside the real ones. */
export function charter(real: TypedColumn): (synthetic?: Cells) => ColumnChart {
  const typed = ({ cells, codes }: Cells = NO_ROWS): TypedColumn => ({ ...real, cells, codes });
  const realMissing = missingIn(real);
  const missing = (synthetic?: Cells): RowShares => ({ real: realMissing, synthetic: missingIn(typed(synthetic)) });
  const { type } = real.schema;
  const distinct = presentCounts(real).length;
  if (!(isQuantity(type) || type === "category" || type === "boolean") || distinct === 0)
    return (synthetic) => ({ kind: "none", missing: missing(synthetic) });

  const count = isQuantity(type) && distinct > MOST_NAMED_VALUES && findBins(real);
  if (count)
    return (synthetic) => ({ kind: "histogram", histogram: count(typed(synthetic)), missing: missing(synthetic) });

  const { values, sharesIn } = levelsOf(real);
  const realShares = sharesIn(real);
  return (synthetic) => {
    const shares = sharesIn(typed(synthetic)).map((share, i) => ({ real: realShares[i], synthetic: share }));
    const levels = values.map((value, i) => ({ value, ...shares[i] }));
    return { kind: "levels", levels, other: shares[values.length], missing: missing(synthetic) };
  };
}
