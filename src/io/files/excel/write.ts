import { Zip, ZipDeflate } from "fflate";
import { clamp } from "../../../base/arrays.js";
import { counted, quote } from "../../../base/text.js";
import type { Column } from "../../../table/column.js";
import type { Kind } from "../../../table/origin.js";
import type { Table } from "../../../table/table.js";
import { cannotWrite } from "../../errors.js";
import { MOST_COLUMNS } from "../../limits.js";
import type { WriteContext, Writer } from "../format.js";
import { fitsDouble, type TypedValue, valueFormatters } from "../typed-value.js";
import { type CellFormat, columnLetters, escapeString, MOST_SHEET_ROWS, serialOf } from "./cells.js";
import { otherParts, SHEET_END, sheetPath, sheetStart } from "./parts.js";

const LONGEST_STRING = 32_767;
const MOST_BYTES = 2 ** 32 - 2 ** 20;
const CHARACTERS_PER_WRITE = 2 ** 18;
const GENERAL = 0;
/** Keeps a string from becoming a formula or a number when its cell is edited. */
const AS_TEXT = 49;
const DATE_FORMATS: Partial<Record<Kind, string>> = {
  date: "yyyy-mm-dd",
  time: "hh:mm:ss",
  timestamp: "yyyy-mm-dd hh:mm:ss",
};
const ERROR = /^#(?:N\/A|DIV\/0!|VALUE!|REF!|NAME\?|NUM!|NULL!)$/;

/** Wide enough for the name and the first cells: Excel shows a date that does not fit as `####`. */
function widthOf({ name, cells }: Column): number {
  return clamp(Math.max(name.length, ...cells.slice(0, 100).map((cell) => String(cell).length)) + 3, 12, 50);
}

/** What the sheets of a workbook share. */
interface Book extends WriteContext {
  readonly formats: CellFormat[];
  /** Writes the compressed bytes that are ready. */
  drain(): Promise<void>;
}

/** Uses inline strings, so that rows can be written as they come. No cell is ever a formula. */
class SheetWriter {
  #hasStarted = false;
  #xml = "";
  #line = 0;
  #bytes = 0;

  constructor(
    private readonly book: Book,
    private readonly part: ZipDeflate,
    /** By default, that of the sheet that its first batch came from. */
    public name: string | undefined,
  ) {}

  #refuse(excess: string): never {
    throw cannotWrite(this.book.description, `${excess}; write CSV or Parquet`);
  }

  #style(format: CellFormat): string {
    if (!this.book.formats.includes(format)) this.book.formats.push(format);
    return format === GENERAL ? "" : ` s="${this.book.formats.indexOf(format)}"`;
  }

  /** The XML of a cell that follows its `r` attribute. */
  #spell(value: TypedValue, { name, origin }: Column): string {
    const { kind, text } = value;
    if (kind === "boolean") return ` t="b"><v>${Number(text === "true")}</v></c>`;
    const own = origin?.kind === kind ? origin.numberFormat : undefined;
    if (kind === "number" && fitsDouble(text)) return `${this.#style(own ?? GENERAL)}><v>${text}</v></c>`;
    const usual = DATE_FORMATS[kind];
    const serial = usual && serialOf(value);
    if (typeof serial === "number") return `${this.#style(own ?? `${usual}`)}><v>${serial}</v></c>`;
    if (origin && origin.kind !== "text" && ERROR.test(text)) return ` t="e"><v>${text}</v></c>`;
    if (text.length > LONGEST_STRING) {
      this.#refuse(`a cell holds ${counted(LONGEST_STRING, "character")} at most, and column ${quote(name)} has more`);
    }
    const style = this.#style(/^\s*[=+\-@\d]/.test(text) ? AS_TEXT : GENERAL);
    return `${style} t="inlineStr"><is><t xml:space="preserve">${escapeString(text)}</t></is></c>`;
  }

  #addRow(letters: readonly string[], cellAt: (position: number) => string): void {
    const line = ++this.#line;
    if (line > MOST_SHEET_ROWS) this.#refuse(`a sheet holds ${counted(MOST_SHEET_ROWS, "row")} at most`);
    this.#xml += `<row r="${line}">`;
    for (let i = 0; i < letters.length; i++) {
      const cell = cellAt(i);
      if (cell !== "") this.#xml += `<c r="${letters[i]}${line}"${cell}`;
    }
    this.#xml += "</row>";
  }

  async #flush(isLast = false): Promise<void> {
    const bytes = Buffer.from(this.#xml);
    this.#xml = "";
    this.#bytes += bytes.length;
    if (this.#bytes > MOST_BYTES) this.#refuse("a sheet holds 4 GB at most");
    this.part.push(bytes, isLast);
    await this.book.drain();
    await this.book.run.pause();
  }

  async write(batch: Table): Promise<void> {
    const { columns, rowCount, dialect } = batch;
    if (columns.length > MOST_COLUMNS) this.#refuse(`a sheet holds ${counted(MOST_COLUMNS, "column")} at most`);
    const letters = columns.map((_, position) => columnLetters(position));
    if (!this.#hasStarted) {
      this.#hasStarted = true;
      this.name ??= dialect?.sheet ?? dialect?.table?.name;
      this.#xml = sheetStart(columns.map(widthOf));
      const heading = (i: number): string => {
        const { before = 0, after = 0 } = dialect?.fields?.[i]?.name ?? {};
        const text = " ".repeat(before) + columns[i].name + " ".repeat(after);
        return this.#spell({ kind: "text", text }, columns[i]);
      };
      if (!dialect?.headerless) this.#addRow(letters, heading);
    }
    const formatters = valueFormatters(batch, (value, i) => (value ? this.#spell(value, columns[i]) : ""));
    for (let row = 0; row < rowCount; row++) {
      this.#addRow(letters, (i) => formatters[i](row));
      if (this.#xml.length >= CHARACTERS_PER_WRITE) await this.#flush();
    }
  }

  async finish(): Promise<void> {
    this.#xml += SHEET_END;
    await this.#flush(true);
  }
}

interface WorkbookWriter extends Writer {
  write(batch: Table, sheet?: number): Promise<void>;
  finish(): Promise<void>;
}

/** A ZIP archive holds its parts in sequence, so all sheets but the first wait in memory, compressed. */
export function excelWriter(writing: WriteContext, names?: readonly string[]): WorkbookWriter {
  const packed: Uint8Array[] = [];
  const zip = new Zip((error, bytes) => {
    if (error) throw error;
    packed.push(bytes);
  });
  const addPart = (path: string): ZipDeflate => {
    const part = new ZipDeflate(path, { level: 4 });
    // A fixed time in the local zone, so that the same rows give the same bytes.
    part.mtime = new Date(2000, 0, 1);
    zip.add(part);
    return part;
  };
  const book = { ...writing, formats: [GENERAL], drain: () => writing.file.write(Buffer.concat(packed.splice(0))) };
  const sheets = (names ?? [undefined]).map((name, i) => new SheetWriter(book, addPart(sheetPath(i)), name));
  const finish = async (): Promise<void> => {
    for (const sheet of sheets) await sheet.finish();
    const titles = sheets.map(({ name }) => name ?? "");
    for (const [path, xml] of otherParts(titles, book.formats)) addPart(path).push(Buffer.from(xml), true);
    zip.end();
    await book.drain();
  };
  return { write: async (batch, sheet = 0) => sheets[sheet]?.write(batch), finish };
}
