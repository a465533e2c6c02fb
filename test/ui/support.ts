/** Runs the real `relddpm ui`, on a free port and with a temporary folder. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import type { JobRequest, JobState, OpenedSource, OpenRequest, WorkspaceState } from "../../src/ui/protocol.js";

export const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export interface Ui {
  /** With the token, and a slash at its end. */
  url: string;
  folder: string;
  pid: number;
  /** What it has printed on standard error. */
  log(): string;
  /** Sends JSON to a path such as "api/jobs". A refusal rejects, with the problem's fields and `status`. */
  api<Reply = unknown>(method: string, path: string, body?: unknown): Promise<Reply>;
  /** The first thing that `find` gives for the workspace's state. */
  until<Found>(find: (state: WorkspaceState) => Found | undefined | false): Promise<Found>;
  /** Opens something, or uploads the files at these paths, and waits for the inspection to end. */
  open(request: OpenRequest | string[]): Promise<OpenedSource>;
  /** Runs a job, and waits for it to end. */
  run(request: JobRequest): Promise<JobState>;
  /** Gives the exit status, and removes the folder unless it was given. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

export const hasEnded = ({ status }: { status: string }): boolean => status !== "waiting" && status !== "running";

export async function startUi(args: string[] = [], given: { folder?: string; main?: string } = {}): Promise<Ui> {
  const folder = given.folder ?? mkdtempSync(join(tmpdir(), "relddpm-test-"));
  const words = [given.main ?? MAIN, "ui", "--no-open", "--port", "0", "--folder", folder, ...args];
  const child = spawn(process.execPath, words, { stdio: ["ignore", "pipe", "pipe"] });
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const closed = once(child, "close");
  const [url] = await Promise.race([once(createInterface(child.stdout), "line"), closed]);
  if (typeof url !== "string") throw Object.assign(new Error(log), { status: url });

  async function send<Reply>(method: string, path: string, body?: string | Uint8Array): Promise<Reply> {
    const response = await fetch(url + path, { method, body });
    const reply = await response.json();
    if (response.ok) return reply as Reply;
    throw Object.assign(new Error(), reply, { status: response.status });
  }
  const api: Ui["api"] = (method, path, body) => send(method, path, JSON.stringify(body));
  const until: Ui["until"] = async (find) => {
    const [events] = await once(get(`${url}api/events`, { agent: false }), "response");
    try {
      for await (const line of createInterface(events)) {
        const found = line.startsWith("data: ") && find(JSON.parse(line.slice("data: ".length)));
        if (found) return found;
      }
      throw new Error("the server has stopped");
    } finally {
      events.destroy();
    }
  };
  const upload = async (path: string): Promise<string> => {
    const route = `api/uploads?name=${encodeURIComponent(basename(path))}`;
    return (await send<{ upload: string }>("POST", route, readFileSync(path))).upload;
  };
  return {
    url,
    folder,
    pid: child.pid as number,
    log: () => log,
    api,
    until,
    async open(request) {
      const body = Array.isArray(request) ? { uploads: await Promise.all(request.map(upload)) } : request;
      const { id } = await api<OpenedSource>("POST", "api/sources", body);
      return until(({ sources }) => sources.find((source) => source.id === id && hasEnded(source)));
    },
    async run(request) {
      const { id } = await api<JobState>("POST", "api/jobs", request);
      return until(({ jobs }) => jobs.find((job) => job.id === id && hasEnded(job)));
    },
    async stop(signal = "SIGINT") {
      child.kill(signal);
      const [status] = await closed;
      if (!given.folder) rmSync(folder, { recursive: true, force: true });
      return status;
    },
  };
}
