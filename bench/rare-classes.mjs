// Whether oversampling helps tuned classifiers, by the number of rare rows. See docs/benchmarks.md.
// Scores are appended to rare-classes.jsonl in --out, and a case that is there already is not run again.
import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Random } from "../dist/base/random.js";
import { oversample, read, write } from "../dist/index.js";
import { drawSample, sampleDeviation } from "../dist/ml/statistics.js";
import { cellAt } from "../dist/table/column.js";
import { takeRows } from "../dist/table/table.js";
import { mean, printTable, readArguments } from "./support.mjs";

const SCORER = fileURLToPath(new URL("tuned_classifiers.py", import.meta.url));
const TUNING_ROWS = 2000;
const METHODS = { none: "None", weights: "Class weights", smote: "SMOTE-NC", relddpm: "relddpm" };

const options = readArguments({
  tables: "adult,default,magic,shoppers,weatherAUS",
  rare: "20,100,all",
  common: "1500",
  seeds: "1,2,3,4,5",
  python: "python3",
});
const [tables, sizes] = [options.tables.split(","), options.rare.split(",")];
const log = join(options.out, "rare-classes.jsonl");
appendFileSync(log, "");
const readResults = () => readFileSync(log, "utf8").split("\n").filter(Boolean).map(JSON.parse);

/** Writes a case's real, tuning and new rows. With `all`, the rare class keeps the share that it has in the table. */
async function prepare(name, rare, seed) {
  const table = await read(join(options.data, "tables", `${name}_train.csv`));
  const label = table.columns[table.columnNames.indexOf("label")];
  const order = drawSample(table.rowCount, table.rowCount, new Random(seed, name));
  const [tuning, rest] = [order.subarray(0, TUNING_ROWS), order.subarray(TUNING_ROWS)];
  const [few, many] = [true, false]
    .map((isSame) => rest.filter((row) => (cellAt(label, row) === cellAt(label, 0)) === isSame))
    .sort((a, b) => a.length - b.length);
  const common = many.subarray(0, Number(options.common));
  const count = rare === "all" ? Math.round((common.length * few.length) / many.length) : Number(rare);
  const real = takeRows(table, Uint32Array.from([...common, ...few.subarray(0, count)]).sort());
  const added = await oversample(real, { label: "label", onlyNew: true, seed, threads: 1 });
  const files = { test: join(options.data, "tables", `${name}_test.csv`) };
  for (const [role, rows] of Object.entries({ real, tuning: takeRows(table, tuning), added })) {
    files[role] = join(options.out, `${name}-${rare}-${seed}-${role}.csv`);
    await write(rows, files[role]);
  }
  return { table: name, rare, seed, files };
}

for (const seed of options.seeds) {
  const done = new Set(readResults().map(({ table, rare, seed }) => [table, rare, seed].join()));
  const cases = [];
  for (const rare of sizes)
    for (const name of tables) if (!done.has([name, rare, seed].join())) cases.push(await prepare(name, rare, seed));
  if (cases.length > 0) appendFileSync(log, execFileSync(options.python, [SCORER], { input: JSON.stringify(cases) }));
}

const results = readResults();
const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(3)}`;

/** Each method's mean, and relddpm's lead over the best of the others with its standard error over the seeds. */
function cellsOf(rare, names, classifier, measure) {
  const scoreOf = (method, name, seed) =>
    results.find((each) => each.table === name && each.rare === rare && each.seed === seed).scores[classifier][method][
      measure
    ];
  const bySeed = (method) => options.seeds.map((seed) => mean(names.map((name) => scoreOf(method, name, seed))));
  const scores = Object.keys(METHODS).map(bySeed);
  const best = scores.slice(0, -1).reduce((a, b) => (mean(b) > mean(a) ? b : a));
  const leads = scores.at(-1).map((score, i) => score - best[i]);
  const error = sampleDeviation(leads) / Math.sqrt(leads.length);
  return [...scores.map((each) => mean(each).toFixed(3)), `${signed(mean(leads))} ± ${error.toFixed(3)}`];
}

for (const [measure, title] of Object.entries({ prAuc: "PR-AUC", f1: "F1 at the tuned threshold" })) {
  for (const classifier of ["Boosted trees", "Logistic regression"]) {
    const rows = sizes.flatMap((rare) => [
      ...tables.map((name) => [rare, name, ...cellsOf(rare, [name], classifier, measure)]),
      [rare, "Mean", ...cellsOf(rare, tables, classifier, measure)],
    ]);
    printTable(`${classifier}: ${title}`, ["Rare rows", "Table", ...Object.values(METHODS), "Gain"], rows);
  }
}
