import { setImmediate } from "node:timers/promises";

/** Does tasks in groups, one group at a time. A group takes up to `size` of the tasks that wait when its turn comes. */
export class GroupQueue<Task, Result> {
  readonly #waiting: { task: Task; resolve(result: Result): void; reject(error: unknown): void }[] = [];
  #working: Promise<void> | undefined;

  constructor(
    private readonly size: number,
    private readonly perform: (tasks: Task[]) => Promise<readonly Result[]>,
  ) {}

  add(task: Task): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ task, resolve, reject });
      this.#working ??= this.#work();
    });
  }

  /** Waits until every task has ended, well or not. */
  async idle(): Promise<void> {
    await this.#working;
  }

  async #work(): Promise<void> {
    while (this.#waiting.length > 0) {
      // Tasks that were started together get the time to arrive.
      await setImmediate();
      const group = this.#waiting.splice(0, this.size);
      try {
        const results = await this.perform(group.map(({ task }) => task));
        for (const [i, { resolve }] of group.entries()) resolve(results[i]);
      } catch (error) {
        for (const { reject } of group) reject(error);
      }
    }
    this.#working = undefined;
  }
}
