/** The format of a column's plain numbers: padded decimals, a plus sign and scientific notation. */
import { z } from "zod";
import type { Cell } from "../table/column.js";
import { significantDigits } from "../table/spelling.js";

const MOST_DIGITS = 100;
const digitsShape = z.int().min(0).max(MOST_DIGITS);

export const numberFormatShape = z.strictObject({
  /** Whether cells are strings rather than JavaScript numbers. */
  text: z.boolean(),
  /** Whether positive values have a sign. */
  plus: z.boolean(),
  /** Decimals are padded with zeros to this many. */
  padTo: digitsShape,
  /** Where real values have more digits than a double, the decimals to spell out. */
  longDecimals: digitsShape.optional(),
  /** Magnitudes under `below` and from `above` on are spelt with an exponent. */
  scientific: z
    .strictObject({
      below: z.number(),
      above: z.number(),
      padTo: digitsShape,
      letter: z.enum(["e", "E"]),
      plus: z.boolean(),
      exponentDigits: digitsShape,
    })
    .optional(),
});
type NumberFormat = z.infer<typeof numberFormatShape>;

const most = (values: readonly number[]): number => values.reduce((a, b) => Math.max(a, b), -Infinity);
const least = (values: readonly number[]): number => values.reduce((a, b) => Math.min(a, b), Infinity);

function shownDecimals(text: string): number {
  const start = text.indexOf(".") + 1;
  let end = start;
  while (start > 0 && text[end] >= "0" && text[end] <= "9") end++;
  return Math.min(MOST_DIGITS, end - start);
}

function fitScientific(texts: readonly string[]): NumberFormat["scientific"] {
  const exponents = texts.map((text) => Number(Number(text).toExponential().split("e")[1]));
  return {
    below: Math.min(Number.MAX_VALUE, 10 ** (most(exponents.filter((exponent) => exponent < 0)) + 1)),
    above: Math.min(Number.MAX_VALUE, 10 ** least(exponents.filter((exponent) => exponent >= 0))),
    padTo: least(texts.map(shownDecimals)),
    letter: texts[0].includes("E") ? "E" : "e",
    plus: texts.some((text) => /e\+/i.test(text)),
    exponentDigits: Math.min(3, least(texts.map((text) => /\d*$/.exec(text)?.[0].length ?? 1))),
  };
}

/** Takes the distinct cells of a column that spell numbers. */
export function fitNumberFormat(cells: readonly Cell[]): NumberFormat {
  const texts = cells.map((cell) => String(cell).trim());
  const plain = texts.filter((text) => !/e/i.test(text));
  // A bare "0" among values such as "19.90" says nothing about their padding.
  const padded = plain.filter((text) => text !== "0");
  const isPositive = (text: string): boolean => Number(text) > 0;
  return {
    text: cells.some((cell) => typeof cell === "string"),
    plus: texts.every((text) => text.startsWith("+") || !isPositive(text)) && texts.some(isPositive),
    padTo: padded.length > 0 ? least(padded.map(shownDecimals)) : 0,
    longDecimals: plain.some((text) => text.length > 17 && significantDigits(text) > 17)
      ? most(plain.map(shownDecimals))
      : undefined,
    scientific: plain.length < texts.length ? fitScientific(texts.filter((text) => /e/i.test(text))) : undefined,
  };
}

function padDecimals(text: string, decimals: number): string {
  const point = text.indexOf(".");
  if (point < 0) return decimals > 0 ? `${text}.${"0".repeat(decimals)}` : text;
  let end = text.length;
  while (text[end - 1] === "0") end--;
  return decimals === 0 && end === point + 1
    ? text.slice(0, point)
    : text.slice(0, end).padEnd(point + 1 + decimals, "0");
}

let withoutExponent: Intl.NumberFormat | undefined;

/** The shortest digits that identify a double, without an exponent. */
function plainDigits(value: number): string {
  const usual = String(value);
  if (!usual.includes("e")) return usual;
  withoutExponent ??= new Intl.NumberFormat("en-US", { useGrouping: false, maximumSignificantDigits: 21 });
  return withoutExponent.format(value);
}

function spell(value: number, { padTo, longDecimals, scientific }: NumberFormat): string {
  const magnitude = Math.abs(value);
  if (scientific && magnitude > 0 && (magnitude < scientific.below || magnitude >= scientific.above)) {
    const [mantissa, exponent] = value.toExponential().split("e");
    const sign = exponent[0] === "-" || scientific.plus ? exponent[0] : "";
    const power = sign + exponent.slice(1).padStart(scientific.exponentDigits, "0");
    return padDecimals(mantissa, scientific.padTo) + scientific.letter + power;
  }
  // The shortest form would end in a run of zeros, unlike the real values.
  const spelledOut = longDecimals !== undefined && magnitude < 1e21 && magnitude > 0;
  return padDecimals(spelledOut ? value.toFixed(longDecimals) : plainDigits(value), padTo);
}

export function formatNumber(value: number, format: NumberFormat): Cell {
  // Adding 0 turns -0 into 0.
  if (!format.text) return value + 0;
  return (format.plus && value > 0 ? "+" : "") + spell(value, format);
}
