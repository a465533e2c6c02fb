/** Completes given rows for the codecs whose parts are relative to other columns, as a latitude's rank is to its town. */

import { Random } from "../base/random.js";
import { buildCells, type Cell, type Cells, cellAt } from "../table/column.js";
import type { Codec } from "./codec.js";

/**
 * Takes columns by their position in the table. Where a codec's cell is given and a condition of it is not, because its
 * column is undefined or the cell `isOpen`, draws that condition to fit, among the cells that its column `mayGet`.
 * `isDrawn` has a 1 at those cells.
 */
export function drawConditions(
  codecs: readonly Codec[],
  given: readonly (Cells | undefined)[],
  isOpen?: (row: number, position: number) => boolean,
  mayGet: (position: number, cell: Cell) => boolean = () => true,
): { columns: (Cells | undefined)[]; isDrawn: (Uint8Array | undefined)[] } {
  const columns = [...given];
  const isDrawn: (Uint8Array | undefined)[] = [];
  for (const { columns: positions, conditions = [], drawConditions: draw } of codecs.toReversed()) {
    const own = columns[positions[0]];
    if (!own || !draw || conditions.length === 0 || (!isOpen && conditions.every((at) => columns[at]))) continue;
    const cellIn = (row: number, at: number) => {
      const column = columns[at];
      return column && (isDrawn[at]?.[row] || !isOpen?.(row, at)) ? cellAt(column, row) : undefined;
    };
    const random = new Random("conditions", positions[0]);
    const allows = (i: number, cell: Cell): boolean => mayGet(conditions[i], cell);
    const rows = Array.from(own.codes, (_, row) => {
      const [cell, known] = [cellIn(row, positions[0]), conditions.map((at) => cellIn(row, at))];
      const drawn = cell !== undefined && known.includes(undefined) ? draw(cell, known, allows, random) : undefined;
      return drawn?.map((each, i) => (known[i] === undefined ? each : undefined));
    });
    for (const [i, at] of conditions.entries()) {
      const [before, flags] = [columns[at], isDrawn[at] ?? new Uint8Array(rows.length)];
      columns[at] = buildCells(rows.length, (row) => {
        const drawn = rows[row]?.[i];
        if (drawn === undefined) return before ? cellAt(before, row) : null;
        flags[row] = 1;
        return drawn;
      });
      isDrawn[at] = flags;
    }
  }
  return { columns, isDrawn };
}
