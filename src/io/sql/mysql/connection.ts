/** Connections to MySQL and MariaDB. Of a URL only known parameters are used, so it cannot turn on more of the driver. */
import { readFile } from "node:fs/promises";
import type { Socket } from "node:net";
import type { Connection, ConnectionOptions, QueryError } from "mysql2";
import { invalidOption } from "../../../base/error.js";
import { nearestNames, quote, quotePath } from "../../../base/text.js";
import { reading, withCleanup } from "../../errors.js";
import { escapeBackslashes, SESSION } from "./dialect.js";

const CONNECT_MILLISECONDS = 15_000;
const ROWS_PER_BATCH = 4096;

/** Overrides what a server may have been set to that would cut a result short, or end a slow reading. */
const LIMITS =
  "SET sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_safe_updates = 0, sql_quote_show_create = 1, " +
  "unique_checks = 1, autocommit = 0, lock_wait_timeout = 60, net_write_timeout = 86400, wait_timeout = 86400 " +
  "/*M!100108 , max_statement_time = 0 */ /*!50708 , max_execution_time = 0 */";

/** Each mode by the names that libpq and MySQL's own client have for it. */
const SSL_MODES = {
  disable: /^(?:disabled?|false|0)$/i,
  prefer: /^prefer(?:red)?$/i,
  require: /^(?:required?|accept_invalid_certs)$/i,
  "verify-ca": /^verify[-_]ca$/i,
  "verify-full": /^(?:verify[-_](?:full|identity)|strict|true|1)$/i,
};
type SslMode = keyof typeof SSL_MODES;

const PARAMETERS = ["password", "socket", "sslmode", "sslrootcert", "sslcert", "sslkey", "allowpublickeyretrieval"];
const SYNONYMS: Readonly<Record<string, string>> = {
  ssl: "sslmode",
  sslaccept: "sslmode",
  sslca: "sslrootcert",
  socketpath: "socket",
  unixsocket: "socket",
};
/** An application's URL may hold these for its pool or its own session. They mean nothing to one connection in UTF-8. */
const IRRELEVANT =
  /^(?:charset|encoding|pool|pooltimeout|connectionlimit|connecttimeout|reconnect|timezone|serverversion)$/;

interface Address {
  readonly options: ConnectionOptions & { database: string };
  readonly mode: SslMode;
}

function splitUrl(url: string): { parsed: URL; user: string; password: string; database: string } {
  try {
    const parsed = new URL(url);
    const [user, password, database] = [parsed.username, parsed.password, parsed.pathname.slice(1)].map(
      decodeURIComponent,
    );
    if (database !== "" && !database.includes("@") && parsed.hash === "") return { parsed, user, password, database };
  } catch {
    // The error is not passed on, since it may hold the password.
  }
  throw invalidOption(
    `${quotePath(url)} is not a valid URL; write mysql://user@host:port/database, with any signs in a password percent-encoded`,
  );
}

async function addressOf(url: string): Promise<Address> {
  const { parsed, user, password, database } = splitUrl(url);
  const given = new Map<string, string>();
  for (const [key, value] of parsed.searchParams) {
    const plain = key.toLowerCase().replace(/[-_]/g, "");
    const name = Object.hasOwn(SYNONYMS, plain) ? SYNONYMS[plain] : plain;
    if (PARAMETERS.includes(name)) given.set(name, value);
    else if (!IRRELEVANT.test(name)) {
      throw invalidOption(
        `${quotePath(url)} has the unknown parameter ${quote(key)}; ${nearestNames(key, PARAMETERS)}`,
      );
    }
  }
  const asked =
    given.get("sslmode") ?? (given.has("sslrootcert") ? "verify-ca" : given.has("sslcert") ? "require" : "prefer");
  const modes = Object.keys(SSL_MODES) as SslMode[];
  const named = modes.find((mode) => SSL_MODES[mode].test(asked));
  if (!named)
    throw invalidOption(`"sslmode" in ${quotePath(url)} is ${quote(asked)}; write one of ${modes.join(", ")}`);
  const isSystem = given.get("sslrootcert") === "system" || (named === "verify-ca" && !given.has("sslrootcert"));
  // Anyone can get a certificate from a public authority, so with those only the name proves anything.
  const isTrusted = named === "require" || named === "prefer" ? given.has("sslrootcert") : false;
  const mode = isSystem && named !== "disable" ? "verify-full" : isTrusted ? "verify-ca" : named;
  const [ca, cert, key] = await Promise.all(
    [isSystem ? undefined : given.get("sslrootcert"), given.get("sslcert"), given.get("sslkey")].map((path) =>
      path === undefined ? undefined : reading(quotePath(path), () => readFile(path)),
    ),
  );
  const checks = { rejectUnauthorized: mode.startsWith("verify"), verifyIdentity: mode === "verify-full" };
  const options = {
    host: parsed.hostname.replace(/^\[(.*)\]$/, "$1") || "localhost",
    port: Number(parsed.port || 3306),
    socketPath: given.get("socket"),
    user,
    password: password || (given.get("password") ?? process.env.MYSQL_PWD),
    database,
    allowPublicKeyRetrieval: given.get("allowpublickeyretrieval") === "true",
    ssl: mode === "disable" ? undefined : { ca, cert, key, ...checks },
  };
  return { options, mode };
}

/** One connection. It runs one statement at a time, and gives every value as text. */
export class MysqlClient {
  private constructor(
    private readonly connection: Connection & { stream: Socket },
    readonly database: string,
  ) {
    // The statement that is running, or the next one, reports a lost connection.
    connection.on("error", () => undefined);
  }

  static async #open(options: Address["options"]): Promise<MysqlClient> {
    const { createConnection } = (await import("mysql2")).default;
    const connection = createConnection({
      ...options,
      // Without the first flag, a server cannot ask for a file.
      flags: ["-LOCAL_FILES", "-IGNORE_SPACE"],
      charset: "utf8mb4_general_ci",
      connectTimeout: CONNECT_MILLISECONDS,
      enableKeepAlive: true,
      keepAliveInitialDelay: CONNECT_MILLISECONDS,
      rowsAsArray: true,
      supportBigNumbers: true,
      dateStrings: true,
      jsonStrings: true,
    }) as Connection & { stream: Socket };
    const client = new MysqlClient(connection, options.database);
    // The driver gives TLS no host if that is an IP address, and the certificate would be checked for "localhost".
    Object.assign(connection.stream, { _host: options.host });
    const close = (): void => client.close();
    await withCleanup(close, async () => {
      await new Promise((resolve, reject) => connection.connect((error) => (error ? reject(error) : resolve(0))));
      for (const sql of [...SESSION, LIMITS, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"])
        await client.query(sql);
    });
    return client;
  }

  static async connect(url: string): Promise<MysqlClient> {
    const { options, mode } = await addressOf(url);
    return MysqlClient.#open(options).catch((error: QueryError) => {
      if (mode !== "prefer" || !/^HANDSHAKE_(?:NO_SSL_SUPPORT|SSL_ERROR)$/.test(error.code)) throw error;
      return MysqlClient.#open({ ...options, ssl: undefined });
    });
  }

  #run(sql: string): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.connection.query(escapeBackslashes(sql), (error: unknown, result: unknown) =>
        error ? reject(error) : resolve(result),
      );
    });
  }

  async query(sql: string): Promise<string[][]> {
    const result = await this.#run(sql);
    return Array.isArray(result)
      ? result.map((row) => row.map((value: unknown) => (value === null ? null : `${value}`)))
      : [];
  }

  /** Runs a statement that changes rows, and returns the server's warnings about it. */
  async change(sql: string): Promise<string[]> {
    const { warningStatus } = (await this.#run(sql)) as { warningStatus: number };
    return warningStatus > 0 ? (await this.query("SHOW WARNINGS")).map(([, , message]) => message) : [];
  }

  /** The rows of a query whose values are all text. The server waits while a batch is being used. */
  async *stream(sql: string): AsyncGenerator<(string | null)[][]> {
    const stream = this.connection
      .query(escapeBackslashes(sql))
      .on("error", () => undefined)
      .stream({ highWaterMark: ROWS_PER_BATCH });
    // The driver tells a lost connection only to queries that have a callback.
    const fail = (error: Error): unknown => stream.destroy(error);
    this.connection.once("error", fail);
    try {
      const rows: (string | null)[][] = [];
      for await (const row of stream) if (rows.push(row) === ROWS_PER_BATCH) yield rows.splice(0);
      // A stream that was cut short may seem to have ended.
      await this.query("DO 0");
      yield rows;
    } finally {
      this.connection.off("error", fail);
    }
  }

  /** The server rolls back what was not committed. */
  close(): void {
    this.connection.end(() => undefined);
    this.connection.stream.destroySoon();
  }
}
