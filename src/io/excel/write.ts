import { Zip, ZipDeflate } from "fflate";
import { clamp } from "../../base/arrays.js";
import { counted, quote } from "../../base/text.js";
import type { Column } from "../../table/column.js";
import type { Kind } from "../../table/origin.js";
import type { Table } from "../../table/table.js";
import { cannotWrite } from "../faults.js";
import type { Writer, Writing } from "../format.js";
import { MOST_COLUMNS } from "../limits.js";
import { fitsDouble, type TypedValue, valueSpellers } from "../typed-value.js";
import { columnLetters, escapeString, MOST_SHEET_ROWS, type NumberFormat, serialOf } from "./cells.js";
import { otherParts, SHEET_END, SHEET_PATH, sheetStart } from "./parts.js";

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

/** Strings stand in their cells, so rows are written as they come, and no cell is ever a formula. */
class ExcelWriter implements Writer {
  readonly #writing: Writing;
  readonly #packed: Uint8Array[] = [];
  readonly #zip = new Zip((error, bytes) => {
    if (error) throw error;
    this.#packed.push(bytes);
  });
  readonly #sheet = this.#addPart(SHEET_PATH);
  readonly #formats: NumberFormat[] = [GENERAL];
  #sheetName: string | undefined;
  #xml = "";
  #line = 0;
  #bytes = 0;

  constructor(writing: Writing) {
    this.#writing = writing;
  }

  #addPart(path: string): ZipDeflate {
    const part = new ZipDeflate(path, { level: 4 });
    // A fixed time in the local zone, so that the same rows give the same bytes.
    part.mtime = new Date(2000, 0, 1);
    this.#zip.add(part);
    return part;
  }

  #refuse(excess: string): never {
    throw cannotWrite(this.#writing.description, `${excess}; write CSV or Parquet`);
  }

  #style(format: NumberFormat): string {
    if (!this.#formats.includes(format)) this.#formats.push(format);
    return format === GENERAL ? "" : ` s="${this.#formats.indexOf(format)}"`;
  }

  /** A cell's XML from behind its reference. */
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
    this.#sheet.push(bytes, isLast);
    await this.#writing.file.write(Buffer.concat(this.#packed.splice(0)));
    await this.#writing.run.pause();
  }

  async write(batch: Table): Promise<void> {
    const { columns, rowCount, dialect } = batch;
    if (columns.length > MOST_COLUMNS) this.#refuse(`a sheet holds ${counted(MOST_COLUMNS, "column")} at most`);
    const letters = columns.map((_, position) => columnLetters(position));
    if (this.#sheetName === undefined) {
      this.#sheetName = dialect?.sheet ?? "";
      this.#xml = sheetStart(columns.map(widthOf));
      const heading = (i: number): string => {
        const { before = 0, after = 0 } = dialect?.fields?.[i]?.name ?? {};
        return this.#spell(
          { kind: "text", text: " ".repeat(before) + columns[i].name + " ".repeat(after) },
          columns[i],
        );
      };
      if (!dialect?.headerless) this.#addRow(letters, heading);
    }
    const spellers = valueSpellers(batch, (value, i) => (value ? this.#spell(value, columns[i]) : ""));
    for (let row = 0; row < rowCount; row++) {
      this.#addRow(letters, (i) => spellers[i](row));
      if (this.#xml.length >= CHARACTERS_PER_WRITE) await this.#flush();
    }
  }

  async finish(): Promise<void> {
    this.#xml += SHEET_END;
    await this.#flush(true);
    for (const [path, xml] of otherParts(this.#sheetName ?? "", this.#formats)) {
      this.#addPart(path).push(Buffer.from(xml), true);
    }
    this.#zip.end();
    await this.#writing.file.write(Buffer.concat(this.#packed.splice(0)));
  }
}

export function excelWriter(writing: Writing): Writer {
  return new ExcelWriter(writing);
}
