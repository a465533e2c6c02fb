/** The screens that open, correct, train, judge and take away. The tests follow one user, so they run in order. */
import { execSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Browser, Locator, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { launchChromium } from "../report/browser.mjs";
import { postgresFolder, select, startPostgres } from "../stores/postgres-server.js";
import { scratchFolder } from "../support.js";
import { downloadBy, flawsOf, goToStep, lacksChromium, openTab } from "./browser.js";
import { hasEnded, MAIN, startUi, type Ui } from "./support.js";

const PATIENT = { timeout: 120_000 };
const MARKUP = "<img src=x>";
const HEADER = `age,${MARKUP},email,joined`;
/** No day is above 12, so the dates can be read in two ways. */
const MEMBERS = [
  HEADER,
  ...Array.from({ length: 120 }, (_, i) =>
    [
      20 + ((i * 7) % 45),
      ["<b>a</b>", "b", "c"][i % 3],
      `m${i}@mail.test`,
      `0${1 + (i % 9)}/0${1 + (i % 7)}/2020`,
    ].join(),
  ),
  "",
].join("\n");

describe.skipIf(lacksChromium)("the page", () => {
  let ui: Ui;
  let browser: Browser;
  let page: Page;
  let complaints: string[];
  let rows: string;
  beforeAll(async () => {
    [ui, browser] = await Promise.all([startUi(), launchChromium()]);
    ({ page, complaints } = await openTab(browser, ui.url));
  });
  afterEach(() => expect(complaints.splice(0)).toEqual([]));
  afterAll(() => Promise.all([browser?.close(), ui?.stop()]));

  const button = (name: string | RegExp): Locator => page.getByRole("button", { name, exact: true });
  const link = (name: string): Locator => page.getByRole("link", { name });
  const see = (text: string | RegExp): Promise<void> => page.getByText(text).first().waitFor();
  const inspected = (revision: number) =>
    ui.until(({ sources }) => sources.slice(-1).find((source) => hasEnded(source) && source.revision === revision));
  /** Chromium logs each request that the server refuses. */
  async function expectRefusal(): Promise<void> {
    await expect.poll(() => complaints, PATIENT).toEqual([expect.stringContaining("status of 400")]);
    complaints.pop();
  }

  test("takes a dropped file, and lists doubtful and personal columns first, with names as text", async () => {
    await goToStep(page, "Train");
    await see("Nothing is open yet");
    await page.evaluate((text) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([text], "members.csv"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, MEMBERS);
    await see("120 rows and 4 columns");
    expect(await page.locator("tbody th b").allInnerTexts()).toEqual(["joined", "email", "age", MARKUP]);
    expect(await page.getByLabel("Type of email").inputValue()).toBe("email");
    expect(await page.locator("main img").count()).toBe(0);
    expect(await flawsOf(page)).toEqual([]);
  });

  test("shows a refused correction beside its column, and takes it back", async () => {
    await page.getByLabel("Type of email").selectOption("Whole number");
    const refusal = page.locator("tbody", { hasText: "Personal" }).getByRole("alert");
    expect(await refusal.innerText()).toContain('"email"');
    await button("Undo the change").click();
    await inspected(2);
    await refusal.waitFor({ state: "detached" });
    expect(await page.getByLabel("Type of email").inputValue()).toBe("email");
    await page.getByLabel("Type of age").selectOption("Leave empty");
    expect((await inspected(3)).options.schema).toEqual({
      tables: { members: { columns: { age: { type: "ignore" } } } },
    });
  });

  test("keeps a refused option, and a training through a reload, which a second tab cancels", async () => {
    await link("Next: train").press("Enter");
    await page.getByLabel("Balanced").press("ArrowLeft");
    await page.getByText("More options").press("Enter");
    await page.getByLabel("Threads").fill("1");
    const steps = page.getByLabel("Steps", { exact: true }).and(page.getByRole("textbox"));
    await steps.fill("many");
    await steps.press("Enter");
    await see("“Steps” must be a whole number");
    await expectRefusal();
    expect([await steps.inputValue(), await steps.getAttribute("aria-invalid")]).toEqual(["many", "true"]);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await flawsOf(page)).toEqual([]);

    await steps.fill("1,000,000");
    await steps.press("Enter");
    await button("Cancel").waitFor();
    await ui.until(({ sources }) => JSON.stringify(sources[0].drafts).includes("1000000"));
    await page.reload();
    await see(/\d+% · about \d+ \w+ left in all/);
    const other = await openTab(browser, `${ui.url}#train`);
    await other.page.getByRole("button", { name: "Cancel" }).click();
    await see("Cancelled");
    await other.page.close();
    expect(other.complaints).toEqual([]);

    await page.getByText("More options").click();
    expect(await steps.inputValue()).toBe("1000000");
    await steps.fill("10");
    await steps.press("Enter");
    await see("Your model is ready");
    await see("Quick training, standard protection");
  });

  test("gives corrected rows in two formats, and commands that give the same bytes", async () => {
    await link("Next: generate rows").click();
    await page.getByLabel("Number of rows").fill("40");
    await button("Generate").click();
    await see("40 rows generated");
    await see(/^Quick training, standard protection.$/);
    const csv = await downloadBy(button("Download the rows"));
    rows = csv.bytes.toString();
    const [header, ...lines] = rows.trim().split("\n");
    expect([csv.name, header, lines.length]).toEqual(["members-synthetic.csv", HEADER, 40]);
    expect(lines.filter((line) => !line.startsWith(",") || MEMBERS.includes(`,${line.split(",")[2]},`))).toEqual([]);
    const model = await downloadBy(link("Download the model"));
    expect(await flawsOf(page)).toEqual([]);

    const folder = scratchFolder();
    const schema = await downloadBy(button("members.schema.json"));
    writeFileSync(join(folder, schema.name), schema.bytes);
    writeFileSync(join(folder, "members.csv"), MEMBERS);
    const commands = await page.locator("pre").first().innerText();
    execSync(commands.replaceAll("npx relddpm", `"${process.execPath}" "${MAIN}"`), { cwd: folder, stdio: "pipe" });
    expect(readFileSync(join(folder, csv.name), "utf8")).toBe(rows);
    expect(readFileSync(join(folder, model.name)).equals(model.bytes)).toBe(true);

    await page.getByLabel("Format").selectOption("JSON");
    const json: { email: string }[] = JSON.parse((await downloadBy(button("Download the rows"))).bytes.toString());
    expect(json.map(({ email }) => email)).toEqual(lines.map((line) => line.split(",")[2]));
  });

  test.skipIf(postgresFolder === undefined && process.env.CI !== "true")(
    "writes to a database only once that is confirmed",
    async () => {
      const server = await startPostgres();
      onTestFinished(() => server.stop());
      const url = await server.create();
      await page.getByText("Write them into").click();
      await page.getByLabel("Address of the target").fill(url);
      await button("Write…").click();
      expect(await page.getByRole("dialog").innerText()).toContain(new URL(url).host);
      await page.keyboard.press("Escape");
      expect(await ui.until(({ jobs }) => jobs.filter(({ request }) => request.target))).toEqual([]);
      await button("Write…").click();
      await button("Write the rows").click();
      await see("Written to");
      const emails = (await select(url, "SELECT email FROM members")).flat();
      expect(emails.sort()).toEqual(rows.match(/[^,]+@[^,]+/g)?.sort());
      expect(await page.locator("details pre").first().innerText()).toMatch(/sample .* -o postgres:.*TARGET_PASSWORD/);

      // Once it is open as real data, it is not written to under another spelling of its host.
      const { id } = await ui.open({ url });
      await page.getByLabel("Address of the target").fill(url.replace("127.0.0.1", "127.1"));
      await page.getByLabel("Replace the rows that").check();
      await button("Write…").click();
      await button("Replace the rows").click();
      await see("it is the same database as");
      await ui.api("DELETE", `api/sources/${id}`);
    },
  );

  test("shows the report, and warns of rows that are older than a correction", async () => {
    await link("Judge the rows").click();
    await button("Make the report").click();
    await page.frameLocator("iframe").getByText("120 real rows · 40 synthetic rows").waitFor();
    const report = await downloadBy(link("Download the report"));
    expect(report.bytes.toString()).toContain("40 synthetic rows");
    expect(await flawsOf(page)).toEqual([]);

    await goToStep(page, "Take away");
    await see(/It passes \d+ of \d+ checks/);
    expect(await page.getByText("These rows were made before").count()).toBe(0);

    await goToStep(page, "Understand");
    await page.getByLabel(`Type of ${MARKUP}`).selectOption("Fake people's names");
    await inspected(4);
    await goToStep(page, "Take away");
    await see("These rows were made before your latest changes");
    expect(await button("Generate").isDisabled()).toBe(true);

    await button("Delete this result").click();
    await button("Delete").click();
    expect(await ui.until(({ jobs }) => jobs.every(({ request }) => request.command === "fit") && jobs)).toHaveLength(
      2,
    );
  });

  test("opens an example with one click, draws its keys, and changes a key and a fact", async () => {
    await goToStep(page, "Open");
    await button(/^Bookshop/).click();
    await page.getByRole("tab", { name: "Columns" }).press("ArrowRight");
    await button(/^books/).click();
    expect(await page.locator(".diagram .link").count()).toBe(4);
    expect(await flawsOf(page)).toEqual([]);
    await button("Remove the key genre_id to genres").click();
    await see("It refers to no other table");
    expect(await page.locator(".diagram .link").count()).toBe(3);

    await page.getByRole("tab", { name: "Histories and facts" }).click();
    await button("lines").click();
    await page.getByLabel("lines.price = books.price").click();
    await page.getByRole("checkbox", { name: "lines.price = books.price", checked: false }).waitFor();
    expect((await inspected(3)).options.schema).toMatchObject({
      tables: { lines: { ignoreFacts: ["lines.price = books.price"] }, books: { foreignKeys: [] } },
    });

    const rule = page.getByLabel("A rule of your own");
    await rule.fill("prize > 0");
    await rule.press("Enter");
    await see('names the unknown column "prize"');
    await rule.fill("price > 0");
    await rule.press("Enter");
    await expect.poll(() => rule.inputValue(), PATIENT).toBe("");
    expect(await page.locator("label", { hasText: "Your rule" }).locator("code").allInnerTexts()).toEqual([
      "price > 0",
    ]);
  });

  test("explains a file that cannot be read, clears the folder that it names, and says when the server stops", async () => {
    await goToStep(page, "Open");
    const file = { name: "text.xlsx", mimeType: "text/plain", buffer: Buffer.from("a,b\n") };
    await page.locator("input[type=file]").setInputFiles(file);
    expect(await page.getByRole("region", { name: "Files" }).getByRole("alert").innerText()).toContain(
      "is not a workbook",
    );
    await see(ui.folder);
    expect(await flawsOf(page)).toEqual([]);
    await button("Clear the folder").click();
    await button("Delete everything").click();
    await see("holds none yet");
    await expect
      .poll(() => ["sources", "jobs"].flatMap((kind) => readdirSync(join(ui.folder, kind))), PATIENT)
      .toEqual([]);

    expect(complaints).toEqual([]);
    await ui.stop();
    await see("relddpm has stopped");
    await page.close();
    expect(complaints.splice(0).filter((complaint) => !complaint.includes("net::ERR_"))).toEqual([]);
  });
});
