import { expect, test } from "vitest";
import { applySchema } from "../../src/pii/profile.js";
import { parseDeclarations } from "../../src/schema/parse.js";
import type { ColumnSchema } from "../../src/table/column-schema.js";
import { failure } from "../support.js";
import { textTable } from "../tables.js";

const TABLE = textTable({
  age: ["30", "41.5", "?"],
  zip: ["10001", "94105", "60601"],
  member: ["y", "n", "y"],
  note: ["1", "soon", "2"],
  ["__proto__"]: ["1", "2", "3"],
  empty: [null, null, null],
});

function resolve(schema: unknown): Map<string, ColumnSchema> {
  const [declaration] = parseDeclarations(schema).values();
  return new Map(applySchema(TABLE, declaration).columns.map((column) => [column.name, column.schema]));
}

test.each([
  ["zip", { type: "category" }, { type: "category", nulls: [] }],
  ["member", { type: "boolean" }, { type: "boolean", nulls: [] }],
  ["note", { nulls: ["soon"] }, { type: "integer", nulls: ["soon"] }],
  ["age", { type: "category", nulls: [] }, { type: "category", nulls: [] }],
  ["age", { type: "number" }, { type: "number", nulls: ["?"] }],
  ["empty", { type: "number" }, { type: "number", nulls: [] }],
  ["__proto__", { type: "ignore" }, { type: "ignore", nulls: [] }],
])("declaring %s as %j corrects it alone, in either form of schema", (name, declared, expected) => {
  const table = { columns: { [name]: declared } };
  expect(resolve(table)).toEqual(resolve({}).set(name, expected as ColumnSchema));
  expect(resolve({ version: 1, tables: { people: table } })).toEqual(resolve(table));
});

test.each([
  [null, /expected object/],
  [[], /expected object/],
  [{ colums: {} }, /"colums"/],
  [{ columns: [] }, /at columns, expected an object/],
  [{ columns: { age: "number" } }, /at columns\.age, expected object/],
  [{ columns: { age: { type: "float" } } }, /at columns\.age\.type, .*"number"/],
  [{ tables: { t: { columns: { age: { nulls: [1] } } } } }, /at tables\.t\.columns\.age\.nulls\.0/],
  [{ version: 99, future: true }, /version 99.*upgrade/],
  [{ columns: { agee: {} } }, /unknown column "agee"; the nearest are "age"/],
  [{ columns: { age: { type: "integer" } } }, /"age" is declared as integer, but row 2 holds "41.5"/],
  [{ columns: { note: { type: "number" } } }, /"note" is declared as number, but row 2 holds "soon"/],
  [{ columns: { zip: { type: "boolean" } } }, /"zip" is declared as boolean, but row 1 holds "10001"/],
])("the schema %j is refused", (schema, message) => {
  expect(() => resolve(schema)).toThrow(expect.objectContaining(failure("invalid_schema", message)));
});
