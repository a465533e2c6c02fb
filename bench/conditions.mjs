// Rows drawn under a condition, beside those that plain rejection gets from the same model. See docs/benchmarks.md.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { evaluate } from "../dist/index.js";
import { openDuckDb } from "../dist/table/duckdb.js";
import { sqlString } from "../dist/table/sql-quoting.js";
import { printTable, readArguments, relddpm } from "./support.mjs";

const CONDITIONS = {
  adult: [
    "age >= 45",
    "education IN ('Masters', 'Doctorate') AND sex = 'Female'",
    "occupation LIKE '%-serv%' AND hours_per_week > 55",
    "age >= 70 AND hours_per_week > 45",
  ],
  shoppers: ["label = 'L1'", "col2 >= 5 OR col0 >= 15", "col8 > 50 AND col5 < 500", "col1 > 3 * col5 AND col1 > 100"],
  weatherAUS: [
    "Temp3pm < Temp9am - 3",
    "MaxTemp - MinTemp > 25",
    "Pressure9am - Pressure3pm > 7 AND Humidity3pm > 50",
    "Location = 'Darwin' AND Rainfall > 40",
  ],
};
const POOL_ROWS = 300_000;

const options = readArguments({
  tables: Object.keys(CONDITIONS).join(),
  only: "",
  rows: "5000",
  reference: "2000",
  sampler: "",
  threads: "",
});
const ROWS = Number(options.rows);
// `--only 0,2` chooses conditions by their place in each table's list.
for (const name of options.only ? Object.keys(CONDITIONS) : [])
  CONDITIONS[name] = options.only.split(",").map((place) => CONDITIONS[name][place]);
const [seed] = options.seeds;
const flags = ["threads", "sampler"].flatMap((name) => (options[name] ? [`--${name}`, options[name]] : []));
const { connection } = await openDuckDb();
const ask = async (sql) => (await connection.runAndReadAll(sql)).getRows()[0].map(Number);
const csv = (paths) => `read_csv([${paths.map(sqlString)}], auto_type_candidates = ['DOUBLE', 'VARCHAR'])`;
const text = (paths) => `read_csv([${paths.map(sqlString)}], all_varchar = true)`;

/** Unconditional rows, in as many files as the rarest condition needs. Files that are there already are used. */
async function drawPool(name, model) {
  const [paths, rates] = [[], []];
  for (let least = 0; least < Number(options.reference); ) {
    const path = join(options.out, `${name}-pool-${paths.push("")}.csv`);
    paths[paths.length - 1] = path;
    if (!existsSync(`${path}.rate`)) {
      const { seconds } = await relddpm(
        "sample",
        model,
        "-n",
        POOL_ROWS,
        "-o",
        path,
        "--seed",
        1000 + paths.length,
        ...flags,
      );
      writeFileSync(`${path}.rate`, String(POOL_ROWS / seconds));
    }
    rates.push(Number(readFileSync(`${path}.rate`, "utf8")));
    least = Math.min(...(await ask(`SELECT ${CONDITIONS[name].map((sql) => `count_if(${sql})`)} FROM ${csv(paths)}`)));
  }
  return { paths, rows: paths.length * POOL_ROWS, rate: Math.max(...rates) };
}

const results = [];
for (const name of options.tables.split(",")) {
  const data = join(options.data, "tables", `${name}_train.csv`);
  const model = join(options.out, `${name}.relddpm`);
  if (!existsSync(model)) await relddpm("fit", data, "-o", model, "--seed", seed, ...flags);
  const pool = await drawPool(name, model);
  for (const [i, sql] of CONDITIONS[name].entries()) {
    const [output, reference] = ["where", "rejection"].map((kind) => join(options.out, `${name}-${kind}-${i}.csv`));
    const { summary, seconds } = await relddpm(
      "sample",
      model,
      "-n",
      ROWS,
      "--where",
      sql,
      "-o",
      output,
      "--seed",
      seed,
      ...flags,
    );
    // The rows are chosen by their values, and copied as they are spelt.
    await connection.run(`COPY (SELECT spelt.* FROM ${text(pool.paths)} spelt POSITIONAL JOIN
      (SELECT coalesce(${sql}, false) AS met FROM ${csv(pool.paths)}) WHERE met LIMIT ${ROWS}) TO ${sqlString(reference)}`);
    const [real] = await ask(`SELECT avg(coalesce(${sql}, false)::INT) FROM ${csv([data])}`);
    const [hits] = await ask(`SELECT count_if(${sql}) FROM ${csv(pool.paths)}`);
    const [met, distinct] = await ask(`SELECT count_if(${sql}), count(DISTINCT made) FROM ${csv([output])} made`);
    const [{ shapeError, detector }] = (await evaluate(reference, output, { seed })).tables;
    const [{ method, share, controllers, acceptance }] = summary.conditions;
    const percent = (value) => `${Number((100 * value).toPrecision(2))}%`;
    results.push([
      `${name}: \`${sql}\``,
      ...[real, hits / pool.rows, share].map(percent),
      controllers > 0 ? `${method} (${controllers})` : method,
      percent(acceptance),
      `${met} / ${distinct}`,
      shapeError.synthetic.toFixed(1),
      detector.auc.synthetic.toFixed(3),
      `${((ROWS * pool.rows) / hits / pool.rate / seconds).toFixed(1)}×`,
    ]);
    console.error(results.at(-1).join(" | "));
  }
}
printTable(
  `${ROWS} rows under a condition`,
  [
    "Condition",
    "Real share",
    "Model's",
    "Estimate",
    "Method",
    "Kept",
    "Met / distinct",
    "Shape error",
    "AUC",
    "Speed-up",
  ],
  results,
);
