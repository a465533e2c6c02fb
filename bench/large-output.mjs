// Memory and rate of `sample` as the output grows, and the speed of two one-thread workers against one.
//
//   node bench/large-output.mjs [--rows 500000,5000000] [--formats csv,parquet] [--cluster-rows 400000] [--model FILE]
//
// The workers need `redis-server` on the path. `--cluster-rows 0` leaves them out, and `--rows ""` the rest.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { Random } from "../dist/base/random.js";
import { printTable, relddpm } from "./support.mjs";

const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const defaults = { rows: "500000,5000000", formats: "csv", "cluster-rows": "400000", model: "", threads: "" };
const { values: options } = parseArgs({
  options: Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }]),
  ),
});
const folder = mkdtempSync(join(tmpdir(), "relddpm-bench-"));
const children = [];
process.on("exit", () => {
  for (const child of children) child.kill("SIGKILL");
  rmSync(folder, { recursive: true, force: true });
});
process.on("SIGINT", () => process.exit(130));

const whole = (number) => Math.round(number).toLocaleString("en-US");

/** Six columns with the default network. How long it trains does not change how fast it samples. */
async function fitOrders() {
  const random = new Random("orders");
  const lines = Array.from({ length: 2000 }, (_, row) => {
    const quantity = 1 + random.below(9);
    const day = new Date(Date.UTC(2024, 0, 1 + random.below(700))).toISOString().slice(0, 10);
    const amount = (quantity * Math.exp(2 + random.normal() / 2)).toFixed(2);
    return [100_001 + row, day, ["web", "shop", "phone"][random.below(3)], quantity, amount, random.uniform() < 0.1];
  });
  const [data, model] = [join(folder, "orders.csv"), join(folder, "orders.relddpm")];
  writeFileSync(data, `order_id,day,channel,quantity,amount,returned\n${lines.join("\n")}\n`);
  await relddpm("fit", data, "-o", model, "--steps", 50, "--seed", 1);
  return model;
}

async function measureGrowth(model, counts) {
  const rows = [];
  for (const format of options.formats.split(",")) {
    let first;
    for (const count of counts) {
      const output = join(folder, `rows.${format}`);
      const threads = options.threads ? ["--threads", options.threads] : [];
      const { megabytes, seconds } = await relddpm("sample", model, "-n", count, "-o", output, "--seed", 1, ...threads);
      rmSync(output);
      first ??= { megabytes, rate: count / seconds };
      rows.push([
        ...[format, whole(count), `${seconds.toFixed(1)} s`],
        `${whole(count / seconds)} (${(count / seconds / first.rate).toFixed(2)}×)`,
        `${whole(megabytes)} MB (${(megabytes / first.megabytes).toFixed(2)}×)`,
      ]);
    }
  }
  printTable("Large output", ["Format", "Rows", "Time", "Rows per second", "Peak memory"], rows);
}

/** Starts a program, and waits until it has printed `sign`. */
function start(program, args, sign) {
  const child = spawn(program, args.map(String), { cwd: folder });
  children.push(child);
  return new Promise((resolve, reject) => {
    child.once("error", reject).once("exit", () => reject(new Error(`${program} ${args.join(" ")} ended early`)));
    for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => sign.test(text) && resolve());
  });
}

async function measureWorkers(model, count) {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  await start("redis-server", ["--bind", "127.0.0.1", "--port", port, "--save", ""], /ready to accept/i);
  const queue = ["--queue", `redis://127.0.0.1:${port}`];
  const rows = [];
  let alone;
  for (const workers of [1, 2]) {
    await start(process.execPath, [CLI, "worker", ...queue, "--threads", 1], /Waiting for jobs/);
    const output = join(folder, `parts-${workers}`);
    const { seconds, summary } = await relddpm("sample", model, "-n", count, "-o", output, "--seed", 1, ...queue);
    alone ??= seconds;
    rows.push([
      workers,
      summary.parts,
      `${seconds.toFixed(1)} s`,
      whole(count / seconds),
      `${(alone / seconds).toFixed(2)}×`,
    ]);
  }
  printTable(
    `${whole(count)} rows on one-thread workers`,
    ["Workers", "Parts", "Time", "Rows per second", "Speed"],
    rows,
  );
}

const model = options.model || (await fitOrders());
if (options.rows) await measureGrowth(model, options.rows.split(",").map(Number));
if (Number(options["cluster-rows"]) > 0) await measureWorkers(model, Number(options["cluster-rows"]));
process.exit(0);
