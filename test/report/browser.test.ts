import { pathToFileURL } from "node:url";
import type { Browser, BrowserContextOptions, Page } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { chromiumPath, launchChromium } from "./browser.mjs";
import { HOSTILE_NAMES, HOSTILE_VALUE, hostile, makePage, people, SHOP_SCHEMA, shop, wide } from "./examples.js";

const PHONE = { viewport: { width: 340, height: 700 } };

const PAGES = {
  "a table": () => makePage(people("r"), people("s"), { holdout: people("h"), label: "retired" }),
  "hostile names": () => makePage(hostile("r"), hostile("s"), { holdout: hostile("h"), label: HOSTILE_NAMES[1] }),
  "many columns": () => makePage(wide("r", 30), wide("s", 30, 3)),
  "a database": () => makePage(shop("r"), shop("s"), { schema: SHOP_SCHEMA, holdout: shop("h") }),
};

const skipped = chromiumPath === undefined && process.env.CI !== "true";
if (skipped) process.stderr.write("Chromium was not found, so the report is not tested in a browser.\n");

describe.skipIf(skipped)("in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  /** `events` gathers every message, error and request but the one for the page itself. */
  async function open(path: string, options: BrowserContextOptions = {}): Promise<{ page: Page; events: string[] }> {
    const page = await browser.newPage(options);
    onTestFinished(() => page.close());
    const url = pathToFileURL(path).href;
    const events: string[] = [];
    page.on("console", (message) => events.push(message.text()));
    page.on("pageerror", (error) => events.push(error.message));
    page.on("request", (request) => request.url() !== url && events.push(request.url()));
    await page.goto(url);
    return { page, events };
  }

  test.each(Object.entries(PAGES))(
    "%s: no error, no request, visible charts, and a fit on a phone",
    async (_, make) => {
      const { page, events } = await open((await make()).path, PHONE);
      for (const summary of await page.locator("summary").all()) await summary.click();
      const charts = await page.locator("svg.chart").evaluateAll((all) =>
        all.map((chart) => {
          const marks = chart.querySelector(".synthetic, .blank")?.getBoundingClientRect();
          return Math.min(marks?.width ?? 0, marks?.height ?? 0);
        }),
      );
      expect(charts.length).toBeGreaterThanOrEqual(5);
      expect(Math.min(...charts)).toBeGreaterThan(40);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
      const deadLinks = await page
        .locator("a")
        .evaluateAll(
          (links) => links.filter((link) => !document.querySelector(link.getAttribute("href") ?? "")).length,
        );
      expect(deadLinks).toBe(0);
      expect(events).toEqual([]);
    },
  );

  test("users' markup stays text, in charts too, with scripts off", async () => {
    const { page } = await open((await PAGES["hostile names"]()).path, { javaScriptEnabled: false });
    expect(await page.locator("script, img").count()).toBe(0);
    const titles = await page.locator("#columns figcaption > b").allInnerTexts();
    expect(titles).toEqual(expect.arrayContaining(HOSTILE_NAMES.slice(0, 4)));
    expect(await page.locator(".levels th").allInnerTexts()).toContain(HOSTILE_VALUE);
    expect(await page.locator("svg text").allTextContents()).toEqual(expect.arrayContaining(["<script>", "&lt;b&gt;"]));
  });

  test("the policy stops a script that got into the page", async () => {
    const { page } = await open((await makePage(people("r"), people("s"))).path);
    const ran = await page.evaluate(() => {
      document.body.append(Object.assign(document.createElement("script"), { text: "document.title = 'ran'" }));
      return document.title === "ran";
    });
    expect(ran).toBe(false);
  });

  test("the page and its charts follow dark mode, and the two sides differ in more than colour", async () => {
    const { page } = await open((await makePage(people("r"), people("s"))).path);
    const style = (selector: string, property: string): Promise<string> =>
      page
        .locator(selector)
        .first()
        .evaluate((element, name) => getComputedStyle(element).getPropertyValue(name), property);
    const brightness = async (selector: string, property: string): Promise<number> =>
      Math.max(...((await style(selector, property)).match(/\d+/g) ?? []).map(Number));
    const contrast = async (): Promise<number> =>
      (await brightness("svg.chart text", "fill")) - (await brightness("figure", "background-color"));
    expect(await contrast()).toBeLessThan(-120);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await contrast()).toBeGreaterThan(120);
    expect(await style(".chart .real path", "fill")).toMatch(/^rgb/);
    expect(await style(".chart .synthetic path", "fill")).toBe("none");
  });
});
