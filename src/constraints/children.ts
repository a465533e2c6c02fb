/** Meeting a parent's rule by means of its children: by their number, their kinds, or the size of their values. */

import { countBy, countCodes, indices, pushTo, rowsWhere, sum } from "../base/arrays.js";
import { positionsIn, type Term } from "../expression/bind.js";
import { evaluateTerms } from "../expression/evaluate.js";
import { nodesOf } from "../expression/expression.js";
import { ORDERINGS } from "../expression/functions.js";
import { buildCells, type Cell, type Cells, cellAt } from "../table/column.js";
import { isNumeric } from "../table/quantity.js";
import { nullTest } from "../table/spelling.js";
import { Table } from "../table/table.js";
import type { TypedTable } from "../table/typed.js";
import { type Block, type Constraint, type Draft, tableIn, transformOnly } from "./constraint.js";
import type { KeyPaths } from "./paths.js";
import { gridOf, quantitiesOf } from "./quantities.js";
import {
  type Aggregate,
  isAggregate,
  membersOf,
  quantitiesIn,
  relatedIn,
  rowsAlong,
  type Scope,
  widen,
} from "./related.js";

/** Whether a parent's rule is to be met by its children. */
type IsOpen = (block: Block, row: number) => boolean;

/** A count of children of some kind moves by at most so many. */
const MOST_CHANGED = 64;
const FEWEST_DONORS = 10;

/** The aggregates in a term, if it has no other related columns and they all run over the children by one key. */
function childAggregates(term: Term, scope: Scope): Aggregate[] {
  const used = relatedIn(term, scope);
  const isAlike = used.every((each) => isAggregate(each) && each.path.length === 1 && each.path[0] === used[0].path[0]);
  return isAlike ? (used as Aggregate[]) : [];
}

/** 1 for each parent that would meet a term, if its aggregates had these values. Other related columns count as null. */
async function wouldPass(
  block: Block,
  term: Term,
  scope: Scope,
  valuesOf: (aggregate: Aggregate) => ArrayLike<number>,
): Promise<Uint8Array> {
  const { rowCount } = tableIn(block, scope.table);
  const used = childAggregates(term, scope);
  const table = await widen(block, scope, (each): Cells => {
    const values = isAggregate(each) && used.includes(each) ? valuesOf(each) : undefined;
    return buildCells(rowCount, (row) => values?.[row] ?? null);
  });
  return Uint8Array.from((await evaluateTerms([term], table))[0], (passes) => Number(passes !== false));
}

/** For a term about counts alone: which numbers of children it allows each parent. */
export function countLimit(term: Term, scope: Scope, isOpen: IsOpen): Constraint["childCount"] {
  const aggregates = childAggregates(term, scope);
  if (aggregates.length === 0 || aggregates.some(({ name }) => name !== "count")) return undefined;
  return {
    key: aggregates[0].path[0],
    async allows(block, counts) {
      const allowed = Uint8Array.from(counts, (_, row) => Number(!isOpen(block, row)));
      if (!allowed.includes(0)) return allowed;
      // How many of the children are of some kind is settled later, so a few cases stand for all.
      for (const most of aggregates.some(({ filter }) => filter) ? [0, 1, 2, 3, Number.POSITIVE_INFINITY] : [0]) {
        const ofKind = counts.map((count) => Math.min(count, most));
        const passes = await wouldPass(block, term, scope, ({ filter }) => (filter ? ofKind : counts));
        for (const row of passes.keys()) allowed[row] |= passes[row];
      }
      return allowed;
    },
  };
}

function familiesOf(parentOf: Int32Array): Map<number, number[]> {
  const families = new Map<number, number[]>();
  for (const [row, parent] of parentOf.entries()) if (parent >= 0) pushTo(families, parent, row);
  return families;
}

/** For each parent, the smallest change in its count of some kind of children with which it meets a term. */
async function changesOf(block: Block, term: Term, scope: Scope, sizes: Uint32Array, counts: Uint32Array) {
  const changes = new Int32Array(counts.length);
  let open = indices(counts.length);
  for (let tried = 0; open.length > 0 && tried <= 2 * MOST_CHANGED; tried++) {
    const change = tried % 2 ? (tried + 1) / 2 : -tried / 2;
    open = open.filter((row) => Math.abs(change) <= sizes[row]);
    const moved = Int32Array.from(counts, (count) => count + change);
    const passes = await wouldPass(block, term, scope, ({ filter }) => (filter ? moved : sizes));
    const isMet = (row: number): boolean => passes[row] === 1 && moved[row] >= 0 && moved[row] <= sizes[row];
    for (const row of open) if (isMet(row)) changes[row] = change;
    open = open.filter((row) => !isMet(row));
  }
  return changes;
}

/** Changes the column `target` of some children, until each parent has an allowed number that pass the filter. */
async function recount(draft: Draft, term: Term, scope: Scope, counted: Aggregate, target: number, isOpen: IsOpen) {
  const { block, random } = draft;
  const [children, memberOf] = await membersOf(block, counted);
  const parentOf = rowsAlong(block, counted.path);
  const [sizes, counts] = [parentOf, memberOf].map((rows) => countCodes(rows, tableIn(block, scope.table).rowCount));
  const changes = await changesOf(block, term, scope, sizes, counts);
  const column = children.columns[target];
  const isNull = nullTest(column.schema);
  const takesNull = nodesOf(counted.filter as Term).some((node) => node.kind === "call" && node.name === "is null");
  const frequencies = countCodes(column.codes, column.cells.length);
  const moved: number[] = [];
  for (const [parent, rows] of familiesOf(parentOf)) {
    const change = isOpen(block, parent) ? changes[parent] : 0;
    const candidates = rows.filter((row) => draft.isFree(row, target) && memberOf[row] < 0 === change > 0);
    if (change === 0 || candidates.length === 0) continue;
    // The first child keeps or takes a kind, as founders do, and the last a null, as open records do.
    const isOpenEnded = change < 0 ? isNull(cellAt(column, candidates[0])) : takesNull;
    if (change < 0 !== isOpenEnded) candidates.reverse();
    if (!draft.isFirstRound) random.shuffle(candidates);
    // A value that a child alone has among its siblings may be what another rule counts, above all a common one.
    const siblings = countBy(rows, (row) => [column.codes[row], 1]);
    const cost = (row: number): number => (siblings.get(column.codes[row]) === 1 ? frequencies[column.codes[row]] : 0);
    if (change > 0 && draft.isFirstRound) candidates.sort((a, b) => cost(a) - cost(b));
    else if (change > 0) candidates.sort((a, b) => Math.sign(cost(a)) - Math.sign(cost(b)));
    moved.push(...candidates.slice(0, Math.abs(change)));
  }
  if (moved.length === 0) return;

  // The filter's own literals stand in where no sampled row passes it.
  const literals = nodesOf(counted.filter as Term).flatMap((node): Cell[] =>
    node.kind === "literal" ? [node.text] : [],
  );
  const cells = [
    ...Array.from(column.codes, (code) => column.cells[code]),
    ...literals,
    column.schema.nulls[0] ?? null,
  ];
  const trial = children.columns.with(target, { ...column, ...buildCells(cells.length, (i) => cells[i]) });
  const [passes] = await evaluateTerms([counted.filter as Term], { columns: trial, rowCount: cells.length });
  const [outside, inside] = [false, true].map((isMember) => {
    const all = rowsWhere(cells.length, (i) => (passes[i] === true) === isMember);
    return all[0] < children.rowCount ? all.filter((i) => i < children.rowCount) : all.subarray(0, 1);
  });
  await draft.move(target, moved, (row) => {
    const donors = memberOf[row] < 0 ? inside : outside;
    return donors.length > 0 ? cells[donors[random.below(donors.length)]] : undefined;
  });
}

/** The columns in proportion to which a term grows. */
function linearIn(term: Term): number[] {
  if (term.kind !== "call") return positionsIn(term);
  const factors = term.name === "*" ? term.args : term.name === "/" ? [term.args[0]] : [];
  const isOnce = (position: number): boolean =>
    nodesOf(term).filter((node) => node.kind === "column" && node.position === position).length === 1;
  return factors.flatMap(linearIn).filter(isOnce);
}

/**
 * Scales one column of a parent's children, so that their sum meets `limit`. Under an inequality the sum gets the ratio
 * to its limit that another parent has, so that sums do not pile on it.
 */
async function rescale(
  draft: Draft,
  { term, limit, scope, summed }: { term: Term; limit: Term; scope: Scope; summed: Aggregate },
  targets: readonly number[],
  isOpen: IsOpen,
): Promise<void> {
  const { block, random } = draft;
  const parents = await widen(block, scope);
  const [passes] = await evaluateTerms([term], parents);
  if (!passes.some((passed, row) => passed === false && isOpen(block, row))) return;
  const [children, parentOf] = await membersOf(block, summed);
  // The finest column can meet the sum most closely.
  const [{ target, step, write } = { target: -1, step: 1, write: undefined }] = targets
    .filter((position) => parentOf.some((_, row) => draft.isFree(row, position)))
    .map((position) => ({ target: position, ...gridOf(children.columns[position]) }))
    .sort((a, b) => a.step - b.step);
  if (!write) return;
  const column = children.columns[target];
  const ones = new Table(
    children.columns.with(target, { ...column, ...buildCells(parentOf.length, () => write(1, 1)) }),
  );
  const [values, weights] = [quantitiesOf(column), await quantitiesIn(summed.value as Term, ones as TypedTable)];
  const [limits, sums] = [
    await quantitiesIn(limit, parents),
    quantitiesOf(parents.columns[scope.width + scope.related.indexOf(summed)]),
  ];
  const ratios = sums
    .map((total, row) => (passes[row] === true ? total / limits[row] : 0))
    .filter((ratio) => ratio > 0);
  const isEquation = term.kind === "call" && term.name === "=";
  const cells = new Map<number, Cell>();
  for (const [parent, family] of familiesOf(parentOf)) {
    if (passes[parent] !== false || !isOpen(block, parent)) continue;
    const rows = family.filter((row) => draft.isFree(row, target) && Math.abs(values[row] * weights[row]) > 0);
    const drawn = 1 + 0.3 * random.uniform() * Math.sign(limits[parent] - sums[parent]);
    const ratio = isEquation ? 1 : ratios.length >= FEWEST_DONORS ? ratios[random.below(ratios.length)] : drawn;
    let present = sum(rows.map((row) => values[row] * weights[row]));
    let wanted = ratio * limits[parent] - (sums[parent] - present);
    if (!(wanted / present > 0 && Number.isFinite(wanted / present))) continue;
    // Each rounding is made up for by the rows after it, of which the last has the least weight.
    for (const row of rows.sort((a, b) => Math.abs(weights[b]) - Math.abs(weights[a]) || values[a] - values[b])) {
      const steps = Math.round((values[row] * wanted) / present / step);
      const value = step * (steps * values[row] > 0 ? steps : Math.sign(values[row]));
      [wanted, present] = [wanted - value * weights[row], present - values[row] * weights[row]];
      cells.set(row, write(value, cellAt(column, row)));
    }
  }
  await draft.move(target, [...cells.keys()], (row, attempt) => (attempt === 0 ? cells.get(row) : undefined));
}

/** What the children's table does towards a term of its parent's rule. The parent's constraint counts the violations. */
export function adjustChildren(
  { text, found }: Constraint,
  term: Term,
  scope: Scope,
  paths: KeyPaths,
  isOpen: IsOpen,
): Constraint[] {
  const aggregates = childAggregates(term, scope);
  if (aggregates.length === 0) return [];
  const { table, width, headings } = aggregates[0].scope;
  const { keys, primaryKey } = paths.table(table);
  const isValue = (at: number): boolean =>
    at < width && !primaryKey.includes(at) && !keys.some(({ columns }) => columns.includes(at));
  const isLate = paths.tables.indexOf(paths.table(table)) <= paths.tables.indexOf(paths.table(scope.table));
  const isAlone = scope.related.every((each) => aggregates.includes(each as Aggregate));
  const subject = { table, text, found, isLate };

  const [counted, ...others] = aggregates.filter(({ filter }) => filter);
  if (aggregates.every(({ name }) => name === "count")) {
    const [target, ...more] = counted ? positionsIn(counted.filter as Term) : [];
    if (!counted || others.length > 0 || more.length > 0 || !isValue(target)) return [];
    return [transformOnly({ ...subject, target }, (draft) => recount(draft, term, scope, counted, target, isOpen))];
  }
  const [summed] = aggregates;
  if (aggregates.length > 1 || term.kind !== "call" || !(term.name === "=" || ORDERINGS.has(term.name))) return [];
  const at = term.args.findIndex((arg) => arg.kind === "column" && arg.position >= scope.width);
  const limit = term.args[1 - at];
  const targets = summed.name === "sum" ? linearIn(summed.value as Term) : [];
  const numbers = targets.filter((position) => isValue(position) && isNumeric(headings[position].schema.type));
  if (at < 0 || numbers.length === 0 || childAggregates(limit, scope).length > 0) return [];
  const transform = (draft: Draft): Promise<void> => rescale(draft, { term, limit, scope, summed }, numbers, isOpen);
  return [transformOnly({ ...subject, isLate: isLate || !isAlone, target: numbers[numbers.length - 1] }, transform)];
}
