/** Drives the page of `relddpm ui` in Chromium. */
import { readFileSync } from "node:fs";
import { AxeBuilder } from "@axe-core/playwright";
import type { Browser, Locator, Page } from "playwright-core";
import { chromiumPath } from "../report/browser.mjs";

export const lacksChromium = chromiumPath === undefined && process.env.CI !== "true";
if (lacksChromium) process.stderr.write("Chromium was not found, so the page is not tested.\n");

export interface Tab {
  page: Page;
  /** Every error or warning in the console, uncaught exception, and request that is not for the page's own server. */
  complaints: string[];
}

/** Opens the page in the smallest window that it is made for. Closing the browser closes it. */
export async function openTab(browser: Browser, url: string): Promise<Tab> {
  // Without a GPU, an animated progress bar keeps a core busy.
  const context = await browser.newContext({ viewport: { width: 1024, height: 768 }, reducedMotion: "reduce" });
  const page = await context.newPage();
  page.setDefaultTimeout(120_000);
  const complaints: string[] = [];
  page.on("console", (message) => ["error", "warning"].includes(message.type()) && complaints.push(message.text()));
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on(
    "request",
    (request) => new URL(request.url()).origin !== new URL(url).origin && complaints.push(request.url()),
  );
  await page.goto(url);
  return { page, complaints };
}

/** Goes to a screen by the side bar. */
export function goToStep(page: Page, title: string): Promise<void> {
  return page.getByRole("navigation").getByRole("link", { name: title }).click();
}

/** What is wrong with the screen in view: axe's serious findings, and content that is wider than the window. */
export async function flawsOf(page: Page): Promise<string[]> {
  // The report's frame runs no script, so axe cannot enter it.
  const axe = new AxeBuilder({ page }).setLegacyMode().options({ iframes: false, resultTypes: ["violations"] });
  const findings = (await axe.analyze()).violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - window.innerWidth);
  return overflow > 0 ? [...findings, `${overflow} pixels too wide`] : findings;
}

/** Clicks a control, and gives the file that the browser then saves. */
export async function downloadBy(control: Locator): Promise<{ name: string; bytes: Buffer }> {
  const [download] = await Promise.all([control.page().waitForEvent("download"), control.click()]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}
