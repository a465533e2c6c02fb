/** Fits the numbers of children that parents are to get to the rules on those numbers, such as `count(lines) >= 1`. */

import { rowsWhere, sum } from "../../base/arrays.js";
import type { Random } from "../../base/random.js";
import type { Block, Constraint } from "../../constraints/constraint.js";
import type { WantedTable } from "./draw.js";

type CountLimit = Pick<NonNullable<Constraint["childCount"]>, "allows">;

const MOST_CHILDREN = 100_000;
const MOST_ROUNDS = 60;

/** The limits that the parent's rules set on its children by one key of the table `index`. */
export function countLimitsOf(tables: readonly WantedTable[], index: number, link: number): CountLimit[] {
  const { name, links } = tables[index].spec;
  const limits = tables[links[link].parent].constraints.flatMap(({ childCount }) => childCount ?? []);
  return limits.filter(({ key }) => key.table === name && String(key.columns) === String(links[link].columns));
}

/**
 * Gives each parent whose count is not allowed that of another parent, so that counts do not pile on a limit, or else
 * the nearest allowed one. Then restores the total as far as the rules let it.
 */
export async function limitCounts(
  drawn: Uint32Array,
  limits: readonly CountLimit[],
  block: Block,
  isOneToOne: boolean,
  random: Random,
): Promise<Uint32Array> {
  const [counts, most] = [drawn.slice(), isOneToOne ? 1 : MOST_CHILDREN];
  const allows = async (trial: Uint32Array): Promise<Uint8Array> => {
    const allowed = new Uint8Array(trial.length).fill(1);
    for (const limit of limits)
      for (const [row, own] of (await limit.allows(block, trial)).entries()) allowed[row] &= own;
    return allowed;
  };
  const passes = await allows(counts);
  let open = rowsWhere(counts.length, (row) => !passes[row]);
  if (open.length === 0) return counts;
  const attempt = async (countFor: (row: number) => number): Promise<void> => {
    const trial = counts.slice();
    for (const row of open) trial[row] = Math.max(0, Math.min(most, countFor(row)));
    const allowed = await allows(trial);
    for (const row of open) if (allowed[row]) counts[row] = trial[row];
    open = open.filter((row) => !allowed[row]);
  };
  for (let round = 0; round < 4 && open.length > 0; round++) await attempt(() => drawn[random.below(drawn.length)]);
  for (let count = 0; count < 32 && open.length > 0; count++) {
    await attempt((row) => drawn[row] + count);
    await attempt((row) => drawn[row] - count);
    await attempt(() => count);
  }
  for (let count = 32; count < most && open.length > 0; count += Math.ceil(count / 32)) await attempt(() => count);

  for (let round = 0, left = sum(drawn) - sum(counts); left !== 0 && round < MOST_ROUNDS; round++) {
    const step = Math.sign(left);
    const allowed = await allows(counts.map((count) => Math.max(0, count + step)));
    // Large families change first, and no parent becomes childless or stops being so.
    const rows = [
      ...rowsWhere(
        counts.length,
        (row) => allowed[row] === 1 && Math.min(counts[row], counts[row] + step) > 0 && counts[row] + step <= most,
      ),
    ];
    const turns = Float64Array.from(counts, (count) => -Math.log(random.uniform()) / count);
    const changed = rows
      .sort((a, b) => turns[a] - turns[b])
      .slice(0, Math.min(Math.abs(left), Math.ceil(rows.length / 2)));
    if (changed.length === 0) break;
    for (const row of changed) counts[row] += step;
    left -= step * changed.length;
  }
  return counts;
}
