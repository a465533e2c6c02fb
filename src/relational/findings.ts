/** What a database lacks, as far as that can be told before anything is generated. */

import { mean, sum } from "../base/arrays.js";
import { invalidData, type RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import { describeColumns, ORPHAN } from "../constraints/keys.js";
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

function correlation(a: Float64Array, b: Float64Array): number {
  const [x, y] = [a, b].map((values) => {
    const centre = mean(values);
    return values.map((value) => value - centre);
  });
  const dot = (u: Float64Array, v: Float64Array): number => sum(u.map((value, i) => value * v[i]));
  return dot(x, y) / Math.sqrt(dot(x, x) * dot(y, y)) || 0;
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
    return [{ name: column.name, score: equal + correlation(stated, found) }];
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
    missingParents: new Set(link.keys().filter((_, row) => parentOf[row] === ORPHAN)).size,
    childlessParents: found.filter((count) => count === 0).length,
    missingChildren: sum(missingChildCounts(link, stated)),
  };
  if (finding.missingParents > 0 && parent.real.rowCount > 0 && sum(found) === 0) {
    run.warn({
      code: "no_key_matches",
      table: child.name,
      column: link.keyColumns[0].name,
      message:
        `no value of ${describeColumns(child.name, link.keyColumns)} names a row of table ${quote(parent.name)}, so ` +
        "all are taken for missing parents; check that both keys are spelt alike",
    });
  }
  if (!expected) {
    const columns = likelyCounts(link);
    const count = columns[0] ?? (finding.childlessParents > 0 ? 1 : undefined);
    return {
      ...finding,
      unknownCounts: 0,
      likelyCounts: columns,
      suggestion: count === undefined ? undefined : `${link.name}=${count}`,
    };
  }

  const isOverfull = (count: number, row: number): boolean => count > stated[row];
  const overfull = found.filter(isOverfull).length;
  if (overfull > 0) {
    run.warn({
      code: "more_children_than_expected",
      table: parent.name,
      message:
        `table ${quote(parent.name)} has ${counted(overfull, "row")} with more children in table ${quote(child.name)} than ` +
        `expected, the first being row ${found.findIndex(isOverfull) + 1}; those children are kept`,
    });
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
  const totals = sides
    .map(({ link, total }) => `${total.toLocaleString("en-US")} by ${quote(link.name)}`)
    .join(", but ");
  run.warn({
    code: "inconsistent_counts",
    table,
    message: `the missing rows of table ${quote(table)} do not add up: ${totals}; it is filled as far as all allow`,
  });
}

/** One finding per foreign key. Refuses what would stop the tables in `wanted` from being completed. */
export function findMissing(relations: readonly Relation[], wanted: ReadonlySet<Relation>, run: Run): Finding[] {
  const findings = new Map(
    relations.flatMap((relation) => relation.toParents).map((link) => [link, examine(link, run)]),
  );
  for (const [link, { missingParents, missingChildren, unknownCounts }] of findings) {
    const lacking = [
      ...(missingParents > 0 ? [link.parent] : []),
      ...(missingChildren + unknownCounts > 0 ? [link.child] : []),
    ];
    const empty = lacking.find((relation) => wanted.has(relation) && relation.real.rowCount === 0);
    if (empty) throw nothingToLearn(empty, link);
  }
  for (const relation of wanted) {
    const counts = [...findings].filter(([link]) => link.child === relation && link.expected);
    if (counts.some(([, finding]) => finding.unknownCounts + finding.missingParents > 0)) continue;
    warnOfUnequalPlaces(
      counts.map(([link, finding]) => ({ link, total: finding.missingChildren })),
      run,
    );
  }
  return [...findings.values()];
}
