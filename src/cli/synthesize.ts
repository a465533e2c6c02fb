import type { Command } from "commander";
import type { SynthesizeOptions, SynthesizeSummary } from "../api/synthesize.js";
import { counted } from "../base/text.js";
import { describeControl } from "./control.js";
import { DATA, describeDatabase, keepFlags } from "./database.js";
import { jobFlags, MARK, MODEL, OUTPUT_TABLE, REPLACE, sizeFlags, trainingFlags } from "./flags.js";
import { PURPOSES } from "./overview.js";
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

export function addSynthesize(program: Command): void {
  const command = program
    .command("synthesize")
    .description(PURPOSES.synthesize)
    .argument(...DATA)
    .requiredOption(...OUTPUT_TABLE)
    .option(...REPLACE)
    .option(...MARK)
    .option(...MODEL);
  sizeFlags(command);
  trainingFlags(command);
  keepFlags(command);
  jobFlags(command);
  command.action(async (data: string, flags: SynthesizeOptions & ReportFlags) => {
    const { runSynthesize } = await import("../api/synthesize.js");
    await runJob(flags, (options) => runSynthesize(data, options, "written"), describe);
  });
}
