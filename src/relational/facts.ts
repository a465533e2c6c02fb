/** Searches the real rows of a database for facts across tables: copied columns, dates in order, and totals. */
import { pushTo } from "../base/arrays.js";
import type { Fact } from "../constraints/constraint.js";
import { findCopy } from "../constraints/kinds/copy.js";
import { alwaysFollows, fitDateGap } from "../constraints/kinds/follows.js";
import { followKeys, type Joined } from "../constraints/kinds/foreign-key.js";
import { findTotals } from "../constraints/kinds/total.js";
import { fitNumberSpelling, type NumberSpelling } from "../constraints/quantities.js";
import { tally } from "../table/column.js";
import { isNumeric } from "../table/quantity.js";
import { nullTest } from "../table/spelling.js";
import type { TypedColumn } from "../table/typed.js";
import { isLate } from "./order.js";
import type { Link, Relation } from "./relation.js";
import type { RelationSpec, SourceSpec } from "./synthesis/spec.js";

/** A column of the parent or grandparent that one or two foreign keys lead to. */
interface RealAncestor {
  readonly path: readonly Link[];
  readonly column: number;
  readonly joined: Joined;
}

export type FoundFact = { readonly relation: Relation; readonly column: number } & (
  | { readonly kind: "copy"; readonly source: RealAncestor; readonly spelling?: NumberSpelling }
  | { readonly kind: "follows"; readonly source: RealAncestor }
  /** The sum over the children of the product of `factors`. Without any, that is their number. */
  | { readonly kind: "total"; readonly link: Link; readonly factors: readonly number[] }
);

/** Every column of a table's parents and then of its grandparents, as far as those are generated before it. */
function ancestorsOf(relation: Relation, order: readonly Relation[]): RealAncestor[] {
  const early = ({ toParents }: Relation): Link[] => toParents.filter((link) => !isLate(link, order));
  const parents = early(relation).map((link) => [link]);
  const grandparents = parents.flatMap(([link]) => early(link.parent).map((above) => [link, above]));
  return [...parents, ...grandparents].flatMap((path) => {
    const rowOf = followKeys(path.map(({ parentOf }) => parentOf));
    const { columns } = path[path.length - 1].parent.real;
    return columns.map((column, position) => ({ path, column: position, joined: { column, rowOf } }));
  });
}

function totalsBy(link: Link): FoundFact[] {
  const { parent, child } = link;
  const numbersOf = (relation: Relation): TypedColumn[] =>
    relation.real.columns.filter(({ schema }, position) => !relation.isKey(position) && isNumeric(schema.type));
  return [...findTotals(numbersOf(parent), numbersOf(child), link.parentOf)].map(([total, factors]) => ({
    kind: "total",
    relation: parent,
    column: parent.real.columns.indexOf(total),
    link,
    factors: factors.map((factor) => child.real.columns.indexOf(factor)),
  }));
}

/** The facts of tables that stand in their `generationOrder`. A column is a copy or a total, or follows some dates. */
export function searchFacts(order: readonly Relation[]): FoundFact[] {
  return order.flatMap((relation) => {
    const ancestors = ancestorsOf(relation, order);
    const totals = relation.fromChildren.flatMap(totalsBy);
    return relation.real.columns.flatMap((own, column): FoundFact[] => {
      if (relation.isKey(column) || own.schema.type === "ignore") return [];
      const total = totals.find((fact) => fact.column === column);
      if (total) return [total];
      for (const source of ancestors) {
        const copy = findCopy(own, source.joined);
        if (copy) return [{ kind: "copy", relation, column, source, ...copy }];
      }
      const sources = ancestors.filter((source) => alwaysFollows(own, source.joined));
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

/** One table's facts as its model stores them. `hide` adds a hidden column of gaps, and returns its position. */
export function specifyFacts(
  columns: readonly TypedColumn[],
  facts: readonly FoundFact[],
  locate: { table(relation: Relation): number; link(link: Link): number },
  hide: (gaps: Float64Array) => number,
): Pick<RelationSpec, "copies" | "gaps" | "totals"> {
  const specified: Pick<RelationSpec, "copies" | "gaps" | "totals"> = { copies: [], gaps: [], totals: [] };
  const sourceSpec = ({ path, column }: RealAncestor): SourceSpec => ({ path: path.map(locate.link), column });
  const earlier = new Map<number, RealAncestor[]>();
  for (const fact of facts) {
    const { column } = fact;
    if (fact.kind === "follows") pushTo(earlier, column, fact.source);
    else if (fact.kind === "copy")
      specified.copies.push({ column, source: sourceSpec(fact.source), spelling: fact.spelling });
    else {
      const own = columns[column];
      const [child, link] = [locate.table(fact.link.child), locate.link(fact.link)];
      const none = [...tally(own).keys()].find(nullTest(own.schema));
      const spelling = fitNumberSpelling(own);
      specified.totals.push({ column, child, link, factors: [...fact.factors], spelling, none });
    }
  }
  for (const [column, sources] of earlier) {
    const others = [...earlier.keys()].filter((other) => other !== column).map((other) => columns[other]);
    const joined = sources.map((source) => source.joined);
    const { gaps, unit, tight } = fitDateGap(columns[column], joined, others);
    specified.gaps.push({ column, sources: sources.map(sourceSpec), gap: hide(gaps), unit, tight });
  }
  return specified;
}
