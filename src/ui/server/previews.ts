/** Previews, from a process that stays between them and so keeps its model loaded. */

import { parseOptions } from "../../api/options/parse.js";
import type { Progress } from "../../base/run.js";
import type { PreviewEvent, PreviewRequest } from "../protocol.js";
import type { ChildTasks } from "../tasks.js";
import type { Jobs } from "./jobs.js";
import { TaskProcess } from "./processes.js";
import { asFlagValues } from "./recipe.js";
import { checkOffered } from "./setup.js";
import type { UiWorkspace } from "./workspace.js";

/** A preview that does not stop within this time costs the process, and the next one has to load the model again. */
const GRACE_MS = 3000;
const IDLE_MS = 15 * 60_000;

export class Previews {
  #process: TaskProcess | undefined;
  #latest: AbortController | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #idle: NodeJS.Timeout | undefined;

  constructor(
    private readonly workspace: UiWorkspace,
    private readonly jobs: Jobs,
  ) {}

  /** Refuses a bad request before any event is sent. */
  prepare(request: PreviewRequest): ChildTasks["preview"]["given"] {
    const { path: model, source } = this.jobs.inputOf(request.model, "model");
    const given = checkOffered("sample", request.options);
    const paths = this.jobs.referencesIn("sample", given).map(([name, { path }]) => [name, path]);
    const options = { ...asFlagValues("sample", given), ...Object.fromEntries(paths) };
    parseOptions("sample", options);
    return { model, options, baseline: this.workspace.placeOf("sources", source.id).baseline };
  }

  /** Cancels the preview before it, and gives its own last event. */
  run(
    given: ChildTasks["preview"]["given"],
    closed: AbortSignal,
    onProgress: (progress: Progress) => void,
  ): Promise<PreviewEvent> {
    this.#latest?.abort();
    const controller = new AbortController();
    this.#latest = controller;
    closed.addEventListener("abort", () => controller.abort());
    const { signal } = controller;
    clearTimeout(this.#idle);
    const event = this.#last.then(async (): Promise<PreviewEvent> => {
      if (signal.aborted) return { type: "cancelled" };
      if (!this.#process || this.#process.hasEnded) this.#process = new TaskProcess(this.workspace);
      const outcome = await this.#process.perform("preview", given, { signal, graceMs: GRACE_MS, onProgress });
      if (this.#latest === controller) this.#idle = setTimeout(() => this.stop(), IDLE_MS).unref();
      if (signal.aborted) return { type: "cancelled" };
      return "result" in outcome
        ? { type: "result", ...outcome.result }
        : { type: "problem", problem: outcome.problem };
    });
    this.#last = event.catch(() => undefined);
    return event;
  }

  /** Ends the process. A later preview starts another. */
  async stop(): Promise<void> {
    this.#latest?.abort();
    this.#latest = undefined;
    clearTimeout(this.#idle);
    this.#last = this.#last.then(() => this.#process?.end());
    await this.#last;
  }
}
