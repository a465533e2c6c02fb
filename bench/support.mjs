// What the benchmarks share: their arguments, running the command line, and printing results.
import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const REPORT_MEMORY = `data:text/javascript,process.on("exit", () => console.error("peak", process.resourceUsage().maxRSS))`;

/** Reads `<data folder>` and the options, all of which take a value. Makes the folder `--out`. */
export function readArguments(defaults) {
  const all = { out: "out", seeds: "1", ...defaults };
  const options = Object.fromEntries(
    Object.entries(all).map(([name, value]) => [name, { type: "string", default: value }]),
  );
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (positionals.length !== 1) {
    const flags = Object.entries(all).map(([name, value]) => `[--${name} ${value || "…"}]`);
    console.error(`usage: node ${process.argv[1]} <data folder> ${flags.join(" ")}`);
    process.exit(2);
  }
  mkdirSync(values.out, { recursive: true });
  return { ...values, data: positionals[0], seeds: values.seeds.split(",").map(Number) };
}

/** Runs a command in a process of its own, and returns its summary, wall-clock seconds and peak memory. */
export function relddpm(...args) {
  return runWith([], args);
}

/** The same with `--preset paper`, trained for `paper-steps` on a schedule of `paper-levels` noise levels. */
export function relddpmPaper(options, ...args) {
  const presets = new URL("../dist/synthesizer/presets.js", import.meta.url).href;
  const shorten = `import { PRESETS } from ${JSON.stringify(presets)};
    PRESETS.paper.architecture.samplerSteps = ${Number(options["paper-levels"])};`;
  const flags = ["--import", `data:text/javascript,${encodeURIComponent(shorten)}`];
  return runWith(flags, [...args, "--preset", "paper", "--steps", options["paper-steps"]]);
}

/** The options of the benchmarks that reproduce the paper's tables. The paper itself has 30,000 steps and 1,000 levels. */
export const PAPER_OPTIONS = { methods: "baselines,default,paper", "paper-steps": "300", "paper-levels": "50" };

async function runWith(nodeFlags, args) {
  const started = performance.now();
  const child = spawn(process.execPath, [
    ...nodeFlags,
    "--import",
    REPORT_MEMORY,
    CLI,
    ...args.map(String),
    "--json",
    "--quiet",
  ]);
  const text = { stdout: "", stderr: "" };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].on("data", (chunk) => {
      text[stream] += chunk;
    });
  }
  const status = await new Promise((resolve) => child.on("close", resolve));
  if (status !== 0) throw new Error(`relddpm ${args.join(" ")} failed:\n${text.stderr}`);
  return {
    summary: JSON.parse(text.stdout),
    seconds: (performance.now() - started) / 1000,
    megabytes: Number(/peak (\d+)/.exec(text.stderr)[1]) / 1024,
  };
}

export const mean = (values) => values.reduce((a, b) => a + b, 0) / values.length;

/** A time, and its ratio to the baseline's if that was given. */
export function timeBeside(seconds, baseline) {
  return `${seconds.toFixed(0)} s${baseline ? ` (${(seconds / Number(baseline)).toFixed(2)}×)` : ""}`;
}

export function printTable(title, header, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  console.log([`\n### ${title}\n`, line(header), line(header.map(() => "---")), ...rows.map(line)].join("\n"));
}
