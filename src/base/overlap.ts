import type { Progress, Run } from "./run.js";

/**
 * Yields the results of `count` tasks in order, with up to `concurrency` of them running. A failure is thrown when its
 * result is due. If the caller stops early it must end the running tasks, whose failures are ignored.
 */
export async function* overlapped<Result>(
  count: number,
  concurrency: number,
  start: (index: number) => Promise<Result>,
): AsyncGenerator<Result> {
  const running: Promise<Result>[] = [];
  for (let next = 0; next < count || running.length > 0; ) {
    while (next < count && running.length < concurrency) {
      const task = start(next++);
      task.catch(() => {});
      running.push(task);
    }
    yield await (running.shift() as Promise<Result>);
  }
}

/**
 * Runs tasks on this thread, `lanes` at a time and each with a fork of `run` that has so many `threads`. The results and
 * the warnings keep the tasks' order, and the progress is that of the first unfinished one. A failure aborts the others.
 */
export async function sideBySide<Result>(
  tasks: readonly ((run: Run) => Promise<Result>)[],
  { lanes, threads }: { readonly lanes: number; readonly threads: number },
  run: Run,
): Promise<Result[]> {
  const failed = new AbortController();
  const signal = AbortSignal.any([failed.signal, ...(run.signal ? [run.signal] : [])]);
  const results: Result[] = [];
  const unfinished = new Set(tasks.keys());
  const forks = tasks.map((_, index) => {
    const onProgress = ({ phase, done, total, later }: Progress): void => {
      if (unfinished.values().next().value === index) run.report(phase, done, total, later);
    };
    return run.fork({ threads, signal, onProgress });
  });
  let [next, joined] = [0, 0];
  const lane = async (): Promise<void> => {
    while (next < tasks.length && !failed.signal.aborted) {
      const index = next++;
      try {
        results[index] = await tasks[index](forks[index]);
      } catch (error) {
        failed.abort(error);
      }
      unfinished.delete(index);
      while (joined < next && !unfinished.has(joined)) run.join(forks[joined++]);
    }
  };
  await Promise.all(Array.from({ length: lanes }, lane));
  failed.signal.throwIfAborted();
  return results;
}
