import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { suggestRules } from "../../src/constraints/rules/find.js";
import { impute, loadModel, oversample, synthesize } from "../../src/index.js";
import { applySchema } from "../../src/pii/profile.js";
import { distanceBetween, expectNear, share } from "../statistics.js";
import { failure, scratchFolder } from "../support.js";
import { cellsOf } from "../tables.js";
import { dayOf, draw, fitModel, isoDay, madeTable, shrinkControllers } from "./support.js";

shrinkControllers();

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const cents = (amount: number): number => Math.round(100 * amount);

const orders = madeTable(1200, (random, row) => {
  const [price, quantity, start] = [100 + random.below(5000), 1 + random.below(30), 18_000 + random.below(900)];
  const a = random.below(3000);
  const b = a + 1 + random.below(4);
  return {
    price: (price / 100).toFixed(2),
    quantity,
    total: ((price * quantity) / 100).toFixed(2),
    start: isoDay(start),
    end: row % 5 < 2 ? null : isoDay(start + random.below(10)),
    a: (a / 10).toFixed(1),
    b: (b / 10).toFixed(1),
    // The first row has the tie that tells `b <= c` from `b < c`.
    c: ((b + (row === 0 ? 0 : random.below(900))) / 10).toFixed(1),
    kind: random.uniform() < 0.2 ? "rush" : "plain",
  };
});

// biome-ignore lint/suspicious/noExplicitAny: the tests know their columns
function expectRules(rows: Record<string, any>[]): void {
  expect(rows.length).toBeGreaterThan(0);
  expect(rows.filter(({ price, quantity, total }) => cents(total) !== cents(price) * quantity)).toEqual([]);
  expect(rows.filter(({ start, end, a, b, c }) => (end !== null && end < start) || a >= b || b > c)).toEqual([]);
}

test("orderings, sums and products are found, and nothing that follows from them or from chance", async () => {
  expect(
    (await suggestRules(applySchema(orders)))
      .filter(({ kept }) => kept)
      .map(({ sql }) => sql)
      .sort(),
  ).toEqual(["a < b", "b <= c", 'start <= "end"', "total = price * quantity"]);
  const sums = madeTable(300, (random) => {
    const [net, rate, x, y] = [
      random.below(9000) / 100,
      1 + random.below(40) / 100,
      random.below(90),
      random.below(90),
    ];
    return {
      net,
      rate,
      gross: (Math.round((cents(net) * cents(rate)) / 100) / 100).toFixed(2),
      x,
      y,
      both: x + y,
      far: 1e6 + x * y,
    };
  });
  expect((await suggestRules(applySchema(sums))).map(({ sql }) => sql).sort()).toEqual([
    '"both" = x + y',
    "gross = round(net * rate, 2)",
  ]);
  const rain = madeTable(900, (random) =>
    ((mm) => ({ mm: mm.toFixed(2), wet: mm > 1 ? "Yes" : "No" }))(random.below(500) / 100),
  );
  expect(await suggestRules(applySchema(rain))).toMatchObject([
    { sql: "wet = CASE WHEN mm <= 1 THEN false WHEN mm IS NOT NULL THEN true END", kept: true, rows: 900 },
  ]);
  const few = madeTable(30, (random) => ((low) => ({ low, high: low + 1 + random.below(9) }))(random.below(99)));
  expect(await suggestRules(applySchema(few))).toMatchObject([{ sql: "low < high", kept: false, rows: 30 }]);
});

test("an ordering is kept only where its columns seem to share a unit", async () => {
  // Shuffling breaks `fee <= paid` in about one row of 15, and it takes 30 such rows to keep a rule.
  const table = madeTable(2400, (random) => {
    const [minutes, fee] = [1 + random.below(300), 20 + random.below(80)];
    const months = random.uniform() < 0.1 ? 1 : 2 + random.below(70);
    return { minutes, miles: 7 * minutes + random.below(60), fee: -fee - 100, paid: -fee - 100 + 9 * (months - 1) };
  });
  const verdicts = Object.fromEntries((await suggestRules(applySchema(table))).map(({ sql, kept }) => [sql, kept]));
  expect(verdicts).toMatchObject({ "minutes < miles": false, "fee <= paid": true });
});

describe("a model with rules", () => {
  let fitted: Awaited<ReturnType<typeof fitModel>>;
  beforeAll(async () => {
    fitted = await fitModel(orders, 500, { rules: ["a < b", "b <= c", 'start <= "end"'] });
  });

  test("keeps them after rounding, with the real gaps and the real share of nulls, from its file too", async () => {
    expect(fitted.training.rules?.map(({ found }) => found)).toEqual([false, false, false, true]);
    const path = join(scratchFolder(), "orders.relddpm");
    await fitted.model.save(path);
    const { rows, table } = await draw(await loadModel(path), { rows: 2000 });
    expectRules(rows);
    expect(cellsOf(table, "total").every((cell) => /^\d+\.\d\d$/.test(String(cell)))).toBe(true);
    expectNear(
      share(rows, ({ end }) => end === null),
      0.4,
      0.05,
    );
    // biome-ignore lint/suspicious/noExplicitAny: as above
    const waits = (all: any[]) => all.filter(({ end }) => end).map(({ start, end }) => dayOf(end) - dayOf(start));
    expect(distanceBetween(waits(rows), waits(orders.toObjects()))).toBeLessThan(0.08);
  });

  test("meets a condition on a computed column", async () => {
    const { rows } = await draw(fitted.model, { rows: 300, where: "total > 600" });
    expectRules(rows);
    expect(rows.filter(({ total }) => total > 600)).toHaveLength(300);
  });

  test("solves for whichever cells are not given", async () => {
    const given = [{ total: 60, quantity: 4 }, { price: 2.5, total: 10 }, { end: "2020-06-10" }, { total: 59.97 }];
    const { rows } = await draw(fitted.model, { given });
    expectRules(rows);
    expect(rows).toMatchObject([{ price: 15 }, { quantity: 4 }, given[2], given[3]]);
    expect(dayOf("2020-06-10") - dayOf(rows[2].start)).toBeLessThan(10);
  });

  test("refuses what contradicts them", async () => {
    await expect(draw(fitted.model, { where: "a > c" })).rejects.toMatchObject(
      failure("unsatisfiable", /together with the rules "a < b", "b <= c"/),
    );
    await expect(draw(fitted.model, { given: [{ a: 1 }, { a: 9, b: 8 }] })).rejects.toMatchObject(
      failure("unsatisfiable", /given row 2 breaks the rule "a < b"/),
    );
    await expect(draw(fitted.model, { given: [{ a: 90, c: 80 }] })).rejects.toMatchObject(
      failure("unsatisfiable", /out of reach for given row 1/),
    );
    await expect(draw(fitted.model, { rule: "price < 0" })).rejects.toMatchObject(
      failure("unsatisfiable", /"price" runs from/),
    );
  });

  test("takes more at sampling, and holds null states while it draws again", async () => {
    const { rows } = await draw(fitted.model, { rows: 1500, rule: ['year("end") = 2020', "c = b + 5"] });
    expect(
      rows.filter(({ end, b, c }) => (end !== null && !end.startsWith("2020")) || cents(c) !== cents(b) + 500),
    ).toEqual([]);
    expectNear(
      share(rows, ({ end }) => end === null),
      0.4,
      0.06,
    );
  });

  test("warns of a rule that names an unknown category, when fitting and when sampling", async () => {
    const rule = "kind <> 'rsh' OR quantity < 9";
    const warning = [expect.stringMatching(/"kind" has no value "rsh", and the nearest are "rush"/)];
    expect((await fitModel(orders, 1, { rules: [rule], findRules: false })).warnings).toEqual(warning);
    expect((await draw(fitted.model, { rows: 1, rule })).summary.warnings).toEqual(warning);
  });

  test("keeps them in oversampled and imputed rows", async () => {
    // The command line always passes `findRules`.
    const options = { model: fitted.model, seed: 1, threads: 1, findRules: true };
    await expect(impute(orders, { ...options, findRules: false })).rejects.toThrow(/^--no-find-rules cannot/);
    expectRules(
      (
        await oversample(orders, { ...options, label: "kind", steps: 20, share: "rush=0.3", onlyNew: true })
      ).toObjects(),
    );
    const names = ["price", "total", "start", "b"];
    const holed = orders
      .toObjects()
      .slice(0, 200)
      .map((row, i) => ({ ...row, [names[i % 4]]: null }));
    for (const bestGuess of [false, true]) {
      const filled = (await impute(holed, { ...options, bestGuess })).toObjects();
      expectRules(filled);
      expect(filled.map(({ price }) => price)).toEqual(
        orders
          .toObjects()
          .slice(0, 200)
          .map(({ price }) => price),
      );
    }
  });
});

test("dates are compared as dates, and each column keeps its spelling and precision", async () => {
  const table = madeTable(400, (random) => {
    const day = 16_500 + random.below(600);
    const [year, month, date] = isoDay(day).split("-");
    const sent = new Date((day + 3 * random.uniform()) * 86_400_000).toISOString().slice(0, 16).replace("T", " ");
    return { ordered: `${date} ${MONTHS[Number(month) - 1]}, ${year.slice(2)}`, sent };
  });
  const { rows } = await draw((await fitModel(table, 30, { rules: ["ordered <= sent"] })).model, { rows: 500 });
  for (const { ordered, sent } of rows) {
    expect([ordered, sent]).toEqual([
      expect.stringMatching(/^\d\d [A-Z][a-z]{2}, 1\d$/),
      expect.stringMatching(/^\d{4}-\d\d-\d\d \d\d:\d\d$/),
    ]);
    const wait = dayOf(`${sent}Z`) - dayOf(`${ordered} UTC`);
    expect(wait >= 0 && wait <= 3).toBe(true);
  }
});

test("a found rule leaves a sentinel and nulls their shares", async () => {
  const table = madeTable(900, (random, row) => {
    const start = 18_000 + random.below(900);
    return { start: isoDay(start), finish: [null, "9999-12-31", isoDay(start + random.below(20))][row % 3] };
  });
  const { model, spec } = await fitModel(table, 1000);
  expect(spec.rules).toEqual([{ sql: "start <= finish", found: true }]);
  const { rows } = await draw(model, { rows: 1000 });
  expect(rows.filter(({ start, finish }) => finish !== null && finish < start)).toEqual([]);
  for (const value of [null, "9999-12-31"])
    expectNear(
      share(rows, ({ finish }) => finish === value),
      1 / 3,
      0.08,
    );
});

test("a model's declared rules reach the model that --compare fits", async () => {
  const table = madeTable(60, (random, row) => ({ n: random.below(50), kind: row % 4 ? "a" : "b" }));
  const { model } = await fitModel(table, 1, { rules: ["n < 40"] });
  const warnings: string[] = [];
  // The comparison's fit reports the rule anew, for the rows that are not held out.
  const stop = new AbortController();
  await oversample(table, {
    model,
    label: "kind",
    compare: true,
    threads: 1,
    signal: stop.signal,
    onWarning: (text) => warnings.push(text),
    onProgress: ({ phase }) => phase === "training" && stop.abort(),
  }).catch(() => undefined);
  expect(warnings).toContainEqual(expect.stringMatching(/"n < 40" is broken by \d+ real rows of 3\d/));
});

describe("declared rules", () => {
  const people = madeTable(200, (random, row) => ({
    email: `user${row}@example.org`,
    age: 10 + (row % 50),
    score: random.below(99),
  }));
  const options = { steps: 5, seed: 1, threads: 1 };

  test("come from the schema too, and the real rows that break one are counted", async () => {
    const warnings: string[] = [];
    const made = await synthesize(people, {
      ...options,
      schema: { rules: ["age >= 20"] },
      rule: "email LIKE '%a%@%'",
      onWarning: (text) => warnings.push(text),
    }).catch((error) => error);
    expect(made).toMatchObject(failure("invalid_option", /broken by every real row/));
    const rows = (
      await synthesize(people, {
        ...options,
        schema: { rules: ["age >= 20"] },
        rule: "length(email) <= 26",
        onWarning: (text) => warnings.push(text),
      })
    ).toObjects();
    expect(rows.filter(({ age, email }) => Number(age) >= 20 && String(email).length <= 26)).toHaveLength(200);
    expect(warnings).toContainEqual(expect.stringContaining('"age >= 20" is broken by 40 real rows of 200'));
  });

  test("are an error where fake values cannot meet them", async () => {
    await expect(synthesize(people, { ...options, rule: "email LIKE 'user%'" })).rejects.toMatchObject(
      failure("unsatisfiable", /fake values of "email"/),
    );
  });
});
