import { expect, test } from "vitest";
import { MOST_LEVELS } from "../../src/codec/codec.js";
import { buildCells, type Cell } from "../../src/table/column.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";
import { decodeAnything, fitColumn, regenerate } from "./support.js";

test.each<[string, Cell[], number[]]>([
  ["codes with zeros", ["0042", "02139", "10001", "0042"], [2, 1, 1]],
  ["true, false and empty", ["true", "false", null, "true", null, "true"], [3, 2, 1]],
  ["a constant with nulls", ["a", "a", null], [2, 1]],
])("%s are levels with their own spellings and rates", (_, real, counts) => {
  expect(fitColumn(real).codec.parts).toMatchObject([{ kind: "code", counts }]);
  expect(regenerate(real)).toEqual(real);
});

test("a constant needs no part", () => {
  const { codec } = fitColumn(["a", "a"]);
  expect(codec.parts).toEqual([]);
  expect(decodeAnything(codec, 3)).toEqual(["a", "a", "a"]);
});

test.each([257, 10_000])("%i levels become two small parts, every pair of which is a level", (size) => {
  const real = [null, "?", ...times(2 * size, (row) => `item ${row % size}`)];
  const { codec } = fitColumn(real, { type: "category" });
  const [groups, members] = codec.parts.map((part) => (part.kind === "code" ? part.counts.length : Number.NaN));
  expect(Math.max(groups, members)).toBeLessThanOrEqual(MOST_LEVELS);
  const pairs = groups * members;
  const draws = [times(pairs, (pair) => pair % groups), times(pairs, (pair) => Math.floor(pair / groups))];
  const [{ cells, codes }] = codec.decode(
    draws.map((values) => Float32Array.from(values)),
    pairs,
  );
  expect(Array.from(new Set(codes), (code) => cells[code]).sort()).toEqual([...new Set(real)].sort());
  expect(regenerate(real, { type: "category" })).toEqual(real);
});

test("a model of a file knows the same values in objects", () => {
  const { codec, column } = fitColumn(["true", "false", "true", "?"]);
  expect(codec.encode([buildCells(4, (row) => [true, false, true, null][row])])).toEqual(codec.encode([column]));
});

test("a column with too many values is refused, with the remedy", () => {
  expect(() =>
    fitColumn(
      times(70_000, (row) => `row ${row}`),
      { type: "category" },
    ),
  ).toThrow(expect.objectContaining(failure("invalid_data", /"x" has 70,000 different values.*"ignore"/)));
});
