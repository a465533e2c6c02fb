import fc from "fast-check";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { fakeSpecShape, fakesByRow, fitFakeColumn } from "../../src/pii/placeholders.js";
import { applySchema } from "../../src/pii/profile.js";
import { buildCells, type Cell } from "../../src/table/column.js";
import { type ColumnSchema, FAKES, type Fake } from "../../src/table/column-schema.js";
import { card, digits, iban, isLuhn, isValidIban, word } from "../people.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";
import { textTable } from "../tables.js";

/** Values made from the summary of some real ones, as a model file would give it back. */
function make(real: Cell[], own: Partial<ColumnSchema>, count: number, seed = 1, onWiden?: () => void) {
  const schema: ColumnSchema = { type: "text", nulls: [], ...own };
  const column = { name: "x", storage: "value" as const, schema, ...buildCells(real.length, (row) => real[row]) };
  const summary = JSON.stringify(fitFakeColumn(column, 0));
  const inRow = fakesByRow(fakeSpecShape.parse(JSON.parse(summary)), column, [seed], { onWiden });
  return { summary, made: times(count, (row) => inRow(row)), inRow };
}

const draw = (value: (random: Random) => Cell, count = 50): Cell[] => {
  const random = new Random("real");
  return times(count, () => value(random));
};

test.each<[Fake | undefined, (random: Random) => string, RegExp, ((text: string) => boolean)?]>([
  ["name", (r) => `${word(r)}, Mr. ${word(r)} ${word(r)}`, /^[A-Z][A-Za-z]+, Mr\. [A-Z]\w+ [A-Z]\w+$/],
  ["name", (r) => `${word(r)} K. ${word(r)}`.toUpperCase(), /^[A-Z]{2,} [A-Z]\. [A-Z]{2,}$/],
  ["email", (r) => `${word(r)}_${word(r)}@${word(r)}.de`, /^[a-z]+_[a-z]+@example\.(?:com|org|net)$/i],
  ["email", (r) => word(r), /^[a-z]+\.[a-z]+@example\.(?:com|org|net)$/],
  ["phone", (r) => `+49 ${digits(r, 3)} ${digits(r, 7)}`, /^\+49 \d{3} \d{7}$/],
  ["phone", (r) => `0${digits(r, 10)}`, /^0[1-9]\d{9}$/],
  ["address", (r) => `${digits(r, 2)} ${word(r)} Ave, Apt 4`, /^\d\d [A-Z]\w+ Ave, Apt \d$/],
  ["card", (r) => card(r).replace(/\d{4}(?=\d)/g, "$& "), /^4\d{3}(?: \d{4}){3}$/, isLuhn],
  ["iban", (r) => iban(r).replace(/.{4}/g, "$& "), /^DE\d\d(?: \d{4}){4} \d\d$/, isValidIban],
  ["account", (r) => card(r), /^\d{16}$/, isLuhn],
  ["nationalId", (r) => `${digits(r, 3)}-${digits(r, 2)}-${digits(r, 4)}`, /^(?!666|9)\d{3}-(?!00)\d\d-\d{4}$/],
  [undefined, (r) => `${word(r)}a-${word(r)}a`, /^[A-Z](?:[aeiou][^aeiou])+[aeiou]?-[A-Z][a-z]+$/],
  [undefined, (r) => `PC ${digits(r, 6)}`, /^PC \d{6}$/],
  [undefined, (r) => `${times(5, () => word(r)).join(" ")}.`, /^[A-Z][a-z ]{43}\.$/],
])("%s: new values have the form of the real ones, and none of them (%#)", (fake, value, form, isValid) => {
  const real = draw(value);
  const { summary, made } = make(real, { fake }, 2000);
  expect(made.filter((cell) => !form.test(String(cell)) || isValid?.(String(cell)) === false)).toEqual([]);
  expect(new Set([...real, ...made]).size).toBe(2050);
  expect(real.filter((cell) => summary.includes(String(cell)))).toEqual([]);
});

test("fakes depend on the seed and the forms alone", () => {
  const names = (count: number): Cell[] => draw((r) => `${word(r)} ${word(r)}`, count);
  const [some, others] = [names(20), names(40).slice(20)];
  const { summary, made } = make(others, { fake: "name" }, 50);
  expect(make(some, { fake: "name" }, 50)).toMatchObject({ summary, made });
  expect(make(some, { fake: "name" }, 50, 2).made).not.toEqual(make(some, { fake: "name" }, 50).made);
});

test("numbers stay numbers, and a few people who recur stay a few", () => {
  const phones = draw((r) => Number(digits(r, 10)), 4);
  const { made } = make(
    times(40, (row) => phones[row % 4]),
    { fake: "phone" },
    200,
  );
  expect(made.filter((cell) => typeof cell !== "number" || cell < 1e9)).toEqual([]);
  expect(new Set(made).size).toBe(4);
});

test.each<[Fake, number, number]>([
  ["phone", 2_000_000_000, 2 ** 31 - 1],
  ["ip", 1_000_000_000, 2 ** 31 - 1],
  ["account", 1_000_000_000, 2 ** 32 - 1],
])("a fake %s fits the integer type that the real ones fit", (fake, least, most) => {
  const real = draw((random) => `${least + random.below(most - least)}`);
  const { made } = make(real, { fake }, 2000);
  expect(made.filter((cell) => !(Number(cell) >= least && Number(cell) <= most))).toEqual([]);
  expect(new Set([...real, ...made]).size).toBe(2050);
});

test("durations that all differ keep their spread", () => {
  const { made } = make(
    times(200, (row) => `${10 + (row >> 2)}:${10 + (row % 4)}:00`),
    {},
    200,
  );
  expect(new Set(made.map((cell) => String(cell)[0]))).toEqual(new Set("12345"));
  expect(new Set(made).size).toBe(200);
});

test("unique text that runs out grows longer, with a warning", () => {
  let warnings = 0;
  const { made } = make(["A1", "B2", "C3"], {}, 1000, 1, () => warnings++);
  expect(new Set(made).size).toBe(1000);
  expect(warnings).toBeGreaterThan(0);
});

test.each<[string, (random: Random) => Cell, (id: Cell) => boolean]>([
  ["32 bits", (r) => r.bits(), (id) => id === (Number(id) | 0)],
  ["ten digits", (r) => `9${digits(r, 9)}`, (id) => /^9\d{9}$/.test(String(id))],
  ["63 bits", (r) => `${2n ** 63n - 1n - BigInt(digits(r, 18))}`, (id) => BigInt(String(id)) < 2n ** 63n],
  ["the top of five digits", (r) => 99_999 - r.below(60), (id) => /^\d{5}$/.test(String(id))],
])("ids of %s keep their bounds", (_, value, fits) => {
  const real = draw(value);
  const { summary, made } = make(real, { type: "id" }, 3000);
  expect(made.filter((id) => !fits(id) || real.includes(id))).toEqual([]);
  expect(new Set(made).size).toBe(3000);
  expect(real.filter((cell) => summary.includes(`"${cell}"`))).toEqual([]);
});

test("any text gives a valid summary without it, and values that differ and are no formulas", () => {
  const texts = fc.oneof(
    fc.string({ minLength: 1 }),
    fc.string({ unit: "binary", minLength: 1, maxLength: 300, size: "max" }),
  );
  const property = fc.property(
    fc.uniqueArray(texts, { minLength: 1, maxLength: 8 }),
    fc.constantFrom(undefined, ...(Object.keys(FAKES) as Fake[])),
    (parts, fake) => {
      const real = parts.map((text, i) => `${text} Qzxsecret${"abcdefgh"[i]}`);
      const { summary, made } = make(real, { fake }, 40);
      expect(summary).not.toMatch(/zxsecret/i);
      expect(made.filter((cell) => /^\s*(?:[=@]|[+-].*[a-z])|(?!\n)\p{Cc}/iu.test(String(cell)))).toEqual([]);
      if (fake !== "firstName" && fake !== "lastName" && fake !== "birthDate") expect(new Set(made).size).toBe(40);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});

const KINDS: [Partial<ColumnSchema>, (random: Random) => Cell][] = [
  [{ type: "id" }, (r) => `${word(r).slice(0, 2)}-${digits(r, 2)}`],
  [{ type: "id" }, (r) => r.bits()],
  [{ fake: "name" }, (r) => times(1 + r.below(3), () => word(r)).join(" ")],
  [{ fake: "email" }, (r) => `${word(r)}${["", digits(r, 2)][r.below(2)]}@a.de`],
  [{ fake: "lastName" }, word],
  [{ fake: "card" }, card],
  [{}, (r) => [`${r.below(1000)}x`, `0${r.below(100)}x`, `${word(r)} ${word(r)} ${word(r)}`][r.below(3)]],
];

test.each(KINDS)("a value depends on its row alone, and unique ones never repeat (%#)", (own, value) => {
  const real = draw(value);
  const rows = [1e9, 7, 2 ** 33, 19_999, 1e5];
  const declared = { ...own, unique: true };
  const { made, inRow } = make(real, declared, 20_000);
  const far = rows.map((row) => inRow(row));
  expect([far[1], far[3]]).toEqual([made[7], made[19_999]]);
  expect(rows.map((row) => make(real, declared, 0).inRow(row))).toEqual(far);
  expect(new Set([...made, ...far, ...times(2000, (row) => inRow(1e9 + 1 + row))]).size).toBe(22_003);
});

test.each<[Fake | undefined, (random: Random) => string]>([
  ["name", (r) => `${word(r).slice(0, 3)} ${word(r).slice(0, 4)}`],
  ["firstName", word],
  ["email", (r) => `${word(r).slice(0, 3)}@a.de`],
  ["address", (r) => `${digits(r, 1)} ${word(r).slice(0, 3)} St`],
  ["phone", (r) => `${digits(r, 3)}-${digits(r, 4)}`],
  [undefined, (r) => `${word(r).slice(0, 2)} ${word(r).slice(0, 2)} ab`],
])("%s fits eight characters, unique or not", (fake, value) => {
  const real = draw(value);
  const { made } = make([...real, real[0]], { fake, maxLength: 8, unique: true }, 10_000);
  expect(new Set(made).size).toBe(10_000);
  const repeating = make([...real, real[0]], { fake, maxLength: 8 }, 300).made;
  expect([...made, ...repeating].filter((cell) => String(cell).length > 8)).toEqual([]);
  if (fake === "email") expect(repeating[0]).toMatch(/^\w@\w\.test$/);
});

test.each([{ unique: true }, { type: "id" as const }])("%j that runs out within its length is an error", (own) => {
  const run = async () => make(["A1", "B2", "C3"], { ...own, maxLength: 2 }, 5000);
  return expect(run()).rejects.toMatchObject(failure("unsatisfiable", /"x" has run out .* at most 2 characters/));
});

test("a column that is declared unique is faked, with its length", () => {
  const table = textTable({ login: ["ab", "cd", "ef"], kind: ["a", "b", "c"] });
  const declaration = { unique: [["login"], ["kind", "login"]], columns: new Map([["login", { maxLength: 8 }]]) };
  expect(applySchema(table, declaration).columns.map(({ schema }) => schema)).toEqual([
    { type: "text", nulls: [], fake: "username", unique: true, maxLength: 8 },
    { type: "category", nulls: [] },
  ]);
});

test("real values are avoided even where they fill most of a pattern", () => {
  const real = times(200, (i) => `${"ABCDEFGHIJKLMNOPQRSTUVWXYZ"[i % 26]}${1 + Math.floor(i / 26)}`);
  const column = { name: "x", storage: "text" as const, ...buildCells(200, (row) => real[row]) };
  const typed = { ...column, schema: { type: "text" as const, nulls: [] } };
  const inRow = fakesByRow(fitFakeColumn(typed, 0), typed, [1], { real });
  const made = times(100, (row) => String(inRow(row)));
  expect(new Set([...real, ...made]).size).toBe(300);
  expect(made.filter((text) => text.length === 2)).toHaveLength(26 * 9 - 200);
});
