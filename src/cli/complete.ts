import { type CompleteOptions, runComplete } from "../api/complete.js";
import { invalidOption } from "../base/error.js";
import { counted, printable, withoutPassword } from "../base/text.js";
import type { Finding } from "../relational/findings.js";
import { present } from "./columns.js";
import { describeCompletion } from "./summaries.js";
import { type ReportFlags, runJob } from "./terminal.js";

type Flags = CompleteOptions & ReportFlags & { expect?: string[]; schema?: string };

/** A word as a POSIX shell takes it literally. */
function shellWord(text: string): string {
  return /^[\w.,=:/@%+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function describeFinding(finding: Finding): string {
  const { table, references, missingParents, missingChildren, childlessParents, unknownCounts, likelyCounts } = finding;
  const facts = missingParents > 0 ? [`${counted(missingParents, "row")} of ${references} missing`] : [];
  if (finding.expectedCount !== undefined) {
    if (missingChildren > 0) facts.push(`${counted(missingChildren, "row")} of ${table} missing`);
    if (unknownCounts > 0) facts.push(`${counted(unknownCounts, "count")} to estimate`);
  } else {
    facts.push(`no count declared, ${counted(childlessParents, "childless parent")}`);
    if (likelyCounts.length > 0) facts.push(`likely count: ${likelyCounts.slice(0, 3).join(" or ")}`);
  }
  return printable(`  ${finding.key} → ${references}: ${facts.join("; ") || "nothing missing"}`);
}

/** The call that would fill the gaps that no count is declared for. A count column is better evidence than a guess of 1. */
function suggestCall(findings: readonly Finding[], database: string, flags: Flags): string[] {
  const open = findings.filter(({ suggestion }) => suggestion !== undefined);
  const hasCount = (finding: Finding): boolean =>
    finding.likelyCounts.length > 0 || finding.expectedCount !== undefined;
  const guessed = (finding: Finding): boolean =>
    finding.missingParents === 0 &&
    !findings.some((other) => other.table === finding.table && hasCount(other)) &&
    open.find(({ table }) => table === finding.table) === finding;
  const suggested = open.filter((finding) => hasCount(finding) || guessed(finding));
  const suggestions = suggested.flatMap(({ suggestion }) => suggestion ?? []);
  if (suggestions.length === 0) return [];
  const others = open.filter(({ suggestion = "" }) => !suggestions.includes(suggestion)).map(({ key }) => key);
  const words = [
    ...["relddpm", "complete", database, "-o", flags.output ?? "completed"].map(withoutPassword),
    ...(flags.table ? ["--table", String(flags.table)] : []),
    ...(flags.schema ? ["--schema", flags.schema] : []),
    ...[...(flags.expect ?? []), ...suggestions].flatMap((expectation) => ["--expect", expectation]),
  ];
  return present(
    "If those parents should have more children, check these counts and run:",
    `  ${words.map(shellWord).join(" ")}`,
    others.length > 0 && `--expect can also fill ${others.join(", ")}; counts on one table must add up.`,
  ).map(printable);
}

export async function completeCommand(database: string, flags: Flags): Promise<void> {
  if (flags.output === undefined && !flags.dryRun) {
    throw invalidOption("complete needs -o; name a folder or database for the result, or use --dry-run");
  }
  const onFindings = (findings: Finding[]): void => {
    const text = ["Found:", ...findings.map(describeFinding), ...suggestCall(findings, database, flags)].join("\n");
    // In a dry run the findings are the result.
    if (flags.dryRun && !flags.json) console.log(text);
    else if (!flags.quiet) console.error(text);
  };
  await runJob(flags, (options) => runComplete(database, { ...options, onFindings }, "written"), describeCompletion);
}
