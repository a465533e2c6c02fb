import type { Run } from "../../base/run.js";
import { Submitter } from "../../cluster/submit.js";
import { toSeconds } from "../options.js";
import type { QueueOptions } from "./options.js";

/** Connects to the queue for the time of some work. */
export async function withSubmitter<Result>(
  { queue = "", folder, queueTimeout = 30 }: QueueOptions,
  run: Run,
  work: (submitter: Submitter) => Promise<Result>,
): Promise<Result> {
  const submitter = await Submitter.open({ url: queue, folder, timeoutMs: 1000 * toSeconds(queueTimeout) }, run);
  try {
    return await work(submitter);
  } finally {
    await submitter.close();
  }
}
