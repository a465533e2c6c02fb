/** Dumps as sources, and scripts as targets. An embedded PostgreSQL takes seconds to start, so tests share what they can. */
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { Run } from "../../src/base/run.js";
import { read, synthesize } from "../../src/index.js";
import { piecesOf } from "../../src/io/sql/dump/statements.js";
import { EmbeddedPostgres } from "../../src/io/sql/postgres/embedded.js";
import { failure, scratchFile } from "../support.js";
import { postgresFolder, type Server, select, startPostgres } from "./postgres-server.js";
import { CUSTOMERS, copy, gridsOf, inSqlite, load, QUICK, SHOP, scratch, sqliteFile } from "./support.js";

const lacks = (isThere: boolean): boolean => !isThere && process.env.CI !== "true";

/** What a shell or a dump would take for its own, if it were not kept as text. */
const AWKWARD = "a\n\\.\n\\! echo no\n:HOST\r\n.print no\ngo\n'; -- é😀\\";

test("a script is split where psql splits it", async () => {
  const script = String.raw`-- a; comment
\restrict key
SELECT 'a;
''b', E'c\';', "d;" /* e; /* f; */ ; */, $x$ $$; $x$; SELECT (1;2); ;
CREATE FUNCTION f() BEGIN ATOMIC SELECT CASE WHEN a$b$ THEN 1 END; END;
COPY t (a) FROM stdin;
-- 1;'
\.
SELECT 'open`;
  async function* lines(): AsyncGenerator<string[]> {
    for (const line of script.split("\n")) yield [line];
  }
  const found: unknown[] = [];
  for await (const pieces of piecesOf(lines())) found.push(...pieces.map(({ kind, line, text }) => [kind, line, text]));
  expect(found).toEqual([
    ["comment", 1, "-- a; comment"],
    ["command", 2, "\\restrict key"],
    ["statement", 3, `SELECT 'a;\n''b', E'c\\';', "d;" /* e; /* f; */ ; */, $x$ $$; $x$`],
    ["statement", 4, "SELECT (1;2)"],
    ["statement", 5, "CREATE FUNCTION f() BEGIN ATOMIC SELECT CASE WHEN a$b$ THEN 1 END; END"],
    ["statement", 6, "COPY t (a) FROM stdin"],
    ["rows", 7, "-- 1;'\n"],
    ["unfinished", 9, ""],
  ]);
});

test.each([
  ["app.dump", "PGDMP\u0001\u000e", /archive of pg_dump.*pg_restore -f plain\.sql/],
  ["app.tar", "toc.dat\0", /archive of pg_dump.*pg_restore/],
  ["app.sql", "-- MySQL dump 10.13\nCREATE TABLE `a` (b int);", /dump of MySQL.*`cat app\.sql \| mysql NAME`/],
  ["app.sql.gz", gzipSync("PRAGMA foreign_keys=OFF;\n"), /dump of SQLite.*`gunzip -c app\.sql\.gz \| sqlite3 /],
  ["app.txt", "--\n-- PostgreSQL database dump\n", /end its name in \.sql/],
  ["app.sql", "--\n-- PostgreSQL database dump\n--\nCREATE TABLE a (b int);\n", /cut short: it lacks the last comment/],
  ["app.sql", "CREATE TABLE a (b int);\nCOPY a FROM stdin;\n1\n", /cut short/],
  ["app.sql", "CREATE TABLE a (b int);\n\\i more.sql\n", /line 2 has psql's command .*never run.*psql NAME/],
  ["app.sql", "\\connect a\nCREATE TABLE a ();\n\\connect b\nCREATE TABLE a ();", /several databases/],
  ["app.sql", "INSERT INTO a VALUES (1);", /--data-only/],
])("another dump, or a part of one, is refused with its remedy: %s %#", async (name, content, message) => {
  await expect(read(scratchFile(content, name))).rejects.toThrow(message);
});

test("an embedded PostgreSQL sees no file of this machine, and is stopped when its time is up", async () => {
  const database = new EmbeddedPostgres({ extensions: [], seconds: 1, bytes: 2 ** 20, isBrief: true });
  const client = await database.connect(new Run());
  const [secret, written] = [scratchFile("secret"), scratch("written")];
  await expect(client.query("SELECT pg_read_file($1)", [secret])).rejects.toThrow(/could not open file/);
  await expect(client.query(`COPY (SELECT 1) TO '${written}'`)).rejects.toThrow(/could not open file/);
  expect(existsSync(written)).toBe(false);
  await expect(client.query("DO $$ BEGIN LOOP END LOOP; END $$")).rejects.toThrow(/stopped after 1 second/);
  expect(database.isRunning).toBe(false);
});

test("the loading of a dump can be aborted", async () => {
  const signal = AbortSignal.timeout(300);
  const dump = scratchFile("CREATE TABLE a (b int); DO $$ BEGIN LOOP END LOOP; END $$;", "app.sql");
  await expect(read(dump, { signal })).rejects.toMatchObject({ code: "aborted" });
});

describe.skipIf(lacks(postgresFolder !== undefined))("with PostgreSQL's own programs", () => {
  const SCHEMA = `
    CREATE ROLE keeper; CREATE EXTENSION citext; CREATE SCHEMA "sa;les" AUTHORIZATION keeper;
    CREATE TYPE mood AS ENUM ('ok', 'it''s; $$');
    CREATE TABLE "us'er" (id int GENERATED ALWAYS AS IDENTITY (START WITH 1000 INCREMENT BY 5) PRIMARY KEY,
      mail citext, mood mood, note text CHECK (note <> ''), photo bytea, tags text[], doc jsonb, seen timestamptz,
      size int GENERATED ALWAYS AS (length(note)) STORED,
      CONSTRAINT once UNIQUE NULLS NOT DISTINCT (mail, mood), CONSTRAINT soon UNIQUE (seen) DEFERRABLE INITIALLY DEFERRED);
    CREATE TABLE "sa;les".sale (id serial PRIMARY KEY, buyer int NOT NULL REFERENCES "us'er", price float8);
    CREATE VIEW moods AS SELECT id, mood FROM "us'er";
    CREATE SCHEMA topology; CREATE TABLE topology.layer (n int); INSERT INTO topology.layer VALUES (1);
    INSERT INTO "us'er" (mail, mood, note, photo, tags, doc, seen) VALUES (NULL, 'ok', NULL, NULL, '{}', 'null', NULL),
      ('A@b.test', 'it''s; $$', $n$${AWKWARD}$n$, '\\x00ff', '{"a b","c\\"d",NULL}', '{"a": "\\n"}', '2024-01-01 10:00+02');
    INSERT INTO "sa;les".sale (buyer, price) VALUES (1000, 1e-7), (1005, 'Infinity');`;
  const RIGHTS = `ALTER TABLE "sa;les".sale OWNER TO keeper; GRANT SELECT ON "us'er" TO keeper;
    ALTER TABLE "us'er" ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; COMMENT ON TABLE "us'er" IS 'a;\n\\! b'`;
  const run = (program: string, ...args: string[]): string =>
    execFileSync(join(dirname(realpathSync(join(postgresFolder as string, "initdb"))), program), args, {
      encoding: "utf8",
    });
  let server: Server;
  let source: string;
  beforeAll(async () => {
    server = await startPostgres();
    source = await server.create(SCHEMA + RIGHTS);
  });
  afterAll(() => server?.stop());

  test("a dump is read as its server is, whether it has COPY or INSERT, and its SQL has no superuser", async () => {
    const parts = [
      ["--clean", "--section=pre-data"],
      ["--data-only", "--column-inserts", "--schema=public"],
      ["--data-only", "--exclude-schema=public"],
      ["--section=post-data"],
    ];
    const probe = `CREATE MATERIALIZED VIEW public.seen AS SELECT pg_read_file('/pglite/locale-a');
      CREATE FUNCTION public.own(int) RETURNS int LANGUAGE internal AS 'int4abs';`;
    const dump = scratchFile(
      gzipSync(parts.map((flags) => run("pg_dump", ...flags, source)).join("") + probe),
      "app.sql.gz",
    );
    const [direct, dumped] = [await load(source), await load(dump)];
    expect(dumped.declarations).toEqual(direct.declarations);
    expect(dumped.warnings).toEqual([
      expect.stringMatching(/MATERIALIZED VIEW.* is skipped: absolute path not allowed/),
      expect.stringMatching(/FUNCTION.* is skipped: permission denied for language internal/),
      ...direct.warnings,
    ]);
    expect(await gridsOf(dump)).toEqual(await gridsOf(source));
  });

  test("a script loads with psql, with the same rows and definitions, and its counters go on", async () => {
    const [script, target] = [scratch("out.sql"), await server.create()];
    expect(await copy(source, script)).toEqual([]);
    run("psql", "-X", "-v", "ON_ERROR_STOP=1", "-d", target, "-f", script);
    const definitions = "SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE oid > 16000 ORDER BY conname";
    for (const query of [definitions, `SELECT u::text FROM "us'er" u`, 'TABLE "sa;les".sale', "TABLE moods"])
      expect(await select(target, query)).toEqual(await select(source, query));
    expect(await select(target, `INSERT INTO "us'er" (mail) VALUES ('c') RETURNING id`)).toEqual([[1010]]);
    expect(await select(target, 'INSERT INTO "sa;les".sale (buyer) VALUES (1000) RETURNING id')).toEqual([[3]]);
  });
});

describe.skipIf(lacks(spawnSync("sqlite3", ["-version"]).status === 0))("a script for the sqlite3 shell", () => {
  function restored(script: Buffer): string {
    const path = scratch("restored.sqlite");
    expect(execFileSync("sqlite3", ["-bail", path], { input: script, encoding: "utf8" })).toBe("");
    return path;
  }

  test("has its source's dialect, definitions and rows", async () => {
    const texts = [AWKWARD, "a\n.print no\n/\n", "nul\0within"].map(
      (text) => `(CAST(X'${Buffer.from(text).toString("hex")}' AS TEXT), -9e999)`,
    );
    const source = sqliteFile(`${SHOP} CREATE TABLE notes (note TEXT, size REAL); INSERT INTO notes VALUES ${texts}`);
    const script = scratch("out.sql.gz");
    expect(await copy(source, script)).toEqual([]);
    const target = restored(gunzipSync(readFileSync(script)));
    for (const table of [`[${CUSTOMERS}]`, '"order"', "totals", "(SELECT hex(note), size FROM notes)"])
      expect(inSqlite(target, `SELECT * FROM ${table}`)).toEqual(inSqlite(source, `SELECT * FROM ${table}`));
    expect(() => inSqlite(target, 'UPDATE "order" SET price = 0')).toThrow(/CHECK/);

    const single = scratch("single.sql");
    await copy(source, single, { table: "notes" });
    expect(inSqlite(restored(readFileSync(single)), "SELECT count(*) FROM notes")).toEqual([[3]]);
  });

  test("takes generated rows of a file with --dialect, which no other output takes", async () => {
    const data = scratchFile(
      `size,kind\n${Array.from({ length: 40 }, (_, i) => `${i % 9},${"ab"[i % 2]}\n`).join("")}`,
      "things.csv",
    );
    const output = scratch("out.sql");
    await synthesize(data, { ...QUICK, output, dialect: "sqlite", rows: 7 });
    expect(inSqlite(restored(readFileSync(output)), "SELECT count(*), min(typeof(size)) FROM things")).toEqual([
      [7, "integer"],
    ]);
    const refusal = failure("invalid_option", /--dialect applies only to a \.sql output/);
    await expect(copy(data, scratch("out.csv"), { dialect: "sqlite" })).rejects.toMatchObject(refusal);
  });

  test("is not written if its rows would not load", async () => {
    const source = sqliteFile(
      "CREATE TABLE t (a INT CHECK (a > 0)); PRAGMA ignore_check_constraints = ON; INSERT INTO t VALUES (0)",
    );
    const script = scratch("out.sql");
    await expect(copy(source, script)).rejects.toMatchObject(failure("cannot_write", /CHECK constraint failed/));
    expect(existsSync(script)).toBe(false);
  });
});
