import type { Command } from "commander";
import { counted } from "../base/text.js";
import type { FitOptions, FitSummary } from "../jobs/fit.js";
import { jobFlags, trainingFlags } from "./flags.js";
import { describeTraining, describeUnmodelled, type ReportFlags, runJob } from "./terminal.js";

function describe({ realRows, training }: FitSummary): string[] {
  return [`Learned ${counted(realRows, "row")}.`, ...describeUnmodelled(training), ...describeTraining(training)];
}

export function addFit(program: Command): void {
  const command = program
    .command("fit")
    .description("learn a table and save the model")
    .argument("<data>", "a CSV, JSON, Parquet or Excel file")
    .requiredOption("-o, --output <model>", "where to write the model");
  trainingFlags(command);
  jobFlags(command);
  command.action(async (data: string, flags: FitOptions & ReportFlags) => {
    const { fit } = await import("../jobs/fit.js");
    await runJob(flags, (options) => fit(data, options), describe);
  });
}
