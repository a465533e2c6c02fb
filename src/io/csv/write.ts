import type { Cell } from "../../table/column.js";
import { type Dialect, SEPARATORS } from "../../table/dialect.js";
import type { Sink } from "../../table/stream.js";
import type { Table } from "../../table/table.js";
import type { PendingFile } from "../files.js";

const CHARACTERS_PER_WRITE = 2 ** 18;

/** Where a file's separator is told from, any of them needs quotes, and so does a mark that is part of a name. */
const SPECIAL_IN_HEADER = new RegExp(`["\r\n${SEPARATORS.join("")}]|^\ufeff`);

function spell(cell: Cell, special: RegExp): string {
  if (cell === null) return "";
  const text = String(cell);
  return text === "" || special.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function spellHeader(names: readonly string[], dialect: Dialect): string {
  // A blank name needs quotes only where the header would otherwise be an empty line.
  const fields = names.map((name) => spell(name === "" && names.length > 1 ? null : name, SPECIAL_IN_HEADER));
  return (dialect.byteOrderMark ? "\ufeff" : "") + fields.join(dialect.separator) + dialect.lineEnd;
}

async function writeRows(file: PendingFile, batch: Table, { separator, lineEnd }: Dialect): Promise<void> {
  const last = batch.columns.length - 1;
  // A single column shows no separator, so a reader may assume any.
  const special = last === 0 ? SPECIAL_IN_HEADER : new RegExp(`["\r\n${separator}]`);
  const columns = batch.columns.map(({ cells, codes }, position) => ({
    cells,
    codes,
    end: position === last ? lineEnd : separator,
    fields: new Array<string | undefined>(cells.length),
  }));
  let text = "";
  for (let row = 0; row < batch.rowCount; row++) {
    for (const { cells, codes, end, fields } of columns) {
      const code = codes[row];
      fields[code] ??= spell(cells[code], special) + end;
      text += fields[code];
    }
    if (text.length >= CHARACTERS_PER_WRITE) {
      await file.write(text);
      text = "";
    }
  }
  if (text !== "") await file.write(text);
}

/** Writes batches under the first one's header, in the dialect that `chooseDialect` makes of the first one's. */
export function csvSink(file: PendingFile, chooseDialect: (dialect: Dialect | undefined) => Dialect): Sink {
  let dialect: Dialect | undefined;
  return {
    get closed() {
      return file.closed === true;
    },
    async write(batch) {
      if (dialect === undefined) {
        dialect = chooseDialect(batch.dialect);
        await file.write(spellHeader(batch.columnNames, dialect));
      }
      await writeRows(file, batch, dialect);
    },
    commit: () => file.commit(),
    abort: () => file.abort(),
  };
}
