import type { ItemRange, Shard } from "../../base/shard.js";
import type { Fact } from "../../constraints/constraint.js";
import type { ConditionSummary } from "../../synthesizer/where.js";
import type { Table } from "../../table/table.js";
import type { Settings } from "../options/parse.js";
import type { FinishedBlock } from "./verify.js";

/** A request for rows that has been checked against a model. A table and a database each have their own. */
export interface BlockSampler {
  /** The rows or tables of `--given`, read into memory. */
  readonly given: Table | ReadonlyMap<string, Table> | undefined;
  /** About how many rows are generated, and into how many parts at most they can be divided. */
  measure(wantedParts: number): { rows: number; mostParts: number };
  /** Plans the conditions, which may train controllers, yields the marked blocks of one shard and counts their rows. */
  blocks(
    shard: Shard,
    delegate?: Delegate,
  ): AsyncGenerator<FinishedBlock, ConditionReport & { rows: ReadonlyMap<string, number> }>;
}

/** A sampler whose output may be made in pieces, on several threads. */
export interface DivisibleSampler extends BlockSampler {
  /** Plans the conditions, for a worker that is then asked for many small ranges. */
  openForPieces(): Promise<BlockMaker>;
}

/** Makes ranges of a planned output: of a table's rows, or of a database's chunks. */
export interface BlockMaker {
  blocks(span: ItemRange): AsyncGenerator<Omit<FinishedBlock, "select">>;
  /** Known once there is a block. */
  report(): ConditionReport;
  release?(): Promise<void>;
}

export interface DivisibleWork {
  /** Pieces start at the multiples of this. */
  readonly pieceSize: number;
  /** So many workers would each have enough to do to be worth starting, and need `bytes` of memory for it. */
  readonly mostWorkers: number;
  readonly bytes: number;
}

/** Takes over the making of some work's blocks, if that is worth it. */
export type Delegate = (work: DivisibleWork) => BlockMaker | undefined;

/** What the rows were made to meet. */
export interface ConditionReport {
  /** How `where` was met, or each combination of shares. */
  conditions?: ConditionSummary[];
  /** The rules of the model and of the call. */
  rules?: string[];
  /** For one table that is drawn as histories: how many the output has. */
  entities?: number;
  /** For such a table: what holds from row to row. Nothing does if rows are left out of their histories. */
  facts?: Fact[];
  /** With `draws`, the added column that numbers them from 1. */
  drawColumn?: string;
}

/** `realRows` is the default size of a single table's output, if that is not the size that the model was fitted on. */
export type SampleSettings = Settings<"sample"> & { readonly realRows?: number };
