import { expect, test } from "vitest";
import { applySchema } from "../../src/pii/profile.js";
import { parseDeclarations } from "../../src/schema/parse.js";
import { failure } from "../support.js";
import { textTable } from "../tables.js";

const hotels = { primary_key: "id", columns: { id: { sdtype: "id", regex_format: "H[0-9]{3}" } } };
const guests = {
  columns: { hotel: { sdtype: "id" }, card: { sdtype: "credit_card_number" } },
  alternate_keys: ["card"],
};
const stay = {
  parent_table_name: "hotels",
  parent_primary_key: "id",
  child_table_name: "guests",
  child_foreign_key: "hotel",
};

test.each(["V1", "MULTI_TABLE_V1", undefined])("the keys of version %s are read", (version) => {
  const metadata = { METADATA_SPEC_VERSION: version, tables: { hotels, guests }, relationships: [stay] };
  expect(parseDeclarations(JSON.parse(JSON.stringify(metadata)))).toEqual(
    parseDeclarations({
      tables: {
        hotels: { primaryKey: "id", foreignKeys: [], columns: {} },
        guests: {
          foreignKeys: [{ columns: "hotel", references: "hotels" }],
          unique: ["card"],
          columns: { card: { type: "text", fake: "card" } },
        },
      },
    }),
  );
});

test.each<[object, string, object, RegExp?]>([
  [{ sdtype: "numerical", computer_representation: "UInt8" }, "7", { type: "integer" }],
  [{ sdtype: "numerical" }, "7.5", { type: "number" }],
  [{ sdtype: "categorical" }, "7", { type: "category" }],
  [{ sdtype: "boolean" }, "1", { type: "boolean" }],
  [{ sdtype: "datetime", datetime_format: "%d %b %Y" }, "03 Apr 2024", { type: "date", format: "DD MMM YYYY" }],
  [{ sdtype: "datetime", datetime_format: "%y%m%d" }, "690403", { type: "date", format: "YYMMDD from 1969" }],
  [{ sdtype: "datetime", datetime_format: "%Y-%m-%dT%H:%M:%S.%f" }, "2024-04-03T10:00:00.000001", { type: "datetime" }],
  [{ sdtype: "datetime", datetime_format: "%Y-%j" }, "2024-04-03", { format: "YYYY-MM-DD" }, /"%Y-%j" .* inferred/],
  [{ sdtype: "email", pii: true }, "a", { type: "text", fake: "email" }],
  [{ sdtype: "city", pii: false }, "a", { type: "category" }],
  [{ sdtype: "unknown", pii: true }, "a", { type: "text" }],
  [{ sdtype: "vin" }, "a", { type: "text" }, /"vin" of column "x" has no counterpart/],
])("%j of a single table", (x, cell, expected, warning) => {
  const warnings: string[] = [];
  const metadata = { METADATA_SPEC_VERSION: "SINGLE_TABLE_V1", columns: { x }, column_relationships: [] };
  const declaration = parseDeclarations(metadata, ({ message }) => warnings.push(message)).get("");
  expect(applySchema(textTable({ x: [cell] }), declaration).columns[0].schema).toMatchObject(expected);
  expect(warnings).toEqual(warning ? [expect.stringMatching(warning)] : []);
});

test.each([
  [{ ...stay, child_table_name: "guest" }, /unknown table "guest"; the nearest are "guests"/],
  [{ ...stay, parent_primary_key: "code" }, /"code" of table "hotels", which is not its primary key/],
  [{ ...stay, child_foreign_key: 1 }, /SDV metadata is invalid: at relationships.0.child_foreign_key/],
])("the relationship %j is refused", (relationship, message) => {
  expect(() => parseDeclarations({ tables: { hotels, guests }, relationships: [relationship] })).toThrow(
    expect.objectContaining(failure("invalid_schema", message)),
  );
});

test("a warning has a code, and names its table and column", () => {
  const columns = { iso: { sdtype: "country_code" }, at: { sdtype: "datetime", datetime_format: "%j" } };
  const warnings: object[] = [];
  parseDeclarations({ tables: { t: { columns, sequence_key: "iso" }, u: {} } }, ({ message, ...rest }) =>
    warnings.push(rest),
  );
  expect(warnings).toEqual([
    { code: "sdv_unused_field", table: "t" },
    { code: "sdv_unknown_type", table: "t", column: "iso" },
    { code: "sdv_unknown_format", table: "t", column: "at" },
  ]);
});

test("a sequence's key and index are a history's entity and order", () => {
  const table = { columns: { who: { sdtype: "id" } }, sequence_key: "who", sequence_index: "at" };
  expect(parseDeclarations({ tables: { t: table }, relationships: [] }).get("t")?.history).toEqual({
    entity: ["who"],
    order: "at",
  });
});
