/** Sampling a single table. */

import { invalidOption } from "../../base/error.js";
import { spanOf } from "../../base/shard.js";
import { type Block, blockOf } from "../../constraints/constraint.js";
import { overallScale } from "../../relational/synthesis/scales.js";
import { checkRule, checkWhere } from "../../synthesizer/conditions/read.js";
import { reconcile } from "../../synthesizer/conditions/reconcile.js";
import { fakeFiller, generate, type Request } from "../../synthesizer/generate.js";
import { revealAll } from "../../synthesizer/given.js";
import { RowSampler } from "../../synthesizer/row-sampler.js";
import { allocateCases, byCase, combine, type Division, divide, refuseEmptyRests } from "../../synthesizer/shares.js";
import { tableConstraints, uniqueKeysOf } from "../../synthesizer/table-constraints.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import { planWhere, type WherePlan } from "../../synthesizer/where.js";
import type { Table } from "../../table/table.js";
import { noEffect } from "../options/parse.js";
import { checkGivenRows, readRowsFor, refuseWithoutKnownCells } from "./given.js";
import { checkMark, marked } from "./mark.js";
import type { BlockMaker, ConditionReport, DivisibleSampler, SampleSettings } from "./sampler.js";
import { refuseConditionOnValue, setInTable } from "./set.js";
import type { SeededRun } from "./train.js";

/** In blocks: what a worker is asked for at a time, and what it must have to do in all to be worth starting. */
const PIECE_BLOCKS = 4;
const WORKER_BLOCKS = 64;
/** Each worker remembers the unique fake values of all rows. */
const BYTES_PER_UNIQUE_FAKE = 150;
/** For each cell of a piece: its candidates on the worker, and the finished pieces that wait for the writer. */
const BYTES_PER_CELL = 200;

/** The condition of each combination of shares, joined with `where`. */
function casesOf(divisions: readonly Division[], where: string | undefined): Division {
  if (divisions.length === 0) return [];
  // The line break ends any comment.
  return combine(divisions).map((each) =>
    where === undefined ? each : { ...each, sql: `${each.sql} AND (${where}${where.includes("--") ? "\n" : ""})` },
  );
}

/** Refuses what the model cannot sample, even before it is trained. */
export async function tableSampler(
  fitted: TableModel,
  settings: SampleSettings,
  job: SeededRun,
): Promise<DivisibleSampler> {
  const { rule = [], share = [], controllers = [], scale, where, guidance } = settings;
  if (settings.entities !== undefined)
    throw invalidOption(
      "--entities applies to histories, and this table holds none; use -n, or declare them with --entity",
    );
  if (settings.chunkRows !== undefined)
    throw invalidOption("--chunk-rows applies to a database, and this is one table; leave it out");
  if (controllers.some((controller) => controller.model !== fitted))
    throw invalidOption("a controller steers only the model that made it; make one with this model");
  const customs = controllers.map(({ custom }) => custom);
  const rules = [...new Set([...rule, ...((await job.outputChecks?.(fitted.spec.name, fitted.spec.columns)) ?? [])])];
  let model = setInTable(fitted, settings.set).withRules(rules);
  const { name, columns, rowCount } = model.spec;
  checkMark(settings.mark, columns);
  for (const sql of rules) {
    await checkRule(model, sql, job);
    model = await reconcile(model, sql, "the rule", job);
  }
  if (settings.given !== undefined) refuseWithoutKnownCells(model, "--given");
  const given = settings.given === undefined ? undefined : await readRowsFor(model, settings.given, job);
  const known = given && (await checkGivenRows(model, given, where, job));
  if (where !== undefined) await checkWhere(model, where, job);
  const names = columns.map((column) => column.name);
  const divisions = divide(share, names);
  const cases = casesOf(divisions, where);
  for (const sql of [where ?? [], cases.map((each) => each.sql)].flat())
    await refuseConditionOnValue(sql, columns, name);
  await refuseEmptyRests(divisions, (sql) => checkWhere(model, sql, job));
  for (const { sql } of cases) await checkWhere(model, sql, job);
  for (const sql of cases.length > 0 ? cases.map((each) => each.sql) : where === undefined ? [] : [where])
    model = await reconcile(model, sql, "the condition", job);
  const isConditioned = where !== undefined || customs.length + cases.length > 0;
  if (guidance !== undefined && !isConditioned)
    job.warn(noEffect("--guidance", "on a table without --where or --share"));
  const count =
    known?.count ?? settings.rows ?? Math.max(1, Math.round((settings.realRows ?? rowCount) * overallScale(scale)));
  const key = [job.seed, "sample"];

  async function plan(): Promise<{ request?: Partial<Request> } & ConditionReport> {
    if (!isConditioned) return { request: known };
    if (cases.length === 0) {
      const isBesideGiven = known !== undefined;
      const { request, summary } = await planWhere(model, where, { count, key, guidance, customs, isBesideGiven }, job);
      const both = known && { ...known, reveal: revealAll([request.reveal, known.reveal]) };
      return { request: { ...request, ...both }, conditions: [summary] };
    }
    const plans: WherePlan[] = [];
    for (const [i, { sql, share }] of cases.entries())
      plans.push(await planWhere(model, sql, { count: share * count, key: [...key, i], guidance, customs }, job));
    const request = { ...byCase(plans.map((each) => each.request)), caseOf: allocateCases(divisions, count, key) };
    return { request, conditions: plans.map(({ summary }) => summary) };
  }

  async function open(isPiecewise: boolean): Promise<BlockMaker> {
    const { request: planned, ...report } = await plan();
    const constraints = await tableConstraints(model, { where });
    const request = { count, key, ...planned };
    const fill = isPiecewise ? await fakeFiller(model, await model.ruleSet, request, job) : undefined;
    const sampler = isPiecewise ? new RowSampler(model, request, job) : undefined;
    return {
      async *blocks(span) {
        let first = span.start;
        for await (const batch of generate(model, { ...request, fill, sampler, span }, job)) {
          const offset = first;
          const sourceOf: Block["sourceOf"] = (_, row, at) =>
            known?.isGiven?.(offset + row, at) ? "given" : undefined;
          yield { ...blockOf(name, batch), ...(known && { sourceOf }), constraints, isContinued: true };
          first += batch.rowCount;
        }
      },
      report: () => report,
      release: async () => sampler?.release(),
    };
  }

  return {
    given,
    measure: () => ({ rows: count, mostParts: Math.max(1, count) }),
    openForPieces: () => open(true),
    async *blocks(shard, delegate) {
      const span = spanOf(shard, count);
      const { blockSize } = model.diffusion;
      const uniqueFakes = columns.filter(({ schema }) => schema.type === "text" && schema.unique).length;
      const pieceSize = PIECE_BLOCKS * blockSize;
      const work = {
        pieceSize,
        mostWorkers: (span.end - span.start) / (WORKER_BLOCKS * blockSize),
        bytes: BYTES_PER_UNIQUE_FAKE * uniqueFakes * span.end + BYTES_PER_CELL * pieceSize * columns.length,
      };
      // A row's unique key depends on all rows before it.
      const isDivisible = (await uniqueKeysOf(model, [])).length === 0;
      const maker = (isDivisible && delegate?.(work)) || (await open(false));
      const select = (table: Table): Table => marked(table, settings.mark, true);
      for await (const block of maker.blocks(span)) yield { ...block, select };
      const applied = model.spec.rules && { rules: model.spec.rules.map(({ sql }) => sql) };
      return { rows: new Map([[name, span.end - span.start]]), ...maker.report(), ...applied };
    },
  };
}
