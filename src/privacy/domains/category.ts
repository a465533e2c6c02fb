/** The domain of a category: the values that a schema lists, or else those whose noisy count passes a threshold. */

import { rowsWhere, sum } from "../../base/arrays.js";
import { buildCells, type Cell } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { inferColumn, inferNulls } from "../../table/inference/infer.js";
import { nullTest, parseBoolean, parseNumber } from "../../table/spelling.js";
import { type Coding, frequentKeys, histogramOf, NOTABLE_SHARE, type Survey, warnOfBudget } from "./domain.js";
import { madeUpCoding } from "./made-up.js";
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

/** Listed values need no threshold. It is only measured whether there are nulls too, or values that the list lacks. */
export function listedCoding(
  survey: Survey,
  values: readonly Cell[],
  declared: Partial<ColumnSchema>,
  isText: boolean,
): Coding {
  const present = values.filter((cell) => cell !== null);
  const [areNumbers, areBooleans] = ["number", "boolean"].map((type) => present.every((cell) => typeof cell === type));
  const meaningOf = (cell: Cell): Cell => {
    const number = areNumbers ? parseNumber(cell) : Number.NaN;
    return (areBooleans ? parseBoolean(cell) : undefined) ?? (Number.isNaN(number) ? String(cell).trim() : number);
  };
  const listed = new Map(present.map((cell) => [meaningOf(cell), isText ? String(cell) : cell]));
  const isMissing = missingTest(declared);
  const keyOf = (cell: Cell): Cell =>
    cell === null || (isMissing(cell) && !listed.has(meaningOf(cell))) ? null : meaningOf(cell);
  const exact = histogramOf(survey.cells, 2, (cell) => (keyOf(cell) === null ? 0 : listed.has(keyOf(cell)) ? -1 : 1));
  const { counts, deviation } = survey.meter.count("nulls", exact, survey.spend(1));
  const [hasNulls, hasOthers] = [...counts].map((count) => count > 4 * deviation);
  if (hasOthers)
    survey.warn(
      "unlisted_values",
      'has cells that are not among its "values", and gets listed ones instead; add them to the schema to keep them',
    );
  const levels = [...listed.values(), ...(hasNulls || values.includes(null) ? [null] : [])];
  const numbers = present.every(Number.isInteger) ? "integer" : "number";
  const schema = schemaOfLevels(survey.name, levels, { ...(areNumbers && { type: numbers }), ...declared });
  return levelCoding(levels, "drawn", { ...schema, nulls: [] }, keyOf);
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
  if (type.emptyJson && !isFew) {
    warnOfBudget(survey, `gets ${type.emptyJson} in place of ${share}`);
    const all = [...new Set([...levels, type.emptyJson])];
    const isKept = new Set(levels);
    return levelCoding(all, "few", schema, (cell) => (isKept.has(cell) ? cell : (type.emptyJson as Cell)));
  }
  const counted = (others: Others): Coding => {
    const counts = Float64Array.from([...kept.map(({ count }) => count), ...(others === "few" ? [] : [0])]);
    counts[others === "few" ? 0 : levels.length] += rest;
    return { ...levelCoding(levels, others, schema, (cell) => cell), measured: { counts, deviation } };
  };
  if (isFew) return counted("few");
  // A column that is declared a category may be a key, which cannot be null.
  if (rest <= covered || (covered > 0 && declared.type === "category")) {
    if (rest > NOTABLE_SHARE * (rest + covered)) warnOfBudget(survey, `gets frequent categories in place of ${share}`);
    return counted("drawn");
  }
  if (type.madeUp) {
    const made = { ...type, schema: { type: type.madeUp === "prose" ? "text" : "id", nulls: [] } } satisfies VotedType;
    return madeUpCoding(name, made, isNull, { hasNulls: levels.some(isNull), hasValues: true });
  }
  warnOfBudget(survey, covered > 0 ? `is left empty in place of ${share}` : "comes out empty");
  return counted("null");
}
