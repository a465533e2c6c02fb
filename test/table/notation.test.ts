import fc from "fast-check";
import { expect, test } from "vitest";
import { applyNotation, parseNotation, stripNotation } from "../../src/table/notation.js";
import { quantityReader } from "../../src/table/quantity.js";
import { failure } from "../support.js";
import { textTable } from "../tables.js";
import { infer } from "./values.js";

const NOTATIONS: [format: string, cells: string[], values: number[]][] = [
  ["0,00", ["1,5", "-0,25", "1200"], [1.5, -0.25, 1200]],
  ["#,##0.00", ["1,234.50", "12.00"], [1234.5, 12]],
  ["#,##0", ["1,234,567", "12"], [1234567, 12]],
  ["#.##0", ["1.234.567", "1.000"], [1234567, 1000]],
  ["#.##0,00 €", ["1.234,50 €", "-3,00 €"], [1234.5, -3]],
  ["# ##0,0", ["1 234,5", "7,0"], [1234.5, 7]],
  ["#\u00a0##0\u00a0kr", ["12\u00a0000\u00a0kr", "5\u00a0kr"], [12000, 5]],
  ["#\u202f##0", ["12\u202f000", "5"], [12000, 5]],
  ["CHF #'##0.00", ["CHF 1'234.50"], [1234.5]],
  ["₹#,##,##0", ["₹12,34,567", "₹1,000"], [1234567, 1000]],
  ["$#,##0.00", ["$1,234.50", "-$3.00"], [1234.5, -3]],
  ["$0;$-0", ["$5", "$-3"], [5, -3]],
  ["$#,##0.00;($#,##0.00)", ["$1,234.50", "($3.00)"], [1234.5, -3]],
  ["R$ 0,00", ["R$ 9,90"], [9.9]],
  ["0.0%", ["12.5%", "-3%"], [12.5, -3]],
  ["0,0 %", ["12,5 %"], [12.5]],
  ["0.0;−0.0", ["−1.5", "2.0"], [-1.5, 2]],
  ["0,00;0,00-", ["1,50-", "2,00"], [-1.5, 2]],
];

test.each(NOTATIONS)("%s is recognised, read and written back", (format, cells, values) => {
  const { schema, doubt } = infer([...cells, "n/a"]);
  const type = values.every(Number.isInteger) ? "integer" : "number";
  expect([schema, doubt]).toEqual([{ type, nulls: ["n/a"], format }, undefined]);
  expect(cells.map(quantityReader(schema))).toEqual(values);
  expect(textTable({ x: cells }).toObjects()).toEqual(values.map((x) => ({ x })));
  const notation = parseNotation(format);
  expect(cells.map((cell) => applyNotation(stripNotation(cell, notation), notation))).toEqual(cells);
  expect(infer([...cells, "n/a"], schema).schema).toEqual(schema);
});

test("every notation keeps every digit", () => {
  const plain = fc
    .tuple(fc.bigInt(-(10n ** 22n), 10n ** 22n), fc.stringMatching(/^(\.\d{1,20})?$/))
    .map((parts) => parts.join(""));
  fc.assert(
    fc.property(fc.constantFrom(...NOTATIONS.map(([format]) => parseNotation(format))), plain, (notation, cell) => {
      expect(stripNotation(applyNotation(cell, notation), notation)).toBe(cell);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test.each<[string, string, Parameters<typeof infer>[2], number, RegExp | undefined]>([
  ["commas between cells", "1.234", {}, 1.234, undefined],
  ["commas between cells", "1,234", {}, 1234, undefined],
  ["semicolons", "1,234", { separator: ";" }, 1.234, undefined],
  ["a column with decimal commas", "1.234", { beside: ["0,5"] }, 1234, undefined],
  ["a column with decimal points", "1.234", { separator: ";", beside: ["0.5"] }, 1.234, undefined],
  ["semicolons", "1.234", { separator: ";" }, 1234, /"1.234" is read as 1234.*"format" to "0.000"/],
  ["tabs", "1,234", { separator: "\t" }, 1234, /"1,234" is read as 1234.*"format" to "0,000"/],
  ["tabs", "1.234", { separator: "\t" }, 1.234, /"1.234" is read as 1.234.*"format" to "#.##0"/],
])("in a file with %s, %s is read by the file's hints", (_, cell, file, value, expected) => {
  const { schema, doubt } = infer([cell, "12"], {}, file);
  expect(quantityReader(schema)(cell)).toBe(value);
  expect(doubt).toEqual(expected && expect.stringMatching(expected));
  if (!doubt) return;
  const settled = infer([cell, "12"], { format: /"format" to "(.*)"/.exec(doubt)?.[1] }, file);
  expect([quantityReader(settled.schema)(cell), settled.doubt]).toEqual([value === 1234 ? 1.234 : 1234, undefined]);
});

test("a cell that no separator of thousands explains settles the mark", () => {
  expect(infer(["1.234", "0.125"], {}, { separator: ";" })).toEqual({
    schema: { type: "number", nulls: [] },
    reason: "numbers",
  });
  expect(infer(["1,234", "1234,567"]).schema.format).toBe("0,000");
});

test("a unit that is not inferred can be declared, and a cell in another is refused", () => {
  expect(quantityReader(infer(["1,5 kg"], { format: "0,0 kg" }).schema)("1,5 kg")).toBe(1.5);
  expect(() => infer(["1,5 kg", "3 lb"], { format: "0,0 kg" })).toThrow(
    expect.objectContaining(failure("invalid_schema", /row 2 holds "3 lb"/)),
  );
});
