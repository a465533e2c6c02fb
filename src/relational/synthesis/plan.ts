/** Studies a real database: which tables are kept, what its keys and facts are, and which hidden columns each table gets. */

import { countCodes, indices, sum } from "../../base/arrays.js";
import { invalidData, invalidSchema } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { counted, quote, quoteAll } from "../../base/text.js";
import type { Fact } from "../../constraints/constraint.js";
import { isIgnored } from "../../constraints/evidence.js";
import { describeColumns, NO_KEY, ORPHAN } from "../../constraints/keys.js";
import { readRules } from "../../constraints/kinds/rule.js";
import { refuseViolatingValues } from "../../constraints/kinds/value.js";
import { unknownTypes } from "../../constraints/polymorphic.js";
import { reportViolations } from "../../constraints/rules/choose.js";
import { conceal } from "../../pii/placeholders.js";
import { hideLike } from "../../pii/rare.js";
import type { Declaration } from "../../schema/schema.js";
import { columnSpecOf } from "../../synthesizer/table-model.js";
import { buildCells, type Cell } from "../../table/column.js";
import { type ColumnSchema, limitsOf } from "../../table/column-schema.js";
import { holdsDates } from "../../table/histories/order.js";
import { inferColumn } from "../../table/inference/infer.js";
import { Table } from "../../table/table.js";
import { isFaked, presentCells, type TypedColumn, type TypedTable } from "../../table/typed.js";
import { checkCrossRules, type DeclaredRules, declaredBounds, readDeclaredRules } from "../cross-rules.js";
import { describeFact, type FoundFact, isEnforced } from "../facts/found.js";
import { searchFacts } from "../facts/search.js";
import { specifyFacts } from "../facts/specify.js";
import { fitFeatures, ignoring } from "../features.js";
import { describeHistoryFact, planHistory } from "../history/plan.js";
import { keyPathsOf } from "../key-paths.js";
import { depthsOf, generationOrder, isLate } from "../order.js";
import type { Link, Relation } from "../relation.js";
import { conformToRules } from "./conform.js";
import { findParticipation, orderLinks, realParents, realPlaces, studyLink } from "./link-study.js";
import { chooseKept, type KeptReason } from "./lookups.js";
import { TableRows } from "./rows.js";
import { modelRules, type TableRules } from "./rules.js";
import type { LinkSpec, RelationSpec } from "./spec.js";
import { summarise } from "./summaries.js";
import { estimateCounts, type WholeDatabase, wholeKeyOf } from "./whole.js";

interface PlanOptions {
  readonly declarations: ReadonlyMap<string, Declaration>;
  /** Rules beside the declared ones, which name their table. */
  readonly rules: readonly string[];
  readonly keep?: string | readonly string[] | false;
  readonly isSplit?: boolean;
  /** Present if the tables are a sample. */
  readonly whole?: WholeDatabase;
}

/** A pure function of the real database. Any of its tables can be learned from it alone. */
export interface DatabasePlan {
  /** The real rows, in the order of generation. Their specs lack only the affinities and the marginals. */
  readonly tables: readonly TableRows[];
  /** For each table, the rules that its model enforces. */
  readonly rules: readonly (readonly string[])[];
  /** For each table, the facts that its schema switches off, but for those across tables and from row to row. */
  readonly ignoreFacts: readonly (readonly string[] | undefined)[];
  /** Whether the tables are the two halves of one, so that a fact which one lacks may be the other's. */
  readonly isSplit?: boolean;
  readonly facts: readonly Fact[];
}

/** A kept table with at most this many rows gets a hidden column that names each row, for its children to see. */
const MOST_IDENTITIES = 255;

function reportOrphans(link: Link, isKept: boolean, run: Run): void {
  const rows = indices(link.parentOf.length).filter((row) => link.parentOf[row] === ORPHAN);
  if (rows.length === 0) return;
  const types = link.type
    ? unknownTypes(link.child.real.columns[link.columns[link.columns.length - 1]], link.type)
    : [];
  const strays = types.length > 0 ? ` or have a type without a table (${quoteAll(types.map(String))})` : "";
  const fate = isKept
    ? "they are kept as they are"
    : `in the output all such keys ${link.parentOf.some((row) => row >= 0) ? "name a parent" : "are null"}`;
  const message =
    `${describeColumns(link.child.name, link.keyColumns)} has ${counted(rows.length, "orphan")}, which name no row of ` +
    `table ${quote(link.parent.name)}${strays}, the first in row ${rows[0] + 1}; ${fate}`;
  run.warn({ code: "orphan_keys", table: link.child.name, column: link.keyColumns[0].name, message });
}

/** A type column may be a key to a table of types. New rows of that table would have keys that name no type. */
function refuseNewTypes({ child, parent, columns, type, keyColumns }: Link): void {
  if (type || !child.toParents.some((other) => other.type && columns.includes(other.columns[other.columns.length - 1])))
    return;
  throw invalidSchema(
    `${describeColumns(child.name, keyColumns)} holds the types of a polymorphic key and refers to table ` +
      `${quote(parent.name)}, whose rows would be new; name that table in --keep`,
  );
}

function refuseKeyCycle(link: Link, order: readonly Relation[]): void {
  const { child, columns } = link;
  const isEarlyKey = (position: number): boolean =>
    child.toParents.some((other) => !isLate(other, order) && other.columns.includes(position));
  if (!isLate(link, order) || columns.some((at) => !child.primaryKey.includes(at) && !isEarlyKey(at))) return;
  if (columns.every(isEarlyKey)) return;
  throw invalidSchema(
    `the foreign key ${quote(link.name)} is part of its table's primary key and closes a cycle, so no row could come ` +
      "first; remove that foreign key in a schema",
  );
}

/** How a column is learned, where its part in a key or a fact calls for another type than it has. */
function schemaFor(relation: Relation, position: number, copied?: TypedColumn): ColumnSchema {
  const column = relation.real.columns[position];
  const { schema } = column;
  if (copied && isFaked(copied.schema) && schema.type !== "id") {
    const { value: _, ...theirs } = copied.schema;
    return { ...theirs, nulls: schema.nulls, ...(schema.value !== undefined && { value: schema.value }) };
  }
  if (schema.value !== undefined) return schema;
  const isAlone = relation.uniqueSets.some((set) => set.length === 1 && set[0] === position);
  const isOwnKey = relation.primaryKey.includes(position);
  if (!(isAlone || isOwnKey) || relation.toParents.some(({ columns }) => columns.includes(position))) return schema;
  if (schema.type === "id") {
    // A calendar's days are modelled, and made unique afterwards.
    const inferred = { ...column, schema: inferColumn(column).schema };
    return isOwnKey && holdsDates(inferred) && presentCells(column).every((cell) => /\D/.test(String(cell)))
      ? inferred.schema
      : schema;
  }
  if (schema.type === "text" && schema.fake) return { ...schema, unique: true };
  const isName = schema.type === "integer" || schema.type === "category";
  const mostlyDiffers = 2 * presentCells(column).length > relation.real.rowCount;
  return isName && (isAlone || mostlyDiffers) ? { type: "id", nulls: schema.nulls, ...limitsOf(schema) } : schema;
}

/** The real cells of a column that has a fixed value stay out of the model. */
function keptCellsOf({ cells, codes, schema }: TypedColumn): Cell[] {
  return Array.from(codes, (code) => (schema.value === undefined ? cells[code] : null));
}

class Planner {
  private readonly tables: TableRows[] = [];
  /** The texts of the facts from row to row that a schema switches off. */
  readonly ignoredInHistories = new Map<Relation, string[]>();
  readonly #links = new Map<Relation, Link[]>();
  readonly #specs = new Map<Link, LinkSpec>();

  constructor(
    private readonly order: readonly Relation[],
    private readonly facts: readonly FoundFact[],
    private readonly kept: ReadonlyMap<Relation, KeptReason>,
    private readonly rules: readonly TableRules[],
    private readonly across: DeclaredRules["across"],
    private readonly declarations: PlanOptions["declarations"],
    private readonly whole: PlanOptions["whole"],
  ) {}

  async plan(run: Run): Promise<TableRows[]> {
    const { order, kept, rules } = this;
    for (const [index, relation] of order.entries()) {
      await run.pause();
      const links = orderLinks(relation, order, [...kept.keys()]);
      for (const [at, link] of links.entries()) this.#specs.set(link, studyLink(links, at, order, rules[index]));
      this.#links.set(relation, links);
    }
    // Children come first, since their parents summarise them.
    for (const relation of order.toReversed()) await this.#addTable(relation, run);
    return this.tables;
  }

  #specOf = (link: Link): LinkSpec => this.#specs.get(link) as LinkSpec;
  #placeOf = (link: Link): number => (this.#links.get(link.child) as Link[]).indexOf(link);

  async #addTable(relation: Relation, run: Run): Promise<void> {
    await run.pause();
    const { order } = this;
    const { name, real } = relation;
    const index = order.indexOf(relation);
    const links = this.#links.get(relation) as Link[];
    const specs = links.map(this.#specOf);

    const reason = this.kept.get(relation);
    const facts = this.facts.filter((fact) => fact.relation === relation);
    const copied = new Map(facts.flatMap((fact) => (fact.kind === "copy" ? [[fact.column, fact.source]] : [])));
    const isAlwaysCopied = (at: number) => copied.get(at)?.path.every((link) => !realParents(link).includes(NO_KEY));
    const counters = specs.flatMap(({ counter }) => counter?.column ?? []);
    const typed = real.columns.map((column, at): TypedColumn => {
      const isOpen = !reason && !counters.includes(at);
      return isOpen ? { ...column, schema: schemaFor(relation, at, copied.get(at)?.joined.column) } : column;
    });
    const filled = [...typed.keys()].filter(
      (at) =>
        counters.includes(at) ||
        links.some((link) => link.columns.includes(at) && !(isLate(link, order) && relation.primaryKey.includes(at))) ||
        (isAlwaysCopied(at) && isFaked(typed[at].schema)),
    );
    const keys = [...filled, ...relation.primaryKey];
    const columns = await conformToRules(relation, typed, reason ? [] : this.rules[index], keys, run);
    const hide = (type: ColumnSchema["type"], cellOf: (row: number) => Cell, isExact = false): number => {
      let hidden = `#${columns.length}`;
      while (real.columnNames.includes(hidden)) hidden += "#";
      const cells = buildCells(real.rowCount, cellOf);
      const column: TypedColumn = { name: hidden, storage: "value", schema: { type, nulls: [] }, ...cells };
      return columns.push(isExact ? column : hideLike(column, real.columns)) - 1;
    };

    const locate = { table: (other: Relation) => order.indexOf(other), link: this.#placeOf };
    const hidePlaces = (places: Float64Array): number =>
      hide(places.some((place) => place % 1 > 0) ? "number" : "integer", (row) =>
        places[row] >= 0 ? places[row] : null,
      );
    const bounds = await declaredBounds(order, relation, reason ? [] : this.across);
    const specified = specifyFacts(relation, facts, locate, hidePlaces, bounds);
    specified.across.push(...this.across.flatMap(({ sql, home }) => (home === name ? { sql } : [])));
    const hasIdentities = reason && real.rowCount <= MOST_IDENTITIES;
    if (hasIdentities) hide("category", (row) => `row ${row}`);
    for (const link of relation.fromChildren) {
      const spec = this.#specOf(link);
      const parentOf = realParents(link);
      const counts = countCodes(parentOf, real.rowCount);
      const estimates = estimateCounts(counts, link, this.whole);
      spec.count = hide("integer", (row) => estimates[row], true);
      if (link.child === relation) {
        const depths = depthsOf(parentOf);
        const rootsLoop = !link.isOptional && link.parentOf.some((parent) => parent >= 0);
        spec.tree = { depth: hide("integer", (row) => depths[row], true), rootsLoop };
      }
      // A history is its own summary: each row sees those before it.
      if (isLate(link, order) || this.kept.has(link.child) || hasIdentities || link.child.history?.link === link)
        continue;
      const summaries = summarise(this.tables[order.indexOf(link.child)].features, parentOf, counts);
      spec.summaries = summaries.map(({ type, cellOf }) => hide(type, cellOf));
    }

    const unseen = columns.length;
    const planning = relation.history && {
      order: relation.history.order,
      counter: specs[0].counter?.column,
      skipped: [...columns.keys()].filter(
        (at) =>
          at >= real.columns.length ||
          filled.includes(at) ||
          facts.some(({ column, kind }) => column === at && ["copy", "total", "serial"].includes(kind)),
      ),
      rules: this.rules[index].fromRowToRow,
      ignoreFacts: this.declarations.get(name)?.ignoreFacts,
    };
    const history =
      planning && !reason && real.rowCount > 0 ? await planHistory(links[0], [...columns], planning, run) : undefined;
    this.ignoredInHistories.set(relation, history?.ignored.map(({ text }) => text) ?? []);
    for (const { type, cells } of history?.hidden ?? []) hide(type, (row) => cells[row]);

    const table = new Table(columns, real.dialect, real.rowCount) as TypedTable;
    const isFeatureless = (at: number): boolean =>
      at >= unseen || filled.includes(at) || copied.has(at) || columns[at].schema.type === "id";
    const parents = links.map(realParents);
    const patternOf = (row: number): string => parents.map((parentOf) => Number(parentOf[row] !== NO_KEY)).join("");
    const isChecked = (at: number): boolean =>
      filled.includes(at) || isFaked(columns[at].schema) || facts.some(({ column }) => column === at);
    const spec: RelationSpec = {
      name,
      rowCount: real.rowCount,
      dialect: real.dialect,
      columns: columns.map(columnSpecOf),
      shown: real.columns.length,
      primaryKey: [...relation.primaryKey],
      unique: relation.uniqueSets,
      links: specs,
      nullPatterns: [...new Set(Array.from(indices(real.rowCount), patternOf))].sort(),
      traits: fitFeatures(conceal(ignoring(table, isFeatureless))),
      ...specified,
      history: history?.spec,
      checks: this.rules[index].filter(({ positions }) => reason || positions.some(isChecked)).map(({ sql }) => sql),
      filled,
      kept: reason && { reason, cells: columns.map(keptCellsOf) },
    };
    const rows = new TableRows(spec, index, table);
    rows.parents = parents;
    if (rows.earlyLinks.length > 0)
      rows.places = history?.places ?? realPlaces(links[0], specs[0].counter, rows.features);
    for (const link of relation.fromChildren) this.#specOf(link).fertility = findParticipation(rows, realParents(link));
    this.tables[index] = rows;
  }
}

export async function planDatabase(
  relations: readonly Relation[],
  { declarations, rules: given, keep, isSplit, whole }: PlanOptions,
  run: Run,
): Promise<DatabasePlan> {
  if (sum(relations.map(({ real }) => real.rowCount)) === 0) {
    throw invalidData("no table of the database has rows; give one with rows to learn from");
  }
  const order = generationOrder(relations);
  const paths = keyPathsOf(order);
  const declared = await readDeclaredRules(paths, given, ({ name }) => declarations.get(name)?.rules ?? []);
  const rules = declared.within;
  for (const [i, { real }] of order.entries()) await refuseViolatingValues(rules[i], real.columns);
  await checkCrossRules(paths, declared, { tables: new Map(order.map(({ name, real }) => [name, real])) }, run);
  const { facts: found, others } = await searchFacts(order, (name) => declarations.get(name)?.ignoreFacts, run);
  const kept = chooseKept(order, found, keep, run);
  for (const link of order.flatMap(({ toParents }) => toParents)) {
    // The orphans of a sample are mostly rows whose parent was not read.
    if (!wholeKeyOf(whole, link)) reportOrphans(link, kept.has(link.child), run);
    if (!kept.has(link.child)) refuseKeyCycle(link, order);
    if (!kept.has(link.parent)) refuseNewTypes(link);
  }
  const facts = found.filter((fact) => isEnforced(fact, kept));
  const planner = new Planner(order, facts, kept, rules, declared.across, declarations, whole);
  const tables = await planner.plan(run);
  const learned = tables.map(({ spec }, i) => modelRules(spec, rules[i]));
  for (const [i, { spec, table }] of tables.entries()) {
    // A rule that no table like this can meet is refused before the tables ahead of it are trained.
    const own = spec.kept || spec.rowCount === 0 ? [] : learned[i].map((sql) => ({ sql }));
    await reportViolations(await readRules(own, table.columns, spec.name), table, run);
  }
  const fromRowToRow = tables.flatMap(({ spec, table }) =>
    (spec.history?.facts ?? []).map((fact) => describeHistoryFact(spec.name, table.columnNames, fact)),
  );
  const ignoreFacts = order.map((relation) => {
    const across = others.flatMap((fact) => (fact.relation === relation ? [fact.text, fact.sql ?? fact.text] : []));
    const texts = [...across, ...(planner.ignoredInHistories.get(relation) ?? [])];
    return declarations.get(relation.name)?.ignoreFacts?.filter((text) => !isIgnored(text, texts));
  });
  return { tables, rules: learned, ignoreFacts, isSplit, facts: [...facts.map(describeFact), ...fromRowToRow] };
}
