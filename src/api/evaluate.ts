import { invalidData, invalidOption, type RelddpmError } from "../base/error.js";
import type { Run, Warning } from "../base/run.js";
import { quote, quotePath } from "../base/text.js";
import { parseJson } from "../base/validate.js";
import { matchDatabase, matchTable, typeAlike } from "../evaluate/align.js";
import type { Evaluation } from "../evaluate/evaluation.js";
import { parseQueries, type Queries, splitStatements, type Workload } from "../evaluate/queries/workload.js";
import { type EvaluationPlan, runEvaluation } from "../evaluate/run.js";
import { type EvaluationSubject, toSubject, type Versions } from "../evaluate/subject.js";
import { readWholeFile } from "../io/files.js";
import { resolveWithHistory } from "../pii/entity.js";
import { type InferenceOptions, resolveColumns } from "../pii/profile.js";
import { describeInReport } from "../privacy/describe.js";
import { searchFacts } from "../relational/facts/search.js";
import { markHistories } from "../relational/history/links.js";
import { namedTables } from "../relational/key-graph.js";
import { generationOrder } from "../relational/order.js";
import type { Relation } from "../relational/relation.js";
import { isLookup, personalColumns } from "../relational/synthesis/lookups.js";
import { historyOf } from "../schema/history.js";
import type { Declaration } from "../schema/schema.js";
import type { TableModel } from "../synthesizer/table-model.js";
import { findColumn, Table } from "../table/table.js";
import { isFaked } from "../table/typed.js";
import { type Data, type DatabaseData, isDatabase, pathsAmong, sourcesOf } from "./data.js";
import type { FittedModel } from "./handles.js";
import { Job } from "./job.js";
import { type OptionsOf, type ParsedOptions, parseOptions, settingsFor } from "./options/parse.js";
import { type Declarations, readSchema } from "./pipeline/declarations.js";
import { profileRelations } from "./pipeline/profile.js";
import { type Dataset, readDataset, readTable, warnOfUnusedReading } from "./pipeline/read.js";
import { matchModel, openModel } from "./pipeline/reuse.js";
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

interface RealProfile extends Pick<EvaluationPlan, "person" | "declarations"> {
  readonly relations: readonly Relation[];
}

/** Declares the id of a single table's entities as one, since it may look like any number or category. */
function withEntityId(table: Table, declaration: Declaration | undefined, options: InferenceOptions): Declaration {
  const { inferences, history } = resolveWithHistory(table, declaration, options);
  const columns = new Map(declaration?.columns);
  for (const position of history?.entity ?? []) columns.set(table.columns[position].name, inferences[position].schema);
  return { ...declaration, columns };
}

/** Types and links the real tables. A single table is a database of one table, which may name each row's `person`. */
export function profileReal(
  dataset: Dataset,
  { label, minCount, keep }: Pick<ParsedOptions, "label" | "minCount" | "keep">,
  run: Run,
  schema: Declarations = new Map(),
): RealProfile {
  const { tables, single } = dataset;
  if (tables.size === 0) throw invalidData("the real database has no tables; give one with tables to compare");
  const declarations = new Map(dataset.declarations);
  if (single) {
    const { name, table } = single;
    refuseEmpty(table, "real");
    // It keeps only its foreign keys to itself. A schema of one table may call it by any name.
    const { foreignKeys = [], ...rest } = declarations.get(name) ?? {};
    const own = foreignKeys.filter(
      ({ references }) => references === name || (schema.size === 1 && schema.has(references)),
    );
    declarations.set(name, { ...rest, foreignKeys: own.map((key) => ({ ...key, references: name })) });
  }
  // Inference never takes a label for an id, so its column is first typed as if it were no label.
  for (const [name, { columns, dialect, rowCount }] of tables) {
    const column = columns.find((each) => each.name === label);
    if (!column) continue;
    const own = new Map([[column.name, declarations.get(name)?.columns?.get(column.name) ?? {}]]);
    const [{ schema }] = resolveColumns(new Table([column], dialect, rowCount), { columns: own });
    if (schema.type === "id" && schema.unique !== false) throw idAsLabel(column.name);
  }
  const profile = () => profileRelations({ tables, declarations }, { minCount, label }, run);
  const first = profile();
  const person = single && historyOf(first.relations[0].real, declarations.get(single.name));
  const isRetyped = single && person?.entity.some((at) => !isFaked(first.relations[0].real.columns[at].schema));
  if (isRetyped)
    declarations.set(single.name, withEntityId(single.table, declarations.get(single.name), { minCount, label }));
  const { relations, warnExcept } = isRetyped ? profile() : first;
  warnExcept([...relations.filter(isLookup), ...namedTables(relations, keep || [], "--keep")]);
  if (!single) markHistories(relations, declarations);
  return { relations, person, declarations };
}

/** `others` has the tables of each side in the order of the relations. */
export async function subjectsOf(
  { relations, person }: RealProfile,
  others: { synthetic: Table[]; holdout?: Table[]; incomplete?: Table[] },
  run: Run,
): Promise<EvaluationSubject[]> {
  const { synthetic, holdout, incomplete } = others;
  const { facts } = await searchFacts(generationOrder(relations), () => undefined, run);
  const subjects: EvaluationSubject[] = [];
  for (const [i, relation] of relations.entries()) {
    const versions = typeAlike(relation.real, synthetic[i], holdout?.[i], incomplete?.[i]);
    const history = relation.history && { entity: relation.history.link.columns, order: relation.history.order };
    subjects.push(toSubject(relation, versions, facts, history ?? person));
    await run.pause();
  }
  return subjects;
}

/** The denoisers of a model that learned each table. Refuses a model of other data. */
async function readDenoisers(given: FittedModel | string, dataset: Dataset, relations: readonly Relation[]) {
  const model = await openModel(given);
  matchModel(model, dataset);
  const all = [...model.tables, ...(model.histories?.tables.flatMap((table) => table.model ?? []) ?? [])];
  const own = ({ name }: Relation): TableModel[] =>
    all.filter(({ spec, isConstant }) => !isConstant && (dataset.single || spec.name === name));
  return new Map(relations.map((relation) => [relation, own(relation)]));
}

async function readSubjects(
  real: unknown,
  synthetic: unknown,
  options: ParsedOptions,
  run: Run,
): Promise<Pick<EvaluationPlan, "subjects" | "person" | "declarations" | "denoisers">> {
  const settings = settingsFor("read", options);
  const several = await isDatabase(real, settings, run);
  const dataset = await readDataset(real, several ? "database" : "table", settings, run);
  const schema = dataset.single && (await readSchema(options.schema, run));
  const profile = profileReal(dataset, options, run, schema);
  const { relations, person, declarations } = profile;
  const denoisers = options.model ? await readDenoisers(options.model, dataset, relations) : undefined;
  const match = async (data: unknown, role: keyof Versions): Promise<Table[]> => {
    // Generated files have no title or footer, and would lose rows in their place.
    const around = role === "synthetic" && { skipRows: undefined, skipFooter: undefined };
    const reading = { ...settings, ...around, schema: undefined };
    if (several && typeof data === "string" && data === real) return relations.map((relation) => relation.real);
    if (!several && !(await isDatabase(data, settings, run))) {
      const table = refuseEmpty(await readTable(data, reading, run), role);
      return [matchTable(relations[0].real, table, `the ${role} table`)];
    }
    if (!several || (typeof data !== "string" && !(await isDatabase(data)))) {
      const [is, other] = several ? ["a database", "a table"] : ["a table", "a database"];
      throw invalidData(`the real data is ${is} and the ${role} data ${other}; give two of a kind`);
    }
    return matchDatabase(relations, (await readDataset(data, "database", reading, run)).tables, role);
  };
  const others = {
    synthetic: await match(synthetic, "synthetic"),
    holdout: options.holdout ? await match(options.holdout, "holdout") : undefined,
    incomplete: options.incomplete ? await match(options.incomplete, "incomplete") : undefined,
  };
  return { subjects: await subjectsOf(profile, others, run), person, declarations, denoisers };
}

/** Finds a label given as table.column or, if only one table has that column, by its name alone. */
function findLabel(relations: readonly Relation[], label: string): EvaluationPlan["label"] {
  const columns = relations.flatMap((relation) =>
    relation.real.columns.map(({ name, schema }, position) => ({ relation, position, name, schema })),
  );
  const bare = columns.filter(({ name }) => name === label);
  if (bare.some(({ relation }) => relation !== bare[0].relation)) {
    throw invalidOption(`several tables have the column ${quote(label)}; give --label as table.column`);
  }
  const names = columns.map(({ relation, name }) => (relations.length > 1 ? `${relation.name}.${name}` : name));
  const found = bare.length === 1 ? bare[0] : columns[findColumn(names, label, "--label")];
  if (found.schema.type === "id" || found.relation.isKey(found.position)) throw idAsLabel(label);
  return found;
}

/** The tables whose real rows may appear in the synthetic data. None with personal data is among them. */
export function findCopyable(relations: readonly Relation[], keep: ParsedOptions["keep"]): Relation[] {
  if (keep === false) return [];
  const named = namedTables(relations, keep ?? [], "--keep");
  return relations.filter((each) => (named.has(each) ? personalColumns(each).length === 0 : isLookup(each)));
}

/** Measures how like the real data the synthetic data is, how useful, and whether it copies real rows. */
export async function evaluate(
  real: Data | DatabaseData,
  synthetic: Data | DatabaseData,
  given: EvaluateOptions = {},
): Promise<EvaluateSummary> {
  const options = parseOptions("evaluate", given);
  const { holdout, incomplete, label, keep, queries, html } = options;
  // `auto` times large networks, which says nothing about ones as small as these.
  const run = await Job.start({ ...options, device: options.device === "auto" ? "cpu" : options.device });
  const sides = [real, synthetic, holdout, incomplete];
  const inputs = [...(await sourcesOf(...sides)), ...pathsAmong(queries, options.schema, options.model)];
  await warnOfUnusedReading(sides, settingsFor("read", options), run);

  const produce = async (): Promise<{ evaluation: Evaluation; page: string }> => {
    const workload = queries === undefined ? undefined : await readWorkload(queries);
    const { subjects, ...attacked } = await readSubjects(real, synthetic, options, run);
    const relations = subjects.map(({ relation }) => relation);
    const predicted = label === undefined ? undefined : findLabel(relations, label);
    const copyable = findCopyable(relations, keep);
    const plan = { subjects, ...attacked, label: predicted, copyable, workload, seed: run.seed };
    const evaluation = await runEvaluation(plan, run);
    if (options.model) evaluation.notes.unshift(...describeInReport((await openModel(options.model)).privacy));
    if (html === undefined) return { evaluation, page: "" };
    run.report("drawing the page", 0, 1);
    const { renderReport } = await import("../evaluate/report/page.js");
    const page = renderReport({ evaluation, subjects });
    await run.pause();
    return { evaluation, page };
  };
  const { evaluation } = await writeResult(html, inputs, produce, ({ page }) => page);
  return { ...evaluation, warningDetails: run.warningDetails };
}
