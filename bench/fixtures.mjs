// The time of a small sample from a loaded model of a database, as a test's fixture takes it. The data is a model file.
// With --baseline and --baseline-model, another build of relddpm takes turns with this one.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { printTable, readArguments } from "./support.mjs";

const options = readArguments({ rows: "150", calls: "11", threads: "1", baseline: "", "baseline-model": "" });

async function prepare(name, entry, path) {
  const { inspect, loadModel } = await import(entry);
  const model = await loadModel(path);
  const generated = (await inspect(model)).tables.filter(({ kept }) => !kept);
  const scale = Number(options.rows) / generated.reduce((total, { rows }) => total + rows, 0);
  const calls = [];
  async function sample(seed) {
    const [started, used] = [performance.now(), process.cpuUsage()];
    const tables = await model.sample({ scale, seed, threads: Number(options.threads) });
    const { user, system } = process.cpuUsage(used);
    const rows = generated.reduce((total, table) => total + tables[table.name].rowCount, 0);
    calls.push({ rows, cpu: (user + system) / 1000, wall: performance.now() - started });
  }
  return { name, calls, sample };
}

const builds = [await prepare("this build", new URL("../dist/index.js", import.meta.url), options.data)];
if (options.baseline) {
  const entry = pathToFileURL(resolve(options.baseline, "dist/index.js"));
  builds.push(await prepare("baseline", entry, options["baseline-model"] || options.data));
}
for (let seed = 1; seed <= Number(options.calls); seed++) for (const build of builds) await build.sample(seed);

const median = (calls, kind) => calls.map((call) => call[kind]).sort((a, b) => a - b)[calls.length >> 1];
printTable(
  `${options.rows} rows from a loaded model`,
  ["Build", "Rows", "First call, CPU ms", "Later calls, median CPU ms", "Later calls, median wall ms"],
  builds.map(({ name, calls: [first, ...later] }) => [
    name,
    ...[median(later, "rows"), first.cpu, median(later, "cpu"), median(later, "wall")].map(Math.round),
  ]),
);
