/** Limits on input files. Each is far above real tables, and stops a faulty file before memory runs out. */
import { clamp } from "../base/arrays.js";
import { invalidData, type RelddpmError } from "../base/error.js";
import { counted } from "../base/text.js";

export const MOST_COLUMNS = 16_384;
const MOST_CELLS = 250_000_000;
/** In characters. */
export const LONGEST_CELL = 2 ** 24;
export const LONGEST_ROW = 2 ** 26;
export const DEEPEST_NESTING = 64;

export const CELLS_PER_BATCH = 2 ** 17;

const MEGABYTE = 2 ** 20;

/** The bytes that a compressed file of this size may expand to. The bounds are in megabytes. */
export function mostExpanded(bytes: number, { floor = 64, ceiling = 4096 } = {}): number {
  return clamp(200 * bytes, floor * MEGABYTE, ceiling * MEGABYTE);
}

export function expandsTooFar(description: string, limit: number): RelddpmError {
  return invalidData(
    `${description} expands to more than ${Math.floor(limit / MEGABYTE)} MB, the limit for a file of its size; ` +
      "if it is sound, give the table as plain CSV",
  );
}

export function overLimit(subject: string, limit: number, unit: string, remedy: string): RelddpmError {
  return invalidData(`${subject} has more than ${counted(limit, unit)}, which is the limit; ${remedy}`);
}

/** `place` is a file, or a line in one. */
export function cellTooLong(place: string): RelddpmError {
  return invalidData(
    `${place} has a cell of more than ${counted(LONGEST_CELL, "character")}, which is the limit; ` +
      "look for a quote that is not closed, or shorten the cell",
  );
}

/** `mostHeld` is the most rows that the reader keeps in memory. Only those count towards the limit on cells. */
export function checkSize(description: string, columns: number, rows: number, mostHeld = Infinity): void {
  if (columns > MOST_COLUMNS) throw overLimit(description, MOST_COLUMNS, "column", "leave some out");
  const cells = columns * Math.min(rows, mostHeld);
  if (cells > MOST_CELLS) throw overLimit(description, MOST_CELLS, "cell", "give a sample of its rows");
}
