import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import {
  fit,
  impute,
  inspect,
  loadModel,
  type Model,
  oversample,
  type Row,
  type SampleOptions,
  type SampleSummary,
  type SynthesizeOptions,
  synthesize,
} from "../../src/index.js";
import { decodeModel, encodeModel } from "../../src/io/model-file.js";
import { BRIEFLY, rowsOf } from "../databases/support.js";
import { times } from "../statistics.js";
import { failure, scratchFolder } from "../support.js";
import { dayOf, historiesIn, visits } from "./support.js";

const real = visits(80);
const column = (rows: readonly Row[], name: string) => rows.map((row) => row[name]);
const count = (rows: readonly Row[], name: string, value: unknown) => rows.filter((row) => row[name] === value).length;

/** Each patient is new, has one sex and height, and has visits that stand together and in order. */
function expectHistories(rows: readonly Row[]): void {
  const histories = historiesIn(rows);
  expect(histories.flat()).toEqual(rows);
  for (const own of histories) {
    expect(new Set(own.map(({ sex, height }) => `${sex} ${height}`)).size).toBe(1);
    expect(column(own, "seen")).toEqual(column(own, "seen").sort());
    expect(column(real, "patient_id")).not.toContain(own[0].patient_id);
  }
}

describe("a model of one table of histories", () => {
  let model: Model;
  beforeAll(async () => {
    model = await fit(real, BRIEFLY);
  });
  async function sampled(options: SampleOptions): Promise<{ rows: Row[]; summary: SampleSummary }> {
    const summaries: SampleSummary[] = [];
    const table = await model.sample({ seed: 2, threads: 1, ...options, onSummary: (each) => summaries.push(each) });
    return { rows: table.toObjects(), summary: summaries[0] };
  }

  test.each([0, 1, 7, undefined])("gives exactly %s rows", async (wanted) => {
    const { rows, summary } = await sampled({ rows: wanted });
    expect([rows.length, summary.entities]).toEqual([wanted ?? real.length, historiesIn(rows).length]);
    expectHistories(rows);
    if (wanted === undefined) expect(Math.abs(historiesIn(rows).length - 80)).toBeLessThan(8);
  });

  test("gives so many entities, under a condition on their own cells", async () => {
    const { rows, summary } = await sampled({ entities: 25, where: "sex = 'f' AND height > 170" });
    expect(summary.warningDetails).toEqual([]);
    expect(historiesIn(rows)).toHaveLength(25);
    expect(rows.length).toBeGreaterThan(40);
    expect(rows.filter(({ sex, height }) => sex !== "f" || Number(height) <= 170)).toEqual([]);
    expectHistories(rows);
  });

  test("meets shares of constant and changing columns exactly, with a condition on rows", async () => {
    const { rows, summary } = await sampled({ rows: 100, share: ["sex=m=0.8", "ward=a=0.5"], where: "pressure < 150" });
    expect(summary.warningDetails.map(({ code }) => code)).toEqual(["partial_histories"]);
    expect([rows.length, count(rows, "sex", "m"), count(rows, "ward", "a")]).toEqual([100, 80, 50]);
    expect(Math.max(...column(rows, "pressure").map(Number))).toBeLessThan(150);
    expect(historiesIn(rows).length).toBeLessThan(80);
    expectHistories(rows);
  });

  test("draws rows one by one, and says so, for a condition that histories seldom meet", async () => {
    const { rows, summary } = await sampled({ rows: 3000, where: "pressure = 131 AND ward = 'b'" });
    expect([count(rows, "pressure", 131), count(rows, "ward", "b")]).toEqual([3000, 3000]);
    expect(summary.warningDetails.map(({ code }) => code)).toContain("independent_rows");
    expect(historiesIn(rows)).toHaveLength(3000);
  });

  test("keeps a rule on an entity's cells, and one that ties them to its rows", async () => {
    const { rows } = await sampled({ rows: 60, rule: ["height >= 165", "pressure <= height - 25"] });
    expect(rows.filter((row) => Number(row.height) < 165 || Number(row.pressure) > Number(row.height) - 25)).toEqual(
      [],
    );
    expect(rows).toHaveLength(60);
    expectHistories(rows);
  });

  test("gives each given entity a history, and fills its empty cells", async () => {
    const given = times(12, (i) => ({ patient_id: 90 + i, sex: i < 6 ? "m" : null }));
    const { rows, summary } = await sampled({ given });
    const histories = historiesIn(rows);
    expect(summary.warningDetails.map(({ code }) => code)).toEqual(["given_entities"]);
    expect((await sampled({ given, histories: false })).rows).toHaveLength(12);
    expect(histories.map(([{ patient_id }]) => patient_id)).toEqual(column(given, "patient_id"));
    expect(column(histories.slice(0, 6).flat(), "sex")).not.toContain("f");
    expect(column(histories.flat(), "sex")).not.toContain(null);
    expect(histories.flat().length).toBeGreaterThan(12);
  });

  test("gives one row for each given row, and the same own cells to those of one entity", async () => {
    const given = times(12, (i) => ({ patient_id: 90 + (i % 3), pressure: 110 + i, sex: i === 10 ? "f" : null }));
    const { rows } = await sampled({ given });
    expect(column(rows, "pressure")).toEqual(column(given, "pressure"));
    expect(historiesIn(rows).map((own) => new Set(own.map(({ sex, height }) => `${sex} ${height}`)).size)).toEqual([
      1, 1, 1,
    ]);
    expect(rows[1].sex).toBe("f");
  });

  test("is divided into shards and batches of whole histories", async () => {
    const options = { rows: 200, chunkRows: 120, seed: 2, threads: 1 };
    const [shards, batches]: Row[][][] = [[], []];
    for (const shard of ["1/3", "2/3", "3/3"]) shards.push((await sampled({ ...options, shard })).rows);
    for await (const batch of model.stream(options)) batches.push(batch.toObjects());
    expect(batches.map(({ length }) => length)).toEqual([100, 100]);
    expect(shards.flat()).toEqual(batches.flat());
    for (const pieces of [shards, batches])
      expect(pieces.flatMap((rows) => historiesIn(rows))).toEqual(historiesIn(batches.flat()));
    for (const { length } of shards) expect(Math.abs(length - 200 / 3)).toBeLessThan(7);
  });

  test("is saved, inspected, and refused if its histories do not fit", async () => {
    const path = join(scratchFolder(), "visits.relddpm");
    await model.save(path);
    const again = await (await loadModel(path)).sample({ rows: 7, seed: 2, threads: 1 });
    expect(again.toObjects()).toEqual((await sampled({ rows: 7 })).rows);
    const history = { entity: ["patient_id"], order: "seen", entities: 80, constant: ["sex", "height"] };
    expect((await inspect(path)).tables).toMatchObject([{ rows: real.length, history }]);
    const { tables, histories } = decodeModel(encodeModel(model), "it");
    const damaged = histories && { ...histories, split: { ...histories.split, constants: [0, 1, 9] } };
    expect(() => decodeModel(encodeModel({ tables, histories: damaged }), "it")).toThrow(/histories do not match/);
  });

  test("imputes and oversamples rows", async () => {
    const holed = real.map((row, i) => (i % 9 === 0 ? { ...row, pressure: null } : row));
    const filled = (await impute(holed, { model, threads: 1 })).toObjects();
    expect(filled.map((row, i) => (i % 9 === 0 ? { ...row, pressure: null } : row))).toEqual(holed);
    expect(column(filled, "pressure")).not.toContain(null);
    const more = (await oversample(real, { model, label: "ward", guidance: 1, threads: 1 })).toObjects();
    expect(more.slice(0, real.length)).toEqual(real);
    expect(new Set(["a", "b", "c"].map((ward) => count(more, "ward", ward))).size).toBe(1);
    expectHistories(more.slice(real.length));
  });

  test.each([false, true])("imputes one sex and height for each patient, with bestGuess %s", async (bestGuess) => {
    const isUnknown = (row: Row): boolean => Number(row.patient_id) % 10 === 0;
    const holed = real.map((row, i) => ({
      ...row,
      ...(i % 5 === 0 && { sex: null }),
      ...((i % 7 === 0 || isUnknown(row)) && { height: null }),
    }));
    const filled = (await impute(holed, { model, bestGuess, mark: "filled", threads: 1 })).toObjects();
    for (const own of historiesIn(filled))
      expect(new Set(own.map(({ sex, height }) => `${sex} ${height}`)).size).toBe(1);
    expect(column(filled, "filled")).toEqual(holed.map(({ sex, height }) => sex === null || height === null));
    expect([...column(filled, "sex"), ...column(filled, "height")]).not.toContain(null);
    const kept = holed.map((row) => Object.fromEntries(Object.entries(row).filter(([, cell]) => cell !== null)));
    expect(filled).toMatchObject(kept);
  });

  test("copies nothing between a patient's rows without histories", async () => {
    const holed = real.map((row, i) => (i % 2 === 0 ? { ...row, height: null } : row));
    const filled = (await impute(holed, { model, histories: false, threads: 1 })).toObjects();
    expect(column(filled, "height")).not.toContain(null);
    expect(historiesIn(filled).some((own) => new Set(column(own, "height")).size > 1)).toBe(true);
  });

  test("keeps a rule about the row before under a condition, and refuses what would break it", async () => {
    const rule = "pressure >= previous(pressure) - 20";
    const { rows } = await sampled({ rows: 40, rule, where: "ward <> 'a'" });
    expect([rows.length, count(rows, "ward", "a")]).toEqual([40, 0]);
    const falls = historiesIn(rows).flatMap((own) =>
      own.slice(1).map((row, i) => Number(own[i].pressure) - Number(row.pressure)),
    );
    expect(falls.length).toBeGreaterThan(15);
    expect(Math.max(...falls)).toBeLessThanOrEqual(20);
    await expect(sampled({ rule, histories: false })).rejects.toThrow(/needs whole histories/);
    await expect(sampled({ rule, share: ["ward=a=0.5"] })).rejects.toThrow(/leaves rows out/);
  });

  test("carries real histories on, with their ids and own cells, in several draws", async () => {
    const past = historiesIn(real).slice(0, 9);
    const { rows, summary } = await sampled({ continue: past.flat().reverse(), ahead: 3, draws: 2 });
    expect([rows.length, summary.drawColumn]).toEqual([9 * 3 * 2, "draw"]);
    const [first, second] = [1, 2].map((draw) => rows.filter((row) => row.draw === draw));
    expect(column(first, "pressure")).not.toEqual(column(second, "pressure"));
    for (const own of past) {
      const { patient_id, sex, height, seen } = own[own.length - 1];
      const next = second.filter((row) => row.patient_id === patient_id).reverse();
      expect(next).toMatchObject(times(3, () => ({ sex, height })));
      expect([seen, ...column(next, "seen")]).toEqual([seen, ...column(next, "seen")].sort());
    }
  });

  test.each<[SampleOptions, RegExp]>([
    [{ continue: real }, /needs --ahead/],
    [{ draws: 2 }, /--draws applies only with --continue/],
    [{ continue: real, ahead: 1, rows: 5 }, /cannot be combined with --continue/],
    [{ continue: real.map(({ seen: _, ...row }) => row), ahead: 1 }, /lack "seen"/],
    [{ continue: [{ ...real[0], seen: "soon" }], ahead: 1 }, /row 1 to continue holds "soon" in "seen"/],
  ])("refuses to continue without what it needs: %#", async (options, message) => {
    await expect(sampled(options)).rejects.toThrow(message);
  });

  test("refuses sizes and shares that mean nothing", async () => {
    await expect(sampled({ entities: 5, rows: 5 })).rejects.toMatchObject(failure("invalid_option", /--entities/));
    await expect(sampled({ entities: 5, share: ["ward=a=0.5"] })).rejects.toThrow(/constant for each/);
    await expect(synthesize(real, { histories: false, entities: 5 })).rejects.toThrow(/holds none/);
  });
});

describe("synthesizing one table of histories", () => {
  const made = async (rows: Row[], options?: SynthesizeOptions): Promise<Row[]> =>
    (await synthesize(rows, { ...BRIEFLY, ...options })).toObjects();

  test("lists rows by time if the input does, newest first too, and counts their ids on", async () => {
    const sorted = real.toSorted((a, b) => String(a.seen).localeCompare(String(b.seen)));
    const rows = await made(sorted.map((row, i) => ({ visit_id: i + 1, ...row })).reverse());
    expect(column(rows, "seen")).toEqual(column(rows, "seen").sort().reverse());
    expect(column(rows, "visit_id")).toEqual(times(real.length, (i) => 2 * real.length - i));
    expectHistories(historiesIn(rows.reverse()).flat());
  });

  test("oversamples rows without giving one patient two sexes", async () => {
    const options = { ...BRIEFLY, label: "ward", share: ["a=0.5"], guidance: 1, onlyNew: true };
    const rows = (await oversample(real, options)).toObjects();
    expect(rows.length).toBeGreaterThan(50);
    expectHistories(rows);
  });

  test("takes null ids and times, unsorted rows, and an own cell that changes once", async () => {
    const rough = real.map((row, i) => ({
      ...row,
      ...(i % 11 === 0 && { patient_id: null }),
      ...(i % 13 === 0 && { seen: null }),
      ...(i === real.length - 1 && { height: 199, patient_id: 5001 }),
    }));
    const shuffled = rough.map((_, i) => rough[(i * 997) % rough.length]);
    expect((await inspect(shuffled)).tables[0].history).toMatchObject({ order: "seen", constant: ["sex"] });
    const rows = await made(shuffled);
    expect(rows).toHaveLength(real.length);
    expect(count(rows, "patient_id", null)).toBeGreaterThan(0);
    for (const own of historiesIn(rows.filter(({ patient_id }) => patient_id !== null)))
      expect(new Set(column(own, "sex")).size).toBe(1);
  });

  test("ends every history where whole ones can add up to the rows, and says so where they cannot", async () => {
    const tickets = times(60, (id) =>
      ["open", ...times(id % 3, () => ["work", "wait"]).flat(), "work", "done"].map((state, i) => ({
        ticket_id: id + 1,
        day: dayOf(id + 2 * i),
        state,
      })),
    ).flat();
    const model = await fit(tickets, BRIEFLY);
    const warnings: string[] = [];
    const options = { seed: 1, threads: 1, onWarning: (message: string) => warnings.push(message) };
    // All lengths are odd, and an even number of histories is nearest to these rows.
    const rows = (await model.sample({ ...options, rows: 101 })).toObjects();
    expect([rows.length, count(rows, "state", "done")]).toEqual([101, historiesIn(rows, "ticket_id").length]);
    expect(warnings).toEqual([]);
    await model.sample({ ...options, rows: 2 });
    await model.sample({ ...options, continue: tickets.slice(0, 3), ahead: 1 });
    expect(warnings).toEqual([expect.stringMatching(/cut short/), expect.stringMatching(/those that have ended/)]);
  });

  test("takes histories of one row, and one history alone", async () => {
    const singles = historiesIn(real).map(([first]) => first);
    expect(historiesIn(await made(singles, { entity: "patient_id", order: "seen", entities: 9 })).flat()).toHaveLength(
      9,
    );
    const alone = times(60, (day) => ({ sensor: "S1", day: dayOf(day), level: (day * 7) % 23 }));
    const rows = await made(alone, { entity: "sensor", rows: 90 });
    expect(historiesIn(rows, "sensor").map(({ length }) => length)).toEqual([60, 30]);
  });

  test("makes groups of rows that share an id without an order, and keeps their declared key", async () => {
    const lines = historiesIn(real).flatMap((own) =>
      own.map(({ patient_id, sex, pressure }, i) => ({
        order_no: patient_id,
        line: i + 1,
        channel: sex,
        price: pressure,
      })),
    );
    const schema = { tables: { lines: { primaryKey: ["order_no", "line"] } } };
    const groups = historiesIn(await made(lines, { schema }), "order_no");
    expect(groups.length).toBeLessThan(100);
    for (const own of groups) {
      expect(new Set(column(own, "channel")).size).toBe(1);
      expect(column(own, "line")).toEqual(times(own.length, (i) => i + 1));
    }
  });

  test("draws single rows for a condition on the code of the thing that is the entity", async () => {
    const sales = times(120, (i) => ({
      store: 11 + (i % 4),
      day: dayOf(i >> 2),
      sales: 100 * (i % 4) + ((i * 7) % 30),
    }));
    const model = await fit(sales, BRIEFLY);
    const stores = async (where?: string) =>
      new Set(column((await model.sample({ where, threads: 1 })).toObjects(), "store"));
    expect([await stores(), await stores("store = 12")]).toEqual([new Set([15, 16, 17, 18]), new Set([12])]);
  });

  test("learns whole histories of a large table, and gives new ids to all its size", async () => {
    const large = visits(400);
    const rows = await made(large, { trainRows: 300 });
    expect(rows).toHaveLength(large.length);
    expect(Math.abs(historiesIn(rows).length - 400)).toBeLessThan(60);
    expect(Math.min(...column(rows, "patient_id").map(Number))).toBeGreaterThan(5399);
  });
});

test("a database's histories are carried on, beside the real rows that they refer to", async () => {
  const patients = historiesIn(real).map(([{ patient_id, sex }]) => ({ id: patient_id, sex }));
  const rows = real.map(({ patient_id, seen, pressure }, i) => ({ id: i + 1, patient_id, seen, pressure }));
  const foreignKeys = [{ columns: "patient_id", references: "patients" }];
  const tables = {
    patients: { primaryKey: "id" },
    visits: { primaryKey: "id", foreignKeys, history: { order: "seen" } },
  };
  const model = await fit({ patients, visits: rows }, { ...BRIEFLY, schema: { tables } });
  const made = rowsOf(await model.sample({ continue: { patients, visits: rows }, ahead: 2, threads: 1 }));
  expect(made.patients).toEqual(patients);
  expect(column(made.visits, "patient_id")).toEqual(patients.flatMap(({ id }) => [id, id]));
  expect(new Set(column([...rows, ...made.visits], "id")).size).toBe(rows.length + 2 * patients.length);
  await expect(model.sample({ continue: { visits: rows }, ahead: 2 })).rejects.toThrow(/lacks table "patients"/);
});

test("continued histories repeat no unique key of their real rows, or are refused", async () => {
  const random = new Random("enrolments");
  const students = times(40, (row) => ({ id: row + 1, age: 18 + random.below(12) }));
  const enrolments = students
    .flatMap(({ id }) =>
      random
        .shuffle([..."abcdefgh"])
        .slice(0, 3)
        .map((course, place) => ({ student_id: id, day: dayOf(20 * place + random.below(15)), course })),
    )
    .map((row, at) => ({ id: at + 1, ...row }));
  const declared = { unique: [["student_id", "course"]], history: { entity: "student_id", order: "day" } };
  const options = { preset: "fast", steps: 2, seed: 1, threads: 1, findRules: false } as const;
  const model = await fit({ students, enrolments }, { ...options, schema: { tables: { enrolments: declared } } });
  const continued = (ahead: number) => model.sample({ continue: { students, enrolments }, ahead, seed: 1, threads: 1 });
  const all = [...enrolments, ...rowsOf(await continued(2)).enrolments];
  expect([all.length, new Set(all.map((row) => `${row.student_id} ${row.course}`)).size]).toEqual([200, 200]);
  await expect(continued(6)).rejects.toMatchObject(failure("unsatisfiable", /too few values/));
});
