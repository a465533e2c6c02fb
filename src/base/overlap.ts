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
