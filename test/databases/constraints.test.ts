import { expect, test } from "vitest";
import { evaluate, synthesize } from "../../src/index.js";
import { times } from "../statistics.js";
import { inSqlite, load, scratch, sqliteFile } from "../stores/support.js";
import { failure } from "../support.js";
import { BRIEFLY, keyTo } from "./support.js";

const count = (to: number): string => `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${to})`;

test("checks on faked columns and partial unique indexes hold in a migrated schema", async () => {
  const schema = `
    CREATE TABLE member (id INTEGER PRIMARY KEY, username TEXT CHECK (username = lower(username)),
      seat INTEGER UNIQUE CHECK (seat <= 100));
    CREATE TABLE plan (id INTEGER PRIMARY KEY, member_id INTEGER REFERENCES member, state TEXT, fee INTEGER);
    CREATE UNIQUE INDEX one_running ON plan (member_id) WHERE state = 'running';`;
  const source = sqliteFile(`${schema}
    ${count(60)} INSERT INTO member SELECT i, printf('u%07x', i * 2654435761 % 268435456), i * 37 % 101 FROM n;
    ${count(150)} INSERT INTO plan SELECT i, 1 + i % 60, iif(i % 7 > 4 AND i <= 60, 'running', 'ended'), i % 9 FROM n;`);
  const output = sqliteFile(schema, "target.sqlite");
  const warnings: string[] = [];
  await synthesize(source, {
    ...BRIEFLY,
    scale: 1,
    output,
    onSummary: (summary) => warnings.push(...summary.warnings),
  });
  expect(warnings).toEqual([
    expect.stringMatching(/"username" gets random values in the pattern/),
    expect.stringMatching(/"seat" is modelled as a number.*real values/),
  ]);
  expect(inSqlite(output, "SELECT count(*), sum(state = 'running') > 5 FROM plan")).toEqual([[150, 1]]);
  expect(inSqlite(output, "SELECT count(*) FROM member")).toEqual([[60]]);
});

test("a check that no fake value meets is refused before training", async () => {
  const source = sqliteFile(`CREATE TABLE other (n INTEGER);
    CREATE TABLE member (email TEXT UNIQUE CHECK (substr(email, 1, 6) = substr(email, 8, 6)));
    ${count(40)} INSERT INTO member SELECT printf('%06x@%06x.org', i * 99991, i * 99991) FROM n;`);
  const phases = new Set<string>();
  const options = { ...BRIEFLY, output: scratch("out.sqlite") };
  await expect(synthesize(source, { ...options, onProgress: ({ phase }) => phases.add(phase) })).rejects.toMatchObject(
    failure("unsatisfiable", /column "email" break "substr.*"category"/),
  );
  expect([...phases].filter((phase) => phase.startsWith("learning"))).toEqual([]);
});

const WORDS = times(24, (i) => `${"bcdfghjk"[i % 8]}a${"lmn"[i % 3]}et`);
const store = {
  kinds: WORDS.map((label, id) => ({ id, label })),
  items: times(120, (id) => ({ id, kind_id: id % 24, weight: id % 17 })),
  sales: times(200, (id) => ({ id, item_id: id % 100 })),
};

test("the keys that a schema leaves out are inferred, unless it is one of all tables and their foreign keys", async () => {
  const parentsOf = async (tables: object): Promise<string[]> => {
    const { declarations } = await load(store as never, { schema: { tables } });
    return [...declarations.values()]
      .flatMap(({ foreignKeys = [] }) => foreignKeys.map((key) => key.references))
      .sort();
  };
  const keyed = { primaryKey: "id" };
  const sales = { foreignKeys: [keyTo("items", "item_id")] };
  expect(await parentsOf({ items: keyed })).toEqual(["items", "kinds"]);
  expect(await parentsOf({ sales })).toEqual(["items", "kinds"]);
  expect(await parentsOf({ kinds: keyed, items: keyed, sales })).toEqual(["items"]);
});

test("an evaluation has no doubts about the columns of a lookup table", async () => {
  const warnings: string[] = [];
  await evaluate(store, store, { seed: 1, threads: 1, onWarning: (warning) => warnings.push(warning) });
  expect(warnings).toEqual([]);
});

test("trainRows bounds the rows that a database's large tables are trained on", async () => {
  const summaries = [];
  const data = { ...store, sales: times(500, (id) => ({ id, item_id: id % 100, amount: id % 37 })) };
  const options = { seed: 1, threads: 1, preset: "fast", trainRows: 100 } as const;
  const made = await synthesize(data, { ...options, onSummary: (summary) => summaries.push(summary) });
  const trainings = Object.fromEntries(summaries[0].tables.map(({ name, training }) => [name, training]));
  expect([trainings.items.excerptRows, trainings.sales.excerptRows, made.sales.rowCount]).toEqual([
    undefined,
    100,
    500,
  ]);
  expect(trainings.sales.steps).toBe(55);
  expect(summaries[0].warnings).toEqual([]);
});
