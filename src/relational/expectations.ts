import { sum } from "../base/arrays.js";
import { Random, type RandomKey } from "../base/random.js";
import type { Run } from "../base/run.js";
import { estimateShortfalls } from "./count-model.js";
import { missingChildCounts, resize, statedCounts } from "./counts.js";
import type { Link } from "./relation.js";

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
    const estimates = this.#estimates.get(link) ?? new Map<number, number>();
    this.#estimates.set(link, estimates);
    const unknown = [...counts.keys()].filter((row) => Number.isNaN(counts[row]) && !estimates.has(row));
    if (unknown.length > 0) {
      const key = [...this.settings.key, "counts", link.name, estimates.size];
      const missing = await estimateShortfalls(link, counts, unknown, { ...this.settings, key }, this.run);
      const found = link.childCounts(link.child.real.rowCount);
      for (const [i, row] of unknown.entries()) {
        estimates.set(row, Math.min(found[row] + missing[i], link.isOneToOne ? 1 : Number.POSITIVE_INFINITY));
      }
    }
    for (const [row, count] of estimates) counts[row] = count;
    return counts;
  }

  /**
   * Each parent's open places, for some links of one child table. Every row takes a place of each link, so
   * estimates are stretched to the total of a link that needs none, or else to the mean of the totals.
   */
  async openPlaces(links: readonly Link[]): Promise<Map<Link, Uint32Array>> {
    const open = new Map<Link, Uint32Array>();
    for (const link of links) open.set(link, missingChildCounts(link, await this.#expected(link)));
    const required = [...open].filter(([link]) => !link.isOptional);
    const totals = required.map(([link, places]) => ({ total: sum(places), exact: !this.#estimates.get(link)?.size }));
    const exact = totals.filter((side) => side.exact).map(({ total }) => total);
    const target =
      exact.length > 0 ? Math.min(...exact) : Math.round(sum(totals.map(({ total }) => total)) / totals.length);
    for (const [link, places] of required) {
      const estimates = this.#estimates.get(link);
      if (!estimates?.size || link.isOneToOne) continue;
      const parents = [...estimates.keys()];
      const change = target - sum(places);
      // A gap that no error of estimation explains is a fault in the stated counts, and is left to show.
      if (change > sum(parents.map((row) => places[row] + 1))) continue;
      resize(places, parents, change, new Random(...this.settings.key, "resize", link.name));
      const found = link.childCounts();
      for (const row of estimates.keys()) estimates.set(row, found[row] + places[row]);
    }
    return open;
  }
}
