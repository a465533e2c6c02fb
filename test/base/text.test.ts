import { expect, test } from "vitest";
import { counted, nearestNames, quote, quoteAll, withoutPassword } from "../../src/base/text.js";

test("a quoted value cannot drive a terminal or flood it", () => {
  expect(quote("a\x1b[2J\n\u202e価")).toBe('"a\\u001b[2J\\u000a\\u202e価"');
  expect(quote("x".repeat(10_000)).length).toBeLessThan(100);
  expect(quoteAll(["a", "b", "c", "d"], 2)).toBe('"a", "b" and 2 more');
});

test.each([
  "mysql://ann:PASS@db/shop?sslmode=require",
  "mysql://db/shop?user=ann&pwd=PASS&a=1",
  "host=db password=PASS dbname=shop",
  "password=PASS host=db",
  "Server=db;Password=PASS;Database=shop",
  "ann:PASS@tcp(db:3306)/shop",
  "data/password=1/part.csv",
])("a password is hidden in %s", (text) => {
  expect(withoutPassword(text.replace("PASS", "p@s:s/1"))).toBe(text.replace("PASS", "***"));
});

test("any value can be quoted, even one that has no text", () => {
  expect(quote(Object.create(null))).toBe('"[object Object]"');
  expect(quote(Symbol("s"))).toBe('"Symbol(s)"');
});

test("counts agree with their noun", () => {
  expect([0, 1, 1200].map((count) => counted(count, "row"))).toEqual(["0 rows", "1 row", "1,200 rows"]);
});

test.each([
  ["chrun", "churned"],
  ["AGE", "age"],
  ["income", "income_per_year"],
])("the nearest name to %s is %s", (wanted, nearest) => {
  const names = ["id", "wage", "age", "income_per_year", "churned", "zip"];
  expect(nearestNames(wanted, names)).toMatch(new RegExp(`^the nearest are "${nearest}"`));
});
