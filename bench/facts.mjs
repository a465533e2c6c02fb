// Whether facts hold in unseen rows, and how the time of `inspect` grows with columns and rows. See docs/benchmarks.md.
import { join } from "node:path";
import { Random } from "../dist/base/random.js";
import { Run } from "../dist/base/run.js";
import { blockOf } from "../dist/constraints/constraint.js";
import { findRowFacts } from "../dist/constraints/rules/choose.js";
import { inspect, read, write } from "../dist/index.js";
import { applySchema } from "../dist/pii/profile.js";
import { withSchemas } from "../dist/table/typed.js";
import { printTable, readArguments } from "./support.mjs";

const options = readArguments({ tables: "adult,default,magic,shoppers,weatherAUS" });

const held = [];
for (const name of options.tables.split(",").filter(Boolean)) {
  const part = (suffix) => read(join(options.data, "tables", `${name}_${suffix}.csv`));
  const train = applySchema(await part("train"));
  const schemas = train.columns.map(({ schema }) => schema);
  const test = withSchemas(await part("test"), schemas);
  const facts = await findRowFacts(name, train, {}, new Run());
  const broken = new Set();
  for (const fact of facts) for (const row of await fact.violations(blockOf(name, test))) broken.add(row);
  held.push([
    name,
    facts.length,
    test.rowCount,
    broken.size,
    `${(100 * (1 - broken.size / test.rowCount)).toFixed(3)}%`,
  ]);
}
printTable("Facts in unseen rows", ["Table", "Facts", "Test rows", "Rows that break any", "Hold in"], held);

/** Columns that follow eight hidden factors: fractions, counts, categories, dates, and numbers with nulls, in turn. */
function madeUpRows(rowCount, columnCount) {
  const random = new Random("facts");
  const spellers = [
    (value) => value.toFixed(3),
    (value) => Math.round(20 * Math.exp(value / 2)),
    (value) => `level ${Math.floor(6 / (1 + Math.exp(-value)))}`,
    (value) => new Date(Date.UTC(2020, 0, Math.round(200 * value))).toISOString().slice(0, 10),
    (value) => (random.uniform() < 0.2 ? null : (50 + 9 * value).toFixed(1)),
  ];
  return Array.from({ length: rowCount }, () => {
    const factors = Array.from({ length: 8 }, () => random.normal());
    const cellOf = (column) => spellers[column % spellers.length](factors[column % 8] + random.normal());
    return Object.fromEntries(Array.from({ length: columnCount }, (_, column) => [`c${column}`, cellOf(column)]));
  });
}

/** Seconds of CPU time, which other programs on the machine disturb less than they do the clock. */
async function timeInspect(rowCount, columnCount) {
  const path = join(options.out, "facts.csv");
  await write(madeUpRows(rowCount, columnCount), path);
  const before = process.cpuUsage();
  await inspect(path);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1e6;
}

await timeInspect(300, 50);
const times = [];
for (const sizes of [
  [
    [300, 500],
    [300, 5000],
  ],
  [
    [5000, 30],
    [50_000, 30],
  ],
]) {
  const seconds = [await timeInspect(...sizes[0]), await timeInspect(...sizes[1])];
  times.push(...sizes.map((size, i) => [...size, seconds[i].toFixed(1), (seconds[i] / seconds[0]).toFixed(1)]));
}
printTable("Time of inspect", ["Rows", "Columns", "CPU seconds", "Ratio"], times);
