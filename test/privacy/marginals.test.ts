import { describe, expect, test } from "vitest";
import { sum, weighCodes } from "../../src/base/arrays.js";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { Accountant, type Meter } from "../../src/privacy/accountant.js";
import { type Clique, cellsOf, JunctionTree } from "../../src/privacy/junction-tree.js";
import { type CodedRows, countCells, fitMarginals } from "../../src/privacy/marginals.js";
import { Propagation } from "../../src/privacy/propagation.js";
import { mergeCodes, partitionOf } from "../../src/privacy/views.js";
import { seededNoise } from "./support.js";

const shares = (counts: ArrayLike<number>): Float64Array => Float64Array.from(counts, (count) => count / sum(counts));
function distance(a: ArrayLike<number>, b: ArrayLike<number>): number {
  const other = shares(b);
  return sum(shares(a).map((share, i) => Math.abs(share - other[i]))) / 2;
}

describe("inference", () => {
  const sizes = [2, 3, 4, 2, 3, 2];
  const cliques: Clique[] = [[0, 1], [1, 2], [2, 3], [0, 3], [1, 3, 4], [2], [5]];
  const random = new Random("weights");
  const weights = cliques.map((clique) => new Float64Array(cellsOf(sizes, clique)).map(() => random.normal()));
  const rows = Array.from({ length: cellsOf(sizes, [...sizes.keys()]) }, (_, cell) =>
    sizes.map((size, column) => Math.floor(cell / cellsOf(sizes, [...sizes.keys()].slice(0, column))) % size),
  );
  const cellOf = (row: number[], clique: Clique): number =>
    clique.reduceRight((cell, column) => cell * sizes[column] + row[column], 0);
  const bruteForce = (clique: Clique, keep = (_: number[]): boolean => true): Float64Array => {
    const kept = rows.filter(keep);
    const masses = kept.map((row) => Math.exp(sum(cliques.map((each, i) => weights[i][cellOf(row, each)]))));
    return weighCodes(
      kept.map((row) => cellOf(row, clique)),
      cellsOf(sizes, clique),
      masses,
    );
  };

  test("marginals of a graph with loops equal the sums over all rows", () => {
    const engine = new Propagation(sizes, cliques);
    const found = weights.map(({ length }) => new Float64Array(length));
    engine.weigh(weights);
    engine.marginals(found);
    for (const [i, clique] of cliques.entries()) expect(distance(found[i], bruteForce(clique))).toBeLessThan(1e-12);
  });

  test.each([[[]], [[1, 4]]])(
    "rows drawn given columns %j have less noise than independent draws",
    (known: number[]) => {
      const engine = new Propagation(sizes, cliques, new Set(known));
      engine.weigh(weights);
      const codes = sizes.map(() => new Int32Array(20_000).fill(1));
      engine.draw(
        codes,
        new Uint32Array(20_000).map((_, i) => i),
        new Random(1),
      );
      const error = (clique: Clique): number =>
        distance(
          countCells({ sizes, codes }, clique),
          bruteForce(clique, (row) => known.every((c) => row[c] === 1)),
        );
      // Independent draws would be about 0.007 off.
      expect(error([2, 3])).toBeLessThan(0.002);
      expect(error([0, 2, 5])).toBeLessThan(0.02);
    },
  );

  test("closing a loop makes a tree grow, and joining two trees does not", () => {
    const wide = new Array(8).fill(10);
    const chain = [
      [0, 1],
      [1, 2],
      [2, 3],
      [3, 4],
      [4, 5],
      [6, 7],
    ];
    const tree = new JunctionTree(wide, chain);
    expect(tree.growth([5, 6])).toBe(100);
    const grown = new JunctionTree(wide, [...chain, [0, 5]]).cells - tree.cells;
    expect(grown).toBe(3600);
    expect(tree.growth([0, 5]) / grown).toBeCloseTo(1, 0);
  });

  test("coarse views merge neighbouring bins, and rare categories", () => {
    const bins = mergeCodes(Float64Array.of(0.1, 0.1, 0.5, 0.2, 0.1), 3, true);
    const categories = mergeCodes(Float64Array.of(0.05, 0.9, 0.05), 2, false);
    expect([...bins.groups]).toEqual([0, 0, 1, 2, 2]);
    const { groups } = partitionOf({ clique: [0, 1], columns: [bins, categories], cells: 6 });
    expect(groups.join("")).toBe("001223345500122");
  });
});

describe("adaptive marginals", () => {
  /** Column 1 mostly copies column 0, column 3 is the parity of 1 and 2, column 4 is constant and 5 is unrelated. */
  function planted(count: number): CodedRows {
    const random = new Random("planted");
    const rows = Array.from({ length: count }, () => {
      const a = random.below(6);
      const b = random.uniform() < 0.8 ? a : random.below(6);
      const c = Number(random.uniform() < 0.3);
      return [a, b, c, (b + c) % 2, 0, random.below(4)];
    });
    const sizes = [6, 6, 2, 2, 1, 4];
    return { sizes, codes: sizes.map((_, column) => rows.map((row) => row[column])) };
  }

  test("finds pairs and triples, counts the rows, and spends what it is given", async () => {
    const real = planted(5000);
    const accountant = new Accountant(2, 1e-6, seededNoise(1));
    const field = await fitMarginals(real, { meter: accountant.meter(), rho: accountant.rho, run: new Run() });
    const drawn = { sizes: real.sizes, codes: field.draw(5000, new Random(1)) };
    for (const clique of [
      [0, 1],
      [1, 2, 3],
      [4, 5],
    ])
      expect(distance(countCells(drawn, clique), countCells(real, clique))).toBeLessThan(0.05);
    expect(Math.abs(field.rows - 5000)).toBeLessThan(60);
    expect(accountant.rhoLeft / accountant.rho).toBeLessThan(1e-4);
  });

  test("given the same answers, one more row changes no question, and no count or score by more than is paid for", async () => {
    const { sizes, codes } = planted(2001);
    const accountant = new Accountant(1, 1e-6, seededNoise(2));
    const meter = accountant.meter();
    const asked: { values: number[]; rho: number; answer: unknown }[] = [];
    const record = <T>(values: ArrayLike<number>, rho: number, answer: T): T => {
      asked.push({ values: Array.from(values), rho, answer });
      return answer;
    };
    const replay = <T>(values: ArrayLike<number>, rho: number, check: (gaps: number[]) => void): T => {
      const first = asked.shift();
      expect([rho, values.length]).toEqual([first?.rho, first?.values.length]);
      check(Array.from(values, (value, i) => Math.abs(value - (first?.values[i] ?? 0))));
      return first?.answer as T;
    };
    const meters: Meter[] = [
      {
        ...meter,
        count: (purpose, counts, rho) => record(counts, rho, meter.count(purpose, counts, rho)),
        choose: (purpose, scores, rho, most) => record(scores, rho, meter.choose(purpose, scores, rho, most)),
      },
      {
        ...meter,
        count: (_, counts, rho) => replay(counts, rho, (gaps) => expect(sum(gaps)).toBe(1)),
        choose: (_, scores, rho, most = 1) =>
          replay(scores, rho, (gaps) => expect(Math.max(...gaps)).toBeLessThanOrEqual(most)),
      },
    ];
    const drawn = [];
    for (const [fewer, each] of meters.entries()) {
      const real = { sizes, codes: codes.map((column) => Array.from(column).slice(fewer)) };
      const field = await fitMarginals(real, { meter: each, rho: accountant.rho, label: 3, run: new Run() });
      drawn.push(field.draw(100, new Random(1)));
    }
    expect(asked).toEqual([]);
    expect(drawn[1]).toEqual(drawn[0]);
  });

  test("copes with no rows, and with nothing to learn", async () => {
    for (const sizes of [[3, 4, 2], [1, 1], [5]]) {
      const accountant = new Accountant(0.1, 1e-6, seededNoise(3));
      const settings = { meter: accountant.meter(), rho: accountant.rho, run: new Run() };
      const field = await fitMarginals({ sizes, codes: sizes.map(() => []) }, settings);
      for (const [i, codes] of field.draw(50, new Random(1)).entries())
        expect(codes.every((code) => code >= 0 && code < sizes[i])).toBe(true);
    }
  });
});
