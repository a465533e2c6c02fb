/** Sampling one table of histories: its entities and their rows are generated as a database, and joined. */

import { invalidOption } from "../../base/error.js";
import { counted, quote, quoteAll } from "../../base/text.js";
import { type Block, blockOf, type Constraint } from "../../constraints/constraint.js";
import { readFormula } from "../../constraints/kinds/rule.js";
import { positionsIn } from "../../expression/bind.js";
import { type HistoryCase, historyCases } from "../../relational/entities/cases.js";
import { countHistories, listRows } from "../../relational/entities/join.js";
import { HistoryOutput, sizeOutput } from "../../relational/entities/output.js";
import { factsOf, type HistoryModel, withinRows } from "../../relational/entities/split.js";
import { overallScale } from "../../relational/synthesis/scales.js";
import { type Division, divide } from "../../synthesizer/shares.js";
import { tableConstraints, uniqueKeysOf } from "../../synthesizer/table-constraints.js";
import type { TableModel } from "../../synthesizer/table-model.js";
import type { Table } from "../../table/table.js";
import { isFaked, type TypedTable } from "../../table/typed.js";
import { completeConstants, completeEntities, givesEntities } from "./given-entities.js";
import { marked } from "./mark.js";
import { tableSampler } from "./sample-table.js";
import type { BlockSampler, SampleSettings } from "./sampler.js";
import { setInHistories, setInTable } from "./set.js";
import type { SeededRun, WithHistories } from "./train.js";

/** The settings that mean something for rows that are drawn one by one. */
async function forRows({ entities: _, chunkRows: __, rule, ...settings }: SampleSettings): Promise<SampleSettings> {
  return { ...settings, rule: await withinRows(rule) };
}

/** The declared rules of the model and of the call. */
function declaredRules({ tables: [, { spec, model }] }: HistoryModel, { rule = [] }: SampleSettings): string[] {
  const learned = (model?.spec.rules ?? []).flatMap(({ sql, found }) => (found ? [] : sql));
  return [...new Set([...learned, ...spec.checks, ...(spec.history?.rules ?? []), ...rule])];
}

/** A declared rule about the row before, which holds only if no row is left out of its history. */
async function ruleAcrossRows(histories: HistoryModel, settings: SampleSettings): Promise<string | undefined> {
  const rules = declaredRules(histories, settings);
  const within = await withinRows(rules);
  return rules.find((sql) => !within.includes(sql));
}

/** Draws rows one by one, from the model of single rows. `cause` says why, unless that was asked for. */
async function independentSampler(
  model: WithHistories,
  settings: SampleSettings,
  cause: string | undefined,
  job: SeededRun,
): Promise<BlockSampler> {
  const across = await ruleAcrossRows(model.histories, settings);
  const reason = cause ?? "--no-histories is given";
  if (across) throw invalidOption(`the rule ${quote(across, 200)} needs whole histories, but ${reason}; leave one out`);
  if (settings.entities !== undefined) throw invalidOption(`--entities needs whole histories, but ${reason}; use -n`);
  const single = await forRows(settings);
  const checked = await tableSampler(model.tables[0], single, job);
  const message = `${cause}, so rows are drawn independently and not as histories; --no-histories asks for that`;
  if (cause) job.warn({ code: "independent_rows", message });
  return {
    ...checked,
    async *blocks(shard) {
      const rows = (await model.trainRowModel?.()) ?? model.tables[0];
      const own = checked.given as Table | undefined;
      const given = own && (await completeConstants(rows, model.histories.split, own, settings, job));
      return yield* (await tableSampler(rows, { ...single, given }, job)).blocks(shard);
    },
  };
}

/** The ids that differ in every row, and that no rule ties to their row. */
function serialsIn({ columns, rowCount }: TypedTable, { split }: HistoryModel, constraints: readonly Constraint[]) {
  return [...columns.keys()].filter(
    (position) =>
      columns[position].schema.type === "id" &&
      !split.constants.includes(position) &&
      !constraints.some((each) => each.kind !== "unique" && each.columns.includes(position)) &&
      new Set(columns[position].codes).size === rowCount,
  );
}

/** What it means that rows are selected from their histories. */
function describeSelection(histories: HistoryModel, { where, share = [] }: SampleSettings): string {
  const flags = [...(where === undefined ? [] : ["--where"]), ...(share.length > 0 ? ["--share"] : [])].join(" or ");
  const facts = factsOf(histories).map(({ text }) => text);
  return (
    `${flags} names a column that changes within a history, so rows are left out of their histories` +
    `${facts.length > 0 ? `, and these need not hold: ${quoteAll(facts, 3)}` : ""}; ` +
    "for whole histories, name only columns that are constant for an entity"
  );
}

interface Asked {
  /** Entities, each of which is to get a history. */
  readonly given?: Table;
  readonly divisions: readonly Division[];
  readonly cases: readonly HistoryCase[];
}

async function wholeSampler(
  model: WithHistories,
  settings: SampleSettings,
  asked: Asked,
  job: SeededRun,
): Promise<BlockSampler> {
  const histories = setInHistories(model.histories, model.tables[0], settings.set);
  const { name, columns, rowCount } = model.tables[0].spec;
  const { given, cases } = asked;
  const { entities = given?.rowCount, scale, realRows = rowCount, where, rule = [], guidance } = settings;
  const count = entities ?? settings.rows ?? Math.max(1, Math.round(realRows * overallScale(scale)));
  const whole = sizeOutput(histories, count, entities === undefined ? "rows" : "entities", settings.chunkRows);
  const size = given ? { ...whole, parts: 1 } : whole;
  const selects = cases.some(({ onRow }) => onRow !== undefined);
  const across = selects ? await ruleAcrossRows(histories, settings) : undefined;
  if (across && cases.length > 1) {
    const fault = `leaves rows out of their histories, which breaks the rule ${quote(across, 200)}`;
    throw invalidOption(`--share with a column that changes within a history ${fault}; leave one out`);
  }

  const measure: BlockSampler["measure"] = (parts) => {
    const { byTime } = histories.split;
    if (byTime && size.parts < parts) {
      const message =
        `these histories are listed by time in ${counted(size.parts, "chunk")}, so only ${size.parts} of ${parts} ` +
        "parts can hold rows; lower --chunk-rows, for all parts alike, to spread the work";
      job.warn({ code: "too_few_chunks", message });
    }
    return { rows: Math.round(count * size.rowsPerUnit), mostParts: byTime ? size.parts : Math.max(1, count) };
  };

  async function* blocks(shard: Parameters<BlockSampler["blocks"]>[0]): ReturnType<BlockSampler["blocks"]> {
    const rules = [...rule, ...((await job.outputChecks?.(name, columns)) ?? [])];
    const single = setInTable(model.tables[0], settings.set).withRules(await withinRows(rules));
    const request = {
      ...{ ...asked, size, rules, guidance, key: [job.seed, "sample"], steersRows: across !== undefined },
      given: given && (await completeEntities(histories, given, settings, job)),
      unique: await uniqueKeysOf(single, []),
    };
    const output = await HistoryOutput.of(histories, request, job);
    if (!output) {
      const cause = `too few rows of whole histories meet ${quote(where ?? settings.share?.join(", "), 200)}`;
      return yield* (await independentSampler(model, settings, cause, job)).blocks(shard);
    }
    measure(shard.of);
    const isWhole = !selects || request.steersRows;
    if (given) {
      const message =
        "--given holds only cells that are constant for an entity, so each given row gets a whole history; " +
        "--no-histories gives one row for each";
      job.warn({ code: "given_entities", message });
    }
    if (!isWhole) job.warn({ code: "partial_histories", message: describeSelection(histories, settings) });
    const constraints = (await tableConstraints(single, { where })).filter(({ found }) => !found);
    const isGiven = columns.map((column) => given?.columnNames.includes(column.name));
    const sourceOf: Block["sourceOf"] = given && ((_, __, position) => (isGiven[position] ? "given" : undefined));
    const select = (table: Table): Table => marked(table, settings.mark, true);
    const report = { rows: 0, entities: 0, isWhole };
    for await (const { made, isCut } of output.histories(shard, job)) {
      const table = listRows(made, histories.split, serialsIn(made.table, histories, constraints));
      yield { ...blockOf(name, table), sourceOf, constraints, isContinued: true, select };
      report.rows += table.rowCount;
      report.entities += countHistories(made);
      report.isWhole &&= !isCut;
    }
    if (isWhole && !report.isWhole && factsOf(histories).length > 0) {
      const message =
        "no whole history fits into the last rows, so one is cut short, and facts about its end need not hold; " +
        "--entities gives whole histories";
      job.warn({ code: "partial_histories", message });
    }
    const found = histories.tables.flatMap((table) => table.model?.spec.rules ?? []).map(({ sql }) => sql);
    const applied = [...new Set([...declaredRules(histories, settings), ...found])];
    const { conditions } = output;
    return {
      rows: new Map([[name, report.rows]]),
      entities: report.entities,
      facts: report.isWhole ? factsOf(histories) : [],
      ...(conditions.length > 0 && { conditions }),
      ...(applied.length > 0 && { rules: applied }),
    };
  }
  return { given, measure, blocks };
}

/** The column of the entity that some SQL names, if it is a code that single rows keep. */
async function entityNamed(single: TableModel, { split, tables }: HistoryModel, texts: readonly string[]) {
  const { name, columns } = single.spec;
  const codes = split.entity.filter(
    (position) => !single.isFaked(position) && isFaked(tables[1].spec.columns[position].schema),
  );
  for (const sql of codes.length > 0 ? texts.filter(Boolean) : []) {
    const named = positionsIn((await readFormula(sql, "the condition", columns, name)).term);
    const code = codes.find((position) => named.includes(position));
    if (code !== undefined) return columns[code].name;
  }
  return undefined;
}

/** Refuses what the model cannot sample, even before it is trained. */
export async function historySampler(
  model: WithHistories,
  settings: SampleSettings,
  job: SeededRun,
): Promise<BlockSampler> {
  const [[single], { histories }] = [model.tables, model];
  if (settings.histories === false) return independentSampler(model, settings, undefined, job);
  if (settings.controllers?.length) return independentSampler(model, settings, "a controller steers single rows", job);
  const forSingle = await forRows(settings);
  const checked = await tableSampler(single, { ...forSingle, guidance: undefined }, job);
  const given = checked.given as Table | undefined;
  const names = single.spec.columns.map(({ name }) => name);
  const divisions = divide(settings.share ?? [], names);
  const cases = await historyCases(histories, divisions, settings.where);
  const independently = (cause: string) => independentSampler(model, { ...settings, given }, cause, job);
  const code = await entityNamed(single, histories, [...cases.map(({ sql }) => sql), ...(forSingle.rule ?? [])]);
  if (code !== undefined)
    return independently(`histories get new values of ${quote(code)}, which a condition or rule names`);
  if (given && !givesEntities(single, histories.split, given))
    return independently("--given holds single rows, and not just the own cells of entities");
  if (given && cases[0].onRow !== undefined) return independently("--where is about single rows beside --given");
  if (settings.entities !== undefined && new Set(cases.map(({ onEntity }) => onEntity)).size < cases.length) {
    throw invalidOption(
      "with --entities, --share divides entities, so it takes a column that is constant for each; use -n",
    );
  }
  return wholeSampler(model, settings, { given, divisions, cases }, job);
}
