/**
 * Finds two rules that no row can meet together. They are tried on made-up rows whose values lie at, beside, between
 * and far from their literals: each rule holds in many of those, and both in none.
 */

import { unsatisfiable } from "../base/error.js";
import { Random } from "../base/random.js";
import { quote } from "../base/text.js";
import { type Formula, type Heading, positionsIn, type Term } from "../expression/bind.js";
import { evaluateTerms, type Rows } from "../expression/evaluate.js";
import { nodesOf } from "../expression/expression.js";
import { COMPARISONS, LOGIC } from "../expression/functions.js";
import { buildCells, type Cell } from "../table/column.js";
import { isNumeric } from "../table/quantity.js";
import { DAY } from "./quantities.js";

const TRIAL_ROWS = 20_000;
/** Two independent rules must be expected to hold together in so many trial rows, for none to be a contradiction. */
const LEAST_EXPECTED = 15;
const ARITHMETIC = /^(?:[-+*/]|abs|least|greatest|case|cast|trunc|to_\w+|is (?:not )?null)$/;

/** Made-up rows cover the cases of these functions only. Patterns of text, for one, they would miss. */
function isPlain(term: Term, headings: readonly Heading[]): boolean {
  return nodesOf(term).every((node) => {
    if (node.kind === "call") return COMPARISONS.has(node.name) || LOGIC.has(node.name) || ARITHMETIC.test(node.name);
    const type = node.kind === "column" ? headings[node.position].schema.type : undefined;
    return node.kind === "literal" || (type !== "time" && (node.view !== "number" || isNumeric(type ?? "text")));
  });
}

function trialRows(terms: readonly Term[], headings: readonly Heading[]): Rows {
  const random = new Random("contradictions");
  const pick = <Item>(items: readonly Item[]): Item => items[random.below(items.length)];
  const literals = (type: string): string[] =>
    terms
      .flatMap((term) => nodesOf(term))
      .flatMap((node) => (node.kind === "literal" && node.type === type ? node.text : []));
  const texts = [...literals("text"), "", "~", "~~"];
  // An interval such as '30 days' is text.
  const numbers = [0, 1, ...[...literals("number"), ...texts].map(Number.parseFloat).filter(Number.isFinite)];
  const days = [Date.UTC(2000, 0), ...literals("datetime").map(Number)].map((instant) => instant / DAY);
  const around = (points: readonly number[]): number => {
    const [kind, point] = [random.below(8), pick(points)];
    if (kind < 4) return point + pick([0, 0, -1, 1]);
    if (kind < 6) return point + (pick(points) - point) * random.uniform();
    return point + pick([-1, 1]) * 10 ** (8 * random.uniform() - 3);
  };
  const cellOf = ({ type }: Heading["schema"]): Cell => {
    if (random.below(10) === 0) return null;
    if (isNumeric(type)) return Number(around(numbers).toFixed(type === "integer" ? 0 : 5));
    if (type !== "date" && type !== "datetime") return type === "boolean" ? pick([true, false]) : pick(texts);
    const day = random.below(2) ? around(days) : pick(days) + around(numbers);
    return new Date(Math.max(-3e5, Math.min(2e6, day)) * DAY).toISOString().slice(0, type === "date" ? 10 : 19);
  };
  const used = new Set(terms.flatMap(positionsIn));
  const columns = headings.map(({ schema }, position) =>
    used.has(position)
      ? { schema: { type: schema.type, nulls: [] }, ...buildCells(TRIAL_ROWS, () => cellOf(schema)) }
      : undefined,
  );
  return { columns, rowCount: TRIAL_ROWS };
}

/** Two rules that a `real` row meets do not contradict each other. */
export async function refuseContradictions(
  rules: readonly Formula[],
  headings: readonly Heading[],
  real?: Rows,
  isPair: (a: Formula, b: Formula) => boolean = () => true,
): Promise<void> {
  const plain = rules.filter(({ term }) => isPlain(term, headings));
  for (const [i, second] of plain.entries()) {
    for (const first of plain.slice(0, i)) {
      const terms = [first.term, second.term];
      if (!isPair(first, second) || !positionsIn(terms[0]).some((at) => positionsIn(terms[1]).includes(at))) continue;
      // Null passes a rule, but only one that names nulls is meant to be met by them.
      const seesNulls = terms.some((term) =>
        nodesOf(term).some((node) => node.kind === "call" && node.name.startsWith("is")),
      );
      const passes = (value: Cell): boolean => (seesNulls ? value !== false : value === true);
      const areMet = ([a, b]: Cell[][]): boolean => a.some((value, row) => passes(value) && passes(b[row]));
      if (real && areMet(await evaluateTerms(terms, real))) continue;
      const results = await evaluateTerms(terms, trialRows(terms, headings));
      const expected = results.reduce((rows, values) => (rows * values.filter(passes).length) / TRIAL_ROWS, TRIAL_ROWS);
      if (areMet(results) || expected < LEAST_EXPECTED) continue;
      throw unsatisfiable(
        `the rules ${quote(first.sql, 200)} and ${quote(second.sql, 200)} contradict each other, so no row can meet ` +
          "both; correct or remove one",
      );
    }
  }
}
