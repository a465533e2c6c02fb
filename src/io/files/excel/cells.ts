/** Parses and formats a workbook's strings, date serial numbers and cell references. */
import { NANOS_PER_DAY } from "../../../table/calendar.js";
import type { Origin } from "../../../table/origin.js";
import { momentValue, type TypedValue } from "../typed-value.js";

export const MOST_SHEET_ROWS = 1_048_576;

export type CellFormat = NonNullable<Origin["numberFormat"]>;
type TemporalKind = "date" | "datetime" | "time";

const MILLISECONDS_PER_DAY = 86_400_000;
/** The serial number of 1970-01-01. Excel counts a 29 February 1900, so it holds from March of that year. */
const EPOCH = 25_569;
const FIRST_SOUND_SERIAL = 61;
const LAST_SERIAL = 2_958_465;
const DAYS_1900_TO_1904 = 1462;

/** Whether a cell format shows a date, a time or both. Undefined for numbers and for durations such as `[h]:mm`. */
export function temporalKindOf(format: CellFormat | undefined): TemporalKind | undefined {
  if (typeof format !== "string") {
    const isWithin = (...ranges: number[][]): boolean =>
      ranges.some(([a, b]) => a <= Number(format) && Number(format) <= b);
    if (isWithin([14, 17], [27, 31], [36, 36], [50, 58])) return "date";
    if (isWithin([18, 21], [32, 35], [45, 45], [47, 47])) return "time";
    return format === 22 ? "datetime" : undefined;
  }
  if (/\[(?:h+|m+|s+)\]/i.test(format)) return undefined;
  const code = format.replace(/"[^"]*"|[\\_*].|\[[^\]]*\]|general/gi, "");
  const hasTime = /[hs]/i.test(code);
  if (/[dy]/i.test(code) || (!hasTime && /m/i.test(code))) return hasTime ? "datetime" : "date";
  return hasTime ? "time" : undefined;
}

/** The digits and punctuation of a format for codes, such as `00000` or `000-00-0000`. Undefined for any other. */
export function digitMaskOf(format: CellFormat | undefined): string | undefined {
  const mask = typeof format === "string" ? format.replace(/["\\]/g, "") : "";
  return /^0[0 -]*0$/.test(mask) ? mask : undefined;
}

/** A whole number as a mask shows it. With zeros alone it stays a number, which a workbook stores without them. */
export function fillDigitMask(mask: string, digits: string): TypedValue {
  const places = mask.replace(/\D/g, "").length;
  const padded = digits.padStart(places, "0");
  let next = padded.length - places;
  const text = padded.slice(0, next) + mask.replace(/0/g, () => padded[next++]);
  return { kind: places === mask.length ? "number" : "text", text };
}

/** Undefined for a serial number outside Excel's calendar. */
export function momentOfSerial(serial: number, temporal: TemporalKind, from1904: boolean): TypedValue | undefined {
  const milliseconds = Math.round(serial * MILLISECONDS_PER_DAY);
  const days = Math.floor(milliseconds / MILLISECONDS_PER_DAY);
  const time = (milliseconds % MILLISECONDS_PER_DAY) * (NANOS_PER_DAY / MILLISECONDS_PER_DAY);
  if (!(days >= 0 && days <= LAST_SERIAL - (from1904 ? DAYS_1900_TO_1904 : 0))) return undefined;
  if (temporal === "time" && days === 0) return momentValue({ day: 0, time, zone: "" }, temporal);
  const day = days - EPOCH + (from1904 ? DAYS_1900_TO_1904 : Number(days < FIRST_SOUND_SERIAL - 1));
  return momentValue({ day, time, zone: "" }, temporal === "date" ? temporal : "datetime");
}

/** Undefined for what Excel cannot hold: a zone, a day before March 1900, or a part of a millisecond. */
export function serialOf({ kind, text }: TypedValue): number | undefined {
  if (kind === "timestamptz" || /\.\d{4}/.test(text)) return undefined;
  if (kind === "time") return Date.parse(`1970-01-01T${text}Z`) / MILLISECONDS_PER_DAY;
  const serial = Date.parse(kind === "date" ? text : `${text.replace(" ", "T")}Z`) / MILLISECONDS_PER_DAY + EPOCH;
  return serial >= FIRST_SOUND_SERIAL ? serial : undefined;
}

/** 0 for `A1`, and 26 for `AA7`. */
export function columnOfReference(reference: string): number {
  let column = 0;
  for (let i = 0; i < 4 && reference.charCodeAt(i) >= 65; i++) column = 26 * column + (reference.charCodeAt(i) & 31);
  return column - 1;
}

export function columnLetters(position: number): string {
  const before = position >= 26 ? columnLetters(Math.floor(position / 26) - 1) : "";
  return before + String.fromCharCode(65 + (position % 26));
}

/** A workbook spells characters that XML lacks as in `_x000D_`. */
export function unescapeString(text: string): string {
  return text.replace(/_x([\da-f]{4})_/gi, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}

export function escapeString(text: string): string {
  return text
    .replace(/(?![\t\n])[\p{Cc}\p{Cs}\ufffe\uffff]|_(?=[xX][\da-fA-F]{4})/gu, (character) => {
      return `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`;
    })
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
