import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { suggestRules } from "../../src/constraints/rules/find.js";
import { placeholderFiller } from "../../src/pii/fill.js";
import { keptCells } from "../../src/pii/kept.js";
import { conceal, fitFakeColumns, haveSoundRepeats } from "../../src/pii/placeholders.js";
import { applySchema, resolveColumns } from "../../src/pii/profile.js";
import { buildKeyGraph } from "../../src/relational/key-graph.js";
import { Table } from "../../src/table/table.js";
import { mayRepeat } from "../../src/table/typed.js";
import { digits, uuid, word } from "../people.js";
import { times } from "../statistics.js";
import { cellsOf, textTable } from "../tables.js";

const values = (count: number, make: (random: Random, i: number) => unknown): string[] =>
  times(count, (i) => String(make(new Random("ids", i), i)));
const [SMALL, LONG] = [values(40, (_, i) => i + 1), values(40, (random) => digits(random, 8))];
const CODES = values(40, (_, i) => `X${1000 + i}`);
const TOWNS = ["Austin", "Charlotte", "Madison", "Eugene", "Victoria", "Florence"];

test.each<[string, string, string[]]>([
  ["id", "patient_id", SMALL],
  ["id", "user_id", SMALL.slice(0, 3)],
  ["id", "custno", SMALL],
  ["id", "MRN", LONG],
  ["id", "policy_number", LONG],
  ["id", "id_cliente", CODES],
  ["id", "客户编号", SMALL],
  ["id", "用户ID", SMALL],
  ["id", "学号", SMALL],
  ["id", "store_manager_id", SMALL],
  ["id", "user", values(12, (random) => word(random).toLowerCase())],
  ["id, warned", "case_id", SMALL],
  ["id, warned", "pnr", CODES],
  ["id, warned", "tenant", values(4, uuid)],
  ["id", "payroll_no", SMALL],
  ["id", "screen_name", values(12, (random) => word(random).toLowerCase())],
  ["id, warned", "meter", LONG],
  ["id, warned", "who", times(60, (i) => `E${100 + i}`)],
  ["id, warned", "hospital_no", times(60, (i) => String(4000 + 7 * i))],
  ["integer", "population", LONG],
  ["integer", "seen", times(40, (i) => String(1700000001 + 977 * i))],
  ["category", "shipped", ["Austin", "Sydney", "Eugene", "Florence", "Lincoln"]],
  ["category", "colour", ["Amber", "Ruby", "Violet", "Jade", "Rose"]],
  ["category", "room_booked", ["Ada Lovelace", "Alan Turing", "Grace Hopper"]],
  ["category", "cover", ["Rechtsschutzversicherung", "Kraftfahrzeughaftpflicht"]],
  ["text", "driver", ["Austin", "Sydney", "Eugene", "Florence", "Lincoln"]],
  ["integer", "product_id", SMALL],
  ["integer", "customer_type_id", SMALL],
  ["integer", "visit_no", SMALL],
  ["integer", "passenger_number", SMALL.slice(0, 6)],
  ["integer", "paid", LONG],
  ["category", "sku", CODES],
  ["category", "subject", "art law music physics history french biology latin maths".split(" ")],
  ["category", "depot", TOWNS],
  ["category", "name", TOWNS.map((town) => `${town} Ward`)],
  ["category", "meeting_room", ["Ada Lovelace", "Alan Turing", "Grace Hopper"]],
  ["text", "ward_manager", ["Ada Lovelace", "Alan Turing", "Grace Hopper"]],
])("%s: values that repeat in %s", (kind, name, distinct) => {
  const [{ schema, warning }] = resolveColumns(
    textTable({ [name]: times(240, (row) => distinct[row % distinct.length]) }),
  );
  expect(schema.type + (warning ? ", warned" : "")).toBe(kind);
});

test("numbers under any name are ids if each has one sex", () => {
  const table = textTable({ k: times(200, (row) => SMALL[row % 40]), sex: times(200, (row) => "fm"[row % 2]) });
  expect(resolveColumns(table)[0]).toMatchObject({ schema: { type: "id" }, warning: { code: "repeated_ids" } });
});

test("codes that are named for a thing are ids if each has one year of birth, and not for one gender", () => {
  const typeBeside = (name: string, cells: string[]): string =>
    resolveColumns(
      textTable({ case_type_no: times(200, (row) => SMALL[row % 40]), [name]: times(200, (row) => cells[row % 2]) }),
    )[0].schema.type;
  expect([typeBeside("birth_year", ["1950", "1960"]), typeBeside("gender", ["f", "m"])]).toEqual(["id", "integer"]);
});

test("a declared id is unique, with a warning, unless the schema lets it repeat", () => {
  const table = textTable({ doctor: times(200, (row) => CODES[row % 40]) });
  const [plain, repeating] = [{}, { unique: false }].map(
    (own) => resolveColumns(table, { columns: new Map([["doctor", { type: "id", ...own }]]) })[0],
  );
  expect([mayRepeat(plain.schema), plain.warning?.code]).toEqual([false, "repeated_ids"]);
  expect([mayRepeat(repeating.schema), repeating.warning]).toEqual([true, undefined]);
});

test("no fact names the values of one person, however many rows she has", async () => {
  const visits = times(600, (row) => {
    const person = row < 40 ? 0 : 1 + (row % 80);
    const [town, illness] = [["north", "south"][row % 2], ["gout", "flu", "mumps"][row % 3]];
    return person === 0 ? { town: "islet", illness: "kuru", person } : { town, illness, person };
  });
  const factsWith = (id: (row: number) => number) =>
    suggestRules(
      applySchema(Table.fromObjects(visits.map(({ person, ...rest }, row) => ({ patient_id: id(row), ...rest })))),
    );
  expect(JSON.stringify(await factsWith((row) => row))).toContain("kuru");
  expect(await factsWith((row) => visits[row].person)).toEqual([]);
});

/** 40 customers with 3 orders of 2 lines each. */
const LINES = times(240, (row) => ({
  order_id: 5000 + (row % 120),
  customer_id: CODES[row % 40],
  loyalty_no: Number(LONG[row % 40]),
  email: `${CODES[row % 40]}@mail.test`,
}));

test("new ids repeat as the real ones do, and keep what they determine, in any later batch too", () => {
  const real = applySchema(Table.fromObjects(LINES));
  const standIns = fitFakeColumns(real);
  const fill = placeholderFiller({ standIns, columns: real.columns }, { key: ["repeats"] }, new Run());
  const batches = [0, 240].map((first) => fill(conceal(real), first));
  const rows = batches.flatMap((batch) =>
    times(240, (row) => batch.columnNames.map((name) => cellsOf(batch, name)[row])),
  );
  const distinct = (...at: number[]): number => new Set(rows.map((row) => String(at.map((i) => row[i])))).size;
  expect([distinct(0), distinct(0, 1, 2, 3), distinct(1), distinct(2), distinct(1, 2, 3)]).toEqual([
    240, 240, 80, 80, 80,
  ]);
  const known = new Set<unknown>(LINES.flatMap(Object.values));
  expect(rows.flat().filter((cell) => known.has(cell))).toEqual([]);

  const circular = standIns.map((fake) => ({ ...fake, repeats: fake.repeats && { ...fake.repeats, of: 1 } }));
  expect([standIns, circular].map(haveSoundRepeats)).toEqual([true, false]);
});

/** The first note is in many rows of one person, and the second in one row of many. */
const noteOf = (person: number, row: number): string =>
  person === 0 ? "asks for the side door" : row % 7 === 0 ? "nothing to report here" : `seen in room ${row} today`;

test("text is kept for the people who have it, and not for its rows", () => {
  const visits = times(280, (row) => ({ patient_id: row % 40, note: noteOf(row % 40, row) }));
  expect(keptCells(applySchema(Table.fromObjects(visits)).columns[1])).toEqual(["nothing to report here"]);
});

test("the rows of a grandchild count as their person's", () => {
  const tables = new Map([
    ["customers", Table.fromObjects(times(40, (id) => ({ id })))],
    ["orders", Table.fromObjects(times(280, (id) => ({ id, buyer: id % 40 })))],
    ["lines", Table.fromObjects(times(280, (row) => ({ parent: row, note: noteOf(row % 40, row) })))],
  ]);
  const declarations = new Map([
    ["customers", { primaryKey: ["id"] }],
    ["orders", { primaryKey: ["id"], foreignKeys: [{ columns: ["buyer"], references: "customers" }] }],
    ["lines", { foreignKeys: [{ columns: ["parent"], references: "orders" }] }],
  ]);
  expect(keptCells(buildKeyGraph(tables, declarations)[2].real.columns[1])).toEqual(["nothing to report here"]);
});

test("a word in many codes of one person is no part of their pattern", () => {
  const rows = times(200, (row) => ({
    user_id: row < 60 ? 0 : row % 40,
    file: `/home/${row < 60 ? "zoqu" : word(new Random(row))}/${row}.pdf`,
  }));
  const forms = JSON.stringify(fitFakeColumns(applySchema(Table.fromObjects(rows))));
  expect([forms.includes("/home/"), forms.includes("zoqu")]).toEqual([true, false]);
});

test("real ids in another column are replaced there too", () => {
  const rows = times(40, (row) => ({
    member_id: `MEMBER-${LONG[row]}`,
    via: `MEMBER-${LONG[row % 4]}`,
    flag: row % 2 ? "fine" : `ask MEMBER-${LONG[0]}`,
  }));
  const [, via, flag] = applySchema(Table.fromObjects(rows)).columns;
  expect([via.schema.type, keptCells(flag)]).toEqual(["id", ["fine"]]);
});
