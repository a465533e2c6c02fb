/** Finds what holds across tables in all real rows: copied columns, dates in order, and totals. */
import { countCodes, indices } from "../../base/arrays.js";
import { cellAt } from "../../table/column.js";
import { isNumeric } from "../../table/quantity.js";
import { nullTest } from "../../table/spelling.js";
import type { TypedColumn } from "../../table/typed.js";
import { isLate } from "../order.js";
import { fitNumberSpelling, quantitiesOf, resolutionOf } from "../quantities.js";
import type { Link, Relation } from "../relation.js";

/** Something that holds across tables in all real rows, and is kept in generated ones. */
export interface Fact {
  kind: "copy" | "follows" | "total";
  table: string;
  column: string;
  /** The fact in a line, as in `invoice.total = sum(line.price * line.quantity)`. */
  text: string;
}

/** A column of the row that some keys lead to. */
export interface Source {
  readonly path: readonly Link[];
  readonly column: number;
}

export type FoundFact = { readonly relation: Relation; readonly column: number } & (
  | { readonly kind: "copy"; readonly source: Source; readonly respelt: boolean }
  | { readonly kind: "follows"; readonly source: Source }
  /** The sum over the children of the product of `factors`. Without any, that is their number. */
  | { readonly kind: "total"; readonly link: Link; readonly factors: readonly number[] }
);

/** So many rows would break a fact by chance, for it to count. */
const TELLING_ROWS = 6;
/** A total is tried on this many parents first. */
const PROBES = 4;

/** Each row's row at the end of some keys, or a negative number. */
export function walk(path: readonly Int32Array[]): Int32Array {
  return path.reduce((rows, parentOf) => rows.map((row) => parentOf[row] ?? -1));
}

export const isDated = ({ schema }: TypedColumn): boolean => schema.type === "date" || schema.type === "datetime";

/** A key that leads to a parent or a grandparent, with the rows that it joins. */
interface Join {
  readonly path: readonly Link[];
  readonly above: Relation;
  readonly rows: Uint32Array;
  readonly rowOf: Int32Array;
}

function joinsOf(relation: Relation, order: readonly Relation[]): Join[] {
  const early = ({ toParents }: Relation): Link[] => toParents.filter((link) => !isLate(link, order));
  const parents = early(relation).map((link) => [link]);
  const grandparents = parents.flatMap(([link]) => early(link.parent).map((above) => [link, above]));
  return [...parents, ...grandparents].map((path) => {
    const rowOf = walk(path.map(({ parentOf }) => parentOf));
    const rows = indices(rowOf.length).filter((row) => rowOf[row] >= 0);
    return { path, above: path[path.length - 1].parent, rows, rowOf };
  });
}

function findCopy(own: TypedColumn, joins: readonly Join[]): { source: Source; respelt: boolean } | undefined {
  const isNull = nullTest(own.schema);
  const counts = countCodes(own.codes, own.cells.length);
  for (const { path, above, rows, rowOf } of joins) {
    const isTelling = (): boolean =>
      rows.reduce((total, row) => total + 1 - counts[own.codes[row]] / own.codes.length, 0) >= TELLING_ROWS &&
      rows.some((row) => own.codes[row] !== own.codes[rows[0]]);
    for (const [column, theirs] of above.real.columns.entries()) {
      const isTheirNull = nullTest(theirs.schema);
      const isSpeltAlike = rows.every((row) => {
        const [a, b] = [cellAt(own, row), cellAt(theirs, rowOf[row])];
        return isNull(a) ? isTheirNull(b) : a === b;
      });
      if (isSpeltAlike && isTelling()) return { source: { path, column }, respelt: false };
      if (isSpeltAlike || !isNumeric(own.schema.type) || !isNumeric(theirs.schema.type)) continue;
      const [a, b] = [cached(own), cached(theirs)];
      const isEqual = rows.every((row) => Object.is(a[row], b[rowOf[row]]));
      if (isEqual && isTelling()) return { source: { path, column }, respelt: true };
    }
  }
  return undefined;
}

const QUANTITIES = new WeakMap<TypedColumn, Float64Array>();

function cached(column: TypedColumn): Float64Array {
  const values = QUANTITIES.get(column) ?? quantitiesOf(column);
  QUANTITIES.set(column, values);
  return values;
}

/** A day follows a timestamp of that same day. */
function findEarlier(own: TypedColumn, joins: readonly Join[]): Source[] {
  const dates = cached(own);
  const unit = resolutionOf(dates);
  return joins.flatMap(({ path, above, rows, rowOf }) =>
    above.real.columns.flatMap((theirs, column) => {
      if (!isDated(theirs)) return [];
      const starts = cached(theirs).map((start) => Math.floor(start / unit) * unit);
      const known = rows.filter((row) => !Number.isNaN(dates[row] + starts[rowOf[row]]));
      if (known.some((row) => dates[row] < starts[rowOf[row]])) return [];
      const [a, b] = [known, known.map((row) => rowOf[row])].map((at, side) =>
        Float64Array.from(at, (row) => (side === 0 ? dates : starts)[row]).sort(),
      );
      let [byChance, later] = [0, 0];
      for (const date of a) {
        while (later < b.length && b[later] <= date) later++;
        byChance += 1 - later / b.length;
      }
      return byChance >= TELLING_ROWS / 2 ? [{ path, column }] : [];
    }),
  );
}

/** Each parent's sum over its children of the product of some columns. As in SQL, a null adds nothing. */
export function sumByParent(parentOf: Int32Array, parents: number, factors: readonly Float64Array[]): Float64Array {
  const sums = new Float64Array(parents);
  for (let row = 0; row < parentOf.length; row++) {
    if (parentOf[row] < 0) continue;
    let product = 1;
    for (const factor of factors) product *= factor[row];
    sums[parentOf[row]] += product || 0;
  }
  return sums;
}

const numbersOf = (relation: Relation): number[] =>
  [...relation.real.columns.keys()].filter(
    (position) => !relation.isKey(position) && isNumeric(relation.real.columns[position].schema.type),
  );

function findTotals(link: Link): FoundFact[] {
  const { parent, child, parentOf } = link;
  const counts = link.childCounts();
  const families = [...counts.keys()].filter((row) => counts[row] > 1).sort((a, b) => counts[a] - counts[b]);
  const targets = numbersOf(parent);
  if (families.length === 0 || targets.length === 0) return [];
  const probes = families.slice(0, PROBES);
  const probed = indices(parentOf.length).filter((row) => probes.includes(parentOf[row]));
  const probeOf = Int32Array.from(probed, (row) => probes.indexOf(parentOf[row]));
  const numbers = numbersOf(child);
  const samples = new Map(
    numbers.map((at) => [at, Float64Array.from(probed, (row) => cached(child.real.columns[at])[row])]),
  );
  // A product comes before its factors: where the quantity has always been 1, both fit.
  const terms = [[], ...numbers.flatMap((a, i) => numbers.slice(i + 1).map((b) => [a, b])), ...numbers.map((a) => [a])];
  const trials = terms.map((factors) =>
    sumByParent(
      probeOf,
      probes.length,
      factors.map((at) => samples.get(at) as Float64Array),
    ),
  );
  return targets.flatMap((column): FoundFact[] => {
    const totals = cached(parent.real.columns[column]);
    const frequencies = new Map<number, number>();
    for (const total of totals) frequencies.set(total, (frequencies.get(total) ?? 0) + 1);
    const byChance = totals.reduce((all, total) => all + 1 - (frequencies.get(total) ?? 0) / totals.length, 0);
    if (byChance < TELLING_ROWS) return [];
    const slack = 0.51 * 10 ** -fitNumberSpelling(parent.real.columns[column]).decimals;
    const fits = (sum: number, row: number): boolean =>
      Math.abs(sum - totals[row]) <= slack + 1e-12 * Math.abs(sum) || (sum === 0 && Number.isNaN(totals[row]));
    const factors = terms.find(
      (term, i) =>
        trials[i].every((sum, probe) => fits(sum, probes[probe])) &&
        sumByParent(
          parentOf,
          counts.length,
          term.map((at) => cached(child.real.columns[at])),
        ).every(fits),
    );
    return factors ? [{ kind: "total", relation: parent, column, link, factors }] : [];
  });
}

/** The facts of tables that stand in their `generationOrder`. A column is a copy or a total, or follows some dates. */
export function searchFacts(order: readonly Relation[]): FoundFact[] {
  return order.flatMap((relation) => {
    const joins = joinsOf(relation, order);
    const totals = relation.fromChildren.flatMap(findTotals);
    return relation.real.columns.flatMap((own, column): FoundFact[] => {
      if (relation.isKey(column) || own.schema.type === "ignore") return [];
      const total = totals.find((fact) => fact.column === column);
      if (total) return [total];
      const copy = findCopy(own, joins);
      if (copy) return [{ kind: "copy", relation, column, ...copy }];
      const sources = isDated(own) ? findEarlier(own, joins) : [];
      return sources.map((source) => ({ kind: "follows", relation, column, source }));
    });
  });
}

export function describeFact(fact: FoundFact): Fact {
  const nameOf = ({ name, real }: Relation, column: number): string => `${name}.${real.columns[column].name}`;
  const via = (link: Link): string =>
    link.child.toParents.filter(({ parent }) => parent === link.parent).length > 1 ? ` by ${link.name}` : "";
  let other: string;
  if (fact.kind === "total") {
    const { child } = fact.link;
    const product = fact.factors.map((column) => nameOf(child, column)).join(" * ");
    other = (product ? `sum(${product})` : `count(${child.name})`) + via(fact.link);
  } else {
    const { path, column } = fact.source;
    other = nameOf(path[path.length - 1].parent, column) + path.map(via).join("");
  }
  const { kind, relation, column } = fact;
  const text = `${nameOf(relation, column)} ${kind === "follows" ? ">=" : "="} ${other}`;
  return { kind, table: relation.name, column: relation.real.columns[column].name, text };
}
