/** Turns one table's facts into the plain data that its model stores. */

import { pushTo } from "../../base/arrays.js";
import { fitDateGap } from "../../constraints/kinds/follows.js";
import { fitNumberSpelling } from "../../constraints/quantities.js";
import { tally } from "../../table/column.js";
import { nullTest } from "../../table/spelling.js";
import type { TypedColumn } from "../../table/typed.js";
import type { Link, Relation } from "../relation.js";
import type { RelationSpec, SourceSpec } from "../synthesis/spec.js";
import type { FoundFact, RealAncestor } from "./find.js";

/** `hide` adds a hidden column of gaps, which are NaN where there is none, and returns its position. */
export function specifyFacts(
  facts: readonly FoundFact[],
  locate: { table(relation: Relation): number; link(link: Link): number },
  hide: (gaps: Float64Array) => number,
): Pick<RelationSpec, "copies" | "gaps" | "totals"> {
  const specified: Pick<RelationSpec, "copies" | "gaps" | "totals"> = { copies: [], gaps: [], totals: [] };
  const sourceSpec = ({ path, column }: RealAncestor): SourceSpec => ({
    path: path.map(locate.link),
    column,
  });
  const columnAt = (position: number): TypedColumn => facts[0].relation.real.columns[position];
  const earlier = new Map<number, RealAncestor[]>();
  for (const fact of facts) {
    const { column } = fact;
    if (fact.kind === "follows") pushTo(earlier, column, fact.source);
    else if (fact.kind === "copy")
      specified.copies.push({ column, source: sourceSpec(fact.source), spelling: fact.spelling });
    else {
      const own = columnAt(column);
      const [child, link] = [locate.table(fact.link.child), locate.link(fact.link)];
      const none = [...tally(own).keys()].find(nullTest(own.schema));
      specified.totals.push({
        column,
        child,
        link,
        factors: [...fact.factors],
        spelling: fitNumberSpelling(own),
        none,
      });
    }
  }
  for (const [column, sources] of earlier) {
    const others = [...earlier.keys()].filter((other) => other !== column).map(columnAt);
    const { gaps, unit, tight } = fitDateGap(
      columnAt(column),
      sources.map(({ joined }) => joined),
      others,
    );
    specified.gaps.push({ column, sources: sources.map(sourceSpec), gap: hide(gaps), unit, tight });
  }
  return specified;
}
