import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { Job } from "../../src/api/job.js";
import { Model } from "../../src/api/model.js";
import { parseOptions, settingsFor } from "../../src/api/options/parse.js";
import { samplerOf } from "../../src/api/pipeline/sample.js";
import { makerOnWorkers } from "../../src/api/pipeline/sample-on-workers.js";
import type { Delegate } from "../../src/api/pipeline/sampler.js";
import { verifyBlocks } from "../../src/api/pipeline/verify.js";
import { parseShard, spanOf, WHOLE } from "../../src/base/shard.js";
import {
  type Database,
  fit,
  type Progress,
  type Row,
  read,
  type SampleOptions,
  type SampleSummary,
} from "../../src/index.js";
import { encodeModel, type StoredDatabase } from "../../src/io/model-file.js";
import { measureOutput } from "../../src/relational/synthesis/synthesis.js";
import { countOpenPrograms } from "../../src/tensor/program.js";
import { BRIEFLY, expectShopFacts, expectValidKeys, type Rows, rowsOf, SHOP_TABLES } from "../databases/support.js";
import { times } from "../statistics.js";
import { failure, scratchFolder } from "../support.js";
import { elsewhere, membersModel, shopModel } from "./models.js";

const SEEDED = { seed: 5, threads: 1 };

async function shardsOf<Part>(count: number, make: (shard: string, machine: number) => Promise<Part>): Promise<Part[]> {
  const parts: Part[] = [];
  for (let i = 1; i <= count; i++) parts.push(await make(`${i}/${count}`, i));
  return parts;
}

/** Everything that sampling gives, on so many workers however small the output is. */
async function sampledOn(workers: number, model: Model | Model<Database>, given: SampleOptions) {
  const options = parseOptions("sample", { ...SEEDED, ...given });
  const [job, settings] = [new Job(options), settingsFor("sample", options)];
  const setup = { model, settings, seed: job.seed };
  const delegate: Delegate = (work) => (workers > 0 ? makerOnWorkers(setup, work, workers, job) : undefined);
  const blocks = (await samplerOf(model, settings, job)).blocks(parseShard(given.shard) ?? WHOLE, delegate);
  const made: unknown[] = [];
  for await (const block of verifyBlocks(blocks, job, (report) => made.push(report, job.warningDetails)))
    for (const [name, table] of block) made.push(JSON.stringify([name, table.realRows, table.toObjects()]));
  return made;
}

test("the stretches of the largest output meet exactly", () => {
  const stretches = times(997, (i) => spanOf({ number: i + 1, of: 997 }, Number.MAX_SAFE_INTEGER));
  expect([0, ...stretches.map(({ end }) => end)]).toEqual([
    ...stretches.map(({ start }) => start),
    Number.MAX_SAFE_INTEGER,
  ]);
});

describe("a table", () => {
  let model: Model;
  beforeAll(async () => {
    model = await membersModel();
  });
  const sampled = async (options: SampleOptions, from = model): Promise<Row[]> =>
    (await from.sample({ ...SEEDED, ...options })).toObjects();

  test.each<[string, SampleOptions]>([
    ["plain rows", { rows: 2500, mark: "made" }],
    ["fewer rows than shards", { rows: 2 }],
    ["a condition and a rule", { rows: 1300, where: "age >= 25 AND plan = 'plus'", rule: "visits < age + 20" }],
    ["shares", { rows: 1300, share: "plan=team=0.7" }],
    ["given rows", { given: times(1100, (row) => ({ age: 20 + (row % 50), plan: row % 2 ? "plus" : null })) }],
  ])("its even shards add up to the whole, with %s", async (_, options) => {
    const parts = await shardsOf(3, (shard) => sampled({ ...options, shard }));
    expect(parts.flat()).toEqual(await sampled(options));
    const sizes = parts.map(({ length }) => length);
    expect(Math.max(...sizes) - Math.min(...sizes)).toBeLessThanOrEqual(1);
  });

  test("three workers make the same blocks and summary as this thread", async () => {
    const options = { rows: 18_000, shard: "2/2", mark: "made", rule: "visits < age + 20", locale: "de" };
    const here = await sampledOn(0, model, options);
    expect(here.length).toBeGreaterThan(10);
    expect(await sampledOn(3, model, options)).toEqual(here);
  });

  test("a worker's refusal keeps its code, and an abort ends its work", async () => {
    await expect(sampledOn(2, model, { rows: 10, rule: "email = 'none'" })).rejects.toMatchObject(
      failure("unsatisfiable", /not met by the fake values/),
    );
    const stop = new AbortController();
    const options = { rows: 1e9, signal: stop.signal, onProgress: () => stop.abort() };
    await expect(sampledOn(2, model, options)).rejects.toMatchObject(failure("aborted", /aborted/));
  });

  test("shards from unlike machines keep counts, shares, identifiers and rules", async () => {
    const options = { rows: 1500, share: "plan=team=0.6", rule: "visits < age" };
    const rows = (await shardsOf(4, (shard, i) => sampled({ ...options, shard }, elsewhere(model, i)))).flat();
    expect(rows).not.toEqual(await sampled(options));
    expect(new Set(rows.map(({ member_id }) => member_id)).size).toBe(1500);
    expect(rows.filter(({ plan }) => plan === "team")).toHaveLength(900);
    expect(rows.filter(({ visits, age }) => Number(visits) >= Number(age))).toEqual([]);
  });

  test("a shard of a billion rows draws only its own, and reports those", async () => {
    const [summaries, totals] = [[] as SampleSummary[], new Set<number>()];
    const options = {
      rows: 1e9,
      shard: "999999/1000000",
      onSummary: (summary: SampleSummary) => summaries.push(summary),
    };
    expect(await sampled({ ...options, onProgress: ({ total }) => totals.add(total) })).toHaveLength(1000);
    expect(summaries).toMatchObject([{ rows: 1000, shard: "999999/1000000" }]);
    expect([...totals]).toEqual([1000]);
  });

  test.each<[SampleOptions, RegExp]>([
    [{ shard: "0/3" }, /--shard must be I\/N/],
    [{ shard: "4/3" }, /--shard must be I\/N/],
    [{ shard: "1 of 3" }, /--shard must be I\/N/],
    [{ shard: "1/3", seed: undefined }, /--shard needs --seed/],
    [{ chunkRows: 10 }, /applies to a database/],
  ])("%j is refused", async (options, message) => {
    await expect(sampled(options)).rejects.toMatchObject(failure("invalid_option", message));
  });
});

describe("a database", () => {
  let model: Model<Database>;
  beforeAll(async () => {
    model = await shopModel();
  });
  const CHUNKED = { ...SEEDED, chunkRows: 170 };
  const merged = (parts: Rows[]): Rows =>
    Object.fromEntries(Object.keys(SHOP_TABLES).map((name) => [name, parts.flatMap((part) => part[name])]));

  test("its shards add up to the whole, with a condition", async () => {
    const options = { ...CHUNKED, scale: 0.5, where: "customer.segment = 'business'" };
    const parts = await shardsOf(2, async (shard) => rowsOf(await model.sample({ ...options, shard })));
    expect(parts.map(({ country, line }) => [country.length, line.length > 0])).toEqual([
      [4, true],
      [0, true],
    ]);
    expect(merged(parts)).toEqual(rowsOf(await model.sample(options)));
  });

  test("three workers make the same chunks and summary as this thread, with a condition", async () => {
    const options = { ...CHUNKED, where: "customer.segment = 'business'", mark: "made" };
    expect(await sampledOn(3, model, options)).toEqual(await sampledOn(0, model, options));
  });

  test("workers take a model that is resized for a report, and waive a fact once for all chunks", async () => {
    const database = model.database as StoredDatabase;
    const tables = database.tables.map(({ spec, ...rest }) => ({
      ...rest,
      spec: { ...spec, rowCount: spec.rowCount + (spec.kept ? 0 : 9) },
    }));
    const resized = new Model<Database>(model.tables, { ...database, tables });
    const options = { ...CHUNKED, set: "invoice.total=-1" };
    const made = await sampledOn(2, resized, options);
    expect(made).toEqual(await sampledOn(0, resized, options));
    expect(made.at(-1)).toMatchObject([{ code: "constraint_not_met", table: "invoice" }]);
  });

  test("tables that are trained side by side give the same model", async () => {
    const owner = times(1000, (i) => ({ id: i + 1, age: 18 + ((7 * i) % 60) }));
    const pet = times(1000, (i) => ({ id: i + 1, owner_id: 1 + ((i * i) % 1000), weight: (11 * i) % 47 }));
    const fitted = async (threads: number) => encodeModel(await fit({ owner, pet }, { ...BRIEFLY, threads }));
    expect(Buffer.compare(await fitted(4), await fitted(1))).toBe(0);
  });

  test("shards from unlike machines keep counts, keys and facts", async () => {
    const made = merged(
      await shardsOf(3, async (shard, i) => rowsOf(await elsewhere(model, i).sample({ ...CHUNKED, shard }))),
    );
    for (const { spec } of model.database?.tables ?? []) expect(made[spec.name]).toHaveLength(spec.rowCount);
    expectValidKeys(made, SHOP_TABLES);
    expectShopFacts(made);
  });

  test("by default its chunks are as many as can each hold the real database, within bounds", () => {
    const [{ spec }] = (model.database as StoredDatabase).tables.filter((table) => !table.spec.kept);
    const chunksOf = (rowCount: number, scale: number): number =>
      measureOutput([{ ...spec, rowCount, links: [] }], { scale }).chunks;
    expect([
      chunksOf(1000, 19),
      chunksOf(1000, 35),
      chunksOf(200_000, 1.1),
      chunksOf(200_000, 3),
      chunksOf(3e6, 1),
    ]).toEqual([1, 3, 1, 3, 3]);
  });

  test("a shard without a chunk has every table, empty, and says why", async () => {
    const warnings: string[] = [];
    const output = join(scratchFolder(), "second");
    const part = await model.sample({ ...SEEDED, shard: "2/2", output, onWarning: (text) => warnings.push(text) });
    expect(Object.values(rowsOf(part)).flat()).toEqual([]);
    expect((await read(join(output, "country.csv"))).columnNames).toEqual(["id", "name"]);
    expect(warnings).toEqual([expect.stringMatching(/1 chunk, so only 1 of 2 parts.*--chunk-rows/)]);
  });

  test("a shard in SQLite has the kept tables that its keys need", async () => {
    const output = join(scratchFolder(), "third.sqlite");
    await model.sample({ ...CHUNKED, shard: "3/3", output });
    const made = rowsOf(await read<Database>(output));
    expect(made.customer.length).toBeGreaterThan(0);
    expectValidKeys(made, SHOP_TABLES);
  });

  test("its stream makes a chunk only when it is asked for", async () => {
    const phases = new Set<string>();
    const onProgress = ({ phase }: Progress): unknown => phases.add(phase.replace(/.*, /, "").replace(/ of .*/, ""));
    for await (const chunk of model.stream({ scale: 1e6, chunkRows: 100, threads: 1, onProgress })) {
      expect(chunk.customer.rowCount).toBeLessThan(100);
      break;
    }
    expect([...phases]).toEqual(["chunk 1"]);
    expect(countOpenPrograms()).toBe(0);
  });
});
