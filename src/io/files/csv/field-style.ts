/** Detects, removes and restores the quotes and padding around a column's cells. */
import { type FieldStyle, WIDEST_PADDING } from "../../../table/dialect.js";
import type { GridRow, TableStart } from "../layout.js";
import { isEscapedFormula } from "./formula.js";

/** The spellings of null that programs leave bare in a column that they quote. */
const BARE_NULL = /^(?:|NA|NULL|null|NaN|\\N)$/;
const MAY_NEED_QUOTES = /^$|^ | $|["\r\n,;\t|]/;

function leadingSpaces(text: string): number {
  let count = 0;
  while (count < text.length && text.charCodeAt(count) === 0x20) count++;
  return count;
}

function trailingSpaces(text: string): number {
  let count = 0;
  while (count < text.length && text.charCodeAt(text.length - 1 - count) === 0x20) count++;
  return count;
}

/** Detects a column's quoting and padding from its fields. */
export class StyleDetector {
  #quoted = 0;
  #needlessQuotes = false;
  #spacesBeforeQuote = Infinity;
  /** The null markers seen without quotes. Undefined once an unquoted field has held anything else. */
  #bare: Set<string> | undefined = new Set();
  #plain = 0;
  #indented = 0;
  #escapesFormulas = false;
  readonly #least = { before: Infinity, after: Infinity, length: Infinity };
  readonly #most = { before: 0, after: 0, length: 0 };

  /** Whether no field has held anything. */
  isEmpty = true;

  add(text: string, spacesBeforeQuote: number | undefined): void {
    if (spacesBeforeQuote !== undefined) {
      this.#quoted++;
      this.#needlessQuotes ||= !MAY_NEED_QUOTES.test(text);
      this.#spacesBeforeQuote = Math.min(this.#spacesBeforeQuote, spacesBeforeQuote);
      this.isEmpty &&= text === "";
      this.#escapesFormulas ||= isEscapedFormula(text);
      return;
    }
    if (this.#bare && BARE_NULL.test(text.trim())) this.#bare.add(text.trim());
    else this.#bare = undefined;
    const before = leadingSpaces(text);
    if (before === text.length) return;
    const after = trailingSpaces(text);
    const least = this.#least;
    const most = this.#most;
    this.isEmpty = false;
    this.#plain++;
    this.#escapesFormulas ||= isEscapedFormula(before > 0 ? text.slice(before) : text);
    if (before > 0) this.#indented++;
    if (before < least.before) least.before = before;
    if (after < least.after) least.after = after;
    if (text.length < least.length) least.length = text.length;
    if (before > most.before) most.before = before;
    if (after > most.after) most.after = after;
    if (text.length > most.length) most.length = text.length;
  }

  /** If every cell needs quotes anyway, `nameIsQuoted` decides whether the column counts as always quoted. */
  style(nameIsQuoted = false): FieldStyle {
    const [least, most] = [this.#least, this.#most];
    const style: FieldStyle = this.#escapesFormulas ? { escapesFormulas: true } : {};
    if (this.#bare && (this.#needlessQuotes || (nameIsQuoted && this.#quoted > 0))) style.quotedBut = [...this.#bare];
    const before = this.#plain > 0 ? least.before : this.#spacesBeforeQuote;
    if (before > 0 && before <= WIDEST_PADDING) style.before = before;
    // A few rows that were typed in by hand may lack the space that all others have.
    else if (this.#indented > 0.9 * this.#plain) style.before = 1;
    if (least.after > 0 && least.after <= WIDEST_PADDING) style.after = least.after;
    const [raggedLeft, raggedRight] = [most.before > least.before, most.after > least.after];
    if (least.length === most.length && most.length <= WIDEST_PADDING && raggedLeft !== raggedRight) {
      style.width = Math.max(0, most.length - (style.before ?? 0) - (style.after ?? 0));
      style.flushRight = raggedLeft;
    }
    return style;
  }
}

/** A field without its padding. An empty field is null, and so is `""` in a column that quotes every field. */
export function cellOfField(text: string, isQuoted: boolean, style: FieldStyle): string | null {
  if (isQuoted) return text === "" && style.quotedBut?.includes("") === false ? null : text;
  const { before = 0, after = 0, width } = style;
  if (before === 0 && after === 0 && width === undefined) return text === "" ? null : text;
  const most = width === undefined ? 0 : Infinity;
  const start = Math.min(leadingSpaces(text), before + most);
  return text.slice(start, text.length - Math.min(trailingSpaces(text), after + most)) || null;
}

/** `special` matches text that needs quotes. */
export function fieldOfCell(text: string | null, style: FieldStyle, special: RegExp): string {
  const { quotedBut, before = 0, after = 0, width = 0, flushRight } = style;
  const isQuoted = (text !== null && (text === "" || special.test(text))) || quotedBut?.includes(text ?? "") === false;
  const field = isQuoted ? `"${(text ?? "").replaceAll('"', '""')}"` : (text ?? "");
  return " ".repeat(before) + (flushRight ? field.padStart(width) : field.padEnd(width)) + " ".repeat(after);
}

/** The name, without its padding, of the column at a position of a table's first row. */
export function readName(
  { first, hasHeader }: TableStart<GridRow>,
  position: number,
): { name: string; style: FieldStyle } {
  if (!hasHeader) return { name: `column${position + 1}`, style: {} };
  const text = first.texts[position];
  const isQuoted = first.quoted?.[position] !== undefined;
  const detector = new StyleDetector();
  detector.add(text, first.quoted?.[position]);
  const style = detector.style(isQuoted && text === "");
  return { name: cellOfField(text, isQuoted, style) ?? "", style };
}
