/** Reading a condition against a model, and refusing one that no row can meet. It needs no trained weights. */
import { RelddpmError } from "../../base/error.js";
import type { Run } from "../../base/run.js";
import { quote, quoteAll } from "../../base/text.js";
import { quantityReader } from "../../table/quantity.js";
import { isPlaceholder } from "../../table/spelling.js";
import { allOf, conjunctsOf } from "../../table/sql/algebra.js";
import { type Formula, positionsIn, type Term } from "../../table/sql/bind.js";
import { call, refusal } from "../../table/sql/expression.js";
import { findStranger } from "../../table/sql/strangers.js";
import { madeUpIn, type Rulebook } from "../rules/rulebook.js";
import { equationsIn } from "../rules/shapes.js";
import { keptBy } from "../stand-ins.js";
import type { TableModel } from "../table-model.js";
import { type Choice, choose } from "./choices.js";
import { hasWitness } from "./witness.js";

export interface Condition extends Formula {
  /** One for each codec that some of its terms concern alone. */
  readonly choices: readonly Choice[];
}

const unitOf = ({ codecs }: TableModel, position: number): number =>
  codecs.findIndex(({ columns }) => columns.includes(position));

function cellsOf(model: TableModel, position: number): ReturnType<Parameters<typeof findStranger>[2]> {
  const codec = model.codecs[unitOf(model, position)];
  return codec.values([]).columns[codec.columns.indexOf(position)].cells;
}

function refuseUnmodelled(model: TableModel, formula: Formula): void {
  const { columns, standIns } = model.spec;
  const hasLevels = (position: number): boolean =>
    standIns.some((own) => own.column === position && keptBy(own).length > 0);
  const [position] = [
    ...positionsIn(formula.term).filter((each) => unitOf(model, each) < 0),
    ...madeUpIn(formula.term, columns).filter((each) => !hasLevels(each)),
  ];
  if (position === undefined) return;
  const { name, schema } = columns[position];
  const reason = { id: "it gets new identifiers", text: "its values are made up" }[schema.type as string];
  throw refusal(
    formula,
    `names ${quote(name)}, which is not modelled: ${reason ?? "it is a key, or ignored"}; name another column, or declare ` +
      'this one a "category" or a number in a schema',
  );
}

/** What a column can be, in words. */
function describeColumn(model: TableModel, position: number): string {
  const { name, schema } = model.spec.columns[position];
  const read = quantityReader(schema);
  const cells = cellsOf(model, position).filter((cell) => cell !== null && !isPlaceholder(cell));
  const ordered = model.codecs[unitOf(model, position)].scale
    ? cells.filter((cell) => !Number.isNaN(read(cell))).sort((a, b) => read(a) - read(b))
    : [];
  if (ordered.length > 8) return `${quote(name)} runs from ${quote(ordered[0])} to ${quote(ordered.at(-1))}`;
  return cells.length > 0
    ? `${quote(name)} is one of ${quoteAll(ordered.length > 0 ? ordered : cells)}`
    : `${quote(name)} is always null`;
}

function impossible(model: TableModel, formula: Formula, terms: readonly Term[], aside = ""): RelddpmError {
  const learned = positionsIn(allOf(terms))
    .slice(0, 4)
    .map((position) => describeColumn(model, position));
  const cause = learned.length > 0 ? `, or lies outside what the model learned (${learned.join("; ")})` : "";
  const { message } = refusal(formula, aside || `contradicts itself${cause}; correct it`);
  return new RelddpmError("unsatisfiable", message);
}

export async function readCondition(
  model: TableModel,
  rulebook: Rulebook,
  formula: Formula,
  run: Run,
): Promise<Condition> {
  const { columns } = model.spec;
  refuseUnmodelled(model, formula);
  const stranger = findStranger(formula.term, columns, (position) => cellsOf(model, position));
  if (stranger) throw refusal(formula, `names an unknown value: ${stranger}`);

  const terms = conjunctsOf(formula.term);
  const unitsIn = (term: Term): number[] => [...new Set(positionsIn(term).map((position) => unitOf(model, position)))];
  const chosen = new Map<number, Choice>();
  const choicesFor = async (term: Term): Promise<Choice[]> => {
    for (const unit of unitsIn(term).filter((each) => !chosen.has(each))) {
      const own = terms.filter((each) => String(unitsIn(each)) === String(unit));
      const choice = await choose(model, unit, own, term);
      if (choice.weights.length === 0) throw impossible(model, formula, own);
      chosen.set(unit, choice);
    }
    return unitsIn(term).map((unit) => chosen.get(unit) as Choice);
  };
  if (!(await hasWitness(model, formula.term, await choicesFor(formula.term), run))) {
    throw impossible(
      model,
      formula,
      terms.filter((term) => unitsIn(term).length !== 1),
    );
  }

  // Rules that compute are left out: the search would seldom hit on their exact values.
  const named = positionsIn(formula.term);
  const related = rulebook.rules.filter(
    ({ term, positions, madeUp }) =>
      positions.some((position) => named.includes(position)) &&
      positions.every((position) => unitOf(model, position) >= 0) &&
      madeUp.length + equationsIn(term, columns).length === 0,
  );
  const passes = (term: Term): Term => call("or", term, call("is null", term));
  const ruled = allOf([formula.term, ...related.map(({ term }) => passes(term))]);
  if (related.length > 0 && !(await hasWitness(model, ruled, await choicesFor(ruled), run))) {
    const remedy = related.some(({ found }) => found) ? "or fit with --no-find-rules" : "or the rule";
    const rules = `${related.length > 1 ? "rules" : "rule"} ${quoteAll(related.map(({ sql }) => sql))}`;
    throw impossible(model, formula, [], `cannot be met together with the ${rules}; change the condition, ${remedy}`);
  }
  return { ...formula, choices: [...chosen.values()].filter((choice) => choice.terms.length > 0) };
}
