import { beforeAll, describe, expect, test } from "vitest";
import { Model } from "../../src/api/model.js";
import { singleTableOf } from "../../src/api/pipeline/reuse.js";
import type { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { impute } from "../../src/index.js";
import { decodeModel, encodeModel } from "../../src/io/model-file.js";
import { applySchema } from "../../src/pii/profile.js";
import { untrainedModel } from "../../src/synthesizer/fit.js";
import { TableModel } from "../../src/synthesizer/table-model.js";
import { repeatCell } from "../../src/table/column.js";
import type { Table } from "../../src/table/table.js";
import { distanceBetween, expectNear, share, times } from "../statistics.js";
import { numbersOf, smallPreset } from "../tables.js";
import { draw, fitModel, madeTable } from "./support.js";

const amount = (random: Random): number => Math.round(5000 * Math.exp(random.normal()));

/** Accounts on `autopay` pay their bill, a third of them with a small fee. A fifth of all bills repeat the last one. */
function account(random: Random) {
  const [last, isAutomatic] = [amount(random), random.uniform() < 0.4];
  const bill = random.uniform() < 0.2 ? last : amount(random);
  const fee = random.uniform() < 1 / 3 ? Math.ceil(0.005 * bill) : 0;
  return { last, bill, paid: isAutomatic ? bill + fee : amount(random), plan: isAutomatic ? "autopay" : "manual" };
}
const accounts = madeTable(2000, account);

async function untrained(table: Table): Promise<TableModel> {
  const settings = { name: "data", preset: smallPreset(), key: [1], findRules: false };
  return (await untrainedModel(applySchema(table), settings, new Run({ threads: 1 }))).untrained;
}

async function pairsIn(table: Table): Promise<string[]> {
  const { gaps = [], columns } = (await untrained(table)).spec;
  const namesOf = (positions: number[]): string[] => positions.map((at) => columns[at].name).sort();
  return gaps.map(({ base, derived, within }) => namesOf([base, derived]).join(within ? " ≈ " : " = ")).sort();
}

describe("equalities", () => {
  test("are found without loops, also among many columns", async () => {
    const others = (random: Random) => Object.fromEntries(times(40, (i) => [`other${i}`, amount(random)]));
    const wide = madeTable(1000, (random) => ({ ...others(random), ...account(random) }));
    expect(await pairsIn(wide)).toEqual(["bill = last", "bill ≈ paid"]);
  });

  test("are not found in columns that are independent, merely close, or share a frequent value", async () => {
    const table = madeTable(2000, (random) => {
      const [level, isIdle] = [random.normal(), random.uniform() < 0.08];
      const [a, b] = times(2, () => (level + 0.1 * random.normal()).toFixed(4));
      const [c, d] = times(2, () => (isIdle ? 0 : amount(random)));
      return { a, b, c, d, e: random.below(300), f: random.below(300), g: random.below(9), h: random.below(9) };
    });
    expect(await pairsIn(table)).toEqual([]);
  });

  test.each([
    ["paid", "price"],
    ["price", "paid"],
  ])("hold between cents and whole numbers, with %s first", async (...names) => {
    const table = madeTable(1000, (random) => {
      const price = amount(random);
      const row = { price, paid: random.uniform() < 0.4 ? price : amount(random) + random.below(100) / 100 };
      return Object.fromEntries(names.map((name) => [name, row[name as keyof typeof row]]));
    });
    const drawn = { price: 4000, paid: 4100.25 };
    const cells = [...names.map((name) => drawn[name as keyof typeof drawn]), 0].map((cell) => repeatCell(cell, 1));
    const { rows } = await (await (await untrained(table)).ruleSet).apply(cells, () => false);
    expect(rows.toObjects()).toEqual([{ price: 4000, paid: 4000 }]);
  });

  test("store no value of a row, and a file in which they name a category is refused", async () => {
    const { spec } = await untrained(accounts);
    const gaps = spec.gaps ?? [];
    const stored = gaps.flatMap(({ codec }) => [...codec.states.map(({ cell }) => cell), ...codec.bins.flat()]);
    expect(new Set(stored.map((cell) => cell && Math.abs(Number(cell))))).toEqual(new Set([null, 0, 0.005]));
    const { diffusion } = new TableModel(spec, {});
    const sizes = Object.entries(diffusion.denoiser.parameters);
    const weights = Object.fromEntries(
      sizes.map(([name, { shape }]) => [name, new Float32Array(shape.reduce((a, b) => a * b))]),
    );
    const broken = new TableModel({ ...spec, gaps: gaps.map((gap) => ({ ...gap, base: 3 })) }, weights);
    expect(() => decodeModel(encodeModel({ tables: [broken] }), "it")).toThrow(/gaps do not match/);
  });
});

describe("a model with equalities", () => {
  let model: Model;
  beforeAll(async () => {
    const fitted = singleTableOf((await fitModel(accounts, 700, { findRules: false })).model);
    model = new Model(decodeModel(encodeModel({ tables: [fitted] }), "it").tables);
  });
  type Row = Record<string, unknown>;
  const isPaid = ({ bill, paid }: Row): boolean => Math.abs(Number(paid) / Number(bill) - 1) < 0.03;

  test("has them as often as the real rows, in rows of the same kind, and keeps the marginals", async () => {
    const { rows, table } = await draw(model, { rows: 2000 });
    expectNear(
      share(rows, ({ bill, last }) => bill === last),
      0.2,
      0.04,
    );
    expectNear(
      share(rows, ({ bill, paid }) => bill === paid),
      0.4 * (2 / 3),
      0.04,
    );
    expect(
      share(
        rows.filter(({ plan }) => plan === "autopay"),
        isPaid,
      ),
    ).toBeGreaterThan(0.8);
    expect(
      share(
        rows.filter(({ plan }) => plan === "manual"),
        isPaid,
      ),
    ).toBeLessThan(0.15);
    for (const name of ["last", "bill", "paid"])
      expect(distanceBetween(numbersOf(table, name), numbersOf(accounts, name))).toBeLessThan(0.06);
  });

  test.each(["bill", "paid"])("keeps a given %s, and sets the other number from it", async (name) => {
    const { rows } = await draw(model, { given: times(300, () => ({ [name]: 4321, plan: "autopay" })) });
    expect(rows.every((row) => row[name] === 4321)).toBe(true);
    expectNear(
      share(rows, ({ bill, paid }) => bill === paid),
      2 / 3,
      0.15,
    );
  });

  test("gives a range of either number as a known cell", async () => {
    const { rows, summary } = await draw(model, { rows: 500, where: "paid > 8000" });
    expect(summary.conditions).toMatchObject([{ method: "known cells" }]);
    expect(rows.every(({ paid }) => paid > 8000)).toBe(true);
    expectNear(share(rows, isPaid), 0.4, 0.1);
  });

  test("imputes a number from its equal", async () => {
    const holed = madeTable(200, (random) => ({ ...account(random), paid: null, plan: "autopay" }));
    const filled = await impute(holed, { model, seed: 1, threads: 1 });
    expect(share(filled.toObjects(), isPaid)).toBeGreaterThan(0.8);
  });
});
