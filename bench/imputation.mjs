// How well `impute --best-guess` restores cells that were hidden at random. See docs/benchmarks.md.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Random } from "../dist/base/random.js";
import { mean, printTable, readArguments, relddpm } from "./support.mjs";

const HIDDEN = 0.2;
const options = readArguments({ tables: "adult,shoppers,weatherAUS", python: "", threads: "" });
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

/** The mean over columns of the absolute error over the deviation, or of the share wrong. */
function errors(truth, masked, filled, numeric) {
  const perColumn = numeric.map((isNumeric, at) => {
    const rows = [...filled.keys()].filter((row) => masked[row][at] === "" && truth[row][at] !== "");
    if (!isNumeric) return mean(rows.map((row) => Number(filled[row][at] !== truth[row][at])));
    const values = truth.filter((cells) => cells[at] !== "").map((cells) => Number(cells[at]));
    const centre = mean(values);
    const deviation = Math.sqrt(mean(values.map((value) => (value - centre) ** 2)));
    return mean(rows.map((row) => Math.abs(filled[row][at] - truth[row][at]))) / deviation;
  });
  return [true, false].map((kind) => mean(perColumn.filter((_, at) => numeric[at] === kind)));
}

const results = new Map();
for (const name of options.tables.split(",")) {
  const [header, ...truth] = readGrid(join(options.data, "tables", `${name}_train.csv`));
  const random = new Random(seed, name);
  const masked = truth.map((cells) => cells.map((cell) => (random.uniform() < HIDDEN ? "" : cell)));
  const pathOf = (kind) => join(options.out, `${name}-${kind}.csv`);
  writeFileSync(pathOf("masked"), [header, ...masked].map((cells) => `${cells.join(",")}\n`).join(""));
  const numeric = header.map((_, at) => isNumber(truth.map((cells) => cells[at])));
  const usual = header.map((_, at) =>
    usualOf(
      masked.map((cells) => cells[at]),
      numeric[at],
    ),
  );
  const score = (method) => {
    const filled = readGrid(pathOf(method)).slice(1);
    const [own, baseline] = [filled, filled.map(() => usual)].map((rows) => errors(truth, masked, rows, numeric));
    results.set(method, [...(results.get(method) ?? []), own.map((error, i) => 1 - error / baseline[i])]);
    console.error(name, method, own, baseline);
  };
  const flags = options.threads ? ["--threads", options.threads] : [];
  await relddpm("impute", pathOf("masked"), "--best-guess", "-o", pathOf("relddpm"), "--seed", seed, ...flags);
  score("relddpm");
  for (const method of options.python ? ["KNNImputer", "IterativeImputer"] : []) {
    const [python, ...words] = options.python.split(" ");
    const script = fileURLToPath(new URL("imputers.py", import.meta.url));
    const kinds = numeric.map(Number).join("");
    if (
      spawnSync(python, [...words, script, method, pathOf("masked"), pathOf(method), kinds], { stdio: "inherit" })
        .status !== 0
    )
      throw new Error(`${method} failed`);
    score(method);
  }
}
const percent = (share) => `${(100 * share).toFixed(1)}%`;
printTable(
  "Less error than the median and mode: numbers / categories",
  ["Method", ...options.tables.split(","), "Mean"],
  [...results].map(([method, tables]) => [
    method,
    ...[...tables, [0, 1].map((kind) => mean(tables.map((pair) => pair[kind])))].map((pair) =>
      pair.map(percent).join(" / "),
    ),
  ]),
);
