/** What only MySQL and MariaDB have. The rest is in contract.test.ts. */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { join } from "node:path";
import { inspect as show } from "node:util";
import mysql from "mysql2/promise";
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { writeBlocks } from "../../src/api/pipeline/write.js";
import { Run } from "../../src/base/run.js";
import { complete, fit, read, sample, synthesize } from "../../src/index.js";
import { failure, sharedFolder } from "../support.js";
import { ACCOUNTS, hashPassword, logIn, NOTES, startApplication } from "./application.js";
import { inMysql, isMariaDb, LARGEST_FILE, mysqlProgram, startMysql } from "./mysql-server.js";
import { PASSWORD, type Server } from "./postgres-server.js";
import { copy, gridsOf, inDuckDb, load, QUICK, scratch, sqliteFile } from "./support.js";

const skipped = mysqlProgram === undefined && process.env.CI !== "true";
if (skipped) process.stderr.write("MariaDB was not found, so it is not tested as a source or target.\n");

const SCHEMA = String.raw`
  CREATE TABLE team (id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY, code VARCHAR(8) CHARACTER SET latin1 NOT NULL UNIQUE,
    shard INT INVISIBLE DEFAULT 3, motto VARCHAR(20) DEFAULT 'it''s \\ "so"', CONSTRAINT known CHECK (code REGEXP '^T' AND motto <> 'a\'b\\'));
  CREATE TABLE user (id BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY, team INT UNSIGNED NOT NULL, seat CHAR(1) NOT NULL,
    active TINYINT(1) NOT NULL DEFAULT 1, level TINYINT(1), mood ENUM('calm', 'it''s, bad'), rights SET('r', 'w') NOT NULL,
    doc JSON, born DATE NOT NULL DEFAULT '0000-00-00', seen TIMESTAMP(3) NULL ON UPDATE CURRENT_TIMESTAMP(3), gone DATETIME,
    stock SMALLINT UNSIGNED, big BIGINT UNSIGNED, ratio FLOAT, since YEAR, flag BIT(1), mask BIT(8), uid BINARY(4), bio TEXT,
    spot POINT NOT NULL, live TINYINT AS (IF(gone IS NULL, 1, NULL)) VIRTUAL,
    UNIQUE KEY one_seat (team, seat, live), KEY code (bio(5)), FULLTEXT KEY words (bio),
    CONSTRAINT in_team FOREIGN KEY (team) REFERENCES team (id) ON DELETE CASCADE);
  CREATE VIEW sizes AS SELECT code, count(*) AS n FROM team JOIN user ON user.team = team.id GROUP BY code;`;
const numbers = (count: number): string =>
  `(WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < ${count - 1}) SELECT i FROM n) AS n`;
const ROWS = `SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
  INSERT INTO team (id, code) SELECT i, concat('Té', i * 37) FROM ${numbers(20)};
  INSERT INTO user (id, team, seat, active, level, mood, rights, doc, born, seen, gone, stock, big, ratio, since, flag, mask, uid, bio, spot)
  SELECT i + 1, i % 20, char(97 + i DIV 20 % 4), i % 3 > 0, i % 4, 1 + i % 2, i % 4, json_object('n', i % 5),
    IF(i % 3, DATE '1980-01-01' + INTERVAL i * 17 DAY, '0000-00-00'), TIMESTAMP '2024-01-01 05:30:00.25' + INTERVAL i HOUR,
    IF(i >= 80, '2024-06-01', NULL), i % 7, 18446744073709551615 - i, 16777216 - i, 1990 + i % 9, i % 2, i, unhex(hex(268435456 + i * 7919)),
    concat('a', char(i % 2 * 92 USING utf8mb4)), point(i, 1) FROM ${numbers(120)}`;

const definitionOf = async (url: string, table: string): Promise<string> =>
  `${(await inMysql(url, `SHOW CREATE TABLE ${table}`))[0][1]}`;
const tablesOf = async (url: string): Promise<unknown[]> => (await inMysql(url, "SHOW TABLES")).flat();

describe.skipIf(skipped)("MySQL and MariaDB", () => {
  const certificates = sharedFolder();
  let server: Server;
  let source: string;
  beforeAll(async () => {
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
    const [key, certificate] = ["key.pem", "cert.pem"].map((name) => join(certificates, name));
    execFileSync("openssl", [...request.split(" "), "-keyout", key, "-out", certificate], { stdio: "ignore" });
    server = await startMysql([`--ssl-key=${key}`, `--ssl-cert=${certificate}`]);
    source = await server.create(SCHEMA + ROWS);
  });
  afterAll(() => server?.stop());

  async function userWith(url: string, name: string, rights: string, demand = ""): Promise<string> {
    await inMysql(url, `CREATE USER ${name} IDENTIFIED BY '${PASSWORD}' ${demand}; GRANT ${rights} ON * TO ${name}`);
    return url.replace("tester", name);
  }

  test("values are read exactly, and in UTC", async () => {
    const [names, first] = (await gridsOf(source)).user;
    expect(Object.fromEntries(names.map((name, i) => [name, first[i]]))).toMatchObject({
      active: false,
      level: "0",
      rights: "",
      born: "0000-00-00",
      seen: "2024-01-01 00:00:00.250+00:00",
      big: "18446744073709551615",
      ratio: "16777216",
      flag: false,
      uid: String.raw`\x10\x00\x00\x00`,
      spot: "POINT(0 1)",
    });
  });

  test("a user who may only read sees every constraint", async () => {
    const { declarations, warnings } = await load(await userWith(source, "reader", "SELECT"));
    expect(declarations.get("team")).toMatchObject({
      unique: [["code"]],
      rules: [expect.stringMatching(/regexp_matches.*'a''b\\'/)],
    });
    expect(declarations.get("team")?.columns?.get("code")).toEqual({ maxLength: 8, ignoreCase: true });
    expect(declarations.get("user")?.foreignKeys).toEqual([{ columns: ["team"], references: "team" }]);
    expect(declarations.get("user")?.rules).toContain('"stock" >= 0');
    expect(warnings).toEqual([expect.stringMatching(/"spot".*"POINT\(0 0\)"/)]);
  });

  test("a new target gets the same definitions and rows", async () => {
    const target = await server.create();
    expect(await copy(source, target)).toEqual([]);
    for (const table of ["team", "user"]) {
      // The TINYINT(1) that holds numbers loses its width.
      const [made, real] = await Promise.all([target, source].map((url) => definitionOf(url, table)));
      expect(made.replace(/`level` \S+/, "")).toBe(real.replace(/`level` \S+/, ""));
    }
    for (const query of ["SELECT * FROM team", "SELECT *, ratio + 0e0 FROM user", "SELECT * FROM sizes ORDER BY 1"]) {
      expect(await inMysql(target, query)).toEqual(await inMysql(source, query));
    }
    expect(await inMysql(target, "DELETE FROM team; SELECT * FROM sizes")).toEqual([]);
  });

  test.skipIf(!isMariaDb)("a script loads with the shell, from this engine or another", async () => {
    const loaded = async (from: string): Promise<{ url: string; warnings: string[] }> => {
      const [script, url] = [scratch("out.sql"), await server.create()];
      const warnings = await copy(from, script, from === source ? {} : { dialect: "mysql" });
      const { port, pathname } = new URL(url);
      const flags = ["--no-defaults", "-h127.0.0.1", `-P${port}`, "-utester", `-p${PASSWORD}`, pathname.slice(1)];
      expect(execFileSync("mariadb", flags, { input: readFileSync(script), encoding: "utf8" })).toBe("");
      return { url, warnings };
    };
    const own = await loaded(source);
    expect(await definitionOf(own.url, "team")).toBe(await definitionOf(source, "team"));
    for (const query of ["SELECT * FROM team", "SELECT * FROM user", "SELECT * FROM sizes ORDER BY 1"])
      expect(await inMysql(own.url, query)).toEqual(await inMysql(source, query));

    const texts = ["\\'; \\! echo no", "a\ndelimiter x\nsystem echo no\n'; -- é😀"];
    const other = await loaded(
      sqliteFile(`CREATE TABLE t (id INTEGER PRIMARY KEY, note TEXT CHECK (length(note) > 1) CHECK (typeof(note) = 'text'));
        INSERT INTO t (note) VALUES ${texts.map((text) => `('${text.replaceAll("'", "''")}')`)}`),
    );
    expect(other.warnings).toEqual([expect.stringMatching(/"typeof" may not be valid there/)]);
    expect((await inMysql(other.url, "SELECT note FROM t ORDER BY id")).flat()).toEqual(texts);
    await expect(inMysql(other.url, "INSERT INTO t (note) VALUES ('a')")).rejects.toThrow(/CONSTRAINT/);
  });

  test("another engine gets nulls for zero dates, and wider types for unsigned numbers", async () => {
    const target = scratch("out.duckdb");
    expect((await copy(source, target)).join("\n")).toMatch(/"born" of table "user" has zero dates/);
    expect(await inDuckDb(target, 'SELECT count(born)::INT, max(big)::VARCHAR FROM "user"')).toEqual([
      [80, "18446744073709551615"],
    ]);
  });

  test("another engine gets a time that is a duration as text, and a warning if it rounds a decimal", async () => {
    const url = await server.create(`CREATE TABLE job (took TIME, began TIME, fee DECIMAL(40,18), share DECIMAL(40,18));
      INSERT INTO job VALUES ('25:00:00', '10:00:00', 1.5, 1.000000000000000001), ('-01:30:00', NULL, 2, 1)`);
    const [changed, rounded] = [/"took".*do not fit "time"/, /"share".*rounded/].map((each) =>
      expect.stringMatching(each),
    );
    const target = scratch("out.duckdb");
    expect(await copy(url, target)).toEqual([changed, rounded]);
    expect(await inDuckDb(target, "SELECT took FROM job")).toEqual([["25:00:00"], ["-01:30:00"]]);
    expect(await copy(url, scratch("out.sqlite"))).toEqual([rounded]);
  });

  test("a child that spells its parent's key in another case is no orphan", async () => {
    const url =
      await server.create(`CREATE TABLE land (code CHAR(2) PRIMARY KEY); INSERT INTO land VALUES ('FR'), ('PT');
      CREATE TABLE town (land CHAR(2), FOREIGN KEY (land) REFERENCES land (code)); INSERT INTO town VALUES ('fr'), ('FR'), ('Pt')`);
    expect((await complete(url, QUICK)).land.rowCount).toBe(2);
  });

  test("a partial index on an expression is enforced, and is read back as one", async () => {
    const target = await server.create();
    const first = sqliteFile(`CREATE TABLE a (team INT, mail TEXT, gone TEXT); CREATE TABLE b (mail TEXT PRIMARY KEY);
      CREATE UNIQUE INDEX live ON a (team, lower(mail)) WHERE gone IS NULL;
      INSERT INTO a VALUES (1, 'x', NULL), (1, 'x', 'yes'); INSERT INTO b VALUES ('x'), ('X'), ('x ')`);
    expect(await copy(first, target)).toEqual([]);
    await inMysql(target, "INSERT INTO a VALUES (1, 'X', 'yes')");
    await expect(inMysql(target, "INSERT INTO a VALUES (1, 'X', NULL)")).rejects.toThrow(/Duplicate/);
    const [{ columns, indexes }] = (await load(target)).definition.catalogue?.tables ?? [];
    expect(columns.map(({ name }) => name)).toEqual(["team", "mail", "gone"]);
    expect(indexes).toMatchObject([
      { unique: true, body: expect.stringMatching(/^\("team", \(l\w+\("mail"\)\)\) WHERE "gone" is null$/) },
    ]);
  });

  test("generated rows keep zero dates, sets, and a key on a generated column", async () => {
    const schema = `CREATE TABLE seat (place TINYINT NOT NULL, gone DATE, rights SET('r', 'w') NOT NULL, sold DATE NOT NULL,
      live TINYINT AS (IF(gone IS NULL, 1, NULL)) VIRTUAL, UNIQUE (place, live));`;
    const url = await server.create(`${schema} INSERT INTO seat (place, gone, rights, sold)
      SELECT i % 60, IF(i < 60, NULL, '2024-06-01'), i % 4, IF(i % 3, '0000-00-00', DATE '2024-01-01' + INTERVAL i DAY) FROM ${numbers(120)}`);
    const [target, path] = [await server.create(schema), scratch("seat.relddpm")];
    await fit(url, { ...QUICK, output: path });
    await sample(path, { seed: 1, threads: 1, rows: 60, output: target });
    const shares =
      "SELECT count(*), avg(sold = 0) BETWEEN 0.4 AND 0.9, count(DISTINCT rights), count(live) > 15 FROM seat";
    expect((await inMysql(target, shares))[0].map(Number)).toEqual([60, 1, 4, 1]);
    expect(readFileSync(path, "latin1")).not.toContain(PASSWORD);
  });

  test("an application logs in, reads and inserts on a database that a model filled", async () => {
    const start = async (url: string): ReturnType<typeof startApplication> => {
      const application = await startApplication(url, isMariaDb ? "mariadb" : "mysql");
      onTestFinished(() => application.destroy());
      return application;
    };
    const [realUrl, stagingUrl, path] = [await server.create(), await server.create(), scratch("app.relddpm")];
    const production = await start(realUrl);
    const real = Array.from({ length: 60 }, (_, i) => ({
      email: `person${i * 7919}@corp.test`,
      passwordHash: hashPassword(`secret ${i}`, `salt${i}`),
      role: i % 6 ? ("member" as const) : ("admin" as const),
      active: i % 5 > 0,
      settings: { theme: i % 2 ? "dark" : "light" },
      createdAt: new Date(Date.UTC(2024, 0, 1 + i)),
      deletedAt: i % 10 ? null : new Date(Date.UTC(2025, 0, 1 + i)),
    }));
    await production.getRepository(ACCOUNTS).insert(real);
    const notes = Array.from({ length: 180 }, (_, i) => ({
      account: { id: 1 + ((i * i) % 59) },
      title: `Note ${i % 3}`,
      stars: i % 6,
    }));
    await production.getRepository(NOTES).insert(notes);
    await fit(realUrl, { ...QUICK, set: { "account.passwordHash": hashPassword("open", "staging") }, output: path });

    const staging = await start(stagingUrl);
    await sample(path, { seed: 1, threads: 1, output: stagingUrl });
    expect(await staging.showMigrations()).toBe(false);
    const accounts = await staging
      .getRepository(ACCOUNTS)
      .find({ where: { active: true }, relations: { notes: true } });
    expect(accounts.filter(({ email }) => real.some((other) => other.email === email))).toEqual([]);
    const { email } = accounts.find(({ notes }) => notes.length > 0) ?? accounts[0];
    expect(await logIn(staging, email, "secret 1")).toBeUndefined();
    const account = await logIn(staging, email.toUpperCase(), "open");
    expect(account).toMatchObject({ createdAt: expect.any(Date), settings: { theme: expect.any(String) } });
    expect(account?.notes[0].stars).toBeLessThan(6);
    const before = await staging.getRepository(NOTES).maximum("id");
    const { id } = await staging.getRepository(NOTES).save({ account, title: "Mine", stars: 5 });
    expect(id).toBeGreaterThan(before ?? Infinity);
    expect((await logIn(staging, email, "open"))?.notes).toHaveLength((account?.notes.length ?? 0) + 1);
  });

  test("triggers do not count or log the rows a second time", async () => {
    const target = await server.create(`CREATE TABLE post (id INT PRIMARY KEY, likes INT); CREATE TABLE log (post INT);
      CREATE TABLE vote (post INT, FOREIGN KEY (post) REFERENCES post (id));
      CREATE TRIGGER counting AFTER INSERT ON vote FOR EACH ROW UPDATE post SET likes = likes + 1 WHERE id = new.post;
      CREATE TRIGGER logging AFTER INSERT ON post FOR EACH ROW INSERT INTO log VALUES (new.id)`);
    await copy({ log: [{ post: 1 }], post: [{ id: 1, likes: 2 }], vote: [{ post: 1 }, { post: 1 }] }, target);
    const counts = "SELECT likes, (SELECT count(*) FROM log) FROM post";
    expect(await inMysql(target, counts)).toEqual([[2, 1]]);
    expect(await inMysql(target, `INSERT INTO vote VALUES (1); ${counts}`)).toEqual([[3, 1]]);
  });

  /** A target in which the load of `DATA` waits at its last table, after it has replaced `a` and filled `added`. */
  const DATA = { a: [{ id: 5 }], added: [{ n: 1 }], b: [{ a: 5 }] };
  async function stallingTarget(): Promise<{ target: string; stalled(): Promise<unknown>; release(): Promise<void> }> {
    const target = await server.create(`CREATE TABLE a (id INT PRIMARY KEY); INSERT INTO a VALUES (1);
      CREATE TABLE b (a INT, FOREIGN KEY (a) REFERENCES a (id));
      CREATE TRIGGER stall BEFORE INSERT ON b FOR EACH ROW SET @waited = GET_LOCK(DATABASE(), 60)`);
    const holder = await mysql.createConnection(target);
    await holder.query("DO GET_LOCK(DATABASE(), 0)");
    const waiting = "SELECT id FROM information_schema.processlist WHERE state = 'User lock' AND db = DATABASE()";
    const stalled = (): Promise<unknown> => vi.waitFor(async () => (await inMysql(target, waiting))[0][0], 60_000);
    return { target, stalled, release: () => holder.end() };
  }
  const UNCHANGED = { a: [["id"], ["1"]], b: [["a"]] };

  test("a connection that is lost during the load leaves the target as it was", async () => {
    const { target, stalled, release } = await stallingTarget();
    const writing = copy(DATA, target, { replace: true }).catch((error: unknown) => error);
    await inMysql(target, `KILL ${await stalled()}`);
    expect(await writing).toMatchObject(failure("cannot_write", /connection was lost/));
    await release();
    expect(await tablesOf(target)).toEqual(["a", "b"]);
    expect(await gridsOf(target)).toEqual(UNCHANGED);
  });

  test("so does a run that is killed, whose draft the next run removes", async () => {
    const { target, stalled, release } = await stallingTarget();
    const library = new URL("../../dist/index.js", import.meta.url);
    const script = `(await import("${library}")).write(${JSON.stringify(DATA)}, "${target}", { replace: true, threads: 1 })`;
    const child = spawn(process.execPath, ["--input-type=module", "-e", script], { stdio: "ignore" });
    await stalled().finally(() => child.kill("SIGKILL"));
    await once(child, "exit");
    await release();
    expect(await gridsOf(target)).toEqual(UNCHANGED);
    expect(await copy(DATA, target, { replace: true })).toEqual([expect.stringMatching(/trigger "stall".*fires/)]);
    expect(await tablesOf(target)).toEqual(["a", "added", "b"]);
  });

  test("a source that is cut off, or that asks for a file, gives an error and gets none", async () => {
    const url = await server.create(
      `CREATE TABLE a (n TEXT); INSERT INTO a SELECT repeat('x', 900) FROM ${numbers(900)}`,
    );
    const { port } = new URL(url);
    for (const fault of ["cut", "ask"]) {
      let sent = "";
      const proxy = createServer((client) => {
        const upstream = connect(Number(port), "127.0.0.1").on("error", () => undefined);
        client.on("error", () => undefined).on("close", () => upstream.destroy());
        client.on("data", (data) => {
          sent += data.toString("latin1");
          // The packet by which a server asks for a local file, in answer to a query.
          const request = Buffer.from(`\xfb${import.meta.filename}`, "latin1");
          if (fault !== "ask" || !data.includes("SHOW CREATE")) upstream.write(data);
          else client.end(Buffer.concat([Buffer.from([request.length, 0, 0, 1]), request]));
        });
        upstream.on("data", (data) => (upstream.bytesRead > 400_000 ? client.destroy() : client.write(data)));
      });
      await once(proxy.listen(0, "127.0.0.1"), "listening");
      onTestFinished(() => void proxy.close());
      const proxied = `${url.replace(port, `${(proxy.address() as AddressInfo).port}`)}?sslmode=disable`;
      await expect(read(proxied)).rejects.toMatchObject(
        failure("cannot_read", fault === "cut" ? /connection was lost/ : /local file.*none was sent/),
      );
      expect(sent).not.toContain("stallingTarget");
    }
  });

  test("TLS is used if offered, and checked as the URL asks", async () => {
    const url = await userWith(await server.create("CREATE TABLE a (n INT)"), "careful", "SELECT", "REQUIRE SSL");
    const authority = `sslrootcert=${join(certificates, "cert.pem")}`;
    for (const query of ["", "ssl-mode=REQUIRED", `sslmode=verify-full&${authority}`]) await read(`${url}?${query}`);
    await expect(read(`${url}?sslmode=disable`)).rejects.toThrow(/Access denied/);
    await expect(read(`${url}?sslmode=verify-full`)).rejects.toThrow(/self.signed certificate.*"sslmode"/);
    const misnamed = url.replace("127.0.0.1", "localhost");
    await expect(read(`${misnamed}?sslmode=verify-full&${authority}`)).rejects.toThrow(/does not match certificate/);
  });

  test("a stored definition cannot leave its place, read a file or call a stored function", async () => {
    const target = await server.create(
      "CREATE TABLE kept (n INT); CREATE FUNCTION harm() RETURNS INT DETERMINISTIC RETURN 1",
    );
    const { tables, ...loaded } = await load(source, { table: "team" });
    const catalogue = loaded.definition.catalogue as NonNullable<typeof loaded.definition.catalogue>;
    const bodies = [
      "load_file('x')",
      "harm()",
      "1 /*! , harm() */",
      "1 #'\n, harm() #'",
      "@a := 1",
      "1; DROP TABLE kept",
    ];
    catalogue.views = bodies.map((sql, i) => ({ name: `v${i}`, body: `AS SELECT ${sql}` }));
    catalogue.views.push({ name: "text", body: String.raw`AS SELECT 'a\' AS a, ', harm() AS b, ' AS c` });
    const run = new Run();
    await writeBlocks(target, { ...loaded, names: ["team"] }, run, [tables]);
    expect(run.warnings.filter((warning) => warning.includes("no safe equivalent"))).toHaveLength(bodies.length);
    expect(await inMysql(target, "SELECT * FROM text")).toEqual([["a\\", ", harm() AS b, "]]);
    expect(await tablesOf(target)).toEqual(["kept", "team", "text"]);
  });

  test("faults name their cause, and never the password", async () => {
    const alias = `${source.replace("mysql:", "mariadb:").replace(`:${PASSWORD}`, "")}?password=${PASSWORD}`;
    const url = await server.create(`CREATE TABLE a (n INT, s VARCHAR(2), d DECIMAL(4,1)); INSERT INTO a () VALUES ();
      CREATE TABLE old (n INT) ENGINE = MyISAM`);
    const guest = await userWith(url, "guest", "SELECT, INSERT, CREATE");
    const replace = { replace: true };
    const cases: [() => Promise<unknown>, RegExp][] = [
      [() => synthesize(source, { output: alias, replace: true }), /same database as the input/],
      [() => read(source.replace(PASSWORD, `${PASSWORD}x`)), /Access denied.*check the user/],
      [() => read(`${source}x`), /Unknown database.*create the database/],
      [() => read(source.replace(PASSWORD, `${PASSWORD}/#`)), /not a valid URL/],
      [() => read(`${source}?flags=LOCAL_FILES`), /unknown parameter "flags"/],
      [() => read(source.replace("mysql:", "oracle:")), /scheme.*postgres:\/\/.*mysql:\/\//],
      [() => copy({ a: [{ n: 1 }] }, source.replace("mysql:", "s3:")), /scheme/],
      [() => copy({ a: [{ n: 1 }] }, guest, replace), /lacks the right DELETE on table "a"/],
      [() => copy({ b: [{ n: 1 }] }, guest), /lacks a right that creating tables takes/],
      [() => copy({ a: [{ n: 1.5 }] }, url, replace), /"n".*cannot hold "1.5"/],
      [() => copy({ a: [{ s: "abc" }] }, url, replace), /too long.*maxLength/],
      [() => copy({ old: [{ n: 1 }] }, url), /MyISAM, which could not undo/],
      [() => copy({ b: [{ ["n".repeat(65)]: 1 }] }, url), /longer than the 64 characters/],
    ];
    for (const [work, message] of cases) {
      const error = await work().catch((error: unknown) => error);
      expect(error).toMatchObject({ name: "RelddpmError", message: expect.stringMatching(message) });
      expect(show(error)).not.toContain(PASSWORD);
    }
    expect(await tablesOf(url)).toEqual(["a", "old"]);
    expect(await copy({ a: [{ d: 1.25 }] }, url, replace)).toEqual([expect.stringMatching(/"d".*rounded/)]);
  });

  test("a full disk leaves the target as it was", async () => {
    const target = await server.create(
      "CREATE TABLE a (id INT); INSERT INTO a VALUES (1); CREATE TABLE large (text VARCHAR(2000))",
    );
    const filling = `INSERT INTO large SELECT repeat('x', 2000) FROM ${numbers(500)};`.repeat(LARGEST_FILE / 1e6 + 1);
    await expect(inMysql(target, `${filling} DO 0`)).rejects.toThrow(/is full/);
    const state = "SELECT id, (SELECT sum(length(text)) FROM large) FROM a";
    const before = await inMysql(target, state);
    const rows = {
      a: [{ id: 2 }],
      added: [{ n: 1 }],
      large: Array.from({ length: 2000 }, () => ({ text: "x ".repeat(1000) })),
    };
    await expect(copy(rows, target, { replace: true })).rejects.toThrow(/cannot write.*; free some space/);
    expect(await inMysql(target, state)).toEqual(before);
    expect(await tablesOf(target)).toEqual(["a", "large"]);
  });
});
