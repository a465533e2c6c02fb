/** The domain of ids and text. Only whether a cell is null is measured, and the rest is made up by its kind alone. */

import type { Random } from "../../base/random.js";
import { usualForm } from "../../pii/describe-text.js";
import { fakesByRow } from "../../pii/placeholders.js";
import { buildCells, type Cell } from "../../table/column.js";
import { isPersonalFake } from "../../table/column-schema.js";
import { type Coding, histogramOf, type Survey } from "./domain.js";
import type { VotedType } from "./type.js";

/** Names are random letters, so that the fakes that are fitted to them follow the row's sex and the language of the column names. */
const FORMS: Readonly<Record<string, string>> = {
  firstName: "{A1}{a7}",
  lastName: "{A1}{a7}",
  name: "{A1}{a7} {A1}{a7}",
  email: "{a7}.{a7}@{domain}",
  username: "{a7}.{a7}",
  address: "{n3} {A1}{a7} Way",
  uuid: "{x8}-{x4}-4{x3}-a{x3}-{x12}",
  prose: "{Words40}",
  company: "{Last} Group",
  product: "{Words12} {A1}{n2}",
  url: "https://{a8}.{domain}/",
  file: "{a8}.pdf",
};

/** Whether the noisy count of a column's nulls, and that of its other cells, is more than noise would explain. */
export function measureNulls(survey: Survey, isNull: (cell: Cell) => boolean, share: number) {
  const exact = histogramOf(survey.cells, 2, (cell) => Number(isNull(cell)));
  const { counts, deviation } = survey.meter.count("nulls", exact, survey.spend(share));
  const hasNulls = counts[1] > 3.5 * deviation;
  return { hasNulls, hasValues: !hasNulls || counts[0] > 3.5 * deviation };
}

function makerOf(name: string, { schema, madeUp, isValue }: VotedType, random: Random): (row: number) => Cell {
  const kind = schema.fake ?? madeUp ?? "id";
  if (kind === "id") return (row) => (isValue ? row + 1 : String(row + 1));
  const form = isPersonalFake(schema.fake) && !(kind in FORMS) ? usualForm(schema.fake) : FORMS[kind];
  const pattern = { forms: [{ form, count: 1 }], unique: false, luhn: kind === "card", text: true };
  const fake = { kind: "text" as const, column: 0, pattern, kept: [] };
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
