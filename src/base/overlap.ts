/**
 * Yields the results of `count` tasks in their order, with up to `breadth` of them under way. A failure is thrown in its
 * turn. Those still under way when the caller stops are the caller's to end, and their failures are ignored.
 */
export async function* overlapped<Result>(
  count: number,
  breadth: number,
  start: (index: number) => Promise<Result>,
): AsyncGenerator<Result> {
  const underWay: Promise<Result>[] = [];
  for (let next = 0; next < count || underWay.length > 0; ) {
    while (next < count && underWay.length < breadth) {
      const task = start(next++);
      task.catch(() => {});
      underWay.push(task);
    }
    yield await (underWay.shift() as Promise<Result>);
  }
}
