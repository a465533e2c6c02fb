import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { fitJson, jsonShape } from "../../src/codec/json/spec.js";
import { trialFakes } from "../../src/codec/json/write.js";
import { LeakCheck } from "../../src/pii/leaks.js";
import { readJsonCell } from "../../src/pii/nested.js";
import { applySchema } from "../../src/pii/profile.js";
import type { ColumnSchema } from "../../src/table/column-schema.js";
import { Table } from "../../src/table/table.js";

const times = <T>(count: number, make: (row: number, random: Random) => T): T[] => {
  const random = new Random("json");
  return Array.from({ length: count }, (_, row) => make(row, random));
};

/** What a model would hold of some values, and generated ones. Other columns may come beside them. */
function learn(values: readonly unknown[], declared: Partial<ColumnSchema> = {}, beside = (_: number) => ({})) {
  const rows = values.map((value, row) => ({
    data: typeof value === "string" ? value : JSON.stringify(value),
    ...beside(row),
  }));
  const { columns } = applySchema(Table.fromObjects(rows), { columns: new Map([["data", declared]]) });
  const held = JSON.stringify(fitJson(columns[0], 0));
  const make = trialFakes(columns[0], 0, ["json"]);
  const texts = times(300, (row) => String(make(row)));
  return { columns, held, spec: jsonShape.parse(JSON.parse(held)), texts, made: texts.map((text) => JSON.parse(text)) };
}

const distinct = (values: readonly unknown[]): string[] => [...new Set(values.map(String))].sort();

test("parsing keeps the spelling of numbers and the order of keys, and stops at a depth", () => {
  const value = readJsonCell('{"2": 1.50, "1": ["a\\"]", 12345678901234567890]}');
  expect(value?.kind === "object" && [...value.members]).toEqual([
    ["2", { kind: "number", text: "1.50" }],
    [
      "1",
      {
        kind: "list",
        items: [
          { kind: "string", text: 'a"]' },
          { kind: "number", text: "12345678901234567890" },
        ],
      },
    ],
  ]);
  expect(["{a}", "12", '"x"', "[1,"].map(readJsonCell)).toEqual([undefined, undefined, undefined, undefined]);
  const deep = learn(times(12, (row) => `[${row},${"[".repeat(500)}${"]".repeat(500)}]`));
  expect(deep.texts[0]).toMatch(/^\[\d+,\[{31}null\]{32}$/);
});

test("settings keep valid values, keys that go together, and their spacing", () => {
  const { made, texts, held } = learn(
    times(200, (row, r) => {
      const extra = row % 2 ? { phone: `+1 415 555 0${100 + row}`, contact: { email: `real${row}@mail.test` } } : {};
      const theme = row === 0 ? "chartreuse" : ["dark", "light"][r.below(2)];
      return JSON.stringify(
        { theme, size: [25, 50][r.below(2)], sms: [true, null][r.below(2)], ...extra },
        null,
        " ",
      ).replace(/\n */g, " ");
    }),
  );
  expect(distinct(made.map(({ theme, size, sms }) => [theme, size, sms].join()))).toHaveLength(8);
  expect(distinct(made.map(Object.keys))).toEqual(["theme,size,sms", "theme,size,sms,phone,contact"]);
  expect(texts[0]).toMatch(/^\{"theme": "(?:dark|light)", "size": (?:25|50), /);
  expect(held + texts).not.toMatch(/chartreuse|mail\.test|555 01\d\d"/);
});

test("lists keep their lengths, the kinds of their items, and items that differ", () => {
  const { made } = learn(
    times(200, (_, r) => ({
      tags: r.shuffle(["a", "b", "c", "d"]).slice(0, [0, 1, 4][r.below(3)]),
      point: [40 + r.uniform(), -r.uniform()],
      lines: Array.from(
        { length: 5 + r.below(2) },
        () =>
          [
            { sku: "mug", price: 4.5 },
            { sku: "lamp", price: 20 },
          ][r.below(2)],
      ),
    })),
  );
  expect(distinct(made.map(({ tags }) => new Set(tags).size))).toEqual(["0", "1", "4"]);
  expect(made.filter(({ point: [north, east] }) => Math.floor(north) !== 40 || east > 0)).toEqual([]);
  expect(distinct(made.map(({ lines }) => lines.length))).toEqual(["5", "6"]);
  expect(distinct(made.flatMap(({ lines }) => lines.map(Object.values)))).toEqual(["lamp,20", "mug,4.5"]);
});

test("settings with many rare values, or of which each object has one, stay valid", () => {
  const zone = (r: Random): string => `Zone/${"abcdefghijklmn"[r.below(14)]}${"opqrstuvwxyz"[r.below(12)]}`;
  const values = times(700, (row, r) => ({ zone: zone(r), own: { [`k${"x".repeat(row % 30)}`]: row % 30 } }));
  const { made } = learn(values);
  const zones = new Set(values.map((value) => value.zone));
  expect(made.filter((value) => !zones.has(value.zone))).toEqual([]);
  expect(made.flatMap(({ own }) => Object.entries(own)).filter(([key, value]) => value !== key.length - 1)).toEqual([]);
});

test("fields keep their order, and a bare NaN is null", () => {
  const { made } = learn(
    times(100, (row, r) => {
      const start = r.below(500);
      return `{"start":${start},"end":${start + r.below(100)},"rate":${row % 2 ? "NaN" : 1}}`;
    }),
  );
  expect(made.filter(({ start, end }) => !(start <= end))).toEqual([]);
  expect(distinct(made.map(({ rate }) => rate))).toEqual(["1", "null"]);
});

test("what few people have stays out: strings, extremes, keys that are data, and secret settings", () => {
  const { held, texts } = learn(
    times(120, (row) => ({
      score: row < 8 ? 987654 : row,
      note: row < 8 ? "has pellagra" : ["none", "late"][row % 2],
      seen: { [`person${row}@mail.test`]: 1 },
      options: [row % 2 ? { name: "smtp_password", value: "opensesame" } : { name: "mode", value: "quick" }],
      owner: "Quenby Thraxton",
      ...(row === 50 && { wage: 31337 }),
    })),
    {},
    (row) => ({
      patient_id: `P${row < 8 ? 1000 : 1000 + row}`,
      full_name: row < 8 ? "Quenby Thraxton" : `Ann Lee${"e".repeat(row % 9)}`,
    }),
  );
  expect(held + texts).not.toMatch(/987654|pellagra|mail\.test|opensesame|Thraxton|31337/);
  expect(String(texts)).toMatch(/"late".*"quick"/);
});

test("a key that few people have stays out, at any depth", () => {
  const { held, made } = learn(
    times(60, (row) => ({
      size: row,
      views: { inbox: true, ...(row === 1 && { "divorce papers": true }) },
      ...(row < 4 && { u_93817: 1 }),
      ...(row % 10 === 0 && { beta: true }),
    })),
  );
  expect(held).not.toMatch(/divorce|93817/);
  expect(distinct(made.flatMap((each) => Object.keys({ ...each, ...each.views })))).toEqual([
    "beta",
    "inbox",
    "size",
    "views",
  ]);
});

test("text without minCount has all its values faked, and keeps to its length and uniqueness", () => {
  const values = times(50, (row) => ({ mode: "quick", n: 10 + row, more: Array.from({ length: row % 5 }, () => row) }));
  expect(learn(values, { type: "text" }).held).not.toContain("quick");
  expect(learn(values, { maxLength: 36 }).texts.filter(({ length }) => length > 36)).toEqual([]);
  expect(distinct(learn(values, { type: "text", unique: true }).texts)).toHaveLength(300);
  expect(() =>
    learn(
      times(20, (row) => [...Array(row).keys()]),
      { unique: true },
    ),
  ).toThrow(/is unique, but its JSON/);
});

test("the check for leaks knows the values of fields, and finds them within JSON", () => {
  const secrets = times(30, (_, r) => Array.from({ length: 32 }, () => "0123456789abcdef"[r.below(16)]).join(""));
  const { columns } = learn(
    secrets.map((token, row) => ({ token, customer_name: `Quenby Thraxton${"e".repeat(row)}` })),
  );
  const check = new LeakCheck([{ columns }]);
  expect(() => check.checkData(["ask Quenby Thraxton"], "the model")).toThrow(/real value of column "data"/);
  const rows = Table.fromObjects([{ data: JSON.stringify({ other: [secrets[3]] }) }]);
  expect(() => check.checkRows(new Map([["", rows]]), () => true)).toThrow(/generated column "data"/);
});

test("a model's groups must form a tree that its codecs cover", () => {
  const { spec } = learn(times(20, (row) => ({ a: row, b: [row] })));
  const changes: ((own: typeof spec) => unknown)[] = [
    ({ groups }) => Object.assign(groups[0].members[0].children[0], { group: 0 }),
    ({ groups }) => Object.assign(groups[0].members[0].children[0], { group: 99 }),
    ({ groups }) => groups[1].codecs.pop(),
    ({ groups }) => groups.pop(),
  ];
  for (const change of changes) {
    const own = structuredClone(spec);
    change(own);
    expect(jsonShape.safeParse(own).success).toBe(false);
  }
});

test("a model's made-up people must be spelt in fields that their group has", () => {
  const { spec } = learn(times(20, (row) => ({ email: `user${row}@mail.test` })));
  const [identity] = spec.groups[1].standIns.flatMap((fake) => (fake.kind === "text" && fake.identity) || []);
  identity.columns.push(99);
  expect(jsonShape.safeParse(spec).success).toBe(false);
});
