// The paper's completion table: the share of the error in joins that completion removes. See docs/benchmarks.md.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Random } from "../dist/base/random.js";
import { evaluate, read, write } from "../dist/index.js";
import { hotDeck } from "./hot-deck.mjs";
import { mean, PAPER_OPTIONS, printTable, readArguments, relddpm, relddpmPaper, timeBeside } from "./support.mjs";

/** `bias_reduction` and `re_reduction` as published. Its heart and imdb are other data than the stand-ins here. */
const PUBLISHED = { airbnb: [0.302, 0.508], heart: [0.213, 0.799], imdb: [0.053, 0.545] };
const BLANKED_SHARE = 0.3;

const options = readArguments({ ...PAPER_OPTIONS, tasks: Object.keys(PUBLISHED).join(), "baseline-run": "" });
const methods = options.methods.split(",");
const toObjects = (tables) =>
  Object.fromEntries(Object.entries(tables).map(([name, table]) => [name, table.toObjects()]));

/**
 * Blanks some counts of the first key that has a column of them, and drops the other keys' counts, which would give
 * the total away. Returns the rows added, and the true number.
 */
async function withBlankedCounts(input, schema, folder, seed) {
  const isCounted = (key) => typeof key.expectedCount === "string";
  const [name, { foreignKeys }] = Object.entries(schema).find(([, table]) => table.foreignKeys?.some(isCounted));
  const key = foreignKeys.find(isCounted);
  const tables = toObjects(await read(input));
  const truth = tables[key.references].reduce((sum, row) => sum + row[key.expectedCount], 0) - tables[name].length;
  const random = new Random(seed, "blanks");
  for (const row of tables[key.references]) if (random.uniform() < BLANKED_SHARE) row[key.expectedCount] = null;
  await write(tables, folder);
  const keys = foreignKeys.map((each) => (each === key ? each : { ...each, expectedCount: undefined }));
  writeFileSync(
    join(folder, "schema.json"),
    JSON.stringify({ tables: { ...schema, [name]: { ...schema[name], foreignKeys: keys } } }),
  );
  // Only the number of rows matters here, so their own model is hardly trained.
  const brief = ["--preset", "fast", "--steps", 1, "--guidance", 0];
  const { summary } = await relddpm("complete", folder, "-o", `${folder}-completed`, "--seed", seed, ...brief);
  return `${summary.newRows} new rows for a true ${truth}`;
}

for (const task of options.tasks.split(",")) {
  const input = join(options.data, "completion", task, "input");
  const queries = join(options.data, "completion", task, "queries.json");
  const schema = JSON.parse(readFileSync(join(input, "schema.json"), "utf8")).tables;
  const folderOf = (method, seed) => join(options.out, `${task}-${method}-${seed}`);
  const call = (method, seed) => ["complete", input, "-o", folderOf(method, seed), "--seed", seed];
  const makers = {
    ...(methods.includes("default") && { default: (seed) => relddpm(...call("default", seed)) }),
    ...(methods.includes("paper") &&
      task === "heart" && { paper: (seed) => relddpmPaper(options, ...call("paper", seed)) }),
    ...(methods.includes("baselines") && {
      unguided: (seed) => relddpm(...call("unguided", seed), "--guidance", 0),
      async "hot-deck"(seed) {
        const realCounts = Object.fromEntries(
          Object.entries(await read(input)).map(([name, table]) => [name, table.rowCount]),
        );
        const tables = toObjects(await read(folderOf("unguided", seed)));
        await write(hotDeck(tables, realCounts, schema, seed), folderOf("hot-deck", seed));
      },
    }),
  };

  const rows = task in PUBLISHED ? [["published", ...PUBLISHED[task], "", "", ""]] : [];
  for (const [method, make] of Object.entries(makers)) {
    const runs = [];
    for (const seed of options.seeds) {
      const cost = await make(seed);
      const {
        queries: scores,
        relationships,
        tables,
      } = await evaluate(input, folderOf(method, seed), { incomplete: input, queries, seed });
      const faults = [
        ...relationships.map(({ orphans, wrongCounts = 0 }) => orphans.synthetic + wrongCounts),
        ...tables.map(({ primaryKeyFaults = 0 }) => primaryKeyFaults),
      ];
      runs.push({ ...cost, ...scores, faults: faults.reduce((a, b) => a + b) });
    }
    const over = (figure) => mean(runs.map((run) => run[figure]));
    const cost = runs[0].seconds
      ? [timeBeside(over("seconds"), options["baseline-run"]), `${over("megabytes").toFixed(0)} MB`]
      : ["", ""];
    rows.push([method, over("biasReduction").toFixed(3), over("errorReduction").toFixed(3), over("faults"), ...cost]);
  }
  printTable(`Completion: ${task}`, ["Method", "bias_reduction", "re_reduction", "Key faults", "Time", "Memory"], rows);
  if (task === "airbnb" && methods.includes("default")) {
    const [seed] = options.seeds;
    console.log(
      `\nWith 30% of the counts blanked: ${await withBlankedCounts(input, schema, folderOf("blanked", seed), seed)}`,
    );
  }
}
