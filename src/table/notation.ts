/** Number formats such as `#.##0,00 €`: separators, a unit and a way to show the sign. */
import type { Cell } from "./column.js";
import { parseNumber } from "./spelling.js";

export type DecimalMark = "." | ",";
type Affixes = readonly [prefix: string, suffix: string];

interface Notation {
  readonly decimal: DecimalMark;
  /** What separates thousands, or "". */
  readonly group: string;
  /** Whether digits above the thousands go in pairs, as in India. */
  readonly inPairs: boolean;
  readonly positive: Affixes;
  readonly negative: Affixes;
  /** The currency or percent sign, or "". */
  readonly unit: string;
}

const GROUP = "[.,'’ \u00a0\u2009\u202f]";
const SECTION = new RegExp(`^([^\\d#;]*)(?:#(${GROUP})(##\\2)?##)?0(?:([.,])[0#]+)?([^\\d#;]*)$`);

const unitOf = (affixes: string): string => affixes.replace(/[-−+()\s]/g, "");

/** Undefined unless the text is a notation. A second section, after `;`, shows a negative number. */
export function parseNotation(format: string): Notation | undefined {
  const sections = format.split(";").map((section) => SECTION.exec(section));
  const [first, second] = sections;
  if (!first || sections.length > 2 || second === null) return undefined;
  const [, prefix, group = "", pairs, decimal = group === "." ? "," : ".", suffix] = first;
  const negative: Affixes = second ? [second[1], second[5]] : [`-${prefix}`, suffix];
  const unit = unitOf(prefix + suffix);
  const isSigned = SIGNS.get(signOf(negative[0] + negative[1])) === "-" && signOf(prefix + suffix) === "";
  if (group === decimal || !isSigned || unitOf(negative.join("")) !== unit) return undefined;
  const positive: Affixes = [prefix, suffix];
  return { decimal: decimal as DecimalMark, group, inPairs: pairs !== undefined, positive, negative, unit };
}

const SIGNS = new Map(Object.entries({ "": "", "+": "+", "-": "-", "−": "-", "()": "-" }));
const signOf = (affixes: string): string => affixes.replace(/[^-−+()]/g, "");

/** A formatted number, split into its digits and the text around them. */
export interface Pieces {
  readonly prefix: string;
  readonly suffix: string;
  readonly unit: string;
  /** "", "+" or "-". */
  readonly sign: string;
  /** The digits, with their separators. */
  readonly body: string;
}

const LONGEST_NUMBER = 400;
const PIECES = new RegExp(`^(\\D*?)([.,]?\\d+(?:${GROUP}\\d+)*(?:[eE][+-]?\\d+)?)(\\D*)$`);

export function splitNumber(cell: Cell): Pieces | undefined {
  const match = typeof cell === "string" && cell.length <= LONGEST_NUMBER ? PIECES.exec(cell.trim()) : null;
  if (!match) return undefined;
  const [, prefix, body, suffix] = match;
  const affixes = prefix + suffix;
  // "3+" means three or more.
  if (suffix.includes("+")) return undefined;
  const sign = affixes && SIGNS.get(signOf(affixes));
  return sign === undefined ? undefined : { prefix, suffix, unit: affixes && unitOf(affixes), sign, body };
}

const bodyMatcher = (decimal: DecimalMark): RegExp =>
  new RegExp(
    `^(\\d*|[1-9]\\d{0,2}(?!\\${decimal})(${GROUP})(?:(?:\\d{3}\\2)*|(\\d\\d\\2)+)\\d{3})(?:\\${decimal}(\\d+))?([eE].*)?$`,
  );
const BODIES = { ".": bodyMatcher("."), ",": bodyMatcher(",") };

/** Undefined unless the separators are where a number with this decimal mark has them. */
export function readDigits(body: string, decimal: DecimalMark) {
  const match = BODIES[decimal].exec(body);
  if (!match) return undefined;
  const [, whole, group = "", pairs, fraction = "", exponent = ""] = match;
  // With a decimal point and no other separator.
  const plain = (group ? whole.replaceAll(group, "") : whole) + (fraction && `.${fraction}`) + exponent;
  return { plain, group, inPairs: pairs !== undefined, decimals: fraction.length };
}

/** A cell in plain notation, digit for digit. One that does not fit the notation is left as it is. */
export function stripNotation(cell: Cell, notation: Notation | undefined): Cell {
  const pieces = notation && splitNumber(cell);
  if (!pieces || (pieces.unit !== "" && pieces.unit !== notation.unit)) return cell;
  const digits = readDigits(pieces.body, notation.decimal);
  return digits ? pieces.sign + digits.plain : cell;
}

/** Writes a plain number in a notation: the inverse of `stripNotation`. */
export function applyNotation(cell: Cell, notation: Notation | undefined): Cell {
  if (!notation || typeof cell !== "string" || Number.isNaN(parseNumber(cell))) return cell;
  const [, sign, whole, rest] = /^([+-]?)(\d*)(.*)$/.exec(cell.trim()) as RegExpExecArray;
  const breaks = notation.inPairs ? /\B(?=(?:\d\d)*\d{3}$)/g : /\B(?=(?:\d{3})+$)/g;
  const body = whole.replace(breaks, notation.group) + rest.replace(".", notation.decimal);
  const [prefix, suffix] = sign === "-" ? notation.negative : notation.positive;
  return (sign === "+" ? sign : "") + prefix + body + suffix;
}
