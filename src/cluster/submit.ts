/** Hands a workspace's missing tasks to BullMQ, and waits until their results are in the shared folder. */

import { basename, relative, sep } from "node:path";
import { setTimeout } from "node:timers/promises";
import { type Job, Queue } from "bullmq";
import { clamp, sum } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { findSharedFolder, isRealFolder } from "./files.js";
import { QUEUE_NAME, readFailure, repeatWarnings, type Warnings, writeMessage } from "./message.js";
import { cannotUse, connect } from "./redis.js";
import type { Workspace } from "./workspace.js";

interface QueueSettings {
  /** The URL of the Redis server. */
  readonly queue?: string;
  /** The shared folder. With it, messages hold relative paths, and without it absolute ones. */
  readonly folder?: string;
  /** For how many seconds Redis may be out of reach. */
  readonly queueTimeout: number;
}

interface Submitter {
  /** The real path of the shared folder, if that is named. */
  readonly root: string | undefined;
  /** Resolves when every task is done, and repeats the workers' warnings. After a failure, finished tasks are kept. */
  complete(workspace: Workspace<Warnings>, request: unknown, onShare: (share: number) => void): Promise<void>;
}

const POLL_MS = 100;
const LONGEST_COMMAND_MS = 5000;
/** How long to wait for a worker to start or reconnect before warning that there is none. */
const NO_WORKER_MS = 2000;
const JOB_OPTIONS = {
  attempts: 3,
  backoff: { type: "custom" },
  removeOnComplete: true,
  removeOnFail: { age: 86_400 },
};

/** The jobs of one submission. Their ids are fixed, so that adding one twice does nothing. */
class Jobs {
  readonly #prefix: string;

  constructor(
    private readonly queue: Queue,
    private readonly folder: string,
  ) {
    this.#prefix = `${basename(folder)}-`;
  }

  async #tasksIn(...states: Parameters<Queue["getRanges"]>[0]): Promise<number[]> {
    const ids = (await this.queue.getRanges(states, 0, -1)).filter((id) => id.startsWith(this.#prefix));
    return ids.map((id) => Number(id.slice(this.#prefix.length)));
  }

  async add(tasks: readonly number[]): Promise<void> {
    const jobs = tasks.map((task) => ({
      name: "task",
      data: writeMessage(this.folder, task),
      opts: { ...JOB_OPTIONS, jobId: this.#prefix + task },
    }));
    if (jobs.length > 0) await this.queue.addBulk(jobs);
  }

  async #jobsIn(state: "active" | "failed"): Promise<Map<number, Job | undefined>> {
    const jobs = new Map<number, Job | undefined>();
    for (const task of await this.#tasksIn(state)) jobs.set(task, await this.queue.getJob(this.#prefix + task));
    return jobs;
  }

  async readState() {
    return {
      queued: new Set(await this.#tasksIn("waiting", "delayed", "active", "failed")),
      active: await this.#jobsIn("active"),
      failed: await this.#jobsIn("failed"),
      // Counting them takes CLIENT LIST, which only administrators may run.
      workers: await this.queue.getWorkersCount().catch((error: Error) => {
        if (!/NOPERM|unknown (?:sub)?command/.test(error.message)) throw error;
      }),
    };
  }

  /** Removes the jobs in some states. An active job can only be ended by its worker. */
  async remove(...states: ("waiting" | "delayed" | "failed")[]): Promise<void> {
    await Promise.all((await this.#tasksIn(...states)).map((task) => this.queue.remove(this.#prefix + task)));
  }
}

/** Connects to the queue for the time of some work. */
export async function withSubmitter<Result>(
  { queue: url = "", folder, queueTimeout }: QueueSettings,
  run: Run,
  work: (submitter: Submitter) => Promise<Result>,
): Promise<Result> {
  const root = folder && (await findSharedFolder(folder));
  const timeoutMs = 1000 * queueTimeout;
  const commandTimeout = Math.min(timeoutMs, LONGEST_COMMAND_MS);
  const options = { commandTimeout, enableOfflineQueue: false, autoResendUnfulfilledCommands: false };
  const connection = await connect(url, timeoutMs, options);
  // Errors are reported by the command that fails.
  const queue = new Queue(QUEUE_NAME, { connection: connection.client }).on("error", () => undefined);

  /** Polls until no task is missing, and queues those that Redis does not have. */
  async function follow(
    workspace: Workspace<Warnings>,
    submission: string,
    jobs: Jobs,
    onShare: (share: number) => void,
  ) {
    let [reachedAt, heardAt, share] = [performance.now(), performance.now(), 0];
    for (; ; await setTimeout(POLL_MS)) {
      await run.pause();
      let fault: unknown;
      const note = (error: unknown): undefined => {
        fault = error;
      };
      // Redis is read before the folder: a job that has left the queue then has its receipt, or was lost in a restart.
      const state = await jobs.readState().catch(note);
      await workspace.gather();
      const { missing, tasks } = workspace;
      const begun = sum(missing.map((task) => clamp(Number(state?.active.get(task)?.progress) || 0, 0, 1)));
      share = Math.max(share, (tasks.length - missing.length + begun) / tasks.length);
      onShare(share);
      if (missing.length === 0) return;
      if (!(await isRealFolder(submission))) {
        throw new RelddpmError(
          "queue_failed",
          "another run has ended or replaced the work on this output; run one at a time",
        );
      }
      const failed = missing.find((task) => state?.failed.get(task));
      if (failed !== undefined) throw readFailure(state?.failed.get(failed)?.failedReason ?? "", tasks[failed].name);
      if (state) await jobs.add(missing.filter((task) => !state.queued.has(task))).catch(note);

      const now = performance.now();
      if (fault === undefined) reachedAt = now;
      else if (now - reachedAt > timeoutMs) {
        const isConnected = connection.client.status === "ready";
        throw cannotUse(connection, isConnected ? fault : new Error("the connection was lost"));
      }
      if (state?.workers !== 0) heardAt = now;
      else if (now - heardAt > Math.min(NO_WORKER_MS, timeoutMs)) {
        const message = `no worker is listening on ${connection.description}, so the jobs wait; start "relddpm worker" with the same --queue`;
        run.warn({ code: "no_worker", message });
      }
    }
  }

  const complete: Submitter["complete"] = async (workspace, request, onShare) => {
    let jobs: Jobs | undefined;
    try {
      await workspace.gather();
      if (workspace.missing.length > 0) {
        const submission = await workspace.submit(request);
        jobs = new Jobs(queue, root ? relative(root, submission).replaceAll(sep, "/") : submission);
        // Jobs that failed after an earlier submitter was killed are tried again.
        await jobs.remove("failed").catch(() => undefined);
        await follow(workspace, submission, jobs, onShare);
      }
    } catch (error) {
      await workspace.withdraw();
      throw error;
    } finally {
      await jobs?.remove("waiting", "delayed", "failed").catch(() => undefined);
    }
    for (const { notes } of workspace.receipts) repeatWarnings(notes, run);
  };
  try {
    return await work({ root, complete });
  } finally {
    await queue.close().catch(() => undefined);
    connection.client.disconnect();
  }
}
