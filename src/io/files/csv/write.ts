import { DEFAULT_DIALECT, type Dialect, type FieldStyle, SEPARATORS } from "../../../table/dialect.js";
import type { Table } from "../../../table/table.js";
import type { WriteContext, Writer } from "../format.js";
import { TextOutput } from "../text.js";
import { fieldOfCell } from "./field-style.js";
import { escapeFormula, escapeName, isEscapedFormula } from "./formula.js";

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

async function writeRows(output: TextOutput, batch: Table, dialect: Dialect): Promise<void> {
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
  for (let row = 0; row < batch.rowCount; row++) {
    if (row === batch.realRows) for (const { fields } of columns) fields.fill(undefined);
    let line = "";
    for (const { cells, codes, style, end, fields } of columns) {
      const code = codes[row];
      if (fields[code] === undefined) {
        const text = cells[code] === null ? null : String(cells[code]);
        const isEscaped = text && (row >= batch.realRows || style.escapesFormulas || isEscapedFormula(text));
        fields[code] = fieldOfCell(isEscaped ? escapeFormula(text) : text, style, special) + end;
      }
      line += fields[code];
    }
    if (output.add(line)) await output.flush();
  }
  await output.flush();
}

/** Writes batches under the first one's header, in the first one's dialect. */
export function csvWriter(writing: WriteContext): Writer {
  let started: { output: TextOutput; dialect: Dialect } | undefined;
  return {
    async write(batch) {
      if (started === undefined) {
        const dialect = outputDialect(writing.extension, batch.dialect);
        started = { output: new TextOutput(writing, dialect), dialect };
        started.output.add(spellHeader(batch.columnNames, dialect));
      }
      await writeRows(started.output, batch, started.dialect);
    },
  };
}
