// The paper's oversampling table: F1 on real test rows, classifier by classifier. See docs/benchmarks.md.
import { join } from "node:path";
import { examplesByMethod } from "../dist/api/compare.js";
import { METHOD_TITLES } from "../dist/api/comparison.js";
import { Run } from "../dist/base/run.js";
import { scoreLearners } from "../dist/evaluate/learners.js";
import { evaluate, read } from "../dist/index.js";
import { classScores } from "../dist/ml/scores.js";
import { applySchema } from "../dist/pii/profile.js";
import { takeRows } from "../dist/table/table.js";
import { withSchemas } from "../dist/table/typed.js";
import { mean, PAPER_OPTIONS, printTable, readArguments, relddpm, relddpmPaper, timeBeside } from "./support.mjs";

const LEARNERS = ["DT10", "DT30", "RF10", "RF20", "AdaBoost", "LR", "MLP"];
/** As published: without oversampling, and with RelDDPM. */
const PUBLISHED = {
  default: [
    [0.433, 0.406, 0.445, 0.419, 0.444, 0.455, 0.487],
    [0.53, 0.444, 0.536, 0.531, 0.536, 0.53, 0.542],
  ],
  shoppers: [
    [0.606, 0.544, 0.535, 0.582, 0.598, 0.495, 0.66],
    [0.612, 0.57, 0.645, 0.653, 0.642, 0.661, 0.657],
  ],
  weatherAUS: [
    [0.591, 0.551, 0.563, 0.604, 0.611, 0.633, 0.673],
    [0.623, 0.578, 0.634, 0.647, 0.644, 0.658, 0.679],
  ],
};

const options = readArguments({ ...PAPER_OPTIONS, tables: Object.keys(PUBLISHED).join(), "baseline-run": "" });
const methods = options.methods.split(",");
const line = (title, scores) => [title, ...[...scores, mean(scores)].map((score) => score.toFixed(3))];

for (const name of options.tables.split(",")) {
  const [train, test] = ["train", "test"].map((part) => join(options.data, "tables", `${name}_${part}.csv`));
  const training = applySchema(await read(train));
  const schemas = training.columns.map(({ schema }) => schema);
  const heldOut = withSchemas(await read(test), schemas);
  const rows = (PUBLISHED[name] ?? []).map((scores, i) =>
    line(`Published: ${i ? "RelDDPM" : "no oversampling"}`, scores),
  );
  const notes = [];

  for (const preset of ["default", "paper"].filter((each) => methods.includes(each))) {
    if (preset === "paper" && name !== "shoppers") continue;
    const oversampled = async (seed) => {
      const output = join(options.out, `${name}-oversampled-${preset}-${seed}.csv`);
      const args = ["oversample", train, "--label", "label", "-o", output, "--seed", seed];
      const { seconds, megabytes } = await (preset === "paper" ? relddpmPaper(options, ...args) : relddpm(...args));
      const table = await read(output);
      const added = takeRows(
        table,
        Array.from({ length: table.rowCount - training.rowCount }, (_, i) => training.rowCount + i),
      );
      const copies = (await evaluate(training, added, { holdout: heldOut, seed })).tables[0].privacy.exactCopies;
      notes.push(
        `${preset}, seed ${seed}: ${timeBeside(seconds, name === "shoppers" && options["baseline-run"])}, ` +
          `${megabytes.toFixed(0)} MB; ${copies.synthetic.toFixed(2)}% of new rows and ` +
          `${copies.holdout.toFixed(2)}% of test rows equal a training row`,
      );
      return table;
    };
    const label = training.columnNames.indexOf("label");
    const own =
      methods.includes("baselines") && notes.length === 0 ? ["none", "duplication", "smote", "relddpm"] : ["relddpm"];
    const scores = own.map(() => []);
    for (const seed of options.seeds) {
      const context = { key: [seed], run: new Run(), phase: "scoring" };
      const tables = { training, oversampled: await oversampled(seed), unseen: heldOut };
      const examples = await examplesByMethod(tables, label, context.key, context.run);
      for (const [i, method] of own.entries())
        scores[i].push(...(await scoreLearners([examples[method]], examples.unseen, classScores, context)));
    }
    for (const [i, method] of own.entries()) {
      const means = LEARNERS.map((_, learner) => mean(scores[i].map((each) => each[learner].scores.f1)));
      rows.push(line(method === "relddpm" ? `relddpm, ${preset} preset` : METHOD_TITLES[method], means));
    }
  }
  printTable(`Oversampling: ${name}`, ["F1", ...LEARNERS, "Mean"], rows);
  console.log(`\n${notes.join("\n")}`);
}
