/** Enforces the constraints of several tables whose rows all exist. Mending one table may disturb another. */

import { pushTo } from "../base/arrays.js";
import type { Run } from "../base/run.js";
import { type Block, type Constraint, tableIn, type Violation } from "./constraint.js";
import { giveUp, isWaived } from "./verify.js";

export interface TableToSettle {
  readonly table: string;
  readonly constraints: readonly Constraint[];
  /** Redraws the `rejected` rows, and returns the violations that are left. Absent if the table's rows are all fixed. */
  enforce?(pass: number, rejected?: readonly number[]): Promise<Violation[]>;
  /** For a violation of a constraint without `inputs`: the rows of other tables whose redrawing may mend it. */
  causesOf?(violation: Violation): [table: string, rows: readonly number[]][];
}

const MOST_PASSES = 30;
const LAST_PASSES = 5;

/** The violations of a constraint across tables in which some row is generated, and those rows of other tables. */
async function openViolations(block: Block, constraint: Constraint) {
  const isGenerated = (table: string, row: number): boolean =>
    tableIn(block, table).columns.some((_, position) => !block.sourceOf?.(table, row, position));
  const violating = new Set(await constraint.violations(block));
  const open = new Set([...violating].filter((row) => isGenerated(constraint.table, row)));
  const causes: [string, number[]][] = [];
  for (const { table, own, theirs } of violating.size > 0 ? (constraint.inputs?.(block) ?? []) : []) {
    const pairs = [...own.keys()].filter(
      (i) => violating.has(own[i]) && theirs[i] >= 0 && isGenerated(table, theirs[i]),
    );
    for (const i of pairs) open.add(own[i]);
    causes.push([table, pairs.map((i) => theirs[i])]);
  }
  return { violation: { constraint, rows: [...open].sort((a, b) => a - b) }, causes };
}

/** Passes over the tables, children first, until none changes. What is violated then is given up on. */
export async function settle(tables: readonly TableToSettle[], current: () => Block, run: Run): Promise<void> {
  let unmet: Violation[] = [];
  const rejected = new Map<string, (readonly number[])[]>();
  const reject = (causes: readonly [string, readonly number[]][]): void => {
    for (const [name, rows] of causes)
      if (rows.length > 0 && tables.some(({ table, enforce }) => table === name && enforce))
        pushTo(rejected, name, rows);
  };
  for (let pass = 1; pass <= MOST_PASSES + LAST_PASSES; pass++) {
    // What never comes to rest would keep disturbing the other constraints.
    if (pass === MOST_PASSES + 1) {
      for (const violation of unmet) giveUp(violation, run);
      rejected.clear();
    }
    const before = current().tables;
    unmet = [];
    for (const { table, enforce, causesOf } of tables.toReversed()) {
      const rows = rejected.has(table) ? [...new Set(rejected.get(table)?.flat())].sort((a, b) => a - b) : undefined;
      rejected.delete(table);
      for (const violation of (await enforce?.(pass, rows)) ?? []) {
        if (violation.constraint.inputs) continue;
        const causes = causesOf?.(violation) ?? [];
        if (causes.length === 0) giveUp(violation, run);
        else unmet.push(violation);
        reject(causes);
      }
    }
    for (const constraint of tables.flatMap(({ constraints }) => constraints)) {
      if (!constraint.inputs || isWaived(constraint, run)) continue;
      const { violation, causes } = await openViolations(current(), constraint);
      if (violation.rows.length > 0) unmet.push(violation);
      // Redrawing a child does not change how many there are.
      if (!constraint.found && !constraint.childCount) reject(causes);
    }
    if (rejected.size === 0 && [...current().tables].every(([name, table]) => table === before.get(name))) break;
  }
  for (const violation of unmet) giveUp(violation, run);
}
