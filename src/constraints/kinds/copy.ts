/** A column that equals one of the row's ancestors. It is computed. */

import { countCodes } from "../../base/arrays.js";
import { cellAt } from "../../table/column.js";
import { isNumeric, quantityReader } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Constraint, FactEvidence, FactSubject } from "../constraint.js";
import { computedColumn, tableIn, weighChances } from "../constraint.js";
import { NEAR_SHARE } from "../evidence.js";
import type { NumberSpelling } from "../quantities.js";
import { fitNumberSpelling, numberWriter, quantitiesOf } from "../quantities.js";
import type { AncestorColumn, Joined } from "./foreign-key.js";
import { joinAncestor } from "./foreign-key.js";

/** How many rows that have an ancestor differ from it, or undefined if more do than a near fact allows. */
function countDiffering(rowOf: Int32Array, isEqual: (row: number, above: number) => boolean): number | undefined {
  let differing = 0;
  for (let row = 0; row < rowOf.length; row++)
    if (rowOf[row] >= 0 && !isEqual(row, rowOf[row]) && ++differing > NEAR_SHARE * rowOf.length) return undefined;
  return differing;
}

/** `spelling` is present if the two columns hold equal numbers, but write them differently. */
export function findCopy(
  own: TypedColumn,
  { column: theirs, rowOf }: Joined,
): { spelling?: NumberSpelling; evidence: FactEvidence } | undefined {
  const [isNull, isTheirNull] = [nullTest(own.schema), nullTest(theirs.schema)];
  const bySpelling = countDiffering(rowOf, (row, above) =>
    isNull(cellAt(own, row)) ? isTheirNull(cellAt(theirs, above)) : cellAt(own, row) === cellAt(theirs, above),
  );
  let brokenBy = bySpelling;
  if (brokenBy !== 0 && isNumeric(own.schema.type) && isNumeric(theirs.schema.type)) {
    const [a, b] = [quantitiesOf(own), quantitiesOf(theirs)];
    brokenBy = countDiffering(rowOf, (row, above) => Object.is(a[row], b[above]));
  }
  if (brokenBy === undefined) return undefined;
  const codes = own.codes.filter((_, row) => rowOf[row] >= 0);
  const counts = countCodes(codes, own.cells.length);
  const chances = Float64Array.from(codes, (code) => counts[code] / codes.length);
  return {
    spelling: brokenBy === bySpelling ? undefined : fitNumberSpelling(own),
    evidence: weighChances(chances, brokenBy),
  };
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
