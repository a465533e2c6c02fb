import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { bind } from "../../src/expression/bind.js";
import { evaluateTerms, queryTerms } from "../../src/expression/evaluate.js";
import { parseExpression } from "../../src/expression/expression.js";
import { buildCells, type Cell } from "../../src/table/column.js";
import type { ColumnSchema } from "../../src/table/column-schema.js";
import { times } from "../statistics.js";

const STAMP = { type: "datetime", format: "YYYY-MM-DD HH:mm:ss.SSSSSS" } as const;
const STAMPS = ["2024-01-01 00:00:00.000000", "2024-01-01 00:00:00.000001", "1969-12-31 23:59:59.999999"];

/** Columns that may be compared with each other, and literals to compare them with. */
const FAMILIES: [columns: [Omit<ColumnSchema, "nulls">, Cell[]][], literals: string[]][] = [
  [
    [
      [{ type: "number" }, ["0.30", 0.1 + 0.2, "-0.0", "1e2", "n/a", "trace"]],
      [{ type: "integer" }, ["0", "100", "-3"]],
      [{ type: "integer" }, ["9007199254740993", "9007199254740992"]],
    ],
    ["0.3", "100", "0", "-3", "9007199254740992", "NULL"],
  ],
  [
    [
      [STAMP, STAMPS],
      [STAMP, [...STAMPS, "9999-12-31 00:00:00.000001", "9999-12-31 00:00:00.000000"]],
      [{ type: "date" }, ["2024-01-01", "1969-12-31"]],
    ],
    ["'2024-01-01'", "'2024-01-01 00:00:00.000001'"],
  ],
  [
    [
      [{ type: "category" }, ["a", "A", "a ", "\uffff", "😀"]],
      [{ type: "category" }, ["a", "😀", 1]],
    ],
    ["'a'", "'😀'", "'1'"],
  ],
  [[[{ type: "boolean" }, ["yes", "no", true]]], ["true", "false", "1"]],
];
const OPERATORS = ["=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"];

test("comparisons give what DuckDB gives", async () => {
  const random = new Random("compare");
  const pick = <Item>(items: readonly Item[]): Item => items[random.below(items.length)];
  const columns = FAMILIES.flatMap(([own], family) =>
    own.map(([schema, cells], i) => ({
      name: `c${family}_${i}`,
      schema: { ...schema, nulls: ["n/a"] },
      ...buildCells(60, () => pick([...cells, null])),
    })),
  );
  const condition = (depth: number): string => {
    if (depth > 0) return `${pick(["", "NOT"])} (${condition(depth - 1)} ${pick(["AND", "OR"])} ${condition(0)})`;
    const family = random.below(FAMILIES.length);
    const [own, literals] = FAMILIES[family];
    const column = (): string => `c${family}_${random.below(own.length)}`;
    const other = (): string => pick([column(), pick(literals)]);
    const comparison = `${pick(OPERATORS)} ${other()}`;
    return `(${column()} ${pick([comparison, comparison, "IS NULL", `IN (${other()}, ${other()})`])})`;
  };
  const texts = times(200, (i) => condition(i % 3));
  const terms = await Promise.all(texts.map(async (sql) => bind(await parseExpression(sql, "it"), columns).term));
  const rows = { columns, rowCount: 60 };
  const [own, theirs] = [await evaluateTerms(terms, rows), await queryTerms(terms, rows)];
  expect(texts.filter((_, i) => JSON.stringify(own[i]) !== JSON.stringify(theirs[i]))).toEqual([]);
});
