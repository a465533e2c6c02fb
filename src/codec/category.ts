/** Categories and booleans: each distinct cell is a level, in its own spelling. */
import { z } from "zod";
import { RelddpmError } from "../base/error.js";
import { counted, quote } from "../base/text.js";
import { type Cell, mapCells, type Tally } from "../table/column.js";
import type { TypedColumn } from "../table/schema.js";
import { nullTest } from "../table/spelling.js";
import {
  type Codec,
  choiceOf,
  commonestFirst,
  type Encoded,
  type Level,
  levelShape,
  MOST_LEVELS,
  positionShape,
} from "./codec.js";

/** Leaves room for each spelling of null to be a group of its own. */
const MOST_VALUES = 60_000;

export const categoryShape = z.strictObject({
  kind: z.literal("category"),
  column: positionShape,
  levels: z.array(levelShape).min(1).max(MOST_VALUES),
});
export type CategorySpec = z.infer<typeof categoryShape>;

export function fitCategory(column: TypedColumn, position: number, counts: Tally): CategorySpec {
  if (counts.size > MOST_VALUES) {
    throw new RelddpmError(
      "invalid_data",
      `column ${quote(column.name)} has ${counted(counts.size, "different value")}, and a category can have ` +
        `${MOST_VALUES.toLocaleString("en-US")}; declare it as "ignore" in a schema`,
    );
  }
  const isNull = nullTest(column.schema);
  const levels = commonestFirst(counts).map(
    ([cell, count]): Level => (isNull(cell) ? { cell, count, null: true } : { cell, count }),
  );
  return { kind: "category", column: position, levels };
}

/** Lists the levels in each group. With few levels, each is a group; with many, about √K share one. */
function groupLevels(levels: readonly Level[]): number[][] {
  const size = levels.length > MOST_LEVELS ? Math.ceil(Math.sqrt(levels.length)) : 1;
  const groups: number[][] = [];
  let open: number[] = [];
  for (const [code, level] of levels.entries()) {
    if (level.null) {
      groups.push([code]);
      continue;
    }
    if (open.length === 0) groups.push(open);
    if (open.push(code) === size) open = [];
  }
  return groups;
}

/** Finds a cell's level. Text matches a value that is spelt the same, so that a model serves files and objects alike. */
export function levelFinder(levels: readonly Level[]): (cell: Cell) => number {
  const codes = new Map<Cell, number>();
  for (const [code, { cell }] of levels.entries()) if (cell !== null) codes.set(String(cell), code);
  for (const [code, { cell }] of levels.entries()) codes.set(cell, code);
  const anyNull = levels.findIndex((level) => level.null);
  return (cell) => codes.get(cell) ?? (cell === null ? anyNull : (codes.get(String(cell)) ?? -1));
}

export function categoryCodec({ column, levels }: CategorySpec): Codec {
  const groups = groupLevels(levels);
  const places = [new Int32Array(levels.length), new Int32Array(levels.length)];
  const groupTotals = groups.map(([first]) => ({ count: 0, null: levels[first].null }));
  const memberTotals: { count: number }[] = [];
  for (const [group, members] of groups.entries()) {
    for (const [member, code] of members.entries()) {
      places[0][code] = group;
      places[1][code] = member;
      groupTotals[group].count += levels[code].count;
      memberTotals[member] ??= { count: 0 };
      memberTotals[member].count += levels[code].count;
    }
  }
  const parts = [...choiceOf(groupTotals), ...choiceOf(memberTotals)];
  const find = levelFinder(levels);
  const cells = levels.map(({ cell }) => cell);
  return {
    columns: [column],
    parts,
    encode([given]) {
      const found = mapCells(given, find);
      return parts.map(
        (_, part): Encoded => ({ kind: "code", codes: Int32Array.from(found, (code) => places[part][code] ?? -1) }),
      );
    },
    decode([group, member], rowCount) {
      const codes = new Uint32Array(rowCount).map((_, row) => {
        const members = groups[group?.[row] ?? 0];
        return members[(member?.[row] ?? 0) % members.length];
      });
      return [{ cells, codes }];
    },
  };
}
