/** Hands a workspace's missing tasks to BullMQ, and waits until their results are in the shared folder. */
import { realpath } from "node:fs/promises";
import { basename, relative, sep } from "node:path";
import { setTimeout } from "node:timers/promises";
import { Queue } from "bullmq";
import { clamp, sum } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { quotePath } from "../base/text.js";
import { cannotWrite, reading } from "../io/errors.js";
import { isRealFolder, isWithin } from "./layout.js";
import { QUEUE_NAME, readFailure, writeMessage } from "./message.js";
import { cannotUse, connect, type RedisConnection } from "./redis.js";
import type { Workspace } from "./workspace.js";

interface SubmitSettings {
  readonly url: string;
  /** The shared folder. With it, messages hold relative paths, and without it absolute ones. */
  readonly folder?: string;
  /** How long Redis may be out of reach. */
  readonly timeoutMs: number;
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

/** The state of a submission's jobs in Redis, by task. */
interface QueueState {
  readonly queued: ReadonlySet<number>;
  readonly shares: ReadonlyMap<number, number>;
  readonly failures: ReadonlyMap<number, string>;
  readonly workers: number;
}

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
    if (tasks.length === 0) return;
    await this.queue.addBulk(
      tasks.map((task) => ({
        name: "task",
        data: writeMessage(this.folder, task),
        opts: { ...JOB_OPTIONS, jobId: this.#prefix + task },
      })),
    );
  }

  async readState(): Promise<QueueState> {
    const queued = new Set(await this.#tasksIn("waiting", "delayed", "active", "failed"));
    const [shares, failures] = [new Map<number, number>(), new Map<number, string>()];
    for (const task of await this.#tasksIn("active")) {
      shares.set(task, clamp(Number((await this.queue.getJob(this.#prefix + task))?.progress) || 0, 0, 1));
    }
    for (const task of await this.#tasksIn("failed")) {
      const job = await this.queue.getJob(this.#prefix + task);
      if (job) failures.set(task, job.failedReason ?? "");
    }
    return { queued, shares, failures, workers: await this.queue.getWorkersCount() };
  }

  /** Removes the jobs in some states. An active job can only be ended by its worker. */
  async remove(...states: ("waiting" | "delayed" | "failed")[]): Promise<void> {
    await Promise.all((await this.#tasksIn(...states)).map((task) => this.queue.remove(this.#prefix + task)));
  }
}

/** Submits tasks to the queue and waits for their results. Its owner calls `close`. */
export class Submitter {
  readonly #queue: Queue;

  private constructor(
    private readonly connection: RedisConnection,
    private readonly root: string | undefined,
    private readonly timeoutMs: number,
    private readonly run: Run,
  ) {
    this.#queue = new Queue(QUEUE_NAME, { connection: connection.client });
    // Errors are reported by the command that fails.
    this.#queue.on("error", () => undefined);
  }

  static async open({ url, folder, timeoutMs }: SubmitSettings, run: Run): Promise<Submitter> {
    const root = folder && (await reading(`the shared folder ${quotePath(folder)}`, () => realpath(folder)));
    const commandTimeout = Math.min(timeoutMs, LONGEST_COMMAND_MS);
    const options = { commandTimeout, enableOfflineQueue: false, autoResendUnfulfilledCommands: false };
    return new Submitter(await connect(url, timeoutMs, options), root, timeoutMs, run);
  }

  /** Refuses a place for results, given by its real path, that lies outside the shared folder. */
  checkHome(home: string): void {
    if (this.root === undefined || isWithin(this.root, home)) return;
    throw cannotWrite(
      quotePath(home),
      `it is outside the shared folder ${quotePath(this.root)}; choose a place inside`,
    );
  }

  /** Resolves when every task is done. After a failure, the workspace keeps the finished ones. */
  async complete(workspace: Workspace<unknown>, request: unknown, onShare: (share: number) => void): Promise<void> {
    let jobs: Jobs | undefined;
    try {
      await workspace.gather();
      if (workspace.missing.length === 0) return;
      const submission = await workspace.submit(request);
      jobs = new Jobs(this.#queue, this.root ? relative(this.root, submission).replaceAll(sep, "/") : submission);
      // Jobs that failed after an earlier submitter was killed are tried again.
      await jobs.remove("failed").catch(() => undefined);
      await this.#follow(workspace, submission, jobs, onShare);
    } catch (error) {
      await workspace.withdraw();
      throw error;
    } finally {
      await jobs?.remove("waiting", "delayed", "failed").catch(() => undefined);
    }
  }

  async #follow(
    workspace: Workspace<unknown>,
    submission: string,
    jobs: Jobs,
    onShare: (share: number) => void,
  ): Promise<void> {
    const { connection, run } = this;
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
      const begun = sum(missing.map((task) => state?.shares.get(task) ?? 0));
      share = Math.max(share, (tasks.length - missing.length + begun) / tasks.length);
      onShare(share);
      if (missing.length === 0) return;
      if (!(await isRealFolder(submission))) {
        throw new RelddpmError(
          "queue_failed",
          "another run has ended or replaced the work on this output; run one at a time",
        );
      }
      const failed = missing.find((task) => state?.failures.has(task));
      if (failed !== undefined) throw readFailure(state?.failures.get(failed) ?? "", tasks[failed].name);
      if (state) await jobs.add(missing.filter((task) => !state.queued.has(task))).catch(note);

      const now = performance.now();
      if (fault === undefined) reachedAt = now;
      else if (now - reachedAt > this.timeoutMs) throw cannotUse(connection, this.#explain(fault));
      if (state?.workers !== 0) heardAt = now;
      else if (now - heardAt > Math.min(NO_WORKER_MS, this.timeoutMs)) {
        run.warn({
          code: "no_worker",
          message: `no worker is listening on ${connection.description}, so the jobs wait; start "relddpm worker" with the same --queue`,
        });
      }
    }
  }

  #explain(fault: unknown): unknown {
    return this.connection.client.status === "ready" ? fault : new Error("the connection was lost");
  }

  async close(): Promise<void> {
    await this.#queue.close().catch(() => undefined);
    this.connection.client.disconnect();
  }
}
