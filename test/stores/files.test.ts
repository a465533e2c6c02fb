import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import sqlite from "node-sqlite3-wasm";
import { describe, expect, test } from "vitest";
import { isDatabase } from "../../src/api/data.js";
import { readDataset } from "../../src/api/pipeline/read.js";
import { writeBlocks } from "../../src/api/pipeline/write.js";
import { Run } from "../../src/base/run.js";
import { complete, evaluate, fit, inspect, oversample, read, synthesize, Table } from "../../src/index.js";
import { definitionShape } from "../../src/io/store.js";
import { openTableOutput } from "../../src/io/stores.js";
import { takeRows } from "../../src/table/table.js";
import { workbook } from "../io/workbook.js";
import { failure, grid, scratchFile } from "../support.js";
import { CUSTOMERS, copy, gridsOf, inDuckDb, inSqlite, load, QUICK, SHOP, scratch, sqliteFile } from "./support.js";

const DEFINITIONS = "SELECT type, name, substr(sql, instr(sql, '(')) FROM sqlite_schema ORDER BY name";

describe("a SQLite source", () => {
  test("declares its keys, lengths and checks", async () => {
    const { declarations, definition, warnings } = await load(sqliteFile(SHOP));
    expect(declarations.get(CUSTOMERS)).toEqual({
      primaryKey: ["id"],
      foreignKeys: [{ columns: ["boss"], references: CUSTOMERS }],
      unique: [["select"]],
      rules: [`"tier" IN ('basic', 'gold')`],
      columns: new Map<string, object>([
        ["select", { maxLength: 8 }],
        ["photo", { type: "text" }],
      ]),
    });
    expect(declarations.get("order")?.foreignKeys).toEqual([{ columns: ["customer"], references: CUSTOMERS }]);
    expect(definitionShape.parse(JSON.parse(JSON.stringify(definition)))).toEqual(definition);
    expect(warnings).toEqual([]);
  });

  test("names what generated rows cannot follow", async () => {
    const { declarations, warnings } = await load(
      sqliteFile(`CREATE TABLE a (id INT PRIMARY KEY, code TEXT UNIQUE, doc TEXT CHECK (json_valid(doc)), live INT);
        CREATE UNIQUE INDEX one_live ON a (doc) WHERE live AND json_valid(doc); CREATE UNIQUE INDEX any_case ON a (lower(code), live);
        CREATE TABLE b (a INT REFERENCES a, code TEXT REFERENCES a (code));
        INSERT INTO a VALUES (1, 'x', '{}', 1), (2, 'y', '{}', 0);`),
    );
    expect(declarations.get("a")?.unique).toEqual([["code"], ["code", "live"]]);
    expect(warnings.join("\n")).toMatch(/index "one_live".*\n.*json_valid.*$/);
    expect(declarations.get("b")?.foreignKeys).toContainEqual({
      columns: ["code"],
      references: "a",
      parentColumns: ["code"],
    });
  });

  test("is read with its write-ahead log, and left alone", async () => {
    const [live, path] = [scratch("live.db"), scratch("copy.db")];
    const database = new sqlite.Database(live);
    database.exec(`PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; CREATE TABLE t (n, x);
      INSERT INTO t VALUES (9007199254740993, '007')`);
    for (const ending of ["", "-wal"]) copyFileSync(live + ending, path + ending);
    database.close();
    expect(grid(await read(path))[1]).toEqual(["9007199254740993", "007"]);
    expect(readdirSync(dirname(path))).toEqual(["copy.db", "copy.db-wal"]);
    await expect(copy([{ n: 1 }], path)).rejects.toMatchObject(failure("cannot_write", /in use/));
  });

  test.each([
    ["text", () => scratchFile("a,b\n1,2\n", "x.sqlite"), /is not a SQLite database/],
    ["cut short", () => scratchFile(readFileSync(sqliteFile(SHOP)).subarray(0, 5000), "x.db"), /malformed.*again/],
    ["missing", () => scratch("x.duckdb"), /no such file/],
    ["without tables", () => sqliteFile("PRAGMA user_version = 1"), /has no tables/],
  ])("is refused if it is %s", async (_, make, message) => {
    await expect(read(make())).rejects.toMatchObject({ name: "RelddpmError", message: expect.stringMatching(message) });
  });
});

describe("a SQLite target", () => {
  test("gets the same definitions and rows, and its numbering goes on", async () => {
    const [source, target] = [sqliteFile(SHOP), scratch("out.sqlite")];
    expect(await copy(source, target)).toEqual([]);
    expect(await gridsOf(target)).toEqual(await gridsOf(source));
    expect(inSqlite(target, DEFINITIONS)).toEqual(inSqlite(source, DEFINITIONS));
    const added = `INSERT INTO [${CUSTOMERS}] ("select") VALUES ('new') RETURNING id, tier`;
    expect(inSqlite(target, added)).toEqual([[31, "basic"]]);
    expect(readdirSync(dirname(target))).toEqual(["out.sqlite"]);
  });

  test("with rows is refused without replace, and the source always", async () => {
    const [source, target] = [
      sqliteFile(SHOP),
      sqliteFile(`${SHOP} CREATE TABLE other (x); INSERT INTO other VALUES (1)`),
    ];
    await expect(copy(source, target)).rejects.toMatchObject(failure("cannot_write", /rows already; add --replace/));
    await expect(copy(source, source, { replace: true })).rejects.toMatchObject(failure("cannot_write", /same file/));
    await expect(copy(source, target, { replace: true, table: CUSTOMERS })).rejects.toMatchObject(
      failure("cannot_write", /rows of "order" refer to a table that would be replaced/),
    );
    await copy(source, target, { replace: true });
    expect(inSqlite(target, 'SELECT count(*), (SELECT x FROM other) FROM "order"')).toEqual([[90, 1]]);
  });

  test("that migrations made is filled as it is, with its triggers at rest", async () => {
    const target =
      sqliteFile(`CREATE TABLE pets (Name TEXT, tame TEXT, added TEXT DEFAULT 'now'); CREATE TABLE log (name);
      CREATE TRIGGER logging AFTER INSERT ON pets BEGIN INSERT INTO log VALUES (new.name); END`);
    await copy(scratchFile("name,tame\nRex,yes\nTom,no\n", "pets.csv"), target);
    expect(inSqlite(target, "SELECT * FROM pets")[0]).toEqual(["Rex", "yes", "now"]);
    expect(inSqlite(target, "SELECT * FROM log", "INSERT INTO pets (name) VALUES ('Kit')")).toEqual([["Kit"]]);
    await expect(copy(scratchFile("nam\nRex\n", "pets.csv"), target, { replace: true })).rejects.toMatchObject(
      failure("cannot_write", /no column "nam"/),
    );
  });

  test("stays as it was if a constraint fails", async () => {
    const target = sqliteFile("CREATE TABLE a (id INT PRIMARY KEY); CREATE TABLE b (a INT REFERENCES a CHECK (a < 9))");
    const before = readFileSync(target);
    await expect(copy({ a: [{ id: 1 }], b: [{ a: 2 }] }, target)).rejects.toThrow(/"b" would have 1 row whose foreign/);
    await expect(copy({ a: [{ id: 9 }], b: [{ a: 9 }] }, target)).rejects.toThrow(/CHECK constraint failed/);
    expect(readFileSync(target)).toEqual(before);
    expect(readdirSync(dirname(target))).toHaveLength(1);
  });

  test.each(["out.sqlite", "out.duckdb"])("runs nothing but CREATE from a stored definition: %s", async (name) => {
    const target = scratch(name);
    await copy({ kept: [{ a: 1 }] }, target);
    const { tables, ...loaded } = await load(sqliteFile("CREATE TABLE t (a INT); INSERT INTO t VALUES (1)"));
    const catalogue = loaded.definition.catalogue as NonNullable<typeof loaded.definition.catalogue>;
    const [table] = catalogue.tables;
    catalogue.engine = name === "out.sqlite" ? "SQLite" : "DuckDB";
    table.body = "AS SELECT a FROM kept";
    table.columns[0] = { name: "a", type: "INT); DROP TABLE kept; --", default: "1)) AS SELECT ((1" };
    table.checks = [{ sql: "1); DELETE FROM kept; SELECT (1" }];
    table.indexes = [{ name: "i", unique: false, body: "(a); DROP TABLE kept" }];
    catalogue.views = [{ name: "v", body: "AS SELECT 1; DROP TABLE kept" }];
    const run = new Run();
    await writeBlocks(target, { ...loaded, names: ["t"] }, run, [tables]);
    expect(await gridsOf(target)).toEqual({ kept: [["a"], ["1"]], t: [["a"], ["1"]] });
    expect(run.warnings.filter((warning) => warning.includes("no safe equivalent"))).toHaveLength(4);
  });
});

describe("DuckDB", () => {
  test("takes a SQLite database with its constraints, and gives it back", async () => {
    const [source, middle, back] = [sqliteFile(SHOP), scratch("middle.duckdb"), scratch("back.sqlite")];
    expect(await copy(source, middle)).toEqual([
      expect.stringMatching(/a part of the foreign key on "customer".*CASCADE/),
    ]);
    await copy(source, middle, { replace: true });
    expect(await copy(middle, back)).toEqual([]);
    for (const query of [`SELECT * FROM [${CUSTOMERS}] ORDER BY id`, 'SELECT * FROM "order"', "SELECT * FROM totals"]) {
      expect(inSqlite(back, query)).toEqual(inSqlite(source, query));
    }
    const insert = (values: string): Promise<unknown[][]> =>
      inDuckDb(middle, `INSERT INTO "order" (customer, price) VALUES (${values}) RETURNING id > 90`);
    expect(await insert("1, 2")).toEqual([[true]]);
    await expect(insert("99, 2")).rejects.toThrow(/foreign key/);
    await expect(insert("1, 0")).rejects.toThrow(/CHECK/);
  });

  test("keeps its own types, schemas, sequences and views", async () => {
    const [source, target] = [scratch("a.duckdb"), scratch("b.duckdb")];
    await inDuckDb(
      source,
      `CREATE SCHEMA s; CREATE TYPE mood AS ENUM ('ok', 'it''s'); CREATE SEQUENCE ids;
       CREATE TABLE s.t (id INT DEFAULT nextval('ids'), m mood, l INT[], st STRUCT(a DATE), u UUID, b BLOB,
         moment TIMESTAMPTZ, d DECIMAL(30, 10), v VARCHAR, PRIMARY KEY (id), CHECK (v LIKE 'a%'));
       CREATE TABLE e (x INT); CREATE INDEX i ON s.t (lower(v)); CREATE VIEW w AS SELECT m FROM s.t;
       INSERT INTO s.t VALUES (7, 'it''s', [1, NULL], {a: '2020-01-02'}, uuid(), '\\x00a'::BLOB, '2020-01-01 10:00:00.5+02',
         12345678901234567890.0123456789, 'ab'), (8, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`,
    );
    expect(await copy(source, target)).toEqual([]);
    const described = "SELECT sql FROM duckdb_tables() UNION ALL SELECT sql FROM duckdb_indexes() ORDER BY 1";
    for (const query of ["FROM s.t", "FROM w", described]) {
      expect(await inDuckDb(target, query)).toEqual(await inDuckDb(source, query));
    }
    expect(await inDuckDb(target, "SELECT nextval('ids')")).toEqual([["9"]]);
    expect((await load(source)).declarations.get("s.t")?.rules).toEqual([`"v" LIKE 'a%'`]);
  });
});

describe("tables from files", () => {
  const owners = [1, 2, 3].map((id) => ({ id, town: `T${id}` }));
  const pets = [1, 1, 2, 3, 3].map((owner_id, i) => ({ id: i + 1, owner_id, weight: i + 0.5 }));

  test.each(["out.sqlite", "out.duckdb", "out.xlsx", "out"])("come in chunks to %s", async (name) => {
    const target = scratch(name);
    const [a, b] = [Table.fromObjects(owners), Table.fromObjects(pets)];
    const declarations = new Map([
      ["owners", { primaryKey: ["id"] }],
      ["pets", { primaryKey: ["id"], foreignKeys: [{ columns: ["owner_id"], references: "owners" }] }],
    ]);
    const chunk = (first: number[], second: number[]): Map<string, Table> =>
      new Map([
        ["owners", takeRows(a, first)],
        ["pets", takeRows(b, second)],
      ]);
    const outline = { names: ["owners", "pets"], declarations, definition: {}, inputs: [] };
    async function* failing(): AsyncGenerator<Map<string, Table>> {
      yield chunk([0], [0]);
      throw new Error("no more");
    }
    await expect(writeBlocks(target, outline, new Run(), failing())).rejects.toThrow("no more");
    expect(readdirSync(dirname(target))).toEqual([]);
    await writeBlocks(target, outline, new Run(), [chunk([0], [0, 1]), chunk([1, 2], []), chunk([], [2, 3, 4])]);
    const loaded = await load(target);
    expect(loaded.tables.get("pets")?.toObjects()).toEqual(pets);
    expect(loaded.declarations.get("pets")?.foreignKeys).toEqual(declarations.get("pets")?.foreignKeys);
    expect((await read(target, { table: "owners" })).toObjects()).toEqual(owners);
    await expect(read(target, { table: "owner" })).rejects.toMatchObject(
      failure("invalid_option", /nearest.*"owners"/),
    );
  });

  test("a sheet that is not a table is skipped", async () => {
    const path = scratch("book.xlsx");
    const rows = (objects: object[]): string[][] => [Object.keys(objects[0]), ...objects.map(Object.values)];
    const diagram = [
      ["table", "column"],
      ["pets", "id", "pets", "owners"],
      ["owners", "town", "* id", "* id"],
    ];
    writeFileSync(
      path,
      workbook({
        notes: [["Made up"]],
        diagram,
        owners: rows(owners),
        pets: rows(pets),
        tags: [["tag"], ["a"]],
        none: [["a", "b"]],
      }),
    );
    const { tables, warnings } = await load(path);
    expect([...tables.keys()]).toEqual(["owners", "pets", "tags", "none"]);
    expect(warnings).toEqual([expect.stringMatching(/not read as tables: "notes", "diagram"/)]);
    expect(await isDatabase(path, { sheet: "pets" })).toBe(false);
  });

  test("values that a declared type does not hold widen it in another engine", async () => {
    const source = sqliteFile("CREATE TABLE t (n INT, d DATE); INSERT INTO t VALUES (1, '2020-01-02'), ('many', NULL)");
    const target = scratch("out.duckdb");
    expect(await copy(source, target)).toEqual([expect.stringMatching(/"n" .* do not fit "INT"/)]);
    expect(await inDuckDb(target, "SELECT n, typeof(d) FROM t")).toEqual([
      ["1", "DATE"],
      ["many", "DATE"],
    ]);
  });

  test.each(["out.sqlite", "out.duckdb"])(
    "column names that %s cannot tell apart are refused at once",
    async (name) => {
      const refusal = failure("cannot_write", /columns "a", "a", "A" of table "t" have the same name.*rename/);
      const open = (...columnNames: string[]) =>
        openTableOutput(scratch(name), async () => "t.csv", { inputs: [], columnNames }, new Run());
      await expect(open("a", "b", "a", "A")).rejects.toMatchObject(refusal);
      await expect(copy(scratchFile("a,a,A\n1,2,3\n", "t.csv"), scratch(name))).rejects.toMatchObject(refusal);
      expect(await copy([{ é: 1, É: 2 }], scratch(name))).toEqual([]);
    },
  );

  test("a new DuckDB file has the storage version of DuckDB 1.5", async () => {
    const path = scratch("out.duckdb");
    await copy(owners, path);
    expect(readFileSync(path).readUInt32LE(12)).toBe(68);
  });

  test("a file that is no database is not overwritten", async () => {
    const path = scratch("notes.db");
    writeFileSync(path, "notes");
    await expect(copy(owners, path)).rejects.toMatchObject(failure("cannot_write", /not a SQLite database/));
  });
});

describe("commands", () => {
  test("take one table of a database, and keep its definition through a model", async () => {
    const [source, target, sampled] = [sqliteFile(SHOP), scratch("out.sqlite"), scratch("sampled.sqlite")];
    await expect(oversample(source, { label: "rush" })).rejects.toThrow(/choose one with --table/);
    const options = { ...QUICK, table: "order" };
    const model = await fit(source, options);
    await model.sample({ rows: 20, output: sampled, threads: 1 });
    expect(inSqlite(sampled, 'SELECT count(*), sum(doubled = 2 * price) FROM "order"')).toEqual([[20, 20]]);
    expect(inSqlite(sampled, "SELECT name FROM sqlite_schema WHERE type = 'index'")).toEqual([["by_customer"]]);

    await copy(source, target);
    await oversample(source, { ...options, label: "rush", output: target, replace: true });
    expect(inSqlite(target, 'SELECT count(*), sum(rush) FROM "order"')).toEqual([[144, 72]]);
    expect((await inspect(target, { table: "order" })).tables).toMatchObject([{ name: "order", rows: 144 }]);
    expect((await evaluate(source, sampled, { table: "order", threads: 1 })).tables).toHaveLength(1);
  });

  test("complete a database in place of its missing parents, and mark them", async () => {
    const source = sqliteFile(`PRAGMA foreign_keys = OFF; ${SHOP} DELETE FROM [${CUSTOMERS}] WHERE id < 3`);
    const target = scratch("out.sqlite");
    await complete(source, { ...QUICK, output: target, mark: "made" });
    expect(inSqlite(target, `SELECT id, typeof(photo), length(photo) FROM [${CUSTOMERS}] WHERE made`)).toEqual([
      [1, "blob", 4],
      [2, "blob", 4],
    ]);
  });

  test("keep the notes of migrations, and leave those of a migrated target alone", async () => {
    const schema =
      "CREATE TABLE schema_migrations (version TEXT PRIMARY KEY); CREATE TABLE t (id INTEGER PRIMARY KEY);";
    const source = sqliteFile(`${schema} INSERT INTO schema_migrations VALUES ('001'); INSERT INTO t VALUES (1), (2)`);
    const [fresh, migrated] = [
      scratch("out.sqlite"),
      sqliteFile(`${schema} INSERT INTO schema_migrations VALUES ('002')`),
    ];
    for (const output of [fresh, migrated]) await synthesize(source, { ...QUICK, output });
    const query = "SELECT version, (SELECT count(*) FROM t) FROM schema_migrations";
    expect([inSqlite(fresh, query), inSqlite(migrated, query)]).toEqual([[["001", 2]], [["002", 2]]]);
  });

  test("write a folder with the catalogue's schema", async () => {
    const target = scratch("out");
    await copy(sqliteFile(SHOP), target);
    expect(existsSync(join(target, "order.csv"))).toBe(true);
    expect((await load(target)).declarations.get("order")?.rules).toEqual(['"price" > 0']);
  });
});

test("warnings name their code, table and column", async () => {
  const folder = dirname(scratchFile("a,b\nx,1\n,\ny,2\n", "plain.csv"));
  writeFileSync(join(folder, "mixed.jsonl"), '{"v": [1]}\n{"v": true}\n');
  const run = new Run();
  await readDataset(folder, "database", {}, run);
  const file = sqliteFile("CREATE TABLE t (b BLOB); INSERT INTO t VALUES ('x'); CREATE TABLE u (n)");
  await readDataset(file, "database", {}, run);
  expect(run.warningDetails.map(({ code, table, column }) => [code, table, column])).toEqual([
    ["mixed_types", "mixed", "v"],
    ["empty_rows_skipped", "plain", undefined],
    ["mixed_types", "t", "b"],
  ]);
});
