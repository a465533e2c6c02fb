/** Connects a job to the process: signals, progress, warnings and the summary. */

import type { JobSummary } from "../api/job.js";
import { invalidOption } from "../base/error.js";
import type { RunOptions } from "../base/run.js";
import { printable, quotePath } from "../base/text.js";
import { present } from "./columns.js";
import { formatSeconds, ProgressView } from "./progress.js";

export interface ReportFlags {
  json?: boolean;
  quiet?: boolean;
  output?: string;
}

/** A job that is waiting for input cannot notice a signal, so the process ends this long after one regardless. */
const GRACE_MS = 500;

/** Runs `work` with a command's flags as its options. Control characters are already escaped in messages. */
export async function inTerminal<Flags extends ReportFlags, Result>(
  { json, quiet, ...options }: Flags,
  work: (options: Omit<Flags, "json" | "quiet"> & RunOptions) => Promise<Result>,
): Promise<Result> {
  if (json && options.output === "-") {
    throw invalidOption("--json and -o - both need standard output; write the result to a file");
  }
  const view = new ProgressView();
  const controller = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => {
      controller.abort();
      setTimeout(() => process.exit(130), GRACE_MS).unref();
    });
  }
  try {
    return await work({
      ...options,
      signal: controller.signal,
      onProgress: quiet ? undefined : (progress) => view.update(progress),
      onWarning(message) {
        view.clear();
        console.error(`warning: ${message}`);
      },
    });
  } finally {
    view.clear();
  }
}

/** JSON leaves some characters as they are that a terminal would obey. */
export function printJson(value: unknown): void {
  console.log(JSON.stringify(value, null, 2).split("\n").map(printable).join("\n"));
}

/** Runs a job, and prints its summary as JSON or as the lines of `describe`. */
export async function runJob<Flags extends ReportFlags, Summary extends JobSummary>(
  flags: Flags,
  start: (options: Omit<Flags, "json" | "quiet"> & { onSummary(summary: Summary): void }) => Promise<unknown>,
  describe: (summary: Summary) => string[],
): Promise<void> {
  const summaries: Summary[] = [];
  await inTerminal(flags, (options) => start({ ...options, onSummary: (summary) => summaries.push(summary) }));
  for (const summary of summaries) {
    const place = summary.output === "-" ? "to standard output" : quotePath(summary.output ?? "");
    const device = summary.device && summary.device !== "cpu" ? ` --device ${summary.device}` : "";
    const ending = `Wrote ${place} in ${formatSeconds(summary.seconds)}, with --seed ${summary.seed}${device}.`;
    if (flags.json) printJson(summary);
    else if (!flags.quiet) console.error(present(describe(summary), summary.output && ending).join("\n"));
  }
}
