import type { Command } from "commander";
import type { WorkerOptions } from "../api/queue/worker.js";
import { DEVICE, THREADS } from "./flags.js";
import { PURPOSES } from "./overview.js";
import { inTerminal, type ReportFlags } from "./terminal.js";

export function addWorker(program: Command): void {
  program
    .command("worker")
    .description(PURPOSES.worker)
    .requiredOption("--queue <url>", "the Redis server, as in redis://host:6379")
    .option("--folder <path>", "the shared folder, outside which nothing is served (default: the current one)")
    .option("--stall-time <time>", "a job goes to another worker after this one is silent for so long (default: 30s)")
    .option(...DEVICE)
    .option(...THREADS)
    .option("--quiet", "show warnings only")
    .action(async (flags: WorkerOptions & ReportFlags) => {
      const { worker } = await import("../api/queue/worker.js");
      const onStatus = flags.quiet ? undefined : (message: string): void => console.error(message);
      await inTerminal(flags, ({ onProgress: _, ...options }) => worker({ ...options, onStatus }));
    });
}
