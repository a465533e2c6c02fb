/** Keys whose table a type column chooses row by row. */
import { join } from "node:path";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { type Database, evaluate, fit, inspect, loadModel, type Row, synthesize } from "../../src/index.js";
import { completed, isUnique } from "../relational/support.js";
import { share, times } from "../statistics.js";
import { failure, scratchFolder } from "../support.js";
import { BRIEFLY, byId, type Rows, rowsOf } from "./support.js";

const TABLES: Record<string, string> = { Article: "articles", ExpenseReport: "expense_reports", Note: "notes" };

/** Notes on an article, a report or an earlier note of their author's team. Articles count their notes. */
function office(): Rows {
  const random = new Random("office");
  const teams = times(6, (i) => ({ id: i + 1, floor: random.below(30) }));
  const owned = (count: number, idOf: (i: number) => number | string): Row[] =>
    times(count, (i) => ({ id: idOf(i), team_id: 1 + (i % 6), size: random.below(500) }));
  const rows: Rows = {
    teams,
    users: owned(30, (i) => i + 1),
    articles: owned(60, (i) => i + 1),
    expense_reports: owned(36, (i) => `ER-${100 + i}`),
    notes: [],
  };
  for (let id = 1; id <= 300; id++) {
    const user = rows.users[random.below(30)];
    const subject_type = ["Article", "Article", "ExpenseReport", id > 60 ? "Note" : "Article"][random.below(4)];
    const choices = rows[TABLES[subject_type]].filter(({ team_id }) => team_id === user.team_id);
    const subject_id = choices[random.below(choices.length)].id;
    rows.notes.push({ id, team_id: user.team_id, user_id: user.id, subject_type, subject_id, stars: random.below(9) });
  }
  for (const article of rows.articles) article.notes_count = notesOn(rows, "Article", article).length;
  return rows;
}

const notesOn = ({ notes }: Rows, type: string, { id }: Row): Row[] =>
  notes.filter(({ subject_type, subject_id }) => subject_type === type && String(subject_id) === String(id));

const subjectOf = (rows: Rows, { subject_type, subject_id }: Row): Row | undefined =>
  rows[TABLES[String(subject_type)]]?.find(({ id }) => String(id) === String(subject_id));

const real = office();

async function typesFound(data: Parameters<typeof inspect>[0], table: string): Promise<string[]> {
  const { foreignKeys = [] } = (await inspect(data)).tables.find(({ name }) => name === table) ?? {};
  return foreignKeys.map(({ columns, type, references }) => `${columns}:${type}>${references}`).sort();
}

test("types name their tables as classes, with namespaces, or as they are", async () => {
  const parents = { blog_posts: times(40, (i) => ({ id: i + 1 })), people: times(25, (i) => ({ id: 900 + i })) };
  for (const [typeColumn, idColumn, post, person] of [
    ["owner_type", "owner_id", "BlogPost", "Person"],
    ["ownerType", "ownerId", "Blog::Post", "App\\Models\\Person"],
    ["table_name", "record_id", "blog_posts", "people"],
  ]) {
    const logs = times(90, (i) => ({
      id: i,
      [typeColumn]: i % 3 ? post : person,
      [idColumn]: i % 3 ? 1 + (i % 40) : 900 + (i % 25),
    }));
    const columns = `${idColumn},${typeColumn}`;
    expect(await typesFound({ ...parents, logs }, "logs")).toEqual(
      [`${columns}:${post}>blog_posts`, `${columns}:${person}>people`].sort(),
    );
  }
});

test("a type that describes a row, or whose ids name no rows, makes no key", async () => {
  const numbered = (count: number): Row[] => times(count, (i) => ({ id: i + 1 }));
  const parents = { loans: numbered(50), cards: numbered(50), accounts: numbered(50) };
  const kindOf = (i: number): string => (i % 2 ? "loan" : "card");
  const fees = times(200, (i) => ({ id: i, account_type: kindOf(i), account_id: 1 + (i % 50) }));
  expect(await typesFound({ ...parents, fees }, "fees")).toEqual(["account_id:undefined>accounts"]);
  const imports = times(200, (i) => ({ id: i, source_type: kindOf(i), source_id: 7000 + i }));
  expect(await typesFound({ ...parents, imports }, "imports")).toEqual([]);
});

test("a saved model gives each row a parent of its type and team, and keeps the shares and the counts", async () => {
  const path = join(scratchFolder(), "office.relddpm");
  await (await fit(real, BRIEFLY)).save(path);
  const model = await loadModel<Database>(path);
  expect(await typesFound(model, "notes")).toEqual(await typesFound(real, "notes"));
  const made = rowsOf(await model.sample({ seed: 2, scale: 2, threads: 1 }));
  expect(made.notes.length).toBeGreaterThan(570);
  const users = byId(made.users);
  for (const note of made.notes) {
    expect([subjectOf(made, note)?.team_id, users.get(note.user_id)?.team_id]).toEqual([note.team_id, note.team_id]);
  }
  for (const type of Object.keys(TABLES)) {
    const [wanted, got] = [real, made].map(({ notes }) => share(notes, ({ subject_type }) => subject_type === type));
    expect(Math.abs(got - wanted), type).toBeLessThan(0.05);
  }
  for (const article of made.articles) expect(article.notes_count).toBe(notesOn(made, "Article", article).length);
  const halved = { notes: [{ subject_type: "Article" }] };
  await expect(model.sample({ given: halved })).rejects.toMatchObject(failure("invalid_data", /give both, or neither/));
});

const ID = { primaryKey: "id" };
const likeKey = { columns: "item_id", typeColumn: "kind", references: { 1: "songs", 2: "films" } };
const MEDIA = {
  fans: ID,
  songs: ID,
  films: ID,
  likes: {
    primaryKey: ["fan_id", "kind", "item_id"],
    foreignKeys: [{ columns: "fan_id", references: "fans" }, likeKey],
  },
};

function media(): Rows {
  const random = new Random("media");
  const numbered = (count: number): Row[] => times(count, (i) => ({ id: i + 1, age: random.below(60) }));
  const all = times(40 * 20, (i) => ({
    fan_id: 1 + (i % 40),
    kind: i < 480 ? 1 : 2,
    item_id: 1 + (Math.floor(i / 40) % 12),
  }));
  return {
    fans: numbered(40),
    songs: numbered(12),
    films: numbered(8),
    likes: all.filter(() => random.below(3) === 0),
  };
}

const isValid = (rows: Rows, { kind, item_id }: Row): boolean =>
  byId(kind === 1 ? rows.songs : rows.films).has(item_id);

test("a declared key may be part of the primary key, and a type without a table is warned of", async () => {
  const data = media();
  data.likes.push({ fan_id: 1, kind: 3, item_id: 1 });
  const path = join(scratchFolder(), "media.sqlite");
  const warnings: string[] = [];
  const options = { ...BRIEFLY, schema: { tables: MEDIA }, onWarning: (text: string) => warnings.push(text) };
  const rows = rowsOf(await synthesize(data, { ...options, output: path }));
  expect(warnings.join()).toMatch(/1 orphan.*type without a table \("3"\)/);
  expect(rows.likes.length).toBeGreaterThan(0.97 * data.likes.length);
  expect(rows.likes.filter((like) => ![1, 2].includes(Number(like.kind)) || !isValid(rows, like))).toEqual([]);
  expect(isUnique(rows.likes, "fan_id", "kind", "item_id")).toBe(true);
  expect(await typesFound(path, "likes")).toEqual(["fan_id:undefined>fans"]);
  const { schema } = await inspect(data, { schema: { tables: MEDIA } });
  expect(schema).toMatchObject({ tables: { likes: { foreignKeys: [{}, { ...likeKey, columns: ["item_id"] }] } } });
});

test("completion makes a missing parent in the table of its type, and fills the places of every type", async () => {
  const data = media();
  const { rows, added } = await completed({ ...data, films: data.films.slice(0, 6) }, MEDIA, {
    expect: ["likes.item_id=20", "likes.item_id:2=25"],
    threads: 1,
  });
  expect([added.songs.length, added.films.map(({ id }) => id).sort()]).toEqual([0, [7, 8]]);
  for (const [kind, parents, wanted] of [
    [1, rows.songs, 20],
    [2, rows.films, 25],
  ] as const) {
    const counts = parents.map(
      ({ id }) => rows.likes.filter((like) => like.kind === kind && like.item_id === id).length,
    );
    expect(new Set(counts)).toEqual(new Set([wanted]));
  }
  expect(isUnique(rows.likes, "fan_id", "kind", "item_id")).toBe(true);
});

test("evaluation counts the rows that name no parent of their type", async () => {
  const data = media();
  const likes = data.likes.map((like, i) => (i < 5 ? { ...like, kind: 2, item_id: 12 } : like));
  const { relationships } = await evaluate(data, { ...data, likes }, { schema: { tables: MEDIA }, seed: 1 });
  expect(relationships.map(({ key, orphans }) => [key, orphans.synthetic])).toEqual([
    ["likes.fan_id", 0],
    ["likes.item_id:1", 0],
    ["likes.item_id:2", 5],
  ]);
});

test.each([
  [{ ...likeKey, typeColumn: undefined }, /needs a "typeColumn"/],
  [{ ...likeKey, references: "songs" }, /needs a table for each type/],
  [{ ...likeKey, typeColumn: "kinds" }, /unknown column "kinds"/],
  [{ ...likeKey, references: { 1: "song" } }, /unknown table "song"/],
])("a faulty declaration is refused: %j", async (key, message) => {
  const schema = { tables: { ...MEDIA, likes: { foreignKeys: [key] } } };
  await expect(inspect(media(), { schema })).rejects.toMatchObject(failure("invalid_schema", message));
});

test("a table of types must be kept", async () => {
  const foreignKeys = [likeKey, { columns: "kind", references: "kinds" }];
  const schema = { tables: { ...MEDIA, kinds: ID, likes: { foreignKeys } } };
  await expect(synthesize({ ...media(), kinds: [{ id: 1 }, { id: 2 }] }, { ...BRIEFLY, schema })).rejects.toMatchObject(
    failure("invalid_schema", /name that table in --keep/),
  );
});
