import { expect, test } from "vitest";
import { buildCells, type Cell } from "../../src/table/column.js";
import { inferColumn } from "../../src/table/infer.js";
import { times } from "../statistics.js";

const MANY = times(30, (i) => `${i}.5`);

test.each<[string, Cell[], string, string[]]>([
  ["whole numbers", ["1", "-20", "0", null], "integer", []],
  ["whole numbers with a point", ["1.0", "2.0"], "integer", []],
  ["integers above 2^53", ["9007199254740993", "5"], "integer", []],
  ["decimals", ["0.5", ".25", "1e-12", " 3"], "number", []],
  ["JavaScript numbers", [1, 2.5, null], "number", []],
  ["numbers with gaps", ["1", "?", "n/a", "NA", "-", " "], "integer", [" ", "-", "?", "NA", "n/a"]],
  ["many numbers and a word", [...MANY, "trace"], "number", []],
  ["a few numbers and a word", ["1", "2", "3+"], "category", []],
  ["many numbers and many words", [...MANY, "a", "b", "c", "d", "e"], "category", []],
  ["codes with zeros", ["0042", "1234"], "category", []],
  ["what only JavaScript takes for numbers", ["0x10", "0b1", "1"], "category", []],
  ["a number beyond a double", ["1e999", "1"], "category", []],
  ["true and false", ["true", "FALSE", null, "NA"], "boolean", ["NA"]],
  ["JavaScript booleans", [true, false], "boolean", []],
  ["countries", ["NA", "US", "DE"], "category", []],
  ["two regions with gaps", ["NA", "EU", null, "?"], "category", ["?"]],
  ["words with NA", ["rain", "sun", "NA"], "category", ["NA"]],
  ["capitals with NA", ["YES", "NO", "NA"], "category", ["NA"]],
  ["a category called None or null", ["None", "null", "Some", "unknown"], "category", []],
  ["nothing", [null, null], "category", []],
])("%s", (_, cells, type, nulls) => {
  const column = { name: "x", storage: "value" as const, ...buildCells(cells.length, (row) => cells[row]) };
  expect(inferColumn(column).schema).toEqual({ type, nulls });
});

test("cells that no row holds do not count", () => {
  const column = { name: "x", storage: "text" as const, cells: ["1", "word", "?"], codes: Uint32Array.of(0, 0) };
  expect(inferColumn(column).schema).toEqual({ type: "integer", nulls: [] });
});
