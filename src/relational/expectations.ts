import { getOrInsert, indices, mean, sum } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { fitTable } from "../synthesizer/fit.js";
import { generate } from "../synthesizer/generate.js";
import { GivenCells } from "../synthesizer/given.js";
import { PRESETS } from "../synthesizer/presets.js";
import { buildCells, mapCells } from "../table/column.js";
import { parseNumber } from "../table/spelling.js";
import { collect } from "../table/stream.js";
import { Table, takeRows } from "../table/table.js";
import type { TypedColumn, TypedTable } from "../table/typed.js";
import { addAtRandom, missingChildCounts, removeAtRandom, statedCounts } from "./counts.js";
import type { Link } from "./relation.js";

function countColumn(name: string, length: number, countAt: (row: number) => number): TypedColumn {
  return { name, storage: "value", schema: { type: "integer", nulls: [] }, ...buildCells(length, countAt) };
}

/**
 * Samples the count of each `unknown` parent. The parents with a stated count are learned as a table, with their found
 * and missing children as two more columns. The missing ones are then sampled with all other cells known.
 */
async function estimateCounts(
  link: Link,
  stated: Float64Array,
  unknown: readonly number[],
  { key, seconds }: { key: RandomKey; seconds?: number },
  run: Run,
): Promise<Float64Array> {
  const { parent, child } = link;
  const found = link.childCounts(child.real.rowCount);
  const table = new Table([
    ...parent.attributes().columns.filter((_, at) => at !== link.countColumn),
    countColumn("found", found.length, (row) => found[row]),
    countColumn("missing", found.length, (row) => Math.max(0, stated[row] - found[row]) || 0),
  ]);
  const known = indices(parent.real.rowCount).filter((row) => !Number.isNaN(stated[row]));
  const phase = `learning the counts of ${link.name}`;
  const settings = { name: parent.name, preset: PRESETS.fast, key, seconds, phase, findRules: false };
  const { model } = await fitTable(takeRows(table, known) as TypedTable, settings, run);

  const last = table.columns.length - 1;
  const given = new GivenCells(model, takeRows(table, unknown).columns.slice(0, last));
  const plan = { count: unknown.length, key, caseOf: (row: number) => row, reveal: given.reveal };
  const drawn = await collect(generate(model, { ...plan, phase: `estimating the counts of ${link.name}` }, run));
  const most = link.isOneToOne ? 1 : Number.POSITIVE_INFINITY;
  return mapCells(drawn.columns[last], parseNumber).map((missing, i) => Math.min(found[unknown[i]] + missing, most));
}

/** The expected counts of a database: those that it states, and estimates for the rest, each made once. */
export class Expectations {
  /** By link and by parent's row. */
  readonly #estimates = new Map<Link, Map<number, number>>();

  constructor(
    private readonly settings: { key: RandomKey; seconds?: number },
    private readonly run: Run,
  ) {}

  async #expected(link: Link): Promise<Float64Array> {
    const counts = statedCounts(link);
    const estimates = getOrInsert(this.#estimates, link, () => new Map<number, number>());
    const unknown = [...counts.keys()].filter((row) => Number.isNaN(counts[row]) && !estimates.has(row));
    if (unknown.length > 0) {
      const key = [...this.settings.key, "counts", link.name, estimates.size];
      const estimated = await estimateCounts(link, counts, unknown, { ...this.settings, key }, this.run);
      for (const [i, row] of unknown.entries()) estimates.set(row, estimated[i]);
    }
    for (const [row, count] of estimates) counts[row] = count;
    return counts;
  }

  /**
   * Each parent's open places, for some links of one child table. Every row takes a place of each link, so estimates
   * are scaled to the total of a link whose counts are all stated, or else to the mean of the totals.
   */
  async openPlaces(links: readonly Link[]): Promise<Map<Link, Uint32Array>> {
    const open = new Map<Link, Uint32Array>();
    for (const link of links) open.set(link, missingChildCounts(link, await this.#expected(link)));
    const required = [...open].filter(([link]) => !link.isOptional);
    const totals = required.map(([, places]) => sum(places));
    const exact = totals.filter((_, side) => !this.#estimates.get(required[side][0])?.size);
    const target = exact.length > 0 ? Math.min(...exact) : Math.round(mean(totals));
    for (const [link, places] of required) {
      const estimates = this.#estimates.get(link);
      if (!estimates?.size || link.isOneToOne) continue;
      const estimated = places.map((count, row) => (estimates.has(row) ? count : 0));
      const change = target - sum(places);
      // A gap that no error of estimation explains is a fault in the stated counts, and is left to show.
      if (change > sum(estimated) + estimates.size) continue;
      const random = new Random(...this.settings.key, "resize", link.name);
      const weigh = (row: number): number => (estimates.has(row) ? estimated[row] + 0.01 : 0);
      if (change < 0) removeAtRandom(places, -change, estimated, random);
      else addAtRandom(places, change, Number.POSITIVE_INFINITY, weigh, random);
      const found = link.childCounts();
      for (const row of estimates.keys()) estimates.set(row, found[row] + places[row]);
    }
    return open;
  }
}
