import { beforeAll, describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import { suggestRules } from "../../src/constraints/rules/find.js";
import { impute, inspect, synthesize } from "../../src/index.js";
import { applySchema } from "../../src/pii/profile.js";
import type { Table } from "../../src/table/table.js";
import { dayOf, draw, fitModel, isoDay, madeTable } from "../control/support.js";
import { expectNear, share, times } from "../statistics.js";
import { failure } from "../support.js";
import { textTable } from "../tables.js";

type Row = Record<string, string | number | null>;

const pick = <T>(random: Random, items: readonly T[]): T => items[random.below(items.length)];
const isoTime = (seconds: number): string => new Date(1000 * seconds).toISOString().slice(0, 19);
const yearsBetween = (from: string, to: string): number =>
  Number(to.slice(0, 4)) - Number(from.slice(0, 4)) - Number(to.slice(5) < from.slice(5));

async function keptIn(table: Table): Promise<string[]> {
  return (await suggestRules(applySchema(table))).filter(({ kept }) => kept).map(({ sql }) => sql);
}

const KINDS: [string, (random: Random, row: number) => Row][] = [
  [
    "points = 3 * won + drawn - 2",
    (random) => ((won, drawn) => ({ points: 3 * won + drawn - 2, won, drawn }))(random.below(30), random.below(20)),
  ],
  ["f = round(1.8 * c + 32, 1)", (random) => ((c) => ({ c, f: (1.8 * c + 32).toFixed(1) }))(random.below(400) / 10)],
  [
    "abs(b + c + a - 100) <= 0.1",
    (random) => {
      const [a, b, c] = [9, 1, 1].map((weight) => weight * random.uniform() + 0.1);
      const percent = (part: number): string => ((100 * part) / (a + b + c)).toFixed(1);
      return { a: percent(a), b: percent(b), c: percent(c) };
    },
  ],
  [
    "bmi = round(10000 * kg / cm ^ 2, 1)",
    (random) => {
      const [cm, kg] = [151 + 2 * random.below(25), (500 + random.below(600)) / 10];
      return { cm, kg, bmi: ((1e4 * kg) / cm ** 2).toFixed(1) };
    },
  ],
  [
    "paid = round(units * price * (1 - rebate / 100), 2)",
    (random) => {
      const [units, price, rebate] = [1 + random.below(40), 5 + random.below(300), pick(random, [0, 3, 12, 25])];
      return { units, price, rebate, paid: ((units * price * (100 - rebate)) / 100).toFixed(2) };
    },
  ],
  [
    "minutes = floor((epoch(stop) - epoch(start)) / 60)",
    (random) => {
      const [start, length] = [1.7e9 + random.below(3e7), random.below(20_000)];
      return { start: isoTime(start), stop: isoTime(start + length), minutes: Math.floor(length / 60) };
    },
  ],
  [
    "age = date_sub('year', born, DATE '2021-03-01')",
    (random, row) => {
      const born = row === 0 ? "1980-03-01" : isoDay(random.below(15_000) - 5000);
      return { born, age: yearsBetween(born, "2021-03-01") };
    },
  ],
  [
    "age = date_sub('year', born, seen)",
    (random) => {
      // Days of the month that lie far apart, so that years of 365.25 days would fit too.
      const [born, seen] = [
        `${1940 + random.below(60)}-0${1 + random.below(9)}-05`,
        `202${random.below(5)}-0${1 + random.below(9)}-20`,
      ];
      return { born, seen: `${seen}T1${random.below(9)}:30:00`, age: yearsBetween(born, seen) };
    },
  ],
  [
    "ends = begins + to_months(term::INT)",
    (random) => {
      const [month, date, term] = [random.below(40), 1 + random.below(28), pick(random, [1, 6, 12, 24])];
      const [begins, ends] = [month, month + term].map((at) => isoDay(Date.UTC(2020, at, date) / 86_400_000));
      return { begins, ends, term };
    },
  ],
  [
    "ends = begins + to_years(1) - to_days(1)",
    (random) => {
      const [month, date] = [random.below(80), 1 + random.below(28)];
      const days = [Date.UTC(2018, month, date), Date.UTC(2019, month, date - 1)];
      const [begins, ends] = days.map((time) => isoDay(time / 86_400_000));
      return { begins, ends };
    },
  ],
  [
    "weekday = strftime(sold, '%a')",
    (random) =>
      ((day) => ({ sold: isoDay(day), weekday: new Date(isoDay(day)).toUTCString().slice(0, 3) }))(random.below(900)),
  ],
  [
    "ref LIKE 'R' || strftime(sold, '%Y%m') || '/%'",
    (random, row) => {
      const sold = isoDay(19_000 + random.below(900));
      return { ref: `R${sold.slice(0, 4)}${sold.slice(5, 7)}/${1000 + row}`, sold };
    },
  ],
  [
    "(a IS NULL) = (b IS NULL)",
    (random, row) => (row % 25 ? { a: random.below(99), b: random.below(99) } : { a: null, b: null }),
  ],
  [
    "(b IS NOT NULL)::INT + (c IS NOT NULL)::INT + (a IS NOT NULL)::INT = 1",
    (random) => ({ a: null, b: null, c: null, [pick(random, ["a", "a", "a", "b", "c"])]: random.below(99) }),
  ],
];

describe("the search", () => {
  test.each(KINDS)("finds %s", async (sql, make) => {
    expect(await keptIn(madeTable(300, make))).toContain(sql);
  });

  test("finds nothing in 200 tables of independent columns", async () => {
    const found: string[] = [];
    for (let seed = 0; seed < 200; seed++) {
      const random = new Random("independent", seed);
      const rows = pick(random, [12, 30, 80, 200, 500]);
      const columnOf = (): (string | null)[] => {
        const [size, offset, missing] = [2 + random.below(9), random.below(300), pick(random, [0, 0, 0.05, 0.5, 0.9])];
        const cellOf = pick(random, [
          () => String(random.below(size)),
          () => String(Number(random.uniform() < 0.5 / size)),
          () => String(offset + random.below(100)),
          () => Math.exp(size * random.uniform()).toFixed(2),
          () => `kind ${Math.floor(size * random.uniform() ** 3)}`,
          () => isoDay(18_000 + offset + random.below(200)),
          () => isoTime(86_400 * (18_000 + offset) + random.below(2e7)),
        ]);
        return times(rows, () => (random.uniform() < missing ? null : cellOf()));
      };
      const table = textTable(Object.fromEntries(times(8, (column) => [`c${column}`, columnOf()])));
      found.push(...(await suggestRules(applySchema(table))).map(({ sql }) => `${seed}: ${sql}`));
    }
    expect(found).toEqual([]);
  });

  test("orders the ends of a chain whose middle is often null, without evidence of their own", async () => {
    const table = madeTable(60, (random, row) => {
      const low = random.below(100);
      return { low, middle: row % 2 ? null : low + random.below(60), high: low + 60 + random.below(9) };
    });
    const keptWith = async (orderings: [number, number][]) =>
      (await suggestRules(applySchema(table), { orderings })).filter(({ kept }) => kept).map(({ sql }) => sql);
    expect(await keptWith([])).toEqual([]);
    expect(
      await keptWith([
        [0, 1],
        [1, 2],
      ]),
    ).toContain("low < high");
  });

  test("needs less evidence for an order that the names announce", async () => {
    const named = (first: string, second: string): Table =>
      madeTable(20, (random) => {
        const day = 18_000 + random.below(700);
        return { [first]: isoDay(day), [second]: isoDay(day + 1 + random.below(900)) };
      });
    expect(await keptIn(named("created_on", "updated_on"))).toEqual(["created_on < updated_on"]);
    expect(await keptIn(named("a", "b"))).toEqual([]);
  });

  test("lists a near fact, and leaves out a fact that the schema switches off", async () => {
    const rows = madeTable(400, (random, row) => {
      const [net, tax, day] = [random.below(900), random.below(300), 18_000 + random.below(500)];
      return { net, tax, total: net + tax + Number(row % 150 === 7), sent: isoDay(day), due: isoDay(day + 30) };
    });
    const { tables, warningDetails } = await inspect(rows, {
      schema: { ignoreFacts: ["DUE=sent + 30", "due = sent"] },
    });
    expect(tables[0].rules).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ sql: "total = net + tax", kept: false, rows: 400, brokenBy: 3 }),
        expect.objectContaining({ sql: "due = sent + 30", kept: false, ignored: true }),
      ]),
    );
    expect(warningDetails).toMatchObject([{ code: "unknown_fact", message: expect.stringContaining('"due = sent"') }]);
  });

  test("stops when the job is aborted", async () => {
    const stop = new AbortController();
    const search = suggestRules(applySchema(madeTable(300, KINDS[0][1])), {}, new Run({ signal: stop.signal }));
    setImmediate(() => stop.abort());
    await expect(search).rejects.toMatchObject({ code: "aborted" });
  });
});

const stays = madeTable(600, (random, row) => {
  const [arrival, nights, channel] = [19_000 + random.below(700), 1 + random.below(14), random.below(3)];
  const [site, status] = [pick(random, ["NE", "SW", "MID"]), pick(random, ["open", "open", "open", "cancelled"])];
  const born = isoDay(random.below(15_000) - 5000);
  return {
    ref: `${site}-${String(row + 1).padStart(4, "0")}`,
    site,
    room: pick(random, site === "MID" ? ["single", "double"] : ["double", "suite"]),
    arrival: isoDay(arrival),
    departure: isoDay(arrival + nights),
    nights,
    born,
    age: yearsBetween(born, isoDay(arrival)),
    status,
    refund: status === "cancelled" ? random.below(900) : null,
    ...Object.fromEntries(["web", "phone", "desk"].map((name, i) => [name, Number(i === channel)])),
  };
});

// biome-ignore lint/suspicious/noExplicitAny: the tests know their columns
function expectFacts(rows: Record<string, any>[]): void {
  const isRight = ({ ref, site, room, arrival, departure, nights, born, age, ...rest }: (typeof rows)[number]) =>
    new RegExp(`^${site}-\\d{4}$`).test(ref) &&
    room !== (site === "MID" ? "suite" : "single") &&
    dayOf(departure) - dayOf(arrival) === nights &&
    yearsBetween(born, arrival) === age &&
    (rest.refund !== null) === (rest.status === "cancelled") &&
    Number(rest.web) + Number(rest.phone) + Number(rest.desk) === 1;
  expect(rows.length).toBeGreaterThan(0);
  expect(rows.filter((row) => !isRight(row))).toEqual([]);
}

describe("a model that has hardly learned", () => {
  let fitted: Awaited<ReturnType<typeof fitModel>>;
  beforeAll(async () => {
    fitted = await fitModel(stays, 20);
  });

  test("keeps every kind of fact, with the real shares and nothing on a bound", async () => {
    const { rows, summary } = await draw(fitted.model, { rows: 1000 });
    expectFacts(rows);
    expect(summary.warnings).toEqual([]);
    expect(new Set([...rows, ...stays.toObjects()].map(({ ref }) => ref)).size).toBe(1600);
    // Redrawing without masks would leave a tenth of the rows with a refund.
    expectNear(
      share(rows, ({ refund }) => refund !== null),
      0.25,
      0.07,
    );
    expectNear(
      share(rows, ({ nights }) => nights === 1 || nights === 14),
      1 / 7,
      0.06,
    );
    expect(share(rows, ({ born, arrival }) => born.slice(5) === arrival.slice(5))).toBeLessThan(0.02);
  });

  test("fills cells to fit, and leaves the nulls that a category decides", async () => {
    const names = ["nights", "arrival", "departure", "born", "site", "ref", "web", "status"];
    const real = stays.toObjects().slice(0, 80);
    const holed = real.map((row, i) => ({ ...row, [names[i % names.length]]: null }));
    const warnings: string[] = [];
    const options = { model: fitted.model, seed: 1, threads: 1, onWarning: (text: string) => warnings.push(text) };
    const filled = (await impute(holed, options)).toObjects();
    expectFacts(filled);
    const decided = ({ nights, arrival, departure, site, web, status }: (typeof real)[number]) =>
      [nights, arrival, departure, site, web, status].join();
    expect(filled.map(decided)).toEqual(real.map(decided));
    expect(warnings).toContainEqual(expect.stringMatching(/^some nulls in "refund" stay/));
  });

  test("fills a named column in spite of a fact, and says so", async () => {
    const warnings: string[] = [];
    const options = { model: fitted.model, seed: 1, threads: 1, onWarning: (text: string) => warnings.push(text) };
    const filled = await impute(stays.toObjects().slice(0, 40), { ...options, columns: "refund" });
    expect(filled.toObjects().filter(({ refund }) => refund === null)).toEqual([]);
    expect(warnings).toEqual([expect.stringMatching(/^filling all nulls in "refund" .*gives way$/)]);
  });

  test("lets a fact give way to a condition or to given cells, and says so", async () => {
    const { rows, summary } = await draw(fitted.model, { rows: 20, where: "status = 'open' AND refund > 100" });
    expect(rows.filter(({ status, refund }) => status === "open" && refund > 100)).toHaveLength(20);
    expect(summary.warnings).toContainEqual(expect.stringMatching(/contradicts "\(refund IS NOT NULL\).*gives way/));
    expect(summary.rules?.filter((sql) => sql.includes("refund"))).toEqual([]);
    const given = await draw(fitted.model, { given: [{ arrival: "2022-05-01", departure: "2022-05-03", nights: 9 }] });
    expect(given.rows).toMatchObject([{ nights: 9 }]);
    expect(given.summary.warnings).toContainEqual(expect.stringContaining("nights = date_diff"));
  });
});

test("rows that are drawn again for one fact keep the nulls of another", async () => {
  const chains = madeTable(400, (random) => {
    const chain = (name: string): Row => {
      const [low, a, b] = [random.below(100), random.below(60), random.below(60)];
      return { [`${name}0`]: low, [`${name}1`]: random.below(2) ? low + a : null, [`${name}2`]: low + a + b };
    };
    return { ...chain("a"), ...chain("b"), ...chain("c") };
  });
  const { rows } = await draw((await fitModel(chains, 20)).model, { rows: 500 });
  const middles = rows.flatMap(({ a1, b1, c1 }) => [a1, b1, c1]);
  expectNear(
    share(middles, (cell) => cell === null),
    0.5,
    0.06,
  );
});

test("impute fills a column whose nulls a fact hardly explains", async () => {
  const people = madeTable(1000, (random, row) => {
    const work = row < 15 ? "none" : pick(random, ["paid", "own"]);
    return { work, job: work === "none" || random.below(5) === 0 ? null : pick(random, ["a", "b", "c"]) };
  });
  expect(await keptIn(people)).toEqual([expect.stringContaining("work = 'none'")]);
  const filled = await impute(people, { preset: "fast", steps: 2, seed: 1, threads: 1 });
  expect(filled.toObjects().filter(({ job }) => job === null)).toEqual([]);
});

test("a primary key spells out a date that follows its parent's, and a schema switches a fact off in a database", async () => {
  const shops = times(30, (row) => ({ shop_id: row + 1, opened: isoDay(19_000 + 20 * row) }));
  const random = new Random("sales");
  const sales = times(200, (row) => {
    const [shop, net] = [pick(random, shops), random.below(500)];
    const sold = isoDay(dayOf(shop.opened) + random.below(90));
    return { sale_id: `S-${sold.slice(0, 4)}-${1000 + row}`, shop_id: shop.shop_id, sold, net, gross: net + 7 };
  });
  const schema = { tables: { sales: { ignoreFacts: ["gross = net + 7"] } } };
  let rules: string[] | undefined;
  const made = await synthesize(
    { shops, sales },
    {
      schema,
      preset: "fast",
      steps: 1,
      seed: 1,
      threads: 1,
      histories: false,
      onSummary: ({ tables }) => (rules = tables?.[1].training?.rules?.map(({ sql }) => sql)),
    },
  );
  const rows = made.sales.toObjects();
  expect(rows.filter(({ sale_id, sold }) => String(sale_id).startsWith(`S-${String(sold).slice(0, 4)}-`))).toHaveLength(
    200,
  );
  expect(rules).toEqual(["sale_id LIKE 'S-' || strftime(sold, '%Y') || '-%'"]);
});

test("a copy of a timestamp has its microseconds", async () => {
  const table = madeTable(100, (random, row) => {
    const changed = `${isoTime(1.7e9 + random.below(3e7))}.${100_001 + 2 * random.below(400_000)}`;
    return { changed, removed: row % 3 ? null : changed };
  });
  const { rows } = await draw((await fitModel(table, 1)).model, { rows: 100 });
  expect(rows.filter(({ changed, removed }) => removed === changed).length).toBeGreaterThan(10);
  expect(rows.filter(({ changed, removed }) => removed !== null && removed !== changed)).toEqual([]);
});

test.each([
  [["age < 30", "age > 50"]],
  [["arrival < departure", "arrival > departure"]],
  [["age = nights + 20", "age < nights"]],
  [["5 * nights < age", "age < refund", "refund < 5 * nights"]],
])("the rules %j are refused together before training", async (rule) => {
  const phases: string[] = [];
  const made = synthesize(stays, { rule, findRules: false, onProgress: ({ phase }) => phases.push(phase) });
  await expect(made).rejects.toMatchObject(failure("unsatisfiable", /contradict each other/));
  for (const sql of rule) await expect(made).rejects.toThrow(`"${sql}"`);
  expect(phases).not.toContain("training");
});
