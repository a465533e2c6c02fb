import { runSynthesize, type SynthesizeOptions, type SynthesizeSummary } from "../api/synthesize.js";
import { counted } from "../base/text.js";
import { describeControl } from "./control.js";
import { describeDatabase } from "./database.js";
import { describeTraining, describeUnmodelled, type ReportFlags, runJob } from "./terminal.js";

function describe(summary: SynthesizeSummary): string[] {
  const { rows, realRows, training } = summary;
  return [
    `Generated ${counted(rows, "row")} from ${counted(realRows, "real row")}.`,
    ...describeDatabase(summary),
    ...describeControl(summary),
    ...describeUnmodelled(training),
    ...describeTraining(training),
  ];
}

export async function synthesizeCommand(data: string, flags: SynthesizeOptions & ReportFlags): Promise<void> {
  await runJob(flags, (options) => runSynthesize(data, options, "written"), describe);
}
