import { describe, expect, test } from "vitest";
import { indices } from "../../src/base/arrays.js";
import { Random } from "../../src/base/random.js";
import { truePositiveRate } from "../../src/evaluate/attacks/membership.js";
import { riskOf } from "../../src/evaluate/attacks/risk.js";
import type { Attacks, Evaluation } from "../../src/evaluate/evaluation.js";
import { evaluate, fit } from "../../src/index.js";
import { KdTree, MISMATCH } from "../../src/ml/kd-tree.js";
import { times } from "../statistics.js";
import { failure } from "../support.js";
import { evaluated, holes, people, run, statuses } from "./support.js";

const NAMES = ["singlingOut", "linkability", "inference", "membership"] as const;
const attacksOf = ({ tables }: Evaluation, table = 0): Attacks => tables[table].privacy?.attacks as Attacks;
const privacyPasses = ({ verdict }: Evaluation): boolean =>
  verdict.checks.some(({ topic, status }) => topic === "privacy" && status === "pass");

describe("the measures", () => {
  test("a risk is the share of the control's failures that the attack turns into successes", () => {
    const measure = (people: number) => riskOf({ real: { rate: 0.6, people }, holdout: { rate: 0.2, people } });
    expect(measure(100).risk).toBeCloseTo(0.5);
    // By the delta method, 2.576 standard errors are 0.017 for 10,000 people.
    expect(measure(10_000).interval).toEqual([expect.closeTo(0.483, 3), expect.closeTo(0.517, 3)]);
    expect(measure(100).interval[0]).toBeLessThan(0.35);
  });

  test("scores that all tie find members only at the rate of false positives", () => {
    const [ties, ranks] = [new Float64Array(100), Float64Array.from(indices(100))];
    expect(truePositiveRate({ real: ties, holdout: ties }, 0.1)).toBeCloseTo(0.1);
    expect(truePositiveRate({ real: ranks.map((rank) => rank + 30), holdout: ranks }, 0.1)).toBeCloseTo(0.4);
  });

  test("the k-d tree finds the row that each query is a slightly moved copy of", async () => {
    const [count, width, random] = [3000, 12, new Random("tree")];
    const coordinates = new Int32Array(2 * count * width).map(() => random.below(MISMATCH));
    for (let i = 0; i < count * width; i++) coordinates[count * width + i] = coordinates[i] + random.below(400) - 200;
    const tree = new KdTree({ coordinates, width }, indices(count), random);
    const { found } = await tree.search(indices(2 * count).subarray(count), 1, run);
    expect(found).toEqual(indices(count));
  });
});

describe("one table", () => {
  const [real, fresh, holdout] = ["real", "fresh", "holdout"].map((key) => people(800, key));

  test("each risk rises with the share of real rows, from 0 to nearly 1", async () => {
    const results: Evaluation[] = [];
    for (const copied of [0, 80, 400, 800])
      results.push(await evaluated(real, [...real.slice(0, copied), ...fresh.slice(copied)], { holdout }));
    for (const name of NAMES) {
      const risks = results.map((each) => attacksOf(each)[name].risk);
      expect(new Set(risks).size, name).toBe(4);
      expect(risks, name).toEqual(risks.toSorted());
      expect(attacksOf(results[0])[name].interval[0], name).toBe(0);
      expect(risks[3], name).toBeGreaterThan(0.8);
      expect([statuses(results[0])[name], statuses(results[2])[name]], name).toEqual(["pass", "fail"]);
    }
    const listed = results[1].tables[0].privacy?.rowsAtRisk?.map(({ row }) => row) ?? [];
    expect(listed.filter((row) => row >= 1 && row <= 80)).toHaveLength(10);
    expect(results.flatMap((each) => holes(each))).toEqual([]);
  });

  test("copies with small noise are caught", async () => {
    const random = new Random("noise");
    const noisy = real.map((row) => ({
      ...row,
      income: Math.round(Number(row.income) + 150 * random.normal()),
      height: Number((Number(row.height) + 0.15 * random.normal()).toFixed(2)),
    }));
    const { singlingOut, membership } = attacksOf(await evaluated(real, noisy, { holdout }));
    expect(Math.min(singlingOut.risk, membership.risk)).toBeGreaterThan(0.8);
  });

  test("the model gives its rows away if it is trained far too long, and not otherwise", async () => {
    const [few, others] = [real.slice(0, 100), holdout.slice(0, 200)];
    const byLoss = async (steps: number): Promise<[number, number] | undefined> => {
      const model = await fit(few, { preset: "fast", steps, seed: 1, threads: 1 });
      const { membership } = attacksOf(await evaluated(few, fresh.slice(0, 100), { holdout: others, model }));
      return membership.methods.find(({ method }) => method === "denoisingLoss")?.interval;
    };
    expect((await byLoss(5))?.[0]).toBe(0);
    expect((await byLoss(300))?.[0]).toBeGreaterThan(0.5);
  });

  test("the default denoiser of a small table is narrow, unless it is to train beyond its budget", async () => {
    const widthAfter = async (steps: number): Promise<unknown> =>
      (await fit(real.slice(0, 20), { steps, seed: 1, threads: 1 })).tables[0].spec.architecture;
    expect([await widthAfter(1), await widthAfter(56)]).toMatchObject([{ width: 32 }, { width: 128 }]);
  });

  test("the default model of a small table does not store the numbers of rows that categories tell apart", async () => {
    const random = new Random("telling");
    const draw = () =>
      times(1000, () =>
        Object.fromEntries([
          ...times(4, (column) => [`kind${column}`, `level ${random.below(20)}`]),
          ...times(8, (column) => [`size${column}`, Number(random.normal().toFixed(2))]),
        ]),
      );
    const [members, others] = [draw(), draw()];
    const model = await fit(members, { seed: 1, threads: 1 });
    const { membership } = attacksOf(await evaluated(members, draw(), { holdout: others, model }));
    expect(membership.methods.find(({ method }) => method === "denoisingLoss")?.risk).toBeLessThan(0.1);
  });

  test("without a holdout it says that no attack was made, and refuses a model", async () => {
    const evaluation = await evaluated(real.slice(0, 50), fresh.slice(0, 50));
    expect(attacksOf(evaluation)).toBeUndefined();
    expect(evaluation.notes).toContainEqual(expect.stringMatching(/attacks were not made/));
    await expect(evaluated(real, fresh, { model: "any.relddpm" })).rejects.toMatchObject(
      failure("invalid_option", /--model needs --holdout/),
    );
  });

  test.each([
    ["holdout_overlaps", [...real.slice(0, 20), ...holdout.slice(0, 180)]],
    ["holdout_too_small", holdout.slice(0, 30)],
  ])("%s passes nothing", async (code, rows) => {
    const evaluation = await evaluate(real.slice(0, 300), fresh.slice(0, 300), { holdout: rows, seed: 1, threads: 1 });
    expect(evaluation.warningDetails.map((warning) => warning.code)).toEqual([code]);
    expect([evaluation.verdict.status, privacyPasses(evaluation)]).toEqual(["warn", false]);
  });
});

/** Five visits of each patient. Ids count from 1 whatever the key. */
function visits(count: number, key: string) {
  const random = new Random("visits", key);
  return times(count, (patient) => {
    const [born, level] = [1930 + random.below(70), 6 + random.normal()];
    return times(5, (visit) => ({
      patient_id: `P${String(patient + 1).padStart(4, "0")}`,
      born,
      day: 90 * visit + random.below(60),
      sugar: Number((level + 0.3 * random.normal()).toFixed(2)),
    }));
  }).flat();
}

describe("histories", () => {
  const [real, fresh, holdout] = ["real", "fresh", "holdout"].map((key) => visits(120, key));
  const renamed = real.map((row) => ({ ...row, patient_id: `Q${row.patient_id}` }));

  test("the unit is the person, and ids that merely count alike are neither an overlap nor a leak", async () => {
    const evaluation = await evaluated(real, fresh, { holdout });
    expect(evaluation.tables[0].control).toEqual({
      person: 'the rows with the same "patient_id"',
      people: { real: 120, holdout: 120 },
    });
    expect(statuses(evaluation)).toMatchObject({ membership: "pass", identifiers: "pass" });
  });

  test("real histories under new ids fail", async () => {
    expect(statuses(await evaluated(real, renamed, { holdout }))).toMatchObject({
      singlingOut: "fail",
      membership: "fail",
      identifiers: "pass",
    });
  });

  test("other rows of the same people are no holdout", async () => {
    const [early, late] = [real.filter((_, row) => row % 5 < 3), real.filter((_, row) => row % 5 >= 3)];
    const evaluation = await evaluated(early, fresh, { holdout: late });
    expect(evaluation.tables[0].control?.fault).toBe("overlap");
    expect([attacksOf(evaluation), privacyPasses(evaluation)]).toEqual([undefined, false]);
  });

  test.each([{}, { schema: { columns: { patient_id: { type: "category" as const } } } }])(
    "a real id with a true year of birth fails, however it is typed (%#)",
    async (options) => {
      const leaking = fresh.map((row, i) => ({ ...row, born: real[i].born }));
      expect(statuses(await evaluated(real, leaking, options)).identifiers).toBe("fail");
    },
  );
});

test("a cell that follows from a serial id makes neither a leak nor an overlap", async () => {
  const [real, fresh, holdout] = ["real", "fresh", "holdout"].map((key) =>
    people(100, key).map(({ age, height }, id) => ({ id, shift: id % 7, age, height })),
  );
  const evaluation = await evaluated(real, fresh, { holdout });
  expect([statuses(evaluation).identifiers, evaluation.tables[0].control?.fault]).toEqual(["pass", undefined]);
});

test("one address at a domain of the fakes matches by chance, and one elsewhere does not", async () => {
  const statusAt = async (domain: string) => {
    const users = (key: string) =>
      people(60, key).map(({ age }, i) => ({ age, email: `${i === 0 ? "" : key}mary.hill${i * 37}@${domain}` }));
    const fresh = users("fresh").map((row, i) => (i === 0 ? row : { ...row, email: `x${i}@other.test` }));
    return statuses(await evaluated(users("real"), fresh)).identifiers;
  };
  expect([await statusAt("example.com"), await statusAt("corp.test")]).toEqual(["pass", "fail"]);
});

test("one real secret fails, in any column and within other text, and is not shown", async () => {
  const users = (key: string) => {
    const random = new Random("users", key);
    const token = (): string => times(32, () => "0123456789abcdef"[random.below(16)]).join("");
    return times(100, (i) => ({ age: 20 + random.below(50), api_token: i % 20 ? null : token(), note: "none" }));
  };
  const [real, fresh] = [users("real"), users("fresh")];
  expect(statuses(await evaluated(real, fresh)).identifiers).toBe("pass");
  const leaking = fresh.with(7, { ...fresh[7], note: `{"key": "${real[0].api_token}"}` });
  const evaluation = await evaluated(real, leaking);
  expect(evaluation.tables[0].identifiers).toEqual([{ column: "api_token", values: 5, found: 1, foundIn: ["note"] }]);
  expect(evaluation.verdict.status).toBe("fail");
  expect(JSON.stringify(evaluation)).not.toContain(real[0].api_token);
});
