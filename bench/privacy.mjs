// The risks that `evaluate` finds in the output and the model of a preset. See docs/benchmarks.md.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Random } from "../dist/base/random.js";
import { evaluate, fit } from "../dist/index.js";
import { mean, printTable, readArguments } from "./support.mjs";

const options = readArguments({
  tables: "adult,default,shoppers,magic,weatherAUS",
  // In place of a preset, "mixed-P" is unseen rows with P% of real ones, and "noisy" is real rows with small noise.
  presets: "default,best",
  // Numbers of training rows, or "all".
  rows: "1000,all",
  steps: "",
  // "train" takes the holdout from the training file, for choosing constants without the test rows.
  holdout: "test",
  threads: "",
});
const list = (text) => text.split(",").filter(Boolean);
const threads = Number(options.threads) || undefined;

function readShuffled(name, part, seed) {
  const [header, ...lines] = readFileSync(join(options.data, "tables", `${name}_${part}.csv`), "utf8")
    .trimEnd()
    .split("\n");
  return { header, lines: new Random(seed, name, part).shuffle(lines) };
}

/** Moves each number of a column of many values by 1% of that column's standard deviation. */
function withNoise(lines, seed) {
  const [rows, random] = [lines.map((line) => line.split(",")), new Random(seed, "noise")];
  for (const column of rows[0].keys()) {
    const values = rows
      .map((row) => row[column])
      .filter(Boolean)
      .map(Number);
    if (values.some(Number.isNaN) || new Set(values).size < 50) continue;
    const centre = mean(values);
    const spread = Math.sqrt(mean(values.map((value) => (value - centre) ** 2)));
    for (const row of rows)
      if (row[column]) row[column] = String(Number(row[column]) + 0.01 * spread * random.normal());
  }
  return rows.map((row) => row.join(","));
}

async function measure(name, size, preset, seed) {
  const { header, lines } = readShuffled(name, "train", seed);
  const write = (part, rows) => {
    const path = join(options.out, `${name}-${size}-${preset}-${seed}-${part}.csv`);
    writeFileSync(path, `${header}\n${rows.join("\n")}\n`);
    return path;
  };
  const unseen = options.holdout === "train" ? lines.splice(0, 3000) : readShuffled(name, "test", seed).lines;
  const mixed = /^mixed-(\d+)$/.exec(preset);
  const rows = lines.splice(0, size === "all" ? lines.length / (mixed ? 2 : 1) : Number(size));
  const [real, holdout] = [write("real", rows), write("holdout", unseen)];
  let [synthetic, model] = [write("synthetic", []), undefined];
  if (mixed) {
    const copied = Math.round((rows.length * Number(mixed[1])) / 100);
    synthetic = write("synthetic", [...rows.slice(0, copied), ...lines.slice(0, rows.length - copied)]);
  } else if (preset === "noisy") synthetic = write("synthetic", withNoise(rows, seed));
  else {
    const steps = Number(options.steps) || undefined;
    model = await fit(real, {
      preset,
      steps,
      seed,
      threads,
      output: synthetic.replace(/synthetic\.csv$/, "model.relddpm"),
    });
    await model.sample({ output: synthetic, seed, threads });
  }
  const [table] = (await evaluate(real, synthetic, { holdout, model, seed, threads })).tables;
  if (!table.privacy.attacks) throw new Error(`${name} was not attacked: ${table.control.reason}`);
  return table;
}

const byMethod =
  (method) =>
  ({ membership }) =>
    membership.methods.find((each) => each.method === method);
const RISKS = {
  "Singling out": ({ singlingOut }) => singlingOut,
  Linkability: ({ linkability }) => linkability,
  Inference: ({ inference }) => inference,
  "Membership, by output": byMethod("densityRatio"),
  "Membership, by model": byMethod("denoisingLoss"),
};

/** The risk and the ends of its interval, each as a mean over the seeds. */
function describe(risks) {
  if (!risks[0]) return "";
  const [risk, low, high] = [0, 1, 2].map((i) =>
    mean(risks.map((each) => [each.risk, ...each.interval][i])).toFixed(2),
  );
  return `${risk} (${low}–${high})`;
}

for (const size of list(options.rows)) {
  const results = [];
  for (const name of list(options.tables)) {
    for (const preset of list(options.presets)) {
      const runs = [];
      for (const seed of options.seeds) runs.push(await measure(name, size, preset, seed));
      const risks = Object.values(RISKS).map((read) => describe(runs.map(({ privacy }) => read(privacy.attacks))));
      results.push([name, preset, ...risks, mean(runs.map(({ detector }) => detector.auc.synthetic)).toFixed(3)]);
      console.error(results.at(-1).join("  "));
    }
  }
  printTable(`Risks on ${size} rows`, ["Table", "Preset", ...Object.keys(RISKS), "Detector AUC"], results);
}
