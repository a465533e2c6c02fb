import type { RelddpmError } from "../base/error.js";
import { invalidData, invalidOption } from "../base/error.js";
import type { Run, Warning } from "../base/run.js";
import { quote, quotePath } from "../base/text.js";
import { parseJson } from "../base/validate.js";
import { matchDatabase, matchTable, typedLike } from "../evaluate/align.js";
import type { Evaluation } from "../evaluate/evaluation.js";
import { parseQueries, type Queries, splitStatements, type Workload } from "../evaluate/queries/workload.js";
import { type EvaluationPlan, runEvaluation } from "../evaluate/run.js";
import { type EvaluationSubject, toSubject } from "../evaluate/subject.js";
import { readWholeFile } from "../io/files.js";
import { resolveColumns } from "../pii/profile.js";
import { searchFacts } from "../relational/facts/find.js";
import { namedTables } from "../relational/key-graph.js";
import { generationOrder } from "../relational/order.js";
import type { Relation } from "../relational/relation.js";
import { isLookup, personalColumns } from "../relational/synthesis/lookups.js";
import { findColumn, Table } from "../table/table.js";
import { type Data, type DatabaseData, isDatabase, pathsAmong, sourcesOf } from "./data.js";
import { Job } from "./job.js";
import { type OptionsOf, type ParsedOptions, parseOptions, type Settings, settingsFor } from "./options/parse.js";
import type { Declarations } from "./pipeline/declarations.js";
import { readSchema } from "./pipeline/declarations.js";
import { profileRelations } from "./pipeline/profile.js";
import { type Dataset, readDataset, readTable, warnOfUnusedReading } from "./pipeline/read.js";
import { writeResult } from "./pipeline/write.js";

export interface EvaluateOptions extends OptionsOf<"evaluate"> {
  keep?: string | readonly string[];
}

export interface EvaluateSummary extends Evaluation {
  warningDetails: Warning[];
}

async function readWorkload(queries: Queries | string): Promise<Workload> {
  if (typeof queries !== "string") return parseQueries(queries);
  const text = new TextDecoder().decode(await readWholeFile(queries, "queries file"));
  if (!/^\s*[[{]/.test(text)) return parseQueries(splitStatements(text));
  return parseQueries(parseJson(text, "invalid_option", `the queries file ${quotePath(queries)}`, "correct it"));
}

function refuseEmpty(table: Table, role: string): Table {
  if (table.rowCount > 0) return table;
  throw invalidData(`the ${role} table has no rows; give one with rows to compare`);
}

function idAsLabel(label: string): RelddpmError {
  return invalidOption(
    `the label ${quote(label)} is an id or a key, which cannot be predicted; name another column, or declare its type in a schema`,
  );
}

/** A single table keeps only its foreign keys to itself. A schema of one table may call it by any name. */
function withOwnKeys(name: string, declared: Declarations, schema: Declarations): Declarations {
  const isOwn = (table: string): boolean => table === name || (schema.size === 1 && schema.has(table));
  const own = declared.get(name)?.foreignKeys?.filter(({ references }) => isOwn(references));
  return new Map([[name, { ...declared.get(name), foreignKeys: own?.map((key) => ({ ...key, references: name })) }]]);
}

/** Types and links the real tables. A single table is a database of one table. */
function profileReal(
  { tables, declarations, single }: Dataset,
  { label, minCount, keep }: Pick<ParsedOptions, "label" | "minCount" | "keep">,
  run: Run,
): Relation[] {
  if (tables.size === 0) throw invalidData("the real database has no tables; give one with tables to compare");
  if (single) refuseEmpty(single.table, "real");
  // Inference never takes a label for an id, so its column is first typed as if it were no label.
  for (const [name, { columns, dialect, rowCount }] of tables) {
    const column = columns.find((each) => each.name === label);
    if (!column) continue;
    const own = new Map([[column.name, declarations.get(name)?.columns?.get(column.name) ?? {}]]);
    const [{ schema }] = resolveColumns(new Table([column], dialect, rowCount), { columns: own });
    if (schema.type === "id") throw idAsLabel(column.name);
  }
  const { relations, warnExcept } = profileRelations({ tables, declarations }, { minCount, label }, run);
  warnExcept([...relations.filter(isLookup), ...namedTables(relations, keep || [], "--keep")]);
  return relations;
}

/** The real data, and what it is compared with. */
type Sides = Record<"real" | "synthetic", unknown> & Pick<ParsedOptions, "holdout" | "incomplete">;

async function readSubjects(
  sides: Sides,
  settings: Settings<"read">,
  profiling: Parameters<typeof profileReal>[1],
  run: Run,
): Promise<EvaluationSubject[]> {
  const several = await isDatabase(sides.real, settings);
  const dataset = await readDataset(sides.real, several ? "database" : "table", settings, run);
  const own =
    dataset.single && withOwnKeys(dataset.single.name, dataset.declarations, await readSchema(settings.schema, run));
  const relations = profileReal({ ...dataset, declarations: own ?? dataset.declarations }, profiling, run);
  const match = async (role: keyof Sides): Promise<Table[]> => {
    const data = sides[role];
    // Generated files have no title or footer, and would lose rows in their place.
    const around = role === "synthetic" && { skipRows: undefined, skipFooter: undefined };
    const reading = { ...settings, ...around, schema: undefined };
    if (several && typeof data === "string" && data === sides.real) return relations.map((relation) => relation.real);
    if (!several && !(await isDatabase(data, settings)))
      return [
        matchTable(relations[0].real, refuseEmpty(await readTable(data, reading, run), role), `the ${role} table`),
      ];
    if (!several || (typeof data !== "string" && !(await isDatabase(data)))) {
      const [is, other] = several ? ["a database", "a table"] : ["a table", "a database"];
      throw invalidData(`the real data is ${is} and the ${role} data ${other}; give two of a kind`);
    }
    const { tables } = await readDataset(data, "database", reading, run);
    return matchDatabase(new Map(relations.map((relation) => [relation.name, relation.real])), tables, role);
  };
  const made = await match("synthetic");
  const holdout = sides.holdout && (await match("holdout"));
  const incomplete = sides.incomplete && (await match("incomplete"));

  const facts = searchFacts(generationOrder(relations));
  const subjects: EvaluationSubject[] = [];
  for (const [i, relation] of relations.entries()) {
    const typed = typedLike(
      relation.real,
      [made, holdout, incomplete].flatMap((tables) => (tables ? [tables[i]] : [])),
    );
    const versions = {
      real: typed(relation.real),
      synthetic: typed(made[i]),
      holdout: holdout ? typed(holdout[i]) : undefined,
      incomplete: incomplete ? typed(incomplete[i]) : undefined,
    };
    subjects.push(toSubject(relation, versions, facts));
    await run.pause();
  }
  return subjects;
}

/** Finds a label given as table.column or, if only one table has that column, by its name alone. */
function findNamed(subjects: readonly EvaluationSubject[], label: string): NonNullable<EvaluationPlan["label"]> {
  const columns = subjects.flatMap((subject) =>
    subject.tables.real.columnNames.map((name, position) => ({ subject, position, name })),
  );
  const bare = columns.filter(({ name }) => name === label);
  if (bare.length === 1) return bare[0];
  if (bare.some(({ subject }) => subject !== bare[0].subject)) {
    throw invalidOption(`several tables have the column ${quote(label)}; give --label as table.column`);
  }
  const names = columns.map(({ subject, name }) => (subjects.length > 1 ? `${subject.relation.name}.${name}` : name));
  return columns[findColumn(names, label, "--label")];
}

function findLabel(subjects: readonly EvaluationSubject[], label: string): EvaluationPlan["label"] {
  const found = findNamed(subjects, label);
  const { relation, tables } = found.subject;
  if (tables.real.columns[found.position].schema.type !== "id" && !relation.isKey(found.position)) return found;
  throw idAsLabel(label);
}

/** The tables whose real rows may appear in the synthetic data. None with personal data is among them. */
function findCopyable(
  subjects: readonly EvaluationSubject[],
  keep: string | readonly string[],
): Set<EvaluationSubject> {
  const relations = subjects.map(({ relation }) => relation);
  const named = namedTables(relations, keep, "--keep");
  const isCopyable = ({ relation }: EvaluationSubject): boolean =>
    named.has(relation) ? personalColumns(relation).length === 0 : isLookup(relation);
  return new Set(subjects.filter(isCopyable));
}

/** Measures how like the real data the synthetic data is, how useful, and whether it copies real rows. */
export async function evaluate(
  real: Data | DatabaseData,
  synthetic: Data | DatabaseData,
  given: EvaluateOptions = {},
): Promise<EvaluateSummary> {
  const options = parseOptions("evaluate", given);
  const { holdout, incomplete, label, minCount, keep, queries, html } = options;
  // `auto` times large networks, which says nothing about ones as small as these.
  const run = await Job.start({ ...options, device: options.device === "auto" ? "cpu" : options.device });
  const { seed } = run;
  const [sides, reading] = [{ real, synthetic, holdout, incomplete }, settingsFor("read", options)];
  const inputs = [...(await sourcesOf(...Object.values(sides))), ...pathsAmong(queries, options.schema)];
  await warnOfUnusedReading(Object.values(sides), reading, run);

  const produce = async (): Promise<{ evaluation: Evaluation; page: string }> => {
    const workload = queries === undefined ? undefined : await readWorkload(queries);
    const subjects = await readSubjects(sides, reading, { label, minCount, keep }, run);
    const predicted = label === undefined ? undefined : findLabel(subjects, label);
    const copyable = findCopyable(subjects, keep || []);
    const evaluation = await runEvaluation({ subjects, label: predicted, copyable, workload, seed }, run);
    if (html === undefined) return { evaluation, page: "" };
    run.report("drawing the page", 0, 1);
    const { renderReport } = await import("../evaluate/report/page.js");
    const tables = subjects.map(({ relation, tables }) => ({
      name: relation.name,
      real: tables.real,
      synthetic: tables.synthetic,
    }));
    const page = await renderReport(evaluation, tables);
    await run.pause();
    return { evaluation, page };
  };
  const { evaluation } = await writeResult(html, inputs, produce, ({ page }) => page);
  return { ...evaluation, warningDetails: run.warningDetails };
}
