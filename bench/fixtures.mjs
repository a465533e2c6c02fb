// The time of a small sample from a loaded model of a database, as a test's fixture takes it. The data is a model file.
// --build names another checkout of relddpm to measure.
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { printTable, readArguments } from "./support.mjs";

const root = fileURLToPath(new URL("..", import.meta.url));
const options = readArguments({ rows: "150", calls: "11", threads: "1", build: root });
const { inspect, loadModel } = await import(pathToFileURL(resolve(options.build, "dist/index.js")));

const model = await loadModel(options.data);
const generated = (await inspect(model)).tables.filter(({ kept }) => !kept);
const scale = Number(options.rows) / generated.reduce((total, { rows }) => total + rows, 0);
const calls = [];
for (let seed = 1; seed <= Number(options.calls); seed++) {
  const [started, used] = [performance.now(), process.cpuUsage()];
  const tables = await model.sample({ scale, seed, threads: Number(options.threads) });
  const { user, system } = process.cpuUsage(used);
  const rows = generated.reduce((total, { name }) => total + tables[name].rowCount, 0);
  calls.push({ rows, cpu: (user + system) / 1000, wall: performance.now() - started });
}

const [first, ...later] = calls;
const median = (kind) => later.map((call) => call[kind]).sort((a, b) => a - b)[later.length >> 1];
printTable(
  `${options.rows} rows from a loaded model`,
  ["Rows", "First call, CPU ms", "Later calls, median CPU ms", "Later calls, median wall ms"],
  [[median("rows"), first.cpu, median("cpu"), median("wall")].map(Math.round)],
);
