/**
 * Making a large output on worker threads. Each worker gets the model and the settings, makes the same plan of them, and
 * then samples, fills and verifies ranges of the output. Such ranges depend on no other, as those of shards do not.
 */

import { Deserializer, Serializer } from "node:v8";
import { sum } from "../../base/arrays.js";
import type { Run } from "../../base/run.js";
import type { ItemRange } from "../../base/shard.js";
import { countThreads, mapOnWorkers, type Service, workersFor } from "../../base/workers.js";
import { verify } from "../../constraints/verify.js";
import type { ModelContents } from "../../io/model-file.js";
import { TableModel } from "../../synthesizer/table-model.js";
import { Table } from "../../table/table.js";
import type { TypedTable } from "../../table/typed.js";
import { databaseSampler } from "./sample-database.js";
import { tableSampler } from "./sample-table.js";
import type { BlockMaker, ConditionReport, Delegate, DivisibleWork, SampleSettings } from "./sampler.js";
import type { SeededRun } from "./train.js";

interface Setup {
  /** Not as a file: that of `synthesize --report` is resized in a way that no file may be. */
  readonly model: Pick<ModelContents, "tables" | "database">;
  readonly settings: SampleSettings;
  readonly seed: number;
}

/** An object loses its class between threads. */
const revived = ({ spec, weights }: TableModel): TableModel => new TableModel(spec, weights);

/** Without the caches of a `TableModel`, which hold functions. */
const plainOf = ({ spec, weights }: TableModel) => ({ spec, weights }) as TableModel;

function mapModels({ tables, database }: Setup["model"], change: (model: TableModel) => TableModel): Setup["model"] {
  if (!database) return { tables: tables.map(change) };
  const changed = database.tables.map((table) => ({ ...table, model: table.model && change(table.model) }));
  return { tables: [], database: { ...database, tables: changed } };
}

type SentTable = Pick<Table, "columns" | "dialect" | "rowCount" | "realRows"> & { readonly isReal: boolean };

interface Piece {
  readonly blocks: ReadonlyMap<string, SentTable>[];
  readonly report: ConditionReport;
}

/**
 * Pieces wait for the writer as bytes, since the JavaScript heap is no larger on a machine of many cores. Unlike
 * `v8.serialize`, this gives each typed array a buffer of its own again.
 */
function pack(piece: Piece): Uint8Array {
  const serializer = new Serializer();
  serializer.writeHeader();
  serializer.writeValue(piece);
  return serializer.releaseBuffer();
}

function unpack(bytes: Uint8Array): Piece {
  const deserializer = new Deserializer(bytes);
  deserializer.readHeader();
  return deserializer.readValue();
}

/** Runs on a worker. */
export async function servePieces({ model, settings, seed }: Setup, run: Run): Promise<Service<ItemRange, Uint8Array>> {
  const job = Object.assign(run, { seed });
  const { tables, database } = mapModels(model, revived);
  const sampler = await (database ? databaseSampler(database, settings, job) : tableSampler(tables[0], settings, job));
  const maker = await sampler.openForPieces();
  return {
    async call(span) {
      const blocks: Piece["blocks"] = [];
      for await (const block of maker.blocks(span)) {
        await verify(block, block.constraints, run);
        const sent = (name: string, table: Table) => ({ ...table, isReal: block.sourceOf?.(name, 0, 0) === "real" });
        blocks.push(new Map([...block.tables].map(([name, table]) => [name, sent(name, table)])));
      }
      return pack({ blocks, report: maker.report() });
    },
    release: maker.release,
  };
}

/** Gives the blocks of so many workers, which have no constraints left to verify. */
export function makerOnWorkers(setup: Setup, { pieceSize }: DivisibleWork, workers: number, run: Run): BlockMaker {
  const source = { module: import.meta.url, open: servePieces };
  const sent = { ...setup, model: mapModels(setup.model, plainOf) };
  let report: ConditionReport = {};
  return {
    async *blocks({ start, end }) {
      const first = Math.floor(start / pieceSize);
      const at = (index: number): ItemRange => ({
        start: Math.max(start, (first + index) * pieceSize),
        end: Math.min(end, (first + index + 1) * pieceSize),
      });
      const tasks = { count: Math.ceil(end / pieceSize) - first, at, areAlike: true };
      let done = 0;
      run.report("sampling", 0, end - start);
      for await (const bytes of mapOnWorkers(source, sent, tasks, workers, run)) {
        const piece = unpack(bytes);
        report = piece.report;
        run.report("sampling", at(done++).end - start, end - start);
        for (const block of piece.blocks) {
          const tables = [...block].map(
            ([name, { columns, dialect, rowCount, realRows }]) =>
              [name, new Table(columns, dialect, rowCount, realRows) as TypedTable] as const,
          );
          const sourceOf = (name: string) => (block.get(name)?.isReal ? "real" : undefined);
          yield { tables: new Map(tables), sourceOf, constraints: [] };
        }
      }
    },
    report: () => report,
  };
}

/** Workers that run graphs alone keep about so many cores busy, and start sooner. */
const CORES_BY_GRAPHS = 3;
/** A worker holds the weights as arrays, in an encoded graph and in the runtime. */
const COPIES_OF_WEIGHTS = 4;

/** Undefined for a request that holds more than plain data, or that a GPU is to meet. */
export function delegateOf(model: ModelContents, settings: SampleSettings, job: SeededRun): Delegate | undefined {
  const isPlain = settings.given === undefined && !settings.controllers?.length && !job.outputChecks;
  if (!isPlain || model.histories || job.device !== "cpu") return undefined;
  return (work) => {
    const weights = sum(model.tables.flatMap((table) => Object.values(table.weights).map((each) => each.byteLength)));
    const workers = workersFor(job, work.mostWorkers, work.bytes + COPIES_OF_WEIGHTS * weights);
    if (workers < Math.min(countThreads(job), CORES_BY_GRAPHS)) return undefined;
    return makerOnWorkers({ model, settings, seed: job.seed }, work, workers, job);
  };
}
