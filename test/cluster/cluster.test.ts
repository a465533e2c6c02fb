import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { type Database, fit, type Model, type SampleSummary, worker, write } from "../../src/index.js";
import { MAIN, relddpm } from "../cli/support.js";
import { BRIEFLY, SHOP_SCHEMA, SHOP_TABLES, shop } from "../databases/support.js";
import { joined, membersModel } from "../scale/models.js";
import { failure, scratchFolder } from "../support.js";
import { PASSWORD, skipsRedis } from "./redis-server.js";
import { filesIn, finished, partsIn, startCluster, until } from "./support.js";

let model: Model;
beforeAll(async () => {
  model = await membersModel();
});

async function locally(options: Parameters<Model["stream"]>[0]): Promise<string> {
  const output = join(scratchFolder(), "local.csv");
  await model.sample({ ...options, threads: 1, output });
  return readFileSync(output, "utf8");
}

test("without a queue, neither BullMQ nor a Redis client is loaded", async () => {
  const path = join(scratchFolder(), "members.relddpm");
  await model.save(path);
  const script = `import { createRequire } from "node:module";
    const { sample } = await import("${new URL("../index.js", pathToFileURL(MAIN))}");
    await sample(process.argv[1], { rows: 5, seed: 1, shard: "1/2", threads: 1 });
    console.log(Object.keys(createRequire(process.argv[1]).cache).join("\\n"));`;
  const loaded = execFileSync(process.execPath, ["--input-type=module", "-e", script, path], { encoding: "utf8" });
  expect(loaded).toContain("onnxruntime");
  expect(loaded).not.toMatch(/node_modules.(?:bullmq|ioredis)/);
});

test.each<[object, string, RegExp]>([
  [
    { queue: `http://:${PASSWORD}@127.0.0.1` },
    "invalid_option",
    /^--queue must be a URL such as redis:\/\/host:6379 or/,
  ],
  [{ queue: `redis://user:12/${PASSWORD}@127.0.0.1` }, "invalid_option", /^--queue must be a URL.*percent-encode/],
  [{ queue: undefined, parts: 2 }, "invalid_option", /--parts applies only with --queue/],
  [{ shard: "1/2", seed: 1 }, "invalid_option", /--shard cannot be combined with --queue/],
  [{ output: undefined }, "invalid_option", /--queue needs an output/],
  [{ output: "-" }, "cannot_write", /workers write parts to a shared folder/],
  [{ output: "rows.xml" }, "cannot_write", /cannot be written in that format/],
  [{ where: "agee > 1" }, "invalid_option", /"agee"/],
])("%j is refused before any connection", async (options, code, message) => {
  const refusal = await model
    .sample({ queue: "redis://", output: join(scratchFolder(), "out"), ...options })
    .catch((error) => error);
  expect(refusal).toMatchObject(failure(code, message));
  expect(refusal.message).not.toContain(PASSWORD);
});

describe.skipIf(skipsRedis)("a cluster", () => {
  test("writes the rows of a local run, and a rerun makes only what is missing", async () => {
    const { queue, shared, startWorker } = await startCluster();
    const workers = await Promise.all([startWorker(), startWorker()]);
    await model.save(join(shared, "members.relddpm"));
    const line = `sample members.relddpm -n 5000 --where plan='team' --rule visits<99 --parts 4 -o out --queue ${queue}`;
    const first = await relddpm(shared, line);
    expect(first).toMatchObject({
      status: 0,
      stderr: expect.stringMatching(/sampling.*Generated 5,000 rows in 4 parts\./s),
    });
    expect(first.stderr).not.toContain(PASSWORD);

    const output = join(shared, "out");
    const manifest = JSON.parse(readFileSync(join(output, "manifest.json"), "utf8"));
    const request = { rows: 5000, where: "plan='team'", rule: "visits<99" };
    const expected = await locally({ ...request, seed: manifest.seed });
    expect(finished(output)).toBe(expected);
    const sizes = partsIn(output).map((file) => ({ file, rows: 1250, bytes: statSync(join(output, file)).size }));
    expect(manifest).toMatchObject({ version: 1, rows: 5000, parts: sizes, rules: ["visits<99"] });
    for (const each of workers) expect(each.log()).toMatch(/Finished part \d of 4/);

    const stamps = (): number[] => [0, 3].map((i) => statSync(join(output, sizes[i].file)).mtimeMs);
    const before = stamps();
    rmSync(join(output, sizes[1].file));
    truncateSync(join(output, sizes[2].file), 100);
    const summaries: SampleSummary[] = [];
    const again = {
      ...request,
      parts: 4,
      queue,
      output,
      onSummary: (summary: SampleSummary) => summaries.push(summary),
    };
    expect(await model.sample(again)).toEqual(manifest);
    expect(await model.sample(again)).toEqual(manifest);
    expect(summaries).toMatchObject([2, 4].map((reusedParts) => ({ reusedParts, seed: manifest.seed, rows: 5000 })));
    expect(finished(output)).toBe(expected);
    expect(stamps()).toEqual(before);

    for (const change of [{ seed: manifest.seed + 1 }, { rows: 5001 }, { parts: 5 }]) {
      await expect(model.sample({ ...again, ...change })).rejects.toMatchObject(
        failure("cannot_write", /another model.*--replace/),
      );
    }
    const given = join(output, sizes[0].file);
    await expect(model.sample({ queue, output, given, replace: true })).rejects.toMatchObject(
      failure("cannot_write", /is an input/),
    );
    expect(finished(output)).toBe(expected);
    const other = { given: [{ age: 20 }, { age: null }, { age: 70 }], mark: "made", seed: 1 };
    await model.sample({ ...other, queue, output, parts: 2, replace: true });
    expect(finished(output)).toBe(await locally(other));
  });

  test("fits a database in two goes to the bytes of a local run, and samples it chunk by chunk", async () => {
    const { queue, shared, startWorker } = await startCluster();
    const workers = await Promise.all([startWorker(), startWorker()]);
    const local = scratchFolder();
    await write(shop(40), join(local, "shop"));
    writeFileSync(join(local, "shop/schema.json"), JSON.stringify(SHOP_SCHEMA));
    const fitInto = (folder: string, more = {}): Promise<Model<Database>> =>
      fit<Database>(join(local, "shop"), { ...BRIEFLY, output: join(folder, "shop.relddpm"), ...more });
    const stop = new AbortController();
    const onProgress = (): unknown => filesIn(shared).some((path) => path.includes("done-")) && stop.abort();
    await expect(fitInto(shared, { queue, onProgress, signal: stop.signal })).rejects.toMatchObject({
      code: "aborted",
    });
    expect(filesIn(shared).filter((path) => path.includes("run-"))).toEqual([]);
    const [shopModel] = await Promise.all([fitInto(shared, { queue, seed: undefined, resume: true }), fitInto(local)]);
    expect(readFileSync(join(shared, "shop.relddpm")).equals(readFileSync(join(local, "shop.relddpm")))).toBe(true);
    expect(filesIn(shared)).toEqual(["shop.relddpm"]);
    const trained = (): string[] => workers.flatMap(({ log }) => log().match(/(?<=^Finished table ")\w+/gm) ?? []);
    await until(() => trained().length >= 4);
    expect(trained().sort()).toEqual(["customer", "invoice", "line", "product"]);
    await expect(fit(join(local, "shop/line.csv"), { queue })).rejects.toMatchObject(
      failure("invalid_option", /one table/),
    );

    const summaries: SampleSummary[] = [];
    const options = {
      seed: 2,
      scale: 0.3,
      chunkRows: 80,
      threads: 1,
      onSummary: (summary: SampleSummary) => summaries.push(summary),
    };
    const [{ parts }] = await Promise.all([
      shopModel.sample({ ...options, queue, output: join(shared, "out") }),
      shopModel.sample({ ...options, output: join(local, "out") }),
    ]);
    expect(parts.map(({ file }) => file)).toEqual(["part-00001", "part-00002"]);
    for (const name of Object.keys(SHOP_TABLES)) {
      const made = joined(parts.map(({ file }) => join(shared, "out", file, `${name}.csv`)));
      expect(made).toBe(joined([join(local, "out", `${name}.csv`)]));
    }
    expect(summaries[0].tables).toEqual(summaries[1].tables);
  });

  test("waits for a worker and says so, and the library's worker serves until it is aborted", async () => {
    const { queue, shared } = await startCluster();
    mkdirSync(join(shared, "results"));
    const stop = new AbortController();
    let serving: Promise<unknown> | undefined;
    const progress: number[] = [];
    const output = join(shared, "results/rows.jsonl.gz");
    await model.sample({
      ...{ rows: 20, parts: 2, queue, queueTimeout: 1, folder: shared, output },
      onProgress: ({ done }) => progress.push(done),
      onWarning(message) {
        expect(message).toMatch(/no worker is listening on the Redis server at 127.0.0.1:\d+,/);
        serving = worker({ queue, folder: shared, threads: 1, signal: stop.signal }).catch((error) => error);
      },
    });
    expect(filesIn(output)).toEqual(["manifest.json", "part-00001.jsonl.gz", "part-00002.jsonl.gz"]);
    expect(progress).toEqual(progress.toSorted((a, b) => a - b));
    expect([progress[0], progress.at(-1)]).toEqual([0, 20]);
    stop.abort();
    expect(await serving).toMatchObject({ code: "aborted" });
  });
});
