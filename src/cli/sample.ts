import { runSample, type SampleOptions, type SampleSummary } from "../api/sample.js";
import { counted } from "../base/text.js";
import { describeControl } from "./control.js";
import { describeDatabase } from "./database.js";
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

export async function sampleCommand(model: string, flags: SampleOptions & ReportFlags): Promise<void> {
  await runJob(flags, (options) => runSample(model, options, "written"), describe);
}
