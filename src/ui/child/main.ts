/** The program of a child process. It does the server's tasks, and ends when the server lets go of it or dies. */

import type { RunOptions } from "../../base/run.js";
import { toProblem } from "../problem.js";
import type { FromChild, ToChild } from "../tasks.js";

const PROGRESS_MS = 100;
/** How long an aborted task has to undo its work once the server is gone. */
const GRACE_MS = 3000;

let current: AbortController | undefined;

function send(message: FromChild): void {
  // The server may be gone, which "disconnect" handles.
  if (process.connected) process.send?.(message, undefined, undefined, () => undefined);
}

async function perform(task: Exclude<ToChild, { type: "abort" }>, run: RunOptions): Promise<unknown> {
  if (task.type === "inspect") return (await import("./inspect.js")).inspectSource(task.given, run);
  if (task.type === "job") return (await import("./job.js")).performJob(task.given, run);
  return (await import("./preview.js")).previewRows(task.given, run);
}

process.on("message", async (message: ToChild) => {
  if (message.type === "abort") return current?.abort();
  current = new AbortController();
  let [phase, sentAt] = ["", 0];
  const onProgress: RunOptions["onProgress"] = (progress) => {
    if (progress.phase === phase && performance.now() - sentAt < PROGRESS_MS) return;
    [phase, sentAt] = [progress.phase, performance.now()];
    send({ type: "progress", progress });
  };
  const outcome = await perform(message, { signal: current.signal, onProgress }).then(
    (result): FromChild => ({ type: "result", result }),
    (error: unknown): FromChild => ({ type: "problem", problem: toProblem(error) }),
  );
  current = undefined;
  if (process.connected) send(outcome);
  else process.exit();
});

process.on("disconnect", () => {
  if (!current) process.exit();
  current.abort();
  setTimeout(() => process.exit(), GRACE_MS);
});

// A terminal signals all processes of its group, and it is for the server to stop this one.
for (const signal of ["SIGINT", "SIGHUP"]) process.on(signal, () => undefined);
