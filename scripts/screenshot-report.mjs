// Makes docs/report.png from the example table. It needs a build, and Chromium.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { evaluate, read, synthesize, write } from "../dist/index.js";
import { launchChromium } from "../test/report/browser.mjs";

const WIDTH = 1120;
const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

async function photograph(html, path) {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: { width: WIDTH, height: 800 } });
    await page.goto(pathToFileURL(html).href);
    // The picture ends under the first row of plots.
    const { y, height } = await page.locator("#columns figure").first().boundingBox();
    await page.screenshot({ path, fullPage: true, clip: { x: 0, y: 0, width: WIDTH, height: y + height + 10 } });
  } finally {
    await browser.close();
  }
}

const folder = mkdtempSync(join(tmpdir(), "relddpm-screenshot-"));
try {
  const rows = (await read(inProject("examples/customers.csv"))).toObjects();
  const [train, html] = [join(folder, "customers.csv"), join(folder, "report.html")];
  const holdout = rows.filter((_, row) => row % 3 === 0);
  await write(
    rows.filter((_, row) => row % 3 !== 0),
    train,
  );
  const options = { seed: 1, threads: 1 };
  await evaluate(train, await synthesize(train, options), { ...options, holdout, label: "churned", html });
  await photograph(html, inProject("docs/report.png"));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
