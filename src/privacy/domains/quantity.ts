/** The domain of a number or date: bins of its noisy histogram, beside its point masses, its nulls and frequent words. */

import { clamp, firstAbove, sum } from "../../base/arrays.js";
import { type Random, WeightedChoice } from "../../base/random.js";
import { MS_PER_DAY, weekdayOf } from "../../table/calendar.js";
import { buildCells, type Cell } from "../../table/column.js";
import type { ColumnSchema } from "../../table/column-schema.js";
import { isTemporal, quantityReader } from "../../table/quantity.js";
import {
  type Coding,
  frequentKeys,
  type Grid,
  histogramOf,
  NOTABLE_SHARE,
  rhoForDeviation,
  type Survey,
  warnOfBudget,
} from "./domain.js";
import { voteGrid } from "./grid.js";
import { cellOfNumber, measureHistogram, type Span } from "./histogram.js";
import { missingTest, type VotedType } from "./type.js";

/** Shares of what is left of a column's ρ. The histogram gets all the rest, unless the range is declared. */
const SHARES = { masses: 0.3, cycle: 0.08, withinRange: 0.5 };
const MOST_MASSES = 200;
const MOST_WORDS = 20;
/** A column of up to this many different values has a code for each. */
const FEW_VALUES = 24;
const ATTEMPTS = { beforeWidening: 15, most: 100 };

/** A piece of the histogram, or a point mass, which has a `cell`. */
interface Part extends Span {
  readonly cell?: Cell;
  readonly value?: number;
}

const rowsOf = (parts: readonly Part[]): number => sum(parts.map(({ count }) => count));

/** Joins the lightest neighbours while they have at most `size` rows together. A heavy piece is first cut evenly. */
function binsOf(parts: readonly Part[], size: number): Part[][] {
  if (parts.length <= FEW_VALUES && parts.every(({ low, high }) => high - low <= 1)) return parts.map((part) => [part]);
  const bins = parts.flatMap((part): Part[][] => {
    const { low, high, count } = part;
    const cuts = Math.min(Math.ceil(count / size), high - low);
    if (cuts <= 1) return [[part]];
    const edge = (i: number): number => low + Math.round((i * (high - low)) / cuts);
    return Array.from({ length: cuts }, (_, i) => [{ low: edge(i), high: edge(i + 1), count: count / cuts }]);
  });
  const rows = bins.map(rowsOf);
  for (;;) {
    let best = 0;
    for (let i = 1; i + 1 < rows.length; i++) if (rows[i] + rows[i + 1] < rows[best] + rows[best + 1]) best = i;
    if (!(rows[best] + rows[best + 1] <= size)) return bins;
    bins.splice(best, 2, [...bins[best], ...bins[best + 1]]);
    rows.splice(best, 2, rows[best] + rows[best + 1]);
  }
}

/** Returns the chance with which a drawn date is kept, so that weekdays and hours have their noisy shares. */
function measureCycles(survey: Survey, { type }: ColumnSchema, grid: Grid, read: (cell: Cell) => number) {
  const step = grid.valueAt(1) - grid.valueAt(0);
  const weekday = (value: number): number => weekdayOf(Math.floor(value / MS_PER_DAY));
  const hour = (value: number): number => Math.floor(24 * (value / MS_PER_DAY - Math.floor(value / MS_PER_DAY)));
  const cycles = [
    ...((type === "date" || type === "datetime") && step <= MS_PER_DAY ? [{ size: 7, phaseOf: weekday }] : []),
    ...(type === "datetime" && step < MS_PER_DAY ? [{ size: 24, phaseOf: hour }] : []),
  ].map(({ size, phaseOf }) => {
    const exact = histogramOf(survey.cells, size, (cell) => (Number.isNaN(read(cell)) ? -1 : phaseOf(read(cell))));
    const rho = rhoForDeviation(survey, survey.rows / size / 30, SHARES.cycle);
    const { counts, deviation } = survey.meter.count("weekdays and hours", exact, rho);
    const top = Math.max(...counts);
    const chances = counts.map((count) => (top < 6 * deviation ? 1 : count < 3 * deviation ? 0 : count / top));
    return (value: number): number => chances[phaseOf(value)];
  });
  return (value: number): number => cycles.reduce((chance, cycle) => chance * cycle(value), 1);
}

/** `range` is public, and `binCount` is about how many bins the marginals can afford. */
export function quantityCoding(
  survey: Survey,
  type: VotedType,
  declared: Partial<ColumnSchema>,
  { range, binCount }: { readonly range?: readonly [number, number]; readonly binCount: number },
): Coding {
  const [isMissing, readCell] = [missingTest(declared), quantityReader({ ...type.schema, nulls: [] })];
  const values = new Map(survey.cells.cells.map((cell) => [cell, isMissing(cell) ? Number.NaN : readCell(cell)]));
  const bounded = (value: number): number => (range ? clamp(value, ...range) : value);
  const read = (cell: Cell): number => bounded(values.get(cell) as number);

  const keyOf = (cell: Cell): string => JSON.stringify(cell);
  const { keys } = frequentKeys(survey, "point masses", survey.spend(SHARES.masses * (range ? 0.5 : 1)), keyOf);
  const frequent = keys.map(([key, count]) => ({ cell: JSON.parse(key) as Cell, count }));
  const nulls = frequent.filter(({ cell }) => isMissing(cell));
  const isWord = (cell: Cell): boolean => !isMissing(cell) && Number.isNaN(readCell(cell));
  const words = frequent.filter(({ cell }) => isWord(cell) && !range).slice(0, MOST_WORDS);
  const masses = new Map<number, Cell>();
  for (const { cell } of frequent.filter(({ cell }) => !isMissing(cell) && !isWord(cell)).slice(0, MOST_MASSES)) {
    const value = readCell(cell);
    const isAllowed = value === bounded(value) && (type.schema.type !== "integer" || Number.isInteger(value));
    if (isAllowed && !masses.has(value)) masses.set(value, cell);
  }
  const massAt = new Map([...masses.keys()].map((value, i) => [value, i]));

  // Zero fits every grid, and so says nothing about the precision.
  const silent = frequent.filter(({ cell }) => isMissing(cell) || isWord(cell) || readCell(cell) === 0);
  const voters = Math.max(0.02 * survey.rows, survey.rows - sum(silent.map(({ count }) => count)));
  const grid = voteGrid(survey, type, voters, read);
  const chanceOf = measureCycles(survey, type.schema, grid, read);
  let { edges } = grid;
  if (range) {
    const [low, high] = range.map(grid.indexOf);
    const [first, last] = [low + Number(grid.valueAt(low) < range[0]), high - Number(grid.valueAt(high) > range[1])];
    edges = [first, ...edges.filter((edge) => edge > first && edge <= last), Math.max(first, last) + 1];
  }

  // Every round counts the nulls and the point masses again, which is free, since they are other rows.
  const rho = survey.spend(range ? SHARES.withinRange : 1);
  const apart = new Float64Array(1 + masses.size);
  const pieces = measureHistogram(edges, {
    deviation: (share) => survey.meter.deviation(share * rho),
    count(own, share) {
      const indexOf = (cell: Cell): number => {
        if (Number.isNaN(read(cell))) return isMissing(cell) ? 0 : -1;
        return 1 + (massAt.get(read(cell)) ?? masses.size + cellOfNumber(own, grid.indexOf(read(cell))));
      };
      const exact = histogramOf(survey.cells, apart.length + own.length - 1, indexOf);
      const { counts, deviation } = survey.meter.count("ranges and bins", exact, share * rho);
      for (let i = 0; i < apart.length; i++) apart[i] += share * counts[i];
      return { counts: counts.subarray(apart.length), deviation };
    },
  });
  const deviation = survey.meter.deviation(rho);
  const hasNulls = nulls.length > 0 || apart[0] > 3.5 * deviation;

  const points = [...masses].map(([value, cell], i): Part => {
    const low = grid.indexOf(value);
    return { low, high: low + 1, count: Math.max(1, apart[1 + i]), cell, value };
  });
  const parts: Part[] = [
    ...points,
    ...pieces.filter(({ low, high }) => high - low > 1 || !masses.has(grid.valueAt(low))),
  ];
  if (parts.length === 0 && !(hasNulls && apart[0] > survey.rows - 3.5 * deviation)) {
    warnOfBudget(survey, range ? "comes out flat over its range" : "comes out empty");
    if (range) parts.push({ low: edges[0], high: edges[edges.length - 1], count: survey.rows });
  }
  const lost = survey.rows - apart[0] - sum(words.map(({ count }) => count)) - rowsOf(parts);
  if (parts.length > 0 && lost > NOTABLE_SHARE * survey.rows + 3 * deviation)
    warnOfBudget(
      survey,
      `gets common values in place of about ${Math.round((100 * lost) / survey.rows)}% of its cells`,
    );
  parts.sort((a, b) => a.low + a.high - (b.low + b.high));
  const total = rowsOf(parts);
  const heaviest = Math.max(0, ...parts.map(({ low, high, count }) => (high - low > 1 ? 0 : count)));
  const size = Math.max(1.4 * Math.min(total / binCount, (total - heaviest) / Math.sqrt(binCount)), 3 * deviation);
  const bins = binsOf(parts, size);

  const others = [...words.map(({ cell }) => cell), ...(hasNulls || bins.length === 0 ? [nulls[0]?.cell ?? null] : [])];
  const spans = bins.flatMap((bin, code) => bin.map((part) => ({ ...part, code })));
  const codeOfMass = new Map(spans.map(({ value, code }) => [value, code]));
  // A value belongs to the nearest piece of the histogram, or to the nearest point mass if there is no such piece.
  const open = spans.some(({ value }) => value === undefined)
    ? spans.filter(({ value }) => value === undefined)
    : spans;
  const borders = open.map(({ high }, i) => (high + (open[i + 1]?.low ?? high)) / 2);
  const rows = bins.map(rowsOf);
  const fallback = hasNulls || bins.length === 0 ? bins.length + others.length - 1 : rows.indexOf(Math.max(...rows));

  // A bin adds up several counts, so it is less sure than one of them. The rows that no piece has are spread over all.
  const apartCounts = [...words.map(({ count }) => count), apart[0]].slice(0, others.length);
  const counts = Float64Array.from([...rows.map((count) => count * (1 + lost / total)), ...apartCounts]);
  const isSound = Math.abs(lost) < NOTABLE_SHARE * total;
  const measured = isSound ? { counts, deviation: 1.7 * deviation } : undefined;

  const draw = ({ low, high, cell }: Part, random: Random): Cell => {
    if (cell !== undefined) return cell;
    for (let attempt = 1; ; attempt++) {
      // A narrow piece of dates may hold only hours that no row has, and is then widened.
      const reach = (high - low) * (2 ** Math.floor(attempt / ATTEMPTS.beforeWidening) - 1);
      const [from, to] = [Math.max(edges[0], low - reach), Math.min(edges[edges.length - 1], high + reach)];
      const fraction = random.uniform() + (random.uniform() - 0.5) / 2 ** 32;
      const value = grid.valueAt(Math.min(to - 1, from + Math.floor(fraction * (to - from))));
      const isLast =
        attempt === ATTEMPTS.most || (attempt + 1 === ATTEMPTS.beforeWidening && !isTemporal(type.schema.type));
      if (isLast || (!masses.has(value) && random.uniform() < chanceOf(value))) return grid.spell(value);
    }
  };
  const isWhole = grid.isWhole && [...masses.keys()].every(Number.isInteger);
  const isOpen = !declared.type && !isTemporal(type.schema.type);
  return {
    size: bins.length + others.length,
    bins: bins.length,
    grid,
    measured,
    schema: {
      ...type.schema,
      ...(isOpen && isWhole && { type: "integer" }),
      nulls: declared.nulls ?? nulls.slice(0, 1).flatMap(({ cell }) => (cell === null ? [] : String(cell))),
    },
    codeOf(cell) {
      const value = isMissing(cell) ? Number.NaN : bounded(readCell(cell));
      if (!Number.isNaN(value) && bins.length > 0)
        return codeOfMass.get(value) ?? open[firstAbove(borders, grid.indexOf(value))].code;
      return others.includes(cell) ? bins.length + others.indexOf(cell) : fallback;
    },
    cellsOf(codes, random) {
      const choices = bins.map((bin) => new WeightedChoice(bin.map(({ count }) => count)));
      return buildCells(codes.length, (row) => {
        const code = codes[row];
        return code < bins.length ? draw(bins[code][choices[code].draw(random)], random) : others[code - bins.length];
      });
    },
  };
}
