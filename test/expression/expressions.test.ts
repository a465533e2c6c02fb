import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readFormula } from "../../src/constraints/kinds/rule.js";
import { isolate } from "../../src/expression/algebra.js";
import { evaluateTerms } from "../../src/expression/evaluate.js";
import { applySchema } from "../../src/pii/profile.js";
import { plainName } from "../../src/table/sql-quoting.js";
import { failure, scratchFolder } from "../support.js";
import { textTable } from "../tables.js";

const table = applySchema(
  textTable({
    price: ["$19.99", "$1.00"],
    quantity: ["3", "2"],
    total: ["59.97", null],
    day: ["14 Mar, 16", "25 Apr, 16"],
    at: ["2016-03-14 10:00:00", "2016-03-14 10:00:00"],
    opens: ["10:30", "09:00"],
    "the kind": ["it's", "b"],
    paid: ["yes", "no"],
    zip: ["02139", "10001"],
    A: ["1", "2"],
    a: ["2", "1"],
    "x.y": ["5", "6"],
  }),
);
const read = (sql: string) => readFormula(sql, "the rule", table.columns, "orders");
const truths = async (sql: string) => (await evaluateTerms([(await read(sql)).term], table))[0];

test.each([
  ["total = price * quantity", [true, null]],
  ["price = '$19.99' AND price BETWEEN 2 AND 20", [true, false]],
  ['day <= "at"', [true, false]],
  ["day = '14 Mar, 16' AND day = '2016-03-14' AND day = DATE '2016-03-14'", [true, false]],
  ["day + 2 * quantity > DATE '2016-03-20'", [false, true]],
  [`"at" - day < INTERVAL 9 HOUR`, [false, true]],
  ["year(day) = 2016 AND extract(month FROM day) IN (3, NULL)", [true, null]],
  ["opens > '10:00'", [true, false]],
  [`"the kind" LIKE 'it''%' OR "the kind" ILIKE 'A'`, [true, false]],
  ["paid AND paid = 'yes' AND paid = 1 AND paid IS TRUE", [true, false]],
  ["zip = '02139' AND zip < 10000", [true, false]],
  ["A < a AND orders.QUANTITY = 3 AND x.y = 5", [true, false]],
  ["total IS NULL", [false, true]],
  ["CASE WHEN paid THEN quantity END = 3", [true, null]],
  ["ln(price - 1) > 0 OR false", [true, expect.not.toBeOneOf([true])]],
  ["day < current_date", [true, true]],
])("%s", async (sql, expected) => {
  expect(await truths(sql)).toEqual(expected);
});

describe("refuses", () => {
  test.each([
    ["quantity = = 1", /at character 12 .*\n {2}quantity = = 1\n {13}\^$/s],
    ["quantty > 1", /unknown column "quantty"; the nearest are "quantity"/],
    ["quantity + 1", /is not true or false/],
    ["quantity > 'many'", /"many", which is no integer/],
    ["day > DATE '2016-02-30'", /cannot be computed/],
    ["year(zip) = 1", /cannot be computed/],
    ["true; DROP TABLE rows", /not a single expression/],
    ["true FROM range(10)", /not a single expression/],
    ["true ORDER BY 1", /not a single expression/],
    ["true UNION SELECT true", /not a single expression/],
    ["(SELECT true)", /has a subquery/],
    ["sum(quantity) OVER () > 1", /has a window/],
    ["getenv('HOME') = ''", /"getenv", which is not among the functions allowed/],
    ["read_text('package.json') IS NULL", /not among the functions allowed/],
    ["length(repeat('x', 1000000000)) > 1", /not among the functions allowed/],
    [`${"NOT ".repeat(300)}paid`, /nested too deeply|cannot be read/],
  ])("%s", async (sql, message) => {
    await expect(read(sql)).rejects.toMatchObject(failure("invalid_option", message));
  });

  test("to write a file", async () => {
    const path = join(scratchFolder(), "out.csv");
    await expect(read(`true; COPY (SELECT 1) TO '${path}'`)).rejects.toMatchObject({ code: "invalid_option" });
    expect(existsSync(path)).toBe(false);
  });
});

test("any name can be written into an expression, and any text stays text", async () => {
  const name = fc.oneof(
    fc.string({ minLength: 1 }),
    fc.constantFrom("select", "end", "from", "order", "date", "year", "価格"),
  );
  await fc.assert(
    fc.asyncProperty(name, fc.string({ minLength: 1 }), async (column, text) => {
      const own = {
        columns: [
          {
            name: column,
            schema: { type: "category" as const, nulls: [] },
            cells: [text, `${text}!`],
            codes: Uint32Array.of(0, 1),
          },
        ],
        rowCount: 2,
      };
      const { term } = await readFormula(
        `${plainName(column)} = '${text.replaceAll("'", "''")}'`,
        "the rule",
        own.columns,
      );
      expect(await evaluateTerms([term], own)).toEqual([[true, false]]);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("products neither overflow nor run out of decimals", async () => {
  const large = applySchema(textTable({ n: ["11000000000", "1", "1"], f: ["0.987654321", "0.1", "0.1"] }));
  for (const sql of ["n * n > 1.2e20", "n * n * n * n * n > 1e50", "f * f * f * f * f > 0.9"]) {
    const { term } = await readFormula(sql, "the rule", large.columns);
    expect(await evaluateTerms([term], large), sql).toEqual([[true, false, false]]);
  }
});

test("an equation is solved for each of its columns", async () => {
  const { term } = await read("total + 1 = (price * quantity - A) / 1 + a");
  if (term.kind !== "call") throw new Error("expected a comparison");
  const solved = [0, 1, 2, 9, 10].map((position) => isolate(term.args[0], term.args[1], position));
  const values = await evaluateTerms(
    solved.filter((each) => each !== undefined),
    table,
  );
  expect(values.map(([first]) => first)).toEqual([19.99, 3, 59.97, 1, 2].map((value) => expect.closeTo(value, 9)));
});
