/** The screens that steer, rebalance, fill in and complete, in Chromium against the real server. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import type { Browser, Locator, Page, Route } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { readFormula } from "../../src/constraints/kinds/rule.js";
import { barsOf } from "../../src/evaluate/report/histogram-plot.js";
import { evaluateTerms } from "../../src/expression/evaluate.js";
import { applySchema } from "../../src/pii/profile.js";
import { charter } from "../../src/ui/charts.js";
import { edgesOf, openRange, spellEdge } from "../../src/ui/page/charts/range.js";
import { shiftOf, withOpenEnds } from "../../src/ui/page/charts/shares.js";
import { conditionOf, whereOf } from "../../src/ui/page/steering/steering.js";
import type { JobState, OpenedSource } from "../../src/ui/protocol.js";
import { launchChromium } from "../report/browser.mjs";
import { times } from "../statistics.js";
import { grid, readTable, scratchFile, sharedFolder } from "../support.js";
import { textTable, toCsv } from "../tables.js";
import { downloadBy, flawsOf, goToStep, lacksChromium, openTab, type Tab } from "./browser.js";
import { hasEnded, startUi, type Ui } from "./support.js";

describe("a choice on a chart", () => {
  const ROWS = 600;
  const hoursOn = (hours: number): string => new Date(Date.UTC(2001, 0, 1) + hours * 3_600_000).toISOString();

  /** A column's chart as the page gets it, and the percentage of its rows that meet a condition. */
  function charted(name: string, cell: (row: number) => string | null) {
    const table = applySchema(textTable({ [name]: times(ROWS, cell) }));
    const chart: ReturnType<ReturnType<typeof charter>> = JSON.parse(JSON.stringify(charter(table.columns[0])()));
    const meeting = async (sql: string): Promise<number> => {
      const { term } = await readFormula(sql, "the condition", table.columns);
      return (100 * (await evaluateTerms([term], table))[0].filter((cell) => cell === true).length) / ROWS;
    };
    return { chart, meeting };
  }

  test.each<[string, (row: number) => string]>([
    ["small integers", (row) => `${(row % 25) - 5}`],
    ["large integers", (row) => `${row * 37}`],
    ["tiny decimals", (row) => (row * 1e-8).toFixed(8)],
    ["decimal commas", (row) => `${row},50 €`],
    ["decades", (row) => hoursOn(300 * row).slice(0, 10)],
    [
      "days first",
      (row) =>
        hoursOn(24 * row)
          .slice(0, 10)
          .split("-")
          .reverse()
          .join("/"),
    ],
    ["timestamps over years", (row) => hoursOn(301 * row)],
    ["timestamps with offsets", (row) => hoursOn(row / 30).replace(".000Z", "+05:30")],
    ["times up to midnight", (row) => hoursOn(row / 25).slice(11, 16)],
  ])("of %s selects just the rows that its bar counts, and is drawn on that bar", async (_, cell) => {
    const { chart, meeting } = charted("select", cell);
    const histogram = chart.kind === "histogram" ? withOpenEnds(chart.histogram) : expect.fail(chart.kind);
    for (const { from, to } of barsOf(histogram)) {
      const range = {
        ...openRange(histogram),
        from: spellEdge(histogram, from, "from"),
        to: spellEdge(histogram, to, "to"),
      };
      const sql = conditionOf({ column: "select", range });
      expect(await meeting(sql), sql).toBeCloseTo(histogram.bins.find((bin) => bin.from === from)?.real ?? -1);
      const [low, high] = edgesOf(histogram, range);
      expect([low, range.to === "" ? to : high], sql).toEqual([from, to]);
    }
  });

  test.each<[string, (string | null)[]]>([
    ['a "b".c', ["O'Brien", "x') OR ('1", "a\\", "100%", "größer", null]],
    ["code", ["05", "007", "10"]],
    ["order", ["1", "1.0", "2.5", "-3"]],
    ["paid", ["yes", "no", null]],
    ["due", ["01/02/2024", "25/01/2024"]],
  ])("of values of %s selects just their rows", async (column, cells) => {
    const { chart, meeting } = charted(column, (row) => cells[row % cells.length]);
    const levels = chart.kind === "levels" ? chart.levels : expect.fail(chart.kind);
    for (const { value, real } of levels) {
      expect(await meeting(conditionOf({ column, values: [value] }))).toBeCloseTo(real);
      expect(await meeting(conditionOf({ column, values: [value, null] }))).toBeCloseTo(real + chart.missing.real);
    }
    expect(await meeting(conditionOf({ column, values: [...levels.map(({ value }) => value), null] }))).toBe(100);
  });

  test("binds typed SQL as a whole, even with a comment at its end", async () => {
    const { meeting } = charted("n", (row) => `${row % 10}`);
    const columns = [{ column: "n", values: [1, 2] }];
    for (const sql of ["n = 2 OR n = 3", "n = 2 OR n = 3 -- or so"])
      expect(await meeting(whereOf({ columns, sql }))).toBe(10);
  });

  test("counts as a shift only beyond chance", () => {
    const random = new Random("shift");
    const drawn = (rows: number, mean: number) =>
      applySchema(textTable({ x: times(rows, () => (mean + random.normal()).toFixed(3)) })).columns[0];
    const chart = charter(drawn(5000, 0));
    expect(shiftOf(chart(drawn(300, 0)), 300)).toBeLessThan(0);
    expect(shiftOf(chart(drawn(300, 1)), 300)).toBeGreaterThan(15);
  });
});

describe.skipIf(lacksChromium)("in Chromium", () => {
  const folder = sharedFolder();
  const random = new Random("steer");
  const PLANS = ["O'Brien", "<b>bold</b>", "basic"];
  const real = times(240, (row) => ({
    age: `${18 + Math.floor(60 * random.uniform())}`,
    "plan name": PLANS[row % 3],
    order: row % 5 === 0 ? "" : ["post", "phone"][row % 2],
    churned: row % 4 === 0 ? "yes" : "no",
  }));
  const QUICK = { steps: 20, preset: "fast", seed: 1, threads: 1 };
  let ui: Ui;
  let browser: Browser;
  let source: OpenedSource;
  let tab: Tab;
  let page: Page;

  const file = (name: string, rows: readonly object[]): string => {
    writeFileSync(join(folder, name), toCsv(rows));
    return join(folder, name);
  };
  const button = (name: string): Locator => page.getByRole("button", { name, exact: true });
  const card = (name: string): Locator => page.getByRole("region", { name: `Column ${name}`, exact: true });
  const sql = (): Locator => page.getByLabel("Condition in SQL");
  const chips = (): Promise<string[]> => page.locator(".chip").allTextContents();

  /** The cells of the preview's first rows, once it answers the present steering. */
  async function previewed(): Promise<string[][]> {
    await page.locator(".preview-rows[aria-busy=false]").waitFor();
    const rows = page.locator(".preview-rows tbody tr");
    return rows.evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent ?? "")));
  }

  /** Clicks a button that starts a job, and gives the job once it is done. */
  async function jobBy(name: string): Promise<JobState> {
    const [reply] = await Promise.all([page.waitForResponse("**/api/jobs"), button(name).click()]);
    const { id } = await reply.json();
    const job = await ui.until(({ jobs }) => jobs.find((each) => each.id === id && hasEnded(each)));
    expect(job.problem).toBeUndefined();
    return job;
  }

  async function downloaded({ id }: JobState): Promise<Buffer> {
    return (await page.request.get(`${ui.url}api/jobs/${id}/files/rows`)).body();
  }
  const rowsOf = async (job: JobState) => grid(await readTable(scratchFile(await downloaded(job)))).slice(1);

  async function show({ id }: OpenedSource, screen: string): Promise<void> {
    await page.evaluate((chosen) => sessionStorage.setItem("source", chosen), id);
    await goToStep(page, screen);
    await page.reload();
  }

  beforeAll(async () => {
    [ui, browser] = await Promise.all([startUi(), launchChromium()]);
    source = await ui.open([file("members.csv", real)]);
    [tab] = await Promise.all([
      openTab(browser, ui.url),
      ui.run({ command: "fit", source: source.id, options: QUICK }),
    ]);
    page = tab.page;
  });
  afterEach(() => expect(tab.complaints).toEqual([]));
  afterAll(() => Promise.all([browser?.close(), ui?.stop()]));

  test("a brush, ticks and shares steer the preview, survive a reload, and hold in the download", async () => {
    await goToStep(page, "Steer");
    await previewed();
    const box = (await card("age").locator(".brush").boundingBox()) ?? expect.fail();
    await page.mouse.move(box.x + 0.52 * box.width, box.y + 20);
    await page.mouse.down();
    await page.mouse.move(box.x + 0.3 * box.width, box.y + 20, { steps: 3 });
    await page.mouse.up();
    expect(await chips()).toEqual(["age BETWEEN 30 AND 49"]);
    await page.getByRole("slider", { name: "Upper limit of age" }).press("ArrowRight");
    await card("plan name").getByLabel("O'Brien").press("Space");
    await card("plan name").getByLabel("<b>bold</b>").check();
    await card("order").getByLabel("empty").check();
    await card("churned").getByRole("button", { name: "Set shares" }).click();
    await card("churned").getByLabel("Percent of yes").fill("75");
    await page.getByLabel("Rows", { exact: true }).fill("40");
    const steering = [
      "age BETWEEN 30 AND 54",
      `"plan name" IN ('O''Brien', '<b>bold</b>')`,
      '"order" IS NULL',
      "churned: 75% yes",
    ];
    expect(await chips()).toEqual(steering);
    const breaking = (rows: unknown[][], empty: unknown): unknown[] =>
      rows.filter(([age, plan, order]) => Number(age) < 30 || Number(age) > 54 || plan === "basic" || order !== empty);
    const rows = await previewed();
    expect([rows.length, breaking(rows, "empty")]).toEqual([20, []]);
    expect(await card("churned").getByLabel("Percent of no").getAttribute("placeholder")).toBe("25%");
    // Five twelfths of the ages, two thirds of the plans and a fifth of the orders.
    const estimate = Number.parseFloat(await page.locator(".preview-status b").innerText());
    expect([estimate > 3, estimate < 12], `${estimate}`).toEqual([true, true]);
    expect(await flawsOf(page)).toEqual([]);

    await ui.until(
      ({ sources: [{ drafts }] }) => drafts["generate-size"] === "40" && /"75"/.test(JSON.stringify(drafts.steering)),
    );
    await page.reload();
    expect(await previewed()).toEqual(rows);
    expect(await chips()).toEqual(steering);
    const job = await jobBy("Generate");
    const output = await rowsOf(job);
    expect([output.length, breaking(output, null)]).toEqual([40, []]);
    expect(output.filter((row) => row[3] === "yes").length).toBe(30);
    expect(await page.getByLabel("Keep to the steering").isChecked()).toBe(true);
    expect((await downloadBy(page.getByText("Download the rows"))).bytes).toEqual(await downloaded(job));
  });

  test("a mistake is shown beside the condition, and a slow condition gives way to a newer one", async () => {
    await goToStep(page, "Steer");
    await button("Edit as SQL").click();
    expect(await sql().inputValue()).toMatch(/^age BETWEEN 30 AND 54 AND "plan name" IN .* IS NULL$/);
    await button("Clear all").click();
    await sql().fill("agee > 30");
    expect(await page.getByRole("region", { name: "Condition" }).getByRole("alert").innerText()).toMatch(
      /unknown column "agee".*"age"/s,
    );
    expect(await sql().inputValue()).toBe("agee > 30");

    // The server gets a request that it cannot finish, however fast it is.
    const endless = (route: Route): Promise<void> => {
      const { model, options } = route.request().postDataJSON();
      return route.continue({ postData: { model, options: { ...options, rows: 1e9, threads: 1 } } });
    };
    await page.route("**/api/preview", endless, { times: 1 });
    const cancelled = page.waitForEvent("requestfailed", (request) => /age > 70/.test(request.postData() ?? ""));
    await sql().fill("age > 70");
    await page.locator(".preview-status progress[value]").waitFor();
    await sql().fill("age < 25");
    expect((await previewed()).filter(([age]) => Number(age) >= 25)).toEqual([]);
    expect((await cancelled).failure()?.errorText).toMatch(/ABORTED/);
  });

  test("Rebalance adds rows up to a typed share", async () => {
    await goToStep(page, "Rebalance");
    expect(await page.getByLabel("Column with the classes").inputValue()).toBe("churned");
    await page.getByLabel("Percent of yes").fill("40");
    const rows = await rowsOf(await jobBy("Add rows"));
    expect(rows.slice(0, 240)).toEqual(real.map((row) => Object.values(row).map((cell) => cell || null)));
    expect(rows.slice(240).map((row) => row[3])).toEqual(times(60, () => "yes"));
    await page.getByRole("heading", { name: "Added 60 rows to 240 real ones" }).waitFor();
    expect(await page.getByRole("table", { name: "classes" }).innerText()).toMatch(/yes\s+60\s+60\s+25.0%\s+40.0%/);
    expect(await flawsOf(page)).toEqual([]);
  });

  test("Fill in marks the cells that it filled, and changes no other", async () => {
    await goToStep(page, "Fill in");
    await page.getByLabel("Best guess").check();
    const job = await jobBy("Fill in");
    expect(job.request.options.bestGuess).toBe(true);
    const filled = expect.stringMatching(/^(post|phone)$/);
    const rows = await rowsOf(job);
    expect(rows).toEqual(real.map((row) => Object.values(row).map((cell) => cell || filled)));
    await page.getByRole("heading", { name: "Filled 48 cells" }).waitFor();
    expect(await page.locator("td.made").allTextContents()).toEqual(rows.flatMap((row, i) => (i % 5 ? [] : row[2])));
    // Filled cells stand beside the known ones alone.
    expect(await card("order").innerText()).toMatch(/post\s+50.0%/);
    expect(await flawsOf(page)).toEqual([]);
  });

  test("Complete offers a likely count and meets it, and a database is steered by one of its tables", async () => {
    const clients = times(60, (i) => ({ id: `${i + 1}`, region: ["east", "west"][i % 2], placed: `${1 + (i % 3)}` }));
    // Every tenth client has lost an order.
    const orders = clients
      .flatMap(({ id, placed }, i) => times(Number(placed) - Number(i % 10 === 0), () => id))
      .map((client, i) => ({ id: `${1000 + i}`, client_id: client, "paid by": ["card", "cash"][i % 2] }));
    const database = await ui.open([file("clients.csv", clients), file("order.csv", orders)]);
    await ui.api("PUT", `api/sources/${database.id}/drafts/complete-options`, QUICK);
    await show(database, "Complete");
    await page
      .getByLabel("Rows of order that each row of clients")
      .selectOption({ label: "As its column placed says (looks like a count)" });
    await page.getByLabel("Test whether it helps").check();
    const archive = unzipSync(await downloaded(await jobBy("Add the missing rows")));
    const [, bytes] = Object.entries(archive).find(([name]) => name.endsWith("order.csv")) ?? expect.fail();
    const added = grid(await readTable(scratchFile(bytes))).slice(1 + orders.length);
    expect(added.map((row) => Number(row[1])).sort((a, b) => a - b)).toEqual([1, 11, 21, 31, 41, 51]);
    await page.getByRole("heading", { name: "Added 6 rows" }).waitFor();
    expect(await page.getByRole("table", { name: "scores" }).innerText()).toMatch(/order.paid by\s+22\s+[\d.]+% wrong/);
    expect(await flawsOf(page)).toEqual([]);

    await ui.run({ command: "fit", source: database.id, options: QUICK });
    await goToStep(page, "Steer");
    await page.getByRole("combobox", { name: "Table" }).selectOption("order");
    await card("paid by").getByLabel("cash").check();
    expect(await chips()).toEqual([`"order"."paid by" = 'cash'`]);
    expect(new Set((await previewed()).map((row) => row[2]))).toEqual(new Set(["cash"]));
    expect(await card("client_id").count()).toBe(0);
    await page.getByRole("combobox", { name: "Table" }).selectOption("clients");
    await page.getByText("first clear the choices in order").waitFor();
    expect(await card("region").getByRole("checkbox").count()).toBe(0);
  });
});
