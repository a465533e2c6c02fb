/** The domain of a category: the values that a schema lists, or else those whose noisy count passes a threshold. */

import { rowsWhere, sum } from "../../base/arrays.js";
import { buildCells, type Cell } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { inferColumn, inferNulls } from "../../table/inference/infer.js";
import { nullTest } from "../../table/spelling.js";
import { type Coding, frequentKeys, NOTABLE_SHARE, type Survey } from "./domain.js";
import { madeUpCoding, measureNulls } from "./made-up.js";
import { missingTest, type VotedType } from "./type.js";

const MOST_CATEGORIES = 1000;

/**
 * What becomes of the cells that are none of the levels. They are counted with the first level if they are `few`.
 * Otherwise they get a code of their own, which is decoded as `null` or as the level of another `drawn` row.
 */
type Others = "few" | "null" | "drawn";

function levelCoding(
  levels: readonly Cell[],
  others: Others,
  schema: ColumnSchema,
  keyOf: (cell: Cell) => Cell,
): Coding {
  const codeOf = new Map(levels.map((cell, code) => [keyOf(cell), code]));
  const isNull = nullTest(schema);
  return {
    size: levels.length + Number(others !== "few"),
    bins: 0,
    schema,
    codeOf: (cell) => codeOf.get(keyOf(cell)) ?? (others === "few" ? 0 : levels.length),
    cellsOf(codes, random) {
      const donors = rowsWhere(codes.length, (row) => codes[row] < levels.length && !isNull(levels[codes[row]]));
      const other = (): Cell => {
        if (others === "null") return levels.find(isNull) ?? null;
        return levels[donors.length > 0 ? codes[donors[random.below(donors.length)]] : random.below(levels.length)];
      };
      return buildCells(codes.length, (row) => (codes[row] < levels.length ? levels[codes[row]] : other()));
    },
  };
}

/** The type that some released levels have on their own: boolean if they are the two words for that. */
function schemaOfLevels(name: string, levels: readonly Cell[], declared: Partial<ColumnSchema>): ColumnSchema {
  const column = { name, storage: "text", ...buildCells(levels.length, (code) => levels[code]) } as const;
  const type = declared.type ?? (inferColumn(column).schema.type === "boolean" ? "boolean" : "category");
  const format = declared.format === undefined ? {} : { format: declared.format };
  return { type, ...format, nulls: declared.nulls ?? inferNulls(levels, "category") };
}

/** Listed values cost nothing. Only whether there are nulls too is measured, unless null is among them. */
export function listedCoding(
  survey: Survey,
  values: readonly Cell[],
  declared: Partial<ColumnSchema>,
  areNumbers: boolean,
): Coding {
  const listed = new Set(values.map(String));
  const isNull = (cell: Cell): boolean => cell === null || (!listed.has(String(cell)) && missingTest(declared)(cell));
  const hasNulls = values.includes(null) || measureNulls(survey, isNull, 0.1).hasNulls;
  const levels = [...new Set([...values.filter((cell) => cell !== null), ...(hasNulls ? [null] : [])])];
  const keyOf = (cell: Cell): Cell => (isNull(cell) ? null : areNumbers ? Number(cell) : String(cell).trim());
  const isWhole = values.every((cell) => Number.isInteger(Number(cell)));
  const own = { ...(areNumbers && { type: isWhole ? ("integer" as const) : ("number" as const) }), ...declared };
  return levelCoding(levels, "drawn", { ...schemaOfLevels(survey.name, levels, own), nulls: [] }, keyOf);
}

export function categoryCoding(survey: Survey, type: VotedType, declared: Partial<ColumnSchema>): Coding {
  const { name, rows } = survey;
  const { keys, deviation } = frequentKeys(survey, "categories", survey.spend(1), (cell) => JSON.stringify(cell));
  const kept = keys.slice(0, MOST_CATEGORIES).map(([key, count]) => ({ cell: JSON.parse(key) as Cell, count }));
  const levels = kept.map(({ cell }) => cell);
  const schema = schemaOfLevels(name, levels, declared);
  const isNull = nullTest(schema);
  const rest = rows - sum(kept.map(({ count }) => count));
  const covered = sum(kept.map(({ cell, count }) => (isNull(cell) ? 0 : count)));
  const isFew = levels.length > 0 && rest < 0.01 * rows + 2 * deviation * Math.sqrt(levels.length);
  const share = `about ${Math.min(100, Math.round((100 * rest) / (rest + covered)))}% of its values`;
  if (isFew) return levelCoding(levels, "few", schema, (cell) => cell);
  if (rest <= covered) {
    if (rest > NOTABLE_SHARE * (rest + covered)) survey.warn(`gets frequent categories in place of ${share}`);
    return levelCoding(levels, "drawn", schema, (cell) => cell);
  }
  if (type.madeUp) {
    const made = { ...type, schema: { type: type.madeUp === "prose" ? "text" : "id", nulls: [] } } satisfies VotedType;
    return madeUpCoding(name, made, isNull, { hasNulls: levels.some(isNull), hasValues: true });
  }
  survey.warn(covered > 0 ? `is left empty in place of ${share}` : "comes out empty");
  return levelCoding(levels, "null", schema, (cell) => cell);
}
