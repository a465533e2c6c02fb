import type { Command } from "commander";
import type { FitOptions, FitSummary } from "../api/fit.js";
import { counted } from "../base/text.js";
import { DATA, describeDatabase, keepFlags } from "./database.js";
import { jobFlags, queueFlags, trainingFlags } from "./flags.js";
import { PURPOSES } from "./overview.js";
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

export function addFit(program: Command): void {
  const command = program
    .command("fit")
    .description(PURPOSES.fit)
    .argument(...DATA)
    .requiredOption("-o, --output <model>", "where to write the model")
    .option("--resume", "go on from the checkpoint that an unfinished fit left beside the model");
  trainingFlags(command);
  keepFlags(command);
  queueFlags(command);
  jobFlags(command);
  command.action(async (data: string, flags: FitOptions & ReportFlags) => {
    const { fit } = await import("../api/fit.js");
    await runJob(flags, (options) => fit(data, options), describe);
  });
}
