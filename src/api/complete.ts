import { indices } from "../base/arrays.js";
import { RelddpmError } from "../base/error.js";
import { counted, quote } from "../base/text.js";
import { findBreaches } from "../constraints/rulebook.js";
import { completeRelations } from "../relational/completion.js";
import { type Finding, findMissing } from "../relational/findings.js";
import { buildKeyGraph, namedTables } from "../relational/key-graph.js";
import type { Relation } from "../relational/relation.js";
import { sortRules } from "../relational/synthesis/rules.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import { PRESETS } from "../synthesizer/presets.js";
import { concatTables, type Table, takeRows } from "../table/table.js";
import { type Chunk, type Database, type DatabaseData, loadDatabase, writeDatabase } from "./database.js";
import { applyExpect, type Expect } from "./expect.js";
import { Job, type JobSummary, marker } from "./job.js";
import {
  CALLBACK,
  checkOptions,
  FLAG,
  GUIDANCE,
  JOB_RULES,
  type JobOptions,
  type MarkOptions,
  type Rules,
  TEXT,
  TRAINING_RULES,
  type TrainingOptions,
  toSeconds,
} from "./options.js";
import { inferenceOptions } from "./read-typed.js";

export interface CompleteOptions extends JobOptions<CompleteSummary>, TrainingOptions, MarkOptions {
  /** Expected counts beside those of the schema: `["order.customer_id=orders_total"]`, or the same as an object. */
  expect?: Expect;
  /** The tables that may get new rows, as a list or separated by commas. Default: all. */
  only?: string | readonly string[];
  /** Finds what is missing, and generates and writes nothing. */
  dryRun?: boolean;
  /** 0 ignores the related rows, 1 is faithful to them, and above 1 rows are more typical of them. Default: the preset's. */
  guidance?: number;
  /** Leaves out the real rows. */
  onlyNew?: boolean;
  /** Told what is missing, before any training. */
  onFindings?: (findings: Finding[]) => void;
}

export interface CompleteSummary extends JobSummary {
  command: "complete";
  dryRun: boolean;
  /** One for each foreign key. */
  findings: Finding[];
  tables: { name: string; realRows: number; newRows: number; training?: TrainingSummary }[];
  newRows: number;
  guidance: number;
}

const RULES: Rules<CompleteOptions> = {
  ...JOB_RULES,
  ...TRAINING_RULES,
  expect: ["a list of TABLE.KEY=COUNT", (value) => TEXT[1](value) || (typeof value === "object" && value !== null)],
  only: ["a list of tables", (value) => [value].flat().every(TEXT[1])],
  dryRun: FLAG,
  guidance: GUIDANCE,
  onlyNew: FLAG,
  mark: TEXT,
  onFindings: CALLBACK,
};

/** The part of `maxTime` for the denoisers. A controller takes up to half as long as one. */
const DENOISER_TIME = 0.6;

/** How many denoisers the findings may lead to, for sharing out the time. */
function countModels(findings: readonly Finding[], wanted: ReadonlySet<Relation>): number {
  const growing = [...wanted].filter(({ name }) =>
    findings.some(
      (found) =>
        (found.references === name && found.missingParents > 0) ||
        (found.table === name && found.expectedCount !== undefined),
    ),
  );
  return Math.max(1, growing.length + findings.filter(({ unknownCounts }) => unknownCounts > 0).length);
}

/** Generates the missing rows of a database. In each table the real rows come first, in their order and unchanged. */
export async function complete(database: DatabaseData, options: CompleteOptions = {}): Promise<Database> {
  checkOptions(options, RULES);
  const { dryRun = false } = options;
  const job = new Job({ ...options, output: dryRun ? undefined : options.output });
  await job.chooseDevice();
  const loaded = await loadDatabase(database, options, job);
  const declarations = applyExpect(loaded.declarations, options.expect);
  const relations = buildKeyGraph(loaded.tables, declarations, inferenceOptions(options, job));
  if (relations.every(({ toParents }) => toParents.length === 0)) {
    throw new RelddpmError(
      "invalid_schema",
      'no foreign key is declared or found, so nothing can be found missing; declare "primaryKey" and "foreignKeys" in a ' +
        'schema.json, which "relddpm inspect -o" starts for you',
    );
  }
  const wanted = options.only === undefined ? new Set(relations) : namedTables(relations, options.only, "--only");
  const marks = relations.map(({ real }) => marker(options.mark, real.columnNames));
  const rules = await sortRules(
    relations.map(({ name, real }) => ({ name, columns: real.columns })),
    [options.rule ?? []].flat(),
    (name) => declarations.get(name)?.rules ?? [],
  );
  const drawnRules = relations.map((relation, i): [Relation, string[]] => [
    relation,
    rules[i].filter(({ positions }) => !positions.some((at) => relation.isKey(at))).map(({ sql }) => sql),
  ]);
  const findings = findMissing(relations, wanted, job);
  const preset = PRESETS[options.preset ?? "default"];
  const guidance = options.guidance ?? preset.matchGuidance;
  const seconds =
    options.maxTime === undefined
      ? undefined
      : (DENOISER_TIME * toSeconds(options.maxTime)) / countModels(findings, wanted);

  let trainings = new Map<Relation, TrainingSummary>();
  let result: Chunk = new Map();
  async function* completed(): AsyncGenerator<Chunk> {
    options.onFindings?.(findings);
    const { steps, findRules } = options;
    const key = [job.seed, "complete"];
    const settings = { preset, guidance, steps, seconds, rules: new Map(drawnRules), findRules, key };
    if (!dryRun) trainings = await completeRelations(relations, wanted, settings, job);
    for (const [i, { name, real, table }] of relations.entries()) {
      const added = takeRows(table, indices(table.rowCount).subarray(real.rowCount));
      for (const [j, { length }] of (await findBreaches(rules[i], added)).entries()) {
        if (length === 0) continue;
        job.warn(
          `the rule ${quote(rules[i][j].sql, 200)} fails in ${counted(length, "new row")} of table ${quote(name)}: ` +
            "it names a key or an expected count, and on those a rule is only checked",
        );
      }
    }
    await job.pause();
    result = new Map(
      relations.map(({ name, real, table }, i): [string, Table] => {
        const added = marks[i](takeRows(table, indices(table.rowCount).subarray(real.rowCount)), true);
        return [name, options.onlyNew ? added : concatTables([marks[i](real, false), added])];
      }),
    );
    yield result;
  }
  const outline = { ...loaded, declarations, names: [...loaded.tables.keys()], replace: options.replace };
  await writeDatabase(job.output, outline, job, completed());
  const tables = relations.map((relation) => {
    const { name, real, table } = relation;
    return {
      name,
      realRows: real.rowCount,
      newRows: table.rowCount - real.rowCount,
      training: trainings.get(relation),
    };
  });
  const newRows = tables.reduce((total, table) => total + table.newRows, 0);
  job.finish({ command: "complete", dryRun, findings, tables, newRows, guidance });
  return Object.fromEntries(result);
}
