import { existsSync } from "node:fs";
import { sum } from "../base/arrays.js";
import { invalidOption } from "../base/error.js";
import { Run } from "../base/run.js";
import { holdsSecret } from "../base/secrets.js";
import { quotePath } from "../base/text.js";
import { trialFakes } from "../codec/json/write.js";
import { warnOfUnknownFacts } from "../constraints/evidence.js";
import { NO_KEY, ORPHAN } from "../constraints/keys.js";
import { declaredOrderings } from "../constraints/rules/choose.js";
import { suggestRules } from "../constraints/rules/find.js";
import { isModelFile } from "../io/model-file.js";
import { resolveWithHistory } from "../pii/entity.js";
import { fieldGroupsOf, listFields } from "../pii/json/fields.js";
import { countingEntities } from "../pii/people.js";
import { resolveTables, withInferences } from "../pii/profile.js";
import { refuseUnsettled } from "../pii/strict.js";
import { describeFact, describeUnkept, isEnforced } from "../relational/facts/found.js";
import { searchFacts } from "../relational/facts/search.js";
import { markHistories } from "../relational/history/links.js";
import { generationOrder } from "../relational/order.js";
import type { Link } from "../relational/relation.js";
import { chooseKept } from "../relational/synthesis/lookups.js";
import { childrenIn, wholeKeyOf } from "../relational/synthesis/whole.js";
import type { Declaration } from "../schema/schema.js";
import type { Cell } from "../table/column.js";
import { namesSecret } from "../table/inference/column-name.js";
import type { Inference } from "../table/inference/infer.js";
import type { Table } from "../table/table.js";
import { isFaked, presentCounts, type TypedColumn } from "../table/typed.js";
import { type Data, type Database, type DatabaseData, isDatabase, pathsAmong, sourcesOf } from "./data.js";
import { firstConfig } from "./first-config.js";
import { FittedModel } from "./handles.js";
import { inspectChildHistory, inspectHistory } from "./inspect-history.js";
import {
  type ColumnInspection,
  type Findings,
  type Inspection,
  inspectModel,
  schemaOf,
  type TableInspection,
} from "./inspection.js";
import type { Model } from "./model.js";
import { flagOf } from "./options/definitions.js";
import {
  type OptionsOf,
  type ParsedOptions,
  parseOptions,
  refuseForKind,
  type Settings,
  settingsFor,
} from "./options/parse.js";
import { hideInDatabase, hideInTable, listRare, listRareInModel, namedColumnsOf } from "./pipeline/privacy.js";
import { profileRelations, warnOfValues } from "./pipeline/profile.js";
import { type Dataset, openData, warnOfUnusedReading } from "./pipeline/read.js";
import { openModel } from "./pipeline/reuse.js";
import { writeResult } from "./pipeline/write.js";

export interface InspectOptions extends OptionsOf<"inspect"> {}

type Subject = Data | DatabaseData | Model<Table | Database>;

/** The commonest value or, in a column of ids or fake values, one such as generated rows will hold. */
function exampleOf(column: TypedColumn, position: number, present: readonly [Cell, number][]): Cell {
  if (present.length === 0 || column.schema.type === "ignore") return null;
  if (!isFaked(column.schema)) {
    const [commonest] = present.reduce((a, b) => (b[1] > a[1] ? b : a));
    const isSecret =
      column.schema.type !== "boolean" &&
      (namesSecret(column.name) === "surely" ||
        holdsSecret(String(commonest)) ||
        (namesSecret(column.name) && column.privacy?.isShown));
    return isSecret ? "***" : commonest;
  }
  return trialFakes(column, position, ["example", position], column.cells)(0);
}

function inspectColumn(column: TypedColumn, position: number, { reason, warning }: Inference): ColumnInspection {
  const present = presentCounts(column);
  const fields = listFields(fieldGroupsOf(column)).map(({ path, column: { schema } }) => ({
    path,
    type: schema.type,
    ...(schema.fake && { fake: schema.fake }),
  }));
  return {
    name: column.name,
    ...column.schema,
    reason,
    ...(warning && { doubt: warning.message }),
    missing: column.codes.length - sum(present.map(([, count]) => count)),
    distinct: present.length,
    example: exampleOf(column, position, present),
    ...(fields.length > 0 && { fields }),
  };
}

async function inspectTable(
  name: string,
  table: Table,
  declaration: Declaration,
  inferences: readonly Inference[],
  run: Run,
  /** The columns, beside the keys, in which no rule is looked for. */
  skipped: readonly number[] = [],
): Promise<TableInspection> {
  const { primaryKey, foreignKeys = [], unique, rules = [], ignoreFacts, inferred } = declaration;
  const typed = withInferences(table, inferences);
  const keys = [...(primaryKey ?? []), ...foreignKeys.flatMap((key) => key.columns)];
  const hidden = [...skipped, ...keys.map((key) => table.columnNames.indexOf(key))];
  const orderings = await declaredOrderings(rules, typed, name);
  const suggested = await suggestRules(typed, { hidden, ignoreFacts, orderings }, run);
  return {
    name,
    rows: table.rowCount,
    columns: typed.columns.map((column, position) => inspectColumn(column, position, inferences[position])),
    primaryKey,
    isPrimaryKeyInferred: inferred?.primaryKey,
    unique,
    rules: [
      ...rules.map((sql) => ({ sql, found: false, kept: true })),
      ...suggested.filter(({ sql }) => !rules.includes(sql)).map((rule) => ({ ...rule, found: true })),
    ],
  };
}

function inspectLink(link: Link, whole: Dataset["whole"]) {
  const key = wholeKeyOf(whole, link);
  if (key) {
    const oneToOne = link.isOneToOne || (childrenIn(key) > 1 && key.histogram.every(([count]) => count <= 1));
    const rows = whole?.tables.find(({ name }) => name === key.table)?.rows ?? link.child.real.rowCount;
    return { oneToOne, missing: key.nulls, orphans: rows - key.nulls - childrenIn(key) };
  }
  const rowsWith = (mark: number): number => link.parentOf.filter((parent) => parent === mark).length;
  const counts = link.childCounts();
  return {
    oneToOne: link.isOneToOne || (sum(counts) > 1 && counts.every((count) => count <= 1)),
    missing: rowsWith(NO_KEY),
    orphans: rowsWith(ORPHAN),
  };
}

async function inspectData(dataset: Dataset, settings: Settings<"profile">, run: Run): Promise<Findings> {
  const { minCount, strict } = settings;
  if (dataset.single) {
    const { name, table } = dataset.single;
    const declaration = dataset.declarations.get(name) ?? {};
    const { inferences, history } = resolveWithHistory(table, declaration, {
      minCount,
      onWarning: (each) => run.warn(each),
    });
    const typed = withInferences(table, inferences);
    if (strict) refuseUnsettled([{ columns: typed.columns, declaration }], run.warningDetails);
    warnOfValues(typed.columns, undefined, run);
    const hiding = { ...settings, rules: declaration.rules ?? [] };
    const rareValues = listRare([await hideInTable({ name, table: countingEntities(typed, history) }, hiding, run)]);
    const inspected = await inspectTable(name, table, declaration, inferences, run);
    return { tables: [{ ...inspected, history: inspectHistory(typed, history, declaration) }], rareValues };
  }
  const { relations, warnExcept } = profileRelations(dataset, { minCount, strict }, run);
  warnExcept([]);
  markHistories(relations, dataset.declarations);
  const order = generationOrder(relations);
  const { facts, others } = await searchFacts(order, (name) => dataset.declarations.get(name)?.ignoreFacts, run);
  const kept = chooseKept(order, facts, undefined, run);
  const inferences = resolveTables(dataset.tables, dataset.declarations, { minCount });
  const tables: TableInspection[] = [];
  for (const relation of order) {
    const { name, real, toParents } = relation;
    const declaration = dataset.declarations.get(name) ?? {};
    const declared = declaration.foreignKeys ?? [];
    const inferred = declaration.inferred?.foreignKeys;
    const isDerived = (position: number): boolean =>
      facts.some(
        (fact) =>
          fact.relation === relation && fact.column === position && ["copy", "total", "serial"].includes(fact.kind),
      );
    const skipped = [...real.columns.keys()].filter((position) => kept.has(relation) || isDerived(position));
    const foreignKeys = declared.map((key, i) => ({ inferred, ...key, ...inspectLink(toParents[i], dataset.whole) }));
    const table = await inspectTable(name, real, declaration, inferences.get(name) ?? [], run, skipped);
    const history = kept.has(relation) ? undefined : inspectChildHistory(relation, declaration);
    const unkept = others.filter((fact) => fact.relation === relation && isEnforced(fact, kept));
    const rules = [...table.rules, ...unkept.flatMap((fact) => describeUnkept(fact, declaration))];
    const rows = dataset.whole?.tables.find((each) => each.name === name)?.rows ?? table.rows;
    tables.push({ ...table, rows, rules, foreignKeys, history, kept: kept.has(relation) || undefined });
    await run.pause();
  }
  await hideInDatabase(relations, dataset, settings, run);
  const rareValues = listRare(
    order.map((relation) => namedColumnsOf(relation, kept.has(relation), (table) => kept.has(table))),
  );
  return { tables, facts: facts.filter((fact) => isEnforced(fact, kept)).map(describeFact), rareValues };
}

interface Examined {
  inspection: Inspection;
  /** Present if that option is. */
  types?: string;
  /** What was read, unless the subject is a model. */
  dataset?: Dataset;
}

/** `inspect`, without writing any file. */
export async function examine(subject: Subject, options: ParsedOptions): Promise<Examined> {
  const run = new Run(settingsFor("run", options));
  const reading = settingsFor("read", options);
  const isModel = subject instanceof FittedModel || (typeof subject === "string" && (await isModelFile(subject)));
  const typing = options.types === undefined ? undefined : await import("./table-types.js");
  let findings: Findings;
  let types: string | undefined;
  let dataset: Dataset | undefined;
  if (isModel) {
    const model = await openModel(subject);
    const { privacy } = model;
    findings = { ...inspectModel(model), ...(privacy ? { privacy } : { rareValues: listRareInModel(model) }) };
    const refused = (["schema", "minCount", "hideRare", "strict", "entity", "order", "readRows"] as const).find(
      (name) => options[name] !== undefined,
    );
    const reason = "applies to data, and a model keeps the one it was fitted with";
    if (refused) throw invalidOption(`${flagOf(refused)} ${reason}; leave it out`);
    if (options.histories === false) throw invalidOption(`--no-histories ${reason}; leave it out`);
    if (options.writeConfig)
      throw invalidOption("--write-config describes data, and this is a model; inspect its data");
    await warnOfUnusedReading([], reading, run);
    types = await typing?.typesOfModel(model, run);
  } else {
    const kind = (await isDatabase(subject, reading, run)) ? "database" : "table";
    refuseForKind("inspect", options, kind);
    const sampling = kind === "database" ? { hideRare: options.hideRare } : undefined;
    dataset = await (await openData(subject, reading, run, { kind, sampling })).read();
    findings = await inspectData(dataset, settingsFor("profile", options), run);
    types = typing?.typesOfData(dataset, options.minCount);
    for (const { name, rules } of findings.tables.filter(({ history }) => !history)) {
      const texts = rules.map(({ sql }) => sql);
      warnOfUnknownFacts(name, texts, dataset.declarations.get(name)?.ignoreFacts ?? [], run);
    }
  }
  await run.pause();
  const [kind, schema] = [isModel ? "model" : "data", schemaOf(findings.tables)] as const;
  const { warningDetails } = run;
  return { inspection: { command: "inspect", kind, ...findings, schema, warningDetails }, types, dataset };
}

/** Describes data or a model: its tables with their columns, keys and rules. */
export async function inspect(subject: Subject, given: InspectOptions = {}): Promise<Inspection> {
  const options = parseOptions("inspect", given);
  const inputs = [...(await sourcesOf(subject)), ...pathsAmong(options.schema)];
  const { output, types, writeConfig } = options;
  if (writeConfig !== undefined && existsSync(writeConfig))
    throw invalidOption(
      `--write-config names ${quotePath(writeConfig)}, which exists; remove it, or name another file`,
    );
  const data = typeof subject === "string" ? subject : undefined;
  const described = () =>
    writeResult(
      types,
      inputs,
      () => examine(subject, options),
      (result) => result.types ?? "",
    );
  const inspected = async (): Promise<Inspection> => (await described()).inspection;
  const configured = () =>
    writeResult(writeConfig, inputs, inspected, (each) => firstConfig(String(writeConfig), data, each, options));
  return writeResult(output, inputs, configured, ({ schema }) => `${JSON.stringify(schema, null, 2)}\n`);
}
