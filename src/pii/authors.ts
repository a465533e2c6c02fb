import { getOrInsert, indices } from "../base/arrays.js";
import type { Cell, Column } from "../table/column.js";

/**
 * A number for the person of each row. The column may hold any part of the real rows, so the rows that have one cell
 * are dealt out among the people who have it. Cells that no real row has count as those of one person.
 */
export function authorsOf({ cells, codes, privacy }: Column): Int32Array {
  const holders = privacy?.holders;
  if (!holders) return Int32Array.from(indices(codes.length));
  const people = new Map<Cell, Set<number>>();
  holders.codes.forEach((code, row) => {
    getOrInsert(people, holders.cells[code], () => new Set()).add(holders.personOf[row]);
  });
  const lists = cells.map((cell) => [...(people.get(cell) ?? [holders.size])]);
  const dealt = new Uint32Array(cells.length);
  return Int32Array.from(codes, (code) => lists[code][dealt[code]++ % lists[code].length]);
}
