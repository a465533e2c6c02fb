// How well `synthesize` keeps histories, with entity and order inferred. See docs/benchmarks.md.
import { join } from "node:path";
import { evaluate } from "../dist/index.js";
import { mean, printTable, readArguments, relddpm, timeBeside } from "./support.mjs";

const options = readArguments({ tasks: "cdnow,bank,fines,fielding,rossmann", preset: "default", "baseline-run": "" });

const rows = [];
for (const task of options.tasks.split(",")) {
  const [real, holdout] = ["train", "test"].map((part) => join(options.data, "sequences", `${task}_${part}.csv.gz`));
  const runs = [];
  for (const seed of options.seeds) {
    const output = join(options.out, `${task}-histories-${seed}.csv`);
    const cost = await relddpm("synthesize", real, "-o", output, "--preset", options.preset, "--seed", seed);
    const { tables } = await evaluate(real, output, { holdout });
    runs.push({ ...cost, ...tables[0].histories });
  }
  const average = (read, digits) => {
    const values = runs.map(read);
    return values.includes(undefined) ? "" : mean(values).toFixed(digits);
  };
  rows.push([
    task,
    `${runs[0].entity}, ${runs[0].order}`,
    average((run) => run.stepDetector?.auc.synthetic, 3),
    average((run) => run.detector?.auc.synthetic, 3),
    average((run) => run.lengths.error.synthetic / 100, 3),
    `${average((run) => run.copies?.synthetic, 1)} / ${average((run) => run.copies?.holdout, 1)}`,
    timeBeside(mean(runs.map(({ seconds }) => seconds)), options["baseline-run"]),
    `${average((run) => run.megabytes, 0)} MB`,
  ]);
}
const header = [
  "",
  "entity, order",
  "step AUC",
  "history AUC",
  "lengths' KS",
  "copies / holdout's, %",
  "time",
  "memory",
];
printTable("Histories", header, rows);
