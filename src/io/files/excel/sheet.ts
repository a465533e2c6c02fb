/** Reads a sheet's non-empty cells. */
import { MOST_COLUMNS } from "../../limits.js";
import { asKind, type TypedValue } from "../typed-value.js";

import {
  type CellFormat,
  columnOfReference,
  digitMaskOf,
  fillDigitMask,
  MOST_SHEET_ROWS,
  momentOfSerial,
  temporalKindOf,
} from "./cells.js";
import { type SheetEntry, TextCollector, type Workbook } from "./workbook.js";

interface SheetCell extends TypedValue {
  readonly column: number;
  readonly format: CellFormat | undefined;
}

export interface SheetRow {
  readonly line: number;
  readonly cells: readonly SheetCell[];
}

/** A rectangle of merged cells, by the lines and columns of its edges. */
interface Merge {
  readonly top: number;
  readonly bottom: number;
  readonly left: number;
  readonly right: number;
}

export interface Sheet {
  readonly name: string;
  readonly rows: readonly SheetRow[];
  readonly merges: readonly Merge[];
  /** The reference of the first formula whose result was not saved. */
  readonly uncomputed: string | undefined;
}

/** It may stop once it has `enoughRows`. */
export async function readSheet(workbook: Workbook, entry: SheetEntry, enoughRows = Infinity): Promise<Sheet> {
  const { archive } = workbook;
  const temporals = workbook.formats.map(temporalKindOf);
  const masks = workbook.formats.map(digitMaskOf);
  const readValue = (text: string, type: string, style: number): TypedValue => {
    if (type === "b") return { kind: "boolean", text: String(text === "1" || text === "true") };
    if (type === "d") return asKind(text, /^\d\d:/.test(text) ? "time" : "date") ?? { kind: "text", text };
    if (type !== "n" && type !== "s") return { kind: "text", text };
    const value = Number(text);
    if (!Number.isFinite(value) || (type === "s" && workbook.strings[value] === undefined)) throw archive.damaged();
    if (type === "s") return { kind: "text", text: workbook.strings[value] };
    const moment = temporals[style] && momentOfSerial(value, temporals[style], workbook.from1904);
    const mask = masks[style];
    if (mask && /^\d{1,15}$/.test(text)) return fillDigitMask(mask, text);
    return moment ?? { kind: "number", text: /^-?[1-9]\d*$/.test(text) ? text : String(value) };
  };

  const rows: SheetRow[] = [];
  const merges: Merge[] = [];
  const collector = new TextCollector();
  let cells: SheetCell[] = [];
  let uncomputed: string | undefined;
  let [line, column, style, type, reference] = [0, -1, 0, "n", ""];
  let [isInCell, hasFormula] = [false, false];
  await archive.visit(entry.path, {
    open(name, attribute) {
      if (isInCell) {
        hasFormula ||= name === "f";
        collector.open(name);
      } else if (name === "row") {
        const next = Number(attribute("r") ?? line + 1);
        if (!Number.isInteger(next) || next <= line || next > MOST_SHEET_ROWS) throw archive.damaged();
        [line, column, cells] = [next, -1, []];
      } else if (name === "c") {
        reference = attribute("r") ?? "";
        const next = reference === "" ? column + 1 : columnOfReference(reference);
        if (next <= column || next >= MOST_COLUMNS) throw archive.damaged();
        column = next;
        style = Number(attribute("s") ?? 0);
        type = attribute("t") ?? "n";
        isInCell = true;
        hasFormula = false;
      } else if (name === "mergeCell") {
        const [match, left, top, right, bottom] = /^([A-Z]+)(\d+):([A-Z]+)(\d+)$/i.exec(attribute("ref") ?? "") ?? [];
        const edges = match && { left: columnOfReference(left), right: columnOfReference(right) };
        if (edges) merges.push({ ...edges, top: Number(top), bottom: Number(bottom) });
      }
    },
    isDone: () => rows.length >= enoughRows,
    text: (text) => collector.text(text),
    close(name) {
      collector.close(name);
      if (name === "row" && cells.length > 0) rows.push({ line, cells });
      if (name !== "c") return;
      isInCell = false;
      const written = collector.take();
      if (written === "" && hasFormula && type !== "str") uncomputed ??= reference || `row ${line}`;
      if (written === "") return;
      const { kind, text } = readValue(written, type, style);
      if (text !== "") cells.push({ kind, text, column, format: workbook.formats[style] });
    },
  });
  return { name: entry.name, rows, merges, uncomputed };
}
