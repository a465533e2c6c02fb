// Fits a made-up table of 20 columns that is too large to hold, beside a small one and DuckDB's own scan of the file,
// and then fits and samples a tiny table again and again in one process.
// usage: node bench/large-input.mjs [--rows 10000000] [--base 100000] [--formats csv,parquet] [--steps N] [--threads N] [--repeats 200]
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { openDuckDb } from "../dist/table/duckdb.js";
import { sqlString } from "../dist/table/sql-quoting.js";
import { printTable } from "./support.mjs";

const defaults = { rows: "10000000", base: "100000", formats: "csv,parquet", steps: "", threads: "", repeats: "200" };
const { values } = parseArgs({
  options: Object.fromEntries(
    Object.entries(defaults).map(([name, text]) => [name, { type: "string", default: text }]),
  ),
});
const [steps, threads] = [values.steps, values.threads].map((text) => Number(text) || undefined);

const uniform = (key) => `(hash(i * 32 + ${key}) % 1000003 / 1000003)`;
const level = (key, levels) => `floor(${levels} * ${uniform(key)} ** 2)::INT`;
const COLUMNS = {
  id: "i + 1",
  age: `18 + ${level(1, 70)}`,
  income: `round(20000 + 90000 * ${uniform(1)} + 30000 * ${uniform(2)})::INT`,
  price: `round(1000 * ${uniform(3)} ** 3, 2)`,
  score: `CASE WHEN ${uniform(4)} > 0.1 THEN round(${uniform(5)}, 4) END`,
  weight: `round(50 + 40 * ${uniform(6)}, 1)`,
  balance: `round(20000 * ${uniform(7)} - 5000, 2)`,
  ratio: `round(${uniform(7)} * ${uniform(8)}, 5)`,
  visits: level(9, 200),
  items: `1 + ${level(10, 9)}`,
  city: `'city ' || ${level(11, 500)}`,
  plan: `['free', 'basic', 'pro, yearly'][1 + ${level(12, 3)}]`,
  channel: `['web', 'shop', 'phone', 'app'][1 + ${level(13, 4)}]`,
  segment: `CASE WHEN ${uniform(14)} > 0.05 THEN chr(65 + ${level(15, 12)}) END`,
  device: `['desktop', 'mobile', 'tablet'][1 + ${level(16, 3)}]`,
  tier: `'tier ' || ${level(1, 5)}`,
  joined: `DATE '2018-01-01' + ${level(17, 2000)}`,
  seen: `TIMESTAMP '2021-01-01' + to_seconds(${level(18, 90_000_000)})`,
  active: `${uniform(19)} < 0.6`,
  fraud: `(${uniform(20)} < 0.0002)::INT`,
};

async function makeTable(path, rows) {
  const { connection, close } = await openDuckDb(threads);
  const selected = Object.entries(COLUMNS).map(([name, sql]) => `${sql} AS ${name}`);
  await connection.run(`COPY (SELECT ${selected} FROM range(${rows}) AS rows(i)) TO ${sqlString(path)}`);
  close();
}

/** Runs a module in a process of its own, and returns what it leaves in `result`, its times and its peak memory. */
function measure(code) {
  const from = (path) => JSON.stringify(new URL(`../dist/${path}`, import.meta.url));
  const script = `import { fit } from ${from("index.js")};
    import { openDuckDb } from ${from("table/duckdb.js")};
    let result;
    ${code};
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    const cpu = (userCPUTime + systemCPUTime) / 1e6;
    console.log(JSON.stringify({ result, wall: process.uptime(), cpu, megabytes: maxRSS / 1024 }));`;
  return JSON.parse(execFileSync(process.execPath, ["--expose-gc", "--input-type=module", "-e", script]));
}

const fitOf = (path) => measure(`await fit(${JSON.stringify(path)}, ${JSON.stringify({ seed: 1, steps, threads })})`);

/** Every column is parsed, which a bare count would spare it. */
function scanOf(path) {
  const sql = JSON.stringify(`SELECT max(COLUMNS(*)) FROM ${sqlString(path)}`);
  return measure(`await (await openDuckDb(${threads})).connection.run(${sql})`);
}

async function compareSizes(folder, format) {
  const [small, large] = ["small", "large"].map((name) => join(folder, `${name}.${format}`));
  await makeTable(small, values.base);
  await makeTable(large, values.rows);
  const [base, scan, whole] = [fitOf(small), scanOf(large), fitOf(large)];
  const line = (title, { wall, cpu, megabytes }) => [title, wall.toFixed(1), cpu.toFixed(1), megabytes.toFixed(0)];
  printTable(
    `20 columns as ${format}, ${(statSync(large).size / 2 ** 20).toFixed(0)} MB`,
    ["", "wall s", "CPU s", "peak MB"],
    [
      line(`fit, ${values.base} rows`, base),
      line(`DuckDB's scan, ${values.rows} rows`, scan),
      line("target", { wall: base.wall + 2 * scan.wall, cpu: base.cpu + 2 * scan.cpu, megabytes: 1500 }),
      line(`fit, ${values.rows} rows`, whole),
    ],
  );
  rmSync(large);
}

async function repeatSmall(folder) {
  const [path, repeats] = [join(folder, "tiny.csv"), Number(values.repeats)];
  await makeTable(path, 100);
  const { result } = measure(`result = [];
    for (let round = 1; round <= ${repeats}; round++) {
      const settings = { seed: round, threads: ${threads} };
      const model = await fit(${JSON.stringify(path)}, { ...settings, preset: "fast", steps: 3, rule: "age > 0" });
      await model.sample({ ...settings, rows: 20 });
      if (round % ${Math.ceil(repeats / 8)} > 0) continue;
      gc();
      const { rss, heapUsed, external } = process.memoryUsage();
      result.push([round, ...[rss, heapUsed, external].map((bytes) => (bytes / 2 ** 20).toFixed(1))]);
    }`);
  printTable("Fits and samples in one process", ["after", "resident MB", "heap MB", "external MB"], result);
}

const folder = mkdtempSync(join(tmpdir(), "relddpm-bench-"));
try {
  for (const format of values.formats.split(",").filter(Boolean)) await compareSizes(folder, format);
  if (values.repeats > 0) await repeatSmall(folder);
} finally {
  rmSync(folder, { recursive: true });
}
