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
  /** Plans the conditions, which may train controllers, and yields the marked blocks of one shard. */
  blocks(shard: Shard): AsyncGenerator<FinishedBlock, SampledRows>;
}

interface SampledRows {
  /** The rows of each table that were yielded. */
  readonly rows: ReadonlyMap<string, number>;
  /** How `where` was met, or each combination of shares. */
  readonly conditions: ConditionSummary[];
  /** The SQL of the rules that a single table's rows meet. */
  readonly rules?: string[];
}
