import type { Command } from "commander";
import { counted } from "../base/text.js";
import type { SynthesizeOptions, SynthesizeSummary } from "../jobs/synthesize.js";
import { describeControl } from "./control.js";
import { jobFlags, MARK, MODEL, OUTPUT_TABLE, sizeFlags, trainingFlags } from "./flags.js";
import { describeTraining, describeUnmodelled, type ReportFlags, runJob } from "./terminal.js";

function describe(summary: SynthesizeSummary): string[] {
  const { rows, realRows, training } = summary;
  return [
    `Generated ${counted(rows, "row")} from ${counted(realRows, "real row")}.`,
    ...describeControl(summary),
    ...describeUnmodelled(training),
    ...describeTraining(training),
  ];
}

export function addSynthesize(program: Command): void {
  const command = program
    .command("synthesize")
    .description("learn a table and generate a new one: fit, then sample")
    .argument("<data>", "a CSV, JSON, Parquet or Excel file")
    .requiredOption(...OUTPUT_TABLE)
    .option(...MARK)
    .option(...MODEL);
  sizeFlags(command);
  trainingFlags(command);
  jobFlags(command);
  command.action(async (data: string, flags: SynthesizeOptions & ReportFlags) => {
    const [{ deliver }, { synthesizeProduction }] = await Promise.all([
      import("../jobs/job.js"),
      import("../jobs/synthesize.js"),
    ]);
    await runJob(flags, (options) => deliver(synthesizeProduction(data, options)), describe);
  });
}
