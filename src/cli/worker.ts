import { type WorkerOptions, worker } from "../api/queue/worker.js";
import { inTerminal, type ReportFlags } from "./terminal.js";

export async function workerCommand(flags: WorkerOptions & ReportFlags): Promise<void> {
  const onStatus = flags.quiet ? undefined : (message: string): void => console.error(message);
  await inTerminal(flags, ({ onProgress: _, ...options }) => worker({ ...options, onStatus }));
}
