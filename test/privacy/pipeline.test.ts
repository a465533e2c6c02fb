import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { checkUnit } from "../../src/api/pipeline/private-unit.js";
import { openData } from "../../src/api/pipeline/read.js";
import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import * as relddpm from "../../src/index.js";
import { publicHeading } from "../../src/privacy/domains/canonical.js";
import { times } from "../statistics.js";
import { inSqlite, sqliteFile } from "../stores/support.js";
import { failure, grid, sharedFolder } from "../support.js";

const folder = sharedFolder();
const at = (name: string): string => join(folder, name);
const BRIEF = { preset: "fast", steps: 8, threads: 1, trainRows: 600 } as const;
const PRIVATE = { ...BRIEF, epsilon: 4 } as const;
const ROWS = 1500;

/** One row that differs from all others in every way that a reader or a model could take note of. */
const PLANTED = ["XQZ-998877665", "73519.4821", "Zanzibarö", "31.12.1777", "#N/A", "Quux Planted", "quux@planted.tld"];
const TRACES = ["998877665", "73519", "Zanzibar", "1777", "#N/A", "Quux", "planted.tld", "windows-1252"];
/** Drawn numbers, digests and random names may hold the same characters within others. */
const tracesIn = (bytes: Buffer | string): string[] =>
  TRACES.filter((trace) => new RegExp(`(?<![\\da-f.])${trace}(?![\\da-z])`).test(bytes.toString("latin1")));

beforeAll(() => {
  const random = new Random("patients");
  const lines = times(ROWS, (row) => {
    const [cost, admitted] = [
      (20 + 60 * random.uniform()).toFixed(2),
      `2024-0${1 + (row % 9)}-${10 + random.below(18)}`,
    ];
    return [
      row + 1,
      cost,
      "ABC"[row % 3],
      admitted,
      row % 5 ? 18 + random.below(60) : "",
      "Mary Smith",
      `p${row}@x.org`,
    ].join();
  });
  const text = ["id,cost,ward,admitted,age,patient_name,email", ...lines, ""].join("\n");
  writeFileSync(at("patients.csv"), text);
  writeFileSync(at("planted.csv"), `${text}${PLANTED.join()}\n`, "latin1");
});

type Header = { tables: Record<string, unknown>[]; privacy: Record<string, unknown> };

function headerOf(path: string): Header {
  const bytes = readFileSync(path);
  return JSON.parse(bytes.toString("utf8", 16, 16 + bytes.readUInt32LE(12)));
}

describe("a private model", () => {
  const summaries: relddpm.FitSummary[] = [];
  beforeAll(async () => {
    for (const name of ["patients", "planted"]) {
      const onSummary = (summary: relddpm.FitSummary): number => summaries.push(summary);
      await relddpm.fit(at(`${name}.csv`), { ...PRIVATE, seed: 1, output: at(`${name}.relddpm`), onSummary });
    }
  });

  test("holds no trace of a planted row, which an ordinary model does, and nor does its output", async () => {
    await relddpm.fit(at("planted.csv"), { ...BRIEF, trainRows: undefined, output: at("ordinary.relddpm") });
    expect(tracesIn(JSON.stringify(headerOf(at("ordinary.relddpm"))))).toEqual(
      expect.arrayContaining(["73519", "Zanzibar"]),
    );
    expect(tracesIn(JSON.stringify(headerOf(at("planted.relddpm"))))).toEqual([]);
    const rows = await relddpm.sample(at("planted.relddpm"), { threads: 1 });
    expect(
      tracesIn(
        grid(rows)
          .map((row) => row.slice(1))
          .join("\n"),
      ),
    ).toEqual([]);
  });

  test("has the same header for neighbouring inputs, apart from its noisy parts", () => {
    const [plain, planted] = ["patients", "planted"].map((name) => {
      const { tables, privacy } = headerOf(at(`${name}.relddpm`));
      // The name is the file's. The others follow from noisy counts, or from the rows that were drawn from those.
      const { name: _, rowCount, codecs, standIns, apart, rankMaps, tensors, ...table } = tables[0];
      return { table, ids: (standIns as object[])[0], privacy: { ...privacy, ledger: undefined } };
    });
    expect(planted).toEqual(plain);
    expect(Object.keys(plain.table)).toEqual(expect.arrayContaining(["columns", "dialect"]));
  });

  test("states its guarantee in summaries and in inspect, and its ledger is within the budget", async () => {
    const [{ privacy, realRows, rareValues, warningDetails }] = summaries;
    expect(privacy).toMatchObject({ epsilon: 4, delta: 1e-6, unit: "one row", maxRowsPerEntity: 1 });
    const spent = (privacy?.ledger ?? []).reduce((total, { rho }) => total + rho, 0) / (privacy?.rho ?? 0);
    expect(spent).toBeLessThanOrEqual(1 + 1e-12);
    expect(spent).toBeGreaterThan(0.999);
    expect(Math.abs(realRows - ROWS)).toBeLessThan(60);
    expect(rareValues).toBeUndefined();
    expect(warningDetails.map(({ code }) => code)).toEqual(["seed_excludes_noise"]);
    expect((await relddpm.inspect(at("patients.relddpm"))).privacy).toEqual(privacy);
    expect((await relddpm.loadModel(at("patients.relddpm"))).privacy).toEqual(privacy);
  });

  test("is steered like any other, and takes its size from its own count", async () => {
    const model = await relddpm.loadModel(at("patients.relddpm"));
    const steering = { rows: 40, where: "age >= 30", share: "ward=A=0.5", rule: "cost < 70", threads: 1 };
    const rows = (await model.sample(steering)).toObjects();
    expect(rows.filter(({ ward }) => ward === "A")).toHaveLength(20);
    expect(rows.every(({ age, cost }) => Number(age) >= 30 && Number(cost) < 70)).toBe(true);

    const warnings: string[] = [];
    const given = await model.sample({ given: [{ ward: "B" }], onWarning: (message) => warnings.push(message) });
    expect([given.toObjects()[0].ward, warnings]).toEqual([
      "B",
      [expect.stringMatching(/does not cover the cells of --given/)],
    ]);

    const few = (await relddpm.read(at("patients.csv"))).toObjects().slice(0, 7);
    expect((await relddpm.synthesize(few, { model, epsilon: 4, threads: 1 })).rowCount).toBe(summaries[0].realRows);
  });

  test.each<[string, () => Promise<unknown>, RegExp]>([
    [
      "oversample",
      () => relddpm.oversample(at("patients.csv"), { epsilon: 1, label: "ward" }),
      /real rows that oversample writes/,
    ],
    ["impute", () => relddpm.impute(at("patients.csv"), { epsilon: 1 }), /real rows that impute writes/],
    [
      "impute with a private model",
      () => relddpm.impute(at("patients.csv"), { model: at("patients.relddpm") }),
      /cannot cover the real rows/,
    ],
    [
      "oversample with a private model",
      () => relddpm.oversample(at("patients.csv"), { model: at("patients.relddpm"), label: "ward" }),
      /cannot cover the real rows/,
    ],
    ["complete", () => relddpm.complete(folder, { epsilon: 1 }), /real rows that complete writes/],
    [
      "an ordinary model",
      () => relddpm.synthesize(at("patients.csv"), { epsilon: 1, model: at("ordinary.relddpm") }),
      /is not private/,
    ],
    [
      "a weaker model",
      () => relddpm.synthesize(at("patients.csv"), { epsilon: 1, model: at("patients.relddpm") }),
      /weaker guarantee/,
    ],
    ["a large δ", () => relddpm.fit(at("patients.csv"), { epsilon: 1, delta: 0.001 }), /above 1 \/ 1,500 rows/],
    ["δ alone", () => relddpm.fit(at("patients.csv"), { delta: 1e-6 }), /only with --epsilon/],
    [
      "a cap without an entity",
      () => relddpm.fit(at("patients.csv"), { epsilon: 1, maxRowsPerEntity: 3 }),
      /give --entity/,
    ],
  ])("%s is refused", async (_, call, message) => {
    await expect(call()).rejects.toMatchObject(failure("invalid_option", message));
  });
});

test("a repeating id is refused, unless each row is said to be a person", async () => {
  const visits = times(300, (row) => ({ patient_id: `P${1000 + (row % 60)}`, ward: "AB"[row % 2] }));
  await expect(relddpm.fit(visits, PRIVATE)).rejects.toMatchObject(failure("invalid_data", /--entity "patient_id"/));
  const warnings: string[] = [];
  await relddpm.fit(visits, { ...PRIVATE, histories: false, onWarning: (message) => warnings.push(message) });
  expect(warnings).toEqual([expect.stringMatching(/protects one row/)]);
});

test("so is one in the root of a database, and one that several entities share gets a warning", async () => {
  const orders = times(200, (row) => ({ id: row + 1, customer_id: `C${1000 + (row % 40)}` }));
  const lines = times(400, (row) => ({
    order_id: (row >> 1) + 1,
    customer_id: orders[row >> 1].customer_id,
    size: row % 3,
  }));
  const shop = relddpm.fit({ orders, lines }, PRIVATE);
  await expect(shop).rejects.toMatchObject(failure("invalid_data", /table "orders" have the same "customer_id"/));

  const stopper = new AbortController();
  const onWarning = (message: string): void => stopper.abort(message);
  await expect(
    relddpm.fit(lines, { ...PRIVATE, entity: "order_id", onWarning, signal: stopper.signal }),
  ).rejects.toThrow();
  expect(stopper.signal.reason).toMatch(/several entities have the same "customer_id"/);
});

test("a checkpoint holds only private results, and a resumed fit measures nothing", async () => {
  const options = { ...PRIVATE, output: at("resumed.relddpm") };
  const resume = (more: relddpm.FitOptions = {}) =>
    relddpm.fit(at("planted.csv"), { ...options, resume: true, ...more });
  await expect(resume()).rejects.toMatchObject(failure("invalid_checkpoint", /spend the privacy budget again/));

  const stopper = new AbortController();
  const stop = ({ phase }: relddpm.Progress): void => (phase === "training" ? stopper.abort() : undefined);
  await expect(
    relddpm.fit(at("planted.csv"), { ...options, onProgress: stop, signal: stopper.signal }),
  ).rejects.toThrow(/aborted/);
  const saved = headerOf(`${options.output}.checkpoint`) as unknown as { privatized: { statement: object } };
  expect(tracesIn(JSON.stringify(saved))).toEqual([]);

  await expect(resume({ epsilon: 2 })).rejects.toMatchObject(failure("invalid_checkpoint", /another --epsilon/));
  // Nothing in the checkpoint identifies the rows, so it cannot tell that nearly all of them are gone.
  writeFileSync(at("planted.csv"), readFileSync(at("patients.csv"), "utf8").split("\n").slice(0, 30).join("\n"));
  const phases = new Set<string>();
  const model = await resume({ onProgress: ({ phase }) => phases.add(phase) });
  expect([...phases].filter((phase) => phase.startsWith("measuring"))).toEqual([]);
  expect(model.privacy).toEqual(saved.privatized.statement);
  expect((await relddpm.inspect(model)).tables[0].rows).toBeGreaterThan(ROWS - 60);
  expect(existsSync(`${options.output}.checkpoint`)).toBe(false);
});

test("without --epsilon, a range and values are rules", async () => {
  const schema: relddpm.Schema = { columns: { age: { range: [30, 60] }, ward: { values: ["A", "B"] } } };
  const rows = (await relddpm.synthesize(at("patients.csv"), { ...BRIEF, schema, rows: 100 })).toObjects();
  expect(rows.filter(({ age, ward }) => ward === "C" || (age !== null && Math.abs(Number(age) - 45) > 15))).toEqual([]);
  for (const age of [
    { range: [60, 30] },
    { range: [1, 2], type: "date" },
    { values: [] },
    { values: [1], type: "id" },
  ]) {
    const wrong = relddpm.inspect(at("patients.csv"), { schema: { columns: { age } } as relddpm.Schema });
    await expect(wrong).rejects.toMatchObject({ code: "invalid_schema" });
  }
});

describe("reading for a private fit", () => {
  const read = async (data: unknown, settings = {}, run = new Run()) =>
    (await openData(data, settings, run, { isPrivate: true })).read();

  test("refuses a key that few people have, unless a schema names it", async () => {
    const rows = times(90, (row) => ({ patient: Math.floor(row / 30), note: null, ...(row < 30 && { hiv: true }) }));
    writeFileSync(at("keys.json"), JSON.stringify(rows));
    for (const data of [rows, at("keys.json")]) {
      await read(data);
      await expect(read(data, { entity: "patient" })).rejects.toThrow(/key "hiv" has a value for 1 person/);
      await read(data, { entity: "patient", schema: { columns: { hiv: { type: "boolean" } } } });
    }
  });

  test("warns if most rows share their phone number with another", async () => {
    const run = new Run();
    checkUnit(
      await read(times(90, (row) => ({ phone: `+1 415 555 ${1000 + ((row * row) % 61)}`, size: row % 7 }))),
      {},
      run,
    );
    expect(run.warningDetails).toMatchObject([{ code: "unit_may_split_person", column: "phone" }]);
  });

  test("refuses a header that may be a row, and keeps the text of a reader's warnings out of the summary", async () => {
    writeFileSync(at("bare.csv"), ["Quux,A", ...times(40, (row) => `${["flu", "cold"][row % 2]},A`)].join("\n"));
    await expect(read(at("bare.csv"))).rejects.toThrow(/pass --no-header, and otherwise --header/);
    await read(at("bare.csv"), { header: true });

    writeFileSync(at("wrapped.json"), JSON.stringify({ Quux: 1, rows: [{ age: 30 }] }));
    const shown: string[] = [];
    const run = new Run({ onWarning: (message) => shown.push(message) });
    await read(at("wrapped.json"), {}, run);
    expect([tracesIn(shown.join()), tracesIn(run.warnings.join())]).toEqual([["Quux"], []]);
    expect(run.warningDetails.map(({ code }) => code)).toEqual(["keys_skipped"]);
  });

  test("gives neighbouring SQL databases the same declarations and types", async () => {
    const [plain, planted] = await Promise.all(
      ["", ", (3, 1, 0, 'n/a', 'many')"].map(async (more, i) => {
        const definition = `CREATE TABLE stays (id INTEGER PRIMARY KEY, bed INTEGER, open INTEGER, day DATE, cost REAL CHECK (cost + 1 > 0));
          CREATE UNIQUE INDEX one_open ON stays (bed) WHERE open = 1;
          INSERT INTO stays VALUES (1, 1, 1, '2024-01-01', 1.5), (2, 2, 1, '2024-01-02', 2.5)${more};`;
        const { single, declarations } = await read(sqliteFile(definition, `stays${i}.sqlite`));
        return { declarations, headings: single?.table.columns.map((column) => publicHeading(column)) };
      }),
    );
    expect(planted).toEqual(plain);
    expect(plain.declarations.get("stays")?.unique).toBeUndefined();
  });
});

test("a SQL table keeps its checks, and its NOT NULL where the budget is too small for a column", async () => {
  const source = sqliteFile(`
    CREATE TABLE beds (size INTEGER CHECK (size <= 100), code VARCHAR(4) NOT NULL, day DATE NOT NULL);
    INSERT INTO beds VALUES ${times(40, (row) => `(${61 + row}, 'k${row}', '${1900 + 3 * row}-05-06')`)};`);
  const model = await relddpm.fit(source, {
    ...BRIEF,
    epsilon: 0.1,
    schema: { columns: { size: { range: [0, 200] }, code: { type: "category" }, day: { type: "date" } } },
  });
  await model.sample({ rows: 20, output: at("beds.sqlite"), threads: 1 });
  expect(inSqlite(at("beds.sqlite"), "SELECT count(*), max(size) <= 100, code FROM beds")).toEqual([[20, 1, "reda"]]);
});
