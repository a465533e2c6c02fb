import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Data } from "../../src/api/data.js";
import { read, write } from "../../src/api/read-write.js";
import type { ReadOptions } from "../../src/io/read-options.js";
import type { Cell } from "../../src/table/column.js";
import { openDuckDb } from "../../src/table/duckdb.js";
import type { Table } from "../../src/table/table.js";
import { grid, scratchFile, scratchFolder } from "../support.js";

export const QUICK = { steps: 2, threads: 1, seed: 1, preset: "fast" } as const;

export async function load(
  content: string | Uint8Array,
  name = "table.csv",
  options: ReadOptions = {},
): Promise<{ table: Table; rows: Cell[][]; warnings: string }> {
  const warnings: string[] = [];
  const table = await read(scratchFile(content, name), { ...options, onWarning: (text) => warnings.push(text) });
  return { table, rows: grid(table), warnings: warnings.join("\n") };
}

/** The path of a new file with the data. */
export async function saved(data: Data, name: string): Promise<string> {
  const path = join(scratchFolder(), name);
  await write(data, path, { threads: 1 });
  return path;
}

export async function bytesOf(data: Data, name: string): Promise<Buffer> {
  return readFileSync(await saved(data, name));
}

export async function query(sql: string): Promise<unknown[][]> {
  const { connection, close } = await openDuckDb(1);
  try {
    return (await connection.runAndReadAll(sql)).getRowsJson();
  } finally {
    close();
  }
}
