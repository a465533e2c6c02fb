/** The parts of a workbook, other than the rows of its sheets. */
import { type CellFormat, escapeString } from "./cells.js";

const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const LINKS = `${SCHEMAS}/officeDocument/2006/relationships`;
const FIRST_OWN_FORMAT = 164;

export const sheetPath = (index: number): string => `xl/worksheets/sheet${index + 1}.xml`;
export const SHEET_END = "</sheetData></worksheet>";

/** `widths` are in characters. */
export function sheetStart(widths: readonly number[]): string {
  const columns = widths.map((width, i) => `<col min="${i + 1}" max="${i + 1}" width="${width}" customWidth="1"/>`);
  return `${DECLARATION}<worksheet ${MAIN}>${widths.length > 0 ? `<cols>${columns.join("")}</cols>` : ""}<sheetData>`;
}

function links(...targets: (readonly [type: string, target: string])[]): string {
  const all = targets.map(([type, to], i) => `<Relationship Id="rId${i + 1}" Type="${LINKS}/${type}" Target="${to}"/>`);
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${all.join("")}</Relationships>`;
}

function contentTypes(sheets: readonly string[]): string {
  const parts = {
    "xl/workbook.xml": "sheet.main",
    ...Object.fromEntries(sheets.map((path) => [path, "worksheet"])),
    "xl/styles.xml": "styles",
  };
  const overrides = Object.entries(parts).map(
    ([path, type]) =>
      `<Override PartName="/${path}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`,
  );
  return (
    `<Types xmlns="${SCHEMAS}/package/2006/content-types">` +
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>' +
    `<Default Extension="xml" ContentType="application/xml"/>${overrides.join("")}</Types>`
  );
}

function styles(formats: readonly CellFormat[]): string {
  const idOf = (format: CellFormat, i: number): number => (typeof format === "number" ? format : FIRST_OWN_FORMAT + i);
  const codes = formats.flatMap((format, i) =>
    typeof format === "string" ? [`<numFmt numFmtId="${idOf(format, i)}" formatCode="${escapeString(format)}"/>`] : [],
  );
  const style = (id: number): string => `numFmtId="${id}" fontId="0" fillId="0" borderId="0"`;
  const cells = formats.map((format, i) => `<xf ${style(idOf(format, i))} xfId="0" applyNumberFormat="1"/>`);
  return (
    `<styleSheet ${MAIN}>${codes.length > 0 ? `<numFmts count="${codes.length}">${codes.join("")}</numFmts>` : ""}` +
    '<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts><fills count="2">' +
    '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>' +
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>' +
    `<cellStyleXfs count="1"><xf ${style(0)}/></cellStyleXfs><cellXfs count="${cells.length}">${cells.join("")}</cellXfs>` +
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
  );
}

/** The nearest name that Excel allows. */
export function sheetNameOf(name: string): string {
  return name.slice(0, 31).replace(/[\p{Cc}\\/?*:[\]]|^'|'$/gu, "_") || "Sheet1";
}

/** Each part's path and XML. A cell's style is the position of its format. */
export function otherParts(names: readonly string[], formats: readonly CellFormat[]): [string, string][] {
  const paths = names.map((_, i) => sheetPath(i));
  const sheets = names.map(
    (name, i) => `<sheet name="${escapeString(sheetNameOf(name))}" sheetId="${i + 1}" r:id="rId${i + 1}"/>`,
  );
  const sheetLinks = paths.map((path) => ["worksheet", path.slice("xl/".length)] as const);
  return Object.entries({
    "[Content_Types].xml": contentTypes(paths),
    "_rels/.rels": links(["officeDocument", "xl/workbook.xml"]),
    "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${LINKS}"><sheets>${sheets.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": links(...sheetLinks, ["styles", "styles.xml"]),
    "xl/styles.xml": styles(formats),
  }).map(([path, xml]) => [path, DECLARATION + xml]);
}
