/** Infers the format of a column of numbers from its cells. */

import { addCount } from "../../base/arrays.js";
import { type Cell, commonestFirst, type Tally } from "../column.js";
import { parseDatePattern } from "../date-pattern.js";
import { type DecimalMark, type Pieces, parseNotation, readDigits, splitNumber } from "../notation.js";
import { parseNumber } from "../spelling.js";
import { bestFitting } from "./invalid-cells.js";

/** Other letters beside digits are part of a code more often than a currency. */
const UNIT =
  /^(?:|[%‰]|[A-Z]{0,3}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|kr\.?|zł|Kč|Ft|Rs\.?|円|元)$/u;
/** A unit of measurement: one word after a space, or a common symbol without the space. */
const MEASURE =
  /^(?:\s[\p{L}°][\p{L}°/²³.]{0,11}|[kmµ]?g|lbs?|oz|[kcm]m|m[²³lL]|km\/h|mph|ms|min|°[CF]?|[kKMGT]B|kWh?)$/u;
/** A unit must be on this share of the distinct cells to belong to the format. */
const SHARES = { currency: 0.25, measure: 0.75 };
const MOST_SHOWN_DECIMALS = 6;
/** Groups of digits that always come to the same length, and to this many, are phone or account numbers. */
const CODE_DIGITS = 9;

interface NumberCandidate {
  /** Undefined for plain numbers. */
  readonly format?: string;
  readonly decimal: DecimalMark;
  /** The cells that do not fit. */
  readonly invalid: readonly Cell[];
}

const winner = (votes: Tally): string | undefined => commonestFirst(votes)[0]?.[0] as string | undefined;

function readPlain(cells: readonly Cell[], mostInvalid: number): NumberCandidate | undefined {
  const invalid: Cell[] = [];
  for (const cell of cells) if (Number.isNaN(parseNumber(cell)) && invalid.push(cell) > mostInvalid) return undefined;
  return { decimal: ".", invalid };
}

/** With `only`, a cell in any other unit does not fit. */
function readFormatted(
  cells: readonly Cell[],
  mostInvalid: number,
  decimal: DecimalMark,
  only?: string,
): NumberCandidate | undefined {
  const invalid: Cell[] = [];
  const [units, groups, positives, negatives] = Array.from({ length: 4 }, () => new Map<string, number>());
  const lengths = new Set<number>();
  const hasUnit = ({ prefix, suffix, unit }: Pieces): boolean =>
    only === undefined ? UNIT.test(unit) || (/^[-−+]?$/.test(prefix) && MEASURE.test(suffix)) : !unit || unit === only;
  let [decimals, inPairs] = [0, false];
  for (const cell of cells) {
    if (typeof cell === "number") continue;
    const pieces = splitNumber(cell);
    const digits = pieces && hasUnit(pieces) ? readDigits(pieces.body, decimal) : undefined;
    if (!pieces || !digits || !Number.isFinite(Number(digits.plain))) {
      if (invalid.push(cell) > mostInvalid) return undefined;
      continue;
    }
    if (pieces.unit) addCount(units, pieces.unit);
    if (digits.group) addCount(groups, digits.group);
    const affixes = `${pieces.prefix}0${pieces.suffix}`.replace("+", "");
    addCount(pieces.sign === "-" ? negatives : positives, affixes);
    lengths.add(digits.plain.length);
    decimals = Math.max(decimals, digits.decimals);
    inPairs ||= digits.inPairs;
  }
  const [unit = "", group] = [winner(units), winner(groups)];
  const fewest = (cells.length - invalid.length) * (UNIT.test(unit) ? SHARES.currency : SHARES.measure);
  if (unit && (units.get(unit) ?? 0) < fewest) return readFormatted(cells, mostInvalid, decimal, "");
  if (units.size > 1) return readFormatted(cells, mostInvalid, decimal, unit);
  const isCode = group && !unit && decimals === 0 && lengths.size === 1 && [...lengths][0] >= CODE_DIGITS;
  if (lengths.size === 0 || (isCode && group !== ",")) return undefined;

  for (const votes of [positives, negatives]) {
    for (const affixes of votes.keys()) if (!affixes.includes(unit)) votes.delete(affixes);
  }
  const positive = winner(positives) ?? winner(negatives)?.replace(/[-−()]/g, "") ?? "0";
  const negative = winner(negatives) ?? `-${positive}`;
  const fraction = decimals > 0 ? decimal + "0".repeat(Math.min(decimals, MOST_SHOWN_DECIMALS)) : "";
  const body = `${group ? `#${group}${inPairs ? `##${group}` : ""}##` : ""}0${fraction}`;
  const sections = negative === `-${positive}` ? [positive] : [positive, negative];
  const format = sections.map((affixes) => affixes.replace("0", body)).join(";");
  return format.length <= 200 && parseNotation(format) && !parseDatePattern(format)
    ? { format, decimal, invalid }
    : undefined;
}

/** Whether a cell is a valid number with either decimal mark, as `1.234` is. */
const fitsEitherMark = (cell: Cell): boolean =>
  typeof cell === "string" && /^[^\d.,]*[1-9]\d{0,2}(?:[.,]\d{3})?\D*$|^\D*\d+\D*$/.test(cell);

/**
 * The formats that fit the most of some distinct cells, with at most `mostInvalid` left over. There are two, with the
 * decimal point first, where `1.234` or `1,234` could be either a fraction or above a thousand.
 */
export function findNumberFormats(cells: readonly Cell[], mostInvalid: number): NumberCandidate[] {
  const plain = readPlain(cells, mostInvalid);
  const isAmbiguous = (): boolean => cells.some((cell) => String(cell).includes(".")) && cells.every(fitsEitherMark);
  if (plain?.invalid.length === 0 && !isAmbiguous()) return [plain];
  const [point] = bestFitting([plain, readFormatted(cells, mostInvalid, ".")]);
  const comma = readFormatted(cells, mostInvalid, ",");
  // Without a point or a comma between digits, the two formats are the same.
  const differs = !point || /#[.,]|0,0/.test(comma?.format ?? "");
  return bestFitting([point, differs ? comma : undefined]);
}
