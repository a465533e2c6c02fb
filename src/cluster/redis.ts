/** Connects to Redis. Errors never quote the URL or the client's own error, since either may hold the password. */

import { isIP } from "node:net";
import { setTimeout } from "node:timers/promises";
import { Redis, type RedisOptions } from "ioredis";
import { invalidOption, RelddpmError } from "../base/error.js";
import { printable } from "../base/text.js";

interface RedisConnection {
  readonly client: Redis;
  /** What messages call the server. */
  readonly description: string;
}

const RECONNECT_MS = 250;

function parseUrl(text: string): RedisOptions {
  try {
    const { protocol, hostname, port, username, password, pathname, search, hash } = new URL(text);
    if (/^rediss?:$/.test(protocol) && hostname && /^\/?\d*$/.test(pathname) && !search && !hash) {
      const host = hostname.replace(/^\[|\]$/g, "");
      return {
        host,
        port: Number(port || 6379),
        db: Number(pathname.slice(1)),
        username: decodeURIComponent(username) || undefined,
        password: decodeURIComponent(password) || undefined,
        // A proxy in front of several servers chooses one by this name (SNI), which may not be an address.
        tls: protocol === "rediss:" ? { servername: isIP(host) ? undefined : host } : undefined,
      };
    }
  } catch {
    // The error would quote the URL.
  }
  throw invalidOption(
    "--queue must be a URL such as redis://host:6379 or rediss://user:password@host:6379/0; percent-encode signs in the password",
  );
}

const REMEDIES: readonly (readonly [RegExp, string])[] = [
  [
    /Redis Cluster|CROSSSLOT|^MOVED|CLUSTERDOWN|in cluster mode/,
    "use a server without cluster mode, such as a single one with replicas",
  ],
  [/NOPERM/, 'grant the user "~bull:relddpm:* +@all -@admin", or connect as another'],
  [/WRONGPASS|NOAUTH|AUTH/, "check the user and the password"],
  [/DB index/, "check the number at the end of the URL"],
  [/OOM|MISCONF|READONLY/, "see to it that the server takes writes"],
  [/certificate|\bSSL|\bTLS/, "check whether the URL should start with rediss://, and the server's certificate"],
];

/** The first line of a Redis error, with the password masked: a server without AUTH repeats it there. */
export function describeRedisError({ client }: RedisConnection, error: unknown): string {
  const { message, code } = error as Error & { code?: string };
  const { password } = client.options;
  const [line] = (message || code || "no answer").split(/\n|, with args/);
  return printable((password ? line.replaceAll(password, "***") : line).replace(/\.$/, "").slice(0, 200));
}

export function cannotUse(connection: RedisConnection, error: unknown): RelddpmError {
  const reason = describeRedisError(connection, error);
  const [, remedy = "check the host and the port, and that the server runs"] =
    REMEDIES.find(([sign]) => sign.test(reason)) ?? [];
  return new RelddpmError("queue_failed", `cannot use ${connection.description}: ${reason}; ${remedy}`);
}

/** Fails unless the first attempt succeeds in time. A lost connection is then retried until `client.disconnect()`. */
export async function connect(url: string, timeoutMs: number, options: RedisOptions): Promise<RedisConnection> {
  const address = parseUrl(url);
  const client = new Redis({ ...address, ...options, retryStrategy: () => RECONNECT_MS, disconnectTimeout: 100 });
  const connection = { client, description: `the Redis server at ${printable(`${address.host}:${address.port}`)}` };
  const fault = await Promise.race([
    new Promise<Error | undefined>((resolve) => client.on("error", resolve).once("ready", resolve)),
    setTimeout(timeoutMs, new Error("it does not answer"), { ref: false }),
  ]);
  // A cluster spreads a queue's keys over its servers, where no script can reach them together.
  const isCluster = !fault && /^cluster_enabled:1/m.test(await client.info("cluster").catch(() => ""));
  if (fault === undefined && !isCluster) return connection;
  client.disconnect();
  throw cannotUse(connection, fault ?? new Error("it is part of a Redis Cluster, which is not supported"));
}
