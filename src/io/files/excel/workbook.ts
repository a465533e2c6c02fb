/** What the sheets of a workbook share: their names, the strings, and the formats of numbers. */
import { posix } from "node:path";
import type { Archive, Visitor } from "./archive.js";
import { type CellFormat, unescapeString } from "./cells.js";

interface SheetEntry {
  readonly name: string;
  readonly path: string;
  readonly hidden: boolean;
}

export interface Workbook {
  readonly sheets: readonly SheetEntry[];
  readonly strings: readonly string[];
  /** By the number of a cell's style. Undefined stands for "General". */
  readonly formats: readonly (CellFormat | undefined)[];
  readonly from1904: boolean;
}

/** The parts that a part refers to, by their ids. */
async function readLinks(archive: Archive, part: string): Promise<Map<string, { type: string; path: string }>> {
  const links = new Map<string, { type: string; path: string }>();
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

async function readStrings(archive: Archive, path: string): Promise<string[]> {
  const strings: string[] = [];
  const collector = new TextCollector();
  await archive.visit(path, {
    open: (name) => collector.open(name),
    text: (text) => collector.text(text),
    close: (name) => (name === "si" ? strings.push(collector.take()) : collector.close(name)),
  });
  return strings;
}

async function readFormats(archive: Archive, path: string): Promise<(CellFormat | undefined)[]> {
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

export async function readWorkbook(archive: Archive): Promise<Workbook> {
  const main = [...(await readLinks(archive, "")).values()].find(({ type }) => type === "officeDocument");
  if (main === undefined) throw archive.damaged();
  const links = await readLinks(archive, main.path);
  const sheets: SheetEntry[] = [];
  let from1904 = false;
  await archive.visit(main.path, {
    open(name, attribute) {
      if (name === "workbookPr") from1904 ||= /^(?:1|true)$/.test(attribute("date1904") ?? "");
      const link = name === "sheet" ? links.get(attribute("id") ?? "") : undefined;
      if (link?.type !== "worksheet") return;
      const hidden = /hidden/i.test(attribute("state") ?? "");
      sheets.push({ name: unescapeString(attribute("name") ?? ""), path: link.path, hidden });
    },
  });
  if (sheets.length === 0) throw archive.damaged();
  const [strings, styles] = ["sharedStrings", "styles"].map((wanted) =>
    [...links.values()].find(({ type }) => type === wanted),
  );
  return {
    sheets,
    strings: strings ? await readStrings(archive, strings.path) : [],
    formats: styles ? await readFormats(archive, styles.path) : [],
    from1904,
  };
}
