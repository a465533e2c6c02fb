import { expect, test } from "vitest";
import { applySchema } from "../../src/pii/profile.js";
import { type Classes, findClasses } from "../../src/schema/classes.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";
import { textTable } from "../tables.js";

const classesOf = (label: (string | null)[]): Classes => findClasses(applySchema(textTable({ label })).columns[0]);

test.each([
  [
    ["1.0", "1", "1", "0", null],
    ["1", "0"],
    [0, 0, 0, 1, -1],
  ],
  [
    ["TRUE", "true", "true", "false", "?"],
    ["true", "false"],
    [0, 0, 0, 1, -1],
  ],
  [
    ["01", "1", "1"],
    ["1", "01"],
    [1, 0, 0],
  ],
  [
    ["9007199254740992", "9007199254740993"],
    ["9007199254740992", "9007199254740993"],
    [0, 1],
  ],
])("the classes of %j are %j", (label, cells, ofRow) => {
  const counts = cells.map((_, which) => ofRow.filter((found) => found === which).length);
  expect(classesOf(label)).toEqual({
    cells,
    ofRow: Int32Array.from(ofRow),
    counts: Uint32Array.from(counts),
    rowCount: label.length,
  });
});

test.each([
  ["one class", ["a", "a", null], /only the class "a"/],
  ["no values", [null, "?"], /has no values/],
  ["a measurement", times(100, (row) => `${row}.5`), /100 different values in 100 rows/],
])("a label with %s is refused", (_, label, message) => {
  expect(() => classesOf(label)).toThrow(expect.objectContaining(failure("invalid_data", message)));
});
