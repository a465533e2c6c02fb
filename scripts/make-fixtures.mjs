// Writes a sample of today's model, checkpoint and schema formats to test/fixtures. Run it after a build. It leaves the files that
// are there, since the samples of released versions must never change.

import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Random } from "../dist/base/random.js";
import { fit, inspect } from "../dist/index.js";
import { CHECKPOINT_VERSION } from "../dist/io/checkpoint-file.js";
import { MODEL_VERSION } from "../dist/io/model-file.js";
import { SCHEMA_VERSION } from "../dist/schema/schema.js";
import { PRESETS } from "../dist/synthesizer/presets.js";

const folder = new URL("../test/fixtures/", import.meta.url);
const pathOf = (name) => fileURLToPath(new URL(name, folder));
mkdirSync(folder, { recursive: true });

async function ensure(name, make) {
  if (!existsSync(pathOf(name))) await make(pathOf(name));
}

const random = new Random("fixture");
const rows = Array.from({ length: 900 }, (_, row) => {
  const size = random.below(2) ? "large" : "small";
  const shop = row % 300;
  return [
    `A-${1000 + row}`,
    size,
    `${((size === "large" ? 80 : 20) + 4 * random.normal()).toFixed(2).replace(".", ",")} €`,
    random.uniform() < 0.2 ? "n/a" : random.below(40),
    `${13 + random.below(15)}.0${1 + random.below(9)}.2024`,
    `s${shop}`,
    `zone ${shop % 4}`,
    `user${row}@example.org`,
    row % 3 ? "yes" : "no",
  ].join(";");
});
const data = pathOf("orders.csv");
await ensure("orders.csv", (path) =>
  writeFileSync(path, ["id;size;price;items;day;shop;zone;email;paid", ...rows, ""].join("\n")),
);

const schema = { primaryKey: "id", columns: { shop: { type: "category" } } };
await ensure(`schema-${SCHEMA_VERSION}.json`, (output) => inspect(data, { schema, output }));
// Narrow networks keep the files small.
Object.assign(PRESETS.default.architecture, { width: 32, depth: 1 });
PRESETS.default.narrowed = undefined;
Object.assign(PRESETS.paper.architecture, { embedding: 32, widths: [64], samplerSteps: 50 });
Object.assign(PRESETS.paper.training, { batchSize: 256, rate: 0.01 });
Object.assign(PRESETS.default.matchController, { widths: [16], embedding: 8 });
const settings = { seed: 1, threads: 1 };
await ensure(`default-${MODEL_VERSION}.relddpm`, (output) =>
  fit(data, { ...settings, schema: { ...schema, unique: [["shop", "day"]] }, steps: 700, rule: "items < 39", output }),
);
await ensure("paper-1.relddpm", (output) => fit(data, { ...settings, schema, preset: "paper", steps: 3000, output }));
await ensure("sieved-2.relddpm", async (output) => {
  // After one step, only the discriminator knows that the columns go together.
  const { discriminator } = PRESETS.default;
  PRESETS.default.discriminator = { ...discriminator, rows: () => 10_000, kept: 0.25, rounds: 10, rate: 0.5 };
  const pairs = Array.from({ length: 2000 }, () => random.below(40)).map((x) => ({ x, y: x + random.below(30) }));
  await fit(pairs, { ...settings, steps: 1, findRules: false, output });
  PRESETS.default.discriminator = discriminator;
});
const bookshop = fileURLToPath(new URL("../examples/bookshop", import.meta.url));
await ensure("database-2.relddpm", (output) => fit(bookshop, { ...settings, steps: 300, output }));
await ensure(`orders-${CHECKPOINT_VERSION}.checkpoint`, async (path) => {
  const [output, stopper] = [pathOf("unfinished.relddpm"), new AbortController()];
  const onProgress = ({ phase, done }) => phase === "training" && done === 110 && stopper.abort();
  await fit(data, { ...settings, schema, output, onProgress, signal: stopper.signal }).catch((error) => {
    if (error.code !== "aborted") throw error;
  });
  renameSync(`${output}.checkpoint`, path);
});
