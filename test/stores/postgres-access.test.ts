/** How a PostgreSQL server is reached: TLS, Prisma's parameters, and schemas that are closed to the user. */
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { type Database, read, synthesize } from "../../src/index.js";
import { failure, sharedFolder } from "../support.js";
import { PASSWORD, postgresFolder, type Server, select, startPostgres } from "./postgres-server.js";
import { copy, gridsOf, load, QUICK } from "./support.js";

describe.skipIf(postgresFolder === undefined && process.env.CI !== "true")("a PostgreSQL server", () => {
  const folder = sharedFolder();
  let server: Server;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.stop());

  /** A self-signed certificate for "localhost", and its key. */
  function certify(name: string): string[] {
    const paths = ["crt", "key"].map((ending) => join(folder, `${name}.${ending}`));
    const flags = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=localhost".split(" ");
    execFileSync("openssl", [...flags, "-out", paths[0], "-keyout", paths[1]], { stdio: "ignore" });
    return paths;
  }

  test("is verified as far as sslmode and sslrootcert ask", async () => {
    const url = await server.create(`CREATE TABLE t (a int); INSERT INTO t VALUES (1)`);
    const attempt = (parameters: string, host = "127.0.0.1"): Promise<string> =>
      read(`${url.replace("127.0.0.1", host)}?${parameters}`).then(
        () => "read",
        ({ message }) => message,
      );
    expect(await attempt("sslmode=prefer")).toBe("read");
    expect(await attempt("sslmode=require")).toMatch(/does not support SSL/);

    const [[own, key], [other]] = [certify("own"), certify("other")];
    const [[data]] = await select(url, "SHOW data_directory");
    for (const [path, name] of [
      [own, "server.crt"],
      [key, "server.key"],
    ]) {
      const lines = readFileSync(path, "utf8").trim().split("\n");
      await select(url, `COPY (SELECT unnest('{${lines.map((line) => `"${line}"`)}}'::text[])) TO '${data}/${name}'`);
    }
    chmodSync(`${data}/server.key`, 0o600);
    await select(url, "ALTER SYSTEM SET ssl = on");
    await select(url, "SELECT pg_reload_conf()");
    await vi.waitFor(async () => expect(await attempt("sslmode=require")).toBe("read"), { timeout: 20_000 });
    for (const [parameters, outcome, host] of [
      [`sslmode=verify-ca&sslrootcert=${own}`, /^read/],
      [`sslmode=verify-full&sslrootcert=${own}`, /^read/, "localhost"],
      [`sslmode=verify-full&sslrootcert=${own}`, /does not match/],
      [`sslmode=require&sslrootcert=${other}`, /self-signed certificate/],
      ["sslrootcert=system", /self-signed certificate/],
      ["sslrootcert=system&sslmode=require", /unsafe with sslmode=require/],
      ["sslmode=require&sslaccept=strict", /self-signed certificate/],
      ["sslmode=required", /"required" is unknown/],
    ] as const)
      expect(await attempt(parameters, host), parameters).toMatch(outcome);
  });

  test("is read and written in the schema that ?schema names", async () => {
    const source =
      await server.create(`CREATE SCHEMA app; CREATE TABLE other (a int); CREATE TYPE app.kind AS ENUM ('x');
      CREATE TABLE app.a (id serial PRIMARY KEY, kind app.kind); CREATE TABLE app.b (a int REFERENCES app.a);
      INSERT INTO app.a (kind) VALUES ('x')`);
    expect(Object.keys(await gridsOf(`${source}?schema=app&connection_limit=5`))).toEqual(["a", "b"]);
    const target = await server.create();
    expect(await copy(`${source}?schema=app`, `${target}?schema=Staging`)).toEqual([]);
    expect(await select(target, `INSERT INTO "Staging".a (kind) VALUES ('x') RETURNING id`)).toEqual([[2]]);
    await expect(read(`${source}?schema=none`)).rejects.toMatchObject(failure("invalid_data", /no schema "none"/));
  });

  test("skips a schema that the user may not read", async () => {
    const url = await server.create(`CREATE ROLE guest LOGIN PASSWORD '${PASSWORD}'; CREATE SCHEMA vault;
      CREATE TABLE vault.keys (id serial PRIMARY KEY); CREATE TABLE a (key int REFERENCES vault.keys); CREATE TABLE b (n int);
      GRANT SELECT ON a, b TO guest`);
    const { tables, warnings } = await load(url.replace("tester", "guest"));
    expect([...tables.keys()]).toEqual(["a", "b"]);
    expect(warnings).toEqual([expect.stringMatching(/schema "vault" is skipped/)]);
  });

  test("takes generated rows under a key whose nulls are equal", async () => {
    const source = await server.create(`CREATE TABLE a (n int); INSERT INTO a VALUES (1);
      CREATE TABLE b (slot int NOT NULL, part int, UNIQUE NULLS NOT DISTINCT (slot, part));
      INSERT INTO b SELECT i % 100, nullif(i / 100, 0) FROM generate_series(0, 199) i`);
    const output = await server.create();
    await synthesize<Database>(source, { ...QUICK, output, scale: 0.5 });
    const [[definition]] = await select(
      output,
      "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'b'::regclass",
    );
    expect(definition).toBe("UNIQUE NULLS NOT DISTINCT (slot, part)");
    expect(Number((await select(output, "SELECT count(*) FROM b WHERE part IS NULL"))[0][0])).toBeGreaterThan(20);
  });
});
