/** A database as a web framework makes it: migrations, timestamps everywhere, soft deletes, and keys to unique codes. */
import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import sqlite from "node-sqlite3-wasm";
import { beforeAll, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { complete, type Database, fit, inspect, loadModel, type Model, type Row, Table } from "../../src/index.js";
import { recordsMigrations } from "../../src/schema/migrations.js";
import { times } from "../statistics.js";
import { sharedFolder } from "../support.js";
import { BRIEFLY, dayAfter, keyTo } from "./support.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const folder = sharedFolder();
const [SOURCE, MODEL] = [join(folder, "app.sqlite"), join(folder, "app.relddpm")];
const stamp = (day: number): string => `${dayAfter(day)} 10:00:00`;
let model: Model<Database>;

beforeAll(async () => {
  const database = new sqlite.Database(SOURCE);
  database.exec(`CREATE TABLE migrations (id INTEGER PRIMARY KEY, timestamp BIGINT NOT NULL, name TEXT NOT NULL);
    CREATE TABLE plans (id INTEGER PRIMARY KEY, code TEXT NOT NULL UNIQUE, created_at DATETIME NOT NULL);
    CREATE TABLE teams (id INTEGER PRIMARY KEY, plan_id INT NOT NULL REFERENCES plans, slug TEXT UNIQUE, options JSON NOT NULL);
    CREATE TABLE seats (id INTEGER PRIMARY KEY, team_id INT NOT NULL REFERENCES teams, colour TEXT NOT NULL, deleted_at DATETIME);
    CREATE UNIQUE INDEX live ON seats (team_id, lower(colour)) WHERE deleted_at IS NULL;
    CREATE TABLE "audit log" (id INTEGER PRIMARY KEY, slug TEXT NOT NULL REFERENCES teams (slug), "is ok" BOOLEAN NOT NULL);
    INSERT INTO migrations VALUES (1, 1700000000000, 'Start1700000000000'); BEGIN`);
  const random = new Random("application");
  for (const [i, code] of ["free", "team", "large", "huge"].entries())
    database.run("INSERT INTO plans VALUES (?, ?, ?)", [i + 1, code, stamp(9 * i)]);
  for (let id = 1; id <= 30; id++) {
    const slug = id % 3 === 0 ? null : `team-${1000 + random.below(30) + 30 * id}`;
    database.run("INSERT INTO teams VALUES (?, ?, ?, ?)", [id, 1 + (id % 4), slug, `{"dark":${id % 2 === 0}}`]);
    const colours = random.shuffle(["red", "green", "blue", "grey", "teal", "gold"]).slice(0, 2 + random.below(3));
    for (const colour of colours) database.run("INSERT INTO seats VALUES (NULL, ?, ?, NULL)", [id, colour]);
    database.run("INSERT INTO seats VALUES (NULL, ?, ?, ?)", [id, colours[0], stamp(50 + id)]);
    for (let left = slug ? 1 + random.below(3) : 0; left > 0; left--)
      database.run(`INSERT INTO "audit log" VALUES (NULL, ?, ?)`, [slug, random.below(2)]);
  }
  database.exec("COMMIT");
  database.close();
  await fit(SOURCE, { ...BRIEFLY, output: MODEL });
  model = await loadModel<Database>(MODEL);
});

/** A SQLite output has the source's unique indexes, so it could not be written if one were broken. */
function expectSoundKeys(path: string, audits: number): void {
  const database = new sqlite.Database(path);
  expect(database.all("PRAGMA foreign_key_check")).toEqual([]);
  expect(database.all(`PRAGMA foreign_key_list("audit log")`)).toMatchObject([{ table: "teams", to: "slug" }]);
  expect(database.all("PRAGMA index_list(seats)")).toMatchObject([{ name: "live", partial: 1 }]);
  expect(database.get(`SELECT count(*) AS n FROM "audit log" JOIN teams USING (slug)`)?.n).toBeGreaterThanOrEqual(
    audits,
  );
  database.close();
}

test("migrations and plans are kept, and keys hold, also to a second key that may be null", async () => {
  const output = join(folder, "staging.sqlite");
  const made = await model.sample({ seed: 1, output, scale: 2 });
  expect(made.migrations.toObjects()).toEqual([{ id: 1, timestamp: 1700000000000, name: "Start1700000000000" }]);
  expect(made.plans.toObjects().map(({ code }) => code)).toEqual(["free", "team", "large", "huge"]);
  expectSoundKeys(output, 60);
  expect((await model.sample({ seed: 1, scale: 0.03, set: "seats.deleted_at=" })).teams.rowCount).toBe(1);
});

test("completion keeps a partial index and a key to a second key", async () => {
  const output = join(folder, "completed.sqlite");
  const made = await complete(SOURCE, { ...BRIEFLY, output, expect: ["seats.team_id=6", "audit log.slug=3"] });
  expect(made.seats.rowCount).toBe(180);
  expectSoundKeys(output, 60);
});

test("a result is parsed on request, and rows share no object", async () => {
  const { teams, plans } = await model.sample({ seed: 1, set: { options: '{"a":[1]}' } });
  expect(teams.toObjects()[0].options).toBe('{"a":[1]}');
  const [first, second] = teams.toObjects({ parse: true });
  expect([first.options, first.options === second.options]).toEqual([{ a: [1] }, false]);
  expect(plans.toObjects({ parse: true })[0].created_at).toEqual(new Date("2022-01-01T10:00:00Z"));
  const rows = Table.fromObjects([{ day: "2020-02-03", note: "[draft]", none: null }]).toObjects({ parse: true });
  expect(rows).toEqual([{ day: new Date("2020-02-03"), note: "[draft]", none: null }]);
});

test("with the types of inspect, only a wrong table or column fails to compile", async () => {
  mkdirSync(join(folder, "node_modules"));
  symlinkSync(root, join(folder, "node_modules/relddpm"));
  await inspect(MODEL, { types: join(folder, "of-model.d.ts") });
  await inspect(SOURCE, { types: join(folder, "of-data.d.ts") });
  const lines = [
    'import { type Json, loadModel, synthesize, write } from "relddpm";',
    'import type { Tables } from "./of-model.js";',
    'import type { Tables as OfData } from "./of-data.js";',
    'const model = await loadModel<Tables>("app.relddpm");',
    'const made: OfData = await model.sample({ set: { "teams.slug": null }, scale: { teams: 2 } });',
    'await write(await synthesize<Tables>("app.sqlite"), "out");',
    "const [[seat], [team]] = [made.seats.toObjects(), made.teams.toObjects({ parse: true })];",
    "export const values: [number, string, string | null, Json] = [seat.id, seat.colour, seat.deleted_at, team.options];",
    "export const day: Date = made.plans.toObjects({ parse: true })[0].created_at;",
    'made["audit log"].toObjects()[0]["is ok"];',
    "made.seat; // wrong",
    "seat.color; // wrong",
    "seat.deleted_at.length; // wrong",
    'await model.sample({ set: { "teams.name": 1 } }); // wrong',
    "await model.sample({ scale: { team: 1 } }); // wrong",
  ];
  writeFileSync(join(folder, "use.mts"), lines.join("\n"));
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  const options = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target es2022 use.mts".split(
    " ",
  );
  const { stdout } = spawnSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc"), ...options], {
    cwd: folder,
    encoding: "utf8",
  });
  const failing = [...stdout.matchAll(/^\S+\((\d+),/gm)].map(([, line]) => lines[Number(line) - 1]);
  expect(failing, stdout).toEqual(lines.filter((line) => line.endsWith("wrong")));
});

test.each([
  ...["schema_migrations", "django_migrations", "_prisma_migrations", "knex_migrations", "knex_migrations_lock"],
  ...["flyway_schema_history", "app.alembic_version"],
])("%s records migrations", (name) => {
  expect([recordsMigrations(name), recordsMigrations("migrations", ["id", "species", "year"])]).toEqual([true, false]);
});

test.each<[string, string[], string, boolean]>([
  ["widgets", ["bolt", "nut", "cog", "pin"], "updatedAt", true],
  ["order_statuses", times(20, (i) => `state ${"abcdefghijklmnopqrst"[i]}`), "inserted_at", true],
  ["widgets", ["bolt", "nut", "cog", "pin"], "sold_on", false],
  ["tenants", ["Zorb", "Quil", "Vant", "Halv"], "created_at", false],
  ["users", ["zorb", "quil", "vant", "halv"], "created_at", false],
  ["pickers", ["Anna", "Oscar", "Zorb", "Emma"], "created_at", false],
])("%s of %j with %s is kept: %s", async (name, titles, time, isKept) => {
  const parents = titles.map((title, i): Row => ({ id: i + 1, title, [time]: stamp(7 * i) }));
  const uses = times(60, (i) => ({ id: i + 1, parent_id: 1 + (i % titles.length) }));
  const schema = { tables: { [name]: { primaryKey: "id" }, uses: { foreignKeys: [keyTo(name, "parent_id")] } } };
  expect((await inspect({ [name]: parents, uses }, { schema })).tables[0].kept ?? false).toBe(isKept);
});
