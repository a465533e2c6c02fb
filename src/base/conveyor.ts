import type { Run } from "./run.js";
import { openOnWorkers, type Service, type ServiceSource } from "./workers.js";

/**
 * Passes inputs that come one by one through a service without state, here or on workers, and hands the outputs to
 * `consume` in order. Its owner calls `finish`, and in any case `release`.
 */
export class Conveyor<Input, Output> {
  readonly #pending: Promise<Output>[] = [];
  #here: Service<Input, Output> | undefined;
  #remote: ReturnType<typeof openOnWorkers<undefined, Input, Output>> | undefined;

  constructor(
    private readonly source: ServiceSource<undefined, Input, Output>,
    private readonly consume: (output: Output) => Promise<void>,
    private readonly run: Run,
  ) {}

  /** `workers` is 0 for this thread, or else the same in every call. The input must not change afterwards. */
  async push(input: Input, workers: number): Promise<void> {
    const { source, run } = this;
    if (workers === 0) {
      await this.finish();
      this.#here ??= await source.open(undefined, run);
      return this.consume(await this.#here.call(input));
    }
    this.#remote ??= openOnWorkers(source, undefined, { workers, depth: 2, run });
    const task = this.#remote.then(async ({ call }) => (await call(input)).output);
    task.catch(() => {});
    this.#pending.push(task);
    await this.#consumeAllBut(2 * workers);
  }

  async #consumeAllBut(count: number): Promise<void> {
    while (this.#pending.length > count) await this.consume(await (this.#pending.shift() as Promise<Output>));
  }

  finish(): Promise<void> {
    return this.#consumeAllBut(0);
  }

  /** Never fails. */
  async release(): Promise<void> {
    await this.#remote?.then(({ release }) => release()).catch(() => {});
  }
}
