import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import {
  complete,
  evaluate,
  type FitSummary,
  fit,
  inspect,
  loadModel,
  oversample,
  synthesize,
} from "../../src/index.js";
import { people, uuid, word } from "../people.js";
import { share, times } from "../statistics.js";
import { scratchFolder } from "../support.js";
import { cellsOf } from "../tables.js";

const BRIEF = { preset: "fast", steps: 5, seed: 1, threads: 1 } as const;
const ROWS = people(120);
const secretsOf = (rows: object[]): string[] => rows.flatMap(Object.values).filter((value) => value.length > 7);
const leaks = (text: string, rows: object[] = ROWS): string[] =>
  secretsOf(rows).filter((value) => text.includes(value));

test("no real personal value is in the model, its rows, the report or an inspection", async () => {
  const [output, html] = ["people.relddpm", "report.html"].map((name) => join(scratchFolder(), name));
  let summary: FitSummary | undefined;
  const onSummary = (given: FitSummary): void => {
    summary = given;
  };
  await fit(ROWS, { ...BRIEF, steps: 150, output, onSummary });
  const rows = (await (await loadModel(output)).sample({ rows: 500, seed: 1, threads: 1 })).toObjects();
  await evaluate(ROWS, rows, { html, seed: 1, threads: 1 });
  for (const text of [readFileSync(output, "latin1"), JSON.stringify(rows), readFileSync(html, "utf8")]) {
    expect(leaks(text)).toEqual([]);
  }
  expect(leaks(JSON.stringify(await inspect(ROWS)))).toEqual([]);
  expect(Math.abs(share(rows, ({ phone }) => phone === "n/a") - 0.25)).toBeLessThan(0.08);
  expect(share(rows, ({ Name, sex }) => String(Name).includes("Mr.") === (sex === "m"))).toBeGreaterThan(0.9);
  expect(new Set(rows.map(({ customerID }) => customerID)).size).toBe(500);
  expect(summary?.training.unmodelled).toHaveLength(12);
  expect(summary?.training.unmodelled).toContainEqual({ name: "contact", type: "text", fake: "email" });
});

test("oversample copies no personal value, not even one that a whole class shares", async () => {
  const rows = ROWS.map((row, i) =>
    row.churned === "yes" ? { ...row, contact: ROWS[0].contact, phone: "n/a" } : ROWS[i],
  );
  const added = (await oversample(rows, { ...BRIEF, label: "churned", onlyNew: true })).toObjects();
  expect(added).toHaveLength(72);
  expect(leaks(JSON.stringify(added))).toEqual([]);
  expect(new Set(added.map(({ phone }) => phone))).toEqual(new Set(["n/a"]));
});

test("complete fakes the new rows, and keeps keys that look personal", async () => {
  const owners = ROWS.slice(0, 30).map(({ contact, Name }) => ({ contact, Name }));
  const pets = ROWS.slice(0, 30).map(({ contact, phone, sex }) => ({ email: contact, phone, sex }));
  const foreignKeys = [{ columns: "email", references: "owners", expectedCount: 2 }];
  const schema = { tables: { owners: { primaryKey: "contact" }, pets: { foreignKeys } } };
  const added = (await complete({ owners, pets }, { ...BRIEF, schema, onlyNew: true })).pets;
  expect(cellsOf(added, "email").sort()).toEqual(owners.map(({ contact }) => contact).sort());
  expect(leaks(cellsOf(added, "phone").join())).toEqual([]);
});

test("two UUID columns get their own values, and frequent text stays while rare text goes", async () => {
  const random = new Random("rows");
  const rows = times(400, (row) => ({
    a: uuid(random),
    b: row % 2 === 0 ? uuid(random) : null,
    place: row % 2 === 0 ? word(random) : `Town ${row % 3}`,
  }));
  const generated = await synthesize(rows, BRIEF);
  const ids = [...cellsOf(generated, "a"), ...cellsOf(generated, "b")].filter((id) => id !== null);
  expect(new Set(ids).size).toBe(ids.length);
  expect(Math.abs(ids.length - 600)).toBeLessThan(60);
  expect(
    leaks(
      JSON.stringify(generated.toObjects()),
      rows.map(({ a, place }) => ({ a, place })),
    ),
  ).toEqual([]);
  const places = cellsOf(generated, "place").map(String);
  expect(places.filter((place) => !/^(?:Town [012]|[A-Z][a-z]{7})$/.test(place))).toEqual([]);
  expect(Math.abs(share(places, (place) => place.startsWith("Town ")) - 0.5)).toBeLessThan(0.15);
});

test("the schema that inspect writes gives the same result", async () => {
  const rows = ROWS.map((row, i) => ({ ...row, day: `${13 + (i % 15)}/04/2024` }));
  const schema = join(scratchFolder(), "schema.json");
  const inspection = await inspect(rows, { output: schema });
  expect(JSON.parse(readFileSync(schema, "utf8")).tables.data.columns).toMatchObject({
    contact: { type: "text", fake: "email" },
    notes: { type: "text", minCount: 5 },
    day: { format: "DD/MM/YYYY" },
  });
  expect((await inspect(rows, { schema })).schema).toEqual(inspection.schema);
  expect((await synthesize(rows, { ...BRIEF, schema })).toObjects()).toEqual(
    (await synthesize(rows, BRIEF)).toObjects(),
  );
});
