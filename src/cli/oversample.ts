import type { Command } from "commander";
import type { Comparison } from "../api/compare.js";
import type { OversampleOptions, OversampleSummary } from "../api/oversample.js";
import { counted } from "../base/text.js";
import { alignColumns } from "./columns.js";
import { jobFlags, MARK, MODEL, numeric, OUTPUT_TABLE, REPLACE, repeatable, trainingFlags } from "./flags.js";
import { PURPOSES } from "./overview.js";
import { describeTraining, describeUnmodelled, type ReportFlags, runJob } from "./terminal.js";

const MOST_CLASSES_SHOWN = 12;

function describeComparison({ heldOutRows, repeats, methods, summary }: Comparison): string[] {
  const rows = methods.map(({ title, f1, spread, precision, recall, auc }) => [
    title,
    `${f1.toFixed(3)} ± ${spread.toFixed(3)}`,
    ...[precision, recall, auc].map((score) => score.toFixed(3)),
  ]);
  return [
    `Seven classifiers on ${counted(heldOutRows, "held-out row")}, with the spread over ${repeats} repeats:`,
    ...alignColumns([["", "F1", "precision", "recall", "AUC"], ...rows]),
    summary,
  ];
}

function describe({ label, newRows, realRows, classes, training, comparison }: OversampleSummary): string[] {
  const shown = classes.slice(0, MOST_CLASSES_SHOWN).map((each) => [String(each.value), each.realRows, each.newRows]);
  const rest = classes.length - shown.length;
  return [
    `Generated ${counted(newRows, "row")} to balance ${counted(realRows, "real row")}.`,
    ...alignColumns([[label, "real", "new"], ...shown]),
    ...(rest > 0 ? [`  and ${counted(rest, "more class", "more classes")}`] : []),
    ...describeUnmodelled(training),
    ...describeTraining(training),
    ...(comparison ? describeComparison(comparison) : []),
  ];
}

export function addOversample(program: Command): void {
  const command = program
    .command("oversample")
    .description(PURPOSES.oversample)
    .argument("<data>", "a CSV, JSON, Parquet or Excel file, or a database with --table")
    .requiredOption("--label <column>", "the column that holds the class")
    .requiredOption(...OUTPUT_TABLE)
    .option(...REPLACE)
    .option("--share <value=share>", "the share of the output that a class is to have; repeatable", repeatable)
    .option(
      "--guidance <w>",
      "0 ignores the class, 1 is faithful to it, above 1 is more typical of it (default: rows chosen for the best F1)",
      numeric,
    )
    .option("--only-new", "write the generated rows alone")
    .option("--compare", "measure on held-out rows whether it helps, beside duplication and SMOTE-NC")
    .option(...MARK)
    .option(...MODEL);
  trainingFlags(command);
  jobFlags(command);
  command.action(async (data: string, flags: OversampleOptions & ReportFlags) => {
    const [{ deliver }, { oversampleProduction }] = await Promise.all([
      import("../api/job.js"),
      import("../api/oversample.js"),
    ]);
    await runJob(flags, (options) => deliver(oversampleProduction(data, options)), describe);
  });
}
