/** A database as a workbook with a sheet per table. */
import { Run } from "../../../base/run.js";
import { quote, quoteAll } from "../../../base/text.js";
import type { Table } from "../../../table/table.js";
import { describeOutput } from "../../destination.js";
import { cannotWrite } from "../../errors.js";
import { openPendingFile } from "../../files.js";
import { openInput } from "../../input.js";
import { chooseTables, type Store, type StoreOptions } from "../../store.js";
import type { ReadContext } from "../format.js";
import { HEAD_ROWS } from "../layout.js";
import { WORKBOOK } from "../signature.js";
import { Archive } from "./archive.js";
import { sheetNameOf } from "./parts.js";
import { holdsTable, tableOf } from "./read.js";
import { readSheet, type Sheet } from "./sheet.js";
import { openWorkbook, type Workbook } from "./workbook.js";
import { excelWriter } from "./write.js";

type StoreContext = ReadContext & { readonly options: StoreOptions };

/** The workbook lists only the sheets that are asked for or, by default, visible. */
async function open(location: string, options: StoreOptions, run: Run): Promise<[Workbook, StoreContext]> {
  const { description, locate } = await openInput(location, WORKBOOK);
  const reading = { path: await locate(run), description, extension: ".xlsx", gzipped: false, options, run };
  const workbook = await openWorkbook(reading);
  const sheets = workbook.sheets.filter(({ hidden }) => !hidden || options.table !== undefined);
  const known = sheets.map(({ name }) => name);
  const chosen = chooseTables(known, options, description);
  return [{ ...workbook, sheets: sheets.filter(({ name }) => chosen.includes(name)) }, reading];
}

/** In a workbook of several tables, a header alone or one column of keys also counts as a table. */
function isSmallTable({ rows }: Sheet): boolean {
  if (rows.length < 2) return rows[0]?.cells.length > 1;
  return rows.every(({ cells }) => cells.length === 1 && !/\s/.test(cells[0].text));
}

/** Undefined for notes and diagrams. */
async function tableIfAny(sheet: Sheet, reading: StoreContext): Promise<Table | undefined> {
  const own = {
    ...reading,
    table: sheet.name,
    description: `the sheet ${quote(sheet.name)} of ${reading.description}`,
  };
  if (reading.options.table !== undefined) return tableOf(sheet, own);
  if (!holdsTable(sheet) && !isSmallTable(sheet)) return undefined;
  const head = await tableOf({ ...sheet, rows: sheet.rows.slice(0, HEAD_ROWS) }, { ...own, run: new Run() });
  const unnamed = head.columnNames.filter((column) => column === "").length;
  return unnamed > 1 && unnamed >= head.columns.length / 2 ? undefined : tableOf(sheet, own);
}

export const WORKBOOKS: Store = {
  async soleTable(location, options, run) {
    if (options.sheet !== undefined) return options.sheet;
    const [workbook, reading] = await open(location, options, run);
    const { sheets } = workbook;
    const tables: string[] = [];
    for (const entry of sheets.length > 1 ? sheets : []) {
      const head = await readSheet({ ...workbook, archive: await Archive.open(reading) }, entry, 4 * HEAD_ROWS);
      const counts = options.table !== undefined || (holdsTable(head) && (await tableIfAny(head, reading)));
      if (counts && tables.push(entry.name) > 1) return undefined;
    }
    return tables[0] ?? sheets[0].name;
  },

  async read(location, options, run) {
    const [workbook, reading] = await open(location, options, run);
    const tables = new Map<string, Table>();
    const skipped: string[] = [];
    for (const entry of workbook.sheets) {
      const sheet = await readSheet(workbook, entry);
      const table = await tableIfAny(sheet, reading);
      if (table) tables.set(sheet.name, table);
      else if (sheet.rows.length > 0) skipped.push(sheet.name);
    }
    if (skipped.length > 0) {
      run.warn({
        code: "tables_skipped",
        message: `in ${reading.description}, not read as tables: ${quoteAll(skipped)}; --table names the sheets to read`,
      });
    }
    chooseTables([...tables.keys()], {}, reading.description);
    return { tables, definition: {}, inputs: [location] };
  },

  async openSink(location, { names, inputs }, run) {
    const description = describeOutput(location);
    const taken = new Set<string>();
    for (const name of names) {
      const sheet = sheetNameOf(name);
      if (taken.size === taken.add(sheet.toLowerCase()).size) {
        const reason = `two tables would get the sheet ${quote(sheet)}; rename one, or write to a folder`;
        throw cannotWrite(description, reason);
      }
      const message = `a sheet cannot be called ${quote(name)}, so that table is written to ${quote(sheet)}`;
      if (sheet !== name) run.warn({ code: "table_renamed", message, table: name });
    }
    const file = await openPendingFile(location, inputs);
    const writer = excelWriter({ file, description, extension: ".xlsx", run }, names);

    return {
      write: (name, batch) => writer.write(batch, names.indexOf(name)),
      async commit() {
        await writer.finish();
        await file.commit();
      },
      abort: file.abort,
    };
  },
};
