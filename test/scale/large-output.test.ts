import { execFileSync } from "node:child_process";
import { createReadStream } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { beforeAll, expect, test } from "vitest";
import { runSample } from "../../src/api/sample.js";
import type { Model, Progress } from "../../src/index.js";
import { countOpenPrograms } from "../../src/tensor/program.js";
import { scratchFolder } from "../support.js";
import { membersModel } from "./models.js";

let model: Model;
beforeAll(async () => {
  model = await membersModel();
});

test("a slow reader holds the sampler back, and ends it by leaving", async () => {
  const output = join(scratchFolder(), "pipe.csv");
  execFileSync("mkfifo", [output]);
  let [made, taken] = [0, 0];
  const onProgress = ({ done }: Progress): void => {
    made = done;
  };
  const sampling = runSample(model, { rows: 1e9, threads: 1, output, onProgress }, "written");
  for await (const text of createReadStream(output, { encoding: "utf8", highWaterMark: 4096 })) {
    taken += text.split("\n").length - 1;
    // A pipe holds fewer than 2,000 of these rows.
    expect(made - taken).toBeLessThan(2000 + 2 * model.tables[0].diffusion.blockSize);
    if (taken > 2000) break;
    await setTimeout(30);
  }
  await sampling;
  expect(countOpenPrograms()).toBe(0);
});

test("rows that are written are not kept", async () => {
  setFlagsFromString("--expose-gc");
  const collectGarbage = runInNewContext("gc");
  const heaps: number[] = [];
  const onProgress = ({ done }: Progress): void => {
    if (done < [10_000, 40_000][heaps.length] || heaps.length === 2) return;
    collectGarbage();
    heaps.push(process.memoryUsage().heapUsed);
  };
  await runSample(
    model,
    { rows: 40_000, threads: 1, output: join(scratchFolder(), "rows.jsonl.gz"), onProgress },
    "written",
  );
  // The identifiers and addresses of 30,000 rows take more than twice this.
  expect(heaps[1] - heaps[0]).toBeLessThan(1_000_000);
});
