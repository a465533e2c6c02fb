import { counted, printable, quote } from "../base/text.js";
import type { PrivacyStatement } from "./statement.js";

/** A statement in sentences, for terminals and the report. */
export function describeStatement(statement: PrivacyStatement): string[] {
  const { epsilon, delta, rho, unit, maxRowsPerEntity, ledger } = statement;
  const cap =
    maxRowsPerEntity > 1 ? `, of whose rows at most ${counted(maxRowsPerEntity, "counts", "count")} in a table` : "";
  const shares = ledger.map(({ purpose, table, rho: spent }) => {
    const percent = (100 * spent) / rho;
    return `${purpose}${table === undefined ? "" : ` of ${quote(table)}`} ${percent < 1 ? "<1" : Math.round(percent)}%`;
  });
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
