import type { DeviceOptions } from "../base/device.js";
import { RelddpmError } from "../base/error.js";
import { freshSeed } from "../base/random.js";
import { Run, type RunOptions } from "../base/run.js";
import { quote, quotePath } from "../base/text.js";
import { parseJson } from "../base/validate.js";
import { matchDatabase, matchTable, typedLike } from "../evaluate/align.js";
import type { Evaluation } from "../evaluate/evaluation.js";
import { parseQueries, type Queries, splitStatements, type Workload } from "../evaluate/queries/workload.js";
import { runStudy, type Study } from "../evaluate/study.js";
import { type Subject, toSubject } from "../evaluate/subject.js";
import { readWholeFile } from "../io/files.js";
import { resolveColumns } from "../pii/profile.js";
import { searchFacts } from "../relational/facts/find.js";
import { buildKeyGraph, namedTables } from "../relational/key-graph.js";
import { generationOrder } from "../relational/order.js";
import type { Relation } from "../relational/relation.js";
import { isLookup, personalColumns } from "../relational/synthesis/lookups.js";
import type { Declaration } from "../schema/schema.js";
import { findColumn, Table } from "../table/table.js";
import { type Data, loadTable, pathsAmong, readTable, writeResult } from "./data.js";
import { type DatabaseData, filesWithin, isDatabase, loadDatabase } from "./database.js";
import { devices } from "./device.js";
import { warnOfDoubts } from "./learn-database.js";
import {
  checkOptions,
  ENGINE_RULES,
  JOB_RULES,
  type Rule,
  type Rules,
  SCHEMA_RULES,
  type SchemaOptions,
  TEXT,
  TEXTS,
} from "./options.js";
import { inferenceOptions } from "./read-typed.js";

export interface EvaluateOptions extends RunOptions, DeviceOptions, SchemaOptions {
  /** Real rows that the synthesizer has not seen. Every figure then stands beside what they score. */
  holdout?: Data | DatabaseData;
  /** A column to predict, for usefulness on the holdout. In a database: `table.column`. */
  label?: string;
  /** The database that was completed into the synthetic one. */
  incomplete?: Data | DatabaseData;
  /** Aggregate queries, or the path of a JSON or SQL file of them. Default with `incomplete`: 500 random ones. */
  queries?: Queries | string;
  /** Tables of a database that were copied on purpose, beside small lookup tables. Their real rows are no finding. */
  keep?: string | readonly string[];
  /** A file to write the report to, as one page that opens offline. It is checked before any work. */
  html?: string;
  /** The same seed, input, options and machine give the same figures. Default: a fresh seed, given in the result. */
  seed?: number;
}

const pathOr = (what: string): Rule => [
  `${what} or the path of one`,
  (value) => TEXT[1](value) || (typeof value === "object" && value !== null),
];

const RULES: Rules<EvaluateOptions> = {
  ...ENGINE_RULES,
  ...SCHEMA_RULES,
  holdout: pathOr("a table or database"),
  label: TEXT,
  incomplete: pathOr("a database"),
  queries: pathOr("a set of queries"),
  keep: TEXTS,
  html: TEXT,
  seed: JOB_RULES.seed,
};

async function readWorkload(queries: Queries | string): Promise<Workload> {
  if (typeof queries !== "string") return parseQueries(queries);
  const text = new TextDecoder().decode(await readWholeFile(queries, "queries file"));
  if (!/^\s*[[{]/.test(text)) return parseQueries(splitStatements(text));
  return parseQueries(parseJson(text, "invalid_option", `the queries file ${quotePath(queries)}`, "correct it"));
}

async function readSide(data: Data, role: string, options: SchemaOptions, run: Run): Promise<Table> {
  const table = await readTable(data, options, run);
  if (table.rowCount > 0) return table;
  throw new RelddpmError("invalid_data", `the ${role} table has no rows; give one with rows to compare`);
}

function idAsLabel(label: string): RelddpmError {
  return new RelddpmError(
    "invalid_option",
    `the label ${quote(label)} is an id or a key, which cannot be predicted; name another column, or declare its type in a schema`,
  );
}

/** Inference never takes a label for an id, so its column is first typed as if it were none. */
function typeTables(
  tables: ReadonlyMap<string, Table>,
  declarations: ReadonlyMap<string, Declaration>,
  options: EvaluateOptions,
  run: Run,
): Relation[] {
  for (const [name, { columns, dialect, rowCount }] of tables) {
    const label = columns.find((column) => column.name === options.label);
    if (!label) continue;
    const declared = new Map([[label.name, declarations.get(name)?.columns?.get(label.name) ?? {}]]);
    const [{ schema }] = resolveColumns(new Table([label], dialect, rowCount), { columns: declared });
    if (schema.type === "id") throw idAsLabel(label.name);
  }
  const doubts: string[] = [];
  const onDoubt = (doubt: string): number => doubts.push(doubt);
  const relations = buildKeyGraph(tables, declarations, { ...inferenceOptions(options, run), onDoubt });
  warnOfDoubts(doubts, [...relations.filter(isLookup), ...namedTables(relations, options.keep ?? [], "--keep")], run);
  return relations;
}

/** A single table is a database of one table, without foreign keys. */
async function readRelations(real: Data | DatabaseData, options: EvaluateOptions, run: Run): Promise<Relation[]> {
  if (await isDatabase(real, options)) {
    const { tables, declarations } = await loadDatabase(real as DatabaseData, options, run);
    if (tables.size > 0) return typeTables(tables, declarations, options, run);
    throw new RelddpmError("invalid_data", "the real database has no tables; give one with tables to compare");
  }
  const { name, table, declaration } = await loadTable(real as Data, options, run);
  return typeTables(
    new Map([[name, await readSide(table, "real", options, run)]]),
    new Map([[name, { ...declaration, foreignKeys: [] }]]),
    options,
    run,
  );
}

async function readSubjects(
  real: Data | DatabaseData,
  synthetic: Data | DatabaseData,
  options: EvaluateOptions,
  run: Run,
): Promise<Subject[]> {
  const relations = await readRelations(real, options, run);
  const several = await isDatabase(real, options);
  const match = async (data: Data | DatabaseData, role: string): Promise<Table[]> => {
    // Generated files have no title or footer, and would lose rows in their place.
    const around = role === "synthetic" && { skipRows: undefined, skipFooter: undefined };
    const reading = { ...options, ...around, schema: undefined };
    if (several && typeof data === "string" && data === real) return relations.map((relation) => relation.real);
    if (!several && !(await isDatabase(data, options))) {
      return [matchTable(relations[0].real, await readSide(data as Data, role, reading, run), `the ${role} table`)];
    }
    if (!several || (typeof data !== "string" && !(await isDatabase(data)))) {
      const [is, other] = several ? ["a database", "a table"] : ["a table", "a database"];
      throw new RelddpmError(
        "invalid_data",
        `the real data is ${is} and the ${role} data ${other}; give two of a kind`,
      );
    }
    const { tables } = await loadDatabase(data as DatabaseData, reading, run);
    return matchDatabase(new Map(relations.map((relation) => [relation.name, relation.real])), tables, role);
  };
  const made = await match(synthetic, "synthetic");
  const holdout = options.holdout && (await match(options.holdout, "holdout"));
  const incomplete = options.incomplete && (await match(options.incomplete, "incomplete"));

  const facts = searchFacts(generationOrder(relations));
  const subjects: Subject[] = [];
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

/** A column's own name will do where no other table has it. */
function findNamed(subjects: readonly Subject[], label: string): NonNullable<Study["label"]> {
  const columns = subjects.flatMap((subject) =>
    subject.tables.real.columnNames.map((name, position) => ({ subject, position, name })),
  );
  const bare = columns.filter(({ name }) => name === label);
  if (bare.length === 1) return bare[0];
  if (bare.some(({ subject }) => subject !== bare[0].subject)) {
    throw new RelddpmError(
      "invalid_option",
      `several tables have the column ${quote(label)}; give --label as table.column`,
    );
  }
  const names = columns.map(({ subject, name }) => (subjects.length > 1 ? `${subject.relation.name}.${name}` : name));
  return columns[findColumn(names, label, "--label")];
}

function findLabel(subjects: readonly Subject[], label: string): Study["label"] {
  const found = findNamed(subjects, label);
  const { relation, tables } = found.subject;
  if (tables.real.columns[found.position].schema.type !== "id" && !relation.isKey(found.position)) return found;
  throw idAsLabel(label);
}

/** Personal data is a finding even in a table that was kept on purpose. */
function findCopyable(subjects: readonly Subject[], keep: EvaluateOptions["keep"] = []): Set<Subject> {
  const relations = subjects.map(({ relation }) => relation);
  const named = namedTables(relations, keep, "--keep");
  const isCopyable = ({ relation }: Subject): boolean =>
    named.has(relation) ? personalColumns(relation).length === 0 : isLookup(relation);
  return new Set(subjects.filter(isCopyable));
}

/** Measures how like the real data the synthetic data is, how useful, and whether it copies real rows. */
export async function evaluate(
  real: Data | DatabaseData,
  synthetic: Data | DatabaseData,
  options: EvaluateOptions = {},
): Promise<Evaluation> {
  checkOptions(options, RULES);
  const { holdout, incomplete, label, queries, schema, html, seed = freshSeed() } = options;
  const run = new Run(options);
  // The trial behind `auto` says nothing about networks as small as these.
  run.device = await devices.choose(run.device, run);
  const data = [real, synthetic, holdout, incomplete];
  const tableFiles = data.flatMap((each) =>
    typeof each === "object" && each?.constructor === Object ? Object.values(each) : [],
  );
  const inputs = pathsAmong(
    ...data,
    ...tableFiles,
    ...(await Promise.all(data.map(filesWithin))).flat(),
    queries,
    schema,
  );

  const produce = async (): Promise<{ evaluation: Evaluation; page: string }> => {
    const workload = queries === undefined ? undefined : await readWorkload(queries);
    const subjects = await readSubjects(real, synthetic, options, run);
    const predicted = label === undefined ? undefined : findLabel(subjects, label);
    const copyable = findCopyable(subjects, options.keep);
    const evaluation = await runStudy({ subjects, label: predicted, copyable, workload, seed }, run);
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
  return (await writeResult(html, inputs, produce, ({ page }) => page)).evaluation;
}
