/** Connections to PostgreSQL, each with one transaction. */
import pg from "pg";
import { invalidOption } from "../../../base/error.js";
import { quotePath } from "../../../base/text.js";
import { sqlString } from "../../../table/sql-quoting.js";
import { withCleanup } from "../../errors.js";
import { TLS_PARAMETERS, tlsAttempts } from "./tls.js";

const CONNECT_MILLISECONDS = 15_000;

/** Fixes the text format of values, and makes row-level security raise an error instead of hiding rows. */
const SETTINGS = {
  client_encoding: "UTF8",
  standard_conforming_strings: "on",
  DateStyle: "ISO, YMD",
  IntervalStyle: "postgres",
  TimeZone: "UTC",
  extra_float_digits: "3",
  bytea_output: "hex",
  row_security: "off",
  statement_timeout: "0",
  lock_timeout: "60s",
  jit: "off",
};

const parametersOf = (url: string): URLSearchParams => new URLSearchParams(/\?([^#]*)/.exec(url)?.[1]);

/** The schema that a URL names with Prisma's parameter `schema`. */
export const schemaOfUrl = (url: string): string | undefined => parametersOf(url).get("schema") || undefined;

function clientFor(url: string, ssl: pg.ClientConfig["ssl"]): pg.Client {
  const others = new URLSearchParams([...parametersOf(url)].filter(([name]) => !TLS_PARAMETERS.includes(name)));
  try {
    return new pg.Client({
      connectionString: url.replace(/\?[^#]*/, () => `?${others}`),
      ssl,
      connectionTimeoutMillis: CONNECT_MILLISECONDS,
      keepAlive: true,
      keepAliveInitialDelayMillis: CONNECT_MILLISECONDS,
      fallback_application_name: "relddpm",
    });
  } catch (error) {
    if (!(error instanceof TypeError || error instanceof URIError)) throw error;
    // The error is not passed on, since it may hold the password.
    throw invalidOption(
      `${quotePath(url)} is not a valid URL; write postgres://user@host:port/database, with any signs in a password percent-encoded`,
    );
  }
}

/** The server rolls back what was not committed. */
export const disconnect = (client: pg.Client): Promise<void> => client.end().catch(() => undefined);

/** Begins the transaction of a new connection. */
export async function begin(client: pg.Client, mode: string): Promise<pg.Client> {
  const settings = Object.entries(SETTINGS).map(([name, value]) => `SET LOCAL ${name} = ${sqlString(value)}`);
  const close = (): Promise<void> => disconnect(client);
  await withCleanup(close, () => client.query(`BEGIN ${mode}; ${settings.join("; ")}`));
  return client;
}

const NO_TLS = /does not support SSL/;
/** A failure that connecting in the other way, with or without TLS, may avoid. */
const ABOUT_TLS = /SSL|TLS|certificate|pg_hba|insecure/;

/** Connects to a server, and begins a transaction. */
export async function connectPostgres(url: string, mode: string): Promise<pg.Client> {
  const failures: Error[] = [];
  for (const ssl of await tlsAttempts(parametersOf(url))) {
    // The query that is running, or the next one, reports a lost connection.
    const client = clientFor(url, ssl).on("error", () => undefined);
    const failure = await client.connect().then(
      () => undefined,
      (error: Error) => error,
    );
    if (!failure) return begin(client, mode);
    await disconnect(client);
    failures.push(failure);
    if (!ABOUT_TLS.test(failure.message)) break;
  }
  throw failures.find(({ message }) => !NO_TLS.test(message)) ?? failures[0];
}
