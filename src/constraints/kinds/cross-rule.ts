/**
 * Rules across tables. Each term that AND joins is checked as SQL on the widened table, and is enforced by the first
 * way that fits it: computing a column, moving one between its bounds, adjusting the children, or redrawing.
 */

import { conjunctsOf } from "../../expression/algebra.js";
import { positionsIn, type Term } from "../../expression/bind.js";
import { evaluateTerms } from "../../expression/evaluate.js";
import { ORDERINGS } from "../../expression/functions.js";
import { type Cell, cellAt } from "../../table/column.js";
import { isNumeric, isQuantity, isTemporal } from "../../table/quantity.js";
import { nullTest, parseBoolean } from "../../table/spelling.js";
import { presentCells, type TypedColumn } from "../../table/typed.js";
import { adjustChildren, countLimit } from "../children.js";
import { type Block, type Constraint, tableIn } from "../constraint.js";
import type { CrossRule } from "../cross-rules.js";
import { byIdentity } from "../grouping.js";
import { comparableOf } from "../keys.js";
import type { KeyPaths } from "../paths.js";
import { DAY, dateWriter, fitNumberSpelling, numberWriter } from "../quantities.js";
import { isAggregate, pairsOf, quantitiesIn, type RelatedColumn, type Scope, widen } from "../related.js";
import { equationsIn, type Solution } from "../rules/shapes.js";
import { type Bound, boundFromBelow, type Windows } from "../window.js";
import type { Joined } from "./foreign-key.js";
import { failingRows } from "./rule.js";
import { respeller } from "./total.js";

/** Writes a computed value as a column spells its own. Undefined if it has no cell to go by. */
function writerOf(column: TypedColumn): (value: Cell) => Cell | undefined {
  const { schema, storage } = column;
  const cells = presentCells(column);
  if (isNumeric(schema.type)) {
    const write = numberWriter(schema, { ...fitNumberSpelling(column), decimals: 10 });
    return (value) => (Number.isFinite(Number(value)) ? write(Number(Number(value).toPrecision(15))) : undefined);
  }
  if (isTemporal(schema.type)) {
    const write = dateWriter(schema);
    return (value) => (cells.length > 0 ? write(Number(value), cells[0]) : undefined);
  }
  const meaningOf = (cell: Cell): Cell | undefined => (schema.type === "boolean" ? parseBoolean(cell) : String(cell));
  const byMeaning = new Map(cells.map((cell) => [meaningOf(cell), cell]));
  return (value) => byMeaning.get(meaningOf(value)) ?? (storage === "value" ? value : String(value));
}

function relatedIn(term: Term, { width, related }: Scope): RelatedColumn[] {
  return positionsIn(term).flatMap((position) => (position < width ? [] : related[position - width]));
}

/** A null passes the rule, so a sampled one stays unless it stands in place of an aggregate. */
function computation(scope: Scope, { target, value }: Solution, windows: Windows): Constraint["compute"] {
  const aggregates = relatedIn(value, scope).filter(isAggregate);
  // A sum of no rows is null, and passes too. It is written as 0 in a column that starts from 0.
  const isSum = value.kind === "column" && aggregates[0]?.name === "sum";
  const ofNone = isSum && windows.of(scope.table, target).support?.range[0] === 0 ? 0 : null;
  return async (block) => {
    const table = await widen(block, scope);
    const [own, source] = [table.columns[target], value.kind === "column" ? table.columns[value.position] : undefined];
    const [values] = await evaluateTerms([value], table);
    const [write, isNull, comparable] = [writerOf(own), nullTest(own.schema), comparableOf(own.schema)];
    const respell = source && isTemporal(own.schema.type) ? respeller(source, own) : undefined;
    return (row) => {
      const [cell, wanted] = [cellAt(own, row), values[row] ?? ofNone];
      if (wanted === null || (isNull(cell) && (aggregates.length === 0 || values[row] === null))) return undefined;
      const computed = respell ? respell(row) : write(wanted);
      return computed !== undefined && !isNull(cell) && comparable(computed) === comparable(cell) ? cell : computed;
    };
  };
}

/** A term as `column <= other` or the like, where that column is one of the table's own numbers or dates. */
function orderingOf(term: Term, scope: Scope, isKey: (position: number) => boolean) {
  if (term.kind !== "call" || !ORDERINGS.has(term.name)) return undefined;
  const at = term.args.findIndex(
    (arg, i) =>
      arg.kind === "column" &&
      arg.position < scope.width &&
      !isKey(arg.position) &&
      isQuantity(scope.headings[arg.position].schema.type) &&
      !positionsIn(term.args[1 - i]).includes(arg.position),
  );
  const own = term.args[at];
  if (own?.kind !== "column") return undefined;
  const side = term.name.startsWith("<") === (at === 0) ? ("upper" as const) : ("lower" as const);
  return { own, other: term.args[1 - at], side, isStrict: term.name.length === 1 };
}

function conjunctConstraints(rule: CrossRule, term: Term, paths: KeyPaths, windows: Windows): Constraint[] {
  const { scope, sql: text, found } = rule;
  const { table, width, headings } = scope;
  const { keys, primaryKey } = paths.table(table);
  const isKey = (at: number): boolean => primaryKey.includes(at) || keys.some(({ columns }) => columns.includes(at));
  const related = relatedIn(term, scope);
  const own = positionsIn(term).filter((position) => position < width);
  const generated = (name: string): number => paths.tables.indexOf(paths.table(name));
  const isLate = scope.related.some(
    (each) => isAggregate(each) || each.path.some((key) => generated(key.parent.table) >= generated(key.table)),
  );
  const keyColumns = related.flatMap((each) => (isAggregate(each) ? primaryKey : each.path[0].columns));
  const constraint: Constraint = {
    kind: "rule",
    table,
    text,
    found,
    columns: own.length > 0 ? own : [...new Set(keyColumns)],
    isPerRow: !isLate,
    isLate,
    violations: async (block) => (await failingRows([term], await widen(block, scope), false))[0],
    inputs: (block) => related.map((each) => pairsOf(block, each)),
  };

  const hasAggregate = related.some(isAggregate);
  const solution = equationsIn(term, headings)[0]?.solutions.find(
    ({ target, isDefinition }) => target < width && !isKey(target) && (isDefinition || !hasAggregate),
  );
  // Children are fitted to a cell that would be computed only where that is given or real.
  const isOpen = (block: Block, row: number): boolean => !solution || !!block.sourceOf?.(table, row, solution.target);
  const aids = adjustChildren(constraint, term, scope, paths, isOpen);
  const limited = { ...constraint, childCount: countLimit(term, scope, isOpen) };
  if (solution) return [{ ...limited, target: solution.target, compute: computation(scope, solution, windows) }, ...aids];

  const ordering = orderingOf(term, scope, isKey);
  if (!ordering) return [limited, ...aids];
  const { other, side, isStrict } = ordering;
  const target = ordering.own.position;
  const window = windows.of(table, target);
  const isByDay = ordering.own.view === "date" && headings[target].schema.type === "datetime";
  const read = async (block: Block): Promise<Bound | undefined> => {
    const needed = scope.related.flatMap(({ path }) => path.flatMap((key) => [key.table, key.parent.table]));
    if (!needed.every((name) => block.tables.has(name))) return undefined;
    const values = await quantitiesIn(other, await widen(block, scope));
    const endsDay = isByDay && (side === "upper") !== isStrict;
    return { side, isStrict, values: endsDay ? values.map((day) => day + DAY - 1e-3) : values };
  };
  window.readers.push(read);
  const transform: Constraint["transform"] = async (draft) => window.move(draft, (await read(draft.block)) as Bound);
  const [source] = other.kind === "column" ? relatedIn(other, scope) : [];
  if (source && !isAggregate(source) && isQuantity(headings[positionsIn(other)[0]].schema.type)) {
    const readOwn = (block: Block): Joined => {
      const { columns, rowCount } = tableIn(block, table);
      return { column: columns[target], rowOf: byIdentity(rowCount).groupOf };
    };
    const opposite = side === "lower" ? "upper" : "lower";
    aids.push(boundFromBelow(windows, constraint, source, { side: opposite, isStrict, read: readOwn }));
  }
  return [{ ...limited, target, transform }, ...aids];
}

/** Some of the constraints belong to other tables than the rule's own. `paths` has its tables in the order of generation. */
export function crossRuleConstraints(rule: CrossRule, paths: KeyPaths, windows: Windows): Constraint[] {
  return conjunctsOf(rule.term).flatMap((term) => conjunctConstraints(rule, term, paths, windows));
}
