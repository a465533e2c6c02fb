import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { applySchema } from "../../src/pii/profile.js";
import { asInput, type Context, followGuide, trainGuide } from "../../src/relational/guide.js";
import { fillBlocks } from "../../src/synthesizer/block.js";
import { fitTable } from "../../src/synthesizer/fit.js";
import { collect } from "../../src/table/stream.js";
import { Table } from "../../src/table/table.js";
import { expectNear, times } from "../statistics.js";
import { numbersOf, smallPreset } from "../tables.js";
import { completed, shareOf } from "./support.js";

const mean = (values: number[]) => values.reduce((a, b) => a + b, 0) / values.length;

function patients() {
  const random = new Random("patients");
  const patient = times(2400, (id) => ({ id, risk: id % 2 ? "high" : "low" }));
  // The high-risk results are mostly lost, and lie 4 above the others with a deviation of 1.
  const result = patient
    .map(({ id, risk }) => ({ id, level: Number(((risk === "high" ? 14 : 10) + random.normal()).toFixed(2)) }))
    .filter(({ id }) => random.uniform() < (id % 2 ? 0.25 : 0.8));
  const schema = {
    patient: { primaryKey: "id" },
    result: { primaryKey: "id", foreignKeys: [{ columns: "id", references: "patient", expectedCount: 1 }] },
  };
  return [{ patient, result }, schema] as const;
}

test("the context recovers a known dependence on the parent, and guidance 0 does not", async () => {
  const levels = async (guidance: number, parity: number[]) => {
    const { added } = await completed(...patients(), { steps: 200, guidance });
    return parity.map((odd) =>
      added.result.filter(({ id }) => Number(id) % 2 === odd).map(({ level }) => Number(level)),
    );
  };
  const [low, high] = await levels(1, [0, 1]);
  expect(Math.abs(mean(low) - 10)).toBeLessThan(0.4);
  expect(Math.abs(mean(high) - 14)).toBeLessThan(0.4);
  const spread = Math.sqrt(mean(high.map((level) => (level - mean(high)) ** 2)));
  expect(Math.abs(spread - 1)).toBeLessThan(0.3);
  expect(mean((await levels(0, [1]))[0])).toBeLessThan(11.5);
});

test("a missing parent is guided by the far side of a link table", async () => {
  const random = new Random("films");
  const tongues = ["de", "fr", "it"];
  const actor = times(3000, (id) => ({ id, speaks: tongues[id % 3] }));
  const films = times(900, (id) => ({ id, language: tongues[id % 3] }));
  const role = films.flatMap(({ id }) => times(3, () => ({ film: id, actor: 3 * random.below(1000) + (id % 3) })));
  const keys = ["film", "actor"].map((name) => ({ columns: name, references: name }));
  const { added } = await completed(
    { film: films.slice(0, 600), actor, role },
    { film: { primaryKey: "id" }, actor: { primaryKey: "id" }, role: { foreignKeys: keys } },
    { steps: 100 },
  );
  expect(added.film.map(({ id }) => id)).toEqual(times(300, (i) => 600 + i));
  expect(shareOf(added.film, ({ id, language }) => language === tongues[Number(id) % 3])).toBeGreaterThan(0.9);
  expect([added.actor, added.role]).toEqual([[], []]);
});

test("null counts are estimated from the parent's cells, and stay null", async () => {
  const random = new Random("counts");
  const truth = times(1200, (id) => ({
    id,
    size: id % 2 ? "large" : "small",
    total: id % 2 ? 5 + random.below(3) : 1,
  }));
  const item = truth.flatMap(({ id, total }) => times(total, () => ({ box: id }))).filter(() => random.uniform() < 0.5);
  const box = truth.map((row) => ({ ...row, total: row.id % 10 < 3 ? null : row.total }));
  const { rows, added, summary } = await completed(
    { box, item },
    {
      box: { primaryKey: "id" },
      item: { foreignKeys: [{ columns: "box", references: "box", expectedCount: "total" }] },
    },
  );
  const isBlank = ({ box }: { box?: unknown }) => Number(box) % 10 < 3;
  const lost =
    truth.filter(({ id }) => id % 10 < 3).reduce((sum, { total }) => sum + total, 0) - item.filter(isBlank).length;
  expect(summary.findings[0].unknownCounts).toBe(360);
  expect(Math.abs(added.item.filter(isBlank).length / lost - 1)).toBeLessThan(0.1);
  expect(rows.box).toEqual(box);
});

test("rules hold in new rows, and one that the expected counts break is refused", async () => {
  const shop = times(60, (id) => ({ id, size: id % 7 }));
  const sale = times(120, (row) => ({ shop_id: row % 60, a: (row * 37) % 101, b: (row * 53) % 97 }));
  const foreignKeys = [{ columns: "shop_id", references: "shop", expectedCount: 4 }];
  const under = (...rule: string[]) =>
    completed({ shop, sale }, { shop: { primaryKey: "id" }, sale: { rules: ["a < 80"], foreignKeys } }, { rule });
  const { added } = await under("sale.a <= sale.b", "sale.shop_id < 50 OR sale.b > 40");
  expect(added.sale.filter(({ a, b }) => Number(a) < 80 && Number(a) <= Number(b))).toHaveLength(120);
  expect(added.sale.filter(({ shop_id, b }) => Number(shop_id) >= 50 && Number(b) > 40)).toHaveLength(20);
  await expect(under("sale.shop_id < 50")).rejects.toMatchObject({
    code: "unsatisfiable",
    message: expect.stringMatching(/"sale.shop_id < 50" cannot be met in 20 rows of table "sale"/),
  });
});

test("a column of expected counts is a number, even if it is named like an id", async () => {
  const user = times(300, (id) => ({ id, posts_by_user_id: id % 5 ? 1 : 2 + (id % 7) }));
  const post = times(320, (author) => ({ author }));
  const foreignKeys = [{ columns: "author", references: "user", expectedCount: "posts_by_user_id" }];
  const { added } = await completed({ user, post }, { user: { primaryKey: "id" }, post: { foreignKeys } });
  expect(added.user).toHaveLength(20);
  expect(Math.max(...added.user.map((row) => Number(row.posts_by_user_id)))).toBeLessThanOrEqual(8);
  expect(shareOf(added.user, (row) => row.posts_by_user_id === 1)).toBeGreaterThan(0.4);
});

test("a preset whose denoiser takes no context gets a match controller, which recovers the same dependence", async () => {
  const random = new Random("matches");
  const table = applySchema(Table.fromObjects(times(1000, (row) => ({ level: 4 * (row % 2) + random.normal() }))));
  const context: Context = { conditions: { width: 1, describe: (row, into) => into.fill(row % 2) } };
  const [preset, key, run] = [{ ...smallPreset(), takesContext: false }, [1], new Run({ threads: 1 })];
  const { model } = await fitTable(table, { name: "data", preset, key, steps: 30, ...asInput(context, preset) }, run);
  const guide = await trainGuide(model, table, context, { preset, key, leastExpected: 5 }, run);
  const plan = { count: 400, key, caseOf: (row: number) => row, ...followGuide(model, guide, context, 1) };
  const levels = numbersOf(await collect(fillBlocks(model, plan, run)), "level");
  const [low, high] = [0, 1].map((odd) => mean(levels.filter((_, row) => row % 2 === odd)));
  expect(model.spec.context).toBeUndefined();
  expectNear(high - low, 4, 0.7);
});
