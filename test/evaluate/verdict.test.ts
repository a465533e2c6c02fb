import { describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import type { TableEvaluation } from "../../src/evaluate/evaluation.js";
import { checkTable } from "../../src/evaluate/table.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";
import { evaluated, people, statuses } from "./support.js";

const KEYS = ["real", "fresh", "holdout"];

/** The statuses of a table that has only the given figures. */
function judged(figures: Partial<TableEvaluation>): Record<string, string> {
  const rows = { real: 230, synthetic: 230, holdout: 230 };
  const table = { name: "t", rows, columns: [], pairs: [], notes: [], ...figures };
  const checks = checkTable(table, undefined, { comparable: true, holdsRealRows: false });
  return Object.fromEntries(checks.map(({ name, status }) => [name, status]));
}

/** Rows of so few kinds that each equals a real one by chance. */
function coarse(key: string, label: (row: number) => object): object[] {
  const random = new Random("coarse", key);
  return times(200, (row) => ({ ...label(row), a: "xyz"[random.below(3)], b: "uvw"[random.below(3)] }));
}

describe("privacy", () => {
  test.each([
    [16, "pass"],
    [230, "fail"],
  ])("a DCR share of 81 among %i untied rows is a %s", (rowsUntied, status) => {
    const none = { synthetic: 0, holdout: 0, real: 0 };
    const privacy = { exactCopies: none, nearCopies: none, rowsSearched: 230, dcrShare: { synthetic: 81, rowsUntied } };
    expect(judged({ privacy }).dcrShare).toBe(status);
  });

  test.each([
    [114, "pass"],
    [5000, "fail"],
  ])("without a holdout, 16 near copies in 100 against 2 on %i rows are a %s", (count, status) => {
    const privacy = {
      exactCopies: { synthetic: 0, real: 0 },
      nearCopies: { synthetic: 16, real: 2 },
      rowsSearched: count,
    };
    expect(judged({ privacy, rows: { real: count, synthetic: count } }).nearCopies).toBe(status);
  });

  test("tied rows are not counted as untied", async () => {
    const [real, fresh, holdout] = KEYS.map((key) => coarse(key, () => ({})));
    const odd = times(3, () => ({ a: "odd", b: "odd" }));
    const { tables } = await evaluated([...real, ...odd], [...fresh, ...odd], { holdout });
    expect(tables[0].privacy?.dcrShare).toEqual({ synthetic: 100, rowsUntied: 3 });
  });

  test("ties do not favour the larger side", async () => {
    const days = (key: string, count: number) => {
      const random = new Random("days", key);
      return times(count, () => ({ day: random.below(1000) }));
    };
    const { tables } = await evaluated(days("real", 2000), days("fresh", 2000), { holdout: days("holdout", 500) });
    expect(Math.abs((tables[0].privacy?.dcrShare?.synthetic ?? 0) - 50)).toBeLessThan(6);
  });

  test("planted rows that only their ids give away fail", async () => {
    const [real, fresh, holdout] = KEYS.map((key) => coarse(key, (row) => ({ id: `${key}-${row}` })));
    const planted = [...real.slice(0, 10), ...fresh.slice(10)];
    expect(statuses(await evaluated(real, planted, { holdout }))).toMatchObject({
      exactCopies: "pass",
      wholeCopies: "fail",
    });
  });

  test("ids that count from 1 on both sides make copies by chance", async () => {
    const [real, fresh, holdout] = KEYS.map((key) =>
      coarse(key, (row) => ({ id: key === "holdout" ? 500 + row : row })),
    );
    const evaluation = await evaluated(real, fresh, { holdout });
    expect(evaluation.tables[0].privacy?.wholeCopies?.synthetic).toBeGreaterThan(5);
    expect(statuses(evaluation).wholeCopies).toBe("pass");
  });

  test("two planted rows in a hundred fail", async () => {
    const [real, fresh, holdout] = KEYS.map((key) => people(100, key));
    const planted = [...real.slice(0, 2), ...fresh.slice(2)];
    expect(statuses(await evaluated(real, planted, { holdout })).exactCopies).toBe("fail");
  });

  test.each([
    ["long", (word: string) => `${word}@example.org`, "fail"],
    ["short", (word: string) => word, "pass"],
  ])("%s text that is real in 4 rows of 100", async (_, spell, status) => {
    const [real, fresh, holdout] = KEYS.map((key) => coarse(key, (row) => ({ t: spell(`${key[0]}${row}`) })));
    const options = { holdout, schema: { columns: { t: { type: "text" as const } } } };
    const evaluation = await evaluated(real, [...real.slice(0, 8), ...fresh.slice(8)], options);
    expect(statuses(evaluation).reusedText).toBe(status);
    expect(JSON.stringify(evaluation)).not.toContain("No row holds");
  });

  test("one phrase that is rare only among the real rows is no leak", async () => {
    const [real, fresh] = [1, 5].map((count, i) =>
      coarse(KEYS[i], (row) => ({ t: row < count ? "Nothing to report" : null })),
    );
    const evaluation = await evaluated(real, fresh, { schema: { columns: { t: { type: "text" } } } });
    expect(evaluation.tables[0].columns[0].reused?.synthetic).toBe(2.5);
    expect(statuses(evaluation).reusedText).toBe("pass");
  });

  test("without a holdout, a jittered copy fails and fresh rows pass", async () => {
    const [real, fresh] = KEYS.map((key) => people(300, key));
    const jittered = await evaluated(
      real,
      real.map((row) => ({ ...row, income: Number(row.income) + 1 })),
    );
    expect(statuses(jittered)).toMatchObject({ exactCopies: "pass", nearCopies: "fail", detector: "fail" });
    expect(jittered.verdict.summary).toMatch(/^The synthetic data gives away real rows\./);
    expect(statuses(await evaluated(real, fresh))).toMatchObject({ nearCopies: "pass", detector: "pass" });
  });

  test("one row passes nothing", async () => {
    const { verdict } = await evaluated([{ a: 1.5, b: "x" }], [{ a: 2.5, b: "y" }]);
    expect(verdict.summary).toBe("Nothing could be checked.");
  });
});

describe("fidelity", () => {
  function measures(key: string, shift: number, sparse: readonly number[]): object[] {
    const random = new Random("measures", key);
    return times(1000, (row) => ({
      ...Object.fromEntries([..."vwxyz"].map((name) => [name, shift + random.normal()])),
      sparse: sparse[row] ?? null,
    }));
  }
  const real = measures("real", 0, [1.5, 7.5, 3.5]);

  test.each([[[9.5, 2.5, 4.5]], [[9.5, 2.5]], [[]]])("a nearly empty column of %j is no fault", async (sparse) => {
    expect(statuses(await evaluated(real, measures("fresh", 0, sparse)))).toMatchObject({
      shapes: "pass",
      trends: "pass",
    });
  });

  test("a nearly empty column hides no shift, and one that the holdout has too is no fault", async () => {
    const shifted = measures("fresh", 0.35, [2.5, 6.5, 4.5]);
    expect(statuses(await evaluated(real, shifted)).shapes).not.toBe("pass");
    const holdout = measures("holdout", 0.4, [2.5, 6.5, 4.5]);
    expect(statuses(await evaluated(real, shifted, { holdout })).shapes).toBe("pass");
  });

  test.each([
    [0.82, 0.52, 114, "fail"],
    [0.7, 0.5, 30, "pass"],
    [0.85, 0.84, 1000, "pass"],
  ])("an AUC of %f beside %f on %i rows is a %s", (synthetic, holdout, rows, status) => {
    expect(
      judged({ detector: { auc: { synthetic, holdout }, against: "holdout", rows, telltales: [] } }).detector,
    ).toBe(status);
  });

  test("constant and empty columns are not blamed", async () => {
    const rows = (level: string) => times(100, (row) => ({ one: "k", none: null, kind: row % 10 ? level : "other" }));
    const { verdict } = await evaluated(rows("a"), rows("b"));
    expect(verdict.checks[0].message).toContain('in "kind"');
    expect(JSON.stringify(verdict)).not.toMatch(/\bone\\"|none/);
  });
});

describe("options", () => {
  const [real, fresh] = KEYS.map((key) => people(25, key).map((row, id) => ({ id, ...row })));

  test("an id is no label", async () => {
    await expect(evaluated(real, fresh, { label: "id", holdout: fresh })).rejects.toMatchObject(
      failure("invalid_option", /label "id" is an id/),
    );
  });

  test.each([
    [{ holdout: real.toReversed() }, [expect.stringMatching(/same rows as the real data/)]],
    [{ label: "left" }, [expect.stringMatching(/--label has no effect/)]],
    [{ holdout: fresh }, [expect.stringMatching(/too small to tell: it has 25 people/)]],
  ])("a useless one is warned of (%#)", async (options, expected) => {
    const warnings: string[] = [];
    await evaluated(real, fresh, { ...options, onWarning: (message) => warnings.push(message) });
    expect(warnings).toEqual(expected);
  });
});
