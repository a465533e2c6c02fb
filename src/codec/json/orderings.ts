/** Keeps the order of two numbers or dates in one object, such as a start and an end, where no real object breaks it. */

import { z } from "zod";
import { positionShape } from "../../base/validate.js";
import { type Cell, mapCells } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { isQuantity, quantityReader } from "../../table/quantity.js";
import type { TypedColumn } from "../../table/typed.js";

const MOST_COMPARED = 12;
/** An order counts if so many rows would break it, were the two fields paired at random. */
const LEAST_BROKEN = 5;

/** Pairs of fields, the lower first. */
export const orderingsShape = z.array(z.tuple([positionShape, positionShape])).max(MOST_COMPARED ** 2);
type Orderings = z.infer<typeof orderingsShape>;

const areAlike = (a: ColumnSchema, b: ColumnSchema): boolean => a.type === b.type && a.format === b.format;

export function findFieldOrderings(columns: readonly TypedColumn[]): Orderings {
  const fields = [...columns.entries()]
    .filter(([, { schema }]) => isQuantity(schema.type))
    .slice(0, MOST_COMPARED)
    .map(([at, column]) => ({ at, schema: column.schema, values: mapCells(column, quantityReader(column.schema)) }));
  return fields.flatMap((low) =>
    fields.flatMap((high): Orderings => {
      const rows = low.values.length;
      const broken = (shift: number): number =>
        low.values.filter((value, row) => value > high.values[(row + shift) % rows]).length;
      const holds = low !== high && areAlike(low.schema, high.schema) && broken(0) === 0;
      return holds && broken(rows >> 1) >= LEAST_BROKEN ? [[low.at, high.at]] : [];
    }),
  );
}

/** Returns a function that puts the cells of a row in order, by exchanging them. */
export function orderKeeper(
  orderings: Orderings,
  columns: readonly { schema: ColumnSchema }[],
): (cells: Cell[]) => void {
  const pairs = orderings.map(([low, high]) => ({ low, high, read: quantityReader(columns[low].schema) }));
  return (cells) => {
    for (let pass = 0, isSorted = false; !isSorted && pass < MOST_COMPARED; pass++) {
      isSorted = true;
      for (const { low, high, read } of pairs) {
        if (!(read(cells[low]) > read(cells[high]))) continue;
        [cells[low], cells[high], isSorted] = [cells[high], cells[low], false];
      }
    }
  };
}
