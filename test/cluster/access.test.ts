/** Redis servers as they are hosted: with a restricted user, behind a TLS proxy, or as a cluster. */
import { once } from "node:events";
import { realpathSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { Redis } from "ioredis";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../src/cluster/redis.js";
import { worker } from "../../src/index.js";
import { membersModel } from "../scale/models.js";
import { failure, freePort, scratchFolder } from "../support.js";
import { PASSWORD, RedisServer, skipsRedis } from "./redis-server.js";

test("a TLS connection names its host", async () => {
  let named: string | undefined;
  const server = createServer({
    SNICallback(name, done) {
      named = name;
      done(new Error("no certificate"));
    },
  });
  await once(server.listen(0, "localhost"), "listening");
  onTestFinished(() => void server.close());
  const url = `rediss://localhost:${(server.address() as AddressInfo).port}`;
  await expect(connect(url, 5000, {})).rejects.toMatchObject({ code: "queue_failed" });
  expect(named).toBe("localhost");
});

describe.skipIf(skipsRedis)("a Redis server", () => {
  async function start(...flags: string[]): Promise<RedisServer> {
    const redis = await RedisServer.start(flags);
    onTestFinished(() => redis.stop());
    return redis;
  }

  test("takes work from a user who is no administrator", async () => {
    const redis = await start();
    const admin = new Redis(redis.url);
    await admin.call("ACL", "SETUSER", "app", "on", `>${PASSWORD}`, "~bull:relddpm:*", "+@all", "-@admin");
    admin.disconnect();
    const [queue, stop] = [redis.url.replace("//:", "//app:"), new AbortController()];
    const folder = realpathSync(scratchFolder());
    const serving = worker({ queue, folder, threads: 1, signal: stop.signal }).catch(() => undefined);
    onTestFinished(() => {
      stop.abort();
      return serving;
    });
    const output = join(folder, "out");
    expect(await (await membersModel()).sample({ rows: 10, queue, folder, output })).toMatchObject({ rows: 10 });
  });

  test("in cluster mode is refused as such", async () => {
    const redis = await start(
      "--cluster-enabled",
      "yes",
      "--cluster-port",
      `${await freePort()}`,
      "--dir",
      scratchFolder(),
    );
    const refusal = failure("queue_failed", /part of a Redis Cluster, which is not supported; use a server without/);
    await expect(connect(redis.url, 5000, {})).rejects.toMatchObject(refusal);
  });
});
