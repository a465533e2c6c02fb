/** Finding the categories that are bands of a measurement, as whether it rained is of the rainfall. */

import { sum } from "../../../base/arrays.js";
import { MOST_MEASURES } from "../../../codec/dependence.js";
import { isSignificant } from "../../evidence.js";
import { asLevels, type Variable } from "./levels.js";
import type { Candidate, Finder, Measure, NamedColumn, Search } from "./search.js";

const MOST_BANDS = 12;
const MOST_SOURCES = 40;

/** The number with the fewest digits from `low` up to `high`, which is not a real value unless it is a round one. */
function roundestBetween(low: number, high: number): { edge: number; operator: string } {
  for (let digits = 1; ; digits++) {
    const edge = low <= 0 && high >= 0 ? 0 : Number(((low + high) / 2).toPrecision(digits));
    if ((edge >= low && edge <= high) || digits === 17) return { edge, operator: edge === high ? "<" : "<=" };
  }
}

/** The intervals that each level has in some rows, in ascending order, unless they overlap. */
function bandsIn({ codes, literals }: Required<Variable>, { values }: Measure, rows: Uint32Array) {
  const all = literals.map((literal) => ({
    literal,
    low: Number.POSITIVE_INFINITY,
    high: Number.NEGATIVE_INFINITY,
    rows: 0,
  }));
  for (const row of rows) {
    const [band, value] = [all[codes[row]], values[row]];
    if (!band || Number.isNaN(value)) continue;
    [band.low, band.high] = [Math.min(band.low, value), Math.max(band.high, value)];
    band.rows++;
  }
  const bands = all.filter((band) => band.rows > 0).sort((a, b) => a.low - b.low);
  return bands.some(({ low }, i) => i > 0 && low <= bands[i - 1].high) ? undefined : bands;
}

function weighBands(
  search: Search,
  category: Required<Variable>,
  measure: Measure,
  candidates: number,
): Candidate | undefined {
  const bands = bandsIn(category, measure, search.rows.subarray(0, 100)) && bandsIn(category, measure, search.rows);
  // With fewer values, the two columns are drawn as one anyway.
  if (!bands || bands.length < 2 || new Set(measure.values).size <= MOST_MEASURES) return undefined;
  const rows = sum(bands.map((band) => band.rows));
  const branches = bands.map(({ literal, high }, i) => {
    if (i === bands.length - 1) return `WHEN ${measure.name} IS NOT NULL THEN ${literal}`;
    const { edge, operator } = roundestBetween(high, bands[i + 1].low);
    return `WHEN ${measure.name} ${operator} ${edge} THEN ${literal}`;
  });
  const byChance = rows - sum(bands.map((band) => band.rows ** 2 / rows));
  const spellings = [`${category.name} = CASE ${branches.join(" ")} END`];
  return isSignificant({ byChance }, candidates) ? { spellings, rows, byChance } : undefined;
}

export function* findBands(search: Search, subjects: readonly NamedColumn[], numbers: readonly Measure[]): Finder {
  const measures = numbers.filter(({ column }) => column.schema.type === "number");
  const categories = subjects.filter(({ column }) => ["category", "boolean"].includes(column.schema.type));
  for (const subject of measures.length > 0 ? categories : []) {
    const category = asLevels(subject, MOST_BANDS);
    for (const measure of category ? search.around(measures, subject, MOST_SOURCES) : []) {
      const isOpen = category && search.canDefine(category, [measure]);
      const candidate = isOpen && weighBands(search, category, measure, categories.length * measures.length);
      if (candidate) yield search.define({ candidate, target: subject, sources: [measure] });
    }
    yield undefined;
  }
}
