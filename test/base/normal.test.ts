import { expect, test } from "vitest";
import { normalRank, normalScore } from "../../src/base/normal.js";
import { expectAllNear, expectNear, times } from "../statistics.js";

test.each([
  [0.5, 0],
  [0.75, 0.6744897502],
  [0.9, 1.2815515655],
  [0.975, 1.9599639845],
  [0.99, 2.326347874],
  [0.9999, 3.7190164855],
])("the rank %f has the score %f, and so on the other side", (rank, score) => {
  expectNear(normalScore(rank), score, 1e-8);
  expectNear(normalScore(1 - rank), -score, 1e-8);
  expectNear(normalRank(score), rank, 1e-7);
  expectNear(normalRank(-score), 1 - rank, 1e-7);
});

test("scores rise with the rank, and normalRank undoes them", () => {
  const ranks = times(9999, (i) => (i + 1) / 10_000);
  const scores = ranks.map(normalScore);
  expect(scores).toEqual(scores.toSorted((a, b) => a - b));
  expectAllNear(scores.map(normalRank), ranks, 1e-7);
});

test("the ends stay finite", () => {
  expectAllNear([0, 1].map(normalScore), [-4.2649, 4.2649], 1e-4);
  expect([-Infinity, -50, 50, Infinity].map(normalRank)).toEqual([0, 0, 1, 1]);
});
