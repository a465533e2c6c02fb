/** Searching the columns' values for one row that meets a condition, however unlikely that row is. */
import { clamp, indices } from "../../base/arrays.js";
import { Random } from "../../base/random.js";
import type { Run } from "../../base/run.js";
import type { Term } from "../../expression/bind.js";
import { takeCells } from "../../table/column.js";
import type { TableModel } from "../table-model.js";
import { type Choice, rowsOf } from "./choices.js";
import { distanceTo } from "./distance.js";

const POPULATION = 2048;
const SURVIVORS = 128;
const GENERATIONS = 24;

/** `choices` cover the term's columns. The nearest misses are kept and varied, by steps of every size. */
export async function hasWitness(
  model: TableModel,
  term: Term,
  choices: readonly Choice[],
  run: Run,
): Promise<boolean> {
  const random = new Random("witness");
  const distances = distanceTo(term);
  const sizes = choices.map(({ weights }) => weights.length);
  let picks = sizes.map((size) => indices(POPULATION).map(() => random.below(size)));
  for (let generation = 0; generation < GENERATIONS; generation++) {
    await run.pause();
    const placed = choices.map(
      ({ unit, columns }, i) => [unit, columns.map((column) => takeCells(column, picks[i]))] as const,
    );
    const found = await distances(rowsOf(model, placed));
    if (found.includes(0)) return true;
    const best = indices(found.length).sort((a, b) => found[a] - found[b]);
    picks = picks.map((own, i) =>
      own.map((_, row) => {
        const parent = own[best[row % SURVIVORS]];
        if (row < SURVIVORS || random.uniform() < 0.4) return parent;
        return clamp(parent + Math.round(random.normal() * sizes[i] ** random.uniform()), 0, sizes[i] - 1);
      }),
    );
  }
  return false;
}
