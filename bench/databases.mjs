// Synthesizes whole databases with no option, and scores sizes, children per parent, shapes and trends across keys.
// The data folder holds the databases named in `--databases`; see docs/benchmarks.md. `--tables 10,50` also times made-up
// schemas of so many tables. `--baseline` is the baseline's time on Shoppers, in seconds.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Random } from "../dist/base/random.js";
import { write } from "../dist/index.js";
import { mean, printTable, readArguments, relddpm, timeBeside } from "./support.mjs";

const options = readArguments({
  databases: "chinook.sqlite,berka,nycflights13",
  tables: "10,50",
  scale: "1",
  baseline: "",
  threads: "",
  steps: "",
});
const LARGE = 1000;
/** Shuffling matters for a key if it gives the real rows this many times the trend error of chance. */
const MATTERS = 1.5;

async function synthesize(input, name, seed) {
  const output = join(options.out, `${seed}-${name}`);
  rmSync(output, { recursive: true, force: true });
  const flags = ["threads", "steps"].flatMap((flag) => (options[flag] ? [`--${flag}`, options[flag]] : []));
  return {
    output,
    ...(await relddpm("synthesize", input, "-o", output, "--scale", options.scale, "--seed", seed, ...flags)),
  };
}

const noiseOf = ({ pairs }) => (pairs.length > 0 ? mean(pairs.map(({ noise }) => noise)) : undefined);
const percent = (value) => value?.toFixed(2) ?? "";

for (const name of options.databases.split(",").filter(Boolean)) {
  const input = join(options.data, name);
  for (const seed of options.seeds) {
    const { output, summary, seconds, megabytes } = await synthesize(input, name, seed);
    const { tables, relationships } = (await relddpm("evaluate", input, output, "--seed", seed)).summary;
    // The real database against itself shows what shuffling alone costs.
    const real = (await relddpm("evaluate", input, input, "--seed", seed)).summary.relationships;
    const rowsOf = (table) => tables.find((each) => each.name === table).rows.real;
    printTable(
      `${name}, seed ${seed}: ${timeBeside(seconds, options.baseline)}, ${megabytes.toFixed(0)} MB`,
      ["Table", "Real rows", "Size against scale × real", "Shape error", "Trend error"],
      tables.map(({ name, rows, kept, shapeError, trendError }) => [
        name,
        rows.real,
        kept ? "kept" : (rows.synthetic / (options.scale * rows.real)).toFixed(3),
        percent(shapeError?.synthetic),
        percent(trendError?.synthetic),
      ]),
    );
    const large = tables.filter(({ rows, kept, shapeError }) => rows.real >= LARGE && !kept && shapeError);
    console.log(
      `\nMean shape error of tables with ${LARGE} rows or more: ${percent(mean(large.map(({ shapeError }) => shapeError.synthetic)))}`,
    );
    printTable(
      `Keys of ${name}`,
      [
        "Key",
        "Parents",
        "Orphans",
        "Children per parent (KS)",
        "Trend error",
        "Shuffled",
        "Real, shuffled",
        "Chance",
        "Shuffling matters",
      ],
      relationships.map(({ key, parent, orphans, childrenPerParent, trendError, shuffledTrendError }, i) => [
        key,
        rowsOf(parent),
        orphans.synthetic,
        (childrenPerParent.shapeError.synthetic / 100).toFixed(3),
        percent(trendError?.synthetic),
        percent(shuffledTrendError),
        percent(real[i].shuffledTrendError),
        percent(noiseOf(real[i])),
        real[i].shuffledTrendError >= MATTERS * noiseOf(real[i]) ? "yes" : "no",
      ]),
    );
    for (const { text } of summary.facts) console.log(`Kept: ${text}`);
  }
}

/** Tables of 1,000 rows, each with a key to an earlier one and every third with two. */
function madeUpDatabase(count) {
  const random = new Random("schema");
  const tables = [];
  for (let i = 0; i < count; i++) {
    const parents = i === 0 ? [] : [...new Set([random.below(i), ...(i % 3 ? [] : [random.below(i)])])];
    const rows = Array.from({ length: 1000 }, (_, row) => {
      const above = parents.map((parent) => tables[parent].rows[Math.floor(1000 * random.uniform() ** 2)]);
      const size = Number(((above[0]?.size ?? 0) / 2 + random.normal()).toFixed(2));
      const keys = Object.fromEntries(above.map(({ id }, j) => [`t${parents[j]}_id`, id]));
      return { id: row + 1, ...keys, size, kind: size + random.normal() > 0 ? "high" : "low", parts: random.below(20) };
    });
    tables.push({ rows, parents });
  }
  const declare = ({ parents }) => ({
    primaryKey: "id",
    foreignKeys: parents.map((parent) => ({ columns: `t${parent}_id`, references: `t${parent}` })),
  });
  const byName = (pick) => Object.fromEntries(tables.map((table, i) => [`t${i}`, pick(table)]));
  return { data: byName(({ rows }) => rows), schema: { tables: byName(declare) } };
}

const timings = [];
for (const count of options.tables.split(",").filter(Boolean).map(Number)) {
  const input = join(options.out, `tables-${count}`);
  const { data, schema } = madeUpDatabase(count);
  rmSync(input, { recursive: true, force: true });
  await write(data, input);
  writeFileSync(join(input, "schema.json"), JSON.stringify(schema));
  const { seconds, megabytes } = await synthesize(input, `tables-${count}`, options.seeds[0]);
  timings.push([
    count,
    1000 * count,
    timeBeside(seconds, options.baseline),
    (seconds / count).toFixed(2),
    megabytes.toFixed(0),
  ]);
}
if (timings.length > 0) printTable("Made-up schemas", ["Tables", "Rows", "Time", "Seconds per table", "MB"], timings);
