/** Targets that another program uses. That program is a real process: the sqlite3 shell, or Node with DuckDB. */
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { linkSync, lstatSync, readdirSync, readFileSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { type Progress, read, synthesize } from "../../src/index.js";
import { openDuckDb } from "../../src/table/duckdb.js";
import { runScript } from "../io/support.js";
import { failure } from "../support.js";
import { copy, inDuckDb, QUICK, scratch } from "./support.js";

const OURS = { ours: [{ n: 1 }, { n: 2 }] };
const THEIRS = "CREATE TABLE theirs (n INT); INSERT INTO theirs VALUES (1);";
const ADD = "INSERT INTO theirs VALUES (2);";
const COUNTS = "SELECT (SELECT count(*) FROM ours), (SELECT count(*) FROM theirs);";
const IN_USE = failure("cannot_write", /in use by another program; close that program/);

/** A program that takes a line of SQL at a time. `ask` returns the first line that it prints. */
function start(command: string, ...args: string[]) {
  const child = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  const ended = once(child, "exit");
  onTestFinished(() => void child.kill());
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    async ask(sql: string): Promise<string> {
      child.stdin.write(`${sql}\n`);
      return (await lines.next()).value;
    },
    async end(signal?: "SIGKILL"): Promise<void> {
      if (signal) child.kill(signal);
      else child.stdin.end();
      await ended;
    },
  };
}

/** Runs `action` once, while our rows are being loaded. */
const whileWriting = (action: () => void) => ({
  onProgress: ({ phase, done }: Progress) => phase === "writing" && done === 0 && action(),
});

const hasShell = spawnSync("sqlite3", ["-version"]).status === 0;

describe.skipIf(!hasShell && process.env.CI !== "true")("a SQLite file", () => {
  const shell = (path: string, sql: string): string =>
    execFileSync("sqlite3", [path, sql], { encoding: "utf8", stdio: "pipe" }).trim();
  const create = (mode = "DELETE"): string => {
    const path = scratch("app.db");
    shell(path, `PRAGMA journal_mode = ${mode}; ${THEIRS}`);
    return path;
  };
  const hold = async (path: string, sql = "") => {
    const other = start("sqlite3", path);
    await other.ask(`${sql} SELECT count(*) FROM theirs;`);
    return other;
  };

  test("that is open in WAL mode is refused before training, also through a link, and written once closed", async () => {
    const [path, alias] = [create("WAL"), scratch("alias.db")];
    symlinkSync(path, alias);
    const other = await hold(path);
    expect(readFileSync(`${path}-wal`)).toHaveLength(0);
    const phases: string[] = [];
    const onProgress = ({ phase }: Progress) => phases.push(phase);
    await expect(synthesize(OURS.ours, { ...QUICK, output: alias, onProgress })).rejects.toMatchObject(IN_USE);
    expect(phases).not.toContain("training");
    await other.ask(`${ADD} SELECT 1;`);
    await other.end();
    await copy(OURS, alias);
    expect(lstatSync(alias).isSymbolicLink()).toBe(true);
    expect(readdirSync(dirname(path))).toEqual(["app.db"]);
    expect(shell(path, `${COUNTS} PRAGMA integrity_check; PRAGMA journal_mode`)).toBe("2|2\nok\nwal");
  });

  test("that is opened during training is refused at the commit", async () => {
    const path = create("WAL");
    let other: ReturnType<typeof hold> | undefined;
    const onProgress = ({ phase }: Progress): void => {
      if (phase !== "training" || other) return;
      other = hold(path);
      while (!readdirSync(dirname(path)).includes("app.db-shm"));
    };
    const rows = Array.from({ length: 50 }, (_, n) => ({ n: n % 7 }));
    await expect(synthesize(rows, { ...QUICK, output: path, onProgress })).rejects.toMatchObject(IN_USE);
    expect(await (await other)?.ask(`${ADD} SELECT count(*) FROM theirs;`)).toBe("2");
  });

  test.each(["DELETE", "PERSIST", "MEMORY"])("that is open and idle in %s mode gets the rows of both", async (mode) => {
    const path = create();
    const other = start("sqlite3", path);
    await other.ask(`PRAGMA journal_mode = ${mode};`);
    await other.ask(`${ADD} SELECT 1;`);
    await copy(OURS, path);
    expect(await other.ask(`${ADD} ${COUNTS}`)).toBe("2|3");
    await other.end();
    expect(shell(path, `${COUNTS} PRAGMA integrity_check`)).toBe("2|3\nok");
  });

  test("is refused during a long transaction, and written after a short one", async () => {
    const path = create();
    const other = await hold(path, "BEGIN;");
    await expect(copy(OURS, path)).rejects.toMatchObject(IN_USE);
    setTimeout(() => other.ask(`${ADD} COMMIT; SELECT 1;`), 200);
    await copy(OURS, path);
    expect(shell(path, COUNTS)).toBe("2|2");
  });

  test.each(["DELETE", "WAL"])("is busy for others while it is written in %s mode", async (mode) => {
    const path = create(mode);
    expect.assertions(2);
    await copy(
      OURS,
      path,
      whileWriting(() => expect(() => shell(path, ADD)).toThrow(/database is locked/)),
    );
    expect(shell(path, `${ADD} ${COUNTS}`)).toBe("2|2");
  });

  test("that another program creates or replaces meanwhile is kept", async () => {
    const path = scratch("app.db");
    const refusal = failure("cannot_write", /another program created, replaced or removed it/);
    const [creating, replacing] = [() => shell(path, THEIRS), () => renameSync(create(), path)].map(whileWriting);
    await expect(copy(OURS, path, creating)).rejects.toMatchObject(refusal);
    await expect(copy(OURS, path, replacing)).rejects.toMatchObject(refusal);
    expect(shell(path, "SELECT name FROM sqlite_schema; PRAGMA integrity_check")).toBe("theirs\nok");
    expect(readdirSync(dirname(path))).toEqual(["app.db"]);
  });

  test("whose writer was killed is neither read nor written until it is recovered", async () => {
    const path = create();
    shell(path, "INSERT INTO theirs SELECT value FROM generate_series(2, 20000)");
    await (await hold(path, "PRAGMA cache_size = 2; BEGIN; UPDATE theirs SET n = -n;")).end("SIGKILL");
    await expect(read(path)).rejects.toMatchObject(failure("cannot_read", /unfinished transaction.*sqlite3 shell/));
    await expect(copy(OURS, path)).rejects.toMatchObject(failure("cannot_write", /-journal file.*sqlite3 shell/));
    expect(shell(path, "SELECT min(n) FROM theirs")).toBe("1");
    await copy(OURS, path);
    expect(shell(path, COUNTS)).toBe("2|20000");
  });

  test.each(["DELETE", "WAL"])("in %s mode is restored if our process exits in the transaction", async (mode) => {
    const path = create(mode);
    // The first table outgrows SQLite's cache, so that the file or its log has changed by then.
    const script = `
      import { write } from ${JSON.stringify(new URL("../../dist/index.js", import.meta.url).href)};
      const first = Array.from({ length: 3000 }, () => ({ text: "x".repeat(4000) }));
      const onProgress = ({ phase, done }) => phase === "writing" && done === 1 && process.exit(130);
      await write({ first, second: [{ n: 1 }] }, "app.db", { onProgress });`;
    expect((await runScript(dirname(path), script)).status).toBe(130);
    expect(readdirSync(dirname(path))).toEqual(["app.db"]);
    expect(shell(path, "SELECT name FROM sqlite_schema; PRAGMA integrity_check")).toBe("theirs\nok");
  });

  test("that is empty is filled", async () => {
    const path = scratch("app.db");
    writeFileSync(path, "");
    await copy(OURS, path);
    expect(shell(path, "SELECT count(*) FROM ours")).toBe("2");
  });
});

describe("a DuckDB file", () => {
  const SHELL = `
    import { createInterface } from "node:readline";
    import { DuckDBInstance } from "@duckdb/node-api";
    const instance = await DuckDBInstance.create(process.argv[1], { access_mode: process.argv[2], threads: "1" });
    const connection = await instance.connect();
    for await (const sql of createInterface({ input: process.stdin }))
      console.log((await connection.runAndReadAll(sql)).getRows().join());
    connection.closeSync();
    instance.closeSync();`;
  const shellArguments = (path: string, mode: string): string[] => ["--input-type=module", "-e", SHELL, path, mode];
  const create = async (): Promise<string> => {
    const path = scratch("app.duckdb");
    await inDuckDb(path, THEIRS);
    return path;
  };

  test.each(["READ_WRITE", "READ_ONLY"])("that is open as %s is refused, and written once closed", async (mode) => {
    const path = await create();
    const other = start(process.execPath, ...shellArguments(path, mode));
    await other.ask("SELECT 1");
    await expect(copy(OURS, path)).rejects.toMatchObject(IN_USE);
    await other.end();
    await copy(OURS, path);
    expect(await inDuckDb(path, COUNTS)).toEqual([["2", "1"]]);
  });

  test("is busy for others while it is written, also after we have read it", async () => {
    const path = await create();
    await read(path);
    let errors = "";
    const add = (): void => {
      errors = spawnSync(process.execPath, shellArguments(path, "READ_WRITE"), { input: ADD, encoding: "utf8" }).stderr;
    };
    await copy(OURS, path, whileWriting(add));
    expect(errors).toMatch(/Could not set lock/);
    expect(await inDuckDb(path, COUNTS)).toEqual([["2", "1"]]);
  });

  test("that the calling program has open is refused", async () => {
    const path = await create();
    const { close } = await openDuckDb(1, {}, path);
    onTestFinished(close);
    await expect(copy(OURS, path)).rejects.toMatchObject(IN_USE);
  });
});

test.each(["app.sqlite", "app.duckdb"])("a file with a second hard link is refused: %s", async (name) => {
  const path = scratch(name);
  await copy({ theirs: [{ n: 1 }] }, path);
  linkSync(path, scratch(name));
  await expect(copy(OURS, path)).rejects.toMatchObject(failure("cannot_write", /hard links/));
});
