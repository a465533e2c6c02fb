/** Files that a release has written must keep opening, and its flags must stay. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import type { CommandName } from "../src/api/options/definitions.js";
import { flagsOf } from "../src/cli/flags.js";
import { type Database, fit, inspect, type Progress, sample } from "../src/index.js";
import { readCheckpoint } from "../src/io/checkpoint-file.js";
import { MODEL_VERSION } from "../src/io/model-file.js";
import { SCHEMA_VERSION } from "../src/schema/schema.js";
import { byId, rowsOf } from "./databases/support.js";
import { share, times } from "./statistics.js";
import { grid, scratchFolder } from "./support.js";

const pathOf = (name: string): string => fileURLToPath(new URL(`fixtures/${name}`, import.meta.url));
const names = readdirSync(pathOf(""));
const TYPES = ["id", "category", "number", "integer", "date", "category", "category", "text", "boolean"];

test("every version of each format has a sample", () => {
  const models = times(MODEL_VERSION, (i) => `default-${i + 1}.relddpm`);
  expect(names).toEqual(expect.arrayContaining([...models, ...times(SCHEMA_VERSION, (i) => `schema-${i + 1}.json`)]));
});

test.each(names.filter((name) => /^(?:default|paper)-/.test(name)))(
  "the model %s gives what it learned",
  async (name) => {
    expect((await inspect(pathOf(name))).tables[0].columns.map(({ type }) => type)).toEqual(TYPES);
    const rows = grid(await sample(pathOf(name), { rows: 300, seed: 1 })).slice(1);
    for (const row of rows) {
      expect(row.join(";")).toMatch(
        /^A-\d+;(large|small);\d+,\d\d €;(\d+|n\/a);\d\d\.\d\d\.2024;s\d+;zone \d;\S+@example\.\w+;(yes|no)$/,
      );
      expect(row[6]).toBe(`zone ${Number(String(row[5]).slice(1)) % 4}`);
    }
    expect(
      share(rows, ([, size, price]) => (size === "large") === Number.parseInt(String(price), 10) > 50),
    ).toBeGreaterThan(0.8);
  },
);

test.each(names.filter((name) => name.startsWith("sieved-")))("the model %s keeps its discriminator", async (name) => {
  const rows = (await sample(pathOf(name), { rows: 1000, seed: 1 })).toObjects();
  expect(share(rows, ({ x, y }) => y >= x && y < x + 30)).toBeGreaterThan(0.85);
});

test.each(names.filter((name) => name.startsWith("database-")))("the model %s gives its database", async (name) => {
  const { genres, books, customers, orders, lines } = rowsOf(await sample<Database>(pathOf(name), { seed: 1 }));
  expect([genres[0], books.length, customers.length]).toEqual([{ id: 1, name: "Crime" }, 60, 200]);
  const [bookOf, customerOf, orderOf] = [books, customers, orders].map(byId);
  expect(lines.map(({ book_id }) => bookOf.get(book_id)?.price)).toEqual(lines.map(({ price }) => price));
  expect(orders.map(({ customer_id }) => customerOf.get(customer_id)?.email)).toEqual(
    orders.map((row) => row.receipt_to),
  );
  const isLibrary = (order: unknown): boolean => customerOf.get(orderOf.get(order)?.customer_id)?.kind === "library";
  expect(share(lines, ({ order_id, quantity }) => isLibrary(order_id) === Number(quantity) > 2)).toBeGreaterThan(0.75);
});

test.each(names.filter((name) => name.startsWith("schema-")))("the schema %s applies", async (name) => {
  const [table] = (await inspect(pathOf("orders.csv"), { schema: pathOf(name) })).tables;
  expect(table.columns.map(({ type }) => type)).toEqual(TYPES);
  expect(table.primaryKey).toEqual(["id"]);
});

// A flag that takes a value ends in "=".
const READING =
  "--schema= --table= --sheet= --header --no-header --separator= --encoding= --skip-rows= --skip-footer= " +
  "--keep-empty-rows --min-count=";
const JOB = "--seed= --device= --threads= --json --quiet";
const TRAINING = `${READING} ${JOB} --rule= --no-find-rules --train-rows= --preset= --steps= --max-time=`;
const SIZE = "-n,--rows= --scale= --where= --given= --share= --guidance= --chunk-rows=";
const ROWS = "-o,--output= --replace --mark=";
const QUEUE = "--queue= --folder= --queue-timeout=";

test.each<[CommandName, string]>([
  ["synthesize", `${TRAINING} ${SIZE} ${ROWS} --model= --keep= --no-keep`],
  ["fit", `${TRAINING} ${QUEUE} -o,--output= --resume --keep= --no-keep`],
  ["sample", `${JOB} ${SIZE} ${ROWS} ${QUEUE} --rule= --shard= --parts=`],
  ["oversample", `${TRAINING} ${ROWS} --model= --label= --share= --guidance= --only-new --compare`],
  ["impute", `${TRAINING} ${ROWS} --model= --columns= --best-guess --draws=`],
  ["complete", `${TRAINING} ${ROWS} --expect= --only= --dry-run --guidance= --only-new`],
  ["evaluate", `${READING} ${JOB} --holdout= --label= --incomplete= --queries= --keep= --html=`],
  ["inspect", `${READING} -o,--output= --json --quiet`],
  ["worker", "--queue= --folder= --stall-time= --device= --threads= --quiet"],
])("%s keeps its flags", (command, released) => {
  const flags = flagsOf(command).map((flag) => flag.flags.replace(", ", ",").replace(/ <.*>/, "="));
  expect(flags).toEqual(expect.arrayContaining(released.split(" ")));
});

test("a database's checkpoint keeps the fingerprints by which a fit recognises it", async () => {
  const teams = times(60, (i) => ({ id: i + 1, size: (i * 7) % 23 }));
  const people = times(120, (i) => ({ id: i + 1, team_id: (i % 60) + 1, age: (i * 13) % 41 }));
  const [output, stopper] = [join(scratchFolder(), "club.relddpm"), new AbortController()];
  const onProgress = ({ phase, done }: Progress): void => {
    if (phase.startsWith("learning") && done >= 2) stopper.abort();
  };
  const options = { preset: "fast", steps: 50, maxTime: "1h", keep: false, threads: 1, output, onProgress } as const;
  await expect(fit({ teams, people }, { ...options, signal: stopper.signal })).rejects.toMatchObject({
    code: "aborted",
  });
  const checkpoint = await readCheckpoint(`${output}.checkpoint`);
  expect(checkpoint.data).toBe("e63fc4656fb81f3879cd1ba6d6648eec");
  expect(checkpoint.options).toEqual({
    preset: "5f2ccccd7a557283e92a504a1135aa49",
    steps: "e90c1863256f0a670a1e9bb662ceeeb7",
    maxTime: "eddbf7aa6a1d5792367fd97de7d9e75d",
    rule: "d0bca111f8628137adc4c16f123496dc",
    findRules: "9524aa6b0b64c4cbd405337863880985",
    keep: "3721e7f2db98c23f7e5bfca0220e57ff",
  });
});
