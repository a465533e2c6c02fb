import { Conveyor } from "../../../base/conveyor.js";
import type { Service } from "../../../base/workers.js";
import { DEFAULT_DIALECT, type Dialect, type FieldStyle, SEPARATORS } from "../../../table/dialect.js";
import { countEncoders, type PlainBatch, plainBatchOf } from "../encoders.js";
import type { WriteContext, Writer } from "../format.js";
import { TextOutput } from "../text.js";
import { fieldOfCell } from "./field-style.js";
import { escapeFormula, escapeName, isEscapedFormula } from "./formula.js";

const CHARACTERS_AT_A_TIME = 2 ** 16;

/** The input's dialect, except for a separator that the output's extension rules out. */
function outputDialect(extension: string, dialect: Dialect = DEFAULT_DIALECT): Dialect {
  if (extension === ".tsv" || extension === ".tab") return { ...dialect, separator: "\t" };
  // Excel's "Unicode text" has tabs, whatever it is called.
  const keepsTabs = extension !== ".csv" || dialect.encoding?.startsWith("utf-16");
  return dialect.separator === "\t" && !keepsTabs ? { ...dialect, separator: "," } : dialect;
}

/** Matches text that needs quotes. `anySeparator` is for lines from which a reader would detect the separator. */
function specialText({ separator, fields }: Dialect, anySeparator: boolean): RegExp {
  const separators = [separator, ...(anySeparator ? SEPARATORS : [])];
  const escaped = separators.map((character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
  // Spaces around a cell would pass for padding, unless a text file had them so.
  return new RegExp(`["\r\n${escaped.join("")}]|^\ufeff${fields ? "" : "|^ | $"}`);
}

/** A column that the input lacked is padded like the last one. */
function styleAt({ fields = [] }: Dialect, position: number, part: "name" | "cells"): FieldStyle {
  return fields[position]?.[part] ?? { before: fields.at(-1)?.[part].before };
}

function spellHeader(names: readonly string[], dialect: Dialect): string {
  const { separator, lineEnd, separatorLine, headerless, trailing } = dialect;
  const special = specialText(dialect, true);
  const fields = names.map((name, position) =>
    fieldOfCell(name === "" && names.length > 1 ? null : escapeName(name), styleAt(dialect, position, "name"), special),
  );
  const header = fields.join(separator) + separator.repeat(trailing?.header ?? 0) + lineEnd;
  return (separatorLine ? `sep=${separator}${lineEnd}` : "") + (headerless ? "" : header);
}

/** The lines of a batch, some at a time. */
function* spellRows(batch: PlainBatch, dialect: Dialect): Generator<string> {
  const { separator, lineEnd, trailing } = dialect;
  const last = batch.columns.length - 1;
  const special = specialText(dialect, last === 0);
  const columns = batch.columns.map(({ cells, codes }, position) => ({
    cells,
    codes,
    style: styleAt(dialect, position, "cells"),
    end: position === last ? separator.repeat(trailing?.rows ?? 0) + lineEnd : separator,
    fields: new Array<string | undefined>(cells.length),
  }));
  let lines = "";
  for (let row = 0; row < batch.rowCount; row++) {
    if (row === batch.realRows) for (const { fields } of columns) fields.fill(undefined);
    for (const { cells, codes, style, end, fields } of columns) {
      const code = codes[row];
      if (fields[code] === undefined) {
        const text = cells[code] === null ? null : String(cells[code]);
        const isEscaped = text && (row >= batch.realRows || style.escapesFormulas || isEscapedFormula(text));
        fields[code] = fieldOfCell(isEscaped ? escapeFormula(text) : text, style, special) + end;
      }
      lines += fields[code];
    }
    if (lines.length < CHARACTERS_AT_A_TIME) continue;
    yield lines;
    lines = "";
  }
  yield lines;
}

interface Spelling {
  readonly batch: PlainBatch;
  readonly dialect: Dialect;
  /** Whether all lines are to be spelt at once, as a worker must. */
  readonly isEager: boolean;
}

/** Runs here or on a worker. */
export function serveLines(): Service<Spelling, Iterable<string>> {
  return {
    call: async ({ batch, dialect, isEager }) => (isEager ? [...spellRows(batch, dialect)] : spellRows(batch, dialect)),
  };
}

/** Writes batches under the first one's header, in the first one's dialect. */
export function csvWriter(writing: WriteContext): Writer {
  let started: { output: TextOutput; dialect: Dialect } | undefined;
  let cells = 0;
  const append = async (texts: Iterable<string>): Promise<void> => {
    for (const text of texts) if (started?.output.add(text)) await started.output.flush();
    await started?.output.flush();
  };
  const spelling = new Conveyor({ module: import.meta.url, open: serveLines }, append, writing.run);
  return {
    async write(table) {
      if (started === undefined) {
        const dialect = outputDialect(writing.extension, table.dialect);
        started = { output: new TextOutput(writing, dialect), dialect };
        started.output.add(spellHeader(table.columnNames, dialect));
      }
      const batch = plainBatchOf(table);
      const workers = countEncoders([batch], cells, writing.run);
      cells += batch.rowCount * batch.columns.length;
      await spelling.push({ batch, dialect: started.dialect, isEager: workers > 0 }, workers);
    },
    finish: () => spelling.finish(),
    release: () => spelling.release(),
  };
}
