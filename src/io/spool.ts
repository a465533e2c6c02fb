/** Buffers rows in a temporary file, for an output that needs all of them before it can choose its column types. */
import { createReadStream } from "node:fs";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import type { Run } from "../base/run.js";
import type { Kind } from "../table/origin.js";
import { type Table, takeRows } from "../table/table.js";
import { writing } from "./errors.js";
import { linesOf } from "./files/text.js";
import { TypeStatistics } from "./files/type-statistics.js";
import { type TypedValue, valueFormatters } from "./files/typed-value.js";
import type { ScratchFolder } from "./temporary.js";

const KINDS: readonly Kind[] = ["text", "number", "boolean", "date", "time", "timestamp", "timestamptz", "json"];
const CHARACTERS_PER_BATCH = 2 ** 20;

/** Each line of the file is a row, as a JSON list. A value is a digit for its kind, and then its text. */
export class Spool {
  /** The first batch's columns, without rows. */
  readonly head: Table;
  readonly statistics: readonly TypeStatistics[];
  readonly path: string;
  /** In characters. */
  longestLine = 0;
  readonly #description: string;

  constructor(folder: ScratchFolder, index: number, first: Table) {
    this.head = takeRows(first, []);
    this.statistics = first.columns.map(() => new TypeStatistics());
    this.path = join(folder.path, `${index}.jsonl`);
    this.#description = folder.description;
  }

  async write(batch: Table, run: Run): Promise<void> {
    const formatters = valueFormatters(batch, (value, position) => {
      if (value) this.statistics[position].add(value);
      // The round trip replaces half a surrogate pair, which UTF-8 cannot hold.
      const text = value && (/\p{Cs}/u.test(value.text) ? Buffer.from(value.text).toString() : value.text);
      return (position === 0 ? "" : ",") + JSON.stringify(value && `${KINDS.indexOf(value.kind)}${text}`);
    });
    let row = 0;
    do {
      let text = "";
      for (; row < batch.rowCount && text.length < CHARACTERS_PER_BATCH; row++) {
        let line = "[";
        for (const spell of formatters) line += spell(row);
        this.longestLine = Math.max(this.longestLine, line.length);
        text += `${line}]\n`;
      }
      await writing(this.#description, () => appendFile(this.path, text));
      await run.pause();
    } while (row < batch.rowCount);
  }

  async *rows(): AsyncGenerator<(TypedValue | null)[][]> {
    const revive = (cell: string | null): TypedValue | null =>
      cell === null ? null : { kind: KINDS[Number(cell[0])], text: cell.slice(1) };
    for await (const lines of linesOf(createReadStream(this.path, { highWaterMark: CHARACTERS_PER_BATCH }))) {
      yield lines.map((line) => (JSON.parse(line) as (string | null)[]).map(revive));
    }
  }
}
