/** What every SQL engine does, as a source and as a target. */
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readDataset } from "../../src/api/pipeline/read.js";
import { Run } from "../../src/base/run.js";
import { synthesize } from "../../src/index.js";
import { failure, sharedFolder } from "../support.js";
import { LARGE_SHOP, type Rows, SIZES, wholeHistogram } from "./large-shop.js";
import { inMysql, mysqlProgram, startMysql } from "./mysql-server.js";
import { postgresFolder, type Server, select, startPostgres } from "./postgres-server.js";
import { copy, gridsOf, inDuckDb, inSqlite, load, QUICK, scratch } from "./support.js";

interface Subject {
  readonly name: string;
  readonly isMissing?: boolean;
  /** The definition of a key that the engine numbers. */
  readonly counter: (table: string) => string;
  readonly bytes: string;
  /** Makes `code` of `team` unique whatever its case. */
  readonly caseless: string;
  readonly preamble?: string;
  start?(): Promise<Server>;
  run(location: string, sql: string): Promise<unknown[][]>;
}

const ENGINES: readonly Subject[] = [
  {
    name: "sqlite",
    counter: () => "INTEGER PRIMARY KEY",
    bytes: "BLOB",
    caseless: "CREATE UNIQUE INDEX any_case ON team (code COLLATE NOCASE)",
    run: async (path, sql) => (sql.startsWith("SELECT") ? inSqlite(path, sql) : inSqlite(path, "SELECT 1", sql)),
  },
  {
    name: "duckdb",
    counter: (table) => `INTEGER PRIMARY KEY DEFAULT nextval('${table}_id')`,
    bytes: "BLOB",
    caseless: "CREATE UNIQUE INDEX any_case ON team (lower(code))",
    preamble: "CREATE SEQUENCE team_id; CREATE SEQUENCE member_id;",
    run: inDuckDb,
  },
  {
    name: "postgres",
    isMissing: postgresFolder === undefined,
    counter: () => "serial PRIMARY KEY",
    bytes: "bytea",
    caseless: "CREATE EXTENSION citext; ALTER TABLE team ALTER code TYPE citext",
    start: startPostgres,
    run: select,
  },
  {
    name: "mysql",
    isMissing: mysqlProgram === undefined,
    counter: () => "INTEGER AUTO_INCREMENT PRIMARY KEY",
    bytes: "BLOB",
    // Its default collation ignores case.
    caseless: "DO 0",
    start: startMysql,
    run: (url, sql) => inMysql(url, `SET sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES'; ${sql}`),
  },
];
const SUBJECTS = ENGINES.filter(({ isMissing }) => !isMissing || process.env.CI === "true");
for (const { name } of ENGINES.filter((engine) => !SUBJECTS.includes(engine))) {
  process.stderr.write(`No server was found for ${name}, so its contract is not tested.\n`);
}

const schemaOf = ({ counter, bytes, preamble = "" }: Subject): string => `${preamble}
  CREATE TABLE team (id ${counter("team")}, code VARCHAR(2) NOT NULL UNIQUE,
    "or""der" VARCHAR(9) DEFAULT 'open' CHECK ("or""der" IN ('open', 'shut')));
  CREATE TABLE member (id ${counter("member")}, team INTEGER NOT NULL, boss INTEGER, pay DECIMAL(8,2) CHECK (pay > 0),
    big BIGINT, ratio DOUBLE PRECISION, born DATE, active BOOLEAN, note TEXT, photo ${bytes},
    FOREIGN KEY (team) REFERENCES team (id), FOREIGN KEY (boss) REFERENCES member (id));
  CREATE INDEX by_birth ON member (born)`;

const NOTES = ["it's", 'a "b" \\ \\n c', "tab\tline\r\nend ", "Grüße 😀", "", "NULL", "'); DROP TABLE team; --", null];
const LETTERS = "abcdefghijklmnopqrstuvwxyz";
const inEitherCase = (letter: string, turn: number): string => (turn % 2 ? letter.toUpperCase() : letter);

/** Members come before their bosses, and teams' codes have both cases. */
const ROWS = {
  team: Array.from({ length: 40 }, (_, i) => ({
    id: i + 1,
    code: inEitherCase(LETTERS[i % 26], i) + inEitherCase(LETTERS[(i * 7 + (i >> 4)) % 26], i >> 1),
    'or"der': i % 3 ? "open" : "shut",
  })),
  member: Array.from({ length: 48 }, (_, i) => ({
    id: i + 1,
    team: 1 + ((i * 7) % 40),
    boss: i < 45 ? i + 4 : null,
    pay: 1.25 + i,
    big: 9_007_199_254_740_993n + BigInt(i),
    ratio: (i + 0.1) / 7,
    born: `19${50 + i}-02-${10 + (i % 18)}`,
    active: i % 3 === 0,
    note: NOTES[i % NOTES.length],
    photo: "\\x00\\x5C\\x27\\xFF",
  })),
};

const servers = new Map<Subject, Server>();
const largeShop = `${sharedFolder()}/shop.sqlite`;
beforeAll(async () => {
  inSqlite(largeShop, "SELECT 1", LARGE_SHOP);
  for (const subject of SUBJECTS) if (subject.start) servers.set(subject, await subject.start());
});
afterAll(() => Promise.all([...servers.values()].map((server) => server.stop())));

const empty = async (subject: Subject): Promise<string> =>
  (await servers.get(subject)?.create()) ?? scratch(`test.${subject.name}`);

async function migrated(subject: Subject, more?: string): Promise<string> {
  const location = await empty(subject);
  await subject.run(location, [schemaOf(subject), ...(more ? [more] : [])].join(";"));
  return location;
}

async function filled(subject: Subject, more?: string): Promise<string> {
  const location = await migrated(subject, more);
  expect(await copy(ROWS, location)).toEqual([]);
  return location;
}

/** SQLite has numbers for booleans. */
async function expectRows(location: string): Promise<void> {
  const spell = (cell: unknown): unknown =>
    cell === null ? null : `${typeof cell === "boolean" ? Number(cell) : cell}`;
  const grids = await gridsOf(location);
  expect(Object.keys(grids).sort()).toEqual(["member", "team"]);
  for (const [name, rows] of Object.entries(ROWS)) {
    const [header, ...found] = grids[name];
    expect(header).toEqual(Object.keys(rows[0]));
    expect(found.map((row) => row.map(spell)).sort()).toEqual(rows.map((row) => Object.values(row).map(spell)).sort());
  }
}

async function expectConstraints({ run }: Subject, location: string): Promise<void> {
  for (const [sql, fault] of [
    ["INSERT INTO member (id, team) VALUES (99, 99)", /foreign key/i],
    ["INSERT INTO member (id, team, pay) VALUES (99, 1, 0)", /constraint/i],
    ["INSERT INTO member (id, team) VALUES (99, NULL)", /null/i],
    ["INSERT INTO team (id, code) VALUES (99, 'aa')", /unique|duplicate/i],
  ] as const) {
    await expect(run(location, sql)).rejects.toThrow(fault);
  }
  await run(location, "INSERT INTO team (code) VALUES ('9')");
  const [[id, order]] = await run(location, `SELECT id, "or""der" FROM team WHERE code = '9'`);
  expect([Number(id) > 40, order]).toEqual([true, "open"]);
}

describe.each(SUBJECTS)("$name", (subject) => {
  test("fills a migrated schema, whose constraints it then declares", async () => {
    const location = await filled(subject);
    await expectRows(location);
    const { declarations, warnings } = await load(location);
    expect(declarations.get("team")).toMatchObject({
      primaryKey: ["id"],
      unique: [["code"]],
      rules: [expect.stringMatching(/'shut'/)],
    });
    expect(declarations.get("member")?.rules).toEqual([expect.stringMatching(/pay"? > \(?0/)]);
    expect(declarations.get("member")?.foreignKeys).toEqual(
      expect.arrayContaining([
        { columns: ["team"], references: "team" },
        { columns: ["boss"], references: "member" },
      ]),
    );
    expect(warnings).toEqual([]);
    await expectConstraints(subject, location);
  });

  test("is copied to other engines with equal rows and its constraints on", async () => {
    const source = await filled(subject);
    // The remaining pairs are copied in the engines' own tests.
    const next = SUBJECTS[SUBJECTS.indexOf(subject) + 1];
    for (const other of SUBJECTS.filter((each) => each === next || [each.name, subject.name].includes("mysql"))) {
      const target = await empty(other);
      const warnings = await copy(source, target);
      expect(warnings.filter((warning) => !warning.startsWith('the collation of column "code"'))).toEqual([]);
      await expectRows(target);
      await expectConstraints(other, target);
    }
  });

  test("replaces rows only if asked, never in its source, and not at all if one is refused", async () => {
    const target = await filled(subject);
    const refusal = (message: RegExp): object => failure("cannot_write", message);
    await expect(copy(ROWS, target)).rejects.toMatchObject(refusal(/rows already; add --replace/));
    await expect(copy(target, target, { replace: true })).rejects.toMatchObject(refusal(/same (?:file|database)/));
    await expect(copy({ team: ROWS.team }, target, { replace: true })).rejects.toMatchObject(
      refusal(/rows of "member" refer/),
    );
    const team = [{ id: 7, code: "x" }];
    for (const [member, message] of [
      [{ id: 1, team: 8, pay: 1 }, /foreign key/i],
      [{ id: 1, team: 7, pay: -1 }, /--rule/],
    ] as const) {
      const rows = { added: [{ n: 1 }], team, member: [member] };
      await expect(copy(rows, target, { replace: true })).rejects.toMatchObject(refusal(message));
    }
    await expectRows(target);
    await copy({ team, member: [{ id: 1, team: 7 }] }, target, { replace: true });
    expect((await gridsOf(target)).team.slice(1)).toEqual([["7", "x", "open"]]);
  });

  test("takes generated rows that are unique whatever their case", async () => {
    const [source, target] = [await filled(subject, subject.caseless), await migrated(subject, subject.caseless)];
    await synthesize(source, { ...QUICK, table: "team", rows: 500, output: target });
    const [[rows, codes]] = await subject.run(target, "SELECT count(*), count(DISTINCT lower(code)) FROM team");
    expect([Number(rows), Number(codes)]).toEqual([500, 500]);
  });

  test("gives of a large database some roots with all their children, and the counts of the whole", async () => {
    const location = subject.name === "sqlite" ? largeShop : await empty(subject);
    if (location !== largeShop) await copy(largeShop, location);
    const run = new Run({ threads: 1 });
    const { tables, declarations, whole } = await readDataset(location, "database", { readRows: 1000 }, run, {
      sampling: {},
    });
    const [users, orders, badges] = ["users", "orders", "badges"].map((name) => tables.get(name)?.toObjects() as Rows);
    expect(orders.length).toBeGreaterThan(200);
    expect(orders.length).toBeLessThan(1500);
    expect(tables.get("products")?.rowCount).toBe(SIZES.products);
    for (const { id, orders_count } of users)
      expect(orders.filter(({ user_id }) => user_id === id).length).toBe(orders_count);
    expect(orders.every(({ user_id }) => users.some(({ id }) => id === user_id))).toBe(true);
    expect(badges.filter(({ user_id }) => users.some(({ id }) => id === user_id)).length).toBeGreaterThanOrEqual(3);
    expect(declarations.get("notes")?.foreignKeys?.map(({ references }) => references)).toEqual(["orders", "users"]);

    const keyOn = (column: string, type?: string) =>
      whole?.keys.find((key) => key.columns[0] === column && key.type === type);
    expect(keyOn("product_id")?.histogram).toEqual(wholeHistogram(largeShop, "products", "orders WHERE product_id"));
    expect(keyOn("gift_for")).toMatchObject({
      nulls: 3000,
      histogram: wholeHistogram(largeShop, "users", "orders WHERE gift_for"),
    });
    expect(keyOn("subject_id", "User")).toMatchObject({
      nulls: 600,
      histogram: wholeHistogram(largeShop, "users", "notes WHERE subject_type = 'User' AND subject_id"),
    });
    expect(whole?.tables.find(({ name }) => name === "users")?.greatest.get("code")).toBe("U-10100");
    expect(run.warningDetails.map(({ code }) => code)).toEqual(["database_sampled"]);
  });
});
