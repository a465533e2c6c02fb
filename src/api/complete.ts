import { indices, pushTo, sum } from "../base/arrays.js";
import { invalidOption, invalidSchema } from "../base/error.js";
import { nearestNames, quote } from "../base/text.js";
import { idsOf } from "../constraints/polymorphic.js";
import { completeRelations } from "../relational/completion.js";
import { checkCrossRules, readDeclaredRules } from "../relational/cross-rules.js";
import { type Finding, findMissing } from "../relational/findings.js";
import { namedTables } from "../relational/key-graph.js";
import { keyPathsOf } from "../relational/key-paths.js";
import type { Relation } from "../relational/relation.js";
import { isLookup } from "../relational/synthesis/lookups.js";
import { type DeclaredKey, keyName } from "../schema/foreign-keys.js";
import type { TrainingSummary } from "../synthesizer/fit.js";
import { concatTables, type Table, takeRows } from "../table/table.js";
import type { Database, DatabaseData } from "./data.js";
import { type Blocks, type Delivery, Job, type JobSummary } from "./job.js";
import type { ParsedOptions } from "./options/parse.js";
import { type OptionsOf, parseOptions, settingsFor } from "./options/parse.js";
import type { Declarations } from "./pipeline/declarations.js";
import { checkMark, marked } from "./pipeline/mark.js";
import { hideInDatabase, namedColumnsOf, watchPrivacy } from "./pipeline/privacy.js";
import { partialKeysOf, profileRelations } from "./pipeline/profile.js";
import { openData } from "./pipeline/read.js";
import { budgetOf, DATABASE_TIME_SHARE } from "./pipeline/train.js";

export interface CompleteOptions extends OptionsOf<"complete", CompleteSummary> {}

export interface CompleteSummary extends JobSummary {
  command: "complete";
  dryRun: boolean;
  /** One for each foreign key. */
  findings: Finding[];
  tables: { name: string; realRows: number; newRows: number; training?: TrainingSummary }[];
  newRows: number;
  guidance: number;
}

/** The declarations with the child counts of `expect`: texts such as "order.customer_id=3", or counts by key. */
function applyExpect(declarations: Declarations, expect: ParsedOptions["expect"] = []): Declarations {
  const isTexts = typeof expect === "string" || Array.isArray(expect);
  const texts = isTexts ? [expect].flat() : Object.entries(expect).map((entry) => entry.join("="));
  const copies = structuredClone(new Map(declarations));
  const keys = new Map<string, DeclaredKey[]>();
  for (const [table, { foreignKeys = [] }] of copies) {
    for (const key of foreignKeys) {
      // Without its type, the name of a polymorphic key stands for all types.
      for (const name of new Set([keyName(table, key), keyName(table, { columns: idsOf(key) })]))
        pushTo(keys, name, key);
    }
  }
  for (const text of texts.map(String)) {
    // Names may hold dots and equals signs, so the text is matched against the keys and not split.
    const [name, key] = [...keys].find(([candidate]) => text.startsWith(`${candidate}=`)) ?? [];
    const count = text.slice((name?.length ?? 0) + 1);
    if (!text.includes("=") || (key && count === "")) {
      throw invalidOption(
        `--expect ${quote(text)} has no count; write TABLE.KEY=COUNT, with a number or a column of the parent`,
      );
    }
    if (!key) {
      const wanted = text.slice(0, text.lastIndexOf("="));
      const remedy =
        keys.size > 0 ? nearestNames(wanted, [...keys.keys()]) : 'declare it under "foreignKeys" in the schema first';
      throw invalidOption(`--expect names the unknown foreign key ${quote(wanted)}; ${remedy}`);
    }
    const isNumber = /^-?[\d.]+(?:e\d+)?$/.test(count) && !Number.isNaN(Number(count));
    for (const each of key) each.expectedCount = isNumber ? Number(count) : count;
  }
  return copies;
}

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

/** `complete`, which returns its result only if the `delivery` says so. */
export async function runComplete(data: DatabaseData, given: CompleteOptions, delivery: Delivery): Promise<unknown> {
  const options = parseOptions("complete", given);
  const { dryRun = false, mark, minCount, strict } = options;
  const job = await Job.start<CompleteSummary>({ ...options, output: dryRun ? undefined : options.output });

  const reader = await openData(data, settingsFor("read", options), job, { kind: "database" });
  const dataset = await reader.read();
  const declarations = applyExpect(dataset.declarations, options.expect);
  const { relations, warnExcept } = profileRelations(
    { tables: dataset.tables, declarations },
    { minCount, strict },
    job,
  );
  warnExcept([]);
  const unchanged = new Map(relations.map(({ name, real }) => [name, real]));
  await hideInDatabase(relations, dataset, settingsFor("profile", options), job);
  if (relations.every(({ toParents }) => toParents.length === 0)) {
    throw invalidSchema(
      'no foreign key is declared or found, so nothing can be found missing; declare "primaryKey" and "foreignKeys" in a ' +
        'schema.json, which "relddpm inspect -o" starts for you',
    );
  }
  const wanted = options.only === undefined ? new Set(relations) : namedTables(relations, options.only, "--only");
  for (const { real } of relations) checkMark(mark, real.columns);
  for (const { name, real, unique } of relations)
    unique.push(...(await partialKeysOf(name, real, dataset.definition.catalogue)));
  const findings = findMissing(relations, wanted, job);
  const budget = budgetOf(settingsFor("train", options), DATABASE_TIME_SHARE / countModels(findings, wanted));
  const guidance = options.guidance ?? budget.preset.matchGuidance;

  async function* blocks(): Blocks<CompleteSummary> {
    const paths = keyPathsOf(relations);
    const { within: rules, across } = await readDeclaredRules(paths, options.rule ?? [], async ({ name, columns }) => [
      ...(declarations.get(name)?.rules ?? []),
      ...((await job.outputChecks?.(name, columns)) ?? []),
    ]);
    const realTables = new Map(relations.map(({ name, real }) => [name, real]));
    await checkCrossRules(paths, { within: rules, across }, { tables: realTables }, job);
    options.onFindings?.(findings);
    const lookups = relations.filter(isLookup);
    if (!dryRun)
      watchPrivacy(
        relations.map((relation) => namedColumnsOf(relation, lookups.includes(relation))),
        job,
      );
    const rulesOf = new Map(relations.map((relation, i) => [relation, rules[i]]));
    const ignoredIn = (name: string) => declarations.get(name)?.ignoreFacts;
    const settings = { ...budget, guidance, rules: rulesOf, across, ignoredIn, key: [job.seed, "complete"] };
    const { trainings, constraints = [] } = dryRun ? {} : await completeRelations(relations, wanted, settings, job);
    const realRows = new Map(relations.map(({ name, real }) => [name, real.rowCount]));
    await job.pause();
    yield {
      tables: new Map(relations.map(({ name, table }) => [name, table])),
      sourceOf: (name, row) => (row < (realRows.get(name) as number) ? "real" : undefined),
      constraints,
      select(table, name) {
        const added = indices(table.rowCount).subarray(realRows.get(name));
        const generated = marked(takeRows(table, added), mark, true);
        return options.onlyNew
          ? generated
          : concatTables([marked(unchanged.get(name) as Table, mark, false), generated]);
      },
    };
    const tables = relations.map((relation) => {
      const { name, real, table } = relation;
      const training = trainings?.get(relation);
      return { name, realRows: real.rowCount, newRows: table.rowCount - real.rowCount, training };
    });
    const newRows = sum(tables.map((table) => table.newRows));
    return { command: "complete", dryRun, findings, tables, newRows, guidance };
  }
  const parentsFirst = relations.map(({ name }) => name);
  return job.deliver(blocks(), { ...(await reader.layout([])), declarations }, delivery, parentsFirst);
}

/** Generates the missing rows of a database. In each table the real rows come first, in their order and unchanged. */
export function complete(database: DatabaseData, options: CompleteOptions = {}): Promise<Database> {
  return runComplete(database, options, "returned") as Promise<Database>;
}
