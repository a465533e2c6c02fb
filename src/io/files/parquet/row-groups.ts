/** Buffers a table's rows in temporary files, one for each row group, as a dictionary and codes for each column. */
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { sum } from "../../../base/arrays.js";
import { Conveyor } from "../../../base/conveyor.js";
import type { Run } from "../../../base/run.js";
import type { Service } from "../../../base/workers.js";
import { Dictionary } from "../../../table/column.js";
import { type Table, takeRows } from "../../../table/table.js";
import { writing } from "../../errors.js";
import type { ScratchFolder } from "../../temporary.js";
import { countEncoders, type PlainBatch, plainBatchOf } from "../encoders.js";
import { type TypeCounts, TypeStatistics } from "../type-statistics.js";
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

/** The rows of a batch that belong to one row group. */
interface Stretch {
  readonly batch: PlainBatch;
  readonly start: number;
  end: number;
}

interface PackedGroup {
  readonly bytes: Uint8Array;
  readonly counts: readonly TypeCounts[];
}

export const unpackGroup = (bytes: Uint8Array): CodedTexts[] => deserialize(bytes);

/** Runs here or on a worker. */
export function servePacking(_: undefined, run: Run): Service<readonly Stretch[], PackedGroup> {
  return {
    async call(stretches) {
      const rows = sum(stretches.map(({ start, end }) => end - start));
      const columns = stretches[0].batch.columns.map(() => ({
        statistics: new TypeStatistics(),
        dictionary: new Dictionary(),
        codes: new Uint32Array(rows),
      }));
      let first = 0;
      for (const { batch, start, end } of stretches) {
        const formatters = valueFormatters(batch, (value, position) => {
          if (value) columns[position].statistics.add(value);
          return value?.text ?? null;
        });
        for (const [position, { cells, codes }] of batch.columns.entries()) {
          const [{ dictionary, codes: target }, format] = [columns[position], formatters[position]];
          const known = new Int32Array(cells.length).fill(-1);
          for (let row = start, at = first; row < end; row++, at++) {
            if (known[codes[row]] < 0) known[codes[row]] = dictionary.codeOf(format(row));
            target[at] = known[codes[row]];
          }
          if (end - start > 16 * STRIDE) await run.pause();
        }
        first += end - start;
        await run.pause();
      }
      const bytes = serialize(columns.map(({ dictionary, codes }) => ({ texts: dictionary.cells, codes })));
      return { bytes, counts: columns.map(({ statistics }) => statistics.counts) };
    },
  };
}

/** Its owner must call `release`. */
export class RowGroups {
  /** The first batch's columns, without rows. */
  readonly head: Table;
  /** Complete after `finish`, as is the number of groups. */
  readonly statistics: readonly TypeStatistics[];
  count = 0;
  readonly #capacity: number;
  readonly #packing: Conveyor<readonly Stretch[], PackedGroup>;
  #stretches: Stretch[] = [];
  #rows = 0;
  #characters = 0;
  #cellsBefore = 0;

  constructor(
    private readonly folder: ScratchFolder,
    first: Table,
    private readonly run: Run,
  ) {
    this.head = takeRows(first, []);
    this.statistics = first.columns.map(() => new TypeStatistics());
    this.#capacity = Math.min(GROUP.rows, Math.ceil(GROUP.cells / first.columns.length));
    this.#packing = new Conveyor({ module: import.meta.url, open: servePacking }, (group) => this.#save(group), run);
  }

  async add(table: Table): Promise<void> {
    const batch = plainBatchOf(table);
    const seen = batch.columns.map(({ cells }) => new Uint8Array(cells.length));
    for (let start = 0; start < batch.rowCount; ) {
      const end = start + Math.min(STRIDE, batch.rowCount - start, this.#capacity - this.#rows);
      for (const [position, { cells, codes }] of batch.columns.entries()) {
        const isSeen = seen[position];
        for (let row = start; row < end; row++) {
          if (isSeen[codes[row]]) continue;
          isSeen[codes[row]] = 1;
          const cell = cells[codes[row]];
          if (typeof cell === "string") this.#characters += cell.length;
        }
      }
      const last = this.#stretches.at(-1);
      if (last?.batch === batch) last.end = end;
      else this.#stretches.push({ batch, start, end });
      [start, this.#rows] = [end, this.#rows + end - start];
      if (this.#rows < this.#capacity && this.#characters < GROUP.characters) continue;
      await this.#endGroup();
      for (const isSeen of seen) isSeen.fill(0);
    }
    await this.run.pause();
  }

  async #endGroup(): Promise<void> {
    const stretches = this.#stretches;
    const batches = stretches.map(({ batch }) => batch);
    const workers = countEncoders(batches, this.#cellsBefore, this.run);
    this.#cellsBefore += this.#rows * this.head.columns.length;
    [this.#stretches, this.#rows, this.#characters] = [[], 0, 0];
    await this.#packing.push(stretches, workers);
  }

  async #save({ bytes, counts }: PackedGroup): Promise<void> {
    for (const [position, own] of counts.entries()) this.statistics[position].merge(own);
    await writing(this.folder.description, () => writeFile(join(this.folder.path, `${this.count++}.group`), bytes));
  }

  async finish(): Promise<void> {
    if (this.#rows > 0) await this.#endGroup();
    await this.#packing.finish();
  }

  /** A row group, for `unpackGroup`. */
  read(index: number): Promise<Uint8Array> {
    return readFile(join(this.folder.path, `${index}.group`));
  }

  release(): Promise<void> {
    return this.#packing.release();
  }
}
