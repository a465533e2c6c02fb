/** Deciding which rules a table is fitted with. */

import { Run } from "../../base/run.js";
import { counted, quote } from "../../base/text.js";
import { refusal } from "../../expression/expression.js";
import { findUnknownCategory, findUnknownCategoryInRule } from "../../expression/unknown-categories.js";
import type { TrainingSample } from "../../table/training-sample.js";
import type { TypedTable } from "../../table/typed.js";
import type { Constraint } from "../constraint.js";
import { warnOfUnknownFacts } from "../evidence.js";
import { findViolations, type Rule, readRules, ruleConstraints } from "../kinds/rule.js";
import { codesIn } from "./codes.js";
import { refuseClashes } from "./contradictions.js";
import { type SearchSettings, suggestRules } from "./find.js";
import { computedColumns, equationsIn, orderingsIn } from "./shapes.js";

export interface RuleSummary {
  sql: string;
  /** Whether it was found in the real rows, and not declared. */
  found: boolean;
  /** The real rows that break it. */
  brokenBy: number;
  /** Present if it was checked on a training sample of a large table: the rows of that. */
  checkedRows?: number;
}

export interface RuleSettings extends SearchSettings {
  readonly name: string;
  /** SQL expressions that hold in every generated row. */
  readonly rules?: readonly string[];
  /** Whether to keep the rules that hold in all real rows, too. Default: true. */
  readonly findRules?: boolean;
  /** Whether the table stands alone, so that `ignoreFacts` can name no fact but those within its rows. */
  readonly isAlone?: boolean;
  /** Present if the table is the training sample of a larger one. */
  readonly trainingSample?: TrainingSample;
}

/** Reports the real rows that break each rule, and refuses rules that contradict each other or all real rows. */
export async function reportViolations(
  rules: readonly Rule[],
  table: TypedTable,
  run: Run,
  trainingSample?: TrainingSample,
): Promise<RuleSummary[]> {
  const violations = await findViolations(rules, table);
  await refuseClashes(rules, table, (rule) => violations[rules.indexOf(rule)].length > 0);
  const cellsOf = (position: number) => table.columns[position].cells;
  return rules.map((rule, i) => {
    const { sql, found = false, term } = rule;
    const brokenBy = violations[i].length;
    if (brokenBy === table.rowCount && !found && equationsIn(term, table.columns).length === 0) {
      const unknown = findUnknownCategory(term, table.columns, cellsOf);
      throw refusal(rule, `is broken by every real row, so nothing like them can meet it; ${unknown ?? "correct it"}`);
    }
    const doubt = !found && findUnknownCategoryInRule(rule, table.columns, cellsOf);
    if (doubt) run.warn({ code: "rule_names_unknown_category", message: doubt });
    if (brokenBy > 0) {
      const [rows, first] = [table.rowCount.toLocaleString("en-US"), violations[i][0]];
      const among = trainingSample
        ? `the ${rows} that were checked, such as row ${trainingSample.rowNumbers[first] + 1}`
        : `${rows}, first by row ${first + 1}`;
      const message = `the rule ${quote(sql, 200)} is broken by ${counted(brokenBy, "real row")} of ${among}; it holds in generated rows`;
      run.warn({ code: "rule_broken_by_real_rows", message });
    }
    return { sql, found, brokenBy, ...(trainingSample && { checkedRows: table.rowCount }) };
  });
}

/** The declared rules, then those found that say something else. */
export async function chooseRules(table: TypedTable, settings: RuleSettings, run = new Run()): Promise<Rule[]> {
  const { name, rules = [], findRules = true } = settings;
  const { columns } = table;
  const declaredSpecs = [...new Set(rules)].map((sql) => ({ sql }));
  const declared = await readRules(declaredSpecs, columns, name);
  const orderings = declared.flatMap(({ term }) => orderingsIn(term, columns));
  const suggested = findRules ? await suggestRules(table, { ...settings, orderings }, run) : [];
  const texts = suggested.map(({ sql }) => sql);
  if (findRules && settings.isAlone) warnOfUnknownFacts(name, texts, settings.ignoreFacts ?? [], run);
  const foundSpecs = suggested.filter(({ kept }) => kept).map(({ sql }) => ({ sql, found: true as const }));
  const found = await readRules(foundSpecs, columns);
  const subjects = ({ term }: Rule): string[] =>
    [...orderingsIn(term, columns), ...equationsIn(term, columns).map(({ positions }) => positions)].map((positions) =>
      String(positions.toSorted()),
    );
  const covered = new Set(declared.flatMap(subjects));
  const redefined = computedColumns(declared, columns);
  // A declared definition that real rows break changes its column, and with it whatever was found about that.
  const changes = redefined.size > 0 && (await findViolations(declared, table)).some((rows) => rows.length > 0);
  const isNew = (rule: Rule): boolean =>
    !rules.includes(rule.sql) &&
    // The serial parts of a sample do not tell which ones the other rows have taken.
    !(settings.trainingSample && codesIn([rule], columns).length > 0) &&
    !subjects(rule).some((subject) => covered.has(subject)) &&
    !(changes && rule.positions.some((position) => redefined.has(position)));
  return [...declared, ...found.filter(isNew)];
}

/** The facts within the rows of a real table. They count violations in any table that has the same columns. */
export async function findRowFacts(
  name: string,
  table: TypedTable,
  settings: SearchSettings,
  run: Run,
): Promise<Constraint[]> {
  return ruleConstraints(name, await chooseRules(table, { ...settings, name }, run), table.columns);
}

/** The orderings among some declared rules. One that is not about this table's rows alone has none. */
export async function declaredOrderings(
  rules: readonly string[],
  { columns }: TypedTable,
  name: string,
): Promise<[number, number][]> {
  const read = await Promise.allSettled(rules.map((sql) => readRules([{ sql }], columns, name)));
  return read.flatMap((result) => (result.status === "fulfilled" ? orderingsIn(result.value[0].term, columns) : []));
}
