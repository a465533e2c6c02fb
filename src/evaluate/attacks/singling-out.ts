/**
 * Singling out. Each synthetic record gives the attacker a few predicates: "is within this distance of it", for radii
 * that are fractions of the distance to its synthetic neighbours. A person is singled out if a predicate matches them,
 * and nobody else among the real and the holdout people. So the two need not be equally many.
 */

import type { Run } from "../../base/run.js";
import type { Successes } from "./risk.js";
import { type Sample, successesOf, type Target } from "./target.js";

/** The radii are these fractions of the distance to the third neighbour, as a model may repeat a record that it copies. */
const RADII = [0, 1 / 16, 1 / 8, 1 / 4, 1 / 2];
const NEIGHBOURS = 3;

export async function singleOut(target: Target, sample: Sample, run: Run): Promise<Successes> {
  const { synthetic, population, personOf } = target;
  const { found: centres, distances } = await synthetic.search(sample.rows, 1, run);
  const around = await synthetic.search(centres, NEIGHBOURS, run, { groupOf: personOf });
  const others = await population.search(centres, 1, run, { groupOf: personOf, owners: sample.rows });
  const successes = distances.map((distance, i) => {
    const reach = Math.min(around.distances[(i + 1) * NEIGHBOURS - 1], Number.MAX_VALUE);
    const fraction = RADII.find((each) => distance <= each * reach);
    return Number(fraction !== undefined && others.distances[i] > fraction * reach);
  });
  return successesOf(sample, successes);
}
