/** Rows that wait in a temporary file, for an output that takes its tables one after another, or all at once. */
import { createReadStream } from "node:fs";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import type { Run } from "../base/run.js";
import type { Kind } from "../table/origin.js";
import { type Table, takeRows } from "../table/table.js";
import { writing } from "./faults.js";
import { TypeGauge } from "./files/type-gauge.js";
import { type TypedValue, valueSpellers } from "./files/typed-value.js";

const KINDS: readonly Kind[] = ["text", "number", "boolean", "date", "time", "timestamp", "timestamptz", "json"];
const CHARACTERS_PER_BATCH = 2 ** 20;

/** A line of the file is a JSON list of rows. A value is its text behind a digit for its kind. */
export class Spool {
  /** The columns, as the first batch had them. */
  readonly head: Table;
  readonly gauges: readonly TypeGauge[];
  readonly #path: string;
  #isEmpty = true;

  constructor(folder: string, index: number, first: Table) {
    this.head = takeRows(first, []);
    this.gauges = first.columns.map(() => new TypeGauge());
    this.#path = join(folder, `${index}.jsonl`);
  }

  async write(batch: Table, run: Run): Promise<void> {
    const spellers = valueSpellers(batch, (value, position) => {
      if (value) this.gauges[position].add(value);
      return JSON.stringify(value && KINDS.indexOf(value.kind) + value.text);
    });
    let text = "";
    for (let row = 0; row < batch.rowCount; row++) {
      text += `,[${spellers.map((spell) => spell(row))}]`;
      if (text.length < CHARACTERS_PER_BATCH && row < batch.rowCount - 1) continue;
      await writing("a draft of the output in the temporary folder", () =>
        appendFile(this.#path, `[${text.slice(1)}]\n`),
      );
      await run.pause();
      this.#isEmpty = false;
      text = "";
    }
  }

  async *rows(): AsyncGenerator<(TypedValue | null)[][]> {
    if (this.#isEmpty) return;
    const revive = (cell: string | null): TypedValue | null =>
      cell === null ? null : { kind: KINDS[Number(cell[0])], text: cell.slice(1) };
    let pending = "";
    for await (const piece of createReadStream(this.#path, { encoding: "utf8", highWaterMark: CHARACTERS_PER_BATCH })) {
      const lines = (pending + piece).split("\n");
      pending = lines.pop() ?? "";
      for (const line of lines) yield (JSON.parse(line) as (string | null)[][]).map((row) => row.map(revive));
    }
  }
}
