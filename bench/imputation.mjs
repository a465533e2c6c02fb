// How well `impute --best-guess` restores cells that were hidden at random. See docs/benchmarks.md.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Random } from "../dist/base/random.js";
import { mean, printTable, readArguments, relddpm } from "./support.mjs";

const HIDDEN = 0.2;
const options = readArguments({
  tables: "adult,default,magic,shoppers,weatherAUS",
  rows: "3000",
  skip: "0",
  methods: "usual,trees,relddpm",
  python: "python3",
  threads: "",
});
const [seed] = options.seeds;

/** These tables have no quoted cells. */
const readGrid = (path) =>
  readFileSync(path, "utf8")
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => line.split(","));
const isNumber = (cells) => cells.every((cell) => cell === "" || (!/^0\d/.test(cell) && Number.isFinite(Number(cell))));

function usualOf(cells, numeric) {
  const present = cells.filter((cell) => cell !== "");
  if (numeric) return present.sort((a, b) => a - b)[present.length >> 1];
  const counts = new Map();
  for (const cell of present) counts.set(cell, (counts.get(cell) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1])[0][0];
}

/** Means over columns: the RMSE and mean absolute error of numbers over their deviation, and the share of wrong categories. */
function errors(truth, masked, filled, numeric) {
  const [squared, absolute, wrong] = [[], [], []];
  for (const [at, isNumeric] of numeric.entries()) {
    const rows = [...filled.keys()].filter((row) => masked[row][at] === "" && truth[row][at] !== "");
    if (!isNumeric) {
      wrong.push(mean(rows.map((row) => Number(filled[row][at] !== truth[row][at]))));
      continue;
    }
    const values = truth.filter((cells) => cells[at] !== "").map((cells) => Number(cells[at]));
    const centre = mean(values);
    const deviation = Math.sqrt(mean(values.map((value) => (value - centre) ** 2)));
    const misses = rows.map((row) => Math.abs(filled[row][at] - truth[row][at]) / deviation);
    squared.push(Math.sqrt(mean(misses.map((miss) => miss ** 2))));
    absolute.push(mean(misses));
  }
  return [squared, absolute, wrong].map(mean);
}

function extraTrees(source, target, numeric) {
  const [python, ...words] = options.python.split(" ");
  const script = fileURLToPath(new URL("imputers.py", import.meta.url));
  const { status } = spawnSync(python, [...words, script, source, target, numeric.map(Number).join("")], {
    stdio: "inherit",
  });
  if (status !== 0) throw new Error("imputers.py failed");
}

const results = [];
for (const name of options.tables.split(",")) {
  const [header, ...all] = readGrid(join(options.data, "tables", `${name}_train.csv`));
  const random = new Random(seed, name);
  const truth = random.shuffle(all).slice(Number(options.skip), Number(options.skip) + Number(options.rows));
  const masked = truth.map((cells) => cells.map((cell) => (random.uniform() < HIDDEN ? "" : cell)));
  const pathOf = (kind) => join(options.out, `${name}-${kind}.csv`);
  writeFileSync(pathOf("masked"), [header, ...masked].map((cells) => `${cells.join(",")}\n`).join(""));
  const numeric = header.map((_, at) => isNumber(truth.map((cells) => cells[at])));
  const flags = options.threads ? ["--threads", options.threads] : [];
  const methods = {
    usual: () => {
      const usual = header.map((_, at) =>
        usualOf(
          masked.map((cells) => cells[at]),
          numeric[at],
        ),
      );
      return masked.map(() => usual);
    },
    trees: (path) => extraTrees(pathOf("masked"), path, numeric),
    relddpm: async (path) => {
      await relddpm("impute", pathOf("masked"), "--best-guess", "-o", path, "--seed", seed, ...flags);
    },
  };
  for (const method of options.methods.split(",")) {
    const filled = (await methods[method](pathOf(method))) ?? readGrid(pathOf(method)).slice(1);
    results.push([name, method, ...errors(truth, masked, filled, numeric).map((error) => error.toFixed(3))]);
    console.error(...results.at(-1));
  }
}
printTable("Errors in hidden cells", ["Table", "Method", "RMSE", "Absolute error", "Wrong categories"], results);
