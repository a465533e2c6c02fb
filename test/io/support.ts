import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Run } from "../../src/base/run.js";
import { openSink, openSource } from "../../src/io/formats.js";
import { type Cell, cellAt } from "../../src/table/column.js";
import { collect } from "../../src/table/stream.js";
import type { Table } from "../../src/table/table.js";

/** An empty folder that lasts for the current test. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "relddpm-io-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function scratchFile(content: string | Uint8Array, name = "table.csv"): string {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

export async function readTable(path: string): Promise<Table> {
  return collect((await openSource(path)).batches(new Run()));
}

export async function writeTable(path: string, ...batches: Table[]): Promise<void> {
  const sink = await openSink(path, []);
  for (const batch of batches) await sink.write(batch);
  await sink.commit();
}

/** The header, then the rows. */
export function grid(table: Table): Cell[][] {
  const rows = Array.from({ length: table.rowCount }, (_, row) => table.columns.map((column) => cellAt(column, row)));
  return [table.columnNames, ...rows];
}

/** The parts of an expected failure, for `toMatchObject`. */
export const failure = (code: string, message: RegExp): object => ({ code, message: expect.stringMatching(message) });

const built = (module: string): string => JSON.stringify(new URL(`../../dist/${module}.js`, import.meta.url).href);
const IMPORTS = `
  import { Run } from ${built("base/run")};
  import { openPendingFile } from ${built("io/files")};
  import { openSink, openSource } from ${built("io/formats")};`;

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
