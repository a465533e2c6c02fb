/**
 * A parent's number of children, their sum of a column or of a product of two, or their least or greatest value of a
 * column. It is computed.
 */

import { z } from "zod";
import { countBy, countCodes, rowsWhere } from "../../base/arrays.js";
import { positionShape } from "../../base/validate.js";
import { type Cell, cellAt } from "../../table/column.js";
import { cellShape } from "../../table/column-schema.js";
import { isNumeric } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import { presentCells, type TypedColumn } from "../../table/typed.js";
import type { Constraint, FactEvidence, FactSubject } from "../constraint.js";
import { computedColumn, tableIn, weighChances } from "../constraint.js";
import { NEAR_SHARE } from "../evidence.js";
import { DAY, dateWriter, fitNumberSpelling, numberSpellingShape, numberWriter, quantitiesOf } from "../quantities.js";
import { extremeRows } from "../related.js";
import { areAlikeQuantities, rankCorrelation } from "./follows.js";
import type { ForeignKey } from "./foreign-key.js";

export const totalShape = z.strictObject({
  /** Default: the sum of the product of the `factors`, which without any is the number of children. */
  extreme: z.enum(["min", "max"]).optional(),
  factors: z.array(positionShape).max(2),
  spelling: numberSpellingShape,
  /** The cells that a childless parent may hold. With none, it holds an estimate. Default: `none`, or else 0. */
  childless: z.array(cellShape).max(2).optional(),
  none: cellShape.optional(),
});
export type TotalSpec = z.infer<typeof totalShape>;

export interface FoundTotal extends Pick<TotalSpec, "extreme" | "childless"> {
  readonly target: TypedColumn;
  readonly factors: readonly TypedColumn[];
  readonly evidence: FactEvidence;
}

/** A sum is tried on this many parents before all are looked at. All but one of them must fit. */
const PROBES = 6;
/** A product's second factor is among so many numbers after its first. */
const NEIGHBOURS = 40;
/** Two columns of a row that go together this closely are taken to follow from each other. */
const TIED = 0.99;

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

/** Undefined if more parents do not fit than a near fact allows. Only the `telling` ones count against chance. */
function evidenceOf(
  totals: Float64Array,
  parents: Uint32Array,
  fits: (row: number) => boolean,
  telling: Uint32Array = parents,
): FactEvidence | undefined {
  let brokenBy = 0;
  for (const row of parents) if (!fits(row) && ++brokenBy > NEAR_SHARE * parents.length) return undefined;
  const frequencies = countBy(parents, (row) => [totals[row], 1]);
  const chances = Float64Array.from(telling, (row) => (frequencies.get(totals[row]) ?? 0) / parents.length);
  return { ...weighChances(chances, brokenBy), rows: parents.length };
}

/** Nulls, zeros and one repeated value stand for "no children". Anything else is an estimate. */
function childlessCells(target: TypedColumn, counts: Uint32Array, isSum: boolean): Cell[] | undefined {
  const totals = quantitiesOf(target);
  const childless = rowsWhere(counts.length, (row) => counts[row] === 0);
  if (childless.length === 0) return isSum ? undefined : [];
  const frequencies = [...countBy(childless, (row) => [totals[row], 1])].sort((a, b) => b[1] - a[1]);
  const isShared = (rows: number): boolean =>
    rows > 2 && !target.privacy?.substitutes?.has(cellAt(target, childless[0]));
  const isMark = ([value, rows]: [number, number]): boolean => !value || (frequencies.length === 1 && isShared(rows));
  const cellOf = ([value]: [number, number]): Cell =>
    cellAt(target, childless.find((row) => Object.is(totals[row] + 0, value)) as number);
  return frequencies.every(isMark) ? frequencies.map(cellOf) : [];
}

/** How many totals `findTotals` tries for each target. */
export const totalCandidates = (columns: number): number => 1 + (columns * (columns + 5)) / 2;

/** Each of a parent's `targets` that is a total of its children's `columns` in nearly all parents that have any. */
export function* findTotals(
  targets: readonly TypedColumn[],
  columns: readonly TypedColumn[],
  parentOf: Int32Array,
): Generator<FoundTotal | undefined> {
  const counts = countCodes(parentOf, targets[0]?.codes.length ?? 0);
  const parents = rowsWhere(counts.length, (row) => counts[row] > 0);
  const probes = [...parents.filter((row) => counts[row] > 1).sort((a, b) => counts[a] - counts[b])].slice(0, PROBES);
  if (probes.length === 0) return;
  const probed = rowsWhere(parentOf.length, (row) => probes.includes(parentOf[row]));
  const probeOf = Int32Array.from(probed, (row) => probes.indexOf(parentOf[row]));
  const numbers = columns.filter(({ schema }) => isNumeric(schema.type));
  const samples = new Map(
    numbers.map((column) => [column, Float64Array.from(probed, (row) => quantitiesOf(column)[row])]),
  );
  // A product comes before its factors: where the quantity has always been 1, both fit.
  const terms = [
    [],
    ...numbers.flatMap((a, i) => numbers.slice(i + 1, i + 1 + NEIGHBOURS).map((b) => [a, b])),
    ...numbers.map((a) => [a]),
  ];
  const sampled = (column: TypedColumn): Float64Array => samples.get(column) as Float64Array;
  const trials = terms.map((factors) => sumByParent(probeOf, probes.length, factors.map(sampled)));
  const extremes = columns.map((column) => {
    const values = quantitiesOf(column);
    const [min, max] = (["min", "max"] as const).map((name) =>
      Float64Array.from(extremeRows(name, values, parentOf, counts.length), (row) => values[row] ?? Number.NaN),
    );
    // Where all children agree, their value may as well be a copy of the parent's.
    return { column, min, max, telling: parents.filter((row) => min[row] < max[row]) };
  });

  for (const target of targets) {
    const totals = quantitiesOf(target);
    const isNumber = isNumeric(target.schema.type);
    const slack = isNumber ? 0.51 * 10 ** -fitNumberSpelling(target).decimals : 0;
    const fits = (sum: number, row: number): boolean =>
      Math.abs(sum - totals[row]) <= slack + 1e-12 * Math.abs(sum) || (sum === 0 && Number.isNaN(totals[row]));
    const found: FoundTotal[] = [];
    for (const [i, factors] of isNumber ? terms.entries() : []) {
      if (trials[i].reduce((misses, sum, probe) => misses + Number(!fits(sum, probes[probe])), 0) > 1) continue;
      const sums = sumByParent(parentOf, counts.length, factors.map(quantitiesOf));
      const evidence = evidenceOf(totals, parents, (row) => fits(sums[row], row));
      if (evidence) found.push({ target, factors, evidence });
      if (evidence && !evidence.brokenBy) break;
    }
    const floor = (value: number): number => (target.schema.type === "date" ? Math.floor(value / DAY) * DAY : value);
    for (const { column, telling, ...values } of extremes.filter(({ column }) => areAlikeQuantities(target, column))) {
      for (const extreme of ["min", "max"] as const) {
        const isEqual = (row: number): boolean => Object.is(floor(values[extreme][row]), totals[row]);
        const evidence = evidenceOf(totals, parents, isEqual, telling);
        if (evidence?.byChance) found.push({ target, factors: [column], extreme, evidence });
      }
    }
    // In a table that is its own parent, computing such a total would change the very cells that it is computed from.
    const isCircular = (factor: TypedColumn): boolean =>
      factor !== target && columns.includes(target) && rankCorrelation(quantitiesOf(factor), totals) > TIED;
    const [best] = found
      .filter(({ factors }) => !factors.some(isCircular))
      .sort((a, b) => (a.evidence.brokenBy ?? 0) - (b.evidence.brokenBy ?? 0));
    yield best && { ...best, childless: childlessCells(target, counts, !best.extreme) };
  }
}

/** Writes the cells of one column as another column spells the same quantity. */
export function respeller(from: TypedColumn, to: TypedColumn): (row: number) => Cell | undefined {
  const values = quantitiesOf(from);
  const [like] = presentCells(to);
  const isAlike = from.schema.type === to.schema.type && from.schema.format === to.schema.format;
  const spelling = isNumeric(to.schema.type) && { ...fitNumberSpelling(to), decimals: 10 };
  const write = spelling ? numberWriter(to.schema, spelling) : dateWriter(to.schema);
  return (row) => {
    if (Number.isNaN(values[row] ?? Number.NaN)) return undefined;
    if (spelling) return write(values[row], null);
    return isAlike ? cellAt(from, row) : like === undefined ? undefined : write(values[row], like);
  };
}

/** `key` is the children's. */
export function totalConstraint(subject: FactSubject, key: ForeignKey, spec: TotalSpec): Constraint {
  const { extreme, factors, spelling, none } = spec;
  const constraint = computedColumn("total", subject, (block) => {
    const [{ columns, rowCount }, children] = [tableIn(block, subject.table), tableIn(block, key.table)];
    const [own, parentOf] = [columns[subject.target], key.parentsIn(block)];
    const values = factors.map((factor) => quantitiesOf(children.columns[factor]));
    const [counts, isNull] = [countCodes(parentOf, rowCount), nullTest(own.schema)];
    const write = numberWriter(own.schema, spelling);
    const childless = spec.childless ?? [none === undefined ? write(0) : none];
    const isAllowed = (cell: Cell): boolean =>
      childless.some((each) => each === cell || (isNull(each) && isNull(cell)));
    let totalOf: (row: number) => Cell | undefined;
    if (extreme) {
      const best = extremeRows(extreme, values[0], parentOf, rowCount);
      const spell = respeller(children.columns[factors[0]], own);
      totalOf = (row) => (best[row] < 0 ? (own.schema.nulls[0] ?? null) : spell(best[row]));
    } else {
      const sums = sumByParent(parentOf, rowCount, values);
      totalOf = (row) =>
        sums[row] === 0 && isNull(cellAt(own, row)) && isAllowed(null) ? undefined : write(sums[row]);
    }
    return (row) => (counts[row] > 0 ? totalOf(row) : isAllowed(cellAt(own, row)) ? undefined : childless[0]);
  });
  return { ...constraint, isLate: true };
}
