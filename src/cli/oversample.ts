import type { Comparison } from "../api/compare.js";
import { type OversampleOptions, type OversampleSummary, runOversample } from "../api/oversample.js";
import { counted } from "../base/text.js";
import { alignColumns } from "./columns.js";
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

export async function oversampleCommand(data: string, flags: OversampleOptions & ReportFlags): Promise<void> {
  await runJob(flags, (options) => runOversample(data, options, "written"), describe);
}
