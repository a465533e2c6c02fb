import { expect, test } from "vitest";
import { distinctIgnoringCase } from "../../src/pii/caseless.js";
import { foldText } from "../../src/table/collation.js";

test("texts that a collation takes for equal fold alike", () => {
  expect(["Straße ", "STRASSE", "Zoë", "zoe\u0308", "Søren", " a"].map(foldText)).toEqual([
    "strasse",
    "strasse",
    "zoe",
    "zoe",
    "soren",
    " a",
  ]);
});

test("fake values skip earlier and real ones in any case, whichever row is asked first", () => {
  // Each number comes twice, in two cases.
  const make = (row: number): string => `${row % 2 ? "N" : "n"}${row >> 1}`;
  const rows = Array.from({ length: 3000 }, (_, row) => row);
  const expected = rows.map((row) => `n${row < 5 ? row : row + 1}`);
  const start = (): ((row: number) => unknown) => distinctIgnoringCase(make, new Set(["N5"]));
  const [forwards, backwards] = [start(), start()];
  expect(rows.map((row) => forwards(row))).toEqual(expected);
  expect(rows.toReversed().map((row) => backwards(row))).toEqual(expected.toReversed());
});
