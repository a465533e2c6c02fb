/** Sampling a database, in chunks whose rows refer only to each other and to the copied tables. */

import { addCount } from "../../base/arrays.js";
import { invalidData } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { spanOf } from "../../base/shard.js";
import { counted, quoteAll } from "../../base/text.js";
import { namesSqlDatabase } from "../../io/sql/engines.js";
import { headingOf } from "../../relational/synthesis/rules.js";
import { scalesOf } from "../../relational/synthesis/scales.js";
import type { DatabaseModel, RelationSpec } from "../../relational/synthesis/spec.js";
import { checkGiven, measureOutput, readWhere, Synthesis } from "../../relational/synthesis/synthesis.js";
import { type Table, takeRows } from "../../table/table.js";
import { type Data, isDatabase, tableName } from "../data.js";
import type { Settings } from "../options/parse.js";
import { checkMark, marked } from "./mark.js";
import { readDatabase, readTable } from "./read.js";
import type { BlockMaker, BlockSampler, DivisibleSampler } from "./sampler.js";
import { refuseConditionOnValue, setInDatabase } from "./set.js";
import type { SeededRun } from "./train.js";
import type { FinishedBlock } from "./verify.js";

type Tables = ReadonlyMap<string, Table>;

/** Given tables by name. A table alone is the one that it is named after, or else the only one with all its columns. */
async function readGiven(given: unknown, specs: readonly RelationSpec[], run: Run): Promise<Tables> {
  if (await isDatabase(given)) return (await readDatabase(given, {}, run)).tables;
  const table = await readTable(given, {}, run);
  const fitting = specs
    .map(headingOf)
    .filter(({ columns }) => table.columnNames.every((name) => columns.some((column) => column.name === name)));
  const { name } =
    specs.find((spec) => spec.name === tableName(given as Data)) ?? (fitting.length === 1 ? fitting[0] : {});
  if (name !== undefined) return new Map([[name, table]]);
  throw invalidData(
    `--given holds one table, whose columns fit ${fitting.length > 0 ? quoteAll(fitting.map((each) => each.name)) : "no table of the database"}; ` +
      "name its file after the table that it is",
  );
}

/** Refuses settings that do not fit the tables, which need not be trained yet. Returns the given tables. */
export async function checkDatabaseSampling(
  specs: readonly RelationSpec[],
  settings: Settings<"sample">,
  run: Run,
): Promise<Tables | undefined> {
  for (const spec of specs) checkMark(settings.mark, headingOf(spec).columns);
  const given = settings.given === undefined ? undefined : await readGiven(settings.given, specs, run);
  if (given) checkGiven(specs, given);
  scalesOf(specs, settings.scale ?? 1, given);
  if (settings.where !== undefined) {
    const { name, columns } = headingOf(specs[(await readWhere(specs, settings.where)).table]);
    await refuseConditionOnValue(settings.where, columns, name);
  }
  return given?.size ? given : undefined;
}

/** A larger output that cannot be divided gets a warning. */
const ROWS_IN_MEMORY = 1_000_000;
/** The rows that a worker must have to make to be worth starting, and the memory for each of a chunk's rows. */
const WORKER_ROWS = 30_000;
const BYTES_PER_ROW = 2000;

export async function databaseSampler(
  fitted: DatabaseModel,
  settings: Settings<"sample">,
  job: SeededRun & { readonly output?: string },
): Promise<DivisibleSampler> {
  const { scale = 1, where, guidance, rule: rules, chunkRows } = settings;
  const database = setInDatabase(fitted, settings.set);
  const specs = database.tables.map(({ spec }) => spec);
  const given = await checkDatabaseSampling(specs, settings, job);

  const measure: BlockSampler["measure"] = (parts) => {
    const { chunks, rows, obstacle } = measureOutput(specs, { scale, chunkRows, given });
    if (obstacle && (parts > 1 || rows > (chunkRows ?? ROWS_IN_MEMORY))) {
      const message = `this database is made in one piece, in the memory of one process, since ${obstacle}`;
      job.warn({ code: "indivisible_database", message });
    } else if (chunks < parts) {
      const message =
        `this database is made in ${counted(chunks, "chunk")}, so only ${chunks} of ${parts} parts can hold rows; ` +
        "lower --chunk-rows, for all parts alike, to spread the work";
      job.warn({ code: "too_few_chunks", message });
    }
    return { rows, mostParts: chunks };
  };

  async function open(): Promise<BlockMaker> {
    const key = [job.seed, "sample"];
    const options = { scale, where, guidance, chunkRows, given, rules, checks: job.outputChecks, key };
    const synthesis = await Synthesis.of(database, options, job);
    const { constraints, condition } = synthesis;
    // A fact that one chunk has to waive is still enforced in the next, which may be made at the same time.
    const planned = job.fork();
    return {
      async *blocks({ start, end }) {
        if (start === end) yield { ...synthesis.emptyChunk(), constraints };
        for (let number = start; number < end; number++) {
          const own = planned.fork();
          const chunk = await synthesis.chunk(number, own).finally(() => job.join(own));
          yield { ...chunk, constraints };
        }
      },
      report: () => (condition ? { conditions: [condition] } : {}),
    };
  }

  return {
    given,
    measure,
    openForPieces: open,
    // A shard takes whole chunks: halves of one that were made on unlike machines would not fit each other.
    async *blocks(shard, delegate) {
      const { rows: size, mostParts } = measure(shard.of);
      const span = spanOf(shard, mostParts);
      const [chunks, chunkSize] = [span.end - span.start, size / mostParts];
      const mostWorkers = chunks * Math.min(1, chunkSize / WORKER_ROWS);
      const maker = delegate?.({ pieceSize: 1, mostWorkers, bytes: BYTES_PER_ROW * chunkSize }) ?? (await open());
      // A SQL database checks its foreign keys, so there each shard needs the copied tables.
      const withCopied = span.start === 0 || namesSqlDatabase(job.output ?? "");
      const rows = new Map<string, number>();
      let made = 0;
      for await (const chunk of maker.blocks(span)) {
        // The first block has every table, if only without rows.
        const isFirst = made++ === 0;
        const select: FinishedBlock["select"] = (table, name) => {
          const isCopied = Boolean(given?.has(name)) || specs.some((spec) => spec.kept && spec.name === name);
          if (isCopied && !isFirst) return undefined;
          const batch = isCopied && !withCopied ? takeRows(table, []) : table;
          addCount(rows, name, batch.rowCount);
          return marked(batch, settings.mark, !isCopied);
        };
        yield { ...chunk, select };
      }
      return { rows, ...maker.report() };
    },
  };
}
