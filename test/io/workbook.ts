import { strToU8, zipSync } from "fflate";

const LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

/** The styles of `workbook`, by what they show. */
export const STYLE = { date: 1, stamp: 2, time: 3, money: 4, zip: 5, masked: 6 };

/** A string is a shared string, unless it starts with a space: then it is the rest of a cell's XML. */
export type SheetRows = readonly (readonly (string | number | null)[])[];

/** A workbook laid out as Excel does it, which is not how relddpm writes one. */
export function workbook(
  sheets: Record<string, SheetRows>,
  properties = "",
  level: 0 | 6 = 6,
  merged: readonly string[] = [],
): Uint8Array {
  const strings: string[] = [];
  const cell = (value: string | number): string => {
    if (typeof value === "number") return `><v>${value}</v>`;
    return value.startsWith(" ") ? value : ` t="s"><v>${strings.push(value) - 1}</v>`;
  };
  const sheet = (rows: SheetRows): string => {
    const lines = rows.map((row, i) => {
      const cells = row.map((value, j) =>
        value === null ? "" : `<c r="${String.fromCharCode(65 + j)}${i + 1}"${cell(value)}</c>`,
      );
      return `<row r="${i + 1}">${cells.join("")}</row>`;
    });
    const merges = merged.map((range) => `<mergeCell ref="${range}"/>`).join("");
    return `<worksheet><sheetData>${lines.join("")}</sheetData><mergeCells>${merges}</mergeCells></worksheet>`;
  };
  const link = (id: string, type: string, target: string): string =>
    `<Relationship Id="${id}" Type="${LINKS}/${type}" Target="${target}"/>`;
  const names = Object.keys(sheets);
  const parts = {
    ...Object.fromEntries(names.map((name, i) => [`xl/s${i}.xml`, sheet(sheets[name])])),
    "_rels/.rels": `<Relationships>${link("w", "officeDocument", "xl/workbook.xml")}</Relationships>`,
    "xl/workbook.xml": `<workbook><workbookPr ${properties}/><sheets>${names
      .map((name, i) => `<sheet name="${name}" sheetId="${i + 1}" r:id="s${i}"/>`)
      .join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships>${[
      ...names.map((_, i) => link(`s${i}`, "worksheet", `/xl/s${i}.xml`)),
      link("t", "sharedStrings", "strings.xml"),
      link("y", "styles", "styles.xml"),
    ].join("")}</Relationships>`,
    "xl/strings.xml": `<sst>${strings.map((text) => `<si><r><t>${text}</t></r><rPh><t>hint</t></rPh></si>`).join("")}</sst>`,
    "xl/styles.xml":
      '<styleSheet><numFmts><numFmt numFmtId="170" formatCode="0.00 &quot;dollars&quot;"/>' +
      '<numFmt numFmtId="171" formatCode="00000"/><numFmt numFmtId="172" formatCode="000\\-00"/></numFmts><cellXfs>' +
      `${[0, 14, 22, 21, 170, 171, 172].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs></styleSheet>`,
  };
  const files = Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)]));
  return zipSync(files, { level, mtime: new Date(2020, 0, 1) });
}
