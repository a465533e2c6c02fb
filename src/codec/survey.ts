/** A fine, weighted list of the values that a column of numbers or dates can take. */
import { sum } from "../base/arrays.js";
import { Lottery, Random } from "../base/random.js";
import { buildCells, concatCells } from "../table/column.js";
import type { Codec, Level, Values } from "./codec.js";

const STRATA = 16_384;
const FEWEST_STRATA = 8;

/** Each stretch between two cuts gets the same number of ranks, so that a narrow range is listed as finely as a wide one. */
function stratify(cuts: readonly number[]): { ranks: number[]; shares: number[] } {
  const edges = [...new Set([0, 1, ...cuts])].sort((a, b) => a - b);
  const each = Math.max(
    FEWEST_STRATA,
    Math.floor(STRATA / Math.sqrt(edges.length - 1) / Math.max(1, edges.length / 8)),
  );
  const [ranks, shares] = [
    [0, 1],
    [0, 0],
  ];
  for (let i = 1; i < edges.length; i++) {
    const width = (edges[i] - edges[i - 1]) / each;
    for (let j = 0; j < each; j++) {
      ranks.push(edges[i - 1] + (j + 0.5) * width);
      shares.push(width);
    }
  }
  return { ranks, shares };
}

/** For a codec whose first part chooses between `states` and its `ordinary` rows. `cuts` are on its first rank. */
export function surveyValues(
  { parts, decode }: Pick<Codec, "parts" | "decode">,
  states: readonly Level[],
  ordinary: number,
  cuts: readonly number[],
): Values {
  const { ranks, shares } = ordinary > 0 ? stratify(cuts) : { ranks: [], shares: [] };
  const random = new Random("survey");
  const leading = parts.findIndex(({ kind }) => kind === "rank");
  const draws = parts.map((part, i) => {
    const lottery = part.kind === "code" && new Lottery(part.counts);
    if (i === 0 && states.length > 0) return new Float32Array(ranks.length).fill(states.length);
    return Float32Array.from(ranks, (rank) =>
      lottery ? lottery.draw(random) : i === leading ? rank : random.uniform(),
    );
  });
  const total = ordinary + sum(states.map(({ count }) => count));
  const { cells, codes } = concatCells([
    buildCells(states.length, (state) => states[state].cell),
    ...decode(draws, ranks.length),
  ]);
  const weights = new Float64Array(cells.length);
  for (const [row, code] of codes.entries())
    weights[code] += (states[row]?.count ?? shares[row - states.length] * ordinary) / total;
  return { columns: [buildCells(cells.length, (code) => cells[code])], weights };
}
