// How quickly the page of `relddpm ui` follows the user, in Chromium. See docs/benchmarks.md.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Random } from "../dist/base/random.js";
import { loadModel } from "../dist/index.js";
import { launchChromium } from "../test/report/browser.mjs";
import { printTable, readArguments, relddpm } from "./support.mjs";

const CLI = fileURLToPath(new URL("../dist/cli/main.js", import.meta.url));
const RARE = "age * hours_per_week > 6000 AND education_num < 6";

const options = readArguments({ model: "", parts: "adult,columns,tables,rows", repeats: "7" });
const parts = options.parts.split(",");
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const ms = (value) => `${value.toFixed(0)} ms`;
const browser = await launchChromium();

/** Serves a file or folder, and gives `use` a tab on it that records its long tasks. */
async function withPage(path, use) {
  const folder = mkdtempSync(join(options.out, "ui-"));
  const words = [CLI, "ui", path, "--no-open", "--port", "0", "--folder", folder];
  const server = spawn(process.execPath, words, { stdio: ["ignore", "pipe", "ignore"] });
  const closed = once(server, "close");
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  try {
    const [url] = await Promise.race([once(createInterface(server.stdout), "line"), closed]);
    page.setDefaultTimeout(600_000);
    await page.addInitScript(() => {
      window.longestTask = 0;
      new PerformanceObserver((list) => {
        window.longestTask = Math.max(window.longestTask, ...list.getEntries().map(({ duration }) => duration));
      }).observe({ type: "longtask" });
    });
    await page.goto(url);
    return await use(page, url);
  } finally {
    await page.close();
    server.kill("SIGINT");
    await closed;
    rmSync(folder, { recursive: true });
  }
}

const go = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();
const settled = (page) => page.locator(".preview-rows[aria-busy=false]").waitFor();
const card = (page, name) => page.getByRole("region", { name: `Column ${name}`, exact: true });

/** The time from the click or key that `act` makes to the end of the frame that shows its preview, and its request. */
async function timed(page, act) {
  await page.evaluate(() => {
    window.measured = new Promise((resolve) => {
      let start;
      for (const type of ["click", "keydown"])
        addEventListener(type, (event) => (start ??= event.timeStamp), { capture: true, once: true });
      const rows = document.querySelector(".preview-rows");
      new MutationObserver((_, observer) => {
        if (start === undefined || rows.ariaBusy !== "false") return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
      }).observe(rows, { attributes: true });
    });
  });
  const [request] = await Promise.all([page.waitForRequest("**/api/preview"), act()]);
  return { time: await page.evaluate(() => window.measured), request };
}

async function steerAdult(page, path) {
  const model = await loadModel(path);
  const clear = () => page.getByRole("button", { name: "Clear all" }).click();
  const tick = (column, value) => () => card(page, column).getByLabel(value, { exact: true }).click();
  const brush = () => card(page, "age").locator(".brush").click();
  await go(page, "Steer");
  await settled(page);
  const rows = Number((await page.locator(".preview-rows summary").innerText()).replace(/\D/g, ""));
  const lines = [];
  for (const act of [tick("sex", "Female"), tick("education", "Masters"), brush]) {
    const [shown, drawn] = [[], []];
    let asked;
    for (let repeat = 0; repeat < Number(options.repeats); repeat++) {
      await page.waitForTimeout(150);
      const { time, request } = await timed(page, act);
      asked = request.postDataJSON().options;
      const started = performance.now();
      await model.sample({ ...asked, rows });
      drawn.push(performance.now() - started);
      shown.push(time);
      await timed(page, clear);
    }
    const [own, library] = [shown, drawn].map(median);
    lines.push([asked.where, ms(own), ms(Math.max(...shown)), ms(library), (own / library).toFixed(2)]);
  }
  printTable(
    `A preview of ${rows} rows`,
    ["Condition", "Page, median", "Page, slowest", "Library, median", "Ratio"],
    lines,
  );

  // The page would show at once a preview that it has already.
  await timed(page, tick("sex", "Male"));
  const sent = page.waitForRequest("**/api/preview");
  await page.getByLabel("Condition in SQL").fill(RARE);
  await sent;
  const started = performance.now();
  await page.locator(".preview-status progress[value]").waitFor();
  const firstProgress = performance.now() - started;
  await page.waitForTimeout(500);
  const phase = await page.locator(".preview-status").innerText();
  const { time } = await timed(page, clear);
  printTable(
    "A rare condition",
    ["Condition", "First progress", "Phase when it is cleared", "Then to the newer preview", "Its request"],
    [[RARE, ms(firstProgress), phase, ms(time), (await sent).failure() ? "cancelled" : "ended by itself"]],
  );
}

const random = new Random("ui");
function writeCsv(path, names, rows, cell) {
  if (existsSync(path)) return;
  const lines = Array.from({ length: rows }, (_, row) => names.map((_, column) => cell(row, column)).join());
  writeFileSync(path, `${names.join()}\n${lines.join("\n")}\n`);
}
const numbered = (count) => Array.from({ length: count }, (_, i) => `c${i}`);
const madeUp = (_, column) => (column % 2 ? `level ${Math.floor(8 * random.uniform())}` : random.normal().toFixed(2));

const LARGE = {
  columns: { title: "500 columns", name: "ui-wide.csv", make: (path) => writeCsv(path, numbered(500), 300, madeUp) },
  tables: {
    title: "50 tables",
    name: "ui-tables",
    make(path) {
      mkdirSync(path, { recursive: true });
      for (let table = 0; table < 50; table++) {
        const names = [...numbered(2), "id", ...(table > 0 ? [`t${(table - 1) >> 2}_id`] : [])];
        const cell = (row, column) =>
          column < 2 ? madeUp(row, column) : 1 + (column === 2 ? row : Math.floor(60 * random.uniform()));
        writeCsv(join(path, `t${table}.csv`), names, 60, cell);
      }
    },
  },
  rows: {
    title: "A million rows",
    name: "ui-long.csv",
    make: (path) => writeCsv(path, numbered(6), 1_000_000, madeUp),
  },
};

/** The page does the same work whatever the model has learned, so it trains for one step. */
async function useLarge(page, url) {
  const longest = async () => {
    await page.waitForTimeout(500);
    const time = await page.evaluate(() => [window.longestTask, Object.assign(window, { longestTask: 0 })][0]);
    return time > 0 ? ms(time) : "under 50 ms";
  };
  await go(page, "Understand");
  await page.locator(".sparkline").first().waitFor();
  const understand = await longest();
  const { opened } = await (await fetch(`${url}api/workspace`)).json();
  const job = { command: "fit", source: opened, options: { preset: "fast", steps: 1 } };
  await fetch(`${url}api/jobs`, { method: "POST", body: JSON.stringify(job) });
  await go(page, "Steer");
  await settled(page);
  const train = await longest();
  await timed(page, () => card(page, "c1").getByRole("checkbox").first().click());
  await page.mouse.wheel(0, 2000);
  return [understand, train, await longest()];
}

try {
  if (parts.includes("adult")) {
    const path = options.model || join(options.out, "ui-adult.relddpm");
    if (!existsSync(path))
      await relddpm("fit", join(options.data, "tables", "adult_train.csv"), "-o", path, "--seed", options.seeds[0]);
    await withPage(path, (page) => steerAdult(page, path));
  }
  const lines = [];
  for (const [part, { title, name, make }] of Object.entries(LARGE)) {
    if (!parts.includes(part)) continue;
    make(join(options.out, name));
    lines.push([title, ...(await withPage(join(options.out, name), useLarge))]);
  }
  if (lines.length > 0)
    printTable(
      "The page's longest task",
      ["Data", "Open and Understand", "Training and first preview", "Steering and scrolling"],
      lines,
    );
} finally {
  await browser.close();
}
