/** Finds the facts of the real rows, and counts the rows of the other sides that break each. */

import { addCount, sum } from "../base/arrays.js";
import type { Run } from "../base/run.js";
import { counted, quote } from "../base/text.js";
import { type Block, type Constraint, tableIn } from "../constraints/constraint.js";
import { isIgnored, isSignificant } from "../constraints/evidence.js";
import { rowsBreaking } from "../constraints/history/facts.js";
import { findHistoryFacts } from "../constraints/history/find.js";
import { readRules } from "../constraints/kinds/rule.js";
import { findRowFacts } from "../constraints/rules/choose.js";
import { equationsIn } from "../constraints/rules/shapes.js";
import { percentage } from "../ml/statistics.js";
import { mentionIn } from "../pii/mentions.js";
import { DEFAULT_MIN_COUNT } from "../pii/sensitive.js";
import { findTableFacts } from "../relational/facts/check.js";
import type { Declaration } from "../schema/schema.js";
import { type Column, tally } from "../table/column.js";
import type { ColumnSchema } from "../table/column-schema.js";
import { isConstantWithin, type Sequences } from "../table/histories/rows.js";
import { peopleCounter } from "../table/privacy.js";
import { isQuantity, quantityReader } from "../table/quantity.js";
import { plainName } from "../table/sql-quoting.js";
import { isFaked, presentCounts, type TypedTable, withSchemas } from "../table/typed.js";
import type { FactEvaluation } from "./evaluation.js";
import { type CheckResult, inPercent, worstOf } from "./grading.js";
import { isCommon } from "./report/disclosure.js";
import { mapSides, type Side } from "./sides.js";
import type { EvaluationSubject, SideHistories } from "./subject.js";

/** A fact fails if unseen real rows would break it as often with less than this probability. */
const SIGNIFICANCE = 0.01;

interface RealFact extends Pick<FactEvaluation, "text" | "scope"> {
  readonly table: string;
  /** Whether it computes a cell. Such a fact has no tail that more real rows would reach. */
  readonly isFormula: boolean;
  /** For a fact that lists what real rows do: how many items occur once. About as many more are unseen (Good-Turing). */
  readonly singles?: number;
  violations(side: Side): Promise<readonly number[]> | readonly number[];
}

/** How many of a column's first, next and last steps only one entity takes. */
function countSingleSteps({ codes }: Column, { rows, starts }: Sequences): number {
  const takers = new Map<string, number>();
  for (let entity = 0; entity + 1 < starts.length; entity++) {
    const own = Array.from(rows.subarray(starts[entity], starts[entity + 1]), (row) => codes[row]);
    for (const step of new Set([...own, "end"].map((code, i) => `${own[i - 1] ?? "start"} ${code}`)))
      addCount(takers, step, 1);
  }
  return [...takers.values()].filter((entities) => entities === 1).length;
}

/** The parts of a fact, such as the two bounds of a range, have the same text. */
function asFacts(
  constraints: readonly Constraint[],
  scope: RealFact["scope"],
  blockOf: (side: Side) => Block,
): RealFact[] {
  const firsts = constraints.filter(
    ({ table, text }, i) => constraints.findIndex((other) => other.table === table && other.text === text) === i,
  );
  return firsts.map(({ table, text }) => {
    const parts = constraints.filter((other) => other.table === table && other.text === text);
    const violations = async (side: Side): Promise<number[]> => {
      const rows: number[][] = [];
      for (const part of parts) rows.push(await part.violations(blockOf(side)));
      return [...new Set(rows.flat())];
    };
    return { table, text, scope, isFormula: parts.some(({ compute }) => compute), violations };
  });
}

/** Another program may write a column in the plain format. In the real one it would be null, which breaks no comparison. */
function readable(table: TypedTable): TypedTable {
  const schemas = table.columns.map(({ schema, cells }) => {
    const plain = { ...schema, format: undefined };
    const unread = (own: ColumnSchema): number => cells.map(quantityReader(own)).filter(Number.isNaN).length;
    return schema.format && isQuantity(schema.type) && unread(plain) < unread(schema) ? plain : schema;
  });
  return withSchemas(table, schemas);
}

/** The facts from row to row. In a table on its own, a cell that is constant for each entity is one too. */
function historyFacts(
  { relation, histories }: EvaluationSubject,
  ignoreFacts: string[] | undefined,
  blockOf: (side: Side) => Block,
): RealFact[] {
  if (!histories) return [];
  const { name: table, real } = relation;
  const { entity, order, sides } = histories;
  const skipped = [...real.columns.keys()].filter((position) => entity.includes(position) || relation.isKey(position));
  const found = findHistoryFacts(real, sides.real.sequences, { order, skipped, ignoreFacts });
  const steps = real.rowCount - sides.real.entities.size;
  for (const [column, own] of relation.history ? [] : real.columns.entries()) {
    const isKnown = skipped.includes(column) || found.some((fact) => fact.kind === "same" && fact.column === column);
    if (isKnown || own.schema.type === "ignore" || !isConstantWithin(sides.real.entities, own)) continue;
    const byChance = steps * (1 - sum([...tally(own).values()].map((rows) => (rows / real.rowCount) ** 2)));
    const text = `${plainName(own.name)} = previous(${plainName(own.name)})`;
    if (isSignificant({ byChance }, real.columns.length) && !isIgnored(text, ignoreFacts))
      found.push({ kind: "same", column, base: column, text, rows: steps, byChance });
  }
  return found.map((fact) => ({
    table,
    text: fact.text,
    scope: "history",
    isFormula: fact.kind === "same" || fact.kind === "sum",
    singles: fact.kind === "steps" ? countSingleSteps(real.columns[fact.column], sides.real.sequences) : undefined,
    violations: (side) => rowsBreaking(fact, tableIn(blockOf(side), table), (sides[side] as SideHistories).sequences),
  }));
}

async function findFacts(
  subjects: readonly EvaluationSubject[],
  declarations: ReadonlyMap<string, Declaration>,
  run: Run,
): Promise<RealFact[]> {
  const blocks = mapSides(subjects[0].tables, (_, side): Block => {
    const tables = subjects.map(
      ({ relation, tables }) => [relation.name, readable(tables[side] as TypedTable)] as const,
    );
    return { tables: new Map(tables) };
  });
  const blockOf = (side: Side): Block => blocks[side] as Block;
  const ignoredIn = (table: string): string[] | undefined => declarations.get(table)?.ignoreFacts;
  const facts: RealFact[] = [];
  for (const { relation } of subjects) {
    const { name, real } = relation;
    const hidden = [...real.columns.keys()].filter(relation.isKey);
    const withinRows = await findRowFacts(name, real, { hidden, ignoreFacts: ignoredIn(name) }, run);
    for (const fact of asFacts(withinRows, "row", blockOf)) {
      const [{ term }] = await readRules([{ sql: fact.text }], real.columns);
      facts.push({ ...fact, isFormula: equationsIn(term, real.columns).length > 0 });
    }
  }
  const relations = subjects.map(({ relation }) => relation);
  const acrossTables = asFacts(await findTableFacts(relations, ignoredIn, run), "tables", blockOf);
  return [
    ...facts,
    ...acrossTables,
    ...subjects.flatMap((subject) => historyFacts(subject, ignoredIn(subject.relation.name), blockOf)),
  ];
}

/** The probability that `own` or more of `own + others` events fall to a side that has this share of all rows. */
function binomialTail(own: number, others: number, share: number): number {
  // From the probability that all of them do, down to that of just `own`.
  let logTerm = (own + others) * Math.log(share);
  let tail = Math.exp(logTerm);
  for (let missed = 1; missed <= others; missed++) {
    logTerm += Math.log(((own + others - missed + 1) / missed) * ((1 - share) / share));
    tail += Math.exp(logTerm);
  }
  return tail;
}

/** A fact's text without the values that few real rows or people have, or that mention someone. */
function withholder(subjects: readonly EvaluationSubject[]): (text: string) => string {
  let rare: Map<string, boolean> | undefined;
  const findRare = (): Map<string, boolean> => {
    const found = new Map<string, boolean>();
    for (const column of subjects.flatMap(({ tables }) => tables.real.columns)) {
      if (column.schema.type !== "category" && !isFaked(column.schema)) continue;
      const peopleWith = peopleCounter(column);
      for (const [cell, rows] of presentCounts(column)) {
        const isShown = isCommon(rows, column.codes.length) && peopleWith(cell, rows) >= DEFAULT_MIN_COUNT;
        found.set(String(cell), (found.get(String(cell)) ?? true) && !isShown);
      }
    }
    return found;
  };
  return (text) =>
    text.replace(/"(?:[^"]|"")*"|'((?:[^']|'')*)'/g, (whole, inner?: string) => {
      if (inner === undefined) return whole;
      const value = inner.replaceAll("''", "'");
      rare ??= findRare();
      return rare.get(value) || mentionIn(value) ? "'…'" : whole;
    });
}

async function measure(fact: RealFact, { tables, histories }: EvaluationSubject): Promise<FactEvaluation> {
  const rows = {
    synthetic: await fact.violations("synthetic"),
    holdout: tables.holdout ? await fact.violations("holdout") : [],
  };
  // The rows of one entity tend to break a fact together, so entities are counted where there are many.
  const grouped = histories && histories.sides.real.entities.size >= 100 ? histories.sides : undefined;
  const sizeOf = (side: Side): number => grouped?.[side]?.entities.size ?? tables[side]?.rowCount ?? 0;
  const [broken, alsoBroken] = (["synthetic", "holdout"] as const).map(
    (side) => new Set(rows[side].map((row) => grouped?.[side]?.entities.groupOf[row] ?? row)).size,
  );
  const baseline = sizeOf("holdout") + (alsoBroken > 0 ? 0 : sizeOf("real"));
  const chance = binomialTail(
    broken,
    alsoBroken || (fact.singles ?? 0),
    sizeOf("synthetic") / (sizeOf("synthetic") + baseline),
  );
  const fails = broken > 0 && (chance < SIGNIFICANCE || (fact.isFormula && alsoBroken === 0));
  return {
    text: fact.text,
    scope: fact.scope,
    rows: rows.synthetic.length,
    broken: {
      synthetic: percentage(rows.synthetic.length, tables.synthetic.rowCount),
      holdout: tables.holdout && percentage(rows.holdout.length, tables.holdout.rowCount),
    },
    status: fails ? "fail" : "pass",
  };
}

/** Each table's facts. A fact across tables belongs to the table whose rows it is counted in. */
export async function evaluateFacts(
  subjects: readonly EvaluationSubject[],
  declarations: ReadonlyMap<string, Declaration>,
  run: Run,
): Promise<FactEvaluation[][]> {
  const facts = await findFacts(subjects, declarations, run);
  const withhold = withholder(subjects);
  const measured = subjects.map((): FactEvaluation[] => []);
  for (const [i, fact] of facts.entries()) {
    run.report("checking facts", i, facts.length);
    const index = subjects.findIndex(({ relation }) => relation.name === fact.table);
    measured[index].push({ ...(await measure(fact, subjects[index])), text: withhold(fact.text) });
    await run.pause();
  }
  return measured;
}

export function checkFacts(facts: readonly FactEvaluation[]): CheckResult | undefined {
  if (facts.length === 0) return undefined;
  const status = worstOf(facts.map((fact) => fact.status));
  const all = `${counted(facts.length, "fact")} of the real rows`;
  const failed = facts.filter((fact) => fact.status === "fail").sort((a, b) => b.rows - a.rows);
  if (failed.length > 0) {
    const [{ text, broken }] = failed;
    const which = `${failed.length > 1 ? "most often " : ""}${quote(text, 200)}, in ${inPercent(broken.synthetic)} of the rows`;
    return { status, message: `Rows break ${failed.length} of the ${all}: ${which}.` };
  }
  const exceptions = sum(facts.map(({ rows }) => rows));
  const but = exceptions > 0 ? `, with ${counted(exceptions, "exception")}, which unseen real rows might have too` : "";
  return { status, message: `The rows keep the ${all}${but}.` };
}
