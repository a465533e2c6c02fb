// Times reading a made-up table in each format and at each size, to show that it grows linearly.
// usage: node bench/reading.mjs [--rows 100000,1000000] [--formats csv,csv.gz,jsonl,parquet,xlsx]
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { Random } from "../dist/base/random.js";
import { write } from "../dist/index.js";
import { printTable } from "./support.mjs";

const { values } = parseArgs({
  options: {
    rows: { type: "string", default: "100000,1000000" },
    formats: { type: "string", default: "csv,csv.gz,jsonl,parquet,xlsx" },
  },
});

const READ = `
  import { read } from ${JSON.stringify(new URL("../dist/index.js", import.meta.url))};
  const before = process.cpuUsage();
  const { rowCount } = await read(process.argv[1], { threads: 1 });
  const { user, system } = process.cpuUsage(before);
  console.log(JSON.stringify([rowCount, (user + system) / 1e6, process.resourceUsage().maxRSS / 1024]));`;

function makeTable(path, rows) {
  const random = new Random("reading");
  const makers = {
    id: (row) => row + 1,
    age: () => 18 + random.below(70),
    price: () => (random.below(100_000) / 100).toFixed(2),
    score: () => (random.below(10) === 0 ? "" : random.uniform().toFixed(4)),
    city: () => `Città ${random.below(500)}`,
    plan: () => ["free", "basic", '"pro, yearly"'][random.below(3)],
    joined: () => new Date(86_400_000 * (18_000 + random.below(2000))).toISOString().slice(0, 10),
    active: () => random.below(2) === 0,
  };
  const line = (row) => `${Object.values(makers).map((make) => make(row))}\n`;
  writeFileSync(path, `${Object.keys(makers)}\n`);
  for (let first = 0; first < rows; first += 10_000) {
    appendFileSync(path, Array.from({ length: Math.min(10_000, rows - first) }, (_, i) => line(first + i)).join(""));
  }
}

const folder = mkdtempSync(join(tmpdir(), "relddpm-bench-"));
const results = [];
try {
  for (const rows of values.rows.split(",").map(Number)) {
    const source = join(folder, "table.csv");
    makeTable(source, rows);
    for (const format of values.formats.split(",")) {
      const path = join(folder, `table.${format}`);
      if (path !== source) await write(source, path, { threads: 1 });
      const output = execFileSync(process.execPath, ["--input-type=module", "-e", READ, path]);
      const [rowCount, seconds, megabytes] = JSON.parse(output);
      if (rowCount !== rows) throw new Error(`${path} gave ${rowCount} rows`);
      const figures = [statSync(path).size / 2 ** 20, seconds, (1e6 * seconds) / rows];
      results.push([format, rows, ...figures.map((figure) => figure.toFixed(1)), megabytes.toFixed(0)]);
    }
  }
} finally {
  rmSync(folder, { recursive: true });
}
results.sort((a, b) => a[0].localeCompare(b[0]));
printTable("Reading 8 columns", ["format", "rows", "file, MB", "CPU s", "µs per row", "peak MB"], results);
