import { Random } from "../../src/base/random.js";
import { Run } from "../../src/base/run.js";
import type { Evaluation, Status } from "../../src/evaluate/evaluation.js";
import { type EvaluateOptions, evaluate } from "../../src/index.js";
import type { Field, Frame } from "../../src/ml/frame.js";
import { times } from "../statistics.js";

export const run = new Run({ threads: 1 });

export function evaluated(
  real: Parameters<typeof evaluate>[0],
  synthetic: Parameters<typeof evaluate>[1],
  options: EvaluateOptions = {},
): Promise<Evaluation> {
  return evaluate(real, synthetic, { seed: 1, threads: 1, ...options });
}

/** Each check's status, by its name and, in a database, its subject. */
export function statuses({ verdict }: Evaluation): Record<string, Status> {
  return Object.fromEntries(
    verdict.checks.map(({ name, subject, status }) => [subject ? `${name} ${subject}` : name, status]),
  );
}

/** Independent draws from one population. `income` follows `age`, `plan` follows `region`, and `left` both. */
export function people(count: number, key: string): Record<string, string | number | null>[] {
  const random = new Random("people", key);
  return times(count, () => {
    const age = 45 + 12 * random.normal();
    const region = ["north", "south", "west"][random.below(3)];
    const plan = (region === "north") === random.uniform() < 0.9 ? "plus" : "basic";
    return {
      age: Math.round(age),
      income: Math.round(900 * age + 5000 * random.normal()),
      height: Number((170 + 9 * random.normal()).toFixed(1)),
      score: random.uniform() < 0.2 ? null : Number(random.normal().toFixed(2)),
      region,
      plan,
      left: age + (plan === "plus" ? 10 : 0) + 3 * random.normal() < 38 ? "yes" : "no",
    };
  });
}

export const numbers = (values: readonly number[]): Field => ({
  name: "x",
  kind: "number",
  levels: 0,
  values: Float64Array.from(values),
});

export const category = (
  values: readonly number[],
  levels = Math.max(...values.filter(Number.isFinite)) + 1,
): Field => ({
  ...numbers(values),
  kind: "category",
  levels,
});

export const frameOf = (...fields: Field[]): Frame => ({ fields, rows: fields[0].values.length });

/** The paths at which a result holds null, which is what JSON makes of NaN and Infinity. */
export function holes(value: unknown, path = ""): string[] {
  if (value === null || (typeof value === "string" && /NaN|undefined|Infinity/.test(value))) return [path];
  return typeof value === "object" ? Object.entries(value).flatMap(([key, each]) => holes(each, `${path}.${key}`)) : [];
}
