/** Drawing rows from a fitted table. */

import { RelddpmError } from "../base/error.js";
import type { Run } from "../base/run.js";
import { parseShard, spanOf, WHOLE } from "../base/shard.js";
import { generate, type Request } from "../synthesizer/generate.js";
import { revealAll } from "../synthesizer/given.js";
import { byCase, combine, type Division, dealCases, divide, refuseEmptyRests } from "../synthesizer/shares.js";
import type { TableModel } from "../synthesizer/table-model.js";
import { type ConditionSummary, checkRule, checkWhere, planWhere, type WherePlan } from "../synthesizer/where.js";
import type { Table } from "../table/table.js";
import { CONTROLLERS, type Controller, refuseUnknownCategories } from "./controller.js";
import type { Data } from "./data.js";
import type { DatabaseData } from "./database.js";
import { planGiven } from "./given.js";
import { type JobSummary, marker } from "./job.js";
import type { DatabaseReport } from "./learn-database.js";
import {
  checkOptions,
  GUIDANCE,
  JOB_RULES,
  type JobOptions,
  listOf,
  type MarkOptions,
  type RuleOptions,
  type Rules,
  refuseTogether,
  TEXT,
  TEXTS,
  wholeNumber,
} from "./options.js";
import { MOST_PARTS, QUEUE_RULES, type QueueOptions, refuseWithoutQueue } from "./queue/options.js";

export interface SizeOptions {
  /** How many rows to generate. Default: as many as the model was fitted on. */
  rows?: number;
  /** The number of rows as a multiple of that default. */
  scale?: number;
  /** A SQL condition that every row meets. */
  where?: string;
  /** Rows with some cells filled or, for a database, whole parent tables. */
  given?: Data | DatabaseData;
  /** Shares of the output, each as "COLUMN=VALUE=SHARE". */
  share?: string | readonly string[];
  /** 1 is faithful to a condition, and above 1 rows are more typical of it. */
  guidance?: number;
  /** Custom conditions, from `model.controller`. Rows meet them all, and `where` too. */
  controllers?: readonly Controller[];
  /**
   * A database is generated in self-contained chunks of about this many rows, one in memory at a time. Default: once
   * to twice the rows of the real database, from 10,000 to a million.
   */
  chunkRows?: number;
}

export interface ShardOptions {
  /** "I/N" makes only part I of N, counted from 1, of the result that `seed` gives. */
  shard?: string;
}

export interface SampleOptions extends JobOptions<SampleSummary>, SizeOptions, ShardOptions, RuleOptions, MarkOptions {}

/** With `queue`, workers write the rows as parts into the folder `output`. */
export interface QueuedSampleOptions extends Omit<SampleOptions, "shard" | "controllers">, QueueOptions {
  queue: string;
  output: string;
  /** How many parts to write. Default: by the number of rows, and for a database one for each chunk. */
  parts?: number;
}

/** What sampling adds to a summary. */
export interface Sampled extends Partial<DatabaseReport> {
  /** Rows in the output. */
  rows: number;
  /** How `where` was met, or each combination of shares. */
  conditions?: ConditionSummary[];
  /** The rules of the model and of the call. */
  rules?: string[];
}

export interface SampleSummary extends JobSummary, Sampled {
  command: "sample";
  shard?: string;
  /** With `queue`: the parts of the output, and how many of them an earlier run had left. */
  parts?: number;
  reusedParts?: number;
}

export const SHARD_RULES: Rules<ShardOptions> = {
  shard: ['I/N with I from 1 to N, as in "2/8"', (value) => parseShard(value) !== undefined],
};

export const SAMPLE_RULES: Rules<Omit<SampleOptions, "shard">> = {
  ...JOB_RULES,
  rows: wholeNumber(0),
  scale: ["a number above 0", (value) => typeof value === "number" && value > 0 && value <= 1e9],
  where: TEXT,
  given: ["a path, a table or rows", (value) => TEXT[1](value) || (typeof value === "object" && value !== null)],
  share: TEXTS,
  guidance: GUIDANCE,
  controllers: CONTROLLERS,
  chunkRows: wholeNumber(1),
  rule: TEXTS,
  mark: TEXT,
};

export function checkSampleOptions<Options extends SizeOptions & ShardOptions & { seed?: number }>(
  options: Options,
  rules: Rules<Omit<Options, "shard">>,
): void {
  checkOptions<Omit<Options, "shard">>(options, rules);
  if (options.shard !== undefined && options.seed === undefined) {
    throw new RelddpmError(
      "invalid_option",
      "--shard needs --seed, or the parts would not fit; give all shards the same one",
    );
  }
  refuseTogether(options, "rows", ["scale"], "both set the number of rows");
  refuseTogether(options, "given", ["rows", "share"], "there is one row for each that is given");
}

/** Checks the options of `sample`, and tells whether they name a queue. */
export function checkQueued(options: SampleOptions): options is QueuedSampleOptions {
  const all: SampleOptions & Partial<QueuedSampleOptions> = options;
  const rules = { ...SAMPLE_RULES, ...SHARD_RULES, ...QUEUE_RULES, parts: wholeNumber(1, MOST_PARTS) };
  checkSampleOptions(all, rules);
  refuseWithoutQueue(all);
  refuseTogether(all, "queue", ["shard"], "the queue divides the work by itself");
  refuseTogether(all, "queue", ["device"], "each worker has its own --device");
  refuseTogether(all, "queue", ["controllers"], "they exist in this process only");
  if (all.queue !== undefined && all.output === undefined)
    throw new RelddpmError("invalid_option", "--queue needs an output; name a folder for the parts");
  return all.queue !== undefined;
}

/** The conditions between which the rows are divided: one for each combination of shares, or `where` alone. */
function casesOf({ spec }: TableModel, { where, share }: SizeOptions): { divisions: Division[]; cases: Division } {
  const divisions = divide(
    listOf(share),
    spec.columns.map(({ name }) => name),
  );
  if (divisions.length === 0) return { divisions, cases: where === undefined ? [] : [{ sql: where, share: 1 }] };
  // The line break ends any comment.
  const cases = combine(divisions).map((each) =>
    where === undefined ? each : { ...each, sql: `${each.sql} AND (${where}${where.includes("--") ? "\n" : ""})` },
  );
  return { divisions, cases };
}

/** Refuses what a model cannot sample, which can be told before it is trained. */
export async function checkSampling(model: TableModel, options: SizeOptions, run: Run): Promise<void> {
  if (options.given !== undefined) await planGiven(model, options.given as Data, options.where, run);
  if (options.where !== undefined) await checkWhere(model, options.where, run);
  if (options.share === undefined) return;
  const { divisions, cases } = casesOf(model, options);
  await refuseEmptyRests(divisions, (sql) => checkWhere(model, sql, run));
  for (const { sql } of cases) await checkWhere(model, sql, run);
}

async function planRows(
  model: TableModel,
  request: Request,
  options: SizeOptions,
  run: Run,
): Promise<{ request: Request; conditions: ConditionSummary[] }> {
  const { count, key } = request;
  const { where, given, guidance } = options;
  const customs = options.controllers?.map(({ custom }) => custom) ?? [];
  if (given !== undefined) {
    refuseTogether(options, "given", ["scale"], "there is one row for each that is given");
    const rows = await planGiven(model, given as Data, where, run);
    if (where === undefined && customs.length === 0) return { request: { ...request, ...rows }, conditions: [] };
    const plan = await planWhere(model, where, { count: rows.count, key, guidance, customs, isBesideGiven: true }, run);
    const reveal = revealAll([plan.request.reveal, rows.reveal]);
    return { request: { ...request, ...plan.request, ...rows, reveal }, conditions: [plan.summary] };
  }
  const { divisions, cases } = casesOf(model, options);
  if (divisions.length === 0) {
    if (where === undefined && customs.length === 0) return { request, conditions: [] };
    const plan = await planWhere(model, where, { count, key, guidance, customs }, run);
    return { request: { ...request, ...plan.request }, conditions: [plan.summary] };
  }
  await checkSampling(model, options, run);
  const plans: WherePlan[] = [];
  for (const [i, { sql, share }] of cases.entries())
    plans.push(await planWhere(model, sql, { count: share * count, key: [...key, i], guidance, customs }, run));
  return {
    request: { ...request, ...byCase(plans.map((plan) => plan.request)), caseOf: dealCases(divisions, count, key) },
    conditions: plans.map(({ summary }) => summary),
  };
}

/** How many rows a table gets, unless some are given. `realRows` is the default. */
export function countRows(realRows: number, { rows, scale = 1, chunkRows }: SizeOptions): number {
  if (chunkRows === undefined) return rows ?? Math.max(1, Math.round(realRows * scale));
  throw new RelddpmError("invalid_option", "--chunk-rows applies to a database, and this is one table; leave it out");
}

export async function* sampleRows(
  fitted: TableModel,
  realRows: number,
  options: SizeOptions & ShardOptions & RuleOptions & MarkOptions,
  job: Run & { seed: number },
): AsyncGenerator<Table, Sampled> {
  refuseUnknownCategories(fitted, options.controllers);
  const model = fitted.withRules(listOf(options.rule));
  const mark = marker(
    options.mark,
    model.spec.columns.map(({ name }) => name),
  );
  for (const sql of listOf(options.rule)) await checkRule(model, sql, job);
  const count = countRows(realRows, options);
  const { request, conditions } = await planRows(model, { count, key: [job.seed, "sample"] }, options, job);
  const shard = parseShard(options.shard) ?? WHOLE;
  for await (const batch of generate(model, { ...request, shard }, job)) yield mark(batch, true);
  const { start, end } = spanOf(shard, request.count);
  return {
    rows: end - start,
    ...(conditions.length > 0 && { conditions }),
    ...(model.spec.rules && { rules: model.spec.rules.map(({ sql }) => sql) }),
  };
}
