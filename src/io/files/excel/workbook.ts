/** What the sheets of a workbook share: their names, the strings, and the formats of numbers. */
import { posix } from "node:path";
import type { ReadContext } from "../format.js";
import { Archive, type Visitor } from "./archive.js";
import { type CellFormat, unescapeString } from "./cells.js";

export interface SheetEntry {
  readonly name: string;
  readonly path: string;
  readonly hidden: boolean;
}

export interface Workbook {
  readonly archive: Archive;
  readonly sheets: readonly SheetEntry[];
  readonly strings: readonly string[];
  /** By the number of a cell's style. Undefined stands for "General". */
  readonly formats: readonly (CellFormat | undefined)[];
  readonly from1904: boolean;
}

/** The parts that a part refers to, by their ids. */
type Links = Map<string, { type: string; path: string }>;

const pathOf = (type: string, links: Links): string | undefined =>
  [...links.values()].find((link) => link.type === type)?.path;

async function readLinks(archive: Archive, part: string): Promise<Links> {
  const links: Links = new Map();
  const folder = posix.dirname(part);
  await archive.visit(posix.join(folder, "_rels", `${posix.basename(part)}.rels`), {
    open(name, attribute) {
      if (name !== "Relationship") return;
      const path = posix.resolve("/", folder, attribute("Target") ?? "").slice(1);
      links.set(attribute("Id") ?? "", { type: posix.basename(attribute("Type") ?? ""), path });
    },
  });
  return links;
}

/** Collects the text of a shared string or a cell: joins its rich-text runs, and drops phonetic hints. */
export class TextCollector implements Visitor {
  #text = "";
  #isInside = false;
  #isHint = false;

  open(name: string): void {
    if (name === "rPh") this.#isHint = true;
    this.#isInside = !this.#isHint && (name === "t" || name === "v");
  }

  text(text: string): void {
    if (this.#isInside) this.#text += text;
  }

  close(name: string): void {
    if (name === "rPh") this.#isHint = false;
    this.#isInside = false;
  }

  take(): string {
    const text = this.#text;
    this.#text = "";
    return text.includes("_") ? unescapeString(text) : text;
  }
}

async function readStrings(archive: Archive, path: string | undefined): Promise<string[]> {
  if (path === undefined) return [];
  const strings: string[] = [];
  const collector = new TextCollector();
  await archive.visit(path, {
    open: (name) => collector.open(name),
    text: (text) => collector.text(text),
    close: (name) => (name === "si" ? strings.push(collector.take()) : collector.close(name)),
  });
  return strings;
}

async function readFormats(archive: Archive, path: string | undefined): Promise<Workbook["formats"]> {
  if (path === undefined) return [];
  const codes = new Map<number, string>();
  const ids: number[] = [];
  let section = "";
  await archive.visit(path, {
    open(name, attribute) {
      if (["numFmts", "cellXfs", "cellStyleXfs", "dxfs"].includes(name)) section = name;
      if (name === "xf" && section === "cellXfs") ids.push(Number(attribute("numFmtId")));
      if (name !== "numFmt" || section !== "numFmts") return;
      codes.set(Number(attribute("numFmtId")), unescapeString(attribute("formatCode") ?? "").slice(0, 255));
    },
  });
  return ids.map((id) => codes.get(id) ?? (Number.isInteger(id) && id > 0 && id < 164 ? id : undefined));
}

export async function openWorkbook(reading: ReadContext): Promise<Workbook> {
  const archive = await Archive.open(reading);
  const main = pathOf("officeDocument", await readLinks(archive, ""));
  if (main === undefined) throw archive.damaged();
  const links = await readLinks(archive, main);
  const sheets: SheetEntry[] = [];
  let from1904 = false;
  await archive.visit(main, {
    open(name, attribute) {
      if (name === "workbookPr") from1904 ||= /^(?:1|true)$/.test(attribute("date1904") ?? "");
      const link = name === "sheet" ? links.get(attribute("id") ?? "") : undefined;
      if (link?.type !== "worksheet") return;
      const hidden = /hidden/i.test(attribute("state") ?? "");
      sheets.push({ name: unescapeString(attribute("name") ?? ""), path: link.path, hidden });
    },
  });
  if (sheets.length === 0) throw archive.damaged();
  const strings = await readStrings(archive, pathOf("sharedStrings", links));
  return { archive, sheets, strings, formats: await readFormats(archive, pathOf("styles", links)), from1904 };
}
