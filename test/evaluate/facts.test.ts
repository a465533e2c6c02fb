/** The facts of the real rows, counted in rows that any program made. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import type { Evaluation, Row } from "../../src/index.js";
import { SHOP_SCHEMA, shop } from "../databases/support.js";
import { times } from "../statistics.js";
import { scratchFolder } from "../support.js";
import { evaluated, statuses } from "./support.js";

function bills(key: string): Row[] {
  const random = new Random("bills", key);
  return times(300, () => {
    const [net, tax, low] = [100 + random.below(900), random.below(90), random.below(500)];
    return { net, tax, gross: net + tax, low, high: low + 1 + random.below(60) };
  });
}

const real = bills("real");
const edited = (count: number, edit: (row: Row) => Row): Row[] =>
  bills("made").map((row, i) => (i < count ? { ...row, ...edit(row) } : row));
const brokenIn = ({ tables }: Evaluation) => tables.flatMap(({ facts = [] }) => facts.filter(({ rows }) => rows > 0));

test("one row that breaks a formula fails the verdict, unless a schema switches that fact off", async () => {
  const html = join(scratchFolder(), "report.html");
  const made = edited(1, () => ({ gross: 500 }));
  const evaluation = await evaluated(real, made, { html });
  const [fact, ...others] = brokenIn(evaluation);
  expect([fact, others]).toMatchObject([
    { scope: "row", rows: 1, broken: { synthetic: 0.333333 }, status: "fail" },
    [],
  ]);
  expect(evaluation.verdict).toMatchObject({ status: "fail", summary: expect.stringContaining("could not exist") });
  expect(readFileSync(html, "utf8")).toMatch(/<section id="facts">.*<code>[^<]*gross/s);
  expect(statuses(await evaluated(real, made, { schema: { ignoreFacts: [fact.text] } })).facts).toBe("pass");
});

test("an ordering fails if more rows break it than unseen real rows might", async () => {
  const swapped = (count: number): Row[] => edited(count, ({ low, high }) => ({ low: high, high: low }));
  const [few, many] = [await evaluated(real, swapped(1)), await evaluated(real, swapped(15))];
  expect([few, many].map(brokenIn)).toMatchObject([
    [{ rows: 1, status: "pass" }],
    [{ text: "low < high", broken: { synthetic: 5 }, status: "fail" }],
  ]);
  expect([few, many].map((each) => statuses(each).facts)).toEqual(["pass", "fail"]);
});

test("dates are read in the plain format too, and a rare value in a fact is withheld", async () => {
  const stays = (key: string, spell: (date: Date) => string, shift: number): Row[] => {
    const random = new Random("stays", key);
    return times(200, () => {
      const start = random.below(300);
      const [arrival, departure] = [start, start + shift + random.below(9)].map((day) =>
        spell(new Date(Date.UTC(2023, 0, day))),
      );
      return { arrival, departure };
    });
  };
  const german = (date: Date): string => date.toISOString().slice(0, 10).split("-").reverse().join(".");
  const evaluation = await evaluated(
    stays("real", german, 1),
    stays("made", (date) => date.toISOString().slice(0, 10), -20),
  );
  expect(brokenIn(evaluation)).toMatchObject([{ text: "arrival < departure", rows: 200 }]);

  const cases = times(2500, (i) => ({
    kind: i < 20 ? "zoonosis" : ["cold", "cough"][i % 2],
    days: i < 20 ? null : i % 7,
  }));
  const { tables } = await evaluated(cases, cases.slice(0, 40));
  expect(tables[0].facts?.length).toBeGreaterThan(0);
  expect(JSON.stringify(tables)).not.toContain("zoonosis");
});

test("facts across tables are counted in the table that they are about", async () => {
  const data = shop(60);
  const invoice = data.invoice.map((row, i) => (i < 3 ? { ...row, total: 1.23 } : row));
  const evaluation = await evaluated(data, { ...data, invoice }, { schema: SHOP_SCHEMA });
  expect(brokenIn(evaluation)).toContainEqual(
    expect.objectContaining({
      text: expect.stringMatching(/^invoice.total = sum/),
      scope: "tables",
      rows: 3,
      status: "fail",
    }),
  );
  expect(statuses(evaluation)).toMatchObject({ "facts invoice": "fail" });
});
