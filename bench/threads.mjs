// Samples one model on several numbers of threads, and shows the speed-up and the main thread's share of the CPU time.
// Without --model it fits Shoppers first. The share needs Linux. See docs/benchmarks.md.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { printTable, readArguments, relddpm } from "./support.mjs";

const options = readArguments({ model: "", rows: "1000000", threads: "1,2", formats: "parquet,csv" });
const [seed] = options.seeds;
const model = options.model || join(options.out, "shoppers.relddpm");
if (!options.model)
  await relddpm("fit", join(options.data, "tables", "shoppers_train.csv"), "-o", model, "--seed", seed);

/** Loaded before the command. The first field of `schedstat` is a thread's nanoseconds on a core. */
const REPORT = `import { existsSync, readFileSync } from "node:fs";
  process.on("exit", () => {
    const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
    const path = "/proc/self/task/" + process.pid + "/schedstat";
    const main = existsSync(path) ? parseFloat(readFileSync(path, "utf8")) / 1e9 : undefined;
    console.log(JSON.stringify({ cpu: (userCPUTime + systemCPUTime) / 1e6, main, megabytes: maxRSS / 1024 }));
  });`;
const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));

function sampleOn(threads, format) {
  const output = join(options.out, `threads.${format}`);
  const flags = ["--import", `data:text/javascript,${encodeURIComponent(REPORT)}`];
  const command = ["sample", model, "-n", options.rows, "-o", output, "--seed", seed, "--threads", threads, "--quiet"];
  const started = performance.now();
  const usage = JSON.parse(execFileSync(process.execPath, [...flags, CLI, ...command.map(String)]));
  const seconds = (performance.now() - started) / 1000;
  const digest = createHash("sha256").update(readFileSync(output)).digest("hex");
  rmSync(output);
  return { threads, seconds, digest, ...usage };
}

for (const format of options.formats.split(",")) {
  const runs = options.threads.split(",").map((threads) => sampleOn(threads, format));
  printTable(
    `${Number(options.rows).toLocaleString("en-US")} rows as ${format}`,
    ["threads", "wall s", "rows a second", "speed-up", "CPU s", "main thread", "peak MB", "same bytes"],
    runs.map(({ threads, seconds, cpu, main, megabytes, digest }) => [
      threads,
      seconds.toFixed(1),
      (options.rows / seconds).toFixed(0),
      (runs[0].seconds / seconds).toFixed(2),
      cpu.toFixed(1),
      main === undefined ? "" : `${main.toFixed(1)} s, ${((100 * main) / cpu).toFixed(1)}%`,
      megabytes.toFixed(0),
      digest === runs[0].digest ? "yes" : "no",
    ]),
  );
}
