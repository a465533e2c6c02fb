import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { countOpenPrograms } from "../../src/tensor/program.js";
import { times } from "../statistics.js";
import { failure, scratchFile, scratchFolder } from "../support.js";
import { textTable, toCsv } from "../tables.js";
import { evaluated, holes, people, statuses } from "./support.js";

const [real, holdout, fresh] = ["real", "holdout", "fresh"].map((key) => people(1000, key));
const few = real.slice(0, 25);

describe("the verdict", () => {
  test("unseen real rows pass every check", async () => {
    const evaluation = await evaluated(real, fresh, { holdout, label: "left" });
    const attacks = ["singlingOut", "linkability", "inference", "membership"];
    const names = ["shapes", "trends", "detector", "exactCopies", "nearCopies", "dcrShare", "usefulness", ...attacks];
    expect(statuses(evaluation)).toEqual(Object.fromEntries(names.map((name) => [name, "pass"])));
    expect(evaluation.verdict.status).toBe("pass");
    const { usefulness } = evaluation.tables[0];
    expect(usefulness?.learners).toHaveLength(7);
    expect(usefulness?.task === "classification" && usefulness.mean.synthetic.f1).toBeGreaterThan(0.8);
    expect(evaluation.notes.join()).toContain("no guarantee");
  });

  test.each([
    ["with", holdout],
    ["without", undefined],
  ])("planted rows, 2 in 100, fail privacy %s a holdout", async (_, holdout) => {
    const evaluation = await evaluated(real, [...fresh.slice(20), ...real.slice(0, 20)], { holdout });
    expect(evaluation.tables[0].privacy?.exactCopies.synthetic).toBe(2);
    expect(statuses(evaluation)).toMatchObject({ exactCopies: "fail", shapes: "pass", trends: "pass" });
    expect(evaluation.verdict).toMatchObject({
      status: "fail",
      summary: expect.stringContaining("gives away real rows"),
    });
  });

  test("real rows with a little noise fail privacy without being copies", async () => {
    const nudged = real.map((row) => ({ ...row, income: Number(row.income) + 3 }));
    expect(statuses(await evaluated(real, nudged, { holdout }))).toMatchObject({
      exactCopies: "pass",
      nearCopies: "fail",
      dcrShare: "fail",
    });
  });

  test("shuffled columns fail trends, the detector and usefulness, and keep their shapes", async () => {
    const columns = Object.keys(real[0]).map(
      (name) => [name, new Random(name).shuffle(real.map((row) => row[name]))] as const,
    );
    const shuffled = real.map((_, row) => Object.fromEntries(columns.map(([name, cells]) => [name, cells[row]])));
    const evaluation = await evaluated(real, shuffled, { holdout, label: "income" });
    expect(statuses(evaluation)).toMatchObject({
      shapes: "pass",
      trends: "fail",
      detector: "fail",
      usefulness: "fail",
    });
    const { usefulness } = evaluation.tables[0];
    if (usefulness?.task !== "regression") throw new Error("a number is predicted by regression");
    expect(usefulness.mean.real.rmse).toBeGreaterThan(4500);
    expect(usefulness.mean.real.rmse).toBeLessThan(6500);
  });

  test("the detector names the column that gives rows away", async () => {
    const shifted = fresh.map((row) => ({ ...row, height: Number(row.height) + 20 }));
    const evaluation = await evaluated(real, shifted);
    expect(evaluation.tables[0].detector?.telltales[0].column).toBe("height");
    expect(evaluation.verdict.checks[0]).toMatchObject({
      name: "shapes",
      status: "fail",
      message: expect.stringContaining('"height"'),
    });
    expect(evaluation.tables[0].privacy).not.toHaveProperty("dcrShare");
    expect(evaluation.notes[0]).toMatch(/Without --holdout there is no DCR share/);
  });

  test("one outlier that makes a correlation is put down to chance", async () => {
    const outlier = { ...fresh[0], height: 450, score: 30 };
    const evaluation = await evaluated(real, fresh.with(0, outlier));
    const pair = evaluation.tables[0].pairs.find(({ columns }) => columns.join() === "height,score");
    expect(pair?.trendError.synthetic).toBeGreaterThan(20);
    expect(statuses(evaluation).trends).toBe("pass");
  });

  test("nulls that appear among numbers fail the shapes", async () => {
    const gappy = fresh.slice(0, 300).map((row, i) => ({ ...row, height: i % 2 ? null : row.height }));
    expect((await evaluated(real, gappy)).verdict.checks[0]).toMatchObject({
      status: "fail",
      message: expect.stringMatching(/nulls in "height"/),
    });
  });

  test("real addresses are noticed, and no value is repeated", async () => {
    const named = (rows: object[], prefix: string) =>
      rows.slice(0, 100).map((row, i) => ({ ...row, email: `${prefix}${i}@example.org` }));
    const evaluation = await evaluated(named(real, "Ada"), named(fresh, "Ada"));
    expect(statuses(evaluation).reusedText).toBe("fail");
    expect(JSON.stringify(evaluation)).not.toMatch(/Ada|north|basic/);
    expect(statuses(await evaluated(named(real, "Ada"), named(fresh, "Bo"))).reusedText).toBe("pass");
  });
});

describe("input", () => {
  test("columns that differ are listed", async () => {
    const other = few.map(({ age, plan, ...rest }) => ({ ...rest, years: age }));
    await expect(evaluated(few, other)).rejects.toMatchObject(
      failure("invalid_data", /synthetic table .* lacks "age", "plan", and it alone has "years"/),
    );
    const wider = few.map((row, i) => ({ ...row, note: i }));
    await expect(evaluated(few, few, { holdout: wider })).rejects.toMatchObject(
      failure("invalid_data", /holdout table .* alone has "note"/),
    );
  });

  test("another column order and a marker change nothing", async () => {
    const rows = fresh.slice(0, 60);
    const marked = rows.map((row, i) => ({ generated: i > 9, ...Object.fromEntries(Object.entries(row).reverse()) }));
    expect(await evaluated(real, marked)).toEqual(await evaluated(real, rows));
  });

  test("spellings of one value are equal", async () => {
    const spelt = textTable({ n: ["1", "2.5", "n/a"], ok: ["true", "false", null], zip: ["01", "02", "02"] });
    const respelt = textTable({ n: ["1.0", "2.50", "NULL"], ok: ["TRUE", "False", "?"], zip: ["1", "2", "2"] });
    expect((await evaluated(spelt, respelt)).tables[0]).toMatchObject({
      shapeError: { synthetic: 0 },
      privacy: { exactCopies: { synthetic: 100 } },
    });
  });

  test("dates and dressed numbers are compared as quantities", async () => {
    const spelt = textTable({
      day: ["30/01/2024", "02/02/2024", "03/02/2024", "04/02/2024"],
      cost: ["$1,000.50", "$2.00", "$3.00", "$4.00"],
    });
    const plain = textTable({
      day: ["2024-01-31", "2024-02-02", "2024-02-03", "2024-02-04"],
      cost: ["1000.5", "2", "3", "4"],
    });
    const queries = {
      queries: [
        { sql: "SELECT day, sum(cost) FROM data WHERE month(day) = 1 GROUP BY 1", answer: { "2024-01-31": 1000.5 } },
      ],
    };
    const evaluation = await evaluated(spelt, plain, { queries });
    expect(evaluation.tables[0].columns).toMatchObject(
      [25, 0].map((synthetic) => ({ comparedAs: "number", shapeError: { synthetic } })),
    );
    expect(evaluation.queries?.relativeError.synthetic).toBe(0);
  });

  test("frequent text is compared, and rare text is pooled", async () => {
    const towns = (prefix: string, common: number) =>
      times(20, (i) => ({ town: i < common ? "Oslo" : `${prefix}${i}` }));
    const { tables } = await evaluated(towns("a", 10), towns("b", 15), {
      schema: { columns: { town: { type: "text", minCount: 5 } } },
    });
    expect(tables[0].columns[0]).toMatchObject({ shapeError: { synthetic: 25 }, reused: { synthetic: 0 } });
  });

  test("a schema decides how a column is compared", async () => {
    const [a, b] = [
      [1, 3],
      [2, 4],
    ].map((codes) => codes.map((code) => ({ code })));
    expect((await evaluated(a, b)).tables[0].shapeError).toEqual({ synthetic: 50 });
    expect(
      (await evaluated(a, b, { schema: { columns: { code: { type: "category" } } } })).tables[0].shapeError,
    ).toEqual({ synthetic: 100 });
  });

  test("empty, constant, huge and id columns give no NaN", async () => {
    const awkward = (key: number, lost: number | null) =>
      times(40, (i) => ({
        id: `${key}-${i}`,
        empty: null,
        none: null,
        one: 7,
        word: "a",
        lost,
        huge: (i % 2 ? 1 : -1) * 1e308,
        y: i % 2,
      }));
    const schema = { primaryKey: "id", columns: { none: { type: "number" as const } } };
    const evaluation = await evaluated(awkward(1, 1), awkward(2, null), { holdout: awkward(3, 1), label: "y", schema });
    expect(holes(evaluation)).toEqual([]);
    const [{ columns, usefulness }] = evaluation.tables;
    expect(columns.map(({ shapeError }) => shapeError?.synthetic)).toEqual([undefined, 0, 0, 0, 0, 100, 0, 0]);
    expect(usefulness?.task).toBe("classification");
  });

  test("one row, or nothing but ids, is evaluated as far as it can be", async () => {
    const single = await evaluated([{ a: 1, b: 2 }], [{ a: 1, b: 3 }], { holdout: [{ a: 2, b: 2 }] });
    const ids = await evaluated([{ id: 1 }], [{ id: 1 }], { schema: { columns: { id: { type: "id" } } } });
    expect(holes([single, ids])).toEqual([]);
    expect(single.tables[0].notes.join()).toMatch(/detector needs 30 rows/);
    expect(ids.verdict).toMatchObject({ status: "warn", summary: "Nothing could be checked." });
  });

  test.each([
    [[], {}, "invalid_data", /synthetic table has no rows/],
    [{ few }, {}, "invalid_data", /real data is a table and the synthetic data a database/],
    [few, { label: "lefd", holdout: few }, "invalid_option", /unknown column "lefd"; the nearest are "left"/],
    [
      few.map((row) => ({ ...row, left: "maybe" })),
      { label: "left", holdout: few },
      "invalid_data",
      /no synthetic row has a value of the label/,
    ],
    [few, { holdOut: few }, "invalid_option", /no option "holdOut"/],
  ])("a mistake is explained (%#)", async (synthetic, options, code, message) => {
    await expect(evaluated(few, synthetic, options)).rejects.toMatchObject(failure(code, message));
  });
});

describe("the page", () => {
  test("is written beside the result", async () => {
    const html = join(scratchFolder(), "report.html");
    const { verdict } = await evaluated(real.slice(0, 100), fresh.slice(0, 100), { html });
    expect(readFileSync(html, "utf8")).toContain(verdict.summary);
  });

  test("never replaces an input", async () => {
    const path = scratchFile(toCsv(few));
    await expect(evaluated(few, few, { holdout: path, html: path })).rejects.toMatchObject({ code: "cannot_write" });
    expect(readFileSync(path, "utf8")).toBe(toCsv(few));
  });

  test("is not left behind by an abort, nor is any program", async () => {
    const [folder, controller] = [scratchFolder(), new AbortController()];
    const onProgress = ({ phase, done }: { phase: string; done: number }) => {
      if (phase.startsWith("learning") && done === 6) controller.abort();
    };
    const options = {
      holdout: few,
      label: "left",
      html: join(folder, "report.html"),
      signal: controller.signal,
      onProgress,
    };
    await expect(evaluated(few, few, options)).rejects.toMatchObject({ code: "aborted" });
    expect([readdirSync(folder), countOpenPrograms()]).toEqual([[], 0]);
  });
});
