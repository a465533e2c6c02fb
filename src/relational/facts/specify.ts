/** Turns found facts into what a model stores. */

import { pushTo } from "../../base/arrays.js";
import { fitPlaces } from "../../constraints/kinds/follows.js";
import { type Bound, type BoundSide, boundBy } from "../../constraints/window.js";
import type { Link, Relation } from "../relation.js";
import type { FactSpecs, SourceSpec } from "../synthesis/spec.js";
import type { FoundFact, RealAncestor } from "./found.js";

/**
 * One table's facts as its model stores them. `hide` adds a hidden column of places, and returns its position. Places
 * are learned between the `declared` bounds of a column too.
 */
export function specifyFacts(
  relation: Relation,
  facts: readonly FoundFact[],
  locate: { table(relation: Relation): number; link(link: Link): number },
  hide: (places: Float64Array) => number,
  declared: ReadonlyMap<number, readonly Bound[]> = new Map(),
): Required<FactSpecs> {
  const { columns } = relation.real;
  const specified: Required<FactSpecs> = { copies: [], gaps: [], totals: [], serials: [], across: [] };
  const sourceSpec = ({ path, column }: RealAncestor): SourceSpec => ({ path: path.map(locate.link), column });
  const bounded = new Map<number, (FoundFact & { kind: "bound" })[]>();
  for (const fact of facts) {
    const { column } = fact;
    if (fact.kind === "bound") pushTo(bounded, column, fact);
    else if (fact.kind === "copy")
      specified.copies.push({ column, source: sourceSpec(fact.source), spelling: fact.spelling });
    else if (fact.kind === "serial") specified.serials.push({ column, link: locate.link(fact.link), ...fact.spec });
    else if (fact.kind === "total")
      specified.totals.push({
        column,
        child: locate.table(fact.link.child),
        link: locate.link(fact.link),
        ...fact.spec,
      });
    else specified.across.push({ sql: fact.text, found: true });
  }
  for (const column of declared.keys()) if (!bounded.has(column)) bounded.set(column, []);
  for (const [column, bounds] of bounded) {
    const others = [...bounded.keys()].filter((other) => other !== column).map((other) => columns[other]);
    const found = bounds.map(({ source, side }) =>
      boundBy(source.joined, side, columns[column].schema.type === "date"),
    );
    const { places, ...learned } = fitPlaces(columns[column], [...found, ...(declared.get(column) ?? [])], others);
    if (bounds.length === 0 && !places.some((place) => place >= 0)) continue;
    const on = (side: BoundSide): SourceSpec[] =>
      bounds.flatMap((bound) => (bound.side === side ? sourceSpec(bound.source) : []));
    const isCopy = specified.copies.some((copy) => copy.column === column);
    specified.gaps.push({
      column,
      sources: on("lower"),
      uppers: on("upper"),
      gap: isCopy ? column : hide(places),
      ...learned,
    });
  }
  return specified;
}
