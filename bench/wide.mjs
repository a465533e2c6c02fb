// A fit of a made-up table of 500 columns and 10,000 rows, beside one of Shoppers. See docs/benchmarks.md.
import { join } from "node:path";
import { Random } from "../dist/base/random.js";
import { write } from "../dist/index.js";
import { readArguments, relddpm, timeBeside } from "./support.mjs";

const options = readArguments({ steps: "" });
const random = new Random("wide");
/** Every cell follows one of eight hidden factors. Half of the columns are numbers, and the rest have 2 to 10 levels. */
const rows = Array.from({ length: 10_000 }, () => {
  const factors = Array.from({ length: 8 }, () => random.normal());
  const cells = Array.from({ length: 500 }, (_, column) => {
    const value = factors[(column >> 1) % 8] + random.normal();
    const level = Math.floor((2 + (column % 9)) / (1 + Math.exp(-value)));
    return [`c${column}`, column % 2 ? `level ${level}` : value.toFixed(3)];
  });
  return Object.fromEntries(cells);
});
const wide = join(options.out, "wide.csv");
await write(rows, wide);

const budget = options.steps ? ["--steps", options.steps] : [];
const fit = (path) =>
  relddpm("fit", path, "-o", join(options.out, "wide.relddpm"), "--seed", options.seeds[0], ...budget);
const narrow = await fit(join(options.data, "tables", "shoppers_train.csv"));
const { seconds, megabytes, summary } = await fit(wide);
console.log(`shoppers: ${timeBeside(narrow.seconds)}`);
console.log(
  `500 columns: ${timeBeside(seconds, narrow.seconds)}, ${megabytes.toFixed(0)} MB, ${summary.training.steps} steps`,
);
