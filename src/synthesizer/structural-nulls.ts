/** The nulls that are no missing values, since a rule needs them: an open account has no closing date. */

import { sum } from "../base/arrays.js";
import type { Run } from "../base/run.js";
import { quote, quoteAll } from "../base/text.js";
import { findViolations, type Rule } from "../constraints/kinds/rule.js";
import { waive } from "../constraints/verify.js";
import { valuesIn } from "../expression/algebra.js";
import { evaluateTerms } from "../expression/evaluate.js";
import { buildCells, type Cells, cellAt, mapCells } from "../table/column.js";
import { nullTest, PLACEHOLDER } from "../table/spelling.js";
import { Table } from "../table/table.js";
import type { TableModel } from "./table-model.js";

/** Where a fact explains less than this share of a column's nulls, null is that column's word for "unknown". */
const LEAST_EXPLAINED = 0.1;

/** For each column, 1 in the rows where it is null and among the `open` ones. */
export function missingCells(model: TableModel, columns: readonly Cells[], open: ReadonlySet<number>): Float64Array[] {
  return columns.map((column, position) => {
    const isNull = nullTest(model.spec.columns[position].schema);
    return mapCells(column, (cell) => Number(open.has(position) && isNull(cell)));
  });
}

/**
 * The model without the found facts that would keep nulls which are wanted filled: in columns that the user has named,
 * or whose nulls they hardly explain. A warning names each.
 */
export async function withoutFactsOnUnknowns(
  model: TableModel,
  columns: readonly Cells[],
  open: ReadonlySet<number>,
  isNamed: boolean,
  run: Run,
): Promise<TableModel> {
  const isMissing = missingCells(model, columns, open);
  const nulls = isMissing.map((flags) => sum(flags));
  const unexplained = isMissing.map((flags) => flags.slice());
  const kept = await keepStructuralNulls(model, columns, isMissing);
  await keepStructuralNulls(model, columns, unexplained, { onlyDecided: true });
  // Nulls whose deciding cell is null too count as one, since the two may only be unknown together.
  const explained = (at: number): number => nulls[at] - Math.max(sum(isMissing[at]), sum(unexplained[at]) - 1);
  const isWanted = (at: number): boolean => isNamed || explained(at) < LEAST_EXPLAINED * nulls[at];
  const dropped = [...kept].filter(([{ found }, positions]) => found && positions.every(isWanted));
  for (const [{ sql }, positions] of dropped) {
    const names = quoteAll(positions.map((at) => model.spec.columns[at].name));
    const message = `filling all nulls in ${names} contradicts ${quote(sql, 200)}, which holds in all real rows; that fact gives way`;
    waive({ table: model.spec.name, text: sql }, run, message);
  }
  if (dropped.length === 0) return model;
  return withoutFactsOnUnknowns(model.withoutRules(dropped.map(([rule]) => rule)), columns, open, isNamed, run);
}

/**
 * Takes a flag for each cell that is to be filled, and clears it where a rule that the row meets might then be
 * broken. Returns each such rule with the columns whose nulls it keeps.
 */
export async function keepStructuralNulls(
  model: TableModel,
  cells: readonly Cells[],
  isMissing: readonly Float64Array[],
  { onlyDecided = false } = {},
): Promise<Map<Rule, number[]>> {
  const columns = model.spec.columns.map((column, position) => ({ ...column, ...cells[position] }));
  const rowCount = cells[0].codes.length;
  const tested = (await model.ruleSet).rules.flatMap((rule) => {
    const valued = valuesIn(rule.term);
    const positions = rule.positions.filter((at) => !valued.includes(at) && isMissing[at].includes(1));
    return positions.length > 0 ? { rule, positions } : [];
  });
  const broken = await findViolations(
    tested.map(({ rule }) => rule),
    new Table(columns),
  );
  const kept = new Map<Rule, number[]>();
  // A null that stays may keep another, with which it is null together.
  for (let isStable = false; !isStable; ) {
    isStable = true;
    for (const [i, { rule, positions }] of tested.entries()) {
      const filled = columns.map((column, at) =>
        positions.includes(at)
          ? { ...column, ...buildCells(rowCount, (row) => (isMissing[at][row] ? PLACEHOLDER : cellAt(column, row))) }
          : column,
      );
      const [holds] = await evaluateTerms([rule.term], { columns: filled, rowCount });
      const isBroken = new Set(broken[i]);
      for (let row = 0; row < rowCount; row++) {
        // Where the deciding cell is to be filled too, the null is the evidence for it.
        const isUndecided =
          !onlyDecided &&
          holds[row] === null &&
          rule.positions.some((at) => !positions.includes(at) && isMissing[at][row]);
        if (isBroken.has(row) || (holds[row] !== false && !isUndecided)) continue;
        for (const position of positions.filter((at) => isMissing[at][row])) {
          isMissing[position][row] = 0;
          isStable = false;
          if (!kept.get(rule)?.includes(position)) kept.set(rule, [...(kept.get(rule) ?? []), position]);
        }
      }
    }
  }
  return kept;
}
