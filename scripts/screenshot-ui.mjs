// Makes docs/ui.png by using the page on the example table. It needs a build, and Chromium.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { launchChromium } from "../test/report/browser.mjs";

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

async function photograph(page, url) {
  page.setDefaultTimeout(300_000);
  await page.goto(url);
  await page.getByRole("button", { name: /^Customers/ }).click();
  await page.getByRole("link", { name: "Next: train" }).click();
  await page.getByRole("button", { name: "Start training" }).click();
  await page.getByRole("link", { name: "Steer which rows" }).click();
  const card = (name) => page.getByRole("region", { name: `Column ${name}`, exact: true });
  const previewed = () => page.locator(".preview-rows[aria-busy=false]").waitFor();
  await previewed();
  const { x, y, width } = await card("age").locator(".brush").boundingBox();
  await page.mouse.move(x + 0.55 * width, y + 20);
  await page.mouse.down();
  await page.mouse.move(x + 0.98 * width, y + 20, { steps: 3 });
  await page.mouse.up();
  await card("plan").getByLabel("premium").check();
  await previewed();
  await page.evaluate(() => window.scrollTo(0, 0));
  await page.screenshot({ path: inProject("docs/ui.png") });
}

const browser = await launchChromium();
const folder = mkdtempSync(join(tmpdir(), "relddpm-screenshot-"));
const words = [inProject("dist/cli/main.js"), "ui", "--no-open", "--port", "0", "--folder", folder];
const server = spawn(process.execPath, words, { stdio: ["ignore", "pipe", "inherit"] });
const closed = once(server, "close");
try {
  const [url] = await Promise.race([once(createInterface(server.stdout), "line"), closed]);
  await photograph(await browser.newPage({ viewport: { width: 1280, height: 1000 } }), url);
} finally {
  await browser.close();
  server.kill();
  await closed;
  rmSync(folder, { recursive: true, force: true });
}
