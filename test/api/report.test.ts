import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { type SynthesizeOptions, type SynthesizeSummary, synthesize, Table } from "../../src/index.js";
import { buildKeyGraph } from "../../src/relational/key-graph.js";
import { findPersonTable, type PersonTable } from "../../src/relational/people.js";
import { splitPeople } from "../../src/relational/split-people.js";
import type { Declaration } from "../../src/schema/schema.js";
import { people } from "../evaluate/support.js";
import { times } from "../statistics.js";
import { failure, scratchFolder } from "../support.js";

async function reported(data: Parameters<typeof synthesize>[0] | object[], options: SynthesizeOptions = {}) {
  const report = join(scratchFolder(), "report.html");
  const summaries: SynthesizeSummary[] = [];
  const own = { preset: "fast", steps: 5, seed: 1, threads: 1, report } as const;
  await synthesize(data as object[], { ...own, ...options, onSummary: (summary) => summaries.push(summary) });
  return { ...summaries[0], page: readFileSync(report, "utf8") };
}

test("a table keeps its size, and rows at risk have their numbers in the input", async () => {
  const { rows, report, page } = await reported(people(400, "report"));
  const [table] = report?.evaluation.tables ?? [];
  expect([rows, report?.heldOutPeople, table.rows]).toEqual([400, 80, { real: 320, synthetic: 400, holdout: 80 }]);
  expect(page).toMatch(/Singling out[\s\S]*Rows most at risk[\s\S]*What remains untested/);
  expect(page).toContain(table.privacy?.rowsAtRisk?.map(({ row }) => row).join(", "));
});

test("histories are set aside whole", async () => {
  const random = new Random("visits");
  const visits = times(800, (i) => ({
    patient_id: 5000 + (i >> 2),
    day: 30 * (i % 4) + random.below(20),
    dose: random.below(90),
  }));
  const { rows, report } = await reported(visits);
  expect(report).toMatchObject({ heldOutPeople: 60, heldOutRows: 240 });
  expect(report?.evaluation.tables[0].control).toMatchObject({ people: { real: 140, holdout: 60 } });
  expect(rows).toBe(800);
});

test("every table of a database keeps its size, and products are on both sides", async () => {
  const random = new Random("shop");
  const { tables, report, warnings } = await reported({
    customers: times(300, (i) => ({ id: i + 1, age: 18 + random.below(60) })),
    products: times(60, (i) => ({ id: i + 1, price: 1 + random.below(900) })),
    orders: times(900, (i) => ({
      id: i + 1,
      customer_id: 1 + random.below(300),
      product_id: 1 + random.below(60),
      total: random.below(500),
    })),
  });
  expect(Object.fromEntries(tables?.map(({ name, rows }) => [name, rows]) ?? [])).toEqual({
    customers: 300,
    products: 60,
    orders: 900,
  });
  const controls = Object.fromEntries(report?.evaluation.tables.map(({ name, control }) => [name, control]) ?? []);
  expect(controls.customers).toEqual({ person: "one row", people: { real: 240, holdout: 60 } });
  expect([controls.orders?.person, controls.orders?.fault]).toEqual([
    expect.stringContaining('"customers"'),
    undefined,
  ]);
  expect([controls.products?.fault, warnings]).toEqual(["shared", []]);
});

test("the training rows refer to nobody who is set aside", () => {
  const random = new Random("network");
  const rows = {
    users: times(300, (i) => ({ id: i, boss: i === 0 ? null : random.below(i) })),
    messages: times(900, (id) => ({ id, sender: random.below(300), reader: random.below(300) })),
    likes: times(900, (id) => ({ id, message: random.below(900) })),
  };
  const keyed = (keys: Record<string, string>): Declaration => ({
    primaryKey: ["id"],
    foreignKeys: Object.entries(keys).map(([column, references]) => ({ columns: [column], references })),
  });
  const declarations = {
    users: keyed({ boss: "users" }),
    messages: keyed({ sender: "users", reader: "users" }),
    likes: keyed({ message: "messages" }),
  };
  const tables = new Map(Object.entries(rows).map(([name, own]) => [name, Table.fromObjects(own)]));
  const relations = buildKeyGraph(tables, new Map(Object.entries(declarations)));
  const split = splitPeople(relations, [], findPersonTable(relations, []) as PersonTable, random);
  expect(split.rows.get(relations[0])?.holdout).toHaveLength(60);
  for (const link of relations.flatMap(({ toParents }) => toParents)) {
    const [parentOf, known] = [
      split.redirected.get(link) ?? link.parentOf,
      new Set(split.rows.get(link.parent)?.training),
    ];
    const loose = split.rows.get(link.child)?.training.filter((row) => !known.has(parentOf[row]));
    expect(Array.from(loose ?? []), link.name).toEqual(link.child === link.parent ? [0] : []);
  }
});

test("what cannot be reported is refused, and leaves no file", async () => {
  const folder = scratchFolder();
  const [report, output] = [join(folder, "report.html"), join(folder, "out.csv")];
  const refusals: [number, SynthesizeOptions, ReturnType<typeof failure>][] = [
    [1, {}, failure("invalid_data", /too few/)],
    [50, { model: "any.relddpm" }, failure("invalid_option", /has seen the people/)],
    [50, { report: output }, failure("invalid_option", /a file of its own/)],
    [50, { rows: 0 }, failure("invalid_option", /nothing to evaluate/)],
  ];
  for (const [count, options, refusal] of refusals)
    await expect(synthesize(people(count, "few"), { report, output, ...options })).rejects.toMatchObject(refusal);
  expect(readdirSync(folder)).toEqual([]);
});
