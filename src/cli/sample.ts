import type { Command } from "commander";
import type { SampleOptions, SampleSummary } from "../api/sampling.js";
import { counted } from "../base/text.js";
import { describeControl } from "./control.js";
import { describeDatabase } from "./database.js";
import { jobFlags, MARK, numeric, OUTPUT_TABLE, queueFlags, REPLACE, RULE, sizeFlags } from "./flags.js";
import { PURPOSES } from "./overview.js";
import { type ReportFlags, runJob } from "./terminal.js";

function describeDivision({ shard, parts, reusedParts }: SampleSummary): string {
  if (parts === undefined) return shard ? `, as shard ${shard}` : "";
  return ` in ${counted(parts, "part")}${reusedParts ? `, ${reusedParts} of them from an earlier run` : ""}`;
}

const describe = (summary: SampleSummary): string[] => [
  `Generated ${counted(summary.rows, "row")}${describeDivision(summary)}.`,
  ...describeDatabase(summary),
  ...describeControl(summary),
];

export function addSample(program: Command): void {
  const command = program
    .command("sample")
    .description(PURPOSES.sample)
    .argument("<model>", "a file written by fit")
    .requiredOption(...OUTPUT_TABLE)
    .option(...REPLACE)
    .option(...RULE)
    .option(...MARK);
  sizeFlags(command);
  command.option("--shard <I/N>", "write only part I of N of the result; needs --seed");
  queueFlags(command);
  command.option("--parts <n>", "with --queue, how many parts to write (default: by the number of rows)", numeric);
  jobFlags(command);
  command.action(async (model: string, flags: SampleOptions & ReportFlags) => {
    const { runSample } = await import("../api/model.js");
    await runJob(flags, (options) => runSample(model, options, "written"), describe);
  });
}
