/**
 * A noisy histogram of whole numbers whose range is unknown. It starts with fixed cells that cover every magnitude, and
 * splits those that hold many rows. Each round counts all cells that are not split, so a row is counted once a round.
 */

import { clamp, firstAbove, sum } from "../../base/arrays.js";
import type { NoisyCounts } from "../accountant.js";

/** The whole numbers from `low` up to but not including `high`, with an estimate of their rows. */
export interface Span {
  readonly low: number;
  readonly high: number;
  readonly count: number;
}

interface Node {
  readonly low: number;
  readonly high: number;
  /** The sum of its noisy counts, each divided by its variance, and the sum of one over each variance. */
  weighted: number;
  precision: number;
  children?: Node[];
}

export interface HistogramRounds {
  /** The noisy rows in each cell, for this share of the histogram's ρ. A cell runs from one edge to the next. */
  count(edges: readonly number[], share: number): NoisyCounts;
  deviation(share: number): number;
}

const SHARES = { first: 0.3, zoom: 0.11 };
const MOST_ZOOMS = 4;
const TAIL_STEPS = 5;
/** A cell with more than this share of the rows is split before the last round. */
const DOMINANT = 0.4;
/** Standard deviations of noise. Among the first cells a false one would be absurdly far out, so they need more. */
const SURE = { first: 4.8, split: 3, beside: 2 };

const nodesOf = (edges: readonly number[]): Node[] =>
  edges.slice(1).map((high, i) => ({ low: edges[i], high, weighted: 0, precision: 0 }));

const leavesOf = (nodes: readonly Node[]): Node[] =>
  nodes.flatMap((node) => (node.children ? leavesOf(node.children) : node));

/** Splits a cell into at most about `most`, at multiples of 1, 2 or 5 times a power of ten. */
function split(node: Node, most: number): void {
  const { low, high } = node;
  const least = Math.max(1, (high - low) / most, Math.max(-low, high) * 1e-14);
  const power = 10 ** Math.floor(Math.log10(least));
  const width = [1, 2, 5, 10].map((factor) => factor * power).find((each) => each >= least) as number;
  const edges = [low];
  for (let i = Math.floor(low / width) + 1; i * width < high; i++) edges.push(i * width);
  if (edges.length > 1) node.children = nodesOf([...edges, high]);
}

/** The least-squares estimate of a cell's rows from its own counts and those within it (Hay and others, 2010). */
function estimate({ weighted, precision, children }: Node): { count: number; deviation: number } {
  const within = children?.map(estimate) ?? [];
  const inner = children ? 1 / sum(within.map(({ deviation }) => deviation ** 2)) : 0;
  const total = precision + inner;
  return { count: (weighted + inner * sum(within.map(({ count }) => count))) / total, deviation: total ** -0.5 };
}

/** Which cells hold rows: those that are `sure` to, alone or three together, and runs of likely ones beside them. */
function supportOf(nodes: readonly Node[], sure: number): boolean[] {
  const scores = nodes.map(estimate).map(({ count, deviation }) => count / deviation);
  const around = (i: number): number => sum(scores.slice(Math.max(0, i - 1), i + 2)) / Math.sqrt(3);
  const held = scores.map((score, i) => score > sure || (score > SURE.beside && around(i) > sure));
  for (let i = 1; i < held.length; i++) held[i] ||= held[i - 1] && scores[i] > SURE.beside;
  for (let i = held.length - 2; i >= 0; i--) held[i] ||= held[i + 1] && scores[i] > SURE.beside;
  return held;
}

/** The nearest counts that are not negative and add up to `total`. */
function project(counts: readonly number[], total: number): number[] {
  let [running, shift] = [0, 0];
  for (const [i, count] of counts.toSorted((a, b) => b - a).entries()) {
    running += count;
    if (count > (running - total) / (i + 1)) shift = (running - total) / (i + 1);
  }
  return counts.map((count) => Math.max(0, count - shift));
}

/** Shares out a cell's rows. At a side where it has no neighbour, empty cells are cut off, which finds the range. */
function piecesOf({ low, high, children }: Node, total: number, isFirst: boolean, isLast: boolean): Span[] {
  if (!(total > 0)) return [];
  if (!children) return [{ low, high, count: total }];
  const held = supportOf(children, SURE.split);
  const cut = children.slice(isFirst ? held.indexOf(true) : 0, isLast ? held.lastIndexOf(true) + 1 : undefined);
  const holdsMost = held.includes(true) && sum(cut.map((child) => estimate(child).count)) > 0.7 * total;
  const nodes = holdsMost ? cut : children;
  // The counts shrink towards an even spread by as much as noise explains their differences from it (James and Stein).
  const estimates = nodes.map(estimate);
  const width = sum(nodes.map((node) => node.high - node.low));
  const even = nodes.map((node) => (total * (node.high - node.low)) / width);
  const spread = sum(estimates.map(({ count, deviation }, i) => ((count - even[i]) / deviation) ** 2));
  const trust = Math.max(0, 1 - (nodes.length - 1) / (spread || 1));
  const counts = project(
    estimates.map(({ count }, i) => even[i] + trust * (count - even[i])),
    total,
  );
  return spreadOver(nodes, counts, isFirst, isLast);
}

function spreadOver(nodes: readonly Node[], counts: readonly number[], isFirst: boolean, isLast: boolean): Span[] {
  const isEdge = (i: number, beside: number, outer: boolean): boolean =>
    nodes[beside] ? counts[beside] < 0.05 * counts[i] : outer;
  return nodes.flatMap((node, i) => piecesOf(node, counts[i], isEdge(i, i - 1, isFirst), isEdge(i, i + 1, isLast)));
}

/**
 * Redraws the upper tail of some ascending pieces. Where the density drops, and no more than `few` rows or one piece lie
 * beyond, noise hides where those rows are. They then thin out from the density before the drop.
 */
function taper(pieces: readonly Span[], few: number): readonly Span[] {
  const densityAt = (i: number): number => pieces[i].count / (pieces[i].high - pieces[i].low);
  const beyond = (i: number): number => sum(pieces.slice(i).map(({ count }) => count));
  const last = pieces.length - 1;
  const start = pieces.findIndex(
    (_, i) => i > 1 && (i === last || beyond(i) < few) && densityAt(i) < (i === last ? 0.5 : 0.15) * densityAt(i - 1),
  );
  if (start < 0) return pieces;
  const [{ low }, { high }, count] = [pieces[start], pieces[last], beyond(start)];
  const steps = Math.min(TAIL_STEPS, high - low);
  const halving = clamp((0.7 * count) / densityAt(start - 1), 1, (high - low) / steps);
  const edge = (i: number): number => low + Math.round(i * halving);
  const share = (i: number): number => 0.5 ** (i + 1) / (1 - 0.5 ** steps);
  const tail = Array.from({ length: steps }, (_, i) => ({ low: edge(i), high: edge(i + 1), count: count * share(i) }));
  return [...pieces.slice(0, start), ...tail];
}

const mirrored = (pieces: readonly Span[]): Span[] =>
  pieces.map(({ low, high, count }) => ({ low: 1 - high, high: 1 - low, count })).reverse();

/** The cells that hold rows, in ascending order. There are none if noise hides all. `edges` are the first cells'. */
export function measureHistogram(edges: readonly number[], rounds: HistogramRounds): Span[] {
  const roots = nodesOf(edges);
  let left = 1;
  const measure = (share: number): Node[] => {
    const leaves = leavesOf(roots);
    const { counts, deviation } = rounds.count([edges[0], ...leaves.map(({ high }) => high)], share);
    for (const [i, leaf] of leaves.entries()) {
      leaf.weighted += counts[i] / deviation ** 2;
      leaf.precision += 1 / deviation ** 2;
    }
    left -= share;
    return leaves.filter((leaf) => estimate(leaf).count > SURE.split * estimate(leaf).deviation);
  };
  let full = measure(SHARES.first);
  const total = sum(full.map((leaf) => estimate(leaf).count));
  for (let zoom = 0; zoom < MOST_ZOOMS; zoom++) {
    const deviation = rounds.deviation(SHARES.zoom);
    const dominant = full.filter((leaf) => estimate(leaf).count > Math.max(DOMINANT * total, 8 * deviation));
    for (const leaf of dominant) split(leaf, 25);
    if (!dominant.some(({ children }) => children)) break;
    full = measure(SHARES.zoom);
  }
  for (const leaf of full) split(leaf, clamp(estimate(leaf).count / (2 * rounds.deviation(left)), 2, 50));
  measure(left);

  const held = supportOf(roots, SURE.first);
  // Zeros and negative numbers are often impossible, so being beside positive ones is not enough.
  const scoreOf = (node: Node): number => estimate(node).count / estimate(node).deviation;
  const isSigned = roots.some((root, i) => root.high <= 0 && held[i] && scoreOf(root) > SURE.split);
  for (const [i, root] of roots.entries()) if (root.high <= 1 && !isSigned) held[i] &&= scoreOf(root) > SURE.split;
  const [first, last] = [held.indexOf(true), held.lastIndexOf(true)];
  const counts = roots.map(estimate).map(({ count, deviation }, i) => {
    const isBetween = i > first && i < last && count > 2 * deviation && (held[i - 1] || held[i + 1]);
    return held[i] || isBetween ? count : 0;
  });
  // A cell that is only likely counts as a tail, so the rows of the cell beside it must come near it.
  const all = spreadOver(roots, counts, true, true);
  const isReached = ({ low, high }: Node): boolean =>
    all.some((piece) => {
      const gap = Math.max(piece.low - high, low - piece.high);
      return gap >= 0 && gap <= piece.high - piece.low;
    });
  const strays = roots.filter(
    (root, i) => counts[i] > 0 && counts[i] < SURE.first * estimate(root).deviation && !isReached(root),
  );
  const pieces = all.filter((piece) => !strays.some(({ low, high }) => piece.low >= low && piece.high <= high));
  const few = 12 * rounds.deviation(1);
  return mirrored(taper(mirrored(taper(pieces, few)), few));
}

/** The index of the cell that holds a number. The outermost cells also take the numbers beyond them. */
export function cellOfNumber(edges: readonly number[], number: number): number {
  return Math.max(0, firstAbove(edges, number) - 1);
}
