/** Finding the categories that are bands of a measurement, as "rained" is of the rainfall. */
import { MOST_MEASURES } from "../../codec/dependence.js";
import { plainName } from "../../expression/algebra.js";
import { mapCells } from "../../table/column.js";
import { sqlString } from "../../table/duckdb.js";
import { nullTest, parseBoolean } from "../../table/spelling.js";
import type { TypedColumn } from "../../table/typed.js";

const MOST_BANDS = 12;

/** The number with the fewest digits from `low` up to `high`, which is not a real value unless it is a round one. */
function roundestBetween(low: number, high: number): { edge: number; operator: string } {
  for (let digits = 1; ; digits++) {
    const edge = low <= 0 && high >= 0 ? 0 : Number(((low + high) / 2).toPrecision(digits));
    if ((edge >= low && edge <= high) || digits === 17) return { edge, operator: edge === high ? "<" : "<=" };
  }
}

/** A rule that computes a category from a measurement, if each of its levels has an interval of that to itself. */
export function findBands(
  category: TypedColumn,
  measure: { readonly name: string; readonly values: Float64Array },
): { sql: string; rows: number; evidence: number } | undefined {
  const { cells, codes, schema } = category;
  if (cells.length > MOST_BANDS + 2) return undefined;
  const isNull = nullTest(schema);
  const isMissing = mapCells(category, (cell) => Number(isNull(cell)));
  const all = cells.map((cell) => ({ cell, low: Number.POSITIVE_INFINITY, high: Number.NEGATIVE_INFINITY, rows: 0 }));
  for (let row = 0; row < codes.length; row++) {
    const [band, value] = [all[codes[row]], measure.values[row]];
    if (isMissing[row] || Number.isNaN(value)) continue;
    [band.low, band.high] = [Math.min(band.low, value), Math.max(band.high, value)];
    band.rows++;
  }
  const bands = all.filter(({ rows }) => rows > 0).sort((a, b) => a.low - b.low);
  if (bands.length < 2 || bands.some(({ low }, i) => i > 0 && low <= bands[i - 1].high)) return undefined;
  // With fewer values, the two columns are drawn as one anyway.
  if (new Set(measure.values).size <= MOST_MEASURES) return undefined;
  const rows = bands.reduce((total, band) => total + band.rows, 0);
  const spell = ({ cell }: (typeof bands)[number]): string =>
    schema.type === "boolean" ? String(parseBoolean(cell)) : sqlString(String(cell));
  const branches = bands.map((band, i) => {
    if (i === bands.length - 1) return `WHEN ${measure.name} IS NOT NULL THEN ${spell(band)}`;
    const { edge, operator } = roundestBetween(band.high, bands[i + 1].low);
    return `WHEN ${measure.name} ${operator} ${edge} THEN ${spell(band)}`;
  });
  const evidence = rows - bands.reduce((total, band) => total + band.rows ** 2 / rows, 0);
  return { sql: `${plainName(category.name)} = CASE ${branches.join(" ")} END`, rows, evidence };
}
