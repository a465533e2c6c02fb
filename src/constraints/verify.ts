/** The last check before rows are written, and what happens to a constraint that cannot be met. */

import { unsatisfiable } from "../base/error.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import type { Block, Constraint, Violation } from "./constraint.js";
import { isGeneratedIn } from "./constraint.js";

/** The code of the warning that names a found constraint which does not hold. Summaries then leave that one out. */
export const NOT_MET = "constraint_not_met";

type Named = Pick<Constraint, "table" | "text">;

/** Says that a constraint which was merely found in the real rows does not hold in the output. */
export function waive({ table, text }: Named, run: Run, message?: string): void {
  run.warn({
    code: NOT_MET,
    table,
    constraint: text,
    message:
      message ??
      `the rule ${quote(text, 200)}, which was found in the real rows, could not be met in every row; ` +
        "declare it with --rule to make that an error",
  });
}

export function isWaived({ kind, table, text, found }: Constraint, run: Run): boolean {
  // A mere transform serves the constraint of that text in another table.
  const isOwn = (name?: string): boolean => name === table || kind === "transform";
  return found && run.warningDetails.some((warning) => warning.constraint === text && isOwn(warning.table));
}

/** Refuses a request under which a declared constraint stays violated, and waives a found one. */
export function giveUp({ constraint, rows }: Violation, run: Run): void {
  const { kind, found, table, text } = constraint;
  if (found) {
    // No number of rows: it would be that of one chunk, and each chunk would give a warning of its own.
    const fact =
      `the fact ${quote(text, 200)}, which was found in the real rows, could not be met in every row of ` +
      `table ${quote(table)}`;
    waive(constraint, run, kind === "rule" ? undefined : `${fact}; loosen the rules and conditions on that column`);
    return;
  }
  const where = `${counted(rows.length, "row")} of table ${quote(table)}`;
  const remedy =
    kind === "unique"
      ? "those columns have too few values, so loosen the rules on them, declare no such key, or ask for fewer rows"
      : "loosen it, or the other constraints on its columns";
  throw unsatisfiable(
    `${describeConstraint(constraint)} cannot be met in ${where}, and nothing was written; ${remedy}`,
  );
}

/**
 * Counts every constraint's violations in finished rows. Real cells are excused. Given ones are the user's to correct,
 * unless the constraint was merely found. Any other violation is a defect, since enforcement reports what it cannot meet.
 */
export async function verify(block: Block, constraints: readonly Constraint[], run: Run): Promise<void> {
  for (const constraint of constraints) {
    const { table, text, columns, found } = constraint;
    const rows = isWaived(constraint, run) ? [] : await constraint.violations(block);
    const generated = rows.filter((row) => isGeneratedIn(block, constraint, row));
    if (generated.length > 0) {
      throw new Error(
        `${describeConstraint(constraint)} is violated by ${counted(generated.length, "generated row")} of table ` +
          `${quote(table)}, so nothing was written`,
      );
    }
    const given = rows.find((row) => columns.some((position) => block.sourceOf?.(table, row, position) === "given"));
    if (given !== undefined && found) {
      const remedy = "leave that column out to have it computed";
      waive(constraint, run, `given cells stay as they are, so ${quote(text, 200)} does not hold; ${remedy}`);
    } else if (given !== undefined) {
      throw unsatisfiable(
        `a given row of table ${quote(table)} breaks ${describeConstraint(constraint)}; correct the row, or leave ` +
          "out one of those columns",
      );
    }
  }
}

/** What messages call a constraint. The text of a condition says what it is already. */
export function describeConstraint({ kind, text, found }: Constraint): string {
  if (kind === "condition") return text;
  return `the ${kind === "rule" ? kind : found ? "fact" : "constraint"} ${quote(text, 200)}`;
}
