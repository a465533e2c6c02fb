import { spawn } from "node:child_process";

export const built = (module: string): string =>
  JSON.stringify(new URL(`../../dist/${module}.js`, import.meta.url).href);
const IMPORTS = `
  import { Run } from ${built("base/run")};
  import { openPendingFile } from ${built("io/files")};
  import { openSink, openSource } from ${built("io/files/formats")};`;

/**
 * Runs `script` against the built package in a process of its own, as `program` within a bash command line. The
 * folder is both its working and its temporary folder, and its standard input stays open and silent.
 */
export function runScript(
  folder: string,
  script: string,
  line = "program",
): Promise<{ status: number | null; stdout: string; stderr: string }> {
  const child = spawn(
    "bash",
    ["-o", "pipefail", "-c", `program() { "$NODE" --input-type=module -e "$SCRIPT" "$@"; }; ${line}`],
    {
      cwd: folder,
      env: { ...process.env, NODE: process.execPath, SCRIPT: IMPORTS + script, TMPDIR: folder },
    },
  );
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].on("data", (text) => {
      output[name] += text;
    });
  }
  return new Promise((resolve) => child.on("close", (status) => resolve({ status, ...output })));
}
