/** What a database lacks, as far as that can be told before anything is generated. */

import { mean, sum } from "../base/arrays.js";
import { invalidData, type RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import { describeColumns, ORPHAN } from "../constraints/keys.js";
import { standardScores } from "../ml/statistics.js";
import { mapCells } from "../table/column.js";
import { quantityReader } from "../table/quantity.js";
import { missingChildCounts, statedCounts } from "./counts.js";
import type { Link, Relation } from "./relation.js";

/** What is missing on either side of one foreign key. */
export interface Finding {
  /** The key as `expect` names it: "order.customer_id". */
  key: string;
  table: string;
  references: string;
  /** Different values of the key that name no parent. */
  missingParents: number;
  /** Parents that no row refers to. */
  childlessParents: number;
  /** As declared: a number, or a column of the parent. */
  expectedCount?: number | string;
  /** Rows that the parents with a stated count lack. */
  missingChildren: number;
  /** Parents whose count is null, and will be estimated. */
  unknownCounts: number;
  /** Where no count is declared, the columns of the parent that may hold one, the likeliest first. */
  likelyCounts: string[];
  /** Where no count is declared, a value for `expect` that would fill the gaps. */
  suggestion?: string;
}

/** A count is a whole number that is hardly ever below the children found, and equals or follows them. */
function likelyCounts(link: Link): string[] {
  const allFound = Float64Array.from(link.childCounts());
  const scored = link.parent.table.columns.flatMap((column, position) => {
    if (column.schema.type !== "integer" || link.parent.isKey(position)) return [];
    const cells = mapCells(column, quantityReader(column.schema));
    const [stated, found] = [cells, allFound].map((values) => values.filter((_, row) => !Number.isNaN(cells[row])));
    const share = (test: (count: number, row: number) => boolean): number => stated.filter(test).length / stated.length;
    const fits = share((count, row) => count < found[row]) <= 0.02 && sum(stated) <= 50 * sum(found);
    if (!fits || stated.some((count) => count > 1 && link.isOneToOne)) return [];
    const equal = share((count, row) => count > 0 && count === found[row]);
    const [x, y] = [stated, found].map((values) => standardScores(values));
    const correlation = mean(x.map((score, row) => score * y[row]));
    return [{ name: column.name, score: equal + correlation }];
  });
  return scored
    .filter(({ score }) => score >= 0.4)
    .sort((a, b) => b.score - a.score)
    .map(({ name }) => name);
}

function examine(link: Link, run: Run): Finding {
  const { parent, child, expected, parentOf } = link;
  const found = link.childCounts();
  const stated = statedCounts(link);
  const finding = {
    key: link.name,
    table: child.name,
    references: parent.name,
    missingParents: new Set(link.keys().filter((key, row) => key !== undefined && parentOf[row] === ORPHAN)).size,
    childlessParents: found.filter((count) => count === 0).length,
    missingChildren: sum(missingChildCounts(link, stated)),
  };
  if (finding.missingParents > 0 && parent.real.rowCount > 0 && sum(found) === 0) {
    const message =
      `no value of ${describeColumns(child.name, link.keyColumns)} names a row of table ${quote(parent.name)}, so ` +
      "all are taken for missing parents; check that both keys are spelt alike";
    run.warn({ code: "no_key_matches", table: child.name, column: link.keyColumns[0].name, message });
  }
  if (!expected) {
    const columns = likelyCounts(link);
    const count = columns[0] ?? (finding.childlessParents > 0 ? 1 : undefined);
    const suggestion = count === undefined ? undefined : `${link.name}=${count}`;
    return { ...finding, unknownCounts: 0, likelyCounts: columns, suggestion };
  }

  const isOverfull = (count: number, row: number): boolean => count > stated[row];
  const overfull = found.filter(isOverfull).length;
  if (overfull > 0) {
    const message =
      `table ${quote(parent.name)} has ${counted(overfull, "row")} with more children in table ${quote(child.name)} than ` +
      `expected, the first being row ${found.findIndex(isOverfull) + 1}; those children are kept`;
    run.warn({ code: "more_children_than_expected", table: parent.name, message });
  }
  const unknownCounts = stated.filter(Number.isNaN).length;
  if ("count" in expected) return { ...finding, expectedCount: expected.count, unknownCounts, likelyCounts: [] };
  const column = parent.table.columns[expected.column];
  if (unknownCounts > 0 && unknownCounts === stated.length) {
    throw invalidData(
      `${describeColumns(parent.name, [column])} is empty in every row, so no count can be estimated; fill in some, or expect a number`,
    );
  }
  return { ...finding, expectedCount: column.name, unknownCounts, likelyCounts: [] };
}

export function nothingToLearn(relation: Relation, link: Link): RelddpmError {
  return invalidData(
    `table ${quote(relation.name)} has no rows to learn from, yet ${describeColumns(link.child.name, link.keyColumns)} ` +
      "shows that it lacks some; add real rows to it, or leave it out with --only",
  );
}

/** Takes the open places on each counted key of one table. A key that may be null can have fewer than the others. */
export function warnOfUnequalPlaces(sides: readonly { link: Link; total: number }[], run: Run): void {
  const most = Math.max(...sides.map(({ total }) => total));
  if (sides.every(({ link, total }) => total === most || link.isOptional)) return;
  const table = sides[0].link.child.name;
  const totals = sides.map(({ link, total }) => `${total.toLocaleString("en-US")} by ${quote(link.name)}`);
  const message = `the missing rows of table ${quote(table)} do not add up: ${totals.join(", but ")}; it is filled as far as all allow`;
  run.warn({ code: "inconsistent_counts", table, message });
}

/** One finding per foreign key. Refuses what would stop the tables in `wanted` from being completed. */
export function findMissing(relations: readonly Relation[], wanted: ReadonlySet<Relation>, run: Run): Finding[] {
  const links = relations.flatMap((relation) => relation.toParents);
  const findings = new Map(links.map((link) => [link, examine(link, run)]));
  for (const [link, { missingParents, missingChildren, unknownCounts }] of findings) {
    const isEmpty = (relation: Relation): boolean => wanted.has(relation) && relation.real.rowCount === 0;
    if (missingParents > 0 && isEmpty(link.parent)) throw nothingToLearn(link.parent, link);
    if (missingChildren + unknownCounts > 0 && isEmpty(link.child)) throw nothingToLearn(link.child, link);
  }
  for (const relation of wanted) {
    const counts = [...findings].filter(([link]) => link.child === relation && link.expected);
    if (counts.some(([, finding]) => finding.unknownCounts + finding.missingParents > 0)) continue;
    const sides = counts.map(([link, finding]) => ({ link, total: finding.missingChildren }));
    warnOfUnequalPlaces(sides, run);
  }
  return [...findings.values()];
}
