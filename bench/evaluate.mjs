// Times `evaluate` with holdout, label and page on Adult, and on ten times its rows.
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { Random } from "../dist/base/random.js";
import { readArguments, relddpm, timeBeside } from "./support.mjs";

const options = readArguments({ table: "adult", synthetic: "", baseline: "" });
const { data, out, table } = options;
const seed = ["--seed", options.seeds[0]];
const [real, holdout] = ["train", "test"].map((part) => join(data, "tables", `${table}_${part}.csv`));
const synthetic = options.synthetic || join(out, `${table}_synthetic.csv`);
if (!options.synthetic) await relddpm("synthesize", real, "-o", synthetic, "--preset", "fast", ...seed);

/** Ten versions of each row, each with three cells from other rows: mere repeats would make trees shallow. */
function tenfold(path) {
  const [header, ...lines] = readFileSync(path, "utf8").trimEnd().split("\n");
  const rows = lines.map((line) => line.split(","));
  const random = new Random(basename(path));
  const varied = Array.from({ length: 10 * rows.length }, (_, i) => {
    const row = [...rows[i % rows.length]];
    for (let swap = 0; swap < 3; swap++) {
      const column = random.below(row.length);
      row[column] = rows[random.below(rows.length)][column];
    }
    return row.join(",");
  });
  const output = join(out, `tenfold_${basename(path)}`);
  writeFileSync(output, `${header}\n${varied.join("\n")}\n`);
  return output;
}

/** Prints the time, and its ratio to `baseline`. */
async function time([real, synthetic, holdout], name, baseline) {
  const flags = ["--holdout", holdout, "--label", "label", "--html", join(out, `${name}.html`), ...seed];
  const { summary, seconds, megabytes } = await relddpm("evaluate", real, synthetic, ...flags);
  console.log(`${summary.tables[0].rows.real} rows: ${timeBeside(seconds, baseline)}, ${megabytes.toFixed(0)} MB`);
  return seconds;
}

const files = [real, synthetic, holdout];
const once = await time(files, table, options.baseline);
await time(files.map(tenfold), `tenfold_${table}`, once);
