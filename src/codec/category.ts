/**
 * The codec of categories and booleans. Each distinct cell is a level, which also fixes the cells of any columns that
 * this one determines. Many levels are encoded as two parts: a group, and a member within it.
 */

import { z } from "zod";
import { cumulativeSums, evenlySpread, firstAbove, indices, sum } from "../base/arrays.js";
import { invalidData } from "../base/error.js";
import { counted, quote } from "../base/text.js";
import { countShape, positionShape } from "../base/validate.js";
import {
  buildCells,
  type Cell,
  type Cells,
  cellAt,
  commonestFirst,
  concatCells,
  mapCells,
  tally,
} from "../table/column.js";
import { cellShape } from "../table/column-schema.js";
import { nullTest } from "../table/spelling.js";
import { type Codec, choiceOf, type FitInput, levelFinder, levelOf, levelShape, MOST_LEVELS } from "./codec.js";
import { groupLevels } from "./level-groups.js";

const MOST_VALUES = 60_000;
const MOST_GROUPS = 4 * MOST_LEVELS;

export const categoryShape = z
  .strictObject({
    kind: z.literal("category"),
    column: positionShape,
    levels: z.array(levelShape).min(1).max(MOST_VALUES),
    /** Each determined column's cell at each level. An exception to the dependency is a second level of one cell. */
    dependents: z.array(z.strictObject({ column: positionShape, cells: z.array(cellShape) })),
    /** The sizes of the groups, whose levels are consecutive. Without it, each level is a group. */
    groups: z.array(countShape.max(MOST_LEVELS)).max(MOST_GROUPS).optional(),
  })
  .refine(
    ({ levels, dependents, groups }) =>
      dependents.every(({ cells }) => cells.length === levels.length) &&
      (groups ? sum(groups) === levels.length : levels.length <= MOST_LEVELS),
    "expected dependents and groups that match the levels",
  );
export type CategorySpec = z.infer<typeof categoryShape>;

/** Joins several columns into one, whose cells are the rows' tuples as JSON. */
function tuples(columns: readonly Cells[]): Cells {
  if (columns.length === 1) return columns[0];
  return buildCells(columns[0].codes.length, (row) => JSON.stringify(columns.map((column) => cellAt(column, row))));
}

export function fitCategory({ columns, position, dependents, weights, others }: FitInput): CategorySpec {
  const [head, rest] = [columns[position], dependents.map((dependent) => columns[dependent])];
  const joint = tuples([head, ...rest]);
  const found = commonestFirst(tally(joint, weights));
  if (found.length > MOST_VALUES) {
    throw invalidData(
      `column ${quote(head.name)} has ${counted(found.length, "different value")}, and a category can have ` +
        `${MOST_VALUES.toLocaleString("en-US")}; declare it as "text" or "ignore" in a schema`,
    );
  }
  const isNull = nullTest(head.schema);
  const cells = found.map(([key]): Cell[] => (rest.length > 0 ? JSON.parse(String(key)) : [key]));
  let groups: number[][] | undefined;
  if (found.length > MOST_LEVELS) {
    const byKey = new Map(found.map(([key], level) => [key, level]));
    const statistics = {
      levelOf: Uint32Array.from(mapCells(joint, (key) => byKey.get(key) ?? 0)),
      counts: found.map(([, count]) => count),
      dependents: rest.map((_, i) => cells.map((own) => own[i + 1])),
      isNull: cells.map(([cell]) => isNull(cell)),
    };
    groups = groupLevels(statistics, others());
  }
  const order = groups?.flat() ?? [...found.keys()];
  return {
    kind: "category",
    column: position,
    levels: order.map((level) => levelOf(cells[level][0], found[level][1], isNull)),
    dependents: dependents.map((column, i) => ({ column, cells: order.map((level) => cells[level][i + 1]) })),
    groups: groups?.map((members) => members.length),
  };
}

/** Gives each row's level, or -1. A level is found by its own cell, unless exceptions make that ambiguous. */
export function levelsFinder({ levels, dependents }: CategorySpec): (given: readonly Cells[]) => Float64Array {
  const find = levelFinder(levels);
  if (new Set(levels.map(({ cell }) => cell)).size === levels.length) return (given) => mapCells(given[0], find);
  const keyOf = (cells: readonly Cell[]): string => JSON.stringify(cells.map(String));
  const byTuple = new Map(
    levels.map(({ cell }, level) => [keyOf([cell, ...dependents.map(({ cells }) => cells[level])]), level]),
  );
  return (given) =>
    mapCells(given[0], find).map((level, row) => byTuple.get(keyOf(given.map((own) => cellAt(own, row)))) ?? level);
}

export function categoryCodec(spec: CategorySpec): Codec {
  const { levels, dependents, groups: sizes = levels.map(() => 1) } = spec;
  const [groupOf, memberOf] = [new Int32Array(levels.length), new Int32Array(levels.length)];
  const members: { count: number }[] = [];
  let level = 0;
  const groups = sizes.map((size, group) => {
    const totals = { start: level, count: 0, null: levels[level].null };
    for (let member = 0; member < size; member++, level++) {
      [groupOf[level], memberOf[level]] = [group, member];
      totals.count += levels[level].count;
      members[member] ??= { count: 0 };
      if (size > 1) members[member].count += levels[level].count;
    }
    return totals;
  });
  const parts = [...choiceOf(groups), ...choiceOf(members)];
  const memberEnds = cumulativeSums(members.map(({ count }) => count));
  const memberRows = memberEnds[members.length - 1];
  // Levels may share cells, and a column's dictionary must not repeat one.
  const cellLists = [levels.map(({ cell }) => cell), ...dependents.map(({ cells }) => cells)];
  const cellsAt = (codes: Uint32Array): Cells[] => cellLists.map((cells) => concatCells([{ cells, codes }]));
  return {
    columns: [spec.column, ...dependents.map(({ column }) => column)],
    parts,
    values() {
      const total = sum(levels.map(({ count }) => count));
      const weights = Float64Array.from(levels, ({ count }) => count / total);
      return { columns: cellsAt(indices(levels.length)), weights };
    },
    encode(given) {
      const found = levelsFinder(spec)(given);
      // In a group of one, every member decodes to the same level. Spreading its rows over the members keeps their
      // shares the same in all groups.
      const memberAt = (at: number, row: number): number =>
        sizes[groupOf[at]] === 1 ? firstAbove(memberEnds, evenlySpread(row) * memberRows) : (memberOf[at] ?? -1);
      return [
        ...choiceOf(groups).map(() => Int32Array.from(found, (at) => groupOf[at] ?? -1)),
        ...choiceOf(members).map(() => Int32Array.from(found, memberAt)),
      ].map((codes) => ({ kind: "code", codes }));
    },
    decode(draws, rowCount) {
      const [group, member] = groups.length > 1 ? draws : [undefined, draws[0]];
      const codes = new Uint32Array(rowCount);
      for (let row = 0; row < rowCount; row++) {
        const which = group ? group[row] | 0 : 0;
        codes[row] = groups[which].start + ((member ? member[row] | 0 : 0) % sizes[which]);
      }
      return cellsAt(codes);
    },
  };
}
