import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { overlapped, sideBySide } from "../../src/base/overlap.js";
import { Run } from "../../src/base/run.js";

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

test("tasks side by side keep their order in results, warnings and progress", async () => {
  const phases: string[] = [];
  const run = new Run({ onProgress: ({ phase }) => phases.push(phase) });
  let [running, most] = [0, 0];
  const taskOf = (name: string, pauses: number) => async (own: Run) => {
    most = Math.max(most, ++running);
    for (let i = 0; i < pauses; i++) await own.pause();
    own.warn({ code: "test", message: name });
    own.report(name, 1, 1);
    running--;
    return `${name} on ${own.threads}`;
  };
  const results = await sideBySide([taskOf("a", 9), taskOf("b", 1), taskOf("c", 20)], { lanes: 2, threads: 3 }, run);
  expect(results).toEqual(["a on 3", "b on 3", "c on 3"]);
  expect([run.warnings, phases, most]).toEqual([["a", "b", "c"], ["a", "c"], 2]);
});

test("a failure among tasks side by side is thrown once it has ended the others", async () => {
  const log: string[] = [];
  const endless = async (own: Run): Promise<void> => {
    try {
      for (;;) await own.pause();
    } finally {
      log.push("ended");
    }
  };
  const tasks = [endless, () => Promise.reject(new Error("broken")), async () => void log.push("started")];
  await expect(sideBySide(tasks, { lanes: 2, threads: 1 }, new Run())).rejects.toThrow("broken");
  expect(log).toEqual(["ended"]);
});
