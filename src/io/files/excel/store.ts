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
import { readWorkbook, type Workbook } from "./workbook.js";
import { WorkbookWriter } from "./write.js";

interface Opened {
  readonly reading: ReadContext;
  readonly archive: Archive;
  readonly workbook: Workbook;
  /** The sheets that are asked for or, by default, visible. */
  readonly chosen: Workbook["sheets"];
}

async function open(location: string, options: StoreOptions, run: Run): Promise<Opened> {
  const { description, locate } = await openInput(location, WORKBOOK);
  const reading = { path: await locate(run), description, extension: ".xlsx", gzipped: false, options, run };
  const archive = await Archive.open(reading);
  const workbook = await readWorkbook(archive);
  const sheets = workbook.sheets.filter(({ hidden }) => !hidden || options.table !== undefined);
  const names = chooseTables(
    sheets.map(({ name }) => name),
    options,
    description,
  );
  return { reading, archive, workbook, chosen: sheets.filter(({ name }) => names.includes(name)) };
}

/** In a workbook of several tables, a header alone or one column of keys also counts as a table. */
function isSmallTable({ rows }: Sheet): boolean {
  if (rows.length < 2) return rows[0]?.cells.length > 1;
  return rows.every(({ cells }) => cells.length === 1 && !/\s/.test(cells[0].text));
}

/** Undefined for notes and diagrams. */
async function tableIfAny(
  name: string,
  sheet: Sheet,
  reading: ReadContext & { options: StoreOptions },
): Promise<Table | undefined> {
  const own = { ...reading, table: name, description: `the sheet ${quote(name)} of ${reading.description}` };
  if (reading.options.table !== undefined) return tableOf({ name, ...sheet }, own);
  if (!holdsTable(sheet) && !isSmallTable(sheet)) return undefined;
  const head = await tableOf({ name, ...sheet, rows: sheet.rows.slice(0, HEAD_ROWS) }, { ...own, run: new Run() });
  const unnamed = head.columnNames.filter((column) => column === "").length;
  return unnamed > 1 && unnamed >= head.columns.length / 2 ? undefined : tableOf({ name, ...sheet }, own);
}

export const WORKBOOKS: Store = {
  async soleTable(location, options, run) {
    if (options.sheet !== undefined) return options.sheet;
    const { reading, workbook, chosen } = await open(location, options, run);
    const tables: string[] = [];
    for (const { name, path } of chosen.length > 1 ? chosen : []) {
      const head = await readSheet(await Archive.open(reading), workbook, path, 4 * HEAD_ROWS);
      const counts = options.table !== undefined || (holdsTable(head) && (await tableIfAny(name, head, reading)));
      if (counts && tables.push(name) > 1) return undefined;
    }
    return tables[0] ?? chosen[0].name;
  },

  async read(location, options, run) {
    const { reading, archive, workbook, chosen } = await open(location, options, run);
    const tables = new Map<string, Table>();
    const skipped: string[] = [];
    for (const { name, path } of chosen) {
      const sheet = await readSheet(archive, workbook, path);
      const table = await tableIfAny(name, sheet, reading);
      if (table) tables.set(name, table);
      else if (sheet.rows.length > 0) skipped.push(name);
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
        throw cannotWrite(
          description,
          `two tables would get the sheet ${quote(sheet)}; rename one, or write to a folder`,
        );
      }
      if (sheet !== name)
        run.warn({
          code: "table_renamed",
          message: `a sheet cannot be called ${quote(name)}, so that table is written to ${quote(sheet)}`,
          table: name,
        });
    }
    const file = await openPendingFile(location, inputs);
    const writer = new WorkbookWriter({ file, description, extension: ".xlsx", run });
    const sheets = new Map(names.map((name) => [name, writer.addSheet(name)]));
    return {
      write: async (name, batch) => sheets.get(name)?.write(batch),
      async commit() {
        await writer.finish();
        await file.commit();
      },
      abort: file.abort,
    };
  },
};
