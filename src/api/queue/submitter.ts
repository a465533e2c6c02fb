import type { z } from "zod";
import type { Run } from "../../base/run.js";
import { printable } from "../../base/text.js";
import type { warningsShape } from "../../cluster/parts.js";
import { Submitter } from "../../cluster/submit.js";
import type { Settings } from "../options/parse.js";

/** Connects to the queue for the time of some work. */
export async function withSubmitter<Result>(
  { queue = "", folder, queueTimeout }: Settings<"queue">,
  run: Run,
  work: (submitter: Submitter) => Promise<Result>,
): Promise<Result> {
  const submitter = await Submitter.open({ url: queue, folder, timeoutMs: 1000 * queueTimeout }, run);
  try {
    return await work(submitter);
  } finally {
    await submitter.close();
  }
}

/** Gives a worker's warnings as the submitter's own. */
export function repeatWarnings({ warnings, warningDetails }: z.infer<typeof warningsShape>, run: Run): void {
  for (const warning of warningDetails ?? warnings.map((message) => ({ code: "from_worker", message })))
    run.warn({ ...warning, message: printable(warning.message) });
}
