/** Sampling a database's model within a job. */
import { sum } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { parseShard, spanOf, WHOLE } from "../base/shard.js";
import { counted, quoteAll } from "../base/text.js";
import type { StoredDatabase } from "../io/model-file.js";
import { namesSqlDatabase } from "../io/sql/locations.js";
import { headingOf } from "../relational/synthesis/rules.js";
import type { RelationSpec } from "../relational/synthesis/spec.js";
import { checkGiven, measureOutput, readWhere, Synthesis } from "../relational/synthesis/synthesis.js";
import type { ConditionSummary } from "../synthesizer/where.js";
import { concatTables, type Table } from "../table/table.js";
import { type Data, readTable, tableName } from "./data.js";
import {
  type Chunk,
  type Database,
  type DatabaseData,
  type DatabaseOutline,
  filesWithin,
  isDatabase,
  readDatabase,
  writeDatabase,
} from "./database.js";
import type { Delivery } from "./delivery.js";
import { type Job, type JobSummary, marker } from "./job.js";
import { type DatabaseReport, type LearnedDatabase, reportDatabase } from "./learn-database.js";
import { flagOf, listOf, type MarkOptions, type RuleOptions } from "./options.js";
import type { ShardOptions, SizeOptions } from "./sampling.js";

/** Given tables by name. A table alone is the one that it is named after, or else the only one with all its columns. */
async function readGiven(
  given: Data | DatabaseData,
  specs: readonly RelationSpec[],
  run: Run,
): Promise<ReadonlyMap<string, Table>> {
  if (await isDatabase(given)) return (await readDatabase(given as DatabaseData, {}, run)).tables;
  const table = await readTable(given as Data, {}, run);
  const fitting = specs
    .map(headingOf)
    .filter(({ columns }) => table.columnNames.every((name) => columns.some((column) => column.name === name)));
  const { name } =
    specs.find((spec) => spec.name === tableName(given as Data)) ?? (fitting.length === 1 ? fitting[0] : {});
  if (name !== undefined) return new Map([[name, table]]);
  throw new RelddpmError(
    "invalid_data",
    `--given holds one table, whose columns fit ${fitting.length > 0 ? quoteAll(fitting.map((each) => each.name)) : "no table of the database"}; ` +
      "name its file after the table that it is",
  );
}

/** A larger output that cannot be divided gets a warning. */
const ROWS_IN_MEMORY = 1_000_000;

export class DatabaseRun {
  readonly #rows = new Map<string, number>();
  #given: ReadonlyMap<string, Table> | undefined;
  #condition: ConditionSummary | undefined;

  constructor(
    private readonly options: SizeOptions & ShardOptions & RuleOptions & MarkOptions,
    private readonly job: Run & Pick<Job<JobSummary>, "seed" | "output" | "replace">,
  ) {
    const refused = (["rows", "share", "controllers"] as const).find((name) => options[name] !== undefined);
    if (!refused) return;
    const remedy =
      refused === "rows" ? "set the size of a database with --scale" : "choose parents with --where or --given";
    throw new RelddpmError(
      "invalid_option",
      `${flagOf(refused)} applies to one table, and this is a database; ${remedy}`,
    );
  }

  /** Refuses options that do not fit the tables, which need not be learned yet. */
  async check(specs: readonly RelationSpec[]): Promise<void> {
    const { given, where, mark } = this.options;
    for (const { columns } of specs.map(headingOf))
      marker(
        mark,
        columns.map(({ name }) => name),
      );
    this.#given ??= given === undefined ? new Map() : await readGiven(given, specs, this.job);
    checkGiven(specs, this.#given);
    if (where !== undefined) await readWhere(specs, where);
  }

  /** The given tables, once `check` has read them. */
  get given(): ReadonlyMap<string, Table> | undefined {
    return this.#given;
  }

  /** Follows `check`. It warns if there are fewer chunks than `parts` to divide the output into. */
  measure({ tables }: StoredDatabase, parts: number): { chunks: number; rows: number } {
    const { scale = 1, chunkRows } = this.options;
    const specs = tables.map(({ spec }) => spec);
    const { chunks, rows, obstacle } = measureOutput(specs, { scale, chunkRows, given: this.#given });
    if (obstacle && (parts > 1 || rows > (chunkRows ?? ROWS_IN_MEMORY))) {
      this.job.warn(`this database is made in one piece, in the memory of one process, since ${obstacle}`);
    } else if (chunks < parts) {
      this.job.warn(
        `this database is made in ${counted(chunks, "chunk")}, so only ${chunks} of ${parts} parts can hold rows; ` +
          "lower --chunk-rows, for all parts alike, to spread the work",
      );
    }
    return { chunks, rows };
  }

  /** A shard takes whole chunks: halves of one that were made on unlike machines would not fit each other. */
  async *chunks(database: StoredDatabase): AsyncGenerator<Chunk> {
    const { job } = this;
    const { scale = 1, where, guidance, rule, mark, chunkRows } = this.options;
    await this.check(database.tables.map(({ spec }) => spec));
    const settings = {
      scale,
      where,
      guidance,
      chunkRows,
      given: this.#given,
      rules: listOf(rule),
      key: [job.seed, "sample"],
    };
    const shard = parseShard(this.options.shard) ?? WHOLE;
    const { start, end } = spanOf(shard, this.measure(database, shard.of).chunks);
    // A SQL database checks its foreign keys, so there each shard needs the kept tables.
    const withFixed = start === 0 || namesSqlDatabase(job.output ?? "");
    const synthesis = await Synthesis.of(database, settings, job);
    this.#condition = synthesis.condition;
    // The first batch has every table, if only without rows.
    for (let number = start; number === start || number < end; number++) {
      const chunk = new Map([
        ...(number === start ? synthesis.emptyChunk() : []),
        ...(number < end ? await synthesis.chunk(number, job, withFixed && number === start) : []),
      ]);
      for (const [name, table] of chunk) {
        this.#rows.set(name, (this.#rows.get(name) ?? 0) + table.rowCount);
        chunk.set(name, marker(mark, table.columnNames)(table, !synthesis.isFixed(name)));
      }
      yield chunk;
    }
  }

  /** The output is opened before the first chunk is asked for. */
  async deliver(
    outline: DatabaseOutline,
    chunks: AsyncIterable<Chunk>,
    delivery: Delivery,
  ): Promise<Database | undefined> {
    const { job, options } = this;
    const batches = new Map(outline.names.map((name): [string, Table[]] => [name, []]));
    async function* noted(): AsyncGenerator<Chunk> {
      for await (const chunk of chunks) {
        if (delivery === "returned") for (const [name, table] of chunk) batches.get(name)?.push(table);
        yield chunk;
      }
    }
    const { names, declarations, definition } = outline;
    const inputs = [...outline.inputs, ...(await filesWithin(options.given))];
    await writeDatabase(job.output, { names, declarations, definition, inputs, replace: job.replace }, job, noted());
    if (delivery === "written") return undefined;
    return Object.fromEntries([...batches].map(([name, tables]) => [name, concatTables(tables)]));
  }

  report(
    database: StoredDatabase,
    trainings: LearnedDatabase["trainings"] = new Map(),
  ): DatabaseReport & { rows: number; conditions?: ConditionSummary[] } {
    const { tables, facts } = reportDatabase({ database, trainings });
    return {
      rows: sum([...this.#rows.values()]),
      tables: tables.map((table) => ({
        ...table,
        rows: this.#rows.get(table.name),
        kept: this.#given?.has(table.name) ? "given" : table.kept,
      })),
      facts,
      conditions: this.#condition && [this.#condition],
    };
  }
}
