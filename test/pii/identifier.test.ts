import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { permutation } from "../../src/base/permutation.js";
import { fitIdPattern, idMaker } from "../../src/pii/identifier.js";
import type { Cell } from "../../src/table/column.js";
import { times } from "../statistics.js";

const make = (real: Cell[], count: number, onWiden?: () => void) =>
  times(count, idMaker(fitIdPattern(real), [1], { taken: new Set(real.map(String)), onWiden }));

test("a permutation hits every number once", () => {
  const property = fc.property(fc.integer({ min: 1, max: 600 }), fc.nat(), (size, seed) => {
    expect(times(size, permutation(size, [seed])).sort((a, b) => a - b)).toEqual(times(size, (i) => i));
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [
    [3, 1, 9],
    [10, 11],
  ],
  [
    ["P2", "P10"],
    ["P11", "P12"],
  ],
  [
    ["INV-0098/x", "INV-0099/x"],
    ["INV-0100/x", "INV-0101/x"],
  ],
  [["9007199254740993"], ["9007199254740994", "9007199254740995"]],
])("the counter %j goes on", (real, next) => {
  expect(make(real, 2)).toEqual(next);
});

test("UUIDs get new UUIDs", () => {
  const real = times(6, (i) =>
    createHash("md5")
      .update(`${i}`)
      .digest("hex")
      .replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-a$4-"),
  );
  const made = make(real, 500);
  expect(new Set([...real, ...made]).size).toBe(506);
  for (const id of made) expect(id).toMatch(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/);
});

test("a pattern is used up before it grows, and nothing repeats", () => {
  let widened = 0;
  const made = make(["1-A", "7-Q"], 300, () => widened++);
  expect(made.filter((id) => /^\d-[A-Z]$/.test(String(id)))).toHaveLength(258);
  expect(new Set(made).size).toBe(300);
  expect(widened).toBe(1);
});
