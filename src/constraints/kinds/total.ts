/** A parent's number of children, or their sum of a column or of a product of two. It is computed. */

import { countCodes, rowsWhere } from "../../base/arrays.js";
import type { Cell } from "../../table/column.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Constraint, FactSubject } from "../constraint.js";
import { computedColumn, LEAST_FACT_EVIDENCE, tableIn } from "../constraint.js";
import type { NumberSpelling } from "../quantities.js";
import { fitNumberSpelling, numberWriter, quantitiesOf } from "../quantities.js";
import type { ForeignKey } from "./foreign-key.js";

/** A total is tried on this many parents before all are looked at. */
const PROBES = 4;

/** Each parent's sum over its children of the product of some columns. As in SQL, a null adds nothing. */
function sumByParent(parentOf: Int32Array, parents: number, factors: readonly Float64Array[]): Float64Array {
  const sums = new Float64Array(parents);
  for (let row = 0; row < parentOf.length; row++) {
    if (parentOf[row] < 0) continue;
    let product = 1;
    for (const factor of factors) product *= factor[row];
    sums[parentOf[row]] += product || 0;
  }
  return sums;
}

/**
 * For each of a parent's `targets` that is a total in all real rows, the child's `numbers` whose product it sums.
 * A count has none.
 */
export function findTotals(
  targets: readonly TypedColumn[],
  numbers: readonly TypedColumn[],
  parentOf: Int32Array,
): Map<TypedColumn, TypedColumn[]> {
  const found = new Map<TypedColumn, TypedColumn[]>();
  const counts = countCodes(parentOf, targets[0]?.codes.length ?? 0);
  const families = [...counts.keys()].filter((row) => counts[row] > 1).sort((a, b) => counts[a] - counts[b]);
  if (families.length === 0) return found;
  const probes = families.slice(0, PROBES);
  const probed = rowsWhere(parentOf.length, (row) => probes.includes(parentOf[row]));
  const probeOf = Int32Array.from(probed, (row) => probes.indexOf(parentOf[row]));
  const samples = new Map(
    numbers.map((column) => [column, Float64Array.from(probed, (row) => quantitiesOf(column)[row])]),
  );
  // A product comes before its factors: where the quantity has always been 1, both fit.
  const terms = [[], ...numbers.flatMap((a, i) => numbers.slice(i + 1).map((b) => [a, b])), ...numbers.map((a) => [a])];
  const trials = terms.map((factors) =>
    sumByParent(
      probeOf,
      probes.length,
      factors.map((column) => samples.get(column) as Float64Array),
    ),
  );
  for (const target of targets) {
    const totals = quantitiesOf(target);
    const frequencies = new Map<number, number>();
    for (const total of totals) frequencies.set(total, (frequencies.get(total) ?? 0) + 1);
    const byChance = totals.reduce((all, total) => all + 1 - (frequencies.get(total) ?? 0) / totals.length, 0);
    if (byChance < LEAST_FACT_EVIDENCE) continue;
    const slack = 0.51 * 10 ** -fitNumberSpelling(target).decimals;
    const fits = (sum: number, row: number): boolean =>
      Math.abs(sum - totals[row]) <= slack + 1e-12 * Math.abs(sum) || (sum === 0 && Number.isNaN(totals[row]));
    const factors = terms.find(
      (term, i) =>
        trials[i].every((sum, probe) => fits(sum, probes[probe])) &&
        sumByParent(parentOf, counts.length, term.map(quantitiesOf)).every(fits),
    );
    if (factors) found.set(target, factors);
  }
  return found;
}

/** `key` is the children's. `none` is the total of no children, where that is a null. */
export function totalConstraint(
  subject: FactSubject,
  key: ForeignKey,
  { factors, spelling, none }: { factors: readonly number[]; spelling: NumberSpelling; none?: Cell },
): Constraint {
  return computedColumn("total", subject, (block) => {
    const [{ columns, rowCount }, children] = [tableIn(block, subject.table), tableIn(block, key.table)];
    const parentOf = key.parentsIn(block);
    const sums = sumByParent(
      parentOf,
      rowCount,
      factors.map((factor) => quantitiesOf(children.columns[factor])),
    );
    const counts = countCodes(parentOf, rowCount);
    const write = numberWriter(columns[subject.target].schema, spelling);
    return (row) => (counts[row] === 0 && none !== undefined ? none : write(sums[row]));
  });
}
