/** Buffers a table's rows in temporary files, one for each row group, as a dictionary and codes for each column. */
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import type { Run } from "../../../base/run.js";
import { Dictionary } from "../../../table/column.js";
import { type Table, takeRows } from "../../../table/table.js";
import { writing } from "../../errors.js";
import type { ScratchFolder } from "../../temporary.js";
import { TypeStatistics } from "../type-statistics.js";
import { valueFormatters } from "../typed-value.js";

/** A row group is held in memory, and ends at the first of these. */
const GROUP = { rows: 2 ** 17, cells: 2 ** 20, characters: 2 ** 25 };
/** The rows that are added between two checks of those. */
const STRIDE = 1024;

/** Row `i` holds `texts[codes[i]]`. Every text is used, and is spelt as a `TypedValue`. */
export interface CodedTexts {
  readonly texts: readonly (string | null)[];
  readonly codes: Uint32Array;
}

export class RowGroups {
  /** The first batch's columns, without rows. */
  readonly head: Table;
  readonly statistics: readonly TypeStatistics[];
  readonly #codes: readonly Uint32Array[];
  readonly #capacity: number;
  #dictionaries: Dictionary[];
  #rows = 0;
  #characters = 0;
  #saved = 0;

  constructor(
    private readonly folder: ScratchFolder,
    first: Table,
  ) {
    this.head = takeRows(first, []);
    this.statistics = first.columns.map(() => new TypeStatistics());
    this.#capacity = Math.min(GROUP.rows, Math.ceil(GROUP.cells / first.columns.length));
    this.#codes = first.columns.map(() => new Uint32Array(this.#capacity));
    this.#dictionaries = first.columns.map(() => new Dictionary());
  }

  async add(batch: Table, run: Run): Promise<void> {
    // A null is spelt as "", and any other value with one character before it.
    const formatters = valueFormatters(batch, (value, position) => {
      if (value) this.statistics[position].add(value);
      return value ? ` ${value.text}` : "";
    });
    const recoded = batch.columns.map(({ cells }) => new Int32Array(cells.length).fill(-1));
    for (let start = 0; start < batch.rowCount; ) {
      const count = Math.min(STRIDE, batch.rowCount - start, this.#capacity - this.#rows);
      for (const [position, { codes }] of batch.columns.entries()) {
        const [known, target, offset] = [recoded[position], this.#codes[position], this.#rows - start];
        for (let row = start; row < start + count; row++) {
          if (known[codes[row]] < 0) {
            const text = formatters[position](row);
            known[codes[row]] = this.#dictionaries[position].codeOf(text);
            this.#characters += text.length;
          }
          target[offset + row] = known[codes[row]];
        }
      }
      [start, this.#rows] = [start + count, this.#rows + count];
      if (this.#rows < this.#capacity && this.#characters < GROUP.characters) continue;
      await this.#save();
      for (const known of recoded) known.fill(-1);
      await run.pause();
    }
    await run.pause();
  }

  async #save(): Promise<void> {
    const columns = this.#dictionaries.map(({ cells }, position): CodedTexts => {
      const texts = cells.map((cell) => (cell === "" ? null : String(cell).slice(1)));
      return { texts, codes: this.#codes[position].subarray(0, this.#rows) };
    });
    const path = join(this.folder.path, `${this.#saved++}.group`);
    await writing(this.folder.description, () => writeFile(path, serialize(columns)));
    this.#dictionaries = this.#dictionaries.map(() => new Dictionary());
    [this.#rows, this.#characters] = [0, 0];
  }

  /** Yields the columns of each row group. */
  async *read(): AsyncGenerator<CodedTexts[]> {
    if (this.#rows > 0) await this.#save();
    for (let i = 0; i < this.#saved; i++) yield deserialize(await readFile(join(this.folder.path, `${i}.group`)));
  }
}
