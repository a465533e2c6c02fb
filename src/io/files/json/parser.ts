/** A streaming JSON parser. lossless-json is not used: it cannot stream, refuses NaN, and reorders keys like "2020". */
import { invalidData, type RelddpmError } from "../../../base/error.js";
import { counted, quote } from "../../../base/text.js";
import { cellTooLong, DEEPEST_NESTING, LONGEST_CELL, LONGEST_ROW } from "../../limits.js";
import { countLines } from "../text.js";
import type { TypedValue } from "../typed-value.js";

/** Python writes NaN and Infinity, though JSON has neither. */
const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?|NaN|-?Infinity/y;
const NEEDS_PARSING = /[\\\p{Cc}]/u;
const WORDS: readonly (readonly [string, TypedValue | null])[] = [
  ["null", null],
  ["true", { kind: "boolean", text: "true" }],
  ["false", { kind: "boolean", text: "false" }],
];

/** Reads JSON through a window that holds at least the longest row. Unlike `JSON.parse`, it keeps every digit. */
export class Parser {
  #text = "";
  #offset = 0;
  #linesBefore = 0;
  #hasAll = false;

  constructor(
    private readonly description: string,
    private readonly chunks: AsyncIterator<string>,
  ) {}

  /** Whether `refill` must be awaited before another row is read. */
  get isLow(): boolean {
    return !this.#hasAll && this.#text.length - this.#offset < LONGEST_ROW;
  }

  async refill(): Promise<void> {
    this.#linesBefore += countLines(this.#text.slice(0, this.#offset));
    this.#text = this.#text.slice(this.#offset);
    this.#offset = 0;
    while (!this.#hasAll && this.#text.length < 1.5 * LONGEST_ROW) {
      const { done = false, value = "" } = await this.chunks.next();
      this.#text += value;
      this.#hasAll = done;
    }
  }

  /** The next character that is not white space, or "" at the end. */
  peek(): string {
    const text = this.#text;
    let at = this.#offset;
    for (let code = text.charCodeAt(at); code === 32 || code === 10 || code === 13 || code === 9; ) {
      code = text.charCodeAt(++at);
    }
    this.#offset = at;
    if (at >= text.length && !this.#hasAll) throw this.unexpected("a value");
    return text.charAt(at);
  }

  /** Whether a sticky pattern matches what comes next. */
  sees(pattern: RegExp): boolean {
    this.peek();
    pattern.lastIndex = this.#offset;
    return pattern.test(this.#text);
  }

  take(character: string): boolean {
    const found = this.peek() === character;
    if (found) this.#offset++;
    return found;
  }

  /** Steps into a list or object, and returns whether it has an item. */
  open(opener: string, closer: string): boolean {
    if (!this.take(opener)) throw this.unexpected(opener === "{" ? 'a row such as {"age": 30}' : opener);
    return !this.take(closer);
  }

  /** Steps past an item, and returns whether another follows. */
  next(closer: string): boolean {
    if (this.take(",")) return true;
    if (this.take(closer)) return false;
    throw this.unexpected(`a comma or ${closer}`);
  }

  key(): string {
    if (this.peek() !== '"') throw this.unexpected("a key in double quotes");
    const key = this.#string();
    if (!this.take(":")) throw this.unexpected("a colon");
    return key;
  }

  value(depth = 1): TypedValue | null {
    const first = this.peek();
    if (first === '"') return { kind: "text", text: this.#string() };
    if (first === "{" || first === "[") return { kind: "json", text: this.#nested(first, depth) };
    const start = this.#offset;
    NUMBER.lastIndex = start;
    if (NUMBER.test(this.#text)) {
      this.#offset = NUMBER.lastIndex;
      this.#checkLength(this.#offset - start);
      return { kind: "number", text: this.#text.slice(start, this.#offset) };
    }
    const word = WORDS.find(([spelling]) => this.#text.startsWith(spelling, start));
    if (word === undefined) throw this.unexpected("a value");
    this.#offset += word[0].length;
    return word[1];
  }

  fault(text: string): RelddpmError {
    return invalidData(`${this.#place()} ${text}`);
  }

  unexpected(wanted: string): RelddpmError {
    const found = /^[^\r\n]*/.exec(this.#text.slice(this.#offset, this.#offset + 20))?.[0];
    if (found) {
      const hint = found.startsWith("```") ? "the Markdown code fence" : "any comment, or comma after a last item";
      return this.fault(`has ${quote(found)} where JSON needs ${wanted}; correct it, and remove ${hint}`);
    }
    if (this.#hasAll) return this.fault("ends in the middle of the JSON, so the file is cut short; export it again");
    return this.#rowTooLong();
  }

  /** Calls `read`, which takes one row. */
  row(read: () => void): void {
    this.peek();
    const start = this.#offset;
    read();
    if (this.#offset - start > LONGEST_ROW) throw this.#rowTooLong();
  }

  #rowTooLong(): RelddpmError {
    return this.fault(`is in a row of more than ${counted(LONGEST_ROW, "character")}, which is the limit; shorten it`);
  }

  #place(): string {
    return `in ${this.description}, line ${1 + this.#linesBefore + countLines(this.#text.slice(0, this.#offset))}`;
  }

  #checkLength(length: number): void {
    if (length > LONGEST_CELL) throw cellTooLong(this.#place());
  }

  #string(): string {
    const text = this.#text;
    const start = this.#offset;
    let end = start + 1;
    for (let code = text.charCodeAt(end); end < text.length && code !== 0x22; code = text.charCodeAt(end)) {
      end += code === 0x5c ? 2 : 1;
    }
    this.#checkLength(end - start - 1);
    this.#offset = Math.min(end + 1, text.length);
    if (end >= text.length) throw this.unexpected("a quote");
    const inner = text.slice(start + 1, end);
    try {
      return NEEDS_PARSING.test(inner) ? JSON.parse(`"${inner}"`) : inner;
    } catch {
      this.#offset = start;
      throw this.fault("has a string with a line break or a backslash that JSON does not allow; escape it");
    }
  }

  /** A list or object, on one line. */
  #nested(opener: string, depth: number): string {
    if (depth > DEEPEST_NESTING) {
      throw this.fault(`nests more than ${DEEPEST_NESTING} lists or objects, which is the limit; flatten the rows`);
    }
    const closer = opener === "[" ? "]" : "}";
    const start = this.#offset;
    const items: string[] = [];
    for (let more = this.open(opener, closer); more; more = this.next(closer)) {
      const key = opener === "{" ? `${JSON.stringify(this.key())}:` : "";
      const value = this.value(depth + 1);
      items.push(key + (value?.kind === "text" ? JSON.stringify(value.text) : (value?.text ?? "null")));
      this.#checkLength(this.#offset - start);
    }
    return opener + items.join(",") + closer;
  }
}
