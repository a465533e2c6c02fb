import fc from "fast-check";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import type { Row } from "../../src/index.js";
import { times } from "../statistics.js";
import { completed, countBy, isUnique, shareOf } from "./support.js";

const ID = { primaryKey: "id" };
const to = (references: string, expectedCount?: number | string, columns: string | string[] = references) => ({
  columns,
  references,
  expectedCount,
});

function expectCounts(parents: Row[], children: Row[], key: string, count = "n") {
  const found = countBy(children, key);
  expect(parents.map(({ id }) => found.get(id) ?? 0)).toEqual(parents.map((parent) => parent[count]));
}

function flats() {
  const random = new Random("flats");
  const all = times(1500, (i) => {
    const owner = random.below(500);
    return {
      id: `F-${String(i).padStart(5, "0")}`,
      owner,
      area: 8 * random.below(10) + (owner % 8),
      rent: 500 + random.below(500),
    };
  });
  const parents = (count: number, key: string) =>
    times(count, (id) => ({ id, town: `t${id % 8}`, n: countBy(all, key).get(id) ?? 0 }));
  return { owner: parents(500, "owner"), area: parents(80, "area"), flat: all.filter(() => random.uniform() < 0.5) };
}
const FLATS = { owner: ID, area: ID, flat: { ...ID, foreignKeys: [to("owner", "n"), to("area", "n")] } };

test("children of two parents meet both counts, in plausible pairs and under new keys", async () => {
  const database = flats();
  const { rows, added, summary } = await completed(database, FLATS);
  expectCounts(rows.owner, rows.flat, "owner");
  expectCounts(rows.area, rows.flat, "area");
  expect(shareOf(added.flat, ({ owner, area }) => Number(owner) % 8 === Number(area) % 8)).toBeGreaterThan(0.97);
  expect(rows.flat.slice(0, database.flat.length)).toEqual(database.flat);
  expect(isUnique(rows.flat, "id")).toBe(true);
  expect(shareOf(added.flat, ({ id }) => /^F-\d{5}$/.test(String(id)))).toBe(1);
  expect(summary.warnings).toEqual([]);
  expect((await completed(database, FLATS)).rows).toEqual(rows);
});

test("places that do not add up are filled as far as both allow, and surplus children are kept", async () => {
  const database = flats();
  const found = countBy(database.flat, "area");
  const lost = database.area[3].n - (found.get(3) ?? 0);
  database.area[3].n = 0;
  const { rows, summary } = await completed(database, FLATS);
  expect(rows.flat).toHaveLength(1500 - lost);
  expect(countBy(rows.flat, "area").get(3)).toBe(found.get(3));
  expect(summary.warnings).toEqual([
    expect.stringMatching(/more children.*row 4/),
    expect.stringMatching(/do not add up/),
  ]);
});

test("estimated counts are stretched to the side whose counts are known", async () => {
  const database = flats();
  const owner = database.owner.map((row) => ({ ...row, n: row.id % 3 ? row.n : null }));
  const { rows } = await completed({ ...database, owner }, FLATS);
  expectCounts(rows.area, rows.flat, "area");
  expectCounts(
    rows.owner.filter(({ n }) => n !== null),
    rows.flat,
    "owner",
  );
});

test("in a chain, new rows get children and parents of their own", async () => {
  const client = times(40, (id) => ({ id, n: 3 }));
  const order = times(60, (id) => ({ id, client: id % 45, n: 1 + (id % 3), courier: id % 4 ? id % 3 : null }));
  const line = times(70, (order) => ({ order, no: 1, amount: order % 7 }));
  const { rows, added } = await completed(
    { line, order, client, courier: times(3, (id) => ({ id })) },
    {
      client: ID,
      courier: ID,
      order: { ...ID, foreignKeys: [to("client", "n"), to("courier")] },
      line: { primaryKey: ["order", "no"], foreignKeys: [to("order", "n")] },
    },
  );
  expect(added.client.map(({ id }) => id)).toEqual([40, 41, 42, 43, 44]);
  expect(rows.order).toHaveLength(135);
  expectCounts(rows.client, rows.order, "client");
  expectCounts(rows.order, rows.line, "order");
  expect(new Set(added.order.map(({ courier }) => courier))).toEqual(new Set([0, 1, 2, null]));
  for (const { id, n } of rows.order) {
    expect(rows.line.filter(({ order }) => order === id).map(({ no }) => no)).toEqual(times(Number(n), (i) => i + 1));
  }
});

test("where every row has a parent to itself, new rows get new parents", async () => {
  const { rows, added } = await completed(
    {
      team: times(10, (id) => ({ id })),
      desk: times(55, (id) => ({ id, floor: id % 3 })),
      person: times(50, (id) => ({ id, team: id % 10, desk: id })),
    },
    { team: ID, desk: ID, person: { ...ID, foreignKeys: [to("team", 7), to("desk")] } },
  );
  expect([added.person.length, added.desk.length]).toEqual([20, 15]);
  expect(new Set(rows.person.map(({ desk }) => desk))).toEqual(new Set(rows.desk.map(({ id }) => id)));
});

test("a table of two keys meets both counts with no pair twice", async () => {
  const pairs = fc.uniqueArray(fc.nat(47), { minLength: 8, maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(pairs, async (cells) => {
      const all = cells.map((cell) => ({ a: cell % 6, b: Math.floor(cell / 6) }));
      const side = (count: number, key: string) => times(count, (id) => ({ id, n: countBy(all, key).get(id) ?? 0 }));
      const { rows } = await completed(
        { a: side(6, "a"), b: side(8, "b"), ab: all.filter((_, i) => i % 2) },
        { a: ID, b: ID, ab: { primaryKey: ["a", "b"], foreignKeys: [to("a", "n"), to("b", "n")] } },
      );
      expect(isUnique(rows.ab, "a", "b")).toBe(true);
      expectCounts(rows.a, rows.ab, "a");
      expectCounts(rows.b, rows.ab, "b");
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("keys that share a column stay within its value", async () => {
  const within = (count: number) => times(count, (i) => ({ shop: i % 3, id: i }));
  const KEY = { primaryKey: ["shop", "id"] };
  const { added } = await completed(
    { till: within(6), item: within(30), sale: times(12, (i) => ({ shop: i % 3, till: i % 6, item: i % 9 })) },
    {
      till: KEY,
      item: KEY,
      sale: { foreignKeys: [to("till", 10, ["shop", "till"]), to("item", undefined, ["shop", "item"])] },
    },
  );
  expect(added.sale).toHaveLength(48);
  expect(added.item).toEqual([]);
  expect(shareOf(added.sale, ({ shop, till, item }) => Number(till) % 3 === shop && Number(item) % 3 === shop)).toBe(1);
});

test("a table that refers to itself is completed once, with no orphan left", async () => {
  const person = times(30, (id) => ({ id, boss: id === 0 ? null : id === 29 ? 99 : Math.floor(id / 4), pay: id % 5 }));
  const { rows } = await completed({ person }, { person: { ...ID, foreignKeys: [to("person", 4, "boss")] } });
  const ids = new Set(rows.person.map(({ id }) => id));
  expect(rows.person.filter(({ boss }) => boss !== null && !ids.has(boss))).toEqual([]);
  expect(times(30, (id) => countBy(rows.person, "boss").get(id))).toEqual(times(30, () => 4));
});

test("a child's 7.0 finds the parent 7, and each side keeps its spelling", async () => {
  const { added } = await completed(
    { box: [{ id: "7" }, { id: "8" }], item: [{ box: "7.0" }, { box: "9.0" }] },
    { box: ID, item: { foreignKeys: [to("box", 1)] } },
  );
  expect(added).toEqual({ box: [{ id: "9" }], item: [{ box: "8.0" }] });
});

test("a missing boss does not report to someone below them", async () => {
  const person = times(40, (id) => ({ id, boss: id === 0 ? null : id < 4 ? 0 : id < 8 ? 100 : id - 4 }));
  for (const seed of [1, 2, 3, 4]) {
    const { added } = await completed(
      { person },
      { person: { ...ID, foreignKeys: [to("person", undefined, "boss")] } },
      { seed },
    );
    expect([null, 0, 1, 2, 3]).toContain(added.person[0].boss);
  }
});

test.each([undefined, 30])(
  "two keys to one parent that never agree stay apart, with %s for the second",
  async (count) => {
    const trip = times(120, (i) => ({ from: i % 8, to: (i + 1 + (Math.floor(i / 8) % 7)) % 8 }));
    const { added } = await completed(
      { port: times(8, (id) => ({ id })), trip },
      { port: ID, trip: { foreignKeys: [to("port", 30, "from"), to("port", count, "to")] } },
    );
    expect(added.trip).toHaveLength(120);
    expect(added.trip.filter((row) => row.from === row.to)).toEqual([]);
  },
);

test("a counted key that may be null does not hold back the other", async () => {
  const side = times(30, (id) => ({ id }));
  const { added, summary } = await completed(
    { a: side, b: side, ab: times(60, (i) => ({ a: i % 30, b: i < 30 ? i : null })) },
    { a: ID, b: ID, ab: { foreignKeys: [to("a", 4), to("b", 2)] } },
  );
  expect([added.ab.length, countBy(added.ab, "b").get(null), summary.warnings]).toEqual([60, 30, []]);
});

test("counts that no pairing can meet end with a warning", async () => {
  const { added, summary } = await completed(
    { a: times(5000, (id) => ({ id })), b: times(3, (id) => ({ id })), ab: times(5000, (a) => ({ a, b: a % 3 })) },
    { a: ID, b: ID, ab: { primaryKey: ["a", "b"], foreignKeys: [to("a", 4), to("b")] } },
  );
  expect(added.ab).toHaveLength(10_000);
  expect(summary.warnings).toContainEqual(expect.stringMatching(/still lacks 5,000 rows/));
});

test("estimates are not stretched over a gap that they cannot explain", async () => {
  const a = times(30, (id) => ({ id, n: id < 2 ? null : 3 }));
  const { added, summary } = await completed(
    { a, b: [{ id: 0 }], ab: times(60, (i) => ({ a: i % 30, b: 0 })) },
    { a: ID, b: ID, ab: { foreignKeys: [to("a", "n"), to("b", 1000)] } },
  );
  expect(added.ab).toHaveLength(30);
  expect(summary.warnings).toEqual([expect.stringMatching(/do not add up/)]);
});

test("a level that real rows never have under one kind of parent is not invented there", async () => {
  const shop = times(100, (id) => ({ id, land: id % 2 ? "north" : "south" }));
  const sale = times(200, (i) => ({ shop: i % 100, pay: i % 4 === 1 ? "cheque" : "card" }));
  const { added } = await completed({ shop, sale }, { shop: ID, sale: { foreignKeys: [to("shop", 5)] } });
  const lands = added.sale.filter(({ pay }) => pay === "cheque").map((row) => Number(row.shop) % 2);
  expect(new Set(lands)).toEqual(new Set([1]));
});

test("NA is a key like any other among country codes", async () => {
  const land = ["NA", "US", "DE", "FR"].map((id) => ({ id }));
  const { added } = await completed(
    { land, town: ["NA", "US", "DE"].map((code) => ({ land: code })) },
    { land: ID, town: { foreignKeys: [to("land", 2)] } },
  );
  expect(added.town.map((row) => row.land)).toEqual(["NA", "US", "DE", "FR", "FR"]);
});
