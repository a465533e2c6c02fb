// How like the real rows `synthesize` makes them, and how long `fit` takes. See docs/benchmarks.md.
import { join } from "node:path";
import { evaluate } from "../dist/index.js";
import { mean, printTable, readArguments, relddpm, timeBeside } from "./support.mjs";

const options = readArguments({
  tables: "adult,default,shoppers,magic,weatherAUS",
  preset: "default",
  "baseline-fit": "",
});
const pathOf = (name, part) => join(options.data, "tables", `${name}_${part}.csv`);

const FIGURES = {
  "Shape error": [({ shapeError }) => shapeError.synthetic, 2],
  "Trend error": [({ trendError }) => trendError.synthetic, 2],
  "Detector AUC": [({ detector }) => detector.auc.synthetic, 3],
  "DCR share": [({ privacy }) => privacy.dcrShare.synthetic, 1],
  Copies: [({ privacy }) => privacy.exactCopies.synthetic, 2],
  "Copies in the holdout": [({ privacy }) => privacy.exactCopies.holdout, 2],
  Seconds: [({ seconds }) => seconds, 0],
};

const rows = [];
for (const name of options.tables.split(",").filter(Boolean)) {
  const runs = [];
  for (const seed of options.seeds) {
    const output = join(options.out, `${name}-synthetic-${seed}.csv`);
    const { seconds } = await relddpm(
      "synthesize",
      pathOf(name, "train"),
      "-o",
      output,
      "--seed",
      seed,
      "--preset",
      options.preset,
    );
    const { tables } = await evaluate(pathOf(name, "train"), output, { holdout: pathOf(name, "test"), seed });
    runs.push({ ...tables[0], seconds });
  }
  rows.push([name, ...Object.values(FIGURES).map(([read, digits]) => mean(runs.map(read)).toFixed(digits))]);
}
printTable("Fidelity", ["Table", ...Object.keys(FIGURES)], rows);

if (options["baseline-fit"]) {
  const model = join(options.out, "shoppers.relddpm");
  const { seconds } = await relddpm("fit", pathOf("shoppers", "train"), "-o", model, "--steps", 3000, "--seed", 1);
  console.log(`\nfit --steps 3000 on shoppers: ${timeBeside(seconds, options["baseline-fit"])}`);
}
