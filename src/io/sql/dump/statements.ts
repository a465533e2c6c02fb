/** Splits a script for psql into statements, meta-commands and the rows of its COPY statements. */

export interface DumpPiece {
  /** A `comment` is a line of its own. `rows` are whole lines of the last COPY, which has one or more such pieces. */
  readonly kind: "statement" | "command" | "comment" | "rows" | "unfinished";
  /** A statement comes without the comments before it and its semicolon. */
  readonly text: string;
  /** Where it starts, counted from 1. */
  readonly line: number;
}

export const COPY_FROM_SCRIPT = /^COPY\s[\s\S]*\sFROM\s+STDIN\b/i;

const ROWS_CHARACTERS = 2 ** 22;
const WORD = String.raw`[A-Za-z_\u0080-\uffff][\w\u0080-\uffff]*`;
const TOKEN = new RegExp(String.raw`[eE]?'|"|--|/\*|\$(?:${WORD})?\$|[;()\\]|${WORD}[\w$]*|\S`, "g");
const ROUTINE = /^CREATE\s+(?:OR\s+REPLACE\s+)?(?:FUNCTION|PROCEDURE)\b/i;

/** Follows quotes, comments and brackets from line to line. */
class Splitter {
  #text = "";
  #start = 0;
  /** What opened the string, name or comment that is not closed yet. Comments nest. */
  readonly #open: string[] = [];
  /** Brackets, and in a routine the blocks from BEGIN or CASE to END. */
  #depth = 0;

  get unfinished(): DumpPiece | undefined {
    return this.#start > 0 || this.#open.length > 0 ? { kind: "unfinished", text: "", line: this.#start } : undefined;
  }

  /** The position after the next mark within a string, name or comment, or −1 if the line has none. */
  #skip(text: string, from: number): number {
    const open = this.#open[this.#open.length - 1];
    if (open !== "/*" && open !== "E'") {
      const end = text.indexOf(open, from);
      if (end >= 0) this.#open.pop();
      return end < 0 ? -1 : end + open.length;
    }
    const marks = open === "/*" ? /\/\*|\*\//g : /\\.|''|'/gs;
    marks.lastIndex = from;
    const [mark] = marks.exec(text) ?? [];
    if (mark === "/*") this.#open.push(mark);
    else if (mark === "*/" || mark === "'") this.#open.pop();
    return mark === undefined ? -1 : marks.lastIndex;
  }

  *add(text: string, line: number): Generator<DumpPiece> {
    let [from, at] = [0, 0];
    let end = text.length;
    while (at >= 0) {
      if (this.#open.length > 0) {
        at = this.#skip(text, at);
        continue;
      }
      TOKEN.lastIndex = at;
      const match = TOKEN.exec(text);
      if (!match) break;
      const [token] = match;
      at = TOKEN.lastIndex;
      if (token === "--" || token === "\\") {
        end = match.index;
        if (token === "\\" || end === 0)
          yield { kind: token === "\\" ? "command" : "comment", text: text.slice(end), line };
        break;
      }
      if (token === ";" && this.#depth <= 0) {
        if (this.#start > 0)
          yield { kind: "statement", text: this.#text + text.slice(from, at - 1), line: this.#start };
        [this.#text, this.#start, this.#depth] = ["", 0, 0];
        continue;
      }
      if (this.#start === 0 && token !== "/*") [this.#start, from] = [line, match.index];
      if (/^(?:e?'|"|\/\*|\$.*\$)$/i.test(token)) this.#open.push(token === "e'" ? "E'" : token);
      else if (token === "(" || token === ")") this.#depth += token === "(" ? 1 : -1;
      else if (
        /^(?:begin|case|end)$/i.test(token) &&
        ROUTINE.test(this.#text.slice(0, 80) + text.slice(from, from + 80))
      )
        this.#depth += token.length === 3 ? -1 : 1;
    }
    if (this.#start > 0) this.#text += `${text.slice(from, end)}\n`;
  }
}

/** Takes lines in batches, and gives the pieces that each batch completes. */
export async function* piecesOf(batches: AsyncIterable<readonly string[]>): AsyncGenerator<DumpPiece[]> {
  const splitter = new Splitter();
  let rows: { kind: "rows"; text: string; line: number } | undefined;
  let line = 0;
  for await (const lines of batches) {
    const pieces: DumpPiece[] = [];
    for (const text of lines) {
      line++;
      if (!rows) {
        for (const piece of splitter.add(text, line)) {
          pieces.push(piece);
          if (piece.kind === "statement" && COPY_FROM_SCRIPT.test(piece.text))
            rows = { kind: "rows", text: "", line: line + 1 };
        }
        continue;
      }
      const isEnd = text === "\\." || text === "\\.\r";
      if (!isEnd) rows.text += `${text}\n`;
      if (!isEnd && rows.text.length < ROWS_CHARACTERS) continue;
      pieces.push(rows);
      rows = isEnd ? undefined : { kind: "rows", text: "", line: line + 1 };
    }
    yield pieces;
  }
  const last: DumpPiece | undefined = rows ? { kind: "unfinished", text: "", line } : splitter.unfinished;
  if (last) yield [last];
}
