import type { Command } from "commander";
import { counted } from "../base/text.js";
import type { SampleOptions, SampleSummary } from "../jobs/sampling.js";
import { describeControl } from "./control.js";
import { describeDatabase } from "./database.js";
import { jobFlags, MARK, OUTPUT_TABLE, REPLACE, RULE, sizeFlags } from "./flags.js";
import { type ReportFlags, runJob } from "./terminal.js";

const describe = (summary: SampleSummary): string[] => [
  `Generated ${counted(summary.rows, "row")}${summary.shard ? `, as shard ${summary.shard}` : ""}.`,
  ...describeDatabase(summary),
  ...describeControl(summary),
];

export function addSample(program: Command): void {
  const command = program
    .command("sample")
    .description("generate rows from a saved model")
    .argument("<model>", "a file written by fit")
    .requiredOption(...OUTPUT_TABLE)
    .option(...REPLACE)
    .option(...RULE)
    .option(...MARK);
  sizeFlags(command);
  command.option("--shard <I/N>", "write only part I of N of the result; needs --seed");
  jobFlags(command);
  command.action(async (model: string, flags: SampleOptions & ReportFlags) => {
    const { runSample } = await import("../jobs/model.js");
    await runJob(flags, (options) => runSample(model, options, "written"), describe);
  });
}
