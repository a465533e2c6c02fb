import { countBy } from "../base/arrays.js";
import { counted, printable, quote } from "../base/text.js";
import type { PrivacyStatement } from "./statement.js";

/** A statement in sentences, for terminals and the report. */
export function describeStatement(statement: PrivacyStatement): string[] {
  const { epsilon, delta, rho, unit, maxRowsPerEntity, ledger } = statement;
  const cap =
    maxRowsPerEntity > 1 ? `, of whose rows at most ${counted(maxRowsPerEntity, "counts", "count")} in a table` : "";
  // A database's ledger is long, so it is told by table.
  const spent = countBy(ledger, (entry) => [
    entry.table === undefined ? entry.purpose : `table ${quote(entry.table)}`,
    entry.rho,
  ]);
  const shares = [...spent].map(([name, own]) => `${name} ${own < rho / 100 ? "<1" : Math.round((100 * own) / rho)}%`);
  return [
    `Differentially private with ε = ${epsilon} and δ = ${delta.toExponential()}, for adding or removing ${unit}${cap}.`,
    `Taken as public: ${statement.public.join("; ")}.`,
    `The budget, ρ = ${rho.toPrecision(3)} in zero-concentrated terms, went to: ${shares.join(", ")}.`,
    "Sampling costs nothing more, but each further fit on the same people spends the budget again.",
    "Row counts are noisy. Warnings, errors, evaluations and inspections of the real data are outside the guarantee.",
  ].map(printable);
}

/** The notes of an evaluation whose synthetic rows come from a model with this statement. */
export function describeInReport(statement: PrivacyStatement | undefined): string[] {
  if (!statement) return [];
  return [...describeStatement(statement), "This report is made from the real rows, and so is not private itself."];
}
