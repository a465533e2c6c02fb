/** A throwaway PostgreSQL server. `POSTGRES_BIN` names the folder of its programs, if they are not found. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import pg from "pg";
import { vi } from "vitest";
import { freePort } from "../support.js";

const DEBIAN = "/usr/lib/postgresql";
const folders = process.env.POSTGRES_BIN
  ? [process.env.POSTGRES_BIN]
  : [
      ...(process.env.PATH ?? "").split(delimiter),
      ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, "bin")) : []),
    ];

/** Undefined if there is none. */
export const postgresFolder = folders.find((folder) => existsSync(join(folder, "initdb")));

export const PASSWORD = "s3cr3t-Pw";

export async function select(url: string, sql: string): Promise<unknown[][]> {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return [await client.query({ text: sql, rowMode: "array" })].flat().at(-1)?.rows ?? [];
  } finally {
    await client.end();
  }
}

export interface Server {
  /** The URL of a new database, in which `sql` has run. */
  create(sql?: string): Promise<string>;
  stop(): Promise<void>;
}

export async function startPostgres(): Promise<Server> {
  if (postgresFolder === undefined) throw new Error("PostgreSQL was not found; install it, or set POSTGRES_BIN");
  const folder = mkdtempSync(join(tmpdir(), "relddpm-test-"));
  // The server refuses to run as root.
  const idOf = (flag: string): number => Number(execFileSync("id", [flag, "nobody"]));
  const user = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder };
  writeFileSync(join(folder, "password"), PASSWORD);
  const settings = "-D data -U tester -A password --pwfile password -E UTF8 --no-locale --no-sync";
  execFileSync(join(postgresFolder, "initdb"), settings.split(" "), options);
  const port = await freePort();
  const frugal = ["shared_buffers=16MB", "wal_level=minimal", "max_wal_senders=0", "autovacuum=off", "jit=off"];
  const flags = [
    "-D",
    "data",
    "-F",
    "-h",
    "127.0.0.1",
    "-p",
    `${port}`,
    "-k",
    "",
    ...frugal.map((each) => `--${each}`),
  ];
  const server = spawn(join(postgresFolder, "postgres"), flags, { ...options, stdio: "ignore" });
  const ended = once(server, "exit");
  const urlOf = (database: string): string => `postgres://tester:${PASSWORD}@127.0.0.1:${port}/${database}`;
  await vi.waitFor(() => select(urlOf("postgres"), "SELECT"), { timeout: 30_000 });
  let count = 0;
  return {
    async create(sql = "") {
      const name = `test${count++}`;
      await select(urlOf("postgres"), `CREATE DATABASE ${name}`);
      await select(urlOf(name), sql);
      return urlOf(name);
    },
    async stop() {
      server.kill("SIGQUIT");
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
