import { expect, test } from "vitest";
import { buildCells, type Cell } from "../../src/table/column.js";
import { inferColumn } from "../../src/table/inference/infer.js";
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
  ["many numbers and some words", [...MANY, ..."abcde"], "number", []],
  ["many numbers and many words", [...MANY, ..."abcdefghijklmnopqrst"], "category", []],
  ["codes with zeros", ["0042", "1234"], "category", []],
  ["what only JavaScript takes for numbers", ["0x10", "0b1", "1"], "category", []],
  ["a number beyond a double", ["1e999", "1"], "category", []],
  ["true and false", ["true", "FALSE", null, "NA"], "boolean", ["NA"]],
  ["JavaScript booleans", [true, false], "boolean", []],
  ["countries", ["NA", "US", "DE"], "category", []],
  ["two regions with gaps", ["NA", "EU", null, "?"], "category", ["?"]],
  ["words with NA", ["rain", "sun", "NA"], "category", ["NA"]],
  ["capitals with NA", ["RAIN", "SUN", "NA"], "category", ["NA"]],
  ["yes and no", ["Yes", "NO", "NA"], "boolean", ["NA"]],
  ["Y and N", ["Y", "N", ""], "boolean", [""]],
  ["t and f", ["t", "f"], "boolean", []],
  ["F alone", ["F", "F"], "category", []],
  ["letters of two pairs", ["T", "N"], "category", []],
  ["yes, no and a third answer", ["Yes", "No", "No service"], "category", []],
  [
    "what spreadsheets and programs write for nothing",
    ["1", "#DIV/0!", "–", "(null)"],
    "integer",
    ["#DIV/0!", "(null)", "–"],
  ],
  ["phone numbers in threes", ["612 345 678", "699 000 111"], "category", []],
  ["many numbers and one with a unit", [...MANY, "5%"], "number", []],
  ["two currencies", ["$5", "€7"], "category", []],
  ["lists of choices", ["1,2", "1,2,3", "4"], "category", []],
  ["codes with a letter", ["A12", "A7"], "category", []],
  ["versions", ["1.2.10", "2.11.12", "10.1.11"], "category", []],
  ["seasons", ["2011-12", "2012-13"], "category", []],
  ["eight digits that are no dates", ["20240131", "20240231"], "integer", []],
  ["six digits", ["240131", "240228"], "integer", []],
  ["months alone", ["Feb", "May"], "category", []],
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
