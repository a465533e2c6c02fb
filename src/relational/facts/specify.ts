/** Turns one table's facts into the plain data by which they are kept. */
import { tally } from "../../table/column.js";
import { nullTest } from "../../table/spelling.js";
import { fitNumberSpelling, quantitiesOf, resolutionOf } from "../quantities.js";
import type { Link, Relation } from "../relation.js";
import type { RelationSpec, SourceSpec } from "../synthesis/spec.js";
import { type FoundFact, type Source, walk } from "./find.js";
import { FAR_FUTURE, latestOf } from "./keep.js";

/** A gap sets its date if its spread is below this share of the date's own. */
const TIGHT = 0.5;

function spreadOf(values: Float64Array): number {
  const known = values.filter((value) => value < FAR_FUTURE).sort();
  return known[Math.floor(0.9 * known.length)] - known[Math.floor(0.1 * known.length)];
}

/** `hide` adds a hidden column of gaps, which are NaN where there is none, and returns its position. */
export function specifyFacts(
  facts: readonly FoundFact[],
  locate: { table(relation: Relation): number; link(link: Link): number },
  hide: (gaps: Float64Array) => number,
): Pick<RelationSpec, "copies" | "gaps" | "totals"> {
  const specified: Pick<RelationSpec, "copies" | "gaps" | "totals"> = { copies: [], gaps: [], totals: [] };
  const sourceSpec = ({ path, column }: Source): SourceSpec => ({ path: path.map(locate.link), column });
  const earlier = new Map<number, Source[]>();
  for (const fact of facts) {
    const { column } = fact;
    const own = fact.relation.real.columns[column];
    if (fact.kind === "follows") earlier.set(column, [...(earlier.get(column) ?? []), fact.source]);
    else if (fact.kind === "copy") {
      const spelling = fact.respelt ? fitNumberSpelling(own) : undefined;
      specified.copies.push({ column, source: sourceSpec(fact.source), spelling });
    } else {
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

  const datesOf = new Map(
    [...earlier.keys()].map((column) => [column, quantitiesOf(facts[0].relation.real.columns[column])]),
  );
  for (const [column, sources] of earlier) {
    const dates = datesOf.get(column) as Float64Array;
    const unit = resolutionOf(dates);
    const starts = latestOf(
      sources.map(({ path, column: at }) => ({
        rowOf: walk(path.map(({ parentOf }) => parentOf)),
        column: path[path.length - 1].parent.real.columns[at],
      })),
      unit,
    );
    const gaps = dates.map((date, row) => (date < FAR_FUTURE ? date - starts[row] : Number.NaN));
    // A date that comes after another such date of its row takes its distance from that one, by a rule of the table.
    const isSecond = [...datesOf].some(
      ([other, theirs]) =>
        other !== column &&
        dates.every((date, row) => Number.isNaN(date) || date >= theirs[row]) &&
        dates.some((date, row) => date > theirs[row]),
    );
    const tight = !isSecond && spreadOf(gaps) < TIGHT * spreadOf(dates);
    const gap = hide(gaps.map((milliseconds) => Math.round(milliseconds / unit)));
    specified.gaps.push({ column, sources: sources.map(sourceSpec), gap, unit, tight });
  }
  return specified;
}
