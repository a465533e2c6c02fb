import { type FitOptions, type FitSummary, fit } from "../api/fit.js";
import { counted } from "../base/text.js";
import { describeDatabase } from "./database.js";
import { describeTraining, describeUnmodelled, type ReportFlags, runJob } from "./terminal.js";

function describe(summary: FitSummary): string[] {
  const { realRows, training } = summary;
  return [
    `Learned ${counted(realRows, "row")}.`,
    ...describeDatabase(summary),
    ...describeUnmodelled(training),
    ...describeTraining(training),
  ];
}

export async function fitCommand(data: string, flags: FitOptions & ReportFlags): Promise<void> {
  await runJob(flags, (options) => fit(data, options), describe);
}
