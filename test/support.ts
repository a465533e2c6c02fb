import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished } from "vitest";
import { Run } from "../src/base/run.js";
import { openSink, openSource } from "../src/io/files/formats.js";
import { type Cell, cellAt } from "../src/table/column.js";
import { collect } from "../src/table/stream.js";
import type { Table } from "../src/table/table.js";

/** An empty folder that lasts for the current test. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "relddpm-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** An empty folder that the tests of a file share. */
export function sharedFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "relddpm-test-"));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function scratchFile(content: string | Uint8Array, name = "table.csv"): string {
  const path = join(scratchFolder(), name);
  writeFileSync(path, content);
  return path;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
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
