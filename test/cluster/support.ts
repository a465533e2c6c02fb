import { type ChildProcess, spawn } from "node:child_process";
import { readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { MAIN, type Outcome, outcomeOf } from "../cli/support.js";
import { joined } from "../scale/models.js";
import { scratchFolder } from "../support.js";
import { PASSWORD, RedisServer } from "./redis-server.js";

export interface WorkerProcess {
  readonly process: ChildProcess;
  readonly outcome: Promise<Outcome>;
  /** What it has printed so far. */
  log(): string;
}

export const until = (check: () => unknown): Promise<unknown> => vi.waitUntil(check, { timeout: 60_000, interval: 10 });

/** Everything below a folder, hidden or not. A folder that vanishes meanwhile gives nothing. */
export function filesIn(folder: string): string[] {
  try {
    return readdirSync(folder, { recursive: true, encoding: "utf8" }).sort();
  } catch {
    return [];
  }
}

export const partsIn = (folder: string): string[] => filesIn(folder).filter((name) => /^part-[^/]*$/.test(name));

/** The rows of a finished output, which holds nothing else. */
export function finished(folder: string): string {
  expect(filesIn(folder)).toEqual(["manifest.json", ...partsIn(folder)]);
  return joined(partsIn(folder).map((name) => join(folder, name)));
}

/** A server, a shared folder and workers that last for the current test. */
export async function startCluster(): Promise<{
  redis: RedisServer;
  queue: string;
  shared: string;
  /** `limits` are flags of the shell's `ulimit`. */
  startWorker(options?: { folder?: string; stallTime?: string; limits?: string }): Promise<WorkerProcess>;
}> {
  const shared = realpathSync(scratchFolder());
  const redis = await RedisServer.start();
  onTestFinished(() => redis.stop());
  return {
    ...{ redis, shared, queue: redis.url },
    async startWorker({ folder, stallTime = "3s", limits } = {}) {
      const flags = [
        "--queue",
        redis.url,
        "--threads",
        "1",
        "--stall-time",
        stallTime,
        ...(folder ? ["--folder", folder] : []),
      ];
      const script = `${limits ? `ulimit ${limits}; ` : ""}exec "$@"`;
      // Temporary files outside the output would show in the shared folder.
      const options = { cwd: shared, env: { ...process.env, TMPDIR: shared } };
      const child = spawn("bash", ["-c", script, "bash", process.execPath, MAIN, "worker", ...flags], options);
      const outcome = outcomeOf(child);
      let log = "";
      child.stderr.on("data", (text) => {
        log += text;
      });
      onTestFinished(async () => {
        child.kill("SIGKILL");
        expect(JSON.stringify(await outcome)).not.toContain(PASSWORD);
      });
      await until(() => log.includes("Waiting for jobs") || child.exitCode !== null);
      expect(log).toContain("Waiting for jobs");
      return { process: child, outcome, log: () => log };
    },
  };
}
