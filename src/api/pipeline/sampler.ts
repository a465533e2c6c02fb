import type { Shard } from "../../base/shard.js";
import type { ConditionSummary } from "../../synthesizer/where.js";
import type { Table } from "../../table/table.js";
import type { FinishedBlock } from "./verify.js";

/** A request for rows that has been checked against a model. A table and a database each have their own. */
export interface BlockSampler {
  /** The rows or tables of `--given`, read into memory. */
  readonly given: Table | ReadonlyMap<string, Table> | undefined;
  /** About how many rows are generated, and into how many parts at most they can be divided. */
  measure(wantedParts: number): { rows: number; mostParts: number };
  /** Plans the conditions, which may train controllers, and gives the blocks of one shard. */
  start(shard: Shard): Promise<Sampling>;
}

export interface Sampling {
  readonly blocks: AsyncIterable<FinishedBlock>;
  /** Whether a table's rows are copied from the real or given ones. */
  isCopied(table: string): boolean;
  /** How `where` was met, or each combination of shares. */
  readonly conditions: ConditionSummary[];
  /** The SQL of the rules that a single table's rows meet. */
  readonly rules?: string[];
}
