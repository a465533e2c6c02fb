/** A throwaway MariaDB server, or one of MySQL. `MYSQL_BIN` names the folder of its programs, if they are not found. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { delimiter, join } from "node:path";
import mysql from "mysql2/promise";
import { vi } from "vitest";
import { freePort } from "../support.js";
import { PASSWORD, type Server } from "./postgres-server.js";

const { MYSQL_BIN, PATH = "" } = process.env;
const folders = MYSQL_BIN ? [MYSQL_BIN] : [...PATH.split(delimiter), "/usr/sbin", "/usr/bin"];
const find = (name: string): string | undefined => folders.map((folder) => join(folder, name)).find(existsSync);

export const isMariaDb = find("mariadbd") !== undefined;
/** Undefined if there is none. */
export const mysqlProgram = find("mariadbd") ?? find("mysqld");

/** In bytes. No file of the server can grow beyond this, which it takes for a full disk. */
export const LARGEST_FILE = (isMariaDb ? 24 : 50) * 2 ** 20;

/** Runs statements with the server's own settings, as an application would, and returns the rows of the last. */
export async function inMysql(uri: string, sql: string): Promise<unknown[][]> {
  const options = { uri, multipleStatements: true, rowsAsArray: true, dateStrings: true, jsonStrings: true };
  // MySQL asks for its key at a user's first login without TLS.
  const connection = await mysql.createConnection({
    ...options,
    supportBigNumbers: true,
    allowPublicKeyRetrieval: true,
  });
  try {
    const [results] = await connection.query(`DO 0; ${sql || "DO 0"}`);
    const last = (results as unknown[]).at(-1);
    return Array.isArray(last) ? last : [];
  } finally {
    connection.destroy();
  }
}

/** Its time zone and `sql_mode` are ones that would spoil a careless client's work. */
export async function startMysql(extra: readonly string[] = []): Promise<Server> {
  if (mysqlProgram === undefined) throw new Error("MariaDB was not found; install it, or set MYSQL_BIN");
  const folder = mkdtempSync(join(tmpdir(), "relddpm-test-"));
  const common = [
    "--no-defaults",
    `--datadir=${join(folder, "data")}`,
    `--user=${userInfo().username}`,
    "--innodb-autoextend-increment=1",
    "--innodb-flush-log-at-trx-commit=0",
    ...(isMariaDb
      ? ["--innodb-log-file-size=8M", "--debug-no-sync"]
      : ["--mysqlx=OFF", "--skip-log-bin", "--performance-schema=OFF"]),
  ];
  const [program, ...setup] = isMariaDb
    ? [
        find("mariadb-install-db") as string,
        "--auth-root-authentication-method=normal",
        "--skip-test-db",
        "--skip-name-resolve",
      ]
    : [mysqlProgram, "--initialize-insecure"];
  execFileSync(program, [...common, ...setup], { stdio: "ignore" });
  const port = await freePort();
  const place = [`--port=${port}`, "--bind-address=127.0.0.1", `--socket=${join(folder, "socket")}`];
  const settings = ["--character-set-server=utf8mb4", "--default-time-zone=+05:30", "--sql-mode=", "--local-infile=1"];
  const limited = ["-c", `trap "" XFSZ; ulimit -f ${LARGEST_FILE / 512}; exec "$@"`, "sh", mysqlProgram];
  const server = spawn("sh", [...limited, ...common, ...place, ...settings, ...extra], { stdio: "ignore" });
  const ended = once(server, "exit");
  const root = `mysql://root@127.0.0.1:${port}/`;
  await vi.waitFor(() => inMysql(root, ""), { timeout: 60_000, interval: 100 });
  await inMysql(root, `CREATE USER tester IDENTIFIED BY '${PASSWORD}'; GRANT ALL ON *.* TO tester WITH GRANT OPTION`);
  let count = 0;
  return {
    async create(sql = "") {
      const name = `test${count++}`;
      await inMysql(root, `CREATE DATABASE ${name}; USE ${name}; ${sql || "DO 0"}`);
      return `mysql://tester:${PASSWORD}@127.0.0.1:${port}/${name}`;
    },
    async stop() {
      server.kill("SIGKILL");
      await ended;
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
