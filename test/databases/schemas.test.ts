/** The shapes that real schemas have. Keys must hold whatever the models learn, so these hardly train. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { type Row, synthesize, Table } from "../../src/index.js";
import { takeRows } from "../../src/table/table.js";
import { distanceBetween, share, times } from "../statistics.js";
import { failure, scratchFolder } from "../support.js";
import { BRIEFLY, byId, childrenOf, dayAfter, keyTo, sortedCounts, synthesizeRows, tupleOf } from "./support.js";

const ids = (count: number): Row[] => times(count, (i) => ({ id: i + 1 }));
const ID = { primaryKey: "id" };
const FAMILY = { parent: ID, child: { ...ID, foreignKeys: [keyTo("parent")] } };

test("null keys keep their share, and orphans are reported and not generated", async () => {
  const child = times(400, (i) => ({ id: i + 1, parent_id: i % 4 === 0 ? null : i % 10 === 1 ? 999 : 1 + (i % 50) }));
  const { made, summary } = await synthesizeRows({ parent: ids(50), child }, FAMILY, { scale: 2 });
  expect([made.parent.length, made.child.length]).toEqual([100, 800]);
  expect(share(made.child, ({ parent_id }) => parent_id === null)).toBe(0.25);
  expect(summary.warnings).toEqual([expect.stringMatching(/"child", column "parent_id" has 40 orphans.*row 2/)]);
});

test("the rows of many orphans hardly change how many children parents have", async () => {
  const child = ids(200).flatMap(({ id }) => times(1 + Math.floor(Number(id) ** 3 / 2e5), () => ({ parent_id: id })));
  const rows = [...child, ...times(child.length / 8, () => ({ parent_id: 999 }))];
  const { made } = await synthesizeRows(
    { parent: ids(200), child: rows },
    { ...FAMILY, child: { foreignKeys: [keyTo("parent")] } },
  );
  expect(made.child).toHaveLength(rows.length);
  expect(
    distanceBetween(sortedCounts(made.parent, made.child, "parent_id"), sortedCounts(ids(200), child, "parent_id")),
  ).toBeLessThan(0.05);
});

test("most parents stay childless, and one has thousands of children", async () => {
  const child = times(3030, (i) => ({ id: i + 1, parent_id: i < 3000 ? 7 : 10 + (i % 15) }));
  const { made } = await synthesizeRows({ parent: ids(200), child }, FAMILY);
  expect(sortedCounts(made.parent, made.child, "parent_id")).toEqual(sortedCounts(ids(200), child, "parent_id"));
  const { made: small } = await synthesizeRows({ parent: ids(200), child }, FAMILY, { scale: 0.1 });
  const counts = sortedCounts(small.parent, small.child, "parent_id");
  expect(counts.at(-1)).toBeGreaterThan(290);
  expect(share(counts, (count) => count === 0)).toBeGreaterThanOrEqual(0.85);
});

test("a child whose primary key is its foreign key is its parent's only one", async () => {
  const child = times(45, (i) => ({ parent_id: 2 * i + 1, score: i % 7 }));
  const tables = { parent: ID, child: { primaryKey: "parent_id", foreignKeys: [keyTo("parent")] } };
  const { made } = await synthesizeRows({ parent: ids(90), child }, tables, { scale: 1.7 });
  expect(made.child).toHaveLength(77);
});

test("lines are numbered from 1 in each order, and their own children name both parts of the key", async () => {
  const line = ids(40).flatMap(({ id }) => times(1 + (Number(id) % 4), (i) => ({ order_id: id, line_no: i + 1 })));
  const note = line.filter((_, i) => i % 3 === 0).map((key, i) => ({ id: i + 1, ...key }));
  const { made } = await synthesizeRows(
    { order: ids(40), line, note },
    {
      order: ID,
      line: { primaryKey: ["order_id", "line_no"], foreignKeys: [keyTo("order")] },
      note: { ...ID, foreignKeys: [keyTo("line", ["order_id", "line_no"])] },
    },
    { scale: 3 },
  );
  expect([made.line.length, made.note.length]).toEqual([300, 102]);
  for (const lines of childrenOf(made.order, made.line, "order_id")) {
    expect(lines.map(({ line_no }) => line_no)).toEqual(times(lines.length, (i) => i + 1));
  }
});

test("two keys to one table never agree, if they never do in real rows or a rule says so", async () => {
  const random = new Random("flights");
  const flight = times(300, (i) => {
    const origin = random.below(6);
    return { id: i + 1, origin: origin + 1, destination: ((origin + 1 + random.below(5)) % 6) + 1 };
  });
  const tables = {
    airport: ID,
    flight: { ...ID, foreignKeys: [keyTo("airport", "origin"), keyTo("airport", "destination")] },
  };
  const looping = [...flight, { id: 999, origin: 1, destination: 1 }];
  for (const [rows, rule] of [
    [flight, []],
    [looping, "flight.origin <> flight.destination"],
  ] as const) {
    const { made } = await synthesizeRows({ airport: ids(6), flight: rows }, tables, { rule });
    expect(made.flight).toHaveLength(rows.length);
    expect(made.flight.filter(({ origin, destination }) => origin === destination || origin === null)).toEqual([]);
  }
});

test.each([
  ["is null", null],
  ["is their own", "self"],
])("a key to its own table makes a forest, if that of the roots %s", async (_, root) => {
  const random = new Random("staff");
  const staff = times(200, (i) => ({ id: i + 1, manager_id: i < 20 ? root && i + 1 : 1 + random.below(i / 3) }));
  const { made } = await synthesizeRows(
    { staff },
    { staff: { ...ID, foreignKeys: [keyTo("staff", "manager_id")] } },
    { scale: 2 },
  );
  const isRoot = ({ id, manager_id }: Row): boolean => manager_id === (root ? id : null);
  expect(share(made.staff, isRoot)).toBeCloseTo(0.1, 2);
  const rows = byId(made.staff);
  for (let row of made.staff) {
    for (let steps = 0; !isRoot(row); steps++) {
      row = rows.get(row.manager_id) as Row;
      expect(steps).toBeLessThan(400);
    }
  }
});

test("a parent key that occurs twice is refused by table, column and value", async () => {
  const data = { parent: [{ id: 1 }, { id: 7 }, { id: 7 }], child: [{ id: 1, parent_id: 7 }] };
  await expect(synthesizeRows(data, FAMILY)).rejects.toMatchObject(
    failure("invalid_data", /table "parent", column "id".*"7"/),
  );
});

test("keys match across spellings, and each file keeps its own", async () => {
  const [folder, output] = [scratchFolder(), join(scratchFolder(), "made")];
  writeFileSync(join(folder, "parent.csv"), ["id,size", ...times(20, (i) => `${i + 1},${i % 3}`), ""].join("\n"));
  writeFileSync(
    join(folder, "child.csv"),
    ["id,parent_id", ...times(60, (i) => `${i + 1},${1 + (i % 20)}.0`), ""].join("\n"),
  );
  const { made, summary } = await synthesizeRows(folder, FAMILY, { output });
  expect(summary.warnings).toEqual([]);
  expect(new Set(sortedCounts(made.parent, made.child, "parent_id"))).toEqual(new Set([3]));
  expect(readFileSync(join(output, "child.csv"), "utf8")).toMatch(/^id,parent_id\n(\d+,\d+\.0\n){60}$/);
});

test("a table of keys alone has no pair twice; a table of one row, an empty one and a lone one are all there", async () => {
  // The first tag is on every post, which leaves the pairing no slack.
  const tagging = times(60, (post) =>
    [1, ...times(post % 4, (i) => 2 + ((post + 3 * i) % 11))].map((tag_id) => ({ post_id: post + 1, tag_id })),
  ).flat();
  const empty = takeRows(Table.fromObjects([{ id: 1, post_id: 1 }]), []);
  const { made } = await synthesizeRows(
    { post: ids(60), tag: ids(12), tagging, setting: [{ theme: "dark", version: 3 }], empty },
    {
      post: ID,
      tag: ID,
      tagging: { primaryKey: ["post_id", "tag_id"], foreignKeys: [keyTo("post"), keyTo("tag")] },
      empty: { ...ID, foreignKeys: [keyTo("post")] },
    },
  );
  expect(sortedCounts(made.tag, made.tagging, "tag_id")).toEqual(sortedCounts(ids(12), tagging, "tag_id"));
  expect(sortedCounts(made.post, made.tagging, "post_id")).toEqual(sortedCounts(ids(60), tagging, "post_id"));
  expect([made.setting, made.empty]).toEqual([[{ theme: "dark", version: 3 }], []]);
});

test("a hundredth of 20 parents is one parent, and a hundred times as many are 2,000", async () => {
  const data = { parent: ids(20), child: times(100, (i) => ({ id: i + 1, parent_id: 1 + (i % 17) })) };
  const { made: small } = await synthesizeRows(data, FAMILY, { scale: 0.01 });
  expect([small.parent.length, small.child.length]).toEqual([1, 1]);
  const { made: large } = await synthesizeRows(data, FAMILY, { scale: 100 });
  expect([large.parent.length, large.child.length]).toEqual([2000, 10_000]);
});

test("fakes in a short unique column are unique and fit", async () => {
  const names = ["Anna", "Boris", "Carla", "David", "Emma", "Frank", "Grace", "Henry", "Irene", "James"];
  const parent = names.map((first_name, i) => ({ id: i + 1, first_name }));
  const columns = { first_name: { type: "text", fake: "firstName", maxLength: 8 } } as const;
  const tables = { ...FAMILY, parent: { ...ID, unique: ["first_name"], columns } };
  const { made } = await synthesizeRows({ parent, child: [{ id: 1, parent_id: 1 }] }, tables, { scale: 300 });
  expect(made.parent).toHaveLength(3000);
  expect(made.parent.filter(({ first_name }) => String(first_name).length > 8)).toEqual([]);
});

test("modelled columns are unique alone and together with a key", async () => {
  const kinds = ["home", "work", "mobile", "fax"];
  const parent = times(30, (i) => ({ id: i + 1, badge: 500 + 3 * i, rank: i + 0.5 }));
  const visit = parent.flatMap(({ id }) => times(8, (day) => ({ parent_id: id, day: dayAfter(day + (id % 3)) })));
  const contact = parent.flatMap(({ id }) =>
    times(1 + (id % 4), (i) => ({ parent_id: id, kind: kinds[(id + i) % 4] })),
  );
  const { made } = await synthesizeRows(
    { parent, visit, contact },
    {
      parent: { ...ID, unique: ["badge", "rank"] },
      visit: { primaryKey: ["parent_id", "day"], foreignKeys: [keyTo("parent")] },
      contact: { unique: [["parent_id", "kind"]], foreignKeys: [keyTo("parent")] },
    },
    { scale: 4 },
  );
  expect([made.parent.length, made.visit.length, made.contact.length]).toEqual([
    120,
    4 * visit.length,
    4 * contact.length,
  ]);
  expect(new Set(made.visit.map(({ day }) => day))).toEqual(new Set(times(10, dayAfter)));
});

test("personal data in a part of a primary key is replaced", async () => {
  const member = times(90, (i) => ({ parent_id: 1 + (i % 9), email: `real.person${Math.floor(i / 9)}@mail.test` }));
  const tables = { parent: ID, member: { primaryKey: ["parent_id", "email"], foreignKeys: [keyTo("parent")] } };
  const { made } = await synthesizeRows({ parent: ids(9), member }, tables);
  expect(made.member.map(({ email }) => email)).toEqual(times(90, () => expect.stringMatching(/^(?!real\.person).+@/)));
});

test("tables that refer to each other both get valid keys, and a department's head works in it", async () => {
  const department = times(25, (i) => ({ id: i + 1, head_id: i % 5 === 0 ? null : i + 1 }));
  const employee = times(150, (i) => ({ id: i + 1, department_id: 1 + (i % 25) }));
  const { made } = await synthesizeRows(
    { employee, department },
    {
      employee: { ...ID, foreignKeys: [keyTo("department")] },
      department: { ...ID, foreignKeys: [keyTo("employee", "head_id")] },
    },
    { scale: 2 },
  );
  const headed = made.department.filter(({ head_id }) => head_id !== null);
  expect(headed).toHaveLength(40);
  expect(headed.map(({ head_id }) => byId(made.employee).get(head_id)?.department_id)).toEqual(
    headed.map(({ id }) => id),
  );
});

test("keys that share a column, or lead to one ancestor, agree", async () => {
  const perTenant = (count: number): Row[] => times(4 * count, (i) => ({ tenant_id: 1 + (i % 4), id: 100 + i }));
  const [user, item] = [perTenant(10), perTenant(6)];
  const address = times(80, (i) => ({ id: i + 1, tenant_id: user[i % 40].tenant_id, user_id: user[i % 40].id }));
  const sale = times(200, (i) => {
    const { id: address_id, tenant_id, user_id } = address[(7 * i) % 80];
    return { id: i + 1, tenant_id, user_id, address_id, item_id: item[(Number(tenant_id) - 1 + 4 * (i % 5)) % 24].id };
  });
  const owned = { primaryKey: ["tenant_id", "id"], foreignKeys: [keyTo("tenant")] };
  const toUser = keyTo("user", ["tenant_id", "user_id"]);
  const { made } = await synthesizeRows(
    { tenant: ids(4), user, item, address, sale },
    {
      ...{ tenant: ID, user: owned, item: owned, address: { ...ID, foreignKeys: [toUser] } },
      sale: { ...ID, foreignKeys: [toUser, keyTo("item", ["tenant_id", "item_id"]), keyTo("address")] },
    },
    { scale: 2 },
  );
  expect(made.sale).toHaveLength(400);
  const addresses = byId(made.address);
  const ownerOf = (row: Row | undefined): string => tupleOf(row ?? {}, toUser.columns);
  expect(made.sale.map(({ address_id }) => ownerOf(addresses.get(address_id)))).toEqual(made.sale.map(ownerOf));
});

test("of two keys that are never set together, each row has exactly one", async () => {
  const like = times(120, (i) => ({
    id: i + 1,
    post_id: i % 3 ? 1 + (i % 20) : null,
    photo_id: i % 3 ? null : 1 + (i % 10),
  }));
  const tables = { post: ID, photo: ID, like: { ...ID, foreignKeys: [keyTo("post"), keyTo("photo")] } };
  const rule = "(like.post_id IS NULL) <> (like.photo_id IS NULL)".replaceAll("like", '"like"');
  const { made, summary } = await synthesizeRows({ post: ids(20), photo: ids(10), like }, tables, { scale: 1.3, rule });
  expect(made.like.filter(({ post_id, photo_id }) => (post_id === null) === (photo_id === null))).toEqual([]);
  expect([made.like.length, summary.warnings]).toEqual([156, []]);
});

test("a rule on a foreign key rules out the parents that break it", async () => {
  const data = { parent: ids(10), child: times(30, (i) => ({ id: i + 1, parent_id: 1 + (i % 10) })) };
  const { made, summary } = await synthesizeRows(data, FAMILY, { rule: "child.parent_id <= 15" });
  expect(made.child.filter(({ parent_id }) => Number(parent_id) <= 15)).toHaveLength(30);
  expect(summary.warnings).toEqual([]);
  // New ids go on after the real ones.
  await expect(synthesizeRows(data, FAMILY, { rule: "child.parent_id <= 10" })).rejects.toMatchObject(
    failure("unsatisfiable", /"child.parent_id <= 10" leaves the rows of table "child" no parent/),
  );
});

test("a database without rows is refused", async () => {
  const empty = takeRows(Table.fromObjects([{ id: 1 }]), []);
  await expect(synthesize({ empty }, BRIEFLY)).rejects.toMatchObject(failure("invalid_data", /no table.*has rows/));
});
