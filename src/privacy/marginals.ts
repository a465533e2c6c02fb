/**
 * AIM (McKenna and others, 2022): choose the marginal that the fit gets most wrong, measure it, and fit again. The real
 * codes reach only `meter`, as counts and as scores that one row moves by at most their weight.
 */
import { clamp, getOrInsert, indices, sum, weighCodes } from "../base/arrays.js";
import { Random } from "../base/random.js";
import type { Run } from "../base/run.js";
import type { Meter, NoisyCounts } from "./accountant.js";
import { MarkovField } from "./field.js";
import { type Clique, cellsOf, JunctionTree } from "./junction-tree.js";
import { type MarginalView, mergeCodes, type Partition, partitionOf, RESOLUTIONS } from "./views.js";

/** At first the budget is cut into this many measurements for each column. Later ones grow. */
const MEASUREMENTS_PER_COLUMN = 8;
/** The part of a measurement's budget that pays for choosing it. */
const CHOICE_SHARE = 0.2;
/** The factor by which measurements grow when they tell little. */
const SHARPENING = 1.6;
const STEPS = 30;
const FINAL_STEPS = 150;
/** Drawing with given columns passes over the tree for each of their combinations, so that tree is smaller. */
const TREE_CELLS = { alone: 100_000, given: 25_000 };
const MOST_CLIQUE_CELLS = 10000;
/** Bounds on the candidates of a round, and on the drawn cells that are counted to score them. */
const MOST_PAIRS = 5000;
const MOST_TRIPLES = 80;
const SCORING_WORK = 2.5e7;
/** The mean size of normal noise, in standard deviations. */
const MEAN_NOISE = Math.sqrt(2 / Math.PI);
/** How much a marginal's error counts: with the label, with given columns alone, and otherwise. */
const WEIGHTS = { label: 4, given: 1, other: 2 };

/** Rows as codes: `codes[column][row]` is from 0 to `sizes[column] - 1`. */
export interface CodedRows {
  readonly sizes: readonly number[];
  readonly codes: readonly ArrayLike<number>[];
  /** Whether neighbouring codes of a column are alike, as the bins of a number are. */
  readonly ordered?: readonly boolean[];
}

export interface MarginalSettings {
  readonly meter: Meter;
  /** The budget, all of which is spent. */
  readonly rho: number;
  /** The column whose marginals matter most. */
  readonly label?: number;
  /** For each column, noisy counts of its codes that are paid for already. */
  readonly measured?: readonly (NoisyCounts | undefined)[];
  /** Columns that will be known when the others are drawn. */
  readonly given?: ReadonlySet<number>;
  readonly run: Run;
}

/** The table of counts over one to three columns. */
export function countCells({ sizes, codes }: CodedRows, clique: Clique): Int32Array {
  const counts = new Int32Array(cellsOf(sizes, clique));
  const [a, b, c] = clique.map((column) => codes[column]);
  const [sizeA, sizeB] = clique.map((column) => sizes[column]);
  if (c) for (let row = 0; row < a.length; row++) counts[a[row] + sizeA * (b[row] + sizeB * c[row])]++;
  else if (b) for (let row = 0; row < a.length; row++) counts[a[row] + sizeA * b[row]]++;
  else for (let row = 0; row < a.length; row++) counts[a[row]]++;
  return counts;
}

/** Pairs with the label, then pairs of ever more distant columns, as related columns tend to stand together. */
function candidatePairs(columns: readonly number[], label: number | undefined): Clique[] {
  const others = columns.filter((column) => column !== label);
  const pairs = others.length < columns.length ? others.map((column) => [column, label as number]) : [];
  for (let gap = 1; gap < others.length && pairs.length < MOST_PAIRS; gap++)
    for (let i = gap; i < others.length; i++) pairs.push([others[i - gap], others[i]]);
  return pairs.map((pair) => pair.sort((a, b) => a - b));
}

/** The triples in which one column has been measured with each of the other two. */
function candidateTriples({ sizes, cliques }: MarkovField): Clique[] {
  const near = sizes.map(() => new Set<number>());
  for (const clique of cliques) for (const a of clique) for (const b of clique) if (a !== b) near[a].add(b);
  const triples = new Map<string, Clique>();
  near.forEach((others, column) => {
    for (const a of others)
      for (const b of others) {
        const triple = [column, a, b].sort((x, y) => x - y);
        if (a < b) triples.set(String(triple), triple);
      }
  });
  return [...triples.values()];
}

/** Fits a field to real rows under differential privacy. There must be at least one column. */
export async function fitMarginals(real: CodedRows, settings: MarginalSettings): Promise<MarkovField> {
  const { meter, rho, label, given, run } = settings;
  const { sizes } = real;
  const field = new MarkovField(sizes);
  const exact = new Map<string, Int32Array>();
  const countReal = (clique: Clique): Int32Array => getOrInsert(exact, String(clique), () => countCells(real, clique));
  const measure = (view: MarginalView, cost: number): number => {
    const { groups, size } = partitionOf(view);
    const counts = weighCodes(groups, size, countReal(view.clique));
    return field.add(view.clique, groups, meter.count("marginals", counts, cost));
  };
  const whole = (column: number): MarginalView => ({
    clique: [column],
    columns: [{ groups: Int32Array.from(indices(sizes[column])), size: sizes[column] }],
    cells: sizes[column],
  });
  // Unless a label is named, any column of two values may be the outcome that models will predict.
  const isLabel = (column: number): boolean =>
    label === undefined ? sizes[column] === 2 && !given?.has(column) : column === label;
  const weightOf = (clique: Clique): number => {
    if (clique.some(isLabel)) return WEIGHTS.label;
    return clique.every((column) => given?.has(column)) ? WEIGHTS.given : WEIGHTS.other;
  };

  const columns = [...sizes.keys()].filter((column) => sizes[column] > 1);
  // A little stays unspent, so that rounding never asks the accountant for more than there is.
  let left = rho * (1 - 1e-6);
  if (columns.length < 2) {
    measure(whole(columns[0] ?? 0), left);
    field.fit(FINAL_STEPS);
    return field;
  }
  let cost = left / (MEASUREMENTS_PER_COLUMN * columns.length);
  for (const column of columns) {
    const known = settings.measured?.[column];
    if (known) field.add([column], whole(column).columns[0].groups, known);
    if (known && known.deviation <= meter.deviation(cost)) continue;
    measure(whole(column), cost);
    left -= cost;
  }
  field.fit(STEPS);

  const partitions: Partition[][] = [];
  field.marginals().forEach((shares, i) => {
    partitions[columns[i]] = RESOLUTIONS.map((wanted) =>
      mergeCodes(shares, wanted, real.ordered?.[columns[i]] ?? false),
    );
  });
  const viewsOf = (clique: Clique): MarginalView[] => {
    if (clique.length === 1) return [whole(clique[0])];
    const views = RESOLUTIONS.map((_, level) => {
      const columns = clique.map((column) => partitions[column][level]);
      return { clique, columns, cells: columns.reduce((cells, { size }) => cells * size, 1) };
    });
    return views.filter(({ cells }, level) => cells !== views[level + 1]?.cells);
  };

  // This only draws from the fit and thins out candidates, so the guarantee does not rest on it.
  const random = new Random("marginals");
  const fixed = [...columns.map((column) => [column]), ...candidatePairs(columns, label)];
  const mostCells = Math.max(given?.size ? TREE_CELLS.given : TREE_CELLS.alone, 8 * sum(sizes));
  const tooLarge = new Set<string>();
  while (left > 0) {
    // A wide table measures several marginals between two fits.
    let batch = Math.ceil(columns.length / 20);
    const last = left < 2 * batch * cost;
    if (last) {
      batch = clamp(Math.floor(left / cost), 1, batch);
      cost = left / batch;
    }
    const deviation = meter.deviation((1 - CHOICE_SHARE) * cost);
    const { rows, tree } = field;
    // The tree may grow as the budget is spent, which keeps room for later choices and makes early rounds quick.
    const room = Math.max(0, mostCells * Math.min(1, 0.2 + (rho - left) / rho) - tree.cells);
    const measured = new Set(field.cliques.map(String));
    const isUseful = (clique: Clique): boolean =>
      clique.length === 1 ||
      (cellsOf(sizes, clique) <= MOST_CLIQUE_CELLS &&
        !tooLarge.has(String(clique)) &&
        (measured.has(String(clique)) || tree.growth(clique) <= room + cellsOf(sizes, clique) * Number(room > 0)));
    const triples = random.shuffle(candidateTriples(field).filter(isUseful)).slice(0, MOST_TRIPLES);
    const candidates = [...fixed.filter(isUseful), ...triples];

    const draws = Math.ceil(clamp(SCORING_WORK / candidates.length, 4000, 25_000));
    const drawn = { sizes, codes: field.draw(draws, random) };
    const scored: { view: MarginalView; score: number }[] = [];
    for (const [i, clique] of candidates.entries()) {
      // Nothing is to be gained where the noise would outweigh the rows.
      const views = viewsOf(clique).filter(({ cells }) => clique.length === 1 || deviation * cells < 2 * rows);
      const tables = views.length > 0 ? [countReal(clique), countCells(drawn, clique)] : [];
      for (const view of views) {
        const { groups, size } = partitionOf(view);
        const [a, b] = tables.map((counts) => weighCodes(groups, size, counts));
        scored.push({ view, score: weightOf(clique) * errorBeyondNoise(a, b, rows / draws, deviation) });
      }
      if (i % 256 === 0) await run.pause();
    }

    const sensitivity = candidates.reduce((most, clique) => Math.max(most, weightOf(clique)), 0);
    const chosen: { view: MarginalView; at: number }[] = [];
    let open = scored;
    for (let i = 0; i < batch && open.length > 0; i++) {
      const scores = open.map(({ score }) => score);
      const { view } = open[meter.choose("choice of marginals", scores, CHOICE_SHARE * cost, sensitivity)];
      const { clique } = view;
      left -= CHOICE_SHARE * cost;
      open = open.filter((other) => !other.view.clique.some((column) => clique.includes(column)));
      if (new JunctionTree(sizes, [...field.cliques, clique]).cells > 2 * mostCells) tooLarge.add(String(clique));
      else {
        chosen.push({ view, at: measure(view, (1 - CHOICE_SHARE) * cost) });
        left -= (1 - CHOICE_SHARE) * cost;
      }
    }
    if (left < 1e-7 * rho) left = 0;

    const before = field.marginals();
    field.fit(STEPS);
    const after = field.marginals();
    const change = sum(chosen.map(({ at }) => sum(after[at].map((share, i) => Math.abs(share - before[at][i])))));
    // Measurements that moved the fit by less than their noise told little, so the next ones are sharper.
    if (rows * change < MEAN_NOISE * deviation * sum(chosen.map(({ view }) => view.cells))) cost *= SHARPENING;
    run.report("measuring", Math.round((100 * (rho - left)) / rho), 100);
    await run.pause();
  }
  field.fit(FINAL_STEPS);
  return field;
}

/**
 * The distance of real counts from scaled counts of drawn rows, less the noise that a measurement would bring. Every
 * term but the real count is public, and all are integers, so one real row moves the result by at most 1.
 */
function errorBeyondNoise(real: Float64Array, drawn: Float64Array, scale: number, deviation: number): number {
  let distance = 0;
  let noise = 0;
  for (let i = 0; i < real.length; i++) {
    distance += Math.abs(real[i] - Math.round(scale * drawn[i]));
    // The drawn count is itself uncertain.
    noise += Math.sqrt(deviation * deviation + 0.5 * scale * scale * drawn[i]);
  }
  return distance - Math.round(MEAN_NOISE * noise);
}
