import { quote } from "../../../base/text.js";
import { distinctNames } from "../../../table/objects.js";
import { type WriteContext, type Writer, warnAbout } from "../format.js";
import { TextOutput } from "../text.js";
import { isFiniteNumber, type TypedValue, valueFormatters } from "../typed-value.js";

function spell(value: TypedValue | null): string {
  if (value === null) return "null";
  const { kind, text } = value;
  // JSON has no number for these.
  if (kind === "number" && !isFiniteNumber(text)) return /nan/i.test(text) ? "null" : JSON.stringify(text);
  if (kind === "number" || kind === "boolean") return text;
  if (kind === "json") return text.replace(/[\r\n]/g, " ");
  return JSON.stringify(kind.startsWith("timestamp") ? text.replace(" ", "T") : text);
}

/** Writes a row per line: bare for JSON Lines, and else as the items of a list. */
export function jsonWriter(writing: WriteContext): Writer {
  const output = new TextOutput(writing);
  const isList = writing.extension === ".json";
  let keys: string[] | undefined;
  let [before, closer] = ["", ""];
  return {
    async write(batch) {
      if (keys === undefined) {
        keys = distinctNames(batch.columnNames);
        const renamed = keys.find((key, position) => key !== batch.columns[position].name);
        const message = `JSON cannot repeat a column's name, so one is written as ${quote(renamed)}`;
        if (renamed) warnAbout(writing, "column_renamed", message, renamed);
        const rowsKey = batch.dialect?.rowsKey;
        if (isList) output.add(rowsKey === undefined ? "[" : `{${JSON.stringify(rowsKey)}:[`);
        if (isList) [before, closer] = ["\n", rowsKey === undefined ? "\n]\n" : "\n]}\n"];
      }
      const starts = keys.map((key, position) => `${position === 0 ? "" : ","}${JSON.stringify(key)}:`);
      const members = valueFormatters(batch, (value, position) => starts[position] + spell(value));
      for (let row = 0; row < batch.rowCount; row++) {
        let line = `${before}{`;
        for (const member of members) line += member(row);
        if (isList) before = ",\n";
        if (output.add(line + (isList ? "}" : "}\n"))) await output.flush();
      }
    },
    async finish() {
      output.add(closer);
      await output.flush();
    },
  };
}
