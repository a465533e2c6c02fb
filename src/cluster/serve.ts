/** Takes jobs from BullMQ one at a time. Retries, and the recovery of a dead worker's job, are BullMQ's. */

import { once } from "node:events";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { type Job, type JobJson, UnrecoverableError, WaitingError, Worker } from "bullmq";
import { RelddpmError } from "../base/error.js";
import { printable, quotePath } from "../base/text.js";
import { findSharedFolder } from "./files.js";
import { isPermanent, QUEUE_NAME, readMessage, writeFailure } from "./message.js";
import { connect, describeRedisError } from "./redis.js";
import { type Assignment, findAssignment, isObsolete } from "./workspace.js";

interface ServeSettings {
  readonly url: string;
  readonly folder: string;
  /** A job whose worker is silent for this long goes to another. The other intervals are derived from it. */
  readonly stallMs: number;
  readonly signal: AbortSignal;
  onStatus(message: string): void;
  onWarning(message: string): void;
}

/** Does a task, and returns its name for the log. It reports its progress, from 0 to 1, to `onShare`. */
type Perform = (assignment: Assignment, signal: AbortSignal, onShare: (share: number) => void) => Promise<string>;

const CONNECT_MS = 30_000;
const WATCH_MS = 250;
const HAND_BACK_MS = 200;
const MOST_STALLS = 3;

/** On a job whose data is not JSON, BullMQ throws before it can mark the job as failed, and so retries it for ever. */
class TolerantWorker extends Worker {
  protected override createJob(json: JobJson, id: string): Job {
    try {
      return super.createJob(json, id);
    } catch {
      return super.createJob({ ...json, data: "null" }, id);
    }
  }
}

/** Performs a task and reports its progress to Redis. Undefined if it was withdrawn or done elsewhere meanwhile. */
async function runJob(job: Job, assignment: Assignment, perform: Perform, stop: AbortSignal) {
  const ending = new AbortController();
  let share = 0;
  let reporting: Promise<void> | undefined;
  const watch = async (): Promise<void> => {
    if (await isObsolete(assignment)) ending.abort();
    reporting ??= job
      .updateProgress(share)
      .catch(() => undefined)
      .then(() => (reporting = undefined));
  };
  const timer = setInterval(watch, WATCH_MS);
  try {
    stop.throwIfAborted();
    if (await isObsolete(assignment)) return undefined;
    return await perform(assignment, AbortSignal.any([stop, ending.signal]), (latest) => {
      share = latest;
    });
  } catch (error) {
    if (await isObsolete(assignment)) return undefined;
    throw error;
  } finally {
    clearInterval(timer);
  }
}

/** Takes jobs until `signal` aborts, and then returns the current one to the queue. */
export async function serve(settings: ServeSettings, perform: Perform): Promise<void> {
  const { folder, stallMs, signal, onStatus, onWarning } = settings;
  const root = await findSharedFolder(folder);
  const connection = await connect(settings.url, CONNECT_MS, { maxRetriesPerRequest: null });

  async function take(job: Job, token?: string): Promise<void> {
    try {
      const assignment = await findAssignment(root, readMessage(job.data));
      const name = await runJob(job, assignment, perform, signal);
      if (name !== undefined) onStatus(`Finished ${name} for ${quotePath(dirname(assignment.workspace))}.`);
    } catch (error) {
      if (signal.aborted) {
        await Promise.race([job.moveToWait(token).catch(() => undefined), setTimeout(HAND_BACK_MS)]);
        throw new WaitingError();
      }
      const told = error instanceof RelddpmError ? error.message : printable(`${(error as Error).stack}`);
      onWarning(`a job failed: ${told}`);
      throw new (isPermanent(error) ? UnrecoverableError : Error)(writeFailure(error));
    }
  }

  let current: Promise<void> | undefined;
  const pauseMs = Math.ceil(stallMs / 30);
  const worker = new TolerantWorker(QUEUE_NAME, (job, token) => (current = take(job, token)), {
    connection: connection.client,
    lockDuration: Math.ceil(stallMs),
    stalledInterval: 5 * pauseMs,
    maxStalledCount: MOST_STALLS,
    runRetryDelay: pauseMs,
    settings: { backoffStrategy: (attempts) => attempts * pauseMs },
  });
  let lastReason = "";
  worker.on("error", (error) => {
    const reason = describeRedisError(connection, error);
    if (reason !== lastReason && !signal.aborted) onWarning(`${connection.description}: ${reason}; the worker goes on`);
    lastReason = reason;
  });
  const announce = (): void => {
    lastReason = "";
    onStatus(`Waiting for jobs from ${connection.description}, within ${quotePath(root)}.`);
  };
  worker.once("ready", announce);
  connection.client.on("ready", announce);

  if (!signal.aborted) await once(signal, "abort");
  await worker.pause(true);
  await current?.catch(() => undefined);
  await worker.close(true);
  connection.client.disconnect();
}
