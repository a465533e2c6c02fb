/** From a column with no schema to its fake values. */
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import type { Warning } from "../../src/base/run.js";
import { fitJson } from "../../src/codec/json/spec.js";
import { trialFakes } from "../../src/codec/json/write.js";
import { findLevels } from "../../src/evaluate/report/levels.js";
import { keptText } from "../../src/evaluate/sides.js";
import { conceal, fakeSpecShape, fitFakeColumn, keptBy } from "../../src/pii/placeholders.js";
import { applySchema } from "../../src/pii/profile.js";
import type { ColumnSchema } from "../../src/table/column-schema.js";
import { digits, iban, word } from "../people.js";
import { times } from "../statistics.js";
import { textTable } from "../tables.js";

type Make = (random: Random, row: number) => string;

function draw(make: Make, count: number, repeats = 1): string[] {
  const random = new Random("cells");
  const cells = times(count, (row) => make(random, row));
  return times(count * repeats, (row) => cells[row % count]);
}

function screen(name: string, cells: string[], declared: Partial<ColumnSchema> = {}) {
  const warnings: Warning[] = [];
  const declaration = { columns: new Map([[name, declared]]) };
  const onWarning = (warning: Warning): number => warnings.push(warning);
  const table = applySchema(textTable({ [name]: cells }), declaration, undefined, { onWarning });
  return { table, column: table.columns[0], warnings };
}

function fitFakes(name: string, cells: string[], declared?: Partial<ColumnSchema>) {
  const { table, column } = screen(name, cells, declared);
  const spec = fakeSpecShape.parse(fitFakeColumn(column, 0));
  const inRow = trialFakes(column, 0, [1]);
  return {
    column,
    kept: keptBy(spec),
    /** All that a model could hold of the column. */
    held: JSON.stringify([spec, fitJson(column, 0), conceal(table).columns[0].cells]),
    made: times(300, (row) => String(inRow(row))),
  };
}

const person = (r: Random): string => `${word(r)} ${word(r)}`;
const email = (r: Random): string => `${word(r)}@Zoqudafi.de`;
const mismatches = (made: string[], form: RegExp): string[] => made.filter((cell) => !form.test(cell));
/** One of the words that `word` makes. */
const REAL_WORD = /(?:[bdfgkqvxz][aeiou]){4}/i;

test.each<[Make, RegExp]>([
  [(r) => `${person(r)} <${email(r)}>`, /^\w+ \w+ <\w+@example\.\w+>$/],
  [(r) => `${email(r)}; ${email(r)}`, /^\w+@example\.\w+; \w+@example\.\w+$/],
  [(r) => `Tel: +44 20 ${digits(r, 8)}`, /^Tel: \+44 \d\d \d{8}$/],
  [(r) => `${person(r)}, 406 ${word(r)} Road`, /^\w+ \w+, \d{3} \w+ Road$/],
  [(r) => `SEPA ${iban(r)} ${person(r)}`, /^SEPA DE\d{20} \w+ \w+$/],
])("a frequent cell with a personal value in it is faked, and the harmless ones are kept (%#)", (make, form) => {
  const cells = [...draw(make, 8, 20), ...draw(() => "web", 1, 40)];
  for (const declared of [{}, { minCount: 1 }]) {
    const { column, kept, held, made } = fitFakes("x", cells, declared);
    expect([kept, [...keptText(column)]]).toEqual([["web"], ["web"]]);
    expect(held).not.toMatch(REAL_WORD);
    expect(held).not.toMatch(/\d{6}/);
    expect(mismatches(made, form)).toEqual([]);
  }
  const { column } = screen("x", cells, { type: "category" });
  expect(findLevels(column, column).map(({ label }) => label)).toEqual(["web", "other"]);
});

test("a column of fakes keeps its frequent harmless values, but no names and no numbers", () => {
  const emails = draw(email, 10, 6);
  const beside = (others: string[]) => fitFakes("login", [...emails, ...draw((_, i) => others[i], others.length, 50)]);
  expect(beside(["guest", "web", "5550100"]).kept).toEqual(["guest", "web"]);
  expect(mismatches(beside(["guest"]).made, /@example\./)).toEqual([]);
  expect(beside(["Mary Smith", "John Brown", "Alice Jones"]).kept).toEqual([]);
});

test.each<[string, Make, RegExp]>([
  ["birth_date", (r) => digits(r, 9), /^\d{9}$/],
  ["birth_date", (r) => `${digits(r, 9)}.5`, /^\d{9}\.0$/],
  ["DOB", (r) => `0${1 + r.below(9)}${13 + r.below(9)}19${digits(r, 2)}`, /^(?:0\d|1[0-2])[0-2]\d(?:19|20)\d\d$/],
  [
    "Date of Birth",
    (r, row) => `${13 + r.below(9)}${[" Jun ", "/06/", ".06."][row % 3]}19${digits(r, 2)}`,
    /^[12]\d(?: [JFMASOND][a-z]{2} |[/.](?:0[1-9]|1[0-2])[/.])(?:19|20)\d\d$/,
  ],
])("%s is faked where it is not read as dates (%#)", (name, make, form) => {
  const cells = draw(make, 18, 6);
  const { column, held, made } = fitFakes(name, cells);
  expect(column.schema.fake).toBe("birthDate");
  expect(cells.filter((cell) => held.includes(cell))).toEqual([]);
  expect(mismatches(made, form)).toEqual([]);
});

test.each([
  ["birth_year", "19"],
  ["birth_weight", "34"],
  ["births", "1234"],
])("%s is no date of birth", (name, start) => {
  const cells = draw((r) => start + digits(r, 2), 30, 2);
  expect(screen(name, cells).column.schema.type).toBe("integer");
});

test.each(["sales_rep", "service_charge_payer", "total", "store_manager", "Ansprechpartner"])(
  "names under %s are faked",
  (name) => {
    const cells = draw((r, row) => `${["Mary", "John", "Alice", "Peter"][row]} ${word(r)}`, 4, 20);
    expect(screen(name, cells).column.schema.fake).toBe("name");
  },
);

test.each([
  ["Name", draw(word, 8, 6), "identifying_values_kept", /may hold people's names/],
  ["Mitarbeiter", draw(person, 4, 6), "identifying_values_kept", /may hold people's names/],
  ["contact", draw(person, 8), "possible_personal_data", /so it is faked/],
  ["x", draw(word, 17), "identifying_values_kept", /differs in most rows/],
  ["Animal ID", draw((_, row) => `N${row % 40}A`, 60), "repeated_ids", /repeats values/],
  ["n", draw((_, row) => `${row}`, 30), "counter_as_id", /counts the rows/],
  ["day", ["03/04/2024", "05/06/2024"], "ambiguous_date_order", /month first/],
  ["day", ["20240131", "20240201"], "digits_read_as_dates", /read as dates/],
  ["sum", ["1,234", "12"], "ambiguous_decimal_mark", /decimal point/],
  ["sum", [...draw((_, row) => `${row}.5`, 30), "oops"], "invalid_cells", /"oops"/],
  ["day", draw((_, row) => `${1 + row}. Nivôse 2024`, 25, 6), "unreadable_format", /look like dates/],
])("%s gets a warning with its code and column (%#)", (column, cells, code, message) => {
  expect(screen(column, cells).warnings).toEqual([{ code, column, message: expect.stringMatching(message) }]);
});

test.each([
  [4, 4],
  [200, 10],
])("JSON with %i different values stays JSON with its keys", (count, copies) => {
  const make: Make = (r) =>
    JSON.stringify({
      user: { name: person(r), age: r.below(90) },
      "{a1}": [r.below(9) / 8, `"${word(r)}\\`],
      ok: true,
    });
  const { held, made } = fitFakes("x", draw(make, count, copies));
  expect(held).not.toMatch(REAL_WORD);
  const [text, number] = [expect.any(String), expect.any(Number)];
  for (const cell of made) {
    expect(JSON.parse(cell)).toEqual({ user: { name: text, age: number }, "{a1}": [number, text], ok: true });
  }
});

test("keys that are data are faked, and JSON that runs out of values stays JSON", () => {
  const keyed = draw((r) => `{"${word(r)}":1}`, 150);
  expect(fitFakes("x", keyed).held).not.toMatch(REAL_WORD);
  expect(mismatches(fitFakes("x", ["[1]", "[2]"], { type: "text" }).made, /^\[\d\]$/)).toEqual([]);
});

const OCTETS = /^\d{2,3}(?:\.(?:25[0-5]|2[0-4]\d|1?\d?\d)){3}$/;
const address: Make = (r) => `10.${r.below(256)}.${r.below(256)}.${r.below(256)}`;

test.each<[string, Make, string, RegExp]>([
  ["x", address, "ip", OCTETS],
  ["host_id", address, "id", OCTETS],
  ["x", (r, row) => `K${row}-${r.below(1000)}-${r.below(100)}`, "id", /^K\d+-\d+-\d+$/],
  ["x", (r) => `https://shop.test/u/${word(r)}?n=${r.below(99)}`, "url", /^https:\/\/shop\.test\/u\/\w+\?n=\d+$/],
  ["x", (r, row) => `${24 + row}:${10 + r.below(50)}:07`, "text", /^\d+:[0-5]\d:[0-5]\d$/],
  ["card_number", (r) => `4${digits(r, 15)}.0`, "card", /^4\d{15}\.0$/],
  ["Telefonnummer", (r) => `089/${digits(r, 6)}`, "phone", /^0\d\d\/\d{6}$/],
])("%s keeps its pattern (%#)", (name, make, kind, form) => {
  const { column, held, made } = fitFakes(name, draw(make, 150));
  expect(column.schema.fake ?? column.schema.type).toBe(kind);
  expect(held).not.toMatch(REAL_WORD);
  expect(mismatches(made, form)).toEqual([]);
});
