import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { type InferenceOptions, resolveColumns } from "../../src/pii/profile.js";
import type { Declaration } from "../../src/schema/schema.js";
import type { ColumnSchema } from "../../src/table/column-schema.js";
import { Table } from "../../src/table/table.js";
import { card, digits, iban, people, uuid, word } from "../people.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";
import { textTable } from "../tables.js";

const draw = (make: (random: Random, row: number) => unknown, count = 60): string[] => {
  const random = new Random("values");
  return times(count, (row) => String(make(random, row)));
};
const kindOf = ({ schema }: { schema: ColumnSchema }): string => schema.fake ?? schema.type;
const infer = (name: string, cells: string[], declaration?: Declaration, options?: InferenceOptions) =>
  resolveColumns(textTable({ [name]: cells }), declaration, undefined, options)[0];
const declare = (schema: Partial<ColumnSchema>): Declaration => ({ columns: new Map([["x", schema]]) });
const amounts = draw((random) => digits(random, 7));
const KNOWN = ["Mary Smith", "John Brown", "Alice Jones", "Peter Miller", "Laura Davis"];

test("a tiny table of people gives away no uncommon names and no postal codes", () => {
  const table = textTable({
    name: ["Zoq Vudafi", "Kexa Bodu", "Gifo Daxe"],
    post_code: ["Z1 4QX", "Z2 7BD", "Y9 1KF"],
  });
  expect(resolveColumns(table, {}, "shop_employees").map(kindOf)).toEqual(["name", "text"]);
  expect(resolveColumns(table, {}, "customer_types").map(kindOf)).toEqual(["category", "text"]);
});

test.each<[string, string, string[]]>([
  ["id", "PassengerId", draw((_, row) => row + 1)],
  ["id", "", draw((_, row) => row)],
  ["id", "Order No", amounts],
  ["id", "x", draw(uuid, 3)],
  ["id", "x", draw((random) => `${digits(random, 4)}-${word(random).toUpperCase()}`)],
  ["id", "Individual ID", draw((_, row) => `N${row % 20}A${1 + (Math.floor(row / 20) % 2)}`)],
  ["integer", "salary", amounts],
  ["integer", "year", draw((_, row) => 1950 + row)],
  ["integer", "store_id", draw((_, row) => row % 7)],
  ["integer", "paid", amounts],
  ["integer", "estate_value", amounts],
  ["integer", "savings", amounts],
  ["integer", "account_balance", amounts],
  ["integer", "mobile_users", amounts],
  ["integer", "hotel", amounts],
  ["integer", "x", draw((random) => digits(random, 16))],
  ["number", "sin", draw((_, row) => Math.sin(row))],
  ["category", "product_name", KNOWN],
  ["category", "studyName", ["PAL0708", "PAL0809", "PAL0708"]],
  ["category", "name", ["Envoy Air Inc.", "Mesa Airlines", "Virgin Group"]],
  ["category", "PhoneService", ["Yes, one", "None yet", "Yes, two"]],
  ["category", "Street", ["Paved", "Gravel", "Paved"]],
  ["category", "city", ["Sydney", "Victoria", "Adelaide", "Charlotte", "Austin"]],
  ["category", "x", ["January", "April", "May", "June", "July", "August", "October"]],
  ["name", "x", KNOWN],
  ["name", "customerName", draw((random) => `${word(random)} ${word(random)}`, 2)],
  ["firstName", "Name", ["Alice", "Bob", "Carol"]],
  ["phone", "mobile", draw((random) => digits(random, 10))],
  ["phone", "x", draw((random) => `(${digits(random, 3)}) ${digits(random, 3)}-${digits(random, 4)}`, 1)],
  ["address", "address_line_1", ["Kivexa 12", "Zoqu Dafi 3"]],
  ["address", "x", ["Bodistraße 12", "Kivoweg 3a"]],
  ["card", "x", draw(card, 3)],
  ["card", "card_number", draw((random) => digits(random, 16))],
  ["iban", "x", draw(iban, 1)],
  ["nationalId", "passport", draw((random) => `K${digits(random, 7)}`)],
])("%s: a column called %j", (kind, name, cells) => {
  expect(kindOf(infer(name, cells))).toBe(kind);
});

test.each([3, 200])("personal data is recognised in %i rows", (count) => {
  const kinds = resolveColumns(Table.fromObjects(people(count))).map(kindOf);
  expect(kinds.slice(0, -1).join(" ")).toBe(
    "id firstName lastName name category email phone address card iban account nationalId text",
  );
});

test("words for a missing phone number are nulls", () => {
  const cells = [...draw((random) => digits(random, 10), 9), "unknown"];
  expect(infer("phone", cells).schema).toEqual({ type: "text", fake: "phone", nulls: ["unknown"] });
});

test("rare values are faked only among more than 100, and the rule can be changed", () => {
  const levels = (count: number, rows: number): string[] => times(count * rows, (row) => `kind ${row % count}`);
  expect(infer("x", levels(100, 4)).schema.type).toBe("category");
  expect(infer("x", levels(101, 4)).schema).toMatchObject({ type: "text", minCount: 5 });
  expect(infer("x", levels(10_000, 5)).schema.type).toBe("category");
  expect(infer("x", levels(101, 4), undefined, { minCount: 4 }).schema.type).toBe("category");
  expect(infer("x", levels(101, 4), declare({ type: "category" })).schema.type).toBe("category");
  expect(infer("x", levels(5, 4), declare({ minCount: 9 })).schema).toMatchObject({ type: "text", minCount: 9 });
  expect(infer("x", levels(60_001, 1), undefined, { minCount: 1 }).schema.type).toBe("text");
});

test("keys, labels and declared columns are not faked", () => {
  expect(kindOf(infer("x", KNOWN, { foreignKeys: [{ columns: ["x"], references: "t" }] }))).toBe("category");
  expect(kindOf(infer("x", KNOWN, undefined, { label: "x" }))).toBe("category");
  expect(kindOf(infer("x", KNOWN, declare({ type: "text", fake: "name" }), { label: "x" }))).toBe("category");
  expect(kindOf(infer("x", KNOWN, declare({ type: "category" })))).toBe("category");
  expect(kindOf(infer("x", ["a", "b"], declare({ fake: "email" })))).toBe("email");
  expect(() => infer("x", KNOWN, declare({ type: "category", fake: "name" }))).toThrow(
    expect.objectContaining(failure("invalid_schema", /"x" is declared as category, and "fake" applies to text/)),
  );
});

test.each([
  ["name", draw((random) => `${word(random)} ${word(random)}`, 4), "name", /"name" may hold people's names/],
  ["dose", draw((_, row) => row + 1), "id", /"dose" counts the rows.*"integer"/],
  ["place", draw(word), "category", /"place" differs in most rows.*"text"/],
])("a doubtful guess about %j gets a warning", (name, cells, kind, message) => {
  const doubts: string[] = [];
  expect(kindOf(infer(name, cells, undefined, { onWarning: (warning) => doubts.push(warning.message) }))).toBe(kind);
  expect(doubts).toEqual([expect.stringMatching(message)]);
});
