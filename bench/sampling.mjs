// The short sampler beside the long one, on one model: the rate to Parquet, and how like the real rows each makes them.
// See docs/benchmarks.md.
import { join } from "node:path";
import { evaluate, loadModel, read } from "../dist/index.js";
import { mean, printTable, readArguments, relddpm } from "./support.mjs";

const options = readArguments({
  table: "shoppers",
  model: "",
  train: "",
  holdout: "",
  rows: "1000000",
  "long-rows": "200000",
  threads: "",
  "baseline-rate": "",
});
const pathOf = (part) => join(options.data, "tables", `${options.table}_${part}.csv`);
const [train, holdout] = [options.train || pathOf("train"), options.holdout || pathOf("test")];
const threads = options.threads ? ["--threads", options.threads] : [];
const library = options.threads ? { threads: Number(options.threads) } : {};

const path = options.model || join(options.out, `${options.table}.relddpm`);
if (!options.model) {
  const { seconds, summary } = await relddpm("fit", train, "-o", path, "--seed", options.seeds[0], ...threads);
  console.log(`fit: ${seconds.toFixed(1)} s, ${summary.training.shortSteps ?? "no"} short steps`);
}
const [model, real, held] = [await loadModel(path), await read(train), await read(holdout)];

/** The rate, and its ratio to the baseline's if that was given. A count of 0 leaves it out. */
async function rateOf(sampler, count) {
  if (count === 0) return "";
  const flags = ["-n", count, "-o", join(options.out, `${sampler}.parquet`), "--sampler", sampler, "--seed", 1];
  const rate = count / (await relddpm("sample", path, ...flags, ...threads)).seconds;
  const ratio = options["baseline-rate"] && ` (${(rate / Number(options["baseline-rate"])).toFixed(1)}×)`;
  return `${Math.round(rate).toLocaleString("en-US")}${ratio}`;
}

const FIGURES = {
  "Shape error": [({ shapeError }) => shapeError.synthetic, 2],
  "Trend error": [({ trendError }) => trendError.synthetic, 2],
  "Detector AUC": [({ detector }) => detector.auc.synthetic, 3],
  "DCR share": [({ privacy }) => privacy.dcrShare.synthetic, 1],
};

const rows = [];
for (const [sampler, count] of Object.entries({ short: options.rows, long: options["long-rows"] })) {
  const rate = await rateOf(sampler, Number(count));
  const runs = [];
  for (const seed of options.seeds) {
    const synthetic = await model.sample({ seed, sampler, onWarning: console.warn, ...library });
    runs.push((await evaluate(real, synthetic, { holdout: held, seed, ...library })).tables[0]);
  }
  rows.push([sampler, rate, ...Object.values(FIGURES).map(([take, digits]) => mean(runs.map(take)).toFixed(digits))]);
}
printTable("Samplers", ["Sampler", "Rows per second", ...Object.keys(FIGURES)], rows);
