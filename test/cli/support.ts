import { type ChildProcess, spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

export const MAIN = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));

export interface Outcome {
  status: number | null;
  stdout: string;
  stderr: string;
}

export function outcomeOf(child: ChildProcess): Promise<Outcome> {
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]?.setEncoding("utf8").on("data", (text) => {
      output[name] += text;
    });
  }
  return new Promise((resolve) => child.on("close", (status) => resolve({ status, ...output })));
}

/** The words of `line` are the arguments. */
export function start(folder: string, line: string, env = process.env): ChildProcess {
  return spawn(process.execPath, [MAIN, ...line.split(" ")], {
    cwd: folder,
    env,
    timeout: 150_000,
    killSignal: "SIGKILL",
  });
}

export function relddpm(folder: string, line: string, input = ""): Promise<Outcome> {
  const child = start(folder, line);
  child.stdin?.end(input);
  return outcomeOf(child);
}
