/** SQLite files with what the driver is built without. The sqlite3 shell makes and checks them. */
import { execFileSync, spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { failure } from "../support.js";
import { copy, gridsOf, load, scratch } from "./support.js";

const skipped = spawnSync("sqlite3", ["-version"]).status !== 0 && process.env.CI !== "true";
const shell = (path: string, sql: string): string =>
  execFileSync("sqlite3", ["-bail", path, sql], { encoding: "utf8", stdio: "pipe" }).trim();

function fileOf(sql: string): string {
  const path = scratch("source.sqlite");
  shell(path, sql);
  return path;
}

describe.skipIf(skipped)("a SQLite file", () => {
  test.each(["UTF-8", "UTF-16le", "UTF-16be"])("in %s is read and copied with its whole texts", async (encoding) => {
    const source = fileOf(`PRAGMA encoding = '${encoding}'; PRAGMA journal_mode = WAL;
      CREATE TABLE größe (id INTEGER PRIMARY KEY, wort TEXT, anteil REAL); CREATE TABLE leer (id INT REFERENCES größe);
      INSERT INTO größe VALUES (1, 'é😀', 0.5), (2, 'a' || char(0) || 'b', NULL), (9007199254740993, char(1) || '41', 2.5)`);
    expect((await gridsOf(source)).größe).toEqual([
      ["id", "wort", "anteil"],
      ["1", "é😀", "0.5"],
      ["2", "a\0b", null],
      ["9007199254740993", "\u000141", "2.5"],
    ]);
    const target = scratch("out.sqlite");
    await copy(source, target);
    expect(shell(target, "SELECT typeof(wort), hex(wort) FROM größe WHERE id = 2")).toBe("text|610062");
    if (encoding !== "UTF-8")
      await expect(copy(target, source)).rejects.toMatchObject(failure("cannot_write", /UTF-16/));
  });

  test("keeps strings in double quotes, in checks, defaults, indexes and views", async () => {
    const source = fileOf(`CREATE TABLE "t" ("id" INTEGER PRIMARY KEY, "state" TEXT DEFAULT "it's ""new"""
        CONSTRAINT "known" CHECK ("state" IN ("open", "it's ""new""") OR "state" = "shut"));
      CREATE INDEX "open" ON t ("id") WHERE "state" = "open"; CREATE TABLE u (a);
      CREATE VIEW v AS SELECT "id" AS "key", "yes" AS flag FROM "t" WHERE "state" <> "shut" ORDER BY "key";
      INSERT INTO t VALUES (1, 'open'), (2, 'shut')`);
    const { declarations, warnings } = await load(source);
    expect(declarations.get("t")?.rules).toEqual([`"state" IN ('open', 'it''s "new"') OR "state" = 'shut'`]);
    const target = scratch("out.sqlite");
    expect([...warnings, ...(await copy(source, target))]).toEqual([]);
    expect(shell(target, "SELECT * FROM v; INSERT INTO t (id) VALUES (3) RETURNING state")).toBe(`1|yes\nit's "new"`);
    expect(() => shell(target, "UPDATE t SET state = 'odd'")).toThrow(/CHECK/);
  });

  test("gives the rows of its full-text tables, unless they mirror another table", async () => {
    const source = fileOf(`CREATE VIRTUAL TABLE four USING fts4(title, "the body" TEXT, tokenize=porter);
      CREATE VIRTUAL TABLE five USING fts5(title UNINDEXED); CREATE TABLE posts (title);
      CREATE VIRTUAL TABLE mirror USING fts4(title, content="posts");
      INSERT INTO four VALUES ('a', 'b c'); INSERT INTO five VALUES ('d')`);
    expect(await gridsOf(source)).toEqual({
      posts: [["title"]],
      four: [
        ["title", "the body"],
        ["a", "b c"],
      ],
      five: [["title"], ["d"]],
    });
    const target = scratch("out.sqlite");
    const warnings = (await copy(source, target)).join("\n");
    expect(warnings).toMatch(/virtual table "mirror" is not supported/);
    expect(warnings).toMatch(/full-text index of "four", "five" is left out/);
    expect(shell(target, "SELECT * FROM four")).toBe("a|b c");
  });
});
