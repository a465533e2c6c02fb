import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { overlapped } from "../../src/base/overlap.js";

test("results and failures come in order, with no more tasks under way than the concurrency", async () => {
  const seen = [];
  let [underWay, most] = [0, 0];
  const start = async (index) => {
    most = Math.max(most, ++underWay);
    await setTimeout(3 * (7 - index));
    underWay--;
    if (index >= 5) throw new Error(`task ${index}`);
    return index;
  };
  const drain = async () => {
    for await (const result of overlapped(7, 3, start)) seen.push(result);
  };
  await expect(drain()).rejects.toThrow("task 5");
  expect([seen, most]).toEqual([[0, 1, 2, 3, 4], 3]);
});
