/** The domain of ids and text. Only whether a cell is null is measured, and the rest is made up by its kind alone. */

import type { Random } from "../../base/random.js";
import { fitTextPattern } from "../../pii/fake-text.js";
import { fakesByRow } from "../../pii/placeholders.js";
import { buildCells, type Cell } from "../../table/column.js";
import { type Coding, histogramOf, type Survey } from "./domain.js";
import type { VotedType } from "./type.js";

const FORMS = { uuid: "{x8}-{x4}-4{x3}-a{x3}-{x12}", prose: "{Words40}" };

/** Whether the noisy count of a column's nulls, and that of its other cells, is more than noise would explain. */
export function measureNulls(survey: Survey, isNull: (cell: Cell) => boolean, share: number) {
  const exact = histogramOf(survey.cells, 2, (cell) => Number(isNull(cell)));
  const { counts, deviation } = survey.meter.count("nulls", exact, survey.spend(share));
  const hasNulls = counts[1] > 3.5 * deviation;
  return { hasNulls, hasValues: !hasNulls || counts[0] > 3.5 * deviation };
}

function makerOf(name: string, { schema, madeUp, isValue }: VotedType, random: Random): (row: number) => Cell {
  if (!schema.fake && (madeUp ?? "id") === "id") return (row) => (isValue ? row + 1 : String(row + 1));
  // An empty text is of no kind, and so gets its kind's usual form.
  const usual = fitTextPattern(new Map([["", 1]]), schema.fake);
  const pattern = schema.fake ? usual : { ...usual, forms: [{ form: FORMS[madeUp as "uuid" | "prose"], count: 1 }] };
  const fake = { kind: "text" as const, column: 0, pattern: { ...pattern, unique: false }, kept: [] };
  return fakesByRow(fake, { name, schema }, [random.bits(), random.bits()]);
}

export function madeUpCoding(
  name: string,
  type: VotedType,
  isNull: (cell: Cell) => boolean,
  { hasNulls, hasValues }: ReturnType<typeof measureNulls>,
): Coding {
  const size = hasNulls && hasValues ? 2 : 1;
  return {
    size,
    bins: 0,
    schema: type.schema,
    codeOf: (cell) => Number(size === 2 && isNull(cell)),
    cellsOf(codes, random) {
      const make = makerOf(name, type, random);
      return buildCells(codes.length, (row) => (hasValues && codes[row] === 0 ? make(row) : null));
    },
  };
}
