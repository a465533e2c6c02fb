/** Invalid cells: those in a column of numbers or dates that are neither null nor readable in its format. */

import type { Warning } from "../../base/run.js";
import { holdsSecret } from "../../base/secrets.js";
import { counted, quoteAll } from "../../base/text.js";
import { type Cell, type Column, type Tally, tally, totalCount } from "../column.js";
import type { ColumnSchema } from "../column-schema.js";
import { peopleCounter } from "../privacy.js";
import { isTemporal, quantityReader } from "../quantity.js";
import { nullTest } from "../spelling.js";
import { namesBirth, namesSecret } from "./column-name.js";

/** An invalid cell that this many people have, such as "trace" or "open", is modelled as a value of the column. */
const FREQUENT_PEOPLE = 5;
const MOST_FREQUENT = 20;
const MOST_QUOTED = 4;

type Named = Pick<Column, "name" | "privacy">;

interface InvalidCells {
  /** These are generated at their real rate. The commonest come first. */
  readonly frequent: Tally;
  /** These are left out of the model, which learns their rows with the cell unknown. */
  readonly rare: Tally;
}

/** The candidate formats that leave the fewest cells invalid. */
export function bestFitting<T extends { readonly invalid: readonly Cell[] }>(formats: readonly (T | undefined)[]): T[] {
  const fitting = formats.filter((format) => format !== undefined);
  const fewest = Math.min(...fitting.map(({ invalid }) => invalid.length));
  return fitting.filter(({ invalid }) => invalid.length === fewest);
}

/** Splits the invalid cells of a column, given with their counts, into frequent and rare ones. */
export function sortInvalidCells(invalid: Tally, column: Named, { type }: Pick<ColumnSchema, "type">): InvalidCells {
  // A bare year, or a day in another spelling, is still someone's birth.
  const isBirth = isTemporal(type) && namesBirth(column.name);
  const peopleWith = peopleCounter(invalid.size > 0 ? column : {});
  const candidates = [...invalid].filter(
    ([cell, rows]) =>
      peopleWith(cell, rows) >= FREQUENT_PEOPLE &&
      !holdsSecret(String(cell)) &&
      !(isBirth && /[1-9]/.test(String(cell))),
  );
  candidates.sort((a, b) => b[1] - a[1] || (String(a[0]) < String(b[0]) ? -1 : 1));
  const frequent = new Map(candidates.slice(0, MOST_FREQUENT));
  return { frequent, rare: new Map([...invalid].filter(([cell]) => !frequent.has(cell))) };
}

export function findInvalidCells(counts: Tally, column: Named, schema: ColumnSchema): InvalidCells {
  const [isNull, read] = [nullTest(schema), quantityReader(schema)];
  const invalid = new Map<Cell, number>();
  for (const [cell, rows] of counts) if (!isNull(cell) && Number.isNaN(read(cell))) invalid.set(cell, rows);
  return sortInvalidCells(invalid, column, schema);
}

/** The warning about a column's rare invalid cells, if it has any. */
export function invalidCellsWarning(column: Column, schema: ColumnSchema): Warning | undefined {
  const { type } = schema;
  const { frequent, rare } = findInvalidCells(tally(column), column, schema);
  if (rare.size === 0 || namesSecret(column.name) === "surely") return undefined;
  const noun = type === "time" ? "time" : isTemporal(type) ? "date" : "number";
  const frequentCells = quoteAll([...frequent.keys()], MOST_QUOTED);
  const kept = frequentCells && `, while ${frequentCells} will be generated at the real rate`;
  const message =
    `${counted(totalCount(rare), "cell")} cannot be read as a ${noun} like the rest: ` +
    `${quoteAll([...rare.keys()], MOST_QUOTED)}. The model leaves out such cells, and generated rows have a valid ${noun} ` +
    `instead${kept}; correct them, list them under "nulls" in a schema, or declare another "type"`;
  return { code: "invalid_cells", message };
}
