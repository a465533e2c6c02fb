/** Keeps fake whole numbers within the integer type that holds the real ones. */
import type { Cell } from "../table/column.js";

/** The largest values of the usual integer types, in ascending order. */
export const INTEGER_LIMITS = [31n, 32n, 53n, 63n, 64n].map((bits) => 2n ** bits - 1n);

/** This many leading digits of a form are bounded. */
const HEAD = 4;

/** The least and the greatest text of a form that has only digits. */
function extremesOf(form: string): [string, string] {
  const spell = (range: string, digits: (symbol: string, length: number) => string): string =>
    form
      .replace(/\{(\d+)-(\d+)\}/g, range)
      .replace(/\{([dnt])(\d+)\}/g, (_, symbol, length) => digits(symbol, +length));
  return [
    spell("$1", (symbol, length) => `${"dnt".indexOf(symbol)}`.padEnd(length, "0")),
    spell("$2", (_, length) => "9".repeat(length)),
  ];
}

/** Narrows the forms whose numbers could exceed the smallest integer type that holds all `cells`. */
export function withinIntegerType(forms: readonly string[], cells: Iterable<Cell>): readonly string[] {
  let most = 0n;
  for (const cell of cells) {
    if (!/^(?:0|[1-9]\d{0,19})$/.test(String(cell))) return forms;
    if (BigInt(String(cell)) > most) most = BigInt(String(cell));
  }
  const limit = INTEGER_LIMITS.find((each) => each >= most);
  if (limit === undefined) return forms;
  const [digits, high] = [String(limit).length, Number(String(limit).slice(0, HEAD)) - 1];
  return forms.map((form) => {
    const [least, greatest] = extremesOf(form);
    if (!/^\d+$/.test(greatest) || greatest.length !== digits || BigInt(greatest) <= limit) return form;
    return `{${Math.min(high, Number(least.slice(0, HEAD)))}-${high}}{d${digits - HEAD}}`;
  });
}
