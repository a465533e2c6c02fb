/** On random databases, every job's output meets all constraints and all that its summary claims, or the job is refused. */
import { afterAll, expect, test } from "vitest";
import { complete, type Database, fit, impute, oversample, RelddpmError, synthesize } from "../../src/index.js";
import { type Rows, rowsOf } from "../databases/support.js";
import { times } from "../statistics.js";
import { inSqlite } from "../stores/support.js";
import { brokenBy, type Claims, CONDITIONS, randomDatabase } from "./random-database.js";

/** A longer search: `PROPERTY_SEEDS=100 npx vitest run test/constraints/property.test.ts`. */
const SEEDS = times(Number(process.env.PROPERTY_SEEDS ?? 3), (seed) => seed + Number(process.env.PROPERTY_START ?? 0));
const outcomes = { right: 0, refused: 0 };

function claimsOf(summary): Claims {
  const tables = summary.tables ?? [{ name: "t0", training: summary.training }];
  const rules = tables.flatMap(({ name, training }) => (training?.rules ?? []).map(({ sql }) => [name, sql]));
  return { rules, facts: summary.facts };
}

async function expectRightOrRefused(
  tables,
  job: (options) => Promise<Rows>,
  extra: Claims["rules"] = [],
): Promise<void> {
  let claims: Claims = {};
  const onSummary = (summary): void => {
    claims = claimsOf(summary);
    if (process.env.PROPERTY_LOG && summary.warnings.length)
      console.log(expect.getState().currentTestName, summary.warnings);
  };
  try {
    const rows = await job({ onSummary, threads: 1 });
    expect(brokenBy(rows, tables, { ...claims, rules: [...(claims.rules ?? []), ...extra] })).toEqual([]);
    outcomes.right++;
  } catch (error) {
    if (!(error instanceof RelddpmError) || error.code !== "unsatisfiable") throw error;
    if (process.env.PROPERTY_LOG)
      console.log(expect.getState().currentTestName, "REFUSED", error.message, JSON.stringify(tables));
    outcomes.refused++;
  }
}

// Refusing everything would pass too.
afterAll(() => expect(outcomes.right).toBeGreaterThan(3 * outcomes.refused));

const training = (seed: number, tables) =>
  ({ seed, preset: "fast", steps: 40, rule: tables.flatMap(({ rules }) => rules) }) as const;

test.each(SEEDS)("database %i is synthesized, at scale and under a condition", async (seed) => {
  const { path, tables, random } = randomDatabase(seed, 2 + (seed % 2));
  const model = await fit<Database>(path, { ...training(seed, tables), keep: false, threads: 1 });
  const [scale, chunkRows] = [[0.5, 1, 2][random.below(3)], random.uniform() < 0.5 ? 400 : undefined];
  await expectRightOrRefused(tables, async (options) =>
    rowsOf(await model.sample({ ...options, seed, scale, chunkRows })),
  );
  const [{ name }, sql] = [tables[random.below(tables.length)], CONDITIONS[random.below(CONDITIONS.length)]];
  const where = `${name}.${sql}`;
  const sampled = async (options) => rowsOf(await model.sample({ ...options, seed, scale: 0.5, where }));
  await expectRightOrRefused(tables, sampled, [[name, `coalesce(${sql}, false)`]]);
});

test.each(SEEDS)("database %i is completed", async (seed) => {
  const { path, tables } = randomDatabase(1000 + seed, 2);
  inSqlite(path, "SELECT 1", "PRAGMA foreign_keys = OFF; DELETE FROM t0 WHERE id % 9 = 0");
  const [[most]] = inSqlite(path, "SELECT max(n) FROM (SELECT count(up_id) AS n FROM t1 GROUP BY up_id)");
  const expected = { "t1.up_id": Math.min(2, Number(most)) };
  await expectRightOrRefused(tables, async (options) =>
    rowsOf(await complete(path, { ...options, ...training(seed, tables), expect: expected })),
  );
});

test.each(SEEDS)("table %i is synthesized, oversampled and imputed", async (seed) => {
  const { path, tables } = randomDatabase(2000 + seed, 1);
  const jobs = [
    (options) => synthesize(path, { ...options, scale: 1.5 }),
    (options) => oversample(path, { ...options, label: "kind", share: "b=0.5" }),
    (options) => {
      inSqlite(path, "SELECT 1", "UPDATE t0 SET made = NULL, slot = NULL WHERE id % 7 = 0");
      return impute(path, { ...options, columns: "made,slot" });
    },
  ];
  for (const job of jobs)
    await expectRightOrRefused(tables, async (options) => ({
      t0: (await job({ ...options, ...training(seed, tables) })).toObjects(),
    }));
});
