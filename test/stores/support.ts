import { join } from "node:path";
import sqlite from "node-sqlite3-wasm";
import { type Dataset, readDataset } from "../../src/api/pipeline/read.js";
import { Run } from "../../src/base/run.js";
import { type Database, read, write } from "../../src/index.js";
import type { Cell } from "../../src/table/column.js";
import { openDuckDb } from "../../src/table/duckdb.js";
import { grid, scratchFolder } from "../support.js";

export const scratch = (name: string): string => join(scratchFolder(), name);

/** Runs statements with foreign keys on, and returns the rows of `query`. */
export function inSqlite(path: string, query: string, statements = ""): unknown[][] {
  const database = new sqlite.Database(path);
  try {
    database.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA foreign_keys = ON; ${statements}`);
    return database.all(query).map(Object.values);
  } finally {
    database.close();
  }
}

export function sqliteFile(statements: string, name = "source.sqlite"): string {
  const path = scratch(name);
  inSqlite(path, "SELECT 1", statements);
  return path;
}

export async function inDuckDb(path: string, sql: string): Promise<unknown[][]> {
  const { connection, close } = await openDuckDb(1, {}, path);
  try {
    return (await connection.runAndReadAll(sql)).getRowsJson();
  } finally {
    close();
  }
}

export async function gridsOf(location: string): Promise<Record<string, Cell[][]>> {
  return Object.fromEntries(Object.entries(await read<Database>(location)).map(([name, table]) => [name, grid(table)]));
}

/** Returns the warnings. */
export async function copy(from: Parameters<typeof write>[0], to: string, options = {}): Promise<string[]> {
  const warnings: string[] = [];
  await write(from, to, { ...options, threads: 1, onWarning: (warning) => warnings.push(warning) });
  return warnings;
}

export async function load(location: string, options = {}): Promise<Dataset & { warnings: string[] }> {
  const run = new Run({ threads: 1 });
  return { ...(await readDataset(location, "database", options, run)), warnings: run.warnings };
}

export const QUICK = { steps: 5, threads: 1, seed: 1 };

/** Awkward names, a tree whose children come first, and one of everything that a catalogue holds. */
export const SHOP = `
  CREATE TABLE [cus"tomer s] (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- numbered; by the engine
    \`select\` VARCHAR(8) NOT NULL UNIQUE,
    tier TEXT DEFAULT 'basic' CONSTRAINT known_tier CHECK ([Tier] IN ('basic', 'gold')),
    boss INTEGER REFERENCES [cus"tomer s],
    photo BLOB
  );
  CREATE TABLE "order" (
    id INTEGER PRIMARY KEY,
    customer INTEGER NOT NULL REFERENCES "CUS""TOMER S" (ID) ON DELETE CASCADE,
    placed DATETIME DEFAULT CURRENT_TIMESTAMP,
    price NUMERIC(8,2) CHECK (price > 0),
    rush BOOLEAN,
    doubled REAL GENERATED ALWAYS AS (price * 2)
  );
  CREATE INDEX by_customer ON "order" (customer, placed DESC);
  CREATE VIEW totals AS SELECT Customer, count(*) AS n FROM [order] GROUP BY Customer;
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 30)
  INSERT INTO [cus"tomer s] SELECT i, 'k''' || (i * 7919), iif(i % 3, 'basic', 'gold'), iif(i < 28, i + 3, NULL),
    unhex(printf('%08x', i * 104729)) FROM n;
  WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 90)
  INSERT INTO "order" SELECT i, 1 + i * 7 % 30, datetime('2024-01-01', (i * 31) || ' hours'), 1.25 * (1 + i * 13 % 40), i % 5 = 0 FROM n;`;
export const CUSTOMERS = 'cus"tomer s';
