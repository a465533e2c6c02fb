/** A column that equals one of the row's parent or grandparent. It is computed. */

import { countCodes } from "../../base/arrays.js";
import { cellAt } from "../../table/column.js";
import { isNumeric, quantityReader } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Constraint, FactSubject } from "../constraint.js";
import { computedColumn, LEAST_FACT_EVIDENCE, tableIn } from "../constraint.js";
import type { NumberSpelling } from "../quantities.js";
import { fitNumberSpelling, numberWriter, quantitiesOf } from "../quantities.js";
import type { AncestorColumn, Joined } from "./foreign-key.js";
import { joinAncestor } from "./foreign-key.js";

/** `spelling` is present if the two columns hold equal numbers, but write them differently. */
export function findCopy(
  own: TypedColumn,
  { column: theirs, rowOf }: Joined,
): { spelling?: NumberSpelling } | undefined {
  const [isNull, isTheirNull] = [nullTest(own.schema), nullTest(theirs.schema)];
  const isSpeltAlike = rowOf.every((above, row) => {
    if (above < 0) return true;
    return isNull(cellAt(own, row)) ? isTheirNull(cellAt(theirs, above)) : cellAt(own, row) === cellAt(theirs, above);
  });
  if (!isSpeltAlike) {
    if (!isNumeric(own.schema.type) || !isNumeric(theirs.schema.type)) return undefined;
    const [a, b] = [quantitiesOf(own), quantitiesOf(theirs)];
    if (!rowOf.every((above, row) => above < 0 || Object.is(a[row], b[above]))) return undefined;
  }
  const codes = own.codes.filter((_, row) => rowOf[row] >= 0);
  const counts = countCodes(own.codes, own.cells.length);
  const byChance = codes.reduce((total, code) => total + 1 - counts[code] / own.codes.length, 0);
  if (byChance < LEAST_FACT_EVIDENCE || codes.every((code) => code === codes[0])) return undefined;
  return { spelling: isSpeltAlike ? undefined : fitNumberSpelling(own) };
}

export function copyConstraint(subject: FactSubject, source: AncestorColumn, spelling?: NumberSpelling): Constraint {
  return computedColumn("copy", subject, (block) => {
    const { rowOf, column } = joinAncestor(block, source);
    const { schema } = tableIn(block, subject.table).columns[subject.target];
    const [isTheirNull, isNull, read] = [nullTest(column.schema), nullTest(schema), quantityReader(column.schema)];
    const write = spelling && numberWriter(schema, spelling);
    const cells = column.cells.map((cell) => {
      if (isTheirNull(cell)) return isNull(cell) ? cell : (schema.nulls[0] ?? null);
      return write && !Number.isNaN(read(cell)) ? write(read(cell)) : cell;
    });
    return (row) => (rowOf[row] < 0 ? undefined : cells[column.codes[rowOf[row]]]);
  });
}
