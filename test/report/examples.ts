/** Pages made by `evaluate` from generated data. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Random } from "../../src/base/random.js";
import { type EvaluateOptions, evaluate } from "../../src/index.js";
import { times } from "../statistics.js";
import { scratchFolder } from "../support.js";

type Data = Parameters<typeof evaluate>[0];

/** The page's path and source, and the evaluation that it shows. */
export async function makePage(real: Data, synthetic: Data, options: EvaluateOptions = {}) {
  const path = join(scratchFolder(), "report.html");
  const evaluation = await evaluate(real, synthetic, { seed: 1, threads: 1, ...options, html: path });
  return { path, source: readFileSync(path, "utf8"), evaluation };
}

/** `income` follows `age`, and so does `retired`. Every `seed` draws from one population. */
export function people(seed: string, count = 600) {
  const random = new Random("people", seed);
  return times(count, (row) => {
    const age = Math.round(45 + 12 * random.normal());
    return {
      id: `${seed}-${7000 + row}`,
      name: `Person ${seed}${row}`,
      age,
      income: Math.round(1000 * age + 8000 * random.normal()),
      town: ["Leeds", "York", "Hull"][random.below(3)],
      retired: age + 5 * random.normal() > 55,
    };
  });
}

export const HOSTILE_NAMES = [
  "<script>",
  "</text></svg><img src=x>",
  '"><script>alert(1)</script>',
  "&lt;b&gt;",
  "a_name_with_no_place_to_break_".repeat(10),
];
export const HOSTILE_VALUE = "<img src=x onerror=alert(1)>";

/** Markup for names and values, in columns that depend on each other. */
export function hostile(seed: string) {
  return people(seed).map(({ age, income, town, retired }, row) => {
    const cells = [age, income, town === "York" ? HOSTILE_VALUE : town.repeat(30), retired, row % 50];
    return Object.fromEntries(HOSTILE_NAMES.map((name, i) => [name, cells[i]]));
  });
}

/** Columns that share one factor. `measure_7` is off by `shift`. */
export function wide(seed: string, columns: number, shift = 0) {
  const random = new Random("wide", seed);
  return times(300, () => {
    const factor = random.normal();
    const value = (i: number): number => Math.cos(i) * factor + random.normal() + (i === 7 ? shift : 0);
    return Object.fromEntries(times(columns, (i) => [`measure_${i}`, Number(value(i).toFixed(3))]));
  });
}

export const SHOP_SCHEMA = {
  tables: {
    people: { primaryKey: "id" },
    orders: { primaryKey: "id", foreignKeys: [{ columns: "person", references: "people" }] },
  },
};

/** People have up to three orders, but the first has `busiest`. */
export function shop(seed: string, busiest = 1) {
  const random = new Random("shop", seed);
  const buyers = people(seed);
  const orders = buyers
    .flatMap((buyer, row) => times(row === 0 ? busiest : random.below(4), () => buyer))
    .map(({ id, income }, row) => ({
      id: `order-${row}`,
      person: id,
      total: Math.round(income / 5 + 2000 * random.normal()) / 100,
      paid: random.uniform() < 0.8,
    }));
  return { people: buyers, orders };
}
