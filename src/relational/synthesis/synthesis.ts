/** Generating a database from its model, as one or more chunks. */

import { sum } from "../../base/arrays.js";
import { invalidData, unsatisfiable } from "../../base/error.js";
import type { RandomKey } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import { counted, nearestNames, quote } from "../../base/text.js";
import type { Block, Constraint } from "../../constraints/constraint.js";
import { type RuleSpec, readFormula, ruleConstraints } from "../../constraints/kinds/rule.js";
import { type Formula, type Heading, positionsIn } from "../../expression/bind.js";
import { evaluateTerms } from "../../expression/evaluate.js";
import { refusal } from "../../expression/expression.js";
import { findUnknownCategory } from "../../expression/unknown-categories.js";
import { checkRule } from "../../synthesizer/conditions/read.js";
import { reconcile } from "../../synthesizer/conditions/reconcile.js";
import { type ConditionSummary, planWhere } from "../../synthesizer/where.js";
import { Table } from "../../table/table.js";
import type { TypedTable } from "../../table/typed.js";
import { readDeclaredRules } from "../cross-rules.js";
import { ChunkMaker, type ChunkPlan } from "./chunk.js";
import { blockOfTables, databaseConstraints, isFresh, storedPaths, uniqueSpecs } from "./constraints.js";
import type { WantedTable } from "./draw.js";
import { givenRows, keptRows } from "./fixed.js";
import { TableRows, type Tables } from "./rows.js";
import { findSubject, headingOf, modelRules } from "./rules.js";
import { type Scales, scalesOf } from "./scales.js";
import type { DatabaseModel, RelationSpec } from "./spec.js";

export interface SynthesisOptions {
  readonly scale: Scales;
  readonly where?: string;
  /** The table that `where` is about. Default: the one that it names. */
  readonly subject?: number;
  readonly given?: ReadonlyMap<string, Table>;
  readonly rules?: readonly string[];
  /** More rules for a table, which need not name it. */
  readonly checks?: (table: string, columns: readonly Heading[]) => Promise<string[]>;
  readonly guidance?: number;
  readonly key: RandomKey;
  /** The most rows of a chunk. Default: once to twice those of the real database, within bounds. */
  readonly chunkRows?: number;
  /** The number of chunks, in place of `chunkRows`. */
  readonly chunks?: number;
}

/** Below the first, the fixed cost of a chunk starts to show. */
const CHUNK_ROWS = { least: 10_000, most: 1_000_000 };

/** As many as can be, for shards to share, while each is as large as the real database and so has room for its hubs. */
function usualChunks(rows: number, realRows: number): number {
  return Math.max(Math.floor(rows / Math.max(realRows, CHUNK_ROWS.least)), Math.ceil(rows / CHUNK_ROWS.most));
}

/** Whether rows of different chunks are sure to differ wherever they must. */
function isDivisible(specs: readonly RelationSpec[]): boolean {
  return specs.every((spec, index) => {
    const isNew = (link: number): boolean => !specs[spec.links[link].parent].kept;
    const isUniqueAcross = (set: readonly number[]): boolean =>
      set.some((position) => isFresh(spec, position)) ||
      spec.links.some(({ columns }, link) => isNew(link) && columns.every((position) => set.includes(position)));
    const linksDivide = spec.links.every(
      ({ single, rivals, counter, parent }, link) =>
        isNew(link) || parent >= index || !(single || counter || (rivals?.strict && !rivals.links.some(isNew))),
    );
    // A kept parent's children would be counted and numbered anew in each chunk.
    if (spec.kept ? spec.across?.length : spec.serials?.some(({ link }) => !isNew(link))) return false;
    return spec.kept || (uniqueSpecs(spec).every(({ columns }) => isUniqueAcross(columns)) && linksDivide);
  });
}

/** An output's chunks, and about how many rows are generated in all. `obstacle` says why there can only be one chunk. */
export function measureOutput(
  specs: readonly RelationSpec[],
  { scale, given, chunkRows }: Pick<SynthesisOptions, "scale" | "given" | "chunkRows">,
): { chunks: number; rows: number; obstacle?: string } {
  const realRows = sum(specs.map(({ kept, rowCount }) => (kept ? 0 : rowCount)));
  const scales = scalesOf(specs, scale, given);
  const sizes = specs.flatMap(({ kept, rowCount }, index) =>
    kept || rowCount === 0 ? [] : scales[index].factor * rowCount,
  );
  const exact = typeof scale === "number" ? scale * realRows : sum(sizes);
  const rows = Math.round(exact);
  if (given?.size) return { chunks: 1, rows, obstacle: "tables are given" };
  if (!isDivisible(specs))
    return {
      chunks: 1,
      rows,
      obstacle: "its unique columns could repeat between chunks, or it has a rule on a kept table's children",
    };
  const chunks = chunkRows === undefined ? usualChunks(rows, realRows) : Math.ceil(exact / chunkRows);
  // Every chunk has a row of every table, so a table that stays small would grow with their number.
  const most = typeof scale === "number" ? chunks : Math.round(Math.min(...sizes));
  return { chunks: Math.max(1, Math.min(chunks, most)), rows };
}

/** Refuses a condition on a sum of children, and one that no kept row meets. */
export async function readWhere(
  specs: readonly RelationSpec[],
  sql: string,
  subject?: number,
): Promise<{ table: number; formula: Formula }> {
  const headings = specs.map(headingOf);
  const table = subject ?? (await findSubject(headings, sql, "the condition"));
  const spec = specs[table];
  const formula = await readFormula(sql, "the condition", headings[table].columns, spec.name);
  const named = positionsIn(formula.term);
  const taken = spec.totals.find(({ column, factors }) => factors.length > 0 && named.includes(column));
  if (taken) {
    const name = quote(`${spec.name}.${spec.columns[taken.column].name}`);
    const remedy = "name the columns that it is computed from instead";
    throw refusal(formula, `names ${name}, which follows from another table; ${remedy}`);
  }
  if (spec.rowCount === 0) throw refusal(formula, `is about table ${quote(spec.name)}, which is empty; name another`);
  if (spec.kept) {
    const { table: rows, columns } = keptRows(spec, table);
    if (!(await evaluateTerms([formula.term], rows))[0].includes(true)) {
      const hint = findUnknownCategory(formula.term, columns, (position) => columns[position].cells) ?? "loosen it";
      const { message } = refusal(formula, `is met by no row of the kept table ${quote(spec.name)}; ${hint}`);
      throw unsatisfiable(message);
    }
  }
  return { table, formula };
}

/** Refuses given tables that do not fit the database. */
export function checkGiven(specs: readonly RelationSpec[], given: ReadonlyMap<string, Table>): void {
  const names = specs.map(({ name }) => name);
  for (const [name, table] of given) {
    const index = names.indexOf(name);
    if (index < 0) throw invalidData(`--given has the unknown table ${quote(name)}; ${nearestNames(name, names)}`);
    const spec = specs[index];
    const rows = givenRows(spec, index, table);
    for (const { columns, parent } of spec.links) {
      const above = specs[parent];
      if (above.kept || given.has(above.name) || !columns.some((position) => rows.given.has(position))) continue;
      throw invalidData(
        `the given table ${quote(name)} refers to table ${quote(above.name)}, whose rows would be new; give that table ` +
          `too, or leave out column ${quote(spec.columns[columns[0]].name)} to have parents chosen`,
      );
    }
  }
}

async function warnOfKeptViolations(rows: TableRows, constraints: readonly Constraint[], run: Run): Promise<void> {
  for (const { table, text, violations } of constraints.filter(({ kind, inputs }) => kind === "rule" && !inputs)) {
    const { length } = await violations(blockOfTables([rows]));
    if (length === 0) continue;
    const message =
      `the rule ${quote(text, 200)} fails in ${counted(length, "row")} of table ${quote(table)}: that table is kept, ` +
      "so its rows are the real ones; generate it with --no-keep, or correct them";
    run.warn({ code: "rule_broken_by_kept_rows", table, message });
  }
}

/** The tables without their hidden columns. */
function shownOf(tables: Tables): Block {
  const shown = ({ spec, columns, count }: TableRows): TypedTable =>
    new Table(columns.slice(0, spec.shown), spec.dialect, count) as TypedTable;
  return { ...blockOfTables(tables), tables: new Map(tables.map((rows) => [rows.spec.name, shown(rows)])) };
}

/** One output of a model. Its chunks can be made in any order, and apart from each other. */
export class Synthesis {
  private constructor(
    private readonly plan: ChunkPlan,
    readonly condition: ConditionSummary | undefined,
  ) {}

  static async of(model: DatabaseModel, options: SynthesisOptions, run: Run): Promise<Synthesis> {
    const { scale, given = new Map<string, Table>(), guidance, key } = options;
    const specs = model.tables.map(({ spec }) => spec);
    checkGiven(specs, given);
    const scales = scalesOf(specs, scale, given);
    const paths = storedPaths(specs);
    const { within: rules, across } = await readDeclaredRules(
      paths,
      options.rules ?? [],
      ({ name, columns }) => options.checks?.(name, columns) ?? [],
    );
    const acrossOf = ({ name, across: stored = [] }: RelationSpec): RuleSpec[] => {
      const added = across.flatMap(({ sql, home }) => (home === name ? { sql } : []));
      return [...stored, ...added.filter(({ sql }) => !stored.some((rule) => rule.sql === sql && !rule.found))];
    };
    const where = options.where === undefined ? undefined : await readWhere(specs, options.where, options.subject);
    if (where && given.has(specs[where.table].name)) {
      throw refusal(where.formula, "is about a table that is given; leave out the rows that are not wanted instead");
    }
    const ruled = model.tables.map((learned, index) => ({
      ...learned,
      spec: {
        ...learned.spec,
        checks: [...learned.spec.checks, ...rules[index].map(({ sql }) => sql)],
        across: acrossOf(learned.spec),
        history: learned.spec.history && {
          ...learned.spec.history,
          rules: [...new Set([...learned.spec.history.rules, ...rules[index].fromRowToRow])],
        },
      },
      model: learned.model?.withRules(modelRules(learned.spec, rules[index])),
    }));
    const constraints = await databaseConstraints({ ...model, tables: ruled });
    let condition: ConditionSummary | undefined;
    const tables: WantedTable[] = [];
    for (const [index, { spec, model: fitted }] of ruled.entries()) {
      let own = fitted;
      if (own) {
        for (const sql of modelRules(spec, rules[index])) {
          await checkRule(own, sql, run);
          own = await reconcile(own, sql, "the rule", run);
        }
      } else if (spec.kept && !given.has(spec.name))
        await warnOfKeptViolations(keptRows(spec, index), constraints[index], run);
      const isSubject = where?.table === index;
      if (isSubject && own && options.where) own = await reconcile(own, options.where, "the condition", run);
      const settings = { count: Math.ceil(scales[index].factor * spec.rowCount), key: [...key, spec.name], guidance };
      const plan = isSubject && own ? await planWhere(own, options.where, settings, run) : undefined;
      condition ??= plan?.summary;
      const asked = ruleConstraints(spec.name, isSubject ? [where.formula] : [], spec.columns, "condition");
      tables.push({
        ...ruled[index],
        model: own,
        constraints: [...constraints[index], ...asked],
        given: given.get(spec.name),
        filter: isSubject && !own ? where.formula.term : undefined,
        where: plan?.request,
        isAsked: isSubject || given.has(spec.name) || spec.links.some(({ parent }) => tables[parent]?.isAsked),
      });
    }

    const chunks = options.chunks ?? measureOutput(specs, options).chunks;
    const onKept = across.find(({ home }) => specs.some(({ name, kept }) => kept && name === home));
    if (onKept && chunks > 1)
      throw refusal(
        onKept,
        "is about a kept table, whose children are made in several chunks; give it to fit, or raise --chunk-rows",
      );
    return new Synthesis({ tables, scales, chunks, guidance, key }, condition);
  }

  get chunks(): number {
    return this.plan.chunks;
  }

  get constraints(): Constraint[] {
    return this.plan.tables.flatMap(({ constraints }) => constraints);
  }

  /**
   * Parents first. Kept and given tables are part of every chunk. A number beyond the last gives further rows with new
   * ids, and a `portion` below 1 fewer rows.
   */
  async chunk(number: number, run: Run, portion?: number): Promise<Block> {
    return shownOf(await new ChunkMaker(this.plan, number, run, portion).make());
  }

  /** Every table without rows. */
  emptyChunk(): Block {
    return shownOf(this.plan.tables.map(({ spec }, index) => TableRows.blank(spec, index, 0)));
  }
}
