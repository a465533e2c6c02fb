import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { countCodes } from "../../src/base/arrays.js";
import { Random } from "../../src/base/random.js";
import { codecShape } from "../../src/codec/codecs.js";
import { buildCells, type Cell } from "../../src/table/column.js";
import { nullTest, parseNumber } from "../../src/table/spelling.js";
import { times } from "../statistics.js";
import { decodeAnything, fitColumn, listCells, redraw } from "./support.js";

/** A column, and the test for a cell in its form. A cell that occurs in the column always passes. */
interface Example {
  cells: Cell[];
  hasForm(cell: Cell): boolean;
}

const never = (): boolean => false;

/** Some values, with repeats of some of them and nulls in the given spellings. */
function columnOf(value: fc.Arbitrary<Cell>, nulls: Cell[], maxLength = 150): fc.Arbitrary<Cell[]> {
  const values = fc.array(value, { minLength: 1, maxLength, size: "max" });
  const repeats = fc.array(fc.tuple(fc.nat(), fc.nat(30)), { maxLength: 4 });
  const missing = fc.array(fc.constantFrom(...nulls), { maxLength: 10 });
  return fc
    .tuple(values, repeats, missing)
    .map(([own, repeated, absent]) => [
      ...own,
      ...repeated.flatMap(([which, count]) => times(count, () => own[which % own.length])),
      ...absent,
    ]);
}

const onGrid = fc
  .record({
    decimals: fc.nat(5),
    step: fc.constantFrom(1, 5, 25, 1000, 7),
    offset: fc.nat(99),
    span: fc.constantFrom(9, 300, 1e6),
  })
  .chain(({ decimals, step, offset, span }) => {
    const form = new RegExp(decimals > 0 ? `^-?\\d+\\.\\d{${decimals}}$` : "^-?\\d+$");
    const value = fc
      .integer({ min: -span, max: span })
      .map((k) => ((offset + k * step) / 10 ** decimals).toFixed(decimals));
    const hasForm = (cell: Cell): boolean =>
      typeof cell === "string" && form.test(cell) && (Number(cell.replace(".", "")) - offset) % step === 0;
    return columnOf(value, [null, "?", "n/a", "NA"]).map((cells) => ({ cells, hasForm }));
  });

const examples = (
  value: fc.Arbitrary<Cell>,
  nulls: Cell[],
  hasForm: Example["hasForm"],
  maxLength?: number,
): fc.Arbitrary<Example> => columnOf(value, nulls, maxLength).map((cells) => ({ cells, hasForm }));

const finite = fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0);

const compactDay = (day: number): string => new Date(day * 86_400_000).toISOString().slice(0, 10).replaceAll("-", "");
const isCompactDay = (cell: Cell): boolean =>
  compactDay(Date.parse(String(cell).replace(/(..)(..)$/, "-$1-$2")) / 86_400_000) === cell;
const dates = fc.constantFrom(5, 40, 900, 30_000).chain((span) =>
  examples(
    fc.nat(span).map((day) => compactDay(day - 9000)),
    [null, "NaT", "99991231"],
    isCompactDay,
  ),
);

const KINDS: [name: string, kind: string, fc.Arbitrary<Example>][] = [
  ["text on a grid", "number", onGrid],
  ["doubles of any size", "number", examples(finite, [null], Number.isFinite)],
  [
    "doubles as text",
    "number",
    examples(finite.map(String), [null, "NaN"], (cell) => /^-?\d+(\.\d+)?(e[+-]\d+)?$/.test(String(cell))),
  ],
  ["whole numbers", "number", examples(fc.maxSafeInteger(), [null], Number.isSafeInteger)],
  [
    "64-bit integers",
    "number",
    examples(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n).map(String), [null], (cell) => /^-?\d+$/.test(String(cell))),
  ],
  ["dates", "date", dates],
  ["booleans", "category", examples(fc.constantFrom("true", "false", "TRUE"), [null], never)],
  [
    "words",
    "category",
    examples(
      fc.string({ maxLength: 2 }).map((text) => `x${text}`),
      [null, "?", "NULL"],
      never,
      500,
    ),
  ],
  [
    "mixed values",
    "category",
    examples(fc.constantFrom(1, "1", true, "true", "a"), [null], never).map(({ cells, hasForm }) => ({
      cells: ["b", ...cells],
      hasForm,
    })),
  ],
];

/** Compares whole numbers exactly, however long they are. */
const magnitudeOf = (cell: Cell): number | bigint =>
  typeof cell === "string" && /^-?\d+$/.test(cell) ? BigInt(cell) : Number(cell);

test("every kind of codec is under the contract", () => {
  expect(new Set(KINDS.map(([, kind]) => kind))).toEqual(
    new Set(codecShape.options.map(({ shape }) => shape.kind.value)),
  );
});

describe.each(KINDS)("the codec for %s", (name, kind, arbitrary) => {
  // Many rare words would otherwise be faked, and reach no codec.
  const fit = (cells: readonly Cell[]) => fitColumn(cells, name === "words" ? { type: "category" } : {});
  const holds = (property: (example: Example) => void): void =>
    fc.assert(fc.property(arbitrary, property), { seed: 1, numRuns: 40, endOnFailure: true });

  test("encodes real rows within its parts, whose counts are those of the rows", () =>
    holds(({ cells }) => {
      const { codec, column, spec } = fit(cells);
      expect(spec.kind).toBe(kind);
      const encoded = codec.encode([column]);
      expect(encoded.map((part) => part.kind)).toEqual(codec.parts.map((part) => part.kind));
      for (const [i, part] of codec.parts.entries()) {
        const own = encoded[i];
        if (own.kind === "rank") {
          expect(
            [...own.low].filter((low, row) => !(low > -1e-6 && low <= own.high[row] && own.high[row] <= 1)),
          ).toEqual([]);
        } else if (part.kind === "code") {
          expect(own.codes).not.toContain(-1);
          expect([...countCodes(own.codes, part.counts.length)]).toEqual(part.counts);
        }
      }
    }));

  test("decodes any draw to a real cell, or to one of the same form within the real range", () =>
    holds(({ cells, hasForm }) => {
      const real = new Set(cells);
      const values = cells.filter((cell) => !Number.isNaN(parseNumber(cell))).map(magnitudeOf);
      const inRange = (value: number | bigint): boolean =>
        values.some((low) => low <= value) && values.some((high) => high >= value);
      const decoded = decodeAnything(fit(cells).codec);
      expect(decoded.filter((cell) => !real.has(cell) && !(hasForm(cell) && inRange(magnitudeOf(cell))))).toEqual([]);
    }));

  test("gives back nulls and frequent cells as they were, and any other cell near its place in the order", () =>
    holds(({ cells }) => {
      const { codec, column } = fit(cells);
      const isNull = nullTest(column.schema);
      const back = listCells(codec.decode(redraw(codec.encode([column]), new Random(1)), cells.length)[0]);
      const changed = cells.flatMap((cell, row) => (back[row] === cell ? [] : [[cell, back[row]]]));
      const isFrequent = (cell: Cell): boolean =>
        cells.filter((other) => other === cell).length >= Math.max(5, cells.length / 5);
      expect(
        changed.filter(([cell, other]) => kind === "category" || isNull(cell) || isNull(other) || isFrequent(cell)),
      ).toEqual([]);
      const between = (a: number, b: number): number =>
        new Set(cells.map(parseNumber).filter((value) => value > Math.min(a, b) && value < Math.max(a, b))).size;
      expect(changed.filter(([cell, other]) => between(Number(cell), Number(other)) > 70)).toEqual([]);
    }));

  test("marks as null exactly the levels of missing cells", () =>
    holds(({ cells }) => {
      const { codec, column } = fit(cells);
      const encoded = codec.encode([column]);
      const marked = cells.map((_, row) =>
        codec.parts.some(
          (part, i) => part.kind === "code" && encoded[i].kind === "code" && part.nulls.includes(encoded[i].codes[row]),
        ),
      );
      expect(marked).toEqual(cells.map(nullTest(column.schema)));
    }));

  test("gives a cell that it has never seen no level", () =>
    holds(({ cells }) => {
      for (const part of fit(cells).codec.encode([buildCells(1, () => "never seen")])) {
        if (part.kind === "code") expect([...part.codes]).toEqual([-1]);
        else expect([...part.low, ...part.high]).toEqual([0, 1]);
      }
    }));

  test("keeps nothing of the order of the rows", () =>
    holds(({ cells }) => {
      expect(fit(cells.toReversed()).spec).toEqual(fit(cells).spec);
    }));
});
