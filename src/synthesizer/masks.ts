/**
 * Masks for the rules that forbid some combinations of two columns' categories or nulls. Merely redrawing a row that
 * breaks one would favour the levels that forbid least. The redraw therefore keeps one column's level, and rules out
 * the other's that do not go with it.
 */

import { indices } from "../base/arrays.js";
import { findViolations, type Rule } from "../constraints/kinds/rule.js";
import { valuesIn } from "../expression/algebra.js";
import { type Cells, repeatCell, takeCells } from "../table/column.js";
import { Table } from "../table/table.js";
import { listValues, type TableModel } from "./table-model.js";

/** What a redraw of a row must keep to: some levels of a part or, without `allowed`, whether it is null. */
export interface Hold {
  readonly part: number;
  readonly allowed?: Uint8Array;
  readonly isNull?: boolean;
}

/** A column that one part decides, as far as a rule looks at it, with a cell for each level of that. */
interface Side {
  readonly position: number;
  readonly part: number;
  readonly size: number;
  readonly cells: Cells;
}

/** `allowed` has a line for each level of the first side, which is the one to keep if there is a choice. */
interface Mask {
  readonly sides: readonly [Side, Side];
  readonly allowed: Uint8Array;
}

function sideOf(model: TableModel, position: number, isOnlyNullTested: boolean): Side | undefined {
  const codec = model.codecOf(position);
  const [first] = codec?.parts ?? [];
  if (!codec || first?.kind !== "code" || (codec.parts.length > 1 && !(isOnlyNullTested && codec.scale)))
    return undefined;
  const { columns } = listValues(codec);
  const [encoded] = codec.encode(columns);
  const examples = Array.from(first.counts, (_, level) =>
    encoded.kind === "code" ? encoded.codes.indexOf(level) : -1,
  );
  if (examples.includes(-1)) return undefined;
  const cells = takeCells(columns[codec.columns.indexOf(position)], examples);
  return { position, part: model.partsOf(position)[0], size: examples.length, cells };
}

async function maskOf(model: TableModel, rule: Rule): Promise<Mask | undefined> {
  const { computes } = await model.ruleSet;
  const valued = valuesIn(rule.term);
  if (rule.positions.length !== 2 || rule.fakes.length > 0 || valued.some(computes)) return undefined;
  const [a, b] = rule.positions
    .toSorted((x, y) => Number(valued.includes(y)) - Number(valued.includes(x)))
    .map((position) => sideOf(model, position, !valued.includes(position)));
  if (!a || !b || a.part === b.part) return undefined;
  const pairs = indices(a.size * b.size);
  const [levelsOfA, levelsOfB] = [pairs.map((pair) => pair / b.size), pairs.map((pair) => pair % b.size)];
  const cellsAt = (position: number): Cells => {
    if (position === a.position) return takeCells(a.cells, levelsOfA);
    return position === b.position ? takeCells(b.cells, levelsOfB) : repeatCell(null, pairs.length);
  };
  const columns = model.spec.columns.map((column, position) => ({ ...column, ...cellsAt(position) }));
  const allowed = new Uint8Array(pairs.length).fill(1);
  for (const pair of (await findViolations([rule], new Table(columns)))[0]) allowed[pair] = 0;
  return { sides: [a, b], allowed };
}

export type Masks = ReadonlyMap<Rule, Mask>;

const MASKS = new WeakMap<TableModel, Promise<Masks>>();

async function buildMasks(model: TableModel): Promise<Masks> {
  const masks = new Map<Rule, Mask>();
  for (const rule of (await model.ruleSet).rules) {
    const mask = await maskOf(model, rule);
    if (mask) masks.set(rule, mask);
  }
  return masks;
}

export function masksOf(model: TableModel): Promise<Masks> {
  const masks = MASKS.get(model) ?? buildMasks(model);
  MASKS.set(model, masks);
  return masks;
}

/**
 * The holds for the redraw of a row that breaks some rules: they keep one level that it has drawn, and mask whatever
 * any rule forbids beside that. Undefined if such a level is held already, since it may then leave no way.
 */
export function holdsFor(
  masks: Masks,
  broken: readonly Rule[],
  row: { held: readonly Hold[]; levelOf(part: number): number; isGiven(position: number): boolean },
): Hold[] | undefined {
  const [first, second] = broken.map((rule) => masks.get(rule)).find(Boolean)?.sides ?? [];
  if (!first || !second) return [];
  const isHeld = ({ part }: Side): boolean => row.held.some((hold) => hold.part === part && hold.allowed);
  if (isHeld(first) && isHeld(second)) return undefined;
  const { part, size } = row.isGiven(second.position) || isHeld(second) ? second : first;
  const level = row.levelOf(part);
  const holds: Hold[] = [{ part, allowed: new Uint8Array(size).fill(1, level, level + 1) }];
  for (const { sides, allowed } of masks.values()) {
    const [a, b] = sides;
    if (a.part === part) holds.push({ part: b.part, allowed: allowed.subarray(level * b.size, (level + 1) * b.size) });
    if (b.part === part) holds.push({ part: a.part, allowed: allowed.filter((_, pair) => pair % b.size === level) });
  }
  return holds;
}
