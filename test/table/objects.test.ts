import fc from "fast-check";
import { expect, test } from "vitest";
import { Table } from "../../src/table/table.js";
import { failure } from "../support.js";
import { textTable } from "../tables.js";

const roundTrip = (rows: object[]): object[] => Table.fromObjects(rows).toObjects();

test("objects come back as they were", () => {
  const orNull = <T>(value: fc.Arbitrary<T>): fc.Arbitrary<T | null> => fc.option(value);
  const number = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);
  const row = fc.record({
    text: orNull(fc.oneof(fc.string(), fc.constantFrom("007", "1", "true", "n/a", "Infinity"))),
    number: orNull(number),
    mixed: fc.oneof(fc.string(), number, fc.boolean()),
    big: orNull(fc.bigInt()),
    when: orNull(fc.date({ noInvalidDate: true })),
  });
  fc.assert(
    fc.property(fc.array(row), (rows) => void expect(roundTrip(rows)).toEqual(rows)),
    { seed: 1 },
  );
});

test("infinite numbers stay numbers", () => {
  const rows = [{ ratio: 0.5 }, { ratio: Infinity }, { ratio: -Infinity }, { ratio: null }];
  expect(roundTrip(rows)).toEqual(rows);
});

test("the columns are the union of the keys, and what is absent, undefined or NaN is null", () => {
  const rows: object[] = [{ b: 1 }, { a: "x", b: undefined }, { b: Number.NaN, toString: true }];
  expect(roundTrip(rows).map(Object.entries)).toEqual([
    [
      ["b", 1],
      ["a", null],
      ["toString", null],
    ],
    [
      ["b", null],
      ["a", "x"],
      ["toString", null],
    ],
    [
      ["b", null],
      ["a", null],
      ["toString", true],
    ],
  ]);
});

test("any name is a column's, __proto__ too", () => {
  const json = '[{"__proto__":1,"a.b":2,"価格":3,"A":4,"a":5,"":6}]';
  const back = roundTrip(JSON.parse(json));
  expect(JSON.stringify(back)).toBe(json);
  expect(Object.getPrototypeOf(back[0])).toBe(Object.prototype);
});

test("columns of one name get a key each", () => {
  const { columns } = textTable({ a: ["1"], b: ["2"], c: ["3"] });
  const [row] = new Table(columns.map((column, i) => ({ ...column, name: ["x", "x", "x_2"][i] }))).toObjects();
  expect(row).toEqual({ x: 1, x_3: 2, x_2: 3 });
});

test("text becomes numbers, booleans and nulls, unless digits would be lost", () => {
  const table = textTable({
    price: ["1.50", "?"],
    member: ["TRUE", null],
    zip: ["02139", "10001"],
    id: ["9007199254740993", "1"],
    precise: ["0.123456789012345678", "0.5"],
  });
  expect(table.toObjects()).toEqual([
    { price: 1.5, member: true, zip: "02139", id: "9007199254740993", precise: "0.123456789012345678" },
    { price: null, member: null, zip: "10001", id: "1", precise: "0.5" },
  ]);
});

test.each<[string, unknown[], RegExp]>([
  ["a row that is an array", [{ a: 1 }, [1]], /row 2 is not an object/],
  ["a row that is null", [null], /row 1 is not an object/],
  ["a nested object", [{ a: 1 }, { a: {} }], /row 2, column "a" holds something other/],
  ["an invalid Date", [{ a: new Date("never") }], /row 1, column "a" holds something other/],
  ["a bigint among numbers", [{ a: 1 }, { a: 2n }], /row 2, column "a" mixes/],
])("%s is refused", (_, rows, message) => {
  expect(() => Table.fromObjects(rows as object[])).toThrow(expect.objectContaining(failure("invalid_data", message)));
});
