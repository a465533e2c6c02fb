import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { inspect as show } from "node:util";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { readDataset } from "../../src/api/pipeline/read.js";
import { writeBlocks } from "../../src/api/pipeline/write.js";
import { Run } from "../../src/base/run.js";
import { type Database, fit, read, sample, synthesize } from "../../src/index.js";
import { failure } from "../support.js";
import { PASSWORD, postgresFolder, type Server, select, startPostgres } from "./postgres-server.js";
import { CUSTOMERS, copy, gridsOf, inDuckDb, inSqlite, load, QUICK, SHOP, scratch, sqliteFile } from "./support.js";

const skipped = postgresFolder === undefined && process.env.CI !== "true";
if (skipped) process.stderr.write("PostgreSQL was not found, so it is not tested as a source or target.\n");

const SCHEMA = `
  CREATE SCHEMA "my sales";
  CREATE EXTENSION citext;
  CREATE TYPE mood AS ENUM ('calm', 'it''s bad');
  CREATE DOMAIN percent AS integer CHECK (VALUE BETWEEN 0 AND 100);
  CREATE TABLE team (id serial PRIMARY KEY, lead integer NOT NULL, code varchar(8) NOT NULL UNIQUE CHECK (code ~ '^T'),
    state varchar(9) DEFAULT 'open' CHECK (state IN ('open', 'shut')));
  CREATE TABLE "my sales"."user" (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY, team integer NOT NULL REFERENCES team ON DELETE CASCADE,
    mentor integer REFERENCES "my sales"."user", token uuid NOT NULL DEFAULT gen_random_uuid(), device uuid, mood mood,
    moods mood[], tags text[], scores integer[], doc jsonb, photo bytea, seen timestamptz, wait interval, host inet,
    share percent, pay numeric(8,2) CHECK (pay >= -1.5), active boolean, note citext, spot point,
    twice numeric GENERATED ALWAYS AS (pay * 2) STORED);
  ALTER TABLE team ADD FOREIGN KEY (lead) REFERENCES "my sales"."user";
  CREATE INDEX by_doc ON "my sales"."user" USING gin (doc);
  CREATE UNIQUE INDEX by_code ON team (lower(code));
  CREATE VIEW open_teams AS SELECT id, code FROM team WHERE state = 'open';`;

const ROWS = `
  WITH teams AS (INSERT INTO team (lead, code, state) SELECT i, 'T' || i * 37, (ARRAY['open', 'shut'])[1 + i % 2] FROM generate_series(1, 20) i)
  INSERT INTO "my sales"."user" (team, mentor, token, device, mood, moods, tags, scores, doc, photo, seen, wait, host, share, pay, active, note, spot)
  SELECT 1 + i % 20, nullif(i / 2, 0), md5('t' || i)::uuid, md5('d' || i / 3 * 3 % 330)::uuid, (enum_range(NULL::mood))[1 + i % 2],
    (enum_range(NULL::mood))[1:i % 3], ARRAY['a,"b"', 'x\\' || i, NULL], ARRAY[i, i * i], jsonb_build_object('n', i, 'mail', 'u' || i || '@corp.test'),
    decode(md5('p' || i), 'hex'), '2024-01-01 00:00:00.25+02'::timestamptz + i * interval '31 hours', i % 4 * interval '1 day 2 hours',
    '192.168.0.0'::inet + i * 7, i % 101, i * 1.25, i % 4 = 0, E'tab\\t\\\\N\\n' || i % 3, point(i, 1)
  FROM generate_series(1, 330) i;`;

const DEFINITIONS = `
  SELECT concat_ws(' ', table_name, column_name, udt_name, domain_name, character_maximum_length, is_nullable, column_default,
    identity_generation, generation_expression) FROM information_schema.columns WHERE table_schema IN ('public', 'my sales')
  UNION ALL SELECT conname || regexp_replace(pg_get_constraintdef(oid), '::text(\\[])?|[()]', '', 'g') FROM pg_constraint WHERE oid > 16000
  UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname <> 'pg_catalog'
  UNION ALL SELECT definition FROM pg_views WHERE schemaname = 'public'
  UNION ALL SELECT pg_get_serial_sequence('team', 'id') ORDER BY 1`;
const USERS = 'SELECT u::text FROM "my sales"."user" u ORDER BY id';
const USER = "my sales.user";

describe.skipIf(skipped)("PostgreSQL", () => {
  let server: Server;
  let source: string;
  beforeAll(async () => {
    server = await startPostgres();
    source = await server.create(SCHEMA + ROWS);
  });
  afterAll(() => server?.stop());

  test("declares its constraints in DuckDB's syntax", async () => {
    const { declarations, warnings } = await load(source);
    expect(declarations.get("team")).toMatchObject({
      foreignKeys: [{ columns: ["lead"], references: USER }],
      unique: [["code"]],
      rules: ["regexp_matches(code, '^T')", "state IN ('open', 'shut')"],
    });
    expect(declarations.get(USER)?.rules).toEqual(["pay >= -1.5", '("share" >= 0) AND ("share" <= 100)']);
    expect(warnings).toEqual([expect.stringMatching(/"spot".*"point".*leave it empty/)]);
  });

  test("a new target gets the same definitions and rows, and sequences go on", async () => {
    const target = await server.create();
    expect(await copy(source, target)).toEqual([]);
    for (const query of [DEFINITIONS, USERS]) expect(await select(target, query)).toEqual(await select(source, query));
    expect(await select(target, "INSERT INTO team (lead, code) VALUES (1, 'T') RETURNING id")).toEqual([[21]]);
    expect(await select(target, 'INSERT INTO "my sales"."user" (team) VALUES (1) RETURNING id')).toEqual([[331]]);
  });

  test("a migrated schema is filled with its constraints on and its triggers at rest", async () => {
    const target = await server.create(`${SCHEMA} CREATE TABLE log (team integer REFERENCES team);
      CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO log VALUES (new.id); RETURN new; END';
      CREATE TRIGGER noting AFTER INSERT ON team FOR EACH ROW EXECUTE FUNCTION note()`);
    const before = await select(target, DEFINITIONS);
    expect(await copy(source, target)).toEqual([]);
    await expect(copy(source, target)).rejects.toMatchObject(failure("cannot_write", /rows already; add --replace/));
    await copy(source, target, { replace: true });
    expect(await select(target, USERS)).toEqual(await select(source, USERS));
    expect(await select(target, DEFINITIONS)).toEqual(before);
    expect(await select(target, "INSERT INTO team (lead, code) VALUES (1, 'T'); TABLE log")).toEqual([[21]]);
  });

  test("takes a SQLite database with its constraints, and gives it back", async () => {
    const [first, middle, back] = [sqliteFile(SHOP), await server.create(), scratch("back.sqlite")];
    expect([...(await copy(first, middle)), ...(await copy(middle, back))]).toEqual([]);
    for (const query of [`SELECT * FROM [${CUSTOMERS}]`, 'SELECT * FROM "order"', "SELECT * FROM totals"]) {
      expect(inSqlite(back, query)).toEqual(inSqlite(first, query));
    }
    for (const [values, fault] of [
      ["99, 2", /foreign key/i],
      ["1, 0", /check/i],
    ] as const) {
      const insert = `INSERT INTO "order" (customer, price) VALUES (${values})`;
      await expect(select(middle, insert)).rejects.toThrow(fault);
      expect(() => inSqlite(back, insert)).toThrow(fault);
    }
  });

  test("other engines get what translates, and the rest is named", async () => {
    const [lite, duck] = [scratch("out.sqlite"), scratch("out.duckdb")];
    const warnings = (await copy(source, lite)).join("\n");
    for (const named of ['"point"', "'^T'", '"by_doc"', 'default of column "token"']) expect(warnings).toContain(named);
    expect(inSqlite(lite, "SELECT count(*) FROM open_teams")).toEqual([[10]]);
    expect(() => inSqlite(lite, `UPDATE "${USER}" SET mood = 'odd'`)).toThrow(/CHECK/);
    const migrated = await server.create(SCHEMA);
    await copy(lite, migrated);
    expect(await select(migrated, USERS)).toEqual(await select(source, USERS));
    await copy(source, duck);
    expect(await inDuckDb(duck, 'SELECT tags, scores FROM "my sales"."user" WHERE id = 2')).toEqual([
      [
        ['a,"b"', "x\\2", null],
        [2, 4],
      ],
    ]);
  });

  test("a model fills a migrated schema with valid values that are not real, and keeps no password", async () => {
    const [target, path] = [await server.create(SCHEMA), scratch("all.relddpm")];
    const summaries: unknown[] = [];
    const onSummary = (summary: unknown): unknown => summaries.push(summary);
    await fit(source, { ...QUICK, onSummary, output: path });
    await sample(path, { seed: 1, threads: 1, onSummary, output: target });
    const sensitive = `SELECT unnest(ARRAY[token::text, device::text, photo::text, doc->>'mail']) FROM "my sales"."user"`;
    const real = new Set((await select(source, sensitive)).flat());
    const made = (await select(target, sensitive)).flat();
    expect(made).toHaveLength(4 * 330);
    expect(made.filter((value) => value === null || real.has(value))).toEqual([]);
    const shapes =
      'SELECT DISTINCT length(photo), cardinality(scores), cardinality(tags), spot IS NULL FROM "my sales"."user"';
    expect(await select(target, shapes)).toEqual([[16, 2, 3, true]]);
    expect(JSON.stringify(summaries) + readFileSync(path, "latin1")).not.toContain(PASSWORD);
  });

  test("a required column of an unsupported type gets a neutral value, unless that could break a constraint", async () => {
    const types = `tsvector point path polygon lseg box line circle cidr macaddr macaddr8 xml timetz pg_lsn daterange
      bit(3) varbit point[]`.split(/\s+/);
    const schema = `CREATE TABLE b (n int); CREATE TABLE a (n int, net cidr NOT NULL CHECK (masklen(net) = 8),
      ${types.map((type, i) => `c${i} ${type} NOT NULL`)});`;
    const real = `'secret', '(7,7)', '(7,7)', '(7,7)', '(7,7),(7,7)', '(7,7),(7,7)', '{7,7,7}', '<(7,7),7>', '7.0.0.0/8',
      '07:00:00:00:00:00', '07:00:00:00:00:00', '<secret/>', '07:00+00', '7/7', '[2007-01-01,)', '111', '111', ARRAY[point(7,7)]`;
    const url = await server.create(
      `${schema} INSERT INTO a SELECT i, '10.0.0.0/8', ${real} FROM generate_series(1, 9) i`,
    );
    const target = await server.create(schema);
    await synthesize(url, { ...QUICK, output: target });
    const rows = await select(target, `SELECT DISTINCT net, concat(${types.map((_, i) => `c${i}`)}) FROM a`);
    expect(rows).toEqual([["10.0.0.0/8", expect.not.stringMatching(/secret|7|111/)]]);
  });

  test("the source is one snapshot", async () => {
    const url = await server.create("CREATE TABLE a (n int); CREATE TABLE b (n int)");
    const writer = new pg.Client(url);
    await writer.connect();
    onTestFinished(() => writer.end());
    await writer.query("BEGIN; LOCK b; INSERT INTO a VALUES (1); INSERT INTO b VALUES (1)");
    const reading = gridsOf(url);
    await vi.waitFor(
      async () => expect(await select(url, "SELECT FROM pg_locks WHERE NOT granted")).toHaveLength(1),
      20_000,
    );
    await writer.query("COMMIT");
    expect(await reading).toEqual({ a: [["n"]], b: [["n"]] });
  });

  test("a connection that is lost in the middle of COPY leaves the target as it was", async () => {
    const target = await server.create(`CREATE TABLE a (id serial PRIMARY KEY); INSERT INTO a DEFAULT VALUES;
      CREATE TABLE b (a int REFERENCES a, slow text DEFAULT pg_sleep(60))`);
    const data = { a: [{ id: 5 }], b: Array.from({ length: 20_000 }, () => ({ a: 5 })), c: [{ n: 1 }] };
    const writing = copy(data, target, { replace: true }).catch((error: unknown) => error);
    const cut = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    await vi.waitFor(async () => expect(await select(target, cut)).toEqual([[true]]), 20_000);
    expect(await writing).toMatchObject(failure("cannot_write", /connection was lost/));
    expect(await gridsOf(target)).toEqual({ a: [["id"], ["1"]], b: [["a", "slow"]] });
  });

  test("a stored definition cannot call what changes anything", async () => {
    const target = await server.create("CREATE SEQUENCE kept");
    const run = new Run();
    const { tables, ...loaded } = await readDataset(source, "database", { table: "team" }, run);
    const checks = [
      "setval('kept', 5) > 0",
      "pg_catalog.\"setval\" ('kept', 5) > 0",
      "(0::oid).lo_create > 0",
      "U&\"\\0073etval\"('kept', 5) > 0",
      "E'\\'' <> '' AND setval('kept', 5) > 0 AND E'\\'' <> ''",
      "$$'$$ <> '' AND setval('kept', 5) > 0 AND $$'$$ <> ''",
      "setval/**/('kept', 5) > 0",
      "true)); DROP SEQUENCE kept; SELECT ((1",
    ];
    loaded.definition.catalogue?.tables[0].checks.push(...checks.map((sql) => ({ sql })));
    await writeBlocks(target, { ...loaded, names: ["team"] }, run, [tables]);
    expect(run.warnings.filter((warning) => warning.includes("no safe equivalent"))).toHaveLength(checks.length);
    expect(await select(target, "SELECT nextval('kept'), count(*) FROM team")).toEqual([["1", "20"]]);
  });

  test("faults name their cause, and never the password", async () => {
    const alias = `${source.replace("postgres:", "postgresql:").replace(`:${PASSWORD}`, "")}?password=${PASSWORD}`;
    const reader = await server.create(`CREATE TABLE a (n int); CREATE USER guest PASSWORD '${PASSWORD}'`);
    const guest = reader.replace("tester", "guest");
    const cases: [() => Promise<unknown>, RegExp][] = [
      [() => synthesize(source, { output: alias, replace: true }), /same database as the input/],
      [() => read(source.replace(PASSWORD, `${PASSWORD}x`)), /password authentication failed.*check the user/],
      [() => read(`${source}x`), /does not exist; create the database/],
      [() => read(source.replace(PASSWORD, `${PASSWORD}/#`)), /not a valid URL/],
      [() => read(guest), /permission denied for table a/],
      [() => copy({ a: [{ n: 1 }] }, guest), /permission denied|may not/],
      [() => copy({ a: [{ n: "x" }] }, reader), /invalid input syntax.*column "n"/],
    ];
    for (const [work, message] of cases) {
      const error = await work().catch((error: unknown) => error);
      expect(error).toMatchObject({ name: "RelddpmError", message: expect.stringMatching(message) });
      expect(show(error)).not.toContain(PASSWORD);
    }
  });

  /** A self-signed certificate for "localhost", and its key. */
  function certify(name: string): string[] {
    const paths = ["crt", "key"].map((ending) => scratch(`${name}.${ending}`));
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
    const url = await server.create(`CREATE ROLE visitor LOGIN PASSWORD '${PASSWORD}'; CREATE SCHEMA vault;
      CREATE TABLE vault.keys (id serial PRIMARY KEY); CREATE TABLE a (key int REFERENCES vault.keys); CREATE TABLE b (n int);
      GRANT SELECT ON a, b TO visitor`);
    const { tables, warnings } = await load(url.replace("tester", "visitor"));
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
