/** Runs tasks in child processes, so that the server stays free and a crash costs one task. */

import { type ChildProcess, fork } from "node:child_process";
import type { Progress } from "../../base/run.js";
import { systemCode } from "../../io/errors.js";
import { problemOf, toProblem } from "../problem.js";
import type { Activity, Problem } from "../protocol.js";
import type { ChildTasks, FromChild, TaskName } from "../tasks.js";

export interface Placement {
  /** Messages name files as they are given, so a task runs beside its data and is given the bare name. */
  cwd?: string;
  temporaryFolder: string;
}

interface Watching {
  signal: AbortSignal;
  /** How long an aborted task may take to undo its work before its process is killed. */
  graceMs: number;
  onProgress(progress: Progress): void;
}

type Outcome<Name extends TaskName> = { result: ChildTasks[Name]["result"] } | { problem: Problem };

export class TaskProcess {
  readonly #child: ChildProcess;
  readonly #ended: Promise<void>;
  /** Settles the task that is under way. */
  #answer: ((outcome: Outcome<TaskName>) => void) | undefined;
  hasEnded = false;

  constructor({ cwd, temporaryFolder }: Placement) {
    const env = { ...process.env, TMPDIR: temporaryFolder, TMP: temporaryFolder, TEMP: temporaryFolder };
    const program = new URL("../child/main.js", import.meta.url);
    this.#child = fork(program, { cwd, env, stdio: ["ignore", "ignore", "inherit", "ipc"] });
    this.#ended = new Promise<string>((resolve) => {
      this.#child.on("exit", (status, signal) => resolve(`ended with ${signal ?? `status ${status}`}`));
      // Any other error is a message that came too late for a process that is ending.
      this.#child.on(
        "error",
        (error) => this.#child.pid === undefined && resolve(`did not start (${systemCode(error)})`),
      );
    }).then((how) => {
      this.hasEnded = true;
      const message = `the process for this work ${how}, which may be for lack of memory; try again, or with less data`;
      this.#answer?.({ problem: problemOf("crashed", message) });
    });
  }

  /** Await each task before the next. */
  async perform<Name extends TaskName>(
    type: Name,
    given: ChildTasks[Name]["given"],
    { signal, graceMs, onProgress }: Watching,
  ): Promise<Outcome<Name>> {
    const child = this.#child;
    let timer: NodeJS.Timeout | undefined;
    const abort = (): void => {
      child.send?.({ type: "abort" });
      timer = setTimeout(() => child.kill("SIGKILL"), graceMs);
    };
    signal.addEventListener("abort", abort);
    const outcome = await new Promise((resolve) => {
      this.#answer = resolve;
      child.on("message", (message: FromChild) =>
        message.type === "progress" ? onProgress(message.progress) : resolve(message),
      );
      child.send?.({ type, given });
    });
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
    child.removeAllListeners("message");
    return outcome as Outcome<Name>;
  }

  /** Ends a process that has no task. */
  async end(): Promise<void> {
    const timer = setTimeout(() => this.#child.kill("SIGKILL"), 1000);
    if (this.#child.connected) this.#child.disconnect();
    await this.#ended;
    clearTimeout(timer);
  }
}

/** Of a task that goes through its phases many times, only the last are kept. */
const MOST_PHASES = 200;

export interface QueuedTask<Name extends TaskName> extends Placement, Pick<Watching, "graceMs"> {
  type: Name;
  given: ChildTasks[Name]["given"];
  /** Called before the activity counts as ended, with the result if there is one. */
  settle(result: ChildTasks[Name]["result"] | undefined): Promise<void> | void;
}

/** Runs tasks one after another, each in a process of its own, and keeps each one's activity up to date. */
export class TaskQueue {
  #last: Promise<void> = Promise.resolve();
  readonly #open = new Map<Activity, { controller: AbortController; running?: Promise<void> }>();

  constructor(private readonly events: { changed(): void; progressed(): void }) {}

  /** It takes the place of any task that the activity has. */
  add<Name extends TaskName>(activity: Activity, task: QueuedTask<Name>): void {
    this.#open.get(activity)?.controller.abort();
    const entry: { controller: AbortController; running?: Promise<void> } = { controller: new AbortController() };
    this.#open.set(activity, entry);
    const fresh: Activity = {
      status: "waiting",
      phases: [],
      secondsLeft: undefined,
      startedAt: undefined,
      endedAt: undefined,
      problem: undefined,
    };
    Object.assign(activity, fresh);
    this.events.changed();
    const { signal } = entry.controller;
    this.#last = this.#last.then(() => {
      if (!signal.aborted) entry.running = this.#run(activity, task, signal);
      return entry.running;
    });
  }

  async #run<Name extends TaskName>(activity: Activity, task: QueuedTask<Name>, signal: AbortSignal): Promise<void> {
    Object.assign(activity, { status: "running", startedAt: Date.now() });
    this.events.changed();
    let [phaseStarted, expectedEnd] = [0, 0];
    const onProgress = (progress: Progress): void => {
      if (signal.aborted) return;
      const { phases } = activity;
      const last = phases.at(-1);
      if (last?.phase === progress.phase) phases.pop();
      else phaseStarted = performance.now();
      if (last) Object.assign(last, { done: last.total, secondsLeft: undefined });
      const [seconds, share] = [(performance.now() - phaseStarted) / 1000, Math.min(1, progress.done / progress.total)];
      const secondsLeft = seconds > 0.5 && share > 0 ? (seconds * (1 - share)) / share : undefined;
      phases.push({ ...progress, secondsLeft });
      // The phases that say nothing of what follows them count down from the last one that did.
      const now = performance.now() / 1000;
      if (secondsLeft !== undefined && progress.later !== undefined)
        expectedEnd = now + secondsLeft + progress.later * (seconds + secondsLeft);
      activity.secondsLeft = expectedEnd > now ? Math.max(expectedEnd - now, secondsLeft ?? 0) : undefined;
      if (phases.length > MOST_PHASES) phases.shift();
      this.events.progressed();
    };
    const child = new TaskProcess(task);
    const outcome = await child.perform(task.type, task.given, { signal, graceMs: task.graceMs, onProgress });
    await child.end();
    if (this.#open.get(activity)?.controller.signal !== signal) return;
    // A task that finished in spite of being cancelled is done, since it may have written to a database.
    let problem = "problem" in outcome ? outcome.problem : undefined;
    try {
      await task.settle("result" in outcome ? outcome.result : undefined);
    } catch (error) {
      problem ??= toProblem(error);
    }
    if (this.#open.get(activity)?.controller.signal !== signal) return;
    if (!problem) this.#finish(activity, { status: "done" });
    else this.#finish(activity, signal.aborted ? { status: "cancelled" } : { status: "failed", problem });
  }

  #finish(activity: Activity, end: Pick<Activity, "status" | "problem">): void {
    this.#open.delete(activity);
    const last = activity.phases.at(-1);
    if (last) Object.assign(last, { secondsLeft: undefined }, end.status === "done" && { done: last.total });
    Object.assign(activity, end, { endedAt: Date.now(), secondsLeft: undefined });
    this.events.changed();
  }

  /** Resolves once the activity's process is gone. */
  async cancel(activity: Activity): Promise<void> {
    const entry = this.#open.get(activity);
    entry?.controller.abort();
    if (entry?.running) await entry.running;
    else if (entry) this.#finish(activity, { status: "cancelled" });
  }

  async cancelAll(): Promise<void> {
    await Promise.all([...this.#open.keys()].map((activity) => this.cancel(activity)));
    await this.#last;
  }
}
