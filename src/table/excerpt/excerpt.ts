/** The rows that stand for a table too large to hold. */
import { RelddpmError } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import type { ColumnSchema } from "../schema.js";
import type { Source } from "../stream.js";
import { concatTables, type Table } from "../table.js";
import { measureOf } from "./measure.js";
import { Sieve } from "./sieve.js";
import { stretchOf } from "./stretch.js";

/** How the rows of an excerpt relate to the whole table. Every list has an entry per row of the excerpt. */
export interface Excerpt {
  /** Of the whole table. */
  readonly rowCount: number;
  /** Where the rows stand in it, from 0. */
  readonly rowNumbers: Float64Array;
  /** How many of its rows each stands for. */
  readonly weights: Float32Array;
  /** The same for each column alone, in whole numbers that add up to the exact count of each level and null. */
  readonly counts: readonly Float64Array[];
  /** The rows that chance alone chose, which need no weights. */
  readonly evenRows: Uint32Array;
}

export interface ExcerptOptions {
  /** About this many rows are chosen by chance, from a table of more than twice as many. */
  readonly rows?: number;
  /** A column of classes, which gets more rows for each. */
  readonly label?: string;
  readonly minCount?: number;
  readonly columns?: ReadonlyMap<string, Partial<ColumnSchema>>;
}

const USUAL_ROWS = 100_000;
/** A wide table gets fewer rows, down to a floor. */
const USUAL_CELLS = 10_000_000;
const FEWEST_ROWS = 10_000;
/** An estimate of a table's rows may be off by this factor, and the excerpt still gets its size. */
const LEEWAY = 1.25;

function rowsFor({ rows }: ExcerptOptions, columns: number): number {
  return rows ?? Math.max(FEWEST_ROWS, Math.min(USUAL_ROWS, Math.floor(USUAL_CELLS / columns)));
}

/** The most rows that a table may have and be held whole, however few its columns. */
export function mostHeld(options: ExcerptOptions): number {
  return 2 * rowsFor(options, 1);
}

export interface Excerpted {
  readonly table: Table;
  /** Absent if the table is whole. */
  readonly excerpt?: Excerpt;
}

/** Undefined if the table is small after all, or needs the careful reader, which also explains any fault. */
async function skimmed(source: Source, options: ExcerptOptions, run: Run): Promise<Excerpted | undefined> {
  const skim = await source.skim?.((columns) => 2 * rowsFor(options, columns), run);
  if (!skim) return undefined;
  const { head, expectedRows } = skim;
  const rows = rowsFor(options, head.columns.length);
  const sieve = new Sieve(head, { ...options, rows }, expectedRows / LEEWAY);
  const measures = head.columns.map((column) => measureOf(column, options.columns?.get(column.name)));
  try {
    for await (const stretch of skim.stretches(measures)) {
      sieve.add(stretch);
      run.report("reading", sieve.seen, Math.max(sieve.seen, expectedRows));
      await run.pause();
    }
  } catch (error) {
    if (error instanceof RelddpmError && error.code === "invalid_data") return undefined;
    throw error;
  }
  return sieve.seen > 2 * rows ? sieve.finish() : undefined;
}

/** Reads a table in bounded memory: whole if it is small, and else as an excerpt. */
export async function takeExcerpt(source: Source, options: ExcerptOptions, run: Run): Promise<Excerpted> {
  const quick = await skimmed(source, options, run);
  if (quick) return quick;
  const held: Table[] = [];
  let [heldRows, sieve]: [number, Sieve | undefined] = [0, undefined];
  for await (const batch of source.batches(run, mostHeld(options))) {
    held.push(batch);
    heldRows += batch.rowCount;
    const rows = rowsFor(options, batch.columns.length);
    if (heldRows <= 2 * rows) continue;
    sieve ??= new Sieve(batch, { ...options, rows }, heldRows);
    for (const waiting of held.splice(0)) {
      sieve.add(stretchOf(waiting));
      await run.pause();
    }
  }
  return sieve?.finish() ?? { table: concatTables(held) };
}
