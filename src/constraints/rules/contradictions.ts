/** Finding declared rules that each can be met, but not together. It tries them on many combinations of real values. */

import { indices } from "../../base/arrays.js";
import { unsatisfiable } from "../../base/error.js";
import { Random } from "../../base/random.js";
import { quote } from "../../base/text.js";
import { positionsIn, type Term } from "../../expression/bind.js";
import { evaluateTerms } from "../../expression/evaluate.js";
import { type Cell, concatCells } from "../../table/column.js";
import { nullTest } from "../../table/spelling.js";
import type { TypedTable } from "../../table/typed.js";
import type { Rule } from "../kinds/rule.js";
import { equationsIn, expandDefinitions } from "./shapes.js";

const TRIALS = 20_000;
/** Rules on several columns contradict each other if chance would have met them together in this many trials. */
const LEAST_EXPECTED = 20;
/** Sets of three are tried among at most this many rules. */
const MOST_FOR_TRIPLES = 24;

/** The real rows, and then rows in which each column takes any of its cells, and null, all equally often. */
function trialRows({ columns, rowCount }: TypedTable, positions: ReadonlySet<number>) {
  const random = new Random("contradictions");
  const trials = columns.map((column, position) => {
    if (!positions.has(position)) return undefined;
    const { cells } = concatCells([column]);
    const missing = cells.findIndex(nullTest(column.schema));
    const codes = indices(TRIALS).map(() =>
      missing >= 0 && random.uniform() < 0.2 ? missing : random.below(cells.length),
    );
    return { ...concatCells([column, { cells, codes }]), schema: column.schema };
  });
  return { columns: trials, rowCount: rowCount + TRIALS };
}

export function contradiction(rules: readonly Pick<Rule, "sql">[]): Error {
  const texts = rules.map(({ sql }) => quote(sql, 200));
  return unsatisfiable(
    `the rules ${texts.slice(0, -1).join(", ")} and ${texts.at(-1)} contradict each other, so no row like the real ones ` +
      "can meet them; correct or remove one of them",
  );
}

/** Refuses two or three rules that no row meets together. `isBroken` says which of them some real row breaks. */
export async function refuseClashes(
  all: readonly Rule[],
  table: TypedTable,
  isBroken: (rule: Rule) => boolean,
): Promise<void> {
  const rules = all.filter(({ found, fakes }) => !found && fakes.length === 0);
  if (rules.length < 2 || !rules.some(isBroken)) return;
  const { columns, rowCount } = table;
  const rows = trialRows(table, new Set(rules.flatMap(({ positions }) => positions)));
  const [equations, checks] = [true, false].map((wanted) =>
    rules.filter(({ term }) => equationsIn(term, columns).length > 0 === wanted),
  );

  // Chance would never meet an equation, so it is put into the other rule.
  for (const equation of equations) {
    for (const other of rules) {
      const term = other !== equation && expandDefinitions(other.term, [equation], columns);
      if (!term || !(isBroken(equation) || isBroken(other))) continue;
      const isTwin = String(other.positions.toSorted()) === String(equation.positions.toSorted());
      if (equations.includes(other) && !isTwin) continue;
      const [values] = await evaluateTerms([term], rows);
      if (values.includes(false) && !values.includes(true)) throw contradiction([equation, other]);
    }
  }

  const terms: Term[] = checks.map(({ term }) => term);
  const results = new Map((await evaluateTerms(terms, rows)).map((values, i) => [checks[i], values]));
  const clash = (set: readonly Rule[]): boolean => {
    const isJoined = (own: Rule): boolean =>
      set.some((other) => other !== own && other.positions.some((position) => own.positions.includes(position)));
    if (!set.some(isBroken) || !set.every(isJoined)) return false;
    // Null passes a rule, but a column that could only be null is no way out unless a rule asks for that.
    const passes = set.some(({ seesNulls }) => seesNulls)
      ? (value: Cell) => value !== false
      : (value: Cell) => value === true;
    const values = set.map((rule) => results.get(rule) as Cell[]);
    if (values[0].some((_, row) => values.every((own) => passes(own[row])))) return false;
    const expected = values.reduce(
      (count, own) => (count * own.slice(rowCount).filter(passes).length) / TRIALS,
      TRIALS,
    );
    return (
      expected >= LEAST_EXPECTED || (expected > 0 && new Set(set.flatMap(({ term }) => positionsIn(term))).size === 1)
    );
  };
  const pairs = checks.flatMap((first, i) => checks.slice(i + 1).map((second) => [first, second]));
  const triples = (checks.length <= MOST_FOR_TRIPLES ? pairs : []).flatMap((pair) =>
    checks.slice(checks.indexOf(pair[1]) + 1).map((third) => [...pair, third]),
  );
  const clashing = [...pairs, ...triples].find(clash);
  if (clashing) throw contradiction(clashing);
}
