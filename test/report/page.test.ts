import { parseHTML } from "linkedom";
import { expect, test } from "vitest";
import { times } from "../statistics.js";
import { makePage, people, SHOP_SCHEMA, shop, wide } from "./examples.js";

function textsOf(source: string, selector: string): string[] {
  const elements = [...parseHTML(source).document.querySelectorAll(selector)];
  return elements.map((element) => (element.textContent ?? "").replace(/\s+/g, " ").trim());
}

test("the page leads with the verdict and the worst column, and sets each figure beside the holdout's", async () => {
  const synthetic = people("s").map((person) => ({ ...person, income: person.income + 15_000 }));
  const { source, evaluation } = await makePage(people("r"), synthetic, { holdout: people("h"), label: "retired" });
  expect(textsOf(source, "h2")).toEqual(
    expect.arrayContaining(["Columns", "Correlations", "Detection", "Privacy", "Usefulness"]),
  );
  expect(textsOf(source, "h2")[0]).toContain("Fail This data has problems");
  expect(textsOf(source, ".verdict p")).toEqual([evaluation.verdict.summary]);
  expect(textsOf(source, ".checks li")).toHaveLength(evaluation.verdict.checks.length);
  expect(textsOf(source, ".checks .badge")[0]).toContain("Fail");

  const error = evaluation.tables[0].columns.find(({ name }) => name === "income")?.shapeError;
  expect(textsOf(source, "#verdict tbody tr:first-child > *")).toEqual([
    "income",
    `${error?.synthetic.toFixed(1)}%`,
    `${error?.holdout?.toFixed(1)}%`,
  ]);
  for (const tile of textsOf(source, ".tile"))
    expect(tile).toMatch(/(?:holdout|trained on real|^DCR share .* ideal) <?\d/);
  expect(textsOf(source, "#privacy .tile")).toHaveLength(4);
  expect(textsOf(source, "#privacy")[0]).toContain("no guarantee");
});

test("without a holdout the page says so, and leaves out what needs one", async () => {
  const { source } = await makePage(people("r"), people("s"));
  expect(textsOf(source, "#notes")[0]).toContain("holdout");
  expect(textsOf(source, "h2")).not.toContain("Usefulness");
  expect(textsOf(source, "#verdict thead th")).toEqual(["Column", "Shape error", "By chance"]);
});

test("a numeric label gets regression errors", async () => {
  const { source } = await makePage(people("r"), people("s"), { holdout: people("h"), label: "income" });
  expect(textsOf(source, "#usefulness thead th")).toEqual(["Learner", "R²", "RMSE", "MAE"]);
});

test("no id, name, rare value or extreme shows, even if the synthetic rows copy the real ones", async () => {
  const real = people("secret").map((person, row) => ({
    ...person,
    town: row < 9 ? "Tinyhamlet" : person.town,
    income: [987_654_321, -7_654_321][row] ?? person.income,
    notes: row % 2 === 0 ? "confidential" : "classified",
    remarks: row % 2 === 0 ? "a hushed remark" : "another hushed",
  }));
  const { source } = await makePage(real, real, {
    schema: { columns: { notes: { type: "ignore" }, remarks: { type: "text" } } },
  });
  expect(source).toContain("Leeds");
  expect(source).not.toMatch(/hushed|secret(?!s\b)|Tinyhamlet|confidential|classified|654.?321/);
  const labels = textsOf(source, "#column-0-3 [aria-label='x-axis tick label'] text");
  expect(labels.length).toBeGreaterThan(1);
  for (const label of labels) expect(label).toMatch(/^\d[05]K$/);
});

test("empty, constant and tiny columns give a page without holes", async () => {
  const rows = times(12, (row) => ({ empty: null, constant: 3, amount: 1234.5 + row }));
  const { source } = await makePage(rows, rows);
  expect(source).not.toMatch(/NaN|undefined|Infinity|123\d\.5/);
  expect(source).toContain("too few real rows");
});

test("a database shows each table and foreign key, and not its one large family", async () => {
  const { source } = await makePage(shop("r", 137), shop("s"), { schema: SHOP_SCHEMA });
  expect(textsOf(source, "#columns h3")).toEqual(["people", "orders"]);
  expect(textsOf(source, "#relationships h3")).toEqual(["orders.person → people"]);
  expect(textsOf(source, "#relationships .levels tbody th")).toEqual(["0", "1", "2", "3 or more"]);
  expect(textsOf(source, "#relationships svg.chart")).toHaveLength(3);
});

test("200 columns make a page of bounded size, with the worst in view", async () => {
  const { source } = await makePage(wide("r", 200), wide("s", 200, 3));
  expect(source.length).toBeLessThan(1_000_000);
  expect(textsOf(source, "#columns figure")).toHaveLength(200);
  const inView = textsOf(source, "#columns > .cards figcaption > b");
  expect([inView.length, inView[0]]).toEqual([9, "measure_7"]);
  expect(textsOf(source, "#trends figure:first-child .blank rect")).toHaveLength((18 * 17) / 2);
});
