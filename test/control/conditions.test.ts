import { beforeAll, describe, expect, test } from "vitest";
import { fit, type Model, synthesize } from "../../src/index.js";
import { PRESETS } from "../../src/synthesizer/presets.js";
import { countOpenPrograms } from "../../src/tensor/program.js";
import { distanceBetween, expectNear, mean, share } from "../statistics.js";
import { failure, grid, scratchFile } from "../support.js";
import { cellsOf } from "../tables.js";
import { draw, fitModel, isoDay, madeTable, shrinkControllers } from "./support.js";

/** `y` and `joined` follow `x`, and `price` follows `plan`. No `north` row is `pro`, and six rows are `legacy`. */
const real = madeTable(6000, (random, row) => {
  const x = random.normal();
  const region = ["north", "south", "east"][random.below(3)];
  const plan = row % 1000 === 7 ? "legacy" : region !== "north" && random.uniform() < 0.6 ? "pro" : "basic";
  return {
    id: `C-${100_000 + row}`,
    x: x.toFixed(4),
    y: (0.6 * x + 0.8 * random.normal()).toFixed(4),
    region,
    plan,
    price: ((plan === "pro" ? 60 : 20) + 3 * random.normal()).toFixed(2),
    joined:
      plan === "pro" && random.uniform() < 0.7 ? null : isoDay(Math.round(19_000 + 100 * x + 30 * random.normal())),
    active: random.uniform() < 0.3 ? "yes" : "no",
  };
});
const column = (rows: Record<string, unknown>[], name: string): number[] => rows.map((row) => Number(row[name]));
let model: Model;
shrinkControllers();
beforeAll(async () => {
  ({ model } = await fitModel(real, 1500));
});

describe("where", () => {
  test("draws a range from its own distribution, and the other columns to match", async () => {
    const { rows, summary } = await draw(model, { rows: 1000, where: "x > 1 AND x <= 2" });
    const expected = real.toObjects().filter(({ x }) => Number(x) > 1 && Number(x) <= 2);
    expect(rows.filter(({ x }) => x > 1 && x <= 2)).toHaveLength(1000);
    expect(distanceBetween(column(rows, "x"), column(expected, "x"))).toBeLessThan(0.08);
    expectNear(mean(column(rows, "y")), mean(column(expected, "y")), 0.4);
    expect(summary.conditions).toMatchObject([
      { method: "known cells", knownColumns: ["x"], share: expect.closeTo(0.136, 1) },
    ]);
  });

  test("leaves a common condition to rejection, and a short sample is the start of a long one", async () => {
    const where = "x < y OR active";
    const [short, long] = [await draw(model, { rows: 10, where }), await draw(model, { rows: 1100, where })];
    expect(long.rows.filter(({ x, y, active }) => x < y || active)).toHaveLength(1100);
    expect(long.rows.slice(0, 10)).toEqual(short.rows);
    expect(long.summary.conditions).toMatchObject([{ method: "rejection", share: expect.closeTo(0.65, 1) }]);
  });

  test("reaches a rare condition across columns with controllers, and gives what rejection gives", async () => {
    // Thinning can leave as few as 1 draw in 75, so controllers are sure to gain only on a much rarer condition.
    const where = "y - x > 2.4";
    const { rows, summary } = await draw(model, { rows: 700, where });
    const plain = await draw(model, { rows: 200, where, guidance: 0 });
    expect(rows.filter(({ x, y }) => y - x > 2.4 - 1e-9)).toHaveLength(700);
    expect(new Set(rows.map(({ x, y }) => `${x} ${y}`)).size).toBe(700);
    const [{ method, share: estimate, acceptance }] = summary.conditions ?? [];
    expect([method, plain.summary.conditions?.[0].method]).toEqual(["controller", "rejection"]);
    // The log of a count of n has a standard error of 1 / √n: 0.13 for the 60 hits in 10,000 rows.
    const counted = share((await draw(model, { rows: 10_000 })).rows, ({ x, y }) => y - x > 2.4);
    expectNear(Math.log(estimate / counted), 0, Math.log(2));
    // Rejection's own estimate rests on a small pilot sample, and its log varies by 0.5 over seeds.
    expectNear(Math.log(estimate / (plain.summary.conditions?.[0].share ?? 0)), 0, 3 * 0.5);
    expect(acceptance).toBeGreaterThan(1.5 * estimate);
    const excess = (all: typeof rows) => all.map(({ x, y }) => y - x);
    expect(distanceBetween(excess(rows), excess(plain.rows))).toBeLessThan(0.17);
    expect(distanceBetween(column(rows, "x"), column(plain.rows, "x"))).toBeLessThan(0.17);
    expect(countOpenPrograms()).toBe(0);
  });

  test("gives exactly a decimal, a date or null, and other columns to match", async () => {
    const priced = await draw(model, { rows: 300, where: "price = 59.99" });
    expect(new Set(cellsOf(priced.table, "price"))).toEqual(new Set(["59.99"]));
    expect(share(priced.rows, ({ plan }) => plan === "pro")).toBeGreaterThan(0.7);
    const dated = await draw(model, { rows: 300, where: `joined = '${isoDay(19_100)}'` });
    expect(new Set(cellsOf(dated.table, "joined"))).toEqual(new Set([isoDay(19_100)]));
    expectNear(mean(column(dated.rows, "x")), 0.92, 0.4);
    const missing = await draw(model, { rows: 300, where: "joined IS NULL" });
    expect(new Set(cellsOf(missing.table, "joined"))).toEqual(new Set([null]));
    expect(share(missing.rows, ({ plan }) => plan === "pro")).toBeGreaterThan(0.8);
  });

  test("gives 1,000 varied rows of a category seen in 5 of 50,000", async () => {
    const large = madeTable(50_000, (random, row) => ({
      plan: row % 10_000 === 7 ? "legacy" : ["basic", "pro"][random.below(2)],
      x: random.normal().toFixed(3),
    }));
    const { rows, summary } = await draw((await fitModel(large, 30)).model, { rows: 1000, where: "plan LIKE 'leg%'" });
    expect(rows.filter(({ plan }) => plan === "legacy")).toHaveLength(1000);
    expect(new Set(column(rows, "x")).size).toBeGreaterThan(700);
    expect(summary).toMatchObject({ conditions: [{ share: 0.0001 }], warnings: [] });
  });

  test("warns of two values that never occur together", async () => {
    const { rows, summary } = await draw(model, { rows: 50, where: "region = 'north' AND plan = 'pro'" });
    expect(rows.filter(({ region, plan }) => region === "north" && plan === "pro")).toHaveLength(50);
    expect(summary.warnings).toContainEqual(expect.stringMatching(/the data has no row that meets/));
    expect((await draw(model, { rows: 5, where: "region = 'south' AND plan = 'pro'" })).summary.warnings).toEqual([]);
  });

  test.each([
    ["id = 'C-100001'", "invalid_option", /"id", which is not modelled/],
    ["region IN ('south', 'nort')", "invalid_option", /no value "nort", and the nearest are "north"/],
    ["x > 1 AND x < 0", "unsatisfiable", /contradicts itself/],
    ["x > y AND y > x", "unsatisfiable", /contradicts itself/],
    ["price > 1000", "unsatisfiable", /"price" runs from/],
    ["x + y > 50", "unsatisfiable", /outside what the model learned/],
    ["false", "unsatisfiable", /contradicts itself/],
    ["joined = NULL", "invalid_option", /compares "joined" with null; write IS NULL/],
    ["make_date(2020, 1, price) > joined", "invalid_option", /cannot be computed/],
    [
      "(x * 10000)::INT % 1009 = (y * 10000)::INT % 1009",
      "unsatisfiable",
      /stays out of reach: after [12] controllers?, \d+ of .* ask for fewer rows/,
    ],
  ])("refuses %s", async (where, code, message) => {
    await expect(draw(model, { rows: 2000, where })).rejects.toMatchObject(failure(code, message));
  });

  test("makes rows more typical of the condition with a guidance of 2", async () => {
    const { rows, summary } = await draw(model, { rows: 800, where: "x > 0.5", guidance: 2 });
    expect(rows.filter(({ x }) => x > 0.5)).toHaveLength(800);
    expect(summary.conditions).toMatchObject([{ method: "controller", controllers: 1 }]);
    const expected = real.toObjects().filter(({ x }) => Number(x) > 0.5);
    expect(mean(column(rows, "x"))).toBeGreaterThan(mean(column(expected, "x")) + 0.05);
  });

  test("is met without known cells by the paper's architecture", async () => {
    const architecture = { kind: "paper" as const, embedding: 8, widths: [16], samplerSteps: 10 };
    const preset = { ...PRESETS.paper, architecture, training: { ...PRESETS.paper.training, batchSize: 64 } };
    const table = madeTable(300, (random) => ({ n: random.normal().toFixed(2), kind: "ab"[random.below(2)] }));
    const { rows, summary } = await draw((await fitModel(table, 50, { preset })).model, {
      rows: 100,
      where: "n > 0 AND kind = 'a'",
    });
    expect(rows.filter(({ n, kind }) => n > 0 && kind === "a")).toHaveLength(100);
    expect(summary.conditions).toMatchObject([{ method: "rejection", knownColumns: [] }]);
  });

  test("is refused by synthesize before any training", async () => {
    const phases = new Set<string>();
    const options = { where: "n > 500", onProgress: ({ phase }: { phase: string }) => phases.add(phase) };
    await expect(
      synthesize(
        madeTable(100, (random) => ({ n: random.below(99) })),
        options,
      ),
    ).rejects.toMatchObject({ code: "unsatisfiable" });
    expect(phases).not.toContain("training");
  });
});

describe("where, on awkward columns,", () => {
  let awkward: Model;
  beforeAll(async () => {
    const table = madeTable(400, (random) => ({
      at: new Date((18_000 + 900 * random.uniform()) * 86_400_000).toISOString().slice(0, 19),
      cost: `$${(random.below(500_000) / 100).toFixed(2)}`,
      big: String(9_007_199_254_740_993n + 1_000_003n * BigInt(random.below(150))),
      wait: random.uniform() < 0.1 ? "n/a" : random.below(90),
    }));
    // Long numbers that repeat would be taken for ids.
    const schema = { columns: { big: { type: "integer" } } } as const;
    awkward = await fit(table, { schema, preset: "fast", steps: 1, seed: 1, threads: 1 });
  });

  test.each([
    ["cost * 3 = 3703.68", "cost", "$1234.56"],
    ["big = 9007199254741001", "big", "9007199254741001"],
  ])("finds the one value that meets %s", async (where, name, cell) => {
    expect(cellsOf((await draw(awkward, { rows: 2, where })).table, name)).toEqual([cell, cell]);
  });

  test.each([`"at"::DATE = '2020-03-04'`, `"at" >= '2020-03-04' AND "at" < '2020-03-05'`])(
    "seldom repeats a value for %s",
    async (where) => {
      const times = cellsOf((await draw(awkward, { rows: 200, where })).table, "at");
      expect(times.filter((time) => String(time).startsWith("2020-03-04"))).toHaveLength(200);
      expect(new Set(times).size).toBeGreaterThan(100);
    },
  );

  test("says how to ask for a word that stands for null", async () => {
    await expect(draw(awkward, { where: "wait = 'n/a'" })).rejects.toMatchObject(
      failure("invalid_option", /"n\/a", which stands for null there; write IS NULL/),
    );
  });
});

describe("share", () => {
  test("is met exactly in every column, in mixed order and beside a condition", async () => {
    const { rows } = await draw(model, {
      rows: 600,
      share: ["plan=legacy=0.25", "plan=pro=50%", "active=true=0.5"],
      where: "x > -1",
    });
    const count = (name: string, value: unknown) => rows.filter((row) => row[name] === value && row.x > -1).length;
    expect([count("plan", "legacy"), count("plan", "pro"), count("plan", "basic"), count("active", true)]).toEqual([
      150, 300, 150, 300,
    ]);
    expectNear(
      share(rows.slice(0, 300), ({ plan }) => plan === "pro"),
      0.5,
      0.1,
    );
    expect(
      mean(
        column(
          rows.filter(({ plan }) => plan === "pro"),
          "price",
        ),
      ),
    ).toBeGreaterThan(48);
  });

  test.each([
    [["plan=pro=0.7", "plan=basic=0.7"], /more than 1 in all/],
    [["active=yes=0.3", "active=no=0.3"], /names every value of "active", but not the whole output/],
    [["pro=0.5"], /name the column too/],
    [["plan=pro=lots"], /a share from 0 to 1/],
    [["pln=pro=0.5"], /the nearest are "plan"/],
    [["plan=pr=0.5"], /the nearest are "pro"/],
  ])("refuses %s", async (shares, message) => {
    await expect(draw(model, { rows: 10, share: shares })).rejects.toMatchObject(failure("invalid_option", message));
  });
});

describe("given", () => {
  test("makes one row for each, in order, with repeats and empty cells", async () => {
    const lines = ["pro,", ",", "basic,21.5", "pro,", ",61.000"];
    const given = scratchFile(`plan,price\n${Array(40).fill(lines).flat().join("\n")}\n`);
    const { table, rows } = await draw(model, { given });
    const [plans, prices] = [cellsOf(table, "plan"), cellsOf(table, "price")];
    expect(grid(table).slice(1).flat()).not.toContain("");
    expect(rows).toHaveLength(200);
    for (const [row, plan] of plans.entries()) {
      const [wantedPlan, wantedPrice] = lines[row % 5].split(",");
      expect([plan, prices[row]]).toEqual([wantedPlan || expect.any(String), wantedPrice || expect.any(String)]);
    }
    expect(
      share(
        rows.filter((_, row) => row % 5 === 4),
        ({ plan }) => plan === "pro",
      ),
    ).toBeGreaterThan(0.65);
    expect(new Set(rows.map(({ x }) => x)).size).toBeGreaterThan(190);
  });

  test("keeps an unseen value with a warning, and works beside a condition", async () => {
    const { rows, summary } = await draw(model, {
      given: [{ region: "nrth", id: "mine" }, { region: "east" }],
      where: "y > 1",
    });
    expect(rows).toMatchObject([
      { region: "nrth", id: "mine" },
      { region: "east", id: expect.stringMatching(/^C-/) },
    ]);
    expect(rows.every(({ y }) => y > 1)).toBe(true);
    expect(summary.warnings).toEqual([expect.stringMatching(/"nrth".*nearest are "north"/)]);
  });

  test("takes an exact value from a condition beside it", async () => {
    const { rows } = await draw(model, { given: [{ x: 1 }, { x: 2, price: 19.99 }], where: "price = 19.99" });
    expect(rows).toMatchObject([
      { x: 1, price: 19.99 },
      { x: 2, price: 19.99 },
    ]);
  });

  test("refuses unknown columns, words among numbers, and a row that breaks the condition", async () => {
    await expect(draw(model, { given: [{ regoin: "east" }] })).rejects.toMatchObject(
      failure("invalid_data", /nearest are "region"/),
    );
    await expect(draw(model, { given: [{ price: 1 }, { price: "dear" }] })).rejects.toMatchObject(
      failure("invalid_data", /given row 2 holds "dear"/),
    );
    await expect(draw(model, { given: [{ x: 0 }], where: "x > 1" })).rejects.toMatchObject(
      failure("unsatisfiable", /given row 1 breaks/),
    );
    await expect(draw(model, { given: [{ x: 0 }], rows: 3 })).rejects.toMatchObject(
      failure("invalid_option", /cannot be combined/),
    );
  });
});

describe("a custom controller", () => {
  const options = { seed: 1, threads: 1 };

  test("from a function is reused, and combined with one from examples and with SQL", async () => {
    const far = await model.controller(({ x, y }) => Math.hypot(Number(x), Number(y)) - 3, options);
    const alone = await draw(model, { rows: 400, controllers: [far] });
    expect(alone.rows.filter(({ x, y }) => Math.hypot(x, y) > 3)).toHaveLength(400);
    expect(alone.summary.conditions?.[0].controllers).toBeGreaterThan(1);
    expectNear(
      share(alone.rows, ({ y }) => y > 0),
      0.5,
      0.2,
    );

    const examples = real
      .toObjects()
      .filter(({ y }) => Number(y) < -1)
      .slice(0, 80)
      .map(({ y }) => ({ y }));
    const low = await model.controller(examples, options);
    expect(mean(column((await draw(model, { rows: 400, controllers: [low] })).rows, "y"))).toBeLessThan(-0.7);
    const { rows } = await draw(model, { rows: 200, controllers: [far, low], where: "active" });
    expect(rows.filter(({ x, y, active }) => Math.hypot(x, y) > 3 && active)).toHaveLength(200);
    expect(share(rows, ({ y }) => y < 0)).toBeGreaterThan(0.8);
    const other = await fitModel(
      madeTable(50, (random) => ({ n: random.below(99) })),
      1,
    );
    await expect(draw(other.model, { controllers: [low] })).rejects.toMatchObject(
      failure("invalid_option", /only the model that made it/),
    );
  });

  test("is refused if it never holds, reads a faked column, or has too few examples", async () => {
    await expect(model.controller(() => false, options)).rejects.toMatchObject(failure("unsatisfiable", /none of/));
    await expect(model.controller(({ id }) => id === "C-1", options)).rejects.toMatchObject(
      failure("invalid_option", /not modelled/),
    );
    await expect(model.controller([{ x: 1 }], options)).rejects.toMatchObject(
      failure("invalid_data", /5 example rows/),
    );
  });
});
