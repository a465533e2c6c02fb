/** Connects a job to the process: signals, progress, warnings and the summary. */

import type { JobSummary } from "../api/job.js";
import { invalidOption } from "../base/error.js";
import { allowInterrupts } from "../base/interrupt.js";
import type { Progress, RunOptions } from "../base/run.js";
import { printable, quotePath } from "../base/text.js";
import { present } from "./columns.js";
import { describeRareValues } from "./rare-values.js";

const REDRAW_MS = 100;
/** Away from a terminal, a phase gets a line when it starts and then one this often. */
const LINE_MS = 10_000;
const BAR_WIDTH = 24;

function formatSeconds(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${seconds < 10 ? seconds.toFixed(1) : whole}s`;
  const minutes = Math.floor(whole / 60);
  return minutes < 60 ? `${minutes}m ${whole % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/**
 * Shows progress on standard error: as a bar on a terminal, and as sparse lines elsewhere. cli-progress is not used, since in a log it
 * prints on a timer and so skips short phases, and it sends escape codes to a terminal that takes none.
 */
class ProgressView {
  #phase = "";
  #phaseStarted = 0;
  #shownAt = 0;
  #hasBar = false;

  update({ phase, done, total }: Progress): void {
    const now = performance.now();
    const isTerminal = process.stderr.isTTY && process.env.TERM !== "dumb";
    if (phase !== this.#phase) [this.#phase, this.#phaseStarted] = [phase, now];
    else if (now - this.#shownAt < (isTerminal ? REDRAW_MS : LINE_MS)) return;
    this.#shownAt = now;

    const share = total > 0 ? Math.min(1, done / total) : 1;
    const elapsed = (now - this.#phaseStarted) / 1000;
    const left = share > 0 && elapsed > 0.5 ? `, ${formatSeconds((elapsed * (1 - share)) / share)} left` : "";
    const status = `${Math.floor(100 * share)}%${left}`;
    if (!isTerminal) {
      process.stderr.write(elapsed > 0 ? `${printable(phase)}: ${status}\n` : `${printable(phase)}\n`);
      return;
    }
    const bar = "█".repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
    process.stderr.write(
      `\r${`${printable(phase)} ${bar} ${status}`.slice(0, (process.stderr.columns || 80) - 1)}\x1b[K`,
    );
    this.#hasBar = true;
  }

  /** Takes the bar away, so that a line can be printed. */
  clear(): void {
    if (this.#hasBar) process.stderr.write("\r\x1b[K");
    this.#hasBar = false;
  }
}

export interface ReportFlags {
  json?: boolean;
  quiet?: boolean;
  output?: string;
}

/** A job that is waiting for input cannot notice a signal, so the process ends this long after one regardless. */
const GRACE_MS = 1200;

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
  const stop = (): void => {
    controller.abort();
    setTimeout(() => process.exit(130), GRACE_MS).unref();
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, stop);
  allowInterrupts(stop);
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
    else if (!flags.quiet)
      console.error(
        present(describe(summary), describeRareValues(summary.rareValues), summary.output && ending).join("\n"),
      );
  }
}
